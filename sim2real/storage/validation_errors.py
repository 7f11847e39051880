"""One-line messages for pydantic's validation errors.

Repair prompts quote them, so a change to their wording invalidates cached model responses.
"""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sim2real.schema.seed import NAME_PATTERN

Location = tuple[str | int, ...]
MAX_VALUE_CHARACTERS = 40
MAX_ERROR_COUNT = 100_000


def format_field_path(location: Sequence[str | int]) -> str:
    """Return `location` in a form such as `files[2].mode`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).removeprefix(".")


def _filter_location(location: Location, data: Any) -> Location:
    """Return the parts of `location` that exist in `data`. The other parts name the branches of a union."""
    parts: list[str | int] = []
    for part in location:
        in_list = isinstance(data, list) and isinstance(part, int) and part < len(data)
        if in_list or (isinstance(data, dict) and part in data):
            parts.append(part)
            data = data[part]
    return tuple(parts)


def describe_first_error(error: ValidationError, data: Any) -> tuple[Location, str]:
    """Return the location in `data` of the first error, and a message with its field and its cause."""
    if error.error_count() > MAX_ERROR_COUNT:  # `errors()` builds all of them, at 1 KB each.
        return (), f"has {error.error_count():,} faults, so it is probably another kind of file"
    problems = [(_filter_location(problem["loc"], data), problem) for problem in error.errors(include_url=False)]
    # Each branch of a union reports, and the one that got furthest is the one meant. A misspelt key is also the
    # cause of the missing one beside it.
    first = problems[0][0]
    location, problem = max(
        (pair for pair in problems if pair[0][: len(first)] == first),
        key=lambda pair: (len(pair[0]), pair[1]["type"] == "missing"),
    )
    value, path = problem["input"], problem["loc"]
    # What was validated may be a part of `data`, or built from it. Then only pydantic can name the field.
    if not (path and isinstance(data, dict) and path[0] not in data):
        path = (*location, path[-1]) if problem["type"] == "missing" else location
    name = format_field_path(path)
    if problem["type"] == "missing":
        return location, f"{name} is missing"
    if problem["type"] == "extra_forbidden":
        return location, f"{name} is not a known field"
    message = _format_cause(problem)
    if not isinstance(value, dict | list):
        message += f" (got {_format_value(value)})"
    return location, f"{name}: {message}" if name else message


def _format_cause(problem: ErrorDetails) -> str:
    if problem["type"] in ("model_type", "dict_type"):
        return "should hold named fields"
    if problem["type"] == "string_pattern_mismatch" and problem["ctx"]["pattern"] == f"^{NAME_PATTERN}$":
        return "must be an account's name: up to 32 ASCII letters, digits and _.@-"
    if problem["type"].startswith("datetime_"):
        return "must be a date, such as 2024-05-31 or 2024-05-31T14:30"
    return problem["msg"].removeprefix("Value error, ").removeprefix("Input ")


def _format_value(value: object) -> str:
    text = "nothing" if value is None else repr(value)
    return text if len(text) <= MAX_VALUE_CHARACTERS else text[:MAX_VALUE_CHARACTERS] + "..."
