"""Reads systemd's unit files."""

from __future__ import annotations

import os
import signal

from .stub_processes import StubProcess
from .system import read_text, remove_path

UNIT_DIRECTORIES = ("/etc/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system")
_SUFFIXES = (".service", ".timer", ".socket", ".target", ".mount", ".path")


def normalize_unit_name(name: str) -> str:
    """Return `name` as a unit file name, adding `.service` if it has no unit suffix."""
    name = name.replace("/", "-")
    return name if name.endswith(_SUFFIXES) else f"{name}.service"


def list_unit_files() -> set[str]:
    """Return the names of the unit files in `UNIT_DIRECTORIES`, except templates."""
    directories = filter(os.path.isdir, UNIT_DIRECTORIES)
    return {
        name
        for directory in directories
        for name in os.listdir(directory)
        if name.endswith(_SUFFIXES) and "@." not in name
    }


class Daemon:
    """A real server that a unit runs instead of its ExecStart."""

    argv: list[str]
    stop_signal = signal.SIGTERM

    def start(self) -> int:
        """Start the server, wait until it is ready, and return its PID. Raises OSError if it exits."""
        raise NotImplementedError


class Unit:
    """The runtime state of a systemd unit. Its settings are read from its file on each use."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.stubs: list[StubProcess] = []
        """The stub processes of a seeded service. A unit with none runs its ExecStart."""
        self.daemon: Daemon | None = None
        self.pids: list[int] = []
        self.state = "inactive"
        self.is_stopping = False
        self.start_time = 0.0

    def find_path(self) -> str | None:
        """Return the path of the unit file, or None."""
        return next(
            (path for directory in UNIT_DIRECTORIES if os.path.exists(path := f"{directory}/{self.name}")), None
        )

    def exists(self) -> bool:
        return self.state != "inactive" or self.find_path() is not None

    def read_settings(self, key: str) -> list[str]:
        """Return every non-empty value of `key` in the unit file."""
        lines = (line.partition("=") for line in read_text(self.find_path() or "").replace("\\\n", " ").splitlines())
        return [value.strip() for name, _, value in lines if name.strip() == key and value.strip()]

    def read_setting(self, key: str, default: str = "") -> str:
        """Return the last value of `key` in the unit file, or `default`."""
        return (self.read_settings(key) or [default])[-1]

    def get_description(self) -> str:
        return self.read_setting("Description", self.name)

    def get_enable_link(self) -> str:
        """Return the path of the link that enables the unit."""
        return (
            f"{UNIT_DIRECTORIES[0]}/{self.read_setting('WantedBy', 'multi-user.target').split()[0]}.wants/{self.name}"
        )

    def set_enabled(self, is_enabled: bool) -> None:
        """Create or remove the link that enables the unit."""
        remove_path(link := self.get_enable_link())
        if is_enabled:
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(self.find_path() or "", link)

    def get_file_state(self) -> str:
        """Return `masked`, `enabled`, `disabled` or `static`."""
        if os.path.realpath(f"{UNIT_DIRECTORIES[0]}/{self.name}") == "/dev/null":
            return "masked"
        if os.path.lexists(self.get_enable_link()):
            return "enabled"
        return "disabled" if self.read_settings("WantedBy") or self.stubs else "static"

    def get_substate(self) -> str:
        """Return the SUB column of `systemctl list-units`."""
        if self.state == "inactive":
            return "dead"
        if self.state != "active":
            return self.state
        if self.pids:
            return "running"
        return "waiting" if self.name.endswith(".timer") else "exited"
