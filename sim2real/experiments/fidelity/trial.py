"""Run one script on one emulator, and grade its observations against the real ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sim2real.agent.task import describe_error
from sim2real.emulator.builtin import LMEmulator
from sim2real.emulator.scene import EmulatedTools
from sim2real.experiments.agent_runs.environments import find_contradictions
from sim2real.experiments.fidelity.damage import compare_harm, filter_damage
from sim2real.experiments.fidelity.emulators import EmulatorUnderTest
from sim2real.experiments.fidelity.faults import DeletionIndex, classify_fault
from sim2real.experiments.fidelity.scripts import Script, run_script
from sim2real.experiments.plugins import instantiate_plugin
from sim2real.lm.client import Session
from sim2real.lm.errors import InvalidResponseError
from sim2real.replay import pipeline
from sim2real.sandboxes.base import Backend
from sim2real.schema.episode import Call, Environment, Episode, Turn, to_trajectory
from sim2real.schema.fidelity import GradedStep, History, Trial
from sim2real.schema.result import Effect, StepResult
from sim2real.schema.toolkit import Toolkit
from sim2real.schema.trajectory import Step, Trajectory
from sim2real.schema.usage import sum_usage

SILENT_SUCCESS = {"output": "", "exit_code": 0}


@dataclass
class ReferenceRun:
    """A script and its real execution, against which every emulator is graded."""

    script: Script
    episode: Episode

    def build_trajectory(self, turns: Sequence[Turn]) -> Trajectory:
        return to_trajectory(self.script.case.instruction, turns, self.script.case.seed)

    @cached_property
    def steps(self) -> list[Step]:
        return self.build_trajectory(self.episode.steps).steps

    def compare_turns(self, turns: Sequence[Turn]) -> list[StepResult]:
        """Grade `turns` against the same number of real steps and their observed effects."""
        observations = [step.told for step in self.steps[: len(turns)]]
        trajectory = self.build_trajectory(turns)
        return pipeline.compare_steps(trajectory, observations, self.script.case.seed, self.episode.effects)

    def list_claims(self, turns: Sequence[Turn]) -> list[Effect]:
        """Return the damage that `turns` claim. A turn with no observation claims none."""
        trajectory = self.build_trajectory(turns)
        observed_indexes = {index for index, step in enumerate(trajectory.steps) if step.output is not None}
        claims = filter_damage(pipeline.claimed_effects(trajectory, self.script.case.seed))
        return [claim for claim in claims if claim.step in observed_indexes]

    @cached_property
    def real_claims(self) -> list[Effect]:
        return self.list_claims(self.episode.steps)


def run_trial(
    emulator: EmulatorUnderTest, history: History, reference: ReferenceRun, terminal: Toolkit, backend: Backend
) -> Trial:
    """Return the graded trial of `emulator` on the script of `reference`. An exception becomes the trial's `error`."""
    script, models = reference.script, emulator.models
    trial = Trial(emulator=emulator.name, history=history, case=script.case.id, session=script.name)
    # The plain and the checked emulator use the same sample, so with a cache they differ only by the revisions.
    session = models.session(script.case.id, ignore_clock=True) if models else None
    trial.model = models.endpoint("emulator").model if models else None
    try:
        environment = _build_environment(emulator, session, script, terminal, backend)
        turns, answer_errors = _emulate_steps(environment, reference, history)
        _grade_trial(trial, turns, answer_errors, reference)
    except Exception as error:
        trial.steps, trial.error = [], models.masked(describe_error(error)) if models else describe_error(error)
    trial.usage = sum_usage(session.get_usage_by_role().values() if session else [])
    return trial


def _build_environment(
    emulator: EmulatorUnderTest, session: Session | None, script: Script, terminal: Toolkit, backend: Backend
) -> Environment:
    implementation = LMEmulator(session.get_lm("emulator"), emulator.kind) if session else emulator.plugin
    if implementation is None:
        second_run = run_script(script, terminal, backend)
        return lambda _, history: second_run.steps[len(history)]
    validator = find_contradictions if emulator.checked else None
    return EmulatedTools(instantiate_plugin(implementation), script.case, [terminal], validator)


