"""Compare the recorded and the real exit code of one step."""

from sim2real.replay.compare.differences import SAME, Cause, Difference, Grade
from sim2real.replay.compare.error_messages import list_significant_errors
from sim2real.replay.inference.planned_step import PlannedStep
from sim2real.replay.planning.segmentation import OutputSegment
from sim2real.sandboxes.base import Execution


def compare_exit_codes(planned: PlannedStep, execution: Execution, real_segments: list[OutputSegment]) -> Difference:
    """Return how much a different exit code matters, which depends on the last pipeline that ran."""
    recorded_code, real_code = planned.step.exit_code, execution.exit_code
    if recorded_code in (None, real_code):
        return SAME
    message = f"it really exits with {real_code}, not {recorded_code}"
    excused = Difference(Grade.EXCUSED, message)
    position = max((index for index, status in enumerate(planned.statuses) if status.has_run), default=None)
    if position is None or execution.shell_ended or 0 not in (recorded_code, real_code):
        return excused
    pipeline, real = planned.pipelines[position], real_segments[position]
    if real.has_failed and planned.segments and planned.segments[position].has_failed:
        return excused
    if not pipeline.may_write and (pipeline.stages[-1].is_test or pipeline.stages[-1].is_modeled):
        return _grade_read_only_pipeline(planned, position, message)
    if real_code == 0:
        return Difference(
            Grade.MISMATCH, "it is recorded as failing, but really succeeds", Cause.RECORDED_ERROR_MISSING
        )
    has_only_incidental_errors = bool(real.errors or pipeline.are_errors_hidden) and not list_significant_errors(
        pipeline, real.errors
    )
    if has_only_incidental_errors and execution.effects and pipeline.is_modeled:
        return excused
    return Difference(Grade.MISMATCH, message, Cause.REAL_TOOL_FAILED)


def _grade_read_only_pipeline(planned: PlannedStep, position: int, message: str) -> Difference:
    """Grade a different exit code of the pipeline at `position`. It matters only where the code is the result."""
    pipeline = planned.pipelines[position]
    last_stage = pipeline.stages[-1]
    if not last_stage.is_test:
        is_code_the_result = last_stage.family == "shell" and not pipeline.has_output
    elif planned.is_determined[position]:
        return Difference(Grade.CRITICAL, message, Cause.DETERMINED_OUTPUT_DIFFERS)
    else:
        # Where a test prints its result, the output was compared.
        is_code_the_result = not (pipeline.has_output and planned.segments)
    return Difference(Grade.MISMATCH if is_code_the_result else Grade.EXCUSED, message)
