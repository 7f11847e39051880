"""`ls` and its common aliases."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from itertools import pairwise
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Call, Command, ComparisonMode, Outcome
from sim2real.replay.commands.filter import narrow_selections
from sim2real.replay.commands.ls_rows import LONG_ROW, MAX_ROW_LENGTH, parse_long_row
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.criteria import VISIBLE, Glob, Not
from sim2real.replay.model.facts import CallbackFact, Fact, ImpossibleOutput, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import Selection, to_absolute_path
from sim2real.replay.model.time_order import record_time_order, sort_by_shown_time
from sim2real.replay.model.usage import exceeds_with_tolerance
from sim2real.replay.model.values import SIZE_PATTERN, Interval, parse_size_interval
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.output_lines import sort_if_locale_independent, unquote_name
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

ALIASES = {"ll": "-alF", "la": "-A", "l": "-CF"}
TOTAL_LINE = lazy_pattern(rf"\s*total:? {SIZE_PATTERN}\s*")
COLUMN_ENTRY = lazy_pattern(r"""'(?:[^']|'\\'')*'[/*@]?|"[^"]*"[/*@]?|\S+(?: [^\s'"]\S*)*""")
OTHER_COMMAND_OUTPUT = lazy_pattern(rf": |^{SIZE_PATTERN}\t|^total\b(?![-.])|={{3}}|-{{3}}")
Rows = dict[str, dict[str, Any]]


def _mark_sparse_files(rows: Rows, total: Interval | None) -> None:
    """Mark the files of a directory as possibly sparse, unless its `total` line shows that their blocks are there."""
    length = sum(row["size"].low for row in rows.values() if row.get("size"))
    if total and exceeds_with_tolerance(length, total.high):
        for row in rows.values():
            row["may_be_sparse"] = True


def _is_one_name_per_line(view: View, rows: Rows) -> bool:
    """Return whether `view` has no columns, in which the order of the names would depend on the layout."""
    return len(rows) <= sum(not TOTAL_LINE.fullmatch(line) for line in view.lines)


def _record_directory(path: str, state: MachineState) -> None:
    """Record that `path` exists and is a directory."""
    state.tree.record_exists(path, follow=True).observe_attribute("kind", "dir")


@dataclass
class Listing:
    """The output of `ls`, grouped by directory."""

    operand_rows: Rows = field(default_factory=dict)
    """The operands that are listed themselves, not by their entries."""
    sections: dict[str, Rows] = field(default_factory=dict)
    """The entries of each listed directory."""
    totals: dict[str | None, Interval] = field(default_factory=dict)
    """The size in each directory's `total` line."""
    invalid_entry_facts: list[Fact] = field(default_factory=list)
    has_guessed_directory: bool = False
    """An entry had no header, and was assigned to the first operand."""


class Ls(Command):
    names = "ls ll la l"
    family = "listing"
    comparison_mode = ComparisonMode.ROWS
    options_with_values = "I w T sort time-style ignore block-size format time hide"
    has_standard_options = True
    has_header = True

    def __init__(self, call: Call) -> None:
        """Expand an alias such as `ll` before the options are parsed."""
        if flags := ALIASES.get(call.program):
            self.alias = (call.program, f"ls {flags}")
            call = replace(call, words=[Word("ls"), Word(flags), *call.words[1:]])
        super().__init__(call)

    def parse_options(self) -> None:
        has_option = self.options.has_any
        self.path_operands = self.operands or [Word(".")]
        self.is_long_format, self.shows_hidden, self.lists_operands_only = (
            has_option("l g o n full-time"),
            has_option("a A all almost-all f"),
            has_option("d directory"),
        )
        self.is_recursive = has_option("R recursive")

    def score_line(self, line: str) -> float:
        if match := LONG_ROW.fullmatch(line[:MAX_ROW_LENGTH]):
            return self._score_long_row(match["name"].partition(" -> ")[0]) if self.is_long_format else scores.WEAK
        if TOTAL_LINE.fullmatch(line):
            return scores.RECOGNIZED if self.is_long_format else scores.WEAK
        if line.endswith(":") and (
            len(self.path_operands) > 1
            or self.is_recursive
            or not all(selection.literal_path for selection in self.selections)
        ):
            return scores.VERY_LIKELY
        if self.is_long_format or OTHER_COMMAND_OUTPUT.search(line):
            return scores.NO_MATCH
        path = self.resolve_path(line)
        if any(selection.matches_path(path) for selection in self.selection_index.list_near(path)):
            return scores.FAIR
        return scores.WRONG_LAYOUT if " " in line.strip() and "  " not in line else scores.PLAUSIBLE

    def _score_long_row(self, name: str) -> float:
        """Score a long row by its `name`. A row with a path scores highest if an operand covers that path."""
        if "/" not in name.rstrip("/"):
            return scores.RECOGNIZED
        return (
            scores.NAMES_OPERAND
            if self.find_covering_selection(self.resolve_path(unquote_name(name)))
            else scores.VERY_LIKELY
        )

    def score_segment_start(self, lines: list[str], index: int) -> float:
        if self.is_long_format:
            return scores.NAMES_OPERAND if TOTAL_LINE.fullmatch(lines[index]) else scores.NO_MATCH
        return (
            scores.POSSIBLE
            if index and lines[index].lower() < lines[index - 1].lower() and lines[index] < lines[index - 1]
            else scores.NO_MATCH
        )

    def _select_entries(self, directory: Selection) -> Selection:
        """Return the selection of the entries of `directory` that are listed."""
        entries = directory.with_depth(1, 1)
        ignore_tests = [Not(Glob(pattern)) for pattern in self.options.get_values("I ignore hide")]
        return entries.with_tests(*ignore_tests) if self.shows_hidden else entries.with_tests(VISIBLE, *ignore_tests)

    def get_output_selections(self, filters: Sequence[Command]) -> Any:
        if self.is_long_format or self.is_recursive:
            return None
        selections = [
            self._select_entries(selection)
            if selection.root == self.call.cwd and not self.lists_operands_only
            else selection
            for selection in self.selections
        ]
        prints_usable_paths = all(
            selection.root == self.call.cwd or selection.is_pattern or self.lists_operands_only
            for selection in self.selections
        )
        return narrow_selections(selections, filters, name_only=True) if prints_usable_paths else None

    def predict_output(self, state: MachineState) -> list[str] | None:
        if len(self.selections) != 1 or not self.options.has_only("1 A t r d"):
            return None
        selection = self.selections[0]
        lists_entries = not selection.is_pattern and not self.lists_operands_only
        nodes = state.tree.list_certain_matches(self._select_entries(selection) if lists_entries else selection)
        if not nodes or (
            not lists_entries
            and not self.lists_operands_only
            and any(node.get_certain_value("kind") != "file" and "." not in node.name for node in nodes)
        ):
            return None
        if not self._sort_nodes(nodes, state):
            return None
        printed_names = [
            node.name if lists_entries else posixpath.join(posixpath.dirname(selection.spelling), node.name)
            for node in nodes
        ]
        return None if selection.depth_below_base > 1 else printed_names[:: -1 if self.options.has_any("r") else 1]

    def _sort_nodes(self, nodes: list[Node], state: MachineState) -> bool:
        """Sort `nodes` in place as `ls` does. Return False if the order is not certain."""
        if self.options.has_any("t") and (shown_order := sort_by_shown_time(state, nodes)):
            nodes[:] = shown_order
        elif self.options.has_any("t"):
            times = [node.get_certain_value("mtime") for node in nodes]
            if (
                None in times
                or len(set(times)) < len(times)
                or len({time.year for time in times}) > 1
                or max(times) - min(times) > timedelta(183)
            ):
                return False
            nodes.sort(key=lambda node: node.get_certain_value("mtime"), reverse=True)
        elif sort_if_locale_independent([node.name for node in nodes]) is None:
            return False
        else:
            nodes.sort(key=lambda node: node.name)
        return True

    def is_determined(self, state: MachineState) -> bool:
        return self.predict_output(state) is not None

    def _parse_entries(self, line: str) -> list[tuple[str, dict[str, Any]]]:
        """Return the name and attributes of each entry in `line`."""
        if row := parse_long_row(line):
            entries = [row]
        elif (
            self.is_long_format
            or TOTAL_LINE.fullmatch(line)
            or (OTHER_COMMAND_OUTPUT.search(line) and not self.score_line(line))
        ):
            entries = []
        elif self.options.has_any("s i size inode"):
            entries = [(re.sub(rf"^\s*(?:{SIZE_PATTERN} +)+", "", line), {})]
        else:
            entries = [(name, {}) for name in COLUMN_ENTRY.findall(line.replace("\t", "  "))]
        type_indicators = "/*@" if self.options.has_any("F classify") else "/"
        named_entries = []
        for name, attributes in entries:
            if len(name) > 1 and name[-1] in type_indicators:
                attributes.update(
                    {"/": {"kind": "dir"}, "*": {"kind": "file"}}.get(name[-1], {}) if "kind" not in attributes else {}
                )
                name = name[:-1]
            if self.options.has_any("u c time"):
                attributes.pop("mtime", None)
            if self.options.has_any("block-size si"):
                attributes.pop("size", None)
            if name and UNKNOWN_MARKER not in name:
                named_entries.append((unquote_name(name), attributes))
        return named_entries

    def parse_output(self, view: View) -> list[Fact]:
        """Parse the operands that are files, followed by one section for each operand that is a directory."""
        if self.is_recursive and (view.filter_patterns or view.part not in ("all", "head")):
            # A filter removed the headers, so no name can be assigned to a directory.
            return self._parse_headerless_listing(view)
        single_operand = (
            self.selections[0].literal_path if len(self.selections) == 1 and not self.lists_operands_only else None
        )
        listing = self._parse_listing(view, single_operand)
        if not view.is_complete:
            view = self._count_entries_only(view, has_total=self.is_long_format and bool(listing.sections))
        if listing.has_guessed_directory or (view.filter_patterns and self.is_long_format):
            view = replace(view, part="some", filter_patterns=(), count=None)
        facts = [*listing.invalid_entry_facts, *self._build_section_facts(listing, view, single_operand)]
        if not single_operand or listing.operand_rows:
            facts += self._build_operand_facts(listing, view)
        return facts

    def _parse_listing(self, view: View, single_operand: str | None) -> Listing:
        """Group the entries in `view` by directory. The section of `single_operand` has no header."""
        listing, header = Listing(), None
        for line in view.lines:
            if TOTAL_LINE.fullmatch(line):
                listing.totals[header or single_operand] = parse_size_interval(line.split()[-1], 1024)
            if path := self._parse_header(line):
                header = path
                listing.sections.setdefault(header, {})
                continue
            for name, attributes in self._parse_entries(line):
                path = self.resolve_path(name)
                is_operand = (
                    header is None and self.find_covering_selection(path) and not (single_operand and name == ".")
                )
                if is_operand and (self.lists_operands_only or attributes.get("kind") != "dir"):
                    listing.operand_rows[path] = self._add_default_kind(attributes)
                elif directory := header or single_operand or self._get_default_directory(view):
                    listing.has_guessed_directory |= not (header or single_operand)
                    rows = listing.sections.setdefault(directory, {})
                    listing.invalid_entry_facts += self._add_entry(rows, directory, name, attributes)
        if single_operand and not listing.operand_rows:
            listing.sections.setdefault(single_operand, {})
        return listing

    def _parse_header(self, line: str) -> str | None:
        """Return the directory whose section `line` starts, or None if it is not a header."""
        if not line.endswith(":") or parse_long_row(line):
            return None
        path = self.resolve_path(unquote_name(line[:-1]))
        return path if self._is_header(path) else None

    def _add_default_kind(self, attributes: dict[str, Any]) -> dict[str, Any]:
        """Return an operand's `attributes`. Without `-d`, one that has its own long row is a file by default."""
        return {"kind": "file", **attributes} if self.is_long_format and not self.lists_operands_only else attributes

    def _build_section_facts(self, listing: Listing, view: View, single_operand: str | None) -> list[Fact]:
        """Return the facts about each listed directory and its entries."""
        facts: list[Fact] = []
        is_unfiltered = view.is_complete and not view.filter_patterns
        for directory, rows in listing.sections.items():
            directory_attributes = rows.pop(directory, {})
            _mark_sparse_files(rows, listing.totals.get(directory))
            facts.append(build_file_row(directory, None, **directory_attributes))
            if rows or directory_attributes or directory != single_operand or view.count or is_unfiltered:
                facts.append(CallbackFact(partial(_record_directory, directory)))
            facts += self.build_listing_facts([self._select_entries(Selection(directory))], rows, view, name_only=True)
            facts += self._build_ranking_facts(rows, view)
        return facts

    def _build_operand_facts(self, listing: Listing, view: View) -> list[Fact]:
        """Return the facts about which paths the operands match."""
        rows: Rows = {path: {} for path in listing.sections if self.find_covering_selection(path)}
        rows.update(listing.operand_rows)
        # A glob that matches one directory prints its entries with no header, so the directory is unknown.
        is_certain = listing.operand_rows or listing.sections or not view.lines
        facts = self.build_listing_facts(self.selections, rows, view if is_certain else view.as_guess())
        if self._may_list_directory(view.lines):
            facts = [fact.as_assumed() for fact in facts]
        return facts + self._build_ranking_facts(listing.operand_rows, view)

    def _may_list_directory(self, lines: Sequence[str]) -> bool:
        """Return whether `lines` may be the entries of the one directory that a glob such as `test*` matches."""
        if self.lists_operands_only or any(
            selection.literal_path or "/" in selection.spelling for selection in self.selections
        ):
            return False
        has_extension = all(re.search(r"\.\w+$", selection.root) for selection in self.selections)
        return not has_extension and (not self.is_long_format or any(map(TOTAL_LINE.fullmatch, lines)))

    def _parse_headerless_listing(self, view: View) -> list[Fact]:
        """Return assumed facts for the lines of a recursive listing whose directories are unknown."""
        root = self.selections[0].base if self.selections else self.call.cwd
        facts: list[Fact] = []
        for line in view.lines:
            if line.endswith(":") and self._is_header(path := self.resolve_path(unquote_name(line[:-1]))):
                facts.append(build_file_row(path, kind="dir"))
            else:
                facts += [
                    build_file_row(to_absolute_path(name, root), **attributes)
                    for name, attributes in self._parse_entries(line)
                ]
        return [fact.as_assumed() for fact in facts]

    def _count_entries_only(self, view: View, *, has_total: bool) -> View:
        """Return `view` with counts of entries in place of its counts of lines, or with none if they are unknown."""
        if self.is_recursive or len(self.path_operands) > 1 or (self.is_long_format and view.filter_patterns):
            is_flat = self.lists_operands_only and not self.is_long_format
            return view if is_flat else replace(view, count=None, min_count=0)
        extra_line_count = (
            0
            if view.filter_patterns
            else has_total + 2 * (self.options.has_any("a all f") and not self.lists_operands_only)
        )
        count = None if view.count is None else view.count - extra_line_count
        return replace(view, count=count, min_count=max(view.min_count - extra_line_count, 0))

    def is_misordered(self, view: View) -> bool:
        if not self.options.has_any("S") or not self.options.has_only("S l h a A r F") or len(self.selections) != 1:
            return False
        sizes = [row[1]["size"] for row in map(parse_long_row, view.lines) if row and "size" in row[1]]
        has_one_section = not any(line.endswith(":") for line in view.lines)
        sizes = sizes[:: -1 if self.options.has_any("r") else 1]
        return has_one_section and any(first.high < second.low for first, second in pairwise(sizes))

    def _get_default_directory(self, view: View) -> str | None:
        """Return the directory to assign entries to if a filter removed the headers."""
        return (
            self.selections[0].literal_path
            if self.selections and not self.lists_operands_only and (view.filter_patterns or view.part != "all")
            else None
        )

    def _is_header(self, path: str) -> bool:
        """Return whether the output may have a section for the directory `path`."""
        return any(
            (selection.with_depth() if self.is_recursive else selection).matches_path(path) is not False
            for selection in self.selection_index.list_near(path)
        )

    def _add_entry(self, rows: Rows, directory: str, name: str, attributes: dict[str, Any]) -> list[Fact]:
        """Add the entry `name` to the `rows` of `directory`.

        Return error facts instead if it cannot be listed there.
        """
        path = (
            self.resolve_path(name)
            if name.startswith(("/", "~/"))
            else posixpath.normpath(posixpath.join(directory, name))
        )
        if name == "..":
            return []
        if name == "." or (
            posixpath.dirname(path) == directory and (self.shows_hidden or not posixpath.basename(path).startswith("."))
        ):
            rows[path] = attributes
            return []
        reason = "a hidden name without -a" if posixpath.dirname(path) == directory else "which is not directly in it"
        rule = Rule.OUTPUT_FORMAT if name.endswith(":") else Rule.EXISTENCE
        return [
            ImpossibleOutput(f"ls of {directory} cannot list {name}, {reason}", rule),
            build_file_row(path, None, **attributes),
        ]

    def _build_ranking_facts(self, rows: Rows, view: View) -> list[Fact]:
        """Return the ranking of `rows` that sorting by time or size implies."""
        if self.options.has_any("t"):
            attribute = "age"
        elif self.options.has_any("S"):
            attribute = "size"
        else:
            attribute = None
        paths = list(rows)[:: -1 if self.options.has_any("r reverse") else 1]
        if not attribute or not view.is_ordered:
            return []
        includes_top = view.part == ("tail" if self.options.has_any("r reverse") else "head")

        def record_ranking(state: MachineState) -> None:
            nodes = [state.tree.get_node(path) for path in paths]
            state.rankings.append((attribute, nodes, includes_top))
            if attribute == "age" and self.options.has_only("1 l h a A t r d") and _is_one_name_per_line(view, rows):
                record_time_order(state, nodes)

        return [CallbackFact(record_ranking)]

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        self.require_operands(state, outcome, "" if self.lists_operands_only else "r?")
