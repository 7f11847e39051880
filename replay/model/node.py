"""A node of the file tree, and the constraints that steps attach to it."""

import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sim2real.replay.model import base_image, modes
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.limits import MAX_DEPTH, LimitExceededError
from sim2real.replay.model.measurement import Measurement
from sim2real.replay.model.selection import Selection
from sim2real.replay.model.tracked_entity import AttributeValue, TrackedEntity

DIGESTS = ("md5sum", "sha1sum", "sha256sum", "sha512sum")
EMPTY_DIGESTS = ("d41d8cd98f00b204", "da39a3ee5e6b4b0d", "e3b0c44298fc1c14", "cf83e1357eefb8bd")
APPARENT_SIZE = "apparent size"
"""The attribute for the total length of a node and its descendants, as `du -b` prints it."""
CONTENT_ATTRIBUTES = frozenset({"size", "words", *DIGESTS})


@dataclass
class SelectionConstraint:
    """A step's observation of, or action on, a selection. It also applies to matching files discovered later."""

    selection: Selection
    step: int
    event_index: int
    is_certain: bool
    action: Callable[[Node], None] | None = None
    """Applied to each file discovered later. None if none can exist, after a complete listing or a deletion."""
    is_deletion: bool = False
    placeholders: list[Node] | None = None
    """The placeholders for files that were counted but not named."""

    def covers_node(self, node: Node, relative_path: str) -> bool | None:
        """Return whether the selection includes `node`, or None if unknown.

        `relative_path` is the path of `node` from the directory that stores the constraint, which may have moved.
        """
        return self.selection.matches_path(self.selection.base.rstrip("/") + relative_path or "/", node)


@dataclass
class PendingCopy:
    """A copy or move into a directory from `source`, whose entries are only partly known."""

    source: Node
    accepts_name: Callable[[str], bool]
    event_index: int
    is_likely: bool
    """A file discovered in the directory later is more likely to come from `source` than to have been there."""
    is_move: bool = False


class AccessConstraint(NamedTuple):
    """An access that a user was allowed or denied. `access` is any of `rwx`, or `o` for an owner-only operation."""

    user: str
    access: str
    is_allowed: bool
    step: int
    is_certain: bool


class TimeRank(NamedTuple):
    """A file's position in a listing sorted by time, and the event index and write count at that listing."""

    position: int
    event_index: int
    write_count: int


