"""`rsync` between local directories."""

import posixpath
import re

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Call, Command, ComparisonMode, Outcome
from sim2real.replay.commands.programs import UnknownProgram
from sim2real.replay.model import tables
from sim2real.replay.model.facts import CallbackFact, ComparisonOnlyRow, Fact, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import Selection
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.patterns import glob_matches
from sim2real.replay.shell.words import UNKNOWN_MARKER

PROGRESS_LINE = lazy_pattern(
    r"(sending|building|receiving) .*file list|sent [\d,.]+\w? bytes|total size is|created directory|\./$|"
    r"\s+[\d,.]+\w?\s+\d+%|Number of|Total |Literal |Matched |File list |$"
)
MODELED_OPTIONS = (
    "a v z h r P i l t p q progress stats delete delete-after exclude archive verbose itemize-changes "
    "remove-source-files"
)
ITEMIZED_PREFIX = lazy_pattern(r"^(?:send |[<>ch.][fdL]\S{7,9}|\*(?=deleting)) ?\s*")


class Rsync(Command):
    names = "rsync"
    family = "archives"
    comparison_mode = ComparisonMode.ROWS
    options_with_values = "e exclude include filter exclude-from backup-dir"
    unsupported_options = "R b relative backup backup-dir"
    error_pattern = r"rsync error: "
    progress_pattern = r"(\.d\S{9} )?\S+/$"
    lists_all_rows = False
    has_header = True

    @classmethod
    def from_call(cls, call: Call) -> Command:
        command = cls(call)
        is_local = len(command.operands) > 1 and not any(
            ":" in word or UNKNOWN_MARKER in word for word in command.operands
        )
        return command if is_local else UnknownProgram(call)

    def parse_options(self) -> None:
        self.path_operands, self.destination = (
            self.operands[:-1],
            self.resolve_path(self.operands[-1] if self.operands else "."),
        )
        self.may_write = not self.options.has_any("n dry-run")
        self.is_silent = not self.options.has_any("v i P verbose progress itemize-changes stats")
        self.deletes_extraneous = any(name.startswith("del") for name in self.options.names)

    def is_noise(self, line: str) -> bool:
        return bool(line) and bool(PROGRESS_LINE.match(line))

    def score_line(self, line: str) -> float:
        if line.startswith(("deleting ", "*deleting")):
            return scores.RECOGNIZED
        return scores.NO_MATCH if self.is_silent else scores.FILE_TEXT

    def _is_included(self, name: str) -> bool:
        """Return whether no `--exclude` pattern matches `name`."""
        return not any(glob_matches(pattern.strip("/"), name) for pattern in self.options.get_values("exclude"))

    def parse_output(self, view: View) -> list[Fact]:
        if not self.selections:
            return []
        source = (
            self.selections[0].base
            if self.path_operands[0].endswith("/") or not self.selections[0].literal_path
            else posixpath.dirname(self.selections[0].root)
        )
        facts: list[Fact] = []
        for line in (
            re.sub(r"^del\. ", "deleting ", ITEMIZED_PREFIX.sub("", line))
            for line in view.lines
            if line.strip() and not self.is_silent
        ):
            name = line.removeprefix("deleting ").strip().partition(" -> ")[0]
            kind = "dir" if name.endswith("/") else "file"
            source_path, target_path = (
                posixpath.normpath(posixpath.join(root, name)) for root in (source, self.destination)
            )
            if line.startswith("deleting "):
                rows = [build_file_row(target_path, kind=kind), build_file_row(source_path, exists=False)]
            else:
                rows = [build_file_row(source_path, kind=kind)] if len(self.path_operands) == 1 else []
            facts += [CallbackFact(row.apply_to) for row in rows]
            if kind == "file":
                facts.append(
                    ComparisonOnlyRow(
                        tables.TRANSFERS, f"{'deleting' if line.startswith('deleting ') else 'sending'} {name}"
                    )
                )
        return facts

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if not outcome.has_succeeded:
            return
        writer = self.get_writer(state)
        for word in self.path_operands:
            for selection in self.select_paths(word):
                for node, _ in writer.resolve_operands(selection):
                    node.assume_attribute("kind", "dir" if word.endswith("/") or "." not in node.name[1:] else "file")
                    node.is_read_whole = node.blob.is_read_whole = True
                    if self.may_write:
                        self._copy_source(state, node, contents_only=word.endswith("/"))

    def _copy_source(self, state: MachineState, source: Node, *, contents_only: bool) -> None:
        """Copy `source` to the destination. With `contents_only`, copy its entries and not the directory itself."""
        writer = self.get_writer(state)
        target = state.tree.get_node(self.destination, follow=True)
        if source.is_dir or target.is_dir or self.operands[-1].endswith("/") or not self.selections[0].literal_path:
            target = writer.create_node(target, "dir")
            target = target if contents_only else state.tree.get_child(target, source.name)
        if self.deletes_extraneous:
            self._delete_extraneous(state, source, target)
        if not self.options.has_only(MODELED_OPTIONS):
            target.invalidation_index = state.context.next_event_index()
        writer.copy_node(source, target, preserve_attributes=True, accepts=self._is_included)
        if self.options.has_any("remove-source-files"):
            for node in list(source.iter_tree()):
                if self.options.has_any("exclude") or not self.options.has_only(MODELED_OPTIONS):
                    node.possible_deletion = Selection(node.path) if node is not source else None
                elif not node.is_dir:
                    writer.delete_node(node, is_required=False)

    def _delete_extraneous(self, state: MachineState, source: Node, target: Node) -> None:
        """Delete the entries of `target` that `source` lacks. Where that is unknown, record a possible deletion."""
        for child in [
            child for child in target.children.values() if child.is_present and self._is_included(child.name)
        ]:
            source_child = state.tree.get_child(source, child.name)
            if state.tree.is_absent(source_child):
                self.get_writer(state).delete_node(child)
            elif source_child.is_present:
                self._delete_extraneous(state, source_child, child)
            else:
                child.possible_deletion = Selection(child.path)
                state.context.record_claim("file_deleted", child.path, is_required=False)
        target.pending_copies.clear()
        with state.context.record_as_assumed():
            state.tree.add_constraint(Selection(target.path).with_depth(1, 1), deleted=True)
