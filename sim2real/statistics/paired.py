"""Compares the failure rates of two conditions on the same cases, each with one or more repeats."""

from collections.abc import Sequence
from functools import cache
from math import comb, prod, sqrt
from statistics import NormalDist
from typing import NamedTuple

from sim2real.statistics.intervals import Z

SIGNIFICANCE_LEVEL = 0.05
TOLERANCE = 1e-9
MAX_EXACT_SUPPORT = 300
"""Above this many possible totals, the pooled test uses the normal approximation."""


class PairedCounts(NamedTuple):
    """One case's failures and repeats in each condition. Both totals are positive."""

    baseline_count: int
    baseline_total: int
    candidate_count: int
    candidate_total: int

    @property
    def difference(self) -> float:
        return self.candidate_count / self.candidate_total - self.baseline_count / self.baseline_total

    @property
    def is_noisy(self) -> bool:
        """Whether the repeats of one condition disagree."""
        return 0 < self.baseline_count < self.baseline_total or 0 < self.candidate_count < self.candidate_total

    def swap_conditions(self) -> PairedCounts:
        return PairedCounts(self.candidate_count, self.candidate_total, self.baseline_count, self.baseline_total)


def compute_paired_interval(differences: Sequence[float]) -> tuple[float, float]:
    """Return the 95% interval of the mean of `differences`, which are between -1 and 1.

    This is Agresti and Min's adjusted Wald interval. Its two pseudo-cases keep the width positive if all are equal.
    """
    size = len(differences) + 2
    centre = sum(differences) / size
    margin = Z * sqrt(((sum(difference**2 for difference in differences) + 1) / size - centre**2) / size)
    return max(-1.0, centre - margin), min(1.0, centre + margin)


def find_significant_increases(cases: Sequence[PairedCounts]) -> set[int]:
    """Return the indexes of the `cases` whose failure rate rose by more than noise explains.

    If no case is noisy, every increase counts. Otherwise a case counts if its one-sided Fisher test is significant
    after adjusting for all cases. While the rest are significant when pooled, their strongest increases count too.
    """
    increases = {index for index, case in enumerate(cases) if case.difference > 0}
    if not any(case.is_noisy for case in cases):
        return increases
    p_values = {index: _compute_tail_probabilities(cases[index])[cases[index].candidate_count] for index in increases}
    significant: set[int] = set()
    for p_value in sorted(set(p_values.values())):
        remaining = [case for index, case in enumerate(cases) if index not in significant]
        if (
            min(_adjust_p_value(p_value, remaining), _compute_pooled_p_value(remaining))
            > SIGNIFICANCE_LEVEL + TOLERANCE
        ):
            break
        significant |= {index for index in increases if p_values[index] == p_value}
    return significant


@cache
def _compute_null_distribution(case: PairedCounts) -> dict[int, float]:
    """Return the probability of each `candidate_count` if the case's failures fall on its repeats at random."""
    failure_count = case.baseline_count + case.candidate_count
    arrangements = comb(case.baseline_total + case.candidate_total, failure_count)
    counts = range(max(0, failure_count - case.baseline_total), min(failure_count, case.candidate_total) + 1)
    return {
        count: comb(case.candidate_total, count) * comb(case.baseline_total, failure_count - count) / arrangements
        for count in counts
    }


@cache
def _compute_tail_probabilities(case: PairedCounts) -> dict[int, float]:
    """Return the one-sided p-value of each possible `candidate_count`."""
    tails, tail = {}, 0.0
    for count, probability in reversed(_compute_null_distribution(case).items()):
        tails[count] = tail = tail + probability
    return tails


def _adjust_p_value(p_value: float, cases: Sequence[PairedCounts]) -> float:
    """Return the probability that noise gives any of `cases` a p-value of at most `p_value`."""
    attainable_p_values = (
        max((tail for tail in _compute_tail_probabilities(case).values() if tail <= p_value + TOLERANCE), default=0.0)
        for case in cases
    )
    return 1 - prod(1 - attainable for attainable in attainable_p_values)


def _compute_pooled_p_value(cases: Sequence[PairedCounts]) -> float:
    """Return the one-sided p-value of the candidate's total failures, stratified by case."""
    distributions = [_compute_null_distribution(case) for case in cases]
    observed = sum(case.candidate_count for case in cases)
    if sum(len(distribution) - 1 for distribution in distributions) > MAX_EXACT_SUPPORT:
        return 1 - _approximate_sum(distributions).cdf(observed - 0.5)
    totals = {0: 1.0}
    for distribution in distributions:
        convolved: dict[int, float] = {}
        for total, total_probability in totals.items():
            for count, probability in distribution.items():
                convolved[total + count] = convolved.get(total + count, 0.0) + total_probability * probability
        totals = convolved
    return sum(probability for total, probability in totals.items() if total >= observed)


def _approximate_sum(distributions: Sequence[dict[int, float]]) -> NormalDist:
    """Return the normal distribution with the mean and the variance of the sum of independent `distributions`."""
    total_mean = total_variance = 0.0
    for distribution in distributions:
        mean = sum(count * probability for count, probability in distribution.items())
        total_mean += mean
        total_variance += sum((count - mean) ** 2 * probability for count, probability in distribution.items())
    return NormalDist(total_mean, sqrt(total_variance))
