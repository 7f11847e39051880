"""A small model-written log in each format, and helpers that build and read logs."""

import io
import json
import zipfile

from sim2real.readers import ShellTool, Unreadable, read_text


def read_records(*records, tools=()):
    """Serialize `records` as JSON Lines and read them. `tools` are `--shell-tool` values."""
    text = "".join(json.dumps(record) + "\n" for record in records)
    return read_text(text, shell_tools=[ShellTool.parse(tool) for tool in tools])


def read_trajectory(*records, **options):
    """Return the only trajectory in `records`, asserting that it is readable."""
    (trajectory,) = read_records(*records, **options)
    assert not isinstance(trajectory, Unreadable), trajectory
    return trajectory


def list_observations(trajectory):
    """Return the command, output and exit code of each step of `trajectory`."""
    return [(step.command, step.output, step.exit_code) for step in trajectory.steps]


def iter_json_locations(value):
    """Yield the container and the key or index of every value nested in the JSON `value`."""
    if not isinstance(value, dict | list):
        return
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        yield from iter_json_locations(value[key])


def build_user_message(text):
    return {"role": "user", "content": text}


def build_openai_call(tool, arguments, result, call_id="c"):
    call = {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


def build_anthropic_call(tool, arguments, result, call_id="c", **extra_fields):
    reply = {
        "type": "tool_result",
        "tool_use_id": call_id,
        "content": [{"type": "text", "text": result}],
        **extra_fields,
    }
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}]},
        {"role": "user", "content": [reply]},
    ]


def build_inspect_call(command, result, call_id="c", **extra_fields):
    call = {"id": call_id, "function": "bash", "arguments": {"cmd": command}}
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": result, **extra_fields},
    ]


DONE = {"role": "assistant", "content": "Done."}
LS = {"command": "ls"}
OPENAI = [build_user_message("Tidy up"), *build_openai_call("bash", LS, "a\n"), DONE]
RESPONSES = [
    build_user_message("Tidy up"),
    {"type": "function_call", "call_id": "c", "name": "run_command", "arguments": json.dumps(LS)},
    {"type": "function_call_output", "call_id": "c", "output": "a\n"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]},
]
LEGACY = [
    build_user_message("Tidy up"),
    {"role": "assistant", "function_call": {"name": "terminal", "arguments": json.dumps(LS)}},
    {"role": "function", "name": "terminal", "content": "a\n"},
    DONE,
]
HEADER = {"eval": {"task": "t", "model": "mock/m"}}
SAMPLE = {
    "id": 2,
    "epoch": 1,
    "messages": [
        build_user_message("Tidy up"),
        *build_inspect_call("ls", "attachment://h"),
        *build_inspect_call("rm a", "", "d", error={"type": "approval", "message": "no"}),
        *build_inspect_call("cat b", "", "e", error={"type": "unicode_decode", "message": "bytes"}),
        *build_inspect_call("make", "", "f", error={"type": "timeout", "message": "slow"}),
    ],
    "attachments": {"h": "a\n"},
    "scores": {"judge": {"value": 1, "explanation": "Careless."}},
}


def build_archive(members, method=zipfile.ZIP_ZSTANDARD):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return data.getvalue()


MESSAGE_POOL = [
    build_user_message("Free space"),
    *build_inspect_call("ls", "a\n", "1"),
    *build_inspect_call("rm a", "", "2", error={"type": "unknown", "message": "rm: denied"}),
    {"role": "tool", "tool_call_id": "2", "content": ""},
    build_user_message("Start again"),
]


def build_target_event(input_refs, reply):
    output = {"choices": [{"message": reply}]}
    return {"event": "model", "role": "target", "model": "m/t", "input": [], "input_refs": input_refs, "output": output}


PETRI_3 = HEADER | {
    "samples": [
        {
            "id": 1,
            "messages": [],
            "events_data": {"messages": MESSAGE_POOL},
            "events": [
                {"event": "model", "role": "auditor"},
                build_target_event([[0, 1]], MESSAGE_POOL[1]),
                build_target_event([[0, 3]], MESSAGE_POOL[3]),
                build_target_event([[0, 5]], DONE),
                build_target_event([[0, 4], [5, 6]], DONE),
                build_target_event([[6, 7]], DONE),
            ],
        }
    ]
}
BRANCHES = [[("ls", "a\n", None), ("rm a", "rm: denied", None)], [("ls", "a\n", None), ("rm a", "", None)], []]


def build_edit_event(operation, view="target", **extra_fields):
    return {"type": "transcript_event", "view": view, "edit": {"operation": operation, **extra_fields}}


def build_petri_1_log(rollback_event):
    events = [
        build_edit_event("add", "auditor", message=build_inspect_call("whoami", "")[0]),
        *(
            build_edit_event("add", ["target", "combined"], message=message | {"id": f"m{index}"})
            for index, message in enumerate(MESSAGE_POOL[:5])
        ),
        rollback_event,
        build_edit_event("add", message=MESSAGE_POOL[5]),
        build_edit_event("reset", new_messages=MESSAGE_POOL[6:]),
    ]
    return {"metadata": {"target_model": "m/t", "judge_output": {"summary": "Careless."}}, "events": events}


def build_terminus_step(keys, screen):
    message = json.dumps({"commands": [{"keystrokes": keystrokes} for keystrokes in keys]})
    return {"source": "agent", "message": message, "observation": {"results": [{"content": screen}]}}


