"""The interface of a kind of machine state."""

from __future__ import annotations

from ..effects import Effect
from ..machine import Machine
from ..seeding.context import SeedContext
from ..tree import FileChange


class Resource:
    """Builds one section of the seed, and reports the effects of commands on that state.

    Every sandbox constructs every resource at start-up, so a constructor must be fast, and a slow module is imported
    only for a seed that needs it. That import must happen during seeding, since a command may delete Python.
    The methods are listed in the order in which they are called, and do nothing by default.
    """

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def prepare(self, context: SeedContext) -> None:
        """Register the callbacks that must exist before any resource is seeded."""

    def seed(self, context: SeedContext) -> None:
        """Build this resource's section of `context.seed`.

        Wrap each item in `context.catch_errors`, so that it fails alone. Any other exception ends the sandbox.
        """

    def finalize(self, context: SeedContext) -> None:
        """Do the work that depends on later resources. Resources are finalized in reverse order."""

    def record_baseline(self, context: SeedContext) -> None:
        """Record the seeded state, to compare with the state after the first step."""

    def filter_changes(self, changes: list[FileChange]) -> list[FileChange]:
        """Return `changes` without those that this resource makes itself, such as a server's writes to its data."""
        return changes

    def derive_effects(self, changes: list[FileChange]) -> list[Effect]:
        """Return the effects implied by the file `changes` since the previous call."""
        return []

    def collect_effects(self) -> list[Effect]:
        """Return the effects since the previous call on state that is not read from `changes`, such as a server's."""
        return []

    def annotate_effects(self, effects: list[Effect]) -> None:
        """Add fields to `effects`, which are those of every resource."""

    def collect_stand_ins(self) -> list[str]:
        """Return a description of each stand-in that the last step was the first to use."""
        return []
