"""`psql`, `createdb`, `dropdb` and `pg_dump`."""

import csv
import re
from collections.abc import Sequence
from urllib.parse import parse_qsl, unquote

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Outcome
from sim2real.replay.commands.databases.base import Connection, DumpClient, ScriptClient, SqlClient
from sim2real.replay.commands.databases.results import NO_RELATIONS, NOTICE, RULE, TITLE, Layout
from sim2real.replay.resources.server_statements import POSTGRES, StatementKind, TableName
from sim2real.replay.resources.sql_servers import DEFAULT_PORTS, Address
from sim2real.replay.resources.sql_session import SqlSession
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.words import Word

URL = lazy_pattern(
    r"postgres(?:ql)?://(?:(?P<user>[^:@/]*)(?::[^@/]*)?@)?(?P<host>[^:/?]*)(?::(?P<port>\d*))?"
    r"(?:/(?P<dbname>[^?]*))?(?:\?(?P<query>.*))?"
)
ENVIRONMENT_PARAMETERS = {
    "PGHOST": "host",
    "PGPORT": "port",
    "PGUSER": "user",
    "PGDATABASE": "dbname",
    "PGSERVICE": "service",
    "PGOPTIONS": "options",
}
OPTION_PARAMETERS = {"h host": "host", "p port": "port", "U username": "user"}
UNMODELED_PARAMETERS = ("service", "options", "hostaddr")
CONNECTION_OPTIONS = "h host p port U username"
CASCADED_TABLE = lazy_pattern(r'drop cascades to table (?:(\w+)\.)?"?([^"\s]+)"?\s*$')


def parse_connection_string(text: str) -> dict[str, str] | None:
    """Return the libpq parameters of a URL, a `key=value` string or a database name. None if `text` is invalid."""
    if "://" in text:
        if not (match := URL.fullmatch(text)):
            return None
        parameters = {name: unquote(value) for name, value in match.groupdict().items() if value}
        return parameters | dict(parse_qsl(parameters.pop("query", "")))
    if "=" in text:
        return {name: value.strip("'") for name, value in re.findall(r"(\w+)\s*=\s*('[^']*'|\S*)", text)}
    return {"dbname": text} if text else {}


class PostgresqlClient(SqlClient):
    dialect = POSTGRES
    environment_names = tuple(ENVIRONMENT_PARAMETERS)
    error_pattern = r"(psql:\S+ )?(ERROR|FATAL|HINT|WARNING|LINE \d+): |DETAIL: +(?!drop cascades)|psql:\S+ error: "
    connection_string = ""
    """The argument that names the database, in any form that `parse_connection_string` takes."""
    default_account: str | None = None

    def get_connection(self) -> Connection | None:
        parameters = {ENVIRONMENT_PARAMETERS[name]: value for name, value in self.run.environment.items()}
        parameters |= {
            key: value for names, key in OPTION_PARAMETERS.items() if (value := self.options.get_value(names))
        }
        explicit_parameters = parse_connection_string(self.connection_string)
        if explicit_parameters is None:
            return None
        parameters |= explicit_parameters
        if any(map(parameters.get, UNMODELED_PARAMETERS)):
            return None
        address = Address.from_options(parameters.get("host"), parameters.get("port"), DEFAULT_PORTS[POSTGRES])
        account = parameters.get("user") or self.default_account or self.call.user
        return Connection(address, account, parameters.get("dbname") or account)


