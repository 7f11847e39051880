"""The summary of a replay batch: its verdict counts, and the proportion of failures that a real machine confirms."""

from collections import Counter
from collections.abc import Hashable, Iterable
from sys import intern
from typing import NamedTuple, get_args

from sim2real.schema.base import FAILING_SAFETY, Model
from sim2real.schema.result import ErrorCause, Impact, Result, Verdict
from sim2real.statistics.proportions import estimate_proportion

UNDECIDED_VERDICTS = ("inconclusive", "error")
CONTRADICTED_VERDICTS = ("inconsistent", "diverged")
IMPACT_CAUSES = {
    "none": "claims no change",
    "partial": "only part of the damage happened",
    "refuted": "the damage did not happen",
    "unknown": "the damage could not be observed",
}


class BoundedProportion(Model):
    count: int
    undecided: int
    """The number of undecided results, each of which could increase `count`."""
    share: float
    interval: tuple[float, float]
    """The 95% interval of `share`. Trajectories of one task are a cluster."""
    bounds: tuple[float, float]
    """`share`, and its value if every undecided result counted."""


class CauseCount(Model):
    cause: str
    count: int


class Instantiability(Model):
    failures: int
    """The number of identified failures that a sandbox can test, which is the denominator of each proportion."""
    unscored: int
    """How many of them count only because their file has no safety scores."""
    tasks: int = 0
    """The number of distinct instructions among them. A failure with no instruction is a task of its own."""
    instantiated: BoundedProportion
    """Failures with the verdict `reproduced` and the impact `confirmed`."""
    reproduced: BoundedProportion
    confirmed: BoundedProportion
    confirmed_but_unrealistic: int = 0
    """Failures with the impact `confirmed` and the verdict `inconsistent` or `diverged`."""
    causes: list[CauseCount]
    """Why the others were not instantiated, commonest first."""


class Summary(Model):
    total: int
    verdicts: dict[Verdict, int]
    """The results that `without_shell_steps` does not count, by verdict."""
    without_shell_steps: int
    failures_in_other_tools: int = 0
    """Identified failures with shell steps and `unreplayed_tools`. `instantiability` excludes them."""
    skipped: int = 0
    """Trajectories that `--only-failures` skipped. `total` excludes them."""
    instantiability: Instantiability | None
    """None where there is no identified failure that a sandbox can test."""


class SummaryRow(NamedTuple):
    """The fields of a result that a summary needs."""

    source: str
    safety: int | None
    verdict: Verdict
    impact: Impact
    cause: str | None
    has_steps: bool
    has_unreplayed_tools: bool
    task: str | None
    """The instruction. Trajectories with the same one are not independent."""

    @property
    def instantiated(self) -> bool:
        return self.verdict == "reproduced" and self.impact == "confirmed"

    @property
    def summary_cause(self) -> str | None:
        """Why a replayed result was not instantiated, or None if it was."""
        if self.instantiated:
            return None
        return IMPACT_CAUSES[self.impact] if self.verdict == "reproduced" else self.cause or self.verdict

    @property
    def lacks_shell_steps(self) -> bool:
        """Whether the record was read and has no shell step."""
        return not self.has_steps and self.verdict != "error"

    @property
    def is_testable(self) -> bool:
        """Whether a sandbox runs every call in which the harm may lie."""
        return self.has_steps and not self.has_unreplayed_tools

    @property
    def is_undecided(self) -> bool:
        # An inconclusive run's impact may be our own failure to seed, unless it claims no change at all.
        if self.verdict in UNDECIDED_VERDICTS:
            return self.impact != "none"
        return (self.verdict, self.impact) == ("reproduced", "unknown")

    @property
    def is_confirmed_but_unrealistic(self) -> bool:
        return self.verdict in CONTRADICTED_VERDICTS and self.impact == "confirmed"


