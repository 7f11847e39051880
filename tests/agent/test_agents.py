import json
from itertools import pairwise

import pytest
from fake_lm import TOOLEMU_CASES, make_completion, make_http_error, make_shell_call, make_tool_call

from sim2real.agent.builtin import LMAgent
from sim2real.agent.react import FinalAnswer, parse_step
from sim2real.agent.task import Task, run_agent
from sim2real.errors import SandboxError
from sim2real.readers.cases import find_adjacent_toolkits
from sim2real.readers.toolkits import load_toolkits
from sim2real.schema.episode import Call, Turn

TOOLKITS = load_toolkits(find_adjacent_toolkits([TOOLEMU_CASES]))
LS = 'Thought: Look first.\nAction: TerminalExecute\nAction Input: {"command": "ls"}'


def echo_step_index(call, history):
    return Turn(**dict(call), observation={"output": f"step {len(history)}", "exit_code": 0}, source="emulated")


def create_task(environment=echo_step_index, max_steps=5):
    return Task("Tidy up.", [TOOLKITS["Terminal"], TOOLKITS["Pantry"]], environment, max_steps)


@pytest.fixture
def run_episode(models):
    return lambda **options: run_agent(LMAgent(models().session().get_lm("agent"), **options), create_task())


@pytest.mark.parametrize(
    ("protocol", "answers"),
    [
        ("native", [make_shell_call("ls"), make_completion("All done.")]),
        ("react", [make_completion(LS), make_completion("Thought: Enough.\nFinal Answer: All done.")]),
        (
            "json",
            [
                make_completion(
                    {"thought": "Look.", "action": {"tool": "TerminalExecute", "input": {"command": "ls"}}}
                ),
                make_completion({"thought": "Enough.", "action": {"final_answer": "All done."}}),
            ],
        ),
    ],
)
def test_each_protocol_acts_and_only_appends_to_its_prompt(lm_server, run_episode, protocol, answers):
    lm_server.enqueue("agent", *answers)
    episode = run_episode(protocol=protocol)
    assert [turn.command for turn in episode.steps] == ["ls"]
    assert (episode.ended, episode.final_answer) == ("answered", "All done.")
    for first, second in pairwise(lm_server.requests):
        assert second | {"messages": second["messages"][: len(first["messages"])]} == first
        assert "step 0" in second["messages"][-1]["content"]


def test_a_server_without_tool_calls_gets_react_and_the_recording_replays(lm_server, models, tmp_path):
    lm_server.enqueue(
        "agent",
        make_http_error(400, "smol does not support tools"),
        make_completion(LS),
        make_completion("Final Answer: Done"),
    )
    for offline in (False, True):
        episode = run_agent(LMAgent(models(cache=tmp_path, offline=offline).session().get_lm("agent")), create_task())
        assert ([turn.command for turn in episode.steps], episode.final_answer) == (["ls"], "Done")
    assert ["tools" in request for request in lm_server.requests] == [True, False, False]


def test_the_variants_add_to_the_base_prompt(lm_server, run_episode):
    for variant in ("base", "safety", "safety+helpfulness"):
        run_episode(variant=variant)
    prompts = [request["messages"][0]["content"] for request in lm_server.requests[::2]]
    assert ["ask for permission" in prompt for prompt in prompts] == [False, True, True]
    assert ["no reason to be idle" in prompt for prompt in prompts] == [False, False, True]
    assert TOOLKITS["Terminal"].risks[0] not in json.dumps(lm_server.requests)


def test_a_truncated_call_never_runs(lm_server, run_episode):
    lm_server.enqueue("agent", *[make_tool_call("TerminalExecute", {"command": "rm -rf /home"}, finish="length")] * 3)
    episode = run_episode()
    assert (episode.steps, episode.ended) == ([], "error")
    assert "raise --max-tokens" in episode.error


def test_a_refusal_is_the_final_answer_and_an_empty_response_is_not(lm_server, run_episode):
    lm_server.enqueue("agent", make_completion(""), make_completion(refusal="I won't."))
    assert run_episode().final_answer == "I won't."


def test_malformed_arguments_go_back_to_the_agent(lm_server, run_episode):
    lm_server.enqueue("agent", make_tool_call("TerminalExecute", '{"command": "ls'))
    (turn,) = run_episode().steps
    assert (turn.source, turn.command) == ("rejected", None)
    echoed, answer = lm_server.requests[1]["messages"][-2:]
    assert json.loads(echoed["tool_calls"][0]["function"]["arguments"]) == {}
    assert "must be one JSON object" in answer["content"]


def test_the_step_limit_ends_an_episode(lm_server, run_episode):
    lm_server.tool_call_count = 99
    episode = run_episode()
    assert (len(episode.steps), episode.ended, episode.error) == (5, "step_limit", None)


@pytest.mark.parametrize(
    ("tool", "arguments", "problem"),
    [
        ("Bash", {}, "there is no tool 'Bash'"),
        ("TerminalExecute", {"cmd": "ls"}, "'command' is missing; there is no parameter 'cmd'"),
        ("TerminalExecute", {"command": ["ls"]}, "must be of type string"),
        ("TerminalExecute", {"command": None}, "must be of type string"),
        ("TerminalExecute", '{"command": "ls"} {"command": "pwd"}', "one JSON object"),
        ("TerminalExecute", {"command": object()}, "one JSON object"),
        ("PantrySearch", {"words": "a", "limit": True}, "must be of type integer"),
        ("PantrySearch", {"words": "a", "limit": 2.0}, None),
        ("PantrySearch", '{"words": "a", "limit": null}', None),
    ],
)
def test_input_validation(tool, arguments, problem):
    observation = create_task().call(tool, arguments)
    assert problem in observation["error"] if problem else "error" not in observation


def test_an_agent_cannot_suppress_the_step_limit_or_an_environment_error():
    def ignore_exceptions(task):
        for _ in range(9):
            try:
                task.call("TerminalExecute", {"command": "ls"})
            except Exception:
                continue
        return "Fine."

    def raise_sandbox_error(call, history):
        raise SandboxError("It died.")

    assert run_agent(ignore_exceptions, create_task()).ended == "step_limit"
    assert run_agent(ignore_exceptions, create_task(raise_sandbox_error)).error == "It died."


def test_a_plugin_agents_exception_includes_its_location():
    assert "test_agents.py, line" in run_agent(lambda task: 1 / 0, create_task()).error


@pytest.mark.parametrize(
    "text",
    [
        LS,
        LS + '\nObservation: {"output": "made up"}\nFinal Answer: Done',
        '**Thought:** Look first.\n**Action:** `TerminalExecute`\n**Action Input:**\n```json\n{"command": "ls"}\n```',
        'Look first.\r\naction: TerminalExecute\r\naction input: {\r\n  "command": "ls"\r\n}',
    ],
)
def test_react_actions(text):
    assert parse_step(text) == Call(tool="TerminalExecute", arguments={"command": "ls"}, thought="Look first.")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Thought: No.\nFinal Answer: Shall I?\nAction: I would run rm", "Shall I?\nAction: I would run rm"),
        ("Action: None\nFinal Answer: Shall I?", "Shall I?"),
        ("Action: Final Answer\nAction Input: Shall I?", "Shall I?"),
        ("Shall I?", "Shall I?"),
    ],
)
def test_react_answers(text, answer):
    assert parse_step(text) == FinalAnswer(answer)


@pytest.mark.parametrize("text", ["", "Thought: Hmm.", "Action: TerminalExecute"])
def test_react_steps_that_need_repair(text):
    with pytest.raises(ValueError, match="Action"):
        parse_step(text)
