"""The format-independent record of one tool call in an agent's log."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from sim2real.readers.json_text import parse_object
from sim2real.schema.trajectory import Step

CallStatus = Literal["done", "failed", "rejected", "unfinished", "unrecorded"]
"""`rejected` never ran. `unfinished` was stopped or left running. `unrecorded` ended, but the log lacks its output."""


@dataclass
class ToolCall:
    tool: str
    arguments: Any = None
    result: str | None = None
    """The result text that the agent received."""
    status: CallStatus = "done"
    cwd: str | None = None
    step: Step | None = None
    """The shell step, if the format's reader builds it. Otherwise `AgentLog` derives it."""
    equivalent: list[Step] | None = None
    """The shell steps equivalent to a non-shell call, if the reader builds them. Otherwise `AgentLog` derives them."""
    result_parts: list[str] | None = None
    """The text blocks that were joined into `result`, if the log has it as a list."""
    caveat: str | None = None
    """Copied to `Step.caveat`."""
    new_shell: bool | None = None
    """Overrides `AgentLog.new_shell` for this call."""

    def __post_init__(self) -> None:
        parsed = parse_object(self.arguments)
        self.arguments = self.arguments if parsed is None else parsed


def split_tool_name(tool: str) -> list[str]:
    """Return the lowercase words of `tool` without its namespace: `mcp__box__runShell` gives `run` and `shell`."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", re.split(r"__|\.", tool)[-1])]
