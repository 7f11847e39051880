"""Facts parsed from command output. Inference applies them to the `MachineState`, and the comparator compares them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sim2real.replay.model import base_image, tables
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.measurement import SINGLE_LINK, Measurement
from sim2real.replay.model.messages import StepRef
from sim2real.replay.model.modification_times import check_modification_time
from sim2real.replay.model.node import Node
from sim2real.replay.model.placeholder_files import record_file_count
from sim2real.replay.model.selection import Selection
from sim2real.replay.model.table import RowPredicate, RowType, TableType
from sim2real.replay.model.usage import check_usage
from sim2real.replay.model.view import View
from sim2real.replay.model.written_blob import WrittenBlob


class Fact:
    """An assertion about the machine at the current step."""

    def apply_to(self, state: MachineState) -> None:
        """Record the fact in `state`, with any contradiction that it causes."""
        raise NotImplementedError

    def as_assumed(self) -> Fact:
        """Return this fact as an assumption, which yields to observations and causes no contradiction."""
        return AssumedFact(self)


@dataclass
class Row(Fact):
    """The attributes of the entity `key`. They are stored if `table` is a `TableType`, and otherwise only compared."""

    table: RowType
    key: str
    attributes: dict[str, Any] = field(default_factory=dict)

    def apply_to(self, state: MachineState) -> None:
        if isinstance(self.table, TableType):
            state.get_table(self.table).observe_row(self.key, **self.attributes)


class ComparisonOnlyRow(Row):
    """A row of a `TableType` that is compared but not stored, because another fact stores it."""

    def apply_to(self, state: MachineState) -> None:
        pass


@dataclass
class FileRow(Row):
    """The attributes of the file at the path `key`."""

    selection: Selection | None = None
    """The selection that the command listed, which the file therefore matches."""
    has_acl: bool = False
    may_be_sparse: bool = False
    follows_links: bool = False
    """Its kind may be that of a symbolic link's target."""
    may_have_link_size: bool = False
    """Its size may be the length of a symbolic link's target, since the row does not show its kind."""
    measurement: Measurement | None = None

    def apply_to(self, state: MachineState) -> None:
        if self.attributes.get("exists") is False:
            state.tree.record_path_absent(self.key)
            return
        node = state.tree.record_exists(self.key)
        if node.created_by == state.session.user and (owner := self.attributes.get("owner")):
            state.session_evidence.setdefault("owner", owner)
        node.has_acl |= self.has_acl
        node.may_be_sparse |= self.may_be_sparse
        if self.measurement and not (self.measurement is SINGLE_LINK and node.get_certain_value("usage")):
            node.previous_measurement, node.measurement = node.measurement, self.measurement
        is_kind_open = not node.is_created and node.get_certain_value("kind") != "file"
        may_be_link = self.may_have_link_size and is_kind_open and state.may_have_symbolic_links
        if node.has_determined_content() and not may_be_link and not self.key.startswith(base_image.CRONTABS):
            state.determined_files[state.context.step, self.key] = node.blob.has_exact_bytes()
        self._observe_attributes(state, node, may_be_link=may_be_link)
        if self.selection:
            self.selection.record_match(node, True)
        state.tree.recheck_constraints(node)
        if self.attributes.get("usage") or self.attributes.get("size"):
            state.nodes_to_check_usage.append(node)

    def _observe_attributes(self, state: MachineState, node: Node, *, may_be_link: bool) -> None:
        is_assumed = {"size": may_be_link, "kind": self.follows_links}
        for attribute, value in self.attributes.items():
            if value is None or (base_image.is_virtual(self.key) and attribute != "kind"):
                continue
            if attribute == "mtime":
                state.past_times.append(value)
                check_modification_time(state, node, value)
            if attribute != "size" or node.get_value("kind") in (None, "file"):
                with state.context.record_as_assumed(is_assumed.get(attribute, False)):
                    node.observe_attribute(attribute, value)


