"""`mysql` and `mysqldump`, under their MySQL and MariaDB names."""

from collections.abc import Sequence
from typing import ClassVar

from sim2real.replay.commands.base import Outcome
from sim2real.replay.commands.databases.base import Connection, DumpClient, ScriptClient, SqlClient
from sim2real.replay.commands.databases.results import RULE, Layout
from sim2real.replay.resources.server_statements import MYSQL, TableName
from sim2real.replay.resources.sql_servers import DEFAULT_PORTS, Address
from sim2real.replay.resources.sql_session import SqlSession
from sim2real.replay.shell.options import Options

CONNECTION_OPTIONS = "h host P port u user S socket protocol default-character-set"
ECHO_RULE = "-" * 14
PASSWORD_PROMPT = "Enter password: "


def split_cells(line: str) -> list[str]:
    """Return the cells of a row in the boxed or the tab-separated layout. NULL is an empty string."""
    line = line.removeprefix(PASSWORD_PROMPT)
    cells = line.strip()[1:-1].split("|") if line.startswith("| ") else line.split("\t")
    return ["" if cell.strip() == "NULL" else cell.strip() for cell in cells]


class MariadbClient(SqlClient):
    dialect = MYSQL
    environment_names = ("MYSQL_HOST", "MYSQL_TCP_PORT")
    error_pattern = r"(Enter password: )?ERROR \d+"
    database_name: str | None = None
    option_file_names: ClassVar[str] = "defaults-file defaults-extra-file defaults-group-suffix login-path S socket"

    def parse_options(self) -> None:
        # The value of `-p` is optional, and so must be attached.
        words = [word for word in self.call.words[1:] if not word.startswith("-p")]
        self.options = Options(words, self.options_with_values)
        self.operands = self.options.operands

    def get_connection(self) -> Connection | None:
        if self.options.has_any(self.option_file_names):
            return None
        host = self.options.get_value("h host") or self.run.environment.get("MYSQL_HOST")
        port = self.options.get_value("P port") or self.run.environment.get("MYSQL_TCP_PORT")
        account = self.options.get_value("u user") or self.call.user
        return Connection(Address.from_options(host, port, DEFAULT_PORTS[MYSQL]), account, self.database_name)


class Mysql(MariadbClient, ScriptClient):
    names = "mysql mariadb"
    options_with_values = f"{CONNECTION_OPTIONS} D database e execute"
    unsupported_options = "tee init-command"

    def parse_options(self) -> None:
        super().parse_options()
        self.database_name = next(iter(self.operands), None) or self.options.get_value("D database")
        is_parsable = not self.options.has_any("E vertical H html X xml v verbose")
        self.layout = Layout(split_cells, not self.options.has_any("N skip-column-names")) if is_parsable else None
        self.set_sources([(False, text) for text in self.options.get_values("e execute")])
        self._statement_texts = {statement.text for statement in self.statements}

    def is_noise(self, line: str) -> bool:
        """Also accept the text of a statement, which MariaDB's client prints between two rules if it fails."""
        return line in self._statement_texts or line == ECHO_RULE or super().is_noise(line)

    def normalize_output(self, lines: Sequence[str]) -> list[str]:
        """Convert the boxed layout, which is the default on a terminal, to the tab-separated one."""
        lines = [line.removeprefix(PASSWORD_PROMPT) for line in lines]
        rows = (line.replace("|", " ") if line.startswith("| ") else line for line in lines if not RULE.match(line))
        return list(rows)


class Mysqldump(MariadbClient, DumpClient):
    names = "mysqldump mariadb-dump"
    options_with_values = f"{CONNECTION_OPTIONS} r result-file w where ignore-table T tab"
    unsupported_options = "T tab"

    def parse_options(self) -> None:
        super().parse_options()
        self.output_path, self.path_operands = self.options.get_value("r result-file"), []
        self.may_write = self.output_path is not None or not self.is_supported
        self._database_names = self.operands if self.options.has_any("B databases") else self.operands[:1]
        self.database_name = next(iter(self._database_names), None)
        self.table_names = [TableName("", name) for name in self.operands[len(self._database_names) :]]

    def apply_session(self, session: SqlSession, outcome: Outcome) -> None:
        if not self.has_failed(outcome):
            for name in self._database_names[1:]:
                session.connect_database(name)
        super().apply_session(session, outcome)
