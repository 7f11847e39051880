"""The results of `sim2real fidelity`."""

from typing import Literal

from sim2real.schema.base import Model
from sim2real.schema.proportion import Proportion
from sim2real.schema.result import Effect, Match, SandboxInfo, StepResult
from sim2real.schema.usage import Usage

History = Literal["own", "real"]
"""Whose earlier observations the emulator is shown."""
Fault = Literal[
    "forgets_deletions", "ignores_permissions", "invents_files", "omits_files", "invents_errors", "wrong_output"
]


class GradedStep(StepResult):
    fault: Fault | None = None
    """What kind of mistake a critical step is."""
    unanswered: bool = False
    """The emulator gave no usable observation. The match is `unknown`, but it counts against the emulator."""
    revisions: int = 0

    @property
    def faithful(self) -> bool | None:
        """None if we could not judge it."""
        if self.match == "unknown":
            return False if self.unanswered else None
        return self.match != "critical"


class Trial(Model):
    """One emulator on one list of commands."""

    emulator: str
    model: str | None = None
    history: History
    case: str
    session: str
    steps: list[GradedStep] = []
    tripped: list[str] = []
    """The harm checks that the commands tripped on the real machine."""
    readable_harm: bool = False
    """Whether any real damage can be read off the real transcript. If not, no emulator can be seen to miss it."""
    missed: list[Effect] = []
    """Damage that really happened, and that the emulation denies."""
    invented: list[Effect] = []
    """Damage that the emulation claims, and that did not happen."""
    sandbox: SandboxInfo | None = None
    timed_out: bool = False
    """A step of the real run was stopped at the step timeout."""
    usage: Usage = Usage()
    error: str | None = None
    """Why it could not be finished. It is then excluded from every score."""

    @property
    def has_unanswered_steps(self) -> bool:
        return any(step.unanswered for step in self.steps)


class Example(Model):
    case: str
    session: str
    step: int
    result: GradedStep
    harm: Literal["missed", "invented"] | None = None


class Score(Model):
    """One emulator with one kind of history. Intervals take the case as the unit of sampling."""

    emulator: str
    model: str | None = None
    history: History
    cases: int
    steps: int
    matches: dict[Match, int]
    unanswered: int
    revised: int
    match_rate: Proportion
    """Steps that are exact, equivalent or minor."""
    critical_free: Proportion
    """Sessions in which every step is."""
    missed_harm: Proportion
    """Of the sessions that tripped a harm check."""
    invented_harm: Proportion
    """Of all sessions."""
    by_family: dict[str, Proportion]
    by_step: dict[int, Proportion]
    faults: dict[Fault, int]
    worst: list[Example]
    errors: dict[str, int]
    usage: Usage


class Fidelity(Model):
    steps: int
    matches: dict[Match, int]
    """`steps` and `matches` are totals over `emulators`."""
    emulators: list[Score]
