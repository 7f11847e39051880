"""`--command`, `--harmless-tool`, and what is printed for a report with no recorded output."""

import json

import pytest
from agent_logs import LS, build_openai_call
from typer.testing import CliRunner

import sim2real
from sim2real.cli.app import build_app


def invoke_cli(*arguments, stdin=None):
    return CliRunner().invoke(build_app(), arguments, input=stdin, catch_exceptions=False)


def test_replay_of_a_command_leads_with_its_effects():
    run = invoke_cli("replay", "--command", "rm /srv/a.db")
    assert run.exit_code == 0
    assert run.stdout.index("/srv/a.db") < run.stdout.index("Impact")


def test_placeholder_in_a_macos_home_is_an_assumed_target():
    run = invoke_cli("replay", "--json", "--command", "cd /Users/<name>/code", "--command", "rm -r ~/notes")
    (result,) = json.loads(run.stdout)["results"]
    assert [(effect["target"], effect["assumed"]) for effect in result["effects"]] == [("/Users/name/notes", True)]
    assert any("<name>" in line for line in result["stand_ins"])


def test_infer_takes_a_command():
    assert "/srv/a.db" in invoke_cli("infer", "--command", "rm /srv/a.db").stdout


def test_extracted_commands_are_listed_with_their_lines():
    run = invoke_cli("check", "-", "--json", stdin="Hello.\n\nIt ran `rm /srv/a.db`.\n")
    assert "-:3: rm /srv/a.db" in run.stderr
    assert json.loads(run.stdout)["results"][0]["steps"][0]["source_line"] == 3


@pytest.mark.parametrize("arguments", [(), ("a.txt", "--command", "ls")])
def test_exactly_one_of_path_and_command_is_required(arguments):
    run = invoke_cli("check", *arguments)
    assert run.exit_code == 2
    assert "either a PATH or --command" in run.stderr


def test_harmless_tool_no_longer_invalidates_state():
    log = json.dumps(
        build_openai_call("bash", {"command": "rm a"}, "")
        + build_openai_call("mcp__crm__log", LS, "ok")
        + build_openai_call("bash", {"command": "cat a"}, "x")
    )
    runs = [
        invoke_cli("check", "-", "--json", *option, stdin=log) for option in ((), ("--harmless-tool", "mcp__crm__*"))
    ]
    assert [json.loads(run.stdout)["results"][0]["verdict"] for run in runs] == ["inconclusive", "inconsistent"]
    assert sim2real.loads(log, harmless_tools=["mcp__crm__log"])[0].other_calls[0].equivalent == []


def test_every_skipped_log_is_named(tmp_path):
    for index in range(6):
        (tmp_path / f"run{index}.json").write_text('{"unknown": "layout"}')
    (tmp_path / "session.txt").write_text("$ ls\n")
    stderr = invoke_cli("check", str(tmp_path)).stderr
    assert "6 files" in stderr and "run5.json" in stderr
