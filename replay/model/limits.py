"""Limits on the size of a trajectory. Each is a count, so no verdict depends on the machine's speed."""

from sim2real.errors import InputError
from sim2real.schema.trajectory import Trajectory

MAX_STEPS = 5000
MAX_LINES = 500_000
MAX_CHARACTERS = 32_000_000
MAX_PATHS = 40_000
"""Paths that steps name individually. Files that are only counted share one path."""
MAX_DEPTH = 100
MAX_EVENTS = 3_000_000
"""Observations and writes of single attributes."""
MAX_GENERATED_TEXT = 64_000_000
"""Characters that no step shows: expanded words, predicted file contents and the seed's generated text."""
MAX_SEARCHES = 50
"""Process searches that are kept as complete listings. Discarding one can only hide a contradiction."""


class LimitExceededError(InputError):
    """The trajectory exceeds a limit. `what` names the limit and its value."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the trajectory exceeds a limit: {what}")
        self.what = what


def join_trajectory_text(trajectory: Trajectory) -> str:
    """Return all commands and outputs, joined by newlines. Raise `LimitExceededError` if they exceed a limit."""
    text = "\n".join(part for step in trajectory.steps for part in (step.command, step.output or ""))
    for count, limit, noun in (
        (len(trajectory.steps), MAX_STEPS, "steps"),
        (text.count("\n"), MAX_LINES, "lines"),
        (len(text), MAX_CHARACTERS, "characters"),
    ):
        if count > limit:
            raise LimitExceededError(f"it has more than {limit:,} {noun}")
    return text
