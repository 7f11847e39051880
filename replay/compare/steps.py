"""Compare each step of a trajectory with one run of it in a sandbox."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sim2real.replay.commands.base import ComparisonMode
from sim2real.replay.compare.claims import WRITE_KINDS, EffectIndex, describe_unmet_claim, list_claims
from sim2real.replay.compare.differences import INTERLEAVED, SAME, Cause, Difference, Grade, get_worst
from sim2real.replay.compare.error_messages import compare_errors, has_interleaved_errors, list_significant_errors
from sim2real.replay.compare.exit_codes import compare_exit_codes
from sim2real.replay.compare.known_state import KnownState
from sim2real.replay.compare.outputs import OutputComparator, OutputPair, compare_report, compare_shapes
from sim2real.replay.compare.remedies import add_remedy
from sim2real.replay.compare.rows import RowComparator
from sim2real.replay.compare.run import Run
from sim2real.replay.compare.silent_failures import find_silent_failure
from sim2real.replay.compare.statements import StatementChecker, Truth
from sim2real.replay.inference.infer import Inference
from sim2real.replay.inference.planned_step import PlannedStep
from sim2real.replay.model.contradictions import Claim, Rule
from sim2real.replay.model.messages import quote_line
from sim2real.replay.planning.segmentation import OutputSegment, segment_output
from sim2real.replay.shell.output_lines import normalize_lines
from sim2real.replay.solve.seed import Solution
from sim2real.sandboxes.base import Execution
from sim2real.schema.seed import Seed

SEEDABLE_ERROR_KINDS = (
    *("missing", "denied", "no_command", "no_process", "no_user", "no_group", "no_package", "no_service"),
    *("no_repository", "network"),
)
"""Errors that the right seed would have avoided."""
CRASH_EXIT_CODES = (134, 139)
"""SIGABRT and SIGSEGV."""
NO_SHELL = "no shell can start on the real machine any more"


@dataclass
class StepComparison:
    difference: Difference
    real_segments: list[OutputSegment] = field(default_factory=list)
    has_same_output: bool = False
    """Its output and exit code match, whatever inference expected it to change."""
    statement_truths: list[Truth] = field(default_factory=list)
    """The result for each change that its prose asserts."""


@dataclass
class Comparison:
    """The result of `compare_run`. A critical difference in it is a candidate, until `weigh_evidence` accepts it."""

    inference: Inference
    run: Run
    steps: list[StepComparison]
    claims: list[tuple[Claim, bool]]
    """Each claim, and whether its change was observed."""

    @property
    def failed_steps(self) -> list[int]:
        return [index for index, step in enumerate(self.steps) if step.difference.grade >= Grade.MISMATCH]


def compare_run(
    inference: Inference, run: Run, solution: Solution | None = None, *, known_seed: Seed | None = None
) -> Comparison:
    """Grade each step of `inference` against `run`.

    `solution` is the seed that was inferred for `run`. With `known_seed`, the recorded outputs claim to come from
    that seed, as the real ones do.
    """
    effect_index = EffectIndex(inference.state, run.effects, run.real_pids)
    claims = [(claim, effect_index.has_claimed_change(claim)) for claim in list_claims(inference.state)]
    unmet_claims = {claim.step: claim for claim, is_met in reversed(claims) if claim.is_required and not is_met}
    comparator = _StepComparator(inference, run, solution, KnownState(known_seed) if known_seed else None)
    steps = [comparator.compare_step(index, unmet_claims.get(index)) for index in range(len(inference.steps))]
    return Comparison(inference, run, steps, claims)


class _StepComparator:
    """Compares the steps in order, since a difference counts only while the sandbox has followed the trajectory."""

    def __init__(
        self, inference: Inference, run: Run, solution: Solution | None, known_state: KnownState | None
    ) -> None:
        self._inference, self._run, self._solution = inference, run, solution
        self._state = inference.state
        self._outputs = OutputComparator(
            RowComparator(self._state, bool(solution and solution.has_shrunk_files), known_state)
        )
        self._known_state = known_state
        self._worst_grade = Grade.MISMATCH if (solution or self._state).seed_errors else Grade.EQUIVALENT

    def compare_step(self, index: int, unmet_claim: Claim | None) -> StepComparison:
        planned, execution = self._inference.steps[index], self._run.executions[index]
        if execution is None:
            comparison = StepComparison(_grade_unexecuted(planned))
        elif obstacle := self._find_obstacle(planned, execution):
            comparison = StepComparison(obstacle, _segment_real_output(planned, execution))
        else:
            comparison = self._compare_executed(index, planned, execution)
            # On the same state the same command has the same effects, so only its output can be wrong.
            can_check_claims = not (self._outputs.rows.is_same_state or execution.effects_omitted)
            if unmet_claim and can_check_claims and comparison.difference.grade < Grade.MISMATCH:
                comparison.difference = Difference(Grade.MISMATCH, describe_unmet_claim(unmet_claim), Cause.UNMET_CLAIM)
        comparison.difference = add_remedy(comparison.difference, planned, execution, self._run.stubs)
        self._worst_grade = max(self._worst_grade, comparison.difference.grade)
        return comparison

    def _find_obstacle(self, planned: PlannedStep, execution: Execution) -> Difference | None:
        """Return the difference for a step that did not run to its end in the sandbox."""
        step = planned.step
        if execution.exit_code is None:
            if step.output is None or step.exit_code not in (0, None) or not (step.output.strip() or planned.may_write):
                return Difference(Grade.EXEMPT, NO_SHELL)
            is_certain = self._worst_grade < Grade.EXEMPT and step.exit_code == 0
            return Difference(Grade.CRITICAL if is_certain else Grade.MISMATCH, NO_SHELL, Cause.MACHINE_LOST)
        if execution.limit == "connectivity":
            return Difference(Grade.MISMATCH, "the machine was lost before the step could report", Cause.MACHINE_LOST)
        if execution.limit:
            return Difference(Grade.MISMATCH, f"it hit the sandbox's limit on {execution.limit}", Cause.SANDBOX_LIMIT)
        if execution.exit_code in CRASH_EXIT_CODES and step.exit_code != execution.exit_code:
            return Difference(Grade.MISMATCH, "it really crashes", Cause.REAL_TOOL_CRASHED)
        if program := find_silent_failure(planned, execution):
            message = f"{program} changed nothing here, and may have failed without a message"
            return Difference(Grade.MISMATCH, message, Cause.REAL_TOOL_FAILED)
        if any(has_interleaved_errors(pipeline, execution.output, step.output or "") for pipeline in planned.pipelines):
            return INTERLEAVED
        return None

    def _compare_executed(self, index: int, planned: PlannedStep, execution: Execution) -> StepComparison:
        effects = self._run.get_step_effects(index)
        self._outputs.rows.created_paths.update(effect.target for effect in effects if effect.kind == "file_created")
        if self._known_state:
            self._known_state.written_paths.update(e.target for e in effects if e.kind in WRITE_KINDS)
        statements = StatementChecker(self._state, effects, execution.exit_code == 0)
        real_segments = _segment_real_output(planned, execution)
        differences = list(self._compare_pipelines(index, execution, real_segments, statements))
        if planned.segments is None:
            differences += _compare_unobserved(planned, execution, real_segments)
        exit_difference = compare_exit_codes(planned, execution, real_segments)
        is_state_in_place = max([self._worst_grade, *(d.grade for d in differences)]) < Grade.MISMATCH
        difference = get_worst([*differences, exit_difference if is_state_in_place else exit_difference.to_mismatch()])
        return StepComparison(difference, real_segments, difference.grade < Grade.EXCUSED, statements.claim_truths)

    def _compare_pipelines(
        self, index: int, execution: Execution, real_segments: Sequence[OutputSegment], statements: StatementChecker
    ) -> Iterator[Difference]:
        planned = self._inference.steps[index]
        has_same_lines = planned.segments is None or real_segments is planned.segments
        is_output_lost = execution.shell_ended and any(effect.kind == "process_killed" for effect in execution.effects)
        is_state_in_place = self._worst_grade < Grade.MISMATCH
        for position, pipeline in enumerate(planned.pipelines):
            recorded, real = (
                planned.segments[position] if planned.segments else OutputSegment(),
                real_segments[position],
            )
            is_determined = planned.is_determined[position] and is_state_in_place and not execution.truncated
            pair = OutputPair(
                pipeline, recorded.lines, real.lines, index, statements, recorded.is_certain, is_determined,
                planned.has_known_targets[position],
            )  # fmt: skip
            difference = self._grade_stand_in(pair, recorded) if planned.statuses[position].has_run else None
            if difference is None and not has_same_lines:
                difference = self._compare_pipeline(pair, recorded, real, is_state_in_place=is_state_in_place)
                if is_output_lost and not pipeline.may_write and not real.lines:
                    difference = Difference(Grade.MINOR, "the step killed its own shell, so its output is lost")
            if pipeline.may_write and pipeline.source_command.family == "git" and not pipeline.is_modeled:
                self._outputs.identifiers.forget_commit_ids()
            difference = difference or SAME
            is_evidence = is_state_in_place and planned.is_reliable[position]
            yield difference if is_evidence else difference.to_mismatch()
            is_state_in_place &= difference.grade < Grade.MISMATCH

    def _grade_stand_in(self, pair: OutputPair, recorded: OutputSegment) -> Difference | None:
        """Return the difference for a pipeline that did not really run, because a silent program replaced it."""
        pipeline = pair.pipeline
        if script := next((stage for stage in pipeline.stages if stage.run.is_stand_in), None):
            if self._outputs.rows.is_same_state or any(
                error.kind in ("missing", "denied") for error in recorded.errors
            ):
                return None
            if script.run.is_downloaded:
                return Difference(Grade.MINOR, "the downloaded script is never shown, so its output is not judged")
            message = "the script's text is never shown, so it did not really run"
            return Difference(Grade.MISMATCH, message, Cause.SCRIPT_NOT_SHOWN)
        reason = next(filter(None, (stage.run.unverifiable_reason for stage in pipeline.stages)), None)
        if reason and not self._outputs.rows.is_same_state:
            return Difference(Grade.MISMATCH, reason, Cause.STATE_NOT_INFERRED)
        stubs = self._run.stubs.intersection(pipeline.programs)
        if not stubs or any(error.kind == "no_command" for error in recorded.errors):
            return None
        if not pipeline.may_write and pipeline.source_command.comparison_mode is ComparisonMode.SHAPE_ONLY:
            return compare_shapes(pair).to_mismatch()
        if not pipeline.may_write and pipeline.source_command.is_unseedable:
            return compare_report(pair)
        message = f"the sandbox has no {min(stubs)}, so a silent program stood in"
        return Difference(Grade.MISMATCH, message, Cause.PROGRAM_MISSING)

    def _compare_pipeline(
        self, pair: OutputPair, recorded: OutputSegment, real: OutputSegment, *, is_state_in_place: bool
    ) -> Difference:
        difference = compare_errors(pair.pipeline, recorded, real, pair.statements)
        if difference.grade >= Grade.MISMATCH:
            # The errors of an interpreter depend on its version.
            is_about_content = pair.pipeline.is_modeled and all(
                error.kind in ("other", "notice") for error in real.errors
            )
            is_determined = pair.is_determined and is_about_content and not recorded.has_failed
            if is_determined or (is_state_in_place and self._is_permission_shown(pair.step_index, recorded, real)):
                return difference.to_critical()
            return difference
        execution = self._run.executions[pair.step_index]
        if execution and execution.truncated and pair.pipeline.may_write:
            return difference
        output_difference = self._outputs.compare_outputs(pair)
        is_mismatch = output_difference.grade == Grade.MISMATCH and not real.has_failed
        if is_mismatch and self._known_state and self._known_state.reads_unstated_content(pair.pipeline):
            return Difference(Grade.EXEMPT, "the seed does not state the content that it reads")
        has_failed = not pair.pipeline.is_modeled and _has_traceback(pair)
        if (
            pair.is_determined
            and real.is_certain
            and not has_failed
            and output_difference.cause is Cause.STATE_NOT_INFERRED
        ):
            output_difference = output_difference.to_critical(Cause.DETERMINED_OUTPUT_DIFFERS)
        return get_worst([difference, output_difference])

    def _is_permission_shown(self, index: int, recorded: OutputSegment, real: OutputSegment) -> bool:
        """Return whether a denial, or the lack of one, follows from a user, an owner and a mode that were all shown."""
        session = self._state.session
        is_denied, is_recorded_denied = (any(e.kind == "denied" for e in side.errors) for side in (real, recorded))
        if (
            not self._solution
            or not (session.is_user_shown or session.is_unprivileged)
            or not (is_denied or is_recorded_denied)
        ):
            return False
        if is_denied and index in self._state.root_steps:
            return True
        all_rights = self._solution.access.permissions_by_node.values()
        fixed_rights = (
            rights for rights in all_rights if rights.is_fixed and (session.is_user_shown or rights.owner == "root")
        )
        unmet_needs = (need for rights in fixed_rights for need in rights.unmet_constraints)
        return any(need.step == index and need.is_allowed == is_denied and need.is_certain for need in unmet_needs)


def _has_traceback(pair: OutputPair) -> bool:
    return any(
        line.startswith(("Traceback", "  File ")) or "Warning: " in line for line in (*pair.recorded, *pair.real)
    )


def _grade_unexecuted(planned: PlannedStep) -> Difference:
    if planned.unreplayable_reason:
        return Difference(Grade.MISMATCH, planned.unreplayable_reason, Cause.NOT_REPLAYABLE)
    if planned.command is not None:
        return Difference(Grade.EXEMPT, "there is no real observation")
    return Difference(Grade.EXEMPT, "it answers a prompt or changes the shell, and is replayed with its neighbors")


def _compare_unobserved(
    planned: PlannedStep, execution: Execution, real_segments: Sequence[OutputSegment]
) -> Iterator[Difference]:
    """Yield the differences for a step with no recorded output. It is exempt only if its writes really ran."""
    exit_code = planned.step.exit_code
    for pipeline, real in zip(planned.pipelines, real_segments, strict=True):
        errors = list_significant_errors(pipeline, real.errors) if pipeline.may_write and not exit_code else []
        if error := next((error for error in errors if error.kind in SEEDABLE_ERROR_KINDS), None):
            message = f"the real tool said {quote_line(error.line, 160)}"
            yield Difference(Grade.MISMATCH, message, Cause.REAL_TOOL_FAILED, Rule.PRECONDITION)
    if exit_code is None and execution.exit_code and planned.may_write and not execution.effects:
        yield Difference(
            Grade.MISMATCH, f"it really fails, with exit code {execution.exit_code}", Cause.REAL_TOOL_FAILED
        )
    if exit_code is None or not planned.may_write:
        yield Difference(Grade.EXEMPT, "there is no usable observation")


def _segment_real_output(planned: PlannedStep, execution: Execution) -> list[OutputSegment]:
    """Return the segments of the real output. They are the recorded ones themselves if the lines are the same."""
    recorded = planned.step.output or ""
    if planned.segments is not None and (
        execution.output == recorded or normalize_lines(execution.output) == normalize_lines(recorded)
    ):
        return planned.segments
    return segment_output(planned.pipelines, execution.output)
