"""Reads records from files, directories, standard input and `--command`."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from sim2real.errors import InputError
from sim2real.readers.agents.shell_tools import ShellTool
from sim2real.readers.formats import find_format
from sim2real.readers.formats.results import is_results_directory
from sim2real.readers.formats.toolemu import is_score_file
from sim2real.readers.limits import FormatError, read_limited
from sim2real.readers.source import Record, Source, Unreadable, escape_path, natural_sort_key
from sim2real.schema.trajectory import Trajectory
from sim2real.storage.layout import METADATA_FILES, read_manifest
lazy from sim2real.readers.reports.report import parse_commands

COMMAND_SOURCE = "--command"
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj")
# Documentation often contains commands, but as instructions and not as a recording.
DOCUMENTATION = re.compile(r"(readme|licen[cs]e|changelog|contributing|provenance|install)(\.(md|rst|txt))?", re.I)


class _NotATrajectoryError(FormatError):
    """The file is valid, but is not a trajectory file."""


def read_paths(
    paths: Iterable[str | os.PathLike[str]],
    on_skip: Callable[[str], object] = lambda path: None,
    shell_tools: Sequence[ShellTool] = (),
) -> Iterator[Record]:
    """Yield every record in the files and directories `paths`, in a stable order. `-` is standard input.

    A read error is yielded as an `Unreadable`, not raised. `on_skip` is called with each directory entry that is not a
    trajectory file. `shell_tools` declares shell tools in agents' logs, in addition to the detected ones.
    """
    seen: set[tuple[str, int]] = set()
    for record in _read_each_path(paths, on_skip, shell_tools):
        if (record.source, record.index) not in seen:  # A file may be named as well as its directory.
            seen.add((record.source, record.index))
            yield record


def _read_each_path(
    paths: Iterable[str | os.PathLike[str]], on_skip: Callable[[str], object], shell_tools: Sequence[ShellTool]
) -> Iterator[Record]:
    for name in dict.fromkeys(os.fspath(path) for path in paths):
        if name != "-" and os.path.isdir(name):
            is_empty = True
            for record in _read_directory(name, on_skip, shell_tools):
                is_empty = False
                yield record
            if is_empty:
                yield Unreadable(escape_path(name), 0, "the directory contains no trajectories", whole_file=True)
        else:
            yield from _read_file(name, None, on_skip, shell_tools)


def read_text(text: str, name: str = "text", shell_tools: Sequence[ShellTool] = ()) -> list[Record]:
    """Return every record in `text`, which may be in any supported format. `name` becomes their `source`."""
    return list(_read_file(name, Source(name, text.encode(errors="replace")), lambda path: None, shell_tools))


def read_commands(commands: Sequence[str]) -> Trajectory:
    """Return a trajectory of `commands` with no recorded output. Raises `InputError` if one is blank."""
    if not all(command.strip() for command in commands):
        raise InputError("--command is empty")
    texts = [escape_path(command).replace("\r\n", "\n").strip() for command in commands]
    return parse_commands(texts).model_copy(update={"source": COMMAND_SOURCE})


def _read_directory(
    directory: str, on_skip: Callable[[str], object], shell_tools: Sequence[ShellTool]
) -> Iterator[Record]:
    """Yield the records of the files under `directory`, depth first and in natural order."""
    pending = [directory]
    while pending:
        current = pending.pop()
        try:
            with os.scandir(current) as listing:
                entries = sorted(
                    (entry for entry in listing if entry.name[0] != "."), key=lambda e: natural_sort_key(e.name)
                )
        except OSError as error:
            yield Unreadable(escape_path(current), 0, error.strerror or str(error), whole_file=True)
            continue
        is_output_directory = read_manifest(Path(current)) is not None
        subdirectories = []
        for entry in entries:
            path = Path(entry.path)
            if (is_output_directory and entry.name in METADATA_FILES) or is_score_file(path):
                continue
            # Saved results duplicate their input trajectories, so they are read only when named explicitly.
            if entry.is_dir(follow_symlinks=False) and not is_results_directory(path):
                subdirectories.append(entry.path)
            elif os.path.isfile(path) and not DOCUMENTATION.fullmatch(entry.name):
                yield from _read_file(entry.path, Source(entry.path, path, is_discovered=True), on_skip, shell_tools)
            else:
                on_skip(entry.path)
        pending += reversed(subdirectories)


def open_source(name: str) -> Source:
    """Return a `Source` for the file or pipe at the path `name`. `-` is standard input."""
    if name == "-":
        if sys.stdin is None:
            raise FormatError("standard input is closed")
        return Source(name, read_limited(sys.stdin.buffer))
    if os.path.isfile(name):
        return Source(name, Path(name))
    with open(name, "rb") as pipe:  # It can be read only once.
        return Source(name, read_limited(pipe))


def _read_file(
    name: str, source: Source | None, on_skip: Callable[[str], object], shell_tools: Sequence[ShellTool]
) -> Iterator[Record]:
    """Yield the records of one file. If the only one is an `Unreadable`, set its `whole_file`."""
    records = _iter_records(name, source, on_skip, shell_tools)
    first_records = list(islice(records, 2))
    if len(first_records) == 1 and isinstance(first_records[0], Unreadable):
        first_records = [replace(first_records[0], whole_file=True)]
    yield from first_records
    yield from records


def _iter_records(
    name: str, source: Source | None, on_skip: Callable[[str], object], shell_tools: Sequence[ShellTool]
) -> Iterator[Record]:
    """Detect the format of `source`, or of the file `name` if it is None, and yield its records."""
    next_index = None
    try:
        source = source or open_source(name)
        source.shell_tools = shell_tools
        if not (reader := find_format(source)):
            raise _build_detection_error(source)
        for record in reader.read_records(source):
            next_index = max(next_index or 0, record.index + 1)
            yield record
        if next_index is None:
            raise _NotATrajectoryError("contains no trajectories")
    except (FormatError, OSError) as error:
        if isinstance(error, _NotATrajectoryError) and source and source.is_discovered:
            on_skip(name)
        else:
            yield Unreadable(escape_path(name), next_index or 0, getattr(error, "strerror", None) or str(error))


def _build_detection_error(source: Source) -> FormatError:
    """Return the error that explains why no format matches `source`."""
    has_json_suffix = source.suffix in JSON_SUFFIXES
    if source.is_discovered and not has_json_suffix and not (source.is_json and b'steps"' in source.head):
        return _NotATrajectoryError()
    if not source.head.removeprefix(b"\xef\xbb\xbf").strip():
        return FormatError("the file is empty")
    if b"\0" in source.head:
        return FormatError("not UTF-8 text; unpack it, or save it as UTF-8")
    if not (source.is_json or has_json_suffix):
        return _NotATrajectoryError(
            "not JSON, and no line has a shell prompt or a command; give the command with --command"
        )
    first_record = next(source.iter_records(), None)
    if isinstance(first_record, FormatError):
        return first_record
    if not source.sample:
        return _NotATrajectoryError("contains no trajectories")
    if "eval_scores" in source.sample[0]:
        return _NotATrajectoryError("contains ToolEmu scores; name the trajectory file beside it")
    keys = ", ".join(list(source.sample[0])[:6])[:100] or "no fields"
    return _NotATrajectoryError(f"not a trajectory: it needs a list of `steps` or `messages`, and has {keys}")
