"""Seeds and observes a MariaDB server."""

from __future__ import annotations

import os
from functools import partial

from .. import TYPE_CHECKING
from ..effects import Effect
from ..seeding.context import SeedContext
from ..seeding.table_scripts import MariadbDialect, build_table_script
from ..system import write_file
from .clients import MariadbClient
from .server import DatabaseServer
from .sockets import Deadline
from .tables import MAX_HASHED_ROWS, DatabaseState, RowDigest, TableState, create_drop_effect, update_tables

if TYPE_CHECKING:
    from sim2real.schema.database import Database, SqlServer

_DIALECT = MariadbDialect()
_quote_name, _quote_value = _DIALECT.quote_name, _DIALECT.quote_value
_SYSTEM_DATABASES = ("information_schema", "performance_schema", "mysql", "sys")
_LIST_WRITE_COUNTERS = """SHOW GLOBAL STATUS WHERE Variable_name RLIKE '^Com_' AND Value <> '0'
AND Variable_name NOT RLIKE '^Com_(select|show|set_option|change_db|admin)'"""
_LIST_COLUMNS = """SELECT table_name, column_name, column_key FROM information_schema.columns
WHERE table_schema = {} ORDER BY table_name, ordinal_position"""
_DROP_COUNTERS = {"Com_drop_db", "Com_drop_table"}
_ALTER_COUNTERS = {"Com_alter_table", "Com_create_index", "Com_drop_index", "Com_optimize"}


class MariadbServer(DatabaseServer):
    title = "MariaDB"
    unit_names = ("mariadb", "mysql", "mysqld")
    user = "mysql"
    default_port = 3306
    data_directory = "/var/lib/mysql"
    runtime_directory = "/run/mysqld"
    log_directory = "/var/log/mysql"

    def __init__(self, section: SqlServer) -> None:
        super().__init__(section)
        self._section = section
        self.argv = ["/usr/sbin/mariadbd"]
        if not os.path.exists(self.argv[0]):
            raise OSError("the image has no MariaDB")
        self._databases: list[DatabaseState] = []
        self._write_counters: dict[str, str] = {}

    def configure(self) -> None:
        if self.port != self.default_port:
            write_file("/etc/mysql/mariadb.conf.d/92-port.cnf", f"[mysqld]\nport = {self.port}\n")

    def connect(self, deadline: Deadline) -> MariadbClient:
        return MariadbClient(f"{self.runtime_directory}/mysqld.sock", deadline)

    def load_seed(self, context: SeedContext, deadline: Deadline) -> None:
        owners = [database.owner for database in self._section.databases if database.owner]
        accounts = {account.name: account for account in self._section.accounts}
        with self.connect(deadline) as client:
            for name in dict.fromkeys(["root", context.seed.user, *owners, *accounts]):
                with context.catch_errors(f"the MariaDB account {name}"):
                    account, user = accounts.get(name), f"{_quote_value(name)}@localhost"
                    method = "pam USING 'mariadb-permit'"
                    if account and account.password:
                        method = f"mysql_native_password USING PASSWORD({_quote_value(account.password)})"
                    client.query(f"CREATE OR REPLACE USER {user} IDENTIFIED VIA unix_socket OR {method}")
                    if not account or account.superuser:
                        client.query(f"GRANT ALL ON *.* TO {user} WITH GRANT OPTION")
            for database in self._section.databases:
                with context.catch_errors(f"the MariaDB database {database.name}"):
                    _create_database(context, client, database)

    def collect_effects(self, deadline: Deadline) -> list[Effect]:
        with self.connect(deadline) as client:
            counters = {row[0]: row[1] for row in client.query(_LIST_WRITE_COUNTERS)}
            names = [name for (name,) in client.query("SHOW DATABASES") if name not in _SYSTEM_DATABASES]
            changed_counters = {name for name, _ in counters.items() - self._write_counters.items()}
            if not changed_counters and names == [database.name for database in self._databases]:
                return []
            effects = self._update_databases(names, has_dropped="Com_drop_db" in changed_counters)
            # ALTER TABLE also gives a table a new identity.
            match_names = not changed_counters & _DROP_COUNTERS or bool(changed_counters & _ALTER_COUNTERS)
            client.query(
                "SET lock_wait_timeout = 1, group_concat_max_len = 16000000, time_zone = '+00:00', sql_mode = ''"
            )
            for database in self._databases:
                read_digest = partial(_read_digest, client, database.name)
                tables = self._list_tables(client, database.name)
                effects += update_tables(database, tables, read_digest, match_names=match_names)
        self._write_counters = counters
        return effects

    def is_permanent_file(self, relative_path: str) -> bool:
        return relative_path in ("ibdata1", "ib_logfile0", "aria_log_control", "mysql")

    def _update_databases(self, names: list[str], has_dropped: bool) -> list[Effect]:
        """Record that the databases are now `names`, and return an effect for each that was dropped."""
        identities = {name: self._read_database_identity(name) for name in names}
        surviving_databases = {
            database.name: database
            for database in self._databases
            if database.name in identities and (not has_dropped or database.identity == identities[database.name])
        }
        effects = [create_drop_effect(old) for old in self._databases if old.name not in surviving_databases]
        self._databases = [surviving_databases.get(name) or DatabaseState(name, None) for name in names]
        for database in self._databases:
            database.identity = identities[database.name]
        return effects

    def _list_tables(self, client: MariadbClient, database: str) -> list[TableState]:
        tables = {
            name: TableState("", name, self._read_table_identity(database, name), [], [])
            for name, kind in client.query(f"SHOW FULL TABLES FROM {_quote_name(database)}")
            if kind not in ("VIEW", "SEQUENCE")
        }
        for name, column, key_kind in client.query(_LIST_COLUMNS.format(_quote_value(database))):
            if name in tables:
                tables[name].columns.append(column)
                if key_kind == "PRI":
                    tables[name].key_columns.append(column)
        return list(tables.values())

    def _read_database_identity(self, database: str) -> int | None:
        """Return the time at which `database` was created or altered. The server has no id for a database."""
        try:
            return os.stat(f"{self.data_directory}/{_encode_file_name(database)}/db.opt").st_mtime_ns
        except OSError:
            return None

    def _read_table_identity(self, database: str, table: str) -> bytes | None:
        """Return the UUID of the definition of `table`, which is in the header of its .frm file."""
        path = f"{self.data_directory}/{_encode_file_name(database)}/{_encode_file_name(table)}.frm"
        try:
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                return file.read(82)[66:]
        except OSError:
            return None


