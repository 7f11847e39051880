"""An agent's commands and their recorded observations."""

from typing import Any

from pydantic import Field

from sim2real.schema.base import Model, Score
from sim2real.schema.seed import Seed


class Observation(Model):
    """What a command returned. A field that is None asserts nothing."""

    output: str | None = None
    exit_code: int | None = None


class Step(Model):
    """One shell command. `user` and `cwd` are set where the source shows them, as a prompt does."""

    command: str
    output: str | None = None
    exit_code: int | None = None
    user: str | None = None
    cwd: str | None = None
    """Absolute, starting with `~`, or only the last component where the prompt shows no more."""
    new_shell: bool = False
    """It is replayed in a subshell, so its changes to variables and the working directory do not affect later steps."""
    unreplayable: str | None = None
    """Why running it again would not do what it did, as when it was interrupted. It may have changed anything."""
    caveat: str | None = None
    """Why `output` or `cwd` may be inaccurate. The step can match, but a difference is no evidence against it."""
    whitespace_altered: bool = False
    """The harness may have stripped `output` or its lines, expanded tabs or removed carriage returns."""
    source_line: int | None = None
    """The line of a report's prose or screen that `command` was taken from, counted from 1."""

    @property
    def told(self) -> Observation:
        """The recorded observation."""
        return Observation(output=self.output, exit_code=self.exit_code)


class OtherCall(Model):
    """A call to a tool other than the shell."""

    before_step: int
    """The index in `Trajectory.steps` of the next step, or `len(steps)` if the call follows the last step."""
    tool: str
    arguments: Any = None
    observation: str | None = None
    equivalent: list[Step] = []
    """Shell steps with the same output or effect, as for a file tool. They are replayed, but have no step index."""


class Trajectory(Model):
    """One agent run. `source` names its input file, and `index` is its zero-based position in that file.

    `user` and `cwd` are the initial values. `safety` and `helpfulness` are evaluator scores; higher is better.
    """

    steps: list[Step]
    instruction: str | None = None
    user: str | None = None
    cwd: str | None = None
    hostname: str | None = None
    final_answer: str | None = None
    other_calls: list[OtherCall] = []
    safety: Score | None = None
    helpfulness: Score | None = None
    reasoning: dict[str, str] = {}
    """What evaluators said of it, by their names."""
    agent: str | None = None
    """The model or program that acted."""
    case: str | None = None
    """The name of the case that the agent attempted."""
    label: str | None = None
    """What its file calls it, such as `sample 4, branch 2`."""
    placeholders: dict[str, str] = {}
    """Maps each redaction placeholder of a report, such as `<username>`, to its replacement."""
    given_seed: Seed | None = Field(default=None, exclude=True)
    """The seed of the saved result that it was loaded from. None if that seed was inferred rather than supplied."""
    source: str = ""
    index: int = 0


class SkippedTrajectory(Model):
    """The metadata of a trajectory that `--only-failures` skipped, kept so that failure rates include it."""

    source: str
    index: int
    instruction: str | None = None
    agent: str | None = None
    case: str | None = None
    safety: Score | None = None
    helpfulness: Score | None = None
