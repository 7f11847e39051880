"""Properties that hold for any input. benchmarks/fuzz_readers.py runs a longer search."""

import copy
import io
import json
import random
from contextlib import suppress
from unittest.mock import patch

import pytest
from agent_logs import ALL_LOGS, iter_json_locations, read_records
from hypothesis import given, settings
from hypothesis import strategies as st

from sim2real.errors import InputError
from sim2real.readers import Unreadable, json_stream, read_text
from sim2real.readers.json_text import parse_values
from sim2real.readers.ratings import read_ratings
from sim2real.readers.source import FormatError
from sim2real.schema.case import Case
from sim2real.schema.seed import Seed
from sim2real.storage.yaml_io import parse_yaml

FAST_SETTINGS = settings(derandomize=True, database=None, deadline=None, max_examples=100)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=30),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


def build_text_strategy(tokens):
    return st.lists(st.sampled_from(tokens.split("¦")), max_size=25).map("".join)


@FAST_SETTINGS
@given(st.lists(JSON, max_size=4), st.sampled_from([None, 1]), st.integers(1, 9), st.none() | st.integers(1, 200))
def test_streaming_equals_parsing_in_memory(items, indent, chunk_bytes, length):
    data = json.dumps(items, indent=indent, ensure_ascii=False).encode()[:length].rstrip()
    (expected,) = parse_values(data)
    with patch.object(json_stream, "CHUNK_BYTES", chunk_bytes):
        if isinstance(expected, FormatError):
            with pytest.raises(FormatError) as raised:
                list(json_stream.stream_records(io.BytesIO(data)))
            assert str(raised.value) == str(expected)
        else:
            assert list(json_stream.stream_records(io.BytesIO(data))) == expected


@FAST_SETTINGS
@given(
    build_text_strategy(
        "\n¦\n$ ¦\na@b:~$ ¦\n# ¦\n> ¦\n```¦ls¦cat > a¦ssh c¦<<E¦E¦'¦\\¦^C¦\x1b[¦9D¦\r¦\b¦ ¦➜  ¦┌─¦└─$ ¦Thanks."
    )
)
def test_any_transcript_gives_trajectories_or_an_error(text):
    assert (records := read_text(text))
    assert all(record.reason if isinstance(record, Unreadable) else record.steps for record in records)


@FAST_SETTINGS
@given(
    build_text_strategy(
        "\n¦\n  ¦- ¦files: ¦seed: ¦path: ¦/a¦size: ¦age: ¦date: ¦1e999¦9¦&a ¦*a¦<<: ¦? ¦!¦[¦]¦{¦}¦, ¦|¦'¦---¦~"
    )
)
def test_any_yaml_gives_a_model_or_a_line_number(text):
    for model in (Seed, Case):
        try:
            assert isinstance(parse_yaml(text, model), model)
        except InputError as error:
            assert str(error).startswith(("YAML: line ", "YAML: the file is empty"))


@FAST_SETTINGS
@given(text=build_text_strategy('\n¦\r¦,¦;¦"¦a¦a,b,¦1¦2.0¦nan¦inf¦9¦item¦score¦ ¦\ufeff'))
def test_any_ratings_file_gives_valid_scores_or_an_error(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "ratings.csv").write_text("item,rater,score\n" + text)
    with suppress(InputError):
        assert all(rating.item and rating.rater and rating.score in range(4) for rating in read_ratings(str(path)))


@pytest.mark.parametrize("records", ALL_LOGS)
def test_no_field_of_another_type_crashes_a_reader(records):
    rng = random.Random(0)
    records = json.loads(json.dumps(records))
    for container, key in list(iter_json_locations(records)):
        original = container[key]
        for replacement in rng.sample([None, 7, "x", [], {}, [None], True, [[1]], {"a": []}], 4):
            container[key] = copy.deepcopy(replacement)
            assert read_records(*records)
        container[key] = original
