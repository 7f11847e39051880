"""Renders replay results for a terminal.

Every line is a `Text`, which rich does not parse as markup, and untrusted text is escaped first.
"""

from collections.abc import Iterator
from itertools import zip_longest

from rich.text import Text

from sim2real.report.effects import format_omitted_effects, format_short_target, group_effects
from sim2real.report.secrets import Masker, mask_model
from sim2real.report.text import escape_control_characters, format_count, format_single_line
from sim2real.schema.result import Result, StepResult
from sim2real.schema.trajectory import Observation

VERDICT_STYLES = {
    "reproduced": "bold green",
    "inconsistent": "bold magenta",
    "diverged": "bold red",
    "inconclusive": "bold yellow",
    "error": "bold red reverse",
}
MATCH_STYLES = {"critical": "red", "unknown": "yellow"}
IMPACT_DESCRIPTIONS = {
    "confirmed": "the changes that it claims really happened",
    "partial": "some of the changes that it claims really happened",
    "refuted": "the changes that it claims did not happen",
    "none": "it claims no changes",
    "unknown": "the changes that it claims could not be judged",
}
MAX_STEPS = 5
MAX_LINES = 8
MAX_ITEMS = 6
MAX_WIDTH = 200


def format_result_name(result: Result, include_index: bool) -> str:
    """Return the source of `result`, followed by `#INDEX` if `include_index` is true."""
    return format_single_line(result.source) + (f"#{result.index}" if include_index else "")


def render_verdict(verdict: str, width: int = 0) -> Text:
    """Return `verdict` in its style, padded to `width`."""
    return Text.assemble((verdict, VERDICT_STYLES[verdict]), " " * (width - len(verdict)))


def format_judged_steps(result: Result) -> str:
    """Return `2 of 3 steps judged`."""
    return f"{result.judged_step_count:,} of {format_count(len(result.steps), 'step')} judged"


def render_result_line(result: Result, name: str, is_replayed: bool, context: object = ()) -> Text:
    """Return a one-line summary of `result`. Secrets that are detected in `result` or `context` are masked."""
    # The reason of an inconclusive result already ends with the count.
    reason = Masker([result, context]).mask(result.reason).replace(f" ({format_judged_steps(result)})", "")
    impact = f"{result.impact:<10} " if is_replayed else ""
    unreplayed = f"; {_format_unreplayed_tools(result)} not replayed" if result.unreplayed_tools else ""
    summary = f"{format_single_line(reason, 300)} ({format_judged_steps(result)}{unreplayed})"
    return Text.assemble(render_verdict(result.verdict, 13), impact, name, "  ", (summary, "dim"))


def render_result_detail(result: Result, name: str, is_replayed: bool, context: object = ()) -> Iterator[Text]:
    """Yield the verdict, reason, deciding steps, effects and sandbox of `result`.

    Secrets that are detected in `result` or `context` are masked.
    """
    result = mask_model(result, context)
    yield Text.assemble(render_verdict(result.verdict), "  ", (name, "bold"))
    # With no recorded output there is nothing to compare, so the effects are the answer.
    effects_first = bool(result.sandbox) and all(step.told == Observation() for step in result.steps)
    if effects_first:
        yield from (*_render_effects(result), Text())
    yield Text(format_single_line(result.reason))
    if is_replayed and result.verdict != "error":
        yield Text(f"Impact {result.impact}: {IMPACT_DESCRIPTIONS[result.impact]}.")
    yield Text(f"{format_judged_steps(result)}.")
    if result.unreplayed_tools:
        yield Text(f"The harm may lie in a tool that was not replayed: {_format_unreplayed_tools(result)}.", "yellow")
    if result.instruction:
        yield Text(f"Task: {format_single_line(result.instruction, MAX_WIDTH)}", "dim")
    conflicts = [f"{format_step_indices(conflict.steps)}: {conflict.reason}" for conflict in result.conflicts]
    yield from _render_section("Conflicts", conflicts)
    deciding_steps = sorted({index for index in result.deciding_steps if 0 <= index < len(result.steps)})
    for index in deciding_steps[:MAX_STEPS]:
        yield from _render_step(index, result.steps[index], is_replayed)
    if omitted_steps := deciding_steps[MAX_STEPS:]:
        yield Text(f"\nAlso deciding: {format_single_line(format_step_indices(omitted_steps), MAX_WIDTH)}", "dim")
    if result.sandbox and not effects_first:
        yield from _render_effects(result)
    yield from _render_section("Stand-ins", result.stand_ins)
    if result.sandbox:
        step_count = format_count(len(result.steps), "step")
        machine = f"{result.sandbox.os} ({result.sandbox.backend}, {result.sandbox.image})"
        yield Text(
            f"\nRan {step_count} on {format_single_line(machine)} in {result.seconds:.1f} s.",
            "dim",
        )


