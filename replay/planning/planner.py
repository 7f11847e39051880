"""Walk the control flow of one step's syntax tree, and list the pipelines that it runs."""

from dataclasses import replace
from itertools import dropwhile

from sim2real.replay.commands import is_test
from sim2real.replay.commands.base import Command
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.planning.arguments import are_loop_values_certain, list_loop_values
from sim2real.replay.planning.context import PlanningContext
from sim2real.replay.planning.expansion import WordExpansion
from sim2real.replay.planning.loop_headers import find_printed_loop_values
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.planning.redirects import (
    hides_errors,
    plan_input_redirects,
    plan_output_redirects,
    prints_to_stderr,
)
from sim2real.replay.planning.simple_commands import PlannedStatement, SimpleCommandPlanner
from sim2real.replay.planning.step_plan import StepPlan, build_opaque_command
from sim2real.replay.shell import syntax
from sim2real.replay.shell.guards import (
    Guard,
    always_true,
    build_success_guard,
    conjoin_guards,
    disjoin_guards,
    negate_guard,
)
from sim2real.replay.shell.words import MAX_NESTING, UNKNOWN_MARKER, Word

MAX_PLANNED_PIPELINES = 150
MAX_VISITED_PIPELINES = 2000
"""Also counts syntax that adds nothing to the plan, such as an empty loop."""
MAX_STAGES = 40


