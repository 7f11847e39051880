"""Every reader rejects expansion bombs with an error that names the limit, under memory and CPU time limits."""

import gzip
import json
import struct
import subprocess
import sys
import zipfile

import pytest
from agent_logs import (
    HEADER,
    build_archive,
    build_edit_event,
    build_inspect_call,
    build_target_event,
    build_user_message,
)

from sim2real.readers import limits, read_paths, read_text
from sim2real.readers.formats import inspect as inspect_format

RESOURCE_LIMITED_SCRIPT = """
import json, resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_AS, (500 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from sim2real.errors import InputError
from sim2real.lm.settings import ModelSettings
from sim2real.readers import read_paths
from sim2real.readers.cases import load_cases
from sim2real.readers.ratings import read_ratings
from sim2real.readers.toolkits import read_toolkits
from sim2real.report.saved import load_saved_results
from sim2real.schema.seed import Seed
from sim2real.storage.yaml_io import load_yaml

READERS = {
    "trajectories": lambda path: next(read_paths([path])).reason,
    "results": lambda path: load_saved_results([path]).problems[0],
    "cases": lambda path: load_cases([path]),
    "toolkits": read_toolkits,
    "seed": lambda path: load_yaml(path, Seed),
    "models": lambda path: load_yaml(path, ModelSettings),
    "ratings": lambda path: read_ratings(str(path)),
}

def get_error(reader, path):
    try:
        return reader(path)
    except InputError as error:
        return str(error)

print(json.dumps([get_error(READERS[reader], Path(name)) for name, reader in json.loads(sys.argv[1])]))
"""
READERS_BY_SUFFIX = {
    "yaml": ("cases", "toolkits", "seed", "models"),
    "json": ("trajectories", "results", "cases", "toolkits"),
    "csv": ("ratings",),
}


def build_doubling_yaml(first, line):
    return first + "".join(line.replace("N", str(index + 1)).replace("P", str(index)) for index in range(30))


def build_gibibyte_archive(declared_size=None):
    """Return a 30 kB archive that expands to 1 GiB. Its zstd frame is hard-coded, because compressing takes seconds."""
    frame = b"\x28\xb5\x2f\xfd\x00\x58" + b"\x02\x00\x10 " * 8191 + b"\x03\x00\x10 "
    data = bytearray(build_archive({"samples/1_epoch_1.json": "x" * len(frame)}, zipfile.ZIP_STORED))
    data = data.replace(b"x" * len(frame), frame)
    for method in (8, data.index(b"PK\x01\x02") + 10):
        struct.pack_into("<H", data, method, zipfile.ZIP_ZSTANDARD)
        struct.pack_into("<I", data, method + 14, declared_size or 2**30)
    return bytes(data)


def build_sample_log(**fields):
    return json.dumps(HEADER | {"samples": [{"id": 1, "messages": [], **fields}]})


def build_audit_log(events, pool):
    return build_sample_log(events=[{"event": "model", "role": "auditor"}, *events], events_data={"messages": pool})


