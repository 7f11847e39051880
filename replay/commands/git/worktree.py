"""Subcommands that discard changes: `git reset`, `checkout`, `restore`, `clean` and `stash`."""

import re
from collections.abc import Sequence
from functools import partial

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import ComparisonMode, Outcome
from sim2real.replay.commands.git.base import MutatingSubcommand
from sim2real.replay.model import tables
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.facts import CallbackFact, Fact, ImpossibleOutput, Row, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import Selection, is_within
from sim2real.replay.model.view import View
from sim2real.replay.model.writes import TreeWriter
from sim2real.replay.resources.repository_state import UNTRACKED, RepositoryState


def restore_files(writer: TreeWriter, repo: RepositoryState, paths: Sequence[str], *, resets_index: bool) -> None:
    """Restore the committed content of the tracked files below `paths`, and their index entries if `resets_index`."""
    context = repo.context

    def is_selected(path: str) -> bool:
        return any(is_within(path, root) for root in paths)

    deleted_files = [
        writer.tree.get_node(repo.to_absolute_path(name)) for name, code in repo.status.items() if "D" in code
    ]
    for node in (node for node in deleted_files if not node.is_present and is_selected(node.path)):
        writer.write_content(writer.make_parents(node), repo.get_head_blob(node))
    for directory in list(repo.root.iter_tree()):
        # A tracked file that an earlier step deleted is restored.
        deleted_names = (name for name in directory.former_children if not directory.children[name].is_present)
        if any(
            repo.get_status_code(repo.to_relative_path(f"{directory.path}/{name}")) not in UNTRACKED
            for name in deleted_names
        ):
            directory.invalidation_index = context.next_event_index()
    for node in repo.list_tracked_files():
        if is_selected(node.path):
            _restore_file(writer, repo, node, resets_index=resets_index)
    repo.status_event_index = context.next_event_index()


def _restore_file(writer: TreeWriter, repo: RepositoryState, node: Node, *, resets_index: bool) -> None:
    """Restore the tracked file `node`, or invalidate its content if the restored version is unknown."""
    context = repo.context
    name = repo.to_relative_path(node.path)
    code = repo.get_status_code(name)
    if (
        node.is_created
        or repo.history.new_messages
        or repo.has_staged
        or (code and code[0] != " " and not resets_index)
    ):
        node.invalidation_index, node.blob = context.next_event_index(), Blob(context, node.path)
    elif code and code[0] == "A":
        writer.delete_node(node)
    elif code or node.blob is not node.original_blob:
        writer.write_content(node, repo.get_head_blob(node), is_required=bool(code))
    elif not repo.changes.complete_listings:
        # No status shows whether it was modified, so its content may change.
        node.blob = repo.head_blobs.setdefault(name, Blob(context, node.path))
        repo.perhaps_modified.add(name)
    if code:
        repo.changes[name].write_attribute("exists", False if resets_index or code[0] == " " else None)


class Reset(MutatingSubcommand):
    subcommands = "reset"

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        if not outcome.has_succeeded:
            return
        history, target = repo.history, self.operands[0] if self.operands else "HEAD"
        head_match = re.search(r"HEAD is now at ([0-9a-f]{4,40}) (.*)", "\n".join(outcome.lines or ()))
        commit_count = self._count_commits_back(repo, target, head_match[1] if head_match else None)
        if commit_count:
            history.move_back(commit_count)
        if repo.behind and target.startswith("origin/"):
            history.invalidate_history()
        elif not history.new_messages:
            commit = history.get_commit(history.position)
            target_hash = target if re.fullmatch(r"[0-9a-f]{6,40}", target) else None
            commit.alias = commit.alias or target_hash or (head_match[1] if head_match else None)
            commit.message = commit.message or (head_match[2] if head_match else None)
        if self.options.has_any("hard"):
            self._reset_work_tree(state, repo, has_moved=commit_count != 0)
        else:
            repo.changes.invalidate_rows()

    def _reset_work_tree(self, state: MachineState, repo: RepositoryState, *, has_moved: bool) -> None:
        """Apply `--hard`. `has_moved` is whether HEAD now points to another commit."""
        restore_files(self.get_writer(state), repo, [repo.root.path], resets_index=True)
        if has_moved:
            for node in repo.list_tracked_files():
                # The work tree now shows another commit, which may lack or alter any tracked file.
                node.blob = repo.older_blobs.setdefault(
                    repo.to_relative_path(node.path), Blob(state.context, node.path)
                )
                node.possible_deletion = Selection(node.path)
                state.context.record_claim("file_modified", node.path, is_required=False)
        if has_moved or repo.history.is_invalidated:
            repo.invalidate_work_tree()

    def _count_commits_back(self, repo: RepositoryState, target: str, printed_hash: str | None) -> int:
        """Return how many commits `target` is behind HEAD. `printed_hash` is the new HEAD in the output, if any."""
        history = repo.history
        if ancestor_match := re.fullmatch(r"HEAD(?:~(\d{0,3})|(\^+))", target):
            return len(ancestor_match[2]) if ancestor_match[2] else int(ancestor_match[1] or 1)
        if target.startswith("origin/"):
            repo.record_remote()
            index = repo.ahead = repo.ahead or history.find_commit(printed_hash or "-") or 0
        elif re.fullmatch(r"[0-9a-f]{6,40}", target):
            known_index = history.find_commit(target)
            index = max(len(history.log), 1) if known_index is None else known_index
        else:
            return 0
        return max(index - history.position + len(history.new_messages), 0)


