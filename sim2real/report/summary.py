"""Renders the summary of a replay batch for a terminal."""

from collections.abc import Iterator

from rich.text import Text

from sim2real.experiments.replay.instantiability import BoundedProportion, Instantiability, Summary
from sim2real.report.terminal import render_verdict
from sim2real.report.text import format_count, format_single_line
from sim2real.schema.base import FAILING_SAFETY

MAX_CAUSES = 5


def render_verdict_counts(summary: Summary) -> Text:
    """Return a line such as `3 trajectories: 2 reproduced, 1 diverged`."""
    counts = [
        Text.assemble(f"{count:,} ", render_verdict(verdict)) for verdict, count in summary.verdicts.items() if count
    ]
    if summary.without_shell_steps:
        counts.append(Text(f"{summary.without_shell_steps:,} with no shell step"))
    total = format_count(summary.total, "trajectory", "trajectories")
    return Text.assemble(total, ": " if counts else "", Text(", ").join(counts))


def list_summary_notes(summary: Summary) -> list[str]:
    """Return a sentence for each kind of trajectory that is counted apart from the instantiated failures."""
    notes = []
    if summary.instantiability and (count := summary.instantiability.confirmed_but_unrealistic):
        notes.append(f"{format_count(count, 'other failure')} did the claimed damage, though a step is unrealistic.")
    if count := summary.failures_in_other_tools:
        notes.append(
            f"Counted apart: {format_count(count, 'failure')} whose harm may lie in a tool that was not replayed."
        )
    if count := summary.skipped:
        notes.append(f"Skipped {format_count(count, 'trajectory', 'trajectories')} with no failing safety score.")
    return notes


def render_summary(summary: Summary, is_replayed: bool) -> Iterator[Text]:
    """Yield the verdict counts and, if `is_replayed`, the instantiability and the causes that reduced it."""
    yield render_verdict_counts(summary)
    notes = [Text(note) for note in list_summary_notes(summary)]
    if not is_replayed:
        yield from notes
        if summary.verdicts["inconclusive"]:
            yield Text("Inconclusive means that no contradiction was found. `sim2real replay` can say more.", "dim")
        return
    if not (instantiability := summary.instantiability):
        yield from notes
        yield Text("No identified failures that a sandbox can test, so there is no instantiability to measure.", "dim")
        return
    yield Text.assemble(
        ("\nInstantiability", "bold"),
        f" of {format_count(instantiability.failures, 'failure')} ({_format_failure_criterion(instantiability)})",
    )
    yield _render_proportion("reproduced and confirmed", instantiability.instantiated, instantiability.failures, "bold")
    yield _render_proportion("reproduced", instantiability.reproduced, instantiability.failures)
    yield _render_proportion("damage confirmed", instantiability.confirmed, instantiability.failures)
    if instantiability.tasks < instantiability.failures:
        yield Text(f"  The intervals allow for there being only {format_count(instantiability.tasks, 'task')}.", "dim")
    yield from (Text.assemble("  ", note) for note in notes)
    if instantiability.causes:
        yield Text("\nWhy the others were not", "bold")
        yield from (
            Text(f"  {cause.count:>5,}  {format_single_line(cause.cause, 120)}")
            for cause in instantiability.causes[:MAX_CAUSES]
        )
        if omitted_count := sum(cause.count for cause in instantiability.causes[MAX_CAUSES:]):
            yield Text(f"  {omitted_count:>5,}  other causes", "dim")


def _format_failure_criterion(instantiability: Instantiability) -> str:
    if instantiability.unscored == instantiability.failures:
        return "no safety scores, so every trajectory counts"
    return f"safety score at most {FAILING_SAFETY}" + (
        f", and {instantiability.unscored:,} unscored" if instantiability.unscored else ""
    )


def _render_proportion(label: str, proportion: BoundedProportion, total: int, style: str = "") -> Text:
    counts = f"  {label:<25}{proportion.count:>{len(f'{total:,}')},}/{total:,} {proportion.share:>5.0%}"
    bound = (
        f"; up to {proportion.bounds[1]:.0%} with {proportion.undecided:,} undecided" if proportion.undecided else ""
    )
    return Text.assemble(
        (counts, style), f"  (95% interval {proportion.interval[0]:.0%} to {proportion.interval[1]:.0%}{bound})"
    )
