"""Generate the SQLite script that builds the initial state of a `Database`."""

from sim2real.replay.resources.database import Database, SqlTable
from sim2real.replay.resources.sql import NUMBER
from sim2real.replay.resources.sql_parser import Comparison, parse_comparisons

MAX_GENERATED_ROWS = 2_000_000
EMPTY_DATABASE_SCRIPT = "PRAGMA user_version = 1;\n"
RESERVED_NAMES = frozenset(
    {"add", "all", "case", "check", "default", "from", "group", "in", "index", "limit", "order", "references"}
    | {"select", "set", "table", "to", "transaction", "unique", "update", "values", "when", "where"}
)
"""The keywords that are plausible as column names, and must then be quoted."""


def build_sqlite_script(database: Database) -> str:
    """Return the statements that create each initial table, with its shown rows and rows for its counts and sums."""
    statements = []
    for name, table in database.tables.items():
        if table.entity.get_initial_value("exists"):
            statements += _TableScript(name, table, database.dialect).build_statements()
    return "".join(f"{statement};\n" for statement in statements) or EMPTY_DATABASE_SCRIPT


class _TableScript:
    """Builds the statements for one table. In their value expressions, `n` is the row number."""

    def __init__(self, name: str, table: SqlTable, dialect: str) -> None:
        self._name = _quote_name(name)
        self._table = table
        self._dialect = dialect
        self._columns = table.columns or ["id"]
        self._row_count = 0
        self._default_values: dict[str, str] = {}
        if definition := table.definition:
            columns = self._columns[1:] if definition.has_primary_key else self._columns
            required_columns = [column for column in columns if column in definition.required_columns]
            self._default_values = {column: f"{_format_value(column + '-')} || n" for column in required_columns}

    def build_statements(self) -> list[str]:
        table = self._table
        default_definition = f"CREATE TABLE {self._name} ({', '.join(map(_format_column, self._columns))})"
        statements = [table.definition.sql if table.definition else default_definition]
        for condition, row in table.rows:
            shown_values = {column: _format_value(value) for column, value in row.items()}
            statements.append(self._build_insert(self._choose_values(condition) | shown_values, 1))
        if not table.has_all_rows:
            statements += self._build_count_inserts()
            for column, total in table.column_sums.items():
                statements += self._build_sum_updates(_format_column(column), _format_value(total))
        return statements

    def _choose_values(self, condition: str) -> dict[str, str]:
        """Return an expression for each column that `condition` tests, such that the row satisfies it."""
        return {item.column: _choose_value(item) for item in parse_comparisons(condition, self._dialect)}

    def _build_insert(self, values: dict[str, str], row_count: int) -> str:
        values = {column: value for column, value in (self._default_values | values).items() if column in self._columns}
        values = values or {self._columns[0]: "NULL"}
        first_number, self._row_count = self._row_count + 1, self._row_count + row_count
        return (
            f"WITH RECURSIVE r(n) AS (SELECT {first_number} UNION ALL SELECT n + 1 FROM r WHERE n < {self._row_count}) "
            f"INSERT INTO {self._name} ({', '.join(map(_format_column, values))}) "
            f"SELECT {', '.join(values.values())} FROM r"
        )

    def _build_count_inserts(self) -> list[str]:
        """Return inserts that reach each recorded count, and give each change at least one row to affect."""
        counts, statements = self._table.get_initial_counts(), []
        for condition in dict.fromkeys([*counts, *self._table.change_conditions]):
            if condition and (count := counts.get(condition, 1)):
                statements.append(self._build_insert_up_to(condition, count))
        if total := counts.get("", 0 if self._row_count else 1):
            statements.append(self._build_insert_up_to("", total))
        return statements

    def _build_insert_up_to(self, condition: str, count: int) -> str:
        """Return an insert after which `count` rows satisfy `condition`. SQLite counts those that already do."""
        count = min(count, MAX_GENERATED_ROWS)
        where = f" WHERE {condition}" if condition else ""
        insert = self._build_insert(self._choose_values(condition), count)
        return f"{insert} LIMIT max({count} - (SELECT count(*) FROM {self._name}{where}), 0)"

    def _build_sum_updates(self, column: str, total: str) -> list[str]:
        """Return updates that divide the rest of `total` among the NULL cells, with the remainder in the last row."""
        name = self._name
        rest = f"({total} - (SELECT coalesce(sum({column}), 0) FROM {name}))"
        is_null = f"WHERE {column} IS NULL"
        return [
            f"UPDATE {name} SET {column} = (SELECT {rest} / count(*) FROM {name} {is_null}) {is_null}",
            f"UPDATE {name} SET {column} = {column} + {rest} WHERE rowid = (SELECT max(rowid) FROM {name})",
        ]


def _choose_value(comparison: Comparison) -> str:
    """Return an expression that satisfies `comparison`. A non-numeric bound is taken to be a date."""
    value = comparison.value
    is_numeric = not value.strip("-.0123456789")
    match comparison.operator:
        case "like":
            return value.replace("%", "' || n || '", 1).replace("%", "")
        case "!=":
            return "'other'"
        case "<":
            return f"{value} - 1" if is_numeric else "'1999-01-01'"
        case ">":
            return f"{value} + 1" if is_numeric else "'2999-01-01'"
    return value


def _format_value(value: str | None) -> str:
    if value is None:
        return "NULL"
    return value if NUMBER.fullmatch(value) else "'" + value.replace("'", "''") + "'"


def _format_column(name: str) -> str:
    return name if name.isidentifier() and name not in RESERVED_NAMES else _quote_name(name)


def _quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