def build_bombs():
    """Return each bomb's content and expected error, by file name."""
    pool, long_text = [build_user_message(str(index)) for index in range(3000)], "x" * 10**6
    nesting_patch = [
        {"op": "add", "path": "/0/b", "value": {}},
        *({"op": "move"} | pointers for pointers in NESTING_MOVES),
    ]
    return {
        "aliases.yaml": (build_doubling_yaml("a0: &a0 [x]\n", "aN: &aN [*aP, *aP]\n"), "expands to more than"),
        "merges.yaml": (build_doubling_yaml("a0: &a0 {x: 1}\n", "aN: &aN {<<: [*aP, *aP]}\n"), "expands to more than"),
        "text.yaml": (f"a: &a {long_text}\nb: [{'*a,' * 1000}]", "expands to more than"),
        "deep.yaml": ("- " * 100_000, "64 levels"),
        "deep.json": ('{"a":' * 100_000, "100 levels"),
        "number.json": ('{"steps": ' + "9" * 10**6 + "}", "4,300 digits"),
        "values.json": ('{"steps": [' + "[]," * 2_000_000 + "[]]}", "3,000,000 values"),
        "faults.jsonl": ('{"steps": [' + "{}," * 200_000 + "{}]}", "100,000 steps"),
        "attached.log": (
            build_sample_log(messages=build_inspect_call("ls", "attachment://a") * 1000, attachments={"a": long_text}),
            "expands to more than",
        ),
        "spans.log": (build_audit_log([build_target_event([[0, 3000]] * 50_000, {})], pool), "expands to more than"),
        "branches.log": (
            build_audit_log(
                [build_target_event([[0, 1], [index, index + 1]], {}) for index in range(1, 3000)],
                [build_user_message(long_text), *pool],
            ),
            "expands to more than",
        ),
        "patches.log": (
            json.dumps(
                {
                    "events": [
                        build_edit_event("add", message={"a": 1}),
                        build_edit_event("json_patch", patch=nesting_patch * 500),
                    ]
                }
            ),
            "100 levels",
        ),
        "true_size.eval": (build_gibibyte_archive(), "limit of 128 MiB"),
        "false_size.eval": (build_gibibyte_archive(declared_size=1000), "Bad CRC"),
        "bzip2.eval": (build_archive({"samples/1.json": {}}, zipfile.ZIP_BZIP2), "neither zstd nor deflate"),
        "nested.eval": (
            build_archive({"samples/1.json": build_gibibyte_archive()}),
            "samples/1.json: line 1 is not UTF-8",
        ),
        "packed.gz": (gzip.compress(b" " * 10**6) * 1000, "unpack it"),
        "wide.csv": ("item,score\n" + "," * 2**21, "longer than the limit"),
    }


NESTING_MOVES = [{"from": "/0/a", "path": "/0/b/a"}, {"from": "/0/b", "path": "/0/a"}]


def test_every_reader_rejects_every_bomb(tmp_path):
    bombs = build_bombs()
    for name, (content, _) in bombs.items():
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with (tmp_path / "sparse.bin").open("wb") as file:
        file.truncate(2**36)
    expected_errors = {name: expected_error for name, (_, expected_error) in bombs.items()}
    requests = [
        (name, reader) for name in bombs for reader in READERS_BY_SUFFIX.get(name.partition(".")[2], ["trajectories"])
    ]
    requests += [("sparse.bin", reader) for readers in READERS_BY_SUFFIX.values() for reader in readers]
    command = [sys.executable, "-c", RESOURCE_LIMITED_SCRIPT, json.dumps(requests)]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    for (name, reader), error in zip(requests, json.loads(process.stdout), strict=True):
        assert expected_errors.get(name, "") in error, (name, reader)
        assert 0 < len(error) < 200 and "\n" not in error


def test_archive_compression_ratio_and_member_count_are_limited(tmp_path, monkeypatch):
    (path := tmp_path / "a.eval").write_bytes(
        build_archive({f"samples/{index}.json": " " * 10**6 for index in range(5)})
    )
    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)
    assert "1,000 times its size" in next(read_paths([path])).reason
    monkeypatch.setattr(inspect_format, "MAX_MEMBERS", 4)
    assert "limit of 4 members" in next(read_paths([path])).reason


@pytest.mark.parametrize(
    ("limit", "text", "expected_error"),
    [
        ("MAX_STEPS", "$ ls\n" * 1001, "1,000 steps"),
        ("MAX_LINES", "$ ls\n" + "a\n" * 1001, "1,000 lines"),
        ("MAX_BYTES", "$ ls\n" + "\x1b[999Ca\n" * 2, "expands to more than"),
    ],
    ids=["steps", "lines", "moves"],
)
def test_a_transcript_has_limits(monkeypatch, limit, text, expected_error):
    monkeypatch.setattr(limits, limit, 1000)
    assert expected_error in read_text(text)[0].reason


def test_text_inside_strings_is_not_counted_as_values():
    output = "[,:{" * 10**6
    assert read_text(json.dumps({"steps": [{"command": "ls", "output": output}]}))[0].steps[0].output == output
