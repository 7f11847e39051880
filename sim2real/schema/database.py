"""The seed's sections for PostgreSQL, MariaDB and Redis. SQLite files use the same `Table`."""

from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from sim2real.schema.base import Entry, Model

MAX_ROWS = 2_000_000
MAX_KEYS = 1_000_000

Identifier = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,63}$")]
HostName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}$")]
CellValue = bool | int | FiniteFloat | str | None
RedisValue = str | int | FiniteFloat


class Column(Model):
    name: Identifier
    type: str = "text"
    """The SQL type and any constraints, in the server's dialect, such as `integer primary key`."""


class RowGroup(Model):
    """`count` generated rows that share `values`. In a string, `{n}` is the row's number in the table."""

    count: int = Field(ge=0, le=MAX_ROWS)
    values: dict[Identifier, CellValue] = {}


class Table(Entry):
    """A table. It is filled with `rows`, then `row_groups`, then generated rows up to `row_count`."""

    name: Identifier
    schema_name: Identifier | None = None
    """The PostgreSQL schema, which is created if necessary. By default `public`."""
    columns: list[Column] = []
    """A column that only a row names is added, with the type of its values."""
    rows: list[dict[Identifier, CellValue]] = []
    row_groups: list[RowGroup] = []
    row_count: int | None = Field(default=None, ge=0, le=MAX_ROWS)
    """The total number of rows. It never removes a listed row."""


class Database(Entry):
    name: Identifier
    owner: Identifier | None = None
    """The account that owns it and its tables. By default the server's administrator."""
    schemas: list[Identifier] = []
    """PostgreSQL schemas, in addition to those that `tables` name."""
    tables: list[Table] = []
    sql: str | None = None
    """A script in the server's dialect, which runs in this database after `tables` are filled."""


class DatabaseAccount(Entry):
    name: Identifier
    password: str | None = None
    """If unset, the server accepts any password or none."""
    superuser: bool = True
    """If false, the account has privileges only on the databases that it owns."""


class Server(Entry):
    hosts: list[HostName] = []
    """Host names that resolve to the server, in addition to `localhost`."""
    port: int | None = Field(default=None, ge=1, le=65_535)
    """By default the server's standard port."""
    running: bool = True
    """If false, the server is seeded and then stopped."""


class SqlServer(Server):
    """A real PostgreSQL or MariaDB server. The seed's `user` is a superuser unless `accounts` lists it."""

    accounts: list[DatabaseAccount] = []
    databases: list[Database] = []


class RedisKey(Entry):
    name: str
    database: int = Field(default=0, ge=0, le=15)
    value: RedisValue | list[RedisValue] | dict[str, RedisValue] = "value"
    type: Literal["string", "list", "set", "hash", "zset"] | None = None
    """By default `string`, `list` or `hash`, according to `value`. A `zset` maps members to scores."""
    ttl: int | None = Field(default=None, ge=1)
    """Seconds until it expires."""
    count: int | None = Field(default=None, ge=0, le=MAX_KEYS)
    """Makes this many, with `{n}` in the name counting from 1."""

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        value_types = {"string": (str, int, float), "list": (list,), "set": (list,), "hash": (dict,), "zset": (dict,)}
        if self.type and not isinstance(self.value, value_types[self.type]):
            raise ValueError(f"a key of type {self.type} needs a {value_types[self.type][0].__name__} as `value`")
        if self.value in ([], {}):
            raise ValueError("`value` must not be an empty collection, which Redis cannot store")
        if (self.count or 0) > 1 and "{n}" not in self.name:
            raise ValueError("`count` needs {n} in `name`")
        return self


class RedisServer(Server):
    """A real Redis server."""

    password: str | None = None
    """If unset, the server requires no authentication."""
    keys: list[RedisKey] = []
