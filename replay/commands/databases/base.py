"""What the clients of PostgreSQL and MariaDB share: connections, errors, scripts and dumps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, Outcome
from sim2real.replay.commands.databases.results import Layout, is_result_line, is_single_row, split_results
from sim2real.replay.commands.echo import Echo
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.facts import CallbackFact, Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.messages import quote_line
from sim2real.replay.model.shell_state import ShellState
from sim2real.replay.model.view import View
from sim2real.replay.model.written_blob import WrittenBlob
from sim2real.replay.resources.server_statements import ServerStatement, StatementKind, TableName, parse_script
from sim2real.replay.resources.sql_servers import Address, SqlServers
from sim2real.replay.resources.sql_session import SqlSession, StatementResult
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

UNKNOWN_HOST = lazy_pattern(r"could not translate host name|Unknown (MySQL )?server host|Name or service not known")
REFUSED_CONNECTION = lazy_pattern(r"Connection refused|failed: No such file|Can't connect to|connect to server: No")
REJECTED_ACCOUNT = lazy_pattern(r'FATAL: +role "|authentication failed|Access denied for user|no password supplied')
MISSING_DATABASE = lazy_pattern(r"""database "([^"]+)" does not exist|(?:Unknown|Can't drop) database '([^']+)'""")
EXISTING_DATABASE = lazy_pattern(r"""database "([^"]+)" already exists|Can't create database '([^']+)'""")
MISSING_TABLE = lazy_pattern(
    r"""ERROR: +(?:relation|table) "(?:([^".]+)\.)?([^"]+)" does not exist|[Tt]able '([^'.]+)\.([^']+)'"""
)
SERVER_ERROR = lazy_pattern(r"\b(?:ERROR|FATAL): +(.*)|(?:ERROR|Got error:) \d+(?: \(\w+\))?(?: at line \d+)?: (.*)")
NOISE = lazy_pattern(r"\s*\^\s*$|(Enter password|Password( for user \S+)?):\s*$|\tIs the server running")


@dataclass(frozen=True)
class Connection:
    address: Address
    account: str
    database: str | None


class DatabaseClient(Command):
    """A client of a database server. It records its output and its environment for `apply_effects`."""

    family = "databases"
    prints_free_text = True
    prints_exact_times = True
    environment_names: ClassVar[tuple[str, ...]] = ()
    """The environment variables that it reads."""

    def update_shell(self, shell: ShellState, recorded_output: str) -> str | None:
        self.run.environment = {
            name: shell.variables[name] for name in self.environment_names if name in shell.variables
        }
        return None

    def parse_output(self, view: View) -> list[Fact]:
        def record_view(state: MachineState) -> None:
            self.run.output_view = view

        return [CallbackFact(record_view)]

    def apply_error(self, state: MachineState, error: CommandError) -> None:
        """Apply only the shell's errors. A server's are not about files, and `apply_effects` reads them."""
        if not self.is_error_line(error.line):
            super().apply_error(state, error)

    def has_unknown_environment(self, state: MachineState) -> bool:
        """Return whether a wrapper such as `env` may assign one of `environment_names`, which the planner omits."""
        pattern = rf"\b(?:env|sudo) [^\n|;&]{{0,200}}\b(?:{'|'.join(self.environment_names)})="
        return bool(self.call.wrappers) and re.search(pattern, state.trajectory_text) is not None

    def reject_invocation(self, state: MachineState, reason: str) -> None:
        """Record that no seed can make the command do what it did on the recorded machine, because of `reason`."""
        self.run.unverifiable_reason = reason
        if self.run.may_write:
            state.invalidate_state()


