"""Formats aligned tables, headings and proportions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text

from sim2real.report.text import format_single_line
from sim2real.schema.proportion import Proportion


@dataclass(frozen=True)
class Table:
    """A table that the terminal, Markdown and the HTML page all show."""

    id: str
    """The `id` of its section in the HTML page."""
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The first cell of each row is untrusted text, already masked and escaped. The others are generated."""
    note: str = ""


def render_titled_table(table: Table) -> Iterator[Text]:
    """Yield the title, the rows and the note of `table` for a terminal."""
    yield render_heading(table.title)
    yield from render_table(table.header, table.rows)
    if table.note:
        yield Text(table.note, "dim")


def render_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[Text]:
    """Yield `header` and `rows` as aligned lines, one per row, without wrapping or truncation."""
    cells = [[format_single_line(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for index, row in enumerate(cells):
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        yield Text("  " + "  ".join(padded).rstrip(), "" if index else "dim")


def render_heading(title: str, annotation: str = "") -> Text:
    """Return `title` in bold after a blank line, followed by `annotation` in parentheses."""
    return Text.assemble((f"\n{format_single_line(title)}", "bold"), (f" ({annotation})" if annotation else "", "dim"))


def format_with_interval(proportion: Proportion | None) -> str:
    """Return the count, percentage and 95% interval, then any undecided count: `31/40 78% (60-89), 2 undecided`."""
    if not proportion or proportion.share is None or not proportion.interval:
        return "-"
    low, high = proportion.interval
    undecided = f", {proportion.undecided:,} undecided" if proportion.undecided else ""
    counts = f"{proportion.count:,}/{proportion.total:,}"
    return f"{counts} {proportion.share:.0%} ({100 * low:.0f}-{100 * high:.0f}){undecided}"


def format_with_error(proportion: Proportion) -> str:
    """Return the percentage and its standard error: `72.5% ± 7.1`."""
    if proportion.share is None:
        return "undefined"
    return f"{proportion.share:.1%}" + (
        "" if proportion.standard_error is None else f" ± {100 * proportion.standard_error:.1f}"
    )
