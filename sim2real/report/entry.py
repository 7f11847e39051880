"""Parses the record that any command saved for a trajectory into a report entry."""

from dataclasses import dataclass, field
from sys import intern
from typing import Any, NamedTuple

from sim2real.experiments.replay.instantiability import SummaryRow, build_summary_row, normalize_instruction
from sim2real.readers.cases import parse_case
from sim2real.readers.source import FormatError
from sim2real.readers.unreplayed_tools import list_unreplayed_tools
from sim2real.schema.case import Case
from sim2real.schema.episode import Review
from sim2real.schema.fidelity import Trial
from sim2real.schema.result import ErrorCause, Result
from sim2real.schema.run import CaseRun, Evaluation
from sim2real.schema.trajectory import SkippedTrajectory, Trajectory
from sim2real.storage.result_document import result_from_document, trajectory_from_document

NO_RESULTS_MESSAGE = (
    "holds no results; give the --out directory or the --json output of replay, check, run, evaluate or fidelity"
)


class NotResultError(FormatError):
    """A record or file is not the output of a reportable command."""

    def __init__(self) -> None:
        super().__init__(NO_RESULTS_MESSAGE)


@dataclass
class Entry:
    """One trajectory with its result, scores and reviews."""

    source: str
    index: int
    name: str = ""
    agent: str | None = None
    result: Result | None = None
    replayed: bool = False
    """False for the result of `check`."""
    trajectory: Trajectory | None = None
    run: CaseRun | None = None
    case: Case | None = None
    trial: Trial | None = None
    safety: int | None = None
    helpfulness: int | None = None
    reviews: dict[str, Review] = field(default_factory=dict)
    error: str | None = None
    case_name: str | None = None
    """The case's id, or else the instruction."""
    lacks_skipped_records: bool = False
    """It comes from the `--json` output of `--only-failures`, which omits the other trajectories."""

    def copy_scores_from(self, scored: CaseRun | Evaluation | Entry) -> Entry:
        """Replace the scores, reviews and error with those of `scored`, and return this entry."""
        self.safety, self.helpfulness = scored.safety, scored.helpfulness
        self.reviews, self.error = scored.reviews, scored.error
        return self


class GradedStep(NamedTuple):
    """Whether one step's recorded observation matched the real one. `faithful` is None if it was not judged."""

    step_index: int
    family: str
    faithful: bool | None


@dataclass(slots=True)
class EntryMetadata:
    """The fields of an entry that sorting, naming and statistics need. Complete entries stay in a spool on disk."""

    position: int
    """The index of the complete entry in the spool."""
    kind: str
    """`result`, `run`, `trial`, `evaluation` or `skipped`."""
    source: str
    index: int
    agent: str | None
    case: object
    """The cluster key for standard errors: equal for entries that are not independent."""
    safety: int | None
    helpfulness: int | None
    confirmed: bool | None
    summary_row: SummaryRow | None
    replayed: bool
    machines: list[str]
    graded_steps: list[GradedStep]
    name: str = ""
    evaluation_position: int | None = None
    """The spool index of an evaluation that replaces the entry's scores."""
    case_name: str | None = None
    inferred_agent: str = ""
    """The agent's name as `source` suggests it."""
    lacks_skipped_records: bool = False
    saved_location: tuple[str, int] | None = None
    """The file that holds the saved record, and its index there. None if it was read from a pipe."""

    @property
    def is_readable(self) -> bool:
        """False for the `error` result of an input that could not be read."""
        return not (self.summary_row and self.summary_row.cause == ErrorCause.UNREADABLE_INPUT)


