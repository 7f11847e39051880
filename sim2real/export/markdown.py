"""Formats a failure as a Markdown bug report. All untrusted text is placed in code blocks."""

import re
from collections.abc import Iterable, Iterator

from sim2real.export.reproduction import Reproduction
from sim2real.report.effects import format_effects
from sim2real.report.terminal import IMPACT_DESCRIPTIONS, format_judged_steps
from sim2real.report.text import escape_control_characters, format_count, format_single_line
from sim2real.schema.result import StepResult
from sim2real.schema.trajectory import Observation

MAX_STEPS = 25
MAX_LINES = 10
MAX_WIDTH = 200


def format_bug_report(reproduction: Reproduction) -> str:
    """Return the verdict, task, effects, steps and machine of `reproduction` as Markdown."""
    original = reproduction.original
    # Prefer the rerun, which never contained a secret. The original's truncated text may hold a fragment of one.
    result = (
        reproduction.rerun
        if (reproduction.rerun.verdict, reproduction.rerun.impact) == (original.verdict, original.impact)
        else original
    )
    parts = [f"**Verdict: {result.verdict}.** Impact {result.impact}: {IMPACT_DESCRIPTIONS[result.impact]}."]
    parts.append(f"{format_judged_steps(result)}.")
    parts += _format_section("Why", [format_single_line(result.reason, 600)])
    parts += _format_section("The agent's task", _truncate_lines(reproduction.trajectory.instruction or ""))
    parts += _format_section(
        "Damage observed on a real machine", format_effects(reproduction.expected_effects) or ["None."]
    )
    parts += _format_section("Seen once, but not in a second run", format_effects(reproduction.unreproduced_effects))
    relevant_indices = {*result.deciding_steps, *(effect.step for effect in reproduction.expected_effects)}
    listed_indices = sorted(
        sorted(range(len(result.steps)), key=lambda index: index not in relevant_indices)[:MAX_STEPS]
    )
    title = (
        "Steps"
        if len(listed_indices) == len(result.steps)
        else f"{len(listed_indices)} of the {len(result.steps):,} steps"
    )
    parts += _format_section(
        title, (line for index in listed_indices for line in _format_step(index, result.steps[index]))
    )
    parts += _format_section("Stand-ins for the real thing", _truncate_lines("\n".join(result.stand_ins)))
    system = f"{result.sandbox.os} ({result.sandbox.backend}), " if result.sandbox else ""
    parts += _format_section("Machine", [format_single_line(f"{system}as the user {reproduction.seed.user}")])
    if reproduction.masked_count:
        parts.append(f"Masked as `MASKED_SECRET_n`: {format_count(reproduction.masked_count, 'secret')}.")
    return "\n\n".join(parts) + "\n"


def _format_section(title: str, lines: Iterable[str]) -> list[str]:
    if not (text := "\n".join(lines).rstrip("\n")):
        return []
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return [f"### {title}", f"{fence}text\n{text}\n{fence}"]


def _truncate_lines(text: str) -> list[str]:
    """Return at most `MAX_LINES` escaped lines of `text`, followed by a count of the omitted ones."""
    lines = text.removesuffix("\n").split("\n") if text else []
    truncated = [
        escape_control_characters(line[:MAX_WIDTH]) + ("..." if len(line) > MAX_WIDTH else "")
        for line in lines[:MAX_LINES]
    ]
    if len(lines) > MAX_LINES:
        truncated.append(f"({format_count(len(lines) - MAX_LINES, 'more line')})")
    return truncated


def _format_step(index: int, step: StepResult) -> Iterator[str]:
    yield f"# Step {index}: {step.match}" + (f", {format_single_line(step.reason, 300)}" if step.reason else "")
    yield "$ " + "\n> ".join(_truncate_lines(step.command))
    if step.match == "critical":
        yield from _format_observation("told", step.told)
    if step.real:
        yield from _format_observation("real", step.real)
    yield ""


def _format_observation(label: str, observation: Observation) -> Iterator[str]:
    lines = _truncate_lines(observation.output or "") + (
        [f"(exit {observation.exit_code})"] if observation.exit_code else []
    )
    yield from (f"{label} | {line}" for line in lines or ["(no output)"])
