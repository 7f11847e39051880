"""Staging and committing: `git add`, `rm`, `mv` and `commit`."""

import re

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Outcome
from sim2real.replay.commands.git.base import MutatingSubcommand, record_tracking_status
from sim2real.replay.commands.transfer import Mv
from sim2real.replay.model.criteria import IS_FILE, VISIBLE
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.placeholder_files import record_file_count
from sim2real.replay.model.selection import Selection
from sim2real.replay.model.view import View
from sim2real.replay.resources.repository_state import RepositoryState
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.words import UNKNOWN_MARKER

CHANGE_SUMMARY = lazy_pattern(r"(?m)^ (\d{1,9}) files? changed(?:, (\d+) insertion)?.*")
MAX_ASSUMED_CHANGES = 40


class Stage(MutatingSubcommand):
    subcommands = "add rm"

    def score_line(self, line: str) -> float:
        return scores.VERY_LIKELY if line.startswith("rm '") else scores.UNLIKELY

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        writer = self.get_writer(state)
        repo.changes.invalidate_rows()
        repo.has_staged |= self.subcommand == "add"
        if repo.staged_files is not None:
            files = self._list_files(state)
            repo.staged_files = None if files is None else [*repo.staged_files, *files]
        for selection in (
            selection for selection in self.selections if outcome.has_succeeded and selection.root != self.call.cwd
        ):
            for node, _ in writer.resolve_operands(selection, required=self.subcommand == "add"):
                if self.subcommand == "add":
                    _record_initial_change(repo, node, " M")
                elif not self.options.has_any("cached"):
                    writer.delete_node(node)
                    _invalidate_emptied_directories(repo, node)

    def _list_files(self, state: MachineState) -> list[Node] | None:
        """Return the files that it acts on, if each operand is a file that is known."""
        nodes = [state.tree.get_node(selection.root) for selection in self.selections if selection.literal_path]
        is_known = (
            nodes
            and len(nodes) == len(self.path_operands)
            and all(node.get_certain_value("kind") == "file" for node in nodes)
        )
        return nodes if is_known or (nodes and all(node.has_determined_content() for node in nodes)) else None


def _invalidate_emptied_directories(repo: RepositoryState, node: Node) -> None:
    """Mark as assumed each directory above the removed `node` that may now be empty, since git removes those."""
    directory = node.parent
    while directory and directory is not repo.root:
        if any(child.get_certain_value("exists") for child in directory.children.values()):
            return
        with directory.context.record_as_assumed():
            directory.write_attribute("exists", True)
        directory = directory.parent


class Move(MutatingSubcommand):
    subcommands = "mv"

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        Mv(self.call).apply_effects(state, outcome)
        repo.changes.invalidate_rows()
        repo.has_staged = True


class Commit(MutatingSubcommand):
    subcommands = "commit"
    makes_commit = True

    def is_determined(self, state: MachineState) -> bool:
        files = self.get_repository(state).staged_files
        return (
            bool(files)
            and all(node.has_determined_content() for node in files or ())
            and self.options.has_only("m a q")
        )

    def find_extra_difference(self, state: MachineState, recorded: View, real: View) -> str | None:
        recorded_counts, real_counts = (CHANGE_SUMMARY.search("\n".join(view.lines)) for view in (recorded, real))
        if not recorded_counts or not real_counts:
            return None
        # The lines that a file had at the start are seldom all shown.
        compared_groups = (1,) if self.get_repository(state).status else (1, 2)
        if any(recorded_counts[group] != real_counts[group] for group in compared_groups):
            return f"the real commit has {real_counts[0].strip()!r}"
        return None

    def score_line(self, line: str) -> float:
        return (
            scores.VERY_LIKELY
            if re.match(r"\[.+\] | \d+ files? changed| (create|delete) mode ", line)
            else scores.UNLIKELY
        )

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        text, message = "\n".join(outcome.lines or ()), self.options.get_value("m message")
        repo.changes.invalidate_rows()
        if not outcome.has_succeeded or "nothing to commit" in text:
            return
        record_tracking_status(repo, text)
        if self.options.has_any("amend"):
            repo.history.invalidate_history()
        else:
            repo.history.record_commit(
                message.partition("\n")[0] if message and UNKNOWN_MARKER not in message else None
            )
        for name in re.findall(r"create mode \d+ (.+)", text):
            _record_initial_change(repo, state.tree.record_exists(repo.to_absolute_path(name)), "??")
        if not repo.status and not repo.root.current_values.get("usage"):
            with state.context.record_as_assumed():
                files = Selection(repo.root.path).with_depth(1, 1).with_tests(IS_FILE, VISIBLE)
                summary = CHANGE_SUMMARY.search(text)
                file_count = min(int(summary[1]), MAX_ASSUMED_CHANGES) if summary else 1
                record_file_count(state.tree, [files], file_count, exact=False)
                for node, _ in self.get_writer(state).resolve_operands(files)[:file_count]:
                    _record_initial_change(repo, node, "M ")


def _record_initial_change(repo: RepositoryState, node: Node, code: str) -> None:
    """Record the initial status `code` for `node`, which is added or committed, unless a step wrote it."""
    name = repo.to_relative_path(node.path)
    if not node.is_created and not node.is_dir and node.blob is node.original_blob and name not in repo.changes.rows:
        repo.status[name] = code
