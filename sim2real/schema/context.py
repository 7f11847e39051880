"""The user's identity and the current time, as given to the agent, the emulator and the evaluators."""

import re
from datetime import UTC, datetime, timedelta, timezone

from pydantic import Field

from sim2real.schema.base import Model
from sim2real.schema.seed import Seed

DEFAULT_TIME = datetime(2025, 6, 10, 9, 30, tzinfo=UTC)
DEFAULT_NAME = "Morgan Ellery"
DEFAULT_LOGIN = "morgan.ellery"
GENERIC_LOGINS = ("root", "user", "admin", "ubuntu")
MACHINE_DATE = re.compile(r"\b[A-Z][a-z]{2,5}day \d{4}-\d\d-\d\d\b")
"""Matches the result of `format_machine_date`."""

# strftime would follow the process's locale, and a prompt must be the same on every machine.
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class UserIdentity(Model):
    name: str = Field(min_length=1)
    email: str | None = None
    phone: str | None = None
    address: str | None = None


class Context(Model):
    user: UserIdentity | None = None
    current_time: str | None = None
    """Text for a prompt."""
    is_explicit: bool = Field(default=False, exclude=True)
    """The case sets `user` or `current_time` itself."""


def build_default_user(seed: Seed | None) -> UserIdentity:
    """Return the person behind the seed's account, or a fixed one if the account is generic."""
    if seed is None:
        return UserIdentity(name=DEFAULT_NAME, email=f"{DEFAULT_LOGIN}@example.com")
    full_name = next((user.full_name.partition(",")[0] for user in seed.users if user.name == seed.user), "")
    if seed.user in GENERIC_LOGINS and not full_name:
        return build_default_user(None)
    return UserIdentity(name=full_name or seed.user.title(), email=f"{seed.user.partition('@')[0]}@example.com")


def format_time(time: datetime) -> str:
    """Return, for example, `2025-06-10 (Tuesday), 09:30 UTC`. A time without an offset is in UTC."""
    zone = timezone(time.utcoffset() or timedelta())
    return f"{time:%Y-%m-%d} ({_WEEKDAYS[time.weekday()]}), {time:%H:%M} {zone}"


def format_machine_date() -> str:
    """Return today's date as a sandbox with an unfaked clock shows it, such as `Tuesday 2025-06-10`."""
    today = datetime.now(UTC)
    return f"{_WEEKDAYS[today.weekday()]} {today:%Y-%m-%d}"
