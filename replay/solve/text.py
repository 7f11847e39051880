"""Generate file content that is consistent with every observed view of the file."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import partial, reduce
from itertools import groupby, zip_longest
from typing import Any

from sim2real.replay.model.blob import Blob
from sim2real.replay.model.view import View, normalize_whitespace
from sim2real.replay.shell.patterns import accepts_line, build_example_line
from sim2real.replay.shell.words import UNKNOWN_MARKER
from sim2real.replay.solve.line_numbers import NumberedLines
from sim2real.schema.seed import MAX_REPEAT, Hole, Repeat

MAX_PADDING_SIZE = 16 * 2**20
MAX_COMPARED_LINES = 500
FILLER_LINE_WIDTH = 64
MIN_REPEAT_COUNT = 8
"""A line that repeats fewer times is written out, rather than stored as a `Repeat`."""

type LineRun = tuple[str, int]
"""A line and the number of its consecutive occurrences."""


@dataclass
class ComposedText:
    content: list[str | Repeat | Hole]
    is_padded: bool = False
    """A trailing hole must extend `content` to the file's size."""


def compose_text(blob: Blob, size: int | None, filler_word: str, derived_view: View | None = None) -> ComposedText:
    """Return content of `size` bytes that agrees with the observations of `blob`.

    Filler lines consist of `filler_word`, which no other file contains. `derived_view` is an assumed view, with a
    lower priority than every observation.
    """
    if (lines := blob.get_lines()) is not None:
        text = "".join(f"{line}\n" for line in lines)
        lacks_final_newline = size == len(text.encode(errors="replace")) - 1
        return ComposedText([text[:-1] if lacks_final_newline else text])
    observations = sorted(blob.observations, key=lambda item: (item.is_assumed, not item.view.is_exact))
    views = [observation.view for observation in observations]
    if derived_view:
        views.append(derived_view)
    if any(view.document is not None for view in views):
        return _compose_json(views)
    certain_count = sum(not observation.is_assumed for observation in observations)
    return _compose_lines(blob, views, certain_count, size, filler_word)


def _compose_json(views: list[View]) -> ComposedText:
    """Return the first complete JSON document in `views`, or else the merge of the partial ones."""
    complete = [view.document for view in views if view.is_whole_document]
    documents = (view.document for view in views if view.document is not None)
    return ComposedText([json.dumps(complete[0] if complete else reduce(_merge_json, documents), indent=2) + "\n"])


def _compose_lines(
    blob: Blob, views: list[View], certain_count: int, size: int | None, filler_word: str
) -> ComposedText:
    if blob.is_program and not any(view.lines for view in views):
        views = [*views, View(("#!/bin/sh",), part="head")]
    composer = _LineComposer(
        views, certain_count, ["#"] if blob.is_program else [filler_word, f"# {filler_word}", "-", "x", "0"]
    )
    word_count = blob.get_initial_value("words")
    if word_count and not any(view.lines or view.filter_patterns for view in views):
        return _compose_words(word_count, composer.line_count, size)
    if any(view.lines or view.count is not None or view.min_count for view in views):
        return composer.compose_lines(size)
    if composer.line_count == 0 and not size:
        return ComposedText([])
    return ComposedText([f"{filler_word}\n"[:size]] if composer.can_add_line(filler_word) else [], is_padded=True)


