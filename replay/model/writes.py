"""Apply writes to the file tree, recording the preconditions and the claimed effects of each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sim2real.replay.model import base_image
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.node import Node, PendingCopy
from sim2real.replay.model.placeholder_files import guess_files
from sim2real.replay.model.selection import Selection
from sim2real.replay.model.tree import Tree
from sim2real.replay.model.usage import USAGE_TOLERANCE_BYTES
from sim2real.replay.model.values import Interval
from sim2real.replay.model.written_blob import DerivedBlob, WrittenBlob
from sim2real.schema.result import EffectKind

PRESERVED_ATTRIBUTES = ("mode", "owner", "group", "mtime", "age")


def accept_any_name(name: str) -> bool:
    return True


@dataclass
class TreeWriter:
    """Applies writes to `tree` on behalf of `user`."""

    tree: Tree
    user: str

    def resolve_operands(self, selection: Selection, *, required: bool = True) -> list[tuple[Node, bool | None]]:
        """Return the nodes that a command acts on, as `Tree.list_candidates` does, recording that they exist.

        If no match is known, one is assumed. Without `required`, a literal path may be absent, as for `rm -f`.
        """
        tree = self.tree
        if path := selection.literal_path:
            if not required and tree.is_absent(tree.get_node(path)):
                return []
            with tree.context.record_as_assumed(not required):
                node = tree.record_exists(path)
                selection.record_match(node, True)
            return [(node, True)]
        candidates = tree.list_candidates(selection)
        if not any(is_match or (selection.is_partial and node.path != selection.base) for node, is_match in candidates):
            with tree.context.record_as_assumed():
                guessed_nodes = (
                    [] if any(node.path != selection.base for node, _ in candidates) else guess_files(tree, selection)
                )
            candidates += [(node, None if selection.is_partial else True) for node in guessed_nodes]
        return candidates

    def invalidate_ancestors(self, node: Node) -> None:
        """Mark as unknown the usage of `node` and its ancestors, and the emptiness and times of its parent."""
        for ancestor in node.iter_ancestors():
            ancestor.write_attribute("usage")
        if node.parent:
            node.parent.write_attribute("empty")
            node.parent.write_attribute("mtime")
            node.parent.write_attribute("age")

    def record_directory_change(self, node: Node) -> None:
        """Record the preconditions and effects of adding `node` to, or removing it from, its parent directory."""
        if node.parent:
            self.tree.record_node_exists(node.parent)
            node.parent.assume_attribute("kind", "dir")
            self.tree.record_access(node.parent, self.user, "wx")
            is_sticky = (
                node.parent.path in base_image.WORLD_WRITABLE or (node.parent.get_certain_value("mode") or 0) & 0o1000
            )
            if is_sticky and node.is_present and node.parent.get_certain_value("owner") != self.user:
                self.tree.record_access(node, self.user, "o")
        self.invalidate_ancestors(node)

    def delete_node(self, node: Node, *, is_required: bool = True) -> None:
        """Delete `node` and its descendants. With `is_required`, a replay must observe the deletion."""
        if not node.parent or base_image.is_virtual(node.path) or node.parent.children.get(node.name) is not node:
            return
        for descendant in node.iter_tree():
            if descendant is not node and descendant.parent:
                self.tree.record_access(descendant.parent, self.user, "rwx")
        freed_size = (
            node.get_certain_value("usage")
            or (node.get_certain_value("size") if not node.is_dir else None)
            or Interval(0)
        )
        previous_usages = [(ancestor, ancestor.get_certain_value("usage")) for ancestor in node.iter_ancestors()]
        self.record_directory_change(node)
        for ancestor, usage in previous_usages[1:]:
            if usage:
                ancestor.write_attribute(
                    "usage", Interval(0, max(usage.high * 1.05 - freed_size.low, 0) + USAGE_TOLERANCE_BYTES)
                )
        self.tree.context.record_claim(
            "file_deleted",
            node.path,
            is_required=is_required and not node.is_placeholder and not base_image.is_system(node.path),
        )
        self.tree.detach_node(node)

    def delete_selection(
        self,
        selection: Selection,
        *,
        is_exempt: Callable[[Node], bool | None],
        required: bool = True,
        complete: bool = True,
    ) -> None:
        """Delete the nodes of `selection`, except those for which `is_exempt` returns True.

        If `is_exempt` returns None, the deletion is recorded as possible, for later steps to decide. Without
        `complete`, undiscovered files may have survived.
        """
        deleted_ids: set[int] = set()
        for node, is_match in self.resolve_operands(selection, required=required):
            exemption = is_exempt(node)
            if exemption or any(id(ancestor) in deleted_ids for ancestor in node.iter_ancestors()):
                continue
            if is_match and exemption is False:
                deleted_ids.add(id(node))
                self.delete_node(node, is_required=required or bool(node.get_certain_value("exists")))
            else:
                node.possible_deletion = selection if exemption is False else selection.as_partial()
                self.tree.context.record_claim("file_deleted", node.path, is_required=False)
                if node.parent:
                    with self.tree.context.record_as_assumed():
                        self.record_directory_change(node)
        if not selection.literal_path:
            self.tree.add_constraint(selection, deleted=True).is_certain &= complete

    def create_node(self, node: Node, kind: str) -> Node:
        """Create `node` as `kind` unless it is present, and return the node now at its path.

        If its existence was unknown, whether it existed before remains unknown.
        """
        tree = self.tree
        if node.is_present:
            return node
        if not node.get_attribute("exists") and (kind == "dir" or "." in node.name[1:]):
            # If it already existed it had this kind, so a complete search for that kind rules it out.
            node.observe_attribute("kind", kind)
        was_absent = tree.is_absent(node)
        self.record_directory_change(node)
        if was_absent and node.parent:
            node.parent.former_children.setdefault(node.name, node)
            node = Node(tree.context, node.parent, node.name, None)
            node.move_to(node.parent or tree.root, node.name)
            node.write_attribute("owner", self.user)
            node.blob = WrittenBlob(tree.context, node.path, [] if kind == "file" else None)
            if kind == "dir":
                node.constraints.append(tree.build_constraint(Selection(node.path).with_depth(1)))
        node.created_by = self.user
        node.write_attribute("exists", True)
        if was_absent:
            node.write_attribute("kind", kind)
        else:
            node.assume_attribute("kind", kind)
        tree.context.record_claim("file_created", node.path, is_required=was_absent)
        return node

    def make_parents(self, node: Node) -> Node:
        """Create the missing ancestors of `node`, and return the node now at its path."""
        if node.parent is None or node.parent.is_present:
            return node
        if node.parent.path in base_image.DIRECTORIES:
            self.tree.record_node_exists(node.parent)
            return node
        return self.tree.get_child(self.create_node(self.make_parents(node.parent), "dir"), node.name)

    def write_content(self, node: Node, blob: Blob, *, replace_file: bool = False, is_required: bool = False) -> Node:
        """Set the content of `node` to `blob`, creating the file if needed, and return the node now at its path.

        With `replace_file`, a new file is renamed over the old one, as by `sed -i`.
        """
        if base_image.is_virtual(node.path):
            return node
        if node.is_present:
            if replace_file:
                self.record_directory_change(node)
            else:
                self.tree.record_access(node, self.user, "w")
            self.tree.context.record_claim("file_modified", node.path, is_required=is_required)
        elif not node.get_attribute("exists") and node.get_value("kind") is None:
            node.observe_attribute("kind", "file")
        node = self.create_node(node, "file")
        node.assume_attribute("kind", "file")
        node.blob = blob
        self.invalidate_ancestors(node)
        node.write_attribute("mtime")
        node.write_attribute("age")
        if replace_file and self.user != "root":
            node.write_attribute("owner")
            node.write_attribute("group")
        return node

    def set_modification_time(self, node: Node, time: datetime | None = None) -> None:
        """Set the modification time of `node` to `time`, or else to the current time."""
        node.write_attribute("age")
        node.write_attribute("mtime", time)
        node.touch_event_index = -1 if time else node.current_values["mtime"].event_index

    def redirect_output(self, node: Node, blob: Blob, *, append: bool) -> Node:
        """Write `blob` to `node` as `>` does, or with `append` as `>>` does. Return the node now at its path."""
        node.check_access(self.user, "w")
        if append and not self.tree.is_absent(node):
            previous_size, appended_size = node.get_certain_value("size"), sum(map(len, blob.get_lines() or ()))
            is_joined = self._is_shown_joined(blob)
            blob = DerivedBlob(self.tree.context, node.path, [node.blob, blob])
            if is_joined:
                blob = WrittenBlob(self.tree.context, node.path, None)
            if previous_size and previous_size.low:
                blob.write_attribute("size", Interval(previous_size.low + appended_size))
        elif node.is_present and blob.get_lines() == []:
            node.assume_attribute("size", Interval(1))
        node = self.write_content(node, blob)
        if blob.get_lines() or not append:
            self.set_modification_time(node)
        return node

    def _is_shown_joined(self, appended: Blob) -> bool:
        """Return whether an output shows `appended` at the end of another line, as if that had no final newline."""
        first_line = next(iter(appended.get_lines() or ()), "").strip()
        index = self.tree.trajectory_text.find(f"{first_line}\n") if first_line else -1
        return index > 0 and self.tree.trajectory_text[index - 1].isalnum()

    def set_attribute(self, node: Node, attribute: str, value: Any) -> None:
        """Set the mode, owner or group of `node` to `value`, which is None if unknown, and claim the change."""
        old = node.get_certain_value(attribute)
        node.copied_attributes = tuple(name for name in node.copied_attributes if name != attribute)
        node.created_by = None if attribute == "owner" else node.created_by
        self.tree.record_access(node, self.user, "o")
        if value is not None and attribute not in node.current_values:
            node.avoided_values.append((attribute, value))
        if value is None or value != old:
            kind: EffectKind = "mode_changed" if attribute == "mode" else "owner_changed"
            self.tree.context.record_claim(
                kind, node.path, is_required=None not in (old, value) and not base_image.is_vital(node.path)
            )
        node.write_attribute(attribute, value)

    def apply_to_selection(
        self, selection: Selection, action: Callable[[Node], object], *, recursive: bool = False
    ) -> None:
        """Call `action` on each node of `selection`, including nodes that later steps discover."""
        context = self.tree.context
        for node, is_match in self.resolve_operands(selection):
            with context.record_as_assumed(is_match is None):
                targets = list(node.iter_tree()) if recursive else [node]
                for target in targets:
                    action(target)
        affected_selection = selection.with_depth() if recursive else selection
        if not affected_selection.literal_path:
            step = context.step

            def apply_to_discovered_node(node: Node) -> None:
                current_step, context.step = context.step, step
                with context.record_as_assumed():
                    action(node)
                context.step = current_step

            self.tree.add_constraint(affected_selection).action = apply_to_discovered_node

    def move_node(self, source: Node, target: Node) -> None:
        """Rename `source` to the path of `target`, replacing any file there."""
        if source.parent is None or target.parent is None or source in target.iter_ancestors():
            return
        context = self.tree.context
        self.record_directory_change(source)
        self.record_directory_change(target)
        is_required = not source.is_placeholder
        context.record_claim("file_deleted", source.path, is_required=is_required)
        context.record_claim("file_modified" if target.is_present else "file_created", target.path, is_required=False)
        self.tree.detach_node(source)
        target.parent.former_children.setdefault(target.name, target)
        source.move_to(target.parent, target.name)
        source.write_attribute("exists", True)

    def copy_node(
        self, source: Node, target: Node, *, preserve_attributes: bool, accepts: Callable[[str], bool] = accept_any_name
    ) -> None:
        """Copy the file or directory `source` to `target`, including only the entries whose names `accepts` passes.

        With `preserve_attributes`, modes, owners and times are copied too.
        """
        if source in target.iter_ancestors():
            source.invalidation_index = self.tree.context.next_event_index()
            return
        self.tree.record_access(source, self.user, "r")
        # If the target was not known to exist, entries discovered in it later probably came from the source.
        is_likely = source.is_created or not target.is_present
        if source.is_dir:
            target = self.create_node(target, "dir")
            for child in list(source.children.values()):
                if child.is_present and accepts(child.name):
                    self.copy_node(
                        child,
                        self.tree.get_child(target, child.name),
                        preserve_attributes=preserve_attributes,
                        accepts=accepts,
                    )
        elif source.get_value("kind") == "link":
            target = self.create_node(target, "link")
            target.write_attribute("kind")
        else:
            target = self.write_content(target, source.blob)
            if source.get_value("kind") is None:
                target.current_values.pop("kind", None)
                target.initial_values.pop("kind", None)
        if source.get_value("kind") != "file":
            target.pending_copies.append(
                PendingCopy(source, accepts, self.tree.context.next_event_index(), is_likely=is_likely)
            )
        target.copy_source, target.file_count, target.is_placeholder = source, source.file_count, source.is_placeholder
        if counted := source.get_attribute("counted"):
            target.current_values["counted"] = replace(counted)
        target.copied_attributes = ("kind", "mode")
        if preserve_attributes:
            self._preserve_attributes(target)

    def _preserve_attributes(self, target: Node) -> None:
        """Make the copy `target` inherit the time of its source and, if the user is root, the owner and group."""
        for attribute in PRESERVED_ATTRIBUTES:
            target.write_attribute(attribute)
        target.copied_attributes += ("mtime",)
        if self.user == "root":
            target.copied_attributes += ("owner", "group")
            target.created_by = None
