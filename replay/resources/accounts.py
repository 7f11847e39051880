"""Users, groups, memberships and the sudoers files."""

import posixpath
import re
from collections.abc import Sequence

from sim2real.replay.model import base_image, tables
from sim2real.replay.model.facts import Fact, Row
from sim2real.replay.model.node import Node
from sim2real.replay.model.tracked_entity import TrackedEntity
from sim2real.replay.model.view import View
from sim2real.replay.resources.base import FailedCommand, ResourceModel, SeedDraft, build_seed_entry
from sim2real.schema.seed import NAME_PATTERN, Group, Seed, User

SUDOERS_PATH = "/etc/sudoers"
REQUIRED_SUDOERS_LINES = ("root\tALL=(ALL:ALL) ALL", "@includedir /etc/sudoers.d")
USER_ATTRIBUTES = ("uid", "group", "full_name", "home", "shell", "locked")


def is_valid_name(name: str) -> bool:
    """Return whether a seed accepts `name` for a user or group."""
    return re.fullmatch(NAME_PATTERN, name) is not None


class Accounts(ResourceModel):
    row_types = (tables.USERS, tables.GROUPS, tables.MEMBERS, tables.OWN_GROUPS)
    seed_order = 30

    def record_assumptions(self, seeded_nodes: Sequence[Node]) -> None:
        """Keep sudo working, and assume a primary group for each user of which only the GID is known."""
        for node in seeded_nodes:
            if (node.initial_path or "").startswith(SUDOERS_PATH):
                # sudo fails if any of its files has a line that is neither a rule nor a comment.
                node.original_blob.is_program = True
                if self.replaces_image_file(node):
                    node.original_blob.observe_view(View(REQUIRED_SUDOERS_LINES, part="some", is_exact=False))
        for name, row in self._list_seeded_users():
            if group_name := self._find_group_by_gid(name, row):
                self.state.groups[group_name].assume_attribute("gid", row.get_initial_value("gid"))
                self.state.groups[group_name].assume_attribute("exists", True)

    def replaces_image_file(self, node: Node) -> bool:
        return node.initial_path == SUDOERS_PATH and bool(node.original_blob.observations)

    @classmethod
    def build_repair(cls, failure: FailedCommand) -> Fact | None:
        error = failure.error
        if not error.subject or error.kind not in ("no_user", "no_group"):
            return None
        return Row(tables.USERS if error.kind == "no_user" else tables.GROUPS, error.subject)

    def contribute_to_seed(self, draft: SeedDraft) -> None:
        self._add_users(draft)
        self._set_home_directories(draft.seed)
        self._add_groups(draft.seed)
        for key, row in self.state.members.rows.items():
            user = self.state.users.peek_row(key.partition(":")[0])
            if row.get_initial_value("exists") and user.get_initial_value("exists") is not False:
                _add_membership(draft.seed, key)
        for key in draft.access.assumed_memberships:
            _add_membership(draft.seed, key)

    def _list_seeded_users(self) -> list[tuple[str, TrackedEntity]]:
        """Return the name and row of each user, other than root, that exists before the first step."""
        return [
            (name, row)
            for name, row in self.state.users.rows.items()
            if (row.get_initial_value("exists") or name == self.state.session.user)
            and name != "root"
            and is_valid_name(name)
        ]

    def _find_group_by_gid(self, user_name: str, user: TrackedEntity) -> str | None:
        """Return the primary group of a user that has a GID but no group name. It defaults to `user_name`."""
        gid = user.get_initial_value("gid")
        if gid is None or is_valid_name(user.get_initial_value("group") or ""):
            return None
        groups = self.state.groups.rows.items()
        return next((name for name, group in groups if group.get_initial_value("gid") == gid), user_name)

    def _add_users(self, draft: SeedDraft) -> None:
        seed, rows = draft.seed, dict(self._list_seeded_users())
        if seed.user != "root" and seed.user in draft.access.non_owner_users:
            rows.setdefault(seed.user, self.state.users.peek_row(seed.user))
        for name, row in rows.items():
            has_sudo = name == seed.user and row.get_initial_value("sudo") is not False
            if user := build_seed_entry(User, row, USER_ATTRIBUTES, {"name": name, "sudo": has_sudo}):
                seed.users.append(user)
                group_name = self._find_group_by_gid(name, row)
                if group_name and group_name != name and is_valid_name(group_name):
                    user.group = group_name
        for name, row in self.state.users.rows.items():
            is_removable = name in base_image.USERS and name not in ("root", seed.user)
            if is_removable and row.get_initial_value("exists") is False:
                seed.absent.users.append(name)

    def _set_home_directories(self, seed: Seed) -> None:
        session_home = self.state.session.home
        if seed.user != "root":
            session_user = _get_or_add_user(seed, seed.user)
            if not session_user.home and session_home != f"/home/{seed.user}":
                session_user.home = session_home
        elif session_home != "/root":
            seed.env["HOME"] = session_home
        seeded_paths = {file.path for file in seed.files}
        for user in seed.users:
            home = user.home or f"/home/{user.name}"
            user.create_home = home in seeded_paths or not (
                self._is_shown_absent(home) or user.name in base_image.USERS
            )
            if not user.create_home and seed.cwd == home:
                seed.cwd = "/"

    def _is_shown_absent(self, path: str) -> bool:
        """Return whether a step shows that `path` is initially absent, or a complete listing omits it."""
        node = self._peek_initial_node(path)
        if node.get_attribute("exists"):
            return node.get_initial_value("exists") is False
        return self.state.tree.find_excluding_constraint(node, listed_only=True) is not None

    def _peek_initial_node(self, path: str) -> Node:
        """Return the node that was initially at `path`, or a blank node that is not added to the tree."""
        if node := self.state.tree.initial_nodes.get(path):
            return node
        directory, name = posixpath.split("/" + path.strip("/"))
        parent = self._peek_initial_node(directory)
        return parent.children.get(name) or Node(self.state.context, parent, name, None)

    def _add_groups(self, seed: Seed) -> None:
        for name, row in self.state.groups.rows.items():
            exists = row.get_initial_value("exists")
            if exists and (group := build_seed_entry(Group, row, ["gid"], {"name": name})):
                seed.groups.append(group)
            elif exists is False and name in base_image.GROUPS:
                seed.absent.groups.append(name)


def _get_or_add_user(seed: Seed, name: str) -> User:
    user = next((user for user in seed.users if user.name == name), None)
    if user is None:
        user = User(name=name, sudo=name == seed.user != "root")
        seed.users.append(user)
    return user


def _add_membership(seed: Seed, key: str) -> None:
    """Add the membership `key`, of the form `user:group`, unless either name is invalid."""
    user_name, _, group_name = key.partition(":")
    if is_valid_name(user_name) and is_valid_name(group_name):
        _get_or_add_user(seed, user_name).groups.append(group_name)
