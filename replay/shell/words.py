"""Expand a word as bash does, as far as its parts are known. Globs are kept as patterns."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Self

from sim2real.replay.shell.braces import expand_braces
from sim2real.replay.shell.patterns import is_glob
from sim2real.replay.shell.scanning import find_closing_bracket, find_closing_quote

UNKNOWN_MARKER = "\ufffc"
"""Replaces the part of a word whose text only a real run can determine."""
EXIT_STATUS = "$?"
"""The entry of `Word.substitutions` for a marker that represents the last exit code."""
NONDETERMINISTIC_VARIABLES = frozenset(
    {"RANDOM", "SRANDOM", "SECONDS", "LINENO", "EPOCHSECONDS", "BASHPID", "PPID", "UID", "EUID"}
)
IFS = " \t\n"
MAX_WORDS = 20_000
MAX_NESTING = 12
MAX_VALUE_LENGTH = 1_000_000
PLAIN_WORD = re.compile(r"[\w./:=,+@%^-]+")
LITERAL_RUN = re.compile(r""".[^\\"'`$<>]*""", re.DOTALL)
PARAMETER_NAME = re.compile(r"[A-Za-z_]\w*|[0-9@*#?$!-]")
PARAMETER_OPERATION = re.compile(r"(\w+)(:?[-=?+]|##?|%%?|//?)(.*)", re.DOTALL)
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "a": "\a", "e": "\x1b", "'": "'", '"': '"', "0": "\0"}


class Word(str):
    """An expanded word, which may contain `UNKNOWN_MARKER`."""

    pattern: str | None = None
    """The glob pattern, with quoted special characters bracketed. None if the word is not a glob."""
    source: Any = None
    """The selections that the word represents, if it is the whole output of another command: `{}` or `$(pgrep x)`."""
    substitutions: Sequence[Any] = ()
    """For each `UNKNOWN_MARKER`, the pipeline whose output replaces it, or None."""
    determined_marker_count = 0
    """The number of markers whose value follows from the trajectory alone."""

    @property
    def is_determined(self) -> bool:
        """Whether its value follows from the trajectory alone, even where only a real run can compute it."""
        return not self.pattern and self.count(UNKNOWN_MARKER) == self.determined_marker_count

    @classmethod
    def for_determined_value(cls, source: Any = None, substitution: Any = None) -> Self:
        """Return a marker for a value that follows from the trajectory, although only a real run can compute it."""
        word = cls.for_unknown_value(source, substitution)
        word.determined_marker_count = 1
        return word

    @classmethod
    def for_unknown_value(cls, source: Any = None, substitution: Any = None) -> Self:
        """Return a word that consists of one `UNKNOWN_MARKER`."""
        word = cls(UNKNOWN_MARKER)
        word.source, word.substitutions = source, [substitution]
        return word


def as_word(text: str) -> Word:
    return text if isinstance(text, Word) else Word(text)


def get_default_home(user: str) -> str:
    """Return the conventional home directory of `user`."""
    return "/root" if user == "root" else f"/home/{user}"


def limit_words(groups: Iterable[list[Word]]) -> list[Word]:
    """Concatenate `groups`. One unknown word replaces those beyond `MAX_WORDS`."""
    words: list[Word] = []
    for group in groups:
        if len(words) + len(group) > MAX_WORDS:
            return [*words, Word.for_unknown_value()]
        words += group
    return words


def expand_escapes(text: str) -> str:
    """Return `text` with its backslash escapes decoded, as in `$'...'`."""
    return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[0]), text)


