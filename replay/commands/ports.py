"""`lsof`, `ss`, `netstat` and `fuser`: the processes that listen on a port or have a file open."""

import re
from collections.abc import Sequence
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.commands.filter import invert_filters
from sim2real.replay.commands.kill import apply_signal
from sim2real.replay.model import tables
from sim2real.replay.model.facts import CallbackFact, Fact, Row, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.resources.processes import ProcessSelection
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.patterns import accepts_line

PORTS_BY_SERVICE = {
    "ssh": 22,
    "http": 80,
    "https": 443,
    "http-alt": 8080,
    "webcache": 8080,
    "postgresql": 5432,
    "mysql": 3306,
    "redis": 6379,
}
HEADER = lazy_pattern(r"COMMAND\s+PID|(Netid|State)\s|Proto\s|Active Internet|\s+USER\s+PID")
LSOF_ROW = lazy_pattern(r"(\S+)\s+(\d+)\s+(\S+)\s+(\S+)\s+(\S+)\s+.*?\s(\S+)(?: \((\w+)\))?\s*")
ADDRESS = lazy_pattern(r"(?:[\d.*]+|\[?[\da-f:]*\]?|localhost)(?:%\w+)?:([\w-]+)\s")
SOCKET_OWNER = lazy_pattern(r'"([^"]+)",pid=(\d+)|\s(\d+)/(\S+)')


def _parse_port(text: str) -> int | None:
    """Return the port that `text` gives by number or by service name, or None."""
    return int(text) if re.fullmatch(r"\d{1,5}", text) and 0 < int(text) < 65_536 else PORTS_BY_SERVICE.get(text)


class OpenFileQuery(Command):
    names = "lsof ss netstat fuser"
    family = "processes"
    comparison_mode = ComparisonMode.ROWS
    lists_all_rows = False
    has_header = True

    def parse_options(self) -> None:
        text = " ".join(self.call.words[1:])
        match = re.search(r":(\d+)|(\d+)/tcp|tcp (\d+)", text)
        self.port = _parse_port(match[1] or match[2] or match[3]) if match else None
        self.prints_pids_only = self.name == "fuser" or (self.name == "lsof" and bool(re.search(r"(^| )-\w*t", text)))
        self.is_test = self.name in ("lsof", "fuser")
        self.may_write = self.name == "fuser" and self.options.has_any("k")
        self.path_operands = [word for word in self.operands if word.startswith("/")]

    def _parse_processes(self, line: str) -> list[tuple[str | None, dict[str, Any]]]:
        """Return the PID, if printed, and the attributes of each process in `line`."""
        resources = (
            {f"port {self.port}": True}
            if self.port
            else {f"file {selection.root}": True for selection in self.selections}
        )
        if self.prints_pids_only:
            return [(pid, resources) for pid in re.findall(r"\b(\d+)[a-z]?\b(?!/)", line.rpartition(":")[2])]
        if self.name == "lsof":
            if not (match := LSOF_ROW.fullmatch(line[:400])):
                return []
            port = _parse_port(match[6].rpartition(":")[2]) if match[7] == "LISTEN" else None
            if port:
                resources = {f"port {port}": True}
            elif match[5] == "REG" and match[4][0].isdigit():
                resources = {f"file {match[6]}": True}
            else:
                resources = {}
            return [(match[2], {"name": match[1], "user": match[3], **resources})]
        address = ADDRESS.search(line[:400] + " ") if "LISTEN" in line else None
        if not (port := address and _parse_port(address[1])):
            return []
        owners = [
            (owner[2] or owner[3], {"name": (owner[1] or owner[4]).rstrip(":")})
            for owner in SOCKET_OWNER.finditer(line)
        ]
        return [(pid, {**attributes, f"port {port}": True}) for pid, attributes in owners or [(None, {})]]

    def is_noise(self, line: str) -> bool:
        return bool(re.search(r"^\((No info|Not all proc)|will not be shown|information may be incomplete", line))

    def score_line(self, line: str) -> float:
        return (
            scores.RECOGNIZED
            if HEADER.match(line) or self._parse_processes(line) or re.match(r"(udp|tcp|ESTAB|UNCONN)", line)
            else scores.NO_MATCH
        )

    def _find_queried_port(self, view: View) -> int | None:
        """Return the port in the arguments, or else in a filter pattern of `view`."""
        numbers = (re.search(r"\d{2,5}", pattern.source) for pattern in view.filter_patterns if not pattern.is_inverted)
        return self.port or next((_parse_port(match[0]) for match in numbers if match), None)

    def get_output_selections(self, filters: Sequence[Command]) -> Any:
        port = self._find_queried_port(invert_filters(filters))
        return [ProcessSelection(port=port, is_partial=port is None)]

    def parse_output(self, view: View) -> list[Fact]:
        processes = [
            process for line in view.lines if not HEADER.match(line) for process in self._parse_processes(line)
        ]
        ports = {key for _, attributes in processes for key in attributes if key.startswith("port ")}

        def record_processes(state: MachineState) -> None:
            for pid, attributes in processes:
                self._record_process(state, pid, attributes)
            if view.is_complete and not self.path_operands:
                self._record_unlisted_ports(state, view, ports)

        file_rows = [
            build_file_row(key[5:]) for _, attributes in processes for key in attributes if key.startswith("file ")
        ]
        return [
            CallbackFact(record_processes),
            *file_rows,
            *(Row(tables.PORTS, port) for port in ports),
            *(Row(tables.HOLDING_PROCESSES, pid) for pid, _ in processes if pid),
        ]

    def _record_process(self, state: MachineState, pid: str | None, attributes: dict[str, Any]) -> None:
        """Record a listed process. Without a `pid`, it is the known listener on its port, or else an unnamed one."""
        port = next((key for key in attributes if key.startswith("port ")), "")
        listener = f"unnamed {port}"
        if port:
            listener = next((key for key, row in state.processes.iter_present() if row.get_value(port)), listener)
        if pid and listener.startswith("unnamed port"):
            state.processes[listener].initial_values.pop("exists", None)
        process_key, name = pid or listener, attributes.get("name", "")
        if process_key not in state.processes.rows and any(program in name for program in state.spawned_programs):
            state.processes[process_key].write_attribute("exists", True)
        row = state.processes.observe_row(process_key, **attributes)
        if pid and self.call.user != "root":
            row.assume_attribute("user", self.call.user)

    def _record_unlisted_ports(self, state: MachineState, view: View, listed_ports: set[str]) -> None:
        """Record that a process has exited if `view` would show its port, and `listed_ports` lacks it."""
        # lsof shows an ordinary user only their own processes.
        lists_all_users = self.name in ("ss", "netstat") or self.call.user == "root"
        for _, row in state.processes.iter_present():
            for key in [key for key in row.initial_values if key.startswith("port ") and key not in listed_ports]:
                is_queried = (
                    key == f"port {self.port}"
                    if self.port
                    else view.filter_patterns and accepts_line(view.filter_patterns, f"LISTEN 0.0.0.0:{key[5:]} ")
                )
                if is_queried and (lists_all_users or row.get_certain_value("user") == self.call.user):
                    row.observe_attribute("exists", False)

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if self.may_write and outcome.has_succeeded:
            apply_signal(
                state, self.call.user, ProcessSelection(port=self.port, is_partial=not self.port), "KILL", outcome
            )
