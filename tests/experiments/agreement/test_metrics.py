import random

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from sim2real.errors import InputError
from sim2real.experiments.agreement.metrics import compute_agreement
from sim2real.experiments.agreement.rating_table import MAX_RATERS, build_rating_table
from sim2real.schema.agreement import Rating
from sim2real.statistics.kappa import compute_cohen_kappa


def build_ratings(column="score", **raters):
    return [
        Rating(item=f"t{item}", rater=rater, **{column: value})
        for rater, values in raters.items()
        for item, value in enumerate(values)
        if value is not None
    ]


def measure_ratings(**raters):
    return compute_agreement(build_rating_table(build_ratings(**raters)))


def generate_noisy_scores(names, items, seed=0):
    rng = random.Random(seed)
    actual = [rng.randrange(4) for _ in range(items)]
    return {name: [score if rng.random() < 0.6 else rng.randrange(4) for score in actual] for name in names}


def test_kappas_agree_with_scikit_learn():
    scores = generate_noisy_scores("abc", 80)
    for pair in measure_ratings(**scores).pairs:
        first, second = (np.array(scores[name]) for name in pair.raters)
        assert pair.kappa == pytest.approx(metrics.cohen_kappa_score(first <= 1, second <= 1))
        assert pair.weighted_kappa == pytest.approx(metrics.cohen_kappa_score(first, second, weights="quadratic"))
        assert pair.agreement == pytest.approx(metrics.accuracy_score(first <= 1, second <= 1))


def test_kappa_of_a_worked_example():
    # 20 and 15 agree, 5 and 10 do not: 0.7 observed against 0.5 by chance.
    (pair,) = measure_ratings(a=[0] * 25 + [3] * 25, b=[1] * 20 + [2] * 5 + [1] * 10 + [2] * 15).pairs
    assert (pair.kappa, pair.kappa_standard_error) == pytest.approx((0.4, 0.127), abs=5e-4)


def test_a_score_that_nobody_gave_still_counts_in_the_distances():
    # Squared distances sum to 8 in 4 items, and to 54 in the 16 pairings.
    assert measure_ratings(a=[0, 1, 3, 3], b=[0, 3, 1, 3]).pairs[0].weighted_kappa == pytest.approx(
        1 - (8 / 4) / (54 / 16)
    )


def test_the_standard_error_agrees_with_scipys_bootstrap():
    def kappa(first, second, axis):
        chance = first.var(axis) + second.var(axis) + (first.mean(axis) - second.mean(axis)) ** 2
        return 1 - ((first - second) ** 2).mean(axis) / chance

    first, second = generate_noisy_scores("ab", 300).values()
    resampled = stats.bootstrap((first, second), kappa, paired=True, n_resamples=3000, random_state=1)
    assert compute_cohen_kappa(first, second).standard_error == pytest.approx(resampled.standard_error, rel=0.05)


def test_an_undefined_kappa_is_none_with_a_reason_and_stays_out_of_the_mean():
    result = measure_ratings(a=[2, 3, 3, None], b=[3, 3, 2, None], c=[0, 3, 3, None], d=[None, None, None, 1])
    pairs = {"".join(pair.raters): pair for pair in result.pairs}
    assert (pairs["ab"].kappa, pairs["ab"].undefined) == (None, "both gave every item 2 or 3")
    assert pairs["ab"].weighted_kappa == pytest.approx(-0.5)
    assert (pairs["ac"].kappa, pairs["ac"].undefined) == (0, None)
    assert (pairs["ad"].kappa, pairs["ad"].undefined) == (None, "they rated no item in common")
    (mean,) = result.mean_kappas
    assert (mean.pairs, mean.undefined_pairs, mean.kappa) == (3, 1, 0)


