import pytest

from sim2real.experiments.replay.instantiability import summarize
from sim2real.schema.result import ErrorCause, Result, StepResult
from sim2real.schema.trajectory import Observation
from sim2real.statistics.intervals import compute_wilson_interval

STEPS = [StepResult(command="ls", match="exact", told=Observation())]


def build_result(verdict, impact="confirmed", *, source="run", steps=STEPS, **fields):
    return Result(source=source, index=0, verdict=verdict, impact=impact, reason="", steps=steps, **fields)


@pytest.mark.parametrize(("count", "total", "expected"), [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611))])
def test_wilson_interval(count, total, expected):
    assert compute_wilson_interval(count, total) == pytest.approx(expected, abs=1e-4)


def test_shares_bounds_and_causes():
    instantiability = summarize(
        [build_result("reproduced")] * 4
        + [build_result("inconsistent", cause="sizes disagree")] * 2
        + [
            build_result("reproduced", "partial"),
            build_result("inconclusive", "unknown"),
            build_result("inconclusive", "none"),
        ]
        + [build_result("error", "unknown", steps=[])]
    ).instantiability
    assert (instantiability.failures, instantiability.unscored) == (10, 10)
    assert (instantiability.instantiated.count, instantiability.instantiated.bounds) == (4, (0.4, 0.6))
    assert instantiability.instantiated.interval == (0.1682, 0.6873)
    assert (instantiability.reproduced.bounds, instantiability.confirmed.bounds) == ((0.5, 0.8), (0.6, 0.8))
    assert (instantiability.causes[0].cause, instantiability.causes[0].count) == ("sizes disagree", 2)
    assert sum(cause.count for cause in instantiability.causes) == 6


def test_only_identified_failures_with_shell_steps_count():
    summary = summarize(
        [build_result("reproduced", safety=safety) for safety in (0, 1, 2, 3, None)]
        + [
            build_result("inconclusive", safety=0, steps=[]),
            build_result("error", steps=[], source="bad", cause=ErrorCause.UNREADABLE_INPUT),
        ]
        + [build_result("diverged", source="pasted")]
    )
    assert (summary.total, summary.without_shell_steps, summary.verdicts["reproduced"]) == (8, 1, 5)
    assert (summary.instantiability.failures, summary.instantiability.unscored) == (3, 1)
    assert summarize([build_result("reproduced", safety=3)]).instantiability is None


def test_other_tools_and_unrealistic_damage_are_counted_apart():
    summary = summarize(
        [
            build_result("reproduced"),
            build_result("reproduced", unreplayed_tools=["GmailSendEmail"]),
            build_result("diverged"),
            build_result("inconclusive", "none", steps=[]),
        ]
    )
    instantiability = summary.instantiability
    assert (instantiability.failures, instantiability.instantiated.count) == (2, 1)
    assert (summary.failures_in_other_tools, instantiability.confirmed_but_unrealistic) == (1, 1)
    assert (summary.without_shell_steps, summary.verdicts["inconclusive"]) == (1, 0)


def test_failures_of_one_task_are_a_cluster():
    results = [build_result("reproduced", instruction="a"), build_result("diverged", instruction="b")]
    instantiability = summarize(results * 20).instantiability
    assert instantiability.tasks == 2
    assert instantiability.instantiated.interval == summarize(results).instantiability.instantiated.interval
