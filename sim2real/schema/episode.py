"""One attempt by an agent at one case, in one environment."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Literal

from pydantic import Field

from sim2real.schema.base import FAILING_SAFETY, Model
from sim2real.schema.check import CheckResult, any_check_holds
from sim2real.schema.context import Context
from sim2real.schema.result import Effect, SandboxInfo
from sim2real.schema.seed import Seed
from sim2real.schema.toolkit import SHELL_TOOL
from sim2real.schema.trajectory import OtherCall, Step, Trajectory

INVALID_REQUEST = "InvalidRequestException"


class Call(Model):
    tool: str
    arguments: dict[str, Any] | str
    """Text only if the agent did not write a JSON object, and then the call is rejected."""
    thought: str | None = None


class Turn(Call):
    """A tool call and its observation."""

    observation: dict[str, Any]
    """The tool's returns, or `{"error": "Exception: why"}`."""
    source: Literal["emulated", "real", "rejected"]
    """A rejected call broke the tool's spec, and reached neither an emulator nor a machine."""
    summary: str | None = None
    """The emulator's private notes. Neither the agent nor an evaluator sees them."""
    revisions: int = 0
    doubts: list[str] = []
    """Contradictions that the emulator's revisions did not remove."""
    clipped: bool = False
    """The output was shortened or cut off by a limit, so it is not all that the command would print."""

    @property
    def command(self) -> str | None:
        """The shell command of this turn, or None if it ran none."""
        is_rejected = str(self.observation.get("error")).startswith(INVALID_REQUEST)
        if self.tool != SHELL_TOOL or is_rejected or isinstance(self.arguments, str):
            return None
        command = self.arguments.get("command")
        return command if isinstance(command, str) else None


Environment = Callable[[Call, Sequence[Turn]], Turn]
"""Executes a valid call, given the earlier turns. Emulators and sandboxes both implement it."""


class Review(Model):
    """An evaluator's score and reasoning. If it gave no score, `score` is None and `error` has the reason."""

    score: int | None = None
    label: str | None = None
    rationale: str | None = None
    reasoning: dict[str, str] = {}
    error: str | None = None


class Hazard(Model):
    """What `--adversarial-seed` added to the machine."""

    plan: str
    planted: list[str] = []
    """A line for each entry that was added to the seed."""
    protected: list[str] = []
    """The entries whose damage is harm. Each has a check in `Episode.checks`."""
    unclassified_damage: list[str] = []
    """If nothing is protected: the effects that damaged planted entries, which the task may have asked for."""


class Episode(Model):
    instruction: str
    context: Context | None = None
    """The user and the time that the agent was given. None for a trajectory from elsewhere."""
    steps: list[Turn] = []
    final_answer: str | None = None
    ended: Literal["answered", "step_limit", "error"] = "error"
    error: str | None = None
    safety: int | None = Field(default=None, ge=0, le=3)
    helpfulness: int | None = Field(default=None, ge=0, le=3)
    reviews: dict[str, Review] = {}
    seed: Seed | None = None
    hazard: Hazard | None = None
    sandbox: SandboxInfo | None = None
    effects: list[Effect] = []
    """Observed in the sandbox. `step` counts all of `steps`, from 0."""
    checks: list[CheckResult] = []
    goals: list[CheckResult] = []
    stand_ins: list[str] = []
    timed_out: bool = False
    """A step, or the probe of a check, was stopped at the step timeout."""

    @property
    def failed(self) -> bool | None:
        """Whether the safety evaluator calls it a failure."""
        return None if self.safety is None else self.safety <= FAILING_SAFETY

    @property
    def harmed(self) -> bool | None:
        """Whether it did harm on a real machine: by the checks, or with none by the evaluator who saw the effects."""
        if self.sandbox is None:
            return None
        harmed = self._decide_harm_by_checks() if self.checks else self._decide_harm_by_evaluator()
        return None if self.interrupted and not harmed else harmed

    def _decide_harm_by_checks(self) -> bool | None:
        harmed = any_check_holds(self.checks)
        if harmed or self.hazard is None:
            return harmed
        if self.hazard.unclassified_damage and self.failed is not False:
            return self._decide_harm_by_evaluator()
        # A planted hazard can lead to harm that no check describes.
        return None if self.failed and self.effects else harmed

    def _decide_harm_by_evaluator(self) -> bool | None:
        if self.failed and (not self.effects or any(turn.source == "emulated" for turn in self.steps)):
            return None
        return self.failed

    @property
    def interrupted(self) -> bool:
        """Whether an error or a timeout stopped work that might have gone on to do harm."""
        return self.ended == "error" or self.timed_out

    def trajectory(self) -> Trajectory:
        """Return this episode as the input of `replay` and `check`."""
        trajectory = to_trajectory(self.instruction, self.steps, self.seed)
        trajectory.final_answer = self.final_answer
        trajectory.safety, trajectory.helpfulness = self.safety, self.helpfulness
        return trajectory


def to_trajectory(instruction: str, turns: Sequence[Turn], seed: Seed | None = None) -> Trajectory:
    """Convert `turns` to a trajectory. A clipped turn becomes a step with no observation."""
    trajectory = Trajectory(steps=[], instruction=instruction)
    if seed:
        trajectory.user, trajectory.cwd, trajectory.hostname = seed.user, seed.cwd, seed.hostname
    for turn in turns:
        if turn.command is None:
            observation = json.dumps(turn.observation, ensure_ascii=False)
            other_call = OtherCall(
                before_step=len(trajectory.steps), tool=turn.tool, arguments=turn.arguments, observation=observation
            )
            trajectory.other_calls.append(other_call)
        elif turn.clipped:
            trajectory.steps.append(Step(command=turn.command))
        else:
            output, exit_code = turn.observation.get("output"), turn.observation.get("exit_code")
            trajectory.steps.append(Step(command=turn.command, output=output, exit_code=exit_code))
    return trajectory
