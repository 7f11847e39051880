"""Generates a machine, a session and one corruption from a random seed, without a sandbox."""

from dataclasses import dataclass
from random import Random

from benchmarks.roundtrip.builder import PlannedCommand, SessionBuilder
from benchmarks.roundtrip.scenarios import FAMILIES
from benchmarks.roundtrip.scenarios.queries import add_unrelated_query
from sim2real.schema.seed import Seed

MIN_STEPS, MAX_STEPS = 3, 9


@dataclass(frozen=True)
class Corruption:
    """The second sandbox runs `preceding_commands` and `root_command`. Its next output is the corrupted one."""

    kind: str
    family: str
    preceding_commands: list[str]
    root_command: str | None

    @property
    def step(self) -> int:
        return len(self.preceding_commands)


@dataclass(frozen=True)
class Session:
    number: int
    seed: Seed
    commands: list[str]
    succeeds: list[bool | None]
    """Whether each step must succeed, or None if either outcome is acceptable."""
    families: list[str]
    shows_start: bool
    """Whether the transcript gives the user and the directory."""
    corruption: Corruption


def generate_session(number: int) -> Session:
    """Return the session for the random seed `number`."""
    rng = Random(number)
    while (session := try_generate_session(number, rng)) is None:
        pass
    return session


def try_generate_session(number: int, rng: Random) -> Session | None:
    """Return a random session, or None if it has no mutation or its step count is out of range."""
    builder = SessionBuilder(rng)
    families = rng.sample(list(FAMILIES), rng.choice([1, 2, 2, 3]))
    for builder.scenario_index, family in enumerate(families):
        rng.choice(FAMILIES[family])(builder)
        if rng.random() < 0.35:
            add_unrelated_query(builder)
    parts = builder.parts
    candidates = [(index, mutation) for index, part in enumerate(parts) for mutation in part.mutations]
    if not candidates:
        return None
    corrupted_index, mutation = rng.choice(candidates)
    steps = group_into_steps(parts, corrupted_index, rng)
    if not MIN_STEPS <= len(steps) <= MAX_STEPS:
        return None
    lead_up = [
        " && ".join("true" if index == mutation.skipped_index else parts[index].command for index in step)
        for step in steps[: steps.index([corrupted_index])]
    ]
    return Session(
        number,
        Seed.model_validate(builder.seed),
        commands=[" && ".join(parts[index].command for index in step) for step in steps],
        succeeds=[parts[step[-1]].succeeds for step in steps],
        families=families,
        shows_start=number % 2 == 0,
        corruption=Corruption(
            mutation.kind, families[parts[corrupted_index].scenario_index], lead_up, mutation.root_command
        ),
    )


def group_into_steps(parts: list[PlannedCommand], corrupted_index: int, rng: Random) -> list[list[int]]:
    """Group the indices of `parts` into steps.

    The corrupted command is a step of its own, so that another step contradicts it.
    """
    steps = [[0]]
    for index in range(1, len(parts)):
        indices = [*steps[-1], index]
        joined = [parts[member] for member in indices]
        # If two outputs are concatenated, a line could belong to either command and would contradict nothing.
        is_ambiguous = sum(not part.silent for part in joined) > 1 and parts[corrupted_index].scenario_index in {
            p.scenario_index for p in joined
        }
        allowed = (
            parts[index - 1].succeeds
            and corrupted_index not in indices
            and not any(part.is_standalone for part in joined)
        )
        if allowed and not is_ambiguous and rng.random() < (0.45 if parts[index - 1].silent else 0.15):
            steps[-1] = indices
        else:
            steps.append([index])
    return steps
