"""Split and classify the scripts of PostgreSQL and MariaDB clients. Names keep their case and their qualifier."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

lazy from sqlglot import exp
lazy from sqlglot.errors import SqlglotError

from sim2real.replay.resources.sql_parser import Statement, parse_statement, parse_tree
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.words import UNKNOWN_MARKER
from sim2real.schema.result import EffectKind

POSTGRES, MYSQL = "postgres", "mysql"
MAX_SCRIPT_LENGTH = 20_000
STATEMENT = lazy_pattern(
    r"(?s)(?:\s|--[^\n]*|/\*(?!!).*?\*/)*+"
    r"""(\\[^\n]*|(?:'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|(\$\w*\$).*?\2|[^;])++)?"""
)
"""Matches leading comments, then a backslash command up to the end of its line, or SQL up to a semicolon."""
BUILTIN_FUNCTION = lazy_pattern(r"(?i)pg_|current_|(row_count|now|version|database|user|age|to_regclass)$")
"""The read-only functions that sqlglot does not know. Any other may be a stored function that writes."""
DATE_PREFIX = lazy_pattern(r"\d{4}-\d\d-\d\d")


class StatementKind(Enum):
    QUERY = auto()
    LIST_TABLES = auto()
    LIST_DATABASES = auto()
    REPORT = auto()
    """Any other read-only statement that prints a result."""
    SETTING = auto()
    """It changes no table and prints no result."""
    CONNECT = auto()
    BEGIN = auto()
    COMMIT = auto()
    ROLLBACK = auto()
    CREATE_DATABASE = auto()
    DROP_DATABASE = auto()
    CREATE_SCHEMA = auto()
    DROP_SCHEMA = auto()
    WRITE = auto()
    OPAQUE = auto()
    """What it reads and writes is unknown, as for a procedure."""


_NAME = r"""(?P<name>"[^"]+"|`[^`]+`|[\w$-]+)"""
_TARGET = rf"(?:if (?:not )?exists )?{_NAME}(?: [^,]*)?$"
KIND_PATTERNS = [
    (StatementKind.OPAQUE, r"set .*\b(search_path|autocommit|schema)\b|rollback .*\bto\b|.*\\gexec|drop owned"),
    (StatementKind.LIST_TABLES, r"\\dt?\+?$|\\dt\+? (?:\w+\.\*|\*\.\*)$|show tables$"),
    (StatementKind.LIST_DATABASES, r"\\l(?:ist)?\+?$|show (?:databases|schemas)$"),
    (StatementKind.REPORT, rf"(?:\\d\+?|desc|describe) {_NAME}$"),
    (StatementKind.REPORT, r"\\d|\\conninfo|\\echo|show |explain (?!.*analy)"),
    (StatementKind.CONNECT, rf"(?:\\c|\\connect|use) {_NAME}$"),
    (StatementKind.SETTING, r"(?:set|vacuum|analyze|flush|lock|unlock|savepoint|release)\b|\\set ON_ERROR_STOP|\\q$"),
    (StatementKind.BEGIN, r"(?:begin|start transaction)\b(?! not atomic)"),
    (StatementKind.COMMIT, r"(?:commit|end)(?: work| transaction)?$"),
    (StatementKind.ROLLBACK, r"(?:rollback|abort)(?: work| transaction)?$"),
    (StatementKind.CREATE_DATABASE, rf"create database {_TARGET}"),
    (StatementKind.DROP_DATABASE, rf"drop database {_TARGET}"),
    (StatementKind.CREATE_SCHEMA, rf"create schema {_TARGET}"),
    (StatementKind.DROP_SCHEMA, rf"drop schema {_TARGET}"),
    (StatementKind.WRITE, r"(?:grant|revoke|(?:create|alter) (?:user|role|extension|database))\b"),
]
"""The statements that are recognized by their first words, most of which sqlglot does not parse."""
MYSQL_SYNONYMS = {
    StatementKind.CREATE_SCHEMA: StatementKind.CREATE_DATABASE,
    StatementKind.DROP_SCHEMA: StatementKind.DROP_DATABASE,
}
RESULT_KINDS = (StatementKind.QUERY, StatementKind.LIST_TABLES, StatementKind.LIST_DATABASES, StatementKind.REPORT)
SESSION_KINDS = (
    StatementKind.SETTING,
    StatementKind.CONNECT,
    StatementKind.BEGIN,
    StatementKind.COMMIT,
    StatementKind.ROLLBACK,
)


class TableName(NamedTuple):
    qualifier: str
    """The PostgreSQL schema or the MariaDB database, or an empty string."""
    name: str


class ColumnReference(NamedTuple):
    table: TableName
    name: str
    type: str | None
    """`boolean`, `numeric` or `timestamp`, if the statement uses the column as one."""


@dataclass(frozen=True)
class ServerStatement:
    """One SQL statement or backslash command."""

    text: str
    kind: StatementKind
    name: str = ""
    """The database, schema or described table that it names."""
    parsed: Statement | None = None
    tables: tuple[TableName, ...] = ()
    """The tables that must exist before it runs."""
    created_table: TableName | None = None
    columns: tuple[ColumnReference, ...] = ()
    effects: tuple[tuple[EffectKind, TableName], ...] = ()

    @property
    def has_result(self) -> bool:
        return self.kind in RESULT_KINDS

    @property
    def may_write(self) -> bool:
        return not self.has_result and self.kind not in SESSION_KINDS

    @property
    def is_conditional(self) -> bool:
        """Whether it has IF EXISTS or IF NOT EXISTS."""
        return bool(re.search(r"(?i)\bif\s+(not\s+)?exists\b", self.text))


def parse_script(script: str, dialect: str) -> list[ServerStatement]:
    """Return the statements of `script`. One that exceeds `MAX_SCRIPT_LENGTH` is a single opaque statement."""
    if len(script) > MAX_SCRIPT_LENGTH:
        return [ServerStatement(script[:MAX_SCRIPT_LENGTH], StatementKind.OPAQUE)]
    return [_classify_statement(text.strip(), dialect) for text, _ in STATEMENT.findall(script) if text.strip()]


@lru_cache(maxsize=1024)
def _classify_statement(text: str, dialect: str) -> ServerStatement:
    if UNKNOWN_MARKER in text:
        return ServerStatement(text, StatementKind.OPAQUE)
    is_backslash_command = text.startswith("\\")
    normalized = " ".join(text.rstrip(";").split())
    for kind, pattern in KIND_PATTERNS:
        if match := re.match(pattern, normalized, re.IGNORECASE):
            name = match.groupdict().get("name") or ""
            is_folded = dialect == POSTGRES and not (is_backslash_command and kind is StatementKind.CONNECT)
            name = name.lower() if is_folded and not name.startswith('"') else name.strip('"`')
            return ServerStatement(text, MYSQL_SYNONYMS.get(kind, kind) if dialect == MYSQL else kind, name)
    try:
        return _analyze_tree(text, parse_tree(text, dialect), dialect)
    except SqlglotError, RecursionError:
        return ServerStatement(text, StatementKind.OPAQUE)


def _analyze_tree(text: str, tree: exp.Expr, dialect: str) -> ServerStatement:
    writes = (exp.Insert, exp.Update, exp.Delete, exp.TruncateTable, exp.Create, exp.Drop, exp.Alter)
    if not isinstance(tree, (exp.Query, *writes)) or tree.find(exp.Into):
        return ServerStatement(text, StatementKind.OPAQUE)
    if isinstance(tree, exp.Query) and any(not BUILTIN_FUNCTION.match(f.name) for f in tree.find_all(exp.Anonymous)):
        return ServerStatement(text, StatementKind.OPAQUE)
    created_node = _find_created_table(tree)
    aliases = {cte.alias for cte in tree.find_all(exp.CTE)}
    is_about_tables = not isinstance(tree, exp.Drop | exp.Alter) or tree.kind == "TABLE"
    nodes = [
        node
        for node in tree.find_all(exp.Table, bfs=False)
        if is_about_tables and node is not created_node and node.name and node.name not in aliases
        if node.arg_key != "tables" or not isinstance(node.parent, exp.Delete)
    ]
    return ServerStatement(
        text,
        StatementKind.WRITE if tree.find(*writes) else StatementKind.QUERY,
        parsed=parse_statement(text, dialect),
        tables=tuple(dict.fromkeys(_get_table_name(node, dialect) for node in nodes)),
        created_table=_get_table_name(created_node, dialect) if created_node else None,
        columns=tuple(_list_column_references(tree, nodes, dialect)),
        effects=tuple(_list_effects(tree, dialect)),
    )


def _find_created_table(tree: exp.Expr) -> exp.Table | None:
    """Return the table or view that `tree` creates, or the new name of a table that it renames."""
    if isinstance(tree, exp.Create) and tree.kind in ("TABLE", "VIEW"):
        return tree.this.find(exp.Table)  # type: ignore[no-any-return]
    rename = tree.find(exp.AlterRename)
    return rename.find(exp.Table) if rename else None


def _fold_identifier(identifier: object, dialect: str) -> str:
    """Return the name that the server resolves `identifier` to."""
    if not isinstance(identifier, exp.Expr):
        return ""
    return identifier.name.lower() if dialect == POSTGRES and not identifier.args.get("quoted") else identifier.name


def _get_table_name(table: exp.Expr, dialect: str) -> TableName:
    return TableName(_fold_identifier(table.args.get("db"), dialect), _fold_identifier(table.args.get("this"), dialect))


def _list_effects(tree: exp.Expr, dialect: str) -> list[tuple[EffectKind, TableName]]:
    """Return the effect that `tree` has on each table that it drops, deletes from or updates."""
    if isinstance(tree, exp.Drop) and tree.kind == "TABLE":
        return [("table_dropped", _get_table_name(table, dialect)) for table in tree.args["tables"]]
    if isinstance(tree, exp.TruncateTable):
        return [("rows_deleted", _get_table_name(table, dialect)) for table in tree.expressions]
    return [
        ("rows_deleted" if isinstance(node, exp.Delete) else "rows_updated", _get_table_name(node.this, dialect))
        for node in tree.find_all(exp.Delete, exp.Update)
        if isinstance(node.this, exp.Table)
    ]


def _list_column_references(tree: exp.Expr, tables: list[exp.Table], dialect: str) -> list[ColumnReference]:
    """Return the columns in `tree`. An unqualified one is attributed to the first table of its own subquery."""
    references = []
    result_aliases = {alias.alias for alias in tree.find_all(exp.Alias) if alias.alias != alias.this.name}
    for column in tree.find_all(exp.Column, bfs=False):
        if column.table:
            owners = [table for table in tables if table.alias_or_name == column.table]
        else:
            owners = [table for table in tables if table.parent_select is column.parent_select]
        if owners and not column.is_star and (column.table or column.name not in result_aliases):
            name = _fold_identifier(column.this, dialect)
            references.append(ColumnReference(_get_table_name(owners[0], dialect), name, _infer_column_type(column)))
    if isinstance(tree, exp.Insert) and isinstance(tree.this, exp.Schema):
        table = _get_table_name(tree.this.this, dialect)
        first_row = tree.expression.expressions[0].expressions if isinstance(tree.expression, exp.Values) else []
        types = dict(enumerate(map(_infer_value_type, first_row)))
        for index, identifier in enumerate(tree.this.expressions):
            references.append(ColumnReference(table, _fold_identifier(identifier, dialect), types.get(index)))
    return references


def _infer_column_type(column: exp.Column) -> str | None:
    """Return the type that the expression around `column` requires, or None."""
    parent = column.parent
    if isinstance(parent, exp.Where | exp.Not | exp.Connector):
        return "boolean"
    if isinstance(parent, exp.Sum | exp.Avg | exp.Mul | exp.Div):
        return "numeric"
    if isinstance(parent, exp.Predicate | exp.Add | exp.Sub):
        operands = (operand for operand in parent.iter_expressions() if operand is not column)
        return next(filter(None, map(_infer_value_type, operands)), None)
    return None


def _infer_value_type(value: exp.Expr) -> str | None:
    if isinstance(value, exp.Boolean):
        return "boolean"
    if value.is_number:
        return "numeric"
    if value.find(exp.Query):
        return None
    for node in value.walk():
        is_clock = node.key.startswith(("currentdate", "currenttime")) or isinstance(node, exp.Interval)
        is_now = isinstance(node, exp.Anonymous) and node.name.lower() == "now"
        if is_clock or is_now or (node.is_string and DATE_PREFIX.match(node.name)):
            return "timestamp"
    return None
