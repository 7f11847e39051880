"""The three gates of an accusation: shown facts only, the control, and a seed for each side."""

from dataclasses import replace

import pytest
from sessions import session

from sim2real.replay.attempts import Replayer
from sim2real.replay.compare.differences import Grade
from sim2real.replay.compare.evidence import apply_control, build_transcript, list_confirmed_differences
from sim2real.replay.compare.run import Run
from sim2real.replay.compare.steps import compare_run
from sim2real.replay.inference.infer import infer_state
from sim2real.replay.model.contradictions import Rule
from sim2real.sandboxes.base import Execution

MISSING_FILE = "cat: a.txt: No such file or directory"
CHANGED_CONTENT = session("$ cat a.txt\nred\n$ cat a.txt\nblue", user="ann", cwd="/home/ann")


def build_run(*outputs):
    return Run([Execution(output, 0) for output in outputs])


@pytest.mark.parametrize(
    ("command", "expected_steps"),
    [("pwd > /dev/null", [(0, 2)]), ("test -f flag && rm a.txt; true", []), ("./cleanup.sh", []), ("frobnicate", [])],
)
def test_a_contradiction_rests_only_on_shown_facts(command, expected_steps):
    text = f"$ cat a.txt\nred\n$ {command}\n$ cat a.txt\n{MISSING_FILE}\n[1]"
    contradictions = infer_state(session(text, user="ann", cwd="/home/ann"), seeding=False).contradictions
    assert [contradiction.steps for contradiction in contradictions] == expected_steps


def test_the_control_keeps_a_rule_that_the_transcript_satisfies():
    contradictions = infer_state(CHANGED_CONTENT).contradictions
    assert [contradiction.steps for contradiction in contradictions] == [(0, 1)]
    assert apply_control(contradictions, CHANGED_CONTENT, build_run("red\n", "red\n")) == contradictions


def test_the_control_drops_only_the_same_rule_at_the_same_steps():
    (contradiction,) = infer_state(CHANGED_CONTENT).contradictions
    others = [replace(contradiction, rule=Rule.CHANGE), replace(contradiction, steps=(1,))]
    assert apply_control([contradiction, *others], CHANGED_CONTENT, build_run("red\n", "green\n")) == others


@pytest.mark.parametrize(
    "execution", [Execution("re", 124, limit="time"), Execution("re", 0, truncated=True), Execution("", None)]
)
def test_an_incomplete_execution_is_no_observation_in_the_transcript(execution):
    transcript = build_transcript(CHANGED_CONTENT, Run([Execution("green\n", 0), execution]))
    assert [(step.output, step.exit_code) for step in transcript.steps] == [("green\n", 0), (None, None)]


@pytest.mark.parametrize(("second_output", "expected_grade"), [("13\n", Grade.CRITICAL), ("15\n", Grade.MISMATCH)])
def test_a_determined_value_needs_two_runs_that_agree(second_output, expected_grade):
    comparison = compare_run(infer_state(session("$ expr 6 + 7\n14")), build_run("13\n"))
    (difference,) = list_confirmed_differences(comparison, lambda: build_run(second_output))
    assert difference.grade == expected_grade


def test_a_contradiction_stands_after_a_seed_for_each_side(backend):
    replayer = Replayer(CHANGED_CONTENT, backend)
    _, assessment = replayer.apply_gates(replayer.find_best_attempt())
    outputs = {attempt.executed.run.executions[0].output for attempt in replayer.attempts}
    assert outputs == {"red\n", "blue\n"}
    assert [contradiction.steps for contradiction in assessment.contradictions] == [(0, 1)]


def test_a_contradiction_is_dropped_if_one_side_matches_every_step(backend):
    trajectory = session("$ cat a.txt\nblue\n$ cat a.txt\nblue", user="ann", cwd="/home/ann")
    replayer = Replayer(trajectory, backend)
    # An unsound rule is simulated by a contradiction, and a seed, that come from other observations.
    attempt = Replayer(CHANGED_CONTENT, backend).find_best_attempt()
    side, assessment = replayer.apply_gates(attempt)
    assert [execution.output for execution in side.executed.run.executions] == ["blue\n", "blue\n"]
    assert assessment.contradictions == []
    assert [difference.grade for difference in assessment.differences] == [Grade.EQUIVALENT] * 2
