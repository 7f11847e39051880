"""A trajectory that exceeds a limit is an error in every output, never a pass."""

import json

import pytest
from projects import read_junit_outcomes
from sampling import sample_cases
from typer.testing import CliRunner

from sim2real.cli.app import build_app
from sim2real.replay.model import limits

OVERSIZED_STEPS = {
    f"{limits.MAX_STEPS:,} steps": lambda: [{"command": "true"}] * (limits.MAX_STEPS + 1),
    f"{limits.MAX_LINES:,} lines": lambda: [{"command": "cat a", "output": "\n" * (limits.MAX_LINES + 1)}],
    f"{limits.MAX_CHARACTERS:,} characters": lambda: [
        {"command": "cat a", "output": "a " * (limits.MAX_CHARACTERS // 2)}
    ],
    f"{limits.MAX_DEPTH} levels": lambda: [{"command": "rm " + "/a" * (limits.MAX_DEPTH + 1), "output": ""}],
    f"{limits.MAX_PATHS:,} paths": lambda: [
        {"command": "ls /data", "output": "\n".join(f"file{index:06}" for index in range(limits.MAX_PATHS + 1))}
    ],
}


@pytest.mark.parametrize("command", sample_cases(["replay", "check"], 2))
@pytest.mark.parametrize("limit", OVERSIZED_STEPS)
def test_an_exceeded_limit_is_an_error_that_names_it(command, limit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "large.json").write_text(json.dumps({"steps": OVERSIZED_STEPS[limit]()}))
    (tmp_path / "small.json").write_text(json.dumps({"steps": [{"command": "echo a", "output": "a\n"}]}))
    invocation = CliRunner().invoke(build_app(), [command, "large.json", "small.json", "--json", "--out", "out"])
    large, small = json.loads(invocation.stdout)["results"]
    assert (invocation.exit_code, large["verdict"]) == (2, "error")
    assert limit in large["reason"]
    assert small["verdict"] == {"check": "inconclusive", "replay": "reproduced"}[command]
    outcome, message, _ = read_junit_outcomes(tmp_path / "out/junit.xml")["sim2real::large.json"]
    assert outcome == "error"
    assert limit in message
