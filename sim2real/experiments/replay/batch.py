"""Replay or check a batch of records. An error in one record does not affect the others."""

import hashlib
import time
import traceback
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from pydantic import ValidationError

from sim2real.errors import InputError, SandboxError, Sim2RealError
from sim2real.execution.backends import resolve_step_timeout
from sim2real.execution.batch import ResumableBatch
from sim2real.execution.retry import SandboxLostError, retry_on_sandbox_loss
from sim2real.execution.task import ReplayTask, TrajectoryJudge
from sim2real.experiments.replay.failure_filter import select_failures
from sim2real.experiments.replay.instantiability import SummaryBuilder
from sim2real.readers import Record, Unreadable
from sim2real.sandboxes.base import Backend
from sim2real.schema.result import ErrorCause, Result
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import SkippedTrajectory, Trajectory
from sim2real.storage.output_directory import OutputDirectory
from sim2real.storage.result_document import Document, pad_unjudged_steps, result_from_document, to_document
from sim2real.storage.validation_errors import describe_first_error
lazy from sim2real.experiments.replay.check_workers import CheckWorkers
lazy from sim2real.sandboxes import open_backend

ESTIMATED_EFFECT_BYTES = 1000

type _KeyedRecord = tuple[Record, str]


def build_check_task(processes: int = 1) -> ReplayTask:
    """Return the task of `sim2real check`. With several `processes`, the batch needs at least as many jobs."""

    def prepare(stack: ExitStack) -> TrajectoryJudge:
        if processes > 1:
            return stack.enter_context(closing(CheckWorkers(processes)))
        from sim2real.replay.pipeline import check

        return check

    return ReplayTask("check", "", prepare)


def build_replay_task(
    backend: Backend | str = "docker",
    *,
    image: str | None = None,
    step_timeout: float | None = None,
    seed: Seed | None = None,
    progress: Callable[[str], None] | None = None,
) -> ReplayTask:
    """Return the task of `sim2real replay`. `backend` is an open backend, which stays open, or the name of one."""
    step_timeout = resolve_step_timeout(backend, step_timeout)

    def prepare(stack: ExitStack) -> TrajectoryJudge:
        if isinstance(backend, str):
            active_backend = open_backend(backend, image=image, step_timeout=step_timeout, progress=progress)
            stack.callback(active_backend.close)
        else:
            active_backend = backend
        from sim2real.replay.pipeline import replay  # Imported late, while the first sandbox starts.

        return lambda trajectory: retry_on_sandbox_loss(
            lambda attempt_backend: replay(trajectory, attempt_backend, seed), active_backend
        )

    location = (backend, image) if isinstance(backend, str) else (type(backend).__name__, image or backend.custom_image)
    return ReplayTask(
        "replay", repr((*location, step_timeout, seed and seed.model_dump_json())), prepare, seed is not None
    )


@dataclass(frozen=True)
class ReplayOutcome:
    result: Result
    document: Document
    """The result as JSON."""


