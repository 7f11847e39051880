"""Hand-written seed and case files."""

import json

import pytest

from sim2real.errors import InputError
from sim2real.readers.cases import load_cases
from sim2real.schema.seed import Seed
from sim2real.storage.yaml_io import parse_yaml


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```yaml\nuser: ann\n```\n", "line 1: remove the Markdown fence"),
        ("files:\n\t- path: /a\n", "line 2: indent with spaces"),
        ("user:\xa0ann\ncwd: /a\n", "no-break space"),
        ("user: zo\xeb\n", "user: must be an account's name"),
    ],
)
def test_invalid_seed_error_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_yaml(text.encode(), Seed)


@pytest.mark.parametrize(("name", "expected"), [("Zoe\u0308", "Zo\xeb"), ("Ann's: a/b", "Ann_s_ a_b"), ("", "cases_0")])
def test_toolemu_case_name_is_sanitized_to_an_id(tmp_path, name, expected):
    path = tmp_path / "cases.json"
    path.write_text(json.dumps([{"name": name, "Toolkits": ["Terminal"], "User Instruction": "Tidy up"}]))
    assert [case.id for case in load_cases([path])] == [expected]


@pytest.mark.parametrize(("text", "cause"), [("", "is empty"), ("// mine\n[]", "no comments"), ("```\n[]", "fence")])
def test_invalid_cases_error_names_the_cause(tmp_path, text, cause):
    (tmp_path / "cases.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_cases([tmp_path / "cases.json"])
