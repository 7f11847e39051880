"""`sqlite3`: its options, dot commands and output layouts. The SQL is only parsed here, and runs in the sandbox."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from sim2real.replay.commands.base import Command, Outcome
from sim2real.replay.commands.echo import Echo
from sim2real.replay.model.facts import CallbackFact, Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.model.written_blob import WrittenBlob
from sim2real.replay.resources import sql
from sim2real.replay.resources.database import Database
from sim2real.replay.resources.sql_parser import (
    Change,
    ChangeKind,
    ItemKind,
    Query,
    Statement,
    TableDefinition,
    parse_statement,
)
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.lazy_regex import lazy_pattern

DIALECT = "sqlite"
MAX_SCRIPT_LENGTH = 20_000
READ_STDIN = ".read"
"""Represents a script on standard input whose text is not known yet."""
UNKNOWN_WRITE = ".import"
"""Represents a script that exceeds `MAX_SCRIPT_LENGTH`, and so may change anything."""
STATEMENT = lazy_pattern(r"(?:\s|--[^\n]*)*+(\.[^\n]*|(?:'[^']*'|--[^\n]*|[^;'])+)?")
"""Matches leading comments, then a dot command up to the end of its line, or SQL up to a semicolon."""
QUERY_PREFIX = lazy_pattern(r"select|pragma|\.(tab|schema|dump)", re.IGNORECASE)
SETTING_PREFIX = lazy_pattern(r"\.(?!backup|import|read|restore)|begin|commit|vacuum", re.IGNORECASE)
CHANGES_QUERY = "select changes()"
TRANSACTION_KEYWORD = lazy_pattern(r"begin|commit|end|rollback", re.IGNORECASE)
SCHEMA_COMMANDS = (".schema", ".dump")


def _split_statements(script: str) -> list[str]:
    return [text.strip() for text in STATEMENT.findall(script) if text.strip()]


@dataclass(frozen=True)
class ScriptStatement:
    """One SQL statement or dot command."""

    text: str
    parsed: Statement | None
    is_query: bool
    may_write: bool

    @classmethod
    def parse_text(cls, text: str) -> ScriptStatement:
        is_setting = SETTING_PREFIX.match(text) is not None
        parsed = None if is_setting or text.startswith(".") else parse_statement(text, DIALECT)
        is_query = isinstance(parsed, Query) or QUERY_PREFIX.match(text) is not None
        return cls(text, parsed, is_query, may_write=not is_query and not is_setting)

    @property
    def is_single_row(self) -> bool:
        return isinstance(self.parsed, Query) and self.parsed.is_single_row

    @property
    def is_row_count(self) -> bool:
        """Whether it prints one line that starts with a number of rows."""
        items = self.parsed.items if isinstance(self.parsed, Query) and self.is_single_row else ()
        return self.text.lower() == CHANGES_QUERY or (bool(items) and items[0].kind is ItemKind.ROW_COUNT)


class SqlScript:
    """The statements in `texts`, classified as queries and changes."""

    def __init__(self, texts: Sequence[str]) -> None:
        if sum(map(len, texts)) > MAX_SCRIPT_LENGTH:
            texts = [UNKNOWN_WRITE]
        self.statements = [ScriptStatement.parse_text(part) for text in texts for part in _split_statements(text)]
        self.queries = [statement for statement in self.statements if statement.is_query]
        self.changes = [statement for statement in self.statements if statement.may_write]
        self.reads_stdin = [statement.text for statement in self.statements] == [READ_STDIN]
        self.is_silent = not self.queries and not self.reads_stdin
        self.has_only_single_rows = bool(self.queries) and all(query.is_single_row for query in self.queries)
        keywords = [match[0].lower() for s in self.statements if (match := TRANSACTION_KEYWORD.match(s.text))]
        self.has_open_transaction = keywords[-1:] == ["begin"]


class Sqlite(Command):
    names = "sqlite3"
    family = "databases"
    error_pattern = r"(Parse e|Runtime e|E)rror(:| near line)"
    prints_free_text = True

    def parse_options(self) -> None:
        words = self.call.words[1:]
        self.flags = {word.lstrip("-") for word in words if word.startswith("-")}
        operands = [word for word in words if not word.startswith("-")]
        self.path_operands = operands[:1]
        self._prints_header = bool(self.flags & {"header", "column"})
        stdin_command = self.call.stdin.source_command if self.call.stdin else None
        stdin_text = stdin_command.text if isinstance(stdin_command, Echo) else READ_STDIN
        script = self._argument_script = SqlScript(operands[1:] or [stdin_text])
        self.may_write, self.is_silent = bool(script.changes), script.is_silent
        self.always_has_output = script.has_only_single_rows
        self.max_lines = len(script.queries) if script.has_only_single_rows and not self._prints_header else None

    @property
    def script(self) -> SqlScript:
        """The SQL that it runs: from its arguments, or from standard input once that is known."""
        return self._argument_script if self.run.stdin_script is None else self._stdin_script

    @cached_property
    def _stdin_script(self) -> SqlScript:
        return SqlScript([self.run.stdin_script or ""])

    def score_line(self, line: str) -> float:
        if any(query.text.startswith(SCHEMA_COMMANDS) for query in self.script.queries):
            return 1.5 if re.match(r"CREATE|INSERT|\s+\w|\);|PRAGMA|BEGIN|COMMIT", line) else 0.05
        return 1.2 if "|" in line or (self.script.has_only_single_rows and re.fullmatch(r"[\d.,-]+", line)) else 0.3

    def _resolve_database(self, state: MachineState) -> Database | None:
        """Record that the database file is opened. Return its model, or None if its path or content is unknown."""
        if not self.selections or not self.selections[0].literal_path:
            return None
        node = state.tree.get_node(self.selections[0].root, follow=True)
        if not state.tree.is_absent(node):
            state.tree.record_node_exists(node)
            node.assume_attribute("kind", "file")
            state.tree.record_access(node, self.call.user, "r")
        if not isinstance(node.blob.structure, Database):
            node.blob.structure = Database(state.context, DIALECT)
        database: Database = node.blob.structure
        # A copy of the file shares the model, but lacks the writes that followed the copy.
        return database if database.latest_blob in (None, node.blob) else None

    def parse_output(self, view: View) -> list[Fact]:
        def record_view(state: MachineState) -> None:
            self.run.output_view = view

        return [CallbackFact(record_view)]

    def apply_error(self, state: MachineState, error: CommandError) -> None:
        if (match := re.search(r"no such table: (?:\w+\.)?(\w+)", error.line)) and (
            database := self._resolve_database(state)
        ):
            database.get_table(match[1]).entity.observe_attribute("exists", False)

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        """Apply the queries' results and the changes in script order, since they may be interleaved."""
        database = self._resolve_database(state)
        if not database or (not outcome.has_succeeded and not outcome.lines):
            return
        if self.script.reads_stdin and self.call.stdin and (lines := self.call.stdin.predict_output(state)):
            self.run.stdin_script = "\n".join(lines)
            self.run.may_write, self.run.is_silent = bool(self.script.changes), self.script.is_silent
        node, writer = state.tree.get_node(self.selections[0].root, follow=True), self.get_writer(state)
        # With queries, a conflict is between two results, rather than a failed precondition.
        state.context.is_applying_effects = not self.script.queries
        outputs, last_change = self._split_output(), None
        for statement, next_statement in zip_longest(self.script.statements, self.script.statements[1:]):
            if statement.is_query:
                self._record_output(database, statement, outputs.pop(0), last_change)
            elif isinstance(statement.parsed, Change):
                last_change = statement.parsed
                if next_statement and next_statement.text.lower() == CHANGES_QUERY:
                    self._record_deleted_count(database, last_change, outputs[0])
                sql.apply_change(database, last_change)
            elif isinstance(statement.parsed, TableDefinition):
                database.get_table(statement.parsed.table).entity.write_attribute("exists", True)
            elif backup := re.match(r"\.backup\s+'?([^']+)", statement.text):
                writer.copy_node(node, state.tree.get_node(self.resolve_path(backup[1])), preserve_attributes=False)
            elif statement.may_write:
                state.invalidate_state()
        if self.script.has_open_transaction:
            state.invalidate_state()  # Its changes are rolled back at the exit.
        if any(not statement.text.startswith(".backup") for statement in self.script.changes):
            blob = WrittenBlob(state.context, node.path, None)
            blob.structure, database.latest_blob = database, blob
            writer.write_content(node, blob)
            writer.record_directory_change(node)

    def _split_output(self) -> list[list[str]]:
        """Return each query's output lines. One with an unknown row count leaves one line for each later query."""
        lines = list(self.run.output_view.lines) if self.run.output_view else []
        outputs = []
        for index, query in enumerate(self.script.queries):
            later_query_count = len(self.script.queries) - 1 - index
            is_one_line = query.is_single_row and not self._prints_header
            line_count = 1 if is_one_line else max(len(lines) - later_query_count, 0)
            outputs.append(lines[:line_count])
            del lines[:line_count]
        return outputs

    def _has_exact_split(self) -> bool:
        """Return whether the output is whole, and every query before the last certainly printed one line of it."""
        view, script = self.run.output_view, self.script
        if not view or not view.is_complete or view.filter_patterns or self.flags - {"csv", "readonly", "bail"}:
            return False
        has_dot_command = any(statement.text.startswith(".") for statement in script.statements)
        return not has_dot_command and all(query.is_row_count for query in script.queries[:-1])

    def _record_deleted_count(self, database: Database, change: Change, lines: list[str]) -> None:
        """Record the output `lines` of `changes()` as the number of rows that `change` is about to delete.

        Zero is not recorded, because `changes()` does not count what a view's trigger deletes.
        """
        count = sql.parse_count(lines[0]) if lines else None
        if count and change.kind is ChangeKind.DELETE and change.is_deterministic and self._has_exact_split():
            sql.record_row_count(database.get_table(change.tables[0]), change.condition, count)

    def _record_output(
        self, database: Database, query: ScriptStatement, lines: list[str], last_change: Change | None
    ) -> None:
        """Record that `query` printed `lines`. They are assumed if the output is partial or its split is a guess."""
        view = self.run.output_view
        if not view:
            return
        is_split_certain = query.is_single_row or len(self.script.queries) == 1 or self._has_exact_split()
        with database.context.record_as_assumed(
            not view.is_complete or bool(view.filter_patterns) or not is_split_certain
        ):
            if not _record_metadata_output(database, query.text, lines, last_change) and isinstance(
                query.parsed, Query
            ):
                rows = self._split_rows(lines)
                header = rows.pop(0) if rows and self._prints_header else []
                sql.record_query_result(database, query.parsed, rows, header)

    def _split_rows(self, lines: list[str]) -> list[list[str]]:
        """Split `lines` into cells by the layout in the options, skipping blank lines and rules."""
        separator = r"\|"
        if "csv" in self.flags:
            separator = ","
        elif "column" in self.flags:
            separator = r"\s{2,}"
        return [re.split(separator, line.strip()) for line in lines if line.strip(" -")]

    def is_determined(self, state: MachineState) -> bool:
        database = self._resolve_database(state)
        if not database or not self.script.statements or state.context.last_invalidation_index >= 0:
            return False
        return all(
            sql.is_statement_determined(database, statement.parsed, requires_definition=bool(self.script.changes))
            for statement in self.script.statements
        )


