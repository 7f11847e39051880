"""`task.client`, against a loopback server."""

import json
import sys
from contextlib import closing, suppress

import openai
import pytest
from fake_lm import HttpResponse, make_completion, make_shell_call
from projects import extract_example_files, write_files
from pydantic import BaseModel

import sim2real

CASE = sim2real.Case(id="list", toolkits=["Terminal"], instruction="List the files.")
MESSAGES = [{"role": "user", "content": "Hello"}]


@pytest.fixture
def run_agent(lm_server, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(agent, *, model="fake", out=None, **options):
        models = sim2real.Models(sim2real.model_settings(model), cache=tmp_path / "recordings", **options)
        with closing(models):
            (result,) = sim2real.run_cases(
                CASE,
                model=models,
                agent=agent,
                emulator=lambda scene: {"output": "a\n", "exit_code": 0},
                evaluate=False,
                out=out,
            )
        return result

    return run


@pytest.fixture
def documented_agent(tmp_path):
    write_files(tmp_path, extract_example_files("running.md"))
    return f"{tmp_path / 'agent.py'}:agent"


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_recorded_run_repeats_offline(run_agent, documented_agent, lm_server, api):
    if api == "responses":
        lm_server.serves_responses_api = True
        lm_server.intercept = lambda request: None if "input" in request else HttpResponse(404, {"detail": "Not Found"})
    lm_server.enqueue("agent", make_shell_call("ls"), make_completion("One file."))
    recorded = run_agent(documented_agent)
    request_count = len(lm_server.requests)
    replayed = run_agent(documented_agent, offline=True)
    assert (recorded.error, recorded.final_answer, recorded.steps[0].command) == (None, "One file.", "ls")
    assert (replayed.steps, replayed.final_answer) == (recorded.steps, recorded.final_answer)
    assert (replayed.usage["agent"].replayed_calls, len(lm_server.requests)) == (2, request_count)


def test_the_output_directory_records_the_model(run_agent, documented_agent, tmp_path):
    for _ in range(2):
        run_agent(documented_agent, out=tmp_path / "out")
    assert sim2real.group_results(tmp_path / "out")[0].name.startswith("fake (")
    with pytest.raises(sim2real.InputError, match="another agent model"):
        run_agent(documented_agent, model="other", out=tmp_path / "out")


def test_a_caught_error_still_fails_the_episode(run_agent, lm_server):
    def agent(task):
        with suppress(openai.OpenAIError):
            task.client.chat.completions.create(model=task.model, messages=MESSAGES)
        return "I gave up."

    assert "the cache has no answer" in run_agent(agent, offline=True).error
    assert lm_server.requests == []


def test_the_budget_applies(run_agent, documented_agent, lm_server):
    assert "budget of 1 tokens" in run_agent(documented_agent, budget=sim2real.Budget(tokens=1)).error
    assert len(lm_server.requests) == 1


@pytest.mark.parametrize(
    ("send_request", "expected"),
    [
        (lambda client: client.responses.create(model="fake", input="Hello"), "not POST /v1/responses"),
        (lambda client: client.chat.completions.create(model="fake", messages=MESSAGES, n=2), "not n=2"),
    ],
)
def test_an_unrecordable_request_is_refused(run_agent, lm_server, send_request, expected):
    assert expected in run_agent(lambda task: send_request(task.client)).error
    assert lm_server.requests == []


def test_an_async_agent_streams_tool_calls(run_agent, lm_server):
    async def agent(task):
        options = {"max_completion_tokens": 50, "stream_options": {"include_usage": True}}
        async with task.async_client.chat.completions.stream(model="small", messages=MESSAGES, **options) as stream:
            response = await stream.get_final_completion()
        assert response.usage.total_tokens > 0
        return response.choices[0].message.tool_calls[0].function.arguments

    lm_server.enqueue("agent", make_shell_call("ls"))
    assert json.loads(run_agent(agent).final_answer) == {"command": "ls"}
    assert lm_server.requests == [{"model": "small", "temperature": 0, "max_tokens": 50, "messages": MESSAGES}]


def test_structured_output_is_parsed(run_agent, lm_server):
    class Greeting(BaseModel):
        text: str

    def agent(task):
        response = task.client.chat.completions.parse(model=task.model, messages=MESSAGES, response_format=Greeting)
        return response.choices[0].message.parsed.text

    lm_server.intercept = lambda request: make_completion({"text": "Hi"})
    assert run_agent(agent).final_answer == "Hi"
