"""Apply the statements of one client connection, and their recorded results, to a `SqlServer`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.tracked_entity import AttributeValue
from sim2real.replay.resources import sql
from sim2real.replay.resources.database import SqlTable, format_count_attribute
from sim2real.replay.resources.server_statements import MYSQL, POSTGRES, ServerStatement, StatementKind, TableName
from sim2real.replay.resources.sql_parser import Change, ChangeKind, Query
from sim2real.replay.resources.sql_servers import (
    PLACEHOLDER_TABLE,
    SYSTEM_DATABASES,
    ServerDatabase,
    SqlServer,
    format_table_key,
    split_table_key,
)
from sim2real.replay.resources.table_descriptions import record_description
from sim2real.schema.result import EffectKind

SYSTEM_SCHEMAS = ("information_schema", "pg_catalog")
TABLE_EFFECT_KINDS = ("table_dropped", "rows_deleted", "rows_updated")
CATALOG_COLUMNS = {
    ("pg_database", "datname"): StatementKind.LIST_DATABASES,
    ("pg_tables", "tablename"): StatementKind.LIST_TABLES,
    ("tables", "table_name"): StatementKind.LIST_TABLES,
}
"""The listing that a query for one column of a catalog table is equivalent to."""


@dataclass
class StatementResult:
    """What the client printed for one statement."""

    rows: list[list[str]] | None = None
    """None if they are unknown. NULL is an empty string."""
    header: Sequence[str] = ()
    affected_count: int | None = None
    is_skipped: bool = False
    """A notice says that IF EXISTS or IF NOT EXISTS made it do nothing."""


@dataclass
class _Transaction:
    """What a ROLLBACK restores."""

    claim_count: int
    tables: dict[tuple[str, str], tuple[SqlTable, SqlTable, dict[str, AttributeValue]]] = field(default_factory=dict)
    """By database and key: each written table, a copy of its fields, and its entity's current values."""
    cleared_schemas: dict[str, set[str]] = field(default_factory=dict)


