"""Find the end of a quoted or bracketed part of a shell word."""

import re

TOKEN = re.compile(r"'[^']*'?|\\.|[(){}]", re.DOTALL)


def find_closing_quote(text: str, opening_offset: int) -> int:
    """Return the offset after the quote that closes the one at `opening_offset`, or `len(text) + 1` if none does."""
    return text.find(text[opening_offset], opening_offset + 1) + 1 or len(text) + 1


def find_closing_bracket(text: str, opening_offset: int) -> int:
    """Return the offset after the bracket that closes the one at `opening_offset`, or `len(text) + 1` if none does."""
    depth_changes = {"(": 1, ")": -1} if text[opening_offset] == "(" else {"{": 1, "}": -1}
    depth = 0
    for token in TOKEN.finditer(text, opening_offset):
        depth += depth_changes.get(token[0], 0)
        if not depth:
            return token.end()
    return len(text) + 1
