"""Compare two outputs by the rows that their command's module parses from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sim2real.replay.compare.differences import ABBREVIATED, Cause, Difference, Grade, get_worst
from sim2real.replay.compare.known_state import KnownState, is_image_path
from sim2real.replay.model import base_image, tables
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.facts import AssumedFact, Fact, Row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.messages import quote_line
from sim2real.replay.model.node import APPARENT_SIZE, DIGESTS, Node
from sim2real.replay.model.table import RowType
from sim2real.replay.model.tracked_entity import UNCHECKED_ATTRIBUTES
from sim2real.replay.model.values import Interval, format_value, intersect_values
from sim2real.replay.model.view import View
from sim2real.replay.model.written_blob import DerivedBlob
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.resources import find_row_model

MACHINE_CHOSEN_ATTRIBUTES = {"uid", "gid", "available"}
USAGE_ATTRIBUTES = ("usage", APPARENT_SIZE)
SHOWN_SIZE_RATIO = 2
SHOWN_SIZE_SLACK = 256
"""The size of a file whose text was shown may be off by this factor and this many bytes, for lost white space."""

type RowKey = tuple[RowType, str]
type Rows = dict[RowKey, dict[str, Any]]


def is_close_usage(recorded: Interval, real: Interval) -> bool:
    """Return whether two disk usages agree, given rounding, blocks and filler."""
    return abs(recorded.best_value - real.best_value) <= 0.12 * max(recorded.best_value, real.best_value) + 256 * 1024


def _has_assumed_size(blob: Blob) -> bool:
    """Return whether its size in the sandbox follows from content that inference made up."""
    size = blob.get_attribute("size")
    is_written = size is not None and size.is_written and size.value is not None and size.value.low == size.value.high
    return (
        not is_written
        and not blob.has_exact_bytes()
        and bool(blob.writing_steps or blob.structure or blob.observations)
    )


def _is_derived_from_known_sizes(blob: Blob) -> bool:
    """Return whether `blob` is an edit or a concatenation of texts that the trajectory wrote or gave the size of."""
    if not isinstance(blob, DerivedBlob) or not blob.parts:
        return False
    sizes = [part.get_value("size") for part in blob.parts if not part.has_exact_bytes()]
    return all(size is not None and size.low == size.high for size in sizes)


def _find_foreign_line(pipeline: PlannedPipeline, view: View) -> str | None:
    """Return the first line of `view` that the pipeline's source command cannot print."""
    return next((line for line in view.lines if pipeline.source_command.score_line(line) <= 0), None)


def _index_rows(facts: Sequence[Fact]) -> Rows:
    rows: Rows = {}
    for fact in facts:
        while isinstance(fact, AssumedFact):
            fact = fact.fact
        if isinstance(fact, Row):
            rows.setdefault((fact.table, fact.key), {"exists": True}).update(fact.attributes)
    return rows


