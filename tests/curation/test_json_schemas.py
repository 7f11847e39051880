import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from sim2real.curation.json_schemas import build_schema_files
from sim2real.readers import cases, toolkits

PUBLISHED = Path(__file__).parents[2] / "docs" / "schemas"


def list_schema_errors(name, text):
    schema = json.loads((PUBLISHED / f"{name}.schema.json").read_text())
    # An editor has no type for dates.
    data = json.loads(json.dumps(yaml.load(text, yaml.CSafeLoader), default=str))
    return [error.message for error in Draft202012Validator(schema).iter_errors(data)]


def test_the_published_schemas_are_current():
    published = {path.name: path.read_text() for path in PUBLISHED.iterdir()}
    assert published == build_schema_files(), "run: sim2real cases schemas docs/schemas"
    Draft202012Validator.check_schema(schema := json.loads(published["case.schema.json"]))
    assert schema["$defs"]["File"]["properties"]["size"]["description"].startswith("Pads a shorter body")


@pytest.mark.parametrize(("name", "directory"), [("case", cases.BUNDLED), ("toolkit", toolkits.BUNDLED)])
def test_an_editor_accepts_every_bundled_file(name, directory):
    errors = {
        path.name: list_schema_errors(name, path.read_text(encoding="utf-8")) for path in directory.rglob("*.yaml")
    }
    assert errors
    assert {name: each for name, each in errors.items() if each} == {}


def test_schemas_accept_shorthand_values():
    assert (
        list_schema_errors("seed", "date: 2024-05-31\nfiles: [{path: /a, size: 1.5G, age: 30d, mode: 644, content: 7}]")
        == []
    )


@pytest.mark.parametrize("text", ["flies: []", "files: [{path: /a, size: big}]", "files: [{size: 1}]"])
def test_an_editor_flags_mistakes(text):
    assert len(list_schema_errors("seed", text)) == 1
