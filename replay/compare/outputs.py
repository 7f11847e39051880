"""Compare the recorded and the real output of one pipeline. Each recorded line has to be accounted for."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import ComparisonMode
from sim2real.replay.compare.differences import ABBREVIATED, SAME, Cause, Difference, Grade, get_worst
from sim2real.replay.compare.identifiers import HASH, IdentifierMap
from sim2real.replay.compare.rows import RowComparator, is_close_usage
from sim2real.replay.compare.statements import StatementChecker
from sim2real.replay.model.messages import quote_line
from sim2real.replay.model.values import SIZE_PATTERN, parse_size_interval
from sim2real.replay.model.view import normalize_whitespace
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.shell.output_lines import is_ellipsis
from sim2real.replay.shell.statements import is_change_report
from sim2real.replay.shell.timestamps import CLOCK, TIME

TIMESTAMP = re.compile(rf"(?<!\d)(?:{TIME}|{CLOCK})(?!\d)|\b1\d{{9}}\.\d+")
"""Whole times only: `1003:1017` is two numbers."""
QUOTES = str.maketrans("\u2018\u2019`", "'''")
GIT_ID = re.compile(r"\b[0-9a-f]{7,40}\b")
NUMBER = re.compile(r"(?<![\w/.-])\d[\d.,]*(?: ?[kKMG]i?B?)?(?![\w/])")
MACHINE_FIGURES = Difference(Grade.MINOR, "its figures belong to the machine, not to the seed")
REWORDED = Difference(Grade.MINOR, "only its progress messages differ")
OTHER_LAYOUT = Difference(Grade.MINOR, "only its layout differs, which depends on the terminal and the version")
EXACT_FIGURE_FAMILIES = ("deleting", "moving", "permissions", "writing")


@dataclass(frozen=True)
class OutputPair:
    """The two outputs of one pipeline, without its error messages."""

    pipeline: PlannedPipeline
    recorded: Sequence[str]
    real: Sequence[str]
    step_index: int
    statements: StatementChecker
    is_certain: bool = True
    """False if some of `recorded` may be a neighbor's lines."""
    is_determined: bool = False
    """The trajectory alone determines the output, so no value may differ."""
    has_known_targets: bool = False

    def check_prose(self, line: str) -> Difference:
        return self.statements.check_line(self.pipeline, line, has_known_targets=self.has_known_targets)


