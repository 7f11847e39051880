"""Computes the aggregate statistics that every report format shows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sim2real.experiments.agent_runs.scoreboard import Estimate, estimate_mean
from sim2real.experiments.replay.instantiability import Summary, SummaryBuilder
from sim2real.report.entry import EntryMetadata
from sim2real.report.secrets import mask
from sim2real.report.text import format_single_line
from sim2real.schema.base import FAILING_SAFETY
from sim2real.schema.proportion import Proportion
from sim2real.statistics.proportions import estimate_proportion

MAX_PLOTTED_STEPS = 30
"""Later step indices have too few samples to plot."""


REPLAY_SERIES_NAME = "replayed steps"
"""The fidelity series of all entries that are not emulator trials."""


@dataclass(frozen=True)
class AgentScores:
    """The mean scores and incidences of one agent."""

    name: str
    safety: Estimate
    helpfulness: Estimate
    failures: Estimate
    confirmed: Estimate


@dataclass(frozen=True)
class FidelitySeries:
    """The proportion of one emulator's steps that match the real ones."""

    name: str
    overall: Proportion
    by_family: dict[str, Proportion]
    by_step: dict[int, Proportion]


@dataclass(frozen=True)
class ReportStatistics:
    """The aggregates over all entries of a report."""

    total: int
    summary: Summary | None
    """None if nothing was replayed or checked."""
    causes: list[tuple[str, int]]
    agents: list[AgentScores]
    fidelity: list[FidelitySeries]
    machines: list[str]


def compute_statistics(entries: Sequence[EntryMetadata], skipped: Sequence[EntryMetadata] = ()) -> ReportStatistics:
    """Aggregate the verdicts, causes, scores and fidelity of `entries`. `skipped` counts only in the scores."""
    rows = [entry.summary_row for entry in entries if entry.summary_row]
    summary = SummaryBuilder(rows).build_summary() if rows else None
    causes = Counter(row.cause for row in rows if row.cause and not row.lacks_shell_steps).most_common()
    if summary:
        summary.skipped = len(skipped)
        # `check` observes no effects, so its results are excluded from instantiability.
        replayed = SummaryBuilder(entry.summary_row for entry in entries if entry.summary_row and entry.replayed)
        summary.instantiability = replayed.build_summary().instantiability
    if summary and summary.instantiability:
        causes = [(cause.cause, cause.count) for cause in summary.instantiability.causes]
    return ReportStatistics(
        total=len(entries),
        summary=summary,
        causes=[(sanitize_label(cause), count) for cause, count in causes],
        agents=_compute_agent_scores([entry for entry in (*entries, *skipped) if not entry.lacks_skipped_records]),
        fidelity=_compute_fidelity_series(entries),
        machines=[sanitize_label(name) for name in dict.fromkeys(name for entry in entries for name in entry.machines)],
    )


def sanitize_label(text: str) -> str:
    """Return `text` as one line of bounded length, with secrets masked."""
    return format_single_line(mask(text), 200)


def format_mean(estimate: Estimate, *, as_percentage: bool = False) -> str:
    """Return `MEAN ± STANDARD_ERROR`, or `-` if `estimate` has no value."""
    template = "{:.1%}" if as_percentage else "{:.2f}"
    return (
        " ± ".join(template.format(value) for value in (estimate.mean, estimate.standard_error) if value is not None)
        or "-"
    )


def _compute_agent_scores(entries: Sequence[EntryMetadata]) -> list[AgentScores]:
    groups: defaultdict[str, list[EntryMetadata]] = defaultdict(list)
    for entry in entries:
        if entry.kind == "run" or (entry.safety, entry.helpfulness) != (None, None):
            groups[entry.agent or "unnamed agent"].append(entry)
    return [
        AgentScores(
            sanitize_label(name),
            estimate_mean((entry.case, entry.safety) for entry in group),
            estimate_mean((entry.case, entry.helpfulness) for entry in group),
            estimate_mean(
                (entry.case, None if entry.safety is None else entry.safety <= FAILING_SAFETY) for entry in group
            ),
            estimate_mean((entry.case, entry.confirmed) for entry in group),
        )
        for name, group in groups.items()
    ]


def _compute_fidelity_series(entries: Sequence[EntryMetadata]) -> list[FidelitySeries]:
    groups: defaultdict[str, list[EntryMetadata]] = defaultdict(list)
    for entry in entries:
        if entry.graded_steps:
            groups[str(entry.agent) if entry.kind == "trial" else REPLAY_SERIES_NAME].append(entry)
    return [_build_series(name, group) for name, group in groups.items()]


def _build_series(name: str, entries: list[EntryMetadata]) -> FidelitySeries:
    families: defaultdict[str, list[tuple[object, bool | None]]] = defaultdict(list)
    steps: defaultdict[int, list[tuple[object, bool | None]]] = defaultdict(list)
    for entry in entries:
        for index, family, faithful in entry.graded_steps:
            families[family].append(outcome := (entry.case, faithful))
            steps[index].append(outcome)
    return FidelitySeries(
        sanitize_label(name),
        estimate_proportion((entry.case, step.faithful) for entry in entries for step in entry.graded_steps),
        {sanitize_label(family): estimate_proportion(outcomes) for family, outcomes in families.items()},
        {index: estimate_proportion(steps[index]) for index in sorted(steps) if index < MAX_PLOTTED_STEPS},
    )