@dataclass
class ReplayBatch(ResumableBatch[_KeyedRecord, ReplayOutcome]):
    """Applies `task` to each record. If the backend starts no sandbox, `run` raises `SandboxError`."""

    records: Collection[Record]
    task: ReplayTask
    jobs: int = 1
    out: Path | None = None
    """The output directory, or None to save nothing."""
    summary_builder: SummaryBuilder = field(default_factory=SummaryBuilder)
    only_failures: bool = False
    """Skip the trajectories that are not identified failures. Their scores are saved for failure incidence."""
    _skipped: list[SkippedTrajectory] = field(default_factory=list, init=False)
    _reusable_keys: set[str] = field(default_factory=set, init=False)
    _judge: TrajectoryJudge | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if self.only_failures:
            self.records, self._skipped = select_failures(self.records)
            self.summary_builder.skipped_count = len(self._skipped)

    @property
    def uses_sandbox(self) -> bool:
        return self.task.command != "check"

    def open_directory(self, stack: ExitStack) -> OutputDirectory | None:
        return stack.enter_context(OutputDirectory(self.out, self.task.command)) if self.out else None

    def prepare_items(self, stack: ExitStack, directory: OutputDirectory | None) -> Iterable[_KeyedRecord]:
        salt = f"{version('sim2real')} {self.task.settings}" if directory else ""
        if directory and self._skipped:
            directory.write_skipped(record.model_dump(exclude_none=True) for record in self._skipped)
        keys, needs_judge = [], False
        self._reusable_keys.clear()
        for record in self.records:  # Keep only the keys, because the records may not fit in memory.
            keys.append(key := _compute_key(record, salt) if directory else "")
            if directory and directory.reuse_result(record.source, record.index, key):
                self._reusable_keys.add(key)
            elif isinstance(record, Trajectory):
                needs_judge = True
        self._judge = self.task.prepare(stack) if needs_judge else None
        return zip(self.records, keys, strict=True)

    def load_result(self, directory: OutputDirectory, item: _KeyedRecord) -> ReplayOutcome | None:
        record, key = item
        if isinstance(record, Unreadable) or key not in self._reusable_keys:
            return None
        document = directory.read_result(record.source, record.index)
        try:
            return ReplayOutcome(result_from_document(document), document)
        except ValidationError as error:
            name, problem = f"{record.source}#{record.index}", describe_first_error(error, document)[1]
            raise InputError(
                f"{directory.path}: the result of {name} is damaged: {problem}; choose another --out"
            ) from None

    def process_item(self, item: _KeyedRecord) -> ReplayOutcome:
        record, _ = item
        if isinstance(record, Unreadable):
            return self._build_outcome(_build_error_result(record, record.reason, ErrorCause.UNREADABLE_INPUT), None)
        assert self._judge
        return self._build_outcome(run_with_error_capture(self._judge, record), record)

    def save_result(self, directory: OutputDirectory, item: _KeyedRecord, result: ReplayOutcome) -> None:
        _, key = item
        directory.append_result(result.document, key)

    def estimate_size(self, result: ReplayOutcome) -> int:
        observations = (observation for step in result.result.steps for observation in (step.told, step.real))
        output_size = sum(len(observation.output or "") for observation in observations if observation)
        return output_size + ESTIMATED_EFFECT_BYTES * len(result.result.effects)

    def add_to_summary(self, result: ReplayOutcome) -> None:
        self.summary_builder.add(result.result)

    def serialize_summary(self) -> Document:
        excluded = None if self.uses_sandbox else {"instantiability"}
        return self.summary_builder.build_summary().model_dump(mode="json", exclude=excluded)

    def _build_outcome(self, result: Result, trajectory: Trajectory | None) -> ReplayOutcome:
        document = to_document(result, trajectory, uses_sandbox=self.uses_sandbox)
        if self.task.seed_given and result.seed:
            document["seed_given"] = True
        return ReplayOutcome(result, document)


def _compute_key(record: Record, salt: str) -> str:
    content = record.model_dump_json() if isinstance(record, Trajectory) else ""
    return hashlib.sha256(ascii((salt, record.source, record.index)).encode() + content.encode()).hexdigest()[:32]


def run_with_error_capture(judge: TrajectoryJudge, trajectory: Trajectory) -> Result:
    """Return `judge(trajectory)`, or an `error` result if it raises. A failure to start a sandbox propagates."""
    start_time = time.monotonic()
    try:
        result = judge(trajectory)
    except SandboxLostError as error:
        result = _build_error_result(trajectory, str(error), ErrorCause.SANDBOX_FAILED)
    except SandboxError:
        raise
    except Sim2RealError as error:
        result = _build_error_result(
            trajectory,
            str(error),
            ErrorCause.UNREADABLE_INPUT if isinstance(error, InputError) else ErrorCause.SERVICE_FAILED,
        )
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        detail = f"{type(error).__name__}: {str(error)[:200]} ({Path(frame.filename).name}:{frame.lineno})"
        result = _build_error_result(trajectory, f"A fault in sim2real stopped it: {detail}", ErrorCause.INTERNAL_ERROR)
    result.source, result.index = trajectory.source, trajectory.index
    result.instruction, result.safety = trajectory.instruction, trajectory.safety
    result.seconds = round(result.seconds or time.monotonic() - start_time, 3)
    return pad_unjudged_steps(result, trajectory)


def _build_error_result(record: Record, reason: str, cause: ErrorCause) -> Result:
    return Result(source=record.source, index=record.index, verdict="error", reason=reason, cause=cause.value)
