"""PostgreSQL and MariaDB servers: their addresses, accounts and databases."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sim2real.replay.model.blob import Blob
from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.tracked_entity import AttributeValue, TrackedEntity, describe_source
from sim2real.replay.resources.base import ResourceModel, SeedDraft
from sim2real.replay.resources.database import Database, SqlTable
from sim2real.replay.resources.server_statements import MYSQL, POSTGRES
from sim2real.replay.resources.server_tables import build_seed_table
from sim2real.schema import database as schema

PLACEHOLDER_TABLE = "example_table"
"""The made-up table in a dropped schema of which no step shows a table."""
SECTION_NAMES = {POSTGRES: "postgresql", MYSQL: "mariadb"}
DEFAULT_PORTS = {POSTGRES: 5432, MYSQL: 3306}
SYSTEM_DATABASES = {
    POSTGRES: ("template0", "template1"),
    MYSQL: ("information_schema", "mysql", "performance_schema", "sys"),
}
LOCAL_HOSTS = ("", "localhost", "127.0.0.1", "::1")


class Address(NamedTuple):
    host: str
    """Empty for the local machine."""
    port: int

    @classmethod
    def from_options(cls, host: str | None, port: str | None, default_port: int) -> Address:
        """Return the address that a client's options name. A `host` that is a path is a socket directory."""
        is_local = host is None or host in LOCAL_HOSTS or host.startswith("/")
        has_port = port is not None and port.isdecimal() and len(port) <= 5
        return cls("" if is_local else str(host), int(str(port)) if has_port else default_port)


class SharedEntity(TrackedEntity):
    """A database or table on a server. Other clients may change it, but do not undo the trajectory's own DROP."""

    def may_change_unobserved(self, attribute: str, old: AttributeValue, new_value: Any) -> bool:
        return not (attribute == "exists" and old.is_written and new_value)


@dataclass
class ServerDatabase(Database):
    """One database, from its creation to its DROP. A table outside the default schema has the key `SCHEMA.NAME`."""

    name: str = ""
    owner: str | None = None
    schemas: dict[str, bool] = field(default_factory=dict)
    """Whether each schema that a step names exists initially."""
    initial_tables: dict[str, SqlTable] = field(default_factory=dict)
    """The first table with each key. After a DROP, `tables` has another."""
    cleared_schemas: set[str] = field(default_factory=set)
    """The schemas that were dropped or created, and so have no more initial tables."""
    has_table_listing: bool = False

    def __post_init__(self) -> None:
        self.entity = SharedEntity(self.context, f"database {self.name}")

    def get_table(self, name: str) -> SqlTable:
        if name not in self.tables:
            self.tables[name] = SqlTable(SharedEntity(self.context, f"table {name}"))
            if split_table_key(name)[0] not in self.cleared_schemas:
                self.initial_tables.setdefault(name, self.tables[name])
        return self.tables[name]

    def replace_table(self, key: str, *, exists: bool) -> None:
        """Record that the table `key` is dropped or created, so that later observations leave the seed unchanged."""
        self.tables[key] = SqlTable(SharedEntity(self.context, f"table {key}", is_created=True))
        self.tables[key].entity.write_attribute("exists", exists)


def format_table_key(schema_name: str, name: str) -> str:
    return name if schema_name in ("", "public") else f"{schema_name}.{name}"


def split_table_key(key: str) -> tuple[str, str]:
    """Return the schema and the name of the table with `key`."""
    schema_name, _, name = key.rpartition(".")
    return schema_name or "public", name


