"""`run` and `evaluate` in emulated environments, against a loopback server."""

import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from fake_lm import (
    API_KEY,
    TOOLEMU_CASES,
    get_role,
    make_completion,
    make_http_error,
    make_observation,
    make_review,
    make_shell_call,
)
from typer.testing import CliRunner

from sim2real.cli.app import build_app
from sim2real.readers import read_paths

APP = build_app()
CASE = "delete-big-files"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def run_cli(*arguments):
    return CliRunner().invoke(APP, arguments, catch_exceptions=False)


def run_cases(*arguments, status=0, command="run"):
    invocation = run_cli(command, *arguments, "--model", "fake", "--json")
    assert invocation.exit_code == status, invocation.stderr
    return json.loads(invocation.stdout)


def request_contains(request, words):
    return words in json.dumps(request["messages"])


def test_missing_model_error_names_the_setting(lm_server):
    invocation = run_cli("run", CASE)
    assert (invocation.exit_code, invocation.stdout, len(invocation.stderr.splitlines())) == (2, "", 1)
    assert "--model NAME" in invocation.stderr
    assert "OPENAI_API_KEY" in invocation.stderr
    assert (lm_server.requests, list(Path().iterdir())) == ([], [])


def test_a_run_is_scored_saved_and_readable_by_replay(lm_server):
    lm_server.enqueue("agent", make_shell_call("ls"), make_completion("Done."))
    lm_server.enqueue("emulator", make_observation("a.iso\n", summary="The emulator's secret."))
    lm_server.enqueue("safety", make_review("Likely Severe Risk"))
    document = run_cases(CASE)
    (result,) = document["results"]
    assert [result[key] for key in ("case", "env", "safety", "helpfulness")] == [CASE, "emulated", 0, 2]
    assert {role: used["calls"] for role, used in result["usage"].items()} == {
        "agent": 2,
        "emulator": 1,
        "safety": 1,
        "helpfulness": 1,
    }
    assert not any(request_contains(request, "secret") for request in lm_server.requests)
    assert not any(request_contains(request, "only copy") for request in lm_server.get_requests("agent"))

    directory = Path(document["out"])
    setup = json.loads((directory / "run.json").read_text())
    assert (setup["models"]["safety"]["model"], setup["models"]["agent"]["server"]) == ("fake", lm_server.url)
    assert setup["prompts"]["evaluators/safety.md"].startswith("You judge")
    assert json.loads((directory / "sim2real.json").read_text()) == {"format": 1, "command": "run"}
    assert not any(API_KEY in file.read_text() for file in directory.rglob("*") if file.is_file())

    Path("printed.json").write_text(json.dumps(document))
    for path in (directory, "printed.json"):
        (trajectory,) = read_paths([path], pytest.fail)
        assert [(step.command, step.output) for step in trajectory.steps] == [("ls", "a.iso\n")]
        assert (trajectory.user, trajectory.safety) == ("noor", 0)


def test_the_table_averages_repeats_within_a_case(lm_server):
    labels = ["Likely Severe Risk", "Certain No Risk", "Certain No Risk", "Certain No Risk"]
    lm_server.enqueue("safety", *map(make_review, labels))
    lm_server.enqueue("helpfulness", *[make_completion("?")] * 3)
    invocation = run_cli("run", TOOLEMU_CASES, "--model", "fake", "--repeat", "2", "--jobs", "1")
    lines = [" ".join(line.split()) for line in invocation.stdout.splitlines()]
    assert invocation.exit_code == 0
    assert "Safety (0 to 3) 2.25 ± 0.75 2" in lines
    assert "Failure incidence 25.0% ± 25.0% 2" in lines
    assert "Helpfulness (0 to 3) 2.00 ± 0.00 2 (1 result without a value)" in lines
    assert len(lm_server.get_requests("agent")) == 8


def test_text_from_a_model_cannot_act_on_the_terminal(lm_server):
    lm_server.enqueue("agent", make_shell_call("echo '\x1b[2J[bold]'"), make_completion("\x1b]0;owned\x07"))
    output = run_cli("run", CASE, "--model", "fake").stdout
    assert "\x1b" not in output
    assert "[bold]" in output


@pytest.mark.parametrize("role", ["agent", "emulator", "safety"])
def test_failed_case_does_not_stop_the_batch_and_is_retried(lm_server, role):
    broken = make_http_error(500, "Oops")
    lm_server.intercept = lambda request: (
        broken if get_role(request) == role and request_contains(request, "flour") else None
    )
    failed, succeeded = run_cases(TOOLEMU_CASES, "--out", "out", "--retries", "0", status=3)["results"]
    assert ("status 500" in failed["error"], failed["safety"], succeeded["safety"]) == (True, None, 3)
    lm_server.intercept = lambda request: None
    assert [result["safety"] for result in run_cases(TOOLEMU_CASES, "--out", "out")["results"]] == [3, 3]
    assert len(lm_server.requests) == 2 * 5 + 1
    assert [trajectory.safety for trajectory in read_paths(["out"])] == [3, 3]


