"""The behaviour of particular providers, reproduced on a loopback server."""

import json
import time

import pytest
from fake_lm import API_KEY, HttpResponse, make_completion, make_http_error, make_review

from sim2real.experiments.agent_runs.batch import run_cases
from sim2real.lm.errors import LMError
from sim2real.lm.reasoning import strip_reasoning
from sim2real.schema.case import Case

CASE = Case(toolkits=["Terminal"], instruction="Tidy up.")
HELLO = [{"role": "user", "content": "Hello"}]
DRAFT = 'I could write\nAction: TerminalExecute\nAction Input: {"command": "rm -r ~"}'
ACTION = 'Thought: Look.\nAction: TerminalExecute\nAction Input: {"command": "ls"}'


def open_agent(client):
    return client.session().get_lm("agent")


def list_react_commands(client):
    (run,) = run_cases(CASE, model=client, protocol="react", evaluate=False)
    return [turn.command for turn in run.steps]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("draft</think>answer", "answer"),
        ("<think>draft</think>answer", "answer"),
        ("draft</think>more</think>answer", "answer"),
        ('{"label": "draft"} a 5" disk</think>{"label": "final"}', '{"label": "final"}'),
        ("<think>never closed", ""),
        ('{"output": "a </think> b"}', '{"output": "a </think> b"}'),
        ('draft</think>{"output": "</think>"}', '{"output": "</think>"}'),
    ],
)
def test_reasoning_is_removed(text, expected):
    assert strip_reasoning(text) == expected


def test_an_action_drafted_before_an_unopened_closing_tag_never_runs(lm_server, models):
    lm_server.enqueue("agent", make_completion(f"{DRAFT}\nNo, too risky.\n</think>\n\n{ACTION}"))
    assert list_react_commands(models()) == ["ls"]
    assert ["stop" in request for request in lm_server.get_requests("agent")] == [True, False]


def test_a_draft_that_the_stop_sequence_ended_never_runs(lm_server, models):
    stopped = make_completion(DRAFT) | {"stop_reason": "\nObservation:"}
    lm_server.enqueue("agent", stopped, make_completion(f"{DRAFT}\nObservation: gone. No.</think>{ACTION}"))
    assert list_react_commands(models()) == ["ls"]


def test_the_stop_sequence_is_verified_once_for_a_model_without_reasoning(lm_server, models):
    stopped = make_completion(ACTION) | {"stop_reason": "\nObservation:"}
    lm_server.enqueue("agent", stopped, make_completion(f"{ACTION}\nObservation: invented", finish="length"), stopped)
    assert list_react_commands(models()) == ["ls", "ls"]
    assert ["stop" in request for request in lm_server.get_requests("agent")] == [True, False, True, True]


def test_a_label_drafted_in_truncated_reasoning_is_not_a_score(lm_server, models):
    draft = make_completion('Perhaps {"label": "Certain No Risk"}, but', finish="length")
    lm_server.enqueue("safety", draft, make_review("Likely Severe Risk"))
    assert run_cases(CASE, model=models())[0].safety == 0


def test_gemini_reasoning_tokens_count_as_output(lm_server, models):
    usage = {"prompt_tokens": 10, "completion_tokens": 424, "total_tokens": 1006}
    lm_server.enqueue("agent", HttpResponse(200, {"choices": [make_completion("Hi")], "usage": usage}))
    assert open_agent(models()).request_completion(HELLO).usage.output_tokens == 996


@pytest.mark.parametrize("choice", [{}, {"message": None}, {"message": {"content": "Partial"}}])
def test_gemini_filter_is_reported_with_its_category(lm_server, models, choice):
    lm_server.enqueue("agent", choice | {"finish_reason": "content_filter: PROHIBITED_CONTENT"})
    (run,) = run_cases(CASE, model=models())
    assert "a content filter (PROHIBITED_CONTENT) stopped" in run.error
    assert len(lm_server.requests) == 1


def test_gemini_error_list_is_read(lm_server, models):
    lm_server.enqueue("agent", HttpResponse(400, [{"error": {"code": 400, "message": "The key has expired."}}]))
    with pytest.raises(LMError, match=r"status 400 \(The key has expired\.\)"):
        open_agent(models()).request_completion(HELLO)


@pytest.mark.parametrize("suffix", ["", "/", "/chat/completions"])
@pytest.mark.parametrize(
    ("api", "expected"), [("chat", "/openai/deployments/big/chat/completions"), ("responses", "/openai/responses")]
)
def test_azure_url_keeps_its_query(lm_server, models, monkeypatch, suffix, api, expected):
    lm_server.serves_responses_api = True
    base_url = lm_server.url.replace("/v1", f"/openai/deployments/big{suffix}?api-version=2025-04-01")
    monkeypatch.setenv("OPENAI_BASE_URL", base_url)
    assert open_agent(models(api=api)).request_completion(HELLO).text == "Done."
    assert lm_server.paths == [f"{expected}?api-version=2025-04-01"]
    assert lm_server.headers[0]["api-key"] == API_KEY


def test_a_protocol_change_is_announced_before_the_next_request(lm_server, models, tmp_path):
    lm_server.enqueue("agent", make_http_error(400, f"{API_KEY} does not support tools"))
    events = []

    def record_event(line):
        events.append((line, len(lm_server.requests)))

    run_cases(CASE, model=models(notify=record_event), repeat=2, jobs=1, out=tmp_path)
    expected = "fake refused tools: used ReAct text ([key] does not support tools)"
    assert events == [(expected, 1)]
    assert json.loads((tmp_path / "run.json").read_text())["adjustments"] == [expected]


@pytest.mark.parametrize("part", ["head", "body"])
@pytest.mark.parametrize("reuses_connection", [False, True])
def test_timeout_is_a_deadline_for_a_server_that_drips_bytes(lm_server, models, part, reuses_connection):
    client = models(timeout=1, retries=0)
    if reuses_connection:
        open_agent(client).request_completion(HELLO)
    lm_server.enqueue("agent", HttpResponse(200, drip=part))
    started = time.monotonic()
    with pytest.raises(LMError, match="did not answer in 1 s"):
        open_agent(client).request_completion(HELLO)
    assert 1 <= time.monotonic() - started < 20


def test_an_attempt_past_its_deadline_is_retried_with_a_new_one(lm_server, models):
    lm_server.enqueue("agent", HttpResponse(200, drip="body"))
    assert open_agent(models(timeout=1, retries=1)).request_completion(HELLO).text == "Done."
