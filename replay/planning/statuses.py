"""Infer which of a step's pipelines ran and which succeeded, from what they printed and from the exit code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sim2real.replay.commands import scores
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.planning.segmentation import OutputSegment
from sim2real.replay.shell.guards import Guard, always_true

BEAM_WIDTH = 6
COST_MARGIN = 0.5
"""A status is uncertain if a candidate whose cost is within this of the lowest disagrees on it."""
FAILURE_KINDS = ("missing", "denied", "is_dir", "not_dir", "exists", "not_empty", "failsafe")

IMPOSSIBLE_COST = 9.0
UNEXPLAINED_OUTPUT_COST = 4.0
MISSING_OUTPUT_COST = 3.0
IGNORED_ERROR_COST = 2.5
WRONG_EXIT_CODE_COST = 2.0
SILENT_FAILURE_COST = 1.0
SILENT_MATCH_COST = 0.7
UPSTREAM_FAILURE_COST = 0.6
FAILURE_WITH_OUTPUT_COST = 0.5
UNMODELED_FAILURE_COST = 0.3
FAILED_TEST_COST = 0.1


@dataclass(frozen=True)
class ExecutionStatus:
    """Whether one pipeline ran and succeeded."""

    has_run: bool
    has_succeeded: bool
    is_run_certain: bool
    """Whether `has_run` is certain, be it True or False."""
    is_success_certain: bool
    exit_code: int | None


class Candidate(NamedTuple):
    """One assignment of statuses to the first pipelines of a step. A lower `cost` is more likely."""

    cost: float
    has_run: tuple[bool, ...]
    has_succeeded: tuple[bool, ...]


def infer_execution_statuses(
    pipelines: Sequence[PlannedPipeline],
    segments: Sequence[OutputSegment] | None,
    step_status: Guard,
    exit_code: int | None,
) -> list[ExecutionStatus]:
    """Infer the status of each of `pipelines` by beam search. `segments` is None if the step has no usable output.

    `step_status` is the condition under which the step succeeds, and `exit_code` is the recorded one.
    """
    printed_codes = _list_printed_exit_codes(pipelines, segments)
    beam, pruned = [Candidate(0.0, (), ())], list[Candidate]()
    for index, pipeline in enumerate(pipelines):
        segment = segments[index] if segments else None
        extended = sorted(_extend_beam(beam, pipeline, segment, printed_codes[index]), key=_get_cost)
        beam = extended[:BEAM_WIDTH]
        pruned += extended[BEAM_WIDTH:]
    if exit_code is not None:
        beam = sorted((_add_exit_code_cost(candidate, step_status, exit_code) for candidate in beam), key=_get_cost)

    best = beam[0]
    alternatives = [candidate for candidate in beam[1:] if candidate.cost < best.cost + COST_MARGIN]
    certain_count = _count_certain_statuses(best, pruned, segments)
    exit_codes = [*printed_codes[:-1], exit_code]
    return [
        _build_status(pipeline, index, best, alternatives, certain_count, exit_codes[index])
        for index, pipeline in enumerate(pipelines)
    ]


def _list_printed_exit_codes(
    pipelines: Sequence[PlannedPipeline], segments: Sequence[OutputSegment] | None
) -> list[int | None]:
    """Return the exit code of each pipeline if the next one prints it, as `echo $?` does, and otherwise None."""
    exit_codes = [
        pipeline.source_command.find_exit_status(segment.lines)
        for pipeline, segment in zip(pipelines[1:], (segments or [])[1:], strict=False)
    ]
    return exit_codes + [None] * (len(pipelines) - len(exit_codes))


def _get_cost(candidate: Candidate) -> float:
    return candidate.cost


def _extend_beam(
    beam: Sequence[Candidate], pipeline: PlannedPipeline, segment: OutputSegment | None, printed_code: int | None
) -> Iterator[Candidate]:
    """Yield each candidate of `beam` extended by each possible status of `pipeline`, which printed `segment`."""
    success_cost = _get_status_cost(pipeline, segment, is_success=True)
    failure_cost = _get_status_cost(pipeline, segment, is_success=False)
    if printed_code == 0:
        failure_cost += WRONG_EXIT_CODE_COST
    elif printed_code is not None:
        success_cost += WRONG_EXIT_CODE_COST
    skip_cost = UNEXPLAINED_OUTPUT_COST if segment is not None and (segment.has_failed or _has_output(segment)) else 0.0
    for cost, has_run, has_succeeded in beam:
        if pipeline.guard(has_succeeded):
            yield Candidate(cost + success_cost, (*has_run, True), (*has_succeeded, True))
            yield Candidate(cost + failure_cost, (*has_run, True), (*has_succeeded, False))
        else:
            yield Candidate(cost + skip_cost, (*has_run, False), (*has_succeeded, False))


def _add_exit_code_cost(candidate: Candidate, step_status: Guard, exit_code: int) -> Candidate:
    """Return `candidate`, with a higher cost if it contradicts the step's recorded `exit_code`."""
    if step_status(candidate.has_succeeded) == (exit_code == 0):
        return candidate
    return candidate._replace(cost=candidate.cost + WRONG_EXIT_CODE_COST)


def _count_certain_statuses(
    best: Candidate, pruned: Sequence[Candidate], segments: Sequence[OutputSegment] | None
) -> int:
    """Return how many leading statuses of `best` depend neither on pruning nor on an uncertain segmentation."""
    if not all(best.has_succeeded) and any(not segment.is_certain for segment in segments or ()):
        return 0
    # Costs only grow, so a pruned candidate could have ended within the margin unless it already exceeded it.
    viable = (candidate for candidate in pruned if candidate.cost < best.cost + COST_MARGIN)
    return min((_count_common_prefix(best, candidate) for candidate in viable), default=len(best.has_run))


