"""The growing list of pipelines that one step runs."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sim2real.replay.commands.base import Command
from sim2real.replay.commands.programs import UnknownProgram
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.shell_state import ShellState
from sim2real.replay.planning.combined_output import CombinedOutput
from sim2real.replay.planning.context import PlanningContext
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.shell.guards import Guard, build_success_guard
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word


class ShellChange(NamedTuple):
    """An assignment or a `cd` that later pipelines were planned with."""

    pipeline_index: int
    shell: ShellState
    name: str
    """The variable, or `PWD`."""


@dataclass
class StepPlan:
    """The pipelines planned so far, in execution order. Guards refer to them by index."""

    state: MachineState
    """The machine's state at the start of the step."""
    pipelines: list[PlannedPipeline] = field(default_factory=list)
    entered_shell: ShellState | None = None
    """The interactive shell that the step starts, as `sudo -i` does."""
    shell_changes: list[ShellChange] = field(default_factory=list)
    exited_shells: dict[PlannedPipeline, ShellState] = field(default_factory=dict)
    """The shell of each `exit`, and of each `return` in a function that is still being planned."""

    @property
    def has_written(self) -> bool:
        """Whether a planned pipeline may have changed the names or contents of the files in `state`."""
        return any(
            pipeline.may_write and pipeline.source_command.family != "permissions" for pipeline in self.pipelines
        )

    def record_shell_change(self, shell: ShellState, name: str) -> None:
        """Record that the next pipeline changes the variable `name` of `shell`."""
        self.shell_changes.append(ShellChange(len(self.pipelines), shell, name))

    def add_pipeline(self, pipeline: PlannedPipeline, context: PlanningContext) -> Guard:
        """Append `pipeline` with the guard and certainty of `context`, and return the guard for its success."""
        pipeline.guard = context.guard
        pipeline.has_pipefail = context.shell.has_pipefail
        pipeline.is_misplanned |= self._is_misplanned(pipeline, context)
        pipeline.is_uncertain |= context.is_uncertain or pipeline.is_misplanned
        if not pipeline.is_literal:
            is_state_current = not any(earlier.may_write for earlier in self.pipelines)
            pipeline.compute_expected_lines(self.state, is_state_current=is_state_current)
        earlier_commands = (earlier.source_command for earlier in self.pipelines)
        if not pipeline.filters and pipeline.source_command.is_exhausted_by(earlier_commands):
            pipeline.max_lines = 0
        if pipeline.source_command.name in ("exit", "return"):
            self.exited_shells[pipeline] = context.shell
        self.pipelines.append(pipeline)
        return build_success_guard(len(self.pipelines) - 1)

    def add_command(self, command: Command, context: PlanningContext) -> Guard:
        """Append a pipeline that consists of `command`, and return the guard for its success."""
        return self.add_pipeline(PlannedPipeline([command]), context)

    def _is_misplanned(self, pipeline: PlannedPipeline, context: PlanningContext) -> bool:
        """Return whether the shell's settings, an alias, the platform or a timeout may invalidate the model."""
        if context.is_approximate or (self.state.is_other_platform and not pipeline.is_literal):
            return True
        if context.shell.glob_options and any(word.pattern for word in pipeline.words):
            return True
        if "PWD" in context.shell.uncertain_names and _uses_working_directory(pipeline):
            return True
        aliased_programs = self.state.aliased_programs
        return any(stage.name in aliased_programs or "timeout" in stage.call.wrappers for stage in pipeline.stages)

    def capture_output(self, start_index: int, context: PlanningContext) -> PlannedPipeline:
        """Hide the output of the pipelines from `start_index` on, and return one pipeline that prints it all.

        The result is not added to the plan.
        """
        captured = self.pipelines[start_index:]
        producers = [pipeline for pipeline in captured if pipeline.has_output]
        for pipeline in captured:
            pipeline.is_output_shown = False
        all_succeeded = [True] * len(self.pipelines)
        producers = [pipeline for pipeline in producers if pipeline.guard(all_succeeded)] or producers
        if len(producers) == 1 and not producers[0].may_write:
            return PlannedPipeline(list(producers[0].stages), is_uncertain=producers[0].is_uncertain)
        return PlannedPipeline([CombinedOutput(context.build_call([Word("(")]), producers)])

    def merge_interleaved_output(self, start_index: int, context: PlanningContext) -> None:
        """Add one pipeline for the output of those from `start_index` on, if several of them print in turn."""
        if sum(pipeline.has_output for pipeline in self.pipelines[start_index:]) > 1:
            self.add_pipeline(self.capture_output(start_index, context), context)


def build_opaque_command(context: PlanningContext) -> Command:
    """Return an unmodeled command that represents shell code which cannot be planned."""
    return UnknownProgram(context.build_call([Word(UNKNOWN_MARKER)]))


def _uses_working_directory(pipeline: PlannedPipeline) -> bool:
    if pipeline.redirect and not pipeline.redirect.word.startswith("/"):
        return True
    stages = [stage for stage in pipeline.stages if not stage.is_literal]
    has_relative_path = any(not path.spelling.startswith("/") for stage in stages for path in stage.selections)
    return has_relative_path or any(stage.name in ("pwd", "git") for stage in stages)