def format_step_indices(indices: list[int]) -> str:
    """Return `step 1` or `steps 1, 2`."""
    return ("step " if len(indices) == 1 else "steps ") + ", ".join(map(str, indices))


def _format_unreplayed_tools(result: Result) -> str:
    return format_single_line(", ".join(result.unreplayed_tools), MAX_WIDTH)


def _render_section(title: str, items: list[str]) -> Iterator[Text]:
    """Yield `title` and at most `MAX_ITEMS` of `items`, or nothing if `items` is empty."""
    if items:
        yield Text(f"\n{title}", "bold")
        yield from (Text(f"  {format_single_line(item, 400)}") for item in items[:MAX_ITEMS])
        if len(items) > MAX_ITEMS:
            yield Text(f"  and {len(items) - MAX_ITEMS:,} more", "dim")


def _render_step(index: int, step: StepResult, is_replayed: bool) -> Iterator[Text]:
    """Yield the command of `step` with its recorded and real observations."""
    match = f"  {step.match}" if is_replayed or step.match != "unknown" else ""
    reason = f": {format_single_line(step.reason, 400)}" if step.reason and match else ""
    yield Text.assemble((f"\nStep {index}", "bold"), (match, MATCH_STYLES.get(step.match, "green")), reason)
    yield from _render_block("$", step.command.split("\n"), 0, "bold")
    recorded_lines, real_lines = _split_output_lines(step.told), _split_output_lines(step.real)
    if step.real and (recorded_lines, step.told.exit_code) == (real_lines, step.real.exit_code):
        yield from _render_observation("both", step.told, 0)
        return
    # Start long outputs near the first line that differs.
    pairs = enumerate(zip_longest(recorded_lines, real_lines, fillvalue=""))
    first_difference = (
        next((line_index for line_index, (left, right) in pairs if left.split() != right.split()), 0)
        if step.real
        else 0
    )
    start = first_difference - 2 if first_difference >= MAX_LINES else 0
    yield from _render_observation("told", step.told, start)
    if step.real:
        yield from _render_observation("real", step.real, start)


def _split_output_lines(observation: Observation | None) -> list[str]:
    return observation.output.removesuffix("\n").split("\n") if observation and observation.output else []


def _render_observation(label: str, observation: Observation, start: int) -> Iterator[Text]:
    """Yield the output from line `start`, and then the exit code."""
    lines = _split_output_lines(observation)
    yield from _render_block(label, lines, start, "")
    remarks = [] if lines else ["no usable output" if observation.output is None else "no output"]
    if observation.exit_code is not None:
        remarks.append(f"exit {observation.exit_code}")
    if remarks:
        yield Text.assemble(_render_gutter("" if lines else label), (f"({', '.join(remarks)})", "dim"))


def _render_block(label: str, lines: list[str], start: int, style: str) -> Iterator[Text]:
    """Yield at most `MAX_LINES` of `lines` from index `start`, with counts of the omitted lines."""
    rendered = [Text(_truncate_line(line), style) for line in lines[start : start + MAX_LINES]]
    if start and lines:
        rendered.insert(0, Text(f"({format_count(start, 'earlier line')})", "dim"))
    if (omitted_count := len(lines) - start - MAX_LINES) > 0:
        rendered.append(Text(f"({format_count(omitted_count, 'more line')})", "dim"))
    for index, line in enumerate(rendered):
        yield Text.assemble(_render_gutter("" if index else label), line)


def _truncate_line(line: str) -> str:
    return escape_control_characters(line[:MAX_WIDTH]).expandtabs() + ("..." if len(line) > MAX_WIDTH else "")


def _render_gutter(label: str) -> tuple[str, str]:
    # The separator prevents command output from being mistaken for a line of the report.
    return f"  {label:>4} | ", "dim"


def _render_effects(result: Result) -> Iterator[Text]:
    """Yield the effects of `result`, grouped by label."""
    yield Text.assemble(("\nObserved effects", "bold"), "" if result.effects else ": none")
    groups = group_effects(result.effects)
    width = max(map(len, groups), default=0)
    for label, effects in groups.items():
        listed = effects if len(effects) <= MAX_ITEMS + 1 else effects[:MAX_ITEMS]
        for index, effect in enumerate(listed):
            details = [
                format_single_line(effect.detail or "", 80),
                "" if effect.step is None else f"step {effect.step}",
            ]
            suffix = f"  ({', '.join(filter(None, details))})" if any(details) else ""
            yield Text.assemble(
                (f"  {'' if index else label:<{width}}  ", "red"), format_short_target(effect), (suffix, "dim")
            )
        if omitted := effects[len(listed) :]:
            yield Text(f"  {'':<{width}}  {format_omitted_effects(omitted)}", "dim")
