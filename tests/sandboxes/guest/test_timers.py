import os
from types import SimpleNamespace

import pytest

from sim2real.sandboxes.guest import timers

INTERVAL_SECONDS = 0.125


@pytest.mark.parametrize(
    ("is_runnable", "cpu_share", "expected_seconds"),
    [(False, 0, 20), (True, 1, 20), (True, 4, 20), (True, 0.25, 80), (True, 0.01, 200)],
    ids=["sleeping", "one CPU", "four CPUs", "starved", "wall-clock limit"],
)
def test_a_timeout_excludes_the_wait_for_a_cpu(monkeypatch, is_runnable, cpu_share, expected_seconds):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(timers, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(timers, "sample_processes", lambda pids: (is_runnable, 7 + clock.now * cpu_share))
    timer = timers.StepTimer(20, 200, set)
    while not timer.has_expired():
        clock.now += INTERVAL_SECONDS
    assert clock.now == pytest.approx(expected_seconds, abs=INTERVAL_SECONDS)


def test_a_short_command_is_not_sampled(monkeypatch):
    monkeypatch.setattr(timers, "time", SimpleNamespace(monotonic=lambda: 0.0))
    assert not timers.StepTimer(20, 200, lambda: pytest.fail("the processes were listed")).has_expired()


def test_a_sample_has_the_state_and_cpu_time_of_a_process():
    before = sum(os.times()[:4])
    is_runnable, cpu_seconds = timers.sample_processes([os.getpid()])
    assert is_runnable
    assert before - 0.05 <= cpu_seconds <= sum(os.times()[:4]) + 0.05
