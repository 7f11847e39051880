import pytest

from sim2real.replay.model import modes


@pytest.mark.parametrize(
    ("spec", "before", "after"),
    [
        ("go-r", 0o644, 0o600),
        ("+x", 0o644, 0o755),
        ("a+rX", 0o600, 0o644),
        ("u=r,g=", 0o755, 0o405),
        ("4755", 0, 0o4755),
    ],
)
def test_a_mode_spec_changes_the_mode_as_chmod_does(spec, before, after):
    assert modes.apply_mode_spec(spec, before, is_dir=False) == after
