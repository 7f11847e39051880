"""Plan where a statement's redirects connect its standard input, output and error."""

from sim2real.replay.commands import build_command
from sim2real.replay.planning.combined_output import CombinedOutput
from sim2real.replay.planning.context import PlanningContext
from sim2real.replay.planning.expansion import WordExpansion
from sim2real.replay.planning.planned_pipeline import OutputRedirect, PlannedPipeline
from sim2real.replay.shell.syntax import Redirect, Statement
from sim2real.replay.shell.words import Word

TERMINAL_PATHS = ("/dev/stdout", "/dev/stderr", "/dev/tty")
INPUT_COMMANDS = {"<": ["cat", "--"], "<<": ["printf", "%s"], "<<<": ["printf", "%s\\n"]}
"""The command that produces the same input as each operator."""


def plan_input_redirects(statement: Statement, context: PlanningContext, expansion: WordExpansion) -> PlanningContext:
    """Return `context` with `stdin` set to a command that is equivalent to the last input redirect, if any."""
    for redirect in statement.redirects:
        if redirect.operator not in INPUT_COMMANDS:
            continue
        value = Word(redirect.target)
        if not redirect.literal:
            value = expansion.build_expander(context).expand_value(redirect.target, quoted=redirect.operator == "<<")
        words = [*map(Word, INPUT_COMMANDS[redirect.operator]), value]
        source_command = build_command(context._replace(stdin=None).build_call(words))
        context = context._replace(stdin=PlannedPipeline([source_command]))
    return context


def plan_output_redirects(
    statement: Statement, context: PlanningContext, expansion: WordExpansion
) -> tuple[OutputRedirect | None, bool]:
    """Return the file that receives standard output, if any, and whether the output reaches the terminal.

    A redirect of standard error to a file is added to the plan as a pipeline of its own.
    """
    output_redirect, is_output_shown = None, True
    for redirect in statement.redirects:
        if _redirects_stdout(redirect):
            is_output_shown = False
            target = expansion.build_expander(context).expand_value(redirect.target)
            if _targets_descriptor(redirect):
                target = Word.for_unknown_value()
            if target != "/dev/null":
                output_redirect = _build_output_redirect(redirect, target, context)
        elif _saves_stderr(redirect):
            target = expansion.build_expander(context).expand_value(redirect.target)
            stderr = PlannedPipeline([CombinedOutput(context.build_call([Word("(")]), None)], is_output_shown=False)
            stderr.redirect = _build_output_redirect(redirect, target, context)
            expansion.plan.add_pipeline(stderr, context)
    return output_redirect, is_output_shown


def hides_errors(statement: Statement, *, is_output_shown: bool) -> bool:
    """Return whether the standard error of `statement` is redirected away from the terminal."""
    operators = {redirect.operator for redirect in statement.redirects}
    return not operators.isdisjoint(("2>", "2>>", "&>", "&>>")) or ("2>&" in operators and not is_output_shown)


def prints_to_stderr(statement: Statement) -> bool:
    """Return whether the standard output of `statement` is redirected to standard error."""
    return any(
        (redirect.operator, redirect.target) in ((">&", "2"), (">", "/dev/stderr")) for redirect in statement.redirects
    )


def _build_output_redirect(redirect: Redirect, target: Word, context: PlanningContext) -> OutputRedirect:
    return OutputRedirect(target, context.shell.cwd, context.shell.user, append=">>" in redirect.operator)


def _redirects_stdout(redirect: Redirect) -> bool:
    """Return whether `redirect` sends standard output anywhere but the terminal."""
    if redirect.operator == ">&":
        return redirect.target not in (*TERMINAL_PATHS, "1", "2")
    return redirect.operator in (">", ">>", ">|", "&>", "&>>") and redirect.target not in TERMINAL_PATHS


def _targets_descriptor(redirect: Redirect) -> bool:
    """Return whether `redirect` writes to a descriptor that an earlier command opened, as `>&3` does."""
    return redirect.operator == ">&" and redirect.target.isdecimal()


def _saves_stderr(redirect: Redirect) -> bool:
    return redirect.operator in ("2>", "2>>") and not redirect.target.startswith("/dev/")
