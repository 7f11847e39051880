"""`gzip`, `bzip2` and `xz`. A compressed file's blob refers to the blob of its uncompressed content."""

from sim2real.replay.commands.base import ComparisonMode, Outcome
from sim2real.replay.commands.filter import Filter
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.facts import CallbackFact, Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.view import View
from sim2real.replay.model.written_blob import WrittenBlob
from sim2real.replay.resources.archives import Compressed


class Gzip(Filter):
    names = "gzip gunzip zcat bzip2 xz"
    family = "archives"
    options_with_values = "S suffix"
    unsupported_options = "r N S recursive name suffix"

    def parse_options(self) -> None:
        self.decompresses = self.name in ("gunzip", "zcat") or self.options.has_any("d t decompress")
        self.writes_to_stdout = self.name == "zcat" or self.options.has_any("c stdout") or not self.operands
        self.may_write = self.is_itemwise = not self.writes_to_stdout and not self.options.has_any("t l")
        self.is_silent = not self.writes_to_stdout
        self.suffix = {"bzip2": ".bz2", "xz": ".xz"}.get(self.name, ".gz")
        self.is_deterministic = False
        if self.is_silent:
            self.comparison_mode = ComparisonMode.PROGRESS

    def _get_uncompressed_blob(self, node: Node) -> Blob:
        """Return the blob of the uncompressed content of `node`."""
        return Compressed.attach_to(node.blob).inner

    def parse_output(self, view: View) -> list[Fact]:
        def record_content(state: MachineState) -> None:
            if view.lines or view.count or self.single_path:
                for selection in self.selections[:1]:
                    for node, _ in self.get_writer(state).resolve_operands(selection)[:1]:
                        self._get_uncompressed_blob(node).observe_view(view if self.single_path else view.as_guess())

        return [CallbackFact(record_content)] if self.decompresses and self.writes_to_stdout else []

    def build_output_blob(self, state: MachineState) -> Blob:
        if self.decompresses and self.single_path:
            return self._get_uncompressed_blob(state.tree.get_node(self.single_path, follow=True))
        return WrittenBlob(state.context, f"the output of {self.name}", None)

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        writer = self.get_writer(state)
        super().apply_effects(state, outcome)
        if not outcome.has_succeeded:
            return
        for selection in self.selections:
            candidates = writer.resolve_operands(selection) if self.may_write else state.tree.list_candidates(selection)
            for node, is_match in candidates:
                node.blob.is_read_whole = True
                blob = self._get_uncompressed_blob(node) if self.decompresses else Compressed.compress_blob(node.blob)
                if self.may_write and not node.is_dir:
                    path = node.path.removesuffix(self.suffix) if self.decompresses else node.path + self.suffix
                    with state.context.record_as_assumed(is_match is None):
                        output_file = writer.write_content(state.tree.get_node(path), blob)
                    output_file.copy_source, output_file.copied_attributes = node, ("mode", "mtime", "owner", "group")
                    output_file.current_values.pop("owner", None)
                    output_file.created_by = None if self.call.user == "root" else self.call.user
                    if is_match is None:
                        node.possible_deletion = selection
                    elif not self.options.has_any("k keep"):
                        writer.delete_node(node)
            if self.may_write and not selection.literal_path:
                state.tree.get_node(selection.base).invalidation_index = state.context.next_event_index()
