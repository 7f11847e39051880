"""The inferred tables and rows of a SQL database, in any dialect."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.tracked_entity import TrackedEntity
from sim2real.replay.resources.sql_parser import TableDefinition

ROW_COUNT_PREFIX = "rows "

type RowValues = dict[str, str | None]
"""The printed value of each known column of a row. None is NULL."""
type Cell = tuple[str, str | None]


def format_count_attribute(condition: str = "") -> str:
    """Return the name of the attribute that holds the number of rows that satisfy `condition`."""
    return ROW_COUNT_PREFIX + condition


@dataclass
class SqlTable:
    entity: TrackedEntity
    """Has the attribute `exists`, and a `format_count_attribute` for each condition that was counted."""
    columns: list[str] = field(default_factory=list)
    column_names: dict[str, str] = field(default_factory=dict)
    """The exact name of each of `columns`, which are lowercase, where a server's statements show it."""
    column_types: dict[str, str] = field(default_factory=dict)
    """The type that a server's statements require of each column."""
    column_definitions: dict[str, str] = field(default_factory=dict)
    """The type and constraints of each column, where a server's client described the table."""
    definition: TableDefinition | None = None
    rows: list[tuple[str, RowValues]] = field(default_factory=list)
    """The initial rows that queries show, each with the condition that selected it."""
    has_all_rows: bool = False
    """`rows` is the table's entire initial content."""
    column_sums: dict[str, str] = field(default_factory=dict)
    """The initial sum of each column for which a query shows it."""
    updated_columns: set[str] = field(default_factory=set)
    change_conditions: list[str] = field(default_factory=list)
    """The condition of each change so far. It is empty for a change that has none."""
    has_inserts: bool = False
    is_altered: bool = False
    inserted_strings: set[str] = field(default_factory=set)
    _row_indexes: dict[frozenset[str], dict[Cell, list[int]]] = field(default_factory=dict)
    """For each set of known columns, the indexes in `rows` of the rows that have each cell."""

    def add_columns(self, columns: Iterable[str]) -> None:
        """Record that the table has `columns`, unless its definition is known."""
        if self.definition is None:
            names = dict.fromkeys(map(str.lower, columns))
            self.columns += [name for name in names if name not in (*self.columns, "null", "rowid")]

    def record_definition(self, definition: TableDefinition) -> None:
        """Record that the table exists, and has `definition` unless that is a contradiction."""
        if self.entity.observe_attribute("exists", True):
            self.definition, self.columns = definition, list(definition.columns)

    def get_initial_counts(self) -> dict[str, int]:
        """Return the initial number of rows that satisfy each counted condition."""
        return {
            name.removeprefix(ROW_COUNT_PREFIX): attribute.value
            for name, attribute in self.entity.initial_values.items()
            if name.startswith(ROW_COUNT_PREFIX)
        }

    def list_counted_conditions(self) -> list[str]:
        """Return the conditions that have an initial or a current row count."""
        names = self.entity.initial_values | self.entity.current_values
        return [name.removeprefix(ROW_COUNT_PREFIX) for name in names if name.startswith(ROW_COUNT_PREFIX)]

    def merge_row(self, condition: str, values: RowValues, *, may_be_new: bool = True) -> None:
        """Merge `values` into the first row that agrees with them. If none does, add a row if `may_be_new`."""
        index = min(self._iter_agreeing_indexes(values), default=len(self.rows))
        if index == len(self.rows):
            if not may_be_new:
                return
            self.rows.append((condition, {}))
        row = self.rows[index][1]
        if not values.keys() <= row.keys():
            row.update(values)
            indexes_by_cell = self._row_indexes.setdefault(frozenset(row), defaultdict(list))
            for cell in row.items():
                indexes_by_cell[cell].append(index)

    def _iter_agreeing_indexes(self, values: RowValues) -> Iterator[int]:
        """Yield the indexes of the rows that share a cell with `values` and differ from them in no known column."""
        for columns, indexes_by_cell in self._row_indexes.items():
            candidates = (indexes_by_cell.get(cell, []) for cell in values.items() if cell[0] in columns)
            for index in min(candidates, key=len, default=[]):
                if all(self.rows[index][1].get(column, value) == value for column, value in values.items()):
                    yield index


@dataclass
class Database:
    context: InferenceContext
    dialect: str
    """The sqlglot dialect of its statements."""
    tables: dict[str, SqlTable] = field(default_factory=dict)
    latest_blob: object = None
    """For a database in a file, the content after the latest write, or None before the first write."""

    def get_table(self, name: str) -> SqlTable:
        """Return the table `name`, without recording that it exists."""
        name = name.lower()
        if name not in self.tables:
            self.tables[name] = SqlTable(TrackedEntity(self.context, f"table {name}"))
        return self.tables[name]
