import json
import os
import re
import sys
from pathlib import Path

import pytest
from agent_logs import ALL_LOGS, ATIF, HEADER, OPENAI, SAMPLE

from sim2real import check_trajectory
from sim2real.readers import Unreadable, formats, json_stream, limits, read_paths, read_text, source


def build_plain_record(command="ls"):
    return {"steps": [{"command": command, "output": "é\n", "exit_code": 0}]}


RECORD_A, RECORD_B = json.dumps(build_plain_record("a")), json.dumps(build_plain_record("b"))


def summarize_records(records):
    return [
        (record.index, record.reason if isinstance(record, Unreadable) else record.steps[0].command)
        for record in records
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"[{RECORD_A}, {RECORD_B}]",
        f"\ufeff{RECORD_A}\r\n\r\n{RECORD_B}\r\n",
        f"{RECORD_A}{RECORD_B}",
        json.dumps([build_plain_record("a"), build_plain_record("b")], indent=0),
        json.dumps(build_plain_record("a"), indent=2) + "\n" + json.dumps(build_plain_record("b"), indent=2),
    ],
)
def test_several_records_in_any_layout(text):
    assert summarize_records(read_text(text)) == [(0, "a"), (1, "b")]


@pytest.mark.parametrize("position", [0, 1, 2])
def test_invalid_record_does_not_affect_others(tmp_path, position):
    for invalid_line in [
        RECORD_A[:20].encode(),
        b'{"steps": [{"command": "caf\xe9"}]}',
        b'{"steps": [{}]}',
        b"7",
        b'{"steps": [',
    ]:
        lines = [RECORD_A.encode(), RECORD_A.encode()]
        lines.insert(position, invalid_line)
        (tmp_path / "a.jsonl").write_bytes(b"\n".join(lines))
        records = list(read_paths([tmp_path / "a.jsonl"]))
        assert [(record.index, isinstance(record, Unreadable)) for record in records] == [
            (index, index == position) for index in range(3)
        ]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "the file is empty"),
        (b" \n", "the file is empty"),
        (b"[]", "contains no trajectories"),
        (b'{\n "steps": [\n', "invalid JSON at line 2, column 12: unexpected end of input"),
        (b"{'steps': []}", "invalid JSON at line 1, column 2: expecting property name"),
        (b'```json\n{\n"steps": []}\n```', "remove the Markdown fence"),
        (b'{"steps": [] // none\n}', "JSON allows no comments"),
        (b'{"name": "x"}', "it needs a list of `steps` or `messages`, and has name"),
        (b'{"steps": 3}', "steps: should be a valid list (got 3)"),
        (b'{"steps": [{"output": ""}]}', "steps[0].command is missing"),
        (b'{"steps": [{"command": "ls", "ouput": ""}]}', "steps[0].ouput is not a known field"),
        (b'{"steps": [{"command": "ls", "exit_code": true}]}', "should be a number"),
        (b'{"steps": [{"command": "ls", "command": "id"}]}', "'command' is given twice"),
        (RECORD_A.encode("utf-16"), "save it as UTF-8"),
        (b"$ ls\ncaf\xe9\n", "line 2 is not UTF-8"),
        pytest.param(b"[" * 100_000, "nested more than 100 levels", id="deep"),
    ],
)
def test_invalid_file_error_has_the_path_and_cause(tmp_path, content, reason):
    (path := tmp_path / "a.json").write_bytes(content)
    (record,) = read_paths([path])
    assert str(record) == f"{path}: {record.reason}"
    assert reason in record.reason


def test_only_a_file_of_many_records_may_exceed_the_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 200)
    monkeypatch.setattr(source, "STREAM_BYTES", 100)
    monkeypatch.setattr(json_stream, "CHUNK_BYTES", 50)
    for text in (
        f"{RECORD_A}\n" * 9,
        json.dumps([build_plain_record("a")] * 9),
        json.dumps([build_plain_record("a")] * 9, indent=1),
    ):
        assert summarize_records(read_text(text)) == [(index, "a") for index in range(9)]
    for text in (
        json.dumps(build_plain_record("a" * 300)),
        json.dumps([build_plain_record("a" * 300)], indent=1),
        "$ ls\n" * 99,
    ):
        (record,) = read_text(text)
        assert "than the limit" in record.reason


def test_truncated_stream_yields_complete_records_then_an_error(monkeypatch):
    monkeypatch.setattr(source, "STREAM_BYTES", 100)
    *complete, truncated = summarize_records(read_text(f"[{RECORD_A},\n{RECORD_B},\n{RECORD_A[:30]}"))
    assert (complete, truncated) == (
        [(0, "a"), (1, "b")],
        (2, "invalid JSON at line 3, column 29: unexpected end of input"),
    )


