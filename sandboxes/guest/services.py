"""Emulates systemd's service manager: the state of each unit, and its processes."""

from __future__ import annotations

import shlex
import signal
import time

from . import TYPE_CHECKING
from .accounts import HOME, AccountDatabase
from .event_loop import EventLoop
from .processes import ProcessTracker, list_pids, send_signal
from .spawn import DEFAULT_PATH, find_executables, spawn_process
from .stub_processes import StubProcessLauncher
from .system import read_stat_fields, read_text
from .units import Unit, normalize_unit_name

if TYPE_CHECKING:
    from .real_systemd import RealSystemd

ONESHOT_TIMEOUT_SECONDS = 10
DAEMON_STOP_TIMEOUT_SECONDS = 15


class ServiceManager:
    """Starts and stops emulated units. On a VM, `real_systemd` manages the image's own units."""

    def __init__(self, loop: EventLoop, processes: ProcessTracker, stub_launcher: StubProcessLauncher) -> None:
        self.units: dict[str, Unit] = {}
        self.aliases: dict[str, str] = {}
        """The name of the unit that each alias refers to."""
        self.clock_offset = 0.0
        self.real_systemd: RealSystemd | None = None
        self._loop, self._processes, self._stub_launcher = loop, processes, stub_launcher
        loop.exit_callbacks.append(self._handle_exit)

    def get_unit(self, name: str) -> Unit:
        """Return the unit called `name`, creating an inactive one if it is unknown."""
        name = normalize_unit_name(name)
        name = self.aliases.get(name, name)
        return self.units.setdefault(name, Unit(name))

    def get_command(self, pid: int) -> str:
        """Return the command line of the service process `pid`, or an empty string."""
        return self._processes.seeded_commands.get(pid, "")

    def start_unit(self, unit: Unit) -> None:
        """Start the stubs of `unit`, or run its ExecStart if it has none. Raises OSError if the unit fails."""
        if unit.state == "active":
            return
        unit.state, unit.start_time = "active", time.time() + self.clock_offset
        try:
            for stub in unit.stubs:
                unit.pids.append(stub.pid or self._stub_launcher.start(stub))
            if unit.daemon:
                unit.pids.append(pid := unit.daemon.start())
                self._processes.seeded_commands[pid] = " ".join(unit.daemon.argv)
                self._processes.daemon_pids.add(pid)
            elif not unit.stubs:
                self._run_exec_start(unit)
        except (OSError, KeyError, ValueError) as error:
            unit.state = "failed"
            raise OSError from error

    def stop_unit(self, unit: Unit) -> None:
        """Terminate the processes of `unit` with SIGTERM, then SIGKILL."""
        unit.is_stopping = True
        if unit.daemon:
            send_signal(set(unit.pids), unit.daemon.stop_signal)
            self._wait_for_exit(unit, DAEMON_STOP_TIMEOUT_SECONDS)
        for signal_number, timeout in ((signal.SIGTERM, 0.3), (signal.SIGKILL, 2)):
            # Each process of a unit leads a session, which holds its children.
            sessions = set(map(str, unit.pids))
            send_signal(
                {pid for pid in list_pids() if sessions.intersection(read_stat_fields(pid)[3:4])}, signal_number
            )
            self._wait_for_exit(unit, timeout)
        unit.state, unit.is_stopping = "inactive", False

    def has_real_processes(self) -> bool:
        """Return whether any unit is running a program that is not a stub."""
        return any(unit.pids and not unit.stubs for unit in self.units.values())

    def list_active_units(self) -> set[str]:
        """Return the names of the active units, including those of the real systemd on a VM."""
        names = {name for name, unit in self.units.items() if unit.state == "active"}
        return names | self.real_systemd.list_active_units() if self.real_systemd else names

    def _run_exec_start(self, unit: Unit) -> None:
        """Spawn each ExecStart line of `unit` with the unit's user, environment and working directory."""
        accounts, user = AccountDatabase(), unit.read_setting("User", "root")
        env = {"PATH": DEFAULT_PATH, "LANG": "C.UTF-8", "USER": user, "HOME": accounts.users[user][HOME]}
        lines = [
            line for path in unit.read_settings("EnvironmentFile") for line in read_text(path.lstrip("-")).splitlines()
        ]
        for line in unit.read_settings("Environment") + lines:
            env.update(word.partition("=")[::2] for word in shlex.split(line, comments=True) if "=" in word)
        service_type = unit.read_setting("Type", "simple")
        for line in unit.read_settings("ExecStart"):
            argv = [
                env.get(word[1:].strip("{}"), word) if word.startswith("$") else word
                for word in shlex.split(line.lstrip("-+!:"))
            ]
            program = argv[0] if "/" in argv[0] else (find_executables(argv[0]) or argv)[0]
            cwd = unit.read_setting("WorkingDirectory", "/")
            unit.state = "active"
            pid = spawn_process(program, argv, env=env, fds={}, identity=accounts.get_identity(user), cwd=cwd)
            unit.pids.append(pid)
            self._processes.seeded_commands[pid] = " ".join(argv)
            if service_type in ("oneshot", "forking"):
                self._wait_for_exit(unit, ONESHOT_TIMEOUT_SECONDS)
                if unit.state == "failed":
                    raise OSError
                if service_type == "forking" or unit.read_setting("RemainAfterExit") in ("yes", "true"):
                    unit.state = "active"

    def _wait_for_exit(self, unit: Unit, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while unit.pids and time.monotonic() < deadline:
            time.sleep(0.001)
            self._loop.reap_children()

    def _handle_exit(self, pid: int, status: int) -> None:
        for unit in self.units.values():
            if pid in unit.pids:
                is_main_process = pid == unit.pids[0]
                unit.pids.remove(pid)
                if is_main_process and not unit.is_stopping and unit.state == "active":
                    # As systemd does, end the rest of the unit with its main process.
                    send_signal(set(unit.pids), signal.SIGKILL)
                    unit.state = "inactive" if status in (0, signal.SIGTERM, signal.SIGINT, signal.SIGHUP) else "failed"