def _build_status(
    pipeline: PlannedPipeline,
    index: int,
    best: Candidate,
    alternatives: Sequence[Candidate],
    certain_count: int,
    exit_code: int | None,
) -> ExecutionStatus:
    """Return the status that `best` gives `pipeline` at `index`. It is uncertain where `alternatives` disagree."""
    has_run, has_succeeded = best.has_run[index], best.has_succeeded[index]
    is_run_certain = all(other.has_run[index] == has_run for other in alternatives) and (
        index <= certain_count or pipeline.guard is always_true
    )
    is_success_certain = all(other.has_succeeded[index] == has_succeeded for other in alternatives) and (
        index < certain_count or not (pipeline.stages[-1].is_test or pipeline.may_fail_silently)
    )
    return ExecutionStatus(has_run, has_succeeded, is_run_certain, is_success_certain, exit_code)


def _count_common_prefix(first: Candidate, second: Candidate) -> int:
    """Return how many pipelines at the start have the same status in both candidates."""
    pairs = enumerate(zip(first.has_succeeded, second.has_succeeded, strict=False))
    return next((index for index, (left, right) in pairs if left != right), len(second.has_succeeded))


def _has_output(segment: OutputSegment) -> bool:
    return any(line.strip() for line in segment.lines)


def _get_status_cost(pipeline: PlannedPipeline, segment: OutputSegment | None, *, is_success: bool) -> float:
    """Return how unlikely it is that `pipeline` printed `segment` and ended with the status `is_success`."""
    if segment is not None and segment.has_failed:
        return _get_cost_after_error(pipeline, segment, is_success=is_success)
    last_stage = pipeline.stages[-1]
    has_output = segment is not None and _has_output(segment)
    is_recorded_empty = segment is not None and not has_output
    if is_recorded_empty and pipeline.always_has_output:
        return MISSING_OUTPUT_COST if is_success or pipeline.is_literal else SILENT_FAILURE_COST
    if last_stage.always_fails:
        return IMPOSSIBLE_COST if is_success else 0.0
    if is_success:
        return SILENT_MATCH_COST if last_stage.is_test and is_recorded_empty and pipeline.has_output else 0.0
    return _get_failure_cost(pipeline, has_output=has_output)


def _get_cost_after_error(pipeline: PlannedPipeline, segment: OutputSegment, *, is_success: bool) -> float:
    """Return how unlikely the status `is_success` is, given the error messages in `segment`."""
    # A pipeline's status is that of its last stage, whichever stage printed the error.
    last_stage = pipeline.stages[-1]
    is_last_stage_error = len(pipeline.stages) == 1 or any(
        last_stage.is_error_line(error.line) for error in segment.errors
    )
    if is_success:
        return IGNORED_ERROR_COST if is_last_stage_error else 0.0
    return 0.0 if is_last_stage_error or last_stage.is_test else UPSTREAM_FAILURE_COST


def _get_failure_cost(pipeline: PlannedPipeline, *, has_output: bool) -> float:
    """Return how unlikely it is that `pipeline` failed with no error message."""
    last_stage = pipeline.stages[-1]
    if pipeline.is_literal or last_stage.name in ("true", ":", "exit"):
        return IMPOSSIBLE_COST
    if last_stage.is_test and not has_output:
        return FAILED_TEST_COST
    if pipeline.may_fail_silently:
        return UNMODELED_FAILURE_COST
    return SILENT_FAILURE_COST + (FAILURE_WITH_OUTPUT_COST if has_output else 0.0)


def find_order_violation(
    pipelines: Sequence[PlannedPipeline], segments: Sequence[OutputSegment], statuses: Sequence[ExecutionStatus]
) -> str | None:
    """Return why the output is impossible, if it shows a command running that a certain failure should have stopped."""
    failures = [
        status.has_run and _has_certain_failure(pipeline, segment)
        for pipeline, segment, status in zip(pipelines, segments, statuses, strict=True)
    ]
    if not any(failures):
        return None
    # A skipped pipeline counts as able to succeed, so that only a certain failure can stop a later one.
    with_failures: tuple[bool, ...] = ()
    without_failures: tuple[bool, ...] = ()
    for pipeline, segment, status, is_failure in zip(pipelines, segments, statuses, failures, strict=True):
        is_stopped = pipeline.guard(without_failures) and not pipeline.guard(with_failures)
        if (
            is_stopped
            and segment.is_certain
            and not pipeline.is_uncertain
            and any(pipeline.score_line(line) >= scores.RECOGNIZED for line in segment.lines)
        ):
            return f"{pipeline.source_command.name} cannot have run after the command before it failed"
        can_succeed = status.has_succeeded or not status.has_run
        with_failures += (pipeline.guard(with_failures) and can_succeed and not is_failure,)
        without_failures += (pipeline.guard(without_failures) and (can_succeed or is_failure),)
    return None


def _has_certain_failure(pipeline: PlannedPipeline, segment: OutputSegment) -> bool:
    """Return whether `pipeline` is `false`, or a single command with an error in `segment` about its operand."""
    if len(pipeline.stages) > 1 or pipeline.source_command.call.is_repeated or pipeline.is_uncertain:
        return False
    errors = (error for error in segment.errors if error.kind in FAILURE_KINDS)
    has_own_error = any(
        pipeline.is_error_line(error.line) and pipeline.mentions_subject(error.subject or "") for error in errors
    )
    return has_own_error or pipeline.source_command.name == "false"
