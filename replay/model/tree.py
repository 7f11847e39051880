"""The file tree. A path gets a node when a step first refers to it."""

import posixpath
from collections.abc import Iterator, Sequence

from sim2real.replay.model import base_image
from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.limits import MAX_PATHS, LimitExceededError
from sim2real.replay.model.messages import StepRef
from sim2real.replay.model.node import AccessConstraint, Node, PendingCopy, SelectionConstraint
from sim2real.replay.model.placeholder_tracking import Placeholders
from sim2real.replay.model.selection import Selection, split_path, to_absolute_path
from sim2real.replay.model.tracked_entity import AttributeValue

MAX_SYMLINK_HOPS = 16


def _consume_placeholder(constraint: SelectionConstraint, node: Node) -> bool:
    """Subtract the newly named `node` from a placeholder of `constraint`. Return False if none has files left."""
    placeholder = next(
        (candidate for candidate in constraint.placeholders or () if candidate.file_count and candidate is not node),
        None,
    )
    if placeholder:
        placeholder.file_count -= min(node.file_count, placeholder.file_count)
    return placeholder is not None


class Tree:
    """The nodes of the file system, and the inference of their existence from listings, copies and deletions."""

    def __init__(self, context: InferenceContext, trajectory_text: str = "") -> None:
        self.context, self.trajectory_text = context, trajectory_text
        self.root = Node(context, None, "/", "/")
        self.root.initial_values.update(
            exists=AttributeValue(True, (0,), 0, is_assumed=True), kind=AttributeValue("dir", (0,), 0)
        )
        self.placeholder_count = self.node_count = 0
        self.placeholders = Placeholders()
        self.generated_paths: dict[str, Selection | None] = {}
        """The generated paths, which no step names, each with the selection that it is an example of."""
        self.initial_nodes: dict[str, Node] = {"/": self.root}
        """Every node that may have existed before the first step, by its initial path."""

    def get_node(self, path: str, *, follow: bool = False) -> Node:
        """Return the node for the absolute `path`, creating it without recording that it exists.

        Symbolic links are resolved in every component but the last, and with `follow` in the last too.
        """
        node, remaining_names, remaining_hops = self.root, split_path(path)[::-1], MAX_SYMLINK_HOPS
        while remaining_names:
            name = remaining_names.pop()
            node = node.children.get(name) or self.get_child(node, name)
            if (follow or remaining_names) and remaining_hops and (target := node.get_value("target")):
                remaining_names += reversed(split_path(to_absolute_path(target, posixpath.dirname(node.path))))
                node, remaining_hops = self.root, remaining_hops - 1
        return node

    def get_child(self, parent: Node, name: str) -> Node:
        """Return the child `name` of `parent`, creating it without recording that it exists."""
        if name in parent.children:
            return parent.children[name]
        self.node_count += 1
        if self.node_count > MAX_PATHS:
            raise LimitExceededError(f"its steps name or copy more than {MAX_PATHS:,} paths")
        initial_path = parent.initial_path and f"{parent.initial_path.rstrip('/')}/{name}"
        node = parent.children[name] = Node(self.context, parent, name, initial_path)
        if initial_path and self.initial_nodes.setdefault(initial_path, node) is not node:
            node.initial_path, node.is_created = None, True
        if initial_path in base_image.DIRECTORIES:
            node.initial_values["kind"] = AttributeValue("dir", (self.context.step,), 0, is_assumed=True)
        return node

    def record_exists(self, path: str, *, follow: bool = False) -> Node:
        """Record that `path` exists, and return its node."""
        node = self.get_node(path, follow=follow)
        self.record_node_exists(node)
        return node.parent.children.get(node.name, node) if node.parent else node

    def record_node_exists(self, node: Node) -> None:
        """Record that `node` and its ancestors exist."""
        existence = node.get_attribute("exists")
        if (
            existence
            and existence.value
            and not (existence.is_assumed and self.context.is_certain)
            and not node.possible_deletion
        ):
            return
        if node.parent:
            self.record_node_exists(node.parent)
            if node.parent.get_value("kind") != "link":
                node.parent.observe_attribute("kind", "dir")
        if node.possible_deletion:
            node.possible_deletion.record_match(node, False)
            node.possible_deletion = None
        if existence is None and not self._infer_origin(node):
            node.write_attribute("exists", True)
        else:
            node.observe_attribute("exists", True)

    def record_path_absent(self, path: str) -> None:
        self.record_absent(self.get_node(path))

    def record_absent(self, node: Node) -> None:
        """Record that `node` does not exist, which confirms any possible deletion of it."""
        if node.possible_deletion:
            node.possible_deletion.record_match(node, True)
            node.possible_deletion = None
            self.context.record_claim("file_deleted", node.path, is_required=False)
            self.detach_node(node)
        elif not node.observe_attribute("exists", False) and self.context.is_certain:
            node.children = {}

    def detach_node(self, node: Node) -> None:
        """Remove `node` from its parent, and replace it with an absent node of the same name."""
        if node.parent:
            node.parent.former_children.setdefault(node.name, node)
            absent_node = node.parent.children[node.name] = Node(self.context, node.parent, node.name, None)
            absent_node.write_attribute("exists", False)
            absent_node.constraints.append(self.build_constraint(Selection(node.path).with_depth(1), deleted=True))

    def build_constraint(self, selection: Selection, *, deleted: bool = False) -> SelectionConstraint:
        """Return a constraint that `selection` has no undiscovered files as of the current event."""
        return SelectionConstraint(
            selection, self.context.step, self.context.next_event_index(), self.context.is_certain, is_deletion=deleted
        )

    def add_constraint(self, selection: Selection, *, deleted: bool = False) -> SelectionConstraint:
        """Build a constraint for `selection`, store it on the selection's base node and return it."""
        constraint = self.build_constraint(selection, deleted=deleted)
        self.get_node(selection.base, follow=True).constraints.append(constraint)
        return constraint

    def _iter_ancestor_constraints(self, node: Node) -> Iterator[tuple[list[SelectionConstraint], str]]:
        """Yield the constraints of `node` and of each ancestor, with the path of `node` relative to that ancestor."""
        relative_path = ""
        for ancestor in node.iter_ancestors():
            if ancestor.constraints:
                yield ancestor.constraints, relative_path
            relative_path = f"/{ancestor.name}{relative_path}"

    def find_excluding_constraint(
        self, node: Node, before_index: float = float("inf"), *, listed_only: bool = False
    ) -> SelectionConstraint | None:
        """Return the latest constraint before `before_index` that rules out the undiscovered `node`, or None.

        With `listed_only`, deletions are ignored.
        """
        latest = None
        for constraints, relative_path in self._iter_ancestor_constraints(node):
            for constraint in reversed(constraints):
                if latest and constraint.event_index < latest.event_index:
                    break
                if (
                    constraint.action
                    or constraint.event_index >= before_index
                    or (listed_only and constraint.is_deletion)
                ):
                    continue
                if constraint.covers_node(node, relative_path) and not any(
                    placeholder.file_count for placeholder in constraint.placeholders or ()
                ):
                    latest = constraint
        return latest

    def is_absent(self, node: Node) -> bool:
        """Return whether `node` is known not to exist, from its own attribute, a constraint or an absent ancestor."""
        if node.get_attribute("exists"):
            return node.get_value("exists") is False
        excluding_constraint = self.find_excluding_constraint(node)
        if self._find_pending_copy(node, excluding_constraint):
            return False
        return excluding_constraint is not None or (node.parent is not None and self.is_absent(node.parent))

    def _find_pending_copy(self, node: Node, excluding_constraint: SelectionConstraint | None) -> PendingCopy | None:
        """Return the latest copy or move that may have created `node` after `excluding_constraint`, or None."""
        for pending_copy in reversed(node.parent.pending_copies if node.parent else []):
            if (
                pending_copy.event_index > excluding_constraint.event_index
                if excluding_constraint
                else pending_copy.is_likely
            ) and pending_copy.accepts_name(node.name):
                source = pending_copy.source.former_children.get(node.name) or self.get_child(
                    pending_copy.source, node.name
                )
                if source.get_attribute("exists") is None and not self.find_excluding_constraint(
                    source, pending_copy.event_index
                ):
                    return pending_copy
        return None

    def _infer_origin(self, node: Node, before_index: float = float("inf")) -> bool:
        """Infer where the newly discovered `node` came from, and return whether it existed before the first step.

        Applies the constraints recorded up to `before_index` to it, and records a contradiction if one rules it out.
        """
        excluding_constraint = self.find_excluding_constraint(node, before_index)
        ancestor_constraints = [
            (constraint, relative_path)
            for constraints, relative_path in self._iter_ancestor_constraints(node)
            for constraint in constraints
        ]
        if pending_copy := self._find_pending_copy(node, excluding_constraint):
            for constraint, relative_path in ancestor_constraints:
                if constraint.placeholders and constraint.covers_node(node, relative_path) is not False:
                    _consume_placeholder(constraint, node)
            self._link_to_copy_source(node, pending_copy, is_assumed=excluding_constraint is None)
            return False
        self.context.suppressed_conflict_count += bool(
            excluding_constraint and not excluding_constraint.is_certain and not excluding_constraint.is_deletion
        )
        if excluding_constraint and excluding_constraint.is_certain:
            if excluding_constraint.event_index > node.get_invalidation_index():
                verb = "deletes it" if excluding_constraint.is_deletion else "shows that it is not there"
                excluding_step = StepRef(excluding_constraint.step)
                message = t"{node.path} is present in {self.context.step_ref}, but {excluding_step} {verb}"
                self.context.record_conflict(Rule.EXISTENCE, [excluding_constraint.step], message, subject=node.path)
                if not excluding_constraint.is_deletion and self.context.is_certain:
                    node.observe_attribute("exists", True)
                    return True
            node.is_created = True
            return False
        node.observe_attribute("exists", True)
        for constraint, relative_path in sorted(ancestor_constraints, key=lambda pair: pair[0].event_index):
            if constraint.event_index > before_index:
                break
            if (is_match := constraint.covers_node(node, relative_path)) is False:
                continue
            if constraint.action:
                with self.context.record_as_assumed(is_match is None):
                    constraint.action(node)
            elif not _consume_placeholder(constraint, node):
                node.unmatched_constraints.append(constraint)
        return True

    def recheck_constraints(self, node: Node) -> None:
        """Record a contradiction if `node` now matches a selection whose complete listing or deletion omitted it."""
        for constraint in node.unmatched_constraints:
            is_unchanged = (
                not {"mtime", "mode", "owner"} & node.current_values.keys()
                and constraint.event_index > node.get_invalidation_index()
            )
            if constraint.is_certain and is_unchanged and constraint.selection.matches_path(node.path, node):
                verb = "deletes all such files" if constraint.is_deletion else "does not find it"
                message = t"{self.context.step_ref} shows {node.path}, but {StepRef(constraint.step)} {verb}"
                self.context.record_conflict(Rule.EXISTENCE, [constraint.step], message, subject=node.path)
                node.unmatched_constraints = []

    def _link_to_copy_source(self, node: Node, pending_copy: PendingCopy, *, is_assumed: bool) -> None:
        """Record that `pending_copy` created `node`, and that the corresponding source file existed."""
        source = pending_copy.source.former_children.get(node.name) or self.get_child(pending_copy.source, node.name)
        with self.context.record_as_assumed(is_assumed):
            self._infer_origin(source, pending_copy.event_index)
        source.context.record_claim("file_created", node.path, is_required=False)
        node.blob, node.is_created, node.copy_source = source.blob, True, source
        node.pending_copies.append(PendingCopy(source, lambda _: True, pending_copy.event_index, is_likely=True))
        if pending_copy.is_move or self.find_excluding_constraint(source):
            self.detach_node(source)

    def list_candidates(self, selection: Selection) -> list[tuple[Node, bool | None]]:
        """Return the known nodes that `selection` includes (True) or may include (None), parents first."""
        base = self.get_node(selection.base, follow=bool(selection.depth_below_base))
        if not base.is_present:
            return []
        if selection.depth_below_base:
            base.assume_attribute("kind", "dir")
        candidates: list[tuple[Node, bool | None]] = []
        base_path, resolved_base_length = selection.base.rstrip("/"), len(base.path.rstrip("/"))
        for node in base.iter_tree(selection.depth_below_base):
            path = base_path + node.path[resolved_base_length:]
            if (is_match := selection.matches_path(path.replace("{n}", "1") or "/", node)) is not False:
                candidates.append((node, None if node.possible_deletion else is_match))
        return candidates

    def list_certain_matches(self, selection: Selection) -> list[Node] | None:
        """Return exactly the nodes that `selection` includes, or None if the steps so far do not determine them."""
        candidates, closing_constraint = self.list_candidates(selection), self.find_closing_constraint(selection)
        base = self.get_node(selection.base)
        if (
            not closing_constraint
            or not closing_constraint.is_certain
            or closing_constraint.event_index < base.get_invalidation_index()
            or base.pending_copies
        ):
            return None
        return (
            [node for node, _ in candidates]
            if all(is_match and node.get_certain_value("exists") for node, is_match in candidates)
            else None
        )

    def record_complete_listing(self, selections: Sequence[Selection], paths: Sequence[str]) -> None:
        """Record that `selections` contain no files other than `paths`."""
        nodes = [self.get_node(path) for path in paths]
        listed_ids = set(map(id, nodes))
        for selection in selections:
            if selection.is_partial:
                continue
            for node, _ in self.list_candidates(selection):
                if id(node) in listed_ids or not node.is_present:
                    continue
                if selection.matches_path(node.path, node) is None:
                    selection.record_match(node, False)
                elif node.is_placeholder and (counted := node.get_attribute("counted")) and not counted.is_assumed:
                    if counted.event_index > node.get_invalidation_index():
                        counting_step, step = StepRef(counted.steps[0]), self.context.step_ref
                        message = t"{counting_step} counts more files in {selection} than {step} lists"
                        self.context.record_conflict(Rule.COUNT, counted.steps, message, subject=selection.base)
                    node.file_count = 0
                elif not self.placeholders.withdraw_placeholder(node, nodes):
                    self.context.suppressed_conflict_count += not self.context.is_certain and bool(
                        node.get_certain_value("exists")
                    )
                    self.record_absent(node)
            self.add_constraint(selection)

    def find_closing_constraint(self, selection: Selection) -> SelectionConstraint | None:
        """Return the constraint after which `selection` contains no undiscovered file, or None."""
        example = selection.build_example_path("unseen")
        return self.find_excluding_constraint(self.build_probe_node(selection, example)) if example else None

    def build_probe_node(self, selection: Selection, path: str) -> Node:
        """Return a detached node for `path` that has the attributes that `selection` requires."""
        probe = Node(self.context, self.get_node(posixpath.dirname(path)), posixpath.basename(path), None)
        with self.context.record_as_certain():
            selection.record_match(probe, True)
        return probe

    def record_access(self, node: Node, user: str, access: str, *, allowed: bool = True) -> None:
        """Record that `user` was allowed or denied `access` to `node`. If allowed, its ancestors were searchable."""
        if allowed:
            # Many tools replace a file that they may not write to.
            node.check_access(user, access.replace("w", ""))
        if user == "root":
            return
        is_certain = self.context.is_certain and not any(ancestor.has_acl for ancestor in node.iter_ancestors())
        node_constraint, search_constraint = (
            AccessConstraint(user, letters, allowed, self.context.step, is_certain) for letters in (access, "x")
        )
        constrained_nodes = node.iter_ancestors() if allowed else [node]
        for ancestor in constrained_nodes:
            constraint = node_constraint if ancestor is node else search_constraint
            if constraint in ancestor.access_constraints[-4:]:
                # The remaining ancestors received their constraints together with this one.
                return
            if ancestor.current_values.keys().isdisjoint(("mode", "owner", "group")):
                ancestor.access_constraints.append(constraint)
