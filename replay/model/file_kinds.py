"""Infer whether a path is a file or a directory when no step shows its kind."""

import re

from sim2real.replay.model.node import Node

FILE_NAME = re.compile(
    r".+\.(?!d$)[A-Za-z0-9_-]+|\.(env|\w+rc|\w*profile|\w+ignore|\w+config|\w+_\w+|ht\w+|viminfo|netrc)"
    r"|[A-Z]{4,}|\w+file|syslog|messages|dmesg|[bw]tmp|lastlog|config|credentials|id_\w+|known_hosts|authorized_keys|hosts|fstab|passwd|group|shadow"
)


def infer_file_kind(node: Node) -> str:
    """Return the initial kind of `node`. If no step shows it, guess from its children, content and name."""
    kind = node.initial_values.get("kind") or (node.current_values.get("kind") if node.initial_path is None else None)
    if kind and kind.value:
        return str(kind.value)
    blob = node.original_blob if node.initial_path else node.blob
    if any(
        child.get_initial_value("exists") or child.is_present
        for child in (*node.children.values(), *node.former_children.values())
    ):
        return "dir"
    if ("kind", "file") in node.avoided_values or (node.parent and node.parent.initial_path == "/home"):
        return "dir"
    if (
        ("kind", "dir") in node.avoided_values
        or blob.initial_values
        or blob.observations
        or blob.structure
        or node.is_placeholder
        or "bin/" in node.path
    ):
        return "file"
    return "file" if FILE_NAME.fullmatch((node.initial_path or node.name).rpartition("/")[2]) else "dir"