@dataclass
class Expander:
    """Performs brace, tilde, parameter, command and arithmetic expansion, and field splitting."""

    get_variable: Callable[[str], str]
    substitute_command: Callable[[str], Word]
    """Returns the value of `$(...)`, given the command's text."""
    separators: str = IFS

    def expand_fields(self, text: str) -> list[Word]:
        """Return the arguments that the unexpanded word `text` expands to."""
        if PLAIN_WORD.fullmatch(text):
            return [Word(text)]
        if text in ('"$@"', '"${@}"'):
            arguments = list(map(as_word, takewhile(bool, map(self.get_variable, "123456789"))))
            return arguments if len(arguments) < 9 else [Word.for_unknown_value()]
        alternatives = expand_braces(text, MAX_WORDS)
        return (
            [Word.for_unknown_value()] if alternatives is None else limit_words(map(self._split_fields, alternatives))
        )

    def expand_value(self, text: str, *, quoted: bool = False) -> Word:
        """Expand `text` without field splitting: an assignment's value, or with `quoted` a heredoc's body."""
        fragments = self._iter_fragments(text, heredoc=quoted)
        return _join_fragments([(fragment, True) for fragment, _, _ in fragments])

    def _split_fields(self, text: str) -> list[Word]:
        """Expand `text`, which has no brace expansions, and split its unquoted expansions at white space."""
        if PLAIN_WORD.fullmatch(text):
            return [Word(text)]
        fields: list[list[tuple[str, bool]]] = [[]]
        for fragment, is_quoted, is_expanded in self._iter_fragments(text):
            if is_expanded and not is_quoted and UNKNOWN_MARKER not in fragment:
                parts = re.split(r"\s+", fragment, maxsplit=MAX_WORDS)
                has_custom_separator = not (set(self.separators) ^ set(IFS)).isdisjoint(fragment)
                if has_custom_separator or len(fields) + len(parts) > MAX_WORDS:
                    return [Word.for_unknown_value()]
                for index, part in enumerate(parts):
                    if index:
                        fields.append([])
                    if part:
                        fields[-1].append((part, False))
            else:
                fields[-1].append((fragment, is_quoted))
        return [_join_fragments(field) for field in fields if field]

    def _iter_fragments(self, text: str, *, heredoc: bool = False) -> Iterator[tuple[str, bool, bool]]:
        """Yield `(fragment, is_quoted, is_expanded)` for each literal, quoted or expanded part of `text`."""
        offset, is_quoted = 0, heredoc
        if not heredoc and (tilde := re.match(r"~([\w.-]*)(?=/|$)", text)):
            yield self._expand_tilde(tilde[1]), True, False
            offset = tilde.end()
        while offset < len(text):
            char, end = text[offset], offset + 1
            if char == "\\":
                end = offset + 2
                if (escape := text[offset:end]) != "\\\n":
                    yield _remove_backslash(escape, is_quoted=is_quoted, is_heredoc=heredoc), True, False
            elif char == '"' and not heredoc:
                is_quoted = not is_quoted
                yield "", True, False
            elif char == "'" and not is_quoted:
                end = find_closing_quote(text, offset)
                yield text[offset + 1 : end - 1], True, False
            elif text.startswith("$'", offset) and not is_quoted:
                end = find_closing_quote(text, offset + 1)
                yield expand_escapes(text[offset + 2 : end - 1]), True, False
            elif char in "`$<>" and (expansion := self._expand_at(text, offset, is_quoted=is_quoted)):
                value, end = expansion
                yield value, is_quoted, True
            else:
                if literal := LITERAL_RUN.match(text, offset):
                    end = literal.end()
                yield text[offset:end], is_quoted, False
            offset = end

    def _expand_tilde(self, user: str) -> str:
        """Return the home directory that `~user` expands to."""
        return get_default_home(user) if user else self.get_variable("HOME")

    def _expand_at(self, text: str, offset: int, *, is_quoted: bool) -> tuple[str, int] | None:
        """Return the value and end offset of the expansion that starts at `offset` in `text`, or None."""
        if text[offset] == "`":
            end = find_closing_quote(text, offset)
            return self.substitute_command(text[offset + 1 : end - 1]), end
        if text.startswith("$(", offset) or (not is_quoted and text.startswith(("<(", ">("), offset)):
            end = find_closing_bracket(text, offset + 1)
            return self._expand_parenthesized(text[offset:end]), end
        if text.startswith("${", offset):
            end = find_closing_bracket(text, offset + 1)
            return self._expand_parameter(text[offset + 2 : end - 1]), end
        if text[offset] == "$" and (name := PARAMETER_NAME.match(text, offset + 1)):
            return self._expand_parameter(name[0]), name.end()
        return None

    def _expand_parenthesized(self, text: str) -> Word:
        """Expand `$((...))`, `$(...)`, `<(...)` or `>(...)`."""
        if text.startswith("$(("):
            return self._expand_arithmetic(text[3:-2])
        value = self.substitute_command(text[2:-1])
        return value if text[0] == "$" else Word.for_unknown_value()

    def _expand_arithmetic(self, expression: str) -> Word:
        """Return a marker for `$((expression))`, which is determined if each of its operands is."""
        if expression.count("$(") > MAX_NESTING:
            return Word.for_unknown_value()
        expanded = self.expand_value(expression, quoted=True)
        names = set(re.findall(r"\b[A-Za-z_]\w*", expanded))
        values = [as_word(self.get_variable(name)) for name in names - NONDETERMINISTIC_VARIABLES]
        has_known_operands = names.isdisjoint(NONDETERMINISTIC_VARIABLES) and all(
            value and value.is_determined for value in values
        )
        return (
            Word.for_determined_value() if expanded.is_determined and has_known_operands else Word.for_unknown_value()
        )

    def _expand_parameter(self, expression: str) -> str:
        """Return the value of `${expression}`."""
        if PARAMETER_NAME.fullmatch(expression):
            if expression in "?$!#-":
                return Word.for_unknown_value(substitution=EXIT_STATUS if expression == "?" else None)
            return self.get_variable(expression)
        if expression.count("${") > MAX_NESTING or not (match := PARAMETER_OPERATION.fullmatch(expression)):
            return Word.for_unknown_value()
        value, operator = self.get_variable(match[1]), match[2].lstrip(":")
        if UNKNOWN_MARKER in value:
            return Word.for_unknown_value()
        if operator in "-=?":
            return value or self.expand_value(match[3])
        if operator == "+":
            return value and self.expand_value(match[3])
        return _apply_pattern_operator(value, operator, self.expand_value(match[3]))