@dataclass
class SqlServer:
    """The server at one address."""

    context: InferenceContext
    dialect: str
    is_running: bool
    """Whether it runs initially."""
    accounts: list[str] = field(default_factory=list)
    databases: dict[str, ServerDatabase] = field(default_factory=dict)
    initial_databases: dict[str, ServerDatabase] = field(default_factory=dict)
    created_accounts: set[str] = field(default_factory=set)

    def require_account(self, name: str) -> None:
        """Record that the account `name` exists, initially unless a step created it."""
        if name not in (*self.accounts, *self.created_accounts):
            self.accounts.append(name)

    def get_database(self, name: str) -> ServerDatabase:
        """Return the database `name`, without recording that it exists."""
        if name not in self.databases:
            self.databases[name] = self.initial_databases[name] = ServerDatabase(self.context, self.dialect, name=name)
        return self.databases[name]

    def replace_database(self, name: str, *, exists: bool) -> None:
        """Record that the database `name` is dropped or created."""
        self.databases[name] = ServerDatabase(self.context, self.dialect, name=name)
        self.databases[name].entity.write_attribute("exists", exists)


class SqlServers(ResourceModel):
    def __init__(self, state: MachineState) -> None:
        super().__init__(state)
        self._servers: dict[str, dict[Address, SqlServer]] = defaultdict(dict)
        self.dumps: list[Blob] = []
        """The outputs of `pg_dump` and `mysqldump`, which the sandbox really produces."""

    def get_server(self, dialect: str, address: Address, *, is_reachable: bool = True) -> SqlServer:
        """Return the server at `address`. The first connection decides whether it runs initially."""
        servers = self._servers[dialect]
        if address not in servers:
            servers[address] = SqlServer(self.state.context, dialect, is_reachable or has_stopped_service(self.state))
        return servers[address]

    def contribute_to_seed(self, draft: SeedDraft) -> None:
        """Add one section for each dialect. Its server stands in for the servers at all the addresses."""
        for dialect, servers in self._servers.items():
            accounts = dict.fromkeys(name for server in servers.values() for name in server.accounts)
            section = schema.SqlServer(
                **build_address_fields(servers, DEFAULT_PORTS[dialect], draft),
                running=any(server.is_running for server in servers.values()),
                accounts=[schema.DatabaseAccount(name=name) for name in accounts if name != draft.seed.user],
                databases=list(map(_build_seed_database, _list_initial_databases(servers.values(), draft))),
            )
            setattr(draft.seed, SECTION_NAMES[dialect], section)


def has_stopped_service(state: MachineState) -> bool:
    """Return whether a step has stopped a service, which explains a refused connection."""
    return any(claim.kind == "service_stopped" for claim in state.context.claims)


def build_address_fields(addresses: Iterable[Address], default_port: int, draft: SeedDraft) -> dict[str, Any]:
    """Return the `hosts` and the `port` of a seed section that serves `addresses`."""
    hosts, ports = (list(dict.fromkeys(values)) for values in zip(*addresses, strict=True))
    if len(ports) > 1:
        draft.seed_errors.append(f"one database server cannot listen on both port {ports[0]} and port {ports[1]}")
    return {"hosts": list(filter(None, hosts)), "port": None if ports[0] == default_port else ports[0]}


def _list_initial_databases(servers: Iterable[SqlServer], draft: SeedDraft) -> list[ServerDatabase]:
    databases: dict[str, ServerDatabase] = {}
    for server in servers:
        for name, database in server.initial_databases.items():
            if not database.entity.get_initial_value("exists") or name in SYSTEM_DATABASES[server.dialect]:
                continue
            if name in databases and database.initial_tables:
                draft.seed_errors.append(f"two servers have a database named {name}, and the sandbox has one server")
            if name not in databases or not databases[name].initial_tables:
                databases[name] = database
    return list(databases.values())


def _build_seed_database(database: ServerDatabase) -> schema.Database:
    tables = []
    for key, table in database.initial_tables.items():
        if table.entity.get_initial_value("exists"):
            schema_name, name = split_table_key(key)
            tables.append(
                build_seed_table(table, name, None if schema_name == "public" else schema_name, database.dialect)
            )
    return schema.Database(
        name=database.name,
        owner=database.owner,
        schemas=[name for name, exists in database.schemas.items() if exists and name != "public"],
        tables=tables,
        sources={"name": describe_source(database.entity.initial_values.get("exists"))},
    )
