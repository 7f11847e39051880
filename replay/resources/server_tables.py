"""Build a seed `Table`, with typed columns and rows that reach each recorded count, from a `SqlTable`."""

import fnmatch
import operator
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from sim2real.replay.resources.database import RowValues, SqlTable, format_count_attribute
from sim2real.replay.resources.server_statements import POSTGRES
from sim2real.replay.resources.sql import NUMBER
from sim2real.replay.resources.sql_parser import Comparison, parse_comparisons
from sim2real.schema.database import MAX_ROWS, CellValue, Column, RowGroup, Table

PAST_DATE, PRESENT_DATE, FUTURE_DATE = "1999-01-01", "2030-01-01", "2099-01-01"
"""`PRESENT_DATE` represents any bound that is an expression, such as `now()`."""
MAX_CONDITIONS = 200
VALUE_PATTERNS = {
    "integer": r"-?(0|[1-9]\d{0,17})",
    "numeric": NUMBER.pattern,
    "boolean": r"[tf]",
    "date": r"\d{4}-\d\d-\d\d",
    "timestamp": r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?",
    "timestamptz": r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?\+00)?",
}
"""The printed form of each type, from the most specific."""
NON_NULL_VALUES = {"boolean": "t", "numeric": "1", "timestamp": PAST_DATE}
OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def build_seed_table(table: SqlTable, name: str, schema_name: str | None, dialect: str) -> Table:
    """Return the initial state of `table` as the seed entry `name`."""
    builder = _TableBuilder(table, dialect)
    builder.add_counted_rows()
    builder.add_column_sums()
    return Table(
        name=name,
        schema_name=schema_name,
        columns=builder.build_columns(),
        rows=[builder.convert_row(values) for _, values in builder.rows],
        row_groups=[
            RowGroup(count=count, values=builder.convert_row(values)) for count, values in builder.groups if values
        ],
        row_count=builder.row_count,
        sources=table.entity.describe_sources(name="exists", row_count=format_count_attribute()),
    )


