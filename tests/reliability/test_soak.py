from collections import Counter
from itertools import count

import pytest

import sim2real
from benchmarks import soak
from sim2real.schema.result import Result


@pytest.mark.slow
def test_thirty_replays_leak_nothing_and_repeat_their_results(cache):
    assert set(Counter(name for name, _ in soak.build_schedule(30)).values()) == {2}
    assert soak.run_soak(30, cache, samples=2) == []


@pytest.mark.slow
def test_soak_detects_leak_and_changed_result(cache, monkeypatch):
    numbers = count()

    def replay_with_leak(trajectory, backend=None):
        (cache / "tmp" / f"leak-{(number := next(numbers))}").touch()
        return Result(source="", index=0, verdict="diverged" if number == 9 else "reproduced", reason="")

    monkeypatch.setattr(sim2real, "replay_trajectory", replay_with_leak)
    faults = "\n".join(soak.run_soak(10, cache, samples=1))
    assert "files rose" in faults
    assert faults.count("changed from ('reproduced'") == 1
