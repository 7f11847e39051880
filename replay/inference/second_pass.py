"""Start from the files that the first pass found, so that globs and counts see those that only later steps show."""

from dataclasses import replace

from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import APPARENT_SIZE
from sim2real.replay.model.tracked_entity import TrackedEntity

RECOMPUTED_ATTRIBUTES = ("exists", "usage", APPARENT_SIZE, "counted", "empty")
"""The attributes that the second pass works out again."""


def seed_second_pass(state: MachineState, first_state: MachineState) -> None:
    """Add to `state`, as assumptions, the starting files that `first_state` is certain of."""
    replacements = first_state.tree.placeholders.replacements
    for path, node in first_state.tree.initial_nodes.items():
        existence = node.initial_values.get("exists")
        if not existence or not existence.value or existence.is_assumed or node in replacements:
            continue
        with state.context.record_as_assumed():
            new_node = state.tree.record_exists(path)
        _copy_initial_values(node, new_node)
        _copy_initial_values(node.original_blob, new_node.original_blob)
        if (lines := node.original_blob.get_lines()) is not None:
            state.future_file_lines[path] = lines
    unmatched_selections = {s for s in dict(replacements.values()) if not state.tree.list_candidates(s)}
    with state.context.record_as_assumed():
        for selection, path in replacements.values():
            if selection in unmatched_selections:
                state.tree.record_exists(path)


def _copy_initial_values(source: TrackedEntity, target: TrackedEntity) -> None:
    for name, value in source.initial_values.items():
        if name not in RECOMPUTED_ATTRIBUTES:
            target.initial_values[name] = replace(value, event_index=0)
