"""One pass over a trajectory: plan each step, divide its output and apply its pipelines to the machine state."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sim2real.replay.inference.interactive_steps import find_replay_obstacle, is_answer, with_shown_status
from sim2real.replay.inference.pipeline_facts import apply_pipeline
from sim2real.replay.inference.planned_step import PlannedStep
from sim2real.replay.inference.session import resolve_prompt_directory
from sim2real.replay.model.checksums import check_equal_digests
from sim2real.replay.model.contradictions import Contradiction, Rule
from sim2real.replay.model.facts import Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.shell_state import ShellState
from sim2real.replay.model.timeline import Timeline
from sim2real.replay.planning.context import PlanningContext
from sim2real.replay.planning.planner import Planner
from sim2real.replay.planning.segmentation import segment_output
from sim2real.replay.planning.statuses import find_order_violation, infer_execution_statuses
from sim2real.replay.planning.step_plan import ShellChange
from sim2real.replay.shell.parse import parse_script
from sim2real.schema.trajectory import Step

type Hints = Mapping[tuple[int, int], Sequence[Fact]]
"""Facts to apply before a pipeline runs, by step index and pipeline position. Seed repair supplies them."""


class StepWalker:
    """Applies steps to `state` in order. The observations of `assumed_step` are recorded as assumptions."""

    def __init__(self, state: MachineState, hints: Hints, assumed_step: int | None) -> None:
        self._state, self._hints, self._assumed_step = state, hints, assumed_step
        self._shells = [ShellState.from_session(state.session, state.variables)]
        """The session's shell, and those entered from it with `su` or `sudo -i`."""

    def walk_steps(self, steps: Sequence[Step]) -> list[PlannedStep]:
        """Apply each of `steps`, run the checks that need them all, and return their plans."""
        state = self._state
        has_final_newlines = any((step.output or "").endswith("\n") for step in steps)
        state.context.are_outputs_trimmed = not has_final_newlines or any(step.whitespace_altered for step in steps)
        if state.session.is_cwd_shown:
            state.tree.record_exists(state.session.cwd).observe_attribute("kind", "dir")
        planned_steps = []
        for index, step in enumerate(steps):
            state.context.step = index
            state.context.is_text_exact = _is_text_exact(step, has_final_newlines=has_final_newlines)
            if index and is_answer(steps[index - 1], step):
                planned_steps.append(PlannedStep(step, None))
                continue
            next_step = steps[index + 1] if index + 1 < len(steps) else None
            is_answered = next_step is not None and is_answer(step, next_step)
            planned = self._walk_step(with_shown_status(step, next_step), is_answered=is_answered)
            planned_steps.append(replace(planned, step=step))
        Timeline(state).check_ages()
        check_equal_digests(state)
        return planned_steps

    def _walk_step(self, step: Step, *, is_answered: bool) -> PlannedStep:
        """Plan and apply `step`. `is_answered` says that the next step is the answer to its prompt."""
        if len(self._shells) > 1 and step.command.strip() in ("exit", "logout"):
            self._shells.pop()
            return PlannedStep(step, None)
        if reason := step.unreplayable or find_replay_obstacle(step):
            self._state.invalidate_state()
            return PlannedStep(step, None, unreplayable_reason=reason)
        planned = self._plan_step(step)
        if planned.command is None:
            return planned
        self._check_order(planned)
        self._prepare_answers(planned, is_answered=is_answered)
        step_index = self._state.context.step
        for position in range(len(planned.pipelines)):
            for hint in self._hints.get((step_index, position), ()):
                hint.apply_to(self._state)
            apply_pipeline(self._state, planned, position, is_assumed=step_index == self._assumed_step)
        return planned

    def _plan_step(self, step: Step) -> PlannedStep:
        """Return the pipelines of `step` with their segments and statuses, or no command if it enters a shell."""
        command = self._follow_prompt(step)
        shell = self._shells[-1]
        if step.new_shell:
            shell, command = shell.fork_shell(), _wrap_in_subshell(command, step.command)
        planner = Planner(self._state, step.output or "")
        success_guard = planner.plan_script(parse_script(step.command), PlanningContext(shell))
        if planner.plan.entered_shell and len(planner.plan.pipelines) == 1:
            self._shells.append(planner.plan.entered_shell)
            return PlannedStep(step, None)
        planned = PlannedStep(step, command, planner.plan.pipelines)
        planned.segments = None if step.output is None else segment_output(planned.pipelines, step.output)
        planned.statuses = infer_execution_statuses(planned.pipelines, planned.segments, success_guard, step.exit_code)
        _mark_skipped_changes(planned, planner.plan.shell_changes)
        return planned

    def _follow_prompt(self, step: Step) -> str:
        """Switch to the user and the directory that the step's prompt shows, and return a command that does too."""
        shells = self._shells
        while len(shells) > 1 and step.user and step.user != shells[-1].user:
            shells.pop()
        if step.user and step.user != shells[-1].user and self._state.session.is_user_shown:
            shells.append(shells[-1].fork_shell(step.user))
        shell, command, is_nested = shells[-1], step.command, len(shells) > 1
        cwd = shell.cwd
        if step.cwd and step.cwd.startswith(("/", "~")):
            cwd = resolve_prompt_directory(step.cwd, shell.home, shell.cwd)
        if cwd != shell.cwd or is_nested:
            shell.change_directory(cwd)
            with self._state.context.record_as_assumed():
                self._state.tree.record_exists(cwd).observe_attribute("kind", "dir")
            command = f"cd {shlex.quote(cwd)} 2>/dev/null\n{command}"
        return f"sudo -H -u {shlex.quote(shell.user)} bash -c {shlex.quote(command)}" if is_nested else command

    def _check_order(self, planned: PlannedStep) -> None:
        """Record a contradiction if the output shows a command running after a failure that should have stopped it."""
        if not planned.segments or planned.step.caveat or self._state.has_background_output:
            return
        if message := find_order_violation(planned.pipelines, planned.segments, planned.statuses):
            context = self._state.context
            context.contradictions.append(
                Contradiction(Rule.PRECONDITION, (context.step,), message, is_tool_behavior=True)
            )

    def _prepare_answers(self, planned: PlannedStep, *, is_answered: bool) -> None:
        """Set the standard input, and any alias, with which the sandbox answers the recorded prompts."""
        command = planned.command or ""
        for stage in (stage for pipeline in planned.pipelines for stage in pipeline.stages):
            stage.run.is_answered_by_next_step = is_answered
            output = planned.step.output or ""
            answers = stage.extract_answers(f"{output.rstrip()} y" if is_answered else output)
            planned.stdin += "y\n" if is_answered else answers
            if stage.run.implied_alias:
                planned.command = _add_alias(command, stage.name, stage.run.implied_alias)
                self._state.stand_ins.append(f"an alias for `{stage.name}` asks and answers the recorded questions")


