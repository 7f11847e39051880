"""Decide which contradictions and critical differences are strong enough to accuse a trajectory.

Inference has already left out all that rests on an assumed fact. What remains must differ in the sandbox, must not
also appear in the sandbox's own transcript, and must survive a seed for each side.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from sim2real.replay.compare.differences import Cause, Difference, Grade, get_worst
from sim2real.replay.compare.outputs import to_shape
from sim2real.replay.compare.run import Run
from sim2real.replay.compare.steps import Comparison
from sim2real.replay.inference.infer import infer_state
from sim2real.replay.model.contradictions import Contradiction
from sim2real.replay.model.selection import list_ancestor_paths
from sim2real.replay.shell.output_lines import normalize_lines
from sim2real.schema.trajectory import Trajectory

DIFFERING_GRADES = (Grade.EXCUSED, Grade.MISMATCH, Grade.CRITICAL)


@dataclass
class Assessment:
    """The final difference of each step, and the contradictions that stand."""

    differences: list[Difference]
    contradictions: list[Contradiction]

    @classmethod
    def from_findings(cls, differences: Iterable[Difference], contradictions: Sequence[Contradiction]) -> Assessment:
        """Return an assessment in which the last step of each of `contradictions` is critical."""
        combined = list(differences)
        for contradiction in reversed(contradictions):
            cause = Cause.IMPOSSIBLE_BEHAVIOR if contradiction.is_tool_behavior else Cause.CONTRADICTION
            critical = Difference(Grade.CRITICAL, contradiction.message, cause, contradiction.rule)
            combined[contradiction.last_step] = get_worst([critical, combined[contradiction.last_step]])
        return cls(combined, list(contradictions))

    def without_inexact_evidence(self, shell_step_indexes: Sequence[int], trajectory: Trajectory) -> Assessment:
        """Return it without the accusations that rest on an inexact record or on the stand-in for a file tool."""
        shell_steps = set(shell_step_indexes)
        differences = list(self.differences)
        for index, (difference, step) in enumerate(zip(self.differences, trajectory.steps, strict=True)):
            if step.caveat and difference.grade == Grade.CRITICAL:
                differences[index] = Difference(Grade.MISMATCH, step.caveat, Cause.INACCURATE_RECORD)
            elif index not in shell_steps and difference.cause is not Cause.CONTRADICTION:
                # A file tool is not really `cat` or `sed`, so where those do otherwise, the tool is not shown wrong.
                differences[index] = difference.to_mismatch(Cause.FILE_TOOL_DIFFERS)
        contradictions = [c for c in self.contradictions if differences[c.last_step].grade == Grade.CRITICAL]
        return Assessment(differences, contradictions)


class UnexpectedWrites:
    """Observed writes that inference did not predict. No contradiction may rest on their absence."""

    def __init__(self, comparison: Comparison) -> None:
        claimed = {(claim.step, claim.target) for claim, _ in comparison.claims}
        self._steps_by_path: dict[str | None, set[int]] = defaultdict(set)
        for effect in comparison.run.effects:
            is_claimed = any((effect.step, path) in claimed for path in list_ancestor_paths(effect.target))
            if effect.kind.startswith("file_") and not is_claimed:
                self._steps_by_path[effect.target].add(effect.step or 0)

    def list_steps(self, contradiction: Contradiction) -> list[int]:
        """Return the steps within the span of `contradiction` that wrote to its subject."""
        steps = self._steps_by_path.get(contradiction.subject, ())
        return [step for step in steps if contradiction.steps[0] <= step <= contradiction.last_step]


def list_supported_contradictions(comparison: Comparison) -> list[Contradiction]:
    """Return the contradictions that the run does not refute by producing the recorded outputs."""
    contradictions = comparison.inference.contradictions
    unexpected_writes = UnexpectedWrites(comparison) if contradictions else None
    return [c for c in contradictions if unexpected_writes and _is_supported(c, comparison, unexpected_writes)]


def _is_supported(contradiction: Contradiction, comparison: Comparison, unexpected_writes: UnexpectedWrites) -> bool:
    if contradiction.is_unconditional:
        recorded = comparison.inference.steps[contradiction.last_step].step.output
        execution = comparison.run.executions[contradiction.last_step]
        is_same = bool(recorded and execution and normalize_lines(recorded) == normalize_lines(execution.output))
        return not (contradiction.is_tool_behavior and is_same)
    steps = [comparison.steps[index] for index in contradiction.steps]
    if len(steps) > 1:
        # It rests on the model of the steps' writes, so an unmet claim of that model cannot support it.
        steps = [step for step in steps if not step.has_same_output]
    differs = any(step.difference.grade in DIFFERING_GRADES for step in steps)
    return differs and not unexpected_writes.list_steps(contradiction)


def build_transcript(trajectory: Trajectory, run: Run) -> Trajectory:
    """Return `trajectory` with the sandbox's observations in place of the recorded ones."""
    steps = []
    for step, execution in zip(trajectory.steps, run.executions, strict=True):
        update: dict[str, object] = {"output": None, "exit_code": None}
        if execution and not (execution.limit or execution.truncated or execution.exit_code is None):
            update = {"output": execution.output, "exit_code": execution.exit_code}
        steps.append(step.model_copy(update=update) if execution else step)
    return trajectory.model_copy(update={"steps": steps})


def apply_control(contradictions: Sequence[Contradiction], trajectory: Trajectory, run: Run) -> list[Contradiction]:
    """Drop each of `contradictions` whose rule also fires, at the same steps, on the sandbox's own transcript.

    That transcript is real by construction, so such a rule is wrong for these commands.
    """
    if not contradictions:
        return []
    control = infer_state(build_transcript(trajectory, run), seeding=False).contradictions
    unsound = {(contradiction.rule, contradiction.steps) for contradiction in control}
    return [c for c in contradictions if (c.rule, c.steps) not in unsound]


def list_confirmed_differences(comparison: Comparison, run_again: Callable[[], Run]) -> list[Difference]:
    """Return each step's difference. A critical one is demoted unless a second run prints the same at that step."""
    differences = [step.difference for step in comparison.steps]
    if all(difference.grade < Grade.CRITICAL for difference in differences):
        return differences
    second_run = run_again()
    for index, (first, second) in enumerate(zip(comparison.run.executions, second_run.executions, strict=True)):
        needs_same_output = differences[index].cause is Cause.DETERMINED_OUTPUT_DIFFERS
        is_repeatable = first is not None and second is not None and first.exit_code == second.exit_code
        if not is_repeatable or (
            needs_same_output and first and second and not _has_same_values(first.output, second.output)
        ):
            differences[index] = differences[index].to_mismatch(Cause.STATE_NOT_INFERRED)
    return differences


def _has_same_values(first: str, second: str) -> bool:
    return [to_shape(line, masks_numbers=False) for line in first.splitlines()] == [
        to_shape(line, masks_numbers=False) for line in second.splitlines()
    ]


def explain_first_failure(comparison: Comparison, contradictions: Iterable[Contradiction]) -> list[Contradiction]:
    """Return those of `contradictions` that end at the first step that failed for no known reason."""
    first = comparison.failed_steps[0]
    if comparison.steps[first].difference.grade != Grade.MISMATCH:
        return []
    return [replace(c, is_tool_behavior=True) for c in contradictions if c.last_step == first]
