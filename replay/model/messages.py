"""Reasons as templates. Step indexes stay typed until `render_message` writes the text, once, for a result."""

from collections.abc import Callable
from dataclasses import dataclass
from string.templatelib import Template

MAX_QUOTED_LENGTH = 90

type Message = Template | str
type StepNamer = Callable[[int], str]
"""Returns the name of the step at an index, such as `step 3` or `the Read call before step 0`."""


@dataclass(frozen=True, slots=True)
class StepRef:
    """A reference to a step inside a `Message`."""

    index: int


def name_step(index: int) -> str:
    return f"step {index}"


def quote_line(line: str, max_length: int = MAX_QUOTED_LENGTH) -> str:
    """Return `line` as a quoted literal, truncated to `max_length` characters."""
    return repr(line if len(line) < max_length else line[: max_length - 3] + "...")


def list_step_refs(message: Message) -> list[int]:
    """Return the indexes of the steps that `message` refers to."""
    if isinstance(message, str):
        return []
    indexes = []
    for value in message.values:
        if isinstance(value, StepRef):
            indexes.append(value.index)
        elif isinstance(value, Template):
            indexes += list_step_refs(value)
    return indexes


def render_message(message: Message, step_namer: StepNamer = name_step) -> str:
    """Return `message` as text. A second reference to the same step reads "another part of that step"."""
    named_indexes: set[int] = set()

    def render_value(value: object, format_spec: str = "") -> str:
        if isinstance(value, Template):
            return "".join(
                part if isinstance(part, str) else render_value(part.value, part.format_spec) for part in value
            )
        if not isinstance(value, StepRef):
            return format(value, format_spec)
        if value.index in named_indexes:
            return "another part of that step"
        named_indexes.add(value.index)
        return step_namer(value.index)

    return render_value(message)
