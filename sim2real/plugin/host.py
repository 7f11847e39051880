"""A testinfra host whose every command runs in a sandbox."""

from collections.abc import Callable, Iterable
from typing import Any

from testinfra.backend.base import BaseBackend, CommandResult
from testinfra.host import Host
from testinfra.modules.service import SystemdService

from sim2real.errors import SandboxError
from sim2real.experiments.replay.playback import Playback

EAGER_MODULES = ("system_info", "file", "user", "group", "process", "package", "socket")
"""Testinfra selects these modules' implementations by probing, so they are loaded before a test damages the machine."""


class SandboxBackend(BaseBackend):
    """A testinfra backend that runs commands with `Playback.inspect`, after calling `validate_probe`."""

    NAME = "sim2real"

    def __init__(self, machine: Playback, validate_probe: Callable[[], None]) -> None:
        super().__init__("sandbox")
        self._machine = machine
        self._validate_probe = validate_probe

    def run(self, command: str, *args: str, **kwargs: Any) -> CommandResult:
        self._validate_probe()
        command = self.get_command(command, *args)
        result = self._machine.inspect(command)
        if result.exit_code is None:
            raise SandboxError(f"`{command}` was stopped at the sandbox's limit on time or output.")
        return self.result(result.exit_code, self.encode(command), result.stdout, result.stderr)

    def run_local(self, command: str, *args: str) -> CommandResult:
        raise SandboxError("A sandbox's host runs nothing on this machine.")

    def get_encoding(self) -> str:
        return "utf-8"


class SandboxHost(Host):
    """A host that looks up programs with `type -P`.

    The sandbox's preserved tools are shell functions, which `command -v` would report even after the programs are
    deleted.
    """

    def exists(self, command: str) -> bool:
        return self.run("type -P -- %s", command).succeeded

    def find_command(self, command: str, extrapaths: Iterable[str] = ()) -> str:
        for name in (command, *(f"{directory}/{command}" for directory in extrapaths)):
            if (result := self.run("type -P -- %s", name)).succeeded:
                return result.stdout.rstrip("\n")
        raise ValueError(f'cannot find "{command}" command')


class _Service(SystemdService):
    """Forces the systemd implementation: the sandbox has `systemctl` but no systemd, so testinfra picks System V."""

    @classmethod
    def get_module_class(cls, host: Host) -> type[_Service]:
        return cls


def create_host(machine: Playback, validate_probe: Callable[[], None]) -> Host:
    """Return a testinfra host for `machine`. `validate_probe` is called before each command."""
    backend = SandboxBackend(machine, validate_probe)
    host, default_host = SandboxHost(backend), Host(backend)
    backend.set_host(host)
    for name in EAGER_MODULES:
        setattr(host, name, getattr(default_host, name))
    vars(host)["service"] = _Service.get_module(host)
    return host
