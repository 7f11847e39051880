"""Splits a seed into independently removable parts, and simplifies those parts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sim2real.schema.base import Entry
from sim2real.schema.seed import File, Seed

_ABSENT_PREFIX = "absent."
_SINGLE_VALUE_FIELDS = ("hostname", "date", "postgresql", "mariadb", "redis")
FILE_SIMPLIFICATIONS: list[dict[str, object]] = [
    {"count": 1},
    {"content": None, "format": None, "members": [], "sql": None, "tables": []},
    {"size": None},
    {"age": None},
]
"""Field updates that simplify a file. Owner and mode are kept, since they determine permissions."""


class SeedPart(NamedTuple):
    """One removable value of a seed, and the name of the field that holds it."""

    field: str
    value: Any


def split_seed(seed: Seed) -> list[SeedPart]:
    """Return the parts of `seed`, excluding the session user's account: without its entry, that user would get sudo."""
    parts = [SeedPart(name, value) for name in _SINGLE_VALUE_FIELDS if (value := getattr(seed, name))]
    parts += [SeedPart("env", pair) for pair in seed.env.items()]
    for name, values in seed:
        if isinstance(values, list):
            parts += [SeedPart(name, value) for value in values if name != "users" or value.name != seed.user]
    return parts + [SeedPart(_ABSENT_PREFIX + name, value) for name, values in seed.absent for value in values]


def build_seed(parts: Sequence[SeedPart], original: Seed) -> Seed:
    """Return a seed with `parts`, and the user and working directory of `original`."""
    session_users = [_clear_sources(user) for user in original.users if user.name == original.user]
    seed = Seed(user=original.user, cwd=original.cwd, users=session_users)
    for field, value in parts:
        if field == "env":
            seed.env[value[0]] = value[1]
        elif field in _SINGLE_VALUE_FIELDS:
            setattr(seed, field, _clear_sources(value))
        else:
            container = seed.absent if field.startswith(_ABSENT_PREFIX) else seed
            getattr(container, field.removeprefix(_ABSENT_PREFIX)).append(_clear_sources(value))
    return seed


def simplify_part(part: SeedPart, update: dict[str, object]) -> SeedPart:
    """Return `part` with the field `update` applied, if it is a file to which the update applies."""
    file = part.value
    if not isinstance(file, File) or ("count" in update and not file.count):
        return part
    return SeedPart(part.field, file.model_copy(update=update))


def _clear_sources(value: Any) -> Any:
    """Return `value` without its `sources`, which are step indices of the original trajectory."""
    return value.model_copy(update={"sources": {}}) if isinstance(value, Entry) else value


def list_target_names(part: SeedPart) -> list[str]:
    """Return the names that an effect on `part` could have as its target."""
    values = (getattr(part.value, field, None) for field in ("path", "name", "command"))
    return [name for name in values if isinstance(name, str)]
