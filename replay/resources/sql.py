"""Apply parsed SQL statements and their results to a `Database`. This module is independent of the SQL dialect."""

import re
from collections.abc import Sequence

from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.tracked_entity import AttributeValue
from sim2real.replay.resources.database import Database, RowValues, SqlTable, format_count_attribute
from sim2real.replay.resources.sql_parser import (
    Change,
    ChangeKind,
    ItemKind,
    Query,
    SelectItem,
    Statement,
    format_equality,
)

NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?")
TOTAL_COUNT = format_count_attribute()

type ResultRows = Sequence[Sequence[str]]


def parse_count(text: str) -> int | None:
    """Return the row count in `text`, truncated to 12 digits, or None if it is not a number."""
    return int(text[:12]) if text.isdecimal() else None


def record_table_names(database: Database, names: Sequence[str]) -> None:
    """Record that `names`, which are lowercase, are all of the tables in `database`."""
    for name in dict.fromkeys([*names, *database.tables]):
        database.get_table(name).entity.observe_attribute("exists", name in names)


def record_query_result(database: Database, query: Query, rows: ResultRows, header: Sequence[str] = ()) -> None:
    """Record that `query` returned `rows`. `header` has the column names, if the client printed them."""
    if query.table is None:
        return
    table = database.get_table(query.table)
    table.entity.observe_attribute("exists", True)
    table.add_columns(query.columns)
    if query.is_single_row:
        _record_aggregates(table, query, rows[0] if rows else ())
    elif query.is_grouped:
        _record_group_counts(table, query, rows, database.dialect)
    else:
        _record_rows(table, query, rows, header)


def _record_aggregates(table: SqlTable, query: Query, row: Sequence[str]) -> None:
    for item, value in zip(query.items, row, strict=False):
        if item.kind is ItemKind.ROW_COUNT and (count := parse_count(value)) is not None:
            record_row_count(table, query.condition, count)
        elif item.kind is ItemKind.MIN_OR_MAX and not (table.change_conditions or table.rows):
            table.merge_row(query.condition, {item.column: value})
        elif item.kind is ItemKind.SUM and not (query.condition or table.change_conditions):
            table.column_sums[item.column] = value


def _record_group_counts(table: SqlTable, query: Query, rows: ResultRows, dialect: str) -> None:
    """Record the result of `SELECT key, count(*) ... GROUP BY key`. Other grouped queries are ignored."""
    if len(query.items) != 2 or query.items[1].kind is not ItemKind.ROW_COUNT:
        return
    key = query.items[0]
    counts = [(row[0], count) for row in rows if (count := parse_count(row[-1])) is not None]
    if key.kind is ItemKind.COLUMN:
        for value, count in counts:
            record_row_count(table, format_equality(key.column, value, query.condition, dialect), count)
    if counts and query.limit is None:
        record_row_count(table, query.condition, sum(count for _, count in counts))


def _record_rows(table: SqlTable, query: Query, rows: ResultRows, header: Sequence[str]) -> None:
    columns = _resolve_result_columns(table, query, header, len(rows[0]) if rows else 0)
    had_all_rows = table.has_all_rows
    if not query.is_distinct and (query.limit is None or len(rows) < query.limit):
        record_row_count(table, query.condition, len(rows))
        table.has_all_rows |= not (query.condition or table.change_conditions or table.entity.current_values)
    condition = "" if table.updated_columns else query.condition
    null_texts = {"", *query.string_literals}
    for row in rows:
        values: RowValues = {
            column: None if value in null_texts else value
            for column, value in zip(columns, row, strict=False)
            if column and column not in table.updated_columns
        }
        if values and not _is_inserted_row(table, values):
            table.merge_row(condition, values, may_be_new=not had_all_rows)


def _resolve_result_columns(table: SqlTable, query: Query, header: Sequence[str], column_count: int) -> list[str]:
    """Return the table's column for each result column, or "" for an expression. `*` may add columns to `table`."""
    if query.items != (SelectItem(ItemKind.ALL_COLUMNS),):
        return [item.column if item.kind is ItemKind.COLUMN else "" for item in query.items]
    table.add_columns(header or [f"c{index}" for index in range(len(table.columns), column_count)])
    return table.columns


def _is_inserted_row(table: SqlTable, values: RowValues) -> bool:
    """Return whether `values` has strings, and all of them come from earlier INSERT statements."""
    if not table.inserted_strings:
        return False
    strings = [value for value in values.values() if value is not None and not NUMBER.fullmatch(value)]
    return bool(strings) and table.inserted_strings.issuperset(strings)


