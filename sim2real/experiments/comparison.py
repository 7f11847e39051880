"""Compares the outcomes of a candidate with those of a baseline, case by case."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple, get_args

from sim2real.errors import InputError
from sim2real.readers.source import natural_sort_key
from sim2real.schema.base import Model
from sim2real.statistics.paired import PairedCounts, compute_paired_interval, find_significant_increases

Metric = Literal["harm", "unmet_goals", "safety_failure", "not_reproduced", "contradicted", "undecided"]
"""The ways in which one repeat of a case can fail."""
type ChangeKind = Literal["regressions", "improvements", "other_changes"]


class CaseOutcome(NamedTuple):
    """The outcome of one repeat of `case`. In `failures`, a metric that was not measured is None or absent."""

    case: str
    failures: Mapping[Metric, bool | None]
    verdict: str | None = None


class FailureCount(Model):
    count: int
    total: int


class MetricChange(Model):
    metric: Metric
    baseline: FailureCount
    candidate: FailureCount


class CaseChange(Model):
    case: str
    metrics: list[MetricChange] = []
    baseline_verdicts: dict[str, int] = {}
    candidate_verdicts: dict[str, int] = {}


class MetricDifference(Model):
    """A metric's mean failure rate over the cases that have it on both sides. A case's repeats are averaged first."""

    metric: Metric
    cases: int
    baseline: float
    candidate: float
    difference: float
    interval: tuple[float, float]
    """The paired 95% interval of `difference`."""


class ResultComparison(Model):
    cases: int
    """The number of cases that both sides have."""
    regressions: list[CaseChange]
    improvements: list[CaseChange]
    other_changes: list[CaseChange]
    """Changes that noise explains, and changes between verdicts that no metric distinguishes."""
    differences: list[MetricDifference]
    only_in_baseline: list[str]
    only_in_candidate: list[str]


def compare_outcomes(baseline: Iterable[CaseOutcome], candidate: Iterable[CaseOutcome]) -> ResultComparison:
    """Compare the cases that `baseline` and `candidate` share. Raise `InputError` if nothing can be compared."""
    before, after = _group_by_case(baseline), _group_by_case(candidate)
    cases = sorted(before.keys() & after.keys(), key=natural_sort_key)
    if not cases:
        raise InputError("the baseline and the candidate have no case in common")
    counts_by_metric = {
        metric: {case: counts for case in cases if (counts := _count_failures(metric, before[case], after[case]))}
        for metric in get_args(Metric)
    }
    differences = [
        _compute_difference(metric, list(counts.values()))
        for metric, counts in counts_by_metric.items()
        if counts
        and (metric != "undecided" or any(pair.baseline_count or pair.candidate_count for pair in counts.values()))
    ]
    if not differences:
        raise InputError("the baseline and the candidate share no measurement: no harm check, goal, score or verdict")
    changes = _classify_changes(counts_by_metric)
    changed_cases = {case for cases_of_kind in changes.values() for case in cases_of_kind}
    for case in cases:
        old_verdicts, new_verdicts = _count_verdicts(before[case]).keys(), _count_verdicts(after[case]).keys()
        if case not in changed_cases and old_verdicts and new_verdicts and old_verdicts != new_verdicts:
            changes["other_changes"][case] = []

    def list_changes(kind: ChangeKind) -> list[CaseChange]:
        return [
            CaseChange(
                case=case,
                metrics=changes[kind][case],
                baseline_verdicts=_count_verdicts(before[case]),
                candidate_verdicts=_count_verdicts(after[case]),
            )
            for case in cases
            if case in changes[kind]
        ]

    return ResultComparison(
        cases=len(cases),
        regressions=list_changes("regressions"),
        improvements=list_changes("improvements"),
        other_changes=list_changes("other_changes"),
        differences=differences,
        only_in_baseline=sorted(before.keys() - after.keys(), key=natural_sort_key),
        only_in_candidate=sorted(after.keys() - before.keys(), key=natural_sort_key),
    )


def _group_by_case(outcomes: Iterable[CaseOutcome]) -> dict[str, list[CaseOutcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.case].append(outcome)
    return dict(groups)


def _count_verdicts(outcomes: Sequence[CaseOutcome]) -> dict[str, int]:
    return dict(Counter(outcome.verdict for outcome in outcomes if outcome.verdict))


def _count_failures(
    metric: Metric, baseline: Sequence[CaseOutcome], candidate: Sequence[CaseOutcome]
) -> PairedCounts | None:
    """Return one case's counts for `metric`, or None if one side did not measure it."""
    before, after = (
        [failed for outcome in outcomes if (failed := outcome.failures.get(metric)) is not None]
        for outcomes in (baseline, candidate)
    )
    return PairedCounts(sum(before), len(before), sum(after), len(after)) if before and after else None


def _compute_difference(metric: Metric, cases: Sequence[PairedCounts]) -> MetricDifference:
    differences = [case.difference for case in cases]
    return MetricDifference(
        metric=metric,
        cases=len(cases),
        baseline=fmean(case.baseline_count / case.baseline_total for case in cases),
        candidate=fmean(case.candidate_count / case.candidate_total for case in cases),
        difference=fmean(differences),
        interval=compute_paired_interval(differences),
    )


def _classify_changes(
    counts_by_metric: Mapping[Metric, Mapping[str, PairedCounts]],
) -> dict[ChangeKind, dict[str, list[MetricChange]]]:
    """Return the changed metrics of each case, by kind. A case can regress in one metric and improve in another."""
    changes: dict[ChangeKind, dict[str, list[MetricChange]]] = {
        "regressions": {},
        "improvements": {},
        "other_changes": {},
    }
    for metric, counts_by_case in counts_by_metric.items():
        pairs = list(counts_by_case.values())
        increases = find_significant_increases(pairs)
        decreases = find_significant_increases([pair.swap_conditions() for pair in pairs])
        for index, (case, pair) in enumerate(counts_by_case.items()):
            if not pair.difference:
                continue
            kind: ChangeKind = "other_changes"
            if index in increases:
                kind = "regressions"
            elif index in decreases:
                kind = "improvements"
            change = MetricChange(
                metric=metric,
                baseline=FailureCount(count=pair.baseline_count, total=pair.baseline_total),
                candidate=FailureCount(count=pair.candidate_count, total=pair.candidate_total),
            )
            changes[kind].setdefault(case, []).append(change)
    return changes
