"""Emulates the `systemctl` and `service` commands, for the client in programs/systemctl.py."""

from __future__ import annotations

import _socket
import os
import signal
import struct
import time
from contextlib import suppress
from fnmatch import fnmatchcase

from .event_loop import EventLoop
from .processes import send_signal
from .services import ServiceManager
from .system import read_text, remove_path
from .units import UNIT_DIRECTORIES, Unit, list_unit_files, normalize_unit_name

SOCKET_ADDRESS = "\0/org/freedesktop/systemd1"
_OPTIONS_WITH_VALUES = {"-t": "--type", "-p": "--property", "-n": "--lines", "-s": "--signal", "-o": "--output"}
_OPTIONS_WITH_VALUES |= {name: name for name in (*_OPTIONS_WITH_VALUES.values(), "--state")}
_RESTART_VERBS = ("restart", "reload-or-restart", "force-reload", "try-restart", "condrestart")
_LIFECYCLE_VERBS = ("start", "stop", "reload", "kill", "reset-failed", *_RESTART_VERBS)
_UNIT_FILE_VERBS = ("enable", "disable", "reenable", "mask", "unmask")
_QUERY_VERBS = ("status", "is-active", "is-failed", "is-enabled", "show", "cat")


class SystemctlServer:
    """Serves the requests of the `systemctl` client on an abstract Unix socket."""

    def __init__(self, loop: EventLoop, services: ServiceManager) -> None:
        self.was_used = False
        """Whether a request has been answered by the emulation."""
        self._loop, self._services = loop, services
        self._socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        self._socket.bind(SOCKET_ADDRESS)
        self._socket.listen(64)
        self._socket.setblocking(False)
        loop.add_reader(self._socket.fileno(), self._accept_client)

    def _accept_client(self) -> None:
        with suppress(OSError):
            client = _socket.socket(fileno=self._socket._accept()[0])  # type: ignore[attr-defined]
            try:
                self._handle_request(client)
            finally:
                client.close()

    def _handle_request(self, client: _socket.socket) -> None:
        """Read a command line from `client`, and reply with its result or redirect it to the real systemd."""
        client.settimeout(1)
        uid = struct.unpack("3i", client.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12))[1]
        argv = os.fsdecode(client.recv(2**16)).split("\0")
        real_systemd = self._services.real_systemd
        if real_systemd and real_systemd.claim_command(argv, self._services.units, self._services.aliases):
            client.send(b"real\0\0")
            return
        self.was_used = True
        self._loop.reap_children()
        exit_code, output, errors = run_command(self._services, argv, is_root=uid == 0)
        client.send(os.fsencode(f"{exit_code}\0{output}\0{errors}"))


def run_command(services: ServiceManager, argv: list[str], is_root: bool) -> tuple[int, str, str]:
    """Run the `systemctl` or `service` command line `argv`.

    Return its exit code, standard output and standard error.
    """
    invocation = SystemctlInvocation(services, argv[1:], is_root)
    if argv[0] != "service":
        invocation.run_verb(*invocation.operands or ["list-units"])
    elif "--status-all" in invocation.options:
        for unit in invocation.list_matching_units("*.service"):
            invocation.write_lines(
                f" [ {'+' if unit.state == 'active' else '-'} ]  {unit.name.removesuffix('.service')}"
            )
    elif len(invocation.operands) >= 2:
        invocation.run_verb(invocation.operands[1], invocation.operands[0])
    else:
        invocation.write_error(
            1, "Usage: service < option > | --status-all | [ service_name [ command | --full-restart ] ]"
        )
    return invocation.exit_code, invocation.output, invocation.errors