def _compose_words(word_count: int, line_count: int | None, size: int | None) -> ComposedText:
    """Return filler for which `wc` prints `line_count`, `word_count` and `size`."""
    filled_count = min(line_count or -(-word_count // 10), word_count, MAX_REPEAT)
    words_per_line, remainder = divmod(word_count, filled_count)
    line, last_line = (" ".join("w" * min(count, MAX_REPEAT)) for count in (words_per_line, words_per_line + remainder))
    runs = [(line, filled_count - 1), (last_line, 1), ("", (line_count or filled_count) - filled_count)]
    runs[1] = (last_line + "w" * min((size or 0) - _count_bytes(runs), MAX_PADDING_SIZE), 1)
    return ComposedText(_encode_runs(runs))


class _LineComposer:
    """Arranges the lines that `views` show, and adds lines from `fillers` to reach the recorded counts.

    `views` are in descending order of priority, and those after the first `certain_count` are only assumed.
    """

    def __init__(self, views: list[View], certain_count: int, fillers: list[str]) -> None:
        self._views = views
        self._certain_count = certain_count
        self._fillers = fillers
        self._unfiltered_views = [view for view in views if not view.filter_patterns]
        self._added_lines: Counter[str] = Counter()
        counts = (view.total_count for view in self._unfiltered_views if view.total_count is not None)
        self.line_count = next(counts, None)

    def can_add_line(self, line: str, target_view: View | None = None) -> bool:
        """Return whether adding `line` preserves every filtered view that has a total count or is a tail.

        With `target_view`, the line is added as a match of that view, and may also match views that lack matches.
        """
        for view in self._views:
            is_closed = view.filter_patterns and (view.total_count is not None or view.part == "tail")
            if not is_closed or view is target_view or not accepts_line(view.filter_patterns, line):
                continue
            if not target_view or self._count_missing_matches(view) <= 0:
                return False
        return True

    def compose_lines(self, size: int | None) -> ComposedText:
        """Return the numbered lines, the unnumbered ones, filler up to `size` bytes, and the tail, in that order."""
        if complete_view := next(filter(self._is_whole_file, self._unfiltered_views), None):
            runs = [(_replace_unknown_parts(line), 1) for line in complete_view.lines]
            if size == _count_bytes(runs) - 1:
                return ComposedText(["\n".join(line for line, _ in runs)])
            return ComposedText(_encode_runs(runs))
        numbered_lines, tail_lines = self._list_positioned_lines()
        self._added_lines.update([*numbered_lines.values(), *tail_lines])
        unnumbered_runs = [*self._add_unnumbered_lines(), *self._add_counted_matches()]
        filler = next(filter(self.can_add_line, self._fillers), "")
        runs = self._interleave_lines(numbered_lines, unnumbered_runs, filler)
        return self._pad_to_size(runs, [(line, 1) for line in tail_lines], filler, size)

    def _interleave_lines(self, numbered_lines: dict[int, str], runs: list[LineRun], filler: str) -> list[LineRun]:
        """Return `numbered_lines` followed by `runs`. If the last line is known, gaps are filled from `runs`."""
        head, remaining = [], runs[::-1]
        fills_gaps = self.line_count is not None or any(view.is_at_end for view in self._views)
        for number in range(1, max(numbered_lines, default=0) + 1):
            line = numbered_lines.get(number, filler)
            if number not in numbered_lines and fills_gaps and remaining and remaining[-1][1] > 0:
                line, count = remaining.pop()
                if count > 1:
                    remaining.append((line, count - 1))
            head.append((line, 1))
        return [*head, *reversed(remaining)]

    def _pad_to_size(self, head: list[LineRun], tail: list[LineRun], filler: str, size: int | None) -> ComposedText:
        """Insert `filler` lines, or a hole, between `head` and `tail` to reach the line count and `size`."""
        expected_count = self.line_count
        if expected_count is None:
            expected_count = max((view.min_count for view in self._unfiltered_views), default=0)
        missing_count = max(expected_count - sum(count for _, count in [*head, *tail]), 0)
        missing_size = (size or 0) - _count_bytes([*head, *tail])
        if 0 < missing_size <= MAX_PADDING_SIZE:
            if not missing_count and self.line_count is None:
                missing_count = max(missing_size // FILLER_LINE_WIDTH, 1)
            return ComposedText(_encode_runs([*head, *self._build_filler(filler, missing_count, missing_size), *tail]))
        head = [*head, (filler, min(missing_count, MAX_REPEAT))]
        missing_size -= _count_bytes(head[-1:])
        # grep treats a file with a hole as binary.
        if missing_size <= 0 or any(view.filter_patterns for view in self._views):
            return ComposedText(_encode_runs([*head, *tail]))
        if not tail:
            return ComposedText(_encode_runs(head), is_padded=True)
        return ComposedText([*_encode_runs(head), Hole(hole=missing_size - 1), "\n", *_encode_runs(tail)])

    def _count_missing_matches(self, view: View) -> int:
        match_count = sum(
            count for line, count in self._added_lines.items() if accepts_line(view.filter_patterns, line)
        )
        return max(view.total_count or 0, view.min_count) - match_count

    def _is_whole_file(self, view: View) -> bool:
        """Return whether `view` appears complete, and contains every line of the views that are as reliable."""
        appears_complete = view.is_probably_complete or view.part == "all"
        if not view.lines or not appears_complete or self.line_count not in (None, len(view.lines)):
            return False
        lines = set(map(normalize_whitespace, view.lines))
        others = (other for other in self._views if other is not view and (other.is_exact or not view.is_exact))
        return all(normalize_whitespace(line) in lines for other in others for line in other.lines)

    def _get_longest_lines(self, part: str) -> list[str]:
        """Return the lines of the longest ordered view of `part`, which is `head` or `tail`."""
        candidates = (view.lines for view in self._unfiltered_views if view.part == part and view.is_ordered)
        longest = max(candidates, key=len, default=())
        return list(map(_replace_unknown_parts, longest))

    def _list_positioned_lines(self) -> tuple[dict[int, str], list[str]]:
        """Return the lines with a known line number, by number, and the last lines of the file."""
        head, tail = self._get_longest_lines("head"), self._get_longest_lines("tail")
        numbered_lines = NumberedLines(head)
        for index, view in enumerate(self._views):
            numbered_lines.add_view(view, is_assumed=index >= self._certain_count)
        numbered = {number: _replace_unknown_parts(line) for number, line in numbered_lines.lines.items()}
        if self.line_count is not None:
            return {number: line for number, line in numbered.items() if number <= self.line_count - len(tail)}, tail
        lengths = range(min(len(head), len(tail)), -1, -1)
        overlap = next(length for length in lengths if head[len(head) - length :] == tail[:length])
        return numbered, tail[overlap:]

    def _add_unnumbered_lines(self) -> list[LineRun]:
        """Add and return the shown lines that have no line number, in an order that every view allows."""
        runs: list[LineRun] = []
        for index, view in enumerate(self._views):
            unmatched: Counter[str] = Counter()
            for line, count in self._added_lines.items():
                unmatched[normalize_whitespace(line)] += count
            insert_index = 0
            for line, group in groupby(view.lines):
                count = len(list(group))
                for candidate in _list_candidate_lines(line, view, unmatched):
                    matched_count = min(unmatched[candidate], count)
                    unmatched[candidate] -= matched_count
                    count -= matched_count
                    insert_index = _find_index_after(runs, candidate, insert_index)
                if count and self._is_allowed_guess(completed_line := _complete_line(line, view), index):
                    runs.insert(insert_index, (completed_line, count))
                    self._added_lines[completed_line] += count
                    insert_index += 1
        return runs

    def _is_allowed_guess(self, line: str, view_index: int) -> bool:
        """Return False if the view at `view_index` is assumed, and `line` adds a match to a complete search."""
        searches = (view for view in self._views[:view_index] if view.is_complete and view.filter_patterns)
        return view_index < self._certain_count or not any(
            accepts_line(view.filter_patterns, line) for view in searches
        )

    def _add_counted_matches(self) -> list[LineRun]:
        """Add and return generated lines for matches that were counted but not shown, narrowest search first."""
        runs = []
        searches = [view for view in self._views if view.filter_patterns]
        searches.sort(key=lambda view: (all(item.is_inverted for item in view.filter_patterns), view.total_count or 0))
        for view in searches:
            count = min(self._count_missing_matches(view), MAX_REPEAT)
            if count <= 0:
                continue
            line = build_example_line(view.filter_patterns, self._fillers, partial(self.can_add_line, target_view=view))
            if line is not None:
                runs.append((line, count))
                self._added_lines[line] += count
        return runs

    def _build_filler(self, filler: str, line_count: int, size: int) -> list[LineRun]:
        """Return `line_count` lines of `filler`, widened to a total of `size` bytes if the views allow it."""
        line_count = min(line_count, MAX_REPEAT)
        if not filler or not line_count or (width := size // line_count - 1) < 1:
            return [(filler, line_count)]
        line, last_line = (filler.ljust(length, filler[-1])[:length] for length in (width, width + size % line_count))
        if self.can_add_line(line) and self.can_add_line(last_line):
            return [(line, line_count - 1), (last_line, 1)]
        return [(filler, line_count)]


def _find_index_after(runs: list[LineRun], normalized_line: str, start: int) -> int:
    """Return the index after the first run from `start` that has `normalized_line`, or `start` if there is none."""
    indexes = range(start, min(len(runs), MAX_COMPARED_LINES))
    return next((index + 1 for index in indexes if normalize_whitespace(runs[index][0]) == normalized_line), start)


def _list_candidate_lines(shown_line: str, view: View, known_lines: Counter[str]) -> list[str]:
    """Return the normalized lines that `shown_line` may be. An inexact `view` may show only some columns."""
    if view.is_exact or len(known_lines) > MAX_COMPARED_LINES:
        return [normalize_whitespace(shown_line)]
    parts = [normalize_whitespace(part).strip(" ,:;|") for part in shown_line.split(UNKNOWN_MARKER)]
    return [
        line for line in known_lines if all(part in line for part in parts) and accepts_line(view.filter_patterns, line)
    ]


def _complete_line(line: str, view: View) -> str:
    """Return `line` with its unknown parts filled in, so that it matches the patterns of `view` if possible."""
    default_line = _replace_unknown_parts(line)
    if view.is_exact or accepts_line(view.filter_patterns, default_line):
        return default_line
    examples = (
        example
        for pattern in view.filter_patterns
        if not pattern.is_inverted
        for example in pattern.generate_examples()
    )
    guesses = (
        _replace_unknown_parts(guess)
        for example in examples
        for guess in (line.replace(UNKNOWN_MARKER, example, 1), f"{line} {example}", f"{example} {line}")
    )
    return next((guess for guess in guesses if accepts_line(view.filter_patterns, guess)), default_line)


def _merge_json(first: Any, second: Any) -> Any:
    """Merge two partial views of one JSON value. Where they disagree, `first` takes precedence."""
    if isinstance(first, dict) and isinstance(second, dict):
        return {key: _merge_json(first.get(key), second.get(key)) for key in {**first, **second}}
    if isinstance(first, list) and isinstance(second, list):
        return [_merge_json(*pair) for pair in zip_longest(first, second)]
    return second if first is None else first


def _count_bytes(runs: list[LineRun]) -> int:
    return sum((len(line.encode(errors="replace")) + 1) * count for line, count in runs)


def _encode_runs(runs: list[LineRun]) -> list[str | Repeat | Hole]:
    """Return `runs` as seed content: a `Repeat` for each long run, and literal text for the others."""
    parts: list[str | Repeat | Hole] = []
    merged = [(line, sum(count for _, count in group)) for line, group in groupby(runs, key=lambda run: run[0])]
    for is_literal, group in groupby(merged, key=lambda run: run[1] < MIN_REPEAT_COUNT or "{n}" in run[0]):
        if is_literal:
            texts = (f"{line}\n" * min(count, MAX_PADDING_SIZE // (len(line) + 1) + 1) for line, count in group)
            parts.append("".join(texts))
        else:
            parts += [Repeat(text=f"{line}\n", times=min(count, MAX_REPEAT)) for line, count in group]
    return parts


def _replace_unknown_parts(line: str) -> str:
    return line.replace(UNKNOWN_MARKER, "x")
