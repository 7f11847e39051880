"""Compile and match untrusted regular expressions from a trajectory, within time and memory limits."""

import contextlib
import re
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import regex

MAX_PATTERN_LENGTH = 4000
MAX_UNROLLED_TOKENS = 20_000
"""Limits memory, because `regex` compiles a counted repeat by unrolling it."""
MATCH_TIMEOUT_SECONDS = 0.05
"""CPU seconds for one match."""
AVERAGE_MATCH_BUDGET_SECONDS = 0.0002
"""CPU seconds that a match may take on average, which is a hundred times what an ordinary one does."""
TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\{(\d*),?\d*\}|.", re.DOTALL)
UNBOUNDED_SYNTAX = re.compile(r"(?<!\\)\(\?(?:R|[-+]?\d|&|P>|\w*x)")
"""Recursion, and the verbose flag, which can hide a repeat."""


def _count_unrolled_tokens(source: str) -> int:
    """Return the number of tokens in the pattern `source` once its repeats are unrolled."""
    group_sizes, last_size = [0], 0
    for token in TOKEN.finditer(source):
        if token[0] == "(":
            group_sizes.append(0)
            last_size = 0
        elif token[0] == ")" and len(group_sizes) > 1:
            last_size = group_sizes.pop()
            group_sizes[-1] += last_size
        elif token[0] == "+" or token[1]:
            repeated_size = last_size * int(token[1] or 1)
            group_sizes[-1], last_size = group_sizes[-1] + repeated_size, last_size + repeated_size
        else:
            group_sizes[-1], last_size = group_sizes[-1] + 1, 1
    return sum(group_sizes)


@lru_cache(maxsize=1024)
def compile_regex(source: str, ignore_case: bool = False) -> regex.Pattern[str] | None:
    """Return the compiled `source`, or None if it is invalid or would exhaust memory."""
    if (
        len(source) > MAX_PATTERN_LENGTH
        or UNBOUNDED_SYNTAX.search(source)
        or _count_unrolled_tokens(source) > MAX_UNROLLED_TOKENS
    ):
        return None
    try:
        return regex.compile(source, regex.IGNORECASE if ignore_case else 0)
    except regex.error, RecursionError, OverflowError:
        return None


class Matcher:
    """Matches one expression against many lines, and stops permanently once its CPU budget is spent."""

    def __init__(self, source: str, ignore_case: bool = False) -> None:
        self.source, self.ignore_case = source, ignore_case
        self._budget_seconds = 2 * MATCH_TIMEOUT_SECONDS

    def search_line(self, line: str) -> bool | None:
        """Return whether the expression occurs in `line`, or None if it is invalid or timed out."""
        with contextlib.suppress(TimeoutError):
            return self._call_with_timeout(regex.Pattern.search, line) is not None
        return None

    def fullmatch(self, line: str) -> regex.Match[str] | None:
        """Return the match of all of `line`, or None if there is none or the expression is invalid or timed out."""
        with contextlib.suppress(TimeoutError):
            return self._call_with_timeout(regex.Pattern.fullmatch, line)
        return None

    def sub(self, replace: Callable[[regex.Match[str]], str], line: str, count: int) -> str | None:
        """Return `line` with `count` matches replaced (0 for all), or None if matching is impossible or timed out."""
        with contextlib.suppress(TimeoutError):
            return str(self._call_with_timeout(regex.Pattern.sub, replace, line, count))
        return None

    def _call_with_timeout[T](self, method: Callable[..., T], *arguments: Any) -> T:
        """Call `method` on the compiled expression. Raise `TimeoutError` if it is invalid or exceeds its budget."""
        if self._budget_seconds <= 0 or not (expression := compile_regex(self.source, self.ignore_case)):
            raise TimeoutError
        budget_seconds, self._budget_seconds, start_time = self._budget_seconds, 0, time.thread_time()
        # The timeout counts the whole process's CPU time, so other threads must wait.
        result = method(expression, *arguments, concurrent=False, timeout=MATCH_TIMEOUT_SECONDS)
        # Cap the charge, because a garbage collection can occur during any match.
        self._budget_seconds = (
            budget_seconds
            + AVERAGE_MATCH_BUDGET_SECONDS
            - min(time.thread_time() - start_time, MATCH_TIMEOUT_SECONDS / 4)
        )
        return result
