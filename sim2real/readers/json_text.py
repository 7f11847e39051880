"""Parses JSON leniently, within the limits on size and depth, with errors that give a position and a cause."""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any

from sim2real.readers.limits import MAX_DEPTH, MAX_VALUES, FormatError

ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
SURROGATE = re.compile("[\ud800-\udfff]")
NON_WHITESPACE = re.compile(r"[^\s\ufeff]")
STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def parse_object(text: object) -> dict[str, Any] | None:
    """Return `text` if it is a dict, the parsed object if it is the JSON of exactly one object, or else None."""
    if not isinstance(text, str):
        return text if isinstance(text, dict) else None
    try:
        (value,) = _iter_values(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def parse_single_value(data: bytes) -> Any:
    """Return the only JSON value in `data`. Raise `FormatError` if it is invalid, empty or has several values."""
    values = parse_values(data)
    if values and isinstance(values[-1], FormatError):
        raise values[-1]
    if len(values) != 1:
        raise FormatError("contains several JSON values; put them in one list" if values else "the file is empty")
    return values[0]


def parse_values(data: bytes, first_line: int = 1) -> list[Any]:
    """Return the consecutive JSON values in `data`. If one is invalid, the list ends with a `FormatError`."""
    values: list[Any] = []
    try:
        for value in _iter_values(decode_text(data.rstrip(), first_line)):
            values.append(value)
    except json.JSONDecodeError as error:
        values.append(build_syntax_error(error, first_line))
    except FormatError as error:
        values.append(FormatError(str(error)))  # Drop the traceback, which references the text.
    return values


def decode_text(data: bytes, first_line: int = 1) -> str:
    """Decode `data` as UTF-8. `first_line` is the number of its first line, for the error message."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise build_encoding_error(error, first_line) from None


def decode_value(text: str, start: int) -> tuple[Any, int]:
    """Return the value at `text[start]` and its end offset. Raw control characters are allowed in strings."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        if text.count("[", start, end) + text.count("{", start, end) >= MAX_DEPTH:
            _check_depth(value)
    except RecursionError:
        raise FormatError(f"nested more than {MAX_DEPTH} levels deep") from None
    except json.JSONDecodeError, FormatError:
        raise
    except ValueError:
        raise FormatError(f"a number has more than the limit of {sys.get_int_max_str_digits():,} digits") from None
    if ESCAPED_SURROGATE.search(text, start, end):
        # A lone surrogate, left where text was truncated, cannot be encoded as UTF-8.
        sanitized, surrogate_count = SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
        value = json.loads(sanitized) if surrogate_count else value
    return value, end


def check_value_count(text: str) -> None:
    """Raise `FormatError` if `text` has more than `MAX_VALUES` keys and values.

    Call it before parsing, because a parsed `[],` takes twenty times its size in memory.
    """
    if len(text) > MAX_VALUES and sum(map(text.count, ",:[{")) > MAX_VALUES:
        without_strings, string_count = STRING.subn("", text, count=MAX_VALUES)
        if string_count == MAX_VALUES or sum(map(without_strings.count, ",:[{")) > MAX_VALUES:
            raise FormatError(f"has more than the limit of {MAX_VALUES:,} values in one record")


def build_syntax_error(error: json.JSONDecodeError, first_line: int, first_column: int = 1) -> FormatError:
    """Convert `error` to a `FormatError`. `first_line` and `first_column` locate the parsed text in its file."""
    column = error.colno + (first_column - 1 if error.lineno == 1 else 0)
    return FormatError(
        f"invalid JSON at line {first_line + error.lineno - 1}, column {column}: {_describe_syntax_error(error)}"
    )


def build_encoding_error(error: UnicodeDecodeError, first_line: int) -> FormatError:
    """Convert `error` to a `FormatError` that names the line. The decoded bytes start at line `first_line`."""
    line = first_line + error.object.count(b"\n", 0, error.start)
    return FormatError(f"line {line} is not UTF-8 text; save the file as UTF-8")


def _iter_values(text: str) -> Iterator[Any]:
    check_value_count(text)
    end = 0
    while start := NON_WHITESPACE.search(text, end):
        value, end = decode_value(text, start.start())
        yield value


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return `pairs` as a dict. Raise `FormatError` if a key is repeated with a different value."""
    fields = dict(pairs)
    if len(fields) == len(pairs):
        return fields
    for key, value in pairs:
        if fields[key] is not value and fields[key] != value:
            raise FormatError(f"{key[:40]!r} is given twice in one object")
    return fields


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_build_object)


def _check_depth(value: Any) -> None:
    """Raise `RecursionError` if `value` is nested more than `MAX_DEPTH` levels deep."""
    level = [value] if type(value) in (dict, list) else []
    for _ in range(MAX_DEPTH):
        groups = [item.values() if type(item) is dict else item for item in level]
        if not any(groups):
            return
        level = [child for group in groups for child in group if type(child) in (dict, list)]
    raise RecursionError


def _describe_syntax_error(error: json.JSONDecodeError) -> str:
    next_characters = error.doc[error.pos : error.pos + 3]
    if not next_characters or error.msg.startswith("Unterminated"):
        return "unexpected end of input"
    if next_characters == "```":
        return "remove the Markdown fence"
    if next_characters.startswith(("//", "/*", "#")):
        return "JSON allows no comments"
    if next_characters[0] in "]}" and error.doc[: error.pos].rstrip().endswith(","):
        return "remove the comma before this bracket"
    return error.msg[0].lower() + error.msg[1:]
