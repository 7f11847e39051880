"""Seeds users, groups and home directories, and reports changes to them."""

from __future__ import annotations

import os

from .. import TYPE_CHECKING
from ..accounts import (
    FULL_NAME,
    HOME,
    ID,
    MEMBERS,
    PRIMARY_GID,
    SHELL,
    AccountDatabase,
    has_changed_accounts,
    list_members,
    read_table,
)
from ..effects import Effect, create_effect
from ..machine import Machine
from ..seeding.context import SeedContext
from ..system import read_text, write_file
from ..tree import FileChange
from .base import Resource

if TYPE_CHECKING:
    from sim2real.schema.seed import User

AccountRows = dict[str, list[str]]
# These contain the few files of the image that root does not own.
_NON_ROOT_FILE_DIRECTORIES = ("/etc", "/var", "/run", "/home", "/usr/bin", "/usr/sbin", "/usr/local")


class AccountResource(Resource):
    """Users and groups."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._accounts = AccountDatabase()

    def seed(self, context: SeedContext) -> None:
        with context.catch_errors("users and groups"):
            _AccountBuilder(context).create_accounts()

    def record_baseline(self, context: SeedContext) -> None:
        self._accounts = AccountDatabase()

    def derive_effects(self, changes: list[FileChange]) -> list[Effect]:
        if not has_changed_accounts(changes):
            return []
        old, new = self._accounts, AccountDatabase()
        self._accounts = new
        old_users, new_users = old.users.keys(), new.users.keys()
        # A user's private group is created and deleted with the user, which is not a change of membership.
        private_memberships = {f"{name}:{name}" for name in old_users ^ new_users}
        old_memberships = old.list_memberships() - private_memberships
        new_memberships = new.list_memberships() - private_memberships
        return [
            *(create_effect("user_added", name) for name in sorted(new_users - old_users)),
            *(create_effect("user_removed", name) for name in sorted(old_users - new_users)),
            *(create_effect("group_joined", membership) for membership in sorted(new_memberships - old_memberships)),
            *(create_effect("group_left", membership) for membership in sorted(old_memberships - new_memberships)),
        ]


class _AccountBuilder:
    """Edits the rows of `context.accounts` to match the seed."""

    def __init__(self, context: SeedContext) -> None:
        seed = context.seed
        self._context, self._seed = context, seed
        self._users, self._groups = context.accounts.users, context.accounts.groups
        self._seeded_users = {user.name: user for user in seed.users}
        self._seeded_uids = {user.name: user.uid for user in seed.users if user.uid is not None}
        self._seeded_gids = {group.name: group.gid for group in seed.groups if group.gid is not None}

    def create_accounts(self) -> None:
        """Create every user and group that the seed refers to, and write the account files."""
        self._remove_absent_accounts()
        self._apply_seeded_ids()
        for name in self._list_required_users():
            self._ensure_user(name)
        file_groups = [file.group for file in self._seed.files if file.group]
        for name in [group.name for group in self._seed.groups] + file_groups:
            self._ensure_group(name)
        for user in self._seed.users:
            self._add_memberships(user)
        _write_account_files(self._context, self._seeded_users)

    def _remove_absent_accounts(self) -> None:
        for name in self._seed.absent.users:
            _remove_user(self._context, name)
        for name in self._seed.absent.groups:
            if name != "root":
                self._groups.pop(name, None)

    def _apply_seeded_ids(self) -> None:
        """Renumber the image's accounts, and their files, so that each seeded id belongs to its seeded name."""
        new_uids = _reassign_ids(self._context, self._users, self._seeded_uids)
        new_gids = _reassign_ids(self._context, self._groups, self._seeded_gids)
        for row in self._users.values():
            row[PRIMARY_GID] = str(new_gids.get(int(row[PRIMARY_GID]), row[PRIMARY_GID]))
        if new_uids or new_gids:
            _renumber_files(new_uids, new_gids)

    def _list_required_users(self) -> list[str]:
        """Return every user name in the seed, in the order in which uids are allocated."""
        seed = self._seed
        names = [seed.user, *self._seeded_users, *(file.owner for file in seed.files if file.owner)]
        names += [repository.owner for repository in seed.repositories if repository.owner]
        names += [process.user for process in seed.processes] + [crontab.user for crontab in seed.crontabs]
        return list(dict.fromkeys(names))

    def _ensure_user(self, name: str) -> None:
        """Create the user `name` if it is missing, and apply its seeded fields."""
        user, is_new = self._seeded_users.get(name), name not in self._users
        if is_new:
            uid = self._seeded_uids.get(name, _find_free_id(self._list_used_uids()))
            gid = self._ensure_group(user.group if user and user.group else name, uid)[ID]
            self._users[name] = [name, "x", str(uid), gid, "", f"/home/{name}", "/bin/bash"]
        if user:
            _apply_user_fields(self._users[name], user)
            if user.group:
                self._users[name][PRIMARY_GID] = self._ensure_group(user.group)[ID]
        self._ensure_home(name, user, is_new)

    def _ensure_home(self, name: str, user: User | None, is_new: bool) -> None:
        """Register the home directory of `name`, and create it if the seed requires it."""
        home = self._users[name][HOME]
        has_seeded_home = bool(user and user.home)
        should_create = user.create_home if user else name == self._seed.user
        if home.startswith("/home/") or (has_seeded_home and should_create and not os.path.exists(home)):
            self._context.home_owners.setdefault(home, name)
        if (is_new or has_seeded_home) and should_create:
            with self._context.catch_errors(f"the home directory {home}"):
                _create_home(self._context, name, home)

    def _ensure_group(self, name: str, preferred_gid: int | None = None) -> list[str]:
        """Return the row of the group `name`. A new group gets its seeded gid, else `preferred_gid` if that is free."""
        if name not in self._groups:
            used_gids = {int(row[ID]) for row in self._groups.values()} | set(self._seeded_gids.values())
            if preferred_gid is None or preferred_gid in used_gids:
                # Skip the uids too, so that each user's private group can have the same number as the user.
                preferred_gid = _find_free_id(used_gids | self._list_used_uids())
            self._groups[name] = [name, "x", str(self._seeded_gids.get(name, preferred_gid)), ""]
        return self._groups[name]

    def _list_used_uids(self) -> set[int]:
        return {int(row[ID]) for row in self._users.values()} | set(self._seeded_uids.values())

    def _add_memberships(self, user: User) -> None:
        for row in map(self._ensure_group, user.groups):
            if row[ID] != self._users[user.name][PRIMARY_GID]:
                row[MEMBERS] = ",".join(dict.fromkeys([*list_members(row), user.name]))