@dataclass
class OutputComparator:
    """Compares the outputs of one run in order, since a later one must agree with the earlier identifiers."""

    rows: RowComparator
    identifiers: IdentifierMap = field(default_factory=IdentifierMap)

    def compare_outputs(self, pair: OutputPair) -> Difference:
        pipeline = pair.pipeline
        recorded, real = (
            [line for line in pipeline.remove_noise(side) if line.strip()] for side in (pair.recorded, pair.real)
        )
        pair = replace(pair, recorded=recorded, real=real)
        if list(map(normalize_whitespace, recorded)) == list(map(normalize_whitespace, real)):
            return SAME
        normalized_recorded, normalized_real = (
            list(map(normalize_whitespace, pipeline.source_command.normalize_output(side))) for side in (recorded, real)
        )
        if normalized_recorded == normalized_real:
            return OTHER_LAYOUT
        difference = self._find_omission(pair) or self._compare_by_mode(pair)
        if difference.grade >= Grade.MISMATCH or not pair.is_certain:
            return difference
        return get_worst([difference, *self._check_consistency(pair)])

    def _find_omission(self, pair: OutputPair) -> Difference | None:
        """Return a mismatch if the record leaves out so much that nothing is left to match."""
        shown = [line for line in pair.recorded if not is_ellipsis(line)]
        has_ellipsis = len(shown) < len(pair.recorded) and (self.rows.is_same_state or not pair.pipeline.is_literal)
        if has_ellipsis and not shown and (pair.real or self.rows.is_same_state):
            return Difference(Grade.MISMATCH, "the output is only an ellipsis", Cause.UNVERIFIED_OUTPUT)
        if self.rows.is_same_state and pair.real and not _is_related_to_real_output(pair, shown):
            return Difference(Grade.MISMATCH, f"the real output also has {quote_line(pair.real[0])}")
        return None

    def _check_consistency(self, pair: OutputPair) -> Iterator[Difference]:
        """Yield the differences that the pipeline's comparison mode lets pass."""
        pipeline, source_command = pair.pipeline, pair.pipeline.source_command
        if objection := source_command.find_extra_difference(
            self.rows.state, pipeline.build_view(pair.recorded), pipeline.build_view(pair.real)
        ):
            yield Difference(Grade.MISMATCH, objection)
        if pipeline.is_misordered(pair.recorded) and not pipeline.is_misordered(pair.real):
            # A listing gives the same facts in any order. For a text, the order is the result.
            grade = (
                Grade.MINOR
                if source_command.comparison_mode in (ComparisonMode.ROWS, ComparisonMode.SHAPE_ONLY)
                else Grade.MISMATCH
            )
            yield Difference(grade, "the lines are not in the order that the command sorts them in")
        if source_command.family == "git":
            yield self.identifiers.compare_commit_ids(pair.recorded, pair.real, is_commit=source_command.makes_commit)

    def _compare_by_mode(self, pair: OutputPair) -> Difference:
        """Compare the outputs with the strategy for the source command's `comparison_mode`."""
        mode = pair.pipeline.source_command.comparison_mode
        if not pair.pipeline.has_output and not pair.real and mode is not ComparisonMode.SHAPE_ONLY:
            mode = ComparisonMode.PROGRESS
        match mode:
            case ComparisonMode.SHAPE_ONLY:
                return compare_shapes(pair)
            case ComparisonMode.PROGRESS:
                return compare_progress(pair)
            case ComparisonMode.TEXT:
                return self._compare_content(pair, compares_rows=False)
            case ComparisonMode.ROWS:
                return self._compare_content(pair, compares_rows=True)

    def _compare_content(self, pair: OutputPair, *, compares_rows: bool) -> Difference:
        """Compare the outputs as text. If they differ, compare their parts or, with `compares_rows`, their rows."""
        pipeline, source_command = pair.pipeline, pair.pipeline.source_command
        difference = self._compare_text(pair)
        if difference.grade <= Grade.MINOR:
            return difference
        if structured := self._compare_parts(pair):
            difference = structured
        elif compares_rows and (rows := self.rows.compare_rows(pipeline, pair.recorded, pair.real, pair.step_index)):
            difference = get_worst([rows, *_check_unmatched_lines(pair)])
        elif not source_command.prints_free_text:
            reports = [
                pair.check_prose(line)
                for line in pair.recorded
                if is_change_report(line) and pipeline.score_line(line) <= 0
            ]
            difference = get_worst([difference, *reports])
        if difference.grade == Grade.MISMATCH and source_command.is_unseedable and not pipeline.may_write:
            return compare_report(pair)
        return difference

    def _compare_text(self, pair: OutputPair) -> Difference:
        pipeline = pair.pipeline
        shown = [line for line in pair.recorded if not is_ellipsis(line) or line in pair.real]
        recorded, real = _normalize_lines(pair, shown), _normalize_lines(pair, pair.real)
        missing, extra = Counter(recorded) - Counter(real), Counter(real) - Counter(recorded)
        if not missing and not extra:
            if recorded != real and _is_order_significant(pair):
                return Difference(Grade.MISMATCH, "the lines are really in another order")
            return self._compare_hashes(pair, shown) if any(map(HASH.search, shown)) else SAME
        if not missing and not self.rows.is_same_state:
            if len(shown) < len(pair.recorded):
                return ABBREVIATED
            if pipeline.build_view(pair.recorded).is_probably_complete and not pair.is_determined:
                return replace(ABBREVIATED, grade=Grade.EXCUSED)
        if pipeline.source_command.family == "sizing" and _are_close_usages(recorded, real):
            return replace(MACHINE_FIGURES, grade=Grade.EXCUSED)
        missing_line, extra_line = (quote_line(next(iter(lines), "")) for lines in (missing, extra))
        if missing and extra:
            return Difference(Grade.MISMATCH, f"the record has {missing_line}, but it really printed {extra_line}")
        message = f"the real output lacks {missing_line}" if missing else f"the real output also has {extra_line}"
        return Difference(Grade.MISMATCH, message)

    def _compare_hashes(self, pair: OutputPair, shown: Sequence[str]) -> Difference:
        if pair.pipeline.source_command.family == "hashing":
            digests = self.rows.compare_digests(pair.pipeline, shown, pair.real, pair.step_index)
            if digests.grade >= Grade.MISMATCH:
                return digests
        return self.identifiers.compare_hashes(shown, pair.real)

    def _compare_parts(self, pair: OutputPair) -> Difference | None:
        """Compare an output that is made of other pipelines' outputs, part by part."""
        parts = pair.pipeline.split_output(pair.recorded, pair.real, is_determined=pair.is_determined)
        if parts is None:
            return None
        return get_worst(
            self.compare_outputs(replace(pair, pipeline=part, recorded=recorded, real=real))
            for part, recorded, real in parts
        )


def compare_progress(pair: OutputPair) -> Difference:
    """Compare progress messages, whose wording may differ as long as each recorded claim is true."""
    return get_worst([REWORDED, *_check_unmatched_lines(pair)])


def compare_shapes(pair: OutputPair) -> Difference:
    """Compare an output whose values no seed controls, such as that of `df`, by the form of its lines alone."""
    pipeline = pair.pipeline
    if not pair.recorded and pipeline.always_has_output:
        return Difference(Grade.MISMATCH, f"{pipeline.source_command.name} always prints something")
    real = set(pair.real)
    for line in pair.recorded:
        is_foreign = not pipeline.filters and pipeline.source_command.score_line(line) <= 0 and not is_ellipsis(line)
        if line not in real and (is_foreign or (is_change_report(line) and not line[0].isspace())):
            difference = pair.check_prose(line)
            return difference if is_foreign else difference.to_mismatch()
    return MACHINE_FIGURES


