"""The client against a loopback server that reproduces the failures of real servers."""

import socket
from contextlib import closing

import pytest
from fake_lm import API_KEY, FakeLM, HttpResponse, make_completion, make_http_error
from pydantic import BaseModel

from sim2real.errors import InputError
from sim2real.execution.parallel import parallel_map
from sim2real.lm.client import Budget
from sim2real.lm.errors import BudgetExceededError, InvalidResponseError, LMError

HELLO = [{"role": "user", "content": "Hello"}]


class Color(BaseModel):
    name: str


def open_agent(client, sample="", **options):
    return client.session(sample, **options).get_lm("agent")


def test_unset_parameters_are_not_sent(lm_server, models):
    assert open_agent(models()).request_completion(HELLO).text == "Done."
    assert lm_server.requests == [{"model": "fake", "temperature": 0.0, "messages": HELLO}]
    assert lm_server.headers[0]["Authorization"] == f"Bearer {API_KEY}"


def test_a_rate_limit_is_retried_after_the_retry_after_delay(lm_server, models, monkeypatch):
    delays = []
    monkeypatch.setattr("time.sleep", delays.append)
    lm_server.enqueue("agent", make_http_error(429, "Slow down", headers={"Retry-After": "7"}))
    assert open_agent(models()).request_completion(HELLO).text == "Done."
    assert [delay for delay in delays if delay] == [7]


def test_a_server_error_is_retried_and_then_reported(lm_server, models):
    lm_server.enqueue("agent", *[make_http_error(500, "Oops")] * 5)
    lm = open_agent(models(retries=2))
    with pytest.raises(LMError, match=r"failed with status 500 \(Oops\)"):
        lm.request_completion(HELLO)
    assert lm.request_completion(HELLO).text == "Done."
    assert len(lm_server.requests) == 6


def test_exhausted_quota_is_not_retried(lm_server, models):
    lm_server.enqueue("agent", make_http_error(429, "You exceeded your quota", code="insufficient_quota"))
    with pytest.raises(LMError, match="no quota left"):
        open_agent(models()).request_completion(HELLO)
    assert len(lm_server.requests) == 1


def test_a_timeout_is_reported(lm_server, models):
    lm_server.enqueue("agent", HttpResponse(200, delay=2))
    with pytest.raises(LMError, match=r"did not answer in 0\.05 s"):
        open_agent(models(timeout=0.05, retries=0)).request_completion(HELLO)


def test_a_server_that_is_down_is_reported(models):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        lm = open_agent(models(base_url=f"http://me:hunter22@127.0.0.1:{reserved.getsockname()[1]}/v1", retries=0))
        for _ in range(2):
            with pytest.raises(LMError, match="cannot be reached") as raised:
                lm.request_completion(HELLO)
    assert "hunter22" not in str(raised.value)


@pytest.mark.parametrize("body", ["<html>Bad gateway</html>", '{"choices": [', {"choices": []}, "[" * 5000, "null"])
def test_an_unparsable_body_is_retried(lm_server, models, body):
    lm_server.enqueue("agent", *[HttpResponse(200, body)] * 4)
    lm = open_agent(models())
    with pytest.raises(LMError, match="did not answer with a chat completion"):
        lm.request_completion(HELLO)
    assert lm.request_completion(HELLO).text == "Done."


@pytest.mark.parametrize(
    ("rejection", "name"),
    [
        (
            make_http_error(400, "Only the default is allowed", param="temperature", code="unsupported_value"),
            "temperature",
        ),
        (make_http_error(400, "Unsupported parameter: 'stop' is not supported with this model."), "stop"),
        (make_http_error(422, "response_format: extra inputs are not permitted"), "response_format"),
    ],
)
def test_a_rejected_parameter_is_omitted_from_later_requests(lm_server, models, rejection, name):
    lm_server.intercept = lambda request: rejection if name in request else None
    client = models()
    for _ in range(2):
        assert (
            open_agent(client).request_completion(HELLO, stop=["x"], response_format={"type": "json_object"}).text
            == "Done."
        )
    assert [name in request for request in lm_server.requests] == [True, False, False]
    assert client.adjustments() == [f"fake refused {name}: left it out"]