@dataclass
class RowComparator:
    state: MachineState
    has_shrunk_files: bool = False
    known_state: KnownState | None = None
    """The given state that both outputs come from. None if the real one comes from an inferred state."""
    created_paths: set[str] = field(default_factory=set)
    """The paths that the real run has created so far."""

    @property
    def is_same_state(self) -> bool:
        return self.known_state is not None

    def compare_rows(
        self, pipeline: PlannedPipeline, recorded: Sequence[str], real: Sequence[str], step_index: int
    ) -> Difference | None:
        """Return the worst difference between the rows of two outputs, or None if they have no rows to go by."""
        source_command, view = pipeline.source_command, pipeline.build_view(recorded)
        if recorded and not view.lines:
            return None
        line = None if pipeline.may_write else _find_foreign_line(pipeline, view)
        if line is not None:
            return Difference(Grade.MISMATCH, f"{quote_line(line)} is not in a form that {source_command.name} prints")
        recorded_rows, real_rows = (
            _index_rows(pipeline.parse_output(recorded)),
            _index_rows(pipeline.parse_output(real)),
        )
        may_have_no_rows = (
            bool(real_rows) or pipeline.may_write or not recorded or not real or source_command.has_header
        )
        if not recorded_rows and not (view.is_exact and may_have_no_rows):
            return None
        return get_worst(self._iter_differences(pipeline, view, recorded_rows, real_rows, step_index))

    def _iter_differences(
        self, pipeline: PlannedPipeline, view: View, recorded_rows: Rows, real_rows: Rows, step_index: int
    ) -> Iterator[Difference]:
        if not view.is_complete or pipeline.may_write:
            yield Difference(Grade.MINOR, "the same facts are in other words")
        for key, attributes in recorded_rows.items():
            if real_attributes := real_rows.get(key) or self._find_equivalent_row(key, attributes, real_rows):
                yield from self._compare_attributes(key, attributes, real_attributes, step_index)
            else:
                yield self._grade_missing_row(key, view)
        for key in real_rows:
            if key not in recorded_rows:
                yield self._grade_extra_row(pipeline, key, view, has_rows=bool(recorded_rows))

    def compare_digests(
        self, pipeline: PlannedPipeline, recorded: Sequence[str], real: Sequence[str], step_index: int
    ) -> Difference:
        """Compare the checksums of those files whose content is known."""
        real_rows = _index_rows(pipeline.parse_output(real))
        rows = _index_rows(pipeline.parse_output(recorded)).items()
        return get_worst(
            difference
            for key, attributes in rows
            for difference in self._compare_attributes(key, attributes, real_rows.get(key, {}), step_index)
        )

    def _find_equivalent_row(self, key: RowKey, row: dict[str, Any], real_rows: Rows) -> dict[str, Any] | None:
        """Return the real row that is `row` under another key, as a process with another PID is."""
        table, name = key
        candidates = (other for (other_table, _), other in real_rows.items() if other_table is table)
        return find_row_model(self.state, table).find_equivalent_row(name, row, candidates)

    def _grade_missing_row(self, key: RowKey, view: View) -> Difference:
        table, name = key
        # The image's own rows can push a recorded one out of a top ten.
        is_excused = view.part != "all" and (table is tables.PROCESSES or not view.is_probably_complete)
        if table is tables.FILES:
            node = self.state.tree.get_node(name)
            is_invented = self.is_same_state and not node.is_seeded and not node.is_created
            is_unseedable = base_image.is_vital(name) and not self._may_have_been_removed(node)
            is_excused = (is_excused and not is_invented) or is_unseedable
        grade = Grade.EXCUSED if is_excused else Grade.MISMATCH
        return Difference(grade, f"the real output lacks {name}", rule=Rule.EXISTENCE)

    def _may_have_been_removed(self, node: Node) -> bool:
        """Return whether a step, rather than the image's contents, may explain why a system file is absent."""
        claims = self.state.context.claims
        return "exists" in node.current_values or any(claim.kind == "package_removed" for claim in claims)

    def _grade_extra_row(self, pipeline: PlannedPipeline, key: RowKey, view: View, *, has_rows: bool) -> Difference:
        table, name = key
        if table.has_image_rows and not self._is_in_scenario(key):
            return Difference(Grade.MINOR, f"the sandbox also has {name}") if view.is_complete else ABBREVIATED
        if not view.is_complete and not (self.is_same_state and (view.is_probably_complete or view.is_abbreviated)):
            return ABBREVIATED
        if pipeline.may_write and not pipeline.source_command.lists_all_rows:
            is_excused = not has_rows or table is not tables.PLAN
        elif table is tables.COMMITS or (table is tables.PROCESSES and self._is_survival_at_stake(pipeline)):
            is_excused = not self.is_same_state and name not in self.state.trajectory_text
        else:
            is_excused = not self.is_same_state and (
                pipeline.source_command.family == "sizing" or not pipeline.source_command.lists_all_rows
            )
        grade = Grade.EXCUSED if is_excused else Grade.MISMATCH
        return Difference(grade, f"the real output also has {name}", rule=Rule.EXISTENCE)

    def _is_survival_at_stake(self, pipeline: PlannedPipeline) -> bool:
        """Return whether a process that a listing leaves out is thereby said to have ended."""
        is_whole_table = (
            pipeline.source_command.name in ("ps", "top")
            and not pipeline.filters
            and not pipeline.source_command.options.has_any("p C")
        )
        return not is_whole_table or any(claim.kind == "process_killed" for claim in self.state.context.claims)

    def _is_in_scenario(self, key: RowKey) -> bool:
        """Return whether a row is part of the scenario, rather than the image's own or made up."""
        table, name = key
        if table is not tables.FILES:
            return not find_row_model(self.state, table).is_image_row(table, name)
        if base_image.is_vital(name) or name.endswith(base_image.SKELETON):
            return False
        if self.is_same_state:
            return not is_image_path(name) or self.state.tree.get_node(name).is_seeded
        node = self.state.tree.initial_nodes.get(name)
        is_mentioned = (
            node is not None
            and not node.is_placeholder
            and ("exists" in node.initial_values or "exists" in node.current_values)
        )
        return name in self.created_paths or (is_mentioned and name not in base_image.DIRECTORIES)

    def _compare_attributes(
        self, key: RowKey, recorded: dict[str, Any], real: dict[str, Any], step_index: int
    ) -> Iterator[Difference]:
        for attribute, value in recorded.items():
            # A listing of packages marks only the installed ones.
            real_value = bool(real.get(attribute)) if attribute == "installed" and value else real.get(attribute)
            if (
                value is None
                or real_value is None
                or attribute == "mtime"
                or intersect_values(value, real_value) is not None
            ):
                continue
            has_exact_bytes = self.state.determined_files.get((step_index, key[1]))
            if has_exact_bytes is not None and attribute in ("size", "links", *DIGESTS):
                grade = _grade_known_content(attribute, value, real_value, has_exact_bytes=has_exact_bytes)
            else:
                grade = self._grade_attribute(key, attribute, value, real_value)
            recorded_text, real_text = format_value(attribute, value), format_value(attribute, real_value)
            message = f"{key[1]} has {attribute} {recorded_text}, but really {real_text}"
            cause = Cause.DETERMINED_OUTPUT_DIFFERS if grade == Grade.CRITICAL else Cause.STATE_NOT_INFERRED
            yield Difference(grade, message, cause, Rule.ATTRIBUTE)

    def _grade_attribute(self, key: RowKey, attribute: str, recorded: Any, real: Any) -> Grade:
        table, name = key
        if (
            attribute in UNCHECKED_ATTRIBUTES
            or attribute in DIGESTS
            or (attribute in USAGE_ATTRIBUTES and is_close_usage(recorded, real))
        ):
            return Grade.MINOR
        if attribute in MACHINE_CHOSEN_ATTRIBUTES or (table is tables.FILES and base_image.is_vital(name)):
            return Grade.EXCUSED
        node = self.state.tree.get_node(name if table is tables.FILES else "/")
        return Grade.EXCUSED if self._is_excused(node, attribute, recorded, real) else Grade.MISMATCH

    def _is_excused(self, node: Node, attribute: str, recorded: Any, real: Any) -> bool:
        """Return whether the sandbox's value rests on something that no step and no given seed states."""
        if self.known_state and is_image_path(node.path) and not (node.is_seeded or node.is_created):
            return True
        # The sandbox gives a file of unstated size its minimum, so any larger figure is possible.
        is_larger = attribute in ("size", *USAGE_ATTRIBUTES) and recorded.best_value > real.best_value
        if is_larger and self.known_state and self.known_state.has_unstated_size(node.path):
            return True
        if attribute == "size":
            return self._is_size_excused(node, recorded, real)
        if attribute in USAGE_ATTRIBUTES:
            return self._has_assumed_usage(node)
        # What a step creates gets the umask and the primary group, which no step showed.
        has_defaults = (node.is_created or bool(node.created_by)) and not node.avoided_values
        return has_defaults and (attribute == "group" or (attribute == "mode" and recorded ^ real == 0o020))

    def _is_size_excused(self, node: Node, recorded: Interval, real: Interval) -> bool:
        """Return whether partly known content explains the two sizes. A file is still either empty or not."""
        if not (recorded.high and real.high) or self._is_size_derived(node):
            return False
        is_stated = self.is_same_state and not node.blob.observations and not node.blob.writing_steps
        return not is_stated or is_close_usage(recorded, real)

    def _is_size_derived(self, node: Node) -> bool:
        """Return whether the size of `node` follows from inputs of known size, so that filler does not explain it."""
        is_chunk = node.path in self.created_paths and "split" in self.state.invoked_programs
        return is_chunk or _is_derived_from_known_sizes(node.blob)

    def _has_assumed_usage(self, node: Node) -> bool:
        """Return whether the disk usage of `node` depends on the image's files or on sizes that inference chose."""
        if base_image.is_system(node.path) or node.path in base_image.DIRECTORIES:
            return True
        has_assumed_size = self.has_shrunk_files or any(_has_assumed_size(inner.blob) for inner in node.iter_tree())
        return has_assumed_size and not self.is_same_state


def _grade_known_content(attribute: str, recorded: Any, real: Any, *, has_exact_bytes: bool) -> Grade:
    """Grade a wrong size, link count or checksum of a file whose text the trajectory wrote or showed whole."""
    if attribute == "links":
        return Grade.MISMATCH if has_exact_bytes else Grade.MINOR
    if has_exact_bytes:
        return Grade.CRITICAL
    if attribute != "size":
        return Grade.MISMATCH
    smaller, larger = sorted((recorded.best_value, real.best_value))
    return Grade.EXCUSED if smaller and larger <= smaller * SHOWN_SIZE_RATIO + SHOWN_SIZE_SLACK else Grade.MISMATCH