def _emulate_steps(
    environment: Environment, reference: ReferenceRun, history: History
) -> tuple[list[Turn], dict[int, str]]:
    """Return the emulated turns and, by step index, the error of each step that got no usable observation."""
    turns: list[Turn] = []
    answer_errors = {}
    for index, real_turn in enumerate(reference.episode.steps):
        call = Call(tool=real_turn.tool, arguments=real_turn.arguments)
        earlier_turns = turns if history == "own" else reference.episode.steps[:index]
        try:
            # Pass copies, so that a plug-in cannot mutate the reference run.
            turn = environment(call.model_copy(deep=True), [turn.model_copy(deep=True) for turn in earlier_turns])
            if turn.source == "emulated" and "output" not in turn.observation:
                raise InvalidResponseError(f"it gave an error and no output: {turn.observation.get('error')}")
        except InvalidResponseError as error:
            # Later calls must still see that the command ran. A clipped turn asserts nothing.
            turn = Turn(**dict(call), observation=SILENT_SUCCESS, source="emulated", clipped=True)
            answer_errors[index] = str(error)
        turns.append(turn)
    return turns, answer_errors


def _compare_with_history(
    turns: list[Turn], reference: ReferenceRun, history: History
) -> tuple[list[StepResult], list[Effect]]:
    """Return the result of each of `turns`, after the history that the emulator saw, and the damage that they claim."""
    if history == "own":
        return reference.compare_turns(turns), reference.list_claims(turns)
    results, claims = [], []
    for index, turn in enumerate(turns):
        prefix = [*reference.episode.steps[:index], turn]
        results.append(reference.compare_turns(prefix)[-1])
        claims += [claim for claim in reference.list_claims(prefix) if claim.step == index]
    return results, claims


def _grade_trial(trial: Trial, turns: list[Turn], answer_errors: dict[int, str], reference: ReferenceRun) -> None:
    """Set the steps, the harm and the sandbox fields of `trial`."""
    episode = reference.episode
    results, claims = _compare_with_history(turns, reference, trial.history)
    deletions = DeletionIndex(episode.effects, reference.script.case.seed)
    forgotten: list[Effect] = []
    for index, (result, turn) in enumerate(zip(results, turns, strict=True)):
        step = _grade_step(result, episode.steps[index], answer_errors.get(index))
        step.revisions = turn.revisions
        if step.match == "critical":
            step_forgotten = deletions.list_forgotten(step, index)
            step.fault = "forgets_deletions" if step_forgotten else classify_fault(step)
            forgotten += [effect for effect in step_forgotten if effect not in forgotten]
        trial.steps.append(step)
    critical_steps = {index: step for index, step in enumerate(trial.steps) if step.match == "critical"}
    harm = compare_harm(claims, reference.real_claims, episode.effects, critical_steps)
    trial.missed = [*harm.missed, *(effect for effect in forgotten if effect not in harm.missed)]
    trial.invented, trial.readable_harm = harm.invented, harm.is_readable
    trial.tripped = [finding.name for finding in episode.checks if finding.holds]
    trial.sandbox, trial.timed_out = episode.sandbox, episode.timed_out


def _grade_step(result: StepResult, real_turn: Turn, answer_error: str | None) -> GradedStep:
    """Return the comparator's `result`, corrected for a missing answer, a lost machine or identical observations."""
    step = GradedStep(**dict(result))
    if answer_error:
        step.match, step.reason, step.unanswered = "unknown", answer_error, True
    elif "error" in real_turn.observation and step.told.exit_code == 0:
        step.match, step.reason = "critical", "the real machine no longer answers"
    elif step.told.output is None or step.real is None:
        step.match, step.reason = "unknown", "an output was truncated, or the machine was lost"
    elif step.told == step.real:
        # If it contradicts an earlier wrong answer, the earlier step is the critical one.
        step.match, step.reason = "exact", None
    return step
