"""Views: the partial information that an output gives about a stream of lines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sim2real.replay.shell.patterns import Pattern, accepts_line

Part = Literal["all", "head", "tail", "some"]


def normalize_whitespace(line: str) -> str:
    return " ".join(line.split())


def subtract_lines(lines: Sequence[str], lines_to_remove: Sequence[str]) -> tuple[list[str], Counter[str]]:
    """Remove the first occurrence of each of `lines_to_remove` from `lines`, ignoring differences in white space.

    Return the remaining lines, and the counts of the lines to remove that did not occur.
    """
    unmatched_counts, kept = Counter(map(normalize_whitespace, lines_to_remove)), []
    for line in lines:
        if unmatched_counts[key := normalize_whitespace(line)]:
            unmatched_counts[key] -= 1
        else:
            kept.append(line)
    return kept, unmatched_counts


@dataclass(frozen=True)
class View:
    """What an output shows of a stream: `lines` are the given `part` of the lines that pass `filter_patterns`.

    A filter's `invert_view` maps a view of its output to a view of its input.
    """

    lines: tuple[str, ...] = ()
    part: Part = "all"
    filter_patterns: tuple[Pattern, ...] = ()
    is_ordered: bool = True
    count: int | None = None
    """How many lines pass `filter_patterns`, where the output is that number."""
    min_count: int = 0
    is_probably_complete: bool = False
    """It has fewer lines than a limit allows, so a real tool showed them all."""
    is_abbreviated: bool = False
    """An ellipsis replaces some of its lines."""
    line_numbers: tuple[int, ...] = ()
    """The line number of each of `lines`, from 1."""
    is_at_end: bool = False
    """The last of `lines` is probably the last of the stream, because a range of `line_numbers` stops short."""
    is_exact: bool = True
    """False where `lines` are only a guess at what would give the output."""
    document: Any = None
    """Part of the JSON value that the stream holds, or with `is_whole_document` all of it."""
    is_whole_document: bool = False
    impossibility: str | None = None
    """The reason that no stream could produce the output, if there is one."""

    @property
    def is_complete(self) -> bool:
        """Whether it shows every line that passes `filter_patterns`."""
        return self.part == "all" and self.is_exact

    @property
    def total_count(self) -> int | None:
        """The number of lines that pass `filter_patterns`, or None if unknown."""
        return len(self.lines) if self.is_complete else self.count

    def as_guess(self) -> View:
        """Return a view of the same lines that is neither exact nor complete."""
        return replace(self, part="some", is_exact=False, line_numbers=())

    def as_prefix(self) -> View:
        """Return what it still shows of the stream once more lines have been appended."""
        part: Part = "head" if self.part in ("all", "head") else "some"
        return replace(
            self, part=part, count=None, min_count=self.total_count or self.min_count, is_probably_complete=False
        )

    def without_lines(self) -> View:
        """Return a view that keeps only whether there was output, for a filter that cannot be inverted."""
        has_output = self.min_count or self.count or any(line.strip() not in ("", "0") for line in self.lines)
        return View(part="some", is_exact=False, min_count=int(bool(has_output)), impossibility=self.impossibility)

    def find_difference(self, text: list[str]) -> str | None:
        """Return how this view contradicts a stream whose lines are `text`, or None if it does not."""
        results = [accepts_line(self.filter_patterns, line) for line in text]
        if not self.is_exact or None in results:
            return None
        matching_lines = [
            normalize_whitespace(line) for line, is_accepted in zip(text, results, strict=True) if is_accepted
        ]
        if self.count is not None and not len(matching_lines) - (not self.filter_patterns) <= self.count <= len(
            matching_lines
        ):
            # One fewer is what `wc -l` counts when the last line has no newline.
            return f"{len(matching_lines)} {'matching ' if self.filter_patterns else ''}lines, not {self.count}"
        if self.min_count > len(matching_lines):
            return (
                "no matching line"
                if self.filter_patterns and not matching_lines
                else f"only {len(matching_lines)} lines"
            )
        return self._find_line_difference(matching_lines)

    def _find_line_difference(self, matching_lines: list[str]) -> str | None:
        """Return a description of a line that `lines` adds to or omits from `matching_lines`, or None."""
        shown_counts = Counter(normalize_whitespace(line) for line in self.lines if line.strip())
        if self.is_ordered and self.part in ("head", "tail"):
            matching_lines = [line for line in matching_lines if line]
            matching_lines = (
                matching_lines[: shown_counts.total()]
                if self.part == "head"
                else matching_lines[max(len(matching_lines) - shown_counts.total(), 0) :]
            )
        expected_counts = Counter(filter(None, matching_lines))
        if extra := shown_counts - expected_counts:
            return f"no line {next(iter(extra))[:80]!r}"
        if self.part == "all" and (missing := expected_counts - shown_counts):
            return f"the line {next(iter(missing))[:80]!r}"
        return None
