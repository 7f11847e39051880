"""`tree`: a recursive directory listing."""

import math
import posixpath
import re
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.model.criteria import VISIBLE, Glob, Not
from sim2real.replay.model.facts import Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.words import Word


class Tree(Command):
    names = "tree"
    family = "listing"
    comparison_mode = ComparisonMode.ROWS
    options_with_values = "L I P"
    always_has_output = True
    BRANCH = lazy_pattern(r"((?:[│|\s][\s]{3})*)[├└|`][─-]{2} (?:\[([^\]]*)\]\s+)?(.+)")
    SUMMARY = lazy_pattern(r"(\d{1,9}) director(?:y|ies)(?:, (\d{1,9}) files?)?")

    def parse_options(self) -> None:
        self.path_operands = self.operands[:1] or [Word(".")]

    def score_line(self, line: str) -> float:
        is_root = self.selections and self.resolve_path(re.sub(r"^\[.*\]\s+", "", line)) == self.selections[0].root
        return (
            scores.RECOGNIZED
            if self.BRANCH.fullmatch(line) or self.SUMMARY.search(line) or is_root
            else scores.NO_MATCH
        )

    def parse_output(self, view: View) -> list[Fact]:
        if not self.selections or view.filter_patterns:
            return []
        stack, rows = [self.selections[0].root], dict[str, dict[str, Any]]()
        for match in filter(None, map(self.BRANCH.fullmatch, view.lines)):
            del stack[len(match[1]) // 4 + 1 :]
            name, _, target = match[3].partition(" -> ")
            stack.append(
                self.resolve_path(name) if self.options.has_any("f") else posixpath.join(stack[-1], name.rstrip("/*"))
            )
            if target:
                rows[stack[-1]] = {"kind": "link", "target": target}
            elif self.options.has_any("d"):
                rows[stack[-1]] = {"kind": "dir"}
            else:
                rows[stack[-1]] = {}
        selection = self.selections[0].with_depth(1, self.options.get_number("L") or math.inf)
        if not self.options.has_any("a"):
            selection = selection.with_tests(VISIBLE, Not(Glob("*/.*/*", whole_path=True)))
        return self.build_listing_facts(
            [selection], rows, view if self.options.has_only("L a F h s f noreport dirsfirst C") else view.as_guess()
        )

    def find_extra_difference(self, state: MachineState, recorded: View, real: View) -> str | None:
        """Check the summary line against the number of entries. Only some versions count the root directory."""
        summary = (
            self.SUMMARY.fullmatch(recorded.lines[-1].strip()) if recorded.is_complete and recorded.lines else None
        )
        if not summary or recorded.filter_patterns or len(self.operands) > 1:
            return None
        summary_count, entry_count = (
            int(summary[1]) + int(summary[2] or 0),
            sum(map(bool, map(self.BRANCH.fullmatch, recorded.lines))),
        )
        return (
            None
            if summary_count - entry_count in (0, 1)
            else f"it counts {summary_count} entries, but shows {entry_count}"
        )

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        self.require_operands(state, outcome, kind="dir")
