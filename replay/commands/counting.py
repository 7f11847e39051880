"""`wc` and the checksum commands."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Outcome
from sim2real.replay.commands.filter import Filter
from sim2real.replay.model.checksums import Checksums
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.criteria import IS_FILE
from sim2real.replay.model.facts import CallbackFact, Fact, FileContent, ImpossibleOutput
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import EMPTY_DIGESTS
from sim2real.replay.model.unattributed_lines import UnattributedLines
from sim2real.replay.model.values import Interval
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.words import UNKNOWN_MARKER

OPTIONS_BY_MEASURE = {"lines": "l lines", "words": "w words", "size": "c m bytes chars"}


class Wc(Filter):
    names = "wc"
    family = "counting"
    unsupported_options = "m chars"
    prints_free_text = False

    def parse_options(self) -> None:
        self.adopt_input()
        self.measures = [name for name, options in OPTIONS_BY_MEASURE.items() if self.options.has_any(options)] or list(
            OPTIONS_BY_MEASURE
        )
        self.reads_bytes = "size" in self.measures
        self.line_pattern = re.compile(r"\s*" + r"\s+".join([r"(\d{1,18})"] * len(self.measures)) + r"(?:\s+(.+))?\s*")
        self.always_has_output = all(selection.literal_path for selection in self.selections)
        self.max_lines = (
            len(self.path_operands) + (len(self.path_operands) != 1)
            if self.always_has_output and self.has_resolvable_operands
            else None
        )

    def score_line(self, line: str) -> float:
        match = self.line_pattern.fullmatch(line)
        if not match:
            return scores.NO_MATCH
        name = match[len(self.measures) + 1]
        return (
            scores.DISTINCTIVE
            if not name or name == "total" or self.selection_index.reaches_path(self.resolve_path(name))
            else scores.VERY_UNLIKELY
        )

    def transform_lines(self, lines: list[str]) -> list[str] | None:
        return [str(len(lines))] if self.measures == ["lines"] and not self.operands else None

    def is_determined(self, state: MachineState) -> bool:
        """Return False if outputs are trimmed and an input was only shown: its final newline is then unknown."""
        is_line_count_ambiguous = state.context.are_outputs_trimmed and not all(
            blob.writing_steps for blob in self.list_input_blobs(state) or ()
        )
        return super().is_determined(state) and not is_line_count_ambiguous

    def _parse_counts(self, match: re.Match[str]) -> dict[str, int]:
        """Return the counts in a matched output line, by measure."""
        return {name: int(match[i]) for i, name in enumerate(self.measures, 1)}

    def invert_view(self, view: View) -> View:
        match = self.line_pattern.fullmatch(view.lines[0]) if len(view.lines) == 1 else None
        count = self._parse_counts(match).get("lines") if match else None
        return View(part="some", count=count) if count is not None else view.without_lines()

    def parse_output(self, view: View) -> list[Fact]:
        facts: list[Fact] = []
        rows: dict[str, dict[str, Any]] = {}
        row_sum, total = 0, None
        for match in filter(None, map(self.line_pattern.fullmatch, view.lines)):
            counts, name = self._parse_counts(match), match[len(self.measures) + 1]
            path = self.resolve_path(name) if name and UNKNOWN_MARKER not in name else self.single_path
            if name == "total" or not path:
                total = counts[self.measures[0]]
                if "lines" in counts and not rows:
                    facts.append(
                        UnattributedLines(
                            self.selections, View(part="some", count=counts["lines"], is_exact=view.is_exact)
                        ).as_assumed()
                    )
                continue
            row_sum += counts[self.measures[0]]
            rows[path] = {"size": Interval.from_value(counts["size"])} if "size" in counts else {}
            if "words" in counts:
                rows[path]["words"] = counts["words"]
            if "lines" in counts:
                facts.append(FileContent(path, View(part="some", count=counts["lines"])))
        if view.is_complete and not view.filter_patterns and rows and total not in (None, row_sum):
            facts.append(ImpossibleOutput(f"wc's total is {total}, but its rows add up to {row_sum}", Rule.COUNT))
        has_file_names = bool(rows) or not view.lines
        return (
            self.build_listing_facts(
                self.selections, rows, replace(view, count=None) if has_file_names else view.without_lines()
            )
            + facts
        )


class Checksum(Filter):
    """A seed cannot reproduce a given digest, so only equality and inequality between digests are modeled."""

    names = "md5sum sha1sum sha256sum sha512sum"
    family = "hashing"
    prints_free_text = False
    LINE = lazy_pattern(rf"\s*([0-9a-f]{{8,128}}|{UNKNOWN_MARKER})(?:\s+\*?(.+))?")

    def parse_options(self) -> None:
        self.adopt_input()
        self.always_has_output = all(selection.literal_path for selection in self.selections)
        self.is_deterministic = not self.options.has_any("c check")
        self.reads_bytes = True

    def score_line(self, line: str) -> float:
        if self.options.has_any("c check"):
            return scores.SUGGESTIVE
        return scores.DISTINCTIVE if self.LINE.fullmatch(line) else scores.NO_MATCH

    def invert_view(self, view: View) -> View:
        return replace(
            view.without_lines(), min_count=0 if any(line.startswith(EMPTY_DIGESTS) for line in view.lines) else 2
        )

    def parse_output(self, view: View) -> list[Fact]:
        if self.options.has_any("c check"):
            return [CallbackFact(partial(self._record_check_results, view))] if self.single_path else []
        rows: dict[str, dict[str, Any]] = {}
        for match in filter(None, map(self.LINE.fullmatch, view.lines)):
            if (
                path := self.resolve_path(match[2])
                if match[2] not in (None, "-") and UNKNOWN_MARKER not in match[2]
                else self.single_path
            ):
                digest = None if match[1] == UNKNOWN_MARKER else match[1]
                rows[path] = {"kind": "file", "follows_links": True, self.name: digest}
        if view.lines and not rows:
            view = replace(view.without_lines(), min_count=len(view.lines))
        return self.build_listing_facts(self.selections, rows, view)

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        super().apply_effects(state, outcome)
        for blob in self.list_input_blobs(state) or ():
            blob.is_read_whole = True
        for selection in self.selections:
            if selection.max_depth and not selection.is_pattern and set(selection.test.tests) <= {IS_FILE}:
                state.tree.get_node(selection.root).is_read_whole = True

    def _record_check_results(self, view: View, state: MachineState) -> None:
        """Record the files that the output of `--check` names as entries of the checksum file."""
        checksum_file = state.tree.record_exists(self.single_path or "/", follow=True).blob
        checksum_file.structure = checksum_file.structure or Checksums(self.name.removesuffix("sum"))
        for match in filter(None, (re.fullmatch(r"(.+): (OK|FAILED)", line) for line in view.lines)):
            node = state.tree.record_exists(self.resolve_path(match[1]), follow=True)
            node.assume_attribute("kind", "file")
            node.blob.is_read_whole = True
            if isinstance(checksum_file.structure, Checksums):
                checksum_file.structure.entries.setdefault(match[1], (node.blob, match[2] == "OK"))