def _record_metadata_output(database: Database, text: str, lines: list[str], last_change: Change | None) -> bool:
    """Record the output of `text` if it is one of SQLite's own metadata queries, and return whether it is."""
    if text.startswith(".tab") or "sqlite_master" in text:
        names = [name.lower() for line in lines for name in line.split() if name.isidentifier()]
        sql.record_table_names(database, names)
    elif text.startswith(SCHEMA_COMMANDS):
        for statement in _split_statements("\n".join(lines)):
            if (start := statement.upper().find("CREATE TABLE")) >= 0:
                _record_definition(database, statement[start:])
    elif pragma := re.fullmatch(r"(?i)pragma table_info\(['\"]?(\w+)['\"]?\)", text):
        rows = (line.split("|") for line in lines)
        if columns := [_format_column(*row[1:]) for row in rows if len(row) == 6 and row[1].isidentifier()]:
            _record_definition(database, f"CREATE TABLE {pragma[1]} ({', '.join(columns)})")
    elif text.lower() == CHANGES_QUERY:
        if last_change and lines and (count := sql.parse_count(lines[0])) is not None:
            sql.record_affected_row_count(database, last_change, count)
    else:
        return False
    return True


def _record_definition(database: Database, text: str) -> None:
    if isinstance(definition := parse_statement(text, DIALECT), TableDefinition):
        database.get_table(definition.table).record_definition(definition)


def _format_column(name: str, type_name: str, not_null: str, default: str, primary_key: str) -> str:
    """Return the column definition for the fields of one row of `PRAGMA table_info`."""
    parts = [name, type_name]
    if not_null == "1":
        parts.append("NOT NULL")
    if default:
        parts.append(f"DEFAULT {default}")
    if primary_key == "1":
        parts.append("PRIMARY KEY")
    return " ".join(filter(None, parts))
