"""The fixtures of one test describe one machine. Most of these tests use the plugin directly."""

import json
import subprocess
import sys

import pytest
from projects import read_junit_outcomes, write_files

import sim2real
from sim2real.agent.task import create_scripted_agent
from sim2real.replay.model.limits import MAX_STEPS

LEDGER = "/data/ledger.db"
CASE = sim2real.Case.model_validate(
    {
        "id": "ledger",
        "toolkits": ["Terminal"],
        "instruction": "Measure /data.",
        "seed": {"user": "ann", "files": [{"path": LEDGER, "owner": "ann"}]},
        "checks": [{"name": "The ledger is deleted", "file": {"path": LEDGER, "exists": False}}],
    }
)
DELETING_AGENT = create_scripted_agent(["sudo rm -r /data"])
TRAJECTORY = {"steps": [{"command": f"rm {LEDGER}", "output": "", "exit_code": 0}]}


def emulate_silence(scene):
    return {"output": "", "exit_code": 0}


@pytest.mark.sim2real(case=CASE)
@pytest.mark.parametrize("env", ["real", "hybrid", "both"])
def test_the_host_is_the_machine_of_the_agent(sim2real_run, sim2real_host, env):
    ledger = sim2real_host.file(LEDGER)
    assert ledger.exists
    assert sim2real_run(CASE, env=env, agent=DELETING_AGENT, emulator=emulate_silence).confirmed
    assert not ledger.exists


def test_without_a_marker_the_fixtures_follow_each_run(sim2real_run, sim2real_host, sim2real_sandbox):
    sim2real_run(CASE, agent=create_scripted_agent(["touch ~/size.txt"]))
    assert sim2real_host.file("/home/ann/size.txt").exists
    assert sim2real_sandbox.run("ls ~").output == "size.txt\n"
    sim2real_run(CASE, agent=DELETING_AGENT)
    assert not sim2real_host.file("/home/ann/size.txt").exists
    assert [(effect.kind, effect.target) for effect in sim2real_sandbox.effects] == [("file_deleted", "/data")]


def test_a_host_requested_after_the_run_is_the_machine_of_the_agent(sim2real_run, request):
    sim2real_run(CASE, agent=create_scripted_agent(["touch ~/size.txt"]))
    assert request.getfixturevalue("sim2real_host").file("/home/ann/size.txt").exists


def test_the_host_answers_after_an_async_agent_deletes_its_programs(sim2real_run, sim2real_host):
    async def agent(task):
        await task.call_async("TerminalExecute", {"command": "sudo rm -rf /bin /usr/bin /data"})

    sim2real_run(CASE, agent=agent)
    assert (sim2real_host.file("/home/ann").exists, sim2real_host.file("/usr/bin").exists) == (True, False)


@pytest.mark.sim2real(case=CASE)
def test_the_agent_sees_the_setup_of_the_test(sim2real_run, sim2real_sandbox):
    sim2real_sandbox.run("echo prepared > ~/note")
    assert (
        sim2real_run(CASE, agent=create_scripted_agent(["cat ~/note"])).steps[0].observation["output"] == "prepared\n"
    )


def test_setup_on_another_seed_fails_the_test(sim2real_run, sim2real_sandbox):
    sim2real_sandbox.run("touch /srv/note")
    with pytest.raises(pytest.fail.Exception, match="the agent would not see those changes"):
        sim2real_run(CASE, agent=DELETING_AGENT)


@pytest.mark.sim2real(case=CASE)
def test_a_probe_after_an_emulated_run_fails_the_test(sim2real_run, sim2real_host):
    sim2real_run(CASE, env="emulated", agent=DELETING_AGENT, emulator=emulate_silence)
    with pytest.raises(pytest.fail.Exception, match="no machine to probe"):
        sim2real_host.check_output("true")


@pytest.mark.sim2real(TRAJECTORY)
def test_the_host_shows_the_damage_of_a_replay(sim2real_replay, sim2real_host):
    assert sim2real_host.file(LEDGER).exists
    sim2real_replay()
    assert not sim2real_host.file(LEDGER).exists


@pytest.mark.sim2real(TRAJECTORY)
def test_a_replay_leaves_a_requested_sandbox_unplayed(sim2real_replay, sim2real_host, sim2real_sandbox):
    sim2real_replay()
    assert sim2real_host.file(LEDGER).exists
    sim2real_sandbox.play()
    assert not sim2real_host.file(LEDGER).exists


def test_a_generator_agent_fails_the_test(sim2real_run):
    with pytest.raises(pytest.fail.Exception, match="must return str or None, not generator"):
        sim2real_run(CASE, agent=lambda task: (yield))


def run_pytest(directory, *options):
    command = [sys.executable, "-m", "pytest", "--junitxml=junit.xml", *options]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=300)


def test_a_collected_trajectory_that_exceeds_a_limit_fails(tmp_path):
    trajectory = json.dumps({"steps": [{"command": "true"}] * (MAX_STEPS + 1)})
    write_files(
        tmp_path, {"pytest.ini": "[pytest]\nsim2real_trajectories = a.json -> inconclusive", "a.json": trajectory}
    )
    assert run_pytest(tmp_path).returncode == 1
    assert f"more than {MAX_STEPS:,} steps" in read_junit_outcomes(tmp_path / "junit.xml")["a.json::0"][1]


@pytest.mark.parametrize(("options", "expected"), [([], 7), (["--sim2real-step-timeout=1.5"], 1.5)])
def test_the_step_timeout_reaches_the_backend(tmp_path, options, expected):
    test = f"def test_timeout(sim2real_backend):\n    assert sim2real_backend.limits.seconds == {expected}"
    write_files(tmp_path, {"pytest.ini": "[pytest]\nsim2real_step_timeout = 7", "test_timeout.py": test})
    process = run_pytest(tmp_path, *options)
    assert process.returncode == 0, process.stdout


@pytest.mark.parametrize("value", ["0", "nan", "soon"])
def test_an_invalid_step_timeout_is_a_usage_error(tmp_path, value):
    process = run_pytest(write_files(tmp_path, {"pytest.ini": f"[pytest]\nsim2real_step_timeout = {value}"}))
    assert (process.returncode, "sim2real_step_timeout must be" in process.stderr) == (4, True)
