"""Derive facts from a failed sandbox run, so that the next seed has the state that this one lacked."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from sim2real.replay.compare.differences import Grade
from sim2real.replay.compare.error_messages import list_unmatched_errors
from sim2real.replay.compare.evidence import UnexpectedWrites
from sim2real.replay.compare.steps import Comparison
from sim2real.replay.inference.walk import Hints
from sim2real.replay.model.error_facts import TARGET_WRITE_ERROR
from sim2real.replay.model.facts import CallbackFact, Fact, FileCount, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.selection import Selection, to_absolute_path
from sim2real.replay.model.written_blob import DerivedBlob
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.planning.segmentation import OutputSegment
from sim2real.replay.resources import list_model_classes
from sim2real.replay.resources.base import FailedCommand
from sim2real.replay.shell.error_messages import CommandError, parse_error
from sim2real.replay.shell.patterns import is_glob

EXCEPTION = re.compile(r"\w+Error: .*'.+'|.*(?:No such file|Permission denied).*")
MAX_ERRORS = 50

type HintLocation = tuple[int, int]
"""The indexes of a step and of one of its pipelines."""
type Repair = tuple[tuple[HintLocation, str], Fact]


class Repairs:
    """The facts that would have prevented the differences in the sandbox runs so far."""

    def __init__(self) -> None:
        self.facts: dict[tuple[HintLocation, str], Fact] = {}
        """By the pipeline before which the fact must hold, and the symptom that it fixes."""

    def add_repairs(self, comparison: Comparison) -> bool:
        """Add the repairs for the differences in `comparison`, and return whether any is new."""
        old_count = len(self.facts)
        self.facts = {
            **dict(_iter_error_repairs(comparison)),
            **dict(_iter_overseeded_file_repairs(comparison)),
            **dict(_iter_unmodelled_write_repairs(comparison)),
            **self.facts,
        }
        return len(self.facts) > old_count

    def build_hints(self, *, as_certain: bool = False) -> Hints:
        """Return the facts as assumptions. With `as_certain`, any that the trajectory rules out is a contradiction."""
        hints: dict[HintLocation, list[Fact]] = defaultdict(list)
        for (location, _), fact in self.facts.items():
            hints[location].append(fact if as_certain else fact.as_assumed())
        return hints


def _iter_error_repairs(comparison: Comparison) -> Iterator[Repair]:
    """Yield a repair for each error that a command printed in the sandbox, but not in the trajectory."""
    for step_index, planned in enumerate(comparison.inference.steps):
        step = comparison.steps[step_index]
        if step.difference.grade != Grade.MISMATCH or not step.real_segments:
            continue
        for pipeline_index, pipeline in enumerate(planned.pipelines):
            recorded = planned.segments[pipeline_index] if planned.segments else OutputSegment()
            for error in _list_new_errors(pipeline, recorded, step.real_segments[pipeline_index]):
                if fact := _build_repair(pipeline, error):
                    # An uncertain plan may have the wrong path, and a subject that is not an operand may be misparsed.
                    has_known_subject = not error.subject or pipeline.mentions_subject(error.subject)
                    is_certain = not pipeline.is_uncertain and has_known_subject
                    yield ((step_index, pipeline_index), error.line), fact if is_certain else fact.as_assumed()


def _list_new_errors(pipeline: PlannedPipeline, recorded: OutputSegment, real: OutputSegment) -> list[CommandError]:
    """Return the errors in `real` that `recorded` lacks."""
    # An interpreter's exception does not start with the command's name, so it is not among the segment's errors.
    last_lines = (line for line in real.lines[-20:] if len(line) < 500 and line not in recorded.lines)
    exceptions = [parse_error(line) for line in last_lines if EXCEPTION.fullmatch(line)]
    return [*list_unmatched_errors(pipeline, real, recorded), *exceptions][:MAX_ERRORS]


def _iter_overseeded_file_repairs(comparison: Comparison) -> Iterator[Repair]:
    """Yield a repair for each file that was seeded because a later step shows it, but that an earlier step writes."""
    inference = comparison.inference
    for effect in comparison.run.effects:
        node, step_index = inference.state.tree.initial_nodes.get(effect.target), effect.step or 0
        if effect.kind != "file_modified" or not node or not node.get_initial_value("exists"):
            continue
        if posixpath.basename(effect.target) in inference.steps[step_index].step.command:
            continue
        is_edited = isinstance(node.blob, DerivedBlob) and node.original_blob in node.blob.parts
        if inference.first_seen_steps.get(effect.target, -1) >= step_index and not is_edited:
            yield ((0, 0), effect.target), CallbackFact(partial(_exclude_from_seed, effect.target))


def _iter_unmodelled_write_repairs(comparison: Comparison) -> Iterator[Repair]:
    """Yield a repair that invalidates the state at each step that wrote more than its command module predicts."""
    if not comparison.inference.contradictions:
        return
    unexpected_writes = UnexpectedWrites(comparison)
    for contradiction in comparison.inference.contradictions[:MAX_ERRORS]:
        for step_index in unexpected_writes.list_steps(contradiction):
            yield ((step_index, 0), "an unexpected write"), CallbackFact(MachineState.invalidate_state)


def _build_repair(pipeline: PlannedPipeline, error: CommandError) -> Fact | None:
    """Return a fact that would prevent `error`, from the first resource model that has one, or else about a file."""
    failure = FailedCommand(error, pipeline.source_command.call.cwd, pipeline.may_write)
    for model_class in list_model_classes():
        if fact := model_class.build_repair(failure):
            return fact
    return _build_file_repair(pipeline, error)


def _build_file_repair(pipeline: PlannedPipeline, error: CommandError) -> Fact | None:
    call, subject = pipeline.source_command.call, error.subject
    if error.kind == "denied":
        return CallbackFact(partial(_grant_access, call.user, subject and to_absolute_path(subject, call.cwd)))
    if not subject:
        return None
    path = to_absolute_path(subject, call.cwd)
    match error.kind:
        case "missing" if is_glob(subject):
            return FileCount([Selection(path, is_pattern=True)], 1, is_exact=False)
        case "missing" if TARGET_WRITE_ERROR.search(error.line) or (
            pipeline.redirect and subject == pipeline.redirect.word
        ):
            return build_file_row(posixpath.dirname(path), kind="dir")
        case "missing":
            return build_file_row(path, kind="dir" if re.search(r"cd:|chdir", error.line) else None)
        case "is_dir" | "not_dir":
            return build_file_row(path, kind="file" if error.kind == "is_dir" else "dir")
        case "exists":
            return CallbackFact(partial(_exclude_from_seed, path))
    return None


def _exclude_from_seed(path: str, state: MachineState) -> None:
    state.unseeded_paths.add(path)


def _grant_access(user: str, path: str | None, state: MachineState) -> None:
    """Record that `user` can read and write `path`. If the error names no path, record that the step requires root."""
    if path is None:
        state.root_steps.append(state.context.step)
        return
    node = state.tree.get_node(path)
    if node.is_present:
        state.tree.record_access(node, user, "rw")
    if node.parent:
        state.tree.record_access(node.parent, user, "wx")