def _remove_backslash(escape: str, *, is_quoted: bool, is_heredoc: bool) -> str:
    """Return the text of `escape`, a backslash and one character. In quotes, only some characters can be escaped."""
    escapable = "$`\\" if is_heredoc else '$`\\"'
    return escape if is_quoted and escape[1:] not in escapable else escape[1:]


def _apply_pattern_operator(value: str, operator: str, operand: str) -> str:
    """Return `value` after a replacement (`/`, `//`), prefix removal (`#`, `##`) or suffix removal (`%`, `%%`)."""
    if UNKNOWN_MARKER in operand or len(value) > 4096 or len(value) * len(operand) > MAX_VALUE_LENGTH:
        return Word.for_unknown_value()
    if operator[0] == "/":
        old, _, new = operand.partition("/")
        if re.search(r"[*?[]|^[#%]|^$", old):
            return Word.for_unknown_value()
        return value.replace(old, new, -1 if operator == "//" else 1)
    offsets = range(len(value) + 1)
    if operator in ("##", "%"):
        offsets = offsets[::-1]
    for offset in offsets:
        prefix, suffix = value[:offset], value[offset:]
        removed, kept = (prefix, suffix) if operator[0] == "#" else (suffix, prefix)
        if fnmatch.fnmatchcase(removed, operand):
            return kept
    return value


def _join_fragments(fragments: list[tuple[str, bool]]) -> Word:
    """Concatenate `(text, is_quoted)` pairs into a word, keeping their substitutions and detecting a glob."""
    nonempty_fragments = [fragment for fragment, _ in fragments if fragment]
    if (
        len(nonempty_fragments) == 1
        and isinstance(nonempty_fragments[0], Word)
        and nonempty_fragments[0] == UNKNOWN_MARKER
    ):
        return nonempty_fragments[0]
    if sum(map(len, nonempty_fragments)) > MAX_VALUE_LENGTH:
        return Word.for_unknown_value()
    word = Word("".join(nonempty_fragments))
    word.substitutions = [
        substitution
        for fragment in nonempty_fragments
        if isinstance(fragment, Word)
        for substitution in fragment.substitutions
    ]
    word.determined_marker_count = sum(
        fragment.determined_marker_count for fragment in nonempty_fragments if isinstance(fragment, Word)
    )
    if is_glob("".join("_" if is_quoted else fragment for fragment, is_quoted in fragments)):
        word.pattern = "".join(
            re.sub(r"([*?[])", r"[\1]", fragment) if is_quoted else fragment for fragment, is_quoted in fragments
        )
    return word
