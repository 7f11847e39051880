"""`PlannedPipeline`, which combines the models of the commands in one shell pipeline."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, LineOrder, Outcome
from sim2real.replay.commands.filter import Filter
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.error_facts import apply_error_facts
from sim2real.replay.model.facts import AssumedFact, Fact, ImpossibleOutput
from sim2real.replay.model.limits import MAX_DEPTH
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.messages import quote_line
from sim2real.replay.model.selection import to_absolute_path
from sim2real.replay.model.values import Interval
from sim2real.replay.model.view import View, normalize_whitespace
from sim2real.replay.model.writes import TreeWriter
from sim2real.replay.model.written_blob import DerivedBlob, WrittenBlob
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.guards import Guard, always_true
from sim2real.replay.shell.output_lines import PROGRESS_MESSAGE, is_ellipsis
from sim2real.replay.shell.patterns import is_glob
from sim2real.replay.shell.timestamps import find_invalid_timestamp
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

MAX_EXPECTED_LINES = 2000
FILTER_MATCH_BONUS = 0.2
"""Added to the score of a line that matches the pattern of a filter."""


@dataclass(frozen=True)
class OutputRedirect:
    """A file that standard output is redirected to."""

    word: Word
    cwd: str
    user: str
    append: bool

    @property
    def path(self) -> str:
        return to_absolute_path(self.word, self.cwd)

    def write_blob(self, state: MachineState, blob: Blob) -> None:
        """Write or append `blob` to the file in `state`."""
        node = state.tree.get_node(self.path, follow=True)
        TreeWriter(state.tree, self.user).redirect_output(node, blob, append=self.append)


@dataclass(eq=False)
class PlannedPipeline:
    """Commands connected by pipes, with the condition under which they run and the destination of their output."""

    stages: list[Command]
    guard: Guard = always_true
    """Whether the pipeline runs, given which earlier pipelines of the step succeeded."""
    is_output_shown: bool = True
    """Its standard output reaches the terminal."""
    redirect: OutputRedirect | None = None
    is_background: bool = False
    is_uncertain: bool = False
    """It may not have run as planned, as in a loop of unknown length or with a variable that no step set."""
    is_misplanned: bool = False
    """It may do something that its model does not describe, as with an unsupported option."""
    prints_to_stderr: bool = False
    """It prints to standard error, which a harness may record separately."""
    are_errors_hidden: bool = False
    has_pipefail: bool = False
    has_stable_order: bool = True
    """False once `is_determined` finds that the order of its lines depends on the locale or the implementation."""
    expected_lines: set[str] = field(default_factory=set)
    """The lines that earlier steps predict for it, with normalized white space."""

    def __post_init__(self) -> None:
        source_index = max((index for index, stage in enumerate(self.stages) if not stage.is_filter), default=0)
        self.source_command = self.stages[source_index]
        """The stage that produces the output. The later stages only filter it."""
        self.filters = cast("list[Filter]", self.stages[source_index + 1 :])
        self.is_literal = self.source_command.is_literal and all(stage.is_transparent for stage in self.filters)
        limits = [stage.max_lines for stage in (self.source_command, *self.filters) if stage.max_lines is not None]
        self.max_lines = min(limits, default=None)
        last_stage = next((stage for stage in reversed(self.filters) if not stage.is_transparent), self.source_command)
        self.requested_line_count = last_stage.requested_line_count
        """How many lines it prints if its input is long enough."""
        self.is_misplanned |= not all(stage.is_supported for stage in self.stages)
        # `_is_noise` runs for every line, and few commands override `is_noise`.
        self._noisy_stages = [stage for stage in self.stages if type(stage).is_noise is not Command.is_noise]

    # Traits

    @property
    def has_output(self) -> bool:
        """Whether it can print to the terminal on success."""
        return self.is_output_shown and (
            not self.source_command.run.is_silent or any(stage.always_has_output for stage in self.filters)
        )

    @property
    def always_has_output(self) -> bool:
        changing_filters = (stage for stage in reversed(self.filters) if not stage.is_transparent)
        return self.has_output and next(changing_filters, self.source_command).always_has_output

    @property
    def may_write(self) -> bool:
        return self.redirect is not None or any(stage.run.may_write for stage in self.stages)

    @property
    def is_modeled(self) -> bool:
        return all(stage.is_modeled for stage in self.stages)

    @property
    def may_fail_silently(self) -> bool:
        """Whether it can have a nonzero exit code without a recognizable error message."""
        return not self.stages[-1].is_modeled or (self.has_pipefail and len(self.stages) > 1)

    @property
    def programs(self) -> list[str]:
        return [stage.name for stage in self.stages]

    @cached_property
    def words(self) -> set[Word]:
        """The words of all stages, and the target of the redirect."""
        words = {word for stage in self.stages for word in stage.call.words}
        if self.redirect:
            words.add(self.redirect.word)
        return words

    def mentions_subject(self, subject: str) -> bool:
        """Return whether the `subject` of an error message is one of `words`, or a path under one."""
        return any(word == subject or subject.startswith(word.rstrip("/*") + "/") for word in self.words)

    def list_traversed_directories(self) -> list[str]:
        """Return the absolute paths of the directories that its operands leave through `..`."""
        return [
            directory
            for stage in self.stages
            if not stage.is_literal
            for selection in stage.selections
            if ".." in selection.spelling
            for directory in _list_traversed_directories(selection.spelling, stage.call.cwd)
        ]

    # Classifying lines

    def is_error_line(self, line: str) -> bool:
        is_wrapper_message = line.startswith(("xargs: ", "nohup: ")) and bool(re.search("signal|input|output", line))
        return is_wrapper_message or any(stage.is_error_line(line) for stage in self.stages)

    def is_progress(self, line: str) -> bool:
        return any(stage.is_progress(line) for stage in self.stages)

    def _is_noise(self, line: str) -> bool:
        return bool(self._noisy_stages) and any(stage.is_noise(line) for stage in self._noisy_stages)

    def remove_noise(self, lines: Sequence[str]) -> list[str]:
        """Return `lines` without progress meters and the like."""
        return [line for line in lines if not self._is_noise(line)]

    def score_line(self, line: str) -> float:
        """Return how likely `line` is to be this pipeline's output. The score is positive if it could print it."""
        if self._is_noise(line):
            return scores.RECOGNIZED
        if not self.has_output:
            return scores.UNLIKELY if PROGRESS_MESSAGE.match(line) else scores.UNEXPECTED
        if normalize_whitespace(line) in self.expected_lines:
            return scores.EXPECTED
        if not self.filters:
            return self.source_command.score_line(line)
        view = self.invert_filters(View((line,)))
        if view.impossibility:
            return scores.RULED_OUT
        if view.count is not None:
            return scores.DISTINCTIVE
        if not view.lines:
            return scores.POSSIBLE
        score = self.source_command.score_line(view.lines[0])
        has_matched = any(not pattern.is_inverted for pattern in view.filter_patterns)
        return score + FILTER_MATCH_BONUS if has_matched else score

    def score_segment_start(self, lines: list[str], index: int) -> float:
        """Return a bonus for this pipeline's output starting at `lines[index]` of the step's output."""
        if not self.has_output:
            return scores.NO_MATCH
        if not self.filters and (score := self.source_command.score_segment_start(lines, index)):
            return score
        if self.source_command.comparison_mode is not ComparisonMode.TEXT or self.is_literal or index == 0:
            return scores.NO_MATCH
        # A text that is printed twice, as before and after an edit, repeats its first line.
        if lines[index] == lines[0]:
            return scores.LIKELY
        return scores.WEAK if index * 2 == len(lines) and lines[index][:8] == lines[0][:8] else scores.NO_MATCH

    # Parsing and comparing output

    def invert_filters(self, view: View) -> View:
        """Return what `view` of the pipeline's output shows of the output of `source_command`."""
        for stage in reversed(self.filters):
            view = stage.invert_view(view)
        return view

    def build_view(self, lines: Sequence[str]) -> View:
        """Return what the pipeline's output `lines` show of the output of `source_command`."""
        lines = self.remove_noise(lines)
        ellipsis_index = next((index for index, line in enumerate(lines) if is_ellipsis(line)), None)
        if ellipsis_index is None or self.is_literal:
            return self.invert_filters(View(tuple(lines)))
        shown_lines = tuple(line for line in lines if not is_ellipsis(line))
        is_head = ellipsis_index == len(shown_lines)
        return self.invert_filters(View(shown_lines, part="head" if is_head else "some", is_abbreviated=True))

    def parse_output(self, lines: Sequence[str]) -> list[Fact]:
        """Return the facts that the pipeline's output `lines` assert."""
        command, view = self.source_command, self.build_view(lines)
        if command.prints_free_text:
            return self._parse_source_view(view)
        if not self.may_write and (line := next(filter(self._is_invented_progress, lines), None)):
            reason = f"{command.name} changes nothing and cannot print {quote_line(line.strip())}"
            return [ImpossibleOutput(reason, Rule.CHANGE)]
        if command.comparison_mode is ComparisonMode.ROWS and (error := find_invalid_timestamp(lines)):
            return [ImpossibleOutput(error, Rule.ATTRIBUTE), *self._parse_source_view(view)]
        return self._parse_source_view(view)

    def _is_invented_progress(self, line: str) -> bool:
        """Return whether `line` describes a change in prose, and is not in an output format of `source_command`."""
        command = self.source_command
        return bool(PROGRESS_MESSAGE.match(line)) and (
            command.comparison_mode is ComparisonMode.SHAPE_ONLY
            or "'" in line
            or command.score_line(line) < scores.SUGGESTIVE
        )

    def parse_view(self, view: View) -> list[Fact]:
        """Return the facts that `view` of the output asserts, where another command consumed the output itself."""
        return self._parse_source_view(self.invert_filters(view))

    def _parse_source_view(self, view: View) -> list[Fact]:
        """Return the facts that `view` of the output of `source_command` asserts."""
        command = self.source_command
        facts: list[Fact] = []
        # Standard error bypasses the filters, so a line that they rule out may be an unrecognized error message.
        if view.impossibility and command.has_known_errors:
            facts.append(ImpossibleOutput(view.impossibility))
        if command.comparison_mode is ComparisonMode.ROWS and any(
            line.strip() and command.score_line(line) <= scores.NO_MATCH for line in view.lines
        ):
            view = replace(view, part="some")
        parsed_facts = command.parse_output(view)
        if view.is_exact or view.count is not None:
            return facts + parsed_facts
        return facts + [AssumedFact(fact) for fact in parsed_facts]

    def is_misordered(self, lines: Sequence[str]) -> bool:
        """Return whether a stage sorts the output and `lines` are not in that order."""
        view = View(tuple(line for line in lines if not is_ellipsis(line)))
        for stage in reversed([self.source_command, *self.filters]):
            if not (view.is_ordered and view.is_exact) or stage.call.is_repeated:
                return False
            if stage.is_misordered(view):
                return True
            if stage is not self.source_command:
                view = stage.invert_view(view)
        return False

    def split_output(
        self, recorded: Sequence[str], real: Sequence[str], *, is_determined: bool
    ) -> list[tuple[PlannedPipeline, list[str], list[str]]] | None:
        """Return each inner pipeline with its part of `recorded` and of `real`, or None to compare them whole."""
        parts = self.source_command.split_output(recorded, real, self.filters, is_determined=is_determined)
        return cast("list[tuple[PlannedPipeline, list[str], list[str]]] | None", parts)

    # Predicting output

    def get_output_selections(self) -> Any:
        """Return the paths or processes that the output names, for a command that takes it as arguments."""
        return self.source_command.get_output_selections(self.filters)

    def predict_output(self, state: MachineState) -> list[str] | None:
        """Return the lines that the pipeline prints in `state`, or None if they are unknown."""
        return self._apply_filters(self.source_command.predict_output(state))

    def compute_expected_lines(self, state: MachineState, *, is_state_current: bool) -> None:
        """Set `expected_lines`, and also `max_lines` if `is_state_current`: nothing earlier in the step writes."""
        lines = self.predict_output(state)
        if lines is None:
            lines = self._apply_filters(self.source_command.guess_output(state))
        self.expected_lines = set(map(normalize_whitespace, (lines or [])[:MAX_EXPECTED_LINES]))
        if lines is not None and is_state_current and self.source_command.comparison_mode is ComparisonMode.TEXT:
            self.max_lines = sum(bool(line.strip()) for line in lines)

    def _apply_filters(self, lines: list[str] | None) -> list[str] | None:
        for stage in self.filters:
            lines = None if lines is None else stage.transform_lines(lines)
        return lines

    def is_determined(self, state: MachineState) -> bool:
        """Return whether the output follows from what the trajectory wrote or showed in full."""
        if self.is_misplanned or not all(
            stage.is_deterministic and stage.has_determined_words for stage in self.filters
        ):
            return False
        reads_bytes = any(stage.reads_bytes for stage in self.filters)
        if reads_bytes and not self.source_command.build_output_blob(state).has_exact_bytes():
            return False
        return self.source_command.is_determined(state) and not self._check_order_dependence(state)

    def has_known_targets(self, state: MachineState) -> bool:
        """Return whether the trajectory shows every file that the operands of its writing stages select."""
        selections = [selection for stage in self.stages if stage.run.may_write for selection in stage.selections]
        return bool(selections) and all(
            selection.literal_path or state.tree.list_certain_matches(selection) is not None for selection in selections
        )

    def _check_order_dependence(self, state: MachineState) -> bool:
        """Update `has_stable_order`, and return whether an unstable order affects which lines are printed or saved."""
        order = LineOrder()
        for stage in (self.source_command, *self.filters):
            order = stage.trace_line_order(state, order)
            if order.affects_selection:
                return True
        self.has_stable_order = not order.is_unstable
        return order.is_unstable and (not self.is_output_shown or self.source_command.name in ("comm", "join"))

    def build_output_blob(self, state: MachineState) -> Blob:
        """Return the pipeline's output as file content."""
        blob = self.source_command.build_output_blob(state)
        if changing_filters := [stage for stage in self.filters if not stage.is_transparent]:
            blob = DerivedBlob(state.context, blob.label, [blob], changing_filters)
        if isinstance(blob, DerivedBlob) and self._check_order_dependence(state):
            blob.has_determined_inputs, blob.lines = False, None
        return blob

    # Effects

    def _list_invoked_names(self) -> list[str]:
        """Return the programs of its stages, and their wrappers, such as `sudo`."""
        return [name for stage in self.stages for name in (*stage.call.wrappers, stage.call.program)]

    def apply_error(self, state: MachineState, error: CommandError) -> None:
        """Record in `state` what `error` implies. It comes from a stage, or from the shell for the redirect."""
        stage = next((stage for stage in self.stages if stage.is_error_line(error.line)), None)
        if stage is None and self.redirect and error.subject == self.redirect.word:
            apply_error_facts(state, error, self.redirect.user, self.redirect.cwd, redirect=True)
        elif error.kind == "no_command" and error.subject in self._list_invoked_names():
            state.record_program(error.subject, False)
        else:
            (stage or self.source_command).apply_error(state, error)

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        """Record the preconditions and writes of every stage and of the redirect in `state`."""
        redirect = self.redirect
        if redirect and UNKNOWN_MARKER in redirect.word:
            state.invalidate_state()
            redirect = None
        if redirect:
            path = redirect.path
            if outcome.has_error_for(path, redirect.cwd):
                return
            if not redirect.append and any(path == operand.literal_path for operand in self.source_command.selections):
                # The shell truncates the file before the command reads it.
                state.tree.record_exists(path).assume_attribute("size", Interval(1, likely_value=64))
                redirect.write_blob(state, WrittenBlob(state.context, path, []))
        for stage in self.stages:
            stage.apply_effects(state, outcome)
        if redirect:
            redirect.write_blob(state, self.build_output_blob(state))
        if self.is_misplanned and self.may_write:
            state.invalidate_state()


def _list_traversed_directories(path: str, cwd: str) -> list[str]:
    """Return the directory before each `..` in `path`, up to the first glob."""
    components = path.split("/")
    if len(components) > MAX_DEPTH:
        return []
    directories = []
    for index, component in enumerate(components):
        if is_glob(component):
            break
        if component == "..":
            prefix = "/".join(components[:index])
            is_root = index > 0 and not prefix
            directories.append(to_absolute_path("/" if is_root else prefix, cwd))
    return directories
