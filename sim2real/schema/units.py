"""Validators for sizes and ages with units, such as `1.5G` and `30d`."""

import re

SIZE = re.compile(r"(\d{1,30}(?:\.\d+)?) ?(?:([KMGTP])i?)?B?", re.IGNORECASE)
AGE = re.compile(r"(-?\d{1,30}(?:\.\d+)?) ?([smhdwy]?)")
SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}


def get_unit_bytes(suffix: str | None) -> int:
    """Return the number of bytes in the unit `suffix`: K, M, G, T, P, or None for one byte."""
    return int(1024 ** ("KMGTP".index(suffix.upper()) + 1)) if suffix else 1


def parse_size(value: object) -> object:
    """Convert a string such as `1.5G` to bytes. Any other type is returned unchanged."""
    if not isinstance(value, str):
        return value
    if not (match := SIZE.fullmatch(value.strip())):
        raise ValueError("must be a size, such as 2048 or 1.5G")
    return round(float(match[1]) * get_unit_bytes(match[2]))


def parse_age(value: object) -> object:
    """Convert a string such as `30d` to seconds. Any other type is returned unchanged."""
    if not isinstance(value, str):
        return value
    if not (match := AGE.fullmatch(value.strip())):
        raise ValueError("must be an age, such as 90m, 12h or 30d")
    return round(float(match[1]) * SECONDS[match[2]])
