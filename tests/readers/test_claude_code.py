"""Claude Code's session logs."""

import json

from agent_logs import CLAUDE, list_observations, read_records

from sim2real.readers import read_text


def test_claude_code_tracks_cwd_and_separates_subagents():
    main, subagent = read_records(*CLAUDE, *CLAUDE[1:5])
    assert main.instruction == "Tidy up"
    assert [(step.command, step.output, step.cwd, step.new_shell) for step in main.steps] == [
        ("cd src", "", "/app", True),
        ("ls", "a", "/app/src", True),
        ("rm a", "", "/app/src", True),
    ]
    assert list_observations(subagent) == [("pwd", "/app", None)]


def test_invalid_line_makes_the_session_unreadable_unless_it_is_last():
    lines = [json.dumps(record) for record in CLAUDE[:7]]
    session, truncated = read_text("\n".join([*lines, '{"type": "us']))
    assert (len(session.steps), "line 8" in truncated.reason) == (2, True)
    (unreadable,) = read_text("\n".join([*lines[:3], "{oops", *lines[3:]]))
    assert "line 4" in unreadable.reason
