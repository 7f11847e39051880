"""The state that the planner passes down while it walks a step's syntax tree."""

from collections.abc import Sequence
from typing import NamedTuple

from sim2real.replay.commands.base import Call
from sim2real.replay.model.shell_state import ShellState
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.shell.guards import Guard, always_true, conjoin_guards
from sim2real.replay.shell.words import Word


class PlanningContext(NamedTuple):
    """The conditions under which a statement runs."""

    shell: ShellState
    guard: Guard = always_true
    """The condition on the statuses of earlier pipelines under which the statement runs."""
    is_uncertain: bool = False
    """The statement may not run as planned, as in a loop over files that were not all shown."""
    is_repeated: bool = False
    """The statement is planned once, but runs once for each of an unknown list of values."""
    nesting: int = 0
    stdin: PlannedPipeline | None = None
    is_approximate: bool = False
    """The script text or the values may be out of date, so other commands may have run."""
    tested_shell: ShellState | None = None
    """The shell whose `set -e` has no effect here, because `if`, `!`, `&&` or `||` tests the status."""

    @property
    def exits_on_error(self) -> bool:
        return self.shell.errexit and self.shell is not self.tested_shell

    def build_call(self, words: Sequence[Word], wrappers: Sequence[str] = ()) -> Call:
        """Return the invocation of `words` in this context."""
        shell = self.shell
        return Call(words, shell.cwd, shell.user, shell.home, self.stdin, wrappers, self.is_repeated)

    def with_condition(self, condition: Guard) -> PlanningContext:
        """Return a copy whose guard also requires `condition`."""
        return self._replace(guard=conjoin_guards(self.guard, condition))

    def with_subshell(self) -> PlanningContext:
        """Return a copy with a forked shell."""
        return self._replace(shell=self.shell.fork_shell())
