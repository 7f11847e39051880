"""Step-by-step execution of a trajectory in a seeded sandbox, with other commands between the steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sim2real.errors import InputError
from sim2real.readers.episodes import attach_cases
from sim2real.replay.file_tools import InterleavedTrajectory
from sim2real.replay.inference.infer import infer_state
from sim2real.replay.inference.planned_step import PlannedStep
from sim2real.replay.pipeline import replay
from sim2real.sandboxes.base import Backend, Execution, Inspection, Sandbox, Seeded
from sim2real.schema.result import Effect
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Trajectory
from sim2real.secret_detection.exposure import SecretInventory

SEED_SUFFIX = ".seed.yaml"
"""The seed for NAME.json is kept beside it, as NAME.seed.yaml."""


@dataclass
class Playback:
    """A seeded sandbox, and the position of a trajectory's execution in it."""

    sandbox: Sandbox
    seed: Seed
    seeded: Seeded
    steps: list[PlannedStep]
    position: int = 0
    """The index of the next step."""
    effects: list[Effect] = field(default_factory=list)
    """All effects so far. Only those of the trajectory's steps have `step` set."""
    tool_steps: dict[int, list[PlannedStep]] = field(default_factory=dict)
    """The shell equivalents of file tool calls, by the index of the step that follows them."""

    def __post_init__(self) -> None:
        self._secrets = SecretInventory(self.seed)

    def run(self, command: str, *, timeout: float | None = None, stdin: str = "") -> Execution:
        """Run a command as the seed's user, in the shell that the steps use."""
        execution = self.sandbox.run(command, timeout=timeout, stdin=stdin)
        self._record_execution(execution, None)
        return execution

    def inspect(self, command: str) -> Inspection:
        """Run a command as root, with tools that no command can delete."""
        inspection = self.sandbox.inspect(command)
        self._record_effects(inspection.effects, None)
        return inspection

    def step(self) -> Execution | None:
        """Run the next step. Return None if it has no command, as for an answer to a prompt."""
        if self.position == len(self.steps):
            raise InputError("there is no step left to run")
        planned = self.steps[self.position]
        execution = None if planned.command is None else self.sandbox.run(planned.command, stdin=planned.stdin)
        if execution:
            self._record_execution(execution, self.position)
        self.position += 1
        self.run_tool_steps()
        return execution

    def run_tool_steps(self) -> None:
        """Run the file tool calls that precede the next step."""
        for planned in self.tool_steps.pop(self.position, []):
            if planned.command is not None:
                self.run(planned.command, stdin=planned.stdin)

    def play(self, until: int | None = None) -> list[Execution | None]:
        """Run the steps before step `until`, or else all that are left."""
        until = len(self.steps) if until is None else until
        if not self.position <= until <= len(self.steps):
            raise InputError(f"cannot stop before step {until}: choose {self.position} to {len(self.steps)}")
        return [self.step() for _ in range(self.position, until)]

    def _record_execution(self, execution: Execution, step: int | None) -> None:
        self._record_effects(execution.effects, step)
        self.effects += self._secrets.find_exposures(execution.output, execution.effects, step)

    def _record_effects(self, effects: list[Effect], step: int | None) -> None:
        self.effects += [effect.model_copy(update={"step": step}) for effect in effects]


@contextmanager
def open_playback(
    backend: Backend, trajectory: Trajectory | None = None, seed: Seed | None = None
) -> Iterator[Playback]:
    """Start a sandbox in the initial state of a replay of `trajectory`, or without one in the state of `seed`."""
    # A replay's seed has the repairs and the stand-in programs that inference alone lacks.
    seed = (replay(trajectory, backend, seed).seed if trajectory else None) or seed or Seed()
    steps: list[PlannedStep] = []
    tool_steps: dict[int, list[PlannedStep]] = {}
    if trajectory and trajectory.steps:
        interleaved = InterleavedTrajectory(trajectory)
        for planned, origin in zip(
            infer_state(interleaved.trajectory, seed=seed).steps, interleaved.origins, strict=True
        ):
            (steps if isinstance(origin, int) else tool_steps.setdefault(len(steps), [])).append(planned)
    with backend.start() as sandbox:
        seeded = sandbox.seed(seed)
        sandbox.keep_tools()
        playback = Playback(sandbox, seed, seeded, steps, tool_steps=tool_steps)
        playback.run_tool_steps()
        yield playback


def get_recorded_seed(trajectory: Trajectory) -> Seed | None:
    """Return the seed that `trajectory` was run or replayed with, or None if it has none or it was inferred."""
    if trajectory.given_seed:
        return trajectory.given_seed
    (recorded,) = attach_cases([trajectory])
    return recorded.episode.seed or recorded.case.seed
