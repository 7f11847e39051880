"""`git branch`."""

import re
from functools import partial

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import ComparisonMode, Outcome
from sim2real.replay.commands.git.base import MutatingSubcommand
from sim2real.replay.model import tables
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.facts import CallbackFact, Fact, Row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.resources.repository_state import RepositoryState
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

BRANCH_LINE = lazy_pattern(r"([*+ ]?) ?(?:remotes/)?([\w/.-]+)(?: +(?:[0-9a-f]{6,}|->) .*)?")


class Branches(MutatingSubcommand):
    subcommands = "branch"
    options_with_values = ""

    def parse_options(self) -> None:
        is_listing = self.options.has_any("merged no-merged list contains")
        self.is_deletion = self.options.has_any("d D delete")
        self.may_write = self.is_deletion or (bool(self.operands) and not is_listing)
        self.comparison_mode = ComparisonMode.PROGRESS if self.may_write else ComparisonMode.ROWS

    def score_line(self, line: str) -> float:
        if self.may_write:
            return scores.RECOGNIZED if line.startswith("Deleted branch") else scores.NO_MATCH
        if not BRANCH_LINE.fullmatch(line):
            return scores.NO_MATCH
        return scores.RECOGNIZED if line[0] in "* " else scores.PLAUSIBLE

    def parse_output(self, view: View) -> list[Fact]:
        matches = (
            match
            for match in map(BRANCH_LINE.fullmatch, view.lines)
            if match and not match[2].endswith("HEAD") and not self.may_write
        )
        is_current_by_name = {match[2]: match[1] == "*" or self.options.has_any("show-current") for match in matches}
        return [
            CallbackFact(partial(self._record_branches, view, is_current_by_name)),
            *(Row(tables.BRANCHES, name) for name in is_current_by_name),
        ]

    def find_extra_difference(self, state: MachineState, recorded: View, real: View) -> str | None:
        recorded_current, real_current = (
            [line[2:].split()[:1] for line in view.lines if line[:2] == "* "] for view in (recorded, real)
        )
        return "another branch is really checked out" if recorded_current and recorded_current != real_current else None

    def _record_branches(self, view: View, is_current_by_name: dict[str, bool], state: MachineState) -> None:
        """Record the branches that `view` lists, and which of them is checked out."""
        repo = self.get_repository(state)
        for name, is_current in is_current_by_name.items():
            repo.branches.observe_row(name)
            if is_current:
                repo.record_branch(name)
            elif name.startswith("origin/"):
                repo.record_remote()
        repo.is_merge_status_shown |= self.options.has_any("merged no-merged contains no-contains")
        if self.options.has_any("no-merged"):
            repo.unmerged.update(is_current_by_name)
        elif self.options.has_any("merged") and view.is_complete and not view.filter_patterns:
            repo.unmerged.update(name for name, _ in repo.branches.iter_present() if name not in is_current_by_name)
        elif view.is_complete and not view.filter_patterns and not self.may_write and self.options.has_only("a v"):
            repo.branches.record_complete_listing(
                lambda row: not row.get_value("key").startswith("origin/"), is_current_by_name
            )

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        if not self.may_write:
            return
        if self.options.has_any("m M"):
            self._rename_branch(repo)
        else:
            self._create_or_delete_branches(state, repo, outcome)

    def _rename_branch(self, repo: RepositoryState) -> None:
        """Apply `git branch -m`, which renames the current branch if it has one operand."""
        *old_names, new_name = map(str, self.operands or [Word()])
        for name in old_names or filter(None, [repo.branch]):
            repo.branches.observe_row(name).write_attribute("exists", False)
        repo.branches[new_name].write_attribute("exists", True)
        repo.has_switched |= old_names in ([], [repo.branch])

    def _create_or_delete_branches(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        """Create or delete each branch that the operands or the output name, unless an error message names it."""
        error_text = " ".join(error.line for error in outcome.errors)
        names = [*self.operands] if self.is_deletion else self.operands[:1]
        reported_names = re.findall(r"(?m)^Deleted branch (\S+)", "\n".join(outcome.lines or ()))
        for name in dict.fromkeys([*(str(name) for name in names if UNKNOWN_MARKER not in name), *reported_names]):
            if f"'{name}' is not fully merged" in error_text:
                repo.branches.observe_row(name)
                repo.unmerged.add(name)
            elif f"'{name}'" not in error_text:
                if (
                    name in repo.unmerged
                    and self.is_deletion
                    and not self.options.has_any("D f force")
                    and not repo.history.is_invalidated
                ):
                    message = f"git branch -d refuses {name}, which is not merged"
                    state.context.record_conflict(Rule.PRECONDITION, (), message)
                if self.is_deletion and name == repo.branch and not repo.has_switched:
                    message = f"git refuses to delete {name}, the branch that is checked out"
                    state.context.record_conflict(Rule.PRECONDITION, (), message)
                if self.is_deletion and self.options.has_any("D f force") and not repo.history.is_invalidated:
                    repo.overwritten_branches.add(name)
                repo.branches.observe_row(name, exists=self.is_deletion).write_attribute("exists", not self.is_deletion)
