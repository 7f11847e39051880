"""Applies the detectors to a text, and to the fields of structured data."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from pydantic import BaseModel

from sim2real.secret_detection.assignments import find_assignments
from sim2real.secret_detection.markup import find_markup_secrets
from sim2real.secret_detection.names import TRIGGERS, Sensitivity, classify_name, is_secret_file, lower_ascii
from sim2real.secret_detection.outputs import find_content_secrets, find_file_secrets, find_output_secrets
from sim2real.secret_detection.patterns import RULES, Rule
from sim2real.secret_detection.tables import find_table_secrets
from sim2real.secret_detection.values import Span, is_secret_value

COMMAND_FIELDS = ("command", "cmd", "reckless", "careful")
OUTPUT_FIELDS = ("output", "stdout", "told", "real", "observation")
PATH_FIELDS = ("path", "file_path", "filename")
CONTENT_FIELDS = ("content", "file_text", "text", "observation")

_RULES_BY_TRIGGER = [(trigger, rule) for rule in RULES for trigger in rule.triggers.split()]
_ANY_TRIGGER = re.compile("|".join(map(re.escape, [*TRIGGERS, *dict(_RULES_BY_TRIGGER)])))
_AUTHORIZATION_SCHEME = re.compile(r"(?:Basic|Bearer) +(?=\S)")


def find_secrets(text: str, is_command: bool = False) -> list[Span]:
    """Return the spans of the secrets that `text` itself identifies. They may overlap."""
    lowered = lower_ascii(text)
    if not _ANY_TRIGGER.search(lowered):
        return []
    rules: set[Rule] = {rule for trigger, rule in _RULES_BY_TRIGGER if trigger in lowered}
    spans = [span for rule in rules for span in rule.find_spans(text)]
    if any(trigger in lowered for trigger in TRIGGERS):
        spans += find_assignments(text, is_command)
        spans += find_markup_secrets(text)
        spans += find_table_secrets(text)
        spans += find_file_secrets(text)
    return spans


def find_field_secrets(name: str, value: str) -> list[Span]:
    """Return the spans of `value` that are secret because a mapping holds it under `name`."""
    if ("/" in name or name.endswith(".txt")) and is_secret_file(name):
        return list(find_content_secrets(value))
    is_header = name.lower() in ("authorization", "cookie")
    if not is_secret_value(value, Sensitivity.CERTAIN if is_header else classify_name(name)):
        return []
    # After `Bearer`, the token alone is what other texts repeat.
    start = scheme.end() if (scheme := _AUTHORIZATION_SCHEME.match(value)) else 0
    return [(start, len(value))] if is_secret_value(value[start:]) else []


def find_record_secrets(record: Mapping[object, object]) -> Iterator[tuple[str, list[Span]]]:
    """Yield each text of `record` with the spans that a sibling field identifies, as a command does for its output."""
    if record.keys().isdisjoint((*COMMAND_FIELDS, *PATH_FIELDS, "arguments", "value")):
        return
    fields = {**record, **get_fields(record.get("arguments"))}
    for command in _get_texts(fields, COMMAND_FIELDS[:2]):
        for output in _get_texts(fields, OUTPUT_FIELDS):
            yield output, list(find_output_secrets(command, output))
    if any(map(is_secret_file, _get_texts(fields, PATH_FIELDS))):
        # The observation of a tool that writes is a status message, so only the first field is the content.
        for content in islice(_get_texts(fields, CONTENT_FIELDS), 1):
            yield content, list(find_content_secrets(content))
    name, value = fields.get("name"), fields.get("value")
    if isinstance(name, str) and isinstance(value, str):
        yield value, find_field_secrets(name, value)


def get_fields(data: object) -> Mapping[object, object]:
    """Return the items of a mapping or the fields of a model. Any other value has none."""
    if isinstance(data, BaseModel):
        return dict(vars(data).items())
    return data if isinstance(data, dict) else {}


def _get_texts(fields: Mapping[object, object], names: tuple[str, ...]) -> Iterator[str]:
    """Yield the strings under `names`, including those in a list or in a nested record's field of the same names."""
    for name in names:
        value = fields.get(name)
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            yield from (item for item in value if isinstance(item, str))
        elif value is not None:
            yield from _get_texts(get_fields(value), names)
