"""`Command`, the base class that models what a program reads, what it writes and what its output asserts."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

from sim2real.replay.commands import scores
from sim2real.replay.model import base_image
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.criteria import PrintedPath
from sim2real.replay.model.error_facts import apply_error_facts
from sim2real.replay.model.facts import (
    AssumedFact,
    CompleteFileListing,
    Fact,
    FileCount,
    ImpossibleOutput,
    build_file_row,
)
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.selection import Selection, SelectionIndex, to_absolute_path
from sim2real.replay.model.view import View
from sim2real.replay.model.writes import TreeWriter
from sim2real.replay.model.written_blob import WrittenBlob
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word, as_word
lazy from sim2real.replay.model.shell_state import ShellState

REGISTRY: dict[str, type[Command]] = {}
"""The class that models each program name."""
FALLBACK_NAME = "*"
"""The key in `REGISTRY` of the class for programs that have no model."""
PROGRAM_DIRECTORY = lazy_pattern(r"/(usr/)?s?bin/")


def strip_program_directory(program: str) -> str:
    """Return `program` without a system directory such as `/usr/bin/`."""
    return PROGRAM_DIRECTORY.sub("", program, count=1)


class ComparisonMode(Enum):
    """How a command's recorded output is compared with its real output."""

    TEXT = auto()
    """Line by line."""
    ROWS = auto()
    """By the `Row` facts that `parse_output` returns for each."""
    SHAPE_ONLY = auto()
    """By the format of the lines only, because no seed controls their values, as with `df`."""
    PROGRESS = auto()
    """As progress messages, whose wording may differ. The errors and the effects decide the grade."""


class Pipeline(Protocol):
    """What a command may ask of a pipeline whose output it consumes. The planner implements it."""

    @property
    def source_command(self) -> Command: ...

    @property
    def filters(self) -> Sequence[Command]: ...

    @property
    def is_literal(self) -> bool: ...

    def get_output_selections(self) -> Any: ...

    def predict_output(self, state: MachineState) -> list[str] | None: ...

    def is_determined(self, state: MachineState) -> bool: ...

    def build_output_blob(self, state: MachineState) -> Blob: ...

    def parse_output(self, lines: Sequence[str]) -> list[Fact]: ...

    def parse_view(self, view: View) -> list[Fact]: ...


class OutputPart(NamedTuple):
    """The recorded and the real lines that one inner pipeline contributed to a command's output."""

    pipeline: Pipeline
    recorded: list[str]
    real: list[str]


class LineOrder(NamedTuple):
    """What is known about the order of the lines between two stages of a pipeline."""

    sample: list[str] | None = None
    """The lines, or a sample of their words. None if they are unknown."""
    is_unstable: bool = False
    """The order depends on the locale or on the implementation."""
    affects_selection: bool = False
    """A stage selects lines by their position in an unstable order, as `head` does."""


@dataclass(frozen=True)
class Call:
    """One invocation of a program, after shell expansion."""

    words: Sequence[Word]
    cwd: str
    user: str
    home: str
    stdin: Pipeline | None = None
    wrappers: Sequence[str] = ()
    """The commands that it runs under, such as `sudo`."""
    is_repeated: bool = False
    """It runs once for each of its operands, as under `find -exec ... \\;`."""

    @property
    def program(self) -> str:
        return strip_program_directory(self.words[0]) if self.words else ":"


@dataclass
class Outcome:
    """The recorded result of a command."""

    has_succeeded: bool = True
    errors: list[CommandError] = field(default_factory=list)
    lines: list[str] | None = None
    """The output without its error messages, or None if it was not recorded."""
    exit_code: int | None = None
    is_silent: bool = False
    """The record shows that the command printed nothing."""
    _failed_paths_by_cwd: dict[str, set[str]] = field(default_factory=dict, init=False)

    def has_error_for(self, path: str, cwd: str) -> bool:
        """Return whether an error names the absolute `path`. Relative names are resolved against `cwd`."""
        if cwd not in self._failed_paths_by_cwd:
            self._failed_paths_by_cwd[cwd] = {
                to_absolute_path(error.subject, cwd)
                for error in self.errors
                if error.subject and error.kind != "notice"
            }
        return path in self._failed_paths_by_cwd[cwd]


