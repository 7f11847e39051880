"""Converts a seed to table rows, with the source step of each attribute."""

import json
from typing import Any

from sim2real.report.text import format_count
from sim2real.schema.seed import Seed

AGE_UNITS = (("year", 365 * 86_400), ("day", 86_400), ("hour", 3600), ("minute", 60))
MAX_ROWS = 150
NAME_FIELDS = ("path", "url", "command", "name", "user")
SERVER_SECTIONS = ("postgresql", "mariadb", "redis")
SESSION_FIELDS = ("user", "cwd", "hostname", "date", "env")


def build_seed_rows(seed: Seed) -> dict[str, Any]:
    """Return `rows`, at most `MAX_ROWS` per section of `seed`, and `more`, the number omitted."""
    document: dict[str, Any] = seed.model_dump(mode="json", exclude_defaults=True) | {"user": seed.user}
    rows = [
        _build_row("session", {key: document[key] for key in (*SESSION_FIELDS, "sources") if key in document}, None)
    ]
    omitted_count = 0
    for section, entries in document.items():
        if isinstance(entries, list) and section != "programs":
            rows += [
                _build_row(section, entry, next(key for key in NAME_FIELDS if key in entry))
                for entry in entries[:MAX_ROWS]
            ]
            omitted_count += len(entries[MAX_ROWS:])
    for section in SERVER_SECTIONS:
        if section in document:
            rows.append(_build_row(section, document[section], None))
    absent_names = {f"absent {kind}": names for kind, names in document.get("absent", {}).items()}
    for section, names in (absent_names | {"programs": seed.programs}).items():
        if names:
            rows.append({"section": section, "name": "\n".join(names), "facts": []})
    return {"rows": rows, "more": omitted_count}


def _build_row(section: str, entry: dict[str, Any], name_field: str | None) -> dict[str, Any]:
    sources = entry.get("sources", {})
    facts = [
        [field, _format_value(_add_units(field, value)), sources.get(field)]
        for field, value in entry.items()
        if field not in (name_field, "sources")
    ]
    source = sources.get(name_field) or sources.get("exists")
    return {"section": section, "name": entry[name_field] if name_field else "", "source": source, "facts": facts}


def _add_units(field: str, value: Any) -> Any:
    """Return `value` with each size and age in it as text with a unit. `field` is the key of `value`."""
    if isinstance(value, list):
        return [_add_units(field, item) for item in value]
    if isinstance(value, dict):
        return {key: _add_units(key, item) for key, item in value.items()}
    if type(value) is int and field in ("size", "hole"):
        return _format_size(value)
    return _format_age(value) if type(value) is int and field == "age" else value


def _format_size(byte_count: int) -> str:
    """Return `412 bytes` or `2.1 MiB`."""
    for exponent, unit in ((4, "TiB"), (3, "GiB"), (2, "MiB"), (1, "KiB")):
        if byte_count >= 1024**exponent:
            return f"{round(byte_count / 1024**exponent, 1):g} {unit}"
    return format_count(byte_count, "byte")


def _format_age(seconds: int) -> str:
    """Return `5 minutes` or `102 days`, rounded down. A negative age is a time in the future."""
    unit, unit_seconds = next((pair for pair in AGE_UNITS if abs(seconds) >= 2 * pair[1]), ("second", 1))
    return format_count(abs(seconds) // unit_seconds, unit) + (" in the future" if seconds < 0 else "")


def _format_value(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
