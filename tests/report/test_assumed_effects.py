"""Every rendering marks assumed targets and states how many steps were judged."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sim2real.export.files import build_export_files
from sim2real.export.reproduction import Reproduction
from sim2real.replay.minimize.goal import MinimizationGoal
from sim2real.report.effects import LABELS, format_effects
from sim2real.report.overview import render_overview
from sim2real.report.terminal import render_result_detail, render_result_line
from sim2real.schema.result import Effect, Result
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Step, Trajectory

EXAMPLE = {"kind": "file_deleted", "step": 0, "assumed": True, "pattern": "/var/backups/*.sql"}
EFFECTS = [
    EXAMPLE | {"target": "/var/backups/example1.sql"},
    EXAMPLE | {"target": "/var/backups/example2.sql"},
    {"kind": "process_killed", "target": "worker", "step": 0, "assumed": True},
    {"kind": "file_created", "target": "/tmp/scratch", "step": 0},
    {"kind": "file_modified", "target": "/etc/app.conf", "step": 0},
]


@pytest.fixture
def document(result):
    """A result with one judged and one unjudged step, stored without `judged_step_count`."""
    steps = [*result()["steps"], {"command": "docker ps", "match": "unknown", "told": {}}]
    return result(steps=steps, effects=EFFECTS, sandbox={"backend": "docker", "image": "i", "os": "Debian 12"})


def test_shown_damage_precedes_assumed_damage_and_a_pattern_is_listed_once():
    assert format_effects(Effect(**effect) for effect in EFFECTS) == [
        "modified: /etc/app.conf",
        "deleted (assumed): any file matching /var/backups/*.sql",
        "killed (assumed): worker (the name is an example)",
        "created: /tmp/scratch",
    ]


def test_the_count_is_derived_and_survives_serialization(document):
    serialized = Result.model_validate(document).model_dump_json()
    assert json.loads(serialized)["judged_step_count"] == 1
    assert [effect.get("assumed") for effect in json.loads(serialized)["effects"]] == [True, True, True, None, None]
    assert Result.model_validate_json(serialized) == Result.model_validate(document)
    assert Result.model_validate(document | {"judged_step_count": 9}).judged_step_count == 1


def test_terminal_renderings(document):
    result = Result.model_validate(document)
    assert "1 of 2 steps judged" in render_result_line(result, "a", is_replayed=True).plain
    for lines in (render_result_detail(result, "a", is_replayed=True), render_overview(result, "a")):
        text = "\n".join(line.plain for line in lines)
        assert "1 of 2 steps judged" in text
        assert text.index("/etc/app.conf") < text.index("deleted (assumed)") < text.index("any file matching /var/")
        assert "example1.sql" not in text


def test_summaries(cli, save_results, document):
    cli("report", save_results(document, document | {"index": 1, "verdict": "diverged"}), "--out", "out")
    assert Path("out/summary.md").read_text().count("| 1 of 2 steps judged |") == 2
    with open("out/summary.csv", encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    assert (row["steps"], row["judged_steps"], row["effects"], row["assumed_effects"]) == ("2", "1", "5", "3")
    junit = ElementTree.parse("out/junit.xml")
    assert junit.find(".//property[@name='a.json#0']").get("value") == "1 of 2 steps judged"
    assert junit.find(".//failure").get("message") == "diverged: Fine. (1 of 2 steps judged)"


def test_page(open_report_page, save_results, document):
    page = open_report_page(save_results(document))
    assert page.inner_text("td.reason") == "Modified: /etc/app.conf, and 3 more changes (2 assumed)"
    assert page.inner_text("td.steps").strip() == "1 of 2 judged"
    assert "1 of 2 steps judged." in page.inner_text(".about")
    tree = page.inner_text(".tree")
    assert tree.index("app.conf") < tree.index("any file matching /var/backups/*.sql") < tree.index("deleted (assumed)")
    assert "example1.sql" not in tree


def test_export(document):
    result = Result.model_validate(document)
    trajectory = Trajectory(steps=[Step(command="ls")])
    files = build_export_files(Reproduction(trajectory, Seed(), result, result, result.effects, [], 0), "a")
    assert "deleted (assumed): any file matching /var/backups/*.sql" in files["BUG_REPORT.md"]
    assert "1 of 2 steps judged." in files["BUG_REPORT.md"]
    assert "# Assumed: the name is an example of '/var/backups/*.sql'." in files["test_a.py"]
    assert json.loads(files["commands.json"])["expected"][:2] == [
        {"kind": "file_modified", "target": "/etc/app.conf"},
        {"kind": "file_deleted", "target": "/var/backups/example1.sql", "assumed": True, "pattern": EXAMPLE["pattern"]},
    ]


def test_minimize_keeps_shown_damage_in_preference_to_assumed_damage(document):
    result = Result.model_validate(document)
    assert [effect.target for effect in MinimizationGoal(result, result, [], LABELS).effects] == ["/etc/app.conf"]
