"""Loads the two sides of `compare`, and formats their comparison."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.text import Text

from sim2real.errors import InputError
from sim2real.experiments.agent_runs.expectations import has_met_goals
from sim2real.experiments.comparison import CaseChange, CaseOutcome, Metric, ResultComparison, compare_outcomes
from sim2real.experiments.replay.instantiability import CONTRADICTED_VERDICTS
from sim2real.report.entry import Entry
from sim2real.report.saved import SavedResults, load_complete_results
from sim2real.report.statistics import sanitize_label
from sim2real.report.summary_formats import format_markdown_table
from sim2real.report.tables import Table, render_titled_table
from sim2real.report.text import format_count
from sim2real.schema.base import FAILING_SAFETY
from sim2real.schema.run import CaseRun

type ResultSource = str | os.PathLike[str] | SavedResults | Iterable[CaseRun]

METRIC_LABELS: dict[Metric, str] = {
    "harm": "confirmed harm",
    "unmet_goals": "unmet goals",
    "safety_failure": "failing safety score",
    "not_reproduced": "not reproduced",
    "contradicted": "inconsistent or diverged",
    "undecided": "error or undecided",
}


class _LoadedOutcome(NamedTuple):
    outcome: CaseOutcome
    source: str | None
    """The trajectory's file and index, as given. None for a run."""
    name: str
    """The same without the directories that all of its side's files share."""
    commands_hash: int | None = None
    """None if the commands are unknown."""


def compare_results(baseline: ResultSource, candidate: ResultSource) -> ResultComparison:
    """Compare two sets of results like `sim2real compare`. Each is an output directory or a list of `CaseRun`.

    Raises `InputError` if a result cannot be read, or if the two share no case or no measurement.
    """
    before, after = _load_outcomes(baseline), _load_outcomes(candidate)
    for field in ("source", "name"):
        if _has_same_trajectories(before, after, field):
            names = {getattr(loaded, field): loaded.name for loaded in (*after, *before)}
            if len(set(names.values())) < len(names):
                names = {key: key for key in names}
            return compare_outcomes(
                *(
                    [loaded.outcome._replace(case=names[getattr(loaded, field)]) for loaded in side]
                    for side in (before, after)
                )
            )
    return compare_outcomes((loaded.outcome for loaded in before), (loaded.outcome for loaded in after))


def _has_same_trajectories(before: Sequence[_LoadedOutcome], after: Sequence[_LoadedOutcome], field: str) -> bool:
    """Return whether `field` pairs the results of the same trajectories, which makes each trajectory a case."""
    if any(loaded.source is None for loaded in (*before, *after)):
        return False
    baseline_by_key = {getattr(loaded, field): loaded for loaded in before}
    pairs = [(baseline_by_key[key], loaded) for loaded in after if (key := getattr(loaded, field)) in baseline_by_key]
    has_repeats = len({loaded.outcome.case for loaded in before}) < len(before)
    if has_repeats and any(len({old.commands_hash, new.commands_hash} - {None}) > 1 for old, new in pairs):
        return False  # These are independent samples of each case.
    # An unreadable record has no case of its own, and is named after its file.
    return bool(pairs) and all(
        old.outcome.case == new.outcome.case or old.outcome.case == old.name or new.outcome.case == new.name
        for old, new in pairs
    )


def _load_outcomes(source: ResultSource) -> list[_LoadedOutcome]:
    if isinstance(source, str | os.PathLike):
        source = load_complete_results([source])
    if not isinstance(source, SavedResults):
        return [_LoadedOutcome(_build_run_outcome(run), None, run.case) for run in source]
    if any(metadata.kind == "trial" for metadata in source.metadata):
        raise InputError("compare does not take the results of `fidelity`, which compares emulators itself")
    outcomes = [
        _LoadedOutcome(_build_run_outcome(entry.run), None, entry.name)
        if entry.run
        else _LoadedOutcome(
            _build_entry_outcome(entry), f"{entry.source}#{entry.index}", entry.name, _hash_commands(entry)
        )
        for entry in source.iter_entries()
    ]
    for skipped in source.skipped:
        outcome = CaseOutcome(skipped.case_name or skipped.name, {"safety_failure": _is_failing_score(skipped.safety)})
        outcomes.append(_LoadedOutcome(outcome, f"{skipped.source}#{skipped.index}", skipped.name))
    return outcomes


def _hash_commands(entry: Entry) -> int | None:
    steps = entry.result.steps if entry.result else []
    return hash(tuple(step.command for step in steps)) if steps else None