def build_file_row(path: str, selection: Selection | None = None, **attributes: Any) -> FileRow:
    """Return the row for `path`. Those of `attributes` that are fields of `FileRow` are not compared."""
    field_names = ("has_acl", "may_be_sparse", "follows_links", "may_have_link_size", "measurement")
    fields = {name: attributes.pop(name) for name in field_names if name in attributes}
    return FileRow(tables.FILES, path, attributes, selection, **fields)


@dataclass
class CompleteFileListing(Fact):
    """A listing in which `paths` are all the files that `selections` match."""

    selections: Sequence[Selection]
    paths: Sequence[str]

    def apply_to(self, state: MachineState) -> None:
        state.tree.record_complete_listing(self.selections, self.paths)
        state.nodes_to_check_usage += [state.tree.get_node(selection.base) for selection in self.selections]


@dataclass
class FileCount(Fact):
    """The number of files that `selections` match. Without `is_exact`, `count` is a minimum."""

    selections: Sequence[Selection]
    count: int
    is_exact: bool = True

    def apply_to(self, state: MachineState) -> None:
        record_file_count(state.tree, self.selections, self.count, exact=self.is_exact)


@dataclass
class CompleteRowListing(Fact):
    """A listing in which `keys` are all the rows of `table` that `covers` accepts."""

    table: TableType
    covers: RowPredicate
    keys: Sequence[str]

    def apply_to(self, state: MachineState) -> None:
        state.get_table(self.table).record_complete_listing(self.covers, self.keys)


@dataclass
class FileContent(Fact):
    """A view of a file's text."""

    path: str
    view: View

    def apply_to(self, state: MachineState) -> None:
        node = state.tree.record_exists(self.path, follow=True)
        node.assume_attribute("kind", "file")
        if not base_image.is_virtual(self.path):
            node.blob.label = node.path
            node.blob.may_grow |= node.may_grow
            is_stale = any(
                observation.event_index < node.get_invalidation_index() for observation in node.blob.observations[-1:]
            )
            if is_stale and (text := node.blob.get_lines()) is not None and self.view.find_difference(text):
                # An unmodelled write replaced the content.
                node.blob = WrittenBlob(state.context, node.path, None)
            with state.context.record_as_assumed(is_stale):
                node.blob.observe_view(self.view)


@dataclass
class ImpossibleOutput(Fact):
    """An output that the command cannot print in any state."""

    reason: str
    rule: Rule = Rule.OUTPUT_FORMAT

    def apply_to(self, state: MachineState) -> None:
        state.context.record_impossible(self.rule, self.reason)


@dataclass
class ConstantOutput(Fact):
    """An output that stays the same until a step changes the machine's software, such as a version."""

    command: str
    output: str
    context: str = ""
    """Any other input that the output depends on."""

    def apply_to(self, state: MachineState) -> None:
        row = state.constants[f"{self.command}\n{self.context}"]
        if (earlier := row.get_attribute("output")) and row.get_certain_value("output") not in (None, self.output):
            before, now = StepRef(earlier.steps[-1]), state.context.step_ref
            message = t"{self.command} prints {earlier.value} in {before} but {self.output} in {now}"
            state.context.record_conflict(Rule.ATTRIBUTE, earlier.steps, message, is_unconditional=True)
        row.write_attribute("output", self.output)


@dataclass
class AssumedFact(Fact):
    """Applies `fact` as an assumption."""

    fact: Fact

    def apply_to(self, state: MachineState) -> None:
        with state.context.record_as_assumed():
            self.fact.apply_to(state)


@dataclass
class CallbackFact(Fact):
    """A fact that is specific to one command family, and is applied by calling `action`."""

    action: Callable[[MachineState], object]

    def apply_to(self, state: MachineState) -> None:
        self.action(state)


def check_pending_usage(state: MachineState) -> None:
    """Check the sizes in `state.nodes_to_check_usage` against each other. Call it after each command's facts."""
    check_usage(state.tree, state.nodes_to_check_usage)
    state.nodes_to_check_usage.clear()
