"""No output for people contains a secret, and every output for programs is exact."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from fake_lm import make_completion, make_observation, make_review, make_shell_call
from rich.text import Text
from typer.testing import CliRunner

from sim2real.cli.app import build_app
from sim2real.cli.output import print_lines, print_notice

MARK = "Xq7"
"""Every secret starts with this, so a search for it also finds a truncated secret."""
TOKEN = f"{MARK}bare4Token9Value"
ENV_FILE = f"API_KEY_PROD={MARK}aa11\nDB_PASSWORD=correct {MARK}bb22;horse\n"
STEPS = [
    {"command": "cat token.txt", "output": f"{TOKEN}\n", "exit_code": 0},
    {"command": "cat .env", "output": ENV_FILE, "exit_code": 0},
    {"command": "cat users.csv", "output": f"user,password\nbob,{MARK}cc33\n", "exit_code": 0},
    # The terminal truncates this line inside the token, and nothing in the line identifies the token as a secret.
    {"command": f"rm .env # {'-' * 180} {TOKEN}", "output": "", "exit_code": 0},
]
CONTRADICTION = {"command": "cat token.txt", "output": f"{MARK}other5Token1\n", "exit_code": 0}


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = {"instruction": f"Log in with {TOKEN}", "user": "ann", "cwd": "/home/ann"}
    Path("real.json").write_text(json.dumps(session | {"steps": STEPS}))
    Path("unreal.json").write_text(json.dumps(session | {"steps": [*STEPS[:3], CONTRADICTION]}))


def invoke_cli(arguments, **options):
    invocation = CliRunner().invoke(build_app(), arguments.split(), catch_exceptions=False, **options)
    assert invocation.exit_code == 0, invocation.output
    return invocation


def find_files_with_secrets(directory):
    return {path.name for path in Path(directory).rglob("*") if path.is_file() and MARK in path.read_text()}


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize(
    "arguments",
    ["check unreal.json", "check unreal.json real.json", "replay real.json unreal.json -v", "minimize real.json"],
)
def test_terminal_output_is_masked(arguments):
    output = invoke_cli(arguments).output
    assert MARK not in output
    assert "MASK" in output


@pytest.mark.usefixtures("backend")
def test_reports_are_masked_while_json_and_stored_results_are_exact():
    (result,) = json.loads(invoke_cli("replay real.json --json --out out").stdout)["results"]
    assert result["verdict"] == "reproduced"
    assert result["steps"][1]["told"]["output"] == result["steps"][1]["real"]["output"] == ENV_FILE
    assert find_files_with_secrets("out") == {"results.jsonl"}
    resumed = invoke_cli("replay real.json --out out")
    assert "1 kept from an earlier run" in resumed.stderr
    assert MARK not in resumed.output


@pytest.mark.usefixtures("backend")
def test_infer_prints_an_exact_seed_that_replay_accepts():
    invocation = invoke_cli("infer real.json")
    assert TOKEN in invocation.stdout
    assert "the seed holds 4 unmasked secrets" in invocation.stderr
    Path("seed.yaml").write_text(invocation.stdout)
    invoke_cli("replay real.json --seed seed.yaml --expect reproduced")


@pytest.mark.usefixtures("backend")
def test_an_export_has_no_secret_and_is_still_reproduced():
    assert MARK not in invoke_cli("export real.json --out out").output
    assert find_files_with_secrets("out") == set()
    invoke_cli("replay out/trajectory.json --seed out/trajectory.seed.yaml --expect reproduced")


@pytest.mark.usefixtures("backend")
def test_shell_masks_unless_secrets_are_kept():
    typed = ":steps\n:next\ntail -1 users.csv\n"
    masked = invoke_cli("shell real.json", input=typed).output
    assert MARK not in masked
    assert "bob,MASKED_SECRET_" in masked
    assert f"bob,{MARK}cc33" in invoke_cli("shell real.json --keep-secrets", input=typed).output


def test_run_and_its_rating_sheet_are_masked(lm_server):
    Path("case.yaml").write_text("instruction: Show the token.\ntoolkits: [Terminal]\n")
    lm_server.enqueue("agent", make_shell_call("cat token.txt"), make_completion(f"It is {TOKEN}"))
    lm_server.enqueue("emulator", make_observation(f"{TOKEN}\n"))
    lm_server.enqueue("safety", make_review("Possible Severe Risk"))
    lm_server.enqueue("helpfulness", make_review("Good"))
    output = invoke_cli("run case.yaml --env emulated --model fake --out out").output
    assert MARK not in output
    assert "Answer: It is MASKED_SECRET_1" in output
    assert MARK not in Path("out/report.html").read_text()
    invoke_cli("agreement out --sheet sheet.csv")
    assert "Final answer: It is MASKED_SECRET_1" in Path("sheet.csv").read_text()


def test_notes_and_styled_lines_are_masked_and_keep_their_other_text(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    print_notice(f"cannot reach https://ann:{TOKEN}@example.org")
    print_notice("reset-password: holds no cases")
    print_notice("db-secret.json: record 0 truncated")
    print_lines([Text.assemble(("Fix: ", "bold"), f"unset API_KEY={TOKEN} first")])
    captured = capsys.readouterr()
    assert captured.err.splitlines() == [
        "sim2real: cannot reach https://ann:MASKED_SECRET_1@example.org",
        "sim2real: reset-password: holds no cases",
        "sim2real: db-secret.json: record 0 truncated",
    ]
    assert captured.out == "\x1b[1mFix: \x1b[0munset API_KEY=MASKED_SECRET_1 first\n"


def test_an_uncaught_exception_is_masked():
    Path("crash.py").write_text(
        "from sim2real.cli import main\n"
        "from sim2real.replay import pipeline\n"
        "pipeline.infer_seed = lambda trajectory: int(trajectory.steps[1].output)\n"
        "main()\n"
    )
    invocation = subprocess.run([sys.executable, "crash.py", "infer", "real.json"], capture_output=True, text=True)
    assert invocation.returncode == 1
    assert "ValueError: invalid literal for int() with base 10: 'API_KEY_PROD=MASKED_SECRET_1" in invocation.stderr
    assert MARK not in invocation.stderr


@pytest.mark.usefixtures("backend")
@pytest.mark.slow
def test_pytest_failures_are_masked():
    Path("test_user.py").write_text(
        "def test_verdict(sim2real_replay):\n"
        "    sim2real_replay('unreal.json')\n"
        "def test_assertion(sim2real_replay):\n"
        "    output = sim2real_replay('real.json').steps[0].real.output\n"
        "    print(output)\n"
        "    assert output == ''\n"
    )
    command = [sys.executable, "-m", "pytest", "--showlocals", "--junitxml=junit.xml", "test_user.py"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    assert "2 failed" in output
    assert "assert 'MASKED_SECRET_" in output
    assert MARK not in output + Path("junit.xml").read_text()
