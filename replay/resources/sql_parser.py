"""Parse SQL statements with sqlglot into the records that the database model uses. No SQL is executed.

`dialect` is always a sqlglot dialect name, such as `sqlite`, `postgres` or `mysql`. Names are lowercased, and a
table's name does not include its schema.
"""

import logging
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise

lazy import sqlglot
lazy from sqlglot import exp
lazy from sqlglot.errors import SqlglotError
lazy from sqlglot.tokenizer_core import Token, TokenType

DOUBLE_QUOTED_STRING_DIALECTS = ("sqlite",)
"""The dialects that read a double-quoted name as a string if no column has that name."""
TABLE_CONSTRAINT_KEYWORDS = ("primary", "foreign", "unique", "check", "constraint")
OPERATORS = {"eq": "=", "neq": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">=", "is": "=", "like": "like"}
"""The `Comparison.operator` for each sqlglot node key."""
NEGATED_OPERATORS = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "like": "!="}
UNMODELLED_CLAUSES = ("joins", "with_", "having", "offset", "using", "laterals")

_is_parsing = ContextVar("is_parsing", default=False)


class ItemKind(Enum):
    """What an item of a select list returns."""

    COLUMN = auto()
    ALL_COLUMNS = auto()
    ROW_COUNT = auto()
    MIN_OR_MAX = auto()
    SUM = auto()
    OTHER = auto()


class ChangeKind(Enum):
    INSERT = auto()
    UPDATE = auto()
    DELETE = auto()
    ALTER = auto()
    DROP = auto()


@dataclass(frozen=True)
class SelectItem:
    kind: ItemKind
    column: str = ""
    """The column that it reads, for `COLUMN`, `MIN_OR_MAX` and `SUM`."""


@dataclass(frozen=True)
class Query:
    """A SELECT statement."""

    table: str | None = None
    """None unless it reads exactly one table, using only the clauses that are modelled."""
    items: tuple[SelectItem, ...] = ()
    columns: tuple[str, ...] = ()
    """The columns of `table` that it refers to."""
    condition: str = ""
    """The WHERE clause in a canonical form, or an empty string."""
    limit: int | None = None
    is_distinct: bool = False
    is_grouped: bool = False
    is_single_row: bool = False
    """It has an aggregate and no GROUP BY, so it returns exactly one row."""
    is_deterministic: bool = False
    """Its result depends only on the rows of `table`."""
    string_literals: frozenset[str] = frozenset()
    """The strings in the select list, which may be printed in place of NULL."""


@dataclass(frozen=True)
class Change:
    """A statement that changes existing tables. TRUNCATE is a `DELETE` with no condition."""

    kind: ChangeKind
    tables: tuple[str, ...]
    columns: tuple[str, ...] = ()
    """The columns that it refers to."""
    condition: str = ""
    updated_columns: tuple[str, ...] = ()
    inserted_row_count: int | None = None
    """None if an INSERT adds an unknown number of rows."""
    string_literals: frozenset[str] = frozenset()
    """The string literals of an INSERT. Empty for other statements."""
    allows_missing_table: bool = False
    """It is a DROP TABLE IF EXISTS."""
    is_deterministic: bool = False
    """Its effect depends on no other table, and on neither the clock nor random numbers."""


@dataclass(frozen=True)
class TableDefinition:
    """A CREATE TABLE statement with a column list."""

    table: str
    sql: str
    columns: tuple[str, ...]
    required_columns: frozenset[str]
    """The columns with a NOT NULL or UNIQUE constraint."""
    has_primary_key: bool
    has_foreign_key: bool


@dataclass(frozen=True)
class Comparison:
    """A test of `column` against `value`, which is a SQL expression."""

    column: str
    operator: str
    """One of `=`, `!=`, `<`, `<=`, `>`, `>=` and `like`."""
    value: str


type Statement = Query | Change | TableDefinition


@lru_cache(maxsize=1024)
def parse_statement(sql: str, dialect: str) -> Statement | None:
    """Return the record for the single statement `sql`, or None if it is invalid or not modelled."""
    try:
        if definition := _parse_table_definition(sql, dialect):
            return definition
        tree = parse_tree(sql, dialect)
        return _build_query(tree, dialect) if isinstance(tree, exp.Query) else _build_change(tree, dialect)
    except SqlglotError, RecursionError:
        return None


