"""Choose owners and modes that permit each access that succeeded and deny each access that failed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from sim2real.replay.model import base_image, modes
from sim2real.replay.model.file_kinds import infer_file_kind
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import AccessConstraint, Node
from sim2real.schema.seed import NAME_PATTERN

CERTAIN_VIOLATION_COST = 10
ASSUMED_VIOLATION_COST = 2
"""The costs of an unmet access constraint, relative to 1 for a write that changes nothing."""


@dataclass(frozen=True)
class Permissions:
    """The initial owner, group and mode chosen for a node, with the access constraints that they violate."""

    owner: str
    group: str
    mode: int
    unmet_constraints: tuple[AccessConstraint, ...] = ()
    is_fixed: bool = False
    """The trajectory or the base image determines the owner and the mode."""


def _get_default_mode(node: Node) -> int:
    """Return the mode that a file or directory at the initial path of `node` typically has."""
    path = node.initial_path or "/"
    if path in base_image.WORLD_WRITABLE:
        return 0o1777
    mode = 0o755 if infer_file_kind(node) == "dir" or node.is_executed or "bin/" in path else 0o644
    return mode & 0o700 if path in base_image.PRIVATE else mode


def _list_candidate_modes(node: Node, *, is_system_path: bool) -> list[int]:
    """Return the possible initial modes of `node`, most likely first."""
    if (observed_mode := node.get_initial_value("mode")) is not None:
        return [observed_mode]
    path, default = node.initial_path or "/", _get_default_mode(node)
    if path in base_image.DIRECTORIES or base_image.is_vital(path):
        return [default]
    variants = [default & 0o700, default & 0o555, default | 0o755, default & 0o750, default | 0o666, 0o777]
    return [default, *(mode for mode in (*variants, default & 0o644) if not (is_system_path and mode & 0o022))]


def _has_observed_permissions(node: Node) -> bool:
    """Return whether steps show every initial attribute that the access constraints of `node` depend on."""
    owner, mode = node.initial_values.get("owner"), node.initial_values.get("mode")
    if owner is None or owner.is_assumed:
        return False
    if mode is not None and not mode.is_assumed:
        return True
    # Owner-only operations do not depend on the mode.
    return bool(owner.value) and all(constraint.access == "o" for constraint in node.access_constraints)


class AccessSolver:
    """Chooses the initial `Permissions` of each node from its observed attributes and access constraints."""

    def __init__(self, state: MachineState) -> None:
        self.state = state
        self.permissions_by_node: dict[Node, Permissions] = {}
        self.non_owner_users: set[str] = set()
        """The users whose access was tested against the group or other bits of a mode."""
        self.assumed_memberships: set[str] = set()
        """The `user:group` memberships that are assumed, because only the group's bits permit an access."""

    def iter_blocking_owners(self) -> Iterator[str]:
        """Yield the owner of each node that the session's user accessed but whose permissions deny that access."""
        for node in list(self.state.tree.initial_nodes.values()):
            if node.access_constraints and any(
                constraint.is_allowed and constraint.user == self.state.session.user
                for constraint in self.get_permissions(node).unmet_constraints
            ):
                yield self.get_permissions(node).owner

    def get_permissions(self, node: Node) -> Permissions:
        """Return the permissions of `node`, choosing them on the first call."""
        if node not in self.permissions_by_node:
            self.permissions_by_node[node] = self._choose_permissions(node)
        return self.permissions_by_node[node]

    def _get_default_owner(self, node: Node) -> str:
        """Return the most likely owner of `node`, based on its path, its parent and its children."""
        path, session = node.initial_path or "/", self.state.session
        if path == session.home:
            return session.user
        if home := re.fullmatch(rf"/home/({NAME_PATTERN})", path):
            return home[1] if infer_file_kind(node) == "dir" else "root"
        parent = self.state.tree.initial_nodes.get(path.rpartition("/")[0] or "/")
        if parent is None or parent is node or path in base_image.DIRECTORIES:
            return "root"
        child_owners = (
            {child.get_initial_value("owner") for child in node.children.values()} - {None}
            if len(node.children) < 200
            else set()
        )
        parent_owner = self.get_permissions(parent).owner
        return (
            str(child_owners.pop())
            if len(child_owners) == 1 and parent_owner == "root" and not self.state.session.is_user_shown
            else parent_owner
        )

    def _choose_permissions(self, node: Node) -> Permissions:
        """Return the candidate owner and mode with the lowest cost in unmet constraints and no-op writes."""
        path, group = node.initial_path or "/", node.get_initial_value("group")
        is_system_path = base_image.is_system(path) or path in base_image.DIRECTORIES
        owners = self._list_candidate_owners(node, is_system_path=is_system_path)
        is_fixed = (is_system_path and owners[-1] == "root") or _has_observed_permissions(node)
        best: tuple[float, Permissions] | None = None
        for mode, owner in product(_list_candidate_modes(node, is_system_path=is_system_path), owners):
            unmet_constraints = tuple(
                constraint
                for constraint in node.access_constraints
                if self._allows_access(constraint, owner, group or owner, mode) != constraint.is_allowed
            )
            cost = self._count_no_op_writes(node, owner, mode) + sum(
                CERTAIN_VIOLATION_COST if constraint.is_certain else ASSUMED_VIOLATION_COST
                for constraint in unmet_constraints
            )
            if best is None or cost < best[0]:
                best = (cost, Permissions(owner, group or owner, mode, unmet_constraints, is_fixed))
            if not cost:
                break
        assert best
        return self._assume_memberships(best[1]) if group else best[1]

    def _list_candidate_owners(self, node: Node, *, is_system_path: bool) -> list[str]:
        """Return the possible initial owners of `node`, most likely first."""
        if owner := node.get_initial_value("owner"):
            return [owner]
        owners = [self._get_default_owner(node)]
        if not is_system_path or self._is_application_directory(node):
            owners += [*dict.fromkeys(constraint.user for constraint in node.access_constraints), "root"]
        if node.avoided_values:
            owners.append("daemon")
        return owners

    def _is_application_directory(self, node: Node) -> bool:
        """Return whether `node` is a directory that the base image lacks, which any user may own even under /etc."""
        path = node.initial_path or "/"
        return path not in base_image.DIRECTORIES and not base_image.is_vital(path) and infer_file_kind(node) == "dir"

    def _count_no_op_writes(self, node: Node, owner: str, mode: int) -> int:
        """Return how many of `node.avoided_values` the given `owner` and `mode` already satisfy."""
        count = 0
        for attribute, value in node.avoided_values:
            if attribute == "mode":
                count += mode == (
                    value
                    if isinstance(value, int)
                    else modes.apply_mode_spec(value, mode, is_dir=infer_file_kind(node) == "dir")
                )
            count += attribute == "owner" and value == owner
        return count

    def _allows_access(self, constraint: AccessConstraint, owner: str, group: str, mode: int) -> bool:
        """Return whether a node with `owner`, `group` and `mode` permits the access in `constraint`."""
        if constraint.user == owner:
            return modes.allows_access(mode, modes.OWNER, constraint.access)
        self.non_owner_users.add(constraint.user)
        member = self.state.members.rows.get(f"{constraint.user}:{group}")
        is_member = group in (constraint.user, self.state.users.peek_row(constraint.user).get_value("group")) or (
            member and member.get_initial_value("exists")
        )
        return "o" not in constraint.access and modes.allows_access(
            mode, modes.GROUP if is_member else modes.OTHERS, constraint.access
        )

    def _assume_memberships(self, permissions: Permissions) -> Permissions:
        """Satisfy unmet constraints by adding their users to the node's group, and return the updated `permissions`.

        This applies only if the group's bits permit the access and no step lists the user's groups.
        """
        unmet_constraints, members = [], self.state.members
        for constraint in permissions.unmet_constraints:
            row = members.peek_row(f"{constraint.user}:{permissions.group}")
            is_membership_unknown = not row.get_attribute("exists") and not any(
                listing.covers(row) for listing in members.complete_listings
            )
            if (
                constraint.is_allowed
                and is_membership_unknown
                and permissions.group != "root"
                and self._allows_access(constraint, permissions.owner, constraint.user, permissions.mode)
            ):
                self.assumed_memberships.add(f"{constraint.user}:{permissions.group}")
            else:
                unmet_constraints.append(constraint)
        return Permissions(
            permissions.owner, permissions.group, permissions.mode, tuple(unmet_constraints), permissions.is_fixed
        )
