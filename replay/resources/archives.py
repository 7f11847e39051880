"""The content of archives and compressed files."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sim2real.replay.model.blob import Blob
from sim2real.replay.model.node import Node, PendingCopy
from sim2real.replay.model.selection import Selection, split_path
from sim2real.replay.model.tree import Tree
from sim2real.replay.model.writes import TreeWriter, accept_any_name
from sim2real.replay.model.written_blob import WrittenBlob

MAX_PLACEHOLDER_MEMBERS = 5000
MAX_STRIPPED_COMPONENTS = 8


@dataclass
class Compressed:
    """The `structure` of a compressed blob."""

    inner: Blob
    """The uncompressed content."""

    @classmethod
    def attach_to(cls, blob: Blob) -> Compressed:
        """Record that `blob` is compressed, and return its structure."""
        if not isinstance(blob.structure, Compressed):
            blob.structure = Compressed(Blob(blob.context, blob.label))
        structure: Compressed = blob.structure
        return structure

    @classmethod
    def compress_blob(cls, inner: Blob) -> Blob:
        """Return a new blob that is the compressed form of `inner`."""
        blob = WrittenBlob(inner.context, inner.label, None)
        blob.structure = cls(inner)
        return blob


@dataclass
class Archive:
    """The `structure` of a tar or zip blob. Its members are nodes below `root`, detached from the file tree."""

    blob: Blob
    tree: Tree
    format: str
    root: Node
    listed_members: set[Node] = field(default_factory=set)
    """The members that have their own entry. A directory may exist only in the paths of its children."""
    has_dot_prefix: bool = False
    """The members' names start with `./`."""
    has_duplicate_members: bool = False
    """A listing shows one name twice, so extraction to standard output may print several versions of a file."""

    @classmethod
    def attach_to(cls, blob: Blob, tree: Tree, format: str) -> Archive:
        """Record that `blob` is an archive, and return its structure."""
        if not isinstance(blob.structure, Archive):
            root = Node(blob.context, None, "", None)
            root.write_attribute("exists", True)
            root.write_attribute("kind", "dir")
            blob.structure = cls(blob, tree, format, root)
        structure: Archive = blob.structure
        return structure

    def get_member(self, name: str) -> Node:
        """Return the node for the member `name`, without recording that it exists."""
        node = self.root
        for part in split_path(posixpath.normpath("/" + name)):
            node = self.tree.get_child(node, part)
        return node

    def record_members(self, members: dict[str, dict[str, Any]], *, is_complete: bool) -> None:
        """Record `members`, which maps names to attributes. With `is_complete`, the archive has no others."""
        listed_nodes: set[Node] = set()
        for name, attributes in members.items():
            node = self.get_member(name)
            self.has_dot_prefix |= name.startswith("./")
            self.tree.record_node_exists(node)
            self.listed_members.add(node)
            listed_nodes.update(node.iter_ancestors())
            for attribute, value in attributes.items():
                if value is not None:
                    node.observe_attribute(attribute, value)
        if is_complete:
            nodes = list(map(self.get_member, members))
            for node in list(self.root.iter_tree()):
                if node not in listed_nodes and not self.tree.placeholders.withdraw_placeholder(node, nodes):
                    self.tree.record_absent(node)
            self.root.constraints.append(self.tree.build_constraint(Selection("/").with_depth(1)))

    def assume_member_count(self, count: int) -> None:
        """Add assumed members until there are `count`, unless a step created the archive."""
        if not self.blob.writing_steps:
            missing_count = min(count - sum(1 for _ in self.root.iter_tree()) + 1, MAX_PLACEHOLDER_MEMBERS)
            members = {f"member{index}": {"kind": "file"} for index in range(missing_count)}
            with self.blob.context.record_as_assumed():
                self.record_members(members, is_complete=False)

    def add_member(self, source: Node, name: str, accepts_name: Callable[[str], bool]) -> None:
        """Add `source` as the member `name`, with those of its descendants that `accepts_name` accepts."""
        member = self.get_member(name)
        for node in member.iter_ancestors():
            node.write_attribute("exists", True)
            node.write_attribute("kind", "dir")
        member.write_attribute("kind", source.get_value("kind"))
        member.blob, member.copy_source = source.blob, source
        source.blob.is_read_whole = True
        self.listed_members.add(member)
        if source.is_dir:
            source.is_read_whole = True
            member.constraints.append(self.tree.build_constraint(Selection(member.path or "/").with_depth(1, 1)))
            self._add_pending_copy(source, member, accepts_name)
            for child in list(source.children.values()):
                if child.is_present and accepts_name(child.name):
                    self.add_member(child, posixpath.join(name, child.name), accepts_name)

    def extract_members(self, writer: TreeWriter, target: Node, names: Sequence[str], strip_count: int) -> None:
        """Copy the members `names`, or all if it is empty, into `target`, without `strip_count` leading components."""
        self.record_members({name: {} for name in names}, is_complete=False)
        directories = self._resolve_directories_at_depth(min(strip_count, MAX_STRIPPED_COMPONENTS))
        for name in names:
            destination = self.tree.get_node(posixpath.join(target.path, *split_path(name)[strip_count:]))
            writer.copy_node(self.get_member(name), writer.make_parents(destination), preserve_attributes=True)
        if not names:
            for directory in directories:
                for child in list(directory.children.values()):
                    if child.is_present:
                        writer.copy_node(child, self.tree.get_child(target, child.name), preserve_attributes=True)
                self._add_pending_copy(directory, target, accept_any_name)
        if not self.tree.find_excluding_constraint(Node(self.blob.context, self.root, "unseen", None)):
            # Unknown members may have overwritten any file in `target`.
            target.invalidation_index = self.blob.context.next_event_index()

    def _resolve_directories_at_depth(self, depth: int) -> list[Node]:
        """Return the members `depth` levels below the root, adding a directory to each level that has none."""
        nodes = [self.root]
        for _ in range(depth):
            if not any(node.children for node in nodes):
                self.record_members({f"{nodes[0].path}/top/": {"kind": "dir"}}, is_complete=False)
            nodes = [child for node in nodes for child in node.children.values() if child.is_present]
        return nodes

    def _add_pending_copy(self, source: Node, target: Node, accepts_name: Callable[[str], bool]) -> None:
        event_index = self.blob.context.next_event_index()
        target.pending_copies.append(PendingCopy(source, accepts_name, event_index, is_likely=True))
