"""Expand variables and command substitutions with what is known at planning time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sim2real.replay.commands.environment import Variable
from sim2real.replay.planning.context import PlanningContext
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.planning.step_plan import StepPlan
from sim2real.replay.shell import syntax
from sim2real.replay.shell.guards import Guard
from sim2real.replay.shell.parse import parse_script
from sim2real.replay.shell.words import IFS, Expander, Word, as_word, limit_words

WORD_COST = 400
"""The charge to the text budget for each word of a multi-word expansion, in characters."""


@dataclass
class WordExpansion:
    """Expands the words of one step. The commands of each substitution are added to `plan` by `plan_script`."""

    plan: StepPlan
    plan_script: Callable[[syntax.Script, PlanningContext], Guard]
    has_guessed: bool = False
    """An expansion used an uncertain value. The planner resets this for each statement."""

    def build_expander(self, context: PlanningContext, *, infers_unset: bool = False) -> Expander:
        """Return an expander for `context`.

        A variable that no step has set is guessed to be empty. With `infers_unset`, it is an unknown value that is
        inferred from the output.
        """
        shell = context.shell

        def get_variable(name: str) -> str:
            self.has_guessed |= name in shell.uncertain_names
            if name in shell.variables or not name.isidentifier():
                return self._charge_budget(shell.variables.get(name, ""))
            if infers_unset:
                printenv = Variable(context.build_call([Word("printenv"), Word(name)]))
                return Word.for_unknown_value(None, PlannedPipeline([printenv]))
            self.has_guessed = True
            return ""

        return Expander(
            get_variable, lambda text: self._substitute_command(text, context), shell.variables.get("IFS", IFS)
        )

    def expand_words(self, texts: Sequence[str], expander: Expander) -> list[Word]:
        """Return the words that `texts` expand to. An unknown value replaces those that exceed the text budget."""
        consume_budget = self.plan.state.context.consume_text_budget

        def expand_text(text: str) -> list[Word]:
            if "{" in text and not consume_budget(0):
                return [Word.for_unknown_value()]
            words = expander.expand_fields(text)
            return words if len(words) < 2 or consume_budget(len(words) * WORD_COST) else [Word.for_unknown_value()]

        return limit_words(map(expand_text, texts))

    def _substitute_command(self, text: str, context: PlanningContext) -> Word:
        """Plan the commands of `$(text)`, and return their output or an unknown value that refers to them."""
        pipelines, state = self.plan.pipelines, self.plan.state
        start_index, had_guessed = len(pipelines), self.has_guessed
        inner_context = context._replace(shell=context.shell.fork_shell(), nesting=context.nesting + 1, stdin=None)
        self.plan_script(parse_script(text), inner_context)
        pipeline = self.plan.capture_output(start_index, inner_context)
        self.has_guessed = had_guessed or pipeline.is_uncertain or pipeline.is_misplanned

        # `state` describes the start of the step, so it is stale for files that the step may have changed since.
        reads_files = any(stage.selections for stage in pipeline.stages)
        is_stale = reads_files and any(earlier.may_write for earlier in pipelines[:start_index])
        has_branches = any(inner.guard is not context.guard for inner in pipelines[start_index:])
        is_date = pipeline.source_command.name == "date"
        is_predictable = not has_branches and ((pipeline.is_determined(state) and not is_stale) or is_date)
        lines = pipeline.predict_output(state) if is_predictable else None
        if lines is not None:
            return as_word(self._charge_budget("\n".join(lines).rstrip("\n")))
        if is_predictable and not is_date and len(pipelines) == start_index + 1:
            return Word.for_determined_value(pipeline.get_output_selections(), pipeline)
        return Word.for_unknown_value(pipeline.get_output_selections(), pipeline)

    def _charge_budget(self, value: str) -> str:
        """Charge `value` to the text budget and return it, or return an unknown value if the budget is exhausted."""
        return value if self.plan.state.context.consume_text_budget(len(value)) else Word.for_unknown_value()
