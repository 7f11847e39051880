"""The parser for sed scripts. It supports substitutions, deletions, added text and printed ranges."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.patterns import Pattern, translate_regex
from sim2real.replay.shell.words import UNKNOWN_MARKER

SCRIPT_COMMAND = lazy_pattern(
    r"[\s;]*(?:/(?P<address>(?:\\.|[^/\\])*)/|(?P<first>\d{1,7})(?:,(?P<last>\d{1,7}|\$))?)?\s*"
    r"(?:s(?P<mark>[^\w\s\\])(?P<old>(?:\\.|(?!(?P=mark))[^\\\n])*)(?P=mark)"
    r"(?P<new>(?:\\.|(?!(?P=mark))[^\\\n])*)(?P=mark)(?P<flags>[gIi]*)"
    r"|(?P<verb>[dp])"
    r"|(?P<text_verb>[aic])(?: *\\\n|\\| +)(?P<text>(?:\\[nt\W]|[^\\\n])+)(?=\n|$))\s*(?:;|\n|$)"
)
LAST_LINE = 10**9
"""The line number of the address `$`."""
ESCAPES = {"n": "\n", "t": "\t"}
MAX_GROWTH = 1_000_000
"""The number of characters that an edit may add to a text before its result is no longer predicted."""


@dataclass(frozen=True)
class Edit:
    """One command of a sed script."""

    function: str
    """`s`, `d`, `p`, `a`, `i` or `c`."""
    address: Pattern | None
    span: range | None
    """The addressed line numbers."""
    pattern: Pattern | None = None
    replacement: str = ""
    is_global: bool = False
    text: tuple[str, ...] = ()
    """The lines that `a`, `i` or `c` adds."""

    def applies_to(self, number: int, line: str | None) -> bool | None:
        """Return whether the edit addresses `line`, whose line number is `number`, or None if that is unknown.

        A `line` of None matches no pattern.
        """
        if self.address:
            return line is not None and self.address.accepts_line(line)
        return self.span is None or number in self.span

    @cached_property
    def _pieces(self) -> list[str | int]:
        """The replacement, as text and the numbers of groups."""
        pieces: list[str | int] = []
        for escaped, ampersand, literal in re.findall(r"(?s)\\(.)|(&)|([^\\&]+|\\)", self.replacement):
            group = "0" if ampersand else escaped
            pieces.append(literal or (int(group) if group in "0123456789" else ESCAPES.get(group, group)))
        return pieces

    def _expand_replacement(self, groups: list[str]) -> str:
        """Return the replacement text for a match whose groups are `groups`."""
        return "".join([piece if isinstance(piece, str) else groups[piece] for piece in self._pieces])

    def substitute_line(self, line: str) -> str | None:
        """Return `line` after the substitution, or None if the result is too large or a group is undefined."""
        if (
            not self.pattern
            or len(line) * (len(self.replacement) if self.is_global else len(self._pieces)) > MAX_GROWTH
        ):
            return None
        with contextlib.suppress(IndexError):
            return self.pattern.matcher.sub(
                lambda match: self._expand_replacement([match[0], *match.groups("")]), line, not self.is_global
            )
        return None

    def invert_substitution(self, line: str) -> str:
        """Return a line that this substitution turns into `line`, preferring one that it changes."""
        replacement = self._expand_replacement([""] * 10)
        if self.pattern:
            for example in dict.fromkeys(self.pattern.generate_examples()):
                guesses = (
                    [line.replace(replacement, example, -1 if self.is_global else 1)]
                    if replacement and replacement in line
                    else []
                )
                guesses += [replacement + "0" for replacement in guesses] + [
                    example,
                    line.removeprefix(replacement) if replacement else example + line,
                ]
                for guess in guesses:
                    if guess != line and self.substitute_line(guess) == line:
                        return guess
        return line


class OutputLine(NamedTuple):
    text: str | None
    """None if the input line is unknown."""
    is_added: bool = False
    """It does not correspond to one input line."""


def apply_edits(edits: Sequence[Edit], number: int, line: str | None, *, is_quiet: bool) -> list[OutputLine] | None:
    """Return what `edits` print for the input `line` at `number`, or None if that cannot be computed."""
    printed: list[OutputLine] = []
    appended: list[OutputLine] = []
    for edit in edits:
        if (is_addressed := edit.applies_to(number, line)) is None:
            return None
        if not is_addressed:
            continue
        added = [OutputLine(text, is_added=True) for text in edit.text]
        match edit.function:
            case "s" if line is not None:
                if (line := edit.substitute_line(line)) is None:
                    return None
            case "p":
                printed.append(OutputLine(line))
            case "i":
                printed += added
            case "a":
                appended += added
            case "c" | "d":
                is_last_in_span = edit.span is None or number == edit.span[-1]
                return printed + (added if is_last_in_span else []) + appended
    if line and "\n" in line:
        printed += [OutputLine(text, is_added=True) for text in line.split("\n")]
    elif not is_quiet:
        printed.append(OutputLine(line))
    return printed + appended


def _parse_text(source: str) -> tuple[str, ...]:
    """Return the lines that `a`, `i` or `c` adds, given its argument `source`."""
    return tuple(re.sub(r"(?s)\\(.)", lambda match: ESCAPES.get(match[1], match[1]), source).split("\n"))


def parse_script(script: str, dialect: str) -> list[Edit] | None:
    """Return the edits in `script`, whose regex syntax is `dialect`, or None if it has an unsupported command."""
    edits, index = [], 0
    while script[index:].strip():
        if UNKNOWN_MARKER in script or len(script) > 2000 or not (match := SCRIPT_COMMAND.match(script, index)):
            return None
        index = match.end()
        address = Pattern(translate_regex(match["address"], dialect)) if match["address"] else None
        last = LAST_LINE if match["last"] == "$" else int(match["last"] or match["first"] or 0)
        span = range(int(match["first"]), max(int(match["first"]), last) + 1) if match["first"] else None
        if match["verb"]:
            edits.append(Edit(match["verb"], address, span))
        elif match["text_verb"]:
            if match["text_verb"] == "c" and match["last"] == "$":
                return None
            edits.append(Edit(match["text_verb"], address, span, text=_parse_text(match["text"])))
        elif re.search(r"\\[ULul]", match["new"]):
            return None
        else:
            pattern = Pattern(
                translate_regex(match["old"].replace("\\" + match["mark"], f"[{match['mark']}]"), dialect),
                "i" in match["flags"].lower(),
            )
            edits.append(Edit("s", address, span, pattern, match["new"], "g" in match["flags"]))
    return edits
