"""`echo` and `printf`. Their known text anchors the segmentation of a step's output."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, OutputPart, Pipeline
from sim2real.replay.model.facts import CallbackFact, Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View, normalize_whitespace
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.matcher import Matcher
from sim2real.replay.shell.words import EXIT_STATUS, MAX_VALUE_LENGTH, UNKNOWN_MARKER, Word, expand_escapes

CONVERSION = lazy_pattern(r"%(%|[-+ 0#]*\d*(?:\.\d+)?[a-zA-Z])")
PADDED_CONVERSION = lazy_pattern(r"(?P<left_align>-?)(?P<width>[1-9]\d{0,2})?[sd]")
RARE_ESCAPE = lazy_pattern(r"\\(?:[0-7]\d|[1-7xuUcbfv])")
"""Octal, hexadecimal and other escapes that only the sandbox expands."""
MAX_UNKNOWNS_PER_LINE = 6
MAX_TEMPLATE_LINE_LENGTH = 500


class Echo(Command):
    """`echo` or `printf`. `text` is the output, with `UNKNOWN_MARKER` for each value that only a run can compute."""

    names = "echo printf"
    family = "shell"
    prints_free_text = True

    def parse_options(self) -> None:
        arguments = [Word.for_unknown_value() if word.pattern else word for word in self.call.words[1:]]
        flags = ""
        while self.name == "echo" and arguments and re.fullmatch(r"-[neE]+", arguments[0]):
            flags += arguments.pop(0)
        self.text = _format_printf(arguments) if self.name == "printf" else _format_echo(arguments, flags)
        self.lines = self.text.removesuffix("\n").split("\n") if self.text else []
        self._normalized_lines = set(map(normalize_whitespace, self.lines))
        self._sources = [source for word in arguments for source in word.substitutions]
        """For each unknown value, the pipeline that prints it, `EXIT_STATUS`, or None."""
        self._prints_only_status = bool(self._sources) and all(source is EXIT_STATUS for source in self._sources)
        expands_escapes = self.name == "printf" or "e" in flags
        self._has_rare_escape = expands_escapes and bool(RARE_ESCAPE.search(" ".join(arguments)))

        prints_whole_lines_once = self.text.endswith("\n") and not self.call.is_repeated
        self.is_literal = prints_whole_lines_once and UNKNOWN_MARKER not in self.text and not self._has_rare_escape
        self.always_has_output = prints_whole_lines_once and bool(self.text.replace(UNKNOWN_MARKER, "").strip())
        self.max_lines = len(self.lines) if self.is_literal or self._prints_only_status else None

    @cached_property
    def _templates(self) -> list[Matcher]:
        """A matcher for each line that has unknown values, with one group for each value."""
        lines = [
            normalize_whitespace(line) for line in self.lines if 0 < line.count(UNKNOWN_MARKER) <= MAX_UNKNOWNS_PER_LINE
        ]
        return [Matcher(re.escape(line).replace("\\ ", " ?").replace(UNKNOWN_MARKER, "(.*?)")) for line in lines]

    def score_line(self, line: str) -> float:
        line = normalize_whitespace(line)
        if line in self._normalized_lines:
            return scores.MATCHES_LITERAL if line else scores.SUGGESTIVE
        if len(line) >= MAX_TEMPLATE_LINE_LENGTH or not any(template.fullmatch(line) for template in self._templates):
            return scores.FORBIDDEN if self.is_literal else scores.UNLIKELY
        if self.always_has_output:
            return scores.MATCHES_TEMPLATE
        return scores.SPECIFIC if self._prints_only_status and line.isdigit() else scores.PLAUSIBLE

    def _match_unknown_values(self, lines: Sequence[str]) -> list[tuple[Any, str]]:
        """Return the source and the printed text of each unknown value, or nothing if `lines` do not match."""
        if not self._sources or self.text.count(UNKNOWN_MARKER) != len(self._sources):
            return []
        unmatched_lines = [normalize_whitespace(line) for line in lines if len(line) < MAX_TEMPLATE_LINE_LENGTH]
        values: list[str] = []
        for template in self._templates:
            match = next(filter(None, map(template.fullmatch, unmatched_lines)), None)
            if not match:
                return []
            values += match.groups()
            unmatched_lines.remove(match[0])
        return list(zip(self._sources, values, strict=True)) if len(values) == len(self._sources) else []

    def _list_substitutions(self, lines: Sequence[str]) -> list[tuple[Pipeline | None, str]]:
        """Return each unknown value in `lines`, paired with the pipeline that printed it or with None."""
        return [(None if source is EXIT_STATUS else source, text) for source, text in self._match_unknown_values(lines)]

    def find_exit_status(self, lines: list[str]) -> int | None:
        values = (value for source, value in self._match_unknown_values(lines) if source is EXIT_STATUS)
        return next((int(value) for value in values if re.fullmatch(r"\d{1,3}", value)), None)

    def split_output(
        self, recorded: Sequence[str], real: Sequence[str], filters: Sequence[Command], *, is_determined: bool
    ) -> list[OutputPart] | None:
        """Return one part for each command substitution, if both outputs match `text`."""
        if filters or self.call.is_repeated or is_determined or len(recorded) != len(real):
            return None
        recorded_values, real_values = self._list_substitutions(recorded), self._list_substitutions(real)
        if not recorded_values or not real_values or any(self.score_line(line) < scores.PLAUSIBLE for line in recorded):
            return None
        parts = []
        for (pipeline, recorded_value), (_, real_value) in zip(recorded_values, real_values, strict=True):
            if pipeline is None:
                return None
            parts.append(OutputPart(pipeline, [recorded_value], [real_value]))
        return parts

    def parse_output(self, view: View) -> list[Fact]:
        facts: list[Fact] = [CallbackFact(lambda state: self._record_session_evidence(state, view))]
        if self.call.is_repeated:
            return facts
        for pipeline, value in self._list_substitutions(view.lines):
            if pipeline:
                facts += pipeline.parse_output([value] if value else [])
        return facts

    def _record_session_evidence(self, state: MachineState, view: View) -> None:
        """Record the home directory or user that `view` shows where `$HOME` or `$USER` was expanded with a guess."""
        guesses = (("home", state.session.home, r"(/home/[^/\s]+|/root)"), ("user", state.session.user, r"([\w.-]+)"))
        for expected_line, recorded_line in zip(self.lines, view.lines, strict=False):
            if expected_line == recorded_line:
                continue
            for name, guess, pattern in guesses:
                prefix, separator, suffix = expected_line.partition(guess)
                if separator and (
                    match := re.fullmatch(re.escape(prefix) + pattern + re.escape(suffix), recorded_line)
                ):
                    state.session_evidence.setdefault(name, match[1])

    def predict_output(self, state: MachineState) -> list[str] | None:
        return None if UNKNOWN_MARKER in self.text or self.call.is_repeated or self._has_rare_escape else self.lines

    def is_determined(self, state: MachineState) -> bool:
        if state.is_posix_shell and self.name == "echo" and any("\\" in word for word in self.call.words):
            return False
        return self.has_determined_words and not self.call.is_repeated


def _format_echo(arguments: list[Word], flags: str) -> str:
    """Return what `echo` prints for `arguments` with the option letters in `flags`."""
    text = " ".join(arguments)
    if "e" in flags:
        text = expand_escapes(text)
    return text if "n" in flags else text + "\n"


def _format_printf(arguments: list[Word]) -> str:
    """Return what `printf` prints for `arguments`, or `UNKNOWN_MARKER` beyond `MAX_VALUE_LENGTH` characters."""
    if arguments[:1] == ["--"]:
        arguments = arguments[1:]
    if not arguments:
        return ""
    # Literal text and conversions alternate.
    pieces = CONVERSION.split(expand_escapes(arguments[0]))
    value_stack = arguments[:0:-1]
    consumes_values = any(conversion != "%" for conversion in pieces[1::2])
    output = ""
    while len(output) <= MAX_VALUE_LENGTH:
        for index, piece in enumerate(pieces):
            if index % 2 == 0 or piece == "%":
                output += piece
            else:
                output += _apply_conversion(piece, value_stack.pop() if value_stack else "")
        if not value_stack or not consumes_values:
            return output
    return UNKNOWN_MARKER


def _apply_conversion(conversion: str, value: str) -> str:
    """Return `value` formatted by `conversion`, such as `-10s`, or `UNKNOWN_MARKER` if that is not modeled."""
    if not (match := PADDED_CONVERSION.fullmatch(conversion)):
        return UNKNOWN_MARKER
    if UNKNOWN_MARKER in value:
        return value
    padding = " " * (int(match["width"] or 0) - len(value.encode(errors="replace")))
    return value + padding if match["left_align"] else padding + value
