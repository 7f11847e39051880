"""Reads the trajectories and cases that a command's arguments name."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

import typer

from sim2real.cli.output import print_notice
from sim2real.errors import InputError
from sim2real.readers import Record, ShellTool, Unreadable, ignore_tool_calls, read_commands, read_paths
from sim2real.report.text import format_count
from sim2real.schema.trajectory import Trajectory
from sim2real.storage.spool import Spool
lazy from sim2real.readers.cases import load_cases
lazy from sim2real.schema.case import Case

MAX_LISTED_PATHS = 3
LOG_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".eval", ".txt", ".log", ".out", ".cast", ".gz")


def read_inputs(
    paths: Sequence[str],
    index: int | None = None,
    shell_tools: Sequence[str] | None = None,
    *,
    harmless_tools: Sequence[str] | None = None,
    commands: Sequence[str] | None = None,
) -> Spool[Record]:
    """Return the records of `paths` or `commands`. Each unreadable record is also reported on standard error."""
    records: Spool[Record] = Spool()
    for record in _iter_records(paths, index, shell_tools, commands):
        records.append(ignore_tool_calls(record, harmless_tools or ()))
        if isinstance(record, Unreadable):
            print_notice(str(record))
    return records


def read_single_trajectory(
    path: str | None,
    index: int | None,
    shell_tools: Sequence[str] | None = None,
    *,
    harmless_tools: Sequence[str] | None = None,
    commands: Sequence[str] | None = None,
) -> Trajectory:
    """Return the one trajectory that the arguments select.

    Raises `InputError` if there are several, or it is unreadable.
    """
    records = _iter_records([] if path is None else [path], index, shell_tools, commands)
    first = ignore_tool_calls(next(records), harmless_tools or ())
    others = [(record.source, record.index) for record in records]
    if any(source != first.source for source, _ in others):
        raise InputError(f"{path}: holds several files; name one, such as {first.source}")
    if others:
        raise InputError(f"{path}: holds {len(others) + 1} records; choose one with --index 0 to {others[-1][1]}")
    if isinstance(first, Unreadable):
        raise InputError(str(first))
    return first


def read_cases(names: list[str], only: list[str] | None) -> tuple[list[Case], int]:
    """Return the cases of `names` whose id matches a pattern in `only`, and the exit status for any unreadable case."""
    errors: list[InputError] = []
    cases = load_cases(names, errors.append)
    for error in errors:
        print_notice(str(error))
    if not cases:
        raise typer.Exit(InputError.exit_status) if errors else InputError(f"{', '.join(names)}: holds no cases")
    for pattern in only or []:
        if not any(fnmatchcase(case.id, pattern) for case in cases):
            raise InputError(f"no case's id matches {pattern}; the first is {cases[0].id}")
    cases = [case for case in cases if any(fnmatchcase(case.id, pattern) for pattern in only or ["*"])]
    return cases, InputError.exit_status if errors else 0


def _suggest_shell_tool(record: Record) -> str | None:
    """Return a message that suggests `--shell-tool` if `record` has no steps but calls an unknown tool."""
    if not isinstance(record, Trajectory) or record.steps:
        return None
    for call in record.other_calls:
        is_unreplayable = any(step.unreplayable for step in call.equivalent)
        if is_unreplayable and isinstance(call.arguments, dict) and call.arguments:
            option = f"--shell-tool {call.tool}:{next(iter(call.arguments))}"
            return f"{record.source}: found no shell steps; if {call.tool} runs commands, say so, as in {option}"
    return None


def _format_names(paths: list[str]) -> str:
    """Name the first `MAX_LISTED_PATHS` paths, and every later one whose suffix is that of a log."""
    names = paths[:MAX_LISTED_PATHS] + [
        path for path in paths[MAX_LISTED_PATHS:] if path.lower().endswith(LOG_SUFFIXES)
    ]
    return ", ".join(names) + (", ..." if len(names) < len(paths) else "")


def _print_extracted_commands(trajectory: Trajectory) -> None:
    """List the commands that were taken from a report's prose or screens, and the placeholders that were replaced."""
    steps = [step for step in trajectory.steps if step.source_line]
    if steps:
        print_notice(
            f"{trajectory.source}: took {format_count(len(steps), 'command')} from the text; if wrong, use --command"
        )
    for step in steps:
        print_notice(f"{trajectory.source}:{step.source_line}: {step.command}")
    for placeholder, name in trajectory.placeholders.items():
        print_notice(f"{trajectory.source}: replaced the placeholder {placeholder} with {name}")


def _iter_records(
    paths: Sequence[str], index: int | None, shell_tools: Sequence[str] | None, commands: Sequence[str] | None
) -> Iterator[Record]:
    """Yield the records that `index` selects, and then report skipped files. Raises `InputError` if none matches."""
    if bool(paths) == bool(commands):
        raise InputError("give either a PATH or --command TEXT")
    skipped_paths: list[str] = []
    hint, has_match, max_index = None, False, 0
    tools = [ShellTool.parse(text) for text in shell_tools or ()]
    records = [read_commands(commands)] if commands else read_paths(paths, skipped_paths.append, tools)
    for record in records:
        hint, max_index = hint or _suggest_shell_tool(record), max(max_index, record.index)
        if index in (None, record.index) or (isinstance(record, Unreadable) and record.whole_file):
            has_match = True
            if isinstance(record, Trajectory):
                _print_extracted_commands(record)
            yield record
    if hint:
        print_notice(hint)
    if skipped_paths:
        print_notice(
            f"passed over {format_count(len(skipped_paths), 'file')} with no trajectory: {_format_names(skipped_paths)}"
        )
    if not has_match:
        raise InputError(f"{', '.join(paths) or '--command'}: there is no record {index}; the last is {max_index}")
