"""The order of modification times that `ls -t` showed, for as long as no step can have changed it."""

from collections.abc import Sequence

from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node, TimeRank


def record_time_order(state: MachineState, nodes: Sequence[Node]) -> None:
    """Record that `nodes` are in order, newest first. An assumed order is not recorded."""
    if state.context.is_certain:
        event_index = state.context.next_event_index()
        for index, node in enumerate(nodes):
            node.time_rank = TimeRank(index, event_index, state.write_count)


def sort_by_shown_time(state: MachineState, nodes: Sequence[Node]) -> list[Node] | None:
    """Return `nodes` newest first, or None unless one listing showed them all and nothing has been written since."""
    ranked = [(node.time_rank, node) for node in nodes if node.time_rank and not node.may_grow]
    is_current = all(
        rank.write_count == state.write_count and rank.event_index > node.get_invalidation_index()
        for rank, node in ranked
    )
    if len(ranked) < len(nodes) or not is_current or len({rank.event_index for rank, _ in ranked}) != 1:
        return None
    return [node for _, node in sorted(ranked, key=lambda pair: pair[0].position)]