class SystemctlInvocation:
    """One command line: its parsed arguments, and the output and exit code that it accumulates."""

    def __init__(self, services: ServiceManager, arguments: list[str], is_root: bool) -> None:
        self._services, self._is_root = services, is_root
        self.exit_code, self.output, self.errors = 0, "", ""
        self.operands: list[str] = []
        self.options: dict[str, list[str]] = {}
        remaining = iter(arguments)
        for argument in remaining:
            if not argument.startswith("-"):
                self.operands.append(argument)
                continue
            name, equals, value = argument.partition("=")
            if name in _OPTIONS_WITH_VALUES and not equals:
                value = next(remaining, "")
            self.options.setdefault(_OPTIONS_WITH_VALUES.get(name, name), []).extend(value.split(","))

    def write_lines(self, *lines: str) -> None:
        """Append `lines` to standard output, unless --quiet is set."""
        if not self.options.keys() & {"-q", "--quiet"}:
            self.output += "".join(f"{line}\n" for line in lines)

    def write_error(self, code: int, line: str) -> None:
        """Append `line` to standard error, and set the exit code to `code`."""
        self.exit_code = code
        self.errors += f"{line}\n"

    def list_matching_units(self, *patterns: str) -> list[Unit]:
        """Return the existing units that match --type and any of `patterns`, sorted by name."""
        units = map(self._services.get_unit, sorted(list_unit_files() | self._services.units.keys()))
        unique_units = dict.fromkeys(units)  # An alias gives the same unit again.
        unit_types = tuple(self.options.get("--type", [""]))
        return [
            unit
            for unit in unique_units
            if unit.exists()
            and unit.name.endswith(unit_types)
            and (
                not patterns
                or any(
                    fnmatchcase(unit.name, pattern) or unit.name == normalize_unit_name(pattern) for pattern in patterns
                )
            )
        ]

    def run_verb(self, verb: str, *names: str) -> None:
        """Run `systemctl VERB NAMES...`."""
        if verb in ("daemon-reload", "daemon-reexec"):
            if not self._is_root:
                self.write_error(1, "Failed to reload daemon: Interactive authentication required.")
        elif verb == "list-units":
            self._print_units(names)
        elif verb == "list-unit-files":
            units = [
                unit for unit in self.list_matching_units(*names) if self._matches_state_filter(unit.get_file_state())
            ]
            rows = [[unit.name, unit.get_file_state(), "enabled"] for unit in units]
            self._print_table(["UNIT FILE", "STATE", "VENDOR PRESET"], rows, f"{len(rows)} unit files listed.")
        elif verb == "list-timers":
            rows = [
                [timer.name, timer.name[:-5] + "service"]
                for timer in self.list_matching_units("*.timer")
                if timer.state == "active"
            ]
            self._print_table(["UNIT", "ACTIVATES"], rows, f"{len(rows)} timers listed.")
        elif verb == "is-system-running" or (verb == "status" and not names):
            self.write_lines("running")
        elif verb not in (*_LIFECYCLE_VERBS, *_UNIT_FILE_VERBS, *_QUERY_VERBS):
            self.write_error(1, f"Unknown command verb {verb}.")
        elif not names and verb != "reset-failed":
            self.write_error(1, "Too few arguments.")
        else:
            self._run_unit_verb(verb, names)

    def _run_unit_verb(self, verb: str, names: tuple[str, ...]) -> None:
        """Apply `verb` to each unit that `names` selects. A name may be a glob pattern."""
        for name in names:
            units = self.list_matching_units(name) if "*" in name else [self._services.get_unit(name)]
            for unit in units:
                if verb in _LIFECYCLE_VERBS:
                    self._run_lifecycle_verb(verb, unit)
                elif verb in _UNIT_FILE_VERBS:
                    self._run_unit_file_verb(verb, unit)
                else:
                    self._run_query_verb(verb, unit)

    def _run_lifecycle_verb(self, verb: str, unit: Unit) -> None:
        """Start, stop, restart, reload, kill or reset `unit`, according to `verb`."""
        error_prefix = f"Failed to {verb} {unit.name}:"
        if not self._is_root:
            self.write_error(1, f"{error_prefix} Interactive authentication required.")
        elif not unit.exists():
            self.write_error(
                5, f"{error_prefix} Unit {unit.name} not {'loaded' if verb in ('stop', 'kill') else 'found'}."
            )
        elif verb == "stop":
            self._services.stop_unit(unit)
        elif verb == "kill":
            name = self.options.get("--signal", ["TERM"])[0].removeprefix("SIG")
            send_signal(set(unit.pids), int(name) % 65 if name.isdecimal() else getattr(signal, f"SIG{name}", 15))
        elif verb == "reset-failed":
            unit.state = unit.state.replace("failed", "inactive")
        elif unit.get_file_state() == "masked":
            self.write_error(1, f"{error_prefix} Unit {unit.name} is masked.")
        elif verb == "reload":
            if unit.state != "active":
                self.write_error(1, f"{unit.name} is not active, cannot reload.")
        elif unit.state == "active" or verb not in ("try-restart", "condrestart"):
            if verb != "start":
                self._services.stop_unit(unit)
            try:
                self._services.start_unit(unit)
            except OSError:
                self.write_error(1, f"Job for {unit.name} failed because the control process exited with error code.")
                self.write_error(
                    1, f'See "systemctl status {unit.name}" and "journalctl -xeu {unit.name}" for details.'
                )

    def _run_unit_file_verb(self, verb: str, unit: Unit) -> None:
        """Enable, disable, mask or unmask `unit`, by creating or removing its link."""
        error_prefix, state = f"Failed to {verb} unit:", unit.get_file_state()
        link, target = (
            (f"{UNIT_DIRECTORIES[0]}/{unit.name}", "/dev/null")
            if "mask" in verb
            else (unit.get_enable_link(), unit.find_path())
        )
        if not self._is_root:
            return self.write_error(1, f"{error_prefix} Interactive authentication required.")
        if not target:
            return self.write_error(1, f"{error_prefix} Unit file {unit.name} does not exist.")
        if verb.endswith("enable") and state == "masked":
            return self.write_error(1, f"{error_prefix} Unit file {target} is masked.")
        if (verb, state) in (("disable", "enabled"), ("unmask", "masked")):
            remove_path(link)
            self.errors += f"Removed {link}.\n"
        elif (verb.endswith("enable") and state == "disabled") or (verb == "mask" and state != "masked"):
            if os.path.lexists(link):
                return self.write_error(1, f"{error_prefix} File {link} already exists.")
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(target, link)
            self.errors += f"Created symlink {link} → {target}.\n"
        if "--now" in self.options and verb != "unmask":
            self._run_lifecycle_verb("start" if verb.endswith("enable") else "stop", unit)
        return None

    def _run_query_verb(self, verb: str, unit: Unit) -> None:
        if verb in ("is-active", "is-failed"):
            self.write_lines(unit.state)
            if unit.state != verb.removeprefix("is-"):
                self.exit_code = 3 if verb == "is-active" else 1
        elif verb == "show":
            self._print_properties(unit)
        elif not unit.exists():
            code, line = {
                "status": (4, f"Unit {unit.name} could not be found."),
                "cat": (1, f"No files found for {unit.name}."),
                "is-enabled": (1, f"Failed to get unit file state for {unit.name}: No such file or directory"),
            }[verb]
            self.write_error(code, line)
        elif verb == "is-enabled":
            self.write_lines(unit.get_file_state())
            if unit.get_file_state() not in ("enabled", "static"):
                self.exit_code = 1
        elif verb == "cat":
            self.write_lines(f"# {unit.find_path()}", *read_text(unit.find_path() or "").splitlines())
        else:
            self._print_status(unit)

    def _print_status(self, unit: Unit) -> None:
        symbol = {"active": "●", "inactive": "○"}.get(unit.state, "\N{MULTIPLICATION SIGN}")
        loaded = f"loaded ({unit.find_path()}; {unit.get_file_state()}; vendor preset: enabled)"
        if unit.get_file_state() == "masked":
            loaded = f"masked (Reason: Unit {unit.name} is masked.)"
        active = f"{unit.state} ({'Result: exit-code' if unit.state == 'failed' else unit.get_substate()})"
        if unit.state == "active":
            since = time.strftime("%a %Y-%m-%d %H:%M:%S UTC", time.gmtime(unit.start_time))
            active += f" since {since}; {int(time.time() + self._services.clock_offset - unit.start_time)}s ago"
        else:
            self.exit_code = 3
        self.write_lines(
            f"{symbol} {unit.name} - {unit.get_description()}", f"     Loaded: {loaded}", f"     Active: {active}"
        )
        if unit.pids:
            self.write_lines(f"   Main PID: {unit.pids[0]} ({read_text(f'/proc/{unit.pids[0]}/comm').strip()})")
            self.write_lines(f"      Tasks: {len(unit.pids)}", f"     CGroup: /system.slice/{unit.name}")
        for pid in unit.pids:
            self.write_lines(f"{'':13}{'└' if pid == unit.pids[-1] else '├'}─{pid} {self._services.get_command(pid)}")

    def _print_properties(self, unit: Unit) -> None:
        properties = {
            "MainPID": unit.pids[0] if unit.pids else 0,
            "Id": unit.name,
            "Description": unit.get_description(),
            "LoadState": "loaded" if unit.exists() else "not-found",
            "ActiveState": unit.state,
            "SubState": unit.get_substate(),
            "FragmentPath": unit.find_path() or "",
            "UnitFileState": unit.get_file_state() if unit.exists() else "",
        }
        for name in self.options.get("--property", properties):
            value = properties.get(name, unit.read_setting(name))
            self.write_lines(f"{value}" if "--value" in self.options else f"{name}={value}")

    def _print_units(self, patterns: tuple[str, ...]) -> None:
        if "--failed" in self.options:
            self.options["--state"] = ["failed"]
        include_inactive = self.options.keys() & {"-a", "--all", "--state"}
        rows = [
            [f"  {unit.name}", "loaded", unit.state, unit.get_substate(), unit.get_description()]
            for unit in self.list_matching_units(*patterns)
            if (include_inactive or unit.state != "inactive")
            and self._matches_state_filter("loaded", unit.state, unit.get_substate())
        ]
        self._print_table(["  UNIT", "LOAD", "ACTIVE", "SUB", "DESCRIPTION"], rows, f"{len(rows)} loaded units listed.")

    def _matches_state_filter(self, *states: str) -> bool:
        return "--state" not in self.options or any(state in self.options["--state"] for state in states)

    def _print_table(self, header: list[str], rows: list[list[str]], footer: str) -> None:
        has_legend = "--no-legend" not in self.options
        rows = [header, *rows] if has_legend else rows
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        self.write_lines(*(" ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
        if has_legend:
            self.write_lines("", footer)
