"""`find`. The planner plans its `-exec` commands as separate pipelines."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sim2real.replay.commands import is_test, scores
from sim2real.replay.commands.base import Call, Command, ComparisonMode, Outcome
from sim2real.replay.commands.filter import narrow_selections
from sim2real.replay.commands.format_strings import FormatString
from sim2real.replay.commands.ls_rows import parse_long_row
from sim2real.replay.commands.programs import UnknownProgram
from sim2real.replay.commands.rm import parse_removals
from sim2real.replay.model.criteria import REFERENCE_AGE, AllOf
from sim2real.replay.model.facts import Fact, build_file_row
from sim2real.replay.model.find_expression import MAX_WORDS, Action, Expression
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import Selection, SelectionIndex
from sim2real.replay.model.view import View
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word
from sim2real.replay.shell.wrappers import unwrap_command

FILE_OUTPUT_ACTIONS = {"-fprint", "-fprint0", "-fprintf", "-fls"}
PRINTF_FIELDS = {
    "p": "path",
    "P": "name",
    "f": "name",
    "h": "parent",
    "s": "size",
    "u": "owner",
    "g": "group",
    "m": "octal",
    "M": "string",
    "t": "time",
    "y": "type",
}


def _unescape_ls_line(line: str) -> str:
    """Decode a line of `-ls`, which escapes spaces with a backslash and non-ASCII bytes in octal."""
    data = re.sub(
        rb"\\([0-3][0-7]{2})|\\(.)",
        lambda match: bytes([int(match[1], 8)]) if match[1] else match[2],
        line.encode(errors="replace"),
    )
    return data.decode(errors="replace")


def _may_act_as_test(words: list[Word]) -> bool:
    """Return whether the exit code of the `-exec` command `words` may filter the matches."""
    command = unwrap_command(words)
    return command.script is not None or command.script_file is not None or any(map(is_test, command.words[:1]))


class Find(Command):
    names = "find"
    family = "finding"
    comparison_mode = ComparisonMode.ROWS
    has_standard_options = True

    @classmethod
    def from_call(cls, call: Call) -> Command:
        return cls(call) if len(call.words) <= MAX_WORDS else UnknownProgram(call)

    def parse_options(self) -> None:
        words = [word for word in self.call.words[1:] if word not in ("-L", "-H", "-P")]
        expression_start = next((index for index, word in enumerate(words) if re.match(r"-.|[(!]$", word)), len(words))
        self.path_operands = words[:expression_start] or [Word(".")]
        self.expression = Expression(words[expression_start:], _may_act_as_test)
        self.start_paths = [
            word.rstrip("/") for word in self.path_operands if not word.pattern and UNKNOWN_MARKER not in word
        ]
        self._parse_actions(words)

    def _parse_actions(self, words: list[Word]) -> None:
        """Derive what the expression's actions print, delete and execute. `words` are all the arguments."""
        actions = self.expression.actions
        self.print_actions = [action for action in actions if action.name not in ("-exec", "-delete")]
        self.deleted_selections = [
            selection for action in actions if action.name == "-delete" for selection in self._build_selections(action)
        ]
        self.executed_commands = [
            (self._build_selections(action), action.arguments, action.repeated)
            for action in actions
            if action.name == "-exec"
        ]
        self.is_silent, self.may_write = not self.print_actions, any(action.name == "-delete" for action in actions)
        self.may_write |= not FILE_OUTPUT_ACTIONS.isdisjoint(words)
        self.format = (
            FormatString(self.print_actions[0].arguments[0], PRINTF_FIELDS)
            if self.print_actions and self.print_actions[0].arguments
            else None
        )
        self.printed_selections = [
            selection for action in self.print_actions for selection in self._build_selections(action)
        ]
        self.printed_index = SelectionIndex(self.printed_selections)
        self.removed_selections = [
            *self.deleted_selections,
            *(
                selection
                for selections, words, _ in self.executed_commands
                if "rm" in words[:2]
                for selection in selections
            ),
        ]
        if self.is_silent:
            self.comparison_mode = ComparisonMode.PROGRESS

    @property
    def is_supported(self) -> bool:
        return "-quit" not in self.call.words and FILE_OUTPUT_ACTIONS.isdisjoint(self.call.words)

    def _build_selections(self, action: Action) -> list[Selection]:
        """Return the files that `action` applies to, as one selection for each start path."""
        test = action.condition if isinstance(action.condition, AllOf) else AllOf((action.condition,))
        return [
            replace(start.with_depth(self.expression.min_depth, self.expression.max_depth), test=test)
            for start in self.selections
        ]

    def is_exhausted_by(self, earlier: Iterable[Command]) -> bool:
        """Return whether the `earlier` commands delete every file that this one would print."""
        removed = [
            selection for command in earlier if isinstance(command, Find) for selection in command.removed_selections
        ]
        return bool(self.printed_selections) and all(selection in removed for selection in self.printed_selections)

    def get_output_selections(self, filters: Sequence[Command]) -> Any:
        if self.format or not self.print_actions or self.print_actions[0].name == "-ls":
            return [selection.as_partial() for selection in self.printed_selections] if filters else None
        return narrow_selections(self.printed_selections, filters)

    def _parse_row(self, line: str) -> tuple[str | None, dict[str, Any]] | None:
        """Return the path (None if it is not printed) and attributes in `line`, or None if it is not a row."""
        if self.format:
            if (fields := self.format.parse_line(line)) is None:
                return None
            path, name, parent = (fields.pop(key, None) for key in ("path", "name", "parent"))
            if not path and name and self.selections and (parent or self.expression.max_depth == 1):
                path = posixpath.join(parent or self.selections[0].root, name)
            return path and self.resolve_path(path), fields
        if self.print_actions and self.print_actions[0].name == "-ls":
            row = parse_long_row(_unescape_ls_line(line))
            return row and (self.resolve_path(row[0]), row[1])
        is_plausible = line.startswith(("/", "./", "~/", *self.start_paths)) or len(self.start_paths) < len(
            self.path_operands
        )
        return (
            (self.resolve_path(line.strip()), {})
            if is_plausible and line.strip() and UNKNOWN_MARKER not in line
            else None
        )

    def score_line(self, line: str) -> float:
        row = self._parse_row(line)
        if not row:
            return scores.NO_MATCH
        if not row[0] or not self.printed_index.find_covering(row[0]):
            return scores.UNLIKELY
        # `grep -n` prints `PATH:12:TEXT`. A file name rarely has that form.
        return scores.POSSIBLE if re.search(r"\.\w+:\d+:", row[0]) else scores.RECOGNIZED

    def parse_output(self, view: View) -> list[Fact]:
        if self.is_silent:
            return parse_removals(self, self.deleted_selections, view.lines) if self.deleted_selections else []
        lines = [part for line in view.lines for part in line.split("\0") if part]
        rows = [row for row in map(self._parse_row, lines) if row]
        rows_by_path = {path: attributes for path, attributes in rows if path}
        if any(path is None for path, _ in rows):
            names = [
                fields["name"]
                for line in lines
                if self.format and "name" in (fields := self.format.parse_line(line) or {})
            ]
            base = self.selections[0].base if self.selections else "/"
            return [
                build_file_row(posixpath.join(base, name), self.printed_selections[0]).as_assumed()
                for name in names
                if self.printed_selections
            ]
        # A pattern that filters formatted lines says nothing certain about the paths.
        return self.build_listing_facts(
            self.printed_selections, rows_by_path, view.as_guess() if self.format and view.filter_patterns else view
        )

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        state.uses_clock |= self.expression.uses_clock
        state.past_times += self.expression.times
        self.require_operands(state, outcome, "", kind="dir")
        for reference in (
            selection
            for word in self.expression.references
            for selection in self.select_paths(word)
            if outcome.has_succeeded
        ):
            for node, _ in self.get_writer(state).resolve_operands(reference):
                if not node.get_attribute("mtime"):
                    node.assume_attribute("age", REFERENCE_AGE)

        def is_preserved(node: Node) -> bool | None:
            """Return whether `-delete` keeps `node`, or None if unknown. It deletes only empty directories."""
            if outcome.has_error_for(node.path, self.call.cwd):
                return True
            descendants = (descendant for descendant in node.iter_tree() if descendant is not node)
            if any(
                not any(selection.matches_path(descendant.path, descendant) for selection in self.deleted_selections)
                for descendant in descendants
            ):
                return True
            return (
                None
                if node.is_dir and self.deleted_selections[0].test.tests and not node.get_certain_value("empty")
                else False
            )

        with state.context.record_as_assumed(bool(outcome.errors)):
            for selection in self.deleted_selections:
                self.get_writer(state).delete_selection(selection, is_exempt=is_preserved)