@lru_cache(maxsize=1024)
def parse_comparisons(condition: str, dialect: str) -> tuple[Comparison, ...]:
    """Return column comparisons from which to generate a row that satisfies the WHERE clause `condition`.

    Only the first operand of an OR is used, and unsupported predicates are omitted.
    """
    try:
        return tuple(_list_comparisons(parse_tree(condition, dialect), dialect)) if condition else ()
    except SqlglotError, RecursionError:
        return ()


def format_equality(column: str, value: str, condition: str, dialect: str) -> str:
    """Return the canonical condition for the rows that satisfy `condition` and have the string `value` in `column`.

    For a server, whose columns are typed, an empty `value` is NULL.
    """
    is_null = not value and dialect != "sqlite"
    equality = exp.column(column).is_(exp.null()) if is_null else exp.column(column).eq(exp.Literal.string(value))
    return (exp.and_(equality, condition, dialect=dialect) if condition else equality).sql(dialect)


def _is_logged(record: logging.LogRecord) -> bool:
    return not _is_parsing.get()


def parse_tree(sql: str, dialect: str) -> exp.Expr:
    """Parse `sql`, suppressing the warning that sqlglot logs for unsupported syntax."""
    logging.getLogger("sqlglot").addFilter(_is_logged)
    with _is_parsing.set(True):
        tree = sqlglot.parse_one(sql, dialect=dialect)
    if dialect in DOUBLE_QUOTED_STRING_DIALECTS:
        for column in list(tree.find_all(exp.Column)):
            if _is_double_quoted_value(column):
                column.replace(exp.Literal.string(column.name))
    return tree


def _is_double_quoted_value(column: exp.Column) -> bool:
    """Return whether `column` is quoted, unqualified, and in a position where a value is usual."""
    is_operand = column.arg_key in ("expression", "expressions", "low", "high")
    has_value_position = is_operand and isinstance(column.parent, exp.Predicate | exp.Tuple)
    return has_value_position and not column.table and bool(column.this.args.get("quoted"))


def _build_query(tree: exp.Query, dialect: str) -> Query | None:
    if tree.find(exp.Insert, exp.Update, exp.Delete, exp.Into):
        return None
    if not isinstance(tree, exp.Select):
        return Query()
    limit = tree.args.get("limit")
    limit_text = limit.text("expression") if limit else ""
    is_single_row = _is_single_row(tree) and limit_text != "0"
    table = _get_only_table(tree)
    if not table or (limit and not limit_text.isdecimal()):
        return Query(is_single_row=is_single_row)
    items = [item.unalias() for item in tree.expressions]
    return Query(
        table=table,
        items=tuple(map(_classify_item, items)),
        columns=_list_query_columns(tree, items),
        condition=_format_condition(tree, dialect),
        limit=int(limit_text[:12]) if limit else None,
        is_distinct=bool(tree.args.get("distinct")),
        is_grouped=bool(tree.args.get("group")),
        is_single_row=is_single_row,
        is_deterministic=_is_deterministic(tree),
        string_literals=_collect_strings(items),
    )


def _get_only_table(tree: exp.Select) -> str | None:
    """Return the one table that `tree` reads, or None if it has other sources or an unmodelled clause."""
    source, group = tree.args.get("from_"), tree.args.get("group")
    if not source or not isinstance(source.this, exp.Table) or any(map(tree.args.get, UNMODELLED_CLAUSES)):
        return None
    return None if group and len(group.expressions) != 1 else source.this.name.lower()


def _is_single_row(tree: exp.Select) -> bool:
    if any(map(tree.args.get, ("group", "having", "offset"))):
        return False
    for item in tree.expressions:
        for node in item.walk(prune=lambda node: isinstance(node, exp.Query | exp.Window)):
            # `max(a, b)` is a scalar function.
            is_scalar = isinstance(node, exp.Max | exp.Min) and node.expressions
            is_special = isinstance(node, exp.Anonymous) and node.name.lower() in ("total", "changes")
            if is_special or (isinstance(node, exp.AggFunc) and not is_scalar):
                return True
    return False