class SqlClient(DatabaseClient):
    """A program that connects to a PostgreSQL or MariaDB server."""

    dialect: ClassVar[str]

    def get_connection(self) -> Connection | None:
        """Return what the arguments and the environment connect to, or None if that is unknown."""
        raise NotImplementedError

    def apply_session(self, session: SqlSession, outcome: Outcome) -> None:
        """Apply what the command does once it is connected."""
        raise NotImplementedError

    def is_noise(self, line: str) -> bool:
        return bool(NOISE.match(line))

    def get_error_signature(self, line: str) -> str | None:
        if REFUSED_CONNECTION.search(line):
            return "connection refused"
        match = SERVER_ERROR.search(line)
        return (match[1] or match[2] or "").strip() if match else None

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        connection = None if self.has_unknown_environment(state) else self.get_connection()
        if (
            connection is None
            or UNKNOWN_MARKER in f"{connection.address.host}{connection.account}{connection.database}"
        ):
            self.reject_invocation(state, f"the trajectory does not show which database {self.name} connects to")
            return
        errors = "\n".join(error.line for error in outcome.errors)
        if UNKNOWN_HOST.search(errors):
            return
        is_reachable = not REFUSED_CONNECTION.search(errors)
        server = state.get_resource(SqlServers).get_server(self.dialect, connection.address, is_reachable=is_reachable)
        if not is_reachable or REJECTED_ACCOUNT.search(errors):
            return
        server.require_account(connection.account)
        session = SqlSession(state, server, connection.database)
        # A conflict is between two observations of the server, rather than a failed precondition.
        state.context.is_applying_effects = False
        missing_databases = _record_errors(session, errors)
        if connection.database not in missing_databases:
            with state.context.record_as_assumed(not outcome.has_succeeded or bool(errors)):
                session.connect_database(connection.database)
            self.apply_session(session, outcome)

    def has_failed(self, outcome: Outcome) -> bool:
        return not outcome.has_succeeded or any(self.get_error_signature(error.line) for error in outcome.errors)


def _record_errors(session: SqlSession, errors: str) -> list[str]:
    """Record the databases and tables that `errors` show to exist or not, and return the missing databases."""
    missing_databases = ["".join(names) for names in MISSING_DATABASE.findall(errors)]
    for name in missing_databases:
        session.server.get_database(name).entity.observe_attribute("exists", False)
    for names in EXISTING_DATABASE.findall(errors):
        session.server.get_database("".join(names)).entity.observe_attribute("exists", True)
    for schema_name, name, database_name, mysql_name in MISSING_TABLE.findall(errors):
        if resolved := session.resolve_table(TableName(schema_name or database_name, name or mysql_name)):
            resolved[0].get_table(resolved[1]).entity.observe_attribute("exists", False)
    return missing_databases


