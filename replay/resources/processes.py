"""Processes: selecting them as `ps`, `pgrep` and `kill` do, facts about them, and their section of the seed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from sim2real.replay.model import tables
from sim2real.replay.model.contradictions import Claim
from sim2real.replay.model.facts import Fact, Row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.tracked_entity import TrackedEntity
from sim2real.replay.resources.base import (
    FailedCommand,
    ResourceModel,
    RowAttributes,
    SeedDraft,
    build_seed_entry,
    list_prefixed_attributes,
)
from sim2real.replay.shell.patterns import Pattern, accepts_line, build_example_line
from sim2real.schema.seed import MAX_PROCESSES, Process

KERNEL_THREAD = re.compile(r"\[.+\]$|kthreadd$|kworker/|ksoftirqd|migration/|irq/|rcu_")
OWN_PROCESS = re.compile(
    r"(?:sudo |/usr|/bin/)*(?:(?:ps|e?grep|pgrep|awk|top|tr|cut|xargs)(?: |$)|(?:head|tail|sort|wc)(?: [-+]?\w+)*$"
    r"|-?(?:ba|z)?sh$|(?:ba)?sh -c .*\b(?:ps|pgrep) )"
)
"""Matches the session's shell and the commands of the pipeline that lists the processes."""
UNNAMED_KEY_PREFIX = "unnamed"
"""Starts the key of a process whose PID no step shows."""
MAX_ASSUMED_PROCESSES = 100


def get_process_name(row: TrackedEntity) -> str:
    """Return the name that `pgrep` matches, which the kernel truncates to 15 characters."""
    command = row.get_value("command") or ""
    return str(row.get_value("name") or command.partition(" ")[0].rpartition("/")[2].strip("[]:"))[:15]


def get_initial_command(row: TrackedEntity) -> str:
    """Return the command line that the process has in the seed."""
    return str(row.get_initial_value("command") or row.get_initial_value("name") or "process")


def is_kernel_thread(row: TrackedEntity) -> bool:
    return bool(KERNEL_THREAD.match(row.get_value("command") or get_process_name(row)))


def list_initial_processes(state: MachineState) -> list[tuple[str, TrackedEntity]]:
    """Return the key and row of each process that is running before the first step."""
    return [(key, row) for key, row in state.processes.rows.items() if row.get_initial_value("exists")]


class Processes(ResourceModel):
    row_types = (tables.PROCESSES,)
    effect_kinds = ("process_killed",)
    seed_order = 40

    def contribute_to_seed(self, draft: SeedDraft) -> None:
        for key, row in list_initial_processes(self.state):
            if len(draft.seed.processes) == MAX_PROCESSES:
                draft.seed_errors.append(f"it implies more than {MAX_PROCESSES} processes")
                break
            fields = {
                "command": get_initial_command(row),
                "pid": int(key) if re.fullmatch(r"\d{1,9}", key) else None,
                "ports": [int(port) for port in list_prefixed_attributes(row, "port ")],
                "open_files": list_prefixed_attributes(row, "file "),
            }
            if process := build_seed_entry(Process, row, ("name", "user", "cpu", "memory", "ignores_term"), fields):
                draft.seed.processes.append(process)

    @classmethod
    def build_repair(cls, failure: FailedCommand) -> Fact | None:
        if failure.error.kind == "no_process" and failure.error.subject:
            return Row(tables.PROCESSES, failure.error.subject)
        return None

    def get_claim_target(self, claim: Claim) -> str:
        """Return the command line or name of the process. The claim has its key."""
        row = self.state.processes.peek_row(claim.target)
        return str(row.get_value("command") or row.get_value("name") or claim.target)

    def find_equivalent_row(
        self, key: str, attributes: RowAttributes, real_rows: Iterable[RowAttributes]
    ) -> RowAttributes | None:
        """Match by command line, unless the seed fixes the PID."""
        if key.isdigit() and self.state.processes.peek_row(key).get_initial_value("exists"):
            return None
        command = _get_listed_command(attributes)
        return next((row for row in real_rows if command in _get_listed_command(row)), None)


def _get_listed_command(attributes: RowAttributes) -> str:
    return str(attributes.get("command") or attributes.get("name") or "")


