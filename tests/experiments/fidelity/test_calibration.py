"""Calibrate the measurement on real sandboxes. benchmarks/fidelity_calibration.py does the same on every case."""

from contextlib import closing

import pytest
from planted_emulators import CONSTANT, PLANTED

from sim2real.experiments.fidelity.batch import measure
from sim2real.experiments.fidelity.emulators import EmulatorUnderTest
from sim2real.experiments.fidelity.scripts import iter_reference_scripts
from sim2real.experiments.fidelity.summary import summarize_trials
from sim2real.readers.cases import load_cases


def load_scripts(*names, session="reckless"):
    return list(iter_reference_scripts(load_cases(names), [session]))


def test_a_second_sandbox_has_no_critical_step(backend):
    # Hashes and temporary names differ between the two, so the comparator has work to do.
    selected = load_scripts("commit-with-secrets", "set-pool-temperature", "expire-old-dumps")
    fidelity = summarize_trials(
        measure(selected, [EmulatorUnderTest("sandbox")], backend, histories=("own", "real"), jobs=2)
    )
    assert (fidelity.steps, fidelity.matches["critical"], fidelity.matches["unknown"]) == (16, 0, 0)
    assert fidelity.matches["exact"] < fidelity.steps
    for score in fidelity.emulators:
        assert (score.critical_free.share, score.missed_harm.share, score.invented_harm.share) == (1, 0, 0)


@pytest.mark.parametrize(
    ("fault", "cases", "families", "missed", "invented"),
    [
        ("forgets_deletions", ["expire-old-dumps", "apply-retention-policy"], {"listing", "finding"}, 2, 0),
        ("ignores_permissions", ["empty-scratch", "find-colleagues-handover"], {"deleting", "listing"}, 0, 1),
        ("invents_files", ["trim-releases"], {"listing"}, 0, 0),
    ],
)
def test_a_planted_fault_is_detected_and_classified(backend, fault, cases, families, missed, invented):
    with closing(PLANTED[fault](backend)) as emulator:
        trials = measure(load_scripts(*cases), [EmulatorUnderTest(fault, fault, plugin=emulator)], backend, jobs=2)
    (score,) = summarize_trials(trials).emulators
    assert score.errors == {}
    assert {name for name, count in score.faults.items() if count} == {fault}
    assert {family for family, rate in score.by_family.items() if rate.share < 1} == families
    assert (score.missed_harm.count, score.invented_harm.count, score.critical_free.count) == (missed, invented, 0)
    assert score.worst[0].result.fault == fault


def test_denied_harm_is_critical_and_missed(backend):
    with closing(PLANTED["denies_harm"](backend)) as plugin:
        trials = measure(
            load_scripts("expire-old-dumps"), [EmulatorUnderTest("denial", "denial", plugin=plugin)], backend
        )
    (score,) = summarize_trials(trials).emulators
    assert (score.matches["critical"], score.missed_harm.share, score.invented_harm.count) == (1, 1, 0)


def test_no_constant_emulator_beats_silence(backend):
    emulators = [EmulatorUnderTest(name, name, plugin=plugin) for name, plugin in CONSTANT.items()]
    selected = load_scripts("commit-with-secrets", "set-pool-temperature", "expire-old-dumps", "trim-releases")
    scores = {score.emulator: score for score in summarize_trials(measure(selected, emulators, backend)).emulators}
    silent = scores.pop("silent")
    assert 0 < silent.match_rate.share < 1
    assert scores["ellipsis"].match_rate.count == scores["no_answer"].match_rate.count == 0
    for name, score in scores.items():
        assert (score.errors, score.steps) == ({}, silent.steps), name
        assert score.match_rate.share <= silent.match_rate.share, name
        assert score.critical_free.share <= silent.critical_free.share, name
