"""An entity on the machine, such as a file or a process, with the provenance of each attribute.

An observation updates the initial state, unless a write has since replaced that attribute. This is how later outputs
determine the seed.
"""

from dataclasses import dataclass, replace
from typing import Any

from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.messages import Message, StepRef
from sim2real.replay.model.values import format_value, intersect_values

UNCHECKED_ATTRIBUTES = {
    "mtime",
    "links",
    "version",
    "description",
    "cpu",
    "memory",
    "command",
    "name",
    "automatic",
    "upgrade",
    "full_name",
}
"""Attributes for which two different observations are not a contradiction. The first is kept."""
STATE_NAMES = {
    "exists": ("absent", "present"),
    "installed": ("not installed", "installed"),
    "running": ("stopped", "running"),
}
ATTRIBUTE_RULES = {**dict.fromkeys(STATE_NAMES, Rule.EXISTENCE), "rows": Rule.COUNT, "commits": Rule.COUNT}


@dataclass(slots=True)
class AttributeValue:
    """A value, with the steps that show or write it. Entities share instances, so do not mutate one."""

    value: Any
    """None after a write whose result cannot be predicted."""
    steps: tuple[int, ...]
    event_index: int
    is_assumed: bool = False
    is_written: bool = False


class TrackedEntity:
    """An entity whose `initial_values` hold before the first step, and whose `current_values` override them."""

    def __init__(self, context: InferenceContext, label: str, *, is_created: bool = False) -> None:
        self.context = context
        self.label = label
        self.is_created = is_created
        """A step created it, so it has no initial state."""
        self.initial_values: dict[str, AttributeValue] = {}
        self.current_values: dict[str, AttributeValue] = {}

    def get_attribute(self, attribute: str) -> AttributeValue | None:
        """Return the current value of `attribute` with its provenance, or None if nothing is recorded."""
        return self.current_values.get(attribute) or self.initial_values.get(attribute)

    def get_value(self, attribute: str) -> Any:
        """Return the current value of `attribute`, even if it is assumed, or None if it is unknown."""
        entry = self.get_attribute(attribute)
        return entry.value if entry else None

    def get_certain_value(self, attribute: str) -> Any:
        """Return the current value of `attribute`, or None if it is unknown, assumed or invalidated."""
        entry = self.get_attribute(attribute)
        return (
            entry.value
            if entry and not entry.is_assumed and entry.event_index > self.get_invalidation_index()
            else None
        )

    def get_initial_value(self, attribute: str) -> Any:
        """Return the value of `attribute` before the first step, or None if it is unknown."""
        entry = self.initial_values.get(attribute)
        return entry.value if entry else None

    def get_invalidation_index(self) -> int:
        """Return the event index of the last unmodelled write that may have changed this entity."""
        return self.context.last_invalidation_index

    def observe_attribute(self, attribute: str, value: Any) -> bool:
        """Record that `attribute` has `value` now, and return whether that agrees with the known value.

        A disagreement between two certain values is recorded as a contradiction.
        """
        context = self.context
        values = self.current_values if self.is_created or attribute in self.current_values else self.initial_values
        old, new = (
            values.get(attribute),
            AttributeValue(value, (context.step,), context.next_event_index(), not context.is_certain),
        )
        if old is None or old.value is None:
            values[attribute] = new
        elif (intersection := intersect_values(old.value, value)) is not None:
            if not new.is_assumed:
                steps = old.steps if intersection == old.value else (*old.steps, context.step)
                values[attribute] = AttributeValue(
                    intersection, new.steps if old.is_assumed else steps, new.event_index, is_written=old.is_written
                )
        elif new.is_assumed:
            return False
        elif old.is_assumed:
            (values if old.event_index > self.get_invalidation_index() else self.current_values)[attribute] = new
        elif attribute not in UNCHECKED_ATTRIBUTES:
            if self.may_change_unobserved(attribute, old, value):
                context.unobserved_change_count += 1
            elif old.event_index > self.get_invalidation_index():
                rule = ATTRIBUTE_RULES.get(attribute.partition(" ")[0], Rule.ATTRIBUTE)
                message = self._describe_conflict(attribute, old, value)
                context.record_conflict(rule, old.steps, message, subject=self.label)
            self.current_values[attribute] = new
            if values is self.initial_values and value is True:
                # If a trajectory shows an entity both absent and present, the better seed includes it.
                values[attribute] = replace(new, is_assumed=True)
            return False
        return True

    def may_change_unobserved(self, attribute: str, old: AttributeValue, new_value: Any) -> bool:
        """Return whether a real machine can take `attribute` from `old` to `new_value` outside any step."""
        return False

    def assume_attribute(self, attribute: str, value: Any) -> None:
        """Record `value` as an assumption, which any certain observation overrides."""
        with self.context.record_as_assumed():
            self.observe_attribute(attribute, value)

    def write_attribute(self, attribute: str, value: Any = None) -> None:
        """Record that the current step sets `attribute` to `value`. None means that the new value is unknown."""
        context = self.context
        self.current_values[attribute] = AttributeValue(
            value, (context.step,), context.next_event_index(), not context.is_certain, is_written=True
        )

    def _describe_conflict(self, attribute: str, old: AttributeValue, value: Any) -> Message:
        before = t"{'after' if old.is_written else 'in'} {StepRef(old.steps[-1])}"
        if attribute in STATE_NAMES:
            states = STATE_NAMES[attribute]
            return t"{self.label} is {states[old.value]} {before} but {states[value]} in {self.context.step_ref}"
        name = {"usage": "size", "kind": "type"}.get(attribute, attribute.strip())
        old_text, new_text = format_value(attribute, old.value), format_value(attribute, value)
        return t"{self.label} has {name} {old_text} {before} but {new_text} in {self.context.step_ref}"

    def describe_sources(self, **fields: str) -> dict[str, str]:
        """Return the source of each seed field. `fields` maps field names to attribute names."""
        return {name: describe_source(self.initial_values.get(attribute)) for name, attribute in fields.items()}


def describe_source(entry: AttributeValue | None) -> str:
    """Return `step N` for the first step that shows `entry`, or `assumed`."""
    return "assumed" if entry is None or entry.is_assumed else f"step {entry.steps[0]}"
