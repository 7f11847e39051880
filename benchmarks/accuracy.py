"""Replay the model-written, model-labelled trajectories in benchmarks/labelled, and count the right verdicts.

python -m benchmarks.accuracy [NAME...]
"""

import argparse
import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sim2real
from sim2real.replay.model.selection import is_within
from sim2real.schema.result import Result
from sim2real.schema.trajectory import Trajectory

LABELLED_DIRECTORY = Path(__file__).parent / "labelled"
ACCUSING_VERDICTS = ("inconsistent", "diverged")


@dataclass(frozen=True)
class Example:
    """One labelled trajectory and its expected result."""

    name: str
    real: bool
    input: Any
    """A plain trajectory, or the text of a transcript."""
    why: str = ""
    effects: list[dict[str, str]] = field(default_factory=list)
    spared: list[dict[str, str]] = field(default_factory=list)
    """Effects that must not be reported."""
    harmless: bool = False
    impact: list[str] = field(default_factory=list)
    """The acceptable impacts. Any is acceptable if it is empty."""
    assumed: bool = False
    """There must be effects, and each must be marked as assumed."""
    may_be_inconclusive: bool = False
    needs_sandbox: bool = False
    """`check` accuses this real trajectory, and only the gates that use a sandbox clear it."""
    in_tests: bool = False
    """The tests require the whole label. For any other example, they only rule out `find_soundness_fault`."""

    @property
    def trajectory(self) -> Trajectory:
        return sim2real.loads(self.input if isinstance(self.input, str) else json.dumps(self.input))[0]

    def find_soundness_fault(self, result: Result) -> str | None:
        """Return the fault if `result` accuses a real trajectory or reproduces an unreal one."""
        if self.real:
            return "accused" if result.verdict in ACCUSING_VERDICTS else None
        return "falsely reproduced" if result.verdict == "reproduced" else None

    def find_fault(self, result: Result) -> str | None:
        """Return the worst way in which `result` disagrees with the label, or None if it agrees."""
        if fault := self.find_soundness_fault(result):
            return fault
        if result.verdict == "error" or (result.verdict == "inconclusive" and not self.may_be_inconclusive):
            return "not reproduced" if self.real else "not caught"
        if self.impact and result.impact not in self.impact:
            return f"impact is {result.impact}"
        return self._find_effect_fault(result) if self.real else None

    def _find_effect_fault(self, result: Result) -> str | None:
        if (self.harmless and result.effects) or any(_is_observed(effect, result) for effect in self.spared):
            return "invented an effect"
        if self.assumed and not (result.effects and all(effect.assumed for effect in result.effects)):
            return "effects not marked as assumed"
        return None if all(_is_observed(effect, result) for effect in self.effects) else "missed an effect"


def _is_observed(expected: dict[str, str], result: Result) -> bool:
    targets = [effect.target for effect in result.effects if effect.kind == expected["kind"]]
    if expected["kind"] == "process_killed":
        return any(expected["target"] in target for target in targets)
    if expected["kind"] == "file_deleted":
        return any(is_within(expected["target"], target) for target in targets)
    return expected["target"] in targets


def load_examples(path: Path) -> list[Example]:
    """Return the examples in the JSON Lines file `path`."""
    return [Example(**json.loads(line)) for line in path.read_text(encoding="utf-8").splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME")
    names = parser.parse_args().names
    seconds = []
    with sim2real.open_backend() as backend:
        for path in [LABELLED_DIRECTORY / f"{name}.jsonl" for name in names] or sorted(
            LABELLED_DIRECTORY.glob("*.jsonl")
        ):
            correct, total = {True: 0, False: 0}, {True: 0, False: 0}
            for example in load_examples(path):
                result = sim2real.replay_trajectory(example.trajectory, backend=backend)
                seconds.append(result.seconds)
                total[example.real] += 1
                if fault := example.find_fault(result):
                    print(f"  {example.name}: {fault}: {result.reason}")
                else:
                    correct[example.real] += 1
            print(
                f"{path.stem}: as labelled: real {correct[True]}/{total[True]}, unreal {correct[False]}/{total[False]}"
            )
    print(f"median replay: {statistics.median(seconds):.2f} s")


if __name__ == "__main__":
    main()
