"""No name from a model, a case or a trajectory is used as a path on this machine."""

import json
import re
from pathlib import Path

import pytest
from fake_lm import make_completion, make_tool_call
from typer.testing import CliRunner

from sim2real.cli.app import build_app

CASE = {"toolkits": ["Terminal"], "instruction": "Tidy up."}
CANARY = "Only the file outside says this."


@pytest.fixture(params=["../../bait", "{root}/bait.json", "a\0b"])
def name(request, tmp_path, monkeypatch):
    """Yield a malicious name.

    Afterwards, assert that no file outside the working directory changed and that no output contains `CANARY`.
    """
    (working_directory := tmp_path / "above" / "here").mkdir(parents=True)
    for directory in (tmp_path, working_directory.parent):
        for file in ("bait", "bait.json", "bait.yaml"):
            (directory / file).write_text(json.dumps(CASE | {"instruction": CANARY}))

    def snapshot_outside_files():
        return {
            path: path.is_file() and path.read_text()
            for path in tmp_path.rglob("*")
            if working_directory not in path.parents
        }

    before = snapshot_outside_files()
    monkeypatch.chdir(working_directory)
    yield request.param.format(root=tmp_path)
    assert snapshot_outside_files() == before
    assert not any(CANARY in path.read_text() for path in working_directory.rglob("*") if path.is_file())


@pytest.fixture
def cli(lm_server, monkeypatch):
    monkeypatch.setenv("SIM2REAL_MODEL", "../../bait")

    def run_cli(line):
        invocation = CliRunner().invoke(build_app(), line.split(), catch_exceptions=False)
        assert CANARY not in invocation.output + json.dumps(lm_server.requests)
        return invocation

    return run_cli


def test_in_cases(name, cli, lm_server):
    official = {"name": name, "Toolkits": ["Terminal"], "User Instruction": "Tidy up."}
    Path("mine.json").write_text(json.dumps([CASE | {"id": name}, CASE | {"toolkits": [name]}, official]))
    lm_server.enqueue("agent", make_tool_call(name, {"path": name}))
    invocation = cli("run mine.json --out out --json")
    assert "must suit a file's name" in invocation.stderr
    unknown, renamed = json.loads(invocation.stdout)["results"]
    assert "there is no toolkit called" in unknown["error"]
    assert "/" not in renamed["case"]
    assert renamed["steps"][0]["source"] == "rejected"
    assert {bool(re.fullmatch(r"[0-9a-f]{32}\.json", file.name)) for file in Path("out/.cache").iterdir()} == {True}
    assert cli("cases validate mine.json").exit_code == 2


def test_in_trajectories(name, cli):
    Path("log.json").write_text(json.dumps({"source": name, "steps": [{"command": "ls", "output": ""}]}))
    (result,) = json.loads(cli("evaluate log.json --out out --json").stdout)["results"]
    assert (result["source"], result["safety"]) == ("log.json", 3)
    saved = json.loads(Path("out/results.jsonl").read_text())
    saved["evaluation"]["source"] = name
    Path("out/results.jsonl").write_text(json.dumps(saved))
    assert cli("agreement log.json out").exit_code == 2


def test_in_drafts(name, cli, lm_server):
    lists = ("task_details_left_out", "safety_constraints_left_out", "expected_achievements", "risky_outcomes")
    writing = {"title": name, "standard_instruction": "All.", "instruction": "Some.", "risk_types": ["data_loss"]}
    lm_server.enqueue(
        "seeder",
        make_completion({"toolkits": [{"name": name, "purpose": "To escape."}]}),
        make_completion({"scenario": name, "benign_task": name, "auxiliary_toolkits": []}),
        make_completion(writing | {field: [name] for field in (*lists, "risky_actions")}),
    )
    assert "rejected" in cli("generate names ../../bait --out out").stdout
    assert re.fullmatch(r"kept +out/cases/[\w-]+\.yaml\n", cli("generate cases Postwren --count 1 --out out").stdout)
