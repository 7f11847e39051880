"""Placeholders: generated files for those that a step counts or acts on, but that no step names."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from sim2real.replay.model import base_image
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.node import Node, SelectionConstraint
from sim2real.replay.model.selection import Selection
from sim2real.replay.model.tree import Tree

MAX_SEPARATE_PLACEHOLDERS = 40
"""Above this number, a single node represents all the files that were counted but not named."""
MAX_NAME_LENGTH = 255


def record_file_count(tree: Tree, selections: Sequence[Selection], count: int, *, exact: bool = True) -> None:
    """Record that `selections` contain `count` files, or without `exact` at least that many.

    Creates placeholders for the files that no step names, or records a contradiction if `count` is impossible.
    """
    first_selection = selections[0]
    candidates = [candidate for selection in selections for candidate in tree.list_candidates(selection)]
    unnamed_count = _assume_undecided_matches(tree, first_selection, candidates, count)
    if _create_counted_placeholders(tree, first_selection, unnamed_count) or not unnamed_count:
        if exact:
            for selection in selections:
                tree.add_constraint(selection).placeholders = [
                    node for node, _ in tree.list_candidates(selection) if node.is_placeholder
                ]
        return
    closing_constraint = tree.find_closing_constraint(first_selection)
    if closing_constraint and closing_constraint.is_deletion:
        # A file that survived the deletion does not match the selection.
        candidates = [(node, is_match) for node, is_match in candidates if is_match]
        unnamed_count = count - sum(node.file_count for node, _ in candidates)
    is_impossible = unnamed_count < 0 or (unnamed_count > 0 and closing_constraint)
    if exact and is_impossible and all(is_match for _, is_match in candidates):
        _record_count_conflict(tree, first_selection, [node for node, _ in candidates], count, closing_constraint)


def _assume_undecided_matches(
    tree: Tree, selection: Selection, candidates: list[tuple[Node, bool | None]], count: int
) -> int:
    """Assume that undecided `candidates` match `selection` until `count` files do. Return how many are missing."""
    missing_count = count - sum(node.file_count for node, is_match in candidates if is_match)
    for node, is_match in candidates:
        if is_match is None and node.is_placeholder and tree.generated_paths.get(node.path) == selection:
            # An earlier count of the same selection created it, and an unmodeled write has since intervened.
            missing_count -= node.file_count
        elif is_match is None and not node.is_placeholder:
            # A file that only a later step shows is unlikely to be large or old.
            is_plausible = bool(node.get_certain_value("exists")) or not selection.selects_by_size_or_age
            should_match = missing_count > 0 and is_plausible
            with tree.context.record_as_assumed():
                selection.record_match(node, should_match)
            missing_count -= should_match
    return missing_count


def _create_counted_placeholders(tree: Tree, selection: Selection, count: int) -> list[Node]:
    """Create and return placeholders for `count` files in `selection`, stopping when no path is available."""
    file_counts = [1] * count if count <= MAX_SEPARATE_PLACEHOLDERS else [count]
    placeholders = []
    for file_count in file_counts:
        if not (placeholder := _create_placeholder(tree, selection, file_count)):
            break
        placeholders.append(placeholder)
    for placeholder in placeholders:
        placeholder.observe_attribute("counted", True)
        del tree.placeholders.selections[placeholder]
    return placeholders


def _record_count_conflict(
    tree: Tree, selection: Selection, nodes: list[Node], count: int, closing_constraint: SelectionConstraint | None
) -> None:
    """Record that `count` contradicts the known `nodes`, unless the evidence is assumed or invalidated."""
    evidence = [
        node.get_attribute("counted") if node.is_placeholder else node.get_attribute("exists") for node in nodes
    ]
    invalidation_index = tree.get_node(selection.base).get_invalidation_index()
    if all(entry and not entry.is_assumed and entry.event_index > invalidation_index for entry in evidence) and (
        not closing_constraint or closing_constraint.event_index > invalidation_index
    ):
        steps = {entry.steps[-1] for entry in evidence if entry} | (
            {closing_constraint.step} if closing_constraint else set()
        )
        known_count = sum(node.file_count for node in nodes)
        message = t"{selection} holds {known_count} such files, but {tree.context.step_ref} counts {count}"
        tree.context.record_conflict(Rule.COUNT, steps, message, subject=selection.base)


def guess_files(tree: Tree, selection: Selection) -> list[Node]:
    """Create and return files for a `selection` with no known match.

    They are the matching names that the trajectory's text mentions, or otherwise one placeholder.
    """
    pattern = posixpath.basename(selection.root)[:MAX_NAME_LENGTH]
    is_specific_glob = (
        selection.is_pattern
        and selection.depth_below_base == 1
        and re.search(r"\w\w.*\*.*\.\w|\*.*\w\w.*\.\w", pattern)
    )
    words = (
        dict.fromkeys(re.findall(r"(?<![\w/.*-])[\w-]+\.[\w.]*\w", tree.trajectory_text)) if is_specific_glob else {}
    )
    nodes = [
        tree.get_node(path) for word in words if selection.matches_path(path := posixpath.join(selection.base, word))
    ]
    nodes = [
        node
        for node in nodes[:MAX_SEPARATE_PLACEHOLDERS]
        if not node.get_attribute("exists") and not tree.is_absent(node)
    ]
    for node in nodes:
        tree.record_node_exists(node)
    return nodes or list(filter(None, [_create_placeholder(tree, selection)]))


def _create_placeholder(tree: Tree, selection: Selection, file_count: int = 1) -> Node | None:
    """Create a node that represents `file_count` files in `selection`. Return None if every path is ruled out."""
    for word in ("item", "entry", "data"):
        stem = f"{word}{tree.placeholder_count or ''}"
        example_path = selection.build_example_path(stem + "-{n}" if file_count > 1 else stem)
        if not example_path:
            continue
        if file_count > 1 and "{n}" not in example_path:
            directory, name = posixpath.split(example_path)
            example_path = posixpath.join(directory, stem + "-{n}", name)
        if base_image.is_virtual(example_path):
            continue
        for path in _iter_candidate_paths(tree, selection, example_path):
            node = tree.get_node(path)
            if (
                node.get_attribute("exists")
                or tree.is_absent(node)
                or tree.find_excluding_constraint(tree.build_probe_node(selection, path))
            ):
                continue
            node.is_placeholder, node.file_count = True, file_count
            tree.generated_paths[path] = selection
            if (directory := posixpath.dirname(path)) != selection.base and not tree.get_node(directory).is_present:
                tree.generated_paths.setdefault(directory, None)
            with tree.context.record_as_assumed():
                tree.record_node_exists(node)
            with tree.context.record_as_certain():
                selection.record_match(node, True)
            tree.placeholder_count += 1
            tree.placeholders.selections[node] = selection, stem
            return node
    return None


def _iter_candidate_paths(tree: Tree, selection: Selection, path: str) -> Iterator[str]:
    """Yield `path`, and then paths with the same name in other directories that `selection` reaches."""
    yield path
    if selection.max_depth > 1:
        yield posixpath.join(posixpath.dirname(path), f"dir{tree.placeholder_count}", posixpath.basename(path))
        for node in tree.get_node(selection.base).iter_tree(selection.depth_below_base - 1):
            candidate_path = posixpath.join(node.path, posixpath.basename(path))
            if node.is_dir and selection.matches_path(candidate_path) is not False:
                yield candidate_path
