"""The files that a modeled command may change besides its operands, such as a service's PID file.

They are invalidated, so that observations before and after the command cannot contradict each other.
"""

import re
from collections.abc import Iterator

from sim2real.replay.commands.base import Command
from sim2real.replay.commands.git.base import Git
from sim2real.replay.commands.kill import Kill
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.selection import is_within

ACCOUNT_PATHS = ("/etc", "/var/mail", "/var/spool")
HOME_FILES_BY_PROGRAM = {
    "git": (".gitconfig",),
    "less": (".lesshst",),
    "nohup": ("nohup.out",),
    "sudo": (".sudo_as_admin_successful",),
    "wget": (".wget-hsts",),
}
STOCK_LINKS = {"/bin": "/usr/bin", "/lib": "/usr/lib", "/sbin": "/usr/sbin", "/var/run": "/run"}
"""The symbolic links to directories that Debian and Ubuntu have."""
SQLITE_SUFFIXES = ("-journal", "-shm", "-wal")
LONG_SLEEP = re.compile(r"(?:[5-9]|[1-9]\d+)(?:\.\d+)?s?|[\d.]+[mhd]")
"""Five seconds or more. Whoever waits that long expects another program to change something."""


def invalidate_side_effects(state: MachineState, command: Command) -> None:
    """Invalidate what `command` may have changed without naming it, and the disk usage above that."""
    for path in _iter_side_effect_paths(state, command):
        node = state.tree.get_node(path)
        node.invalidation_index = state.context.next_event_index()
        if node.is_present or node.children:
            command.get_writer(state).invalidate_ancestors(node)


def _iter_side_effect_paths(state: MachineState, command: Command) -> Iterator[str]:
    call = command.call
    for program in (call.program, *call.wrappers):
        yield from (f"{call.home}/{name}" for name in HOME_FILES_BY_PROGRAM.get(program, ()))
    if "nohup" in call.wrappers:
        yield command.resolve_path("nohup.out")
    if command.may_write:
        yield from _iter_aliased_paths(command)
    if _lets_other_programs_write(command):
        yield "/"
    elif command.family == "accounts" and command.may_write:
        yield from ACCOUNT_PATHS
    elif isinstance(command, Git) and command.subcommand in ("gc", "prune"):
        yield command.get_repository(state).to_absolute_path(".git")
    elif call.program == "sqlite3" and command.selections:
        yield from _iter_sqlite_paths(command)


def _lets_other_programs_write(command: Command) -> bool:
    """Return whether `command` starts, stops, signals or waits for a program that no step models."""
    if isinstance(command, Kill):
        return command.may_write and command.signal_name != "KILL"
    if command.call.program == "tail":
        return command.options.has_any("f F follow")
    if command.call.program == "sleep":
        return any(map(LONG_SLEEP.fullmatch, command.operands))
    return command.family == "services" and command.may_write


def _iter_aliased_paths(command: Command) -> Iterator[str]:
    """Yield the other spelling of each operand that is below one of `STOCK_LINKS`."""
    for selection in command.selections:
        for link, target in STOCK_LINKS.items():
            for prefix, other_prefix in ((link, target), (target, link)):
                if is_within(selection.base, prefix):
                    yield other_prefix + selection.base.removeprefix(prefix)


def _iter_sqlite_paths(command: Command) -> Iterator[str]:
    path = command.selections[0].root
    yield from (path + suffix for suffix in SQLITE_SUFFIXES)
    if any("vacuum" in word.lower() for word in command.call.words):
        yield path
