"""Exit statuses and output, with scripted verdicts. `test_end_to_end.py` uses the real pipeline."""

import json
import subprocess
import sys
from typing import get_args

import pytest
from typer.testing import CliRunner

from sim2real.cli import options
from sim2real.cli.app import build_app
from sim2real.cli.commands import replay
from sim2real.errors import SandboxError
from sim2real.execution.task import ReplayTask
from sim2real.schema.result import Result, Verdict
from sim2real.schema.seed import Seed


def replay_with_scripted_verdict(trajectory):
    verdict_name = trajectory.steps[0].command
    if error := {"down": SandboxError("no engine: start one"), "stop": KeyboardInterrupt()}.get(verdict_name):
        raise error
    return Result(
        source="", index=0, verdict=verdict_name, impact="confirmed", reason="[red]why", seed=Seed(user="ann")
    )


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        replay,
        "build_replay_task",
        lambda *_, **__: ReplayTask("replay", "", lambda stack: replay_with_scripted_verdict),
    )
    for verdict_name in (*get_args(Verdict), "down", "stop"):
        (tmp_path / verdict_name).write_text(json.dumps({"steps": [{"command": verdict_name}]}))
    return lambda line, **more: CliRunner().invoke(build_app(), line.split(), catch_exceptions=False, **more)


@pytest.mark.parametrize(
    ("arguments", "status", "verdicts"),
    [
        ("reproduced diverged", 0, "reproduced diverged"),
        ("reproduced --expect reproduced", 0, "reproduced"),
        ("reproduced diverged --expect reproduced", 1, "reproduced diverged"),
        ("reproduced diverged --expect reproduced --expect diverged", 0, "reproduced diverged"),
        ("missing diverged --expect reproduced", 2, "error diverged"),
        ("missing error reproduced", 3, "error error reproduced"),
        ("reproduced down diverged -j 1", 3, "reproduced"),
        ("reproduced stop diverged -j 1", 130, "reproduced"),
    ],
)
def test_exit_status_and_one_json_document(cli, arguments, status, verdicts):
    run = cli(f"replay --json {arguments}")
    document = json.loads(run.stdout)
    assert run.exit_code == status
    assert [result["verdict"] for result in document["results"]] == verdicts.split()
    assert document["summary"]["total"] == len(document["results"])
    assert ("error" in document) == ("-j" in arguments)


def test_the_seed_is_saved_but_not_printed_and_results_replay_again(cli, tmp_path):
    printed = cli("replay ./diverged --json --out out").stdout
    (result,) = json.loads(printed)["results"]
    assert (result["source"], "seed" in result) == ("./diverged", False)
    assert json.loads((tmp_path / "out/results.jsonl").read_text())["seed"] == {"user": "ann"}
    assert cli("replay ./diverged --json --out out").stdout == printed
    assert (
        cli("replay - --expect diverged", input=printed).exit_code == cli("replay out --expect diverged").exit_code == 0
    )


def test_a_batch_is_one_line_each_and_a_summary(cli):
    lines = cli("replay reproduced diverged").stdout.splitlines()
    assert [line.split(maxsplit=3) for line in lines[:2]] == [
        [v, "confirmed", v, "[red]why (0 of 1 step judged)"] for v in ("reproduced", "diverged")
    ]
    assert any("reproduced and confirmed 1/2   50%  (95% interval 9% to 91%)" in line for line in lines)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("replay missing", "missing: No such file or directory"),
        ("check empty", "empty: the file is empty"),
        ("infer missing", "missing: No such file or directory"),
        ("infer two", "two: holds 2 records; choose one with --index 0 to 1"),
        ("infer two --index 2", "two: there is no record 2; the last is 1"),
        ("replay diverged --seed empty", "empty: the file is empty"),
    ],
)
def test_bad_input_is_one_line_and_status_2(cli, tmp_path, arguments, message):
    (tmp_path / "empty").touch()
    (tmp_path / "two").write_text('{"steps": []}\n' * 2)
    run = cli(arguments)
    assert (run.exit_code, run.stdout, run.stderr) == (2, "", f"sim2real: {message}\n")


def test_expect_offers_every_verdict():
    assert tuple(options.Verdict) == get_args(Verdict)


def test_help_imports_nothing_heavy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sim2real", "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "replay" in run.stdout
    assert "typer" in imported
    assert imported.isdisjoint({"pydantic", "rich", "yaml", "docker", "openai", "tree_sitter"})
