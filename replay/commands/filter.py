"""`Filter`, the base class of commands that transform lines of text."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from sim2real.replay.commands.base import Call, Command, ComparisonMode, LineOrder, Outcome
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.criteria import PrintedPath
from sim2real.replay.model.facts import Fact, FileContent, ImpossibleOutput
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.selection import Selection
from sim2real.replay.model.unattributed_lines import UnattributedLines
from sim2real.replay.model.view import View
from sim2real.replay.model.written_blob import DerivedBlob, WrittenBlob
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.words import Word

SYSTEM_FILES: dict[str, Callable[[View], list[Fact]]] = {}
"""The parser of each file that renders other state, such as /etc/passwd."""
MACHINE_FILES = lazy_pattern(r"/(proc|sys)/|/etc/(\w+[-_](release|version)|issue|mtab|timezone|machine-id)$")
"""Matches files whose content no seed controls."""


class Filter(Command):
    """A command that transforms the lines of its file operands, or of standard input if it has none."""

    family = "text"
    has_standard_options = True
    prints_free_text = True
    is_deterministic = True
    """The same input gives the same output on every machine."""
    uses_line_numbers = False
    """The transformation of a line depends on its line number."""
    reads_documents = False
    """It reads JSON, so the layout of its input does not matter."""
    reads_bytes = False
    """Its output depends on white space that a harness may strip from shown text, such as the final newline."""
    is_linewise = False
    """The result of `transform_lines` for a line does not depend on later lines."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.quotes_files = bool(self.path_operands)
        self.is_filter = call.stdin is not None and not self.path_operands
        if self.single_path in SYSTEM_FILES:
            self.comparison_mode = ComparisonMode.ROWS
        elif any(MACHINE_FILES.match(selection.root) for selection in self.selections):
            self.comparison_mode = ComparisonMode.SHAPE_ONLY

    @cached_property
    def path_operands(self) -> list[Word]:
        return [word for word in self.operands if word != "-"]

    @property
    def is_supported(self) -> bool:
        """Whether the model is valid, which it is not for a call that reads both standard input and files."""
        return super().is_supported and not ("-" in self.operands and self.path_operands)

    @property
    def has_known_errors(self) -> bool:
        return True

    @property
    def prints_file_verbatim(self) -> bool:
        return bool(self.single_path) and self.family in ("reading", "editing")

    def depends_on_locale(self, lines: list[str] | None) -> bool:
        """Return whether the locale may change the output for the input `lines` (None if unknown)."""
        return False

    @property
    def single_path(self) -> str | None:
        """The path of the input file, or None unless there is exactly one."""
        return self.selections[0].literal_path if len(self.path_operands) == len(self.selections) == 1 else None

    def adopt_input(self) -> None:
        """Treat the file in `< FILE` or `cat FILE |` as an operand. Call this from `parse_options`."""
        stdin = self.call.stdin
        if self.path_operands or not stdin:
            return
        source = stdin.source_command
        if isinstance(source, Filter) and source.is_transparent and source.single_path and not stdin.filters:
            self.path_operands = source.path_operands

    def transform_lines(self, lines: list[str]) -> list[str] | None:
        """Return the output for the input `lines`, or None if it cannot be computed."""
        return lines if self.is_transparent else None

    def invert_view(self, view: View) -> View:
        return view if self.is_transparent else view.as_guess()

    def parse_output(self, view: View) -> list[Fact]:
        view = self.invert_view(view)
        facts: list[Fact] = [ImpossibleOutput(view.impossibility)] if view.impossibility else []
        if self.comparison_mode is ComparisonMode.SHAPE_ONLY:
            return facts
        if self.single_path in SYSTEM_FILES:
            return facts + SYSTEM_FILES[self.single_path](view)
        return facts + (
            [FileContent(self.single_path, view)] if self.single_path else self.parse_multi_file_output(view)
        )

    def parse_multi_file_output(self, view: View) -> list[Fact]:
        """Return the facts of `view` when the operands are a glob or several files."""
        return [UnattributedLines(self.selections, view)] if self.selections else []

    def list_input_blobs(self, state: MachineState) -> list[Blob] | None:
        """Return the content of each known input file, or None if there are no operands or one is unresolvable."""
        if not self.has_resolvable_operands or not self.path_operands:
            return None
        blobs = []
        for selection in self.selections:
            if selection.literal_path:
                blobs.append(state.tree.get_node(selection.root, follow=True).blob)
            else:
                candidates = sorted(state.tree.list_candidates(selection), key=lambda pair: pair[0].path)
                blobs += [node.blob for node, _ in candidates if not node.is_dir]
        return blobs

    def predict_output(self, state: MachineState) -> list[str] | None:
        input_lines = state.tree.get_node(self.single_path, follow=True).blob.get_lines() if self.single_path else None
        return None if input_lines is None else self.transform_lines(input_lines)

    def guess_output(self, state: MachineState) -> list[str] | None:
        input_lines = state.get_file_lines(self.single_path) if self.single_path else None
        return self.transform_lines(input_lines) if input_lines else None

    def trace_line_order(self, state: MachineState, input_order: LineOrder) -> LineOrder:
        lines = self._read_input_lines(state) if self.path_operands else input_order.sample
        selects_by_position = (self.max_lines is not None or self.uses_line_numbers) and not self.always_has_output
        if input_order.is_unstable and selects_by_position:
            return input_order._replace(affects_selection=True)
        is_unstable = self.has_unspecified_order or self.depends_on_locale(lines)
        is_unstable |= input_order.is_unstable and self.name != "sort"
        # If the output is unknown, the words of the input are a sample of what a later `sort` compares.
        sample = lines and (self.transform_lines(lines) or re.split(r"[\s,:;|]+", " ".join(lines)))
        return LineOrder(sample, is_unstable)

    def _read_input_lines(self, state: MachineState) -> list[str] | None:
        """Return the concatenated lines of the input files, or None if the content of one is unknown."""
        contents = [blob.get_lines() for blob in self.list_input_blobs(state) or ()]
        return None if None in contents else [line for content in contents for line in content or ()]

    def is_determined(self, state: MachineState) -> bool:
        if not self.is_deterministic or not all(selection.literal_path for selection in self.selections):
            return False
        if not self.path_operands:
            return self.has_determined_words and bool(self.call.stdin and self.call.stdin.is_determined(state))
        nodes = [state.tree.get_node(selection.root, follow=True) for selection in self.selections]
        has_known_input = all(node.has_determined_content(as_document=self.reads_documents) for node in nodes)
        if self.reads_bytes and not all(node.blob.has_exact_bytes() for node in nodes):
            return False
        return self.has_resolvable_operands and self.has_determined_words and has_known_input

    def build_output_blob(self, state: MachineState) -> Blob:
        if self.single_path == "/dev/null":
            return WrittenBlob(state.context, self.single_path, [])
        inputs = self.list_input_blobs(state)
        if not inputs:
            return super().build_output_blob(state)
        if self.is_transparent and self.single_path:
            return inputs[0]
        derived = DerivedBlob(
            state.context, f"the output of {self.name}", inputs, [] if self.is_transparent else [self]
        )
        derived.is_certain &= all(selection.literal_path for selection in self.selections)
        return derived

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        self.require_operands(state, outcome, kind="file")


def narrow_selections(
    selections: Sequence[Selection], filters: Sequence[Command], *, name_only: bool = False
) -> list[Selection]:
    """Return `selections` restricted to the paths that pass `filters`. With `name_only`, the filters see base names."""
    view = invert_filters(filters)
    tests = [PrintedPath(pattern, name_only) for pattern in view.filter_patterns]
    is_complete = view.is_exact and passes_all(filters)
    return [
        selection.with_tests(*tests) if is_complete else selection.with_tests(*tests).as_partial()
        for selection in selections
    ]


def passes_all(filters: Sequence[Command]) -> bool:
    """Return whether `filters` drop only lines that fail a pattern, unlike `head`."""
    return invert_filters(filters).part == "all" and all(stage.max_lines is None for stage in filters)


def invert_filters(filters: Sequence[Command]) -> View:
    """Return what the complete output of `filters` shows of their input."""
    view = View()
    for stage in reversed(filters):
        view = stage.invert_view(view)
    return view