def _classify_item(item: exp.Expr) -> SelectItem:
    if isinstance(item, exp.Count):
        counts_rows = isinstance(item.this, exp.Star | exp.Literal | None) or _get_column_name(item.this) == "id"
        return SelectItem(ItemKind.ROW_COUNT if counts_rows else ItemKind.OTHER)
    if item.is_star:
        return SelectItem(ItemKind.ALL_COLUMNS)
    if column := _get_column_name(item.this if isinstance(item, exp.Coalesce) else item):
        return SelectItem(ItemKind.COLUMN, column)
    if isinstance(item, exp.Max | exp.Min | exp.Sum) and (column := _get_column_name(item.this)):
        return SelectItem(ItemKind.SUM if isinstance(item, exp.Sum) else ItemKind.MIN_OR_MAX, column)
    return SelectItem(ItemKind.OTHER)


def _list_query_columns(tree: exp.Select, items: list[exp.Expr]) -> tuple[str, ...]:
    """Return the columns that `tree` refers to, starting with those that it selects directly."""
    aliases = {item.alias.lower() for item in tree.expressions}
    clause_columns = _list_columns(*map(tree.args.get, ("where", "order", "group")))
    selected_columns = filter(None, map(_get_column_name, items))
    return (*selected_columns, *(name for name in clause_columns if name not in aliases), *_list_columns(*items))


def _build_change(tree: exp.Expr, dialect: str) -> Change | None:
    if any(map(tree.args.get, (*UNMODELLED_CLAUSES, "from_", "limit"))):
        return None
    match tree:
        case exp.Insert():
            return _build_insert(tree)
        case exp.Update() | exp.Delete() if isinstance(tree.this, exp.Table) and not tree.this.args.get("joins"):
            updated_columns = tuple(_list_columns(*(assignment.this for assignment in tree.expressions)))
            return Change(
                ChangeKind.UPDATE if isinstance(tree, exp.Update) else ChangeKind.DELETE,
                _list_table_names([tree.this]),
                columns=(*_list_columns(tree.args.get("where")), *_list_columns(*tree.expressions)),
                condition=_format_condition(tree, dialect),
                updated_columns=updated_columns,
                is_deterministic=_is_deterministic(tree),
            )
        case exp.TruncateTable() if not tree.args.get("is_database"):
            return Change(ChangeKind.DELETE, _list_table_names(tree.expressions), is_deterministic=True)
        case exp.Alter() if tree.kind == "TABLE":
            return Change(ChangeKind.ALTER, _list_table_names([tree.this]), is_deterministic=_is_deterministic(tree))
        case exp.Drop() if tree.kind == "TABLE":
            tables, has_if_exists = _list_table_names(tree.args["tables"]), bool(tree.args.get("exists"))
            return Change(ChangeKind.DROP, tables, allows_missing_table=has_if_exists, is_deterministic=True)
    return None


def _build_insert(tree: exp.Insert) -> Change:
    has_column_list = isinstance(tree.this, exp.Schema)
    may_skip_rows = any(map(tree.args.get, ("alternative", "conflict", "ignore")))
    has_row_count = isinstance(tree.expression, exp.Values) and not may_skip_rows
    return Change(
        ChangeKind.INSERT,
        _list_table_names([tree.this.this if has_column_list else tree.this]),
        columns=tuple(column.name.lower() for column in tree.this.expressions),
        inserted_row_count=len(tree.expression.expressions) if has_row_count else None,
        string_literals=_collect_strings([tree]),
        is_deterministic=_is_deterministic(tree),
    )


def _list_table_names(tables: list[exp.Expr]) -> tuple[str, ...]:
    return tuple(table.name.lower() for table in tables)


def _get_column_name(node: exp.Expr | None) -> str | None:
    return node.name.lower() if isinstance(node, exp.Column) and not node.is_star else None


def _list_columns(*trees: exp.Expr | None) -> list[str]:
    """Return the names of the columns in `trees`, in source order, without those in subqueries."""
    nodes = (node for tree in trees if tree for node in tree.dfs(prune=lambda node: isinstance(node, exp.Query)))
    return [name for node in nodes if (name := _get_column_name(node))]


def _collect_strings(trees: list[exp.Expr]) -> frozenset[str]:
    return frozenset(literal.name for tree in trees for literal in tree.find_all(exp.Literal) if literal.is_string)


