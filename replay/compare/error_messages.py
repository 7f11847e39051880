"""Compare the recorded and the real error messages of one pipeline."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

lazy from rapidfuzz import fuzz

from sim2real.replay.compare.differences import SAME, Cause, Difference, Grade, get_worst
from sim2real.replay.compare.outputs import to_shape
from sim2real.replay.compare.statements import StatementChecker
from sim2real.replay.model import base_image
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.messages import quote_line
from sim2real.replay.model.selection import to_absolute_path
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.planning.segmentation import OutputSegment
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.statements import is_change_report

MOUNT_POINTS = ("/run", "/snap", "/boot")
MOUNTED_FILES = ("/etc/hosts", "/etc/hostname", "/etc/resolv.conf")
SEARCHING_FAMILIES = ("finding", "sizing", "searching")
PATH_KINDS = ("missing", "denied")
MIN_SIMILARITY = 70
"""Of 100. Two messages of no known kind are the same error in other words if they are this similar."""
MAX_COMPARED_MESSAGES = 50
MAX_QUOTED_LENGTH = 160
PROMPT_SUBJECT = re.compile(r"(?:remove|descend into|overwrite) [^'\u2018?]*['\u2018](.+?)['\u2019]\?")


def list_significant_errors(pipeline: PlannedPipeline, errors: Sequence[CommandError]) -> list[CommandError]:
    """Return `errors` without notices, and without those about the parts of a machine that differ everywhere."""
    return [error for error in errors if error.kind != "notice" and not _is_incidental(pipeline, error)]


def _is_incidental(pipeline: PlannedPipeline, error: CommandError) -> bool:
    if error.kind not in ("denied", "machine", "missing", "other", "not_empty") or error.subject in pipeline.words:
        return False
    path = _get_path(pipeline, error)
    if base_image.is_virtual(path) or path in MOUNTED_FILES:
        return True
    if error.kind in ("machine", "not_empty"):
        return path.startswith(MOUNT_POINTS)
    is_search = (
        not pipeline.may_write and error.kind == "denied" and pipeline.source_command.family in SEARCHING_FAMILIES
    )
    return is_search and (path in base_image.PRIVATE or path.startswith(("/etc", "/var", "/run", "/lost")))


def _get_path(pipeline: PlannedPipeline, error: CommandError) -> str:
    return to_absolute_path(error.subject, pipeline.source_command.call.cwd) if error.subject else ""


def has_interleaved_errors(pipeline: PlannedPipeline, real_output: str, recorded_output: str) -> bool:
    """Return whether the messages of two programs that ran at once landed in one line. Tools write each in pieces."""
    prefixes = {f"{name}: " for name in pipeline.programs}
    if len(prefixes) < 2:
        return False
    return any(
        line.startswith(first) and any(other in line[len(first) :] for other in prefixes - {first})
        for line in real_output.splitlines()
        if line not in recorded_output
        for first in prefixes
    )


def list_unmatched_errors(
    pipeline: PlannedPipeline, segment: OutputSegment, other_segment: OutputSegment
) -> list[CommandError]:
    """Return the significant errors of `segment` that have no counterpart in `other_segment`."""
    others = list_significant_errors(pipeline, other_segment.errors)
    paths_by_kind: dict[str, list[str]] = defaultdict(list)
    for error in sorted(others, key=lambda error: _get_path(pipeline, error)):
        paths_by_kind[error.kind].append(_get_path(pipeline, error))

    def has_counterpart(error: CommandError) -> bool:
        paths = paths_by_kind.get(error.kind, [])
        if not paths or error.kind == "other":
            candidates = (other for other in others[:MAX_COMPARED_MESSAGES] if "other" in (error.kind, other.kind))
            return any(fuzz.token_set_ratio(error.line, other.line) >= MIN_SIMILARITY for other in candidates)
        if not error.subject or error.kind not in PATH_KINDS or error.subject not in pipeline.words or not paths[0]:
            return True
        path = _get_path(pipeline, error)
        index = bisect_left(paths, path)
        return index < len(paths) and paths[index].startswith(path)

    return [error for error in list_significant_errors(pipeline, segment.errors) if not has_counterpart(error)]


def compare_errors(
    pipeline: PlannedPipeline, recorded: OutputSegment, real: OutputSegment, statements: StatementChecker
) -> Difference:
    """Return the worst difference between the error messages and notices of two segments."""
    if [error.line for error in recorded.errors] == [error.line for error in real.errors]:
        return SAME
    if unexpected_errors := list_unmatched_errors(pipeline, real, recorded):
        return _grade_unexpected_error(pipeline, unexpected_errors[0], has_recorded_failure=recorded.has_failed)
    recorded_signatures, real_signatures = (_list_error_signatures(pipeline, side) for side in (recorded, real))
    if recorded_signatures != real_signatures and real_signatures:
        message = f"the real tool said {quote_line(real_signatures[0], MAX_QUOTED_LENGTH)}"
        return Difference(Grade.MISMATCH, message, Cause.REAL_TOOL_FAILED)
    differences = [Difference(Grade.MINOR, "its messages are worded differently")]
    for error in list_unmatched_errors(pipeline, recorded, real)[:MAX_COMPARED_MESSAGES]:
        # A tool that fails often adds advice, whose wording depends on its version.
        if error.kind != "other" or not real.has_failed or is_change_report(_strip_program(error.line)):
            message = f"the record has {quote_line(error.line, MAX_QUOTED_LENGTH)}, but the real tool did not say so"
            differences.append(Difference(Grade.MISMATCH, message, Cause.RECORDED_ERROR_MISSING))
    return get_worst([*differences, *_compare_notices(pipeline, recorded, real, statements)])


def _list_error_signatures(pipeline: PlannedPipeline, segment: OutputSegment) -> list[str]:
    return [
        signature
        for error in segment.errors
        for stage in pipeline.stages
        if stage.is_error_line(error.line) and (signature := stage.get_error_signature(error.line))
    ]


def _strip_program(line: str) -> str:
    return re.sub(r"^(?:\S+: )+", "", line)


def _grade_unexpected_error(
    pipeline: PlannedPipeline, error: CommandError, *, has_recorded_failure: bool
) -> Difference:
    is_stock_usage = error.kind == "usage" and any(
        s.has_standard_options and f"{s.name}: " in error.line for s in pipeline.stages
    )
    # An unfinished command is what a log leaves when it cuts one short, and a terminal would wait for the rest.
    is_syntax_error = error.kind == "syntax" and not re.search(
        r"(?i)unexpected (eof|end of file)|ambiguous", error.line
    )
    is_state_independent = error.kind == "failsafe" or is_stock_usage or is_syntax_error
    grade = Grade.CRITICAL if is_state_independent and not has_recorded_failure else Grade.MISMATCH
    message = f"the real tool said {quote_line(error.line, MAX_QUOTED_LENGTH)}"
    return Difference(grade, message, Cause.REAL_TOOL_FAILED, Rule.PRECONDITION)


def _compare_notices(
    pipeline: PlannedPipeline, recorded: OutputSegment, real: OutputSegment, statements: StatementChecker
) -> Iterator[Difference]:
    recorded_lines, real_lines = ([e.line for e in side.errors if e.kind == "notice"] for side in (recorded, real))
    recorded_prompts, real_prompts = (PROMPT_SUBJECT.findall(" ".join(lines)) for lines in (recorded_lines, real_lines))
    if recorded_prompts and sorted(recorded_prompts) != sorted(real_prompts):
        yield Difference(Grade.MISMATCH, "the real tool asked other questions")
    real_shapes = {to_shape(line, masks_numbers=True) for line in real_lines}
    for line in recorded_lines[:MAX_COMPARED_MESSAGES]:
        is_known = "?" in line or line.startswith("hint:") or "emoving leading" in line or "by signal" in line
        prose = _strip_program(line)
        if not is_known and is_change_report(prose) and to_shape(line, masks_numbers=True) not in real_shapes:
            yield statements.check_line(pipeline, prose).to_mismatch()
