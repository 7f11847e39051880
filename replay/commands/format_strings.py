"""Parse the lines that `find -printf` and `stat -c` print from a format string."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from sim2real.replay.model import modes
from sim2real.replay.model.values import SIZE_PATTERN, parse_size_interval
from sim2real.replay.shell.matcher import Matcher
from sim2real.replay.shell.output_lines import unquote_name
from sim2real.replay.shell.timestamps import TIME, parse_time
from sim2real.replay.shell.words import UNKNOWN_MARKER, expand_escapes

FieldParser = Callable[[str], dict[str, Any]]
FIELDS: dict[str, tuple[str, FieldParser]] = {
    "path": (r".+?", lambda text: {"path": unquote_name(text)}),
    "name": (r"[^/]+?", lambda text: {"name": text}),
    "parent": (r".*?", lambda text: {"parent": text}),
    "size": (SIZE_PATTERN, lambda text: {"size": parse_size_interval(text)}),
    "owner": (r"[\w.-]+", lambda text: {"owner": text}),
    "group": (r"[\w.-]+", lambda text: {"group": text}),
    "octal": (r"[0-7]{1,4}", lambda text: {"mode": int(text, 8)}),
    "string": (
        modes.MODE_STRING,
        lambda text: {"mode": modes.parse_mode_string(text), "kind": modes.KINDS.get(text[0])},
    ),
    "time": (rf"(?:\w{{3}} )?(?:{TIME})", lambda text: {"mtime": parse_time(text)}),
    "epoch": (r"\d{1,10}(?:\.\d+)?", lambda text: {"mtime": datetime(1970, 1, 1) + timedelta(seconds=float(text))}),
    "links": (r"\d{1,9}", lambda text: {"links": int(text)}),
    "type": (r"[a-z ]+?", lambda text: {"kind": {"d": "dir", "l": "link", "s": "link"}.get(text[0], "file")}),
    "other": (r"\S*?", lambda text: {}),
}
"""The regular expression and the parser of each kind of field."""
MAX_FIELDS = 14
MAX_LINE_LENGTH = 600


class FormatString:
    """A parser for the format `text`. `field_names` maps each directive letter to a key of `FIELDS`."""

    def __init__(self, text: str, field_names: dict[str, str]) -> None:
        text = re.sub(r"%TY-%Tm-%Td(?: %TH:%TM(?::%\.?\d?TS)?| %TT)?|%T[F+]", "%t", expand_escapes(text)).rstrip("\n\0")
        pieces = re.split(r"%[-0-9.]*(.)" if "A" in field_names else r"%[-0-9.]*([TAC].|.)", text)
        self.fields = [FIELDS[field_names.get(directive, "other")] for directive in pieces[1::2]]
        literals = [re.sub(r"(\\?\s)+", r"\\s+", re.escape(piece)) for piece in pieces[::2]]
        groups = [f"({pattern}|{UNKNOWN_MARKER})" for pattern, _ in self.fields]
        source = "".join(literal + group for literal, group in zip(literals, [*groups, ""], strict=True))
        self.expression = Matcher(source if len(groups) <= MAX_FIELDS and "\n" not in text else r"(?!)")

    def parse_line(self, line: str) -> dict[str, Any] | None:
        """Return the file attributes in `line`, or None if it does not match the format."""
        if len(line) > MAX_LINE_LENGTH or not (match := self.expression.fullmatch(line.strip())):
            return None
        pairs = zip(self.fields, match.groups(), strict=True)
        return {
            key: value for (_, parse), text in pairs if text != UNKNOWN_MARKER for key, value in parse(text).items()
        }
