"""`basename`, `dirname`, `realpath` and `readlink`."""

import posixpath

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command
from sim2real.replay.model.facts import CallbackFact, Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.shell.words import UNKNOWN_MARKER


class PathCommand(Command):
    names = "basename dirname realpath readlink"
    family = "shell"

    def parse_options(self) -> None:
        self.always_has_output = all(selection.literal_path for selection in self.selections)
        self.max_lines = len(self.operands) if self.always_has_output else None

    def score_line(self, line: str) -> float:
        if not line:
            return scores.NO_MATCH
        return scores.LIKELY if "/" in line and self.name != "basename" else scores.FILE_TEXT

    def predict_output(self, state: MachineState) -> list[str] | None:
        if not self.is_determined(state):
            return None
        path, *suffix = self.operands
        if self.name == "dirname":
            return [posixpath.dirname(path.rstrip("/")) or "."]
        return [posixpath.basename(path.rstrip("/")).removesuffix("".join(suffix[:1]))]

    def is_determined(self, state: MachineState) -> bool:
        has_literal_operands = (
            self.operands
            and not self.options.parsed
            and not any(UNKNOWN_MARKER in word or word.pattern for word in self.operands)
        )
        return bool(has_literal_operands) and self.name in ("basename", "dirname")

    def parse_output(self, view: View) -> list[Fact]:
        def record_paths(state: MachineState) -> None:
            with state.context.record_as_assumed(
                self.name != "readlink" or bool(self.options.parsed) or len(self.selections) > 1
            ):
                for selection in self.selections[:1]:
                    for line in filter(None, view.lines):
                        self._record_output_line(state, selection.root if selection.literal_path else None, line)

        return [CallbackFact(record_paths)]

    def _record_output_line(self, state: MachineState, operand: str | None, line: str) -> None:
        """Record the link or the matching file that the output `line` implies. `operand` is None for a glob."""
        selection = self.selections[0]
        if self.name in ("readlink", "realpath") and operand and self.resolve_path(line) != operand:
            node = state.tree.record_exists(operand)
            node.observe_attribute("kind", "link")
            node.observe_attribute("target", line)
        elif not operand and self.name in ("basename", "dirname"):
            name = posixpath.basename(selection.build_example_path("item") or "item")
            path = (
                posixpath.join(selection.base, line)
                if self.name == "basename"
                else posixpath.join(self.resolve_path(line), name)
            )
            if selection.matches_path(path) is not False:
                selection.record_match(state.tree.record_exists(path), True)