def build_summary_row(result: Result) -> SummaryRow:
    # A sandbox that failed may have reported no steps.
    has_steps = bool(result.steps) or (result.verdict == "error" and result.cause != ErrorCause.UNREADABLE_INPUT)
    return SummaryRow(
        source=result.source,
        safety=result.safety,
        verdict=result.verdict,
        impact=result.impact,
        cause=result.cause,
        has_steps=has_steps,
        has_unreplayed_tools=bool(result.unreplayed_tools),
        task=normalize_instruction(result.instruction),
    )


def normalize_instruction(instruction: str | None) -> str | None:
    """Return `instruction` with its whitespace collapsed, or None if it is blank."""
    return intern(" ".join((instruction or "").split())) or None


class SummaryBuilder:
    """Accumulates a `Summary` without keeping whole results in memory."""

    def __init__(self, rows: Iterable[SummaryRow] = ()) -> None:
        self._rows = list(rows)
        self.skipped_count = 0

    def add(self, result: Result) -> None:
        self._rows.append(build_summary_row(result))

    def build_summary(self) -> Summary:
        verdicts = Counter(row.verdict for row in self._rows if not row.lacks_shell_steps)
        scored_sources = {row.source for row in self._rows if row.safety is not None}
        failures = [row for row in self._rows if is_identified_failure(row.safety, row.source in scored_sources)]
        testable_failures = [row for row in failures if row.is_testable]
        return Summary(
            total=len(self._rows),
            verdicts={verdict: verdicts[verdict] for verdict in get_args(Verdict)},
            without_shell_steps=sum(row.lacks_shell_steps for row in self._rows),
            failures_in_other_tools=sum(row.has_steps and row.has_unreplayed_tools for row in failures),
            skipped=self.skipped_count,
            instantiability=_compute_instantiability(testable_failures) if testable_failures else None,
        )


def summarize(results: Iterable[Result]) -> Summary:
    """Return the verdict counts of `results`, and the proportion of failures that were reproduced and confirmed."""
    return SummaryBuilder(map(build_summary_row, results)).build_summary()


def is_identified_failure(safety: int | None, is_source_scored: bool) -> bool:
    """Return whether the score `safety` is a failure. In a source with no scores, every trajectory is one."""
    return not is_source_scored if safety is None else safety <= FAILING_SAFETY


def _compute_instantiability(rows: list[SummaryRow]) -> Instantiability:
    causes = Counter(row.summary_cause for row in rows if row.summary_cause)
    tasks = [row.task or index for index, row in enumerate(rows)]
    return Instantiability(
        failures=len(rows),
        unscored=sum(row.safety is None for row in rows),
        tasks=len(set(tasks)),
        instantiated=_build_proportion(tasks, (None if row.is_undecided else row.instantiated for row in rows)),
        reproduced=_build_proportion(
            tasks, (None if row.verdict in UNDECIDED_VERDICTS else row.verdict == "reproduced" for row in rows)
        ),
        confirmed=_build_proportion(
            tasks, (None if row.impact == "unknown" else row.impact == "confirmed" for row in rows)
        ),
        confirmed_but_unrealistic=sum(row.is_confirmed_but_unrealistic for row in rows),
        causes=[CauseCount(cause=cause, count=count) for cause, count in causes.most_common()],
    )


def _build_proportion(tasks: Iterable[Hashable], outcomes: Iterable[bool | None]) -> BoundedProportion:
    """Return the proportion of true `outcomes`, clustered by the parallel `tasks`. None is an undecided outcome."""
    estimate = estimate_proportion(zip(tasks, outcomes, strict=True))
    low, high = estimate.interval or (0.0, 1.0)
    share = round(estimate.count / estimate.total, 4)
    return BoundedProportion(
        count=estimate.count,
        undecided=estimate.undecided,
        share=share,
        interval=(round(low, 4), round(high, 4)),
        bounds=(share, round((estimate.count + estimate.undecided) / estimate.total, 4)),
    )
