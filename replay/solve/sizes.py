"""Choose sizes for the files that no step measures, so that each directory has the usage that `du` printed."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from sim2real.replay.model import base_image
from sim2real.replay.model.file_kinds import infer_file_kind
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.tree import Tree
from sim2real.replay.model.values import Interval
from sim2real.replay.solve.bodies import BodyRenderer

BLOCK_SIZE = 4096
SINGLE_BLOCK_FILE_SIZE = 9
"""The size that is chosen for a file that occupies one block."""

type ChildLister = Callable[[Node], Sequence[Node]]


def is_padding_file_excluded(tree: Tree, directory: Node) -> bool:
    """Return whether a complete listing shows that `directory` has no visible padding file."""
    padding_file = Node(directory.context, directory, "contents.bin", None)
    return tree.find_excluding_constraint(padding_file, listed_only=True) is not None


class SizeSolver:
    def __init__(self, state: MachineState, seeded_nodes: Sequence[Node], bodies: BodyRenderer) -> None:
        self._state = state
        self._bodies = bodies
        self._seeded_nodes = set(seeded_nodes)
        self._padding_sizes: dict[Node, int] = {}
        self._fixed_nodes: set[Node] = set()
        """The nodes in directories that already have their recorded usage, and so must not grow."""
        self._initial_children: dict[str, list[Node]] = defaultdict(list)
        for node in seeded_nodes:
            if node.initial_path and node.initial_path != "/":
                self._initial_children[node.initial_path.rpartition("/")[0] or "/"].append(node)

    def solve_sizes(self) -> dict[Node, int]:
        """Store file sizes in `bodies.chosen_sizes`. Return the padding size of each directory that is too small."""
        self._apply_size_rankings()
        # Usage measured after the writes sizes the files that remain. Usage measured before them sizes the others.
        self._fit_usage(
            self._state.tree.root,
            lambda node: [child for child in node.children.values() if child.is_present],
            lambda node: node.get_value("usage"),
        )
        self._fit_usage(
            self._state.tree.root,
            lambda node: self._initial_children[node.initial_path or ""],
            lambda node: node.get_initial_value("usage"),
        )
        return self._padding_sizes

    def _apply_size_rankings(self) -> None:
        """Give each unmeasured file in a listing sorted by size a larger size than the file after it."""
        for attribute, nodes, _ in self._state.rankings:
            if attribute != "size":
                continue
            size = BLOCK_SIZE
            for node in reversed(nodes):
                blob, larger_size = node.original_blob, size * 2 if size < 2**30 else size + 1
                size = self._bodies.compute_size(blob) or self._bodies.chosen_sizes.setdefault(blob, larger_size)

    def _fit_usage(self, node: Node, list_children: ChildLister, get_usage: Callable[[Node], Interval | None]) -> int:
        """Choose sizes in the subtree of `node` to match `get_usage`, and return its disk usage in bytes."""
        recorded, expected_usage = get_usage(node), None
        if recorded and recorded.likely_value is not None and not base_image.is_virtual(node.path):
            expected_usage = recorded.best_value
        if infer_file_kind(node) != "dir":
            return self._fit_file_usage(node, expected_usage)
        usage = BLOCK_SIZE + self._padding_sizes.get(node, 0)
        usage += sum(self._fit_usage(child, list_children, get_usage) for child in list_children(node))
        if expected_usage is None:
            return usage
        if expected_usage > usage and node in self._seeded_nodes:
            self._grow_directory(node, expected_usage - usage, list_children)
        self._fixed_nodes.update(self._list_adjustable_nodes(node, list_children))
        return max(expected_usage, usage)

    def _fit_file_usage(self, node: Node, expected_usage: int | None) -> int:
        """Choose a size for a file that has `expected_usage` but no recorded size, and return its disk usage."""
        blob = node.blob if node.is_created else node.original_blob
        recorded_size = blob.get_initial_value("size")
        if expected_usage is not None and (not recorded_size or recorded_size.likely_value is None):
            is_single_block = 0 < expected_usage <= BLOCK_SIZE
            self._bodies.chosen_sizes[blob] = SINGLE_BLOCK_FILE_SIZE if is_single_block else expected_usage
        size = self._bodies.chosen_sizes.get(blob, recorded_size.best_value if recorded_size else 1)
        return -(-size // BLOCK_SIZE) * BLOCK_SIZE * node.file_count

    def _list_adjustable_nodes(self, directory: Node, list_children: ChildLister) -> list[Node]:
        """Return `directory` and its descendants, breadth first, without the subtrees whose usage is fixed."""
        nodes = [directory]
        for node in nodes:
            nodes += [child for child in list_children(node) if child not in self._fixed_nodes]
        return nodes

    def _grow_directory(self, directory: Node, missing_size: int, list_children: ChildLister) -> None:
        """Distribute `missing_size` bytes over the unconstrained files in `directory`, or else add them as padding."""
        nodes = [
            node
            for node in self._list_adjustable_nodes(directory, list_children)
            if node in self._seeded_nodes and not base_image.is_vital(node.path)
        ]
        if files := list(filter(self._is_unconstrained_file, nodes)):
            size = missing_size // sum(node.file_count for node in files) // BLOCK_SIZE * BLOCK_SIZE + BLOCK_SIZE
            self._bodies.chosen_sizes.update({node.original_blob: size for node in files})
            return
        unlisted_directories = (
            node
            for node in nodes
            if infer_file_kind(node) == "dir" and not is_padding_file_excluded(self._state.tree, node)
        )
        padded_directory = next(unlisted_directories, directory)
        self._padding_sizes[padded_directory] = self._padding_sizes.get(padded_directory, 0) + missing_size

    def _is_unconstrained_file(self, node: Node) -> bool:
        blob = node.original_blob
        is_constrained = blob.initial_values or blob.observations or blob.structure or node.get_initial_value("usage")
        return infer_file_kind(node) == "file" and not is_constrained and blob not in self._bodies.chosen_sizes