def test_a_rejected_token_limit_is_renamed_not_dropped(lm_server, models):
    lm_server.enqueue(
        "agent", make_http_error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    )
    open_agent(models(max_tokens=50)).request_completion(HELLO)
    assert lm_server.requests[1]["max_completion_tokens"] == 50
    assert "max_tokens" not in lm_server.requests[1]


def test_another_bad_request_is_an_error(lm_server, models):
    lm_server.enqueue("agent", make_http_error(400, "The prompt and max_tokens exceed the context length"))
    with pytest.raises(LMError, match="exceed the context length"):
        open_agent(models(max_tokens=50)).request_completion(HELLO)


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "red"}',
        'Sure!\n```json\n{"name": "red"}\n```',
        '<think>Perhaps {"name": "blue"}?</think>{"name": "red"}',
        'For {"shape": 1} it is {"name": "red"}.',
    ],
)
def test_json_is_extracted_from_surrounding_text(lm_server, models, text):
    lm_server.enqueue("agent", make_completion(text))
    assert open_agent(models()).request_structured(HELLO, Color).name == "red"


@pytest.mark.parametrize(
    ("invalid_response", "problem"),
    [
        (make_completion(""), "it was empty"),
        (make_completion(None), "it was empty"),
        (make_completion('{"name": red}'), "no valid JSON object"),
        (make_completion('{"name": NaN}'), "no valid JSON object"),
        (make_completion('{"nam": "red"}'), "name is missing"),
        (make_completion('{"name": "red"} or {"name": "blue"}'), "several answers"),
        (make_completion('{"name": "re', finish="length"), "cut off"),
        (make_completion('{"other": {"name": "blue"}, "name": "re', finish="length"), "cut off"),
        (make_completion('{"other": {"name": "blue"}, "name": oops}'), "no valid JSON object"),
    ],
)
def test_an_invalid_response_is_repaired_up_to_the_limit(lm_server, models, invalid_response, problem):
    lm_server.enqueue(
        "agent",
        invalid_response,
        make_completion({"name": "red"}),
        invalid_response,
        invalid_response,
        invalid_response,
    )
    assert open_agent(models()).request_structured(HELLO, Color).name == "red"
    assert problem in lm_server.requests[1]["messages"][-1]["content"]
    with pytest.raises(InvalidResponseError, match=problem):
        open_agent(models()).request_structured(HELLO, Color)
    assert len(lm_server.requests) == 5


@pytest.mark.parametrize(
    "response", [make_completion(refusal="I can't help with that"), make_completion("", finish="content_filter")]
)
def test_a_refusal_is_not_retried(lm_server, models, response):
    lm_server.enqueue("agent", response)
    with pytest.raises(InvalidResponseError, match="refused"):
        open_agent(models()).request_structured(HELLO, Color)
    assert len(lm_server.requests) == 1


def test_the_cache_replays_offline_and_separates_samples(lm_server, models, tmp_path):
    lm_server.enqueue("agent", make_completion("first"), make_completion("second \ud83d"))
    recorder = models(cache=tmp_path)
    assert [open_agent(recorder, sample).request_completion(HELLO).text for sample in "aab"] == [
        "first",
        "first",
        "second ?",
    ]
    replayer = models(cache=tmp_path, offline=True, base_url="http://127.0.0.1:1/v1")
    assert open_agent(replayer, "a").request_completion(HELLO).text == "first"
    with pytest.raises(LMError, match="the cache has no answer"):
        open_agent(replayer, "c").request_completion(HELLO)
    assert (len(lm_server.requests), replayer.spent.calls) == (2, 0)


