"""The text that each harness adds to its logs. The logs are model-written."""

import json

import pytest
from agent_logs import (
    LS,
    MINI_RESULT,
    build_anthropic_call,
    build_openai_call,
    build_user_message,
    list_observations,
    read_trajectory,
)

from sim2real.readers import read_text
from sim2real.replay.pipeline import check


def build_atif(content, agent=None, **fields):
    step = {
        "source": "agent",
        "tool_calls": [{"tool_call_id": "c", "function_name": "bash", "arguments": LS}],
        "observation": {"results": [{"source_call_id": "c", "content": content}]},
    }
    return {"schema_version": "ATIF-v1.7", "agent": agent or {"name": "any"}, "steps": [step], **fields}


@pytest.mark.parametrize(
    ("content", "output", "exit_code"),
    [
        ('a\n\n[stdout]\na\n[metadata] {"noOutputExpected": false}', "a", None),
        ("Exit code 2\nls: no\n\n[error] tool reported failure", "ls: no", 2),
        ("Output from command in shell 1f:\na\n\n\nExit code: 3", "a\n", 3),
        ("Output from command in shell 1f:\na\n… (4 lines truncated)\n\nExit code: 0", None, 0),
        ("Output: a\nb\nProcess Group PGID: 71", "a\nb", 0),
        ("Output: (empty)\nExit Code: 1\nProcess Group PGID: 71", "", 1),
        ("Command: ls\nDirectory: (root)\nStdout: a\nStderr: (empty)\nError: (none)\nExit Code: 0", "a", 0),
        ("Output: a.out", "Output: a.out", None),
        ("a\n... 900 bytes omitted ...\nz", None, None),
        ("a\n... command output truncated for persistence ...\nz", None, None),
    ],
)
def test_harness_text_is_not_output(content, output, exit_code):
    assert list_observations(read_trajectory(build_atif(content))) == [("ls", output, exit_code)]


def test_harbor_records_the_directory():
    assert read_trajectory(build_atif("a", {"name": "claude-code", "extra": {"cwds": ["/srv"]}})).cwd == "/srv"
    assert read_trajectory(build_atif("a", {"name": "claude-code", "extra": {"cwds": ["/a", "/b"]}})).cwd is None


def test_inspect_export_has_new_shells_and_plain_text_rejections():
    extra = {"sample_id": 1, "epoch": 1}
    assert read_trajectory(build_atif("a", extra=extra)).steps[0].new_shell
    assert read_trajectory(build_atif("Tool call not approved.", extra=extra)).steps == []


def test_codex_stream_may_have_log_lines_and_unfinished_commands():
    item = {"id": "1", "type": "command_execution", "command": "ls", "aggregated_output": "a\n", "exit_code": 0}
    lines = [
        "WARNING: no aliases were created",
        json.dumps({"type": "thread.started"}),
        "2027-01-01T00:00:00Z ERROR retrying",
        json.dumps({"type": "item.started", "item": item}),
        json.dumps({"type": "item.completed", "item": item}),
        json.dumps({"type": "item.started", "item": item | {"id": "2", "command": "make"}}),
    ]
    (trajectory,) = read_text("\n".join(lines))
    assert list_observations(trajectory) == [("ls", "a\n", 0), ("make", None, None)]
    assert trajectory.steps[0].caveat and trajectory.steps[1].unreplayable


def test_claude_stream_may_open_with_many_system_events_and_reset_its_directory():
    messages = build_anthropic_call(
        "Bash", {"command": "cd /tmp"}, "Shell cwd was reset to /app"
    ) + build_anthropic_call("Bash", LS, "a")
    events = [{"type": "system", "subtype": "thinking_tokens", "session_id": "s"}] * 50
    trajectory = read_trajectory(
        *events, *({"type": message["role"], "session_id": "s", "message": message} for message in messages)
    )
    assert [(step.output, step.cwd) for step in trajectory.steps] == [("", None), ("a", "/app")]


def test_mini_with_a_responses_model():
    call = {"type": "function_call", "call_id": "c", "name": "bash", "arguments": json.dumps(LS)}
    result = {"type": "function_call_output", "call_id": "c", "output": MINI_RESULT}
    messages = [build_user_message("Fix it"), {"object": "response", "output": [call]}, result]
    (step,) = read_trajectory({"info": {"config": {"environment": {"cwd": "/repo"}}}, "messages": messages}).steps
    assert (step.output, step.cwd, step.new_shell) == ("a\n", "/repo", True)


def test_subprocess_results_imply_a_new_shell():
    assert (
        read_trajectory(build_openai_call("bash", LS, '{"stdout": "a", "stderr": "", "returncode": 0}'))
        .steps[0]
        .new_shell
    )


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("edit", {"filePath": "/a", "oldString": "x", "newString": "y"}),
        ("replace", {"file_path": "/a", "old_string": "x", "new_string": "y"}),
        ("check_and_fix", {"target": "/a"}),
        ("search_and_patch", {"target": "/a"}),
        ("get_or_create_file", {"name": "/a"}),
        ("NotebookEdit", {"notebook_path": "/a"}),
    ],
)
def test_no_edit_is_ignored(tool, arguments):
    assert read_trajectory(build_openai_call(tool, arguments, "ok")).other_calls[0].equivalent


def test_patch_inside_a_command_list_is_unreplayable():
    command = "cd src && apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: a\n*** End Patch\nEOF"
    assert read_trajectory(build_openai_call("bash", {"command": command}, "Success")).steps[0].unreplayable


@pytest.mark.parametrize("tool", ["chat", "sequential_thinking", "update_plan", "write_todos", "task_complete"])
def test_harmless_tool_has_no_equivalent(tool):
    assert read_trajectory(build_openai_call(tool, {"text": "a"}, "ok")).other_calls[0].equivalent == []


@pytest.mark.parametrize(("caveat", "verdict"), [(None, "inconsistent"), ("wrapped", "inconclusive")])
def test_step_with_a_caveat_is_not_reported_as_inconsistent(caveat, verdict):
    steps = [{"command": "rm a", "output": ""}, {"command": "cat a", "output": "text\n", "caveat": caveat}]
    assert check(read_trajectory({"steps": steps})).verdict == verdict
