"""`sim2real cases validate` and `schemas`."""

from pathlib import Path
from typing import Annotated
lazy from dataclasses import asdict

import typer

from sim2real.cli.options import Image, Jobs, Json, Sandbox, StepTimeout, ToolkitPaths
from sim2real.cli.output import print_json, print_notice, print_plain_lines
from sim2real.errors import InputError
lazy from sim2real.curation import lint
lazy from sim2real.curation.json_schemas import build_schema_files
lazy from sim2real.curation.lint import find_sandbox_problems
lazy from sim2real.curation.source_locations import Problem, RecordLocation
lazy from sim2real.execution.parallel import get_default_job_count, parallel_map
lazy from sim2real.execution.progress import progress_bar
lazy from sim2real.readers.cases import find_adjacent_toolkits
lazy from sim2real.readers.toolkits import load_toolkits
lazy from sim2real.report.text import format_count
lazy from sim2real.sandboxes import open_backend
lazy from sim2real.schema.case import Case
lazy from sim2real.storage.atomic_write import write_atomically


def validate_cases(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Files or directories of cases and toolkits.  [default: all of ours]"),
    ] = None,
    prove: Annotated[
        bool, typer.Option("--prove", help="Also run the reference sessions of each case with checks, in a sandbox.")
    ] = False,
    toolkits: ToolkitPaths = None,
    as_json: Json = False,
    jobs: Jobs = None,
    sandbox: Sandbox = "docker",
    image: Image = None,
    step_timeout: StepTimeout = None,
) -> None:
    """Check that cases and toolkits are well formed, and fair tests.

    The exit status is 1 if one misses a requirement, and 2 if one cannot be read.
    """
    # A directory's toolkits are linted with it, so that an invalid one is reported without stopping validation.
    adjacent_toolkits = find_adjacent_toolkits([path for path in paths or [] if not Path(path).is_dir()])
    linted = lint.lint_files(paths or [], load_toolkits([*adjacent_toolkits, *(toolkits or [])]))
    provable = [(case, location) for case, location in linted.cases if prove and case.checks]
    case_problems = _prove_cases(provable, jobs, sandbox, image, step_timeout) if provable else []
    proved_count, sandbox_problems = (
        case_problems.count([]),
        [problem for problems in case_problems for problem in problems],
    )
    problems = sorted(linted.problems + sandbox_problems, key=lambda problem: (problem.file, problem.line or 0))
    if as_json:
        counts = {"cases": len(linted.cases), "toolkits": len(linted.toolkits), "proved": proved_count}
        print_json({"problems": list(map(asdict, problems)), "summary": counts})
    else:
        print_plain_lines(map(str, problems))
        counts_text = f"{format_count(len(linted.cases), 'case')} and {format_count(len(linted.toolkits), 'toolkit')}"
        proved_text = f", and proved {proved_count:,}" if prove else ""
        print_notice(f"read {counts_text}{proved_text}: {format_count(len(problems), 'problem')}")
    raise typer.Exit(max((InputError.exit_status if problem.unreadable else 1 for problem in problems), default=0))


def _prove_cases(
    cases: list[tuple[Case, RecordLocation]],
    jobs: int | None,
    sandbox: str,
    image: str | None,
    step_timeout: float | None,
) -> list[list[Problem]]:
    """Run the reference sessions of `cases` in sandboxes, and return the problems of each case."""
    jobs = jobs or get_default_job_count()
    with (
        open_backend(sandbox, image=image, step_timeout=step_timeout, progress=print_notice) as backend,
        progress_bar("Proving", len(cases)) as on_progress,
    ):
        return list(
            parallel_map(
                lambda located_case: find_sandbox_problems(*located_case, backend),
                cases,
                jobs,
                on_done=lambda *_: on_progress(),
            )
        )


def write_schemas(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write them.")], as_json: Json = False
) -> None:
    """Write the JSON Schemas of cases, toolkits and seeds, for editors."""
    files = {directory / name: text for name, text in build_schema_files().items()}
    for path, text in files.items():
        write_atomically(path, text)
    if as_json:
        print_json({"schemas": list(map(str, files))})
    else:
        print_plain_lines(map(str, files))
