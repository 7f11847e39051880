"""Files and directories: which ones the seed has, and how claims about them match effects."""

import posixpath
import re
from collections.abc import Sequence, Set

from sim2real.replay.model import base_image
from sim2real.replay.model.contradictions import Claim
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import list_ancestor_paths
from sim2real.replay.resources.base import ResourceModel
from sim2real.replay.shell.words import UNKNOWN_MARKER

SYMLINKED_PREFIX = re.compile(r"^/(?=(s?bin|lib\w*)/)|^/var(?=/run/)")


class Files(ResourceModel):
    """The file tree. `solve.files` builds its section of the seed, since that consults every other model."""

    effect_kinds = ("file_created", "file_modified", "file_deleted", "mode_changed", "owner_changed")
    seed_order = 0

    def record_assumptions(self, seeded_nodes: Sequence[Node]) -> None:
        """Assume that each file fails the tests of the complete listings that omit it."""
        with self.state.context.record_as_assumed():
            for node in seeded_nodes:
                for constraint in node.unmatched_constraints:
                    constraint.selection.record_match(node, False)

    def is_claim_observed(self, claim: Claim, targets: Set[str]) -> bool:
        path = SYMLINKED_PREFIX.sub(lambda match: "/usr/" if match[0] == "/" else "", claim.target).replace("{n}", "1")
        if claim.kind == "file_deleted":
            return not targets.isdisjoint(list_ancestor_paths(path))
        return path in targets


def list_seeded_nodes(state: MachineState) -> list[Node]:
    """Return the nodes that exist before the first step, and their ancestors, sorted by initial path."""
    nodes = state.tree.initial_nodes
    paths = {path for path, node in nodes.items() if _existed_initially(node) and _is_seedable(path)}
    if state.unseeded_paths:
        paths = {path for path in paths if state.unseeded_paths.isdisjoint(list_ancestor_paths(path))}
    for path in list(paths):
        while (path := posixpath.dirname(path)) not in paths:
            paths.add(path)
    return [nodes[path] for path in sorted(paths) if path in nodes]


def _existed_initially(node: Node) -> bool:
    if (exists := node.get_initial_value("exists")) is not None:
        return bool(exists) and node.file_count > 0
    # A step appended to the file, and a later step shows content from before the append.
    views = (observation.view for observation in node.original_blob.observations)
    return not node.is_created and any(view.lines or view.count for view in views)


def _is_seedable(path: str) -> bool:
    return UNKNOWN_MARKER not in path and "\0" not in path and not base_image.is_virtual(path)