def _is_deterministic(tree: exp.Expr) -> bool:
    """Return whether `tree` refers to only one table, and uses neither the clock nor random numbers."""
    for node in tree.walk():
        is_clock = node.key.startswith("current") or (node.is_string and node.name.lower() == "now")
        is_random = isinstance(node, exp.Rand) or (isinstance(node, exp.Anonymous) and "rand" in node.name.lower())
        if is_clock or is_random or isinstance(node, exp.Join):
            return False
    return len(set(_list_table_names(list(tree.find_all(exp.Table))))) == 1


def _format_condition(tree: exp.Expr, dialect: str) -> str:
    """Return the WHERE clause of `tree` in a canonical form, so that equal conditions have equal text."""
    where = tree.args.get("where")
    if not where:
        return ""
    condition: exp.Expr = where.this.copy()
    if not condition.find(exp.Query):
        for column in condition.find_all(exp.Column):
            column.set("table", None)
            column.set("db", None)
    return condition.sql(dialect, comments=False, unsupported_level=sqlglot.ErrorLevel.IGNORE)


def _list_comparisons(condition: exp.Expr, dialect: str) -> list[Comparison]:
    match condition:
        case exp.Paren() | exp.Or():
            return _list_comparisons(condition.this, dialect)
        case exp.And():
            return [item for operand in condition.flatten() for item in _list_comparisons(operand, dialect)]
    is_negated = isinstance(condition, exp.Not)
    comparison = _build_comparison(condition.this.unnest() if is_negated else condition, is_negated, dialect)
    return [comparison] if comparison else []


def _build_comparison(test: exp.Expr, is_negated: bool, dialect: str) -> Comparison | None:
    """Return a comparison that implies `test`, or its negation, if `test` compares one column with a constant."""
    if column := _get_column_name(test):
        return Comparison(column, "=", "FALSE" if is_negated else "TRUE")
    if isinstance(test, exp.In) and test.expressions:
        operator, value = "=", test.expressions[0]
    elif isinstance(test, exp.Between):
        operator, value = ">=", test.args["low"]
    elif test.key in OPERATORS:
        operator, value = OPERATORS[test.key], test.expression
    else:
        return None
    columns = _list_columns(test.this)
    if not columns or value.find(exp.Column, exp.Query):
        return None
    if is_negated != bool(test.args.get("negate")):
        operator = NEGATED_OPERATORS[operator]
    return Comparison(columns[0], operator, value.sql(dialect))


def _parse_table_definition(sql: str, dialect: str) -> TableDefinition | None:
    """Read a CREATE TABLE from its tokens, since the parser rejects the arbitrary type names that SQLite allows."""
    if "create" not in sql.lower():
        return None
    tokens = sqlglot.tokenize(sql, dialect=dialect)
    types = [token.token_type for token in tokens]
    if types[:2] != [TokenType.CREATE, TokenType.TABLE] or TokenType.L_PAREN not in types:
        return None
    start = types.index(TokenType.L_PAREN)
    elements = _split_table_elements(tokens[start + 1 :])
    if TokenType.ALIAS in types[:start] or not elements:
        return None
    columns, required_words = [], set()
    for element in elements:
        words = [token.text.lower() for token in element]
        if element[0].token_type is TokenType.IDENTIFIER or words[0].partition(" ")[0] not in TABLE_CONSTRAINT_KEYWORDS:
            columns.append(words[0])
        if "unique" in words or ("not", "null") in pairwise(words):
            required_words.update(words)
    return TableDefinition(
        table=tokens[start - 1].text.lower(),
        sql=sql,
        columns=tuple(columns),
        required_columns=frozenset(required_words.intersection(columns)),
        has_primary_key=TokenType.PRIMARY_KEY in types,
        has_foreign_key=TokenType.REFERENCES in types,
    )


def _split_table_elements(tokens: list[Token]) -> list[list[Token]]:
    """Split `tokens` at the top-level commas before the closing parenthesis. Return [] if that is missing."""
    elements: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(token.token_type, 0)
        if depth < 0:
            return [element for element in elements if element]
        if depth == 0 and token.token_type is TokenType.COMMA:
            elements.append([])
        else:
            elements[-1].append(token)
    return []
