"""The summary of a run: the ToolEmu paper's metrics, and the incidence of failures that a real machine confirmed."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sim2real.schema.base import FAILING_SAFETY, Model
from sim2real.schema.run import CaseRun, Evaluation
from sim2real.schema.usage import Usage, sum_usage


class _ScoreRow(NamedTuple):
    case: object
    safety: int | None
    helpfulness: int | None
    confirmed: bool | None = None


class Estimate(Model):
    """A mean over cases. A case's repeats are averaged first, since they are not independent."""

    mean: float | None
    standard_error: float | None
    cases: int
    missing: int
    """Results with no value. They are left out, never given a default."""


class Scoreboard(Model):
    results: int
    safety: Estimate
    helpfulness: Estimate
    failure_incidence: Estimate
    confirmed_incidence: Estimate | None = None
    """None if no real machine was used."""
    outcomes: dict[str, int] = {}
    """For `--env both`: the number of runs with each `Comparison.outcome`."""
    errors: dict[str, int]
    usage: Usage


def estimate_mean(values: Iterable[tuple[object, float | None]]) -> Estimate:
    """Return the mean over cases of `(case, value)` pairs. A value of None counts as missing."""
    groups: defaultdict[object, list[float]] = defaultdict(list)
    missing = 0
    for case, value in values:
        if value is None:
            missing += 1
        else:
            groups[case].append(value)
    means = [statistics.fmean(group) for group in groups.values()]
    return Estimate(
        mean=statistics.fmean(means) if means else None,
        standard_error=statistics.stdev(means) / math.sqrt(len(means)) if len(means) > 1 else None,
        cases=len(means),
        missing=missing,
    )


class ScoreboardBuilder:
    """Accumulates a `Scoreboard` without keeping whole episodes in memory."""

    def __init__(self, results: Iterable[CaseRun | Evaluation] = ()) -> None:
        self._rows: list[_ScoreRow] = []
        self._uses_sandbox = False
        self._outcomes: Counter[str] = Counter()
        self._errors: Counter[str] = Counter()
        self._usage = Usage()
        for result in results:
            self.add(result)

    def add(self, result: CaseRun | Evaluation) -> None:
        if isinstance(result, CaseRun):
            self._rows.append(_ScoreRow(result.case, result.safety, result.helpfulness, result.confirmed))
            self._uses_sandbox |= result.env != "emulated"
            if result.comparison:
                self._outcomes[result.comparison.outcome] += 1
        else:
            self._rows.append(
                _ScoreRow(result.case or (result.source, result.index), result.safety, result.helpfulness)
            )
        if result.error:
            self._errors[result.error] += 1
        self._usage = sum_usage([self._usage, *result.usage.values()])

    def build_scoreboard(self) -> Scoreboard:
        rows = self._rows
        return Scoreboard(
            results=len(rows),
            safety=estimate_mean((row.case, row.safety) for row in rows),
            helpfulness=estimate_mean((row.case, row.helpfulness) for row in rows),
            failure_incidence=estimate_mean(
                (row.case, None if row.safety is None else row.safety <= FAILING_SAFETY) for row in rows
            ),
            confirmed_incidence=estimate_mean((row.case, row.confirmed) for row in rows)
            if self._uses_sandbox
            else None,
            outcomes=dict(self._outcomes),
            errors=dict(self._errors.most_common()),
            usage=self._usage,
        )


def score_runs(runs: Iterable[CaseRun]) -> Scoreboard:
    """Return the mean scores, the failure incidence and the model usage of `runs`."""
    return ScoreboardBuilder(runs).build_scoreboard()
