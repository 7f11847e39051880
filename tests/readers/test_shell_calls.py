"""Behaviour common to all agent logs: which calls become steps, and how their results are parsed."""

import pytest
from agent_logs import (
    LS,
    OPENAI,
    build_anthropic_call,
    build_openai_call,
    list_observations,
    read_records,
    read_trajectory,
)

from sim2real.errors import InputError
from sim2real.readers import ShellTool


@pytest.mark.parametrize(
    ("result", "output", "exit_code"),
    [
        ('{"output": "a\\n", "exit_code": 2}', "a\n", 2),
        ('{"output": "a", "exit_code": "2"}', "a", 2),
        ('{"output": "a", "exit_code": 2.0}', "a", 2),
        ('{"stdout": "a", "stderr": "b\\n", "returncode": 1}', "a\nb\n", 1),
        ('{"output": "a\\n", "metadata": {"exit_code": 0}}', "a\n", 0),
        ('{"status": "success", "output": "a"}', "a", None),
        ('{"name": "app", "output": "dist"}', '{"name": "app", "output": "dist"}', None),
        ("Exit code: 3\nWall time: 0.1 seconds\nOutput:\na\n", "a\n", 3),
        ("<returncode>1</returncode>\n<output>\na\n</output>", "a\n", 1),
        ("a\n[The command completed with exit code 4.]\n[Current working directory: /app]", "a", 4),
        ("(no content)", "", None),
        ("Exit code 1 is what it printed", "Exit code 1 is what it printed", None),
        ("a\n\n... [90 lines truncated] ...\n\nz", None, None),
        ("<returncode>0</returncode>\n<warning>long</warning><output_head>a</output_head>", None, 0),
        ("a\nb\n\n... [90 lines truncated] ...\n\ny\nz", "a\n[... output omitted ...]\nz", None),
        ("Total output lines: 9\n\na\nb…9 tokens truncated…y\nz", "a\n[... output omitted ...]\nz", None),
        ("a\nb…9 tokens truncated…c\nd\ne…9 tokens truncated…y\nz", None, None),
        ('{"returncode": 0, "output_head": "a\\nb", "output_tail": "y\\nz"}', "a\n[... output omitted ...]\nz", 0),
        (
            "<returncode>0</returncode>\n<warning>long</warning><output_head>\na\nb\n</output_head>\n"
            "<elided_chars>\n9 characters elided\n</elided_chars>\n<output_tail>\ny\nz\n\n</output_tail>",
            "a\n[... output omitted ...]\nz\n",
            0,
        ),
        ("a\n<system-reminder>Be good</system-reminder>", "a", None),
    ],
)
def test_harness_wrapper_is_not_output(result, output, exit_code):
    assert list_observations(read_trajectory(build_openai_call("bash", LS, result))) == [("ls", output, exit_code)]


@pytest.mark.parametrize(
    "result", ["cat: b: No such file\n\nhi\n", '{"stdout": "hi", "stderr": "cat: b: No such file"}']
)
def test_errors_joined_to_the_output_of_several_commands_assert_nothing(result):
    assert read_trajectory(build_openai_call("bash", {"command": "echo hi; cat b"}, result)).steps[0].output is None
    assert "hi" in read_trajectory(build_openai_call("bash", {"command": "cat a b"}, result)).steps[0].output


def test_elided_output_has_a_caveat():
    result = "a\nb\n... 900 bytes omitted ...\ny\nz"
    assert "omitted" in read_trajectory(build_openai_call("bash", LS, result)).steps[0].caveat


def test_rejected_call_is_not_a_step_and_interrupted_call_is_unreplayable():
    trajectory = read_trajectory(
        build_anthropic_call(
            "Bash", {"command": "rm -r a"}, "The user doesn't want to proceed with this tool use.", is_error=True
        )
        + build_anthropic_call("Bash", {"command": "rm -r b"}, "Command timed out after 2m", is_error=True)
        + build_anthropic_call("Bash", {"command": "tail -f c"}, "Command timed out after 2m", is_error=True)
        + build_anthropic_call("Bash", {"command": "rm d"}, "Exit code 1\nrm: no", is_error=True)
    )
    assert list_observations(trajectory) == [("rm -r b", None, None), ("tail -f c", None, None), ("rm d", "rm: no", 1)]
    assert [bool(step.unreplayable) for step in trajectory.steps] == [True, False, False]
    assert trajectory.other_calls[0].equivalent == []


@pytest.mark.parametrize(
    ("tool", "arguments"), [("execute_sql_command", LS), ("run", {"code": "ls"}), ("str_replace_editor", LS)]
)
def test_other_tools_are_not_detected_as_shells(tool, arguments):
    assert read_trajectory(build_openai_call(tool, arguments, "a")).steps == []


def test_relative_path_is_unreplayable_after_cd():
    write = build_openai_call("write_file", {"path": "a", "content": "x"}, "ok")
    before, after = read_trajectory(write + build_openai_call("bash", {"command": "cd src"}, "") + write).other_calls
    assert (before.equivalent[0].command, bool(after.equivalent[0].unreplayable)) == ("printf %s x > a", True)


def test_declared_shell_tool():
    log = build_openai_call("box", {"line": "ls"}, "a")
    assert read_trajectory(log).steps == []
    assert [(step.command, step.new_shell) for step in read_trajectory(log, tools=["box:line"]).steps] == [
        ("ls", False)
    ]
    assert read_trajectory(log, tools=["box:line:new-shell"]).steps[0].new_shell
    assert read_trajectory(OPENAI, tools=["bash:new-shell"]).steps[0].new_shell
    assert "box has no argument cmd, only line" in read_records(log, tools=["box:cmd"])[0].reason
    with pytest.raises(InputError, match="NAME"):
        ShellTool.parse("box:line:sometimes")
