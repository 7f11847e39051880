"""Codex's session logs and events."""

import pytest
from agent_logs import CODEX, EXITED, RUNNING, build_codex_call, list_observations, read_trajectory


def test_codex_session_log():
    trajectory = read_trajectory(*CODEX)
    assert trajectory.instruction == "Tidy up"
    assert list_observations(trajectory) == [
        ("ls 'my dir'", "a\n", 0),
        ("make", "one\ntwo\n", 0),
        ("id -u", "0\n", 0),
        ("npm start", None, None),
    ]
    assert [(step.cwd, step.new_shell) for step in trajectory.steps] == [("/app/src", True)] + [("/app", True)] * 3
    assert [bool(step.unreplayable) for step in trajectory.steps] == [False, False, False, True]
    assert [[step.command for step in call.equivalent] for call in trajectory.other_calls] == [[], ["rm a"]]


def test_codex_exec_events():
    item = {"id": "1", "type": "command_execution", "command": "bash -lc 'ls -a'", "aggregated_output": "a\n"}
    events = [{"type": "thread.started"}, {"type": "item.completed", "item": item | {"exit_code": 0}}]
    assert list_observations(read_trajectory(*events)) == [("ls -a", "a\n", 0)]


def read_polled_command(*results):
    """Read a log of `make`, whose call returns `results[0]` and whose `write_stdin` polls return the rest."""
    calls = [("exec_command", {"cmd": "make"})] + [("write_stdin", {"session_id": 7, "chars": ""})] * len(results[1:])
    return read_trajectory(
        CODEX[0],
        *(line for index, call in enumerate(calls) for line in build_codex_call(str(index), *call, results[index])),
    )


def test_a_command_that_is_polled_often_is_one_step_with_all_of_its_output():
    parts = [f"part {index}\n" for index in range(500)]
    assert list_observations(read_polled_command(*(RUNNING + part for part in parts), EXITED)) == [
        ("make", "".join(parts), 0)
    ]


@pytest.mark.parametrize("last_result", [RUNNING + "two\n", EXITED + "command timed out after 9 ms\n"])
def test_a_polled_command_that_did_not_finish_is_unreplayable(last_result):
    (step,) = read_polled_command(RUNNING + "one\n", last_result).steps
    assert (step.output, bool(step.unreplayable)) == (None, True)
