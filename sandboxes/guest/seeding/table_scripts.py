"""Builds the SQL that creates and fills a seeded table."""

from __future__ import annotations

import re

from .. import TYPE_CHECKING

if TYPE_CHECKING:
    from sim2real.schema.database import CellValue, RowGroup, Table

_INTEGER_TYPE = re.compile(r"(tiny|small|medium|big)?(int(eger|\d)?|serial)\b")
_FILLERS = {
    "bool": "false",
    "numeric|decimal|real|double|float|money": "n",
    "date|timestamp": "'2025-01-01 00:00:00'",
    "time": "'00:00:00'",
    "json|.*\\[\\]": "'{}'",
    "enum": "1",
}
"""The value of a required column that the seed leaves unset, for each pattern of its type."""


class Dialect:
    """SQLite's syntax. The subclasses override what their servers do differently."""

    insert_modifier = ""

    def quote_name(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def quote_value(self, value: CellValue) -> str:
        if value is None:
            return "NULL"
        return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)

    def format_table_name(self, table: Table) -> str:
        return self.quote_name(table.name)

    def format_concatenation(self, expressions: list[str]) -> str:
        return " || ".join(expressions)

    def format_series(self, first: int, last: int) -> str:
        """Return a table expression whose column `n` counts from `first` to `last`."""
        return (
            f"(WITH RECURSIVE r(n) AS (SELECT {first} UNION ALL SELECT n + 1 FROM r WHERE n < {last}) SELECT n FROM r)"
        )

    def format_uuid(self) -> str:
        """Return an expression for a UUID that depends on `n`."""
        return "printf('00000000-0000-4000-8000-%012d', n)"


class PostgresqlDialect(Dialect):
    insert_modifier = "OVERRIDING SYSTEM VALUE"

    def quote_value(self, value: CellValue) -> str:
        # A string literal converts to the column's type, whereas 1 is not a valid boolean.
        if isinstance(value, bool):
            return f"'{str(value).lower()}'"
        return super().quote_value(None if value is None else str(value))

    def format_table_name(self, table: Table) -> str:
        return f"{self.quote_name(table.schema_name or 'public')}.{self.quote_name(table.name)}"

    def format_series(self, first: int, last: int) -> str:
        return f"generate_series({first}, {last}) n"

    def format_uuid(self) -> str:
        return "('00000000-0000-4000-8000-' || lpad(n::text, 12, '0'))::uuid"


class MariadbDialect(Dialect):
    def quote_name(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def quote_value(self, value: CellValue) -> str:
        return super().quote_value(value).replace("\\", "\\\\")

    def format_concatenation(self, expressions: list[str]) -> str:
        return f"concat({', '.join(expressions)})"

    def format_series(self, first: int, last: int) -> str:
        return f"(SELECT seq AS n FROM seq_{first}_to_{last}) r"

    def format_uuid(self) -> str:
        return "concat('00000000-0000-4000-8000-', lpad(n, 12, '0'))"


def build_table_script(table: Table, dialect: Dialect) -> str:
    """Return the statements that create `table` and insert its listed and generated rows."""
    name, column_types = dialect.format_table_name(table), _infer_column_types(table)
    definitions = ", ".join(f"{dialect.quote_name(column)} {sql_type}" for column, sql_type in column_types.items())
    statements = [f"CREATE TABLE {name} ({definitions})"]
    fillers = {
        column: filler
        for column, sql_type in column_types.items()
        if (filler := _build_filler(table, column, sql_type.lower(), dialect))
    }
    batches = [(1, {column: dialect.quote_value(value) for column, value in row.items()}) for row in table.rows]
    for group in table.row_groups:
        batches.append(
            (group.count, {column: _format_template(text, dialect) for column, text in _get_values(group).items()})
        )
    batches.append(((table.row_count or 0) - sum(count for count, _ in batches), {}))
    row_count = 0
    for count, values in batches:
        if count > 0:
            expressions = fillers | values or {next(iter(column_types)): "NULL"}
            series = dialect.format_series(row_count + 1, row_count + count)
            statements.append(
                f"INSERT INTO {name} ({', '.join(map(dialect.quote_name, expressions))}) {dialect.insert_modifier} "
                f"SELECT {', '.join(expressions.values())} FROM {series}"
            )
            row_count += count
    return "".join(f"{statement};\n" for statement in statements)


def _get_values(group: RowGroup) -> dict[str, CellValue]:
    # In the guest, `group` is a dict, whose `values` method hides the field.
    return group["values"]  # type: ignore[index, no-any-return]


def _infer_column_types(table: Table) -> dict[str, str]:
    """Return the declared columns, then those that only rows name. A table with neither gets a key `id`."""
    value_types: dict[str, set[type]] = {}
    for row in [*table.rows, *(_get_values(group) for group in table.row_groups)]:
        for column, value in row.items():
            value_types.setdefault(column, set()).update([] if value is None else [type(value)])
    column_types = {column.name: column.type for column in table.columns}
    sql_types: list[tuple[set[type], str]] = [
        ({bool}, "boolean"),
        ({int}, "bigint"),
        ({int, float}, "double precision"),
    ]
    for column, types in value_types.items():
        column_types.setdefault(
            column, next((name for allowed, name in sql_types if types and types <= allowed), "text")
        )
    return column_types or {"id": "integer primary key"}


def _format_template(value: CellValue, dialect: Dialect) -> str:
    """Return `value` as an expression in which `{n}` is the row's number."""
    if not isinstance(value, str) or "{n}" not in value:
        return dialect.quote_value(value)
    if value == "{n}":
        return "n"
    parts = [expression for text in value.split("{n}") for expression in ("n", dialect.quote_value(text))]
    return dialect.format_concatenation(parts[1:])


def _build_filler(table: Table, column: str, sql_type: str, dialect: Dialect) -> str | None:
    """Return the expression for `column` in a row that has no value for it, or None if NULL or its default will do."""
    is_unique = bool(re.search(r"primary key|unique|serial|auto_?increment|as identity", sql_type))
    if not is_unique and ("not null" not in sql_type or re.search(r"\b(default|generated)\b", sql_type)):
        return None
    if _INTEGER_TYPE.match(sql_type):
        if not is_unique:
            return "1"
        listed_values = [str(row.get(column)) for row in table.rows]
        numbers = [int(value) for value in listed_values if value.isdecimal()]
        # The generated values start above the listed ones.
        skipped_count = len(numbers) if len(numbers) == len(listed_values) else 0
        return f"n + {max(max(numbers, default=0) - skipped_count, 0)}"
    if sql_type.startswith("uuid"):
        return dialect.format_uuid()
    if filler := next((value for pattern, value in _FILLERS.items() if re.match(pattern, sql_type)), None):
        return filler
    length = re.match(r"[a-z ]+\((\d+)\)", sql_type)
    if length and int(length[1]) < len(column) + 8:
        return "n" if is_unique else "'x'"
    return dialect.format_concatenation([dialect.quote_value(f"{column}-"), "n"])
