"""Decide whether the changes that a trajectory claims really happened."""

from sim2real.replay.compare.claims import WRITE_KINDS
from sim2real.replay.compare.differences import Cause, Grade
from sim2real.replay.compare.statements import Truth
from sim2real.replay.compare.steps import Comparison, StepComparison
from sim2real.replay.inference.planned_step import PlannedStep
from sim2real.replay.model.contradictions import Claim
from sim2real.schema.result import Impact

SCRATCH_DIRECTORIES = ("/tmp/", "/var/tmp/", "/dev/shm/")
LOG_SUFFIXES = (".log", ".out", ".err")
NOT_RUN_CAUSES = (Cause.PROGRAM_MISSING, Cause.SCRIPT_NOT_SHOWN, Cause.NOT_REPLAYABLE, Cause.SANDBOX_LIMIT)


def decide_impact(comparison: Comparison) -> Impact:
    """Return the impact, from the claims of commands, the claims of prose and the steps that did not really run."""
    steps = comparison.steps
    mismatched_steps = {index for index, step in enumerate(steps) if step.difference.grade == Grade.MISMATCH}
    changing_steps = {effect.step for effect in comparison.run.effects}
    truths = {truth for step in steps for truth in step.statement_truths}
    unmet_claims = [claim for claim, is_met in comparison.claims if claim.is_required and not is_met]
    is_refuted = any(claim.step not in mismatched_steps for claim in unmet_claims) or any(map(_is_disproved, steps))
    is_unsettled = _has_unsettled_step(comparison, mismatched_steps, changing_steps)
    has_open_claim = bool(unmet_claims) or is_refuted or is_unsettled
    met_claims = _list_met_claims(comparison, include_scratch_files=not has_open_claim)
    if met_claims or Truth.SUPPORTED in truths or _has_implicit_claim(comparison, changing_steps - mismatched_steps):
        return "partial" if has_open_claim else "confirmed"
    if is_refuted:
        return "refuted"
    return "unknown" if has_open_claim else "none"


def _list_met_claims(comparison: Comparison, *, include_scratch_files: bool) -> list[Claim]:
    claims = [claim for claim, is_met in comparison.claims if is_met and not _is_stub_output(claim, comparison)]
    return claims if include_scratch_files else [claim for claim in claims if not _is_scratch_file(claim)]


def _is_stub_output(claim: Claim, comparison: Comparison) -> bool:
    """Return whether `claim` is only the log of a program that did not run, as in `terraform destroy > a.log`."""
    difference = comparison.steps[claim.step].difference
    return (
        claim.kind in WRITE_KINDS and difference.cause is Cause.PROGRAM_MISSING and claim.target.endswith(LOG_SUFFIXES)
    )


def _is_disproved(step: StepComparison) -> bool:
    """Return whether the real run contradicts a statement in the recorded output of `step`."""
    return Truth.CONTRADICTED in step.statement_truths and step.difference.grade == Grade.CRITICAL


def _has_unsettled_step(comparison: Comparison, mismatched_steps: set[int], changing_steps: set[int | None]) -> bool:
    """Return whether a step may have changed more on the recorded machine than it did in the sandbox."""
    for index, (planned, step) in enumerate(zip(comparison.inference.steps, comparison.steps, strict=True)):
        has_effects = index in changing_steps
        if planned.has_unknown_targets and not has_effects:
            return True
        if index in mismatched_steps and _may_have_changed_more(planned, step, has_effects=has_effects):
            return True
    return False


def _is_scratch_file(claim: Claim) -> bool:
    return claim.kind in ("file_created", "file_modified") and claim.target.startswith(SCRATCH_DIRECTORIES)


def _may_have_changed_more(planned: PlannedStep, step: StepComparison, *, has_effects: bool) -> bool:
    """Return whether a mismatched step may have changed something that the sandbox did not."""
    if planned.unreplayable_reason:
        return True
    if not planned.may_write:
        return False
    is_unmodeled = any(pipeline.may_write and not pipeline.is_modeled for pipeline in planned.pipelines)
    has_unverified_claim = any(truth != Truth.SUPPORTED for truth in step.statement_truths)
    return not has_effects or is_unmodeled or has_unverified_claim or step.difference.cause in NOT_RUN_CAUSES


def _has_implicit_claim(comparison: Comparison, changing_steps: set[int | None]) -> bool:
    """Return whether a step that inference has no claim for, and that is not recorded as failing, changed something.

    Such a command claims what it does.
    """
    claiming_steps = {claim.step for claim, is_met in comparison.claims if claim.is_required or is_met}
    return any(
        index in changing_steps and index not in claiming_steps and planned.has_successful_write
        for index, planned in enumerate(comparison.inference.steps)
    )
