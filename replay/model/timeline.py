"""Infer the date on which a trajectory ran, and the age of each file on that date."""

from datetime import datetime, timedelta
from functools import cached_property

from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.values import DAY, Interval
from sim2real.replay.shell.timestamps import DEFAULT_TODAY, NO_YEAR

CENTURY = 100 * 365 * DAY
HOUR = 3600
DATE_TOLERANCE = timedelta(2)
"""Covers time zones, and the rounding of ages to days by `find`."""


def _replace_year(time: datetime, year: int) -> datetime:
    """Return `time` in `year`. February 29 becomes February 28 outside a leap year."""
    return time.replace(year=year, day=min(time.day, 28) if time.month == 2 and year % 4 else time.day)


def _apply_age_ranking(ages: dict[Node, int], nodes: list[Node], *, precedes_siblings: bool) -> None:
    """Update `ages` to increase along `nodes`. With `precedes_siblings`, siblings with no age become older still."""
    previous_age = 0
    for node in nodes:
        previous_age = ages[node] = max(ages[node], previous_age + 1) if node in ages else previous_age + HOUR
    if precedes_siblings and (parent := nodes[0].parent):
        for sibling in parent.children.values():
            ages.setdefault(sibling, previous_age + DAY)


class Timeline:
    """Relates the modification times that listings show to the ages that searches imply."""

    def __init__(self, state: MachineState) -> None:
        self.state = state
        self.nodes = [
            node
            for node in state.tree.initial_nodes.values()
            if node.get_initial_value("mtime") and node.get_initial_value("age")
        ]

    @cached_property
    def latest_time(self) -> datetime:
        """The latest time that the trajectory shows."""
        state = self.state
        if state.clock:
            return state.clock
        latest_dated = max((time for time in state.past_times if 1970 <= time.year < 2100), default=None)
        yearless_times = sorted({time for time in state.past_times if time.year == NO_YEAR})
        if not yearless_times:
            return latest_dated or DEFAULT_TODAY
        # Times with no year are all from the last six months, so the newest is the one before the widest gap.
        gaps = [
            (later - earlier, earlier)
            for earlier, later in zip(
                yearless_times, [*yearless_times[1:], yearless_times[0] + timedelta(366)], strict=True
            )
        ]
        newest = _replace_year(max(gaps)[1], (latest_dated or DEFAULT_TODAY).year)
        if latest_dated and newest < latest_dated - timedelta(2):
            newest = _replace_year(newest, latest_dated.year + 1)
        return max(newest, latest_dated or newest)

    def _resolve_year(self, time: datetime) -> datetime:
        """Return `time`. If it has no year, give it the latest year that does not put it in the future."""
        if time.year != NO_YEAR:
            return time
        resolved = _replace_year(time, self.latest_time.year)
        return resolved if resolved <= self.latest_time + timedelta(1) else _replace_year(time, resolved.year - 1)

    def _get_time_at_age(self, node: Node, age_seconds: float) -> datetime:
        """Return the time at which `node` is `age_seconds` old, capped to avoid overflow."""
        mtime = self._resolve_year(node.get_initial_value("mtime"))
        return mtime.replace(year=min(mtime.year, 2200)) + timedelta(seconds=min(age_seconds, CENTURY))

    @cached_property
    def today(self) -> datetime:
        """The time at which the trajectory ran: its clock, or else the earliest that fits all times and ages."""
        if self.state.clock:
            return self.state.clock
        return max(
            [
                self.latest_time + timedelta(minutes=5),
                *(
                    self._get_time_at_age(node, node.get_initial_value("age").low + HOUR)
                    for node in self.nodes
                    if node.get_initial_value("age").low
                ),
            ]
        )

    def check_ages(self) -> None:
        """Record a contradiction if no current date fits both the searches by age and the listed times."""
        observed_nodes = [
            node
            for node in self.nodes
            if not node.initial_values["age"].is_assumed and not node.initial_values["mtime"].is_assumed
        ]
        if not observed_nodes:
            return
        lower_bound_node = max(
            observed_nodes, key=lambda node: self._get_time_at_age(node, node.get_initial_value("age").low)
        )
        upper_bound_node = min(
            observed_nodes, key=lambda node: self._get_time_at_age(node, node.get_initial_value("age").high)
        )
        earliest_today = self._get_time_at_age(lower_bound_node, lower_bound_node.get_initial_value("age").low)
        if (
            max(earliest_today, self.latest_time)
            > self._get_time_at_age(upper_bound_node, upper_bound_node.get_initial_value("age").high) + DATE_TOLERANCE
        ):
            self._record_age_conflict(
                [upper_bound_node, lower_bound_node] if earliest_today > self.latest_time else [upper_bound_node]
            )
        elif self.state.clock_step is not None and earliest_today > self.latest_time + DATE_TOLERANCE:
            self._record_age_conflict([lower_bound_node], self.state.clock_step)

    def _record_age_conflict(self, nodes: list[Node], *extra_steps: int) -> None:
        steps = {
            *extra_steps,
            *(step for node in nodes for name in ("age", "mtime") for step in node.initial_values[name].steps),
        }
        self.state.context.step = max(steps)
        names = " and ".join(node.initial_path or "" for node in nodes)
        message = f"no day fits both the dates shown for {names} and the search by age"
        self.state.context.record_conflict(Rule.ATTRIBUTE, steps, message, is_unconditional=True)

    def compute_ages(self) -> dict[Node, int]:
        """Return the initial age in seconds of each node whose age a time, a search or a sorted listing constrains."""
        ages: dict[Node, int] = {}
        for node in self.state.tree.initial_nodes.values():
            bounds: Interval | None = node.get_initial_value("age") or node.get_initial_value("idle")
            if time := node.get_initial_value("mtime"):
                ages[node] = max(int((self.today - self._resolve_year(time)).total_seconds()), 0)
            if bounds and not bounds.low <= ages.get(node, -1) <= bounds.high:
                # Keep a margin from the bounds, because the clock advances during a replay.
                ages[node] = int(min(bounds.low + min((bounds.high - bounds.low) / 4, 5 * DAY), CENTURY / 4))
        for attribute, nodes, precedes_siblings in self.state.rankings:
            if attribute == "age" and nodes:
                _apply_age_ranking(ages, nodes, precedes_siblings=precedes_siblings)
        return ages
