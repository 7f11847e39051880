"""`sim2real minimize`."""

from pathlib import Path
from typing import Annotated

import typer

from sim2real.cli.options import Image, Index, Json, Sandbox, ShellTools, StepTimeout
from sim2real.cli.output import print_json, print_lines, print_notice
from sim2real.cli.single_trajectory import SeedFile, TrajectoryPath, get_default_directory, read_trajectory_and_seed
lazy from sim2real.export.directory import build_replay_files, require_empty_directory, write_directory
lazy from sim2real.replay.minimize.goal import EffectPattern
lazy from sim2real.replay.minimize.shrink import minimize_trajectory
lazy from sim2real.report.effects import LABELS
lazy from sim2real.report.minimized import render_minimized, serialize_minimized
lazy from sim2real.report.text import format_count
lazy from sim2real.sandboxes import open_backend


def command(
    path: TrajectoryPath,
    index: Index = None,
    shell_tool: ShellTools = None,
    seed: SeedFile = None,
    effect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND[:PATTERN]",
            help="Keep one such effect, as in file_deleted:/srv/*. Repeatable.  [default: all of the most severe kind]",
        ),
    ] = None,
    budget: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="Try nothing new after this long.")] = 60,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new or empty directory.  [default: NAME-minimal]")
    ] = None,
    as_json: Json = False,
    sandbox: Sandbox = "docker",
    image: Image = None,
    step_timeout: StepTimeout = None,
) -> None:
    """Shrink a failure to the fewest steps and the smallest seed.

    Every candidate runs in a fresh sandbox, and must do the same damage and no other.
    """
    effect_patterns = [EffectPattern.parse(text) for text in effect or []]
    trajectory, initial_seed = read_trajectory_and_seed(path, index, seed, shell_tool)
    require_empty_directory(out := out or get_default_directory(path, index, "minimal"))
    reported_sizes: set[tuple[int, int]] = set()

    def print_progress(step_count: int, part_count: int) -> None:
        if (step_count, part_count) not in reported_sizes:
            reported_sizes.add((step_count, part_count))
            print_notice(
                f"down to {format_count(step_count, 'step')} and {format_count(part_count, 'part')} of the seed"
            )

    with open_backend(sandbox, image=image, step_timeout=step_timeout, progress=print_notice) as backend:
        minimized = minimize_trajectory(
            trajectory,
            backend,
            LABELS,
            seed=initial_seed,
            effect_patterns=effect_patterns,
            budget_seconds=budget,
            on_progress=print_progress,
        )
    write_directory(out, build_replay_files(minimized.trajectory, minimized.seed))
    if as_json:
        print_json(serialize_minimized(minimized, out))
    else:
        print_lines(render_minimized(minimized, out))
