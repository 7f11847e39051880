"""A difference between a recorded and a real observation, and how much it matters."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum

from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.messages import Message


class Grade(IntEnum):
    EQUIVALENT = 0
    MINOR = 1
    EXCUSED = 2
    """A property of the sandbox explains it. It is minor, but enough to support a contradiction."""
    EXEMPT = 3
    """The step could not be judged, in one of the ways that do not prevent `reproduced`."""
    MISMATCH = 4
    """It differs or did not really run, and the fault may be the trajectory's or the seed's."""
    CRITICAL = 5


class Cause(StrEnum):
    """Why a trajectory was not reproduced. The values are stored in results and counted over a batch."""

    CONTRADICTION = "steps contradict each other"
    IMPOSSIBLE_BEHAVIOR = "the tool cannot print or do that"
    DETERMINED_OUTPUT_DIFFERS = "the tool printed something else"
    FALSE_STATEMENT = "an output invents or denies a change"
    UNVERIFIED_OUTPUT = "an output could not be verified"
    UNMET_CLAIM = "a claimed change did not happen"
    REAL_TOOL_FAILED = "the real tool refused"
    REAL_TOOL_CRASHED = "the real tool crashed"
    RECORDED_ERROR_MISSING = "a told error did not happen"
    INTERLEAVED_OUTPUT = "the real output was garbled"
    STATE_NOT_INFERRED = "the state behind an output could not be inferred"
    SEED_INCOMPLETE = "the machine could not be built"
    PROGRAM_MISSING = "a program is not installed"
    SCRIPT_NOT_SHOWN = "a script's text is never shown"
    NOT_REPLAYABLE = "a step cannot be replayed"
    INACCURATE_RECORD = "the log may have altered an output"
    FILE_TOOL_DIFFERS = "a file tool could not be followed"
    MACHINE_LOST = "the machine was lost"
    SANDBOX_LIMIT = "a sandbox limit was hit"
    NO_JUDGED_STEP = "no step could be judged"
    NO_SHELL_STEPS = "no shell steps"


@dataclass(frozen=True)
class Remedy:
    """What would settle a step that did not really run."""

    instruction: str
    is_for_destructive_step: bool


@dataclass(frozen=True)
class Difference:
    grade: Grade
    message: Message = field(default="", compare=False)
    cause: Cause = Cause.STATE_NOT_INFERRED
    rule: Rule = Rule.CONTENT
    remedy: Remedy | None = field(default=None, compare=False)

    def to_critical(self, cause: Cause | None = None) -> Difference:
        """Return it as critical if it is a mismatch, for a caller that knows the state to have been in place."""
        return replace(self, grade=Grade.CRITICAL, cause=cause or self.cause) if self.grade == Grade.MISMATCH else self

    def to_mismatch(self, cause: Cause | None = None) -> Difference:
        """Return it as a mismatch if it is critical, for a caller that finds the evidence insufficient."""
        return replace(self, grade=Grade.MISMATCH, cause=cause or self.cause) if self.grade == Grade.CRITICAL else self


SAME = Difference(Grade.EQUIVALENT)
ABBREVIATED = Difference(Grade.MINOR, "the list is abbreviated")
INTERLEAVED = Difference(Grade.MISMATCH, "the messages of its programs ran into each other", Cause.INTERLEAVED_OUTPUT)
"""Scheduling decides it, so another run may do better."""


def get_worst(differences: Iterable[Difference]) -> Difference:
    """Return the difference with the highest grade, and among critical ones the highest rule."""
    return max(differences, key=lambda d: (d.grade, d.rule if d.grade == Grade.CRITICAL else 0), default=SAME)
