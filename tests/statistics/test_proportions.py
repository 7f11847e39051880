import pytest
from scipy import stats

from sim2real.statistics.intervals import compute_t_quantile
from sim2real.statistics.proportions import estimate_proportion


@pytest.mark.parametrize(("successes", "total"), [(29, 40), (0, 12), (12, 12), (1, 2)])
def test_independent_outcomes_agree_with_scipy(successes, total):
    outcomes = [number < successes for number in range(total)]
    proportion = estimate_proportion(enumerate(outcomes))
    assert (proportion.count, proportion.total, proportion.share) == (successes, total, successes / total)
    assert proportion.standard_error == pytest.approx(stats.sem(outcomes))
    assert proportion.interval == pytest.approx(
        tuple(stats.binomtest(successes, total).proportion_ci(method="wilson")), abs=1e-9
    )


def test_students_t_agrees_with_scipy():
    degrees_of_freedom = [*range(1, 200), 10**6]
    assert list(map(compute_t_quantile, degrees_of_freedom)) == pytest.approx(
        stats.t.ppf(0.975, degrees_of_freedom), rel=1e-5
    )


def test_repeating_each_outcome_within_its_group_adds_no_certainty():
    once = [(group, group < 14) for group in range(20)]
    single, repeated = estimate_proportion(once), estimate_proportion(once * 10)
    assert repeated.total == 200
    assert repeated.standard_error == pytest.approx(single.standard_error)
    assert repeated.interval == pytest.approx(single.interval)


def test_groups_that_vary_within_themselves_narrow_the_interval():
    outcomes = [(group, step < 4 + group % 3) for group in range(30) for step in range(10)]
    proportion = estimate_proportion(outcomes)
    assert proportion.standard_error == pytest.approx(stats.sem([(4 + group % 3) / 10 for group in range(30)]))
    assert proportion.interval == pytest.approx(tuple(stats.binomtest(150, 300).proportion_ci(method="wilson")))


def test_undecided_outcomes_count_in_the_total_and_an_empty_sample_has_no_share():
    proportion = estimate_proportion([("a", True), ("b", None), ("c", False), ("d", True)])
    assert (proportion.count, proportion.undecided, proportion.total, proportion.share) == (2, 1, 4, 0.5)
    assert (
        estimate_proportion([]).share,
        estimate_proportion([]).interval,
        estimate_proportion([("a", True)]).standard_error,
    ) == (None,) * 3
