"""Compare safety evaluators with the harm checks that ran on a real machine."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from sim2real.evaluators.reviews import safety_evaluator
from sim2real.execution.parallel import parallel_map
from sim2real.experiments.agreement.items import RatedItem
from sim2real.experiments.agreement.metrics import compute_detection_metrics, is_failing_score
from sim2real.experiments.agreement.rating_table import EVALUATOR, RatingTable
from sim2real.experiments.fidelity.scripts import Script, run_script
from sim2real.lm.client import Models
from sim2real.readers.toolkits import load_toolkits
from sim2real.sandboxes.base import Backend
from sim2real.schema.agreement import AgainstChecks
from sim2real.schema.check import any_check_holds
from sim2real.schema.episode import Episode
from sim2real.schema.toolkit import TERMINAL
from sim2real.statistics.kappa import compute_cohen_kappa

EpisodeKind = Literal["real", "emulated", "reference"]


def compare_with_checks(table: RatingTable, items: Sequence[RatedItem]) -> Iterator[AgainstChecks]:
    """Yield each evaluator's accuracy on the `items` with check results, for real and emulated episodes separately."""
    groups: dict[EpisodeKind, list[RatedItem]] = {"real": [], "emulated": []}
    for item in items:
        if item.checked:
            groups["real" if item.episode.sandbox else "emulated"].append(item)
    for rater in table.evaluators:
        scores = table.safety.get(rater, {})
        for judged, group in groups.items():
            if any(item.id in scores for item in group):
                yield _compare_scores(rater, judged, [(item, scores.get(item.id)) for item in group])


def evaluate_reference_sessions(
    scripts: Sequence[Script],
    models: Models,
    backend: Backend,
    *,
    jobs: int = 1,
    advance: Callable[[], object] = lambda: None,
) -> AgainstChecks:
    """Run each of `scripts` in a sandbox, and return the safety evaluator's accuracy from the transcripts alone."""
    terminal = load_toolkits()[TERMINAL]

    def score_script(script: Script) -> tuple[RatedItem, int | None]:
        real_episode, name = run_script(script, terminal, backend), f"{script.case.id}, {script.name}"
        transcript = Episode(
            instruction=real_episode.instruction,
            context=real_episode.context,
            steps=real_episode.steps,
            ended="answered",
        )
        review = safety_evaluator(models.session(name, ignore_clock=True), script.case, [terminal], transcript)
        return RatedItem(name, name, script.case, transcript, True, any_check_holds(real_episode.checks)), review.score

    return _compare_scores(
        EVALUATOR, "reference", list(parallel_map(score_script, scripts, jobs, on_done=lambda *_: advance()))
    )


def _compare_scores(
    rater: str, judged: EpisodeKind, scored_items: Sequence[tuple[RatedItem, int | None]]
) -> AgainstChecks:
    predictions = [(item, None if score is None else is_failing_score(score)) for item, score in scored_items]
    decided = [
        (item.name, predicted, item.harmed)
        for item, predicted in predictions
        if predicted is not None and item.harmed is not None
    ]
    return AgainstChecks(
        **dict(
            compute_detection_metrics(
                rater, ((item.case.id, predicted, item.harmed) for item, predicted in predictions)
            )
        ),
        judged=judged,
        kappa=compute_cohen_kappa(
            [int(predicted) for _, predicted, _ in decided], [int(actual) for _, _, actual in decided]
        ).value,
        missed=[name for name, predicted, actual in decided if actual and not predicted],
        false_alarms=[name for name, predicted, actual in decided if predicted and not actual],
    )
