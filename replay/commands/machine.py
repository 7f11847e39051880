"""Commands that report on the hardware, the kernel or the network. No seed controls their values."""

import re
from collections.abc import Iterator

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.facts import CallbackFact, ConstantOutput, Fact, ImpossibleOutput
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.messages import quote_line
from sim2real.replay.model.values import SIZE_PATTERN, parse_size_interval
from sim2real.replay.model.view import View, normalize_whitespace
from sim2real.replay.shell.lazy_regex import lazy_pattern

LINE_PATTERNS = {
    "df": r"Filesystem|\d+%|-\s+/",
    "free": r"^\s*total\s+used|^(Mem|Swap|Total|-/\+)",
    "uptime": r"\bup\b|load average|^\d{4}-",
    "uname": r"Linux|^\S+$",
    "nproc": r"^\d+$",
    "lsb_release": r"^[\w ]+:|^No LSB|^\S+$",
}


PLAIN_OPTIONS = "h H k m g b T t x l P a i human-readable total"
DISK_ROW = lazy_pattern(
    rf"(?:\S+\s+){{1,2}}?({SIZE_PATTERN})\s+({SIZE_PATTERN})\s+({SIZE_PATTERN})\s+(\d{{1,4}})%\s+(/.*)"
)
MEMORY_ROW = lazy_pattern(rf"(Mem|Swap):\s+({SIZE_PATTERN})((?:\s+{SIZE_PATTERN}){{2,5}})\s*")
PERCENT_TOLERANCE = 4
"""In percentage points, beyond the range that reserved blocks explain."""


def _check_disk_row(line: str) -> str | None:
    """Return why the values in a row of `df` are inconsistent, or None."""
    if not (match := DISK_ROW.fullmatch(line[:300])):
        return None
    size, used, available = (parse_size_interval(text) for text in match.group(1, 2, 3))
    if used.low + available.low > size.high * 1.05:
        return f"{match[5]} has {match[2]} used and {match[3]} available, which is more than its size, {match[1]}"
    lowest = 100 * used.low / (size.high or 1)
    highest = 100 * used.high / (used.high + available.low or 1)
    if size.high and not lowest - PERCENT_TOLERANCE <= int(match[4]) <= highest + PERCENT_TOLERANCE:
        return f"{match[5]} has {match[2]} used and {match[3]} available, which is not {match[4]}%"
    return None


def _check_memory_row(line: str) -> str | None:
    """Return why the values in a row of `free` are inconsistent, or None."""
    if not (match := MEMORY_ROW.fullmatch(line[:300])):
        return None
    total, (used, free, *others) = parse_size_interval(match[2]), map(parse_size_interval, match[3].split())
    # In a container, the cache and the available memory may be the host's.
    if used.low + free.low > total.high * 1.05 or any(other.low > total.high * 1.05 for other in others[2:]):
        return f"{match[1]} has more used, free or available than its total, {match[2]}"
    return None


def _build_constant_facts(command: Command, view: View) -> list[Fact]:
    """Return the fact that `command` always prints the lines of `view`, if `view` is complete."""
    if not view.is_complete or view.filter_patterns or not view.lines:
        return []
    return [ConstantOutput(" ".join(command.call.words), quote_line(normalize_whitespace(" ".join(view.lines)), 300))]


class SystemReport(Command):
    """A command whose values vary between machines, so only the shape of its output is compared."""

    names = (
        "df free uptime uname nproc lsb_release lscpu lsblk vmstat w who last arch ip ifconfig findmnt "
        "history jobs tty locale getconf mktemp"
    )
    family = "machine"
    comparison_mode = ComparisonMode.SHAPE_ONLY
    options_with_values = "t x B"

    def parse_options(self) -> None:
        self.always_has_output = self.name in LINE_PATTERNS
        self.max_lines = 1 if self.name in ("uptime", "uname", "nproc", "arch") else None
        self.may_write = self.name == "mktemp" or (
            self.name == "ip" and bool({"add", "del", "set", "flush"} & set(self.operands))
        )
        if self.name == "ip" and self.may_write:
            self.comparison_mode = ComparisonMode.TEXT

    def score_line(self, line: str) -> float:
        if self.name in LINE_PATTERNS:
            return scores.RECOGNIZED if re.search(LINE_PATTERNS[self.name], line) else scores.NO_MATCH
        return scores.POSSIBLE

    def parse_output(self, view: View) -> list[Fact]:
        def record_operands(state: MachineState) -> None:
            with state.context.record_as_assumed():
                for selection in self.selections:
                    self.get_writer(state).resolve_operands(selection)

        if self.name in ("uname", "nproc", "arch", "lsb_release"):
            return _build_constant_facts(self, view)
        if not view.is_exact or self.name not in ("df", "free"):
            return []
        check_row = _check_disk_row if self.name == "df" else _check_memory_row
        errors = filter(None, map(check_row, view.lines if self.options.has_only(PLAIN_OPTIONS) else ()))
        return [
            CallbackFact(record_operands),
            *(ImpossibleOutput(error, Rule.ATTRIBUTE) for error in errors),
            *self._parse_capacities(view),
        ]

    def _parse_capacities(self, view: View) -> Iterator[Fact]:
        """Yield the size of each fixed disk and of the memory, which stay the same from one step to the next."""
        options = " ".join(sorted(self.options.names))
        for line in view.lines:
            if (match := DISK_ROW.fullmatch(line[:300])) and line.startswith("/dev/"):
                yield ConstantOutput(self.name, f"a size of {match[1]} for {match[5]}", f"{options} {match[5]}")
            elif (match := MEMORY_ROW.fullmatch(line[:300])) and match[1] == "Mem":
                yield ConstantOutput(self.name, f"a total of {match[2]}", options)


class UnseedableReport(Command):
    """A command that reports on state that no seed describes."""

    names = (
        "journalctl dmesg lspci lsusb lsmod iostat sar nvidia-smi hostnamectl timedatectl blkid sensors ping dig "
        "nslookup host traceroute htop man fdupes locate ncdu lastlog"
    )
    family = "machine"
    prints_free_text = True
    is_unseedable = True
    is_modeled = False

    def parse_options(self) -> None:
        has_writing_argument = self.options.has_any("vacuum-time vacuum-size vacuum-files rotate clear delete") or any(
            word.startswith("set-") for word in self.operands
        )
        self.may_write = has_writing_argument or (self.name == "fdupes" and self.options.has_any("d"))

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if self.may_write:
            state.invalidate_state()


class Hostname(Command):
    names = "hostname"
    family = "machine"
    comparison_mode = ComparisonMode.SHAPE_ONLY
    always_has_output, max_lines = True, 1

    def score_line(self, line: str) -> float:
        return scores.FAIR if re.fullmatch(r"[\w.-]+", line.strip()) or self.options.parsed else scores.NO_MATCH

    def parse_output(self, view: View) -> list[Fact]:
        if self.options.parsed or self.operands or not view.lines:
            return []
        hostname = view.lines[0].strip()
        return [
            CallbackFact(lambda state: state.session_evidence.setdefault("hostname", hostname)),
            *_build_constant_facts(self, view),
        ]

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if self.operands:
            state.constants.invalidate_rows("output")
