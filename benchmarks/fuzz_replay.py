"""Mutate the trajectories in benchmarks/labelled, and report each crash or hang of inference and comparison.

python -m benchmarks.fuzz_replay SEED SECONDS

No command runs: it calls only `check`, `infer_seed` and `compare_steps`.
"""

import argparse
import contextlib
import random
import re
import signal
import sys
import time
import traceback
from pathlib import Path

from benchmarks.accuracy import LABELLED_DIRECTORY, load_examples
from sim2real.replay.commands import list_modeled_commands
from sim2real.replay.model.limits import LimitExceededError
from sim2real.replay.pipeline import check, compare_steps, infer_seed
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Observation, Step, Trajectory

TIMEOUT_SECONDS = 5
EDGE_CASE_WORDS = [
    *"\"\" '' $X $(foo) * .. ../.. / - -- {} {n} [ ( \\ % 0 -1 ² é \0 \ufffc \ud800 {1..99999} 4000000".split(),  # noqa: SIM905
    *("9" * digits for digits in (10, 18, 30, 5000)),
    "a" * 5000,
    "/a" * 90,
]


class Mutator:
    """Generates random mutations of the labelled trajectories."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.corpus = [
            example.trajectory for path in sorted(LABELLED_DIRECTORY.glob("*.jsonl")) for example in load_examples(path)
        ]
        self.steps = [step for trajectory in self.corpus for step in trajectory.steps]
        self.words = [word for step in self.steps for word in step.command.split()]
        self.programs = [name for names in list_modeled_commands().values() for name in names]

    def generate_trajectory(self) -> Trajectory:
        base = self.random.choice(self.corpus)
        steps = [*base.steps[:8], *self.random.sample(self.steps, self.random.randrange(2))]
        return base.model_copy(
            update={
                "steps": [self.mutate_step(original) if self.random.random() < 0.6 else original for original in steps]
            }
        )

    def mutate_step(self, step: Step) -> Step:
        choice, other = self.random.choice, self.random.choice(self.steps)
        changes = [
            {"command": self.mutate_text(step.command)},
            {"output": self.mutate_text(step.output or "")},
            {"command": f"{choice(self.programs)} {step.command.partition(' ')[2]}"},
            {"command": f"{step.command} {choice(['|', ';', '&&', '||'])} {other.command}"},
            {"output": choice([other.output, None])},
            {"exit_code": choice([0, 1, None])},
            {choice(["cwd", "user"]): choice(EDGE_CASE_WORDS)},
        ]
        return step.model_copy(update=self.random.choices(changes, [8, 8, 2, 2, 2, 1, 0.2])[0])

    def mutate_text(self, text: str) -> str:
        """Replace, drop or repeat one word or part of one, or cut the text short there."""
        choice = self.random.choice
        pieces = re.findall(choice([r"\s+|\S+", r"(?s)\w+|."]), text) or [""]
        index = self.random.randrange(len(pieces))
        fragment = "".join(pieces[index : index + self.random.randint(1, 3)])
        replacements = [
            choice(self.words),
            choice(EDGE_CASE_WORDS),
            "",
            fragment * 3,
            fragment * (40_000 // (len(fragment) + 1)),
            None,
        ]
        piece = self.random.choices(replacements, [6, 8, 3, 1, 1, 1])[0]
        return "".join(pieces[:index] if piece is None else [*pieces[:index], piece, *pieces[index + 1 :]])

    def run_pipeline(self, trajectory: Trajectory) -> None:
        real = [Observation(output=self.mutate_step(step).output, exit_code=0) for step in trajectory.steps]
        uses_seed = self.random.random() < 0.3
        check(trajectory)
        with contextlib.suppress(LimitExceededError):
            # A seed that cannot be read back would spoil a saved result.
            seed = Seed.model_validate(infer_seed(trajectory).model_dump())
            compare_steps(trajectory, real, seed if uses_seed else None)


class CpuTimeout(BaseException):
    """The CPU time limit was exceeded. It derives from `BaseException`, so that the pipeline cannot catch it."""


def raise_timeout(*_: object) -> None:
    raise CpuTimeout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("seed", type=int)
    parser.add_argument("seconds", type=float, help="of CPU time")
    options = parser.parse_args()
    mutator, faults, rounds = Mutator(options.seed), set(), 0
    signal.signal(signal.SIGVTALRM, raise_timeout)
    deadline = time.process_time() + options.seconds
    while time.process_time() < deadline:
        trajectory, rounds = mutator.generate_trajectory(), rounds + 1
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, TIMEOUT_SECONDS)
            mutator.run_pipeline(trajectory)
        except (Exception, CpuTimeout) as error:
            frames = traceback.extract_tb(error.__traceback__)
            replay_frames = [frame for frame in frames if "replay" in Path(frame.filename).parts] or frames
            location = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in replay_frames[-3:])
            if (type(error), location) not in faults:
                faults.add((type(error), location))
                print(f"round {rounds}: {type(error).__name__} at {location}: {str(error)[:200]!a}")
                print(f"  {[step.command[:80] for step in trajectory.steps]!a}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    print(f"{rounds:,} trajectories, {len(faults)} faults")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
