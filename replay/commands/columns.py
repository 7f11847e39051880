"""`awk` and `cut`: filters that select fields. Inverting one restores each field to its column."""

import re
from dataclasses import replace

from sim2real.replay.commands.base import Outcome
from sim2real.replay.commands.filter import Filter
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.patterns import Pattern, translate_regex
from sim2real.replay.shell.words import UNKNOWN_MARKER

MAX_COLUMN = 60
SIMPLE_PROGRAM = lazy_pattern(r"\s*(?P<condition>[^{}]*?)\s*(?:\{\s*print\b(?P<fields>[^{};]*);?\s*\}\s*)?")
COMPARISON = lazy_pattern(r'\$([1-9]\d?)\s*(==|[<>]=?)\s*"?([^"]*)"?')
SIDE_EFFECT = lazy_pattern(r'system\(|print(?:[^;}"(]|"[^"]*"|\([^()]*\))*[>|]')
SUM_PROGRAM = lazy_pattern(r"\{\s*(\w+)\s*\+=\s*\$(\d\d?)\s*;?\s*\}\s*END\s*\{\s*print \1\s*;?\s*\}\s*$")


def restore_columns(view: View, columns: list[int], output_separator: str | None, input_separator: str) -> View:
    """Return `view` with its fields moved to the 1-based `columns` of the input lines.

    Other columns are unknown. Column -1 is the last.
    """
    lines = []
    for line in view.lines:
        cells = [UNKNOWN_MARKER] * max(*columns, 1)
        for column, value in zip(columns, line.split(output_separator, len(columns) - 1), strict=False):
            if column > 0:
                cells[column - 1] = value
            else:
                cells.append(value)
        lines.append(input_separator.join(cells))
    return replace(
        view,
        lines=tuple(lines),
        filter_patterns=(),
        is_exact=False,
        part="some" if view.filter_patterns else view.part,
        count=None if view.filter_patterns else view.count,
    )


class Awk(Filter):
    names = "awk gawk mawk"
    options_with_values = "F v f"

    def parse_options(self) -> None:
        self.program = "" if self.options.has_any("f") or not self.operands else self.operands.pop(0)
        self.is_modeled = bool(self.program)
        self.may_write = not self.program or bool(SIDE_EFFECT.search(self.program[:2000])) or self.options.has_any("i")
        self.is_deterministic = bool(self.program) and not re.search(r"rand|time|system|getline|ENVIRON", self.program)
        self.has_unspecified_order = bool(re.search(r"for\s*\(\s*\w+\s+in\b", self.program))

    def is_determined(self, state: MachineState) -> bool:
        has_no_input = bool(re.fullmatch(r"\s*BEGIN\s*\{[^{}]*\}\s*", self.program[:2000])) and not self.path_operands
        return (has_no_input and self.is_deterministic and self.has_determined_words) or super().is_determined(state)

    def invert_view(self, view: View) -> View:
        if not self.program:
            return view.without_lines()
        separator = (self.options.get_value("F") or " ").replace("\\t", "\t")
        if (sum_match := SUM_PROGRAM.search(self.program[-300:])) and len(view.lines) == 1:
            return restore_columns(view, [int(sum_match[2])], None, separator).as_guess()
        match = SIMPLE_PROGRAM.fullmatch(self.program) if len(self.program) <= 300 else None
        if not match or self.may_write:
            return view.without_lines()
        fields = re.findall(r"\$(\d+|NF)", match["fields"] or "")
        if fields and fields != ["0"]:
            columns = [-1 if field == "NF" else min(int(field), MAX_COLUMN) for field in fields]
            separator_match = re.search(r'\$\w+\s*"([^"]+)"\s*\$', match["fields"])
            view = restore_columns(
                view,
                columns,
                separator_match[1].replace("\\t", "\t").strip() or None if separator_match else None,
                separator,
            )
        return self._invert_condition(view, match["condition"], separator)

    def _invert_condition(self, view: View, condition: str, separator: str) -> View:
        """Return what `view` implies about the input, given that its lines satisfy the awk pattern `condition`."""
        if pattern := re.fullmatch(r"(!?)/((?:\\.|[^/\\])*)/", condition):
            filter_pattern = Pattern(translate_regex(pattern[2], "extended"), is_inverted=bool(pattern[1]))
            return replace(view, filter_patterns=(*view.filter_patterns, filter_pattern))
        if re.fullmatch(r"NR\s*>\s*1", condition):
            return replace(
                view,
                part="tail" if view.part == "all" else "some",
                count=None if view.total_count is None else view.total_count + 1,
            )
        lines = view.lines
        for test in (test.strip() for test in condition.split("&&")):
            if comparison := COMPARISON.fullmatch(test):
                column, value = int(comparison[1]), _build_satisfying_value(comparison[2], comparison[3])
                lines = tuple(_fill_unknown_cell(line, column, value, separator) for line in lines)
        return replace(view.as_guess(), lines=lines, count=None) if condition else view

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        super().apply_effects(state, outcome)
        if self.may_write:
            state.invalidate_state()


def _build_satisfying_value(operator: str, bound: str) -> str:
    """Return a value for which `value <operator> bound` holds."""
    return str(int(bound) + {">": 1, "<": -1}.get(operator, 0)) if re.fullmatch(r"\d{1,15}", bound) else bound


def _fill_unknown_cell(line: str, column: int, value: str, separator: str) -> str:
    """Return `line` with `value` in the 1-based `column`, if that cell is unknown."""
    cells = line.split(separator)
    cells += [UNKNOWN_MARKER] * (column - len(cells))
    cells[column - 1] = value if cells[column - 1] == UNKNOWN_MARKER else cells[column - 1]
    return separator.join(cells)


class Cut(Filter):
    names = "cut"
    options_with_values = "d f c b delimiter fields"

    def invert_view(self, view: View) -> View:
        separator = self.options.get_value("d delimiter") or "\t"
        spans = re.findall(r"(\d{1,2})(?:-(\d{1,2}))?", self.options.get_value("f fields") or "")
        columns = [column for first, last in spans for column in range(int(first), int(last or first) + 1)]
        return (
            restore_columns(view, columns, separator, separator)
            if columns and all(columns)
            else replace(view, is_exact=False)
        )
