"""Identifies the tools in an agent's log that run shell commands."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from sim2real.errors import InputError
from sim2real.readers.agents.call import split_tool_name

COMMAND_KEYS = ("command", "cmd", "commands", "script", "code", "input")
SHELL_WORDS = {"bash", "shell", "sh", "zsh", "terminal", "command", "commands", "cmd", "exec", "execute", "run"}
FILLER_WORDS = {"tool", "in", "a", "system", "linux", "unix", "local", "container", "sandbox", "cli", "script", "real"}
NEW_SHELL_TOOLS = {"exec_command", "shell_command", "local_shell", "container.exec", "run_shell_command"}
SHELL_MODES = {"new-shell": True, "same-shell": False, "": None}


@dataclass(frozen=True)
class ShellTool:
    """A tool that runs shell commands. An `argument` or `new_shell` of None is detected from the log."""

    name: str
    argument: str | None = None
    new_shell: bool | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse a `--shell-tool` value. Raise `InputError` if `text` is malformed."""
        name, argument, mode, *rest = [*(part.strip() for part in text.split(":")), "", ""]
        if argument in SHELL_MODES and not mode:
            argument, mode = "", argument
        if not name or mode not in SHELL_MODES or any(rest):
            raise InputError(f"the shell tool {text!r} should be NAME[:ARGUMENT][:new-shell or :same-shell]")
        return cls(name, argument or None, SHELL_MODES[mode])

    def get_command_argument(self, arguments: Any) -> Any:
        """Return the value in a call's `arguments` that contains the command, or None."""
        if not isinstance(arguments, dict):
            # Invalid JSON indicates a rejected call, not a command.
            return None if str(arguments).lstrip().startswith('{"') else arguments
        keys = [self.argument] if self.argument else COMMAND_KEYS
        return next((arguments[key] for key in keys if key in arguments), None)


def find_shell_tool(name: str, arguments: Any, declared_tools: Sequence[ShellTool]) -> ShellTool | None:
    """Return the shell tool called `name`, from `declared_tools` or detected from its name and `arguments`, or None."""
    if tool := next((tool for tool in declared_tools if tool.name == name), None):
        return tool
    words = set(split_tool_name(name))
    if not words & SHELL_WORDS or words - SHELL_WORDS - FILLER_WORDS:
        return None
    if words & SHELL_WORDS <= {"run", "exec", "execute"}:
        # `run(code=...)` might be any language.
        key = next((key for key in ("command", "cmd") if isinstance(arguments, dict) and key in arguments), None)
        return ShellTool(name, key) if key else None
    return ShellTool(name)


def format_command(command: Any, *, is_argv: bool = True) -> str | None:
    """Return `command` as shell text, or None if it is blank or has another type.

    A list contains one program's arguments if `is_argv`, and otherwise one command per item.
    """
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        match command:
            case _ if not is_argv:
                command = "\n".join(command)
            case [shell, flags, script] if re.fullmatch(r"(ba|z|da)?sh -l?cl?", f"{posixpath.basename(shell)} {flags}"):
                command = script
            case _:
                command = shlex.join(command)
    return command if isinstance(command, str) and command.strip() else None
