"""`kill`, `pkill` and `killall`: sending signals."""

import re

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.commands.ps import select_processes_by_name
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.tracked_entity import TrackedEntity
from sim2real.replay.resources.processes import ProcessSelection, get_process_name, is_kernel_thread
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

FATAL_SIGNALS = {
    "9": "KILL",
    "15": "TERM",
    "2": "INT",
    "3": "QUIT",
    "KILL": "KILL",
    "TERM": "TERM",
    "INT": "INT",
    "QUIT": "QUIT",
}


def apply_signal(
    state: MachineState, user: str, selection: ProcessSelection, signal_name: str | None, outcome: Outcome
) -> None:
    """Apply a signal that `user` sends to the processes in `selection`. `signal_name` is None if it is not fatal."""
    error_text = " ".join(error.line for error in outcome.errors)
    has_explicit_pids = bool(selection.pids)
    for row, is_match in selection.resolve_processes(
        state, at_least=int(outcome.has_succeeded and not has_explicit_pids)
    ):
        if re.search(rf"\b{re.escape(row.get_value('key'))}\b", error_text):
            continue
        if user != "root":
            row.assume_attribute("user", user)
            if row.get_value("user") != user:
                if not has_explicit_pids and not row.get_certain_value("user"):
                    continue
                state.require_root(user)
        if signal_name and is_match:
            _terminate_process(state, row, signal_name, "\n".join(outcome.lines or ()))
        elif signal_name:
            row.write_attribute("exists")
            state.context.record_claim("process_killed", row.get_value("key"), is_required=False)
    if signal_name == "KILL" and not error_text and user == "root" and not has_explicit_pids:
        state.processes.record_no_other_rows(selection.covers_process, written=True)
    if signal_name:
        state.services.invalidate_rows("running")


def _terminate_process(state: MachineState, row: TrackedEntity, signal_name: str, output: str) -> None:
    """Apply a fatal signal to the process `row`. `output` is the command's recorded output."""
    if is_kernel_thread(row):
        if re.search(rf"(?i)(terminated|killed).*\b{re.escape(row.get_value('key'))}\b", output):
            state.context.record_impossible(
                Rule.CHANGE, f"{get_process_name(row)} is a kernel thread, which no signal ends"
            )
        row.assume_attribute("ignores_term", True)
        return
    state.context.record_claim(
        "process_killed", row.get_value("key"), is_required=bool(row.get_initial_value("exists"))
    )
    if signal_name == "KILL":
        row.write_attribute("exists", False)
        row.write_attribute("killed", True)
    else:
        # The process may ignore this signal, so a later step may still show it running.
        row.write_attribute("exists")
        row.write_attribute("asked to end", len(state.context.claims) - 1)


class Kill(Command):
    names = "kill pkill killall killall5"
    family = "processes"
    comparison_mode = ComparisonMode.PROGRESS
    has_standard_options = True
    may_write, is_silent = True, True

    def parse_options(self) -> None:
        words = list(self.call.words[1:])
        signal_spec = "TERM"
        if words[:1] in (["-s"], ["-n"], ["--signal"]) and len(words) > 1:
            signal_spec, words = words[1], words[2:]
        elif words and re.fullmatch(r"-(\d+|[A-Z]{3,}\d?)", words[0]):
            signal_spec, words = words[0][1:], words[1:]
        self.signal_name = FATAL_SIGNALS.get(signal_spec.upper().removeprefix("SIG"))
        self.may_write = signal_spec != "0"
        self.is_test = not self.may_write or self.name == "pkill"
        self.targets = [word for word in words if word != "--"]
        self.options = Options(words, "u U P g G t euid uid user")

    def score_line(self, line: str) -> float:
        return scores.SUGGESTIVE if re.search(r"(?i)kill|terminated", line) else scores.NO_MATCH

    def apply_error(self, state: MachineState, error: CommandError) -> None:
        pid = re.search(r"\b\d+\b", error.line.rpartition("kill")[2])
        if error.kind == "denied" and pid:
            state.processes.observe_row(pid[0]).assume_attribute("user", "root")
        elif error.kind != "denied":
            super().apply_error(state, error)

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if self.name in ("pkill", "killall"):
            selection = select_processes_by_name(self.name, self.options)
            if outcome.has_succeeded or outcome.errors:
                apply_signal(state, self.call.user, selection, self.signal_name, outcome)
            return
        default_targets = [Word("-1")] if self.name == "killall5" else []
        for word in self.targets or default_targets:
            for selection in self._resolve_target(state, word, outcome):
                apply_signal(state, self.call.user, selection, self.signal_name, outcome)

    def _resolve_target(self, state: MachineState, word: Word, outcome: Outcome) -> list[ProcessSelection]:
        """Return the processes that the operand `word` selects, and record that a signaled PID exists."""
        if word == "-1":
            return [ProcessSelection(user=None if self.call.user == "root" else self.call.user)]
        if word.isdecimal() and word != "1":
            if outcome.has_succeeded or (outcome.errors and not any(word in error.line for error in outcome.errors)):
                # A zombie accepts signals too.
                with state.context.record_as_assumed(bool(state.processes[word].get_value("killed"))):
                    state.processes.observe_row(word)
            return [ProcessSelection(pids=(str(word),))] if outcome.has_succeeded or outcome.errors else []
        selections = [
            selection for selection in getattr(word, "source", None) or () if isinstance(selection, ProcessSelection)
        ]
        if not selections and UNKNOWN_MARKER in word:
            state.processes.invalidate_rows()
        return selections
