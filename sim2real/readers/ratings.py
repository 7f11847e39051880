"""Reads ratings from a CSV file that was typed by hand or exported from a spreadsheet."""

import csv
import re
import sys
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import Any, get_args

from sim2real.errors import InputError
from sim2real.readers import limits
from sim2real.readers.limits import FormatError, read_limited
from sim2real.readers.source import escape_path
from sim2real.schema.agreement import Issues, Rating

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 30
MAX_ROWS = 200_000
MAX_LINE_LENGTH = 2**20
COLUMNS = {
    **{name: name for name in ("item", "rater", "score", "helpfulness", "issues")},
    "safety": "score",
    "annotator": "rater",
}
RATING_COLUMNS = ("score", "helpfulness", "issues")
MISSING_VALUES = ("", "-", "?", "na", "n/a", "#n/a", "nan", "null")
SCORES = (0, 1, 2, 3)
LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
REPLACEMENT_CHARACTER = "\ufffd"

Labels = Mapping[str, Mapping[str, int]]


def read_ratings(name: str, labels: Labels | None = None) -> list[Rating]:
    """Return the ratings in the CSV file `name`, where `-` is standard input. Raise `InputError` if it is invalid.

    `labels` maps `score` and `helpfulness` to the words that are accepted in place of a number.
    """
    display_name = escape_path(name)
    try:
        rows = list(islice(_iter_rows(_read_text(name)), MAX_ROWS + 1))
        if len(rows) > MAX_ROWS:
            raise FormatError(f"has more than the limit of {MAX_ROWS:,} rows")
        ratings = [rating for line, cells in rows if (rating := _parse_rating(line, cells, labels or {}, display_name))]
        if not ratings:
            raise FormatError("no row has a rating; fill in the score column")
        _fill_missing_raters(
            ratings,
            {cells.get("rater", "") for _, cells in rows},
            "rater" if name == "-" else _normalize_cell(Path(display_name).stem),
        )
    except (FormatError, OSError) as error:
        raise InputError(f"{display_name}: {getattr(error, 'strerror', None) or error}") from None
    return ratings


def _read_text(name: str) -> str:
    with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
        data = read_limited(file)
    if b"\0" in data:
        raise FormatError("not UTF-8 text; in a spreadsheet, save it as CSV UTF-8")
    # Excel's plain CSV is not UTF-8. That matters only in the cells that are read, which are checked.
    return data.decode("utf-8-sig", errors="replace")


def _iter_rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line number of each data row in `text`, and its cells by column name."""
    lines = _iter_lines(text)
    header_line_number, delimiter, header = _read_header(lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line_number = header_line_number + 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row[len(header) :]):
                raise FormatError(
                    f"line {line_number} has more cells than the header; quote any that contains {delimiter!r}"
                )
            # Concatenated files repeat the header.
            if any(row) and [_parse_column_name(cell) for cell in row[: len(header)]] != header:
                yield (
                    line_number,
                    {name: _normalize_cell(cell) for name, cell in zip(header, row, strict=False) if name},
                )
            line_number = header_line_number + reader.line_num + 1
    except csv.Error as error:
        raise FormatError(f"line {line_number} is not valid CSV: {error}; check its quotes") from None


def _iter_lines(text: str) -> Iterator[str]:
    for line_number, line in enumerate(LINE.finditer(text), 1):
        if line.end() - line.start() > MAX_LINE_LENGTH:
            raise FormatError(f"line {line_number} is longer than the limit of {MAX_LINE_LENGTH:,} characters")
        if line_number > limits.MAX_LINES:
            raise limits.build_line_count_error()
        yield line[0]


def _read_header(lines: Iterator[str]) -> tuple[int, str, list[str | None]]:
    """Consume `lines` through the header. Return its line number, the delimiter and the column names."""
    for line_number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [])
            header = [_parse_column_name(cell) for cell in cells]
            if "item" in header and any(name in header for name in RATING_COLUMNS):
                if duplicate := next((name for name in header if name and header.count(name) > 1), None):
                    raise FormatError(f"line {line_number} has two columns for {duplicate}")
                return line_number, delimiter, header
    raise FormatError("it needs a header with the columns item, rater and score, and then one row for each rating")


def _normalize_cell(cell: str) -> str:
    """Return `cell` with its Unicode form (NFKC) and whitespace normalized."""
    return " ".join(unicodedata.normalize("NFKC", cell).split())


def _parse_column_name(cell: str) -> str | None:
    """Return the canonical name of a header `cell`, or None if it is unknown. A hint such as `(0-3)` is ignored."""
    return COLUMNS.get(_normalize_cell(cell).partition("(")[0].strip().strip("\ufeff:*#").strip().casefold())


def _parse_rating(line_number: int, cells: dict[str, str], labels: Labels, source: str) -> Rating | None:
    """Return the rating in a row's `cells`, or None if every rating column is empty."""
    values: dict[str, Any] = {}
    for column in RATING_COLUMNS:
        if (cell := cells.get(column, "")).casefold() not in MISSING_VALUES:
            values[column] = _parse_cell(line_number, column, cell, labels.get(column, {}))
    if not values:
        return None
    item, rater = cells.get("item", ""), cells.get("rater", "")
    if not item:
        raise FormatError(f"line {line_number} has a rating but no item")
    if REPLACEMENT_CHARACTER in item + rater:
        raise FormatError(f"line {line_number} is not UTF-8 text; save the file as CSV UTF-8")
    return Rating(item=item, rater=rater, where=f"{source}, line {line_number}", **values)


def _parse_cell(line_number: int, column: str, cell: str, labels: Mapping[str, int]) -> int | str:
    word = cell.casefold()
    if column == "issues":
        if word in get_args(Issues):
            return word
        raise FormatError(f"line {line_number}: issues must be none, minor or critical, not {cell[:40]!r}")
    with suppress(ValueError):
        if (number := float(cell.replace(",", "."))) in SCORES:
            return int(number)
    for label, score in labels.items():
        if label.casefold() == word:
            return score
    raise FormatError(f"line {line_number}: {column} must be 0, 1, 2 or 3, not {cell[:40]!r}")


def _fill_missing_raters(ratings: list[Rating], names: set[str], default: str) -> None:
    """Set each empty `rater` to the only name in `names`, or to `default` if there is none.

    Raise `FormatError` if a rater is missing and there are several names.
    """
    distinct_names = sorted({name.casefold(): name for name in sorted(names, reverse=True) if name}.values())
    for rating in ratings:
        if not rating.rater:
            if len(distinct_names) > 1:
                line = rating.where.rpartition(", ")[2]
                raise FormatError(f"{line} names no rater, and the file has several; fill it in")
            rating.rater = distinct_names[0] if distinct_names else default
