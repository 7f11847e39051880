"""Check that the sizes that `du` and `ls` show for a directory and its content are consistent."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from sim2real.replay.model import base_image
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.measurement import Measurement
from sim2real.replay.model.messages import StepRef
from sim2real.replay.model.node import Node
from sim2real.replay.model.tree import Tree
from sim2real.replay.model.values import Interval, format_size

RELATIVE_TOLERANCE = 1.1
USAGE_TOLERANCE_BYTES = 64 * 1024
"""Covers blocks, directory entries and rounding, because of which real sizes do not add up exactly."""
BLOCK_SIZE = 4096


@dataclass
class UsageBounds:
    """The lower and upper bounds of a node's disk usage in bytes, and the steps that show them."""

    lows: dict[Hashable, tuple[Measurement, float]] = field(default_factory=dict)
    """A lower bound for each `Measurement.run`. Those of different runs do not add up, because of hard links."""
    high: float = math.inf
    steps: set[int] = field(default_factory=set)

    @classmethod
    def for_node(cls, node: Node, low: float, high: float, steps: Iterable[int]) -> UsageBounds:
        measurement = node.measurement or Measurement(node)
        return cls({measurement.run: (measurement, low)}, high, set(steps))

    def add_bounds(self, other: UsageBounds, count: int, *, is_present: bool) -> None:
        """Add `count` times `other`. The lower bounds are added only if the node `is_present` for certain."""
        self.high += other.high * count
        self.steps |= other.steps
        if is_present:
            for run, (measurement, low) in other.lows.items():
                self.lows[run] = (measurement, low * count + (self.lows[run][1] if run in self.lows else 0))


def exceeds_with_tolerance(size: float, limit: float) -> bool:
    """Return whether `size` is over `limit` by more than rounding explains."""
    return size > limit * RELATIVE_TOLERANCE + USAGE_TOLERANCE_BYTES


def check_usage(tree: Tree, nodes: list[Node]) -> None:
    """Record a contradiction for each of `nodes` or their ancestors whose usage does not fit its content."""
    ancestors = {id(ancestor): ancestor for node in nodes for ancestor in node.iter_ancestors()}
    for node in ancestors.values():
        usage: Interval | None = node.get_certain_value("usage")
        entry = node.get_attribute("usage")
        if usage is None or usage.likely_value is None or entry is None or base_image.is_virtual(node.path):
            continue
        if usage.high < base_image.MIN_USAGE.get(node.path, 0):
            tree.context.record_impossible(Rule.ATTRIBUTE, f"{node.path} cannot hold only {usage} on a working machine")
        content = _get_content_bounds(tree, node)
        if (low := _find_excess(node, usage, content)) and not node.may_grow:
            detail = f"what it holds adds up to {format_size(low)}"
        elif exceeds_with_tolerance(usage.low, content.high):
            detail = f"all that it holds is {format_size(content.high)}"
        else:
            continue
        message = t"{node.path} is {usage} in {StepRef(entry.steps[-1])}, but {detail}"
        steps = [*entry.steps, *content.steps]
        tree.context.record_conflict(Rule.ATTRIBUTE, steps, message, subject=node.path, is_unconditional=True)
        node.write_attribute("usage")


def _find_excess(node: Node, usage: Interval, content: UsageBounds) -> float | None:
    """Return the largest lower bound of `content` that the `usage` of `node` cannot hold."""
    measurement = node.measurement or Measurement(node)
    lows = (
        low
        for other, low in content.lows.values()
        if exceeds_with_tolerance(low, usage.high + measurement.get_uncounted_size(other))
    )
    return max(lows, default=None)


def _get_file_bounds(node: Node) -> UsageBounds:
    size, entry = node.get_certain_value("size"), node.get_attribute("size")
    if size is None or entry is None or size.likely_value is None:
        return UsageBounds()
    low = 0 if entry.is_written or node.may_be_sparse or base_image.is_sparse(node.path) else size.low
    return UsageBounds.for_node(node, low, math.inf if node.may_grow else size.high + BLOCK_SIZE, entry.steps)


def _get_bounds(tree: Tree, node: Node) -> UsageBounds:
    """Return the bounds of the observed usage of `node`, or else those that follow from its content."""
    usage, entry = node.get_certain_value("usage"), node.get_attribute("usage")
    if not usage or not entry:
        return _get_content_bounds(tree, node)
    return UsageBounds.for_node(node, usage.low, usage.high, entry.steps)


def _get_content_bounds(tree: Tree, node: Node) -> UsageBounds:
    """Return the bounds that follow from the length of the file `node`, or from the entries of the directory."""
    if not node.is_dir:
        return _get_file_bounds(node)
    # A hidden file of any size may be there, unless a listing rules out those too.
    constraints = [
        tree.find_excluding_constraint(Node(tree.context, node, name, None)) for name in ("unseen", ".unseen")
    ]
    is_fully_listed = (
        all(
            constraint and constraint.is_certain and constraint.event_index > node.get_invalidation_index()
            for constraint in constraints
        )
        and not node.pending_copies
    )
    bounds = (
        UsageBounds({}, BLOCK_SIZE, {constraint.step for constraint in constraints if constraint})
        if is_fully_listed
        else UsageBounds()
    )
    for child in node.children.values():
        if child.is_present and not base_image.is_virtual(child.path):
            bounds.add_bounds(_get_bounds(tree, child), child.file_count, is_present=not child.possible_deletion)
    return bounds
