"""Reads Harbor's Agent Trajectory Interchange Format (ATIF). Each embedded subagent is a separate trajectory."""

import ast
from collections.abc import Iterator
from typing import Any

from sim2real.readers.agents.call import ToolCall
from sim2real.readers.agents.claude_results import apply_harbor_result
from sim2real.readers.agents.file_steps import build_unreplayable_steps
from sim2real.readers.agents.keystrokes import get_keystrokes
from sim2real.readers.agents.log import AgentLog
from sim2real.readers.agents.values import as_dict, as_string, extract_text, get_first_string, iter_between, list_dicts
from sim2real.readers.json_text import parse_object
from sim2real.readers.source import FormatError, Record, Source

NEW_SHELL_AGENTS = ("mini-swe-agent", "codex", "opencode", "gemini-cli", "devin")
TRIMMING_AGENTS = ("claude-code", "openhands", "openhands-sdk", "swe-agent")
TERMINUS_TASK = (r"^Task Description:\n", r"\nCurrent terminal state:")
XML_KEYS = ("<keystrokes[^>]{0,200}>", "</keystrokes>")


def matches_source(source: Source) -> bool:
    return any(str(record.get("schema_version")).startswith("ATIF") for record in source.sample)


def read_records(source: Source) -> Iterator[Record]:
    records = (flattened for record in source.iter_records() for flattened in _flatten_subagents(record))
    return source.convert_records(records, lambda record: [_build_log(record).build_trajectory(source.shell_tools)])


def _flatten_subagents(record: Any) -> Iterator[Any]:
    """Yield `record`, then the records of its subagents, recursively."""
    yield record
    for subagent in list_dicts(as_dict(record).get("subagent_trajectories")):
        yield from _flatten_subagents(subagent)


def _build_log(record: dict[str, Any]) -> AgentLog:
    if not isinstance(steps := record.get("steps"), list):
        raise FormatError("steps is missing, or is not a list")
    agent = as_dict(record.get("agent"))
    log = AgentLog(
        agent=" ".join(filter(None, (as_string(agent.get("name")), as_string(agent.get("model_name"))))) or None
    )
    log.new_shell = True if agent.get("name") in NEW_SHELL_AGENTS or _is_inspect_export(record) else None
    log.whitespace_altered = agent.get("name") in TRIMMING_AGENTS
    log.cwd = _get_initial_cwd(as_dict(agent.get("extra")))
    for index, step in enumerate(steps):
        message, role = extract_text(as_dict(step).get("message")), as_dict(step).get("source")
        if role not in ("system", "user", "agent"):
            raise FormatError(f"steps[{index}].source should be system, user or agent")
        if role == "user" and not log.instruction:
            log.instruction = next(iter_between(message, *TERMINUS_TASK), message)
        elif role == "agent":
            calls = _parse_calls(step, message)
            for call in calls[:1]:  # The first call may change the directory of the others.
                call.cwd = as_string(as_dict(step.get("extra")).get("cwd"))
                call.new_shell = True if call.cwd and len(calls) == 1 and agent.get("name") == "claude-code" else None
            log.calls += calls
            log.final_answer = None if calls or parse_object(message) else message
    return log


def _is_inspect_export(record: dict[str, Any]) -> bool:
    return as_dict(record.get("extra")).keys() >= {"sample_id", "epoch"}


def _get_initial_cwd(extra: dict[str, Any]) -> str | None:
    """`cwds` is a set, so it identifies the initial directory only if it has one member."""
    match extra:
        case {"cwd": str(cwd)} | {"cwds": [str(cwd)]}:
            return cwd
    return None


def _set_result(call: ToolCall, result: dict[str, Any]) -> None:
    content = result["content"]
    call.result_parts = [extract_text(part) for part in content] if isinstance(content, list) else _parse_parts(content)
    call.result = extract_text(content if call.result_parts is None else call.result_parts)
    if any("text" not in part for part in list_dicts(content)):  # Such as an image.
        call.status = "unrecorded"
    apply_harbor_result(call, as_dict(as_dict(result.get("extra")).get("tool_result_metadata")))


def _parse_parts(content: Any) -> list[str] | None:
    """Return the text blocks of a Codex result that Harbor has stored as the `repr` of a list."""
    if not isinstance(content, str) or not content.startswith("[{'type': 'input_"):
        return None
    try:
        return [extract_text(part) for part in list_dicts(ast.literal_eval(content))]
    except ValueError, SyntaxError, TypeError, MemoryError:
        return None


def _parse_calls(step: dict[str, Any], message: str) -> list[ToolCall]:
    """Return the tool calls of an agent's `step`, each with its result."""
    raw_calls = list_dicts(step.get("tool_calls"))
    calls = [ToolCall(get_first_string(call, "function_name") or "a tool", call.get("arguments")) for call in raw_calls]
    calls = calls or [ToolCall("bash_command", {"keystrokes": keys}) for keys in _parse_keystrokes(message)]
    calls_by_id = {
        as_string(raw_call.get("tool_call_id")): call for raw_call, call in zip(raw_calls, calls, strict=False)
    }
    results = list_dicts(as_dict(step.get("observation")).get("results"))
    keystroke_calls = [call for call in calls if get_keystrokes(call) is not None]
    for index, result in enumerate(results):
        call = calls_by_id.get(as_string(result.get("source_call_id")) or "")
        if keystroke_calls and len(results) == 1:  # One screen is the result of the whole batch.
            call = keystroke_calls[-1]
        elif call is None and len(results) == len(calls):
            call = calls[index]
        if call and result.get("content") is not None:
            _set_result(call, result)
        if call and result.get("subagent_trajectory_ref"):
            call.equivalent = build_unreplayable_steps(call.tool, "ran a subagent")
    return calls


def _parse_keystrokes(message: str) -> list[str]:
    """Return the keystrokes that Terminus embeds in its `message` as JSON or XML."""
    commands = list_dicts((parse_object(message[message.find("{") : message.rfind("}") + 1]) or {}).get("commands"))
    return [extract_text(command.get("keystrokes")) for command in commands] or list(iter_between(message, *XML_KEYS))
