"""Seeds and observes a PostgreSQL server."""

from __future__ import annotations

import json
import os
import signal
from contextlib import suppress
from functools import partial

from .. import TYPE_CHECKING
from ..effects import Effect
from ..seeding.context import SeedContext
from ..seeding.table_scripts import PostgresqlDialect, build_table_script
from ..system import write_file
from .clients import PostgresqlClient
from .server import DatabaseServer
from .sockets import Deadline, QueryError
from .tables import MAX_HASHED_ROWS, DatabaseState, RowDigest, TableState, create_drop_effect, update_tables

if TYPE_CHECKING:
    from sim2real.schema.database import Database, SqlServer

_DIALECT = PostgresqlDialect()
_quote_name, _quote_value = _DIALECT.quote_name, _DIALECT.quote_value
_LIST_TABLES = """SELECT n.nspname, c.relname, c.oid,
  (SELECT json_agg(attname ORDER BY attnum) FROM pg_attribute
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
  (SELECT json_agg(attname ORDER BY attnum) FROM pg_attribute JOIN pg_index ON indrelid = attrelid
    WHERE attrelid = c.oid AND indisprimary AND attnum = ANY (indkey))
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p') AND c.relpersistence <> 't' AND c.oid >= 16384 ORDER BY 1, 2"""
_ADVANCE_SEQUENCES = """SELECT format('SELECT setval(%L, max(%I)) FROM %s HAVING max(%2$I) > 0;',
  d.objid::regclass, a.attname, d.refobjid::regclass)
FROM pg_depend d JOIN pg_sequence s ON s.seqrelid = d.objid
JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid) WHERE d.classid = 'pg_class'::regclass"""


