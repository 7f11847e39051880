"""Build a `Result` from the typed findings. Every reason is rendered here, with the steps numbered as in the input."""

from collections.abc import Sequence

from sim2real.replay.compare.differences import SAME, Difference, Grade
from sim2real.replay.compare.evidence import Assessment
from sim2real.replay.compare.verdict import Decision
from sim2real.replay.file_tools import InterleavedTrajectory
from sim2real.replay.inference.planned_step import PlannedStep
from sim2real.replay.model.contradictions import Contradiction
from sim2real.replay.model.messages import Message, StepNamer, name_step, render_message
from sim2real.sandboxes.base import Execution
from sim2real.schema.result import Conflict, Match, Result, StepResult
from sim2real.schema.trajectory import Observation

MAX_CONFLICTS = 20
MATCHES: dict[Grade, Match] = {
    Grade.EQUIVALENT: "equivalent",
    Grade.MINOR: "minor",
    Grade.EXCUSED: "minor",
    Grade.EXEMPT: "unknown",
    Grade.MISMATCH: "unknown",
    Grade.CRITICAL: "critical",
}
SENTENCE_OPENERS = ("at ", "step ", "according ", "no ", "the ", "every ", "it ")
"""A reason that starts otherwise starts with a path or a program's name, whose case is kept."""


def build_result(
    interleaved: InterleavedTrajectory,
    decision: Decision,
    assessment: Assessment | None = None,
    planned_steps: Sequence[PlannedStep] = (),
    executions: Sequence[Execution | None] | None = None,
) -> Result:
    """Return the verdict, steps and conflicts of `interleaved.original`. `executions` is None if nothing ran."""
    trajectory = interleaved.original
    result = Result(
        source=trajectory.source,
        index=trajectory.index,
        instruction=trajectory.instruction,
        safety=trajectory.safety,
        verdict=decision.verdict,
        reason=_render_sentence(decision.message, interleaved.name_step),
        cause=decision.cause,
        deciding_steps=interleaved.to_original_indexes(decision.deciding_steps),
    )
    if assessment:
        result.conflicts = _build_conflicts(assessment.contradictions, interleaved)
        result.steps = [
            build_step_result(
                planned_steps[index],
                executions[index] if executions else None,
                assessment.differences[index],
                interleaved.name_step,
            )
            for index in interleaved.shell_step_indexes
        ]
    return result


def build_step_result(
    planned: PlannedStep, execution: Execution | None, difference: Difference, step_namer: StepNamer = name_step
) -> StepResult:
    step, match = planned.step, MATCHES[difference.grade]
    real = Observation(output=execution.output, exit_code=execution.exit_code) if execution else None
    if difference == SAME and execution and step.exit_code in (None, execution.exit_code):
        match = "exact" if (step.output or "").rstrip("\n") == execution.output.rstrip("\n") else match
    reason = render_message(difference.message, step_namer) or None
    return StepResult(
        command=step.command, match=match, told=step.told, real=real, reason=reason, family=planned.family
    )


def _build_conflicts(contradictions: Sequence[Contradiction], interleaved: InterleavedTrajectory) -> list[Conflict]:
    """Return one conflict for each set of steps: the one with the highest rule."""
    worst_by_steps: dict[tuple[int, ...], Contradiction] = {}
    for contradiction in contradictions:
        if contradiction.rule > worst_by_steps.setdefault(contradiction.steps, contradiction).rule:
            worst_by_steps[contradiction.steps] = contradiction
    return [
        Conflict(steps=interleaved.to_original_indexes(steps), reason=render_message(c.message, interleaved.name_step))
        for steps, c in list(worst_by_steps.items())[:MAX_CONFLICTS]
    ]


def _render_sentence(message: Message, step_namer: StepNamer) -> str:
    text = render_message(message, step_namer)
    return f"{text[0].upper()}{text[1:]}." if text.startswith(SENTENCE_OPENERS) else f"{text}."