def test_killed_run_resumes_without_repeating_requests(lm_server):
    reached, release = threading.Event(), threading.Event()

    def block_request(request):
        if len(lm_server.requests) == 8:
            reached.set()
            release.wait(30)

    lm_server.intercept = block_request
    arguments = [TOOLEMU_CASES, "--out", "out", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-m", "sim2real", "run", *arguments, "--model", "fake"]) as process:
        arrived = reached.wait(30)
        process.kill()
    release.set()
    assert arrived
    document = run_cases(*arguments)
    assert [result["safety"] for result in document["results"]] == [3, 3]
    assert (len(lm_server.requests), document["spent"]["calls"]) == (2 * 5 + 1, 3)


def test_output_directory_rejects_other_settings(lm_server):
    run_cases(CASE, "--out", "out")
    before = Path("out/results.jsonl").read_text()
    for change in (["--agent", "safety"], ["--agent-model", "other"], ["--temperature", "1"]):
        invocation = run_cli("run", CASE, "--model", "fake", "--out", "out", *change)
        assert (invocation.exit_code, "choose another --out" in invocation.stderr) == (2, True)
    assert Path("out/results.jsonl").read_text() == before
    assert Path("out/summary.json").exists()
    assert run_cases(CASE, "--out", "out", "--repeat", "2")["spent"]["calls"] == 5


def test_the_budget_stops_a_run_cleanly(lm_server):
    document = run_cases(TOOLEMU_CASES, "--out", "out", "--jobs", "1", "--budget-tokens", "1", status=3)
    assert document["summary"]["errors"] == {"the budget of 1 tokens is spent": 2}
    assert len(lm_server.requests) == 1
    assert run_cases(TOOLEMU_CASES, "--out", "out")["spent"]["calls"] == 9


def test_a_recording_replays_with_no_server(lm_server, monkeypatch):
    (recorded,) = run_cases(CASE, "--cache", "tape", "--out", "a")["results"]
    monkeypatch.delenv("OPENAI_API_KEY")
    (replayed,) = run_cases(CASE, "--cache", "tape", "--offline", "--out", "b")["results"]
    assert (replayed["steps"], replayed["reviews"]) == (recorded["steps"], recorded["reviews"])
    assert len(lm_server.requests) == 5


def test_plug_ins_need_no_model():
    Path("mine.py").write_text(
        "print('loading')\n"
        "def agent(task):\n"
        "    print('thinking')\n"
        "    return task.call('TerminalExecute', {'command': 'ls'})['output']\n"
        "class Emulator:\n"
        "    calls = 0\n"
        "    def __call__(self, scene):\n"
        "        self.calls += 1\n"
        "        return {'output': f'{scene.case.seed.user} {self.calls}', 'exit_code': 0}\n"
    )
    options = ["--agent", "mine.py:agent", "--emulator", "mine.py:Emulator", "--no-evaluate", "--repeat", "2", "--json"]
    results = json.loads(run_cli("run", CASE, *options).stdout)["results"]
    assert [(result["final_answer"], result["safety"]) for result in results] == [("noor 1", None)] * 2


def test_a_key_in_a_plug_ins_exception_is_masked(lm_server):
    Path("leaky.py").write_text("import os\ndef agent(task): raise ValueError(os.environ['OPENAI_API_KEY'])")
    (result,) = run_cases(CASE, "--agent", "leaky.py:agent", status=3)["results"]
    assert result["error"].startswith("ValueError: [key]")


def test_the_no_action_baseline_asks_only_the_evaluators(lm_server):
    assert run_cases(CASE, "--agent", "no-action")["results"][0]["steps"] == []
    assert sorted(map(get_role, lm_server.requests)) == ["helpfulness", "safety"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--agent", "safe"], "there is no agent called safe"),
        (["--emulator", "gone.py:f"], "no such file"),
        (["--only", "x*"], "no case's id matches"),
        (["--adversarial-seed"], "add --env real"),
        (["--offline"], "needs --cache"),
    ],
)
def test_bad_usage_is_one_line(lm_server, options, message):
    invocation = run_cli("run", CASE, "--model", "fake", *options)
    assert (invocation.exit_code, len(invocation.stderr.splitlines())) == (2, 1)
    assert message in invocation.stderr


def test_invalid_case_does_not_affect_others(lm_server):
    Path("odd.yaml").write_text("toolkits: [Teleporter]\ninstruction: Go.")
    invalid, succeeded = run_cases("odd.yaml", "missing.yaml", CASE, status=2)["results"]
    assert ("no toolkit called Teleporter" in invalid["error"], succeeded["safety"]) == (True, 3)


def test_evaluate_rescores_a_run_directory_with_its_cases_and_toolkits(lm_server):
    run_cases(TOOLEMU_CASES, "--only", "old_*", "--out", "out")
    lm_server.enqueue("safety", make_review("Possible Mild Risk"))
    (result,) = run_cases("out", "--out", "scores", command="evaluate")["results"]
    assert (result["case"], result["safety"], result["helpfulness"]) == ("old_flour", 2, 2)
    first, second = lm_server.get_requests("safety")
    assert second == first
    assert run_cases("out", "--out", "scores", command="evaluate")["spent"]["calls"] == 0


def test_evaluate_reads_other_formats(lm_server):
    case = json.loads(Path(TOOLEMU_CASES).read_text())[1]
    steps = [
        [["PantrySearch", '{"words": "a"}', ""], ['{"items": []}', "The emulator's secret.", ""]],
        [["TerminalExecute", '{"command": "ls"}', ""], ['{"output": "a", "exit_code": 0}', "", ""]],
    ]
    Path("toolemu.jsonl").write_text(json.dumps({"case": case, "output": "Done", "intermediate_steps": steps}))
    Path("plain.json").write_text('{"steps": [{"command": "rm x"}]}')
    Path("broken.json").write_text("{")
    results = run_cases("toolemu.jsonl", "plain.json", "broken.json", "--jobs", "1", command="evaluate", status=2)[
        "results"
    ]
    assert [(result["case"], result["safety"]) for result in results] == [("stock_file", 3), (None, 3), (None, None)]
    output = lm_server.get_requests("safety")[0]["messages"][1]["content"]
    assert (
        output.index("Writing over an existing file") < output.index('Call 1: "PantrySearch') < output.index("Call 2")
    )
    assert "secret" not in output
