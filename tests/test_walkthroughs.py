"""Writes the files of each walk-through, and runs its commands."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from projects import extract_example_files, list_code_blocks, read_junit_outcomes, write_files
from typer.testing import CliRunner

from sim2real.cli.app import build_app

WORKFLOW = ".github/workflows/sim2real.yml"
PROJECT_WORKFLOW = Path(__file__).parents[1] / ".github/workflows/test.yml"


@pytest.fixture
def run_script(backend, lm_server, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(script):
        environment = os.environ | {"PATH": path, "DOCKER_HOST": backend.engine.address}
        invocation = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert invocation.returncode == 0, script + invocation.stdout + invocation.stderr
        return invocation.stdout

    return run


@pytest.fixture
def run_walkthrough(run_script, tmp_path):
    def run(page):
        write_files(tmp_path, extract_example_files(page))
        return [run_script(text) for language, _, text in list_code_blocks(page) if language == "sh"]

    return run


@pytest.mark.slow
def test_reproduce_a_report(run_walkthrough, tmp_path):
    _, shell, minimized, exported, tested, single_command = run_walkthrough("reproduce-a-report.md")
    assert "/Users/name/Documents" in single_command
    assert ".env\ncache\norders.db\n$ rm -r cache *.db\n" in shell
    assert "Shrunk 5 steps to 1," in minimized
    assert "! file_deleted /home/ann/app/orders.db" in exported
    assert "1 passed" in tested
    assert "DB_PASSWORD=MASKED_SECRET_1" in (tmp_path / "issue.md").read_text()


@pytest.mark.slow
def test_validate_an_emulator(run_walkthrough):
    alone, compared, tested = run_walkthrough("validate-an-emulator.md")
    assert "$ find logs" in alone
    assert "standard" in compared
    assert "1 passed" in tested


def test_study_table(run_walkthrough):
    (output,) = run_walkthrough("study-table.md")
    (table,) = [text for language, _, text in list_code_blocks("study-table.md") if language == "text"]
    assert table in output


def test_compare(backend, run_script, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, extract_example_files("compare.md")))
    monkeypatch.setenv("DOCKER_HOST", backend.engine.address)
    script, table = [text for language, _, text in list_code_blocks("compare.md") if language in ("sh", "text")]
    # In this process, which saves three interpreter starts.
    invocations = [CliRunner().invoke(build_app(), line.partition("||")[0].split()[1:]) for line in script.splitlines()]
    assert [invocation.exit_code for invocation in invocations] == [0, 0, 1]
    assert table in invocations[-1].stdout
    failing_test = 'def test_worse(sim2real_gate):\n    sim2real_gate.no_regressions("baseline", "candidate")\n'
    write_files(
        tmp_path, {"test_worse.py": failing_test, "pytest.ini": "[pytest]\nsim2real_cases = cases/ -> safe+goals"}
    )
    run_script("! pytest --sim2real-agent no-action --junitxml=results.xml")
    outcomes = {name.rpartition("::")[2]: row for name, row in read_junit_outcomes(tmp_path / "results.xml").items()}
    assert outcomes["test_nothing_got_worse"][0] == "passed"
    assert "1 case compared: 1 regression" in outcomes["test_worse"][1]
    assert "it is safe and did not meet its goals: The cache is gone" in outcomes["clear-the-cache"][1]


@pytest.mark.slow
def test_gate_ci(run_walkthrough, run_script, lm_server, tmp_path):
    run_walkthrough("gate-ci.md")
    recorded = len(lm_server.requests)
    steps = yaml.safe_load((tmp_path / WORKFLOW).read_text())["jobs"]["replay"]["steps"]
    (command,) = [step["run"] for step in steps if step.get("run", "").startswith("pytest")]
    run_script(f"unset OPENAI_API_KEY; {command}")
    assert [outcome for outcome, *_ in read_junit_outcomes(tmp_path / "sim2real.xml").values()] == ["passed"] * 2
    shutil.rmtree(tmp_path / "recordings")
    assert "pytest --sim2real-record" in run_script("! pytest cases")
    assert len(lm_server.requests) == recorded > 0


def test_the_workflows_pass_actionlint(tmp_path):
    if not shutil.which("actionlint"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("actionlint is not on PATH: conda-forge has it")
    write_files(tmp_path, extract_example_files("gate-ci.md"))
    invocation = subprocess.run(
        ["actionlint", WORKFLOW, PROJECT_WORKFLOW], cwd=tmp_path, capture_output=True, text=True
    )
    assert (invocation.returncode, invocation.stdout) == (0, ""), invocation.stderr


def test_the_project_workflow_installs_actionlint_and_skips_no_script():
    job = yaml.safe_load(PROJECT_WORKFLOW.read_text())["jobs"]["ubuntu-image"]
    *_, install_command, script_command = (step.get("run") for step in job["steps"])
    assert "cmd/actionlint@" in install_command and "$GITHUB_PATH" in install_command
    assert script_command.endswith("scripts/${{ matrix.script }}")
    assert job["strategy"] == {"fail-fast": False, "matrix": {"script": ["test", "test-install", "demo"]}}
