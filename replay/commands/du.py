"""`du`: disk usage and apparent sizes."""

import math
import posixpath
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.model import tables
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.criteria import IS_DIR
from sim2real.replay.model.facts import AssumedFact, CallbackFact, Fact, ImpossibleOutput, Row, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.measurement import Measurement
from sim2real.replay.model.node import APPARENT_SIZE
from sim2real.replay.model.selection import SelectionIndex, to_absolute_path
from sim2real.replay.model.usage import exceeds_with_tolerance
from sim2real.replay.model.values import SIZE_PATTERN, Interval, format_size, parse_size_interval
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

LINE = lazy_pattern(rf"\s*({SIZE_PATTERN}|{UNKNOWN_MARKER})(?:\t| +)(\S.*)")
ADDITIVE_OPTIONS = "c s h k m b total summarize human-readable"
FILE_NAME = lazy_pattern(
    r"[^/.]\.(?:tar|t?gz|zip|iso|log|txt|pdf|docx?|xlsx?|csv|mp[34]|mov|mkv|jpe?g|png|db|sql|deb|img|bak|json|dump)$"
)


DISPLAY_OPTIONS = ("s", "summarize", "a", "all", "c", "total", "d", "max-depth", "h", "b", "bytes", "apparent-size")


class Du(Command):
    names = "du"
    family = "sizing"
    comparison_mode = ComparisonMode.ROWS
    options_with_values = "d B t max-depth block-size threshold exclude"
    always_has_output = True

    def parse_options(self) -> None:
        options = self.options
        self.path_operands = self.operands or [Word(".")]
        depth = 0 if options.has_any("s summarize") else options.get_number("d max-depth")
        self.depth = math.inf if depth is None else depth
        if options.has_any("b bytes"):
            self.unit = 1
        elif options.has_any("m"):
            self.unit = 2**20
        else:
            self.unit = 1024
        self.always_has_output = (
            all(selection.literal_path for selection in self.selections) and self.has_resolvable_operands
        )
        if self.depth == 0 and self.always_has_output:
            self.max_lines = len(self.path_operands) + options.has_any("c total")

    def score_line(self, line: str) -> float:
        match = LINE.fullmatch(line)
        if not match:
            return scores.NO_MATCH
        return scores.SPECIFIC if self._resolve_printed_path(match[2]) else scores.PROBABLE

    @cached_property
    def _reported_index(self) -> SelectionIndex:
        """The index of the paths that the command may print."""
        return SelectionIndex(
            [
                selection.with_depth(0, self.depth) if self.depth and not selection.max_depth else selection
                for selection in self.selections
            ]
        )

    def _resolve_printed_path(self, name: str) -> str | None:
        """Return the absolute path for the printed `name`, or None.

        Emulators often print it relative to the operand.
        """
        name = name.strip()
        if name == UNKNOWN_MARKER:
            return self.selections[0].literal_path if len(self.selections) == 1 and self.depth == 0 else None
        if self._reported_index.reaches_path(path := self.resolve_path(name)):
            return path
        return (
            path
            if self.selections
            and self._reported_index.reaches_path(path := to_absolute_path(name, self.selections[0].base))
            else None
        )

    def _build_size_attributes(self, name: str, size: Interval | None) -> dict[str, Any]:
        """Return the attributes that the printed `size` implies.

        An apparent size is a length, which may differ from the allocated blocks.
        """
        if not self.options.has_any("b bytes apparent-size") or size is None:
            return {"usage": size}
        if FILE_NAME.search(name):
            return {"size": size, APPARENT_SIZE: size}
        return {"size": size, APPARENT_SIZE: size, "usage": Interval(size.low, math.inf, size.best_value)}

    def _parse_rows(self, view: View) -> tuple[dict[str, dict[str, Any]], list[Fact]]:
        """Return the size attributes by path, and the facts for totals, repeated paths and impossible paths."""
        facts: list[Fact] = []
        rows: dict[str, dict[str, Any]] = {}
        for match in filter(None, map(LINE.fullmatch, view.lines)):
            usage = (
                None
                if match[1] == UNKNOWN_MARKER
                or self.options.has_any("B block-size inodes exclude S separate-dirs L dereference l count-links")
                else parse_size_interval(match[1], self.unit)
            )
            path = self._resolve_printed_path(match[2])
            attributes = self._build_size_attributes(match[2], usage)
            if match[2] == "total" and self.options.has_any("c total"):
                facts.append(Row(tables.TOTALS, "total", {"usage": usage}))
                facts += self._check_total(usage, rows, view)
            elif path is None and self.has_resolvable_operands and UNKNOWN_MARKER not in match[2]:
                path = (
                    self.resolve_path(match[2])
                    if match[2][0] in "/~"
                    else posixpath.join(self.selections[0].base, match[2])
                )
                facts += [
                    ImpossibleOutput(f"du cannot list {path}: it is outside the operands or too deep", Rule.EXISTENCE),
                    build_file_row(path, **attributes),
                ]
            elif path in rows:
                facts.append(build_file_row(path, **attributes))
            elif path:
                rows[path] = attributes
        return rows, facts

    def parse_output(self, view: View) -> list[Fact]:
        rows, facts = self._parse_rows(view)
        if not self.options.has_any("a all"):
            for path in rows:
                if not self.selection_index.reaches_path(path):
                    if FILE_NAME.search(path):
                        facts.append(ImpossibleOutput(f"du without -a lists only directories, not {path}"))
                    else:
                        rows[path]["kind"] = "dir"
        self._add_measurements(rows, view)
        selections = self._reported_index.selections
        if not self.options.has_any("a all") and self.depth:
            selections = [*self.selections, *(selection.with_tests(IS_DIR) for selection in selections)]
        # Emulators leave out the operand's own line, and real du leaves out what is small, unreadable or seen twice.
        omits_operand = self.depth and any(
            selection.literal_path and selection.literal_path not in rows for selection in self.selections
        )
        if (
            omits_operand
            or self.options.has_any("t threshold exclude x one-file-system")
            or view.filter_patterns
            or self.depth == math.inf
        ):
            view = replace(view, part="some", count=None)
        listing_facts = self.build_listing_facts(selections, rows, view)
        facts += [
            AssumedFact(fact) if self.depth and not isinstance(fact, Row | ImpossibleOutput) else fact
            for fact in listing_facts
        ]
        return [
            CallbackFact(
                partial(self._invalidate_stale_sizes, [path for path, row in rows.items() if APPARENT_SIZE in row])
            ),
            *facts,
        ]

    def _add_measurements(self, rows: dict[str, dict[str, Any]], view: View) -> None:
        """Give each of `rows` its `Measurement`, which depends on what the run had counted before it."""
        sizes = {path: (row.get("usage") or Interval(0)).best_value for path, row in rows.items()}
        sibling_totals: Counter[str] = Counter()
        for path, size in sizes.items():
            sibling_totals[posixpath.dirname(path)] += size
        # Operands are counted in the order of the output or of their glob, and the entries of a directory in any.
        is_order_known = self.depth == 0 and not self.call.is_repeated
        counted_size = 0
        ordered_paths = list(rows) if view.is_ordered else sorted(rows, key=str.casefold)
        for path in ordered_paths:
            shared_size = counted_size if is_order_known else sibling_totals[posixpath.dirname(path)] - sizes[path]
            counted_size += sizes[path]
            rows[path]["measurement"] = Measurement(
                run=(self, path) if self.call.is_repeated else self,
                command=(self.call.cwd, *self.call.words),
                user=self.call.user,
                is_one_file_system=self.options.has_any("x one-file-system"),
                shared_size=0 if FILE_NAME.search(path) or self.call.is_repeated else shared_size,
            )

    def _invalidate_stale_sizes(self, paths: Iterable[str], state: MachineState) -> None:
        """Invalidate the apparent size of each of `paths`, unless the same query measured it after the last write."""
        counting_options = [name for name, _ in self.options.parsed if name not in DISPLAY_OPTIONS]
        query = (
            state.write_count,
            self.call.user,
            counting_options,
            self.selections if len(self.selections) > 1 else None,
        )
        for node in map(state.tree.get_node, paths):
            if node.get_value("measured by") != query:
                node.write_attribute("measured by", query)
                node.write_attribute(APPARENT_SIZE)

    def _check_total(self, total: Interval | None, rows: dict[str, dict[str, Any]], view: View) -> list[Fact]:
        """Return an error fact if `total` exceeds the sum of `rows`. It may be less: nested operands count once."""
        usages = [row.get(APPARENT_SIZE) or row.get("usage") or row.get("size") or Interval(0) for row in rows.values()]
        is_complete = (
            view.is_complete
            and not view.filter_patterns
            and len(usages) == len(view.lines) - 1
            and self.options.has_only(ADDITIVE_OPTIONS)
        )
        if not total or not is_complete or not usages or self.call.is_repeated:
            return []
        max_total = sum(usage.high for usage in usages)
        if not exceeds_with_tolerance(total.low, max_total):
            return []
        return [
            ImpossibleOutput(
                f"du cannot give a total of {total} for parts that add up to {format_size(max_total)}", Rule.ATTRIBUTE
            )
        ]

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        self.require_operands(state, outcome, "r?")
