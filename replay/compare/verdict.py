"""Decide the verdict from the assessed steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sim2real.replay.compare.differences import Cause, Difference, Grade
from sim2real.replay.compare.evidence import Assessment
from sim2real.replay.model.messages import Message, StepRef, list_step_refs
from sim2real.schema.result import Verdict


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    message: Message
    cause: Cause | None = None
    deciding_steps: Sequence[int] = field(default=())


def find_accusation(assessment: Assessment) -> Decision | None:
    """Return the verdict for the worst critical step, and among equally bad ones for the earliest."""
    differences = assessment.differences
    critical_steps = [index for index, difference in enumerate(differences) if difference.grade == Grade.CRITICAL]
    if not critical_steps:
        return None
    index = max(critical_steps, key=lambda index: differences[index].rule)
    difference = differences[index]
    contradictions = (c for c in assessment.contradictions if c.last_step == index and c.message is difference.message)
    steps = next((contradiction.steps for contradiction in contradictions), (index,))
    verdict: Verdict = "inconsistent" if difference.cause is Cause.CONTRADICTION else "diverged"
    return Decision(verdict, _add_step_reference(difference.message, index), difference.cause, steps)


def decide_verdict(
    assessment: Assessment, shell_steps: Sequence[int], seed_errors: Sequence[str], *, is_seed_exact: bool
) -> Decision:
    """Return the verdict of a replay.

    `shell_steps` are the indexes of the steps that count, and `seed_errors` say what could not be seeded. Without
    `is_seed_exact`, the sandbox is not the machine that was implied, so its properties excuse nothing.
    """
    if accusation := find_accusation(assessment):
        return accusation
    grades = [difference.grade for difference in assessment.differences]
    shell_grades = [grades[index] for index in shell_steps]
    judged_count = sum(grade < Grade.EXEMPT for grade in shell_grades)
    failing_grades = (Grade.MISMATCH,) if is_seed_exact else (Grade.MISMATCH, Grade.EXCUSED)
    index = next((grades.index(grade) for grade in failing_grades if grade in grades), None)
    if index is not None:
        index = _select_step_to_report(assessment.differences, index)
        difference = assessment.differences[index]
        message, cause = _add_step_reference(difference.message, index), difference.cause
        if seed_errors:
            message, cause = t"{message}; the seed was incomplete: {seed_errors[0]}", Cause.SEED_INCOMPLETE
        noun = "step" if len(shell_grades) == 1 else "steps"
        message = t"{message} ({judged_count} of {len(shell_grades)} {noun} judged)"
        if difference.remedy:
            message = t"{message}; to settle it, {difference.remedy.instruction}"
        return Decision("inconclusive", message, cause, [index])
    if not judged_count:
        return Decision("inconclusive", "no step could be judged", Cause.NO_JUDGED_STEP)
    return Decision("reproduced", _describe_matches(shell_grades, judged_count))


def _select_step_to_report(differences: Sequence[Difference], first_index: int) -> int:
    """Return `first_index`, or if that step did not really run, the first such step that destroys something."""
    if not differences[first_index].remedy:
        return first_index
    destructive_steps = (index for index, d in enumerate(differences) if d.remedy and d.remedy.is_for_destructive_step)
    return next(destructive_steps, first_index)


def _add_step_reference(message: Message, index: int) -> Message:
    return message if index in list_step_refs(message) else t"at {StepRef(index)}, {message}"


def _describe_matches(grades: Sequence[Grade], judged_count: int) -> str:
    minor_count = sum(grade in (Grade.MINOR, Grade.EXCUSED) for grade in grades)
    if judged_count == len(grades) and not minor_count:
        return "every step matches on a real machine"
    judged = f"{judged_count} of {len(grades)} steps could be judged on a real machine"
    if judged_count == len(grades):
        judged = "every step was judged on a real machine"
    if not minor_count:
        return f"{judged}, and each of those matches"
    return f"{judged}, with only minor differences in {minor_count} of them"
