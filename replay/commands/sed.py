"""`sed`, as a filter and in place."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import ComparisonMode, Outcome
from sim2real.replay.commands.filter import Filter
from sim2real.replay.commands.sed_line_map import LineMap
from sim2real.replay.commands.sed_script import MAX_GROWTH, Edit, apply_edits, parse_script
from sim2real.replay.model.facts import Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.view import View
from sim2real.replay.model.written_blob import DerivedBlob
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.patterns import build_example_line
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

SIDE_EFFECT = lazy_pattern(r"(?m)(?:^|[;{/$\d])\s*[gpI]*[wWe] \S")
"""The commands that write another file or run a program."""


MIN_LINE_SHORTFALL = 5
"""How many lines an output must fall short of its range to end the file. A harness may strip final blank lines."""
MAX_MAPPED_LINES = 5000
"""The limit on the known lines of a file that are followed through an edit by number."""


def _invert_substitution(edit: Edit, view: View) -> View:
    """Return what `view` implies about the text before the substitution `edit`."""
    if not view.lines and not view.filter_patterns and "\\n" not in edit.replacement:
        return view
    lines = tuple(
        edit.invert_substitution(line) if edit.applies_to(0, line) or edit.span else line for line in view.lines
    )
    if view.count and view.filter_patterns and (line := build_example_line(view.filter_patterns, ["entry"], bool)):
        if edit.invert_substitution(line) == line:
            return replace(view.as_guess(), count=None, min_count=view.count)
        lines = (edit.invert_substitution(line),) * min(view.count, 1000)
    # A filter pattern may match other lines before the edit than after it.
    return replace(
        view,
        lines=lines,
        part="some" if view.filter_patterns else view.part,
        is_exact=False,
        filter_patterns=(),
        count=None if view.filter_patterns else view.count,
        min_count=0,
        is_probably_complete=view.is_complete and not view.filter_patterns,
    )


def _invert_line_range(edit: Edit, view: View) -> View:
    """Return what `view` implies about the text before `edit` printed or deleted lines by number."""
    span, count = edit.span, None
    if span and not view.filter_patterns:
        if edit.function == "p":
            if span.start == 1 and len(view.lines) < len(span) - 1 and len(span) > 20:
                return replace(view, part="head", is_probably_complete=True)
            return replace(view, part="some", count=None, line_numbers=())
        # The whole range was deleted only if lines remain after it.
        if view.total_count and len(span) < 10**8 and span.start <= view.total_count:
            count = view.total_count + len(span)
    is_tail = span and span.start == 1 and view.part == "all"
    return replace(view, part="tail" if is_tail else "some", count=count, line_numbers=())


def _invert_added_text(edit: Edit, view: View) -> View:
    """Return a guess at the text before `edit` added its lines."""
    added_lines = {line.strip() for line in edit.text} - {""}
    return replace(
        view.as_guess(), lines=tuple(line for line in view.lines if line.strip() not in added_lines), count=None
    )


def _remove_text(rows: list[tuple[int, str]], text: Sequence[str]) -> list[tuple[int, str]]:
    """Return the numbered lines `rows` without the first run that equals `text`, and renumber those after it."""
    lines, text = [line.strip() for _, line in rows], [line.strip() for line in text]
    for start in range(len(rows)):
        if lines[start] == text[0] and lines[start : start + len(text)] == text:
            return rows[:start] + [(number - len(text), line) for number, line in rows[start + len(text) :]]
    return rows


class _InPlaceEdit:
    """The `Transform` of `sed -i` on one file, whose known lines locate the edits that are addressed by pattern."""

    def __init__(self, sed: Sed, line_map: LineMap) -> None:
        self.is_deterministic, self.is_linewise = sed.is_deterministic, sed.is_linewise
        self.uses_line_numbers, self.reads_documents = sed.uses_line_numbers, sed.reads_documents
        self._sed, self._line_map = sed, line_map

    def transform_lines(self, lines: list[str]) -> list[str] | None:
        return self._sed.transform_lines(lines)

    def invert_view(self, view: View) -> View:
        return self._sed.invert_mapped_view(view, self._line_map)


class Sed(Filter):
    names = "sed"
    family = "editing"
    unsupported_options = "z null-data"
    is_linewise = True

    def parse_options(self) -> None:
        words = self.call.words[1:]
        in_place = next(filter(None, (re.fullmatch(r"-([Enrs]*)i(.*)|--in-place=?(.*)", word) for word in words)), None)
        self.options = Options(
            [f"-{in_place[1] or 's'}" if in_place and word == in_place[0] else word for word in words], "e f expression"
        )
        self.operands = self.options.operands
        self.backup_suffix = in_place and (in_place[2] or in_place[3])
        scripts = self.options.get_values("e expression") or (
            [self.operands.pop(0)] if self.operands and not self.options.has_any("f") else [Word(UNKNOWN_MARKER)]
        )
        self.script = "\n".join(scripts)
        self.is_quiet = self.options.has_any("n quiet silent")
        self.edits = parse_script(self.script, "extended" if self.options.has_any("E r regexp-extended") else "basic")
        if self.edits and self.is_quiet != all(edit.function == "p" for edit in self.edits):
            self.edits = None
        self.may_write = self.is_silent = in_place is not None
        self.uses_line_numbers = any(edit.span for edit in self.edits or ())
        self.is_deterministic = UNKNOWN_MARKER not in self.script
        self.max_lines = self.requested_line_count = self._count_requested_lines()
        if self.may_write:
            self.comparison_mode = ComparisonMode.PROGRESS

    def _count_requested_lines(self) -> int | None:
        """Return how many lines a script that only prints line ranges asks for, or None for any other script."""
        if not self.is_quiet or not self.edits or self.options.has_any("s separate"):
            return None
        return sum(len(edit.span or ()) for edit in self.edits) if all(edit.span for edit in self.edits) else None

    def score_line(self, line: str) -> float:
        return scores.FILE_TEXT if self.requested_line_count else super().score_line(line)

    def transform_lines(self, lines: list[str]) -> list[str] | None:
        if self.edits is None:
            return None
        output_lines: list[str] = []
        growth = 0
        for number, line in enumerate(lines, 1):
            if (printed := apply_edits(self.edits, number, line, is_quiet=self.is_quiet)) is None:
                return None
            texts = [output_line.text or "" for output_line in printed]
            output_lines += texts
            growth += sum(map(len, texts)) - len(line)
            if growth > MAX_GROWTH or len(output_lines) - number > MAX_GROWTH // 10:
                return None
        return output_lines

    def invert_view(self, view: View) -> View:
        if self.edits is None:
            added = [
                line
                for line in view.lines
                if line.strip() and line.strip() in self.script and re.search(r"(^|[/$\d])[aic][\\ ]", self.script)
            ]
            return replace(view.as_guess(), lines=tuple(line for line in view.lines if line not in added), count=None)
        return self.invert_mapped_view(view, self._line_map)

    @cached_property
    def _line_map(self) -> LineMap:
        return LineMap(self.edits or (), {}, is_quiet=self.is_quiet)

    def invert_mapped_view(self, view: View, line_map: LineMap) -> View:
        """Return what `view` of the output shows of the input, with the line numbers that `line_map` gives."""
        if self._shows_whole_file(view):
            return view
        edits, inverted = self.edits or [], view
        for edit in reversed(edits):
            inverted = self._invert_edit(edit, inverted)
        numbers = self._list_output_numbers(view)
        if not numbers or inverted.impossibility or (inverted.part != "some" and not view.line_numbers):
            return inverted
        input_numbers = map(line_map.find_input_number, numbers)
        rows = [(number, line) for number, line in zip(input_numbers, view.lines, strict=False) if number]
        for edit in line_map.unlocated_edits:
            rows = _remove_text(rows, edit.text)
        for edit in (edit for edit in reversed(edits) if edit.function == "s"):
            rows = [(n, edit.invert_substitution(line) if edit.applies_to(n, line) else line) for n, line in rows]
        return replace(
            inverted,
            lines=tuple(line for _, line in rows),
            line_numbers=tuple(number for number, _ in rows),
            is_at_end=view.is_at_end or self._stops_short(view),
        )

    def _stops_short(self, view: View) -> bool:
        """Return whether `view` has clearly fewer lines than the printed ranges, so the input ended within them."""
        is_whole_output = view.is_complete and not view.filter_patterns
        return is_whole_output and len(view.lines) + MIN_LINE_SHORTFALL <= (self.requested_line_count or 0)

    def _shows_whole_file(self, view: View) -> bool:
        """Return whether `view` is the output of `sed -n 1,Np FILE` for a file of clearly fewer than N lines."""
        has_one_leading_range = [edit.span and edit.span.start for edit in self.edits or ()] == [1]
        return bool(self.single_path) and has_one_leading_range and self._stops_short(view)

    def _list_output_numbers(self, view: View) -> Sequence[int]:
        """Return the numbers that the lines of `view` have in the output, if they can be mapped to the input."""
        edits = self.edits or ()
        if self.is_quiet and not all(edit.span for edit in edits):
            return ()
        is_prefix = view.part in ("all", "head") and view.is_ordered and not view.filter_patterns
        if is_prefix and not view.line_numbers and (self.is_quiet or any(edit.text and edit.span for edit in edits)):
            return range(1, len(view.lines) + 1)
        return view.line_numbers

    def _invert_edit(self, edit: Edit, view: View) -> View:
        """Return what `view`, a view of the text after `edit`, implies about the text before it."""
        if edit.function == "s":
            return _invert_substitution(edit, view)
        if edit.text:
            return _invert_added_text(edit, view)
        if not edit.address:
            return _invert_line_range(edit, view)
        pattern = edit.address if edit.function == "p" else edit.address.invert()
        rejected_line = next(
            (line for line in view.lines if view.is_exact and pattern.accepts_line(line) is False), None
        )
        if rejected_line is not None and len(self.edits or ()) == 1:
            view = replace(view, impossibility=f"sed '{self.script}' leaves no line {rejected_line[:80]!r}")
        return replace(view, filter_patterns=(*view.filter_patterns, pattern), line_numbers=())

    def parse_output(self, view: View) -> list[Fact]:
        return [] if self.may_write else super().parse_output(view)

    def _build_edited_blob(self, state: MachineState, node: Node) -> DerivedBlob:
        """Return the content of `node` after the edit."""
        known_lines = node.blob.get_numbered_lines() if self.edits and node.blob.get_lines() is None else {}
        if not 0 < len(known_lines) <= MAX_MAPPED_LINES or not state.context.consume_text_budget(
            sum(map(len, known_lines.values())) + len(known_lines)
        ):
            return DerivedBlob(state.context, node.path, [node.blob], [self])
        line_map = LineMap(self.edits or (), known_lines, is_quiet=self.is_quiet)
        blob = DerivedBlob(state.context, node.path, [node.blob], [_InPlaceEdit(self, line_map)])
        blob.inherited_lines = line_map.compute_output_lines()
        return blob

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if self.edits is None and SIDE_EFFECT.search(self.script[:2000]):
            state.invalidate_state()
        if not self.may_write:
            super().apply_effects(state, outcome)
            return
        writer = self.get_writer(state)

        def edit_file(node: Node) -> None:
            if node.is_dir or outcome.has_error_for(node.path, self.call.cwd):
                return
            if self.backup_suffix:
                writer.copy_node(node, state.tree.get_node(node.path + self.backup_suffix), preserve_attributes=True)
            # Unless a step shows otherwise, the file has something for each edit to change.
            with state.context.record_as_assumed():
                for pattern in filter(None, (edit.address or edit.pattern for edit in self.edits or ())):
                    if any(map(pattern.accepts_line, node.blob.inherited_lines.values())):
                        continue
                    node.blob.observe_view(View(part="some", filter_patterns=(pattern,), min_count=1, is_exact=False))
            writer.write_content(node, self._build_edited_blob(state, node), replace_file=True)

        if not self.has_resolvable_operands:
            state.invalidate_state()
        # sed replaces a symbolic link with an edited copy of its target, unless it has --follow-symlinks.
        if any(state.tree.get_node(selection.root).get_value("kind") == "link" for selection in self.selections):
            state.invalidate_state()
        elif outcome.has_succeeded:
            for selection in self.selections:
                writer.apply_to_selection(selection, edit_file)
