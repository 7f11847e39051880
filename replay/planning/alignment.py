"""Split lines into consecutive ranges, one for each pipeline, by dynamic programming over their scores."""

from collections.abc import Sequence
from itertools import accumulate
from operator import add
from typing import NamedTuple

from sim2real.replay.commands import scores
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.shell.output_lines import is_ellipsis

CERTAINTY_MARGIN = 0.9
"""A boundary is certain if every split that moves it scores at least this much lower."""
RECOGNIZED_LINE_BONUS = 0.5
MAX_REJECTED_LINE_SCORE = -1.0
MISSING_OUTPUT_SCORE = -1.0
"""The score of an empty range for a pipeline that always has output."""
EXCESS_LINE_PENALTY = 1.5
"""Subtracted for each line beyond a pipeline's `max_lines`."""
EXCESS_LITERAL_LINE_PENALTY = 12.0
REQUESTED_LENGTH_BONUS = 0.4
"""Added for a range of exactly `requested_line_count` lines. It breaks ties, and is below `CERTAINTY_MARGIN`."""
IMPOSSIBLE_SCORE = float("-inf")
MAX_BOUNDARIES = 120
BOUNDARY_OFFSETS = (0, 1, -1, 2, -2, 3, -3, 5, -5, 10, -10)

type ScoreTable = list[list[float]]
"""One pipeline's score for the range between two candidate boundaries, indexed by start and then by end."""


class LineRange(NamedTuple):
    """The slice of the lines that one pipeline printed."""

    start: int
    end: int
    is_certain: bool


def align_lines(pipelines: Sequence[PlannedPipeline], lines: list[str]) -> list[LineRange]:
    """Return consecutive ranges that cover `lines`, one for each of `pipelines`, with the highest total score."""
    is_blank = [not line.strip() or is_ellipsis(line) for line in lines]
    line_scores = [
        [_weigh_line(pipeline, line, is_blank=blank) for line, blank in zip(lines, is_blank, strict=True)]
        for pipeline in pipelines
    ]
    boundaries = _list_candidate_boundaries(pipelines, line_scores, len(lines))
    cumulative_counts = [0, *accumulate(not blank for blank in is_blank)]
    nonblank_counts = [cumulative_counts[boundary] for boundary in boundaries]
    tables = [
        _build_score_table(pipeline, lines, row, boundaries, nonblank_counts)
        for pipeline, row in zip(pipelines, line_scores, strict=True)
    ]
    prefix_scores, suffix_scores = _compute_prefix_scores(tables), _compute_suffix_scores(tables)

    threshold = suffix_scores[0][0] - CERTAINTY_MARGIN
    ranges = []
    start, is_start_certain = 0, True
    for table, prefix_row, suffix_row in zip(tables, prefix_scores[1:], suffix_scores[1:], strict=True):
        # A tie goes to the latest boundary.
        _, end = max((round(table[start][end] + suffix_row[end], 6), end) for end in range(start, len(boundaries)))
        is_end_certain = all(
            prefix_row[other] + suffix_row[other] < threshold
            for other, count in enumerate(nonblank_counts)
            if count != nonblank_counts[end]
        )
        ranges.append(LineRange(boundaries[start], boundaries[end], is_start_certain and is_end_certain))
        start, is_start_certain = end, is_end_certain
    return ranges


def _weigh_line(pipeline: PlannedPipeline, line: str, *, is_blank: bool) -> float:
    """Return the score of `line`, amplified so that one recognized or rejected line exceeds `CERTAINTY_MARGIN`."""
    if is_blank:
        return max(pipeline.score_line(line), scores.NO_MATCH) if pipeline.is_literal else scores.NO_MATCH
    score = pipeline.score_line(line)
    if score >= scores.RECOGNIZED:
        return score + RECOGNIZED_LINE_BONUS
    return min(score, MAX_REJECTED_LINE_SCORE) if score <= scores.NO_MATCH else score


def _list_candidate_boundaries(
    pipelines: Sequence[PlannedPipeline], line_scores: list[list[float]], line_count: int
) -> list[int]:
    """Return the line indexes at which a range may end. In a long output, those are near a change of the scores."""
    if line_count <= MAX_BOUNDARIES // 2:
        return list(range(line_count + 1))
    columns = list(zip(*line_scores, strict=True))
    changes = [0, line_count, *(index for index in range(1, line_count) if columns[index] != columns[index - 1])]
    nearest_first = dict.fromkeys(index + offset for offset in BOUNDARY_OFFSETS for index in changes)
    candidates = [index for index in nearest_first if 0 <= index <= line_count][:MAX_BOUNDARIES]
    return sorted({*candidates, *_list_requested_boundaries(pipelines, line_count)})


def _list_requested_boundaries(pipelines: Sequence[PlannedPipeline], line_count: int) -> list[int]:
    """Return the boundaries that follow, from either end of the output, if each pipeline prints all that it may."""
    counts = [pipeline.requested_line_count or pipeline.max_lines or 0 for pipeline in pipelines]
    from_end = (line_count - total for total in accumulate(reversed(counts)))
    return [index for index in (*accumulate(counts), *from_end) if 0 <= index <= line_count][: MAX_BOUNDARIES // 4]


def _build_score_table(
    pipeline: PlannedPipeline,
    lines: list[str],
    line_scores: list[float],
    boundaries: list[int],
    nonblank_counts: list[int],
) -> ScoreTable:
    """Score every range of `lines` for `pipeline`. `nonblank_counts` counts the lines before each of `boundaries`."""
    max_lines = len(lines) if pipeline.max_lines is None else pipeline.max_lines
    empty_score = MISSING_OUTPUT_SCORE if pipeline.always_has_output else scores.NO_MATCH
    penalty = EXCESS_LITERAL_LINE_PENALTY if pipeline.is_literal else EXCESS_LINE_PENALTY
    line_counts = boundaries if pipeline.is_literal else nonblank_counts
    cumulative_scores = [0.0, *accumulate(line_scores)]
    totals = [(cumulative_scores[boundary], count) for boundary, count in zip(boundaries, line_counts, strict=True)]
    table = []
    for index, start in enumerate(boundaries):
        start_bonus = pipeline.score_segment_start(lines, start) if start < len(lines) else scores.NO_MATCH
        start_score, start_count = totals[index]
        max_count = start_count + max_lines
        range_scores = [
            end_score - start_score + start_bonus - (end_count - max_count if end_count > max_count else 0) * penalty
            for end_score, end_count in totals[index + 1 :]
        ]
        table.append([*[IMPOSSIBLE_SCORE] * index, empty_score, *range_scores])
        if pipeline.requested_line_count and (end := start + pipeline.requested_line_count) in boundaries:
            table[-1][boundaries.index(end)] += REQUESTED_LENGTH_BONUS
    return table


def _compute_prefix_scores(tables: Sequence[ScoreTable]) -> list[list[float]]:
    """Return, for each count of leading pipelines and each boundary, their best score for the lines before it."""
    rows = [[0.0] + [IMPOSSIBLE_SCORE] * (len(tables[0]) - 1)]
    for table in tables:
        rows.append([max(map(add, rows[-1], column, strict=True)) for column in zip(*table, strict=True)])
    return rows


def _compute_suffix_scores(tables: Sequence[ScoreTable]) -> list[list[float]]:
    """Return, for each pipeline index and each boundary, the best score from that pipeline and that boundary on."""
    rows = [[IMPOSSIBLE_SCORE] * (len(tables[0]) - 1) + [0.0]]
    for table in reversed(tables):
        rows.insert(0, [max(map(add, row, rows[0], strict=True)) for row in table])
    return rows
