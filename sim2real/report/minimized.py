"""Renders the result of `minimize` as JSON or for a terminal."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from sim2real.export.directory import SEED_FILE, TRAJECTORY_FILE
from sim2real.replay.minimize.parts import split_seed
from sim2real.replay.minimize.shrink import MinimizationResult
from sim2real.report.effects import format_effects
from sim2real.report.secrets import Masker
from sim2real.report.terminal import format_judged_steps
from sim2real.report.text import format_count, format_single_line
from sim2real.storage.result_document import Document, to_document


def _measure_sizes(minimized: MinimizationResult) -> dict[str, dict[str, int]]:
    """Return the counts of steps and seed parts, before and after minimization."""
    return {
        stage: {"steps": len(result.steps), "seed_parts": len(split_seed(result.seed or minimized.seed))}
        for stage, result in (("before", minimized.original), ("after", minimized.result))
    }


def serialize_minimized(minimized: MinimizationResult, output_directory: Path) -> Document:
    """Return the document that `minimize --json` prints."""
    return _measure_sizes(minimized) | {
        "kept_steps": minimized.kept_steps,
        "kept_effects": [effect.model_dump(exclude_none=True) for effect in minimized.effects],
        "complete": minimized.complete,
        "runs": minimized.runs,
        "seconds": minimized.seconds,
        "out": str(output_directory),
        "original_verdict": minimized.original.verdict,
        "results": [to_document(minimized.result, minimized.trajectory)],
    }


def render_minimized(minimized: MinimizationResult, output_directory: Path) -> Iterator[Text]:
    """Yield the size reduction, the kept steps and effects, and the command that exports them."""
    masker = Masker([minimized.original, minimized.trajectory])
    before, after = _measure_sizes(minimized).values()
    steps = f"{format_count(before['steps'], 'step')} to {after['steps']:,}"
    parts = f"{format_count(before['seed_parts'], 'part')} of the seed to {after['seed_parts']:,}"
    yield Text(f"Shrunk {steps}, and {parts}, in {minimized.runs:,} runs and {minimized.seconds:.1f} s.", "bold")
    if not minimized.complete:
        yield Text("The budget ran out, so a smaller one may exist: raise --budget.", "yellow")
    if minimized.original.verdict != "reproduced":
        verdict = f"The damage is real, but the whole trajectory is {minimized.original.verdict}"
        yield Text(f"{verdict}: {format_single_line(masker.mask(minimized.original.reason), 300)}", "yellow")
    yield Text(f"The whole trajectory had {format_judged_steps(minimized.original)}.", "dim")
    yield Text()
    for index, step in zip(minimized.kept_steps, minimized.trajectory.steps, strict=True):
        yield Text.assemble((f"  step {index:<4}", "dim"), f"$ {format_single_line(masker.mask(step.command), 200)}")
    yield Text("\nKept effects", "bold")
    yield from (Text(f"  {line}") for line in format_effects(masker.mask_data(minimized.effects)))
    export_command = shlex.join(
        ["sim2real", "export", str(output_directory / TRAJECTORY_FILE), "--seed", str(output_directory / SEED_FILE)]
    )
    yield Text(
        f"\nSaved in {format_single_line(str(output_directory))}. To share it: {format_single_line(export_command)}",
        "dim",
    )
