"""Parses lists of chat messages in the OpenAI, Anthropic and Inspect formats."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

from sim2real.readers.agents.call import CallStatus, ToolCall
from sim2real.readers.agents.file_steps import build_unreplayable_steps
from sim2real.readers.agents.log import AgentLog
from sim2real.readers.agents.shell_results import merge_streams
from sim2real.readers.agents.values import as_dict, as_string, extract_text, get_first_string, list_dicts
from sim2real.readers.source import FormatError

CALL_ITEMS = ("function_call", "custom_tool_call", "local_shell_call", "shell_call", "tool_use", "mcp_tool_use")
ROLES = {
    **dict.fromkeys(("system", "developer", "exit"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
}
INSPECT_ERRORS: dict[str, CallStatus] = {
    "parsing": "rejected",
    "approval": "rejected",
    "unicode_decode": "unrecorded",
    "output_limit": "unrecorded",
}
"""The status for each Inspect error type. Any other type, such as a timeout, means `unfinished`."""


def is_message(record: dict[str, Any]) -> bool:
    """Return whether `record` is a chat message or a tool call item."""
    is_chat_message = isinstance(record.get("role"), str) and record.keys() & {"content", "tool_calls", "function_call"}
    return bool(is_chat_message) or record.get("type") in CALL_ITEMS


def expand_responses(messages: Iterable[Any]) -> Iterator[Any]:
    """Yield `messages`, with each Responses API response object replaced by its `output` items."""
    for message in messages:
        if as_dict(message).get("object") == "response":
            yield from list_dicts(message.get("output"))
        else:
            yield message


class Conversation:
    """Pairs each tool call with its result. `is_emulated` says that a model generated the results and errors."""

    def __init__(self, *, is_emulated: bool = False) -> None:
        self.log = AgentLog()
        self.is_emulated = is_emulated
        self.answered_calls: list[ToolCall] = []
        self._pending_calls: defaultdict[str, deque[ToolCall]] = defaultdict(deque)

    def add_message(self, message: dict[str, Any]) -> None:
        """Add the text, tool calls and tool results of `message` to the log."""
        role, content = message.get("role"), message.get("content")
        if role is not None and (role := ROLES.get(str(role).strip().lower())) is None:
            raise FormatError(
                f"a message has the role {str(message['role'])[:40]!r}, not system, user, assistant or tool"
            )
        if role == "tool":
            self.add_result(get_first_string(message, "tool_call_id") or "", content, message.get("error"))
            return
        text = extract_text(content)
        if role == "user" and text.strip():
            self.log.instruction = self.log.instruction or text
        elif role == "assistant":
            self.log.final_answer = text or self.log.final_answer
            self.log.agent = self.log.agent or as_string(message.get("model"))
        items = list_dicts(content) if role else [message]
        for item in items:
            self._add_item(item)
        for call in list_dicts(message.get("tool_calls")) or list_dicts([message.get("function_call")]):
            function = as_dict(call.get("function")) or as_dict(call.get("custom")) or call
            tool = get_first_string(function, "name", "function")
            self.add_call(get_first_string(call, "id") or "", tool, function.get("arguments", function.get("input")))

    def add_call(self, call_id: str, tool: str | None, arguments: Any) -> None:
        """Append a call to `tool`, pending until `add_result` receives its `call_id`."""
        if not tool:
            raise FormatError(f"tool call {len(self.log.calls)} has no name")
        call = ToolCall(tool, arguments)
        self.log.calls.append(call)
        self.log.final_answer = None
        self._pending_calls[call_id].append(call)

    def add_result(self, call_id: str, content: Any, error: Any = None) -> ToolCall:
        """Set the result and status of the oldest pending call with `call_id`, and return that call.

        If none is pending, append an unreplayable call.
        """
        if pending := self._pending_calls[call_id] or self._pending_calls[""]:
            call = pending.popleft()
        else:
            call = ToolCall("a tool", equivalent=build_unreplayable_steps("a call", "has only its result in the log"))
            self.log.calls.append(call)
        self.answered_calls.append(call)
        is_structured = isinstance(content, dict) and "text" not in content
        call.result = json.dumps(content, ensure_ascii=False) if is_structured else extract_text(content)
        if isinstance(content, list):
            call.result_parts = [extract_text(part) for part in content]
        if content is None or any("text" not in part for part in list_dicts(content)):  # Such as an image.
            call.status = "unrecorded"
        if isinstance(error, dict):
            call.result = call.result or extract_text(error.get("message"))
            call.status = "failed" if self.is_emulated else INSPECT_ERRORS.get(str(error.get("type")), "unfinished")
        elif error:
            call.status = "failed"
        return call

    def _add_item(self, item: dict[str, Any]) -> None:
        kind, call_id = str(item.get("type")), get_first_string(item, "call_id", "tool_use_id", "id") or ""
        if kind in ("local_shell_call", "shell_call"):
            self.add_call(call_id, "local_shell", item.get("action"))
        elif kind in CALL_ITEMS:
            self.add_call(call_id, as_string(item.get("name")), item.get("arguments", item.get("input")))
        elif kind in ("tool_result", "mcp_tool_result"):
            self.add_result(call_id, item.get("content", ""), item.get("is_error") is True)
        elif kind == "shell_call_output":
            self.add_result(call_id, _merge_shell_outputs(list_dicts(item.get("output"))))
        elif kind.removesuffix("_output") in CALL_ITEMS:
            self.add_result(call_id, item.get("output"))


def read_messages(messages: Iterable[Any], *, is_emulated: bool = False) -> AgentLog:
    """Return the log of `messages`. Raise `FormatError` if one is invalid."""
    conversation = Conversation(is_emulated=is_emulated)
    for index, message in enumerate(expand_responses(messages)):
        if isinstance(message, FormatError):
            raise message
        if not isinstance(message, dict) or not message.keys() & {"role", "type"}:
            raise FormatError(f"message {index} has no role")
        conversation.add_message(message)
    return conversation.log


def _merge_shell_outputs(parts: list[dict[str, Any]]) -> dict[str, Any]:
    """Merge `parts`, the Responses API's results for a list of commands, into one result."""
    outcomes = [as_dict(part.get("outcome")) for part in parts]
    return {
        "output": "".join(
            merge_streams(extract_text(part.get("stdout")), extract_text(part.get("stderr"))) for part in parts
        ),
        "exit_code": outcomes[-1].get("exit_code") if outcomes else None,
        "timed_out": any(outcome.get("type") == "timeout" for outcome in outcomes),
    }
