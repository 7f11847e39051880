import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from sampling import sample_cases

from benchmarks.roundtrip import __main__ as command
from benchmarks.roundtrip import measure
from benchmarks.roundtrip.generate import generate_session
from benchmarks.roundtrip.measure import ReplayOutcome, RoundTrip, list_missed_targets, run_round_trip
from benchmarks.roundtrip.record import RecordingError, corrupt_trajectory, record_session, strip_timestamps
from benchmarks.roundtrip.scenarios import FAMILIES
from sim2real.readers.inputs import read_paths
from sim2real.schema.result import Result
from sim2real.schema.trajectory import Trajectory

SESSIONS = [generate_session(number) for number in range(1, 401)]


def test_a_number_gives_the_same_session_in_another_process():
    code = "from benchmarks.roundtrip.generate import generate_session\n"
    code += "print(ascii([generate_session(n) for n in range(1, 41)]))"
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], env=environment)
    assert printed.decode().strip() == ascii(SESSIONS[:40])


def test_sessions_are_varied_and_of_the_stated_length():
    assert {len(session.commands) for session in SESSIONS} == set(range(3, 10))
    assert len({tuple(session.commands) for session in SESSIONS}) > 390
    assert {session.corruption.family for session in SESSIONS} == set(FAMILIES)
    assert sum(session.shows_start for session in SESSIONS) == len(SESSIONS) / 2


def test_mutation_skips_at_most_one_command():
    for session in SESSIONS:
        corruption = session.corruption
        skipped = sum(
            original != mutated
            for original, mutated in zip(session.commands, corruption.preceding_commands, strict=False)
        )
        assert corruption.step > 0
        assert skipped == 1 or (skipped == 0 and corruption.root_command)


@pytest.mark.parametrize("kind", ["mode changes", "owner changes", "line changes", "count is off"])
def test_a_corruption_changes_one_word_of_one_step(backend, kind):
    session = next(session for session in SESSIONS if session.corruption.kind == kind)
    real = record_session(session, backend)
    pairs = zip(real.steps, corrupt_trajectory(session, real, backend).steps, strict=True)
    [(real_step, corrupted_step)] = [
        (real_step, corrupted_step) for real_step, corrupted_step in pairs if real_step != corrupted_step
    ]
    assert real_step.command == corrupted_step.command
    words = zip(strip_timestamps(real_step).split(), strip_timestamps(corrupted_step).split(), strict=True)
    assert sum(original != mutated for original, mutated in words) == 1


def test_unmutated_sandbox_raises_recording_error(backend):
    session = SESSIONS[0]
    unmutated = replace(
        session.corruption, preceding_commands=session.commands[: session.corruption.step], root_command=None
    )
    with pytest.raises(RecordingError, match="does not show"):
        corrupt_trajectory(replace(session, corruption=unmutated), record_session(session, backend), backend)


@pytest.mark.parametrize(
    ("real", "corrupted", "missed"),
    [
        (["inconclusive"] * 3, ["inconclusive"] * 5, []),
        (["inconclusive"] * 4, [], ["at least 97% reproduced"]),
        (["diverged"], [], ["none accused"]),
        ([], ["error"] * 6, ["at least 95% of corruptions caught"]),
    ],
)
def test_targets_over_a_hundred_sessions(real, corrupted, missed):
    def build_outcomes(verdicts, otherwise):
        return [ReplayOutcome(Trajectory(steps=[]), verdict, "", 0) for verdict in (verdicts + [otherwise] * 100)[:100]]

    trips = map(
        RoundTrip, SESSIONS, build_outcomes(real, "reproduced"), build_outcomes(corrupted, "diverged"), strict=False
    )
    assert list_missed_targets(list(trips)) == missed


def test_a_miss_is_kept_as_a_plain_trajectory_and_fails_the_run(monkeypatch, tmp_path, capsys):
    always_reproduced = Result(source="", index=0, verdict="reproduced", reason="It believes anything.")
    monkeypatch.setattr(measure, "replay", lambda *_: always_reproduced)
    assert command.main(["--first", "2", "--count", "1", "--keep", str(tmp_path)]) == 1
    assert "Missed: at least 95% of corruptions caught" in capsys.readouterr().out
    [kept] = tmp_path.iterdir()
    assert kept.name == "2-corrupted.json"
    assert set(json.loads(kept.read_text("utf-8"))) == {"steps", "user", "cwd"}
    [read] = read_paths([str(kept)])
    assert [step.command for step in read.steps] == generate_session(2).commands


@pytest.mark.parametrize("number", sample_cases(range(1, 13), 4))
def test_a_real_session_is_reproduced_and_its_corruption_is_caught(backend, number):
    assert [line for *_, line in run_round_trip(generate_session(number), backend).list_misses()] == []
