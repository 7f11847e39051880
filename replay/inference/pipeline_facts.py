"""Apply one pipeline to the machine state: what its output and errors show, then what it needed and changed.

This is the first gate before an accusation. Whatever is not certain is recorded as an assumption.
"""

import posixpath
import re
from collections.abc import Sequence

from sim2real.replay.commands.base import Outcome
from sim2real.replay.inference.foreign_output import find_foreign_output
from sim2real.replay.inference.planned_step import PlannedStep
from sim2real.replay.inference.side_effects import invalidate_side_effects
from sim2real.replay.model.facts import check_pending_usage
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import to_absolute_path
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.planning.segmentation import OutputSegment
from sim2real.replay.planning.statuses import ExecutionStatus
from sim2real.replay.shell.guards import always_true

DETACHING_COMMAND = re.compile(
    r"\b(?:setsid|screen|tmux|at now|disown|coproc)\b|[^&>|]&(?:\s*$|\s*\)|\s+done)", re.MULTILINE
)
"""Starts a background job that the planner cannot see."""
STARTUP_ERROR_KINDS = ("no_command", "no_sudo", "usage", "syntax")
"""Errors after which a command has done nothing."""


def apply_pipeline(state: MachineState, planned: PlannedStep, position: int, *, is_assumed: bool) -> None:
    """Apply the pipeline of `planned` at `position`. With `is_assumed`, its observations yield to all others."""
    pipeline, status, segment = planned.pipelines[position], planned.statuses[position], planned.get_segment(position)
    traversed_nodes = [state.tree.get_node(path) for path in pipeline.list_traversed_directories()]
    # Inference reads `link/..` as the link's parent, and the kernel reads it as the target's.
    pipeline.is_uncertain |= any(node.get_value("kind") == "link" for node in traversed_nodes)
    _invalidate_stale_state(state, planned, pipeline)
    _record_certainty(state, planned, position)
    if not status.has_run:
        if pipeline.may_write and not status.is_run_certain:
            state.invalidate_state()
        return
    errors = segment.errors if segment else []
    if status.has_succeeded and not errors:
        _assume_directories(state, traversed_nodes)
    has_started = not any(error.kind in STARTUP_ERROR_KINDS for error in errors)
    unobserved_change_count = state.context.unobserved_change_count
    with state.context.record_as_assumed(is_assumed or not planned.is_reliable[position]):
        if segment:
            _apply_segment(state, pipeline, status, segment, has_started=has_started)
        check_pending_usage(state)
    planned.is_determined[position] &= state.context.unobserved_change_count == unobserved_change_count
    if has_started:
        _apply_effects(state, planned, position)
        _record_invocation(state, planned, pipeline)
    elif segment and all(error.kind in ("usage", "notice") for error in errors):
        _apply_remaining_filters(state, pipeline, segment)


def _invalidate_stale_state(state: MachineState, planned: PlannedStep, pipeline: PlannedPipeline) -> None:
    """Invalidate what a background job, a hard link or a change of programs may have made out of date."""
    if state.has_background_writer or (state.may_have_hard_links and _may_write_in_place(state, pipeline)):
        state.invalidate_state()
    if "PATH=" in planned.step.command or (pipeline.may_write and any("bin" in word for word in pipeline.words)):
        state.constants.invalidate_rows("output")


def _may_write_in_place(state: MachineState, pipeline: PlannedPipeline) -> bool:
    """Return whether `pipeline` may change an existing file's content or mode, which all its hard links share."""
    if redirect := pipeline.redirect:
        return not state.tree.is_absent(state.tree.get_node(to_absolute_path(redirect.word, redirect.cwd)))
    return any(stage.run.may_write and stage.family not in ("deleting", "processes") for stage in pipeline.stages)


def _record_certainty(state: MachineState, planned: PlannedStep, position: int) -> None:
    """Append to `planned` how far the comparator may rely on the pipeline at `position`."""
    pipeline, status, segment = planned.pipelines[position], planned.statuses[position], planned.get_segment(position)
    is_output_certain = (segment is None or segment.is_certain) and not state.has_background_output
    is_plan_certain = status.is_run_certain and not pipeline.is_uncertain and not pipeline.is_background
    is_reliable = is_output_certain and is_plan_certain and not planned.step.caveat
    is_sure_to_run = is_reliable and status.has_run and _is_guard_determined(planned, pipeline)
    planned.is_reliable.append(is_reliable)
    planned.is_determined.append(is_sure_to_run and pipeline.is_determined(state))
    planned.has_known_targets.append(pipeline.may_write and pipeline.has_known_targets(state))