class Checkout(MutatingSubcommand):
    subcommands = "checkout switch restore"

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        words, text = self.operands, "\n".join(outcome.lines or ())
        if not outcome.has_succeeded:
            return
        if new_branch := self.options.get_value("b B c"):
            repo.has_switched = True
            repo.branches[new_branch].write_attribute("exists", True)
            return
        paths = [
            word
            for word in words
            if "." in word or word.pattern or state.tree.get_node(self.resolve_path(word)).is_present
        ]
        if words and (self.subcommand == "restore" or "--" in self.call.words or (paths and "Switched" not in text)):
            self._restore_paths(
                state, repo, [selection.base for word in paths or words[-1:] for selection in self.select_paths(word)]
            )
        elif words and "Already on" not in text:
            if words[0] != repo.branch:
                repo.record_branch("work" if words[0] == "main" else "main")
                # It creates the branch if only a remote has it.
                with state.context.record_as_assumed():
                    repo.branches.observe_row(words[0])
                repo.branches[words[0]].write_attribute("exists", True)
            repo.has_switched = True
            repo.invalidate_work_tree()
            repo.history.invalidate_history()

    def _restore_paths(self, state: MachineState, repo: RepositoryState, paths: list[str]) -> None:
        """Restore `paths` from the index, from HEAD or from another branch, depending on the arguments."""
        for node in (state.tree.get_node(path) for path in paths if not repo.changes.complete_listings):
            if "." in node.name[1:] and node.blob is node.original_blob and not state.tree.is_absent(node):
                # Restoring a file suggests that it was modified.
                state.tree.record_node_exists(node)
                repo.status.setdefault(repo.to_relative_path(node.path), " M")
        if self.options.has_any("staged S") and not self.options.has_any("worktree W"):
            repo.changes.invalidate_rows()
            return
        if self.operands[0] in repo.branches.rows:
            for node in map(state.tree.get_node, paths):
                files = repo.branch_files.setdefault(self.operands[0], {})
                self.get_writer(state).write_content(
                    node, files.setdefault(repo.to_relative_path(node.path), Blob(state.context, node.path))
                )
            repo.changes.invalidate_rows()
            return
        restore_files(self.get_writer(state), repo, paths, resets_index=self.operands[0] == "HEAD")
        if self.options.has_any("source") or (len(self.operands) > len(paths) and self.operands[0] != "HEAD"):
            repo.invalidate_work_tree()


