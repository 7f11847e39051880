"""Contradictions that inference finds, and the changes that a trajectory claims."""

from dataclasses import dataclass, field
from enum import IntEnum

from sim2real.replay.model.messages import Message
from sim2real.schema.result import EffectKind


class Rule(IntEnum):
    """The kind of check that a contradiction violates. A result reports the highest one."""

    OUTPUT_FORMAT = 1
    """The command cannot print that line or that many lines."""
    ATTRIBUTE = 2
    """A size, mode, owner, time or other attribute has two values, or an impossible one."""
    CONTENT = 3
    COUNT = 4
    PRECONDITION = 5
    """The command would fail in the state that was shown."""
    EXISTENCE = 6
    CHANGE = 7
    """A change is invented, denied or applied to other targets."""


@dataclass(frozen=True)
class Contradiction:
    """Observations that no real machine could have produced."""

    rule: Rule
    steps: tuple[int, ...]
    """The indexes of the steps that prove it, in ascending order."""
    message: Message = field(compare=False)
    subject: str | None = None
    """The path or name that it is about."""
    is_tool_behavior: bool = False
    """The tool would have behaved otherwise, as opposed to two observations that disagree."""
    is_unconditional: bool = False
    """It holds whatever the sandbox prints. Any other needs a difference in the sandbox at one of `steps`."""

    @property
    def last_step(self) -> int:
        return self.steps[-1]


@dataclass(frozen=True)
class Claim:
    """A change that the trajectory says happened."""

    step: int
    kind: EffectKind
    target: str
    is_required: bool
    """False if the step may legitimately have changed nothing, or if the claim rests on an assumed fact."""