def _is_guard_determined(planned: PlannedStep, pipeline: PlannedPipeline) -> bool:
    """Return whether `pipeline` runs in the sandbox exactly if it ran in the record, given no other difference."""
    if pipeline.guard is always_true:
        return True
    for earlier, status, is_determined in zip(planned.pipelines, planned.statuses, planned.is_determined, strict=False):
        has_silent_status = earlier.stages[-1].is_test or earlier.are_errors_hidden or earlier.may_fail_silently
        if not is_determined and (has_silent_status or (status.has_run and not status.has_succeeded)):
            return False
    return True


def _assume_directories(state: MachineState, nodes: Sequence[Node]) -> None:
    """Assume that each of `nodes` of which nothing is known is a directory."""
    with state.context.record_as_assumed():
        for node in nodes:
            if not node.get_attribute("exists") and not state.tree.is_absent(node):
                state.tree.record_node_exists(node)
                node.observe_attribute("kind", "dir")


def _apply_segment(
    state: MachineState,
    pipeline: PlannedPipeline,
    status: ExecutionStatus,
    segment: OutputSegment,
    *,
    has_started: bool,
) -> None:
    """Apply the facts in the error messages and the lines of `segment`."""
    for error in segment.errors:
        pipeline.apply_error(state, error)
    if not has_started or not (segment.lines or (pipeline.has_output and not segment.has_failed)):
        return
    if status.has_succeeded and not segment.errors and (finding := find_foreign_output(pipeline, segment.lines)):
        finding.apply_to(state)
    # An empty output may be that of a command that failed with its errors hidden.
    may_have_failed = pipeline.are_errors_hidden or not (status.has_succeeded or pipeline.stages[-1].is_test)
    with state.context.record_as_assumed(may_have_failed and not segment.lines):
        for fact in pipeline.parse_output(segment.lines):
            fact.apply_to(state)


def _apply_remaining_filters(state: MachineState, pipeline: PlannedPipeline, segment: OutputSegment) -> None:
    """Apply the stages that still run after a usage error in another stage."""
    with state.context.record_as_assumed():
        for stage in pipeline.filters:
            if not any(stage.is_error_line(error.line) for error in segment.errors):
                stage.apply_effects(state, Outcome())


def _build_outcome(planned: PlannedStep, position: int) -> Outcome:
    pipeline, status, segment = planned.pipelines[position], planned.statuses[position], planned.get_segment(position)
    outcome = Outcome(status.has_succeeded, exit_code=status.exit_code)
    if segment:
        outcome.has_succeeded &= not (segment.has_failed and len(pipeline.stages) > 1)
        outcome.errors = segment.errors
        outcome.lines = segment.lines if pipeline.has_output or pipeline.may_write or segment.lines else None
        is_unfiltered = pipeline.is_output_shown and not pipeline.filters
        outcome.is_silent = is_unfiltered and not (planned.step.output or "").strip()
    return outcome


def _apply_effects(state: MachineState, planned: PlannedStep, position: int) -> None:
    """Apply the preconditions and the writes of the pipeline at `position`."""
    pipeline, status, step = planned.pipelines[position], planned.statuses[position], planned.step
    # A step with no usable observation claims nothing for certain.
    is_observed = (step.output is not None or step.exit_code is not None) and not step.caveat
    is_status_certain = status.is_run_certain and status.is_success_certain and not pipeline.are_errors_hidden
    is_plan_certain = not pipeline.is_uncertain and not pipeline.is_background
    with state.context.record_as_assumed(not (is_observed and is_status_certain and is_plan_certain)):
        state.context.is_applying_effects = True
        pipeline.apply_effects(state, _build_outcome(planned, position))
        state.context.is_applying_effects = False
    for stage in pipeline.stages:
        invalidate_side_effects(state, stage)


def _record_invocation(state: MachineState, planned: PlannedStep, pipeline: PlannedPipeline) -> None:
    """Record the programs that `pipeline` ran, and any job that it leaves running."""
    stages_in_initial_directory = (stage for stage in pipeline.stages if stage.call.cwd == state.session.cwd)
    spellings = (selection.spelling for stage in stages_in_initial_directory for selection in stage.selections)
    state.uses_initial_directory |= any(not spelling.startswith("/") for spelling in spellings)
    state.write_count += pipeline.may_write
    state.invoked_programs.update(stage.call.program for stage in pipeline.stages)
    state.aliases.update(stage.alias for stage in pipeline.stages if stage.alias)
    if pipeline.is_background:
        words = pipeline.source_command.call.words[:2]
        state.spawned_programs += [posixpath.basename(word) for word in words if len(word) > 2]
        state.processes.complete_listings.clear()
        state.has_background_writer |= pipeline.may_write
        state.has_background_output |= pipeline.has_output
    elif not pipeline.is_modeled and DETACHING_COMMAND.search(planned.step.command):
        state.has_background_writer = True
