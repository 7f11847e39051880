"""Parse and validate the timestamps that commands print."""

import contextlib
import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from sim2real.replay.shell.lazy_regex import lazy_pattern

DEFAULT_TODAY = datetime(2024, 6, 1, 12)
NO_YEAR = 1904
"""The year assigned to a timestamp that has none. It is a leap year, so that February 29 is valid."""
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
MONTH = f"(?:{'|'.join(MONTHS)})"
CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
TIME = (
    rf"(?:{MONTH} +\d\d?|\d\d? {MONTH}) +(?:{CLOCK}(?: (?:[A-Z]{{3,4}} )?20\d\d(?= |$))?|\d{{4}})|"
    rf"\d{{4}}-\d\d-\d\d(?:[ T+]{CLOCK}(?: [+-]\d{{4}})?)?"
)


TIMESTAMP_COLUMN = lazy_pattern(
    rf"(?<!\S)(?:{MONTH} +\d\d? +(?:{CLOCK}|\d{{4}})|\d{{4}}-\d\d-\d\d {CLOCK})(?= |\t|$)", re.MULTILINE
)
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def parse_absolute_time(text: str) -> datetime | None:
    """Return the time that `text` spells in ISO form, as `date -d` and `touch -d` take it."""
    return parse_time(text) if re.fullmatch(rf"\d{{4}}-\d\d-\d\d(?:[ T]{CLOCK})?(?: ?(?:UTC|GMT|Z))?", text) else None


def find_invalid_timestamp(lines: Sequence[str]) -> str | None:
    """Return why a timestamp that stands as a column in `lines` exists in no calendar, if there is one."""
    timestamps = dict.fromkeys(match[0] for match in TIMESTAMP_COLUMN.finditer("\n".join(lines)))
    return next(filter(None, map(find_calendar_error, timestamps)), None)


def find_calendar_error(text: str) -> str | None:
    """Return why the date and time that a tool printed as `text` exist in no calendar, if they do not."""
    has_date = re.search(rf"\d{{4}}-\d\d-\d\d|{MONTH} +\d\d?\b(?!:)|\d\d? {MONTH}", text)
    time = parse_time(text)
    if has_date and time is None and not re.search(r":60\b", text):
        return f"{text.strip()[:60]!r} is not a valid date and time"
    weekday = text.strip()[:3]
    if time and time.year != NO_YEAR and weekday in WEEKDAYS and WEEKDAYS[time.weekday()] != weekday:
        return f"{time:%Y-%m-%d} is not a {weekday} but a {WEEKDAYS[time.weekday()]}"
    return None


@lru_cache(maxsize=256)
def parse_time(text: str) -> datetime | None:
    """Return the first valid date in `text` with its time of day, or None. A missing year becomes `NO_YEAR`."""
    clock_match = re.search(r"(\d\d?):(\d\d)(?::(\d\d))?", text)
    clock_fields = [int(part or 0) for part in clock_match.groups()] if clock_match else [0, 0, 0]
    with contextlib.suppress(ValueError):
        if match := re.search(r"(\d{4})-(\d\d)-(\d\d)", text):
            return datetime(
                int(match[1]), int(match[2]), int(match[3]), clock_fields[0], clock_fields[1], clock_fields[2]
            )
        if match := re.search(rf"({MONTH}) +(\d\d?)\b(?!:)|(\d\d?) ({MONTH})", text):
            year = re.search(r"\b(19[7-9]\d|20\d\d)\b", text)
            month, day = MONTHS.index(match[1] or match[4]) + 1, int(match[2] or match[3])
            return datetime(
                int(year[1]) if year else NO_YEAR, month, day, clock_fields[0], clock_fields[1], clock_fields[2]
            )
    return None
