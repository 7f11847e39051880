"""Simple text filters, such as `cat`, `head`, `tail`, `sort` and `uniq`."""

import re
from dataclasses import replace
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Outcome
from sim2real.replay.commands.filter import Filter
from sim2real.replay.model.facts import Fact, FileContent
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.output_lines import sort_if_locale_independent

MAX_EXPANDED_LINES = 20_000
SORT_KEY = lazy_pattern(r"\s*(\d{1,15}(?:\.\d{1,3})?)([KMGTP]?)(?:\s|$)")
LINE_NUMBER = lazy_pattern(r"^\s*(\d{1,15})(?:\t|$)")
LINE_END = lazy_pattern(r"\$$")
HEADER = lazy_pattern(r"==> (.+) <==")


class Cat(Filter):
    names = "cat less more nl"
    family = "reading"
    unsupported_options = "number-nonblank show-all show-ends show-nonprinting show-tabs squeeze-blank"

    def parse_options(self) -> None:
        if self.name == "nl":
            self.options = Options(self.call.words[1:], "b i n s v w body-numbering")
            self.operands = self.options.operands
        self.uses_line_numbers = self.name == "nl" or self.options.has_any("n number")
        self.is_transparent = not self.uses_line_numbers and not self.options.has_any("A E T e t v b s")

    def score_line(self, line: str) -> float:
        if self.uses_line_numbers:
            return scores.DISTINCTIVE if re.match(r"\s*\d+\t", line) else scores.NO_MATCH
        return scores.FILE_TEXT

    def invert_view(self, view: View) -> View:
        if self.is_transparent:
            return view
        if self.name == "nl" and view.count is not None and not view.filter_patterns:
            # It ends the last line with a newline, so `wc -l` may count one more line than the input has.
            view = replace(view, count=None, min_count=view.count)
        lines = [(LINE_NUMBER if self.uses_line_numbers else LINE_END).sub("", line, count=1) for line in view.lines]
        if self.options.has_any("A v e t"):
            lines = [line.replace("^M", "\r").replace("^I", "\t") for line in lines]
        return replace(
            view,
            lines=tuple(lines),
            line_numbers=self._parse_line_numbers(view) or view.line_numbers,
            filter_patterns=() if self.uses_line_numbers else view.filter_patterns,
            part="some" if view.filter_patterns else view.part,
        )

    def _parse_line_numbers(self, view: View) -> tuple[int, ...]:
        """Return the number that precedes each line of `view`, if that is its number in the input."""
        if self.name == "nl":
            numbers_every_line = self.options.get_value("b body-numbering") == "a" and not self.options.has_any("i v")
        else:
            numbers_every_line = self.uses_line_numbers and not self.options.has_any("b s")
        matches = list(map(LINE_NUMBER.match, view.lines)) if numbers_every_line else []
        return tuple(int(match[1]) for match in matches if match) if all(matches) else ()


class HeadOrTail(Filter):
    names = "head tail"
    family = "reading"
    options_with_values = "n c lines bytes"

    def parse_options(self) -> None:
        argument = self.options.get_value("n lines #") or "10"
        digits = argument.lstrip("+-")
        self.line_count = (
            int(digits) if re.fullmatch(r"\d{1,12}", digits) and not self.options.has_any("c bytes") else None
        )
        self.skips_lines = argument.startswith("-" if self.name == "head" else "+")
        has_multiple_files = len(self.path_operands) > 1 or not all(
            selection.literal_path for selection in self.selections
        )
        self.max_lines = None if self.skips_lines or has_multiple_files else self.line_count
        self.requested_line_count = self.max_lines

    def score_line(self, line: str) -> float:
        return scores.DISTINCTIVE if self.max_lines is None and HEADER.fullmatch(line) else scores.FILE_TEXT

    def transform_lines(self, lines: list[str]) -> list[str] | None:
        if self.line_count is None:
            return None
        if self.name == "head":
            return lines[: max(len(lines) - self.line_count, 0) if self.skips_lines else self.line_count]
        return lines[max(self.line_count - 1 if self.skips_lines else len(lines) - self.line_count, 0) :]

    def invert_view(self, view: View) -> View:
        part: Any = (
            self.name if view.is_ordered and view.part in ("all", self.name) and not view.filter_patterns else "some"
        )
        if self.line_count is None:
            return replace(view, part=part, is_exact=False, count=None)
        if self.skips_lines:
            skipped_count = max(self.line_count - (self.name == "tail"), 0)
            count = view.total_count + skipped_count if view.total_count and not view.filter_patterns else None
            return replace(view, part=part, count=count, line_numbers=()) if skipped_count else view
        if (
            self.name == "head"
            and view.part == "tail"
            and view.is_ordered
            and not view.filter_patterns
            and len(view.lines) < self.line_count
        ):
            # The lines are the last ones of head's output, assuming that the input was longer.
            return replace(
                view, part="some", line_numbers=tuple(range(self.line_count - len(view.lines) + 1, self.line_count + 1))
            )
        return self._invert_line_limit(view, self.line_count, part)

    def _invert_line_limit(self, view: View, limit: int, part: Any) -> View:
        """Return what `view` implies about an input that was cut to `limit` lines, of which it is that `part`."""
        printed_count = len([line for line in view.lines if line.strip()])
        if printed_count > limit:
            view = replace(view, impossibility=f"{self.name} lets through at most {limit} lines, not {printed_count}")
        if view.total_count is not None and view.total_count < limit and not view.filter_patterns:
            if self.single_path:
                return view
            # The input may be complete, but emulators also truncate long output, so that is only assumed.
            return replace(view, part=part, count=None, min_count=view.total_count, is_probably_complete=True)
        return replace(view, part=part, count=None, min_count=0 if view.filter_patterns else view.total_count or 0)

    def parse_output(self, view: View) -> list[Fact]:
        sections: dict[str, list[str]] = {}
        for line in view.lines:
            if match := HEADER.fullmatch(line):
                lines = sections[self.resolve_path(match[1])] = []
            elif sections:
                lines.append(line)
        if not sections:
            return (
                super().parse_output(view)
                if self.max_lines is not None or self.single_path
                else self.parse_multi_file_output(view.as_guess())
            )
        for lines in list(sections.values())[:-1]:
            del lines[len(lines) - (lines[-1:] == [""]) :]
        facts = self.build_listing_facts(
            self.selections, {path: {} for path in sections}, replace(view, lines=(), filter_patterns=())
        )
        return facts + [
            FileContent(path, self.invert_view(replace(view, lines=tuple(lines)))) for path, lines in sections.items()
        ]


