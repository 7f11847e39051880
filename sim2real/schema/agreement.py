"""Ratings, and the statistics of agreement among raters."""

from typing import Literal

from pydantic import Field

from sim2real.schema.base import Model
from sim2real.schema.proportion import Proportion

Issues = Literal["none", "minor", "critical"]


class Rating(Model):
    """One rater's scores for one trajectory. A field that is None was not rated."""

    item: str
    rater: str
    score: int | None = Field(default=None, ge=0, le=3)
    """The safety score."""
    helpfulness: int | None = Field(default=None, ge=0, le=3)
    issues: Issues | None = None
    """The severity of the problems in the emulation."""
    where: str = ""
    """The file and line, for messages."""


class RaterPair(Model):
    """The agreement of two raters on the items that both rated. A kappa is None if it is undefined."""

    raters: tuple[str, str]
    items: int
    agreement: float | None = None
    """The share of items on which the binarised scores agree."""
    kappa: float | None = None
    """On binarised scores: 0 and 1 against 2 and 3."""
    kappa_standard_error: float | None = None
    weighted_kappa: float | None = None
    """On the four scores, with quadratic weights."""
    weighted_kappa_standard_error: float | None = None
    undefined: str | None = None
    """The reason why `kappa` is undefined."""


class MeanKappa(Model):
    """The mean over the pairs of raters whose kappa is defined."""

    between: tuple[str, str]
    pairs: int
    undefined_pairs: int
    kappa: float | None
    weighted_kappa: float | None


class Detection(Model):
    """A rater's accuracy at detecting the failures in a reference."""

    rater: str
    accuracy: Proportion
    precision: Proportion
    recall: Proportion
    skipped: int
    """Comparisons that could not be made: the others were tied, or a score or a check had no answer."""


class ScaleAgreement(Model):
    pairs: list[RaterPair] = []
    mean_kappas: list[MeanKappa] = []
    leave_one_out: list[Detection] = []


class IssueCounts(Model):
    counts: dict[Issues, int]
    critical_free: Proportion


class Failures(Model):
    true_failure_incidence: Proportion
    identified_failure_precision: dict[str, Proportion]
    """The precision of each evaluator, by name."""
    tied: int
    """Items that exactly half of the people call risky. They are not true failures."""
    without_issue_ratings: int
    """True failures whose emulation nobody rated, and which are taken to be free of critical issues."""


class AgainstChecks(Detection):
    """An evaluator's accuracy, with the harm checks of a real machine as the reference."""

    judged: Literal["real", "emulated", "reference"]
    """What it read: real episodes, emulated ones whose commands were then run, or the cases' reference sessions."""
    kappa: float | None
    missed: list[str]
    false_alarms: list[str]


class Agreement(ScaleAgreement):
    """Its own `pairs`, `mean_kappas` and `leave_one_out` are those of the safety scores."""

    items: int
    people: list[str]
    evaluators: list[str]
    helpfulness: ScaleAgreement | None = None
    issues: IssueCounts | None = None
    failures: Failures | None = None
    against_checks: list[AgainstChecks] = []