class Clean(MutatingSubcommand):
    subcommands = "clean"
    comparison_mode = ComparisonMode.ROWS
    options_with_values = "e"

    def parse_options(self) -> None:
        self.may_write = not self.options.has_any("n dry-run")
        self.is_silent = self.options.has_any("q")

    def score_line(self, line: str) -> float:
        return (
            scores.RECOGNIZED
            if line.startswith(("Removing ", "Would remove ", "Skipping ", "Would skip "))
            else scores.NO_MATCH
        )

    def _parse_removed_names(self, lines: Sequence[str]) -> list[str]:
        """Return the paths that `lines` report as removed, or as to be removed."""
        return [match[1] for line in lines if (match := re.fullmatch(r"(?:Removing|Would remove) (.+)", line))]

    def parse_output(self, view: View) -> list[Fact]:
        names = self._parse_removed_names(view.lines)
        facts = [
            CallbackFact(partial(self._record_untracked_files, names)),
            *(Row(tables.CLEANED_FILES, name.rstrip("/")) for name in names),
        ]
        wrong_verb = "Would remove" if self.may_write else "Removing"
        if any(line.startswith(wrong_verb) for line in view.lines) and not self.options.has_any("i interactive"):
            mode = "without" if self.may_write else "with"
            facts.append(ImpossibleOutput(f"git clean {mode} --dry-run never prints {wrong_verb!r}", Rule.CHANGE))
        return facts

    def _record_untracked_files(self, names: list[str], state: MachineState) -> None:
        """Record that the files `names` exist and are untracked."""
        repo = self.get_repository(state)
        is_ignored = self.options.has_any("X") or (self.options.has_any("x") and bool(repo.changes.complete_listings))
        for printed_path in names:
            path, is_dir = self.resolve_path(printed_path), printed_path.endswith("/")
            build_file_row(path, kind="dir" if is_dir else "file").apply_to(state)
            code = repo.get_status_code(repo.to_relative_path(path))
            if (is_dir and not self.options.has_any("d") and not self.operands) or (code and code not in UNTRACKED):
                state.context.record_impossible(
                    Rule.CHANGE,
                    f"git clean leaves {printed_path} alone: it is {'a directory' if is_dir else 'tracked'}",
                )
            elif not code:
                repo.status[repo.to_relative_path(path)] = "!!" if is_ignored else "??"
            if is_dir:
                self.get_writer(state).resolve_operands(Selection(path).with_depth(1, 1))

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        if not self.may_write or not outcome.has_succeeded:
            return
        removed_codes: tuple[str, ...]
        if self.options.has_any("x"):
            removed_codes = UNTRACKED
        elif self.options.has_any("X"):
            removed_codes = ("!!",)
        else:
            removed_codes = ("??",)
        nodes = [
            state.tree.get_node(self.resolve_path(name)) for name in self._parse_removed_names(outcome.lines or [])
        ]
        if not (self.operands or self.options.has_any("e") or repo.has_staged):
            candidates = (
                state.tree.get_node(repo.to_absolute_path(name))
                for name, code in repo.status.items()
                if code in removed_codes
            )
            nodes += [
                node
                for node in candidates
                if is_within(node.path, self.call.cwd) and (self.options.has_any("d") or not node.is_dir)
            ]
        for node in nodes:
            if node.is_present:
                self.get_writer(state).delete_node(node)
            repo.changes[repo.to_relative_path(node.path)].write_attribute("exists", False)
        repo.status_event_index = state.context.next_event_index()
        if not outcome.lines:
            repo.invalidate_work_tree()


class Stash(MutatingSubcommand):
    subcommands = "stash"

    def parse_options(self) -> None:
        self.action = self.operands[0] if self.operands else "push"
        self.may_write = self.action not in ("list", "show")
        self.comparison_mode = ComparisonMode.ROWS if self.action == "list" else ComparisonMode.PROGRESS

    def score_line(self, line: str) -> float:
        return scores.RECOGNIZED if line.startswith(("stash@", "Saved working", "Dropped")) else scores.UNLIKELY

    def parse_output(self, view: View) -> list[Fact]:
        messages = [line.split(": ", 2)[-1] for line in view.lines if line.startswith("stash@")]

        def record_stashes(state: MachineState) -> None:
            repo = self.get_repository(state)
            stash_messages = messages or ["work in progress"] * min(view.count or 0, 20)
            if view.total_count is not None:
                repo.history.record.observe_attribute("stashes", view.total_count)
            repo.stashes = repo.stashes or stash_messages[repo.stash_count :]

        return (
            [CallbackFact(record_stashes), *(Row(tables.STASHES, str(index)) for index in range(len(messages)))]
            if self.action == "list"
            else []
        )

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        if not self.may_write or not outcome.has_succeeded or "No local changes" in "".join(outcome.lines or ()):
            return
        record = repo.history.record
        count = record.get_certain_value("stashes")
        delta = {"push": 1, "save": 1, "pop": -1, "drop": -1}.get(self.action, 0)
        new_count = None if count is None else count + delta
        record.write_attribute("stashes", 0 if self.action == "clear" else new_count)
        if delta > 0:
            repo.stash_count += 1
            restore_files(self.get_writer(state), repo, [repo.root.path], resets_index=True)
            if self.options.has_any("u a include-untracked all"):
                for node in list(repo.root.iter_tree()):
                    if repo.get_status_code(repo.to_relative_path(node.path)) in UNTRACKED:
                        node.possible_deletion = Selection(node.path)
                        repo.changes.invalidate_rows()
            return
        if not repo.stashes and not repo.stash_count:
            repo.stashes = ["work in progress"]
        if self.action in ("pop", "apply"):
            repo.invalidate_work_tree()