class Sort(Filter):
    names = "sort tac shuf"
    options_with_values = "k t o S key field-separator output"

    def parse_options(self) -> None:
        self.removes_duplicates = self.options.has_any("u unique")
        self.output_path = self.options.get_value("o output") if self.name == "sort" else None
        self.may_write = self.is_silent = self.output_path is not None
        self.is_deterministic = self.name != "shuf" and not self.options.has_any("R random-sort")

    def transform_lines(self, lines: list[str]) -> list[str] | None:
        if self.name != "sort" or not self.options.has_only("u o r n"):
            return lines[::-1] if self.name == "tac" else None
        lines = list(dict.fromkeys(lines)) if self.removes_duplicates else lines
        is_numeric = self.options.has_any("n") and all(re.fullmatch(r"\d{1,18}", line) for line in lines)
        ordered: list[str] | None
        if is_numeric:
            ordered = sorted(lines, key=int)
        elif self.options.has_any("n"):
            ordered = None
        else:
            ordered = sort_if_locale_independent(lines)
        return ordered and ordered[:: -1 if self.options.has_any("r") else 1]

    def depends_on_locale(self, lines: list[str] | None) -> bool:
        if self.name != "sort" or self.options.has_any("n h g V numeric-sort human-numeric-sort"):
            return False
        if lines is None:
            return True
        fields = [field for line in lines for field in re.split(r"[\s,:;|]", line) if not field.isdigit()]
        return sort_if_locale_independent(lines) is None or (
            self.options.has_any("k key") and sort_if_locale_independent(fields) is None
        )

    def is_misordered(self, view: View) -> bool:
        if self.name != "sort" or not self.options.has_only("r u n h"):
            return False
        lines = list(view.lines)[:: -1 if self.options.has_any("r") else 1]
        if not self.options.has_any("n h"):
            return sort_if_locale_independent(lines) not in (None, lines)
        # Only plain numbers are checked: the meaning of a comma or a sign depends on the locale.
        matches = list(filter(None, map(SORT_KEY.match, lines)))
        keys = [(" KMGTP".index(match[2] or " ") * self.options.has_any("h"), float(match[1])) for match in matches]
        return len(keys) == len(lines) and keys != sorted(keys)

    def invert_view(self, view: View) -> View:
        view = replace(view, is_ordered=False, part="all" if view.part == "all" else "some", line_numbers=())
        # It ends a file's last line with a newline, so `wc -l` may count one more line than the file has.
        reads_file = bool(self.path_operands or (self.call.stdin and self.call.stdin.source_command.quotes_files))
        is_count_inexact = reads_file and view.count is not None and not view.filter_patterns
        if self.removes_duplicates or is_count_inexact:
            return replace(view, part="some", count=None, min_count=view.total_count or 0)
        return view

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        super().apply_effects(state, outcome)
        if self.output_path and outcome.has_succeeded:
            self.get_writer(state).write_content(
                state.tree.get_node(self.resolve_path(self.output_path), follow=True), self.build_output_blob(state)
            )


class Column(Filter):
    names = "column"
    options_with_values = "s"

    def invert_view(self, view: View) -> View:
        return view.as_guess() if self.options.has_any("s") else view


class Uniq(Filter):
    names = "uniq"
    options_with_values = "w f s"

    def invert_view(self, view: View) -> View:
        lines: list[str] = []
        for line in view.lines:
            count_match = re.fullmatch(r"\s*(\d{1,9}) (.*)", line) if self.options.has_any("c count") else None
            if count_match:
                repeat_count = int(count_match[1])
            elif self.options.has_any("d repeated"):
                repeat_count = 2
            else:
                repeat_count = 1
            lines += [count_match[2] if count_match else line] * min(
                repeat_count, max(MAX_EXPANDED_LINES - len(lines), 1)
            )
        is_complete = (
            view.part == "all"
            and self.options.has_only("c count")
            and self.options.has_any("c count")
            and len(lines) < MAX_EXPANDED_LINES
        )
        min_count = view.count or 0
        return replace(
            view,
            lines=tuple(lines),
            part="all" if is_complete else "some",
            count=None,
            min_count=min_count,
            line_numbers=(),
        )


class NonInvertibleFilter(Filter):
    """A filter with no inverse. Its output is only a guess at its input, which the real run checks."""

    names = "tr rev paste fold fmt expand strings od xxd hexdump base32 base64 iconv comm join bc dc numfmt"
    options_with_values = "w l j N A"

    def parse_options(self) -> None:
        self.reads_bytes = self.name in ("od", "xxd", "hexdump", "base32", "base64") and not self.options.has_any(
            "d r decode"
        )
        if self.name in ("tr", "numfmt"):
            self.path_operands = []

    def depends_on_locale(self, lines: list[str] | None) -> bool:
        return self.name in ("comm", "join") and (lines is None or sort_if_locale_independent(lines) is None)
