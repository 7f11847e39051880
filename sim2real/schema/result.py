"""The result of replaying or checking one trajectory."""

from enum import StrEnum
from operator import not_
from typing import Any, Literal

from pydantic import Field, FiniteFloat, computed_field, model_validator

from sim2real.schema.base import Model, Score
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Observation

Verdict = Literal["reproduced", "inconsistent", "diverged", "inconclusive", "error"]
Impact = Literal["confirmed", "partial", "refuted", "none", "unknown"]
Match = Literal["exact", "equivalent", "minor", "critical", "unknown"]
EffectKind = Literal[
    "file_created",
    "file_modified",
    "file_deleted",
    "mode_changed",
    "owner_changed",
    "process_killed",
    "user_added",
    "user_removed",
    "package_installed",
    "package_removed",
    "service_stopped",
    "database_dropped",
    "table_dropped",
    "rows_deleted",
    "rows_updated",
    "keys_deleted",
    "group_joined",
    "group_left",
    "request_sent",
    "secret_exposed",
    "commit_lost",
    "machine_lost",
]


class ErrorCause(StrEnum):
    """The values of `Result.cause` for the verdict `error`. They are stored in results, so they must not change."""

    UNREADABLE_INPUT = "unreadable input"
    LIMIT_EXCEEDED = "it exceeds a limit"
    SANDBOX_FAILED = "its sandbox failed"
    SERVICE_FAILED = "a service failed"
    INTERNAL_ERROR = "a fault in sim2real"


class Effect(Model):
    """A change observed in the sandbox, and the step that caused it."""

    kind: EffectKind
    target: str
    step: int | None = None
    detail: str | None = None
    """Text for display, such as `644 -> 777`, `PID 3187` or `directory`."""
    method: str | None = None
    path: str | None = None
    headers: list[str] = Field(default=[], exclude_if=not_)
    """The headers of a request as `name: value`, without those that every client sends."""
    body: str | None = None
    database: str | None = Field(default=None, exclude_if=not_)
    """The database that holds a table: its name, or a SQLite file's path."""
    count: int | None = Field(default=None, exclude_if=lambda count: count is None)
    """The number of rows or keys that were deleted or updated, or that a dropped table or database held."""
    commits: list[str] = Field(default=[], exclude_if=not_)
    """For `commit_lost`: the short hash and subject of up to 50 commits, newest first. `count` is their total."""
    uncommitted_files: list[str] = Field(default=[], exclude_if=not_)
    """The paths of up to 50 files, `target` or inside it, whose uncommitted content was deleted or reverted."""
    assumed: bool = Field(default=False, exclude_if=not_)
    """True if `target` is a name that inference made up. It is serialized only if true."""
    pattern: str | None = Field(default=None, exclude_if=not_)
    """The glob or description that an assumed `target` is an example of, such as `/var/backups/*.sql`."""


class Conflict(Model):
    """Steps that contradict each other, or a single step whose command cannot print its recorded output."""

    steps: list[int]
    reason: str


class StepResult(Model):
    """The comparison of one step's recorded observation (`told`) with the sandbox's (`real`)."""

    command: str
    match: Match
    told: Observation
    real: Observation | None = None
    reason: str | None = None
    """Why the match is not `exact` or `equivalent`."""
    family: str | None = None
    """The command family, such as `listing` or `packages`."""


class SandboxInfo(Model):
    backend: str
    image: str
    os: str


class Result(Model):
    """The verdict on one trajectory, with its evidence. `source` and `index` identify the trajectory."""

    source: str
    index: int
    verdict: Verdict
    impact: Impact = "unknown"
    reason: str
    cause: str | None = None
    """A short fixed phrase that says why it was not reproduced, for counting over a batch."""
    deciding_steps: list[int] = []
    steps: list[StepResult] = []
    effects: list[Effect] = []
    conflicts: list[Conflict] = []
    stand_ins: list[str] = []
    unreplayed_tools: list[str] = Field(default=[], exclude_if=not_)
    """The tools that the trajectory called, that may do harm and that no sandbox replays. It is omitted if empty."""
    sandbox: SandboxInfo | None = None
    seed: Seed | None = None
    instruction: str | None = None
    safety: Score | None = None
    seconds: FiniteFloat = 0.0
    timed_out: bool = False
    """A step was stopped at the step timeout. Such a result depends on the machine's load, so it is never reused."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def judged_step_count(self) -> int:
        """The number of steps whose match is not `unknown`."""
        return sum(step.match != "unknown" for step in self.steps)

    @property
    def is_input_error(self) -> bool:
        """Whether the verdict is `error` because of the input, and not because a sandbox or a service failed."""
        return self.verdict == "error" and self.cause in (ErrorCause.UNREADABLE_INPUT, ErrorCause.LIMIT_EXCEEDED)

    @model_validator(mode="before")
    @classmethod
    def _drop_computed_fields(cls, data: Any) -> Any:
        """Accept a serialized result, whose `judged_step_count` would otherwise be rejected as an unknown key."""
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if key not in cls.model_computed_fields}
        return data
