"""Reads POSIX access control lists from their extended attributes, without `getfacl`, which a command may delete."""

from __future__ import annotations

import os
import struct

from .accounts import AccountDatabase, get_name

AclEntry = tuple[str, int, int, int]
"""The prefix (`default:` or empty), tag, permission bits and numeric qualifier."""
Acl = tuple[AclEntry, ...]

_PREFIXES = {"system.posix_acl_access": "", "system.posix_acl_default": "default:"}
_HEADER_BYTES = 4
_ENTRY = struct.Struct("<HHI")
_OWNER, _NAMED_USER, _OWNING_GROUP, _NAMED_GROUP, _MASK, _OTHER = 0x1, 0x2, 0x4, 0x8, 0x10, 0x20
_TAG_NAMES = {
    _OWNER: "user",
    _NAMED_USER: "user",
    _OWNING_GROUP: "group",
    _NAMED_GROUP: "group",
    _MASK: "mask",
    _OTHER: "other",
}
_TAGS_IN_MODE = (_OWNER, _MASK, _OTHER)


def read_acl(path: str) -> Acl:
    """Return the access and default entries of `path`, except those that its mode bits already represent."""
    try:
        attributes = os.listxattr(path, follow_symlinks=False)
        values = {
            prefix: os.getxattr(path, name, follow_symlinks=False)
            for name, prefix in _PREFIXES.items()
            if name in attributes
        }
    except OSError:  # The file system has no extended attributes, or the file was just deleted.
        return ()
    return tuple(
        (prefix, tag, permissions, qualifier)
        for prefix, value in values.items()
        for tag, permissions, qualifier in _ENTRY.iter_unpack(value[_HEADER_BYTES:])
        if prefix or tag not in _TAGS_IN_MODE
    )


def format_acl(acl: Acl, accounts: AccountDatabase) -> str:
    """Return `acl` in setfacl's syntax, such as `user:bob:rw-,group::r--`."""
    return ",".join(_format_entry(entry, accounts) for entry in acl)


def _format_entry(entry: AclEntry, accounts: AccountDatabase) -> str:
    prefix, tag, permissions, qualifier = entry
    tables = {_NAMED_USER: accounts.users, _NAMED_GROUP: accounts.groups}
    name = get_name(tables[tag], qualifier) if tag in tables else ""
    letters = "".join(letter if permissions & bit else "-" for letter, bit in zip("rwx", (4, 2, 1), strict=True))
    return f"{prefix}{_TAG_NAMES[tag]}:{name}:{letters}"
