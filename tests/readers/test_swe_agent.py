"""SWE-agent and mini-swe-agent."""

import pytest
from agent_logs import LS, MINI, MINI_RESULT, SWE, build_openai_call, list_observations, read_trajectory


def test_swe_agent_builtin_commands_become_other_calls():
    trajectory = read_trajectory(SWE)
    assert (trajectory.instruction, trajectory.cwd, list_observations(trajectory)) == (
        "Fix it",
        "/repo",
        [("ls", "a.py\nb.py", None)],
    )
    assert [[(step.command, step.output) for step in call.equivalent] for call in trajectory.other_calls] == [
        [("sed -n 5,6p /repo/a.py", "x = 1\ny = 2\n")],
        [],
        [("cat > b.py <<'END_OF_TEXT'\nz\nEND_OF_TEXT", "")],
        [("printf %s q > c", "")],
        [],
    ]


@pytest.mark.parametrize(
    "log", [MINI, {"trajectory_format": "mini-swe-agent-1.1", "messages": build_openai_call("bash", LS, MINI_RESULT)}]
)
def test_mini_swe_agent_runs_each_command_in_a_new_shell(log):
    trajectory = read_trajectory(log)
    assert (list_observations(trajectory), trajectory.steps[0].new_shell) == ([("ls", "a\n", 0)], True)
