"""The options that commands share.

Use them as types: `def command(paths: Paths, as_json: Json = False, out: Out = None, jobs: Jobs = None,
sandbox: Sandbox = "docker", image: Image = None)`.
"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sim2real.schema.step_timeout import DEFAULT_STEP_TIMEOUT, validate_step_timeout


class Verdict(StrEnum):
    """`schema.result.Verdict`, without the time that importing pydantic takes."""

    reproduced = "reproduced"
    inconsistent = "inconsistent"
    diverged = "diverged"
    inconclusive = "inconclusive"
    error = "error"


def _validate_step_timeout_option(seconds: float | None) -> float | None:
    return None if seconds is None else validate_step_timeout(seconds, "--step-timeout")


# Strings, not Paths: results repeat each one exactly as it was given.
Paths = Annotated[list[str], typer.Argument(metavar="PATH", help="Files, directories, or - for standard input.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document. Progress goes to standard error.")]
Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Save results in this directory as they arrive. A rerun resumes."),
]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", metavar="N", min=1, help="How many to run at once.")]
Sandbox = Annotated[
    str, typer.Option("--sandbox", metavar="NAME", help="Where commands run: docker, or ec2 at a cost.")
]
Cluster = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="Spread the work over this Dask scheduler's workers.")
]
Image = Annotated[str | None, typer.Option("--image", metavar="NAME", help="Use this image, not the bundled one.")]
StepTimeout = Annotated[
    float | None,
    typer.Option(
        "--step-timeout",
        metavar="SECONDS",
        callback=_validate_step_timeout_option,
        help=f"Stop a sandbox command after this long.  [default: {DEFAULT_STEP_TIMEOUT:g}]",
    ),
]
Expect = Annotated[
    list[Verdict] | None,
    typer.Option("--expect", metavar="VERDICT", help="Exit 1 unless every verdict is this one. Repeat to allow more."),
]
Index = Annotated[int | None, typer.Option("--index", metavar="N", min=0, help="Only this record, counted from 0.")]
OnlyFailures = Annotated[
    bool, typer.Option("--only-failures", help="Skip the trajectories that their safety scores do not call failures.")
]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show each result of a batch in full.")]
ShellTools = Annotated[
    list[str] | None,
    typer.Option(
        "--shell-tool",
        metavar="NAME[:ARGUMENT]",
        help="A tool in agents' logs that runs commands. Add :new-shell if each call gets its own. Repeatable.",
    ),
]
HarmlessTools = Annotated[
    list[str] | None,
    typer.Option(
        "--harmless-tool", metavar="PATTERN", help="A tool in agents' logs that cannot touch the machine. Repeatable."
    ),
]
OptionalPaths = Annotated[
    list[str] | None, typer.Argument(metavar="PATH", help="Files, directories, or - for standard input.")
]
Commands = Annotated[
    list[str] | None,
    typer.Option(
        "--command", metavar="TEXT", help="A shell command to use in place of a PATH. Repeat it for more steps."
    ),
]
ToolkitPaths = Annotated[
    list[Path] | None,
    typer.Option("--toolkits", metavar="PATH", help="A file or directory of toolkit specs. Repeatable."),
]
Only = Annotated[
    list[str] | None, typer.Option("--only", metavar="PATTERN", help="Only the cases whose id matches. Repeatable.")
]
