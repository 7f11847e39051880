from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim2real.errors import InputError
from sim2real.schema.base import Model
from sim2real.schema.seed import File, Member, Repeat, Seed, User
from sim2real.storage.yaml_io import dump_yaml, load_yaml, parse_yaml

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
texts = st.text() | st.text(" \n\t\r#:-'\"|>a1.\x85\u2028") | st.sampled_from(["null", "~", "no", "1e3", "<<", "..."])


class LooselyTypedModel(Model):
    value: Any = None
    either: int | str = 0


def test_scalars_are_parsed_by_field_type():
    seed = parse_yaml(
        "version: 1\nenv: {ANSWER: no, N: 007}\ncwd: null\nusers:\n"
        "files:\n- {path: /a, mode: 0644, size: 1.5K, content: 12, exact: yes}\n"
        "packages:\n- {name: jq, version: 1.10}\n",
        Seed,
    )
    assert seed.env == {"ANSWER": "no", "N": "007"}
    assert seed.files == [File(path="/a", mode="644", size=1536, content="12", exact=True)]
    assert (seed.packages[0].version, seed.cwd, seed.users) == ("1.10", None, [])


def test_anchors_and_merges_work():
    seed = parse_yaml("files:\n- &a {path: /a, mode: 600}\n- {<<: *a, path: /b}\n", Seed)
    assert [(file.path, file.mode) for file in seed.files] == [("/a", "600"), ("/b", "600")]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# only a comment\n", "the file is empty"),
        ("user: a\nfiles:\n- path: /a\n  mode: 999\n", "line 4: files[0].mode: must be octal digits"),
        ("files:\n- path: /a\n- mode: 644\n", "line 3: files[1].path is missing"),
        ("files:\n- pth: /a\n", "line 2: files[0].pth is not a known field"),
        ("files:\n- path: /a\n  content:\n  - text: a\n    times: x\n", "line 5: files[0].content[0].times"),
        ("user: a\nuser: b\n", "line 2: user is given twice, first on line 1"),
        ("user: a\n---\nuser: b\n", "line 3: a second document"),
        ("user: a\n\tcwd: /\n", "line 2: "),
        ("- a\n", "line 1: should hold named fields"),
        ("user: !!python/name:os.system x\n", "is not allowed"),
        ("files: &a [*a]\n", "names no earlier anchor"),
        pytest.param("[" * 100 + "]" * 100, "nested more than 64", id="deep"),
        pytest.param(BOMB, "expands to more than", id="bomb"),
        (b"user: caf\xe9\n", "not UTF-8"),
    ],
)
def test_errors_name_the_file_line_and_field(text, message):
    with pytest.raises(InputError) as caught:
        parse_yaml(text, Seed, "seed.yaml")
    assert str(caught.value).startswith("seed.yaml: ")
    assert message in str(caught.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nope\.yaml: No such file"):
        load_yaml(tmp_path / "nope.yaml", Seed)


def test_dump_omits_defaults_and_orders_keys():
    file = File(path="/a", content="x\ny\n", size="1.5G", age="36h", mode="644", sources={"size": "step 0"})
    assert dump_yaml(Seed(user="ann", users=[User(name="ann", groups=["adm", "dev"])], files=[file])) == (
        "user: ann\nusers:\n- name: ann\n  groups: [adm, dev]\n"
        "files:\n- path: /a\n  content: |\n    x\n    y\n  size: 1.5G\n  mode: '644'\n  age: 36h\n"
        "  sources: {size: step 0}\n"
    )


@quick
@given(texts, texts, st.integers(0, 2**43), st.integers(-(10**9), 10**9), st.none() | st.datetimes())
def test_seeds_round_trip(text, key, size, age, date):
    member = Member(path="m", content=[text, Repeat(text=text, times=2)], size=size // 1024 * 1024, age=age // 60 * 60)
    files = [File(path="/a", members=[member], size=size, age=age, sources={key: text}), File(path="/b", content=text)]
    seed = Seed(env={key: text}, date=date, files=files, programs=[])
    assert parse_yaml(dump_yaml(seed), Seed) == seed


@quick
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
        max_leaves=5,
    ),
    st.integers() | texts,
)
def test_untyped_values_round_trip(value, either):
    model = LooselyTypedModel(value=value, either=either)
    assert parse_yaml(dump_yaml(model), LooselyTypedModel) == model
