"""Attribute each line of one step's output to the pipeline that printed it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from sim2real.replay.commands import scores
from sim2real.replay.planning.alignment import align_lines
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.shell.error_messages import SHELL, CommandError, parse_error
from sim2real.replay.shell.output_lines import JOB_NOTICE, split_lines
from sim2real.replay.shell.statements import parse_statements

POSSIBLE_ERROR = re.compile(r":|^(Try |Command|Sorry|Failed|Unit|Job|no crontab)|sudoers")
"""A fast test that every error message passes."""
MAX_SAMPLED_LINES = 200
EXCLUSIVE_SCORE_MARGIN = 0.5
"""A recognized line belongs to a pipeline that scores it at least this much higher than its neighbor does."""
DECISIVE_START_SCORE = 2.0
"""From this value of `score_segment_start` up, the line certainly starts a segment."""


@dataclass
class OutputSegment:
    """One pipeline's part of a step's output."""

    lines: list[str] = field(default_factory=list)
    errors: list[CommandError] = field(default_factory=list)
    is_certain: bool = True
    """False if lines may have been attributed to the wrong one of this pipeline and a neighbor."""

    @property
    def has_failed(self) -> bool:
        return any(error.kind != "notice" for error in self.errors)


def segment_output(pipelines: Sequence[PlannedPipeline], output: str) -> list[OutputSegment]:
    """Split a step's `output` into one segment for each of `pipelines`."""
    segments = [OutputSegment() for _ in pipelines]
    stderr_indexes = [
        index for index, pipeline in enumerate(pipelines) if pipeline.prints_to_stderr and pipeline.is_literal
    ]
    lines = _extract_stderr(pipelines, segments, split_lines(output), stderr_indexes)
    producer_indexes = _list_stdout_producers(pipelines, lines, stderr_indexes)
    if len(producer_indexes) == 1:
        segments[producer_indexes[0]].lines += lines
    elif producer_indexes and lines:
        producers = [pipelines[index] for index in producer_indexes]
        producer_segments = [segments[index] for index in producer_indexes]
        for segment, (start, end, is_certain) in zip(producer_segments, align_lines(producers, lines), strict=True):
            segment.lines, segment.is_certain = lines[start:end], is_certain
        _mark_weak_boundaries(producers, producer_segments)
    if lines and len(pipelines) > 1:
        _mark_unmodeled_output(pipelines, segments)
    return segments


def _extract_stderr(
    pipelines: Sequence[PlannedPipeline], segments: Sequence[OutputSegment], lines: list[str], stderr_indexes: list[int]
) -> list[str]:
    """Add the lines of standard error to `segments`, drop job notices, and return the remaining `lines`.

    `stderr_indexes` are the pipelines that print literal text to standard error.
    """
    stdout_lines = []
    last_error_index = 0
    for line in lines:
        if JOB_NOTICE.match(line) and not any("jobs" in pipeline.programs for pipeline in pipelines):
            continue
        if stderr_indexes and line:
            owners = [index for index in stderr_indexes if pipelines[index].score_line(line) > scores.RECOGNIZED]
            if owners:
                segments[owners[0]].lines.append(line)
                continue
        error_index = _find_error_source(pipelines, line, last_error_index) if POSSIBLE_ERROR.search(line) else None
        if error_index is None or _is_success_message(line):
            stdout_lines.append(line)
        else:
            last_error_index = error_index
            segments[error_index].errors.append(parse_error(line))
    return stdout_lines


def _find_error_source(pipelines: Sequence[PlannedPipeline], line: str, start_index: int) -> int | None:
    """Return the index of the pipeline that printed `line` as an error, or None if it is no error message.

    Errors are printed in order, so the search begins at `start_index` and wraps around.
    """
    search_order = [*range(start_index, len(pipelines)), *range(start_index)]
    candidates = [index for index in search_order if pipelines[index].is_error_line(line)]
    if not candidates and SHELL.match(line) and not _may_be_file_text(pipelines, line):
        named = [index for index in search_order if any(f"{name}:" in line for name in pipelines[index].programs)]
        candidates = named or search_order
    if len(candidates) > 1 and (subject := parse_error(line).subject):
        candidates = [index for index in candidates if pipelines[index].mentions_subject(subject)] or candidates
    return candidates[0] if candidates else None


def _may_be_file_text(pipelines: Sequence[PlannedPipeline], line: str) -> bool:
    """Return whether `line`, which looks like a shell error, may come from a file that the step prints."""
    prints_files = any(pipeline.has_output and pipeline.source_command.quotes_files for pipeline in pipelines)
    if not prints_files or line.startswith("sudo"):
        return False
    subject = parse_error(line).subject
    return not (subject and any(pipeline.mentions_subject(subject) for pipeline in pipelines))


