"""`diff` and `cmp`."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.model import tables
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.facts import CallbackFact, Fact, Row, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern

NORMAL_HUNK_HEADER = lazy_pattern(r"(\d{1,7})(?:,\d+)?([acd])(\d{1,7})(?:,\d+)?")
UNIFIED_HUNK_HEADER = lazy_pattern(r"@@ -(\d{1,7})(?:,\d+)? \+(\d{1,7})(?:,\d+)? @@")
POSITION = lazy_pattern(r"(?m)^\d[\d,]*[acd]\d[\d,]*$|^@@ [^@]+ @@|(?<=byte |char )\d+, line \d+")
ONLY_IN_LINE = lazy_pattern(r"Only in (.+): (.+)")
FILES_DIFFER_LINE = lazy_pattern(r"(?:Binary f|F)iles (.+) and (.+) differ")


@dataclass
class Hunks:
    """The lines that a diff shows of the old and the new file, by line number."""

    old: dict[int, str] = field(default_factory=dict)
    new: dict[int, str] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)

    @classmethod
    def from_lines(cls, lines: Sequence[str]) -> Hunks:
        """Parse the `lines` of a normal or unified diff."""
        hunks, old_number, new_number, prefix_width = cls(), 0, 0, 0
        for line in lines:
            if match := UNIFIED_HUNK_HEADER.match(line):
                old_number, new_number, prefix_width = int(match[1]), int(match[2]), 1
            elif prefix_width != 1 and (match := NORMAL_HUNK_HEADER.fullmatch(line)):
                old_number, new_number, prefix_width = int(match[1]), int(match[3]), 2
            elif (
                prefix_width and line != "---" and (marker := line[:1] or " ") in (" +-" if prefix_width == 1 else "<>")
            ):
                if marker in " -<":
                    hunks.old[old_number], old_number = line[prefix_width:], old_number + 1
                if marker in " +>":
                    hunks.new[new_number], new_number = line[prefix_width:], new_number + 1
                if marker != " ":
                    hunks.changes.append(("+" if marker in "+>" else "-") + " ".join(line[prefix_width:].split()))
        return hunks

    def record_content(self, old: Blob, new: Blob) -> None:
        """Record the lines as content of `old` and `new`, and that the two are otherwise equal."""
        for blob, lines in ((old, self.old), (new, self.new)):
            blob.observe_view(View(tuple(lines.values()), part="some", line_numbers=tuple(lines)))
        changes = set(self.changes)
        changed_numbers = [
            {number for number, text in side.items() if sign + " ".join(text.split()) in changes}
            for sign, side in (("-", self.old), ("+", self.new))
        ]
        old.similar_blobs.append((new, changed_numbers[0], changed_numbers[1]))
        new.similar_blobs.append((old, changed_numbers[1], changed_numbers[0]))


class Diff(Command):
    names = "diff cmp"
    family = "comparing"
    comparison_mode = ComparisonMode.ROWS
    options_with_values = "U x exclude"
    is_test, prints_free_text = True, True

    def parse_options(self) -> None:
        self.is_silent = self.name == "cmp" and self.options.has_any("s")

    def score_line(self, line: str) -> float:
        if (
            ONLY_IN_LINE.fullmatch(line)
            or "differ" in line
            or NORMAL_HUNK_HEADER.fullmatch(line)
            or line[:2] in ("< ", "> ", "@@")
        ):
            return scores.RECOGNIZED
        return (
            scores.POSSIBLE
            if line[:1] in " +-\\" or line.startswith(("diff ", "Common ", "Files "))
            else scores.NO_MATCH
        )

    def _resolve_blobs(self, state: MachineState) -> tuple[Blob, Blob] | None:
        """Record that both operands exist and return their blobs, or None unless they are two regular files."""
        paths = [selection.literal_path for selection in self.selections]
        if len(paths) != 2 or len(self.path_operands) != 2 or None in paths:
            return None
        first, second = (state.tree.record_exists(path or "/", follow=True) for path in paths)
        return None if first.is_dir or second.is_dir or self.options.has_any("r") else (first.blob, second.blob)

    def parse_output(self, view: View) -> list[Fact]:
        facts: list[Fact] = []
        for line in view.lines:
            if (match := ONLY_IN_LINE.fullmatch(line)) and len(self.selections) == 2:
                path = posixpath.join(self.resolve_path(match[1]), match[2])
                roots = [selection.root for selection in self.selections]
                present_root, absent_root = roots if path.startswith(roots[0] + "/") else reversed(roots)
                facts += [build_file_row(path), build_file_row(absent_root + path[len(present_root) :], exists=False)]
            elif match := FILES_DIFFER_LINE.fullmatch(line):
                facts += [
                    build_file_row(self.resolve_path(name), kind="file", follows_links=True) for name in match.groups()
                ]
        hunks = Hunks.from_lines(view.lines)
        facts += [Row(tables.CHANGES, change) for change in hunks.changes] + [
            Row(tables.CHANGES, "differ") for line in view.lines if " differ: " in line
        ]

        return [*facts, CallbackFact(partial(self._record_comparison, view, hunks, facts))]

    def _record_comparison(self, view: View, hunks: Hunks, facts: list[Fact], state: MachineState) -> None:
        """Record what `view`, parsed into `hunks` and `facts`, implies about the content of the two operands."""
        if not (blobs := self._resolve_blobs(state)):
            if len(self.selections) == 2 and view.is_complete and not view.filter_patterns:
                reported_paths = {fact.key for fact in facts if isinstance(fact, Row)}
                first_root, second_root = (state.tree.get_node(selection.root) for selection in self.selections)
                self._record_equal_children(state, first_root, second_root, reported_paths)
        elif blobs[0] is blobs[1] and (hunks.changes or any("differ" in line for line in view.lines)):
            if all(state.tree.get_node(selection.root).get_invalidation_index() < 0 for selection in self.selections):
                message = f"{self.name} finds a difference between a file and its unchanged copy"
                state.context.record_conflict(Rule.CONTENT, (), message)
        elif hunks.changes:
            hunks.record_content(*blobs)

    def find_extra_difference(self, state: MachineState, recorded: View, real: View) -> str | None:
        recorded_positions, real_positions = (POSITION.findall("\n".join(view.lines)) for view in (recorded, real))
        if self.run.has_determined_input and recorded.is_complete and recorded_positions != real_positions:
            return "the differences are really at other positions"
        return None

    def _record_equal_children(self, state: MachineState, first: Node, second: Node, reported_paths: set[str]) -> None:
        """Assume that the children of `first` and `second` are equal, except those in `reported_paths`."""
        names = {name for side in (first, second) for name, child in side.children.items() if child.is_present}
        for left, right in (
            (state.tree.get_child(first, name), state.tree.get_child(second, name)) for name in sorted(names)
        ):
            if left.path in reported_paths or right.path in reported_paths:
                continue
            with state.context.record_as_assumed():
                state.tree.record_node_exists(left)
                state.tree.record_node_exists(right)
            Hunks().record_content(left.blob, right.blob)
            if self.options.has_any("r recursive"):
                self._record_equal_children(state, left, right, reported_paths)

    def is_determined(self, state: MachineState) -> bool:
        nodes = [
            state.tree.get_node(selection.root, follow=True) for selection in self.selections if selection.literal_path
        ]
        if len(nodes) != 2 or any(node.is_dir or node.may_grow for node in nodes):
            return False
        first, second = (node.blob for node in nodes)
        if first is second:
            return all(node.get_certain_value("exists") for node in nodes)
        # Shown texts that look equal may still differ in white space.
        is_decided = first.get_lines() != second.get_lines() or (first.has_exact_bytes() and second.has_exact_bytes())
        return is_decided and all(node.has_determined_content() for node in nodes)

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        self.run.has_determined_input = self.is_determined(state)
        self.require_operands(state, outcome)
        if not outcome.lines and not outcome.errors and (blobs := self._resolve_blobs(state)) and outcome.has_succeeded:
            Hunks().record_content(*blobs)
