"""The examples of benchmarks/labelled as test parameters."""

import re

import pytest

from benchmarks.accuracy import LABELLED_DIRECTORY, load_examples
from sim2real.replay.pipeline import replay

NODE_COMMAND = re.compile(r"\b(?:node|npm|npx) ")


def is_slow(example):
    """Return whether the replay of `example` is left out by default. The Node layer takes minutes to build."""
    return not example.in_tests or any(NODE_COMMAND.match(step.command) for step in example.trajectory.steps)


def list_examples(*, real, marks_slow=True):
    return [
        pytest.param(
            example,
            id=f"{path.stem}/{example.name}",
            marks=[pytest.mark.slow] if marks_slow and is_slow(example) else [],
        )
        for path in sorted(LABELLED_DIRECTORY.glob("*.jsonl"))
        for example in load_examples(path)
        if example.real == real
    ]


def assert_replay_agrees(example, backend):
    result = replay(example.trajectory, backend)
    fault = example.find_fault(result) if example.in_tests else example.find_soundness_fault(result)
    assert fault is None, result.reason