@dataclass
class SqlSession:
    state: MachineState
    server: SqlServer
    database_name: str | None = None
    _transaction: _Transaction | None = None

    def connect_database(self, name: str | None) -> None:
        """Record that the database `name` exists, and make it the current one."""
        self.database_name = name
        if name:
            self.server.get_database(name).entity.observe_attribute("exists", True)

    def close_connection(self) -> None:
        """Roll back a transaction that is still open."""
        self._rollback_transaction()

    def apply_statement(self, statement: ServerStatement, result: StatementResult) -> None:
        """Record what `statement` and its `result` show of the server, and apply its changes."""
        is_ddl = statement.may_write and not re.match(r"(?i)insert|update|delete|with", statement.text)
        if statement.kind is StatementKind.COMMIT or (is_ddl and self.server.dialect == MYSQL):
            self._transaction = None
        match statement.kind:
            case StatementKind.CONNECT:
                self.connect_database(statement.name)
            case StatementKind.BEGIN:
                self._transaction = self._transaction or _Transaction(len(self.state.context.claims))
            case StatementKind.ROLLBACK:
                self._rollback_transaction()
            case StatementKind.LIST_DATABASES | StatementKind.LIST_TABLES:
                self._record_listing(statement.kind, result)
            case StatementKind.REPORT if statement.name and result.rows != []:
                if table := self.require_table(TableName("", statement.name)):
                    record_description(table, result.rows or (), self.server.dialect)
            case StatementKind.CREATE_DATABASE:
                self.create_database(statement.name, is_conditional=statement.is_conditional)
            case StatementKind.DROP_DATABASE if not result.is_skipped:
                self.drop_database(statement.name, is_conditional=statement.is_conditional)
            case StatementKind.CREATE_SCHEMA | StatementKind.DROP_SCHEMA:
                self._apply_schema_change(statement, result)
            case StatementKind.QUERY:
                self._record_query(statement, result)
            case StatementKind.WRITE:
                self._apply_write(statement, result)
            case StatementKind.OPAQUE:
                self.state.invalidate_state()

    def create_database(self, name: str, *, is_conditional: bool = False) -> None:
        entity = self.server.get_database(name).entity
        entity.assume_attribute("exists", False)
        if not (is_conditional and entity.get_value("exists")):
            self.server.replace_database(name, exists=True)

    def drop_database(self, name: str, *, is_conditional: bool = False) -> None:
        context, entity = self.state.context, self.server.get_database(name).entity
        with context.record_as_assumed(is_conditional):
            entity.observe_attribute("exists", True)
        if entity.get_value("exists") and not _is_created_in_step(entity.get_attribute("exists"), context.step):
            # The database's effect stands for those of its tables.
            for index in reversed(range(len(context.claims))):
                if context.claims[index].step != context.step:
                    break
                if context.claims[index].kind in TABLE_EFFECT_KINDS:
                    context.withdraw_claim(index)
            context.record_claim("database_dropped", name)
        self.server.replace_database(name, exists=False)

    def resolve_table(self, table: TableName) -> tuple[ServerDatabase, str] | None:
        """Return the database and the key of `table`, or None if it is a catalog table or no database is selected."""
        name, schema_name = self.database_name, table.qualifier
        if self.server.dialect == MYSQL:
            name, schema_name = table.qualifier or name, ""
        is_catalog = self.server.dialect == POSTGRES and (schema_name in SYSTEM_SCHEMAS or table.name.startswith("pg_"))
        if not name or is_catalog or name.lower() in SYSTEM_DATABASES[self.server.dialect] or table.name == "dual":
            return None
        return self.server.get_database(name), format_table_key(schema_name, table.name)

    def require_table(self, name: TableName) -> SqlTable | None:
        """Record that the table `name` and its database exist, and return the table."""
        if not (resolved := self.resolve_table(name)):
            return None
        database, key = resolved
        database.entity.observe_attribute("exists", True)
        table = database.get_table(key)
        table.entity.observe_attribute("exists", True)
        return table

    def record_references(self, statement: ServerStatement) -> None:
        """Record the tables and columns that `statement` refers to."""
        with self.state.context.record_as_assumed(statement.is_conditional):
            tables = {name: self.require_table(name) for name in statement.tables}
        for column in statement.columns:
            if table := tables.get(column.table):
                table.column_names.setdefault(column.name.lower(), column.name)
                table.add_columns([column.name])
                if column.type:
                    table.column_types.setdefault(column.name.lower(), column.type)

    def _record_query(self, statement: ServerStatement, result: StatementResult) -> None:
        query = statement.parsed
        if isinstance(query, Query) and query.table and result.rows is not None and statement.tables:
            if resolved := self.resolve_table(statement.tables[0]):
                database, key = resolved
                sql.record_query_result(database, replace(query, table=key), result.rows, result.header)
                printed_names = () if query.items[0].column else result.header
                for name in printed_names:
                    database.get_table(key).column_names.setdefault(name.lower(), name)
            elif kind := CATALOG_COLUMNS.get((query.table, query.items[0].column)):
                self._record_listing(kind, StatementResult([row[:1] for row in result.rows]))
        self.record_references(statement)

    def _record_listing(self, kind: StatementKind, result: StatementResult) -> None:
        """Record the rows of a listing: a name, or in psql's layout a name with its schema and owner."""
        if kind is StatementKind.LIST_DATABASES:
            for name, *details in result.rows or ():
                if name and " " not in name:
                    database = self.server.get_database(name)
                    database.entity.observe_attribute("exists", True)
                    database.owner = database.owner or next(filter(None, details[:1]), None)
        elif self.database_name and result.rows is not None:
            database = self.server.get_database(self.database_name)
            database.has_table_listing = True
            for row in result.rows:
                if len(row) == 1 and " " not in row[0]:
                    self.require_table(TableName("", row[0]))
                elif row[2:3] == ["table"] and len(row) > 3:
                    self.require_table(TableName(row[0], row[1]))
                    database.owner = row[3] or None

    def _apply_write(self, statement: ServerStatement, result: StatementResult) -> None:
        if result.is_skipped and len(statement.tables) <= 1:
            if statement.created_table:
                self.require_table(statement.created_table)
            return
        self.record_references(statement)
        change = statement.parsed if isinstance(statement.parsed, Change) else None
        for kind, name in statement.effects:
            self._apply_effect(kind, name, change, result.affected_count)
        if statement.created_table and (resolved := self.resolve_table(statement.created_table)):
            self._create_table(*resolved, is_conditional=statement.is_conditional)
        if change and change.kind is ChangeKind.INSERT and statement.tables:
            if resolved := self.resolve_table(statement.tables[0]):
                self._save_table(*resolved)
                sql.apply_change(resolved[0], replace(change, tables=(resolved[1],)))
        elif not change or change.kind is ChangeKind.ALTER:
            for database, key in filter(None, map(self.resolve_table, statement.tables)):
                database.get_table(key).is_altered = True
            self.state.invalidate_state()
        if account := re.match(r"""(?i)create\s+(?:user|role)\s+['"`]?(\w+)""", statement.text):
            self.server.created_accounts.add(account[1])

    def _create_table(self, database: ServerDatabase, key: str, *, is_conditional: bool) -> None:
        entity = self._save_table(database, key).entity
        database.schemas.setdefault(split_table_key(key)[0], True)
        entity.assume_attribute("exists", False)
        if not (is_conditional and entity.get_value("exists")):
            database.replace_table(key, exists=True)

    def _apply_effect(self, kind: EffectKind, name: TableName, change: Change | None, row_count: int | None) -> None:
        """Claim the effect `kind` on the table `name`, unless it affects no row, and apply `change` to the table."""
        if not (resolved := self.resolve_table(name)):
            return
        database, key = resolved
        if kind == "table_dropped":
            self._drop_table(database, key)
            return
        table = self._save_table(database, key)
        if change:
            if row_count is not None:
                sql.record_row_count(table, change.condition, row_count)
            else:
                row_count = table.entity.get_value(format_count_attribute(change.condition))
            sql.apply_change(database, replace(change, tables=(key,), columns=()))
        if row_count != 0 and not _is_created_in_step(table.entity.get_attribute("exists"), self.state.context.step):
            self.state.context.record_claim(kind, name.name)

    def _drop_table(self, database: ServerDatabase, key: str) -> None:
        existence = self._save_table(database, key).entity.get_attribute("exists")
        if existence and existence.value and not _is_created_in_step(existence, self.state.context.step):
            self.state.context.record_claim("table_dropped", split_table_key(key)[1])
        database.replace_table(key, exists=False)

    def _apply_schema_change(self, statement: ServerStatement, result: StatementResult) -> None:
        if not self.database_name:
            return
        database, name = self.server.get_database(self.database_name), statement.name
        is_drop = statement.kind is StatementKind.DROP_SCHEMA
        database.schemas.setdefault(name, is_drop != result.is_skipped)
        if result.is_skipped or (not is_drop and statement.is_conditional):
            return
        if is_drop and "cascade" in statement.text.lower():
            is_content_known = name in database.cleared_schemas or (name == "public" and database.has_table_listing)
            is_initial = database.entity.get_initial_value("exists")
            if is_initial and not is_content_known and not _list_schema_tables(database, name):
                database.get_table(format_table_key(name, PLACEHOLDER_TABLE)).entity.assume_attribute("exists", True)
            for key in _list_schema_tables(database, name):
                self._drop_table(database, key)
        if self._transaction:
            self._transaction.cleared_schemas.setdefault(database.name, set(database.cleared_schemas))
        database.cleared_schemas.add(name)

    def _save_table(self, database: ServerDatabase, key: str) -> SqlTable:
        """Return the table `key`, and save its state for a ROLLBACK if a transaction is open."""
        table = database.get_table(key)
        if self._transaction and (database.name, key) not in self._transaction.tables:
            saved = replace(
                table, change_conditions=list(table.change_conditions), updated_columns=set(table.updated_columns)
            )
            self._transaction.tables[database.name, key] = table, saved, dict(table.entity.current_values)
        return table

    def _rollback_transaction(self) -> None:
        transaction, self._transaction = self._transaction, None
        if not transaction:
            return
        del self.state.context.claims[transaction.claim_count :]
        for (database_name, key), (table, saved, current_values) in transaction.tables.items():
            table.change_conditions, table.updated_columns = saved.change_conditions, saved.updated_columns
            table.has_inserts, table.entity.current_values = saved.has_inserts, current_values
            self.server.get_database(database_name).tables[key] = table
        for database_name, schemas in transaction.cleared_schemas.items():
            self.server.get_database(database_name).cleared_schemas = schemas


def _is_created_in_step(existence: AttributeValue | None, step: int) -> bool:
    """Return whether `step` wrote `existence`. Effects compare the states before and after a whole step."""
    return existence is not None and existence.is_written and existence.steps == (step,)


def _list_schema_tables(database: ServerDatabase, schema_name: str) -> list[str]:
    keys = (key for key, table in database.tables.items() if table.entity.get_value("exists"))
    return [key for key in keys if split_table_key(key)[0] == schema_name]
