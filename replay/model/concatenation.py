"""Divide the output of `cat` among the files that it concatenated."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from sim2real.replay.shell.output_lines import split_lines


def split_concatenation(lines: Sequence[str], sizes: Sequence[int | None]) -> list[list[str]] | None:
    """Return the lines of each file, given its size in bytes if known, or None if nothing marks the boundaries."""
    return _split_by_size(lines, sizes) or _split_by_first_line(lines, len(sizes))


def _split_by_size(lines: Sequence[str], sizes: Sequence[int | None]) -> list[list[str]] | None:
    """Split where `sizes` say. One size may be unknown. Otherwise they must add up to the length of `lines`."""
    data = "".join(f"{line}\n" for line in lines).encode(errors="replace")
    remaining_size = len(data) - sum(filter(None, sizes))
    # The last file may lack its final newline.
    is_total_right = remaining_size in (0, 1) if None not in sizes else remaining_size > 0
    if sizes.count(None) > 1 or not is_total_right:
        return None
    offsets = [0, *accumulate(remaining_size if size is None else size for size in sizes)]
    if None in sizes and any(data[offset - 1 : offset] != b"\n" for offset in offsets if offset):
        return None
    return [split_lines(data[start:end].decode(errors="replace")) for start, end in pairwise(offsets)]


def _split_by_first_line(lines: Sequence[str], file_count: int) -> list[list[str]] | None:
    """Split before each repetition of the first line, such as a CSV header, if there is one for each file."""
    starts = [index for index, line in enumerate(lines) if line == lines[0] and line.strip()]
    if len(starts) != file_count:
        return None
    return [list(lines[start:end]) for start, end in pairwise([*starts, len(lines)])]
