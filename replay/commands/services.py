"""`systemctl` and `service`."""

import re
from functools import partial
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.model import tables
from sim2real.replay.model.facts import CallbackFact, Fact, Row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.words import UNKNOWN_MARKER

CHANGES_BY_SUBCOMMAND: dict[str, dict[str, bool]] = {
    "start": {"running": True},
    "restart": {"running": True},
    "reload": {},
    "stop": {"running": False},
    "kill": {"running": False},
    "enable": {"enabled": True},
    "disable": {"enabled": False},
    "mask": {"enabled": False},
    "unmask": {},
    "daemon-reload": {},
    "reset-failed": {},
}
SOCKET_ACTIVATED_SERVICES = ("cups", "docker", "libvirtd", "snapd", "ssh", "syslog", "systemd-journald")
STATUS_TITLE = lazy_pattern(r"\W{0,3}([\w@.-]+)\.(?:service|timer|socket)(?: - (.*))?")
UNIT_ROW = lazy_pattern(r"\W{0,3}([\w@.-]+)\.service\s+(?:loaded\s+(\w+)\s+\S+\s*(.*)|(enabled|disabled)\b.*)")
STATES = {"active": True, "inactive": False, "failed": False, "enabled": True, "disabled": False, "masked": False}


def strip_service_suffix(word: str) -> str:
    return word.removesuffix(".service")


class Systemctl(Command):
    names = "systemctl service"
    family = "services"
    options_with_values = "t n p type state lines property"
    error_pattern = r"Failed to |Unit \S+ could not be found|Job for "
    progress_pattern = r"Created symlink |Removed \S*/etc/systemd/|Synchronizing state|Executing: "
    lists_all_rows = False
    has_header = True

    def parse_options(self) -> None:
        words = self.operands[1::-1] if self.name == "service" else self.operands
        self.subcommand = words[0] if words else "list-units"
        self.units = [
            strip_service_suffix(word) for word in words[1:] if UNKNOWN_MARKER not in word and "*" not in word
        ]
        self.may_write = self.subcommand in CHANGES_BY_SUBCOMMAND or self.subcommand in (
            "reboot",
            "poweroff",
            "isolate",
            "edit",
        )
        self.is_silent = self.subcommand in CHANGES_BY_SUBCOMMAND or self.options.has_any("q quiet")
        self.is_test = self.subcommand.startswith(("is-", "status"))
        self.always_has_output = self.is_test and not self.is_silent
        self.max_lines = len(self.units) if self.subcommand.startswith("is-") else None
        if self.subcommand in CHANGES_BY_SUBCOMMAND:
            self.comparison_mode = ComparisonMode.PROGRESS
        elif self.is_test or self.subcommand.startswith("list-unit"):
            self.comparison_mode = ComparisonMode.ROWS
        else:
            self.comparison_mode = ComparisonMode.TEXT
        self.is_unseedable = self.comparison_mode is ComparisonMode.TEXT and not self.may_write
        self.prints_free_text = self.subcommand == "status"

    def score_line(self, line: str) -> float:
        if self.subcommand.startswith("is-"):
            return scores.DISTINCTIVE if line.strip() in STATES else scores.NO_MATCH
        return (
            scores.RECOGNIZED
            if STATUS_TITLE.fullmatch(line)
            or UNIT_ROW.match(line)
            or re.match(r"\s++[\w ]+: |Created symlink|Removed |Synchronizing|Executing", line)
            else scores.WEAK
        )

    def parse_output(self, view: View) -> list[Fact]:
        rows: dict[str, dict[str, Any]] = {}
        facts: list[Fact] = []
        if self.subcommand.startswith("is-"):
            attribute = "enabled" if self.subcommand == "is-enabled" else "running"
            states = [STATES.get(line.strip()) for line in view.lines] if self.subcommand != "is-failed" else []
            return [
                Row(tables.SERVICES, unit, {attribute: state}) for unit, state in zip(self.units, states, strict=False)
            ]
        unit = self.units[0] if self.units else ""
        if self.may_write:
            return []
        for line in view.lines:
            if match := UNIT_ROW.match(line):
                rows[match[1]] = {
                    "running": STATES.get(match[2]),
                    "enabled": STATES.get(match[4]),
                    "description": match[3],
                }
            elif match := STATUS_TITLE.fullmatch(line):
                unit = match[1] if len(self.units) != 1 else unit
                rows.setdefault(unit, {})["description"] = match[2]
            elif unit and (match := re.search(r"Active: (\w+)|Loaded: .*; (enabled|disabled)[;)]", line)):
                rows.setdefault(unit, {})["running" if match[1] else "enabled"] = STATES.get(match[1] or match[2])
            elif unit and (match := re.search(r"Main PID: (\d+) \(([^)=]+)\)", line)):
                facts.append(CallbackFact(partial(_record_main_process, unit, match[1], match[2])))
        return [*(Row(tables.SERVICES, name, attributes) for name, attributes in rows.items()), *facts]

    def apply_error(self, state: MachineState, error: CommandError) -> None:
        if error.kind == "no_service" and error.subject:
            state.services.observe_row(strip_service_suffix(error.subject), exists=False)

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if self.subcommand not in CHANGES_BY_SUBCOMMAND:
            if self.may_write:
                state.invalidate_state()
            if self.subcommand == "is-active" and not outcome.lines:
                for unit in self.units:
                    state.services.observe_row(unit, running=outcome.has_succeeded)
            return
        if not outcome.has_succeeded:
            return
        state.require_root(self.call.user)
        changes = dict(CHANGES_BY_SUBCOMMAND[self.subcommand])
        if self.options.has_any("now") and changes:
            changes["running"] = self.subcommand == "enable"
        if "running" in changes:
            self._invalidate_other_units(state)
        for unit in self.units:
            self._change_unit(state, unit, changes)

    def _invalidate_other_units(self, state: MachineState) -> None:
        """Mark as assumed whether each other service runs, since it may depend on one of `units` or the reverse."""
        for name, row in state.services.rows.items():
            if name not in self.units and (is_running := row.get_certain_value("running")) is not None:
                with state.context.record_as_assumed():
                    row.write_attribute("running", is_running)

    def _change_unit(self, state: MachineState, unit: str, changes: dict[str, bool]) -> None:
        """Record that the service `unit` exists, and set its attributes to `changes`."""
        is_unit_file_written = state.tree.get_node(f"/etc/systemd/system/{unit}.service").current_values.get("exists")
        if is_unit_file_written or any(
            unit in name and row.current_values for name, row in state.packages.rows.items()
        ):
            state.services[unit].write_attribute("exists", True)
        row = state.services.observe_row(unit)
        for attribute, value in changes.items():
            row.assume_attribute(attribute, not value or self.subcommand == "restart")
            if attribute == "running" and row.get_value("running") and not value:
                state.context.record_claim("service_stopped", unit, is_required=not row.current_values)
            # A started service may fail or finish, and a socket may start a stopped one again.
            may_revert = attribute == "running" and (value or unit in SOCKET_ACTIVATED_SERVICES)
            with state.context.record_as_assumed(may_revert):
                row.write_attribute(attribute, value if self.subcommand != "kill" else None)
        if "running" in changes:
            state.processes.invalidate_rows()
            if changes["running"]:
                state.spawned_programs.append(unit)


def _record_main_process(unit: str, pid: str, name: str, state: MachineState) -> None:
    """Record the process `pid`, named `name`, as the main process of `unit`, unless a step changed its state."""
    service = state.services[unit]
    if "running" not in service.current_values:
        state.processes.observe_row(pid, name=name)
        service.assume_attribute("pid", pid)
