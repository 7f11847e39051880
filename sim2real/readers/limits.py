"""Input size limits. Each is far above realistic inputs, and prevents a small file from exhausting memory."""

from typing import IO

MAX_BYTES = 128 * 2**20
"""The maximum size of one record, or of a file that is not streamed. A streamed file may have any size."""
MAX_VALUES = 3_000_000
MAX_DEPTH = 100
MAX_STEPS = 100_000
MAX_LINES = 2_000_000
ITEM_COST = 64
"""The fixed cost of one message or line in an `ExpansionBudget`, in addition to its text."""


class FormatError(ValueError):
    """A file or record is invalid. The caller that catches this adds the file name and the record's index."""


def build_size_error() -> FormatError:
    return FormatError(f"larger than the limit of {MAX_BYTES >> 20} MiB")


def build_step_count_error() -> FormatError:
    return FormatError(f"has more than the limit of {MAX_STEPS:,} steps")


def build_line_count_error() -> FormatError:
    return FormatError(f"has more than the limit of {MAX_LINES:,} lines")


def read_limited(file: IO[bytes]) -> bytes:
    """Return all the bytes of `file`. Raise `FormatError` if there are more than `MAX_BYTES`."""
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise build_size_error()
    return data


class ExpansionBudget:
    """Limits the expanded size of a record whose parts can be referenced repeatedly to `multiplier * MAX_BYTES`."""

    def __init__(self, multiplier: int = 1) -> None:
        self._remaining = self._limit = multiplier * MAX_BYTES

    def consume(self, character_count: int) -> None:
        """Subtract `character_count` from the budget. Raise `FormatError` if it is exhausted."""
        self._remaining -= character_count
        if self._remaining < 0:
            raise FormatError(f"expands to more than the limit of {self._limit >> 20} MiB")
