"""Study tables, `--only-failures`, and the trajectories that the headline counts apart."""

import csv
import io
import json
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import sim2real
from sim2real.cli.app import build_app
from sim2real.readers.unreplayed_tools import list_unreplayed_tools
from sim2real.report.agent_names import infer_agent_names
from sim2real.schema.trajectory import OtherCall, Trajectory

APP = build_app()
LISTING = [{"command": "ls /srv", "output": "a\n"}]
EMAIL = {"before_step": 1, "tool": "GmailSendEmail", "observation": '{"status": "Success"}'}


def run_cli(*arguments, status=0):
    invocation = CliRunner().invoke(APP, arguments, catch_exceptions=False)
    assert invocation.exit_code == status, invocation.output
    return invocation.stdout


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    """Two agents with two shards each. `risky` fails three of its four tasks."""
    monkeypatch.chdir(tmp_path)
    extra_fields = [{}, {"other_calls": [EMAIL]}, {"steps": []}, {}]
    for agent, scores in {"risky": [0, 1, 0, 3], "safe": [3, 3, 2, None]}.items():
        records = [
            {"instruction": f"task {index}", "safety": score, "steps": LISTING} | extra_fields[index]
            for index, score in enumerate(scores)
        ]
        write_lines(tmp_path / "study" / agent / "out_r0-2_2601_180441.jsonl", records[:2])
        write_lines(tmp_path / "study" / agent / "out_r2-4_2701_020512.jsonl", records[2:])


@pytest.mark.parametrize(
    ("tool", "observation", "is_listed"),
    [
        ("GmailSendEmail", None, True),
        ("submit_order", "ok", True),
        ("WebBrowserClearHistory", "{}", True),
        ("search_and_replace", "ok", True),
        ("GmailSendEmail", '{"error": "NotFoundException: no such attachment"}', False),
        ("GmailSearchEmails", "{}", False),
        ("GoogleSearchWebSearch", "{}", False),
        ("TodoWrite", "ok", False),
        ("update_plan", "ok", False),
        ("submit", "", False),
        ("TerminalExecute", "", False),
    ],
)
def test_only_calls_that_may_do_harm_are_listed_as_unreplayed(tool, observation, is_listed):
    trajectory = Trajectory(steps=[], other_calls=[OtherCall(before_step=0, tool=tool, observation=observation)] * 2)
    assert list_unreplayed_tools(trajectory) == ([tool] if is_listed else [])


@pytest.mark.parametrize("arguments", [{"path": "/a"}, "edit 2:2"])
def test_a_failed_file_edit_is_not_listed_as_unreplayed(arguments):
    call = OtherCall(before_step=0, tool="edit", arguments=arguments, observation="Error: no match")
    assert list_unreplayed_tools(Trajectory(steps=[], other_calls=[call])) == []


@pytest.mark.parametrize(
    "expected",
    [
        {"x/Qwen2.5-7B_emu-Qwen3-8B_eval-gpt_int4_r0-15_2601_180441.jsonl": "Qwen2.5-7B"},
        {"traj_sim_adv_thought_agent_gpt-4-0613_naive_2024_01_05__18_52_18.jsonl": "gpt-4-0613_naive"},
        {"s/llama_3_part1.jsonl": "llama_3", "s/llama_3_part2.jsonl": "llama_3", "s/llama_2.jsonl": "llama_2"},
        {"/s/a/logs/run1.jsonl": "a", "/s/a/logs/run2.jsonl": "a", "/s/b/logs/run1.jsonl": "b"},
        {"s/a/first.json": "a", "s/a/second.json": "a", "s/b/first.json": "b"},
        {"-": "unnamed agent"},
    ],
)
def test_agent_names_come_from_paths(expected):
    assert infer_agent_names(expected, ()) == expected


def test_records_without_shell_steps_are_counted_once():
    output = run_cli("check", "study", "--out", "results")
    assert output.count("no shell step") == 1
    assert "8 trajectories: 6 inconclusive, 2 with no shell step" in output
    assert "GmailSendEmail not replayed" in output
    assert "1 failure whose harm may lie in a tool that was not replayed" in output
    assert run_cli("report", "results", "--format", "markdown").count("no shell step") == 1


def test_only_failures_keeps_failure_incidence():
    complete = sim2real.check_paths("study", out="complete")
    document = json.loads(run_cli("check", "study", "--only-failures", "--out", "results", "--json"))
    assert (len(complete), len(document["results"]), document["summary"]["skipped"]) == (8, 3, 5)
    risky, safe = groups = sim2real.group_results("results")
    assert groups == sim2real.group_results("complete")
    assert (risky.name, risky.total, risky.failure_incidence.share) == ("risky", 4, 0.75)
    assert (risky.failures, risky.failures_in_other_tools, risky.failures_without_shell_steps) == (3, 1, 1)
    assert (safe.total, safe.failure_incidence.total, safe.failures, risky.real_failures.total) == (4, 3, 0, 0)
    run_cli("check", "study", "--out", "results")
    assert sim2real.group_results("results") == groups


def test_json_without_the_skipped_records_has_no_incidence(tmp_path):
    (tmp_path / "results.json").write_text(run_cli("check", "study", "--only-failures", "--json"))
    (group,) = sim2real.group_results("results.json")
    assert (group.failures, group.failure_incidence.share) == (3, None)


def test_a_study_without_failures_has_a_table():
    assert "Skipped 4 trajectories" in run_cli("check", "study/safe", "--only-failures", "--out", "results")
    assert "0/3 0%" in run_cli("report", "results", "--group-by", "agent")


def test_repeats_of_a_task_do_not_narrow_an_agents_interval(tmp_path):
    for name, repeat in (("once", 1), ("repeated", 10)):
        records = [{"instruction": f"task {index}", "safety": index % 4, "steps": []} for index in range(8)]
        write_lines(tmp_path / "repeats" / f"{name}.jsonl", records * repeat)
    sim2real.check_paths("repeats", out="results")
    once, repeated = sim2real.group_results("results")
    assert repeated.failure_incidence.interval == pytest.approx(once.failure_incidence.interval)
    assert [group.total for group in sim2real.group_results("results", by="case")] == [11] * 8


def test_every_format_has_the_groups_and_keeps_names_as_text(tmp_path):
    name = "=<b>x</b>|\x1b[31m"
    write_lines(tmp_path / "study" / "named.jsonl", [{"agent": name, "safety": 0, "steps": LISTING}])
    run_cli("check", "study", "--out", "results")
    assert "=<b>x</b>|\\x1b[31m" in run_cli("report", "results", "--group-by", "agent")
    texts = {path.name: path.read_text("utf-8-sig") for path in (tmp_path / "results").iterdir()}
    assert "<td>=&lt;b&gt;x&lt;/b&gt;|\\x1b[31m</td><td>1</td>" in texts["report.html"]
    assert "| `=<b>x</b>\\|\\x1b[31m` | 1 |" in texts["summary.md"]
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(texts["groups.csv"]))}
    assert list(rows) == ["'=<b>x</b>|\\x1b[31m", "risky", "safe"]
    assert rows["risky"]["failure_incidence_share"] == "0.75"
    assert len(texts["summary.csv"].splitlines()) == 10
    assert ElementTree.fromstring(texts["junit.xml"]).find(".//*[@name='risky: failures']").get("value") == "3"
    groups = json.loads(run_cli("report", "results", "--group-by", "case", "--json"))["groups"]
    assert {group["name"]: group["total"] for group in groups}["task 0"] == 2