def record_row_count(table: SqlTable, condition: str, count: int) -> None:
    """Record that `count` rows of `table` satisfy `condition` now."""
    if not condition and TOTAL_COUNT in table.entity.current_values and not table.has_inserts:
        _infer_counts_before_deletions(table, count)
    table.entity.observe_attribute(format_count_attribute(condition), count)


def _infer_counts_before_deletions(table: SqlTable, remaining_count: int) -> None:
    """Derive the initial total, or the number of deleted rows, from the `remaining_count` after the deletions."""
    entity, context = table.entity, table.entity.context
    initial_total = entity.initial_values.get(TOTAL_COUNT)
    conditions = [] if table.updated_columns else filter(None, table.change_conditions)
    deletion_attributes = [format_count_attribute(condition) for condition in conditions]
    if initial_total is None or (initial_total.is_assumed and remaining_count > initial_total.value):
        total = remaining_count + sum(entity.get_initial_value(name) or 1 for name in deletion_attributes)
        entity.initial_values[TOTAL_COUNT] = AttributeValue(total, (context.step,), 0, is_assumed=True)
    elif not table.change_conditions:
        return  # Only a trigger or a cascade from another table can have changed it.
    elif remaining_count > initial_total.value and initial_total.event_index > context.last_invalidation_index:
        message = f"{entity.label} grows from {initial_total.value} rows to {remaining_count} with no insert"
        if not entity.may_change_unobserved(TOTAL_COUNT, initial_total, remaining_count):
            context.record_conflict(Rule.COUNT, initial_total.steps, message)
    elif len(deletion_attributes) == 1:
        deleted_count = AttributeValue(initial_total.value - remaining_count, initial_total.steps, 0, is_assumed=True)
        entity.initial_values.setdefault(deletion_attributes[0], deleted_count)


def record_affected_row_count(database: Database, change: Change, count: int) -> None:
    """Record that `count` rows satisfied the condition of `change`, unless that number is already known."""
    initial_values = database.get_table(change.tables[0]).entity.initial_values
    attribute = format_count_attribute(change.condition)
    initial_values.setdefault(attribute, AttributeValue(count, (database.context.step,), 0))


def apply_change(database: Database, change: Change) -> None:
    """Apply `change` to its tables, and invalidate the row counts of the tables that it may cascade to."""
    for name in change.tables:
        table = database.get_table(name)
        with database.context.record_as_assumed(change.allows_missing_table):
            table.entity.observe_attribute("exists", True)
        _apply_table_change(table, change)
        for other in database.tables.values():
            if other is not table and (other.definition is None or other.definition.has_foreign_key):
                other.has_all_rows = False
                for condition in other.list_counted_conditions():
                    other.entity.write_attribute(format_count_attribute(condition))


def _apply_table_change(table: SqlTable, change: Change) -> None:
    entity, count_attribute = table.entity, format_count_attribute(change.condition)
    total, matching_count = entity.get_certain_value(TOTAL_COUNT), entity.get_certain_value(count_attribute)
    table.add_columns(change.columns)
    table.updated_columns.update(change.updated_columns)
    table.change_conditions.append(change.condition)
    for condition in dict.fromkeys(["", change.condition, *table.list_counted_conditions()]):
        if condition or change.kind is not ChangeKind.UPDATE:
            entity.write_attribute(format_count_attribute(condition))
    if change.kind is ChangeKind.DROP:
        entity.write_attribute("exists", False)
    elif change.kind is ChangeKind.DELETE:
        entity.write_attribute(count_attribute, 0)
        if change.condition and total is not None and matching_count is not None:
            entity.write_attribute(TOTAL_COUNT, total - matching_count)
    elif change.kind is ChangeKind.INSERT:
        table.has_inserts = True
        table.inserted_strings |= change.string_literals
        if total is not None and change.inserted_row_count is not None:
            entity.write_attribute(TOTAL_COUNT, total + change.inserted_row_count)


def is_statement_determined(database: Database, statement: Statement | None, *, requires_definition: bool) -> bool:
    """Return whether steps have shown every row and column that the outcome of `statement` depends on.

    Set `requires_definition` if the command writes, since its outcome then depends on types and constraints too.
    """
    match statement:
        case Query(table=str(name)) | Change(tables=(name,)) if statement.is_deterministic:
            table = database.get_table(name)
        case _:
            return False
    if not table.has_all_rows or not table.rows or (requires_definition and table.definition is None):
        return False
    has_all_cells = all(len(values) >= len(table.columns) for _, values in table.rows)
    return has_all_cells and set(statement.columns) <= {*table.columns, "rowid"}