class PostgresqlServer(DatabaseServer):
    title = "PostgreSQL"
    user = "postgres"
    default_port = 5432
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to disconnect.
    runtime_directory = "/run/postgresql"
    log_directory = "/var/log/postgresql"

    def __init__(self, section: SqlServer) -> None:
        super().__init__(section)
        self._section = section
        if not os.path.isdir("/etc/postgresql"):
            raise OSError("the image has no PostgreSQL cluster")
        self._version = version = max(os.listdir("/etc/postgresql"))
        self.unit_names = ("postgresql", f"postgresql@{version}-main")
        self.data_directory = f"/var/lib/postgresql/{version}/main"
        self._config_directory = f"/etc/postgresql/{version}/main"
        self.argv = [f"/usr/lib/postgresql/{version}/bin/postgres", "-D", self.data_directory]
        self.argv += ["-c", f"config_file={self._config_directory}/postgresql.conf"]
        self._databases: list[DatabaseState] = []
        self._transaction_snapshot = ""

    def configure(self) -> None:
        if self.port != self.default_port:
            write_file(f"{self._config_directory}/postgresql.conf", f"port = {self.port}\n", append=True)
        path = f"{self._config_directory}/pg_hba.conf"
        protected_names = [account.name for account in self._section.accounts if account.password]
        rules = [f"host all {_quote_name(name)} all md5\n" for name in protected_names]
        write_file(path, "".join(rules) + "local all all trust\nhost all all all trust\n")

    def connect(self, deadline: Deadline, database: str | None = None) -> PostgresqlClient:
        address = f"{self.runtime_directory}/.s.PGSQL.{self.port}"
        if database:
            return PostgresqlClient(address, deadline, database)
        try:
            return PostgresqlClient(address, deadline, "postgres")
        except QueryError:  # A command may have dropped that database.
            return PostgresqlClient(address, deadline, "template1")

    def load_seed(self, context: SeedContext, deadline: Deadline) -> None:
        names = [context.seed.user, *(database.owner for database in self._section.databases if database.owner)]
        options = dict.fromkeys(names, "SUPERUSER")
        for account in self._section.accounts:
            privilege = "SUPERUSER" if account.superuser or account.name == "postgres" else "NOSUPERUSER"
            options[account.name] = f"{privilege} PASSWORD {_quote_value(account.password or None)}"
        with self.connect(deadline) as client:
            for name, role_options in options.items():
                with context.catch_errors(f"the PostgreSQL role {name}"):
                    client.query(
                        f"{'ALTER' if name == 'postgres' else 'CREATE'} ROLE {_quote_name(name)} LOGIN {role_options}"
                    )
            for database in self._section.databases:
                with context.catch_errors(f"the PostgreSQL database {database.name}"):
                    client.query(self._build_database_statement(database))
                    if database.schemas or database.tables or database.sql:
                        self._fill_database(context, database, deadline)

    def _build_database_statement(self, database: Database) -> str:
        name, owner = _quote_name(database.name), _quote_name(database.owner or "postgres")
        if database.name == "postgres":
            return f"ALTER DATABASE {name} OWNER TO {owner}"
        # From version 15 the default strategy opens each file of the template for writing, which overlayfs copies.
        strategy = "STRATEGY FILE_COPY" if int(self._version) >= 15 else ""
        return f"CREATE DATABASE {name} OWNER {owner} {strategy}"

    def _fill_database(self, context: SeedContext, database: Database, deadline: Deadline) -> None:
        with self.connect(deadline, database.name) as client:
            # As a replica, the session checks no foreign keys.
            client.query(
                f"SET session_replication_role = replica; SET ROLE {_quote_name(database.owner or 'postgres')}"
            )
            schemas = [*database.schemas, *(table.schema_name for table in database.tables if table.schema_name)]
            for schema in dict.fromkeys(schemas):
                client.query(f"CREATE SCHEMA IF NOT EXISTS {_quote_name(schema)}")
            for table in database.tables:
                with context.catch_errors(f"the table {table.name} of {database.name}"):
                    client.query(build_table_script(table, _DIALECT))
            client.query("".join(statement for (statement,) in client.query(_ADVANCE_SEQUENCES)))
            if database.sql:
                client.query("RESET ROLE; RESET session_replication_role")
                client.query(f"SET ROLE {_quote_name(database.owner or 'postgres')}")
                client.query(database.sql)

    def collect_effects(self, deadline: Deadline) -> list[Effect]:
        with self.connect(deadline) as client:
            # The snapshot changes whenever a transaction that wrote has ended, in any database.
            [[snapshot]] = client.query("SELECT txid_current_snapshot()")
            if snapshot == self._transaction_snapshot:
                return []
            names = dict(client.query("SELECT oid, datname FROM pg_database WHERE NOT datistemplate ORDER BY 2"))
        effects = [create_drop_effect(database) for database in self._databases if database.identity not in names]
        known_databases = {database.identity: database for database in self._databases}
        self._databases = [known_databases.get(oid) or DatabaseState(name, oid) for oid, name in names.items()]
        for database in self._databases:
            database.name = names[str(database.identity)]
            # A database that refuses connections keeps its previous state.
            with suppress(QueryError), self.connect(deadline, database.name) as client:
                tables = [
                    TableState(schema, name, oid, json.loads(columns or "[]"), json.loads(key_columns or "[]"))
                    for schema, name, oid, columns, key_columns in client.query(_LIST_TABLES)
                ]
                effects += update_tables(database, tables, partial(_read_digest, client), match_names=False)
        self._transaction_snapshot = snapshot
        return effects

    def is_permanent_file(self, relative_path: str) -> bool:
        if relative_path.startswith("pg_wal/"):
            return "xlogtemp" not in relative_path
        return relative_path == "global/pg_control" or ("/" not in relative_path and relative_path != "postmaster.pid")


def _read_digest(client: PostgresqlClient, table: TableState, columns: list[str], key_columns: list[str]) -> RowDigest:
    source = f"ONLY {_quote_name(table.schema)}.{_quote_name(table.name)}"
    row_hash, key_hash = (
        f"hashtextextended(ROW({', '.join(map(_quote_name, names))})::text, 0)" for names in (columns, key_columns)
    )
    row_count = int(client.query(f"SELECT count(*) FROM {source}")[0][0])
    key = f"to_hex({key_hash})" if key_columns else "''"
    aggregate = (
        f"sum({row_hash})" if row_count > MAX_HASHED_ROWS else f"string_agg({key} || ':' || to_hex({row_hash}), ' ')"
    )
    return RowDigest(row_count, client.query(f"SELECT {aggregate} FROM {source}")[0][0])
