"""Runs of one trajectory in sandboxes: repairs of the seed, and a seed for each side of a contradiction."""

from dataclasses import dataclass, field

from sim2real.replay.compare.differences import Cause, Grade
from sim2real.replay.compare.evidence import (
    Assessment,
    apply_control,
    explain_first_failure,
    list_confirmed_differences,
    list_supported_contradictions,
)
from sim2real.replay.compare.steps import Comparison, compare_run
from sim2real.replay.execute import SandboxRun, execute_steps
from sim2real.replay.inference.infer import Inference, infer_state
from sim2real.replay.model.contradictions import Contradiction, Rule
from sim2real.replay.repair import Repairs
from sim2real.replay.shell.output_lines import normalize_lines
from sim2real.replay.solve.seed import Solution, solve_seed
from sim2real.sandboxes.base import Backend
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Trajectory

MAX_REPAIR_RUNS = 4
MAX_SIDE_RUNS = 4
"""The limit on runs whose seed honors one side of a contradiction."""


@dataclass
class Attempt:
    solution: Solution
    executed: SandboxRun
    comparison: Comparison


@dataclass
class Replayer:
    trajectory: Trajectory
    backend: Backend
    given_seed: Seed | None = None
    attempts: list[Attempt] = field(default_factory=list)
    _repairs: Repairs = field(default_factory=Repairs)

    @property
    def timed_out(self) -> bool:
        return any(attempt.executed.run.timed_out for attempt in self.attempts)

    def find_best_attempt(self) -> Attempt:
        """Run the trajectory, repairing the seed while that helps. Return the run with the fewest failed steps."""
        is_interleaved = False
        while len(self.attempts) < MAX_REPAIR_RUNS:
            inference = infer_state(self.trajectory, self._repairs.build_hints(), seed=self.given_seed)
            solution = solve_seed(inference.state)
            if self._find_attempt(solution.seed) and not is_interleaved:
                break
            comparison = self._run_attempt(inference, solution).comparison
            is_interleaved = any(step.difference.cause is Cause.INTERLEAVED_OUTPUT for step in comparison.steps)
            may_improve = is_interleaved or (not self.given_seed and self._repairs.add_repairs(comparison))
            # No repair makes a step quicker, so another run would wait as long again and still not be reproduced.
            if not may_improve or self.timed_out:
                break
        return min(reversed(self.attempts), key=lambda attempt: len(attempt.comparison.failed_steps))

    def apply_gates(self, attempt: Attempt) -> tuple[Attempt, Assessment]:
        """Put each candidate accusation of `attempt` to the gates. Return the attempt to report, and what stands."""
        comparison = attempt.comparison
        contradictions = list_supported_contradictions(comparison)
        if comparison.failed_steps and self._repairs.facts:
            # A repair that the trajectory itself rules out shows that the state was in place.
            insisting = infer_state(self.trajectory, self._repairs.build_hints(as_certain=True), seeding=False)
            contradictions += explain_first_failure(comparison, insisting.contradictions)
        contradictions = apply_control(contradictions, self.trajectory, comparison.run)
        for side in self._try_both_sides(contradictions):
            if not side.comparison.failed_steps and all(
                _satisfies_all_steps(side.comparison, c) for c in contradictions
            ):
                return side, Assessment([step.difference for step in side.comparison.steps], [])
            contradictions = [c for c in contradictions if not _satisfies_all_steps(side.comparison, c)]
        differences = list_confirmed_differences(
            comparison, lambda: execute_steps(comparison.inference, attempt.executed.seed, self.backend).run
        )
        return attempt, Assessment.from_findings(differences, contradictions)

    def _try_both_sides(self, contradictions: list[Contradiction]) -> list[Attempt]:
        """Run the trajectory on the seeds in which one step of a contradiction yields to the others."""
        if self.given_seed or self.timed_out or any(c.is_unconditional for c in contradictions):
            return []
        yielding_steps = dict.fromkeys(
            step for c in contradictions if c.steps[1:] for step in (c.steps[0], c.last_step)
        )
        sides = []
        for step in list(yielding_steps)[:MAX_SIDE_RUNS]:
            inference = infer_state(self.trajectory, self._repairs.build_hints(), assumed_step=step)
            solution = solve_seed(inference.state)
            if not self._find_attempt(solution.seed):
                sides.append(self._run_attempt(inference, solution))
        return sides

    def _find_attempt(self, seed: Seed) -> Attempt | None:
        """Return an earlier attempt on the same machine as `seed` describes."""
        state = _dump_state(seed)
        return next((attempt for attempt in self.attempts if _dump_state(attempt.solution.seed) == state), None)

    def _run_attempt(self, inference: Inference, solution: Solution) -> Attempt:
        executed = execute_steps(inference, self.given_seed or solution.seed, self.backend)
        comparison = compare_run(inference, executed.run, None if self.given_seed else solution)
        self.attempts.append(Attempt(solution, executed, comparison))
        return self.attempts[-1]


def _dump_state(seed: Seed) -> object:
    """Return `seed` as plain data, without the sources of its fields."""

    def strip_sources(value: object) -> object:
        if isinstance(value, dict):
            return {key: strip_sources(item) for key, item in value.items() if key != "sources"}
        return [strip_sources(item) for item in value] if isinstance(value, list) else value

    return strip_sources(seed.model_dump(exclude_defaults=True))


def _satisfies_all_steps(comparison: Comparison, contradiction: Contradiction) -> bool:
    """Return whether one machine produced the recorded observations of all the steps of `contradiction`."""
    for index in contradiction.steps:
        recorded, execution = comparison.inference.steps[index].step.output, comparison.run.executions[index]
        has_same_lines = execution and normalize_lines(recorded or "") == normalize_lines(execution.output)
        # Rows are not compared by every attribute that inference reads from them.
        is_enough = has_same_lines or contradiction.rule is not Rule.ATTRIBUTE
        if comparison.steps[index].difference.grade != Grade.EQUIVALENT or not is_enough:
            return False
    return True
