"""Reads OpenHands event lists: actions, and observations that reference their action in `cause`."""

import re
from collections.abc import Iterator
from typing import Any

from sim2real.readers.agents.call import ToolCall
from sim2real.readers.agents.file_steps import build_unreplayable_steps
from sim2real.readers.agents.log import CHANGES_DIRECTORY, AgentLog, build_step
from sim2real.readers.agents.notices import REJECTED, TRUNCATED, UNFINISHED
from sim2real.readers.agents.sessions import read_session
from sim2real.readers.agents.shell_results import ShellResult, parse_truncated_output
from sim2real.readers.agents.values import as_dict, as_integer, as_string, get_first_string, list_dicts
from sim2real.readers.source import Record, Source
from sim2real.readers.terminal.jobs import remove_job_notices

type Event = dict[str, Any]

ORDER = 40
"""The position in format detection. Lower values are tried first."""
BOOKKEEPING_ACTIONS = {"system", "recall", "null", "change_agent_state", "condensation", "condensation_request"}
"""Framework events, which are omitted from the trajectory."""
HARMLESS_ACTIONS = {"think", "chat", "task_tracking", "browse", "browse_interactive", "reject"}
"""Tool calls that are kept in the trajectory, but have nothing to replay."""
INTERRUPT = re.compile(r"\s*(C-[cz])?\s*")
"""Matches a command that is only Ctrl-C, Ctrl-Z or whitespace."""


def matches_source(source: Source) -> bool:
    """Return whether one of the first records of `source` is an action, or has an action in its `history`."""
    return any(
        _is_action(record) or any(map(_is_action, list_dicts(record.get("history")))) for record in source.sample
    )


def read_records(source: Source) -> Iterator[Record]:
    """Read `source` as the events of one trajectory, or as one trajectory for each record's `history`."""
    if any(map(_is_action, source.sample)):
        return read_session(source, lambda events: [_build_log(list(events))])
    return source.convert_records(
        source.iter_records(),
        lambda record: [_build_log(list_dicts(record.get("history"))).build_trajectory(source.shell_tools)],
    )


def _is_action(record: Event) -> bool:
    return record.keys() >= {"id", "source", "action", "args"}


def _build_log(events: list[Event]) -> AgentLog:
    observations = {str(event.get("cause")): event for event in events if "observation" in event}
    log, shell = AgentLog(), _Shell()
    for event in filter(_is_action, events):
        action, arguments = str(event["action"]), as_dict(event["args"])
        observation = observations.get(str(event["id"]), {})
        model = as_dict(as_dict(event.get("tool_call_metadata")).get("model_response")).get("model")
        log.agent = log.agent or as_string(model)
        if action == "message" and event["source"] == "user":
            log.instruction = log.instruction or as_string(arguments.get("content"))
        elif action in ("message", "finish"):
            log.final_answer = get_first_string(arguments, "final_thought", "content")
        elif action == "run":
            log.calls.append(shell.build_call(arguments, observation))
        elif action not in BOOKKEEPING_ACTIONS:
            log.calls.append(_build_tool_call(action, arguments, observation))
    log.cwd = next((call.step.cwd for call in log.calls if call.step), None)
    return log


def _build_tool_call(action: str, arguments: Event, observation: Event) -> ToolCall:
    call = ToolCall(action, arguments, as_string(observation.get("content")))
    if observation.get("observation") == "user_rejected":
        call.status = "rejected"
    elif action in HARMLESS_ACTIONS:
        call.equivalent = []
    elif action == "edit" and not arguments.get("command"):
        call.equivalent = build_unreplayable_steps(action, "a model applied to the file")
    elif action == "write" and (arguments.get("start") or arguments.get("end", -1) != -1):
        call.equivalent = build_unreplayable_steps(action, "replaced a range of lines")
    elif action == "call_tool_mcp":
        call = ToolCall(as_string(arguments.get("name")) or action, arguments.get("arguments"), call.result)
    elif action == "read":
        is_whole = arguments.get("view_range") in (None, [1, -1])
        call.arguments = {"path": arguments.get("path"), "view_range": None if is_whole else arguments["view_range"]}
    if observation.get("observation") == "error":
        call.status = "failed"
    return call


class _Shell:
    """Tracks the terminal's directory and user. An observation records their values after its command."""

    def __init__(self) -> None:
        self.cwd: str | None = None
        self.user: str | None = None

    def build_call(self, arguments: Event, observation: Event) -> ToolCall:
        command, content = as_string(arguments.get("command")) or "", as_string(observation.get("content"))
        call = ToolCall("run", arguments, content)
        metadata = as_dict(as_dict(observation.get("extras")).get("metadata"))
        is_rejected = observation.get("observation") == "user_rejected" or REJECTED.match(content or "")
        if is_rejected or "is NOT executed" in str(metadata.get("suffix")) or INTERRUPT.fullmatch(command):
            call.equivalent = []
        elif str(arguments.get("is_input")).lower() == "true":
            call.equivalent = build_unreplayable_steps("input", "was typed into a running program")
        else:
            call.step = build_step(command, _parse_observation(command, observation))
            preserves_cwd = not CHANGES_DIRECTORY.search(command)
            call.step.cwd = self.cwd or (as_string(metadata.get("working_dir")) if preserves_cwd else None)
            call.step.user = self.user or as_string(metadata.get("username"))
        if call.step or metadata.get("working_dir"):
            self.cwd, self.user = as_string(metadata.get("working_dir")), as_string(metadata.get("username"))
        return call


def _parse_observation(command: str, observation: Event) -> ShellResult:
    if not observation:
        return ShellResult()
    extras, content = as_dict(observation.get("extras")), as_string(observation.get("content")) or ""
    metadata = as_dict(extras.get("metadata"))
    exit_code = as_integer(metadata.get("exit_code", extras.get("exit_code")))
    prefix, suffix = as_string(metadata.get("prefix")) or "", as_string(metadata.get("suffix")) or ""
    if observation["observation"] != "run" or exit_code == -1 or UNFINISHED.search(suffix):
        return ShellResult(is_finished=False)
    if prefix:
        return ShellResult(None, exit_code)
    lines = _strip_echo(command, content.replace("\r\n", "\n").split("\n"))
    output = None if lines is None else "\n".join(remove_job_notices(command, lines))
    result = ShellResult(output, exit_code, whitespace_altered=True)
    return parse_truncated_output(output or "", result) if TRUNCATED.search(content) else result


def _strip_echo(command: str, lines: list[str]) -> list[str] | None:
    """Remove the terminal's echo of `command`, or return None if it is interleaved with the output."""
    typed_lines = [line.split() for line in command.split("\n") if line.strip()]
    if not typed_lines or lines[0].split() != typed_lines[0]:
        return lines
    nonblank_indexes = [index for index, line in enumerate(lines) if line.strip()][: len(typed_lines)]
    if [lines[index].split() for index in nonblank_indexes] != typed_lines:
        return None
    return lines[nonblank_indexes[-1] + 1 :]
