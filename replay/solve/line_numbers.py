"""Merge the numbered lines of several views of a file, some of which may follow an edit that has no model."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sim2real.replay.model.view import View, normalize_whitespace
from sim2real.replay.shell.patterns import accepts_line

MAX_LINE_NUMBER = 200_000
MAX_SEARCHES = 50
"""The limit on the complete searches that the lines of assumed views are checked against."""


class NumberedLines:
    """The lines of a file by number. Views are added in descending order of priority."""

    def __init__(self, head: Sequence[str]) -> None:
        self.lines = dict(enumerate(head, 1))
        self._searches: list[tuple[View, set[str], set[int]]] = []

    def add_view(self, view: View, *, is_assumed: bool) -> None:
        """Add the numbered lines of `view`. If it `is_assumed`, they are shifted or dropped to fit the earlier ones."""
        rows = list(zip(view.line_numbers, view.lines, strict=False))
        if is_assumed and not all(self._is_consistent(number, line) for number, line in rows):
            offset = self._find_offset(rows)
            rows = [(number + offset, line) for number, line in rows if self._is_consistent(number + offset, line)]
        for number, line in rows:
            if 0 < number < MAX_LINE_NUMBER:
                self.lines.setdefault(number, line)
        if view.is_complete and view.filter_patterns and len(self._searches) < MAX_SEARCHES:
            self._searches.append((view, set(map(normalize_whitespace, view.lines)), {number for number, _ in rows}))

    def _is_consistent(self, number: int, line: str) -> bool:
        """Return whether `line` can have `number`, given the lines and the complete searches so far."""
        text = normalize_whitespace(line)
        if number in self.lines:
            return normalize_whitespace(self.lines[number]) == text
        return not any(
            (numbers or text not in texts) and accepts_line(search.filter_patterns, line)
            for search, texts, numbers in self._searches
        )

    def _find_offset(self, rows: Sequence[tuple[int, str]]) -> int:
        """Return the shift that aligns the most of `rows` with equal lines, or 0 if none has an equal."""
        known_numbers = dict(_iter_unique_lines(list(self.lines.items())))
        offsets = Counter(
            known_numbers[text] - number for text, number in _iter_unique_lines(rows) if text in known_numbers
        )
        return max(offsets, key=lambda offset: (offsets[offset], -abs(offset)), default=0)


def _iter_unique_lines(rows: Sequence[tuple[int, str]]) -> Iterator[tuple[str, int]]:
    """Yield the normalized text and the number of each of `rows` that is not blank and occurs once."""
    texts = [normalize_whitespace(line) for _, line in rows]
    counts = Counter(texts)
    return ((text, number) for text, (number, _) in zip(texts, rows, strict=True) if text and counts[text] == 1)
