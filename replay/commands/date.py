"""`date`: reading and formatting the clock."""

import contextlib
import re
from datetime import datetime

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.facts import CallbackFact, Fact, ImpossibleOutput, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.timestamps import DEFAULT_TODAY, find_calendar_error, parse_time

ABSOLUTE_DATE = lazy_pattern(r"\d{4}-\d\d-\d\d(?: *[-+]? *\d{1,6} *(?:day|week|month|year)s?(?: ago)?)*")


class Date(Command):
    names = "date"
    family = "machine"
    comparison_mode = ComparisonMode.SHAPE_ONLY
    options_with_values = "d r s date reference"
    always_has_output, max_lines = True, 1

    def parse_options(self) -> None:
        self.format = next((word[1:] for word in self.operands if word.startswith("+")), None)
        if self.format:
            self.format = self.format.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S")
        date = self.options.get_value("d date") or ""
        self.prints_exact_times = bool(re.search(r"\d{4}-\d\d-\d\d|@\d|\b(?:19|20)\d\d\b", date))
        if self.prints_exact_times:
            self.comparison_mode = ComparisonMode.TEXT

    def _is_absolute(self) -> bool:
        """Return whether it only reformats a date that it is given, in a way that no time zone or locale changes."""
        date, is_utc = self.options.get_value("d date") or "", self.options.has_any("u utc")
        if not ABSOLUTE_DATE.fullmatch(date) and not (is_utc and re.fullmatch(r"@\d+", date)):
            return False
        return bool(self.format) and (is_utc or not re.search(r"%[^YymdejaAbBuwVH%MS-]", self.format or ""))

    def is_determined(self, state: MachineState) -> bool:
        return self._is_absolute()

    def score_line(self, line: str) -> float:
        return scores.RECOGNIZED if self._parse_time(line) else scores.UNLIKELY

    def _parse_time(self, line: str) -> datetime | None:
        """Return the time that `line` shows in the command's format, or None."""
        with contextlib.suppress(ValueError, re.error):
            return datetime.strptime(line.strip(), self.format) if self.format else parse_time(line)
        return None

    def parse_output(self, view: View) -> list[Fact]:
        def record_clock(state: MachineState) -> None:
            time = self._parse_time(view.lines[0])
            if time and time.year > 1970 and self.options.has_only("u") and not state.clock:
                state.clock = time
                # A format such as %Y does not determine the day.
                state.clock_step = (
                    state.context.step if "%d" in (self.format or "%d") and state.context.is_certain else None
                )

        is_usual_format = self.format is None or self.format.startswith(("%Y-%m-%d", "%a %b"))
        error = find_calendar_error(view.lines[0]) if view.lines and view.is_exact and is_usual_format else None
        if error:
            return [ImpossibleOutput(error, Rule.ATTRIBUTE)]
        if (reference := self.options.get_value("r reference")) and view.lines:
            time = self._parse_time(view.lines[0])
            return [build_file_row(self.resolve_path(reference), mtime=time if time and time.year > 1970 else None)]
        return [CallbackFact(record_clock)] if view.lines else []

    def predict_output(self, state: MachineState) -> list[str] | None:
        """Predict the formatted date, and set the sandbox's clock from the dated names in the trajectory."""
        if not self.format or not self.options.has_only("u") or not re.fullmatch(r"([^%]|%[YmdHMSy])+", self.format):
            return None
        state.uses_clock = True
        date_pattern = re.sub(
            r"%([YmdHMSy])", lambda match: r"20\d\d" if match[1] == "Y" else r"\d\d", re.escape(self.format)
        )
        times_by_text = {
            text: time
            for text in set(re.findall(date_pattern, state.trajectory_text))
            if (time := self._parse_time(text))
        }
        latest = max((time for time in times_by_text.values() if time.year > 1970), default=None)
        if latest and not state.clock and "%m" in self.format:
            # A month stands for its end, so that the days that listings show in it are past.
            day = latest.day if "%d" in self.format else 28
            state.clock = latest.replace(day=day, hour=latest.hour if "%H" in self.format else 12)
        name = (state.session.today or state.clock or DEFAULT_TODAY).strftime(self.format)
        # Where the trajectory has only other names of that shape, any of them may be this one.
        return None if "%S" in self.format or (times_by_text and name not in times_by_text) else [name]
