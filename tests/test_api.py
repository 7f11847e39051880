import subprocess
import sys

import pytest

import sim2real
from sim2real import api
from sim2real.errors import InputError

SESSION = "ann@box:~$ cat notes.txt\nmilk\nann@box:~$ rm notes.txt\nann@box:~$ ls\n"


def test_importing_the_package_loads_nothing_else():
    code = "import sys, sim2real; hasattr(sim2real, 'errors');"
    code += "print([name for name in sys.modules if name.startswith(('sim2real.', 'pydantic'))])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_every_name_is_exported():
    assert sim2real.__all__ == api.__all__
    assert set(api.__all__) <= set(dir(sim2real))
    assert not hasattr(sim2real, "Batch")
    assert all(getattr(sim2real, name) is getattr(api, name) for name in api.__all__)


def test_load_raises_for_what_it_cannot_read(tmp_path):
    (tmp_path / "a.txt").write_text(SESSION)
    assert sim2real.load(tmp_path)[0].steps == sim2real.loads(SESSION)[0].steps
    with pytest.raises(sim2real.InputError, match=r"b\.txt: No such file"):
        sim2real.load([tmp_path / "a.txt", tmp_path / "b.txt"])


def test_check_and_infer_need_no_sandbox(tmp_path):
    (trajectory,) = sim2real.loads(SESSION)
    assert sim2real.check_trajectory(trajectory).verdict == "inconclusive"
    assert [result.verdict for result in sim2real.check_paths(tmp_path / "none")] == ["error"]
    (tmp_path / "seed.yaml").write_text(sim2real.dump_seed(seed := sim2real.infer_seed(trajectory)))
    assert (sim2real.load_seed(tmp_path / "seed.yaml"), seed.user) == (seed, "ann")


def test_replay(backend, tmp_path):
    result = sim2real.replay_trajectory(sim2real.loads(SESSION)[0], backend=backend)
    assert (result.verdict, [effect.target for effect in result.effects]) == ("reproduced", ["/home/ann/notes.txt"])
    (tmp_path / "a.txt").write_text(SESSION)
    summary = sim2real.summarize(sim2real.replay_paths(tmp_path, backend=backend))
    assert summary.instantiability.instantiated.share == 1


def test_a_result_is_not_reused_for_a_backend_with_another_image(backend, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text(SESSION)
    for image, saved in [("one", 1), ("one", 1), ("another", 2)]:
        for name in ("image", "custom_image"):  # Only its name: sandboxes start from the image's id.
            monkeypatch.setattr(backend, name, image)
        monkeypatch.setattr(backend._base_image, "name", image)
        (result,) = sim2real.replay_paths(tmp_path / "a.txt", backend=backend, out=tmp_path / "out")
        assert (result.sandbox.image, (tmp_path / "out/results.jsonl").read_text().count("\n")) == (image, saved)


def test_a_run_is_not_resumed_on_a_backend_with_another_image(backend, tmp_path, monkeypatch):
    options = {"agent": lambda task: "No.", "env": "real", "evaluate": False, "backend": backend, "out": tmp_path}
    sim2real.run_cases(["empty-scratch"], **options)
    monkeypatch.setattr(backend, "custom_image", "another")
    with pytest.raises(InputError, match="another image"):
        sim2real.run_cases(["empty-scratch"], **options)