def _is_text_exact(step: Step, *, has_final_newlines: bool) -> bool:
    """Return whether a file that is seeded with the lines of the step's output has the white space of the original."""
    output = step.output or "\n"
    return not step.whitespace_altered and "\r" not in output and (output.endswith("\n") or not has_final_newlines)


def _mark_skipped_changes(planned: PlannedStep, changes: Sequence[ShellChange]) -> None:
    """Mark as uncertain what was planned with an assignment or a `cd` that may not have run."""
    for position, shell, name in changes:
        if position >= len(planned.pipelines):
            continue
        status = planned.statuses[position]
        has_taken_effect = name != "PWD" or (status.has_succeeded and status.is_success_certain)
        is_certain = status.has_run and status.is_run_certain and has_taken_effect
        if not is_certain or planned.pipelines[position].is_uncertain:
            shell.uncertain_names.add(name)
            for pipeline in planned.pipelines[position + 1 :]:
                pipeline.is_uncertain = pipeline.is_misplanned = True


def _add_alias(command: str, name: str, expansion: str) -> str:
    """Return `command` with an alias that lasts for that command only."""
    return f"alias sudo='sudo ' {name}={shlex.quote(expansion)}\n{{ unalias {name} sudo; {command}\n}}"


def _wrap_in_subshell(prefixed_command: str, command: str) -> str:
    """Return `prefixed_command` with its final `command` in a subshell, so that its variables do not carry over."""
    if not prefixed_command.endswith(command):
        return prefixed_command
    return prefixed_command.removesuffix(command) + f"(eval {shlex.quote(command)})"