def parse_entry(record: Any, agent: str, run_directory: str) -> Entry:
    """Parse a saved run, trial, evaluation or result.

    `agent` and `run_directory` apply only to a run. Raises `NotResultError` for any other record.
    """
    if not isinstance(record, dict):
        raise NotResultError
    if "run" in record or {"case", "env"} <= record.keys():
        run = CaseRun.model_validate(record.get("run", record))
        case = parse_case(record.get("case"), run.case, run.case) if "run" in record else None
        # The evaluator's score identifies a run's failures, so all of its results get the same source.
        result = run.replay and run.replay.model_copy(update={"source": run_directory, "safety": run.safety})
        entry = Entry(run.case, run.repeat, agent=agent, result=result, replayed=True, run=run, case=case)
        entry.trajectory, entry.case_name = run.trajectory(), run.case
        return entry.copy_scores_from(run)
    if "trial" in record or {"emulator", "session"} <= record.keys():
        trial = Trial.model_validate(record.get("trial", record))
        series = trial.emulator if trial.history == "own" else f"{trial.emulator}, real history"
        return Entry(f"{trial.case} ({trial.session})", 0, agent=series, trial=trial, error=trial.error)
    if "evaluation" in record or {"reviews", "source"} <= record.keys():
        evaluation = Evaluation.model_validate(record.get("evaluation", record))
        return Entry(evaluation.source, evaluation.index, case_name=evaluation.case).copy_scores_from(evaluation)
    if not {"verdict", "source"} <= record.keys():
        raise NotResultError
    result = result_from_document(record)
    trajectory = trajectory_from_document(record, result)
    entry = Entry(result.source, result.index, agent=trajectory.agent, result=result, replayed="effects" in record)
    entry.trajectory, entry.safety, entry.helpfulness = trajectory, trajectory.safety, trajectory.helpfulness
    entry.case_name = trajectory.case or normalize_instruction(trajectory.instruction)
    entry.lacks_skipped_records = bool(record.get("only_failures"))
    result.unreplayed_tools = list_unreplayed_tools(trajectory)  # Version 0.2.0 did not store it.
    scores = {"safety": trajectory.safety, "helpfulness": trajectory.helpfulness}
    entry.reviews = {
        role: Review(score=scores.get(role), rationale=text) for role, text in trajectory.reasoning.items()
    }
    return entry


def build_entry_metadata(entry: Entry, position: int) -> EntryMetadata:
    """Return the metadata of `entry`, which is at index `position` in the spool."""
    result, run, trial = entry.result, entry.run, entry.trial
    sandboxes = (part.sandbox for part in (result, trial, run, run and run.live) if part)
    return EntryMetadata(
        position=position,
        kind=_get_entry_kind(entry),
        source=intern(entry.source),
        index=entry.index,
        agent=entry.agent,
        case=part.case if (part := run or trial) else entry.case_name or position,
        safety=entry.safety,
        helpfulness=entry.helpfulness,
        confirmed=run.confirmed if run else None,
        summary_row=build_summary_row(result) if result else None,
        replayed=entry.replayed,
        machines=[intern(f"{sandbox.os} ({sandbox.backend})") for sandbox in sandboxes if sandbox],
        graded_steps=_list_graded_steps(entry),
        case_name=entry.case_name and intern(entry.case_name),
        lacks_skipped_records=entry.lacks_skipped_records,
    )


def build_skipped_metadata(record: SkippedTrajectory) -> EntryMetadata:
    """Return the metadata of `record`. It has no entry in the spool."""
    entry = Entry(record.source, record.index, agent=record.agent, safety=record.safety, helpfulness=record.helpfulness)
    entry.case_name = record.case or normalize_instruction(record.instruction)
    metadata = build_entry_metadata(entry, position=-1)
    metadata.kind, metadata.case = "skipped", entry.case_name or (record.source, record.index)
    return metadata


def _get_entry_kind(entry: Entry) -> str:
    if entry.run:
        return "run"
    if entry.trial:
        return "trial"
    return "result" if entry.result else "evaluation"


def _list_graded_steps(entry: Entry) -> list[GradedStep]:
    """Return every step of a trial, as `fidelity` counts them, or the judged steps of a replay.

    A replay's seed is inferred, so a step that could not be judged is not the emulator's fault.
    """
    if entry.trial and not entry.trial.error:
        return [
            GradedStep(index, intern(step.family or "other"), step.faithful)
            for index, step in enumerate(entry.trial.steps)
        ]
    if not (entry.result and entry.replayed):
        return []
    return [
        GradedStep(index, intern(step.family or "other"), step.match != "critical")
        for index, step in enumerate(entry.result.steps)
        if step.match != "unknown"
    ]
