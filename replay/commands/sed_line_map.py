"""The correspondence between the line numbers of a sed script's input and those of its output."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from sim2real.replay.commands.sed_script import LAST_LINE, Edit, OutputLine, apply_edits


class _Interval(NamedTuple):
    """Consecutive input lines, each of which produces output like `output_lines`."""

    input_numbers: range
    first_output_number: int
    output_lines: list[OutputLine]


class LineMap:
    """Maps line numbers across `edits`, for a text of which only `known_lines` are known, by number.

    A line that is not known is assumed to match no pattern, so the numbers serve the seed and prove nothing.
    """

    def __init__(self, edits: Sequence[Edit], known_lines: Mapping[int, str], *, is_quiet: bool) -> None:
        self._known_outputs = {
            number: output_lines
            for number, line in known_lines.items()
            if 0 < number <= LAST_LINE
            and (output_lines := apply_edits(edits, number, line, is_quiet=is_quiet)) is not None
        }
        self.unlocated_edits = [
            edit
            for edit in edits
            if edit.text and edit.address and not any(map(edit.address.accepts_line, known_lines.values()))
        ]
        """The edits that add text at a pattern which no known line matches."""
        bounds = {1, LAST_LINE + 1}
        for span in filter(None, (edit.span for edit in edits)):
            bounds |= {span.start, span.stop - 1, span.stop}
        for number, output_lines in self._known_outputs.items():
            if is_quiet or len(output_lines) != 1 or output_lines[0].is_added:
                bounds |= {number, number + 1}
        self._intervals: list[_Interval] = []
        output_number = 1
        for start, stop in pairwise(sorted(bounds - {0})):
            lines = self._known_outputs.get(start) if stop == start + 1 else None
            if lines is None:
                lines = apply_edits(edits, start, None, is_quiet=is_quiet) or []
            if lines:
                self._intervals.append(_Interval(range(start, stop), output_number, lines))
                output_number += (stop - start) * len(lines)

    def find_input_number(self, output_number: int) -> int | None:
        """Return the number of the input line that became `output_number`, or None if the script added that line."""
        index = bisect_right(self._intervals, output_number, key=lambda interval: interval.first_output_number)
        if not index:
            return None
        input_numbers, first_output_number, output_lines = self._intervals[index - 1]
        offset, position = divmod(output_number - first_output_number, len(output_lines))
        return None if offset >= len(input_numbers) or output_lines[position].is_added else input_numbers[offset]

    def compute_output_lines(self) -> dict[int, str]:
        """Return the lines of the output that are known, by number."""
        lines: dict[int, str] = {}
        for input_numbers, first_output_number, output_lines in self._intervals:
            if len(input_numbers) == 1:
                numbered_lines = enumerate(output_lines, first_output_number)
                lines |= {number: line.text for number, line in numbered_lines if line.text is not None}
        for number, known_output in self._known_outputs.items():
            if known_output:
                index = bisect_right(self._intervals, number, key=lambda interval: interval.input_numbers.start)
                input_numbers, first_output_number, output_lines = self._intervals[index - 1]
                first_number = first_output_number + (number - input_numbers.start) * len(output_lines)
                lines |= {first_number + offset: line.text or "" for offset, line in enumerate(known_output)}
        return lines