class _TableBuilder:
    def __init__(self, table: SqlTable, dialect: str) -> None:
        self._table, self._dialect = table, dialect
        self._counts = table.get_initial_counts()
        conditions = list(filter(None, dict.fromkeys([*self._counts, *table.change_conditions])))[:MAX_CONDITIONS]
        self._comparisons = {condition: parse_comparisons(condition, dialect) for condition in conditions}
        self._default_values = self._choose_default_values()
        self.rows = [(condition, self._choose_values(condition) | values) for condition, values in table.rows]
        self.groups: list[tuple[int, RowValues]] = []
        self.row_count = len(self.rows)

    def add_counted_rows(self) -> None:
        """Add rows until each condition has its count, starting with the most specific, and then the total."""
        if self._table.has_all_rows:
            return
        for condition, comparisons in sorted(self._comparisons.items(), key=lambda item: -len(item[1])):
            matching_count = sum(source == condition or _matches_row(comparisons, row) for source, row in self.rows)
            matching_count += sum(count for count, values in self.groups if _matches_row(comparisons, values))
            self._add_group(self._counts.get(condition, 1) - matching_count, self._choose_values(condition))
        self._add_group(self._counts.get("", 1) - self.row_count, self._default_values)

    def _add_group(self, count: int, values: RowValues) -> None:
        count = min(count, min(self._counts.get("", MAX_ROWS), MAX_ROWS) - self.row_count)
        if count > 0:
            self.row_count += count
            self.groups.append((count, values))

    def add_column_sums(self) -> None:
        """Give one generated row the part of each recorded sum that the other rows lack."""
        for column, total in self._table.column_sums.items():
            rows = [*((1, values) for _, values in self.rows), *self.groups]
            index = next((index for index, (_, values) in enumerate(self.groups) if column not in values), None)
            cells = [(count, values.get(column) or "0") for count, values in rows]
            if index is None or not all(map(NUMBER.fullmatch, [total, *(text for _, text in cells)])):
                continue
            remainder = Decimal(total) - sum(count * Decimal(text) for count, text in cells)
            count, values = self.groups[index]
            self.groups[index : index + 1] = [(1, values | {column: f"{remainder:f}"}), (count - 1, values)]
            self.groups = [group for group in self.groups if group[0]]

    def _choose_default_values(self) -> RowValues:
        """Return a value for each column in which NULL would satisfy a condition, or would survive an update."""
        table = self._table
        comparisons = [item for items in self._comparisons.values() for item in items]
        tested_columns = {item.column for item in comparisons}
        columns = [item.column for item in comparisons if (item.operator, item.value) == ("=", "NULL")]
        # The seeding fills a described column that requires a value.
        columns += sorted(table.updated_columns - tested_columns - _list_required_columns(table))
        return {column: self._choose_non_null_value(column) for column in columns}

    def _choose_non_null_value(self, column: str) -> str:
        return NON_NULL_VALUES.get(self._table.column_types.get(column, ""), "1")

    def _choose_values(self, condition: str) -> RowValues:
        """Return the values of a row that satisfies `condition`."""
        values, comparisons = dict(self._default_values), parse_comparisons(condition, self._dialect)
        for column in dict.fromkeys(item.column for item in comparisons):
            tests = [item for item in comparisons if item.column == column]
            candidates = list(map(self._choose_value, tests))
            values[column] = next((text for text in candidates if _matches_row(tests, {column: text})), candidates[0])
        return values

    def _choose_value(self, comparison: Comparison) -> str | None:
        bound = _parse_literal(comparison.value)
        if bound is None:
            return None if comparison.operator == "=" else self._choose_non_null_value(comparison.column)
        if comparison.operator == "like":
            return bound.replace("%", "{n}", 1).replace("%", "")
        if comparison.operator == "=" or (comparison.operator in ("<=", ">=") and bound != PRESENT_DATE):
            return bound
        is_below = comparison.operator.startswith("<")
        if NUMBER.fullmatch(bound):
            return str(int(bound.partition(".")[0]) + (-1 if is_below else 1))
        if comparison.operator == "!=":
            return {"t": "f", "f": "t"}.get(bound, "other")
        return PAST_DATE if is_below else FUTURE_DATE

    def build_columns(self) -> list[Column]:
        names = self._table.columns
        return [Column(name=self._table.column_names.get(name, name), type=self._choose_type(name)) for name in names]

    def _choose_type(self, column: str) -> str:
        """Return the SQL type that prints the values of `column` as recorded, and that its statements accept."""
        if definition := self._table.column_definitions.get(column):
            return definition
        rows = [*((1, values) for _, values in self.rows), *self.groups]
        cells = [(count, text) for count, values in rows if (text := values.get(column)) is not None]
        texts = [text for _, text in cells]
        type_name = self._table.column_types.get(column) or ("integer" if re.search(r"(^|_)id$", column) else "text")
        if texts:
            matches = (name for name, form in VALUE_PATTERNS.items() if all(re.fullmatch(form, t) for t in texts))
            type_name = next(matches, "text")
        is_unique = len(set(texts)) == sum(count for count, _ in cells)
        if column == "id" and type_name in ("integer", "numeric") and is_unique and not self._has_grouped_id():
            return "bigserial primary key" if self._dialect == POSTGRES else "bigint auto_increment primary key"
        if type_name == "integer":
            return "bigint"
        if self._dialect == POSTGRES:
            return type_name
        scale = max((len(text.partition(".")[2]) for text in texts), default=0)
        mysql_types = {"numeric": f"decimal(30, {min(scale, 12)})", "timestamp": f"datetime({min(scale, 6)})"}
        return (mysql_types | {"timestamptz": "text"}).get(type_name, type_name)

    def _has_grouped_id(self) -> bool:
        """Return whether a condition tests `id`, which generated keys might then satisfy or duplicate."""
        return any("id" in values for _, values in self.groups)

    def convert_row(self, values: RowValues) -> dict[str, CellValue]:
        """Return `values` with the exact name of each column."""
        row: dict[str, CellValue] = {}
        for column, text in values.items():
            if column in self._table.columns:
                is_boolean = self._table.column_types.get(column) == "boolean" and text in ("t", "f")
                row[self._table.column_names.get(column, column)] = text == "t" if is_boolean else text
        return row


def _list_required_columns(table: SqlTable) -> set[str]:
    return {name for name, text in table.column_definitions.items() if re.search("not null|unique", text)}


def _parse_literal(expression: str) -> str | None:
    """Return the printed value of the SQL `expression`, None for NULL, or `PRESENT_DATE` if it is no literal."""
    if string := re.fullmatch(r"(?:CAST\()?'((?:[^']|'')*)'(?: AS \w+\))?", expression):
        return string[1].replace("''", "'")
    if NUMBER.fullmatch(expression):
        return expression
    return {"NULL": None, "TRUE": "t", "FALSE": "f"}.get(expression, PRESENT_DATE)


def _matches_row(comparisons: Sequence[Comparison], values: RowValues) -> bool:
    return bool(comparisons) and all(_matches_value(item, values.get(item.column)) for item in comparisons)


def _matches_value(comparison: Comparison, value: str | None) -> bool:
    bound = _parse_literal(comparison.value)
    if bound is None:
        return (value is None) == (comparison.operator == "=")
    if value is None:
        return False
    if comparison.operator == "like":
        return fnmatch.fnmatchcase(value, bound.replace("%", "*").replace("_", "?"))
    if NUMBER.fullmatch(value) and NUMBER.fullmatch(bound):
        return OPERATORS[comparison.operator](float(value), float(bound))
    return OPERATORS[comparison.operator](value, bound)
