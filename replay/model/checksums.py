"""Consistency checks on checksums, and the model of a checksum file as `sha256sum -c` reads it."""

from dataclasses import dataclass, field

from sim2real.replay.model.blob import Blob
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import DIGESTS, Node
from sim2real.replay.model.tracked_entity import AttributeValue
from sim2real.replay.model.values import intersect_values


def check_equal_digests(state: MachineState) -> None:
    """Record a contradiction for two files that start with the same checksum and with different sizes."""
    first_nodes: dict[str, Node] = {}
    for node in state.tree.initial_nodes.values():
        size = _get_certain_initial(node.original_blob, "size")
        for digest in filter(None, (_get_certain_initial(node.original_blob, name) for name in DIGESTS if size)):
            other = first_nodes.setdefault(digest.value, node)
            entries = [size, digest, *(_get_certain_initial(other.original_blob, name) for name in ("size", *DIGESTS))]
            is_unchanged = (
                all(entry.event_index > state.context.last_invalidation_index for entry in entries if entry)
                and not node.may_grow
            )
            if (
                size
                and is_unchanged
                and not intersect_values(size.value, other.original_blob.get_initial_value("size"))
            ):
                steps = [step for entry in entries if entry for step in entry.steps]
                message = f"{other.initial_path} and {node.initial_path} have the same checksum but different sizes"
                state.context.step = max(steps)
                state.context.record_conflict(Rule.ATTRIBUTE, steps, message, is_unconditional=True)
                return


def _get_certain_initial(blob: Blob, attribute: str) -> AttributeValue | None:
    """Return the initial value of `attribute` with its provenance, or None if it is unknown or assumed."""
    entry = blob.initial_values.get(attribute)
    return entry if entry and not entry.is_assumed else None


@dataclass
class Checksums:
    """The content of a checksum file."""

    algorithm: str
    entries: dict[str, tuple[Blob, bool]] = field(default_factory=dict)
    """For each file name, its content and whether the listed checksum matches it."""
