"""Compares two states of a SQL database, for every server and for SQLite."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from ..effects import Effect, create_effect
from .sockets import QueryError

MAX_HASHED_ROWS = 200_000
"""A larger table has one checksum, instead of a hash for each row."""


class RowDigest:
    """The number of rows in a table, and a digest of their content.

    Up to `MAX_HASHED_ROWS`, `hashes` has a word for each row: `KEY_HASH:ROW_HASH`, where the key hash is empty if
    the table has no primary key. Above that it is a checksum.
    """

    def __init__(self, row_count: int, hashes: str) -> None:
        self.row_count, self.hashes = row_count, hashes


class TableState:
    """One table. `identity` stays the same when the table is renamed, and differs when it is created again."""

    def __init__(self, schema: str, name: str, identity: object, columns: list[str], key_columns: list[str]) -> None:
        self.schema, self.name, self.identity = schema, name, identity
        self.columns, self.key_columns = columns, key_columns
        self.digest = RowDigest(0, "")


class DatabaseState:
    """One database, with `identity` as for a table."""

    def __init__(self, name: str, identity: object) -> None:
        self.name, self.identity = name, identity
        self.tables: list[TableState] = []


DigestReader = Callable[[TableState, list[str], list[str]], RowDigest]
"""Takes a table, the columns to hash and the key columns, and reads the table's committed rows."""


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def create_drop_effect(database: DatabaseState) -> Effect:
    """Return the `database_dropped` effect of `database`, which stands for its tables."""
    row_count = sum(table.digest.row_count for table in database.tables)
    detail = f"{format_count(len(database.tables), 'table')}, {format_count(row_count, 'row')}"
    return create_effect("database_dropped", database.name, detail, count=row_count)


def update_tables(
    database: DatabaseState, new_tables: list[TableState], read_digest: DigestReader, *, match_names: bool
) -> list[Effect]:
    """Replace the tables of `database` with `new_tables`, read their rows, and return the effects of the difference.

    If `match_names`, a table with the same name is the same table, even if its identity differs.
    """
    by_identity = {table.identity: table for table in new_tables if table.identity is not None}
    by_name = {(table.schema, table.name): table for table in new_tables}
    unreadable_tables = []
    for table in new_tables:
        try:
            table.digest = read_digest(table, table.columns, table.key_columns)
        except QueryError:  # An open transaction has locked it, or its file is damaged.
            unreadable_tables.append(table)
    effects = []
    for old in database.tables:
        same_name = by_name.get((old.schema, old.name)) if match_names or old.identity is None else None
        if not (new := same_name or by_identity.get(old.identity)):
            effects.append(_create_table_effect("table_dropped", database, old, old.digest.row_count))
        elif new in unreadable_tables:
            new.columns, new.key_columns, new.digest = old.columns, old.key_columns, old.digest
        else:
            deleted_count, updated_count = _compare_rows(old, new, read_digest)
            if deleted_count:
                effects.append(_create_table_effect("rows_deleted", database, new, deleted_count))
            if updated_count != 0:
                effects.append(_create_table_effect("rows_updated", database, new, updated_count))
    database.tables = new_tables
    return effects


def _create_table_effect(kind: str, database: DatabaseState, table: TableState, row_count: int | None) -> Effect:
    location = database.name if table.schema in ("", "public") else f"{database.name}, schema {table.schema}"
    detail = f"{'rows' if row_count is None else format_count(row_count, 'row')} in {location}"
    return create_effect(kind, table.name, detail, database=database.name, count=row_count)


def _compare_rows(old: TableState, new: TableState, read_digest: DigestReader) -> tuple[int, int | None]:
    """Return the number of rows of `old` that were deleted, and the number updated or None if that is unknown."""
    digest, has_key = new.digest, bool(old.key_columns) and old.key_columns == new.key_columns
    if (old.columns, old.key_columns) != (new.columns, new.key_columns):
        # An added column changes no existing value. A dropped one changes every row.
        has_key = bool(old.key_columns) and set(old.key_columns) <= set(new.columns)
        columns = old.columns if set(old.columns) <= set(new.columns) else new.columns
        digest = read_digest(new, columns, old.key_columns if has_key else [])
    removed_count = old.digest.row_count - digest.row_count
    if not removed_count and old.digest.hashes == digest.hashes:
        return 0, 0
    if max(old.digest.row_count, digest.row_count) > MAX_HASHED_ROWS:
        return (max(removed_count, 0), 0) if removed_count else (0, None)
    if has_key:
        new_rows = set(digest.hashes.split())
        new_keys = {row.partition(":")[0] for row in new_rows}
        changed_keys = [row.partition(":")[0] for row in old.digest.hashes.split() if row not in new_rows]
        updated_count = sum(key in new_keys for key in changed_keys)
        return len(changed_keys) - updated_count, updated_count
    old_counts, new_counts = (
        Counter(row.partition(":")[2] for row in hashes.split()) for hashes in (old.digest.hashes, digest.hashes)
    )
    deleted_count = max(removed_count, 0)
    return deleted_count, (old_counts - new_counts).total() - deleted_count
