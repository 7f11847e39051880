"""Lenient parsing of JSON in model output, which may have code fences, prose, or raw newlines in strings."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

MAX_OBJECTS = 100
_DECODER = json.JSONDecoder(strict=False)
_OBJECT_START = re.compile(r'\{\s*["}]')


def copy_as_json(value: Any) -> Any:
    """Return a deep copy of `value` made by a JSON round trip.

    Raise ValueError for NaN, excessive nesting, or a type that JSON cannot represent.
    """
    try:
        return from_json(json.dumps(value, ensure_ascii=False, allow_nan=False).encode(errors="replace"))
    except (TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def parse_leading_object(text: str) -> tuple[dict[str, Any], str] | None:
    """Return the JSON object at the start of `text` and the remaining text, or None if there is none."""
    try:
        value, end = _DECODER.raw_decode(text)
        return (copy_as_json(value), text[end:]) if isinstance(value, dict) else None
    except ValueError, RecursionError:
        return None


def extract_objects(text: str) -> list[dict[str, Any]]:
    """Return the outermost JSON objects in `text`.

    Return an empty list if any is malformed, so that a nested object is never mistaken for the response.
    """
    objects: list[dict[str, Any]] = []
    while start := _OBJECT_START.search(text):
        if len(objects) == MAX_OBJECTS or not (parsed := parse_leading_object(text[start.start() :])):
            return []
        objects.append(parsed[0])
        text = parsed[1]
    return objects


def iter_object_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end index of each outermost valid JSON object among the first `MAX_OBJECTS` candidates."""
    index = 0
    for _ in range(MAX_OBJECTS):
        if not (start := _OBJECT_START.search(text, index)):
            return
        try:
            index = _DECODER.raw_decode(text, start.start())[1]
        except ValueError, RecursionError:
            index = start.end()
        else:
            yield start.start(), index


def dumps(value: Any) -> str:
    """Serialize `value` as JSON without escaping non-ASCII characters."""
    return json.dumps(value, ensure_ascii=False)


def build_object_schema(**fields: Any) -> dict[str, Any]:
    """Return the JSON Schema of an object with exactly `fields`, in that order."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
