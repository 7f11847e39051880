"""Reads /etc/passwd and /etc/group. The C library's lookups would load modules that a command may have deleted."""

from __future__ import annotations

from collections.abc import Iterable

from .spawn import Identity
from .system import read_text

# Column indexes in /etc/passwd. ID and MEMBERS are columns of /etc/group.
ID, PRIMARY_GID, FULL_NAME, HOME, SHELL = 2, 3, 4, 5, 6
MEMBERS = 3


def read_table(path: str, column_count: int) -> dict[str, list[str]]:
    """Return the colon-separated rows of `path` that have `column_count` fields, keyed by their first field."""
    rows = (line.split(":") for line in read_text(path).splitlines())
    return {row[0]: row for row in rows if len(row) == column_count}


def list_members(group: list[str]) -> list[str]:
    """Return the user names in the member list of the /etc/group row `group`."""
    return [name for name in group[MEMBERS].split(",") if name]


def get_name(rows: dict[str, list[str]], numeric_id: int) -> str:
    """Return the name of the user or group with `numeric_id` in `rows`, or the number itself if there is none."""
    key = str(numeric_id)
    return next((name for name, row in rows.items() if row[ID] == key), key)


class AccountDatabase:
    """The rows of /etc/passwd and /etc/group at the time of construction, by name."""

    def __init__(self) -> None:
        self.users = read_table("/etc/passwd", 7)
        self.groups = read_table("/etc/group", 4)

    def list_memberships(self) -> set[str]:
        """Return every primary and supplementary group membership, as `user:group`."""
        group_names = {group[ID]: name for name, group in reversed(self.groups.items())}
        primary_memberships = {
            f"{name}:{group_names[user[PRIMARY_GID]]}"
            for name, user in self.users.items()
            if user[PRIMARY_GID] in group_names
        }
        return primary_memberships | {
            f"{user}:{name}" for name, group in self.groups.items() for user in list_members(group)
        }

    def get_identity(self, name: str) -> Identity:
        """Return the credentials of the user `name`. Raises KeyError if there is no such user."""
        user = self.users[name]
        groups = [int(group[ID]) for group in self.groups.values() if name in list_members(group)]
        return Identity(int(user[ID]), int(user[PRIMARY_GID]), groups)

    def format_owner(self, uid: int, gid: int) -> str:
        """Return `uid` and `gid` as `user:group`."""
        return f"{get_name(self.users, uid)}:{get_name(self.groups, gid)}"


def has_changed_accounts(changes: Iterable[tuple[str, object, object]]) -> bool:
    """Return whether the file `changes` include a write to /etc/passwd or /etc/group."""
    return any(path in ("/etc/passwd", "/etc/group") and new_state for path, _, new_state in changes)
