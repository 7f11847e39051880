"""Unwrap commands that run another command, such as `sudo`, `env`, `su` and `bash -c`."""

import posixpath
from dataclasses import dataclass, field
from itertools import dropwhile

from sim2real.replay.shell.options import Options
from sim2real.replay.shell.words import MAX_NESTING, Word

SHELLS = {"bash", "sh", "dash", "zsh"}
PREFIX_COMMANDS = {
    "sudo": "u g p h C D user group prompt chdir",
    "doas": "u",
    "env": "u C unset chdir",
    "nice": "n adjustment",
    "ionice": "c n",
    "timeout": "s k signal kill-after",
    "stdbuf": "i o e",
    "time": "f o",
    "nohup": "",
    "setsid": "",
    "command": "",
    "builtin": "",
    "exec": "a",
}
"""For each program that runs its operands as a command, the options that take a value."""


@dataclass
class UnwrappedCommand:
    """The innermost command, and how its wrappers run it."""

    words: list[Word]
    user: str | None = None
    """The user that it runs as, or None if unchanged."""
    login: bool = False
    directory: str | None = None
    """The working directory that it runs in, or None if unchanged."""
    script: str | None = None
    """The shell code that it runs. `words` are then `$0`, `$1` and so on."""
    script_file: Word | None = None
    same_shell: bool = False
    """The script runs in the calling shell, as for `source` and `eval`."""
    errexit: bool = False
    reads_script: bool = False
    """It is a shell that reads its script from standard input."""
    interactive: bool = False
    """It starts an interactive shell, in which later steps run."""
    wrappers: list[str] = field(default_factory=list)


def unwrap_command(words: list[Word]) -> UnwrappedCommand:
    """Remove the wrappers from the command `words`, and return what they run."""
    command = UnwrappedCommand(words)
    while (name := _get_program_name(command)) in PREFIX_COMMANDS and len(command.wrappers) <= MAX_NESTING:
        if not _strip_prefix_command(command, name):
            break
    if name in ("su", "runuser"):
        _unwrap_su(command)
    elif name in SHELLS:
        _unwrap_shell(command)
    elif name == "eval":
        command.script, command.words = " ".join(command.words[1:]), []
        command.same_shell = True
    elif name in ("source", ".") and len(command.words) > 1:
        command.script_file, command.same_shell = command.words[1], True
    return command


def _get_program_name(command: UnwrappedCommand) -> str:
    return posixpath.basename(command.words[0]) if command.words else ""


def _strip_prefix_command(command: UnwrappedCommand, name: str) -> bool:
    """Remove the prefix command `name` from `command` and apply its options. Return False if it runs no command."""
    options = Options(command.words[1:], PREFIX_COMMANDS[name], ordered=True)
    operands = options.operands[1:] if name == "timeout" else options.operands
    inner_words = list(dropwhile(lambda word: "=" in word and word.partition("=")[0].isidentifier(), operands))
    if (name == "command" and options.has_any("v V")) or (name == "sudo" and options.has_any("l v k")):
        return False
    if name in ("sudo", "doas"):
        command.user = options.get_value("u user") or "root"
        command.login = options.has_any("i login")
        command.interactive = not inner_words and options.has_any("i s login shell")
    if not inner_words and not command.interactive:
        return False
    if name in ("env", "sudo"):
        command.directory = options.get_value("C chdir" if name == "env" else "D chdir") or command.directory
    command.wrappers.append(name)
    command.words = inner_words
    return True


def _unwrap_su(command: UnwrappedCommand) -> None:
    """Update `command` from the arguments of `su` or `runuser`."""
    options = Options(command.words[1:], "c s u command shell")
    operands = [word for word in options.operands if word != "-"]
    command.login = options.has_any("l login") or "-" in options.operands
    command.user = options.get_value("u") or (operands[0] if operands else "root")
    command.script = options.get_value("c command")
    command.words = operands if options.has_any("u") else []
    command.interactive = command.script is None and not command.words


def _unwrap_shell(command: UnwrappedCommand) -> None:
    """Update `command` from the arguments of one of `SHELLS`."""
    options = Options(command.words[1:], "o O", ordered=True)
    if options.has_any("c") and options.operands:
        command.script, command.words = options.operands[0], options.operands[1:]
    elif options.operands and options.operands[0] != "-" and not options.has_any("s n"):
        command.script_file = options.operands[0]
    command.errexit = options.has_any("e")
    command.reads_script = command.script is None and command.script_file is None
    command.interactive = command.user is not None and not options.operands and not options.parsed