class Planner:
    """Builds `plan` for one step that starts in `state` and printed `recorded_output`.

    Both branches of a condition are planned. Each pipeline gets a guard: a predicate on the statuses of the earlier
    pipelines that says whether it runs.
    """

    def __init__(self, state: MachineState, recorded_output: str) -> None:
        self.plan = StepPlan(state)
        self._expansion = WordExpansion(self.plan, self.plan_script)
        self._simple_commands = SimpleCommandPlanner(self.plan, self._expansion, self.plan_script, recorded_output)
        self._recorded_output = recorded_output
        self._visited_count = 0

    def plan_script(self, script: syntax.Script, context: PlanningContext) -> Guard:
        """Add the pipelines of `script` to the plan, and return the guard for its success."""
        status: Guard = always_true
        is_running = context.guard
        job_shell = context.shell
        for position, pipeline in enumerate(script):
            self._visited_count += 1
            if self._exceeds_limits(context):
                return self._plan_remainder(context._replace(guard=is_running))
            if pipeline.operator == ";":
                guard = is_running
                job_shell = context.shell.fork_shell() if pipeline.background else context.shell
            else:
                guard = conjoin_guards(is_running, status if pipeline.operator == "&&" else negate_guard(status))

            start_index = len(self.plan.pipelines)
            next_operator = script[position + 1].operator if position + 1 < len(script) else ";"
            tested_shell = job_shell if pipeline.negated or next_operator != ";" else context.tested_shell
            pipeline_context = context._replace(guard=guard, shell=job_shell, tested_shell=tested_shell)
            pipeline_status = self._plan_pipeline(pipeline, pipeline_context)
            if pipeline.negated:
                pipeline_status = conjoin_guards(guard, negate_guard(pipeline_status))
            status = disjoin_guards(status, pipeline_status) if pipeline.operator == "||" else pipeline_status

            for index, planned in enumerate(self.plan.pipelines[start_index:], start_index):
                planned.is_background |= pipeline.background
                if self.plan.exited_shells.get(planned) is context.shell and not planned.is_uncertain:
                    has_not_exited = negate_guard(planned.guard)
                    is_running = conjoin_guards(is_running, has_not_exited)
                    status = disjoin_guards(conjoin_guards(has_not_exited, status), build_success_guard(index))
            if context.exits_on_error and pipeline.operator == next_operator == ";":
                is_running = conjoin_guards(is_running, status)
        return status

    def _exceeds_limits(self, context: PlanningContext) -> bool:
        return (
            context.nesting > MAX_NESTING
            or len(self.plan.pipelines) > MAX_PLANNED_PIPELINES
            or self._visited_count > MAX_VISITED_PIPELINES
        )

    def _plan_remainder(self, context: PlanningContext) -> Guard:
        """Add one opaque command for the code beyond the limits, unless the plan already ends with one."""
        if self.plan.pipelines and self.plan.pipelines[-1].source_command.name == UNKNOWN_MARKER:
            return always_true
        return self.plan.add_command(build_opaque_command(context), context)

    def _plan_pipeline(self, pipeline: syntax.Pipeline, context: PlanningContext) -> Guard:
        """Plan the stages of `pipeline` from left to right, and return the guard for its success."""
        if len(pipeline.stages) > MAX_STAGES:
            return self.plan.add_command(build_opaque_command(context), context)
        stdin = context.stdin
        status: Guard = always_true
        for position, statement in enumerate(pipeline.stages, 1):
            shell = context.shell.fork_shell() if len(pipeline.stages) > 1 else context.shell
            stage_context = context._replace(stdin=stdin, shell=shell)
            is_piped = position < len(pipeline.stages)
            stdin, stage_status = self._plan_stage(statement, stage_context, context, is_piped=is_piped)
            status = stage_status or status
        return status

    def _plan_stage(
        self, statement: syntax.Statement, context: PlanningContext, outer_context: PlanningContext, *, is_piped: bool
    ) -> tuple[PlannedPipeline | None, Guard | None]:
        """Plan one stage of a pipeline that runs in `outer_context`. `is_piped` says that another stage follows.

        Return the next stage's standard input, and the guard for this stage's success. The guard is None for a
        command that is left for the next stage to add to the plan.
        """
        start_index = len(self.plan.pipelines)
        self._expansion.has_guessed = False
        context = plan_input_redirects(statement, context, self._expansion)
        result = self._plan_statement(statement, context)
        redirect, is_output_shown = plan_output_redirects(statement, context, self._expansion)
        own_stdin = None if context.stdin is outer_context.stdin else context.stdin

        output: PlannedPipeline | None = None
        status: Guard | None = None
        if result.command:
            output = self._append_stage(context.stdin if result.command.is_filter else own_stdin, result.command)
        else:
            status = result.status
            if own_stdin:
                # Guards refer to pipelines by index, so the input is added after the pipelines that read it.
                self.plan.add_pipeline(replace(own_stdin, is_output_shown=False), outer_context)
            if is_piped or not is_output_shown:
                output = self.plan.capture_output(start_index, context)

        if hides_errors(statement, is_output_shown=is_output_shown):
            for planned in filter(None, [*self.plan.pipelines[start_index:], output]):
                planned.are_errors_hidden = True
        if output is None or (is_piped and is_output_shown):
            return output, status
        output.redirect, output.is_output_shown = redirect, is_output_shown
        output.prints_to_stderr = prints_to_stderr(statement)
        output_status = self.plan.add_pipeline(output, outer_context)
        return None, status or output_status

    def _append_stage(self, upstream: PlannedPipeline | None, command: Command) -> PlannedPipeline:
        """Return a new pipeline with the stages of `upstream`, if any, followed by `command`."""
        if upstream is None:
            return PlannedPipeline([command], is_uncertain=self._expansion.has_guessed)
        return PlannedPipeline(
            [*upstream.stages, command],
            is_uncertain=self._expansion.has_guessed or upstream.is_uncertain,
            are_errors_hidden=upstream.are_errors_hidden,
        )

    def _plan_statement(self, statement: syntax.Statement, context: PlanningContext) -> PlannedStatement:
        """Plan a simple or compound statement. Unsupported syntax becomes an opaque command."""
        inner_context = context._replace(nesting=context.nesting + 1)
        match statement:
            case syntax.Simple():
                return self._simple_commands.plan_statement(statement, context)
            case syntax.Group():
                body_context = inner_context.with_subshell() if statement.subshell else inner_context
                return PlannedStatement(status=self.plan_script(statement.body, body_context))
            case syntax.If():
                return PlannedStatement(status=self._plan_if(statement, inner_context))
            case syntax.For():
                return PlannedStatement(status=self._plan_for(statement, context))
            case syntax.While(condition=[syntax.Pipeline(stages=[syntax.Simple(words=["read", *_]) as read]), *_]) if (
                context.stdin
            ):
                return PlannedStatement(status=self._plan_while_read(read, statement.body, context.stdin, context))
            case syntax.Function():
                context.shell.functions[statement.name] = statement.body
                return PlannedStatement()
        context.shell.invalidate_assigned_variables("\n".join(syntax.iter_source_texts(statement)))
        return PlannedStatement(build_opaque_command(context))

    def _plan_if(self, statement: syntax.If, context: PlanningContext) -> Guard:
        is_true = self.plan_script(statement.condition, context._replace(tested_shell=context.shell))
        is_false = negate_guard(is_true)
        then_status = self.plan_script(statement.then, context.with_condition(is_true))
        else_status = self.plan_script(statement.otherwise, context.with_condition(is_false))
        return disjoin_guards(conjoin_guards(is_true, then_status), conjoin_guards(is_false, else_status))

    def _plan_for(self, statement: syntax.For, context: PlanningContext) -> Guard:
        words = self._expansion.expand_words(statement.words, self._expansion.build_expander(context))
        call = context.build_call([])
        values = list_loop_values(words, call, self.plan.state)
        if printed_values := find_printed_loop_values(statement, words, call, self.plan.state, self._recorded_output):
            values = printed_values
            context = context._replace(is_uncertain=True)
        if self._expansion.has_guessed or (self.plan.has_written and any(word.pattern for word in words)):
            context = context._replace(is_approximate=True)
        elif not any(UNKNOWN_MARKER in value for value in values):
            is_certain = are_loop_values_certain(words, call, self.plan.state)
            context = context._replace(is_uncertain=context.is_uncertain or not is_certain)
        return self._unroll_loop([statement.variable], values, statement.body, context)

    def _plan_while_read(
        self, read: syntax.Simple, body: syntax.Script, stdin: PlannedPipeline, context: PlanningContext
    ) -> Guard:
        """Plan a `while read` loop over the lines of `stdin`, or over one unknown value if they are not determined."""
        state = self.plan.state
        names = [word for word in read.words[1:] if word.isidentifier()]
        body_context = context._replace(is_approximate=context.is_approximate or self.plan.has_written)
        lines = stdin.predict_output(state) if stdin.is_determined(state) else None
        ifs_text = next((text.removeprefix("IFS=") for text in read.assignments if text.startswith("IFS=")), "")
        separator = self._expansion.build_expander(context).expand_value(ifs_text) or None
        if lines is None or len(lines) > MAX_PLANNED_PIPELINES:
            values = [Word.for_unknown_value(stdin.get_output_selections() if len(names) == 1 else None)]
        else:
            values = list(map(Word, lines))
        return self._unroll_loop(names, values, body, body_context, separator)

    def _unroll_loop(
        self,
        names: list[str],
        values: list[Word],
        body: syntax.Script,
        context: PlanningContext,
        separator: str | None = None,
    ) -> Guard:
        """Plan `body` once for each of `values`, split at `separator` into the variables `names`.

        Return the guard for the success of the last iteration.
        """
        context = context._replace(nesting=context.nesting + 1)
        status: Guard = always_true
        loop_start = len(self.plan.pipelines)
        for value in values:
            iteration_start = len(self.plan.pipelines)
            is_unknown = UNKNOWN_MARKER in value
            context.shell.variables.update(_bind_loop_variables(names, value, separator))
            if is_unknown and any(map(_is_conditional, body)) and value.source and names:
                partial_selections = [selection.as_partial() for selection in value.source]
                context.shell.variables[names[0]] = Word.for_unknown_value(partial_selections)
            status = self.plan_script(body, context._replace(stdin=None, is_repeated=is_unknown or context.is_repeated))
            if is_unknown:
                self.plan.merge_interleaved_output(iteration_start, context)
        # Every iteration is planned in full, so any pipeline after a `break` or `continue` may have been skipped.
        for pipeline in dropwhile(
            lambda pipeline: pipeline.source_command.name not in ("break", "continue"), self.plan.pipelines[loop_start:]
        ):
            pipeline.is_uncertain = True
        return status


def _bind_loop_variables(names: list[str], value: Word, separator: str | None) -> dict[str, str]:
    """Split `value` at `separator` among `names`, as `read` does. A name without a field gets an unknown value."""
    if len(names) == 1:
        return {names[0]: value}
    fields = [] if UNKNOWN_MARKER in value else value.split(separator, len(names) - 1)
    return {
        name: fields[index] if index < len(fields) else Word.for_unknown_value() for index, name in enumerate(names)
    }


def _is_conditional(pipeline: syntax.Pipeline) -> bool:
    """Return whether a loop with `pipeline` in its body may act on only some of its values."""
    return pipeline.operator == "||" or any(
        not isinstance(stage, syntax.Simple) or any(map(is_test, stage.words[:1]))
        for stage in (pipeline.stages[0], pipeline.stages[-1])
    )
