"""`jq`. Its output is a fragment of a JSON document, and the fragments are merged into the file's initial content."""

import re
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from sim2real.replay.commands.filter import Filter
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern

MAX_ITEMS = 1000
MAX_PATH_STEPS = 12
PATH_STEP = lazy_pattern(r'\[\d*\]|\.[A-Za-z_]\w*|\."[^"]*"')
ASSIGNMENT = lazy_pattern(r"(\.[\w.]+)\s*[|+-]?=[^=|]*|del\((\.[\w.]+)\)")


def _parse_json(text: str) -> Any:
    """Return the JSON value in `text`, or `text` itself if it is not JSON."""
    try:
        return from_json(text.encode(errors="replace"))  # Unlike `json`, it rejects more than 200 levels.
    except ValueError:
        return text


def _parse_values(lines: tuple[str, ...]) -> list[Any]:
    """Return the values in `lines`: one document, or else one value for each line."""
    document = _parse_json("\n".join(lines))
    return [document] if not isinstance(document, str) else [_parse_json(line) for line in lines]


class Jq(Filter):
    names = "jq"
    options_with_values = "arg argjson indent"
    error_pattern = r"parse error: "
    has_standard_options = False
    reads_documents = True

    def parse_options(self) -> None:
        del self.operands[: len(self.options.get_values("arg argjson"))]
        self.program = self.operands.pop(0).strip()[:500] if self.operands else "."
        self.is_deterministic = not re.search(r"now|env|input", self.program)

    def invert_view(self, view: View) -> View:
        values = _parse_values(view.lines) if view.document is None else [view.document]
        if not view.lines and view.document is None:
            return view.without_lines()
        for stage in reversed(
            [stage.strip() for stage in self.program.split("|")] if "|=" not in self.program else [self.program]
        ):
            values = _invert_stage(stage, values)
        is_whole_document = self.program == "." and view.is_complete and not view.filter_patterns and len(values) == 1
        return replace(
            view.without_lines(), document=values[0] if values else None, is_whole_document=is_whole_document
        )


def _invert_stage(stage: str, values: list[Any]) -> list[Any]:
    """Return inputs for which the jq filter `stage` outputs `values`, or an empty list if it is unsupported."""
    if stage in ("keys", "keys[]", "keys_unsorted"):
        names = values[0] if values and isinstance(values[0], list) else values
        return [dict.fromkeys(map(str, names))]
    max_length = MAX_ITEMS if len(values) < 100 else 10
    if stage == "length":
        return [[None] * min(value, max_length) for value in values if isinstance(value, int)]
    if ASSIGNMENT.fullmatch(stage):
        return values
    if match := re.fullmatch(r"select\(\.(\w+)\s*==\s*(.+)\)", stage):
        return [{**value, match[1]: _parse_json(match[2])} for value in values if isinstance(value, dict)]
    steps = PATH_STEP.findall(stage)
    if len(steps) > MAX_PATH_STEPS or "".join(steps).lstrip(".") != re.sub(r"\.(?=\[)", "", stage).lstrip("."):
        return []
    for step in reversed(steps):
        if step == "[]":
            values = [values]
        elif step[0] == ".":
            values = [{step[1:].strip('"'): value} for value in values]
        else:
            values = [[None] * min(int(step[1:-1][:6]), max_length) + [value] for value in values]
    return values
