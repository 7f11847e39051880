"""Reads Claude Code's session logs and its `--output-format stream-json` output."""

import re
from collections.abc import Iterator
from typing import Any

from sim2real.readers.agents.claude_results import apply_result_details
from sim2real.readers.agents.log import AgentLog
from sim2real.readers.agents.messages import Conversation
from sim2real.readers.agents.sessions import read_session
from sim2real.readers.agents.shell_results import merge_streams
from sim2real.readers.agents.values import as_dict, as_string, extract_text, get_first_string, list_dicts
from sim2real.readers.source import Record, Source

BASH_INPUT = re.compile(r"<bash-input>(.*)</bash-input>", re.DOTALL)
BASH_OUTPUT = re.compile(r"<bash-stdout>(?>(.*?)</bash-stdout><bash-stderr>)(.*)</bash-stderr>", re.DOTALL)
HARNESS_MESSAGE_PREFIXES = ("<command-", "<local-command-", "<bash-", "<system-reminder>")


def matches_source(source: Source) -> bool:
    return any(
        record.keys() & {"parentUuid", "leafUuid"}
        or (record.keys() & {"sessionId", "session_id"} and record.get("type") in ("user", "assistant"))
        or (record.get("type") == "system" and record.keys() >= {"subtype", "session_id"})
        for record in source.sample
    )


def read_records(source: Source) -> Iterator[Record]:
    return read_session(source, _build_logs)


def _build_logs(records: Iterator[dict[str, Any]]) -> Iterator[AgentLog]:
    """Return a log for each session in `records`, and for each subagent whose records are interleaved."""
    threads: dict[str, _Thread] = {}
    threads_by_uuid: dict[str | None, _Thread] = {}
    for record in records:
        uuid = as_string(record.get("uuid"))
        if uuid and uuid in threads_by_uuid:  # A resumed session repeats its history.
            continue
        key = get_first_string(record, "parent_tool_use_id", "sessionId", "session_id") or ""
        thread = threads_by_uuid.get(as_string(record.get("parentUuid")) or "")
        if thread is None or thread.is_sidechain != bool(record.get("isSidechain")):
            key = f"{key} {uuid}" if record.get("isSidechain") else key
            thread = threads.setdefault(key, _Thread(bool(record.get("isSidechain"))))
        threads_by_uuid[uuid] = thread
        thread.add_record(record)
    return (thread.conversation.log for thread in threads.values() if thread.has_messages)


class _Thread:
    """The conversation of one session or of one subagent (a sidechain)."""

    def __init__(self, is_sidechain: bool) -> None:
        self.is_sidechain, self.has_messages = is_sidechain, False
        self.conversation = Conversation()
        self.conversation.log.whitespace_altered = True
        self.cwd: str | None = None

    def add_record(self, record: dict[str, Any]) -> None:
        log, message = self.conversation.log, as_dict(record.get("message"))
        log.cwd = log.cwd or as_string(record.get("cwd"))
        if not message or record.get("isMeta") or record.get("isCompactSummary"):
            return
        self.has_messages, previous_call_count, text = True, len(log.calls), extract_text(message.get("content"))
        if message.get("role") == "user" and (input_match := BASH_INPUT.fullmatch(text)):
            self.conversation.add_call("bash-input", "Bash", {"command": input_match[1]})
        elif message.get("role") == "user" and (output_match := BASH_OUTPUT.fullmatch(text)):
            self.conversation.add_result("bash-input", merge_streams(output_match[1], output_match[2]))
        elif list_dicts(message.get("content")) or not text.startswith(HARNESS_MESSAGE_PREFIXES):
            self.conversation.add_message(message)
        # Each call gets a new shell, in the directory where the last one ended. Only session logs say which.
        log.new_shell = log.new_shell or bool(record.get("cwd") and "parentUuid" in record)
        for call in log.calls[previous_call_count:]:
            call.cwd = as_string(record.get("cwd"))
        for call in self.conversation.answered_calls:
            call.cwd = self.cwd or as_string(record.get("cwd"))
            if call.tool == "Bash":
                apply_result_details(call, record.get("toolUseResult", record.get("tool_use_result")))
        self.conversation.answered_calls.clear()
        self.cwd = as_string(record.get("cwd"))
