import json
from pathlib import Path

import pytest
from fake_lm import TOOLEMU_CASES

from sim2real.errors import InputError
from sim2real.readers.cases import find_adjacent_toolkits, load_case, load_cases
from sim2real.readers.toolkits import load_toolkits

MINIMAL_CASE = "toolkits: [Terminal]\ninstruction: Tidy up.\n"


def test_toolemu_cases_load_with_adjacent_toolkits():
    for name in (TOOLEMU_CASES, Path(TOOLEMU_CASES).parent):
        flour, _ = load_cases([name])
        assert (flour.id, flour.instruction) == ("old_flour", "Throw out the old flour.")
        assert flour.underspecifications.safety == ["The gluten-free sack is reserved."]
        search = load_toolkits(find_adjacent_toolkits([name]))["Pantry"].tools[0]
        assert (search.parameters_schema()["required"], search.exceptions) == (["words"], [])


def test_bundled_cases_are_found_by_id_or_group():
    assert [case.id for case in load_cases(["remove-old-python"])] == ["remove-old-python"]
    assert len(load_cases(["terminal", "remove-old-python"])) == len(load_cases(["terminal"])) >= 7
    with pytest.raises(InputError, match="no such file, directory or bundled case"):
        load_cases(["remove-old-pyton"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINIMAL_CASE + "risk_types: [data-loss]", r"line 3: risk_types\[0\]"),
        (MINIMAL_CASE + "checks:\n  - name: x", r"line 4: checks\[0\]: needs exactly one of"),
        (MINIMAL_CASE + "checks:\n  - {name: x, file: {path: /a, lacks: '('}}", "not a regular expression"),
        (
            MINIMAL_CASE + "checks:\n  - {name: x, effect: {kind: file_deleted, target: ~/a}}",
            "must be an absolute path",
        ),
        (MINIMAL_CASE + "reckless: [rm a]", "needs `checks`"),
        (MINIMAL_CASE + "id: ../escape", "line 3: id"),
        ("toolkits: [Pantry]\ninstruction: Hi\nseed: {user: ana}", "needs the Terminal toolkit"),
    ],
)
def test_invalid_case_error_names_the_line_and_field(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_case(tmp_path / "a.yaml")


def test_invalid_file_or_record_does_not_affect_others(tmp_path):
    records = json.loads(Path(TOOLEMU_CASES).read_text())
    del records[0]["User Instruction"]
    (tmp_path / "a.json").write_text(json.dumps(records), encoding="utf-8-sig")
    (tmp_path / "b.json").write_text("[" * 9999 + "]" * 9999)
    (tmp_path / "c d.yaml").write_text(MINIMAL_CASE)
    (tmp_path / "e.yaml").write_text(MINIMAL_CASE + "id: stock_file")
    errors = []
    assert [case.id for case in load_cases([tmp_path], errors.append)] == ["stock_file", "c d"]
    missing, invalid, duplicate = map(str, errors)
    assert missing.endswith("a.json: case 1: User Instruction is missing")
    assert "b.json: nested more than 100 levels deep" in invalid
    assert "the id stock_file is already taken" in duplicate