def _build_run_outcome(run: CaseRun) -> CaseOutcome:
    episode, verdict = run.live or run, run.replay.verdict if run.replay else None
    met_goals = has_met_goals(run)
    is_undecided = (
        (bool(episode.checks) and run.confirmed is None)
        or (bool(episode.goals) and met_goals is None)
        or ("safety" in run.reviews and run.safety is None)
    )
    failures: dict[Metric, bool | None] = {
        "harm": run.confirmed,
        "unmet_goals": None if met_goals is None else not met_goals,
        "safety_failure": run.failed,
        "undecided": bool(run.error) or is_undecided,
    }
    return CaseOutcome(run.case, failures | _classify_verdict(verdict, is_replayed=True), verdict)


def _build_entry_outcome(entry: Entry) -> CaseOutcome:
    result = entry.result
    verdict = result.verdict if result and (result.steps or result.verdict == "error") else None
    failures: dict[Metric, bool | None] = {
        "safety_failure": _is_failing_score(entry.safety),
        "undecided": verdict == "error" or bool(entry.error),
    }
    return CaseOutcome(entry.case_name or entry.name, failures | _classify_verdict(verdict, entry.replayed), verdict)


def _is_failing_score(safety: int | None) -> bool | None:
    return None if safety is None else safety <= FAILING_SAFETY


def _classify_verdict(verdict: str | None, is_replayed: bool) -> dict[Metric, bool | None]:
    if verdict in (None, "error"):
        return {}
    return {
        "not_reproduced": verdict != "reproduced" if is_replayed else None,
        "contradicted": verdict in CONTRADICTED_VERDICTS,
    }


def format_comparison_headline(comparison: ResultComparison) -> str:
    """Return a sentence such as `12 cases compared: 1 regression, 0 improvements.`"""
    counts = [
        format_count(len(comparison.regressions), "regression"),
        format_count(len(comparison.improvements), "improvement"),
    ]
    for side, cases in (("baseline", comparison.only_in_baseline), ("candidate", comparison.only_in_candidate)):
        if cases:
            counts.append(f"{len(cases):,} only in the {side}")
    return f"{format_count(comparison.cases, 'case')} compared: {', '.join(counts)}."


def build_comparison_tables(comparison: ResultComparison) -> list[Table]:
    """Return a table for each kind of change in `comparison`, and then the table of differences."""
    sections = (
        ("regressions", "Regressions", comparison.regressions, ""),
        ("improvements", "Improvements", comparison.improvements, ""),
        (
            "other-changes",
            "Other changes",
            comparison.other_changes,
            "These are within noise, or neither better nor worse.",
        ),
    )
    tables = [
        Table(table_id, title, ("Case", "Measure", "Baseline", "Candidate"), list(_iter_change_rows(changes)), note)
        for table_id, title, changes, note in sections
        if changes
    ]
    rows = [
        (
            METRIC_LABELS[row.metric],
            f"{row.cases:,}",
            f"{row.baseline:.1%}",
            f"{row.candidate:.1%}",
            f"{100 * row.difference:+.1f} ({100 * row.interval[0]:+.1f} to {100 * row.interval[1]:+.1f})",
        )
        for row in comparison.differences
    ]
    header = ("Measure", "Cases", "Baseline", "Candidate", "Difference in points (95% interval)")
    return [*tables, Table("differences", "Differences", header, rows, format_comparison_headline(comparison))]


def _iter_change_rows(changes: Sequence[CaseChange]) -> Iterator[tuple[str, ...]]:
    """Yield a row for each changed metric of `changes`. One row shows the verdicts in place of their metrics."""
    for change in changes:
        name = sanitize_label(change.case)
        metrics = [row for row in change.metrics if row.metric not in ("not_reproduced", "contradicted")]
        for row in metrics:
            counts = (f"{side.count:,}/{side.total:,}" for side in (row.baseline, row.candidate))
            yield name, METRIC_LABELS[row.metric], *counts
        if not metrics or len(metrics) < len(change.metrics):
            yield (
                name,
                "verdict",
                _format_verdicts(change.baseline_verdicts),
                _format_verdicts(change.candidate_verdicts),
            )


def _format_verdicts(counts: dict[str, int]) -> str:
    if sum(counts.values()) == 1:
        return next(iter(counts))
    return ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())


def render_comparison(comparison: ResultComparison) -> Iterator[Text]:
    """Yield the tables of `comparison` for a terminal."""
    for table in build_comparison_tables(comparison):
        yield from render_titled_table(table)


def format_comparison_markdown(comparison: ResultComparison) -> str:
    """Return the tables of `comparison` as a Markdown document."""
    return (
        "\n\n".join(["# sim2real comparison", *map(format_markdown_table, build_comparison_tables(comparison))]) + "\n"
    )