def _is_success_message(line: str) -> bool:
    """Return whether `line`, which starts with a program's name, reports a change and not an error."""
    if parse_error(line).kind != "other" or re.search(r"(?i)error|fatal|^[EWN]: ", line):
        return False
    statements = parse_statements(line.partition(": ")[2])
    return all(statement and statement.asserts_change for statement in statements)


def _list_stdout_producers(
    pipelines: Sequence[PlannedPipeline], lines: list[str], stderr_indexes: list[int]
) -> list[int]:
    """Return the indexes of the pipelines among which `lines` are split.

    An emulator may invent progress messages for a silent command that writes, so such commands are included unless
    the pipelines that have output account for every line.
    """
    printing = [
        index for index, pipeline in enumerate(pipelines) if pipeline.has_output and index not in stderr_indexes
    ]
    candidates = [index for index, pipeline in enumerate(pipelines) if index in printing or pipeline.may_write]
    if not candidates:
        return [len(pipelines) - 1] if pipelines else []
    if not printing or printing == candidates:
        return candidates
    are_lines_explained = all(
        any(pipelines[index].score_line(line) > scores.NO_MATCH for index in printing)
        for line in lines[:MAX_SAMPLED_LINES]
    )
    return printing if are_lines_explained else candidates


def _mark_weak_boundaries(pipelines: Sequence[PlannedPipeline], segments: Sequence[OutputSegment]) -> None:
    """Mark as uncertain the segments on each side of a boundary that only a sum of weak scores decided."""
    pairs = zip(pipelines, segments, strict=True)
    producers = [(pipeline, segment) for pipeline, segment in pairs if pipeline.has_output or segment.lines]
    for (first, first_segment), (second, second_segment) in pairwise(producers):
        first_lines = [line for line in first_segment.lines if line.strip()]
        second_lines = [line for line in second_segment.lines if line.strip()]
        if not _is_boundary_certain(first, first_lines, second, second_lines):
            first_segment.is_certain = second_segment.is_certain = False


def _is_boundary_certain(
    first: PlannedPipeline, first_lines: list[str], second: PlannedPipeline, second_lines: list[str]
) -> bool:
    """Return whether a known length, or the lines next to it, fix the boundary between two adjacent segments."""
    if first.is_literal or second.is_literal or _is_full(first, first_lines) or _is_full(second, second_lines):
        return True
    is_end_certain = not first_lines or _is_exclusive(first_lines[-1], first, second)
    is_start_certain = not second_lines or _is_exclusive(second_lines[0], second, first)
    if is_end_certain and is_start_certain:
        return True
    return second.score_segment_start(second_lines or [""], 0) >= DECISIVE_START_SCORE


def _is_full(pipeline: PlannedPipeline, lines: Sequence[str]) -> bool:
    """Return whether `lines` are as many as `pipeline` can print."""
    return pipeline.max_lines is not None and pipeline.always_has_output and len(lines) == pipeline.max_lines


def _is_exclusive(line: str, owner: PlannedPipeline, neighbor: PlannedPipeline) -> bool:
    """Return whether `line` can only be the output of `owner`, and not of `neighbor`."""
    owner_score, neighbor_score = owner.score_line(line), neighbor.score_line(line)
    if neighbor_score <= scores.NO_MATCH < owner_score:
        return True
    return owner_score >= scores.RECOGNIZED and owner_score - neighbor_score >= EXCLUSIVE_SCORE_MARGIN


def _mark_unmodeled_output(pipelines: Sequence[PlannedPipeline], segments: Sequence[OutputSegment]) -> None:
    """Mark as uncertain each segment that may contain lines of an unmodeled program.

    That program's errors can appear anywhere in the output, except between two segments of literal text.
    """
    if all(
        pipeline.is_modeled or (pipeline.are_errors_hidden and not pipeline.is_output_shown) for pipeline in pipelines
    ):
        return
    producers = [index for index, pipeline in enumerate(pipelines) if pipeline.has_output or not pipeline.is_modeled]
    literals = {
        index
        for index in producers
        if pipelines[index].is_literal and pipelines[index].has_output and segments[index].lines
    }
    for position, index in enumerate(producers):
        if index in literals:
            continue
        is_enclosed = (
            0 < position < len(producers) - 1 and {producers[position - 1], producers[position + 1]} <= literals
        )
        is_only_producer = len(producers) - len(literals) == 1 and not pipelines[index].is_modeled
        if not is_enclosed and not is_only_producer:
            segments[index].is_certain = False
