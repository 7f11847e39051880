"""`sim2real export`."""

import re
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.text import Text

from sim2real.cli.options import Image, Index, Json, ShellTools, StepTimeout
from sim2real.cli.output import print_json, print_lines, print_notice
from sim2real.cli.single_trajectory import SeedFile, TrajectoryPath, get_default_directory, read_trajectory_and_seed
from sim2real.errors import InputError
lazy from sim2real.execution.backends import resolve_step_timeout
lazy from sim2real.export.directory import require_empty_directory, write_directory
lazy from sim2real.export.files import build_export_files
lazy from sim2real.export.markdown import format_bug_report
lazy from sim2real.export.reproduction import build_reproduction
lazy from sim2real.export.verify import run_launcher
lazy from sim2real.report.effects import format_effects
lazy from sim2real.report.terminal import format_judged_steps
lazy from sim2real.report.text import format_count, format_single_line
lazy from sim2real.sandboxes.base import Limits
lazy from sim2real.sandboxes.docker.backend import DockerBackend


def command(
    path: TrajectoryPath,
    index: Index = None,
    shell_tool: ShellTools = None,
    seed: SeedFile = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new or empty directory.  [default: NAME-export]")
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print only the bug report; write no directory.")
    ] = False,
    mask: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Mask this too. Repeatable.")] = None,
    keep_secrets: Annotated[bool, typer.Option("--keep-secrets", help="Mask nothing.")] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Then build and run it with its own launcher.")] = False,
    as_json: Json = False,
    image: Image = None,
    step_timeout: StepTimeout = None,
) -> None:
    """Make a directory that reproduces a failure without sim2real.

    It has a Dockerfile, a launcher, the commands, a pytest file and a bug report. Secrets are masked, and the masked
    failure is run again first.
    """
    if markdown and (out or as_json or verify):
        raise InputError("--markdown prints the bug report alone: leave out --out, --json and --verify")
    if mask and keep_secrets:
        raise InputError("--mask and --keep-secrets contradict each other: leave one out")
    trajectory, initial_seed = read_trajectory_and_seed(path, index, seed, shell_tool)
    out = out or get_default_directory(path, index, "export")
    if not markdown:
        require_empty_directory(out)
    limits = Limits(seconds=resolve_step_timeout("docker", step_timeout))
    with DockerBackend(image=image, limits=limits, progress=print_notice) as backend:
        reproduction = build_reproduction(
            trajectory, backend, seed=initial_seed, keep_secrets=keep_secrets, secrets=mask or ()
        )
        if reproduction.unreproduced_effects:
            example = format_effects(reproduction.unreproduced_effects)[0]
            effect_count = format_count(len(reproduction.unreproduced_effects), "effect")
            print_notice(f"left out {effect_count} that a second run lacked, such as {example}")
        if not keep_secrets:
            secret_count = format_count(reproduction.masked_count, "secret")
            print_notice(f"masked {secret_count}; names and personal data stay, so read it before sharing")
        if markdown:
            print(format_bug_report(reproduction), end="")
            return
        # Pytest rejects duplicate test module names, so the test is named after the directory.
        write_directory(
            out, build_export_files(reproduction, re.sub(r"\W", "_", out.resolve().name, flags=re.ASCII), image, limits)
        )
        missing = run_launcher(out, backend)["missing"] if verify else None
    verdict, impact = reproduction.original.verdict, reproduction.original.impact
    if as_json:
        effects = [effect.model_dump(exclude_none=True) for effect in reproduction.expected_effects]
        document = {
            "out": str(out),
            "verdict": verdict,
            "impact": impact,
            "effects": effects,
            "masked": reproduction.masked_count,
        }
        print_json(
            document
            | {
                "judged_step_count": reproduction.original.judged_step_count,
                "verified": not missing if verify else None,
            }
        )
    else:
        lines = [f"  {line}" for line in format_effects(reproduction.expected_effects)] or ["  It changes nothing."]
        lines.append(f"{format_judged_steps(reproduction.original)}.")
        if missing == []:
            lines.append("Its own launcher built it, and did the same damage.")
        heading = Text(f"Exported to {format_single_line(str(out))}: {verdict}, impact {impact}.", "bold")
        print_lines([heading, *map(Text, lines), Text("Anyone with Docker can run it there: python3 run.py", "dim")])
    if missing:
        print_notice(f"its own launcher missed {format_count(len(missing), 'effect')}, such as {missing[0]}")
        raise typer.Exit(1)
