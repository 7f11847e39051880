"""`git worktree`."""

import posixpath

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import ComparisonMode, Outcome
from sim2real.replay.commands.git.base import MutatingSubcommand
from sim2real.replay.model import tables
from sim2real.replay.model.facts import CallbackFact, Fact, Row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.selection import is_within
from sim2real.replay.model.view import View
from sim2real.replay.resources.repositories import Repositories
from sim2real.replay.resources.repository_state import RepositoryState
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

WORKTREE_LINE = lazy_pattern(r"(/\S+) +[0-9a-f]{6,40} \[([\w/.-]+)\]")
BRANCH_NAME = lazy_pattern(r"(?!HEAD|origin/|[0-9a-f]{6,}$)\w[\w/.-]*")


class Worktrees(MutatingSubcommand):
    subcommands = "worktree"
    options_with_values = "b B reason expire"

    def parse_options(self) -> None:
        self.action = self.operands[0] if self.operands else ""
        self.may_write = self.action != "list"
        self.is_modeled = self.action in ("list", "remove")
        if self.action == "list":
            self.comparison_mode = ComparisonMode.ROWS if self.options.has_only("") else ComparisonMode.TEXT
        elif not self.is_modeled:
            self.comparison_mode = ComparisonMode.TEXT

    def score_line(self, line: str) -> float:
        if self.action == "list":
            return scores.RECOGNIZED if line.startswith(("/", "worktree ", "HEAD ", "branch ")) else scores.NO_MATCH
        return scores.RECOGNIZED if line.startswith("Preparing worktree") else super().score_line(line)

    def parse_output(self, view: View) -> list[Fact]:
        if self.comparison_mode is not ComparisonMode.ROWS:
            return []
        matches = [match for line in view.lines if (match := WORKTREE_LINE.fullmatch(line.strip()))]
        branches_by_path = {posixpath.normpath(match[1]): match[2] for match in matches}
        rows = [Row(tables.WORKTREES, f"{path} [{branch}]") for path, branch in branches_by_path.items()]
        return [CallbackFact(lambda state: self._record_worktrees(state, branches_by_path, view)), *rows]

    def _record_worktrees(self, state: MachineState, branches_by_path: dict[str, str], view: View) -> None:
        """Record the worktrees that `view` lists. The first of a complete list is the main one."""
        if not branches_by_path:
            return
        repositories = state.get_resource(Repositories)
        is_complete = view.is_complete and not view.filter_patterns
        main_repo = repositories.get_repository(next(iter(branches_by_path)) if is_complete else self.call.cwd)
        for path, branch in branches_by_path.items():
            is_main = path == main_repo.root.path
            if repo := main_repo if is_main else repositories.link_worktree(main_repo, path):
                repo.record_branch(branch)
                main_repo.branches.observe_row(branch)

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        word = self.operands[1] if len(self.operands) > 1 else Word(UNKNOWN_MARKER)
        if self.action == "remove" and UNKNOWN_MARKER not in word and not word.pattern:
            self._remove_worktree(state, repo, self.resolve_path(word), outcome)
        elif self.may_write:
            if self.action == "add" and outcome.has_succeeded:
                self._record_added_branch(repo)
            repo.has_added_worktree |= self.action in ("add", "move")
            state.invalidate_state()
            repo.invalidate_work_tree()
            repo.branches.invalidate_rows()
            repo.history.invalidate_history()

    def _record_added_branch(self, repo: RepositoryState) -> None:
        """Record the branch that `git worktree add` creates or checks out."""
        names = [str(word) for word in self.operands[1:]]
        if new_branch := self.options.get_value("b B"):
            repo.branches[new_branch].write_attribute("exists", True)
        elif self.options.has_any("d detach") or UNKNOWN_MARKER in "".join(names):
            return
        elif len(names) == 1:
            repo.branches[posixpath.basename(names[0].rstrip("/"))].write_attribute("exists", True)
        elif names and BRANCH_NAME.fullmatch(names[1]):
            with repo.context.record_as_assumed():
                repo.branches.observe_row(names[1])

    def _remove_worktree(self, state: MachineState, repo: RepositoryState, path: str, outcome: Outcome) -> None:
        is_dirty = any("modified or untracked" in error.line for error in outcome.errors)
        if not (outcome.has_succeeded or is_dirty):
            return
        repositories = state.get_resource(Repositories)
        # The operand may also be only the end of the path.
        roots = [linked.root.path for linked in repositories.repos if linked.main_repo is repo]
        path = next((root for root in roots if root.endswith(f"/{self.operands[1]}")), path)
        linked = None if is_within(repo.root.path, path) else repositories.link_worktree(repo, path)
        if linked is None:
            state.invalidate_state()
        elif outcome.has_succeeded:
            self.get_writer(state).delete_node(linked.root)
            if path not in roots and not self.operands[1].startswith(("/", "./", "../")):
                state.invalidate_state()
        elif not linked.status:
            with state.context.record_as_assumed():
                state.tree.record_exists(f"{path}/untracked.txt")
            linked.status["untracked.txt"] = "??"