@dataclass
class RunRecord:
    """What inference learns about one run of a command, from the recorded output and the machine state."""

    may_write: bool
    """Starts as `Command.may_write`, and is corrected once the script that the command runs has been analyzed."""
    is_silent: bool
    """Starts as `Command.is_silent`, and is corrected likewise."""
    is_stand_in: bool = False
    """A silent script replaces the command in the sandbox, because no step shows its source."""
    is_downloaded: bool = False
    """The script that the stand-in replaces was downloaded by the trajectory."""
    has_prompted: bool = False
    """The recorded output shows a confirmation prompt."""
    is_answered_by_next_step: bool = False
    """The next step is the answer to the command's prompt."""
    declined_paths: frozenset[str] = frozenset()
    """The paths whose prompt was answered with no."""
    implied_alias: str | None = None
    """The alias that the recorded output implies, such as `rm -i`."""
    has_determined_input: bool = False
    """The trajectory determined the content of the input files when the command ran."""
    assigned_variables: frozenset[str] = frozenset()
    """The shell variables that had been set or unset when the command ran."""
    target_directory: str | None = None
    """The absolute path that the command tried to make the working directory."""
    environment: dict[str, str] = field(default_factory=dict)
    """The values of the environment variables that the command reads."""
    unverifiable_reason: str | None = None
    """Why no inferred seed has the state that the command acts on, so that an equal output verifies nothing."""
    stdin_script: str | None = None
    """The script that the command read from standard input."""
    output_view: View | None = None
    """The recorded output, for a command that has to interleave its facts with its writes."""