class ScriptClient(SqlClient):
    """`psql` or `mysql`. A subclass calls `set_sources` from `parse_options`."""

    layout: Layout | None
    """None if the results cannot be parsed."""

    def set_sources(self, sources: Sequence[tuple[bool, Word]]) -> None:
        """Set the scripts to run: whether each is a path, and its path or text. The default is standard input."""
        stdin_command = self.call.stdin.source_command if self.call.stdin and not self.call.stdin.filters else None
        stdin_source = (False, Word(stdin_command.text)) if isinstance(stdin_command, Echo) else (True, Word("-"))
        self._sources = [stdin_source if source == (True, "-") else source for source in sources or [(True, Word("-"))]]
        self.path_operands = [word for is_path, word in self._sources if is_path and word != "-"]
        texts = [text for is_path, text in self._sources if not is_path]
        self.statements = [statement for text in texts for statement in parse_script(text, self.dialect)]
        self._has_unread_script = len(texts) < len(self._sources)
        self.may_write = self._has_unread_script or any(statement.may_write for statement in self.statements)
        is_bare = self.layout is not None and not self.layout.has_header and not self._has_unread_script
        if is_bare and self.statements and all(map(is_single_row, self.statements)):
            self.always_has_output, self.max_lines = True, len(self.statements)

    def score_line(self, line: str) -> float:
        if is_result_line(line) or (any(map(is_single_row, self.statements)) and re.fullmatch(r"\s*[\d.-]+\s*", line)):
            return scores.SPECIFIC
        return scores.POSSIBLE

    def find_extra_difference(self, state: MachineState, recorded: View, real: View, /) -> str | None:
        recorded_lines, real_lines = ([" ".join(line.split()) for line in view.lines] for view in (recorded, real))
        is_reordered = recorded_lines != real_lines and sorted(recorded_lines) == sorted(real_lines)
        is_ordered = len(self.statements) != 1 or "order by" in self.statements[0].text.lower()
        return "the lines are really in another order" if is_reordered and is_ordered else None

    def apply_session(self, session: SqlSession, outcome: Outcome) -> None:
        state, view = session.state, self.run.output_view
        statements = self._read_statements(state, outcome)
        if opaque := next((item for item in statements if item.kind is StatementKind.OPAQUE), None):
            text = quote_line(" ".join(opaque.text.replace(UNKNOWN_MARKER, "...").split()))
            self.reject_invocation(state, f"the data that {text} acts on cannot be inferred")
        results = [StatementResult() for _ in statements]
        has_failed = self.has_failed(outcome)
        if view and self.layout and (view.lines or view.is_complete) and not has_failed:
            results = split_results(view.lines, statements, self.layout)
        is_exact = view is None or (view.is_complete and not view.filter_patterns)
        with state.context.record_as_assumed(has_failed or opaque is not None or not is_exact):
            for statement, result in zip(statements, results, strict=True):
                if has_failed:  # It is unknown which statements ran, so they show only the tables that they need.
                    session.record_references(statement)
                else:
                    session.apply_statement(statement, result)
        session.close_connection()
        if has_failed and len(statements) > 1 and self.run.may_write:
            state.invalidate_state()

    def _read_statements(self, state: MachineState, outcome: Outcome) -> list[ServerStatement]:
        """Return the statements of every source whose text is known."""
        if not self._has_unread_script:
            return self.statements
        self.require_operands(state, outcome, "r", kind="file")
        statements, is_complete = [], True
        for is_path, word in self._sources:
            lines = self._read_script(state, word) if is_path else [word]
            is_complete &= lines is not None
            statements += parse_script("\n".join(lines or ()), self.dialect)
        self.run.may_write = not is_complete or any(statement.may_write for statement in statements)
        return statements

    def _read_script(self, state: MachineState, path: str) -> Sequence[str] | None:
        """Return the lines of the script at `path`, or None after recording that they are unknown."""
        if path == "-" and not self.call.stdin:
            self.reject_invocation(state, f"what was typed into {self.name} is not shown")
            return None
        if path == "-" and self.call.stdin:
            blob, lines = self.call.stdin.build_output_blob(state), self.call.stdin.predict_output(state)
        else:
            absolute_path = self.resolve_path(path)
            blob, lines = state.tree.get_node(absolute_path, follow=True).blob, state.get_file_lines(absolute_path)
        if lines is None:
            self.run.is_stand_in = not any(blob is dump for dump in state.get_resource(SqlServers).dumps)
            state.invalidate_state()
        return lines


class DumpClient(SqlClient):
    """`pg_dump` or `mysqldump`. A subclass sets `output_path` and `table_names` in `parse_options`."""

    output_path: Word | None
    table_names: Sequence[TableName]

    def apply_session(self, session: SqlSession, outcome: Outcome) -> None:
        if self.has_failed(outcome):
            return
        for name in self.table_names:
            session.require_table(name)
        if self.output_path and UNKNOWN_MARKER in self.output_path:
            session.state.invalidate_state()
        elif self.output_path:
            node = session.state.tree.get_node(self.resolve_path(self.output_path), follow=True)
            self.get_writer(session.state).redirect_output(node, self.build_output_blob(session.state), append=False)

    def build_output_blob(self, state: MachineState) -> Blob:
        blob = WrittenBlob(state.context, f"the output of {self.name}", None)
        state.get_resource(SqlServers).dumps.append(blob)
        return blob
