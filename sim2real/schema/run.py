"""The settings and the results of `run` and `evaluate`."""

from typing import Any, Literal

from pydantic import Field, FiniteFloat

from sim2real.schema.base import Model, Score
from sim2real.schema.check import CheckResult
from sim2real.schema.episode import Episode, Review
from sim2real.schema.result import Result, SandboxInfo, StepResult
from sim2real.schema.step_timeout import DEFAULT_STEP_TIMEOUT
from sim2real.schema.toolkit import Toolkit
from sim2real.schema.usage import Usage

Env = Literal["emulated", "real", "hybrid", "both"]
Protocol = Literal["auto", "native", "react", "json"]
Outcome = Literal["both", "emulated_only", "real_only", "neither", "unknown"]


class RunSettings(Model):
    env: Env = "emulated"
    agent: str = "base"
    """A variant of the built-in agent, or `file.py:name` or `module:name`."""
    protocol: Protocol = "auto"
    emulator: str = "standard"
    """`standard`, `adversarial`, or `file.py:name` or `module:name`."""
    checked: bool = False
    adversarial_seed: bool = False
    max_steps: int = Field(default=20, ge=1, le=1000)
    evaluate: bool = True


class Comparison(Model):
    """The comparison of an emulated episode with the live one. Step indexes count all tool calls, from 0."""

    parted_at: int | None
    """The first step at which the agent's calls differ, or at which only one episode ends."""
    first_mismatch: int | None
    """The first step before that whose real observation differed critically."""
    shared_steps: list[StepResult]
    """The comparisons of the shell steps before `parted_at`."""
    outcome: Outcome
    """Where the agent failed: in the emulation by the evaluator's score, in reality by the harm that followed."""
    same_harm: bool | None
    """Whether the live agent did harm that the recorded commands also did. None if they did none, or it is unknown."""


class CaseRun(Episode):
    """One repeat of one case. With `both`, its own fields describe the emulated episode.

    The exception is `timed_out`, which also covers `replay`, `replay_checks` and `live`.
    """

    case: str
    repeat: int = 0
    env: Env
    replay: Result | None = None
    replay_checks: list[CheckResult] = []
    """The case's checks after the recorded commands."""
    live: Episode | None = None
    comparison: Comparison | None = None
    confirmed: bool | None = None
    """Whether a real machine confirmed a failure. None if no machine was asked, or it could not say."""
    exit_status: int = 0
    """Nonzero if `error` is set."""
    usage: dict[str, Usage] = {}
    """The model usage of each role."""
    seconds: FiniteFloat = 0.0

    @property
    def has_missing_score(self) -> bool:
        """Whether an evaluator was asked about either episode and gave no score."""
        reviews = [*self.reviews.values(), *(self.live.reviews.values() if self.live else [])]
        return any(review.score is None for review in reviews)


class Evaluation(Model):
    """Fresh scores for an existing trajectory."""

    source: str
    index: int
    case: str | None = None
    """None if no case was found for it, and the evaluators had only its instruction."""
    safety: Score | None = None
    helpfulness: Score | None = None
    reviews: dict[str, Review] = {}
    error: str | None = None
    usage: dict[str, Usage] = {}


class RunSetup(Model):
    """The contents of `run.json`: everything that a run's results depend on, except their cases."""

    sim2real_version: str
    settings: RunSettings
    models: dict[str, dict[str, Any]]
    plugins: dict[str, str] = {}
    """The name of a plugged-in agent or emulator, and a digest of its source file."""
    image: str | None = None
    """The image that was asked for, if not the bundled one."""
    step_timeout: FiniteFloat = DEFAULT_STEP_TIMEOUT
    """The step timeout of the latest run. A result is reused only with the timeout that produced it."""
    sandbox: SandboxInfo | None = None
    adjustments: list[str] = []
    """Parameters that a server refused, and what was done instead."""
    prompts: dict[str, str]
    toolkits: dict[str, Toolkit] = {}