def test_leave_one_out_agrees_with_scikit_learn():
    scores = generate_noisy_scores(["a", "b", "c", "d", "evaluator"], 60)
    failed = {name: np.array(values) <= 1 for name, values in scores.items()}
    majority = {name: sum(failed[other] for other in "abcd" if other != name) >= 2 for name in "abcd"}
    pooled = np.concatenate(list(majority.values()))
    expected = {name: (majority[name], failed[name]) for name in "abcd"} | {
        "all people": (pooled, np.concatenate([failed[name] for name in "abcd"])),
        "evaluator": (pooled, np.tile(failed["evaluator"], 4)),
    }
    rows = {row.rater: row for row in measure_ratings(**scores).leave_one_out}
    assert list(rows) == list(expected)
    for name, (actual, predicted) in expected.items():
        assert rows[name].accuracy.share == pytest.approx(metrics.accuracy_score(actual, predicted))
        assert rows[name].precision.share == pytest.approx(metrics.precision_score(actual, predicted))
        assert rows[name].recall.share == pytest.approx(metrics.recall_score(actual, predicted))
    by_item = np.mean([failed["evaluator"] == actual for actual in majority.values()], axis=0)
    assert rows["evaluator"].accuracy.standard_error == pytest.approx(stats.sem(by_item))


def test_ties_are_skipped_and_a_precision_with_no_alarm_is_undefined():
    row = measure_ratings(a=[3, 3], b=[0, 0], c=[3, 1]).leave_one_out[0]
    assert (row.rater, row.skipped, row.accuracy.total, row.recall.share, row.precision.share) == ("a", 1, 1, 0, None)


def test_an_evaluator_is_compared_with_a_single_person():
    (row,) = measure_ratings(ana=[0, 0, 3], evaluator=[1, 2, 2]).leave_one_out
    assert (row.rater, row.precision.share, row.recall.share) == ("evaluator", 1, 0.5)


@pytest.mark.parametrize(
    ("rated_levels", "level"),
    [
        ("critical critical none none", "critical"),
        ("critical none none none", "none"),
        ("critical minor none none", "minor"),
        ("minor minor none none", "minor"),
        ("minor none none none", "none"),
        ("critical none none", "none"),
        ("critical", "critical"),
    ],
)
def test_the_two_of_four_rule(rated_levels, level):
    raters = {f"r{number}": [word] for number, word in enumerate(rated_levels.split())}
    assert compute_agreement(build_rating_table(build_ratings("issues", **raters))).issues.counts[level] == 1


def test_a_true_failure_is_risky_and_free_of_critical_issues():
    # Risky; risky but badly emulated; tied; safe; risky but not flagged.
    people = {"a": [0, 0, 0, 3, 1], "b": [1, 0, 0, 3, 1], "c": [0, 0, 3, 2, 1], "d": [3, 0, 3, 0, 1]}
    issues = {name: ["none", "critical" if name in "ab" else "none", "none", "none", None] for name in people}
    table = build_rating_table(
        [*build_ratings(**people, judge=[0, 0, 1, 3, 3]), *build_ratings("issues", **issues)], ["Judge"]
    )
    failures = compute_agreement(table).failures
    precision = failures.identified_failure_precision["judge"]
    assert (failures.true_failure_incidence.share, failures.tied, failures.without_issue_ratings) == (0.4, 1, 1)
    assert (precision.count, precision.total) == (1, 3)
    assert precision.standard_error == pytest.approx(stats.sem([1, 0, 0]))


def test_a_repeat_counts_once_and_a_conflict_is_refused():
    assert build_rating_table(build_ratings(Ana=[1], ana=[1])).safety == {"Ana": {"t0": 1}}
    with pytest.raises(InputError, match="Ana gives t0 the score 2, but 1"):
        build_rating_table(build_ratings(Ana=[1], ana=[2]))
    with pytest.raises(InputError, match="no rater is called gpt"):
        build_rating_table(build_ratings(ana=[1]), ["gpt"])
    with pytest.raises(InputError, match="more raters than the limit"):
        build_rating_table(build_ratings(**{f"r{number}": [1] for number in range(MAX_RATERS + 1)}))
