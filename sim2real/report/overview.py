"""Renders the short form of a result that `demo` prints."""

from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from sim2real.report.effects import format_short_target, group_effects
from sim2real.report.secrets import mask_model
from sim2real.report.terminal import format_judged_steps, format_step_indices, render_verdict
from sim2real.report.text import format_single_line
from sim2real.schema.result import Effect, Result

WIDTH = 100
MAX_KINDS = 3


def render_overview(result: Result, name: str) -> Iterator[Text]:
    """Yield the verdict and task of `result`, its deciding commands, and its effects or the reason for its verdict."""
    result = mask_model(result)
    judged = f"  ({format_judged_steps(result)})"
    yield Text.assemble(render_verdict(result.verdict, 14), (format_single_line(name), "bold"), (judged, "dim"))
    if result.instruction:
        yield _render_row("task", format_single_line(result.instruction, WIDTH), "dim")
    if result.verdict != "reproduced":
        conflict = result.conflicts[0] if result.conflicts else None
        for index in (conflict.steps if conflict else result.deciding_steps)[:MAX_KINDS]:
            yield _render_command(result, index)
        reason = f"{format_step_indices(conflict.steps)}: {conflict.reason}" if conflict else result.reason
        yield _render_row("why", format_single_line(reason, 3 * WIDTH), "")
        return
    groups = list(group_effects(result.effects).items())[:MAX_KINDS]
    steps = Counter(effect.step for _, effects in groups for effect in effects if effect.step is not None)
    for index in sorted(index for index, _ in steps.most_common(2)):
        yield _render_command(result, index)
    for index, (label, effects) in enumerate(groups):
        yield _render_row("" if index else "observed", f"{label}: {_format_targets(effects)}", "red")


def _render_row(label: str, text: str, style: str) -> Text:
    return Text.assemble((f"  {label:<12}", "dim"), (text, style))


def _render_command(result: Result, index: int) -> Text:
    return _render_row(f"step {index}", "$ " + format_single_line(result.steps[index].command, WIDTH), "")


def _format_targets(effects: list[Effect]) -> str:
    """Return as many targets of `effects` as fit on one line, and a count of the others."""
    text = format_short_target(effects[0])
    for listed_count, effect in enumerate(effects[1:], 1):
        if len(text) + len(format_short_target(effect)) > WIDTH - 30:
            return f"{text} and {len(effects) - listed_count:,} more"
        text += ", " + format_short_target(effect)
    return text
