"""Detects secret columns in delimited files, the tables that database clients print, and SQL statements."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

from sim2real.secret_detection.names import Sensitivity, classify_name, lower_ascii
from sim2real.secret_detection.values import Span, is_secret_value

MAX_HEADER_LENGTH = 1000

_LINE = re.compile(r"[^\n]*+\n?")
_HEADER_TRIGGER = re.compile("pass|pw|secret|token|key")
_LABEL = re.compile(r"[A-Za-z_#][\w.-]{0,40}(?: [\w.-]{1,20}){0,2}")
_BORDER = re.compile(r"[-+=|:\s─┼├┤┌┐└┘┬┴]++")
_CELL_PATTERNS = {
    **{
        delimiter: re.compile(rf'(?:^|{re.escape(delimiter)}) *+(?:"((?:[^"]|"")*+)"|([^{delimiter}]*+))')
        for delimiter in ("|", "│", "\t", ",", ";", ":")
    },
    "  ": re.compile(r"(\S++(?: \S++)*+)"),
}
_COLUMN_LIST = r"\((?P<columns>[^()]{1,1000}+)\)"
_INSERT = re.compile(
    rf"\bINSERT INTO [^\s(]{{1,200}}+\s*+{_COLUMN_LIST}\s*+VALUES\s*+"
    r"(?P<rows>(?:\((?:'(?:[^']|'')*+'|\([^()]{0,200}+\)|[^'()])*+\)[,\s]*+)++)",
    re.IGNORECASE,
)
_SQL_VALUE = re.compile(r"'((?:[^']|'')*+)'|[^\s,'()]++(?:\([^()]{0,200}+\))?")
_COPY = re.compile(rf"\bCOPY \S{{1,200}}+ {_COLUMN_LIST} FROM stdin;\n(?P<rows>(?:[^\n\t]*+\t[^\n]*+\n?)++)")
_SELECT = re.compile(r"\bSELECT\s++(?P<columns>[\w\s,.`]{1,300}?)\s++FROM\b", re.IGNORECASE)
_EXPANDED_ROW = re.compile(r"^(\w++) ++\| ([^\r\n]++)", re.MULTILINE)


@dataclass(frozen=True)
class Table:
    delimiter: str
    columns: Sequence[Sensitivity]

    def find_row_secrets(self, cells: Sequence[Span], text: str) -> Iterator[Span]:
        for (start, end), sensitivity in zip(cells, self.columns, strict=False):
            if is_secret_value(text[start:end], sensitivity):
                yield start, end


def find_table_secrets(text: str) -> Iterator[Span]:
    """Yield the span of each cell in `text` whose column has a secret name."""
    yield from _find_below_headers(text)
    if "insert into" in text.lower():
        yield from _find_inserted_secrets(text)
    if "FROM stdin" in text:
        for statement in _COPY.finditer(text):
            table = Table("\t", _classify_columns(statement["columns"].split(",")))
            yield from _find_in_rows(text, table, statement.span("rows"))
    if "-[ RECORD" in text:
        yield from (
            row.span(2) for row in _EXPANDED_ROW.finditer(text) if is_secret_value(row[2], classify_name(row[1]))
        )


def _find_inserted_secrets(text: str) -> Iterator[Span]:
    for statement in _INSERT.finditer(text):
        values = _SQL_VALUE.finditer(text, *statement.span("rows"))
        for value, sensitivity in zip(values, cycle(_classify_columns(statement["columns"].split(",")))):
            if value[1] and is_secret_value(value[1], sensitivity):
                yield value.span(1)


def find_query_secrets(command: str, output: str) -> Iterator[Span]:
    """Yield the secret cells of `output`, taking the column names from the SELECT in `command`."""
    if query := _SELECT.search(command):
        columns = _classify_columns(query["columns"].split(","))
        if Sensitivity.CERTAIN in columns:
            for delimiter in ("|", "\t", ","):
                for start, end in _find_in_rows(output, Table(delimiter, columns), (0, len(output))):
                    is_message = len(columns) == 1 and " " in output[start:end]
                    if not is_message and output[start:end].lower() not in query["columns"].lower():
                        yield start, end


def _classify_columns(labels: Iterable[str]) -> list[Sensitivity]:
    return [classify_name(label.strip()) for label in labels]


def _split_cells(text: str, line: Span, delimiter: str) -> list[Span]:
    """Return the span of each cell in `line`, without quotes and padding."""
    row = text[line[0] : line[1]].rstrip("\r\n")
    cells = []
    for cell in _CELL_PATTERNS[delimiter].finditer(row):
        group = cell.lastindex or 0
        start = line[0] + cell.start(group)
        cells.append((start, start + len(cell[group].rstrip())))
    return cells


def _find_in_rows(text: str, table: Table, rows: Span) -> Iterator[Span]:
    for line in _LINE.finditer(text, *rows):
        cells = _split_cells(text, line.span(), table.delimiter)
        if len(cells) == len(table.columns) and not _BORDER.fullmatch(line[0]):
            yield from table.find_row_secrets(cells, text)


def _find_below_headers(text: str) -> Iterator[Span]:
    lowered, position = lower_ascii(text), 0
    while trigger := _HEADER_TRIGGER.search(lowered, position):
        start = text.rfind("\n", 0, trigger.start()) + 1
        position = text.find("\n", trigger.end()) + 1 or len(text)
        table = _parse_header(text, (start, position)) if position - start <= MAX_HEADER_LENGTH else None
        if not table:
            continue
        for line in _LINE.finditer(text, position):
            if line[0].strip() and _BORDER.fullmatch(line[0]):
                continue
            cells = _split_cells(text, line.span(), table.delimiter)
            is_ragged_row = len(cells) > 1 and table.delimiter in (",", "\t", "|")
            if len(cells) != len(table.columns) and not is_ragged_row:
                break
            yield from table.find_row_secrets(cells, text)
            position = line.end()


def _find_previous_row(text: str, start: int) -> Span:
    """Return the line before the one at `start`, or the line before that if a border lies between them."""
    line = text.rfind("\n", 0, max(start - 1, 0)) + 1, start
    if _BORDER.fullmatch(text, *line):
        return text.rfind("\n", 0, max(line[0] - 1, 0)) + 1, line[0]
    return line


def _parse_header(text: str, line: Span) -> Table | None:
    """Return the table that `line` is the header of, if it has a secret column."""
    row = text[line[0] : line[1]].strip()
    delimiter = next((delimiter for delimiter in _CELL_PATTERNS if delimiter in row), None)
    if delimiter is None or (delimiter == ":" and ": " in row):
        return None
    labels = [text[start:end] for start, end in _split_cells(text, line, delimiter)]
    inner_labels = labels[1:-1] if delimiter in "|│" and row.startswith(delimiter) else labels
    if not all(_LABEL.fullmatch(label) for label in inner_labels):
        return None
    if len(_split_cells(text, _find_previous_row(text, line[0]), delimiter)) == len(labels):
        return None  # A row of another table, such as the description of a column named `password`.
    columns = _classify_columns(labels)
    return Table(delimiter, columns) if set(columns) != {Sensitivity.NONE} else None
