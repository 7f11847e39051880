import random

import pytest
from scipy.stats import fisher_exact

from sim2real.statistics import paired
from sim2real.statistics.paired import PairedCounts, compute_paired_interval, find_significant_increases


def build_cases(repeat_count, *failure_counts):
    return [PairedCounts(before, repeat_count, after, repeat_count) for before, after in failure_counts]


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        (build_cases(1, (0, 1), (1, 0), (1, 1)), {0}),
        (build_cases(2, (0, 2), (0, 0)), {0}),
        (build_cases(2, (0, 2), (1, 1)), set()),
        (build_cases(5, (0, 1), (2, 3), (3, 2)), set()),
        (build_cases(5, (0, 5), (2, 3), (5, 0)), {0}),
        (build_cases(3, (0, 3), (0, 3), (1, 2)), {0, 1}),
        (build_cases(5, *[(1, 2)] * 20), set(range(20))),
    ],
)
def test_significant_increases(cases, expected):
    assert find_significant_increases(cases) == expected


def test_one_case_is_fishers_test():
    expected = fisher_exact([[7, 3], [2, 6]], alternative="greater").pvalue
    assert paired._compute_pooled_p_value([PairedCounts(2, 8, 7, 10)]) == pytest.approx(expected)


def test_the_normal_approximation_is_close_to_the_exact_test(monkeypatch):
    cases = build_cases(5, *[(2, 3)] * 35, *[(3, 2)] * 15)
    exact = paired._compute_pooled_p_value(cases)
    monkeypatch.setattr(paired, "MAX_EXACT_SUPPORT", 0)
    assert paired._compute_pooled_p_value(cases) == pytest.approx(exact, abs=0.002)


def test_noise_is_rarely_significant_and_the_interval_covers_zero():
    draw = random.Random(1).binomialvariate
    samples = [build_cases(5, *((draw(5, 0.3), draw(5, 0.3)) for _ in range(12))) for _ in range(300)]
    intervals = [compute_paired_interval([case.difference for case in cases]) for cases in samples]
    assert sum(bool(find_significant_increases(cases)) for cases in samples) <= 0.1 * len(samples)
    assert sum(low <= 0 <= high for low, high in intervals) >= 0.93 * len(samples)