class _FreezeAfterInit(type):
    """Metaclass that freezes a command once the `__init__` of its most derived class has returned."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        command = super().__call__(*args, **kwargs)
        command.run = RunRecord(command.may_write, command.is_silent)
        command._is_frozen = True
        return command


class Command(metaclass=_FreezeAfterInit):
    """The model of one invocation of a program.

    A subclass declares its traits as class attributes, and overrides those that depend on the arguments in
    `parse_options`. After that the command is frozen, and what inference learns about it is stored in `run`.
    """

    names: ClassVar[str] = ""
    """The programs that the class models, separated by spaces."""
    family = "other"
    options_with_values: ClassVar[str] = ""
    """The options that take a value, without dashes and separated by spaces."""
    unsupported_options: ClassVar[str] = ""
    """The options whose effect is not modeled. With one of them, all the command's facts are only assumed."""
    error_pattern: ClassVar[str] = ""
    """A regular expression for the start of error lines that do not begin with the program's name."""
    progress_pattern: ClassVar[str] = ""
    """A regular expression for the start of progress messages, which assert nothing."""
    summary_pattern: ClassVar[str] = ""
    """A regular expression for the start of messages whose remainder no seed controls.

    Such a message matches a real one with the same start.
    """
    has_standard_options: ClassVar[bool] = False
    """Every version takes the same options, so a usage error in the sandbox would occur on any machine."""

    is_modeled = True
    """False if the format of the output and of the error messages is unknown."""
    comparison_mode = ComparisonMode.TEXT
    may_write = False
    """The command may change the machine's state."""
    is_silent = False
    """It prints nothing on success."""
    always_has_output = False
    is_literal = False
    """Its output follows from its arguments alone."""
    prints_free_text = False
    """It can print arbitrary lines."""
    quotes_files = False
    """Its output includes the text of files."""
    requested_line_count: int | None = None
    """How many lines it prints if its input is long enough, as for `head`."""
    max_lines: int | None = None
    """The most lines that it can print, or None if there is no limit."""
    is_filter = False
    """It only transforms its standard input. Only a `Filter` sets this."""
    is_transparent = False
    """As a filter, it passes every line on unchanged."""
    is_test = False
    """A nonzero exit code is a normal result, as for `grep`."""
    is_itemwise = False
    """One call with several files has the same effect as one call for each."""
    always_fails = False
    is_unseedable = False
    """It reports state that no seed describes, so only an exact match verifies its output."""
    has_unspecified_order = False
    """The order of its lines differs between implementations."""
    makes_commit = False
    prints_exact_times = False
    """The times in its output come from its arguments and not from the clock."""
    alias: tuple[str, str] | None = None
    """The name and the expansion of the common alias that it was typed as, such as `ll`."""
    has_header = False
    """With `ComparisonMode.ROWS`: an output with no rows can still differ in its headers."""
    lists_all_rows = True
    """With `ComparisonMode.ROWS`: a row that only the real output has is a difference."""
    executed_commands: Sequence[tuple[list[Selection], list[Word], bool]] = ()
    """Each command that it runs on paths: the paths, the words with `{}` for them, and `Call.is_repeated`."""

    run: RunRecord
    _is_frozen = False

    def __init_subclass__(cls) -> None:
        REGISTRY.update(dict.fromkeys(vars(cls).get("names", "").split(), cls))

    def __init__(self, call: Call) -> None:
        self.call = call
        self.name = posixpath.basename(call.program)
        self.options = Options(call.words[1:], self.options_with_values)
        self.operands = self.options.operands
        self.parse_options()

    def __setattr__(self, name: str, value: object) -> None:
        if self._is_frozen:
            raise AttributeError(f"cannot set {type(self).__name__}.{name} after parse_options(); use `run` instead")
        object.__setattr__(self, name, value)

    @classmethod
    def from_call(cls, call: Call) -> Command:
        """Return the model of `call`. Override this to dispatch subcommands to other classes."""
        return cls(call)

    def parse_options(self) -> None:
        """Set the traits that depend on `options` and `operands`."""

    @property
    def is_supported(self) -> bool:
        """Whether the model is valid for these arguments."""
        return not self.options.has_any(self.unsupported_options)

    # Planning

    def update_shell(self, shell: ShellState, recorded_output: str) -> str | None:
        """Apply the command's change to `shell`, and return the name of the variable that changed, if any."""
        return None

    def is_exhausted_by(self, earlier: Iterable[Command]) -> bool:
        """Return whether the `earlier` commands of the step delete every path that this one would print."""
        return False

    def get_output_selections(self, filters: Sequence[Command]) -> Any:
        """Return the selections of paths or processes that the output names after `filters`, or None if unknown."""
        return None

    def predict_output(self, state: MachineState) -> list[str] | None:
        """Return the lines that the command prints in `state`, or None if they are unknown."""
        return None

    def guess_output(self, state: MachineState) -> list[str] | None:
        """Return the likely lines where `predict_output` has none. They only guide segmentation."""
        return None

    def is_determined(self, state: MachineState) -> bool:
        """Return whether the output and exit code follow from what the trajectory wrote or showed in full."""
        return False

    def trace_line_order(self, state: MachineState, input_order: LineOrder) -> LineOrder:
        """Return what is known about the order of the output, given `input_order` from the previous stage."""
        return LineOrder(self.predict_output(state))

    # Output parsing

    def score_line(self, line: str) -> float:
        """Return how likely `line` is to be this command's output, as one of the constants in `scores`."""
        return scores.POSSIBLE

    def score_segment_start(self, lines: list[str], index: int, /) -> float:
        """Return a bonus for this command's output starting at `lines[index]` of the step's output."""
        return scores.NO_MATCH

    def is_noise(self, line: str) -> bool:
        """Return whether `line` is a progress meter or similar, to be removed before parsing and comparison."""
        return False

    def is_progress(self, line: str) -> bool:
        """Return whether `line` matches `progress_pattern`."""
        return bool(self.progress_pattern and re.match(self.progress_pattern, line))

    def quotes_text(self, line: str) -> bool:
        """Return whether `line` is text that the command only passes on, such as a commit message or a diff line."""
        return self.prints_free_text and (line[0] in " \t+-<>" or self.quotes_files)

    def is_error_line(self, line: str) -> bool:
        """Return whether `line` is one of this command's error messages."""
        prefixes = (f"{self.name}: ", f"/usr/bin/{self.name}: ", f"Try '{self.name} ", f"Usage: {self.name} ")
        return line.startswith(prefixes) or bool(self.error_pattern and re.match(self.error_pattern, line))

    @property
    def has_known_errors(self) -> bool:
        """Whether `is_error_line` recognizes all of the command's error messages."""
        return not self.prints_free_text or self.is_literal

    def extract_answers(self, recorded_output: str, /) -> str:
        """Return the standard input that answers the prompts in `recorded_output`. It may update `run`."""
        return ""

    def find_exit_status(self, lines: list[str]) -> int | None:
        """Return the previous command's exit code if the output `lines` show it, as with `echo $?`."""
        return None

    def invert_view(self, view: View) -> View:
        """Return what `view` of the output shows of the input."""
        return view.as_guess()

    def parse_output(self, view: View) -> list[Fact]:
        """Return the facts that the output asserts. It runs on recorded and real output, so it must be pure."""
        return []

    # Comparison

    @property
    def prints_file_verbatim(self) -> bool:
        """Whether the output is one file's text, so that the order of its lines is significant."""
        return False

    def normalize_output(self, lines: Sequence[str]) -> list[str]:
        """Return `lines` without what depends on the terminal or the version. It must keep every fact of the seed."""
        return list(lines)

    def get_error_signature(self, line: str) -> str | None:
        """Return the part of the error message `line` that the real one must equal, or None if wording may differ."""
        return None

    def is_misordered(self, view: View) -> bool:
        """Return whether the command sorts its output and the lines of `view` are not in that order."""
        return False

    def split_output(
        self, recorded: Sequence[str], real: Sequence[str], filters: Sequence[Command], *, is_determined: bool
    ) -> list[OutputPart] | None:
        """Split two outputs that consist of other pipelines' outputs, or return None to compare them whole.

        `filters` are the later stages that the lines passed through. `is_determined` says that no value may differ.
        """
        return None

    def find_extra_difference(self, state: MachineState, recorded: View, real: View, /) -> str | None:
        """Describe a difference between `recorded` and `real` that `comparison_mode` would accept, or return None."""
        return None

    # Effects

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        """Record the command's preconditions and writes in `state`, which has the output's facts and errors."""

    def apply_error(self, state: MachineState, error: CommandError) -> None:
        """Record in `state` what one of the command's error messages implies."""
        apply_error_facts(state, error, self.call.user, self.call.cwd)

    def build_output_blob(self, state: MachineState) -> Blob:
        """Return the output as file content, for a redirect or a pipe."""
        output = WrittenBlob(state.context, f"the output of {self.name}", self.predict_output(state))
        output.has_determined_source = self.is_determined(state)
        output.has_shown_input = not self.is_literal and self.family != "shell"
        return output

    # Helpers for subclasses

    @property
    def has_determined_words(self) -> bool:
        """Whether the value of every argument follows from the trajectory alone."""
        return all(as_word(word).is_determined for word in self.call.words)

    def are_files_determined(self, state: MachineState, paths: Iterable[str]) -> bool:
        """Return whether the trajectory wrote, or showed in full, each of the absolute `paths`."""
        return all(state.tree.get_node(path, follow=True).has_determined_content() for path in paths)

    def resolve_path(self, text: str) -> str:
        """Return `text` as an absolute path, with `~` expanded."""
        if text == "~" or text.startswith("~/"):
            text = self.call.home + text[1:]
        return to_absolute_path(text, self.call.cwd)

    def select_paths(self, text: str) -> list[Selection]:
        """Return the paths that the argument `text` names. The list is empty if only a real run can compute them."""
        word = as_word(text)
        if UNKNOWN_MARKER in word:
            return [selection for selection in word.source or () if isinstance(selection, Selection)]
        if word.pattern:
            escaped_cwd = re.sub(r"([*?[])", r"[\1]", self.call.cwd)
            return [Selection(to_absolute_path(word.pattern, escaped_cwd), is_pattern=True, spelling=word)]
        return [Selection(to_absolute_path(word, self.call.cwd), spelling=word)] if word else []

    @cached_property
    def path_operands(self) -> list[Word]:
        """The operands that are paths."""
        return self.operands

    @cached_property
    def selections(self) -> list[Selection]:
        """The paths that `path_operands` name."""
        return [selection for word in self.path_operands for selection in self.select_paths(word)]

    @cached_property
    def selection_index(self) -> SelectionIndex:
        return SelectionIndex(self.selections)

    @cached_property
    def has_resolvable_operands(self) -> bool:
        """Whether every path operand resolves to a selection."""
        return all(self.select_paths(word) for word in self.path_operands)

    def find_covering_selection(self, path: str) -> Selection | None:
        """Return the selection of the operand that covers `path`, if any."""
        return self.selection_index.find_covering(path)

    def get_writer(self, state: MachineState) -> TreeWriter:
        """Return a writer that changes the file tree of `state` as the command's user."""
        return TreeWriter(state.tree, self.call.user)

    def require_operands(
        self, state: MachineState, outcome: Outcome, access: str = "r", kind: str | None = None
    ) -> None:
        """Record that each path operand exists and grants `access`, unless `outcome` has an error for it.

        `access` is a subset of `rwx`, or `r?` to require read access only to directories. `kind` is assumed for
        operands whose kind is unknown.
        """
        for selection in self.selections:
            if outcome.has_error_for(selection.root, self.call.cwd) or base_image.is_virtual(selection.root):
                continue
            if selection.max_depth and not selection.literal_path:
                continue
            with state.context.record_as_assumed(not outcome.has_succeeded or not outcome.lines):
                for node, _ in self.get_writer(state).resolve_operands(selection):
                    if kind and not node.get_value("kind"):
                        node.assume_attribute("kind", kind)
                    if access != "r?" or node.is_dir:
                        state.tree.record_access(node, self.call.user, access.rstrip("?"))

    def build_listing_facts(
        self, selections: Sequence[Selection], rows: dict[str, dict[str, Any]], view: View, *, name_only: bool = False
    ) -> list[Fact]:
        """Return the facts of an output that has one row for each path in `selections`.

        `rows` maps each listed absolute path to its attributes. `name_only` says that the output, and so the
        filters of `view`, had base names and not paths.
        """
        facts: list[Fact] = []
        index = SelectionIndex(selections)
        for path, attributes in rows.items():
            covering_selection = index.find_covering(path)
            if covering_selection is None and selections and self.has_resolvable_operands:
                reason = f"{self.name} cannot list {path}, which is not among what it was given"
                facts.append(ImpossibleOutput(reason, Rule.EXISTENCE))
            facts.append(build_file_row(path, covering_selection, **attributes))
        filtered_selections = [
            selection.with_tests(*(PrintedPath(pattern, name_only) for pattern in view.filter_patterns))
            for selection in selections
        ]
        if not filtered_selections:
            return facts
        if self.has_resolvable_operands and view.is_complete:
            facts.append(CompleteFileListing(filtered_selections, list(rows)))
        elif view.count is not None:
            file_count = FileCount(filtered_selections, view.count)
            facts.append(file_count if view.is_exact else AssumedFact(file_count))
        elif view.min_count > len(rows):
            facts.append(FileCount(filtered_selections, view.min_count, is_exact=False))
        return facts
