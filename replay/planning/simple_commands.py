"""Plan a simple command: its assignments, its wrappers, and the functions, scripts or commands that it runs."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from sim2real.replay.commands import build_command
from sim2real.replay.commands.base import Command
from sim2real.replay.commands.programs import ScriptStart
from sim2real.replay.model.selection import to_absolute_path
from sim2real.replay.planning.arguments import expand_xargs, substitute_marker
from sim2real.replay.planning.context import PlanningContext
from sim2real.replay.planning.expansion import WordExpansion
from sim2real.replay.planning.step_plan import StepPlan, build_opaque_command
from sim2real.replay.shell import syntax
from sim2real.replay.shell.guards import Guard, always_true
from sim2real.replay.shell.parse import parse_script
from sim2real.replay.shell.words import MAX_NESTING, UNKNOWN_MARKER, Expander, Word
from sim2real.replay.shell.wrappers import UnwrappedCommand, unwrap_command


@dataclass(frozen=True)
class PlannedStatement:
    """The result of planning one statement."""

    command: Command | None = None
    """The command, if the statement is a single one. The caller connects it and adds it to the plan."""
    status: Guard = always_true
    """Otherwise the statement's pipelines are already in the plan, and this is the guard for its success."""


@dataclass
class SimpleCommandPlanner:
    """Plans the simple commands of one step. Nested shell code is passed back to `plan_script`."""

    plan: StepPlan
    expansion: WordExpansion
    plan_script: Callable[[syntax.Script, PlanningContext], Guard]
    recorded_output: str
    """The step's recorded output, which shows whether a `cd` failed."""

    def plan_statement(self, statement: syntax.Simple, context: PlanningContext) -> PlannedStatement:
        """Expand the words of `statement`, apply its assignments to the shell, and plan its command."""
        is_echo = statement.words[:1] in (["echo"], ["printf"])
        expander = self.expansion.build_expander(context, infers_unset=is_echo)
        words = self.expansion.expand_words(statement.words, expander)
        saved_variables = self._apply_assignments(statement, context, expander)
        context.shell.apply_builtin(words)
        result = self._plan_words(words, context)
        context.shell.restore_variables(saved_variables)
        return result

    def _apply_assignments(
        self, statement: syntax.Simple, context: PlanningContext, expander: Expander
    ) -> dict[str, str | None]:
        """Apply the assignments of `statement`, and return the old values of those that last only for its command."""
        shell = context.shell
        saved_variables: dict[str, str | None] = {}
        for assignment in statement.assignments:
            target, _, value = assignment.partition("=")
            name = re.sub(r"\W.*", "", target)
            if statement.words:
                saved_variables.setdefault(name, shell.variables.get(name))
            else:
                self.plan.state.assigned_variables.add(name)
            is_scalar = target.isidentifier() and not value.startswith("(")
            # A loop over unknown values is planned once, so what it accumulates is unknown.
            is_accumulated = context.is_repeated and name in value
            is_known = is_scalar and not is_accumulated
            shell.variables[name] = expander.expand_value(value) if is_known else Word.for_unknown_value()
            shell.uncertain_names.discard(name)
            self.plan.record_shell_change(shell, name)
        return saved_variables

    def _plan_words(self, words: list[Word], context: PlanningContext) -> PlannedStatement:
        """Plan the command line `words`, which has been expanded."""
        shell, state, unwrapped = context.shell, self.plan.state, unwrap_command(words)
        if context.nesting > MAX_NESTING or len(unwrapped.wrappers) > MAX_NESTING:
            return PlannedStatement(build_opaque_command(context))
        if unwrapped.user:
            state.users[shell.user].assume_attribute("sudo", True)
        if unwrapped.interactive and context.stdin is None:
            self.plan.entered_shell = shell.fork_shell(unwrapped.user, login=unwrapped.login)
            return PlannedStatement(build_command(context.build_call([Word(":")])))
        context = _apply_wrappers(unwrapped, context)
        if (status := self._plan_shell_code(unwrapped, context)) is not None:
            return PlannedStatement(status=status)

        command = build_command(context.build_call(unwrapped.words, unwrapped.wrappers))
        if not unwrapped.user and (changed_name := command.update_shell(shell, self.recorded_output)):
            self.plan.record_shell_change(shell, changed_name)
        if command.name == "xargs":
            inner_words, is_repeated = expand_xargs(command.call, state, is_state_current=not self.plan.has_written)
            return self._plan_words(inner_words, context._replace(is_repeated=is_repeated, nesting=context.nesting + 1))
        if command.executed_commands:
            return PlannedStatement(status=self._plan_executed_commands(command, context))
        return PlannedStatement(command)

    def _plan_executed_commands(self, command: Command, context: PlanningContext) -> Guard:
        """Add `command` and those that it runs, as with `find -exec`, and return the guard for its success."""
        start_index = len(self.plan.pipelines)
        status = self.plan.add_command(command, context)
        for selections, words, is_repeated in command.executed_commands:
            inner_context = context._replace(stdin=None, is_repeated=is_repeated, nesting=context.nesting + 1)
            result = self._plan_words(substitute_marker(words, "{}", Word.for_unknown_value(selections)), inner_context)
            if result.command:
                self.plan.add_command(result.command, context)
        self.plan.merge_interleaved_output(start_index, context)
        return status

    def _plan_shell_code(self, unwrapped: UnwrappedCommand, context: PlanningContext) -> Guard | None:
        """Plan the function or script that `unwrapped` runs and return its status, or None if there is no known one."""
        words = unwrapped.words
        shell = context.shell
        if not unwrapped.same_shell:
            shell = replace(shell.fork_shell(), errexit=unwrapped.errexit)
        stdin = None if unwrapped.reads_script else context.stdin

        if words and words[0] in context.shell.functions:
            script, shell = context.shell.functions[words[0]], context.shell
        elif unwrapped.script is not None:
            script = parse_script(unwrapped.script.replace(UNKNOWN_MARKER, "${_1}"))
            if UNKNOWN_MARKER in unwrapped.script:
                shell.variables["_1"] = Word.for_unknown_value(getattr(unwrapped.script, "source", None))
        elif words and (unwrapped.script_file or "/" in words[0]):
            script_file, is_direct = unwrapped.script_file or words[0], not unwrapped.script_file
            if (opened := self._open_script_file(script_file, context, is_direct=is_direct)) is None:
                return None
            lines, context = opened
            shell.errexit |= is_direct and _has_errexit_shebang(lines)
            script, words = parse_script("\n".join(lines)), words[words.index(script_file) :]
        elif unwrapped.reads_script and (
            piped_lines := context.stdin and context.stdin.predict_output(self.plan.state)
        ):
            script, words = parse_script("\n".join(piped_lines)), []
        else:
            return None
        inner_context = context._replace(shell=shell, nesting=context.nesting + 1, stdin=stdin)
        return self._plan_with_arguments(script, words, inner_context, is_same_shell=unwrapped.same_shell)

    def _open_script_file(
        self, script_file: Word, context: PlanningContext, *, is_direct: bool
    ) -> tuple[list[str], PlanningContext] | None:
        """Add a `ScriptStart` for `script_file`, and return its lines and the context that they run in.

        Return None if its text is unknown, or if `is_direct` and its shebang names no shell.
        """
        state = self.plan.state
        path = to_absolute_path(script_file, context.shell.cwd)
        lines = state.get_file_lines(path)
        is_current = state.tree.get_node(path, follow=True).has_determined_content() and not self.plan.has_written
        if lines is None or (is_direct and lines and not re.match(r"(?!#!)|#!.*\b(ba|da)?sh\b", lines[0])):
            return None
        call = context._replace(stdin=None).build_call([Word("sh"), Word("-x" if is_direct else "-r"), script_file])
        has_started = self.plan.add_command(ScriptStart(call, may_write=not is_current), context)
        is_approximate = context.is_approximate or not is_current
        return lines, context.with_condition(has_started)._replace(is_approximate=is_approximate)

    def _plan_with_arguments(
        self, script: syntax.Script, words: list[Word], context: PlanningContext, *, is_same_shell: bool
    ) -> Guard:
        """Plan `script` with `words` as `$0`, `$1` and so on, and return the guard for its success."""
        if is_same_shell and not words:
            return self.plan_script(script, context)
        start_index = len(self.plan.pipelines)
        saved_variables = {} if is_same_shell and len(words) == 1 else context.shell.set_arguments(words)
        status = self.plan_script(script, context)
        context.shell.restore_variables(saved_variables)
        for pipeline in self.plan.pipelines[start_index:]:
            if pipeline.source_command.name == "return":
                self.plan.exited_shells.pop(pipeline, None)
        return status


def _apply_wrappers(unwrapped: UnwrappedCommand, context: PlanningContext) -> PlanningContext:
    """Return `context` with the user, directory and timeout that wrappers such as `sudo` and `env -C` set."""
    if unwrapped.user:
        context = context._replace(shell=context.shell.fork_shell(unwrapped.user, login=unwrapped.login))
    if "timeout" in unwrapped.wrappers:
        context = context._replace(is_approximate=True)
    if unwrapped.directory:
        context = context.with_subshell()
        context.shell.change_directory(to_absolute_path(unwrapped.directory, context.shell.cwd))
    return context


def _has_errexit_shebang(lines: list[str]) -> bool:
    return bool(lines and re.match(r"#!\S+ -\w*e", lines[0]))
