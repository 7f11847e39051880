"""Loads and validates JSON documents, with errors that name the file and the field."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from sim2real.errors import InputError
from sim2real.readers.json_text import parse_single_value
from sim2real.readers.limits import FormatError, read_limited
from sim2real.storage.validation_errors import describe_first_error


def load_json(path: Path) -> Any:
    """Return the JSON value in the file at `path`. Raise `InputError` if it is unreadable or invalid."""
    try:
        with path.open("rb") as file:
            return parse_single_value(read_limited(file))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except FormatError as error:
        raise InputError(f"{path}: {error}") from None


def validate_record[M: BaseModel](model: type[M], data: Any, location: str, *, ignore_extra: bool = False) -> M:
    """Return `data` validated as `model`, or raise an `InputError` that starts with `location`.

    With `ignore_extra`, unknown keys are allowed, as third-party formats require.
    """
    try:
        return model.model_validate(data, extra="ignore" if ignore_extra else None)
    except ValidationError as error:
        raise InputError(f"{location}: {describe_first_error(error, data)[1]}") from None
