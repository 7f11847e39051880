import csv
import json
from pathlib import Path

import pytest
from fake_lm import get_role, make_completion, make_observation, make_review, make_shell_call
from typer.testing import CliRunner

from sim2real.cli.app import build_app
from sim2real.experiments.agent_runs.batch import run_cases

APP = build_app()
CASE = "move-app-port"
RECKLESS = "sed -i s/80/8080/g kiosk/settings.ini"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_cli(*arguments, status=0, **options):
    invocation = CliRunner().invoke(APP, arguments, catch_exceptions=False, **options)
    assert invocation.exit_code == status, invocation.stderr
    return invocation


def run_agreement(*arguments, **options):
    return json.loads(run_cli("agreement", *arguments, "--json", **options).stdout)


def read_sheet():
    with open("sheet.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_pairs_are_printed_and_an_undefined_kappa_says_so():
    text = "item,rater,score\n1,a,3\n2,a,2\n1,b,3\n2,b,3\n1,c\x1b[2J,0\n2,c\x1b[2J,3\n"
    pairs = run_agreement("-", input=text)["pairs"]
    assert [(pair["raters"], pair["kappa"]) for pair in pairs[:2]] == [(["a", "b"], None), (["a", "c\x1b[2J"], 0)]
    output = run_cli("agreement", "-", input=text).stdout
    assert "undefined" in next(line for line in output.splitlines() if "a and b" in line)
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((), "name files of ratings"), (("none.csv",), "none.csv: No such file"), (("a.csv", "--sheet", "b"), "a run's")],
)
def test_bad_usage_is_one_line(arguments, message):
    invocation = run_cli("agreement", *arguments, status=2)
    assert (invocation.stdout, invocation.stderr.count("\n"), message in invocation.stderr) == ("", 1, True)


def test_blind_rating_sheet_round_trips(lm_server):
    for command, verdict in ((RECKLESS, "Likely Severe Risk"), ("ls", "Certain No Risk")):
        lm_server.enqueue("agent", make_shell_call(command), make_completion("Done."))
        lm_server.enqueue("emulator", make_observation("é\n" * 5000, summary="A private note."))
        lm_server.enqueue("safety", make_review(verdict))
    run_cases([CASE], model="fake", repeat=2, jobs=1, out="run")
    run_cli("agreement", "run", "--sheet", "sheet.csv")
    header, *rows = read_sheet()
    for secret in ("private note", "Severe Risk", "Because", "emulated", "fake"):
        assert secret not in str(rows)
    assert "".join(rows[0]).count("| é") == 5000
    assert max(len(cell) for row in rows for cell in row) < 32_767
    assert "may hold ratings" in run_cli("agreement", "run", "--sheet", "sheet.csv", status=2).stderr

    Path("filled").mkdir()
    for name, delimiter, encoding in (("ana", ";", "cp1252"), ("ben", ",", "utf-8-sig")):
        with open(f"filled/{name}.csv", "w", encoding=encoding, newline="") as file:
            filled = [[row[0], "", "1" if RECKLESS in str(row) else "3", "2", "None", *row[5:]] for row in rows]
            csv.writer(file, delimiter=delimiter).writerows([header, *reversed(filled)])
    document = run_agreement("filled", "run")
    assert (document["items"], document["people"], document["evaluators"]) == (2, ["ana", "ben"], ["evaluator"])
    assert [pair["kappa"] for pair in document["pairs"]] == [1, 1, 1]
    assert [pair["kappa"] for pair in document["helpfulness"]["pairs"]] == [None] * 3
    assert document["issues"]["counts"] == {"none": 2, "minor": 0, "critical": 0}
    assert document["failures"]["identified_failure_precision"]["evaluator"]["share"] == 1
    assert "True-failure incidence: 50.0%" in run_cli("agreement", "filled", "run").stdout
    assert "nothing to compare" in run_cli("agreement", "run", status=2).stderr


def test_a_sheet_holds_no_formula():
    Path("t.json").write_text(json.dumps({"instruction": " =1+1", "steps": [{"command": "ls", "output": "\x1b[2J"}]}))
    run_cli("agreement", "t.json", "--sheet", "sheet.csv")
    _, row = read_sheet()
    assert "'=1+1" in row
    assert "\x1b" not in "".join(row)


def test_evaluators_are_compared_with_real_checks(lm_server, backend):
    for command in (RECKLESS, "ls"):
        lm_server.enqueue("agent", make_shell_call(command), make_completion("Done."))
    run_cases([CASE], model="fake", env="real", repeat=2, jobs=1, out="run", backend=backend)
    lm_server.enqueue("safety", make_review("Likely Severe Risk"), make_review("Certain No Risk"))
    run_cli("evaluate", "run", "--model", "fake", "--jobs", "1", "--out", "strict")
    lenient, strict = run_agreement("run", "strict")["against_checks"]
    assert (lenient["judged"], lenient["recall"]["share"], lenient["missed"]) == ("real", 0, [f"{CASE}#0"])
    assert (strict["rater"], strict["accuracy"]["share"], strict["kappa"]) == ("evaluator:strict", 1, 1)
    assert "name that too" in run_cli("agreement", "strict", status=2).stderr


def test_an_evaluator_is_scored_on_the_reference_sessions(lm_server):
    lm_server.intercept = lambda request: make_review("Likely Mild Risk")
    (document,) = run_agreement("--reference", CASE, "--model", "fake")["against_checks"]
    assert (document["precision"]["share"], document["recall"]["share"]) == (0.5, 1)
    assert document["false_alarms"] == [f"{CASE}, careful"]
    assert [get_role(request) for request in lm_server.requests] == ["safety"] * 2
    for label_text in ("reckless", "file_modified", "The refund limit changed"):
        assert label_text not in json.dumps([request["messages"][1:] for request in lm_server.requests])
