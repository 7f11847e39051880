"""Brace expansion: `a{b,c}` and `{1..9}`."""

import re
from itertools import pairwise

from sim2real.replay.shell.scanning import find_closing_bracket

MAX_SCANNED_CHARACTERS = 2_000_000
"""Bounds both the number of resulting words and the nesting depth of braces."""
TOKEN = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*+"|\\.|\$[{(]|[{},\s]""")
RANGE = re.compile(r"(?:(-?\d{1,18})\.\.(-?\d{1,18})|([A-Za-z])\.\.([A-Za-z]))(?:\.\.-?(\d{1,18}))?")


def expand_braces(text: str, limit: int) -> list[str] | None:
    """Return the words that `text` expands to, or None if they exceed `limit` or `MAX_SCANNED_CHARACTERS`."""
    words: list[str] = []
    pending, scanned_count = [text], 0
    while pending:
        current = pending.pop()
        if "{" not in current or not (delimiters := _find_outermost_braces(current)):
            words.append(current)
            continue
        items = [current[start + 1 : end] for start, end in pairwise(delimiters)]
        if len(items) == 1 and (range_match := RANGE.fullmatch(items[0])):
            items = _expand_range(range_match, limit + 1)
        prefix, suffix = current[: delimiters[0]], current[delimiters[-1] + 1 :]
        scanned_count += len(current) * 10 + len(prefix + suffix) * len(items)
        if len(words) + len(pending) + len(items) > limit or scanned_count > MAX_SCANNED_CHARACTERS:
            return None
        pending += [prefix + item + suffix for item in reversed(items)]
    return words


def _find_outermost_braces(text: str) -> list[int] | None:
    """Return the offsets of the `{`, the commas and the `}` of the first expandable braces in `text`, or None."""
    open_braces: list[list[int]] = []
    first, offset = None, 0
    while token := TOKEN.search(text, offset):
        offset = token.end()
        if token[0] in ("${", "$("):
            offset = find_closing_bracket(text, offset - 1)
        elif token[0] == "{":
            open_braces.append([token.start()])
        elif token[0].isspace():
            open_braces.clear()
        elif open_braces and token[0] == ",":
            open_braces[-1].append(token.start())
        elif open_braces and token[0] == "}":
            delimiters = [*open_braces.pop(), token.start()]
            is_expandable = len(delimiters) > 2 or RANGE.fullmatch(text, delimiters[0] + 1, delimiters[1])
            if is_expandable and (first is None or delimiters[0] < first[0]):
                first = delimiters
    return first


def _expand_range(range_match: re.Match[str], limit: int) -> list[str]:
    """Return the first `limit` items of the number or letter range that `RANGE` matched."""
    first, last = (
        (int(range_match[1]), int(range_match[2])) if range_match[1] else (ord(range_match[3]), ord(range_match[4]))
    )
    direction = 1 if last >= first else -1
    numbers = range(first, last + direction, direction * (int(range_match[5] or 1) or 1))[:limit]
    if not range_match[1]:
        return list(map(chr, numbers))
    ends = range_match[1], range_match[2]
    width = max(map(len, ends)) if any(re.match(r"-?0\d", end) for end in ends) else 0
    return [f"{number:0{width}d}" for number in numbers]