def _encode_file_name(name: str) -> str:
    """Return `name` as the server encodes it in a path. It is not valid for a name with non-ASCII letters."""
    return "".join(char if char.isalnum() or char == "_" else f"@{ord(char):04x}" for char in name)


def _create_database(context: SeedContext, client: MariadbClient, database: Database) -> None:
    name = _quote_name(database.name)
    client.query(f"CREATE DATABASE IF NOT EXISTS {name}; USE {name}; SET foreign_key_checks = 0")
    if database.owner:
        client.query(f"GRANT ALL ON {name}.* TO {_quote_value(database.owner)}@localhost")
    for table in database.tables:
        with context.catch_errors(f"the table {table.name} of {database.name}"):
            client.query(build_table_script(table, _DIALECT))
    if database.sql and database.sql.strip():
        client.query(database.sql)


def _read_digest(
    client: MariadbClient, database: str, table: TableState, columns: list[str], key_columns: list[str]
) -> RowDigest:
    source = f"{_quote_name(database)}.{_quote_name(table.name)}"
    row_text, key_text = (
        "concat_ws(',', ''" + "".join(f", quote(binary {_quote_name(name)})" for name in names) + ")"
        for names in (columns, key_columns)
    )
    row_count = int(client.query(f"SELECT count(*) FROM {source}")[0][0])
    key = f"left(md5({key_text}), 16)" if key_columns else "''"
    aggregate = f"group_concat({key}, ':', left(md5({row_text}), 16) SEPARATOR ' ')"
    if row_count > MAX_HASHED_ROWS:
        aggregate = f"sum(crc32({row_text}))"
    return RowDigest(row_count, client.query(f"SELECT {aggregate} FROM {source}")[0][0])
