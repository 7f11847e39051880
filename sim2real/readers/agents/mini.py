"""Parses mini-swe-agent's messages. Its commands may be in Markdown fences, and each runs in a new shell."""

import re
from typing import Any

from sim2real.readers.agents.call import ToolCall
from sim2real.readers.agents.log import AgentLog
from sim2real.readers.agents.messages import expand_responses, read_messages
from sim2real.readers.agents.values import as_dict, extract_text, iter_between, list_dicts

FENCE = (r"```(?:mswea_bash_command|bash)[ \t]*\n", r"\n```")
SUBMIT_MARKER = re.compile(r"COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT")
RESULT_START = re.compile(r"\s*(<returncode>|<exception>|The last command <command>)")


def is_mini(record: dict[str, Any], messages: list[Any]) -> bool:
    """Return whether `record` and its `messages` come from mini-swe-agent."""
    return str(record.get("trajectory_format")).startswith("mini-swe-agent") or any(
        RESULT_START.match(extract_text(message.get("content", message.get("output"))))
        for message in list_dicts(messages)
    )


def read_mini(messages: list[Any]) -> AgentLog:
    """Return the log of mini-swe-agent's `messages`, from their tool calls or else from fenced commands."""
    messages = [message for message in expand_responses(messages) if as_dict(message).get("type") != "reasoning"]
    log = read_messages(messages)
    log.new_shell = True
    if not log.calls:
        replies: list[Any] = [*messages[1:], {}]
        log.calls = [call for pair in zip(messages, replies, strict=False) for call in _parse_fenced_call(*pair)]
        log.final_answer = None
    for call in log.calls:
        # The harness strips the first line of a submission, so the recorded output is incomplete.
        if SUBMIT_MARKER.search(str(call.arguments)) and "returncode" not in (call.result or "")[:40]:
            call.status = "unrecorded"
    return log


def _parse_fenced_call(message: dict[str, Any], reply: dict[str, Any]) -> list[ToolCall]:
    """Return the call for the command in `message` with its result from `reply`, or an empty list."""
    if message.get("role") != "assistant":
        return []
    actions = [action.get("command") for action in list_dicts(as_dict(message.get("extra")).get("actions"))]
    commands = actions or [command.strip() for command in iter_between(extract_text(message.get("content")), *FENCE)]
    if len(commands) != 1:  # The harness runs none of them.
        return []
    result = extract_text(reply.get("content")) if reply else None
    return [
        ToolCall(
            "bash", {"command": commands[0]}, result, "done" if _has_known_template(result or "") else "unrecorded"
        )
    ]


def _has_known_template(result: str) -> bool:
    """Return whether `result` uses a default observation template. Output cannot be extracted from a custom one."""
    return bool(RESULT_START.match(result) or re.match(r'\s*\{\s*"returncode"', result))
