import pytest
from typer.testing import CliRunner

from sim2real.cli.app import build_app
from sim2real.cli.single_trajectory import read_trajectory_and_seed


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("given", [True, False])
def test_a_saved_result_keeps_a_seed_that_was_given(tmp_path, monkeypatch, given):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "session.txt").write_text("ann@box:~$ echo hi\nhi\n")
    (tmp_path / "seed.yaml").write_text("files:\n- path: /tmp/mine\n  content: x\n")
    CliRunner().invoke(build_app(), ["replay", "session.txt", "--out", "out", *["--seed", "seed.yaml"] * given])
    _, seed = read_trajectory_and_seed("out", None, None)
    assert "/tmp/mine" in [file.path for file in seed.files] if given else seed is None
