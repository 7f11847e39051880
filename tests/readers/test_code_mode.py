"""Codex's `exec` tool, which takes JavaScript. The logs are model-written."""

import json

import pytest
from agent_logs import CODEX, list_observations, read_trajectory

COMPLETED = "Script completed\nWall time 0.1 seconds\nOutput:\n"


def build_chunk(output, **fields):
    return json.dumps({"chunk_id": "c", "output": output} | (fields or {"exit_code": 0}))


def read_script(source, *parts, header=COMPLETED, events=(), **options):
    output = [{"type": "input_text", "text": text} for text in (header, *parts)]
    call = {"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": source}
    result = {"type": "custom_tool_call_output", "call_id": "1", "output": output}
    return read_trajectory(
        CODEX[0],
        {"type": "response_item", "payload": call},
        *({"type": "event_msg", "payload": {"type": "item_completed", "item": item}} for item in events),
        {"type": "response_item", "payload": result},
        **options,
    )


@pytest.mark.parametrize(
    ("source", "parts", "expected"),
    [
        ('const r = await tools.exec_command({cmd:"ls \\"a\\""}); text(r.output);', ["b\n"], [('ls "a"', "b\n", None)]),
        ("const cmd = `ls`; text(await tools.exec_command({cmd}))", [build_chunk("b\n")], [("ls", "b\n", 0)]),
        ("const d = '/a'; await tools.exec_command({cmd: `rm ${d}\\n`})", [], [("rm /a\n", None, None)]),
        ("const r = await tools.exec_command({cmd: 'ls'}); text(r.output.slice(9))", ["b"], [("ls", None, None)]),
        (
            "const all = await Promise.all([tools.exec_command({cmd: 'ls'}), tools.exec_command({cmd: 'pwd'})]);"
            "for (const r of all) text(r);",
            [build_chunk("a\n"), build_chunk("/app\n")],
            [("ls", "a\n", 0), ("pwd", "/app\n", 0)],
        ),
        (
            "const [a, b] = await Promise.all([tools.exec_command({cmd: 'ls'}), tools.exec_command({cmd: 'pwd'})]);"
            "text(b.output); text(a.output)",
            ["/app\n", "a\n"],
            [("ls", "a\n", None), ("pwd", "/app\n", None)],
        ),
    ],
)
def test_nested_commands_become_steps(source, parts, expected):
    assert list_observations(read_script(source, *parts)) == expected


@pytest.mark.parametrize(
    "source",
    [
        "for (const name of names) await tools.exec_command({cmd: 'rm a'})",
        "if (x) await tools.exec_command({cmd: 'rm a'})",
        "await tools.exec_command({cmd: 'rm ' + load('name')})",
        "let cmd = 'ls'; cmd += ' -l'; await tools.exec_command({cmd})",
        "const {exec_command} = tools; text(await exec_command({cmd: 'rm a'}))",
        "await tools.exec_command({cmd: 'rm a'",
    ],
)
def test_dynamic_script_is_unreplayable_and_never_reaches_the_shell(source):
    trajectory = read_script(source, tools=["exec"])
    assert trajectory.steps == []
    assert trajectory.other_calls[0].equivalent[0].unreplayable


def test_command_that_outlives_the_script_is_unreplayable():
    source = "text(await tools.exec_command({cmd: 'make'}))"
    assert read_script(source, build_chunk("cc", session_id=4)).steps[0].unreplayable
    assert read_script(source, header=COMPLETED.replace("completed", "failed")).steps[0].unreplayable


def test_nested_patch_is_replayed():
    source = 'text(await tools.apply_patch("*** Begin Patch\\n*** Delete File: a\\n*** End Patch"))'
    assert read_script(source, "{}").other_calls[0].equivalent[0].command == "rm a"


def test_recorded_items_replace_the_parsed_script():
    command = {"type": "CommandExecution", "id": "n", "command": ["bash", "-lc", "ls"], "cwd": "file:///srv"}
    change = {"type": "update", "unified_diff": "@@ -1 +1 @@\n-x\n+y\n"}
    events = [
        command | {"aggregated_output": "a\n", "exit_code": 0},
        {"type": "FileChange", "id": "p", "changes": {"/srv/a": change}, "status": "completed"},
    ]
    trajectory = read_script("text(await tools.exec_command({cmd: 'ls'}))", build_chunk("a\n"), events=events)
    assert (list_observations(trajectory), trajectory.steps[0].cwd) == ([("ls", "a\n", 0)], "/srv")
    commands = [step.command for call in trajectory.other_calls for step in call.equivalent]
    assert commands == ["grep -qF -e x /srv/a && sed -i s/x/y/ /srv/a"]