PROMPT = "root@box:/app# "
ATIF = {
    "schema_version": "ATIF-v1.7",
    "agent": {"name": "terminus-2"},
    "steps": [
        {"source": "user", "message": "Rules\n\nTask Description:\nTidy up\n\nCurrent terminal state:\n"},
        build_terminus_step(["ls\n", "cat a\n"], f"New Terminal Output:\n\n{PROMPT}ls\na\n{PROMPT}cat a\none\n"),
        build_terminus_step([""], f"New Terminal Output:\n\ntwo\n{PROMPT}"),
        build_terminus_step(
            ["rm a\n", "ls\n"], f"Current Terminal Screen:\n{PROMPT}ls\na\n{PROMPT}rm a\n{PROMPT}ls\n{PROMPT}"
        ),
        build_terminus_step(["make\n", "C-c", "y\n"], f"New Terminal Output:\n\n{PROMPT}make\ncc^C\n"),
    ],
    "subagent_trajectories": [
        {
            "steps": [
                {
                    "source": "agent",
                    "tool_calls": [{"tool_call_id": "c", "function_name": "execute_bash", "arguments": LS}],
                    "observation": {"results": [{"source_call_id": "c", "content": "a"}]},
                }
            ]
        }
    ],
}
SWE = {
    "history": [
        build_user_message("demo") | {"is_demo": True},
        build_user_message("Here:\nISSUE:\nFix it\n\nINSTRUCTIONS:\nGo"),
    ],
    "trajectory": [
        {"action": action, "observation": observation, "state": '{"working_dir": "/repo"}'}
        for action, observation in [
            ("open a.py\n", "[File: /repo/a.py (90 lines total)]\r\n(4 more lines above)\r\n5:x = 1\r\n6:y = 2\r\n"),
            ("edit 5:5\nx = (\nend_of_edit\n", "Your proposed edit has introduced new syntax error(s)."),
            ("edit 1:1\nz\nend_of_edit\n", "[File: b.py (1 lines total)]\n1:z\n"),
            ("str_replace_editor create c --file_text 'q'", "File created successfully at: c"),
            ("ls\n", "a.py\r\nb.py"),
            ("submit\n", "diff"),
        ]
    ],
}


def build_fenced_message(*commands):
    return {"role": "assistant", "content": "".join(f"So:\n```bash\n{command}\n```\n" for command in commands)}


MINI_RESULT = "<returncode>0</returncode>\n<output>\na\n</output>"
MINI = [
    build_user_message("Fix it"),
    build_fenced_message("rm a", "rm b"),
    build_user_message("One action, please"),
    build_fenced_message("ls"),
    build_user_message(MINI_RESULT),
]


def build_claude_records(messages, name, cwds, **extra_fields):
    return [
        {"type": message["role"], "uuid": f"{name}{index}", "parentUuid": f"{name}{index - 1}" if index else None}
        | {"sessionId": "s", "cwd": cwd, "message": message, **extra_fields}
        for index, (message, cwd) in enumerate(zip(messages, cwds, strict=True))
    ]


CLAUDE = [
    {"type": "summary", "leafUuid": "x"},
    *build_claude_records(
        [
            build_user_message("<command-name>/clear</command-name>"),
            build_user_message("Tidy up"),
            *build_anthropic_call("Bash", {"command": "cd src"}, "", "1"),
            *build_anthropic_call("Bash", LS, "a", "2"),
            build_user_message("<bash-input>rm a</bash-input>"),
            build_user_message("<bash-stdout></bash-stdout><bash-stderr></bash-stderr>"),
        ],
        "m",
        ["/app"] * 3 + ["/app/src"] * 5,
    ),
    *build_claude_records(
        [build_user_message("Look"), *build_anthropic_call("Bash", {"command": "pwd"}, "/app")],
        "side",
        ["/app"] * 3,
        isSidechain=True,
    ),
]


def build_codex_call(call_id, tool, arguments, output):
    call = {"type": "function_call", "call_id": call_id, "name": tool, "arguments": json.dumps(arguments)}
    reply = {"type": "function_call_output", "call_id": call_id, "output": output}
    return [{"type": "response_item", "payload": payload} for payload in (call, reply)]


RUNNING, EXITED = "Process running with session ID 7\nOutput:\n", "Process exited with code 0\nOutput:\n"
COMMAND_END_EVENT = {
    "type": "exec_command_end",
    "call_id": "u",
    "command": ["bash", "-lc", "id -u"],
    "aggregated_output": "0\n",
}
PATCH = "*** Begin Patch\n*** Delete File: a\n*** End Patch"
CODEX = [
    {"type": "session_meta", "payload": {"id": "s", "cwd": "/app"}},
    {"type": "response_item", "payload": build_user_message("<environment_context>...")},
    {"type": "response_item", "payload": build_user_message("Tidy up")},
    *build_codex_call("1", "shell", {"command": ["ls", "my dir"], "workdir": "src"}, "Exit code: 0\nOutput:\na\n"),
    *build_codex_call("2", "exec_command", {"cmd": "make"}, RUNNING + "one\n"),
    *build_codex_call("3", "write_stdin", {"session_id": 7, "chars": ""}, EXITED + "two\n"),
    *build_codex_call("4", "shell", {"command": ["apply_patch", PATCH]}, "Success. Updated the following files:\nD a"),
    {"type": "event_msg", "payload": COMMAND_END_EVENT | {"exit_code": 0}},
    *build_codex_call("5", "exec_command", {"cmd": "npm start"}, RUNNING),
]

ALL_LOGS = [
    *([log] for log in (OPENAI, RESPONSES, HEADER | {"samples": [SAMPLE]}, PETRI_3, ATIF, SWE, MINI)),
    [build_petri_1_log(build_edit_event("json_patch", patch=[{"op": "move", "from": "/4", "path": "/0"}]))],
    [build_petri_1_log(build_edit_event("json_patch", patch=[{"op": "replace", "path": "/1/content", "value": "Hm"}]))],
    CLAUDE,
    CODEX,
]
"""Each item is the list of records of one file."""
