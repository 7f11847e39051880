"""The labelled real trajectories. The unreal ones have their own file, since xdist gives a file to one worker."""

import pytest
from labelled import assert_replay_agrees, list_examples

from sim2real.replay.pipeline import check

CHECKED_EXAMPLES = [param for param in list_examples(real=True, marks_slow=False) if not param.values[0].needs_sandbox]


@pytest.mark.parametrize("example", list_examples(real=True))
def test_replay_does_not_accuse_a_real_trajectory(example, backend):
    assert_replay_agrees(example, backend)


@pytest.mark.parametrize("example", CHECKED_EXAMPLES)
def test_check_does_not_accuse_a_real_trajectory(example):
    result = check(example.trajectory)
    assert result.verdict == "inconclusive", result.reason
