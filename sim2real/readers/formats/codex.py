"""Reads Codex's session logs and the output of `codex exec --json`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sim2real.readers.agents.call import ToolCall
from sim2real.readers.agents.code_mode import get_script
from sim2real.readers.agents.file_steps import build_unreplayable_steps
from sim2real.readers.agents.log import AgentLog
from sim2real.readers.agents.messages import Conversation
from sim2real.readers.agents.patches import build_change_steps
from sim2real.readers.agents.sessions import read_session
from sim2real.readers.agents.shell_results import CODEX_HEADER, parse_result
from sim2real.readers.agents.values import (
    as_dict,
    as_integer,
    as_string,
    extract_text,
    get_first_string,
    split_shell_words,
)
from sim2real.readers.source import Record, Source
from sim2real.schema.trajectory import Step

RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
COMMAND_EVENTS = ("exec_command_end", "CommandExecution", "command_execution")
FILE_CHANGE_EVENTS = ("patch_apply_end", "FileChange", "file_change", "undo_completed")
EXTERNAL_CALLS = ("mcp_tool_call", "collab_tool_call")
STREAM_CAVEAT = "`codex exec --json` records no working directory, and may omit the start of an output"
CONTEXT_PREFIXES = ("<environment_context>", "<user_instructions>", "# AGENTS.md", "<permissions")


def matches_source(source: Source) -> bool:
    return any(
        (record.get("type") in ("session_meta", "response_item") and "payload" in record)
        or record.get("type") in ("thread.started", "item.started", "item.completed")
        for record in source.sample
    )


def read_records(source: Source) -> Iterator[Record]:
    return read_session(source, _build_logs)


def _build_logs(records: Iterator[dict[str, Any]]) -> Iterator[AgentLog]:
    """Yield a log for each session in `records`."""
    session = _Session()
    for record in records:
        kind, payload = record.get("type"), as_dict(record.get("payload"))
        if kind in ("session_meta", "thread.started"):
            session_id = get_first_string(payload or record, "id", "thread_id")
            if session.log.calls and session_id != session.session_id:
                yield session.build_log()
                session = _Session()
            session.session_id = session_id
        if kind in ("session_meta", "turn_context"):
            session.cwd = as_string(payload.get("cwd")) or session.cwd
            session.log.cwd = session.log.cwd or session.cwd
            session.log.agent = session.log.agent or as_string(payload.get("model"))
        elif kind == "response_item":
            session.add_response_item(payload)
        elif kind == "item.started":
            session.start_stream_item(as_dict(record.get("item")))
        elif kind == "item.completed":
            session.complete_stream_item(as_dict(record.get("item")))
        elif kind == "event_msg" and payload.get("type") != "item_started":
            session.add_event(as_dict(payload.get("item")) or payload)
    yield session.build_log()


class _Session:
    """Accumulates the calls of one session. Integer keys are the `id()` of a call."""

    def __init__(self) -> None:
        self.conversation = Conversation()
        self.log = self.conversation.log
        self.log.new_shell = True
        self.session_id: str | None = None
        self.cwd: str | None = None
        self.calls_by_id: dict[str, ToolCall] = {}
        self.ordered_calls: dict[int, ToolCall] = {}
        """The calls in order of completion, because they may overlap."""
        self.last_call: ToolCall | None = None
        """The last completed call other than `write_stdin`."""
        self.running_calls: dict[str, ToolCall] = {}
        self.polled_results: dict[int, list[str]] = {}
        """The later parts of a long-running command's result, each with its header."""
        self.end_events: set[tuple[object, int]] = set()
        self.full_results: dict[int, str] = {}
        """The output recorded in a command's end event. The model may have received a truncated copy."""
        self.open_script: ToolCall | None = None
        """The unanswered `exec` call, whose nested calls may be recorded as events."""
        self.started_commands: dict[str, ToolCall] = {}
        """The commands of a stream that have started and not completed, by item ID."""

    def start_stream_item(self, item: dict[str, Any]) -> None:
        if item.get("type") == "command_execution":
            key = as_string(item.get("id")) or ""
            call = ToolCall("exec_command", {"cmd": _parse_argv(item.get("command"))}, status="unfinished")
            self.started_commands[key] = self._add_event_call(key, call)

    def complete_stream_item(self, item: dict[str, Any]) -> None:
        key = as_string(item.get("id")) or ""
        if started := self.started_commands.pop(key, None):
            # A command that outlived the start of a later call ran concurrently with it.
            started.status = "done" if self.last_call is started else "unfinished"
        else:
            self.calls_by_id.pop(key, None)  # Item IDs restart in each resumed turn.
        if item.get("type") in EXTERNAL_CALLS:
            self._add_event_call(
                key, ToolCall(as_string(item.get("tool")) or "a tool", item.get("arguments"), result="")
            )
        self.add_event(item)
        if call := self.calls_by_id.get(key):
            call.caveat = STREAM_CAVEAT

    def add_response_item(self, item: dict[str, Any]) -> None:
        """Add a message, a tool call or a tool result."""
        if item.get("role") == "user" and extract_text(item.get("content")).startswith(CONTEXT_PREFIXES):
            return
        key, previous_call_count = as_string(item.get("call_id")) or "", len(self.log.calls)
        if str(item.get("type")).endswith("_output") and key not in self.calls_by_id:
            return
        self.conversation.add_message(item)
        for call in self.log.calls[previous_call_count:]:
            self.calls_by_id[key], call.cwd = call, self.cwd
            self.open_script = call if get_script(call) is not None else self.open_script
        if (answered := self.calls_by_id.get(key)) and answered.result is not None:
            self.open_script = None if answered is self.open_script else self.open_script
            self._record_order(answered)
            self._track_polling(answered)

    def add_event(self, event: dict[str, Any]) -> None:
        """Add a message event, a command's end event or a file change event."""
        kind, key = event.get("type"), get_first_string(event, "call_id", "id") or ""
        if kind == "user_message":
            self.log.instruction = self.log.instruction or as_string(event.get("message"))
        elif kind == "agent_message":
            self.log.final_answer = get_first_string(event, "message", "text")
        elif kind in COMMAND_EVENTS:
            call = self.calls_by_id.get(key)
            if call is None or (kind, id(call)) in self.end_events:
                call = self._add_event_call(key, ToolCall("exec_command", {"cmd": _parse_argv(event.get("command"))}))
                call.cwd = (as_string(event.get("cwd")) or "").removeprefix("file://") or self.cwd
            self.end_events.add((kind, id(call)))
            if event.get("status") == "declined":
                call.status = "rejected"
            elif event.get("status") == "in_progress" or event.get("exit_code") == -1:
                call.status = "unfinished"
            elif isinstance(event.get("aggregated_output"), str):
                result = {"output": event["aggregated_output"], "exit_code": event.get("exit_code")}
                self.full_results[id(call)] = json.dumps(result)
        elif kind in FILE_CHANGE_EVENTS and key not in self.calls_by_id:
            self._add_event_call(
                key, ToolCall("apply_patch", event.get("changes"), cwd=self.cwd, equivalent=_get_change_steps(event))
            )

    def build_log(self) -> AgentLog:
        """Merge the polled and full results into the calls, and return the log in order of completion."""
        for call in self.log.calls:
            self.ordered_calls.setdefault(id(call), call)
            if id(call) in self.polled_results:
                call.result = _join_results([call.result or "", *self.polled_results[id(call)]])
                if call.status == "done" and not parse_result(call.result).is_finished:
                    call.status = "unfinished"
            if id(call) in self.full_results and call.status == "done" and "timed out" not in (call.result or "")[:200]:
                call.result = self.full_results[id(call)]
        self.log.calls = list(self.ordered_calls.values())
        return self.log

    def _add_event_call(self, key: str, call: ToolCall) -> ToolCall:
        """Add and return a `call` that the log records only as an event, because the user or a script made it."""
        if self.open_script:  # The events replace the calls that would be parsed from its source.
            self.open_script.equivalent = []
        self.log.calls.append(call)
        self.calls_by_id[key] = call
        self._record_order(call)
        return call

    def _record_order(self, call: ToolCall) -> None:
        if id(call) not in self.ordered_calls and call.tool != "write_stdin":
            self.last_call = call
        self.ordered_calls.setdefault(id(call), call)

    def _track_polling(self, call: ToolCall) -> None:
        """Attach the result of a `write_stdin` poll to the long-running command that it belongs to."""
        result, arguments = call.result or "", as_dict(call.arguments)
        header = CODEX_HEADER.match(result)
        running = RUNNING.search(header[0]) if header else None
        if call.tool != "write_stdin":
            if running:
                self.running_calls[running[1]], call.status = call, "unfinished"
            return
        session_id = str(as_integer(arguments.get("session_id")))
        original_call = self.running_calls.get(session_id)
        if arguments.get("chars"):
            self.running_calls.pop(session_id, None)
            return
        call.equivalent = []
        if original_call and header:
            self.polled_results.setdefault(id(original_call), []).append(result)
            # If other calls intervened, it ran concurrently with them, which a sequence of steps cannot express.
            original_call.status = "done" if self.last_call is original_call and not running else "unfinished"


def _get_change_steps(event: dict[str, Any]) -> list[Step]:
    if event.get("status") == "declined":
        return []
    is_applied = event.get("status") != "failed" and event.get("success") is not False
    return (build_change_steps(event.get("changes")) if is_applied else None) or build_unreplayable_steps(
        "a change to files"
    )


def _join_results(parts: list[str]) -> str:
    """Return the concatenated output of `parts`, under the header of the last part."""
    headers = [match[0] if (match := CODEX_HEADER.match(part)) else "" for part in parts]
    return headers[-1] + "".join(map(str.removeprefix, parts, headers, strict=True))


def _parse_argv(command: Any) -> Any:
    """Split `command` into arguments if it is a `sh -c` invocation, or else return it unchanged."""
    with suppress(ValueError):
        if isinstance(command, str) and re.match(r"\S*sh -l?c ", command):
            return split_shell_words(command)
    return command