class Node(TrackedEntity):
    """A path in the file tree, whether or not a file exists there.

    Its attributes are `exists`, `kind`, `mode`, `owner`, `group`, `mtime`, `age`, `target` and `usage`.
    `CONTENT_ATTRIBUTES` are stored on `blob`.
    """

    def __init__(self, context: InferenceContext, parent: Node | None, name: str, initial_path: str | None) -> None:
        path = f"{parent.path.rstrip('/')}/{name}" if parent else name
        super().__init__(context, path, is_created=initial_path is None)
        self.parent, self.name = parent, name
        _check_depth(path)
        self.initial_path = initial_path
        """Its path before the first step, or None if a step created it."""
        self.children: dict[str, Node] = {}
        self.former_children: dict[str, Node] = {}
        """The first node that each name had here, if it has since been moved or deleted."""
        self.original_blob = self.blob = Blob(context, path)
        self.constraints: list[SelectionConstraint] = []
        self.pending_copies: list[PendingCopy] = []
        self.access_constraints: list[AccessConstraint] = []
        self.avoided_values: list[tuple[str, Any]] = []
        """(attribute, value) pairs that the seed should avoid, so that a write of that value has an effect."""
        self.possible_deletion: Selection | None = None
        """A deleted selection that may include it, depending on attributes that are not yet known."""
        self.unmatched_constraints: list[SelectionConstraint] = []
        """Complete listings that omitted it, so it must fail one of the tests of each."""
        self.copy_source: Node | None = None
        """The node that it is a copy of."""
        self.last_chmod_spec: str | None = None
        """The last symbolic chmod, where the mode that it started from is not known."""
        self.copied_attributes: tuple[str, ...] = ("kind",)
        """The attributes that it inherits from `copy_source`."""
        self.created_by: str | None = None
        """The user who created it, unless it already existed. Reset to None when a step sets its owner."""
        self.file_count = 1
        """The number of files it represents. Over 1 only for a placeholder, whose path contains `{n}`."""
        self.is_placeholder = False
        self.is_seeded = False
        """A given seed names it."""
        self.is_executed = False
        self.is_read_whole = False
        """A command reads every byte below it."""
        self.has_acl = False
        """A listing marks it with `+`, so its mode does not decide who has access."""
        self.may_be_sparse = False
        self.measurement: Measurement | None = None
        self.previous_measurement: Measurement | None = None
        self.touch_event_index = -1
        """The event index of the last write that set its modification time to the current time."""
        self.time_rank: TimeRank | None = None
        self.invalidation_index = -1

    @property
    def path(self) -> str:
        return self.label

    @property
    def is_present(self) -> bool:
        entry = self.current_values.get("exists") or self.initial_values.get("exists")
        return entry is not None and entry.value is True and self.file_count > 0

    @property
    def is_dir(self) -> bool:
        return bool(self.get_value("kind") == "dir")

    @property
    def may_grow(self) -> bool:
        """Whether it is a log, or a directory of logs, that another program may append to at any time."""
        is_preexisting = self.initial_path == self.path and (
            self.get_initial_value("exists") or self.path.startswith("/var/log/")
        )
        return bool(is_preexisting) and base_image.is_log(f"{self.path}/" if self.is_dir else self.path)

    def may_change_unobserved(self, attribute: str, old: AttributeValue, new_value: Any) -> bool:
        if attribute == "mode" and old.is_written and self.get_certain_value("kind") != "file":
            # A directory inherits its parent's set-group-ID bit, and keeps it under a numeric mode.
            return bool(new_value == old.value | stat.S_ISGID)
        if attribute not in ("usage", APPARENT_SIZE):
            return False
        has_grown = new_value.low > old.value.high
        if has_grown and self.may_grow:
            return True
        if not self.measurement or not self.previous_measurement:
            return False
        measured_values = [(old.value, self.previous_measurement), (new_value, self.measurement)]
        (smaller, measurement), (larger, other) = measured_values if has_grown else reversed(measured_values)
        return bool(smaller.high + measurement.get_uncounted_size(other, is_same_path=True) >= larger.low)

    def has_determined_content(self, *, as_document: bool = False) -> bool:
        """Return whether the sandbox's copy has the text, or with `as_document` the JSON value, of the original."""
        if not self.get_certain_value("exists") or base_image.is_vital(self.path) or self.path.startswith("/var/log/"):
            return False
        is_determined = self.blob.is_document_determined() if as_document else self.blob.is_determined()
        return is_determined and self.blob.last_known_event_index > self.get_invalidation_index()

    def iter_ancestors(self) -> Iterator[Node]:
        """Yield this node and then each ancestor, up to the root."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def get_invalidation_index(self) -> int:
        """Return the event index of the last unmodelled write to this node, an ancestor or the whole machine."""
        latest_index, node = max(self.context.last_invalidation_index, self.invalidation_index), self.parent
        while node:
            if node.invalidation_index > latest_index:
                latest_index = node.invalidation_index
            node = node.parent
        return latest_index

    def get_attribute(self, attribute: str) -> AttributeValue | None:
        entity = self.blob if attribute in CONTENT_ATTRIBUTES else self
        return entity.current_values.get(attribute) or entity.initial_values.get(attribute)

    def observe_attribute(self, attribute: str, value: Any) -> bool:
        """Record an observation on this node or its blob, and on `copy_source` if the attribute is inherited.

        Return whether `value` agrees with the known value.
        """
        if (
            self.copy_source
            and attribute in self.copied_attributes
            and self.get_value(attribute) is None
            and attribute not in self.copy_source.current_values
        ):
            self.copy_source.assume_attribute(attribute, value)
        if attribute == "mode" and self.last_chmod_spec and self.get_value("mode") is None:
            self._infer_mode_before_chmod(self.last_chmod_spec, value)
        if attribute not in CONTENT_ATTRIBUTES:
            return super().observe_attribute(attribute, value)
        self.blob.label = self.path
        self.blob.may_grow |= self.may_grow
        old = self.blob.get_attribute(attribute)
        with self.context.record_as_assumed(old is not None and old.event_index < self.get_invalidation_index()):
            return self.blob.observe_attribute(attribute, value)

    def _infer_mode_before_chmod(self, spec: str, mode: int) -> None:
        """Assume an initial mode that `chmod spec` turns into `mode`, or record a contradiction if there is none."""
        written = self.current_values["mode"]
        if (
            modes.apply_mode_spec(spec, mode, is_dir=self.is_dir) not in (mode, None)
            and not written.is_assumed
            and written.event_index > self.get_invalidation_index()
        ):
            message = f"{self.path} cannot have mode {mode:o} after chmod {spec}"
            self.context.record_conflict(Rule.ATTRIBUTE, written.steps, message, subject=self.path)
        elif "mode" not in self.initial_values and not self.is_created:
            candidates = (mode ^ (1 << bit) for bit in range(12))
            initial_mode = next(
                (
                    candidate
                    for candidate in candidates
                    if modes.apply_mode_spec(spec, candidate, is_dir=self.is_dir) == mode
                ),
                mode,
            )
            self.initial_values["mode"] = AttributeValue(initial_mode, (self.context.step,), 0, is_assumed=True)

    def check_access(self, user: str, access: str) -> None:
        """Record a contradiction if the mode and owner deny `access` to `user`, regardless of the user's groups."""
        mode, owner = self.get_certain_value("mode"), self.get_certain_value("owner")
        if mode is None or self.get_value("kind") == "link" or self.has_acl:
            return
        is_denied = "x" in access and self.get_certain_value("kind") == "file" and not mode & modes.BITS["x"]
        # Initial permissions are left to `AccessSolver`, because a violation may instead identify the user.
        if user != "root" and {"mode", "owner"} & self.current_values.keys():
            classes = [] if owner == user else [modes.GROUP, modes.OTHERS]
            if owner in (user, None):
                classes.append(modes.OWNER)
            is_denied |= not any(modes.allows_access(mode, class_mask, access) for class_mask in classes)
        if is_denied:
            evidence_steps = {
                step for name in ("mode", "owner") if (entry := self.get_attribute(name)) for step in entry.steps
            }
            message = f"{self.path} has mode {mode:03o}, which does not let {user} do that"
            self.context.record_conflict(Rule.PRECONDITION, evidence_steps, message, subject=self.path)

    def iter_tree(self, depth: float = float("inf")) -> Iterator[Node]:
        """Yield this node and its present descendants down to `depth` levels, parents first."""
        yield self
        if depth <= 0:
            return
        for child in list(self.children.values()):
            if not child.is_present:
                continue
            if child.children:
                yield from child.iter_tree(depth - 1)
            else:
                yield child

    def move_to(self, parent: Node, name: str) -> None:
        """Attach this node to `parent` as `name`, and update the paths of its descendants."""
        self.parent, self.name = parent, name
        self.label = f"{parent.path.rstrip('/')}/{name}"
        _check_depth(self.label)
        parent.children[name] = self
        for child in self.children.values():
            child.move_to(self, child.name)


def _check_depth(path: str) -> None:
    if path.count("/") > MAX_DEPTH:
        raise LimitExceededError(f"a path is more than {MAX_DEPTH} levels deep")
