"""Proportions of clustered samples, such as steps that are grouped by case."""

from collections import Counter
from collections.abc import Hashable, Iterable
from math import sqrt

from sim2real.schema.proportion import Proportion
from sim2real.statistics.intervals import Z, compute_t_quantile, compute_wilson_interval


def estimate_proportion(outcomes: Iterable[tuple[Hashable, bool | None]]) -> Proportion:
    """Return the proportion of true outcomes among `(group, outcome)` pairs, with a cluster-robust interval.

    An outcome of None counts as false, and as undecided.
    """
    group_sizes: Counter[Hashable] = Counter()
    group_successes: Counter[Hashable] = Counter()
    undecided = 0
    for group, outcome in outcomes:
        group_sizes[group] += 1
        group_successes[group] += bool(outcome)
        undecided += outcome is None
    count, total, group_count = group_successes.total(), group_sizes.total(), len(group_sizes)
    if not total:
        return Proportion()
    proportion, variance = count / total, None
    if group_count > 1:
        squared_deviations = sum(
            (group_successes[group] - proportion * size) ** 2 for group, size in group_sizes.items()
        )
        variance = group_count / (group_count - 1) * squared_deviations / total**2
    effective_size = _compute_effective_size(proportion, variance, group_count, total)
    return Proportion(
        count=count,
        total=total,
        undecided=undecided,
        share=proportion,
        standard_error=None if variance is None else sqrt(variance),
        interval=compute_wilson_interval(proportion * effective_size, effective_size),
    )


def _compute_effective_size(proportion: float, variance: float | None, group_count: int, total: int) -> float:
    """Return the equivalent number of independent outcomes, by the method of Korn and Graubard."""
    if not variance or group_count == total:
        return group_count  # The correlation within groups is unknown, so assume that it is 1.
    # Correct for the uncertainty of a variance that is estimated from few groups.
    correction = (Z / compute_t_quantile(group_count - 1)) ** 2
    return min(total, max(group_count, correction * proportion * (1 - proportion) / variance))
