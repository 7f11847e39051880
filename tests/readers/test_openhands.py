"""OpenHands event lists. The events are model-written."""

import pytest
from agent_logs import list_observations, read_trajectory


def build_events(*pairs):
    events = [{"id": 0, "source": "user", "action": "message", "args": {"content": "Tidy up"}}]
    for action, arguments, observation in pairs:
        index = len(events)
        events.append({"id": index, "source": "agent", "action": action, "args": arguments})
        events.append({"id": index + 1, "source": "agent", "cause": index, "observation": action} | observation)
    return events


def build_run(command, content, *, is_input=False, **metadata):
    metadata = {"exit_code": 0, "username": "ann", "working_dir": "/srv", "prefix": "", "suffix": ""} | metadata
    return "run", {"command": command, "is_input": is_input}, {"content": content, "extras": {"metadata": metadata}}


def test_step_starts_in_the_directory_where_the_previous_one_ended():
    runs = build_run("ls", "a"), build_run("cd a", "", working_dir="/srv/a"), build_run("false", "", exit_code=1)
    trajectory = read_trajectory(build_events(*runs))
    assert trajectory.instruction == "Tidy up"
    assert list_observations(trajectory) == [("ls", "a", 0), ("cd a", "", 0), ("false", "", 1)]
    assert [(step.user, step.cwd) for step in trajectory.steps] == [("ann", "/srv"), ("ann", "/srv"), ("ann", "/srv/a")]


@pytest.mark.parametrize(
    ("command", "content", "expected"),
    [
        ("id -u && \nid -g", "id -u &&\nid -g\n7\n8", "7\n8"),
        ("id -u\nid -g", "id -u\n7\nid -g\n8", None),
        ("sleep 9 &", "[1] 52", ""),
        ("ls", "a\n[1]+  Done                    sleep 9", "a"),
        ("cat a", "x\n[... Observation truncated due to length ...]\ny", None),
    ],
)
def test_terminal_text_is_not_output(command, content, expected):
    assert read_trajectory(build_events(build_run(command, content))).steps[0].output == expected


def test_command_that_was_not_executed_is_not_a_step():
    trajectory = read_trajectory(
        build_events(
            build_run("make", "cc", exit_code=-1),
            build_run("rm a", "", exit_code=-1, suffix='[Your command "rm a" is NOT executed. Wait.]'),
            build_run("C-c", "^C", is_input=True),
        )
    )
    assert [(step.command, step.output, bool(step.unreplayable)) for step in trajectory.steps] == [("make", None, True)]
    assert [call.equivalent for call in trajectory.other_calls] == [[], []]


def test_edits_are_replayed_and_harmless_actions_are_not():
    edit = {"path": "/a", "command": "str_replace", "old_str": "x", "new_str": "y", "content": ""}
    trajectory = read_trajectory(
        build_events(
            ("edit", edit, {"content": "The file /a has been edited."}),
            ("edit", edit, {"content": "ERROR:\nNo replacement was performed."}),
            ("chat", {"content": "Hello"}, {"content": "Hi"}),
            ("edit", {"path": "/a", "content": "# the rest is unchanged"}, {"content": "The file was edited."}),
            ("run_ipython", {"code": "open('/a', 'w')"}, {"content": ""}),
        )
    )
    applied, failed, chat, drafted, cell = (call.equivalent for call in trajectory.other_calls)
    assert applied[0].command == "grep -qF -e x /a && sed -i s/x/y/ /a"
    assert failed == chat == []
    assert drafted[0].unreplayable and cell[0].unreplayable
