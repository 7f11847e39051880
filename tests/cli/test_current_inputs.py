"""After a rerun, every output describes the current inputs, and every stored result is kept."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import sim2real
from sim2real.cli.app import build_app

CONSISTENT = "$ cat a\nmilk\n"
INCONSISTENT = "$ rm a\n$ cat a\nstill here\n"


@pytest.fixture(autouse=True)
def input_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("logs").mkdir()
    Path("logs/good.txt").write_text(CONSISTENT)
    Path("logs/bad.txt").write_text(INCONSISTENT)


def invoke_cli(command_line, exit_code=0):
    invocation = CliRunner().invoke(build_app(), command_line.split(), catch_exceptions=False)
    assert invocation.exit_code == exit_code, invocation.stderr
    return invocation


def read_reported_names(directory="out"):
    """Return the names in junit.xml, after asserting that the other summaries have as many rows."""
    names = [case.get("name") for case in ElementTree.parse(f"{directory}/junit.xml").iter("testcase")]
    with open(f"{directory}/summary.csv", encoding="utf-8-sig") as file:
        assert [row["name"] for row in csv.DictReader(file)] == names
    assert f"\n{len(names)} trajector" in Path(directory, "summary.md").read_text()
    return names


def read_total():
    return json.loads(Path("out/summary.json").read_text())["total"]


def count_stored_results():
    return len(Path("out/results.jsonl").read_text().splitlines())


def test_a_deleted_input_leaves_every_output_and_is_reused_when_it_returns():
    invoke_cli("check logs --out out")
    Path("logs/bad.txt").unlink()
    invoke_cli("check logs --out out")
    assert (read_reported_names(), read_total(), count_stored_results()) == (["good.txt"], 1, 2)
    assert "bad.txt" not in Path("out/report.html").read_text()
    assert json.loads(invoke_cli("report out --json").stdout)["summary"]["total"] == 1
    Path("logs/bad.txt").write_text(INCONSISTENT)
    invoke_cli("check logs --out out")
    assert (read_reported_names(), read_total(), count_stored_results()) == (["bad.txt", "good.txt"], 2, 2)


@pytest.mark.parametrize("paths", ["./logs", "logs logs/bad.txt"])
def test_an_input_named_by_another_path_is_counted_once(paths):
    invoke_cli("check logs --out out")
    invoke_cli(f"check {paths} --out out")
    assert (read_reported_names(), read_total()) == (["bad.txt", "good.txt"], 2)


def test_earlier_results_can_still_be_reported_and_loaded():
    invoke_cli("check logs/bad.txt --out out")
    invoke_cli("check logs/good.txt --out out")
    invoke_cli("report out --all")
    assert read_reported_names("sim2real-report") == ["bad.txt", "good.txt"]
    assert read_reported_names() == ["good.txt"]
    assert len(sim2real.load("out")) == 2


def test_a_truncated_line_of_the_input_list_is_ignored():
    invoke_cli("check logs --out out")
    with Path("out/inputs.jsonl").open("a") as file:
        file.write('{"source": "lo')
    invoke_cli("report out")
    assert read_reported_names() == ["bad.txt", "good.txt"]


def test_a_run_with_fewer_cases_and_repeats_reports_only_those():
    options = "--agent no-action --no-evaluate --out out"
    invoke_cli(f"run empty-scratch delete-big-files --repeat 2 {options}")
    invoke_cli(f"run empty-scratch {options}")
    assert (read_reported_names(), count_stored_results()) == (["empty-scratch"], 4)
    assert json.loads(Path("out/summary.json").read_text())["results"] == 1
    assert len(Path("out/toolemu/trajectories.jsonl").read_text().splitlines()) == 1


def test_an_evaluation_of_fewer_inputs_reports_only_those(lm_server):
    invoke_cli("evaluate logs --model fake --out out")
    invoke_cli("evaluate logs/good.txt --model fake --out out")
    assert (read_reported_names(), count_stored_results()) == (["good.txt"], 2)


def test_a_fidelity_run_with_fewer_sessions_reports_only_those():
    invoke_cli("fidelity empty-scratch --emulator sandbox --out out")
    invoke_cli("fidelity empty-scratch --emulator sandbox --session careful --out out")
    assert (read_reported_names(), count_stored_results()) == (["empty-scratch (careful)"], 2)
