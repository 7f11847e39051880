"""The parser for rows of `ls -l`, which `find -ls` also prints."""

import re
from typing import Any

from sim2real.replay.model import modes
from sim2real.replay.model.measurement import SINGLE_LINK
from sim2real.replay.model.values import SIZE_PATTERN, parse_size_interval
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.output_lines import unquote_name
from sim2real.replay.shell.timestamps import TIME, parse_time
from sim2real.replay.shell.words import UNKNOWN_MARKER

LONG_ROW = lazy_pattern(
    rf"\s*(?:{SIZE_PATTERN} +){{0,2}}(?P<mode>{modes.MODE_STRING}|{UNKNOWN_MARKER})(?P<mark>[.+@]?) +"
    rf"(?P<links>\d+|{UNKNOWN_MARKER}) +(?P<names>(?:\S+ +){{0,2}}?)"
    rf"(?P<size>{SIZE_PATTERN}|\d+, +\d+|{UNKNOWN_MARKER}) +"
    rf"(?P<time>{TIME}|\S*{UNKNOWN_MARKER}\S* \S+ \S+)(?: |(?=\.))(?P<name>.+)"
)
MAX_ROW_LENGTH = 1000


def parse_long_row(line: str) -> tuple[str, dict[str, Any]] | None:
    """Return the name and attributes in a line of `ls -l`, or None if `line` is not one."""
    if not (match := LONG_ROW.fullmatch(line[:MAX_ROW_LENGTH])):
        return None
    attributes: dict[str, Any] = {"mtime": parse_time(match["time"]), "has_acl": match["mark"] == "+"}
    name, owner_and_group = match["name"].strip(), match["names"].split()
    if match["mode"] != UNKNOWN_MARKER:
        attributes.update(kind=modes.KINDS.get(match["mode"][0]), mode=modes.parse_mode_string(match["mode"]))
    if len(owner_and_group) == 2:
        attributes.update(
            {
                key: value
                for key, value in zip(("owner", "group"), owner_and_group, strict=True)
                if value != UNKNOWN_MARKER and not value.isdigit()
            }
        )
    if attributes.get("kind") == "link":
        name, _, target = name.partition(" -> ")
        attributes.update(target=unquote_name(target.rstrip("*")) or None, mode=None)
    elif re.fullmatch(SIZE_PATTERN, match["size"]) and attributes.get("kind", "file") == "file":
        attributes["size"] = parse_size_interval(match["size"])
        attributes["links"] = int(match["links"][:9]) if match["links"] != UNKNOWN_MARKER else None
        attributes["measurement"] = SINGLE_LINK if match["links"] == "1" else None
    return name, attributes
