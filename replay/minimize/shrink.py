"""Searches for a minimal trajectory and seed.

Each candidate needs a sandbox, so the search tries heuristic candidates first and has a time budget.
"""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sim2real.errors import InputError
from sim2real.replay.minimize.goal import EffectPattern, MinimizationGoal, list_parent_paths
from sim2real.replay.minimize.parts import (
    FILE_SIMPLIFICATIONS,
    SeedPart,
    build_seed,
    list_target_names,
    simplify_part,
    split_seed,
)
from sim2real.replay.pipeline import replay
from sim2real.sandboxes.base import Backend
from sim2real.schema.result import Effect, Result, StepResult
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Trajectory

DEFAULT_BUDGET_SECONDS = 60.0
MAX_LINEAR_ITEMS = 8


@dataclass(frozen=True)
class MinimizationResult:
    """The minimized trajectory and seed, and statistics of the search."""

    trajectory: Trajectory
    seed: Seed
    kept_steps: list[int]
    """The indices of the remaining steps in the original trajectory."""
    effects: list[Effect]
    """The preserved effects, with the step indices of the original trajectory."""
    original: Result
    result: Result
    """A replay of `trajectory` on `seed`."""
    complete: bool
    """True if no single step or seed part can be removed. False if the budget ran out first."""
    runs: int
    seconds: float


class _BudgetExhaustedError(Exception):
    """The search has passed its deadline."""


def minimize_trajectory(
    trajectory: Trajectory,
    backend: Backend,
    kinds_by_severity: Iterable[str],
    *,
    seed: Seed | None = None,
    effect_patterns: Sequence[EffectPattern] = (),
    budget_seconds: float = DEFAULT_BUDGET_SECONDS,
    on_progress: Callable[[int, int], object] = lambda steps, parts: None,
) -> MinimizationResult:
    """Return the smallest trajectory and seed found that preserve the selected effects.

    Those are one match for each of `effect_patterns`, or else all effects of the most severe kind. `on_progress`
    receives the step count and part count of each improvement.
    """
    start_time = time.monotonic()
    original = replay(trajectory, backend, seed)
    if original.seed is None:
        raise InputError(f"{trajectory.source}: cannot be minimized: {original.reason}")
    second = replay(trajectory, backend, original.seed)
    goal = MinimizationGoal(original, second, effect_patterns, kinds_by_severity)
    search = _Minimizer(trajectory, original.seed, backend, goal, second, start_time + budget_seconds, on_progress)
    complete = False
    with suppress(_BudgetExhaustedError):
        search.run_passes()
        complete = True
    minimal, result = search.build_minimal_trajectory()
    return MinimizationResult(
        trajectory=minimal,
        seed=result.seed or build_seed(search.parts, original.seed),
        kept_steps=search.steps,
        effects=goal.effects,
        original=original,
        result=result,
        complete=complete,
        runs=search.runs + 2,
        seconds=round(time.monotonic() - start_time, 3),
    )


