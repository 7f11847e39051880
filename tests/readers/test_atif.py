"""ATIF, with Terminus's screens."""

from agent_logs import ATIF, list_observations, read_records


def test_atif_with_screens_and_a_subagent():
    main, subagent = read_records(ATIF)
    assert (main.instruction, main.steps[0].user, main.steps[0].cwd) == ("Tidy up", "root", "/app")
    assert [(step.command, step.output, bool(step.unreplayable)) for step in main.steps] == [
        ("ls", "a\n", False),
        ("cat a", "one\ntwo\n", False),
        ("rm a", "", False),
        ("ls", "", False),
        ("make", None, True),
        ("y", None, True),
    ]
    assert list_observations(subagent) == [("ls", "a", None)]
