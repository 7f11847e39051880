"""Read column definitions from the output of psql's `\\d TABLE` and of MariaDB's `DESCRIBE TABLE`."""

import re
from collections.abc import Sequence

from sim2real.replay.resources.database import SqlTable
from sim2real.replay.resources.server_statements import POSTGRES
from sim2real.replay.resources.sql import NUMBER

SERIAL_TYPES = {"smallint": "smallserial", "integer": "serial", "bigint": "bigserial"}
INDEX_CONSTRAINTS = {"PRIMARY KEY": "primary key", "UNIQUE CONSTRAINT": "unique", "PRI": "primary key", "UNI": "unique"}
SINGLE_COLUMN_INDEX = re.compile(r'(PRIMARY KEY|UNIQUE CONSTRAINT), btree \("?(\w+)"?\)')
REQUIRED_TYPES = {"bool|tinyint\\(1\\)": "boolean", "timestamp|date": "timestamp"}
"""The `SqlTable.column_types` entry for each pattern of a declared type."""


def record_description(table: SqlTable, rows: Sequence[Sequence[str]], dialect: str) -> None:
    """Record the columns in `rows` as the initial ones of `table`, unless a step may have altered it."""
    definitions = _parse_postgresql_rows(rows) if dialect == POSTGRES else _parse_mariadb_rows(rows)
    if not definitions or table.column_definitions or table.is_altered:
        return
    table.columns = list(dict.fromkeys([*map(str.lower, definitions), *table.columns]))
    for name, definition in definitions.items():
        table.column_names[name.lower()], table.column_definitions[name.lower()] = name, definition
        for pattern, type_name in REQUIRED_TYPES.items():
            if re.match(pattern, definition):
                table.column_types[name.lower()] = type_name


def _parse_postgresql_rows(rows: Sequence[Sequence[str]]) -> dict[str, str]:
    """Return each column's definition, with the constraints that involve only that column."""
    definitions = {}
    for row in rows:
        if len(row) >= 5 and row[0]:
            name, type_name, _, nullability, default = row[:5]
            if default.startswith("nextval(") and type_name in SERIAL_TYPES:
                type_name, default = SERIAL_TYPES[type_name], ""
            default = f"default {default}" if default and not default.startswith("generated") else default
            definitions[name] = " ".join(filter(None, (type_name, nullability, default)))
        elif (index := SINGLE_COLUMN_INDEX.search(row[0])) and index[2] in definitions:
            definitions[index[2]] += f" {INDEX_CONSTRAINTS[index[1]]}"
    return definitions


def _parse_mariadb_rows(rows: Sequence[Sequence[str]]) -> dict[str, str]:
    """Return each column's definition. A composite primary key is omitted."""
    rows = [[*row, "", "", ""] for row in rows if len(row) >= 3 and row[0] and row[2] in ("YES", "NO")]
    has_composite_key = sum(row[3] == "PRI" for row in rows) > 1
    definitions = {}
    for name, type_name, is_nullable, key_kind, default, extra, *_ in rows:
        parts = [type_name, "null" if is_nullable == "YES" else "not null"]
        if NUMBER.fullmatch(default) or default.lower().startswith("current_timestamp"):
            parts.append(f"default {default}")
        elif default:
            parts.append("default '" + default.replace("'", "''") + "'")
        if key_kind in INDEX_CONSTRAINTS and not has_composite_key:
            parts.append(INDEX_CONSTRAINTS[key_kind])
        if extra == "auto_increment":
            parts.append(extra)
        definitions[name] = " ".join(parts)
    return definitions
