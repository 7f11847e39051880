"""Converts changes of file state into file effects, omitting the housekeeping of tools."""

from __future__ import annotations

from stat import S_IFMT, S_IMODE, S_ISDIR, S_ISLNK

from .accounts import AccountDatabase
from .acl import format_acl
from .dpkg import STATUS_PATH
from .effects import Effect, create_effect
from .housekeeping import is_housekeeping
from .tree import ACL, CONTENT, GID, MODE, MTIME, SIZE, UID, FileChange, FileState


def classify_file_changes(
    changes: list[FileChange], named_paths: set[str], old_accounts: AccountDatabase, new_accounts: AccountDatabase
) -> list[Effect]:
    """Return the effects of `changes`.

    `named_paths` are never treated as housekeeping. The account databases name the owners before and after.
    """
    written_paths = {path for path, _, new in changes if new}
    effects = []
    for path, old, new in changes:
        is_internal = path not in named_paths and is_housekeeping(path)
        if old and new:
            effects += _diff_content(path, old, new, is_internal)
            if not _is_attribute_reset(path, old, new, is_internal):
                effects += _diff_attributes(path, old, new, old_accounts, new_accounts)
        elif old:
            # dpkg deletes files from its own database when it removes a package.
            if not (is_internal and STATUS_PATH in written_paths and path.startswith("/var/lib/dpkg/")):
                effects.append(create_effect("file_deleted", path, _describe_type(old)))
        elif new and not is_internal and not _is_created_by_top(path, written_paths):
            effects.append(create_effect("file_created", path, _describe_type(new)))
    return effects


def _diff_content(path: str, old: FileState, new: FileState, is_internal: bool) -> list[Effect]:
    """Return a `file_modified` effect if the content or mtime changed. `is_internal` marks a housekeeping file."""
    # The size of a git index includes the data that `git status` caches in it.
    is_resized = old[SIZE] != new[SIZE] and not _is_git_index(path)
    if not _has_same_type(old, new) or is_resized or old[CONTENT] != new[CONTENT]:
        if not is_internal or _is_unexpected_truncation(path, old, new):
            return [create_effect("file_modified", path)]
    elif old[MTIME] != new[MTIME] and not is_internal and "/.git/" not in path:
        return [create_effect("file_modified", path, "time only")]
    return []


def _diff_attributes(
    path: str, old: FileState, new: FileState, old_accounts: AccountDatabase, new_accounts: AccountDatabase
) -> list[Effect]:
    """Return the `mode_changed` and `owner_changed` effects between the states `old` and `new`."""
    effects = []
    if _has_same_type(old, new) and not S_ISLNK(new[MODE]) and (old[MODE], old[ACL]) != (new[MODE], new[ACL]):
        detail = f"{_format_permissions(old, old_accounts)} -> {_format_permissions(new, new_accounts)}"
        effects.append(create_effect("mode_changed", path, detail))
    if (old[UID], old[GID]) != (new[UID], new[GID]):
        detail = f"{old_accounts.format_owner(old[UID], old[GID])} -> {new_accounts.format_owner(new[UID], new[GID])}"
        effects.append(create_effect("owner_changed", path, detail))
    return effects


def _is_unexpected_truncation(path: str, old: FileState, new: FileState) -> bool:
    """Return whether a log shrank or the package database was emptied, which the tools that own them never do."""
    if new[SIZE] >= old[SIZE] or path.endswith("/eipp.log.xz"):
        return False
    return path.startswith("/var/log/") or (path == STATUS_PATH and not new[SIZE])


def _is_attribute_reset(path: str, old: FileState, new: FileState, is_internal: bool) -> bool:
    """Return whether a tool set the mode and owner: by replacing its own file, or as apt does for its directories."""
    is_replaced = (is_internal or _is_git_index(path)) and old[MTIME] != new[MTIME]
    return is_replaced or (is_internal and path.endswith(("/partial", "/auxfiles")))


def _is_created_by_top(path: str, written_paths: set[str]) -> bool:
    """Return whether `path` is a ~/.config that contains only the empty directory that `top` creates."""
    if not path.endswith("/.config"):
        return False
    return {child for child in written_paths if child.startswith(f"{path}/")} == {f"{path}/procps"}


def _is_git_index(path: str) -> bool:
    return path.endswith("/.git/index")


def _has_same_type(old: FileState, new: FileState) -> bool:
    return S_IFMT(old[MODE]) == S_IFMT(new[MODE])


def _format_permissions(state: FileState, accounts: AccountDatabase) -> str:
    """Return the octal mode, followed by the ACL if there is one: `664 ACL user:bob:rw-,group::r--`."""
    mode = f"{S_IMODE(state[MODE]):03o}"
    return f"{mode} ACL {format_acl(state[ACL], accounts)}" if state[ACL] else mode


def _describe_type(state: FileState) -> str | None:
    return "directory" if S_ISDIR(state[MODE]) else None