@dataclass(frozen=True)
class ProcessSelection:
    """The processes that satisfy all of the given criteria."""

    patterns: tuple[Pattern, ...] = ()
    matched_field: str = "name"
    """What `patterns` are matched against: the `name`, the `command` or a whole `line` of ps."""
    user: str | None = None
    pids: tuple[str, ...] = ()
    port: int | None = None
    is_partial: bool = False
    """The command has further criteria that are not modelled."""

    def as_partial(self) -> ProcessSelection:
        return replace(self, is_partial=True)

    def covers_process(self, row: TrackedEntity) -> bool | None:
        """Return whether the process `row` is selected, or None if that is unknown."""
        if self.pids and row.get_value("key") not in self.pids:
            return False
        results: list[bool | None] = [None] if self.is_partial else []
        if self.port:
            results.append(bool(row.get_value(f"port {self.port}")))
        if self.user:
            results.append(row.get_value("user") and row.get_value("user") == self.user)
        if self.patterns:
            results.append(self._matches_patterns(row))
        if False in results:
            return False
        return None if None in results else True

    def _matches_patterns(self, row: TrackedEntity) -> bool | None:
        command = row.get_value("command")
        text = command if command and self.matched_field != "name" else get_process_name(row)
        is_text_known = command or (self.matched_field == "name" and text)
        if self.matched_field == "line":
            text = f"{row.get_value('user') or ''} {row.get_value('key')} {text}"
        result = accepts_line(self.patterns, text)
        return result if result or is_text_known else None

    def record_match(self, row: TrackedEntity) -> None:
        """Fill in the unknown attributes of the process `row`, so that it is selected."""
        if self.user:
            row.assume_attribute("user", self.user)
        if self.port:
            row.observe_attribute(f"port {self.port}", True)
        if not self.patterns or row.get_value("command") or replace(self, is_partial=False).covers_process(row):
            return
        example = (build_example_line(self.patterns, [""], bool) or "").strip()
        name = row.get_value("name")
        command = f"{name} {example}" if name and self.matched_field != "name" else example
        row.assume_attribute("command", command or "process")

    def resolve_processes(self, state: MachineState, *, at_least: int = 0) -> list[tuple[TrackedEntity, bool | None]]:
        """Return each running process that may be selected, with its `covers_process` result.

        If there are fewer than `at_least`, further processes are assumed and added to `state`.
        """
        table = state.processes
        rows = [table.rows[pid] for pid in self.pids if pid in table.rows] if self.pids else table.rows.values()
        matches: list[tuple[TrackedEntity, bool | None]] = [
            (row, result)
            for row in rows
            if row.get_value("exists") and (result := self.covers_process(row)) is not False
        ]
        has_exact_criteria = not self.is_partial and (self.patterns or self.port or self.user)
        for _ in range(min(at_least - len(matches), MAX_ASSUMED_PROCESSES)):
            row = table[f"{UNNAMED_KEY_PREFIX} {len(table.rows)}"]
            self.record_match(row)
            if not has_exact_criteria or any(listing.covers(row) for listing in table.complete_listings):
                break
            row.assume_attribute("exists", True)
            matches.append((row, True))
        return matches


@dataclass
class RunningProcesses(Fact):
    """The processes that an output lists, by PID."""

    selection: ProcessSelection
    rows: dict[str, dict[str, Any]]
    is_complete: bool
    """No other process matches `selection`."""
    count: int | None = None
    may_list_zombies: bool = False
    """The output does not distinguish a zombie from a running process."""

    def apply_to(self, state: MachineState) -> None:
        table = state.processes
        unnamed_rows = [
            row
            for key, row in table.iter_present()
            if key.startswith(UNNAMED_KEY_PREFIX) and self.selection.covers_process(row)
        ]
        for key, attributes in self.rows.items():
            self._apply_row(state, key, attributes, unnamed_rows)
        if self.count is not None:
            self.selection.resolve_processes(state, at_least=self.count)
        if self.is_complete or self.count == 0:
            table.record_complete_listing(self.selection.covers_process, self.rows)

    def _apply_row(
        self, state: MachineState, key: str, attributes: dict[str, Any], unnamed_rows: list[TrackedEntity]
    ) -> None:
        """Record one listed process. If it is new, it replaces one of `unnamed_rows`, which were assumed."""
        is_new, row = key not in state.processes.rows, state.processes[key]
        text = f"{attributes.get('command')} {attributes.get('name')}"
        if row.get_value("killed") and (self.may_list_zombies or "<defunct>" in text):
            return
        if is_new and any(name in text for name in state.spawned_programs):
            row.write_attribute("exists", True)
        if is_new and unnamed_rows and not key.startswith(UNNAMED_KEY_PREFIX):
            unnamed_rows.pop().initial_values.pop("exists", None)
        if (claim_index := row.get_value("asked to end")) is not None and row.get_value("exists") is None:
            row.assume_attribute("ignores_term", True)
            state.context.withdraw_claim(claim_index)
        self.selection.record_match(state.processes.observe_row(key, **attributes))
