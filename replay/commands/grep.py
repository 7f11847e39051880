"""`grep`, both as a filter and as a search of files."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.commands.filter import Filter, narrow_selections
from sim2real.replay.model.criteria import IS_FILE, Contains, Criterion, Glob, HasAncestor, Not, any_of
from sim2real.replay.model.facts import Fact, FileContent
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.selection import Selection, SelectionIndex
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.matcher import compile_regex
from sim2real.replay.shell.patterns import Pattern, translate_regex
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

BINARY_FILE_NOTICE = lazy_pattern(r"Binary file .+ matches")
"""Before version 3.5, grep prints this on standard output."""


class Grep(Filter):
    names = "grep egrep fgrep"
    family = "searching"
    options_with_values = (
        "e f m A B C d regexp file max-count include exclude exclude-dir context after-context before-context"
    )
    unsupported_options = "b z T byte-offset null-data initial-tab label"
    is_test = True

    def _build_pattern(self, texts: Sequence[str]) -> Pattern | None:
        """Return the pattern that matches any of `texts`, or None if it is unknown or invalid."""
        has_option = self.options.has_any
        if has_option("F fixed-strings") or self.name == "fgrep":
            dialect = "fixed"
        elif has_option("P perl-regexp"):
            dialect = "perl"
        else:
            dialect = "basic"
        dialect = "extended" if has_option("E extended-regexp") or self.name == "egrep" else dialect
        source = "|".join(translate_regex(text, dialect) for text in texts)
        if has_option("x line-regexp"):
            source = f"^(?:{source})$"
        elif has_option("w word-regexp"):
            source = rf"(?<!\w)(?:{source})(?!\w)"
        else:
            source = source
        is_valid = texts and UNKNOWN_MARKER not in source and compile_regex(source)
        return Pattern(source, has_option("i ignore-case"), has_option("v invert-match")) if is_valid else None

    def parse_options(self) -> None:
        has_option = self.options.has_any
        texts = self.options.get_values("e regexp")
        if not texts and self.operands and not has_option("f file"):
            texts = [self.operands.pop(0)]
        self.pattern = self._build_pattern(texts)
        self.is_recursive = has_option("r R recursive dereference-recursive")
        self.prints_counts, self.prints_names_only = (
            has_option("c count"),
            has_option("l L files-with-matches files-without-match"),
        )
        self.prints_context = has_option("A B C context after-context before-context #")
        self.is_silent = has_option("q quiet silent")
        self.path_operands = [word for word in self.operands if word != "-"]
        if self.is_recursive and not self.path_operands:
            self.path_operands = [Word(".")]
        has_multiple_files = len(self.path_operands) > 1 or not all(
            selection.literal_path for selection in self.selections
        )
        self.prints_file_prefix = has_option("H with-filename") or (
            (self.is_recursive or (has_multiple_files and not self.call.is_repeated))
            and not has_option("h no-filename")
        )
        self.always_has_output = self.prints_counts and not has_multiple_files
        self.max_lines = 1 if self.always_has_output and not self.is_recursive else None
        self.comparison_mode = ComparisonMode.ROWS if self.prints_names_only else ComparisonMode.TEXT

    @property
    def single_path(self) -> str | None:
        path = super().single_path
        return None if self.is_recursive and "." not in posixpath.basename(path or "").removesuffix(".d") else path

    @cached_property
    def searched_selections(self) -> list[Selection]:
        """The files that are searched, after `--include` and `--exclude`."""
        if not self.is_recursive:
            return self.selections
        tests: list[Criterion] = [Not(Glob(glob)) for glob in self.options.get_values("exclude")]
        tests += [Not(HasAncestor(Glob(glob))) for glob in self.options.get_values("exclude-dir")]
        if included := self.options.get_values("include"):
            tests.append(any_of(*map(Glob, included)))
        return [
            (selection if selection.max_depth else selection.with_depth()).with_tests(IS_FILE, *tests)
            for selection in self.selections
        ]

    @cached_property
    def _searched_index(self) -> SelectionIndex:
        return SelectionIndex(self.searched_selections)

    @property
    def matching_selections(self) -> list[Selection]:
        """The searched files that the pattern selects."""
        if not self.pattern:
            return [selection.as_partial() for selection in self.searched_selections]
        test = Contains(self.pattern)
        return [
            selection.with_tests(Not(test) if self.options.has_any("L files-without-match") else test)
            for selection in self.searched_selections
        ]

    def get_output_selections(self, filters: Sequence[Command]) -> Any:
        return narrow_selections(self.matching_selections, filters) if self.prints_names_only else None

    def _split_file_prefix(self, line: str) -> tuple[str, str] | None:
        """Return the searched file that `line` starts with and the rest of the line, or None."""
        ends = (
            [len(line)]
            if self.prints_names_only
            else [match.start() for match in re.finditer(r":|-(?=\d+-)|-" if self.prints_context else ":", line[:400])]
        )
        for end in sorted(ends, key=lambda index: line[index : index + 1] != ":"):
            path = self.resolve_path(line[:end])
            nearby_selections = self.selection_index.list_near(path)
            matches_spelling = any(
                line.startswith(selection.spelling.rstrip("/")) or selection.is_pattern or not self.operands
                for selection in nearby_selections
            )
            if (
                end
                and matches_spelling
                and any(
                    selection.matches_path(path) is not False
                    and (path != selection.root or not self.is_recursive or "." in path)
                    for selection in self._searched_index.list_near(path)
                )
            ):
                return path, line[end + 1 :]
        return None

    def score_line(self, line: str) -> float:
        if self.path_operands and (self.prints_file_prefix or self.prints_names_only) and self._split_file_prefix(line):
            return scores.RECOGNIZED
        view = self.invert_view(View((line,)))
        if view.impossibility or self.prints_names_only:
            return scores.NO_MATCH
        if view.count is not None:
            return scores.RECOGNIZED
        return scores.VERY_UNLIKELY if self.prints_counts else scores.PROBABLE

    def transform_lines(self, lines: list[str]) -> list[str] | None:
        results = [self.pattern.accepts_line(line) for line in lines] if self.pattern else [None]
        if (
            None in results
            or not self.options.has_only("e E F P i v w x c h regexp ignore-case invert-match color")
            or self.prints_file_prefix
        ):
            return None
        matching_lines = [line for line, is_match in zip(lines, results, strict=True) if is_match]
        return [str(len(matching_lines))] if self.prints_counts else matching_lines

    def invert_view(self, view: View) -> View:
        if not self.pattern or self.is_silent or self.prints_names_only:
            return view.without_lines() if self.prints_counts or self.is_silent else view.as_guess()
        return (
            self._invert_count(view, self.pattern) if self.prints_counts else self._invert_matches(view, self.pattern)
        )

    def _invert_count(self, view: View, pattern: Pattern) -> View:
        """Return what the output of `grep -c` implies about the input."""
        number = view.lines[0].strip() if len(view.lines) == 1 else ""
        if self.options.has_any("m max-count") or not re.fullmatch(r"\d{1,15}", number):
            return view.without_lines()
        # Even an empty pattern is kept: unlike `wc -l`, grep counts a last line that has no newline.
        return View(part="some", filter_patterns=(pattern,), count=int(number))

    def _strip_line_numbers(self, view: View) -> View:
        """Return `view` without group separators, and with the prefixes of `-n` moved to `line_numbers`."""
        lines = [line for line in view.lines if line != "--" or not self.prints_context]
        numbers: tuple[int, ...] = ()
        if self.options.has_any("n line-number"):
            matches = [re.match(r"(\d{1,7})[:-]", line) for line in lines]
            numbers = tuple(int(match[1]) for match in matches if match) if all(matches) else ()
            lines = [line[match.end() :] if match else line for line, match in zip(lines, matches, strict=True)]
        return replace(view, lines=tuple(lines), line_numbers=numbers or view.line_numbers)

    def _invert_matches(self, view: View, pattern: Pattern) -> View:
        """Return what the lines that were printed as matches of `pattern` imply about the input."""
        if any(map(BINARY_FILE_NOTICE.fullmatch, view.lines)):
            return view.without_lines()
        view = self._strip_line_numbers(view)
        lines = view.lines
        if self.prints_context or self.options.has_any("o only-matching"):
            return replace(view, part="some", is_exact=view.is_exact and self.prints_context, count=None)
        rejected_line = next(
            (
                line
                for line in lines
                if line.strip() and UNKNOWN_MARKER not in line and pattern.accepts_line(line) is False
            ),
            None,
        )
        if rejected_line is not None and view.is_exact:
            return replace(
                view,
                part="some",
                impossibility=f"grep cannot let {rejected_line.strip()[:80]!r} through: its pattern rules it out",
            )
        return replace(
            view,
            filter_patterns=(*view.filter_patterns, pattern),
            part="some" if self.options.has_any("m max-count") else view.part,
        )

    def parse_output(self, view: View) -> list[Fact]:
        if not self.path_operands or not (self.prints_file_prefix or self.prints_names_only):
            return super().parse_output(view)
        lines_by_path: dict[str, list[str]] = {}
        for path, rest in filter(None, map(self._split_file_prefix, view.lines)):
            lines_by_path.setdefault(path, []).append(rest)
        if sum(map(len, lines_by_path.values())) < len([line for line in view.lines if line.strip() and line != "--"]):
            if self.single_path and not lines_by_path:
                return super().parse_output(view)
            return (
                self.parse_multi_file_output(view.as_guess())
                if not lines_by_path
                else self._build_file_facts(lines_by_path, view.as_guess())
            )
        if view.count is not None and not self.prints_names_only:
            return self.parse_multi_file_output(self.invert_view(view))
        return self._build_file_facts(lines_by_path, view)

    def _build_file_facts(self, lines_by_path: dict[str, list[str]], view: View) -> list[Fact]:
        """Return the content and listing facts for the output lines of each file."""
        # A later filter may have matched on the file's name, so its pattern does not constrain the content.
        file_view = (
            replace(view, filter_patterns=(), part="some", min_count=0)
            if view.filter_patterns or view.part != "all"
            else view
        )
        content_facts = (
            []
            if self.prints_names_only
            else [
                FileContent(path, self.invert_view(replace(file_view, lines=tuple(rest))))
                for path, rest in lines_by_path.items()
            ]
        )
        rows: dict[str, dict[str, Any]] = {path: {} for path in lines_by_path}
        return [
            *content_facts,
            *self.build_listing_facts(
                self.searched_selections if self.prints_counts else self.matching_selections,
                rows,
                view if self.prints_names_only else file_view,
            ),
        ]

    def parse_multi_file_output(self, view: View) -> list[Fact]:
        return [replace(fact, selections=self.searched_selections) for fact in super().parse_multi_file_output(view)]  # type: ignore[type-var]

    def is_determined(self, state: MachineState) -> bool:
        return (
            super().is_determined(state)
            and not self.options.has_any("f file")
            and not self.is_recursive
            and self.pattern is not None
        )

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        with state.context.record_as_assumed():
            for word in self.options.get_values("f file"):
                state.tree.record_exists(self.resolve_path(word))
        self.require_operands(state, outcome, "r", kind=None if self.is_recursive else "file")
        if (outcome.lines is not None and not self.is_silent) or not self.pattern or outcome.errors:
            return
        view = (
            View(part="some", filter_patterns=(self.pattern,), min_count=1)
            if outcome.has_succeeded
            else View(filter_patterns=(self.pattern,))
        )
        with state.context.record_as_assumed(not self.is_silent):
            facts = [FileContent(self.single_path, view)] if self.single_path and not self.is_recursive else []
            for fact in facts or (self.call.stdin.parse_view(view) if self.call.stdin and self.is_filter else []):
                fact.apply_to(state)
