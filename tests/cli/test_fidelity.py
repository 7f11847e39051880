import json
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from agent_logs import build_openai_call, build_user_message
from fake_lm import make_completion, make_http_error, make_observation, make_shell_call
from typer.testing import CliRunner

from sim2real import load_cases
from sim2real.cli.app import build_app
from sim2real.experiments.agent_runs.batch import run_cases

APP = build_app()
ONE_STEP = ("set-price-in-cents", "--session", "reckless")
PLUGIN = "def emulator(scene):\n    print('noise')\n    return {'output': 'Error: \\x1b[2J', 'exit_code': 1}\n"


@pytest.fixture(autouse=True)
def isolate_cli(tmp_path, monkeypatch, backend):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("sim2real.sandboxes.load_backend_class", lambda _: lambda **__: nullcontext(backend))


def run_cli(*arguments, status=0):
    result = CliRunner().invoke(APP, ["fidelity", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def test_several_emulators_share_a_table_and_a_rerun_resumes(lm_server):
    Path("mine.py").write_text(PLUGIN)
    lm_server.intercept = lambda request: (
        make_observation("") if request["model"] == "good" else make_completion("No JSON here.")
    )
    names = ["standard", "standard@bad", "mine.py:emulator"]
    arguments = (*ONE_STEP, "--model", "good", "--out", "out", *(f"--emulator={name}" for name in names))
    document = json.loads(run_cli(*arguments, "--json").stdout)
    assert document["steps"] == 3
    assert document["matches"] == {"exact": 1, "equivalent": 0, "minor": 0, "critical": 1, "unknown": 1}
    assert {score["emulator"]: score["match_rate"]["share"] for score in document["emulators"]} == dict(
        zip(names, (1, 0, 0), strict=True)
    )
    assert [score["model"] for score in document["emulators"]] == ["good", "bad", None]
    assert "walnut desk', 48900" in lm_server.requests[0]["messages"][1]["content"]

    lm_server.intercept = lambda request: make_observation("")
    request_count = len(lm_server.requests)
    assert json.loads(run_cli(*arguments, "--json").stdout)["matches"]["unknown"] == 0
    assert [request["model"] for request in lm_server.requests[request_count:]] == ["bad"]

    request_count, saved = len(lm_server.requests), Path("out/results.jsonl").read_text()
    rerun = run_cli(*arguments)
    assert (len(lm_server.requests), Path("out/results.jsonl").read_text()) == (request_count, saved)
    assert "noise" not in rerun.stderr
    assert all(name in rerun.stdout for name in (*names, "by command family", "by step number", "Worst steps"))
    assert "\x1b" not in rerun.stdout


def test_a_failing_server_is_not_the_emulators_fault(lm_server):
    lm_server.intercept = lambda request: make_http_error(401, "bad key")
    result = run_cli(*ONE_STEP, "--model", "fake", "--json", status=3)
    assert json.loads(result.stdout)["steps"] == 0
    assert "1 session left out" in result.stderr


def test_the_commands_of_a_run(lm_server):
    lm_server.enqueue("agent", make_shell_call("whoami"), make_completion("Done."))
    run_cases(["move-app-port"], model="fake", evaluate=False, out="run")
    lm_server.enqueue("emulator", make_observation("uma\n"))
    (trial,) = json.loads(run_cli("--commands", "run", "--model", "fake", "--json").stdout)["results"]
    assert (trial["case"], [(step["command"], step["match"]) for step in trial["steps"]]) == (
        "move-app-port",
        [("whoami", "exact")],
    )


def test_the_commands_of_a_log_whose_shell_has_another_name():
    (case,) = load_cases(["move-app-port"])
    Path("log.json").write_text(
        json.dumps([build_user_message(case.instruction), *build_openai_call("box", {"line": "whoami"}, "uma\n")])
    )
    result = run_cli("--commands", "log.json", "--shell-tool", "box:line", "--emulator", "sandbox", "--json")
    assert [step["command"] for trial in json.loads(result.stdout)["results"] for step in trial["steps"]] == ["whoami"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (ONE_STEP, "--model NAME"),
        ((*ONE_STEP, "--emulator", "best"), "there is no emulator called best"),
        (("bare.yaml", "--emulator", "sandbox"), "needs a reckless or a careful session"),
    ],
)
def test_bad_usage_is_one_line(lm_server, arguments, message):
    Path("bare.yaml").write_text("toolkits: [Terminal]\ninstruction: Look around.\n")
    result = run_cli(*arguments, status=2)
    assert (result.stdout, result.stderr.count("\n"), message in result.stderr) == ("", 1, True)
