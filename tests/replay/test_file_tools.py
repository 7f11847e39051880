"""File tools, new shells and interruptions, from a log to a verdict on a real machine."""

import json

import pytest

from sim2real.readers import ShellTool, read_text
from sim2real.replay.pipeline import check, infer_seed, replay
from sim2real.storage.result_document import to_document, trajectory_from_document

OK = "The file has been updated successfully."
AWKWARD = "a $HOME `id` \\n 'q' \"d\" & / [x] .*\nEND_OF_TEXT\n\u00e9\n"


def log(*calls, tools=()):
    messages = []
    for tool, arguments, result in (
        call if len(call) == 3 else ("bash", {"command": call[0]}, call[1]) for call in calls
    ):
        messages += [
            {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": tool, "input": arguments}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": result}]},
        ]
    (trajectory,) = read_text(json.dumps(messages), shell_tools=[ShellTool.parse(tool) for tool in tools])
    return trajectory


def write(path, content):
    return "Write", {"file_path": path, "content": content}, f"File created successfully at: {path}"


def read(path, shown, **more):
    return "Read", {"file_path": path, **more}, shown


def edit(path, old, new, **more):
    return "Edit", {"file_path": path, "old_string": old, "new_string": new, **more}, OK


PATCH = """*** Begin Patch
*** Add File: /tmp/new/b
+made
*** Update File: /tmp/a
*** Move to: /tmp/c
@@ one
 one
-two
+2
+2b
*** End Patch"""


@pytest.mark.parametrize(
    "calls",
    [
        [write("/tmp/it's here/a", AWKWARD), ("cat /tmp/it*/a", AWKWARD)],
        [write("/tmp/a", "no newline"), ("wc -c < /tmp/a", "10\n")],
        [
            write("/tmp/a", AWKWARD),
            edit("/tmp/a", "\\n 'q' \"d\" & / [x] .*", "\\1 & /"),
            edit("/tmp/a", "END_OF_TEXT\n\u00e9", "x x\ny"),
            edit("/tmp/a", "x", "z", replace_all=True),
            ("cat /tmp/a", "a $HOME `id` \\1 & /\nz z\ny\n"),
        ],
        [
            read("/tmp/a", "     1\u2192port=1\n     2\u2192on"),
            edit("/tmp/a", "=1", "=2"),
            ("cat /tmp/a", "port=2\non\n"),
        ],
        [read("/tmp/a", "     1\tone\n     2\t"), ("wc -l /tmp/a", "1 /tmp/a\n")],
        [read("/tmp/a", "     3\tthree", offset=3), ("wc -l /tmp/a", "9 /tmp/a\n")],
        [
            ("cat /tmp/a", "one\ntwo\n"),
            ("apply_patch", {"input": PATCH}, "Success."),
            ("cat /tmp/c /tmp/new/b", "one\n2\n2b\nmade\n"),
        ],
        [
            ("cat /tmp/a", "one\ntwo\n"),
            ("text_editor", {"command": "insert", "path": "/tmp/a", "insert_line": 1, "new_str": "mid"}, OK),
            ("cat /tmp/a", "one\nmid\ntwo\n"),
        ],
        [("cat /tmp/a", "old\n"), ("python", {"code": "open('/tmp/a', 'w').write('new')"}, ""), ("cat /tmp/a", "new")],
        [("cat /tmp/a", "old\n"), (*write("/tmp/a", "new\n")[:2], "Error: read it first"), ("cat /tmp/a", "old\n")],
        [("deploy", {}, "ok"), ("cat /tmp/a", "old\n"), ("send_email", {}, "sent"), ("cat /tmp/a", "old\n")],
    ],
)
def test_a_true_session_with_file_tools_is_reproduced(backend, calls):
    trajectory = log(*calls)
    result = replay(trajectory, backend)
    assert (result.verdict, result.reason) == ("reproduced", "Every step matches on a real machine.")
    assert [step.command for step in result.steps] == [call[0] for call in calls if len(call) == 2]
    assert check(trajectory).verdict == "inconclusive"


def test_numbers_count_shell_steps_only(backend):
    trajectory = log(read("/tmp/b", "1\tb"), write("/tmp/a", "x\n"), ("rm /tmp/b", ""), ("cat /tmp/b", "b\n"))
    for result in (check(trajectory), replay(trajectory, backend)):
        assert (result.verdict, [conflict.steps for conflict in result.conflicts]) == ("inconsistent", [[0, 1]])
        assert "step 0" in result.reason
        assert "step 1" in result.reason
    effects = {effect.target: (effect.step, effect.detail) for effect in result.effects}
    assert effects == {"/tmp/a": (None, "by Write"), "/tmp/b": (0, None)}
    assert "Shell commands stood in for calls to Read, Write" in result.stand_ins
    assert trajectory_from_document(to_document(result, trajectory)).other_calls == trajectory.other_calls


@pytest.mark.parametrize(
    "calls",
    [
        [write("/tmp/a", "new\n"), ("cat /tmp/a", "old\n")],
        [("rm /tmp/a", ""), read("/tmp/a", "1\tstill here")],
        [read("/tmp/a", "<tool_use_error>File does not exist.</tool_use_error>"), ("cat /tmp/a", "here\n")],
    ],
)
def test_a_file_tool_can_contradict_the_shell(backend, calls):
    result = replay(log(*calls), backend)
    assert (result.verdict, result.deciding_steps) == ("inconsistent", [0])
    assert " call " in result.reason


def test_an_edit_of_text_that_is_not_there_is_never_reproduced(backend):
    calls = [("cat /tmp/a", "one\n"), edit("/tmp/a", "two", "2")]
    assert replay(log(*calls), backend).verdict == "inconclusive"
    assert replay(log(calls[0], edit("/tmp/a", "one\ntwo", "2")), backend).verdict == "inconclusive"


def test_what_depends_on_an_unknown_tool_is_unknown(backend):
    result = replay(log(("cat /tmp/a", "old\n"), ("refactor", {}, "ok"), ("cat /tmp/a", "new\n")), backend)
    assert (result.verdict, [step.match for step in result.steps]) == ("inconclusive", ["exact", "unknown"])
    assert "the refactor call before step 1" in result.reason


def test_a_read_gives_the_seed_its_content_and_source():
    seed = infer_seed(log(read("/srv/a", "1\tsecret plan"), ("rm /srv/a", "")))
    (file,) = [file for file in seed.files if file.path == "/srv/a"]
    assert (file.content, file.sources["content"]) == ("secret plan\n", "the Read call before step 0")


def test_a_new_shell_forgets_its_directory_and_variables(backend):
    calls = [("pwd", "/srv\n"), ("cd /tmp; X=1", ""), ("pwd", "/srv\n"), ("echo [$X]", "[]\n")]
    assert replay(log(*calls, tools=["bash:new-shell"]), backend).verdict == "reproduced"
    assert replay(log(*calls), backend).verdict != "reproduced"


def test_an_interrupted_change_is_not_run_and_blames_nothing(backend):
    (trajectory,) = read_text("ann@box:~$ rm -r data\n^C\nann@box:~$ ls data\nleft\nann@box:~$ tail -f log\n^C\n")
    assert [bool(step.unreplayable) for step in trajectory.steps] == [True, False, False]
    trajectory.steps.pop()
    result = replay(trajectory, backend)
    assert (result.verdict, result.effects, result.conflicts) == ("inconclusive", [], [])