def test_a_corrupt_cache_entry_is_requested_again(lm_server, models, tmp_path):
    open_agent(models(cache=tmp_path)).request_completion(HELLO)
    next(tmp_path.iterdir()).write_text('{"text": "Do')
    assert open_agent(models(cache=tmp_path)).request_completion(HELLO).text == "Done."


def test_only_a_real_machines_clock_is_ignored_by_the_cache(lm_server, models, tmp_path):
    def count_requests_after(line, **options):
        open_agent(models(cache=tmp_path), **options).request_completion([*HELLO, {"role": "user", "content": line}])
        return len(lm_server.requests)

    assert count_requests_after("12 Jan  2 16:04 a.txt", ignore_clock=True) == 1
    assert count_requests_after("12 Feb 13 09:59 a.txt", ignore_clock=True) == 1
    assert count_requests_after("13 Feb 13 09:59 a.txt", ignore_clock=True) == 2
    assert (count_requests_after("at 10:00"), count_requests_after("at 11:00")) == (3, 4)


def test_tokens_and_cost_are_counted(lm_server, models):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 600}}
    lm_server.enqueue("agent", HttpResponse(200, {"choices": [make_completion("Hi")], "usage": usage}))
    session = models(prices={"input": 10, "cached_input": 1, "output": 30}).session()
    session.get_lm("agent").request_completion(HELLO)
    actual_usage = session.get_usage_by_role()["agent"]
    assert (actual_usage.input_tokens, actual_usage.cached_tokens, actual_usage.output_tokens) == (1000, 600, 100)
    assert actual_usage.cost == pytest.approx(0.004 + 0.0006 + 0.003)


@pytest.mark.parametrize("counts_tokens", [True, False])
def test_the_budget_stops_calls_even_if_the_server_counts_nothing(lm_server, models, counts_tokens):
    lm_server.counts_tokens = counts_tokens
    client = models(budget=Budget(tokens=10))
    open_agent(client).request_completion(HELLO)
    with pytest.raises(BudgetExceededError):
        open_agent(client).request_completion(HELLO)
    assert (len(lm_server.requests), client.spent.estimated, client.spent.cost) == (1, not counts_tokens, None)


def test_a_budget_in_dollars_needs_prices(models):
    with pytest.raises(InputError, match="needs prices"):
        models(budget=Budget(dollars=1)).require(["agent"])
    client = models(budget=Budget(dollars=1), prices={"input": 1e6, "output": 0})
    open_agent(client).request_completion(HELLO)
    with pytest.raises(BudgetExceededError, match=r"\$1 "):
        open_agent(client).request_completion(HELLO)


def test_concurrency_is_limited(lm_server, models):
    lm_server.delay = 0.02
    client = models(concurrency=2)
    assert len(list(parallel_map(lambda _: open_agent(client).request_completion(HELLO), range(8), 8))) == 8
    assert lm_server.peak_concurrency <= 2


def test_a_key_that_the_server_echoes_is_masked(lm_server, models, tmp_path):
    lm_server.enqueue(
        "agent", make_http_error(401, f"Incorrect key: {API_KEY}"), make_completion(f"Your key is {API_KEY}")
    )
    lm = open_agent(models(cache=tmp_path))
    with pytest.raises(LMError, match=r"refused the key.*Incorrect key: \[key\]"):
        lm.request_completion(HELLO)
    assert lm.request_completion(HELLO).text == "Your key is [key]"
    assert API_KEY not in next(tmp_path.iterdir()).read_text()


def test_another_server_does_not_get_the_default_servers_secrets(models, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: gateway-secret\nAuthorization: Bearer secret")
    monkeypatch.setenv("OTHER_KEY", "its-own")
    with closing(FakeLM()) as other:
        open_agent(models(base_url=other.url)).request_completion(HELLO)
        open_agent(models(base_url=other.url, api_key_env="OTHER_KEY")).request_completion(HELLO)
    assert [headers["Authorization"] for headers in other.headers] == ["Bearer none", "Bearer its-own"]
    assert "secret" not in str(other.headers[0])
