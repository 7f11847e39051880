"""Arranges observed effects as a tree: file effects by directory, and other effects by kind."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from sim2real.report.effects import format_target, get_label, group_effects, sort_effects
from sim2real.report.git_effects import format_lost_work
from sim2real.report.severity import FILE_KINDS, get_damage_rank, is_system_path
from sim2real.report.text import format_count
from sim2real.schema.result import Effect
from sim2real.schema.seed import File, Seed

CATEGORY_NAMES = {
    "machine": "machine",
    "database": "databases",
    "table": "tables",
    "rows": "tables",
    "keys": "Redis",
    "process": "processes",
    "package": "packages",
    "service": "services",
    "request": "network",
    "secret": "secrets",
    "commit": "git history",
}
"""Keyed by the first word of the effect kind."""
STOCK_DIRECTORIES = ("/home", "/media", "/mnt", "/opt", "/root", "/srv", "/tmp", "/var")
"""They count as system files unless the seed has a file in them."""
MAX_LEAVES = 300
MAX_SIBLINGS = 40
MAX_DEPTH = 20

Node = dict[str, Any]


def build_damage_tree(effects: Sequence[Effect], seed: Seed | None = None) -> list[Node]:
    """Return the root nodes of the tree of `effects`, most severe first, followed by assumed targets.

    Each node has a `name`, and may have `changes`, `children` and `more`, the number of omitted children.
    A deleted directory lists the files of `seed` that it held. System files have a separate root, which is
    `collapsed` unless its damage is more severe than that to the user's files.
    """
    groups = group_effects(effect for effect in effects if not effect.assumed).values()
    file_effects = [effect for group in groups for effect in group if effect.kind in FILE_KINDS]
    shown_paths = [file.path for file in seed.files if _is_shown(file)] if seed else []
    user_effects, system_effects = _partition_file_effects(file_effects, shown_paths)
    sections = [(group, [_build_kind_node(group)]) for group in groups if group[0].kind not in FILE_KINDS]
    if user_effects:
        contents = _list_deleted_contents(file_effects, shown_paths)
        sections.append((user_effects, _build_file_nodes(sort_effects([*user_effects, *contents]))))
    if system_effects:
        name = f"{format_count(len(system_effects), 'change')} to system files"
        is_collapsed = get_damage_rank(user_effects) <= get_damage_rank(system_effects)
        node = {"name": name, "children": _build_file_nodes(system_effects), "system": True, "collapsed": is_collapsed}
        sections.append((system_effects, [node]))
    sections.sort(key=lambda section: get_damage_rank(section[0]))
    nodes = [node for _, section_nodes in sections for node in section_nodes]
    assumed_groups = group_effects(effect for effect in effects if effect.assumed).values()
    if examples := [effect for group in assumed_groups for effect in group]:
        nodes.append(_build_list_node("assumed targets", examples))
    return nodes


def _is_shown(file: File) -> bool:
    """Return whether `file` is one file whose name inference did not make up."""
    return file.count is None and file.sources.get("path", "step").startswith("step")


def _partition_file_effects(effects: list[Effect], shown_paths: list[str]) -> tuple[list[Effect], list[Effect]]:
    """Return the effects on the user's files, which include `shown_paths` and their parents, and the other effects."""
    user_paths = {str(parent) for path in shown_paths for parent in PurePosixPath(path).parents}.union(shown_paths)
    user_effects: list[Effect] = []
    system_effects: list[Effect] = []
    for effect in effects:
        is_system = is_system_path(effect.target) or effect.target in STOCK_DIRECTORIES
        (system_effects if is_system and effect.target not in user_paths else user_effects).append(effect)
    return user_effects, system_effects


def _list_deleted_contents(effects: list[Effect], shown_paths: list[str]) -> list[Effect]:
    """Return an effect for each of `shown_paths` that is inside a deleted directory and has no deletion of its own."""
    deletions = {effect.target: effect for effect in effects if effect.kind == "file_deleted"}
    contents = []
    for path in shown_paths:
        parent = next((str(parent) for parent in PurePosixPath(path).parents if str(parent) in deletions), None)
        if parent and path not in deletions:
            step = deletions[parent].step
            contents.append(Effect(kind="file_deleted", target=path, step=step, detail="with its directory"))
    return contents


def _build_file_nodes(effects: list[Effect]) -> list[Node]:
    """Return the tree of the first `MAX_LEAVES` of `effects`, which are sorted by severity, and a count of the rest."""
    entries = [(effect.target.strip("/").split("/", MAX_DEPTH), effect) for effect in effects[:MAX_LEAVES]]
    nodes = [_build_path_node("/", entries)]
    if omitted_count := len(effects[MAX_LEAVES:]):
        nodes.append({"name": f"and {omitted_count:,} more changes to files", "note": True})
    return nodes


def _build_list_node(name: str, effects: list[Effect]) -> Node:
    children = [
        {"name": format_target(effect), "changes": [_serialize_change(effect)], "body": effect.body}
        for effect in effects[:MAX_SIBLINGS]
    ]
    return {"name": name, "children": children, "more": len(effects) - len(children)}


def _build_kind_node(effects: list[Effect]) -> Node:
    """Return the node that lists `effects`, which have the same kind and do not concern files."""
    return _build_list_node(CATEGORY_NAMES.get(effects[0].kind.partition("_")[0], "accounts"), effects)


def _build_path_node(name: str, entries: list[tuple[list[str], Effect]]) -> Node:
    """Return the node of a file or directory.

    `entries` pairs each effect with the components of its path relative to this node.
    """
    changes = [_serialize_change(effect) for parts, effect in entries if not any(parts)]
    entries_by_child: defaultdict[str, list[tuple[list[str], Effect]]] = defaultdict(list)
    for parts, effect in entries:
        if any(parts):
            entries_by_child[parts[0]].append((parts[1:], effect))
    children = [
        _build_path_node(child, entries_by_child[child]) for child in sorted(list(entries_by_child)[:MAX_SIBLINGS])
    ]
    if len(children) == 1 and not changes and children[0]["children"]:
        return children[0] | {"name": f"{name.rstrip('/')}/{children[0]['name']}"}
    omitted_count = sum(len(entries_by_child[child]) for child in list(entries_by_child)[MAX_SIBLINGS:])
    return {
        "name": name.rstrip("/") + "/" if children else name,
        "changes": changes,
        "children": children,
        "more": omitted_count,
    }


def _serialize_change(effect: Effect) -> Node:
    detail = (effect.detail or "") + (format_lost_work(effect) if effect.uncommitted_files else "")
    return {"kind": effect.kind, "label": get_label(effect), "detail": detail.strip() or None, "step": effect.step}