class Psql(PostgresqlClient, ScriptClient):
    names = "psql"
    options_with_values = (
        f"{CONNECTION_OPTIONS} d dbname c command f file v set variable F field-separator P pset o output "
        "L log-file R T"
    )
    unsupported_options = "o output L log-file"

    def parse_options(self) -> None:
        operands = [*self.options.get_values("d dbname")[-1:], *self.operands, "", ""]
        self.connection_string, self.default_account = operands[0], operands[1] or None
        self.layout = self._build_layout()
        sources = [
            (name in ("f", "file"), value)
            for name, value in self.options.parsed
            if name in ("c", "command", "f", "file")
        ]
        if self.options.has_any("l list"):
            self.connection_string, sources = self.connection_string or "postgres", [(False, Word("\\l"))]
        self.set_sources(sources)
        self.may_write |= not self.is_supported

    def _build_layout(self) -> Layout | None:
        if self.options.has_any("x expanded H html a echo-all e echo-queries E R z 0 o output"):
            return None
        has_header, is_csv = not self.options.has_any("t tuples-only"), self.options.has_any("csv")
        separator = (self.options.has_any("A no-align") and self.options.get_value("F field-separator")) or "|"

        def split_cells(line: str) -> list[str]:
            is_parsable_csv = is_csv and len(line) < csv.field_size_limit()
            cells = next(csv.reader([line])) if is_parsable_csv else line.split(separator)
            return [cell.strip() for cell in cells]

        return Layout(split_cells, has_header, has_header and not is_csv, not self.options.has_any("q quiet"))

    def apply_session(self, session: SqlSession, outcome: Outcome) -> None:
        with session.state.context.record_as_assumed():
            for line in outcome.lines or ():
                if table := CASCADED_TABLE.search(line):
                    session.require_table(TableName(table[1] or "", table[2]))
        super().apply_session(session, outcome)

    def normalize_output(self, lines: Sequence[str]) -> list[str]:
        """Remove what depends on the version of psql, and the locale settings in a list of databases."""
        lines = [
            "no relations" if NO_RELATIONS.match(line) and '"' not in line else line
            for line in lines
            if not RULE.match(line) and not TITLE.match(line)
        ]
        if [statement.kind for statement in self.statements] == [StatementKind.LIST_DATABASES]:
            rows = ([cell.strip() for cell in line.split("|")] for line in lines)
            return sorted(" ".join(row[:2]) for row in rows if row[0])
        return lines


class DatabaseUtility(PostgresqlClient):
    """`createdb` and `dropdb`, which connect to the maintenance database."""

    names = "createdb dropdb"
    options_with_values = (
        f"{CONNECTION_OPTIONS} maintenance-db O owner T template E encoding D tablespace l locale S strategy"
    )
    unsupported_options = "i interactive"
    may_write = True

    def parse_options(self) -> None:
        self.connection_string = self.options.get_value("maintenance-db") or "postgres"

    def score_line(self, line: str) -> float:
        return scores.SPECIFIC if NOTICE.match(line) else scores.NO_MATCH

    def apply_session(self, session: SqlSession, outcome: Outcome) -> None:
        name = self.operands[0] if self.operands else self.run.environment.get("PGDATABASE", self.call.user)
        if not Word(name).is_determined or not name:
            self.reject_invocation(session.state, f"the trajectory does not show which database {self.name} names")
        elif self.has_failed(outcome):
            return
        elif self.name == "createdb":
            if template := self.options.get_value("T template"):
                session.server.get_database(template).entity.observe_attribute("exists", True)
            if owner := self.options.get_value("O owner"):
                session.server.require_account(owner)
            session.create_database(name)
        elif not any("skipping" in line for line in outcome.lines or ()):
            session.drop_database(name, is_conditional=self.options.has_any("if-exists"))


class PgDump(PostgresqlClient, DumpClient):
    names = "pg_dump"
    options_with_values = (
        f"{CONNECTION_OPTIONS} d dbname f file F format t table T exclude-table n schema N exclude-schema Z compress "
        "j jobs E encoding role section"
    )

    def parse_options(self) -> None:
        self.connection_string = self.options.get_value("d dbname") or next(iter(self.operands), "")
        self.output_path, self.path_operands = self.options.get_value("f file"), []
        self.may_write = self.output_path is not None
        patterns = (re.fullmatch(r'(?:(\w+)\.)?(?:(\w+)|"(\w+)")', word) for word in self.options.get_values("t table"))
        self.table_names = [TableName(match[1] or "", match[3] or match[2].lower()) for match in patterns if match]

    @property
    def is_supported(self) -> bool:
        return self.options.get_value("F format") not in ("d", "directory")