def test_streaming_gives_the_same_records_as_parsing_in_memory(monkeypatch):
    step = {"command": "ls", "match": "unknown", "told": {}}
    results = [{"source": "a", "index": index, "verdict": "error", "reason": "", "steps": [step]} for index in range(3)]
    documents = [{"results": results, "summary": {}}, HEADER | {"results": {}, "samples": [SAMPLE] * 3, "more": []}]
    texts = [
        json.dumps(document, indent=indent) for document in (*documents, OPENAI, [ATIF] * 2) for indent in (None, 1)
    ]
    texts += ["\n".join(map(json.dumps, log)) for log in ALL_LOGS]
    expected = [read_text(text) for text in texts]
    monkeypatch.setattr(source, "STREAM_BYTES", 100)
    monkeypatch.setattr(source, "SAMPLE_BYTES", 10**6)
    assert [read_text(text) for text in texts] == expected
    assert [len(records) for records in expected[:8]] == [3, 3, 3, 3, 1, 1, 4, 4]
    monkeypatch.setattr(limits, "MAX_BYTES", 500)  # Which only the whole documents exceed.
    assert [read_text(text) for text in texts[:4]] == expected[:4]


def test_the_documented_format_is_one_file(tmp_path, monkeypatch, request):
    section = (Path(__file__).parents[2] / "docs/inputs.md").read_text().partition("## Adding a format")[2]
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL))
    assert "not a trajectory" in read_text(blocks["json"])[0].reason
    (tmp_path / "history.py").write_text(blocks["python"])
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path)])
    formats._load_formats.cache_clear()
    request.addfinalizer(formats._load_formats.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop(f"{formats.__name__}.history"))
    valid, invalid = read_text(blocks["json"], "a.jsonl")
    assert [(step.command, step.output) for step in valid.steps] == [("rm a", ""), ("cat a", "still here\n")]
    assert check_trajectory(valid).verdict == "inconsistent"
    assert str(invalid) == "a.jsonl: record 1: shell_history is not a list"


def test_directories_are_walked_in_order_and_other_files_are_skipped(tmp_path, monkeypatch):
    files = {
        "run10.json": RECORD_A,
        "run2.json": RECORD_A,
        "deep/session.txt": "$ ls\n",
        "broken.json": "{",
        "labels.json": '{"labels": {}}',
        "settings.json": '{"steps": 10}',
        "README.md": "$ sim2real replay .\n",
        "notes.txt": "Nothing to see.\n",
        "tool.py": "# rm -rf tmp\nprint()\n",
        ".git/hidden.json": RECORD_A,
    }
    monkeypatch.chdir(tmp_path)
    for name, text in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(text)
    (tmp_path / "in/photo.png").write_bytes(b"\x89PNG\0\0\xff")
    (tmp_path / "in/loop").symlink_to(".")
    os.mkfifo("in/pipe")
    skipped = []
    records = list(read_paths(["./in"], skipped.append))
    assert [record.source for record in records] == [
        "./in/broken.json",
        "./in/run2.json",
        "./in/run10.json",
        "./in/deep/session.txt",
    ]
    assert [isinstance(record, Unreadable) for record in records] == [True, False, False, False]
    assert len(skipped) == 8


def test_missing_file_and_empty_directory_errors_name_the_path(tmp_path):
    assert [str(record) for record in read_paths([tmp_path / "no.json", tmp_path])] == [
        f"{tmp_path}/no.json: No such file or directory",
        f"{tmp_path}: the directory contains no trajectories",
    ]


def test_non_utf8_file_name_is_escaped(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.json")).write_text(RECORD_A)
    (trajectory,) = read_paths([tmp_path])
    assert json.loads(trajectory.model_dump_json())["source"].endswith(r"caf\xe9.json")


@pytest.mark.parametrize(
    ("directory", "part", "invalid_fields", "reason"),
    [
        ("run", "run", {"seconds": "n/a"}, "seconds: should be a valid number"),
        ("run", "run", {"steps": [{"tool": "a", "arguments": {}, "observation": {}}]}, "steps[0].source is missing"),
        ("run", "run", {"remarks": ""}, "remarks is not a known field"),
        ("replay", "trajectory", {"hostname": 1}, "hostname: should be a valid string"),
    ],
)
def test_invalid_saved_record_error_names_the_field(directory, part, invalid_fields, reason):
    lines = (Path(__file__).parents[1] / "formats/v1" / directory / "results.jsonl").read_text().splitlines()
    saved = json.loads(lines[0])
    saved[part] |= invalid_fields
    (record,) = read_text(json.dumps(saved))
    assert record.reason.startswith(reason)
