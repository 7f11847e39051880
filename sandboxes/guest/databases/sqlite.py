"""Observes a SQLite file, without writing to it or to its journal."""

from __future__ import annotations

import os
import sqlite3
import time
from contextlib import closing, suppress
from functools import partial

from .. import STATE_DIRECTORY
from ..effects import Effect
from ..seeding.table_scripts import Dialect
from ..system import remove_path
from .tables import MAX_HASHED_ROWS, DatabaseState, RowDigest, TableState, update_tables

READ_TIMEOUT_SECONDS = 10
MAX_COPIED_BYTES = 48 * 2**20
_COPY_DIRECTORY = f"{STATE_DIRECTORY}/sqlite"
_LIST_TABLES = r"""SELECT name, rootpage FROM sqlite_master
WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name"""
_quote_name = Dialect().quote_name


def update_database(database: DatabaseState) -> list[Effect]:
    """Read the committed state of the file `database.name` into `database`, and return the effects of the change.

    A file that cannot be read keeps its previous state.
    """
    end_time = time.monotonic() + READ_TIMEOUT_SECONDS
    try:
        with suppress(sqlite3.Error, OSError, ValueError), closing(_open_database(database.name)) as connection:
            connection.set_progress_handler(lambda: time.monotonic() > end_time, 100_000)
            tables = [_describe_table(connection, *row) for row in connection.execute(_LIST_TABLES).fetchall()]
            connection.text_factory = bytes
            return update_tables(database, tables, partial(_read_digest, connection), match_names=True)
        return []
    finally:
        remove_path(_COPY_DIRECTORY)


def _open_database(path: str) -> sqlite3.Connection:
    """Open `path`, or a copy of it if it has a journal, which SQLite would apply or roll back."""
    suffixes = [
        suffix for suffix in ("-wal", "-journal") if os.path.isfile(path + suffix) and os.path.getsize(path + suffix)
    ]
    if not suffixes:
        escaped_path = "".join(f"%{byte:02x}" for byte in os.fsencode(path[1:]))
        return sqlite3.connect(f"file:/{escaped_path}?immutable=1", uri=True)
    if sum(os.path.getsize(path + suffix) for suffix in ("", *suffixes)) > MAX_COPIED_BYTES:
        raise ValueError(f"{path} and its journal exceed {MAX_COPIED_BYTES} bytes")
    os.makedirs(_COPY_DIRECTORY, exist_ok=True)
    for suffix in ("", *suffixes):
        with open(path + suffix, "rb") as source, open(f"{_COPY_DIRECTORY}/copy{suffix}", "wb") as copy:
            copy.write(source.read())
    return sqlite3.connect(f"{_COPY_DIRECTORY}/copy")


def _describe_table(connection: sqlite3.Connection, name: str, root_page: int) -> TableState:
    rows = connection.execute("SELECT name, pk FROM pragma_table_info(?)", [name]).fetchall()
    columns = [column for column, _ in rows]
    # A renamed table keeps its root page. A new table may reuse a dropped one's, but rarely with the same columns.
    return TableState("", name, (root_page, *columns), columns, [column for column, is_key in rows if is_key])


def _read_digest(
    connection: sqlite3.Connection, table: TableState, columns: list[str], key_columns: list[str]
) -> RowDigest:
    source, key_size = _quote_name(table.name), len(key_columns)
    row_count = connection.execute(f"SELECT count(*) FROM {source}").fetchone()[0]
    rows = connection.execute(f"SELECT {', '.join(map(_quote_name, key_columns + columns))} FROM {source}")
    if row_count > MAX_HASHED_ROWS:
        return RowDigest(row_count, str(sum(map(hash, rows))))
    return RowDigest(row_count, " ".join(f"{hash(repr(row[:key_size]))}:{hash(repr(row[key_size:]))}" for row in rows))