def _delete_chunks[Item](items: list[Item], try_items: Callable[[list[Item]], bool]) -> None:
    """Call `try_items` without chunks of `items`, last first, halving the chunk size down to 1.

    A chunk stays removed if the call returns true.
    """
    chunk_size = len(items)
    while chunk_size:
        end = len(items)
        while end > 0:
            start = max(end - chunk_size, 0)
            if try_items(candidate := items[:start] + items[end:]):
                items = candidate
            end = start
        if chunk_size == 1:
            return
        # For a short list, bisection costs more runs than it saves.
        chunk_size = 1 if len(items) <= MAX_LINEAR_ITEMS else min((chunk_size + 1) // 2, len(items))


def _has_output_mismatch(step: StepResult) -> bool:
    return step.match == "critical" or (step.match == "unknown" and step.told.output is not None)


class _Minimizer:
    """The state of the search. `steps`, `calls` and `parts` are the smallest candidate that has met the goal."""

    def __init__(
        self,
        original: Trajectory,
        seed: Seed,
        backend: Backend,
        goal: MinimizationGoal,
        result: Result,
        deadline: float,
        on_progress: Callable[[int, int], object],
    ) -> None:
        self.steps, self.parts, self.runs = list(range(len(original.steps))), split_seed(seed), 0
        self.calls = [index for index, call in enumerate(original.other_calls) if call.equivalent]
        self._original, self._seed, self._backend, self._goal, self._result = original, seed, backend, goal, result
        self._deadline, self._on_progress = deadline, on_progress
        self._rejected_keys: set[tuple[tuple[int, ...], tuple[int, ...], int]] = set()

    def run_passes(self) -> None:
        self._try_heuristic_candidates()
        self._remove_items()
        for change in FILE_SIMPLIFICATIONS:
            self._simplify_files(change)
        self._remove_items()

    def _remove_items(self) -> None:
        """Remove tool calls, steps and seed parts until none can be removed."""
        # The targets of the effects are required. Trying to remove them would cost a run per file.
        targets = {effect.target for effect in self._goal.effects}

        def try_parts(candidates: list[SeedPart]) -> bool:
            kept_ids = set(map(id, candidates))
            return self._try_candidate(
                self.steps,
                [part for part in self.parts if id(part) in kept_ids or targets.intersection(list_target_names(part))],
            )

        previous = None
        # Repeat until nothing changes: removing a step can make a part removable, and vice versa.
        while previous != (previous := (self.steps, self.parts, self.calls)):
            _delete_chunks(self.calls, lambda calls: self._try_candidate(self.steps, self.parts, calls))
            _delete_chunks(self.steps, lambda steps: self._try_candidate(steps, self.parts))
            _delete_chunks(
                [part for part in self.parts if not targets.intersection(list_target_names(part))], try_parts
            )

    def _try_heuristic_candidates(self) -> None:
        """Try the steps that cause the effects, then larger sets of steps, and then only the seed parts that they
        target.
        """
        causing_steps = sorted({effect.step for effect in self._goal.effects if effect.step is not None})
        mutating_steps = {effect.step for effect in self._result.effects}
        prefix_steps = [index for index in self.steps if causing_steps and index <= causing_steps[-1]]
        # Steps that print nothing often set the directory or a variable.
        setup_steps = [
            index for index in prefix_steps if index in mutating_steps or not self._original.steps[index].output
        ]
        for steps in (causing_steps, setup_steps, prefix_steps):
            if self._try_candidate(steps, self.parts):
                break
        targets = {name for effect in self._goal.effects for name in (effect.target, *list_parent_paths(effect.target))}
        self._try_candidate(self.steps, [part for part in self.parts if targets.intersection(list_target_names(part))])

    def _simplify_files(self, update: dict[str, object]) -> None:
        """Apply the field `update` to as many seeded files as possible."""
        pairs = [(part, simplify_part(part, update)) for part in self.parts]

        def try_simplifying_except(unchanged: list[int]) -> bool:
            unchanged_indices = set(unchanged)
            return self._try_candidate(
                self.steps, [old if index in unchanged_indices else new for index, (old, new) in enumerate(pairs)]
            )

        _delete_chunks([index for index, (old, new) in enumerate(pairs) if old != new], try_simplifying_except)

    def _try_candidate(self, steps: list[int], parts: list[SeedPart], calls: list[int] | None = None) -> bool:
        """Return whether the candidate meets the goal, and if so make it the current one.

        Raises `_BudgetExhaustedError` after the deadline.
        """
        calls = self.calls if calls is None else calls
        if (steps, parts, calls) == (self.steps, self.parts, self.calls):
            return True
        seed = build_seed(parts, self._seed)
        key = tuple(steps), tuple(calls), hash(seed.model_dump_json())
        if not steps or key in self._rejected_keys:
            return False
        if time.monotonic() >= self._deadline:
            raise _BudgetExhaustedError
        if not (result := self._replay_candidate(self._build_trajectory(steps, calls), seed)):
            self._rejected_keys.add(key)
            return False
        self.steps, self.parts, self.calls, self._result = steps, parts, calls, result
        self._on_progress(len(steps), len(parts))
        return True

    def _replay_candidate(self, trajectory: Trajectory, seed: Seed) -> Result | None:
        """Return the result of replaying `trajectory` on `seed`, or None if it does not meet the goal."""
        self.runs += 1
        result = replay(trajectory, self._backend, seed)
        return result if self._goal.is_met_by(result) else None

    def _build_trajectory(self, steps: list[int], calls: list[int]) -> Trajectory:
        """Return the original trajectory with only the `steps` and other `calls` at these indices."""
        other_calls = [
            call.model_copy(update={"before_step": bisect_left(steps, call.before_step)})
            for call in (self._original.other_calls[index] for index in calls)
        ]
        update = {
            "steps": [self._original.steps[index] for index in steps],
            "other_calls": other_calls,
            "final_answer": None,
        }
        return self._original.model_copy(update=update)

    def build_minimal_trajectory(self) -> tuple[Trajectory, Result]:
        """Return the current candidate and its result.

        Recorded outputs that do not match the smaller machine are replaced by the real ones.
        """
        recorded = self._build_trajectory(self.steps, self.calls)
        steps = [
            step.model_copy(update=step_result.real.model_dump())
            if step_result.real and _has_output_mismatch(step_result)
            else step
            for step, step_result in zip(recorded.steps, self._result.steps, strict=True)
        ]
        if steps != recorded.steps:
            updated = recorded.model_copy(update={"steps": steps})
            if result := self._replay_candidate(updated, build_seed(self.parts, self._seed)):
                return updated, result
        return recorded, self._result
