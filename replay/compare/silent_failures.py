"""Detects a real npm, node or database client that may have failed without printing an error."""

from sim2real.replay.inference.planned_step import PlannedStep
from sim2real.sandboxes.base import Execution
from sim2real.sandboxes.layers import is_layer_program


def find_silent_failure(planned: PlannedStep, execution: Execution) -> str | None:
    """Return the name of a layer's program that changed nothing, and failed silently or had its errors hidden.

    It may have lacked code, a package or a server, so its empty output does not show that it really ran.
    """
    if execution.effects or planned.step.exit_code:
        return None
    has_failed_silently = bool(execution.exit_code) and not execution.output.strip()
    for pipeline, status in zip(planned.pipelines, planned.statuses, strict=True):
        if status.has_run and pipeline.may_write and (has_failed_silently or pipeline.are_errors_hidden):
            for name in filter(is_layer_program, pipeline.programs):
                return name
    return None
