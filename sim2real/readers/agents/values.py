"""Type-checked accessors for third-party JSON, in which any field may be missing or have an unexpected type."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

MAX_SPLIT_LENGTH = 2**18


def as_dict(value: object) -> dict[str, Any]:
    """Return `value` if it is a dict, or else an empty dict."""
    return value if isinstance(value, dict) else {}


def list_dicts(value: object) -> list[dict[str, Any]]:
    """Return the dicts in `value` if it is a list, or else an empty list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_string(value: object) -> str | None:
    """Return `value` if it is a string, or else None."""
    return value if isinstance(value, str) else None


def as_integer(value: object) -> int | None:
    """Return `value` as an integer, accepting `1`, `1.0` and `"1"`, or else None."""
    match = re.fullmatch(r"(-?\d{1,9})(\.0)?", str(value).strip())
    return int(match[1]) if match else None


def get_first_string(record: dict[str, Any], *keys: str) -> str | None:
    """Return the first string value in `record` among `keys`, or None."""
    return next((record[key] for key in keys if isinstance(record.get(key), str)), None)


def iter_between(text: str, opening: str, closing: str) -> Iterator[str]:
    """Yield each part of `text` between matches of the patterns `opening` and `closing`.

    A single pattern would take quadratic time if `closing` never matches.
    """
    opening_pattern, closing_pattern, position = re.compile(opening, re.MULTILINE), re.compile(closing, re.MULTILINE), 0
    while (start := opening_pattern.search(text, position)) and (end := closing_pattern.search(text, start.end())):
        yield text[start.end() : end.start()]
        position = end.end()


def split_shell_words(line: str) -> list[str]:
    """Split `line` with `shlex`.

    Raise `ValueError` for unbalanced quotes, or if `line` exceeds `MAX_SPLIT_LENGTH`, because `shlex` takes quadratic
    time.
    """
    if len(line) > MAX_SPLIT_LENGTH:
        raise ValueError(f"line exceeds {MAX_SPLIT_LENGTH:,} characters")
    return shlex.split(line)


def extract_text(content: object) -> str:
    """Return the text of a message's `content`, a string or a list of parts. Images and reasoning are omitted."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(extract_text, content)))
    return as_string(content.get("text") if isinstance(content, dict) else content) or ""