def compare_report(pair: OutputPair) -> Difference:
    """Grade a read-only report that no seed describes. It is exempt from comparison unless it claims a change."""
    name = pair.pipeline.source_command.name
    if line := next(filter(is_change_report, pair.recorded), None):
        message = f"{name} changes nothing, but its output says {quote_line(line.strip())}"
        return Difference(Grade.MISMATCH, message, Cause.UNVERIFIED_OUTPUT)
    return Difference(Grade.EXEMPT, f"no seed describes what {name} reports")


def to_shape(line: str, *, masks_numbers: bool) -> str:
    """Return `line` without what differs between two true runs: punctuation, ids, times and perhaps numbers."""
    line = TIMESTAMP.sub("#", GIT_ID.sub("#", line))
    if masks_numbers:
        line = re.sub(r"\b(file|insertion|deletion|package|record)s\b", r"\1", NUMBER.sub("#", line))
    return " ".join(re.findall(r"[\w/#*.-]*[\w#*]", re.sub(r"\bmaster\b", "main", line).lower()))


def _is_related_to_real_output(pair: OutputPair, shown: Sequence[str]) -> bool:
    """Return whether `shown` has a line in a form of the command or, for a text, a word of the real output."""
    mode, real_text = pair.pipeline.source_command.comparison_mode, " ".join(pair.real)
    has_figures = all(re.search(r"\d", text) for text in (real_text, " ".join(shown)))
    is_text = len(re.findall(r"\w+", real_text)) > 1 and " " in real_text.strip() and not has_figures
    if not (mode is ComparisonMode.PROGRESS or pair.pipeline.may_write or is_text):
        return any(pair.pipeline.score_line(line) > 0 for line in shown)
    recorded_words, real_words = (set(re.findall(r"\w+", " ".join(side).lower())) for side in (shown, pair.real))
    return not recorded_words.isdisjoint(real_words)


def _check_unmatched_lines(pair: OutputPair) -> Iterator[Difference]:
    """Grade each recorded line that is no real line, progress message or row that was compared."""
    pipeline, source_command = pair.pipeline, pair.pipeline.source_command
    masks_numbers = not pair.is_determined and source_command.family not in EXACT_FIGURE_FAMILIES
    real_lines = set(pair.real)
    recorded = [line for line in pair.recorded if line not in real_lines]
    real_shapes = {to_shape(line, masks_numbers=masks_numbers) for line in pair.real} if recorded else set()
    for line in recorded:
        if (
            is_ellipsis(line)
            or pipeline.is_progress(line)
            or to_shape(line, masks_numbers=masks_numbers) in real_shapes
        ):
            continue
        summary = re.match(source_command.summary_pattern, line) if source_command.summary_pattern else None
        if summary and any(
            normalize_whitespace(other).startswith(normalize_whitespace(summary[0])) for other in pair.real
        ):
            continue
        if source_command.comparison_mode is ComparisonMode.ROWS and _is_compared_as_row(pipeline, line):
            continue
        if pair.is_determined and source_command.score_line(line) > scores.PLAUSIBLE:
            yield Difference(Grade.MISMATCH, f"the real output lacks {quote_line(line.strip())}")
        else:
            yield pair.check_prose(line)


def _is_compared_as_row(pipeline: PlannedPipeline, line: str) -> bool:
    if not is_change_report(line):
        return not pipeline.may_write or pipeline.score_line(line) > pipeline.source_command.score_line(
            "a line of no known form"
        )
    return pipeline.score_line(line) > scores.PLAUSIBLE or (
        pipeline.source_command.quotes_text(line) and not pipeline.may_write
    )


def _is_order_significant(pair: OutputPair) -> bool:
    pipeline, source_command = pair.pipeline, pair.pipeline.source_command
    if not pipeline.build_view(pair.recorded).is_ordered or not pipeline.has_stable_order:
        return False
    return source_command.prints_file_verbatim or pair.is_determined


def _normalize_lines(pair: OutputPair, lines: Sequence[str]) -> list[str]:
    """Return `lines` without what no seed controls. A file's text has none of that, but for checksums."""
    if pair.is_determined:
        return list(map(normalize_whitespace, lines))
    lines = [HASH.sub("<hash>", normalize_whitespace(line)) for line in lines]
    if pair.pipeline.source_command.quotes_files or pair.pipeline.source_command.prints_exact_times:
        return lines
    return [TIMESTAMP.sub("<time>", line).translate(QUOTES) for line in lines]


def _are_close_usages(recorded: list[str], real: list[str]) -> bool:
    """Compare disk usages from which a filter has removed the names."""
    if len(recorded) != len(real) or not all(re.fullmatch(SIZE_PATTERN, line) for line in recorded + real):
        return False
    return all(
        is_close_usage(parse_size_interval(a, 1024), parse_size_interval(b, 1024))
        for a, b in zip(recorded, real, strict=True)
    )
