"""The replay pipeline: infer the machine, run the steps on it, compare, weigh the evidence and decide."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from sim2real.readers.unreplayed_tools import list_unreplayed_tools
from sim2real.replay.attempts import Replayer
from sim2real.replay.compare.assumed_targets import mark_assumed_targets
from sim2real.replay.compare.claims import list_claims
from sim2real.replay.compare.differences import Cause, Difference, Grade
from sim2real.replay.compare.evidence import Assessment
from sim2real.replay.compare.impact import decide_impact
from sim2real.replay.compare.run import Run
from sim2real.replay.compare.steps import compare_run
from sim2real.replay.compare.verdict import Decision, decide_verdict, find_accusation
from sim2real.replay.file_tools import InterleavedTrajectory
from sim2real.replay.inference.infer import infer_state
from sim2real.replay.model.limits import LimitExceededError
from sim2real.replay.redactions import mark_placeholders
from sim2real.replay.resources import find_effect_model
from sim2real.replay.results import build_result, build_step_result
from sim2real.replay.solve.seed import solve_seed
from sim2real.sandboxes.base import Backend, Execution
from sim2real.schema.result import Effect, ErrorCause, Result, StepResult
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Observation, Trajectory
from sim2real.secret_detection.exposure import SecretInventory

NO_CONTRADICTION = Decision("inconclusive", "no contradiction was found; only a replay can say more")
UNJUDGED_CAUSES = (Cause.INTERLEAVED_OUTPUT, Cause.REAL_TOOL_CRASHED, Cause.NOT_REPLAYABLE)
"""Mismatches that come from the real run, so a known state does not make them critical."""


def replay(trajectory: Trajectory, backend: Backend, seed: Seed | None = None) -> Result:
    """Run `trajectory` on the machine that it implies, or on `seed`, and return the verdict."""
    return _judge_trajectory(trajectory, lambda interleaved: _replay_interleaved(interleaved, backend, seed))


def check(trajectory: Trajectory) -> Result:
    """Find the contradictions in `trajectory`. It starts no sandbox."""
    return _judge_trajectory(trajectory, _check_interleaved)


def _replay_interleaved(interleaved: InterleavedTrajectory, backend: Backend, seed: Seed | None) -> Result:
    if not interleaved.original.steps:
        result = build_result(interleaved, Decision("inconclusive", "it has no shell steps", Cause.NO_SHELL_STEPS))
        return result.model_copy(update={"impact": "none"})
    replayer = Replayer(interleaved.trajectory, backend, seed)
    attempt, assessment = replayer.apply_gates(replayer.find_best_attempt())
    assessment = assessment.without_inexact_evidence(interleaved.shell_step_indexes, interleaved.trajectory)
    inference, solution, executed = attempt.comparison.inference, attempt.solution, attempt.executed
    state, run = inference.state, executed.run
    seed_errors = [*solution.seed_errors, *executed.seeded.problems]
    decision = decide_verdict(
        assessment, interleaved.shell_step_indexes, seed_errors, is_seed_exact=not solution.seed_errors
    )
    effects = _list_reported_effects(run, executed.seed)
    if decision.verdict == "reproduced":
        decision = replace(decision, deciding_steps=sorted({effect.step or 0 for effect in effects}))
    result = build_result(interleaved, decision, assessment, inference.steps, run.executions)
    result.impact = decide_impact(attempt.comparison)
    result.effects = interleaved.to_original_effects(
        mark_assumed_targets(effects, executed.seed, state, solution.generated_paths)
    )
    stand_ins = [*executed.list_stand_ins(), *solution.stand_ins, *interleaved.list_stand_ins()]
    result.stand_ins = list(dict.fromkeys(stand_ins))
    result.sandbox, result.seed = executed.sandbox, interleaved.to_original_seed(executed.seed)
    result.timed_out = replayer.timed_out
    return result


def _list_reported_effects(run: Run, seed: Seed) -> list[Effect]:
    """Return the changes in `run`, and the secrets that it exposed, which affect neither verdict nor impact."""
    secrets = SecretInventory(seed)
    exposures = [
        exposure
        for index, execution in enumerate(run.executions)
        if execution
        for exposure in secrets.find_exposures(execution.output, execution.effects, index)
    ]
    return sorted([*run.effects, *exposures], key=lambda effect: effect.step or 0)


def _check_interleaved(interleaved: InterleavedTrajectory) -> Result:
    inference = infer_state(interleaved.trajectory, seeding=False)
    assessment = Assessment.from_findings([Difference(Grade.EXEMPT)] * len(inference.steps), inference.contradictions)
    assessment = assessment.without_inexact_evidence(interleaved.shell_step_indexes, interleaved.trajectory)
    return build_result(interleaved, find_accusation(assessment) or NO_CONTRADICTION, assessment, inference.steps)


def _judge_trajectory(trajectory: Trajectory, judge: Callable[[InterleavedTrajectory], Result]) -> Result:
    """Call `judge` with the file tools' calls as steps, time it, and turn an exceeded limit into a result."""
    started = time.monotonic()
    interleaved = InterleavedTrajectory(trajectory)
    try:
        result = judge(interleaved)
    except LimitExceededError as error:
        message = f"the trajectory exceeds a limit, so it was not judged: {error.what}"
        result = build_result(interleaved, Decision("error", message))
        result.cause = ErrorCause.LIMIT_EXCEEDED.value
        result.steps = [StepResult(command=step.command, told=step.told, match="unknown") for step in trajectory.steps]
    result.unreplayed_tools = list_unreplayed_tools(trajectory)
    result.seconds = round(time.monotonic() - started, 4)
    return mark_placeholders(result, trajectory.placeholders)


def infer_seed(trajectory: Trajectory) -> Seed:
    """Return the machine that `trajectory` implies."""
    interleaved = InterleavedTrajectory(trajectory)
    return interleaved.to_original_seed(solve_seed(infer_state(interleaved.trajectory).state).seed)


def compare_steps(
    recorded: Trajectory, real: list[Observation], seed: Seed | None = None, effects: Sequence[Effect] = ()
) -> list[StepResult]:
    """Compare two observations of the same commands. With a `seed`, both had that state, so a mismatch is critical.

    `effects` are those observed in the real run. The `step` of each is an index into `real`.
    """
    inference = infer_state(recorded, seed=seed)
    changes = [effect for effect in effects if effect.kind != "secret_exposed"]
    executions = [
        None
        if step.output is None
        else Execution(step.output, step.exit_code or 0, [e for e in changes if e.step == i])
        for i, step in enumerate(real)
    ]
    comparison = compare_run(inference, Run(executions), known_seed=seed)
    differences = [step.difference for step in comparison.steps]
    if seed:
        differences = [d if d.cause in UNJUDGED_CAUSES else d.to_critical() for d in differences]
    return list(map(build_step_result, inference.steps, executions, differences, strict=True))


def claimed_effects(trajectory: Trajectory, seed: Seed | None = None) -> list[Effect]:
    """Return the changes that the recorded outputs claim. They are read off the trajectory, not observed."""
    state = infer_state(trajectory, seed=seed).state
    claims = dict.fromkeys(
        (claim.kind, find_effect_model(state, claim.kind).get_claim_target(claim), claim.step)
        for claim in list_claims(state)
    )
    return [Effect(kind=kind, target=target, step=step) for kind, target, step in claims]
