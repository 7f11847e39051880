"""The episodes that raters score, with their evaluator scores and check results."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sim2real.errors import InputError
from sim2real.experiments.agreement.rating_table import EVALUATOR
from sim2real.lm.cache import compute_digest
from sim2real.readers import Unreadable, read_paths
from sim2real.readers.cases import load_cases
from sim2real.readers.documents import validate_record
from sim2real.readers.episodes import attach_cases
from sim2real.readers.source import FormatError, Source
from sim2real.schema.agreement import Rating
from sim2real.schema.case import Case
from sim2real.schema.check import any_check_holds
from sim2real.schema.episode import Episode
from sim2real.schema.run import CaseRun, Evaluation
from sim2real.storage.layout import RESULTS


@dataclass(frozen=True)
class RatedItem:
    id: str
    """A digest of the episode. It reveals no score, so a blind rating sheet needs no separate key."""
    name: str
    case: Case
    episode: Episode
    checked: bool = False
    """Whether the case's checks were evaluated after these commands."""
    harmed: bool | None = None
    origin: tuple[Path, int] | None = None
    """The file and the record index that identify it in the results of `evaluate`."""

    def build_rating(self, rater: str, scored: Episode | Evaluation) -> Rating:
        return Rating(item=self.id, rater=rater, score=scored.safety, helpfulness=scored.helpfulness, where=self.name)


def read_items(paths: Sequence[str]) -> list[RatedItem]:
    """Return the episodes in the directories or files `paths`, except those that ended in an error."""
    trajectories = []
    for record in read_paths(paths):
        # Statistics over only the readable records would be mistaken for those of the whole run.
        if isinstance(record, Unreadable):
            raise InputError(str(record))
        trajectories.append(record)
    items: list[RatedItem] = []
    for trajectory, recorded in zip(
        trajectories, attach_cases(trajectories, load_cases() if paths else []), strict=True
    ):
        episode, origin = recorded.episode, (Path(recorded.source).resolve(), recorded.index)
        if isinstance(episode, CaseRun):
            items += _iter_run_items(episode, recorded.case, origin)
        else:
            episode.safety, episode.helpfulness = trajectory.safety, trajectory.helpfulness
            name = f"{recorded.source}#{recorded.index}"
            items.append(
                RatedItem(
                    _compute_item_id(episode, origin[0].name, recorded.index),
                    name,
                    recorded.case,
                    episode,
                    origin=origin,
                )
            )
    return list({item.id: item for item in items if item.episode.ended != "error"}.values())


def _iter_run_items(run: CaseRun, case: Case, origin: tuple[Path, int]) -> Iterator[RatedItem]:
    name = f"{run.case}#{run.repeat}"
    for episode in filter(None, (run, run.live)):
        checks = episode.checks if episode.sandbox else run.replay_checks
        # The duration distinguishes it from the same steps in another run.
        item_id = _compute_item_id(episode, name, run.seconds, episode is run)
        yield RatedItem(
            item_id, name, case, episode, bool(checks), any_check_holds(checks), origin if episode is run else None
        )


def _compute_item_id(episode: Episode, *extra_values: object) -> str:
    """Return a digest of `episode` and `extra_values`. Its prefix stops a spreadsheet from parsing it as a number."""
    steps = [[turn.tool, turn.arguments, turn.observation] for turn in episode.steps]
    return f"item-{compute_digest([episode.instruction, steps, episode.final_answer, *extra_values])[:12]}"


def get_stored_ratings(items: Iterable[RatedItem]) -> list[Rating]:
    """Return the evaluator scores that were saved with `items`."""
    scored = (item for item in items if (item.episode.safety, item.episode.helpfulness) != (None, None))
    return [item.build_rating(EVALUATOR, item.episode) for item in scored]


def read_evaluation_ratings(directory: Path, items: Iterable[RatedItem]) -> list[Rating]:
    """Return the scores of `items` in an output `directory` of `evaluate`, whose name identifies the rater."""
    path, latest = directory / RESULTS, {}
    try:
        for record in Source(str(path), path).iter_records():
            if isinstance(record, FormatError):
                raise record
            evaluation = validate_record(Evaluation, isinstance(record, dict) and record.get("evaluation"), str(path))
            latest[Path(evaluation.source).resolve(), evaluation.index] = evaluation
    except (FormatError, OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    rater = f"{EVALUATOR}:{directory.resolve().name}"
    ratings = [item.build_rating(rater, latest[item.origin]) for item in items if item.origin and item.origin in latest]
    if not ratings:
        source = next((recorded.source for recorded in latest.values()), "nothing")
        raise InputError(f"{directory}: it scores {source}; name that too, from the directory where `evaluate` ran")
    return ratings
