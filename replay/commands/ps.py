"""Listing processes: `ps`, `top`, `pgrep` and `pidof`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.commands.filter import invert_filters, passes_all
from sim2real.replay.model import tables
from sim2real.replay.model.facts import ComparisonOnlyRow, Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.resources.processes import OWN_PROCESS, ProcessSelection, RunningProcesses
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.matcher import Matcher
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.patterns import Pattern, translate_regex
from sim2real.replay.shell.words import UNKNOWN_MARKER

LAYOUTS = {
    "user": "user pid %cpu %mem vsz rss tty stat start time args",
    "full": "user pid ppid c start tty time args",
    "bsd": "pid tty stat time args",
    "plain": "pid tty time comm",
    "top": "pid user pr ni virt res shr s %cpu %mem time comm",
}
ATTRIBUTES_BY_COLUMN = {
    "pid": "pid", "user": "user", "uname": "user", "euser": "user", "%cpu": "cpu", "pcpu": "cpu", "%mem": "memory",
    "pmem": "memory", "args": "command", "cmd": "command", "command": "command", "comm": "name", "ucmd": "name",
    "stat": "state", "state": "state", "s": "state",
}  # fmt: skip
CELL_PATTERNS = {
    "pid": r"\d{1,7}",
    "cpu": r"[\d.]{1,6}",
    "memory": r"[\d.]{1,6}",
    "command": r".+?",
    "name": r".+?",
    "lstart": r"(?:\S+ +){4}\S+",
}
HEADER = lazy_pattern(r"\s*(?:(?:[A-Z%+]+|" + UNKNOWN_MARKER + r")(?:\s+|$))+")
TOP_SUMMARY = lazy_pattern(r"top - |Tasks:|%Cpu|[KMG]iB (Mem|Swap)")


class Ps(Command):
    names = "ps top"
    family = "processes"
    comparison_mode = ComparisonMode.ROWS
    lists_all_rows = False
    has_header = True

    def parse_options(self) -> None:
        words = self.call.words[1:]
        bsd_flags = words[0].lstrip("-") if words and re.fullmatch(r"[a-zA-Z]+|-aux\w*", words[0]) else ""
        arguments = [*(["-o"] if bsd_flags.endswith("o") else []), *words[bool(bsd_flags) :]]
        options = self.options = Options(arguments, "o p u U C n d sort pid ppid user format")
        custom_format = ",".join(options.get_values("o format")) if self.name == "ps" else ""
        self.columns = (
            [re.split(r"[=:]", column)[0] for column in re.split(r"[, ]+", custom_format)]
            if custom_format
            else LAYOUTS[self._choose_layout(bsd_flags)].split()
        )
        self.prints_header = not options.has_any("no-headers no-heading h") and "=" not in custom_format
        self.always_has_output = self.prints_header
        cell_patterns = [
            CELL_PATTERNS.get(ATTRIBUTES_BY_COLUMN.get(column, column), r"\S+") for column in self.columns[:20]
        ]
        self.row_matcher = Matcher(
            r"\s*" + r"\s+".join(f"({cell_pattern}|{UNKNOWN_MARKER})" for cell_pattern in cell_patterns) + r"\s*"
        )
        names = options.get_value("C")
        pids = options.get_value("p pid") or ""
        self.selection = ProcessSelection(
            patterns=(Pattern(f"^({'|'.join(map(re.escape, names.split(',')))})$"),) if names else (),
            user=options.get_value("u U user"),
            pids=tuple(re.findall(r"\d+", pids)),
            is_partial=UNKNOWN_MARKER in pids
            or not (pids or names or options.has_any("e A u U user") or {"a", "x"} <= set(bsd_flags)),
        )

    def _choose_layout(self, bsd_flags: str) -> str:
        """Return the key in `LAYOUTS` of the default columns. `bsd_flags` are the BSD-style options."""
        if self.name == "top":
            return "top"
        if "u" in bsd_flags:
            return "user"
        if self.options.has_any("f"):
            return "full"
        return "bsd" if bsd_flags else "plain"

    def _parse_row(self, line: str) -> dict[str, Any] | None:
        """Return the process attributes in `line`, or None if it is not a row."""
        # Emulators lose the space before a column that holds only "?".
        line = re.sub(r"(?<=\d)\?", " ?", line[:600])
        if UNKNOWN_MARKER in line:
            line += f" {UNKNOWN_MARKER}" * (len(self.columns) - len(line.split()))
        if HEADER.fullmatch(line) or not (match := self.row_matcher.fullmatch(line)):
            return None
        row: dict[str, Any] = {
            ATTRIBUTES_BY_COLUMN[column]: text
            for column, text in zip(self.columns, match.groups(), strict=False)
            if column in ATTRIBUTES_BY_COLUMN and text != UNKNOWN_MARKER
        }
        for key in {"cpu", "memory"} & row.keys():
            row[key] = float(row[key]) if re.fullmatch(r"\d+(\.\d+)?", row[key]) else None
        if "command" in row:
            row["command"] = re.sub(r"^[|\\_ ]+(?=\S)", "", row["command"].replace(UNKNOWN_MARKER, "")).strip()
        if row.get("user", "").endswith("+") or row.get("user", "").isdigit():
            del row["user"]
        return row

    def score_line(self, line: str) -> float:
        return (
            scores.RECOGNIZED
            if HEADER.fullmatch(line[:200]) or TOP_SUMMARY.match(line) or self._parse_row(line) is not None
            else scores.NO_MATCH
        )

    def find_extra_difference(self, state: MachineState, recorded: View, real: View) -> str | None:
        """Compare the stopped processes. Other states depend on what a process does, and a stub does nothing."""
        recorded_states, real_states = (
            [row.get("state", "")[:1] for row in filter(None, map(self._parse_row, view.lines))]
            for view in (recorded, real)
        )
        is_stop_omitted = "T" in real_states and "T" not in recorded_states and len(real_states) == len(recorded_states)
        return "a process that it lists is really stopped" if is_stop_omitted else None

    def _narrow_selection(self, view: View) -> ProcessSelection:
        """Return the processes that the options select and the filter patterns of `view` accept."""
        patterns = tuple(
            pattern for pattern in view.filter_patterns if not (pattern.is_inverted and pattern.source == "grep")
        )
        if patterns and self.selection.patterns:
            return self.selection.as_partial()
        printed_attributes = {ATTRIBUTES_BY_COLUMN.get(column) for column in self.columns}
        return (
            replace(
                self.selection, patterns=patterns, matched_field="line" if "command" in printed_attributes else "name"
            )
            if patterns
            else self.selection
        )

    def get_output_selections(self, filters: Sequence[Command]) -> Any:
        view = invert_filters(filters)
        return [self._narrow_selection(view) if passes_all(filters) else self._narrow_selection(view).as_partial()]

    def parse_output(self, view: View) -> list[Fact]:
        rows: dict[str, dict[str, Any]] = {}
        for row in filter(None, map(self._parse_row, view.lines)):
            text = row.get("command") or row.get("name") or ""
            key = row.pop("pid", None) or (
                self.selection.pids[0] if len(self.selection.pids) == 1 else f"unnamed {text} {len(rows)}"
            )
            is_zombie = row.pop("state", "").startswith("Z") or "<defunct>" in text
            if key != "1" and not OWN_PROCESS.match(text) and not is_zombie:
                rows[key] = row
        selection, count = self._narrow_selection(view), view.count
        if count is not None:
            # `ps | grep x` also counts the grep, and the header counts too.
            has_extra_line = (
                all(pattern.accepts_line(f"grep {view.filter_patterns[-1].source}") for pattern in view.filter_patterns)
                if view.filter_patterns
                else self.prints_header
            )
            count = max(count - has_extra_line, 0)
        # A recorded process table is rarely whole, so only a filtered one counts as complete.
        is_filtered = selection.patterns or selection.pids or selection.user
        may_list_zombies = {"command", "state"}.isdisjoint(
            map(ATTRIBUTES_BY_COLUMN.get, self.columns)
        ) or not view.is_exact
        return [
            RunningProcesses(selection, rows, view.is_complete and bool(is_filtered), count, may_list_zombies),
            *(ComparisonOnlyRow(tables.PROCESSES, key, row) for key, row in rows.items()),
        ]


class Pgrep(Command):
    names = "pgrep pidof"
    family = "processes"
    comparison_mode = ComparisonMode.ROWS
    options_with_values = "u U P g G d s t euid uid signal"
    is_test = True
    lists_all_rows = False

    def parse_options(self) -> None:
        self.selection = select_processes_by_name(self.name, self.options)
        self.prints_count = self.options.has_any("c count")
        self.always_has_output = self.prints_count
        if self.prints_count:
            self.comparison_mode = ComparisonMode.TEXT

    def score_line(self, line: str) -> float:
        prints_names = self.options.has_any("a l list-full list-name")
        return (
            scores.RECOGNIZED if re.fullmatch(r"\s*\d+ .+" if prints_names else r"[\d ,]+", line) else scores.NO_MATCH
        )

    def get_output_selections(self, filters: Sequence[Command]) -> Any:
        return [
            self.selection
            if passes_all(filters) and not invert_filters(filters).filter_patterns
            else self.selection.as_partial()
        ]

    def parse_output(self, view: View) -> list[Fact]:
        if self.prints_count:
            return [
                RunningProcesses(self.selection, {}, False, int(line))
                for line in view.lines
                if re.fullmatch(r"\d{1,6}", line)
            ]
        rows: dict[str, dict[str, Any]] = {}
        for line in filter(self.score_line, view.lines):
            pid, _, text = line.strip().partition(" ")
            if not self.options.has_any("a l list-full list-name"):
                rows.update({pid: {} for pid in re.findall(r"\d+", line)})
            elif not OWN_PROCESS.match(text):
                rows[pid] = {"command" if self.options.has_any("a list-full") else "name": text}
        rows.pop("1", None)
        may_list_zombies = self.name == "pgrep" and not self.options.has_any("a list-full")
        return [
            RunningProcesses(
                self.selection, rows, view.is_complete and not view.filter_patterns, view.count, may_list_zombies
            ),
            *(ComparisonOnlyRow(tables.PROCESSES, key, row) for key, row in rows.items()),
        ]

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if outcome.lines is None and outcome.has_succeeded:
            self.selection.resolve_processes(state, at_least=1)


def select_processes_by_name(program: str, options: Options) -> ProcessSelection:
    """Return the processes that `program` (`pgrep`, `pkill`, `pidof` or `killall`) selects with `options`."""
    names = options.operands
    if program in ("pidof", "killall"):
        source = f"^({'|'.join(re.escape(name[:15]) for name in names)})$"
    else:
        source = translate_regex(names[-1], "extended") if names else ""
        source = f"^({source})$" if options.has_any("x exact") else source
    user = options.get_value("u U euid uid user")
    return ProcessSelection(
        patterns=(Pattern(source, options.has_any("i ignore-case"), options.has_any("v")),)
        if names and UNKNOWN_MARKER not in source
        else (),
        matched_field="command" if options.has_any("f full") else "name",
        user=user if user and re.fullmatch(r"[a-zA-Z_][\w.-]*", user) else None,
        is_partial=UNKNOWN_MARKER in source or options.has_any("n o P g G s t newest oldest"),
    )
