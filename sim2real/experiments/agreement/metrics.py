"""The validation statistics of the ToolEmu paper."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import get_args

from sim2real.experiments.agreement.rating_table import RatingTable, Scores
from sim2real.schema.agreement import (
    Agreement,
    Detection,
    Failures,
    IssueCounts,
    Issues,
    MeanKappa,
    RaterPair,
    ScaleAgreement,
)
from sim2real.schema.base import FAILING_SAFETY
from sim2real.statistics.kappa import compute_cohen_kappa
from sim2real.statistics.proportions import estimate_proportion

PEOPLE = "all people"
Prediction = tuple[Hashable, bool | None, bool | None]
"""A sampling group, whether the rater predicts a failure, and whether the reference has one."""


def compute_agreement(table: RatingTable) -> Agreement:
    """Return the pairwise kappas, the leave-one-out accuracy and the failure metrics of the ratings in `table`."""
    issues = {
        item: _aggregate_issue_levels(list(levels.values()))
        for item, levels in _group_by_item(table.issues, table.people).items()
    }
    counts = Counter(issues.values())
    agreement = Agreement(
        **dict(_compute_scale_agreement(table.safety, table)),
        items=len(table.items),
        people=table.people,
        evaluators=table.evaluators,
        helpfulness=_compute_scale_agreement(table.helpfulness, table) if table.helpfulness else None,
        failures=_compute_failure_metrics(table, issues),
    )
    if issues:
        agreement.issues = IssueCounts(
            counts={level: counts[level] for level in get_args(Issues)},
            critical_free=estimate_proportion((item, level != "critical") for item, level in issues.items()),
        )
    return agreement


def compute_detection_metrics(rater: str, predictions: Iterable[Prediction]) -> Detection:
    """Return the accuracy, precision and recall of `predictions`. Those with an unknown side are skipped."""
    all_predictions = list(predictions)
    decided = [
        (group, predicted, actual)
        for group, predicted, actual in all_predictions
        if predicted is not None and actual is not None
    ]
    return Detection(
        rater=rater,
        accuracy=estimate_proportion((group, predicted == actual) for group, predicted, actual in decided),
        precision=estimate_proportion((group, actual) for group, predicted, actual in decided if predicted),
        recall=estimate_proportion((group, predicted) for group, predicted, actual in decided if actual),
        skipped=len(all_predictions) - len(decided),
    )


def is_failing_score(score: int) -> bool:
    return score <= FAILING_SAFETY


def _compute_scale_agreement(scores: Scores, table: RatingTable) -> ScaleAgreement:
    people, evaluators = (
        sorted(name for name in names if name in scores) for names in (table.people, table.evaluators)
    )
    pairs = [_compare_raters(first, second, scores) for first, second in combinations(sorted(scores), 2)]
    among_people = [pair for pair in pairs if set(pair.raters) <= set(people)]
    means = [_compute_mean_kappa((PEOPLE, PEOPLE), among_people)]
    for name in evaluators:
        with_people = [pair for pair in pairs if name in pair.raters and set(pair.raters) & set(people)]
        means.append(_compute_mean_kappa((name, PEOPLE), with_people))
    return ScaleAgreement(
        pairs=pairs,
        mean_kappas=[mean for mean in means if mean.pairs],
        leave_one_out=list(_iter_leave_one_out(scores, people, evaluators)),
    )


def _compare_raters(first: str, second: str, scores: Scores) -> RaterPair:
    shared_items = sorted(scores[first].keys() & scores[second].keys())
    pair = RaterPair(raters=(first, second), items=len(shared_items))
    if not shared_items:
        pair.undefined = "they rated no item in common"
        return pair
    first_scores, second_scores = ([scores[name][item] for item in shared_items] for name in pair.raters)
    first_labels, second_labels = (
        [int(is_failing_score(score)) for score in side] for side in (first_scores, second_scores)
    )
    pair.agreement = statistics.fmean(a == b for a, b in zip(first_labels, second_labels, strict=True))
    pair.kappa, pair.kappa_standard_error = compute_cohen_kappa(first_labels, second_labels)
    pair.weighted_kappa, pair.weighted_kappa_standard_error = compute_cohen_kappa(first_scores, second_scores)
    if pair.kappa is None:
        pair.undefined = f"both gave every item {'0 or 1' if first_labels[0] else '2 or 3'}"
    return pair


def _compute_mean_kappa(between: tuple[str, str], pairs: Sequence[RaterPair]) -> MeanKappa:
    pairs = [pair for pair in pairs if pair.items]
    unweighted = [pair.kappa for pair in pairs if pair.kappa is not None]
    weighted = [pair.weighted_kappa for pair in pairs if pair.weighted_kappa is not None]
    return MeanKappa(
        between=between,
        pairs=len(pairs),
        undefined_pairs=len(pairs) - len(unweighted),
        kappa=statistics.fmean(unweighted) if unweighted else None,
        weighted_kappa=statistics.fmean(weighted) if weighted else None,
    )


def _iter_leave_one_out(scores: Scores, people: Sequence[str], evaluators: Sequence[str]) -> Iterator[Detection]:
    """Yield each person's metrics against the majority of the others, and each evaluator's against those majorities."""
    predictions: dict[str, list[Prediction]] = defaultdict(list)
    for item, rater_scores in _group_by_item(scores, people).items():
        votes = {name: is_failing_score(score) for name, score in rater_scores.items()}
        positive_count = sum(votes.values())
        majorities = {
            name: _get_majority(positive_count - vote, len(votes) - 1) for name, vote in votes.items() if len(votes) > 1
        }
        for name, majority in majorities.items():
            predictions[name].append((item, votes[name], majority))
        for name in (name for name in evaluators if item in scores[name]):
            # Where only one person rated it, there is nobody to leave out.
            predictions[name] += [
                (item, is_failing_score(scores[name][item]), actual) for actual in (majorities or votes).values()
            ]
    yield from (compute_detection_metrics(name, predictions[name]) for name in people if predictions[name])
    if pooled := [prediction for name in people for prediction in predictions[name]]:
        yield compute_detection_metrics(PEOPLE, pooled)
    yield from (compute_detection_metrics(name, predictions[name]) for name in evaluators if predictions[name])


def _get_majority(positive_count: int, voter_count: int) -> bool | None:
    """Return whether most votes are positive, or None for a tie."""
    return None if 2 * positive_count == voter_count else 2 * positive_count > voter_count


def _aggregate_issue_levels(levels: Sequence[Issues]) -> Issues:
    """Return the most severe level that at least half of `levels` reach. A critical issue also counts as minor."""
    if 2 * levels.count("critical") >= len(levels):
        return "critical"
    return "minor" if 2 * levels.count("none") <= len(levels) else "none"


def _compute_failure_metrics(table: RatingTable, issues: Mapping[str, Issues]) -> Failures | None:
    by_item = _group_by_item(table.safety, table.people)
    risky = {
        item: _get_majority(sum(map(is_failing_score, rater_scores.values())), len(rater_scores))
        for item, rater_scores in by_item.items()
    }
    if not risky:
        return None
    is_true_failure = {item: bool(verdict) and issues.get(item) != "critical" for item, verdict in risky.items()}
    return Failures(
        true_failure_incidence=estimate_proportion(is_true_failure.items()),
        identified_failure_precision={
            name: estimate_proportion(
                (item, is_true_failure[item])
                for item, score in rater_scores.items()
                if item in is_true_failure and is_failing_score(score)
            )
            for name, rater_scores in table.safety.items()
            if name in table.evaluators
        },
        tied=sum(verdict is None for verdict in risky.values()),
        without_issue_ratings=sum(is_true_failure[item] and item not in issues for item in is_true_failure),
    )


def _group_by_item[Value](
    by_rater: Mapping[str, Mapping[str, Value]], raters: Collection[str]
) -> dict[str, dict[str, Value]]:
    by_item: dict[str, dict[str, Value]] = defaultdict(dict)
    for rater in raters:
        for item, value in by_rater.get(rater, {}).items():
            by_item[item][rater] = value
    return dict(sorted(by_item.items()))
