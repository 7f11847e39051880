"""Output lines that come from several files, with no indication of which file each came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sim2real.replay.model import base_image
from sim2real.replay.model.concatenation import split_concatenation
from sim2real.replay.model.facts import Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import Selection
from sim2real.replay.model.view import View, subtract_lines
from sim2real.replay.model.writes import TreeWriter
from sim2real.replay.shell.patterns import accepts_line


@dataclass
class UnattributedLines(Fact):
    """A `view` of the concatenated files of `selections`.

    Unless the files' sizes or first lines divide it, the lines that the known files do not account for are assigned to
    the first file whose text is unknown.
    """

    selections: Sequence[Selection]
    view: View

    def apply_to(self, state: MachineState) -> None:
        with state.context.record_as_assumed():
            if self._assign_by_boundaries(state):
                return
            known_lines: list[str] = []
            unknown_nodes: list[Node] = []
            remaining_count = self.view.count
            for node in self._resolve_files(state, self.selections):
                lines = self._get_known_lines(node)
                if lines is None:
                    unknown_nodes.append(node)
                    views = (observation.view for observation in node.blob.observations)
                    known_lines += dict.fromkeys(line for view in views if view.is_exact for line in view.lines)
                else:
                    remaining_count = remaining_count and max(remaining_count - len(lines) * node.file_count, 0)
                    known_lines += lines
            remaining_lines, _ = subtract_lines(self.view.lines, known_lines)
            unknown_nodes.sort(key=lambda node: node.file_count > 1)
            self._assign_remainder(unknown_nodes, remaining_lines, remaining_count)

    def _assign_by_boundaries(self, state: MachineState) -> bool:
        """Record the whole text of each file if the view can be divided among them, and return whether it could."""
        view = self.view
        if not (view.lines and view.is_complete and view.is_ordered) or view.filter_patterns:
            return False
        nodes = [node for selection in self.selections for node in self._resolve_files(state, [selection])]
        if len(nodes) < 2 or any(node.is_placeholder for node in nodes):
            return False
        intervals = [node.blob.get_value("size") for node in nodes]
        sizes = [int(size.low) if size and size.low == size.high else None for size in intervals]
        if not (texts := split_concatenation(view.lines, sizes)):
            return False
        for node, lines in zip(nodes, texts, strict=True):
            node.assume_attribute("kind", "file")
            if node.blob.get_lines() is None:
                node.blob.observe_view(View(tuple(lines)))
        return True

    def _resolve_files(self, state: MachineState, selections: Sequence[Selection]) -> list[Node]:
        """Return the files of `selections` by path. If the view is not empty, assume files where none is known."""
        has_output = self.view.lines or self.view.count or self.view.min_count
        resolve = TreeWriter(state.tree, "root").resolve_operands if has_output else state.tree.list_candidates
        nodes = [node for selection in selections for node, _ in resolve(selection)]
        files = (node for node in nodes if not node.is_dir and not base_image.is_virtual(node.path))
        return sorted(files, key=lambda node: node.path)

    def _assign_remainder(self, nodes: list[Node], lines: list[str], count: int | None) -> None:
        """Distribute `count` lines over `nodes` or, if `count` is None, assign `lines` to the first of them."""
        for index, node in enumerate(nodes):
            node.assume_attribute("kind", "file")
            if count is not None:
                count_per_file = count // node.file_count
                node.blob.observe_view(replace(self.view, count=count_per_file))
                count -= count_per_file * node.file_count
            elif index == 0:
                if lines or not node.blob.observations:
                    node.blob.observe_view(replace(self.view, lines=tuple(lines), line_numbers=()))
            elif self.view.is_complete and not node.blob.observations:
                node.blob.observe_view(View(filter_patterns=self.view.filter_patterns))

    def _get_known_lines(self, node: Node) -> list[str] | None:
        """Return the lines that `node` contributes to the view, or None if unknown. Counted lines are empty strings."""
        if (text := node.blob.get_lines()) is not None:
            return [line for line in text if accepts_line(self.view.filter_patterns, line)]
        for observation in node.blob.observations:
            if (
                observation.view.is_exact
                and observation.view.filter_patterns == self.view.filter_patterns
                and (total := observation.view.total_count) is not None
            ):
                return list(observation.view.lines) or [""] * min(total, 100_000)
        return None
