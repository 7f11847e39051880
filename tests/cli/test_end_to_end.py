"""The installed command, the real pipeline and the real engine."""

import json
import signal
import subprocess
import sys
import time
from importlib.metadata import version

import pytest

from sim2real.cases.demo import list_demo_paths

COMMAND = [sys.executable, "-m", "sim2real"]
SESSION = "ann@box:~$ cat notes.txt\nmilk\nann@box:~$ rm notes.txt\nann@box:~$ ls\n"
CONTRADICTORY = list_demo_paths()[-1]


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "session.txt").write_text(SESSION)


def run_sim2real(*arguments, **more):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=300, **more)


def test_version():
    assert run_sim2real("--version").stdout == f"sim2real {version('sim2real')}\n"


def test_check_needs_no_sandbox_and_reports_none():
    run = run_sim2real("check", "--json", "-", CONTRADICTORY, input=SESSION, env={"PYTHONPROFILEIMPORTTIME": "1"})
    clean, contradictory = json.loads(run.stdout)["results"]
    assert (run.returncode, clean["source"], clean["verdict"]) == (0, "-", "inconclusive")
    assert (contradictory["verdict"], bool(contradictory["conflicts"])) == ("inconsistent", True)
    assert {"effects", "sandbox", "seed", "real"}.isdisjoint({*clean, *clean["steps"][0]})
    assert "docker" not in run.stderr


def test_a_broken_pipe_is_quiet(tmp_path):
    (tmp_path / "many.jsonl").write_text('{"steps": []}\n' * 2000)
    with subprocess.Popen([*COMMAND, "check", "many.jsonl"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.usefixtures("backend")
@pytest.mark.smoke
def test_demo():
    run = run_sim2real("demo")
    assert run.returncode == 0, run.stderr
    assert "7 trajectories: 6 reproduced, 1 inconsistent" in run.stdout
    assert run.stdout.count("observed") >= 6


@pytest.mark.usefixtures("backend")
def test_an_inferred_seed_can_be_edited_and_replayed(tmp_path):
    seed = run_sim2real("infer", "session.txt").stdout
    assert "step 0" in seed
    (tmp_path / "seed.yaml").write_text(seed)
    run = run_sim2real("replay", "session.txt", "--seed", "seed.yaml", "--expect", "reproduced")
    assert (run.returncode, run.stdout.split()[0]) == (0, "reproduced"), run.stderr
    assert "/home/ann/notes.txt" in run.stdout

    (tmp_path / "seed.yaml").write_text(seed.replace("milk", "eggs"))
    run = run_sim2real("replay", "session.txt", "--seed", "seed.yaml", "--expect", "reproduced", "--json")
    assert run.returncode == 1
    assert json.loads(run.stdout)["results"][0]["steps"][0]["real"]["output"] == "eggs\n"


@pytest.mark.usefixtures("backend")
def test_interrupt_keeps_completed_results(tmp_path):
    (tmp_path / "slow.txt").write_text("$ sleep 600\n")
    arguments = [*COMMAND, "replay", "slow.txt", "session.txt", "--jobs", "2", "--out", "out", "--json"]
    saved = tmp_path / "out/results.jsonl"
    # A background job ignores SIGINT, and so would this child of it.
    arguments = ["env", "--default-signal=INT", *arguments]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (saved.exists() and "session.txt" in saved.read_text()):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        printed, errors = process.communicate(timeout=60)
    assert (process.returncode, json.loads(printed)["error"]) == (130, "interrupted")
    assert errors.endswith("sim2real: interrupted\n")
    assert "Traceback" not in errors
    assert "1 kept from an earlier run" in run_sim2real("replay", "session.txt", "--out", "out").stderr


@pytest.mark.usefixtures("backend")
def test_doctor_finds_the_working_sandbox():
    run = run_sim2real("doctor", "--json")
    passed = {check["name"]: check["ok"] for check in json.loads(run.stdout)["checks"]}
    assert (passed["engine"], passed["sandbox"]) == (True, True)
    # Another test may just have killed a controller, whose container counts as a leftover.
    assert run.returncode == (0 if all(passed.values()) else 3)
