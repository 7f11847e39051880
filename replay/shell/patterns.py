"""Match POSIX regular expressions and globs, and generate text that matches them."""

import contextlib
import fnmatch
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import zip_longest
from typing import Any

lazy from rstr.xeger import Xeger

from sim2real.replay.shell.matcher import MAX_PATTERN_LENGTH, Matcher, compile_regex

EXAMPLE_COUNT = 4
MAX_GLOB_LENGTH = 4096
CHARACTER_CLASSES = {
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "alnum": "a-zA-Z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "space": r" \t\r",
    "blank": r" \t",
    "xdigit": "0-9a-fA-F",
    "punct": r"!-/:-@\[-`{-~",
    "print": " -~",
    "graph": "!-~",
    "cntrl": r"\x00-\x1f\x7f",
}
LETTER_RANGE = re.compile("a-z|A-Z|[ !]-~")
TOKEN = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|.", re.DOTALL)


def translate_regex(pattern: str, dialect: str) -> str:
    """Convert `pattern` to Python's syntax. `dialect` is `basic`, `extended`, `fixed` or `perl`."""
    if dialect in ("fixed", "perl") or len(pattern) > MAX_PATTERN_LENGTH:
        return re.escape(pattern) if dialect == "fixed" else pattern
    translated: list[str] = []
    tokens = TOKEN.findall(pattern)
    for token, next_token in zip_longest(tokens, tokens[1:]):
        if len(token) > 2:
            members = re.sub(r"\\|\[(?!:)", r"\\\g<0>", token[1:-1])
            translated.append(
                "[" + re.sub(r"\[:(\w+):\]", lambda match: CHARACTER_CLASSES.get(match[1], ""), members) + "]"
            )
        elif token in (r"\<", r"\>"):
            translated.append(r"\b")
        elif dialect == "basic" and token[-1] in "(){}|+?":
            translated.append(token[1] if len(token) == 2 else "\\" + token)
        elif dialect == "basic" and token in ("^", "$"):
            # `^` is an anchor only at the start of the pattern or a group, and `$` only at the end.
            is_anchor = (
                (not translated or translated[-1] in ("(", "|")) if token == "^" else next_token in (None, r"\)", r"\|")
            )
            translated.append(token if is_anchor else "\\" + token)
        elif token == "*" and (not translated or translated[-1] in ("^", "(", "|")):
            translated.append(r"\*" if dialect == "basic" else "")
        else:
            translated.append("d" if token == r"\d" else token)
    return "".join(translated)


@dataclass(frozen=True)
class Pattern:
    """A regular expression that accepts or rejects one line of text, as `grep` does."""

    source: str
    ignore_case: bool = False
    is_inverted: bool = False

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.source, self.ignore_case)

    def accepts_line(self, line: str) -> bool | None:
        """Return whether `line` passes, or None if the result depends on the locale or matching failed."""
        is_match = self.matcher.search_line(line)
        if is_match is False and not line.isascii() and LETTER_RANGE.search(self.source):
            # Whether `é` is a letter depends on the locale.
            return None
        return None if is_match is None else is_match != self.is_inverted

    def invert(self) -> Pattern:
        """Return the pattern that accepts exactly the lines that this one rejects."""
        return Pattern(self.source, self.ignore_case, not self.is_inverted)

    def generate_examples(self) -> tuple[str, ...]:
        """Return short strings that match `source`. The result is deterministic."""
        return _generate_examples(self.source)


@lru_cache(maxsize=1024)
def _generate_examples(source: str) -> tuple[str, ...]:
    if not compile_regex(source):
        return ()
    examples = []
    for attempt in range(EXAMPLE_COUNT):
        with contextlib.suppress(re.error, LookupError, ValueError, TypeError, RecursionError, OverflowError):
            examples.append(Xeger(_MinimalChoiceRandom(attempt)).xeger(source))
    return tuple(examples)


class _MinimalChoiceRandom(random.Random):
    """A deterministic `Random` that makes `Xeger` choose the fewest repeats and the simplest characters."""

    def __init__(self, attempt: int) -> None:
        super().__init__(attempt)
        self.attempt = attempt

    def randint(self, a: int, b: int) -> int:
        return min(a + self.attempt // 2, b)

    def choice(self, seq: Any) -> Any:
        if all(isinstance(item, str) for item in seq):
            return next(
                (character for character in ".x1 " if character in seq and (character != "." or len(seq) > 90)), None
            ) or min(seq)
        return seq[self.attempt % len(seq)]


def accepts_line(patterns: Sequence[Pattern], line: str) -> bool | None:
    """Return whether all `patterns` accept `line`, or None if that is unknown."""
    if not patterns:
        return True
    results = [pattern.accepts_line(line) for pattern in patterns]
    if False in results:
        return False
    return None if None in results else True


def build_example_line(
    patterns: Sequence[Pattern], fallbacks: Sequence[str], is_usable: Callable[[str], bool]
) -> str | None:
    """Return a line that passes all `patterns` and `is_usable`, or None if no candidate does.

    The candidates are the patterns' examples, joined with each of `fallbacks` and then alone. If every pattern is
    inverted, they are the `fallbacks`.
    """
    example_lists = [list(pattern.generate_examples()) or [""] for pattern in patterns if not pattern.is_inverted]
    for attempt in range(EXAMPLE_COUNT):
        parts = [examples[attempt % len(examples)] for examples in example_lists]
        for joined_examples in dict.fromkeys((" ".join(parts), " ".join(reversed(parts)))):
            padded_lines = [
                line
                for fallback in fallbacks
                for line in (f"{joined_examples} {fallback}", f"{fallback} {joined_examples}")
            ]
            candidates = [*padded_lines, joined_examples] if example_lists else fallbacks
            for line in candidates:
                if "\n" not in line and accepts_line(patterns, line) and is_usable(line):
                    return line
    return None


def is_glob(text: str) -> bool:
    """Return whether `text` contains a wildcard or a bracket expression."""
    return "*" in text or "?" in text or 0 <= text.find("[") < text.rfind("]") - 1


def glob_matches(pattern: str, name: str) -> bool:
    """Return whether `name` matches the glob `pattern`.

    A pattern that needs over `MAX_GLOB_LENGTH` characters matches no path, and is rejected to avoid quadratic time.
    """
    return len(pattern) - pattern.count("*") <= MAX_GLOB_LENGTH and fnmatch.fnmatchcase(
        name, pattern.replace("[^", "[!")
    )


def build_glob_example(pattern: str, stem: str) -> str:
    """Return a name that matches the glob `pattern`, with `stem` substituted for its first `*`."""
    name = re.sub(r"\[([^!^\]])[^\]]*\]|\[[^\]]+\]|\?", lambda match: match[1] or "x", pattern)
    return name.replace("*", stem, 1).replace("*", "")