def _remove_user(context: SeedContext, name: str) -> None:
    if name == "root":
        context.add_problem("the absence of root", "a machine needs it")
    elif context.accounts.users.pop(name, None):
        for row in context.accounts.groups.values():
            row[MEMBERS] = ",".join(member for member in list_members(row) if member != name)


def _find_free_id(used_ids: set[int], start: int = 1000) -> int:
    return next(number for number in range(start, 60_000) if number not in used_ids)


def _reassign_ids(context: SeedContext, rows: AccountRows, seeded_ids: dict[str, int]) -> dict[int, int]:
    """Assign `seeded_ids` to the accounts in `rows`, and renumber others that have those ids.

    Return the new id for each old id that changed.
    """
    if seeded_ids.get("root"):
        context.add_problem(f"the id {seeded_ids.pop('root')} of root", "it is always 0")
    new_ids = {}
    for name, row in rows.items():
        old_id = int(row[ID])
        if name in seeded_ids:
            row[ID] = str(seeded_ids[name])
        elif old_id and old_id in seeded_ids.values():
            row[ID] = str(
                _find_free_id({int(other_row[ID]) for other_row in rows.values()} | set(seeded_ids.values()), 900)
            )
        if int(row[ID]) != old_id:
            new_ids[old_id] = int(row[ID])
    return new_ids


def _renumber_files(uids: dict[int, int], gids: dict[int, int]) -> None:
    """Change the owners of the image's files according to `uids` and `gids`, which map old ids to new ones."""
    for root in _NON_ROOT_FILE_DIRECTORIES:
        for directory, subdirectories, names in os.walk(root):
            for path in (f"{directory}/{name}" for name in subdirectories + names):
                status = os.lstat(path)
                if status.st_uid in uids or status.st_gid in gids:
                    os.lchown(path, uids.get(status.st_uid, -1), gids.get(status.st_gid, -1))
                    if not os.path.islink(path):
                        os.chmod(path, status.st_mode)  # chown clears the set-id bits.


def _apply_user_fields(row: list[str], user: User) -> None:
    for index, value in ((FULL_NAME, user.full_name), (HOME, user.home), (SHELL, user.shell)):
        if value:
            row[index] = value.replace(":", "_").replace("\n", "_")


def _create_home(context: SeedContext, name: str, home: str) -> None:
    """Create `home` for the user `name` with the files of /etc/skel, unless it exists."""
    if os.path.exists(home):
        return
    context.create_directory(home)
    if not os.path.isdir("/etc/skel"):
        return
    for entry in os.scandir("/etc/skel"):
        if entry.is_file():
            write_file(path := f"{home}/{entry.name}", read_text(entry.path))
            os.chown(path, *context.get_owner_ids(name))
            context.file_ages[path] = 0


def _write_account_files(context: SeedContext, seeded_users: dict[str, User]) -> None:
    """Write /etc/passwd, /etc/group, /etc/shadow and /etc/gshadow."""
    users, groups = context.accounts.users, context.accounts.groups
    image_shadow, day = read_table("/etc/shadow", 9), str(int(context.now // 86_400) - 1)
    # No password matches this hash. It makes the account look usable, so that locking it is a change.
    placeholder_hash = "$6$sandbox$" + "." * 86
    shadow = {
        name: image_shadow.get(name) or [name, placeholder_hash, day, "0", "99999", "7", "", "", ""] for name in users
    }
    for name, row in shadow.items():
        if name in seeded_users and seeded_users[name].locked:
            row[1] = "!" + row[1].lstrip("!")
        if context.has_date:
            row[2] = day
    gshadow = {name: [name, "!", "", row[MEMBERS]] for name, row in groups.items()}
    for file, rows in (("passwd", users), ("group", groups), ("shadow", shadow), ("gshadow", gshadow)):
        write_file(f"/etc/{file}", "".join(":".join(row) + "\n" for row in rows.values()))
