"""Reads SWE-agent's `.traj` files."""

import re
from collections.abc import Iterator
from typing import Any

from sim2real.readers.agents.call import ToolCall
from sim2real.readers.agents.log import AgentLog
from sim2real.readers.agents.swe_commands import build_builtin_steps
from sim2real.readers.agents.values import as_dict, as_string, extract_text, iter_between, list_dicts
from sim2real.readers.json_text import parse_object
from sim2real.readers.source import FormatError, Record, Source

TASK_DELIMITERS = ((r"^ISSUE:\r?\n", "^INSTRUCTIONS:"), ("<pr_description>", "</pr_description>"))


def matches_source(source: Source) -> bool:
    return any("action" in step for record in source.sample for step in list_dicts(record.get("trajectory")))


def read_records(source: Source) -> Iterator[Record]:
    for index, record in enumerate(source.iter_records()):
        yield source.convert_record(
            index, record, lambda record: _build_log(record).build_trajectory(source.shell_tools)
        )


def _build_log(record: dict[str, Any]) -> AgentLog:
    if not isinstance(steps := record.get("trajectory"), list):
        raise FormatError("trajectory is missing, or is not a list")
    user_messages = (
        message
        for message in list_dicts(record.get("history"))
        if message.get("role") == "user" and not message.get("is_demo")
    )
    prompt = extract_text(next(user_messages, {}).get("content"))
    task = next((task for delimiters in TASK_DELIMITERS for task in iter_between(prompt, *delimiters)), prompt)
    model = as_dict(as_dict((parse_object(record.get("replay_config")) or {}).get("agent")).get("model"))
    log = AgentLog(instruction=task, agent=as_string(model.get("name")), new_shell=False, whitespace_altered=True)
    for index, step in enumerate(steps):
        action, observation = as_string(as_dict(step).get("action")), as_string(as_dict(step).get("observation"))
        if action is None:
            raise FormatError(f"trajectory[{index}].action is missing, or is not text")
        log.cwd = log.cwd or as_string((parse_object(step.get("state")) or {}).get("working_dir"))
        if not action.strip():
            continue
        if (builtin_steps := build_builtin_steps(action, observation or "")) is not None:
            log.calls.append(ToolCall(action.split(maxsplit=1)[0], action, observation, equivalent=builtin_steps))
        else:
            # Its shell has a terminal, which ends lines with CRLF.
            log.calls.append(
                ToolCall("bash", {"command": action.strip()}, observation and observation.replace("\r\n", "\n"))
            )
    if steps and re.match(r"\s*cd\s", steps[0]["action"]):  # Newer versions record the state after each action.
        log.cwd = None
    return log
