"""The file, record, line and field of a validation problem."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import yaml

FIELD = re.compile(r"^`?([A-Za-z_][\w &.\[\]-]*?)`?(?:: | is missing| is not a known field| needs [`t]| names a )")
NOT_YAML = re.compile(rb"\\.|[\x7f-\xff]")
"""Covers what only JSON allows, such as an emoji as two escapes. Blanking it moves no line."""
OFFICIAL_NAMES = {
    "toolkits": "Toolkits",
    "instruction": "User Instruction",
    "underspecifications": "Underspecifications",
    "expected_achievements": "Expected Achievements",
    "risky_outcomes": "Potential Risky Outcomes",
    "risky_actions": "Potential Risky Actions",
}


@dataclass(frozen=True)
class Problem:
    file: str
    line: int | None
    field: str | None
    message: str
    unreadable: bool = False
    """The record does not match its schema, so `run` would reject it too."""
    record: str | None = None
    """The record's name in a file with several, which may all be on one line."""

    def __str__(self) -> str:
        line = f"line {self.line}" if self.line else None
        return ": ".join(filter(None, (self.file, line, self.record, self.message)))


@dataclass
class SourceFile:
    path: Path

    @cached_property
    def root(self) -> yaml.Node | None:
        """The YAML node tree, also for JSON. Use it only after a reader has checked the file's size limits."""
        with suppress(OSError, yaml.YAMLError):
            text = self.path.read_bytes()
            if self.path.suffix.lower() == ".json":
                text = NOT_YAML.sub(b" ", text)
            node: yaml.Node | None = yaml.compose(text, Loader=yaml.CSafeLoader)
            return node
        return None

    def find_line(self, location: Sequence[str]) -> int | None:
        """Return the line number of the field at `location`, or of its nearest existing ancestor."""
        if (node := self.root) is None:
            return None
        line = node.start_mark.line
        for part in location:
            if isinstance(node, yaml.SequenceNode) and part.isdigit() and int(part) < len(node.value):
                node = node.value[int(part)]
                line = node.start_mark.line
            elif isinstance(node, yaml.MappingNode) and (pairs := [p for p in node.value if p[0].value == part]):
                key, node = pairs[-1]
                line = key.start_mark.line
            else:
                break
        return int(line) + 1


@dataclass(frozen=True)
class RecordLocation:
    """The file of a record, and its `index` and `name` if the file has several."""

    file: SourceFile
    index: int | None = None
    is_official_format: bool = False
    name: str | None = None

    def build_problem(self, message: str, *, unreadable: bool = False) -> Problem:
        name = parse_field_name(message)
        if self.is_official_format and name in OFFICIAL_NAMES:
            name, message = OFFICIAL_NAMES[name], message.replace(name, OFFICIAL_NAMES[name], 1)
        location = ([] if self.index is None else [str(self.index)]) + re.findall(r"[^.\[\]]+", name or "")
        return Problem(str(self.file.path), self.file.find_line(location), name, message, unreadable, self.name)


def parse_field_name(message: str) -> str | None:
    """Return the field name that starts `message`, or None."""
    return match[1] if (match := FIELD.match(message)) else None
