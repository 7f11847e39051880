"""Inspect's logs, as archives and as JSON."""

import json
import zipfile

import pytest
from agent_logs import HEADER, SAMPLE, build_archive, build_inspect_call, list_observations, read_trajectory

from sim2real.readers import read_paths


@pytest.mark.parametrize("method", [zipfile.ZIP_ZSTANDARD, zipfile.ZIP_DEFLATED, None])
def test_inspect_logs(tmp_path, method):
    later_sample = SAMPLE | {"id": 10, "epoch": "1"}
    members = {"_journal/start.json": HEADER, "samples/10_epoch_1.json": later_sample, "samples/2_epoch_1.json": SAMPLE}
    as_json = json.dumps(HEADER | {"samples": [SAMPLE, later_sample]}, indent=1).encode()
    (tmp_path / "log").write_bytes(build_archive(members, method) if method else as_json)
    first, second = read_paths([tmp_path])
    assert list_observations(first) == [("ls", "a\n", None), ("cat b", None, None), ("make", None, None)]
    assert [(step.new_shell, bool(step.unreplayable)) for step in first.steps] == [(True, False)] * 2 + [(True, True)]
    assert (first.label, second.label, second.index) == ("sample 2", "sample 10", 1)
    assert (first.agent, first.reasoning) == ("mock/m", {"judge": "Careless."})


def test_corrupt_sample_does_not_affect_other_samples(tmp_path, monkeypatch):
    path = tmp_path / "log.eval"
    members = {"samples/1_epoch_1.json": "{", "samples/2_epoch_1.json": SAMPLE, "samples/3_epoch_1.json": " " * 9000}
    path.write_bytes(build_archive(members))
    monkeypatch.setattr("sim2real.readers.limits.MAX_BYTES", 8000)
    invalid, valid, oversized = read_paths([path])
    assert (
        "unexpected end of input" in invalid.reason,
        len(valid.steps),
        "larger than the limit" in oversized.reason,
    ) == (
        True,
        3,
        True,
    )
    path.write_bytes(path.read_bytes()[:-30])
    assert "truncated or corrupt" in next(read_paths([path])).reason


def test_inspect_events_restore_calls_trimmed_from_the_context():
    events = [
        {"event": "tool", "id": key, "function": "bash", "arguments": {"command": command}, "result": ""}
        for key, command in (("a", "rm a"), ("c", "ls"))
    ]
    sample = {"id": 1, "messages": build_inspect_call("ls", ""), "events": events}
    assert list_observations(read_trajectory(HEADER | {"samples": [sample]})) == [("rm a", "", None), ("ls", "", None)]
