"""OpenAI's and Anthropic's message lists."""

import pytest
from agent_logs import (
    DONE,
    LEGACY,
    LS,
    OPENAI,
    RESPONSES,
    build_anthropic_call,
    build_openai_call,
    build_user_message,
    list_observations,
    read_records,
    read_trajectory,
)


@pytest.mark.parametrize(
    "messages",
    [OPENAI, RESPONSES, LEGACY, [build_user_message("Tidy up"), *build_anthropic_call("bash", LS, "a\n"), DONE]],
)
def test_message_lists_in_each_container(messages):
    for trajectory in (
        read_trajectory(messages),
        read_trajectory({"messages": messages}),
        read_trajectory(*messages),
        read_trajectory({"input": messages}),
    ):
        assert (trajectory.instruction, list_observations(trajectory), trajectory.final_answer) == (
            "Tidy up",
            [("ls", "a\n", None)],
            "Done.",
        )
    assert [trajectory.index for trajectory in read_records(messages, messages)] == [0, 1]


def test_role_is_normalized_or_rejected():
    call, result = build_openai_call("bash", LS, "a")
    assert list_observations(read_trajectory([call, result | {"role": "Tool"}])) == [("ls", "a", None)]
    assert "the role 'tools'" in read_records([call, result | {"role": "tools"}])[0].reason


def test_results_are_matched_to_calls_in_any_order():
    first, second = build_openai_call("bash", LS, "a\n", "1"), build_openai_call("bash", {"command": "pwd"}, "/\n", "2")
    assert list_observations(read_trajectory([first[0], second[0], second[1], first[1]])) == [
        ("ls", "a\n", None),
        ("pwd", "/\n", None),
    ]
    assert list_observations(read_trajectory(first[:1])) == [("ls", None, None)]


def test_a_list_of_accounts_is_not_a_conversation():
    assert "not a trajectory" in read_records([{"name": "ann", "role": "user"}])[0].reason
