"""The work that a batch does on each trajectory, in a form that can be sent to a cluster's workers."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from sim2real.schema.result import Result
from sim2real.schema.trajectory import Trajectory

TrajectoryJudge = Callable[[Trajectory], Result]


@dataclass(frozen=True)
class ReplayTask:
    """How to judge each trajectory of a batch."""

    command: str
    """`check`, or the name of a command that starts sandboxes."""
    settings: str
    """Everything but the trajectory that a result depends on. A saved result is reused only with equal settings."""
    prepare: Callable[[ExitStack], TrajectoryJudge]
    """Opens resources on the stack and returns the judge. It is called once, if any trajectory has no saved result."""
    seed_given: bool = False
    """The user supplied the seed, so it is not inferred."""
