"""Check a listed modification time against the one that a step set, showed earlier or implied by writing."""

from datetime import datetime, timedelta

from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.messages import StepRef
from sim2real.replay.model.node import Node
from sim2real.replay.shell.timestamps import NO_YEAR

TOLERANCE = timedelta(days=2)
"""Covers time zones, formats that show no time of day, and a session that runs past midnight."""


def check_modification_time(state: MachineState, node: Node, listed_time: datetime) -> None:
    """Record a contradiction if the regular file `node` cannot have been modified at `listed_time`."""
    mtime = node.get_attribute("mtime")
    if (
        not mtime
        or mtime.is_assumed
        or mtime.event_index < node.get_invalidation_index()
        or node.is_dir
        or node.may_grow
    ):
        return
    expected_time, steps = mtime.value, mtime.steps
    if expected_time is None and node.touch_event_index == mtime.event_index and state.clock_step is not None:
        expected_time, steps = state.clock, (*steps, state.clock_step)
    if expected_time is None or node.get_value("kind") != "file":
        return
    # Time zones differ by whole quarters of an hour. A listing with no time of day parses as midnight.
    is_set_exactly = mtime.is_written and mtime.value is not None and (listed_time.hour, listed_time.minute) != (0, 0)
    has_other_minute = is_set_exactly and (expected_time.minute - listed_time.minute) % 15 != 0
    if _is_same_day(expected_time, listed_time) and not has_other_minute:
        return
    earlier = t"{_format_time(expected_time)} {'after' if mtime.is_written else 'in'} {StepRef(mtime.steps[-1])}"
    later = t"{_format_time(listed_time)} in {state.context.step_ref}"
    message = t"{node.path} has modification time {earlier} but {later}"
    state.context.record_conflict(Rule.ATTRIBUTE, steps, message, subject=node.path, is_unconditional=True)


def _format_time(time: datetime) -> str:
    return f"{time:%b %d %H:%M}" if time.year == NO_YEAR else f"{time:%Y-%m-%d %H:%M}"


def _is_same_day(first: datetime, second: datetime) -> bool:
    if NO_YEAR not in (first.year, second.year):
        return abs(first - second) <= TOLERANCE
    distance = abs(first.replace(year=NO_YEAR) - second.replace(year=NO_YEAR))
    return min(distance, timedelta(days=366) - distance) <= TOLERANCE
