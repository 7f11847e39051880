"""`stat` and `file`."""

import re
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.commands.format_strings import FormatString
from sim2real.replay.model import modes
from sim2real.replay.model.facts import Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.values import parse_size_interval
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.output_lines import unquote_name
from sim2real.replay.shell.timestamps import parse_time

DIRECTIVES = {
    "Y": "epoch",
    "h": "links",
    "n": "path",
    "N": "path",
    "s": "size",
    "U": "owner",
    "G": "group",
    "a": "octal",
    "A": "string",
    "y": "time",
    "F": "type",
}
MAX_USUAL_LINK_SIZE = 255
LABEL = lazy_pattern(r"\s*(File|Size|Device|Access|Modify|Change|Birth|Context): ")
ACCESS = lazy_pattern(rf"\(\d+/({modes.MODE_STRING})\)(?:\s+Uid: \(\s*\d+/\s*(\S+)\)\s+Gid: \(\s*\d+/\s*(\S+)\))?")


class Stat(Command):
    names = "stat"
    family = "listing"
    comparison_mode = ComparisonMode.ROWS
    options_with_values = "c format printf"
    always_has_output = True

    def parse_options(self) -> None:
        text = self.options.get_value("c format printf")
        self.format = FormatString(text, DIRECTIVES) if text else None
        if self.options.has_any("f"):
            self.comparison_mode = ComparisonMode.SHAPE_ONLY

    def score_line(self, line: str) -> float:
        is_recognized = self.format.parse_line(line) is not None if self.format else LABEL.match(line)
        return scores.RECOGNIZED if is_recognized else scores.NO_MATCH

    def parse_output(self, view: View) -> list[Fact]:
        rows = (
            [row for line in view.lines if (row := self.format.parse_line(line)) is not None]
            if self.format
            else _parse_default_format(view.lines)
        )
        operand_paths = (
            [selection.literal_path for selection in self.selections]
            if len(rows) == len(self.selections)
            else [None] * len(rows)
        )
        rows_by_path = {}
        for row, operand_path in zip(rows, operand_paths, strict=True):
            if path := self.resolve_path(row.pop("path")) if "path" in row else operand_path:
                rows_by_path[path] = {**row, "kind": None} if self.options.has_any("L") else _mark_link_size(row)
        return self.build_listing_facts(
            self.selections, rows_by_path, view if len(rows_by_path) == len(rows) and self.format else view.as_guess()
        )

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        self.require_operands(state, outcome, "")


def _mark_link_size(row: dict[str, Any]) -> dict[str, Any]:
    """Return `row`, marked if it has no kind and a size that a symbolic link could have."""
    size = row.get("size")
    is_possible = size is not None and not row.get("kind") and 0 < size.low <= MAX_USUAL_LINK_SIZE
    return {**row, "may_have_link_size": True} if is_possible else row


def _parse_default_format(lines: tuple[str, ...]) -> list[dict[str, Any]]:
    """Return the attributes of each file in `lines`, which are in the default format of `stat`."""
    rows: list[dict[str, Any]] = []
    for line in lines:
        if not (label := LABEL.match(line)):
            continue
        value = line[label.end() :]
        if label[1] == "File" or not rows:
            rows.append({"path": unquote_name(value.partition(" -> ")[0])} if label[1] == "File" else {})
        if label[1] == "Size" and (size := re.match(r"\s*(\d{1,18})", value)) and "directory" not in value:
            rows[-1]["size"] = parse_size_interval(size[1])
        elif label[1] == "Modify":
            rows[-1]["mtime"] = parse_time(value)
        elif match := ACCESS.search(value):
            rows[-1].update(
                mode=modes.parse_mode_string(match[1]),
                kind=modes.KINDS.get(match[1][0]),
                owner=match[2],
                group=match[3],
            )
    return rows


class File(Command):
    """`file`. Its descriptions depend on bytes that a seed rarely has, so only names and kinds are compared."""

    names = "file"
    family = "listing"
    comparison_mode = ComparisonMode.ROWS
    LINE = lazy_pattern(r"(.+?):\s+(.+)")

    def score_line(self, line: str) -> float:
        return scores.PROBABLE if self.LINE.fullmatch(line) else scores.NO_MATCH

    def parse_output(self, view: View) -> list[Fact]:
        rows = {}
        for match in filter(None, map(self.LINE.fullmatch, view.lines)):
            if match[2].endswith("directory"):
                kind = "dir"
            elif "symbolic link" in match[2]:
                kind = "link"
            else:
                kind = "file"
            is_missing = "No such file" in match[2]
            rows[self.resolve_path(match[1])] = {"exists": False} if is_missing else {"kind": kind}
        return self.build_listing_facts(self.selections, rows, view.as_guess())

    def find_extra_difference(self, state: MachineState, recorded: View, real: View) -> str | None:
        recorded_descriptions, real_descriptions = (
            {match[1]: match[2] for match in map(self.LINE.fullmatch, view.lines) if match} for view in (recorded, real)
        )
        for name, description in recorded_descriptions.items():
            is_binary = not re.search(r"(?i)text|JSON|CSV|XML|PEM|key|certificate|very short", description)
            if (
                is_binary
                and "text" in real_descriptions.get(name, "")
                and state.get_file_lines(self.resolve_path(name))
            ):
                return f"{name} holds the text that a step shows, so it is not {description[:80]!r}"
        return None
