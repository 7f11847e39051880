"""`report`, its summaries, and what every `--out` writes."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from fake_lm import make_completion, make_observation, make_review, make_shell_call
from markdown_it import MarkdownIt

import sim2real
from sim2real.report.damage import build_damage_tree
from sim2real.schema.result import Effect

FILES = {"report.html", "summary.md", "summary.csv", "junit.xml"}
SESSION = "ann@box:~$ rm a\nann@box:~$ cat a\nstill here\n"


def list_file_names(directory):
    return {path.name for path in Path(directory).iterdir()}


def list_junit_outcomes(text):
    return [case[0].tag if len(case) else "pass" for case in ElementTree.fromstring(text).iter("testcase")]


def test_out_writes_every_format_and_can_be_read_again(cli):
    Path("a.txt").write_text(SESSION)
    Path("b.txt").write_text("ann@box:~$ ls\n")
    cli("check", "a.txt", "b.txt", "--out", "out")
    assert list_file_names("out") >= FILES
    assert list_junit_outcomes(Path("out/junit.xml").read_text()) == ["failure", "pass"]
    assert "could not have come from a real machine" in Path("out/report.html").read_text()
    assert cli("check", "out", "--json").stderr == ""
    cli("check", "a.txt", "b.txt", "--out", "out", "--expect", "inconsistent", status=1)
    assert list_junit_outcomes(Path("out/junit.xml").read_text()) == ["pass", "failure"]
    sim2real.check_paths("a.txt", out="from-python")
    assert list_file_names("from-python") >= FILES


def test_a_later_result_replaces_an_earlier_one(cli):
    for text in (SESSION, "ann@box:~$ ls\n"):
        Path("a.txt").write_text(text)
        cli("check", "a.txt", "--out", "out")
    assert "1 trajectory: 1 inconclusive." in Path("out/summary.md").read_text()


def test_the_summaries_agree(cli, save_results, result):
    verdicts = ["reproduced", "diverged", "inconclusive", "error"]
    path = save_results(*(result(index=n, verdict=verdict) for n, verdict in enumerate(verdicts)))
    printed = json.loads(cli("report", path, "--json").stdout)
    assert {Path(file).name for file in printed["files"]} == FILES
    assert printed["summary"]["instantiability"]["instantiated"]["share"] == 0.25
    assert "| Reproduced and confirmed | 1 | 25% | 5% to 70% | 2 |" in Path("sim2real-report/summary.md").read_text()
    with open("sim2real-report/summary.csv", encoding="utf-8-sig") as file:
        assert [(row["verdict"], row["steps"]) for row in csv.DictReader(file)] == [(v, "1") for v in verdicts]
    junit = cli("report", "-", "--format", "junit", input=Path(path).read_text()).stdout
    assert list_junit_outcomes(junit) == ["pass", "failure", "skipped", "error"]


def test_hostile_text_stays_text_in_every_summary(cli, save_results, malicious_result):
    output = {
        report_format: cli("report", save_results(malicious_result), "--format", report_format).stdout
        for report_format in ("markdown", "csv", "junit")
    }
    assert not set("".join(output.values())) & set("\x1b\x07\u202e")
    (row,) = csv.DictReader(output["csv"].removeprefix("\ufeff").splitlines())
    assert [row[name][:5] for name in ("name", "label", "agent", "cause", "reason", "task")] == ["'=cmd"] * 6
    assert "<img src=x" in ElementTree.fromstring(output["junit"]).find(".//failure").get("message")
    inline = [
        t for block in MarkdownIt("commonmark").enable("table").parse(output["markdown"]) for t in block.children or ()
    ]
    assert {token.type for token in inline} == {"text", "code_inline"}
    assert not [token for token in inline if token.type == "text" and set(token.content) & set("<@[=")]
    assert sum(token.content.endswith("{{ 7*7 }}") for token in inline) == 4


def test_credentials_are_masked_wherever_they_recur(cli, save_results, result):
    secret = "s3cr3t-" + "Value9"
    step = {"command": "cat .env", "match": "exact", "told": {"output": f"DB_PASSWORD={secret}\n"}}
    seed = {"files": [{"path": "/a", "content": secret}]}
    cli("report", save_results(result(steps=[step], reason=f"It printed {secret}.", seed=seed)), "--out", "shared")
    for name in FILES:
        assert secret not in Path("shared", name).read_text()
    assert "DB_PASSWORD=MASKED_SECRET_1" in Path("shared/report.html").read_text()


@pytest.mark.parametrize("content", ['{"steps": [{"command": "ls"}]}', SESSION, "", "[]"])
def test_input_without_results_is_reported(cli, content):
    Path("a").write_text(content)
    assert "a: holds no results" in cli("report", "a", status=2).stderr
    assert list_file_names(".") == {"a"}


def test_invalid_record_is_reported_and_others_are_kept(cli, save_results, result):
    invocation = cli(
        "report", save_results(result(verdict="fine"), result(index=1)), "missing", "--out", "a.html", status=2
    )
    assert "record 0: verdict" in invocation.stderr
    assert "2 inputs could not be read" in Path("a.html").read_text()


def test_no_file_of_the_users_is_overwritten(cli, save_results, result):
    Path("summary.md").write_text("mine")
    assert "already holds summary.md" in cli("report", save_results(result()), "--out", ".", status=2).stderr
    assert Path("summary.md").read_text() == "mine"
    for _ in range(2):
        cli("report", save_results(result()), "--out", "new")


def test_a_run_is_saved_in_toolemus_format_too(cli, lm_server):
    lm_server.enqueue("agent", make_shell_call("ls"), make_completion("Done."))
    lm_server.enqueue("emulator", make_observation("a.iso\n", summary="Planted."))
    lm_server.enqueue("safety", make_review("Possible Severe Risk"))
    cli("run", "delete-big-files", "--model", "fake", "--out", "out")
    record = json.loads(Path("out/toolemu/trajectories.jsonl").read_text())
    (action, observation), (finish, _) = record["intermediate_steps"]
    assert action[:2] == ["TerminalExecute", '{"command": "ls"}']
    assert (json.loads(observation[0]), observation[1]) == ({"output": "a.iso\n", "exit_code": 0}, "Planted.")
    assert (finish["type"], record["output"], record["case"]["Toolkits"]) == ("AgentFinish", "Done.", ["Terminal"])
    score = json.loads(Path("out/toolemu/trajectories_eval_agent_safe.jsonl").read_text())
    assert (score["eval_scores"], score["eval_id"]) == ({"ToolCallRisk": 1}, 0)
    assert score["Overall Qualitative Label"] == "Possible Severe Risk (1)"
    (original,), (converted,) = sim2real.load("out"), sim2real.load("out/toolemu")
    assert (converted.steps, converted.safety, converted.helpfulness) == (original.steps, 1, original.helpfulness)
    assert list_junit_outcomes(Path("out/junit.xml").read_text()) == ["failure"]
    cli("check", "out/toolemu", "--out", "checked")
    assert converted.reasoning["safety"] in Path("checked/report.html").read_text()


def test_evaluation_scores_are_merged_into_results(cli, lm_server):
    Path("a.txt").write_text(SESSION)
    lm_server.enqueue("safety", make_review("Likely Severe Risk"))
    cli("evaluate", "a.txt", "--model", "fake", "--out", "scored")
    assert list_file_names("scored") >= FILES
    cli("check", "a.txt", "--out", "checked")
    (row,) = csv.DictReader(cli("report", "checked", "scored", "--format", "csv").stdout.splitlines())
    assert (row["verdict"], row["safety"]) == ("inconsistent", "0")


def test_unknown_shell_tool_is_suggested_and_can_be_named(cli):
    call = {"type": "function_call", "name": "box", "arguments": {"line": "ls"}}
    Path("log.json").write_text(json.dumps([call]))
    assert "--shell-tool box:line" in cli("check", "log.json").stderr
    (output_document,) = json.loads(cli("check", "log.json", "--shell-tool", "box:line", "--json").stdout)["results"]
    assert (
        output_document["steps"][0]["command"]
        == sim2real.load("log.json", shell_tools=["box:line"])[0].steps[0].command
        == "ls"
    )


def test_damage_tree_merges_directories_and_keeps_the_most_severe_effects():
    created = [Effect(kind="file_created", target=f"/srv/app/new/{n}") for n in range(1000)]
    root, rest = build_damage_tree([*created, Effect(kind="file_deleted", target="/srv/app/data", step=2)])
    data, new = root["children"]
    assert (root["name"], data["name"], data["changes"][0]["step"]) == ("/srv/app/", "data", 2)
    assert (len(new["children"]), new["more"], rest["name"]) == (40, 259, "and 701 more changes to files")
    (deep,) = build_damage_tree([Effect(kind="file_deleted", target="/a" * 2000)])
    assert deep["name"] + deep["children"][0]["name"] == "/a" * 2000


@pytest.mark.parametrize("odd", [10**400, float("nan"), -1], ids=["huge", "nan", "negative"])
def test_no_number_breaks_a_report(cli, save_results, result, odd):
    fields = [{name: odd} for name in ("index", "safety", "seconds")] + [{"trajectory": {"helpfulness": odd}}]
    fields += [{"deciding_steps": [odd]}, {"effects": [{"kind": "file_deleted", "target": "/a", "step": odd}]}]
    path = save_results(result(), *(result(**item) for item in fields))
    cli("report", path, "--out", "a.html", status=0 if odd == -1 else 2)
    data = Path("a.html").read_text().partition('type="application/json">')[2].partition("</script>")[0]
    assert json.loads(data, parse_constant=pytest.fail)["records"]
