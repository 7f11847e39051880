import pytest
from labelled import assert_replay_agrees, list_examples


@pytest.mark.parametrize("example", list_examples(real=False))
def test_replay_does_not_reproduce_an_unreal_trajectory(example, backend):
    assert_replay_agrees(example, backend)
