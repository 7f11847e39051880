"""Splits a report into fenced blocks and lines of prose.

A Markdown parser would not do: reports are often plain text, in which indentation and line breaks matter.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sim2real.readers.terminal.session import FENCE

QUOTE = re.compile(r"(?: {0,3}> ?)*")


@dataclass(frozen=True)
class Block:
    """One line of prose, or the content of a fence. `start` is the index of `lines[0]` in the report."""

    start: int
    lines: list[str]
    language: str | None = None
    """None for prose, and empty for a fence that names no language."""


def strip_quote(line: str, depth: int | None = None) -> str:
    """Remove `depth` levels of Markdown quotation from `line`, or all of them."""
    if ">" not in line[:4]:
        return line.rstrip()
    pattern = QUOTE.pattern if depth is None else rf"(?: {{0,3}}> ?){{0,{depth}}}"
    return re.sub(pattern, "", line, count=1).rstrip()


def get_quote_depth(line: str) -> int:
    match = QUOTE.match(line)
    return match[0].count(">") if match else 0


def split_blocks(lines: list[str]) -> Iterator[Block]:
    """Yield a block for each fence and for each nonblank line of prose in `lines`."""
    index = 0
    while index < len(lines):
        text = strip_quote(lines[index])
        if not (fence := FENCE.fullmatch(text.strip())):
            if text:
                yield Block(index, [text])
            index += 1
            continue
        depth, indent = get_quote_depth(lines[index]), len(text) - len(text.lstrip())
        content = []
        for end in range(index + 1, len(lines)):
            line = strip_quote(lines[end], depth)
            if _closes_fence(line.strip(), fence["mark"]):
                break
            content.append(line.removeprefix(" " * indent))
        yield Block(index + 1, content, (fence["language"] or "").lower())
        index += len(content) + 2


def _closes_fence(text: str, mark: str | None) -> bool:
    if mark:
        return text.startswith(mark) and not text.strip(mark[0])
    return text in ("</pre>", "</code></pre>", "{code}", "{noformat}")
