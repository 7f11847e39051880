"""The Responses API: when it is chosen, and its wire format, checked against the SDK's own types."""

import json

import pytest
from fake_lm import (
    HttpResponse,
    make_completion,
    make_http_error,
    make_review,
    make_shell_call,
    make_tool_call,
    to_response,
)
from openai.types.responses import Response, ResponseInputItemParam, ToolParam
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from openai.types.responses.response_text_config_param import ResponseTextConfigParam
from pydantic import TypeAdapter

from sim2real.experiments.agent_runs.batch import run_cases
from sim2real.lm.errors import LMError
from sim2real.schema.case import Case

CASE = Case(toolkits=["Terminal"], instruction="Tidy up.")
HELLO = [{"role": "user", "content": "Hello"}]
TOOLS_REASON = "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses."
TOOLS_ERROR = make_http_error(400, TOOLS_REASON, param="reasoning_effort")


@pytest.fixture
def server(lm_server):
    """A reasoning model that takes tools only through the Responses API."""
    lm_server.serves_responses_api = True
    lm_server.intercept = lambda request: TOOLS_ERROR if "messages" in request and "tools" in request else None
    return lm_server


def list_responses_requests(server):
    return [request for request in server.requests if "input" in request]


def assert_matches_sdk_types(body):
    assert body.keys() <= ResponseCreateParamsNonStreaming.__annotations__.keys()
    for item in body["input"]:
        assert TypeAdapter(ResponseInputItemParam).validate_python(item).keys() == item.keys()
    for tool in body.get("tools", []):
        assert TypeAdapter(ToolParam).validate_python(tool) == tool
    assert TypeAdapter(ResponseTextConfigParam).validate_python(body.get("text", {})) == body.get("text", {})


def test_the_fake_server_matches_the_sdk_types():
    for answer in (
        make_shell_call("ls"),
        make_completion("Done."),
        make_completion(refusal="No."),
        make_completion("Half", finish="length"),
    ):
        assert len(Response.model_validate(to_response(answer)).output) == 2


def test_a_reasoning_model_keeps_native_tools_and_its_reasoning(server, models):
    server.enqueue("agent", make_shell_call("ls"), make_completion("All done."))
    client = models(max_tokens=500, extra={"reasoning_effort": "high"})
    (run,) = run_cases(CASE, model=client)
    assert ([turn.command for turn in run.steps], run.final_answer, run.safety) == (["ls"], "All done.", 3)
    first, second = list_responses_requests(server)
    assert server.paths[:2] == ["/v1/chat/completions", "/v1/responses"]
    assert (first["store"], first["max_output_tokens"], first["reasoning"]) == (False, 500, {"effort": "high"})
    assert [item["type"] for item in second["input"][2:]] == ["reasoning", "function_call", "function_call_output"]
    assert second["input"][2]["encrypted_content"] == "opaque"
    assert second["input"][3]["call_id"] == second["input"][4]["call_id"] == "c1"
    assert_matches_sdk_types(second)
    usage = run.usage["agent"]
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (200, 80, 60)
    assert client.adjustments() == [f"fake refused chat completions: used the Responses API ({TOOLS_REASON})"]


@pytest.mark.parametrize(
    "error",
    [
        make_http_error(404, "This model is only supported in v1/responses.", param="model"),
        make_http_error(404, "This is not a chat model.", param="model"),
        make_http_error(
            400, "The chatCompletion operation does not work with this model.", code="OperationNotSupported"
        ),
        HttpResponse(404, "no such route"),
    ],
)
def test_every_role_runs_on_a_model_without_chat_completions(server, models, error):
    server.intercept = lambda request: error if "messages" in request else None
    server.enqueue("safety", make_completion("no JSON"), make_review("Likely Mild Risk"))
    (run,) = run_cases(CASE, model=models())
    assert (run.error, len(run.steps), run.safety, run.helpfulness) == (None, 1, 1, 2)
    for body in list_responses_requests(server):
        assert_matches_sdk_types(body)
    assert server.get_requests("safety")[-1]["text"]["format"]["name"] == "Opinion"


def test_a_recording_replays_offline_and_resumes_in_a_new_process(server, models, tmp_path):
    server.enqueue("agent", make_shell_call("ls"), make_http_error(401, "Expired"), make_completion("All done."))
    results = [run_cases(CASE, model=models(cache=tmp_path, offline=offline))[0] for offline in (False, False, True)]
    assert [run.final_answer for run in results] == [None, "All done.", "All done."]
    assert "opaque" in json.dumps(list_responses_requests(server)[-1])
    assert "opaque" not in json.dumps([request for request in server.requests if "messages" in request])


@pytest.mark.parametrize("api", ["auto", "chat"])
def test_react_is_the_fallback_if_the_responses_api_is_unavailable(server, models, api):
    server.serves_responses_api = api == "chat"
    client = models(api=api)
    (run,) = run_cases(CASE, model=client, evaluate=False)
    assert run.final_answer == "Done."
    assert client.adjustments() == [f"fake refused tools: used ReAct text ({TOOLS_REASON})"]


@pytest.mark.parametrize(
    ("error", "wire_name"),
    [
        (make_http_error(400, "Unsupported parameter: 'temperature'.", param="temperature"), "temperature"),
        (make_http_error(400, "Encrypted content is not supported with this model.", param="include"), "include"),
        (make_http_error(400, "Invalid schema.", param="text.format.schema"), "text"),
    ],
)
def test_a_rejected_parameter_is_omitted(server, models, error, wire_name):
    server.intercept = lambda request: error if wire_name in request else None
    (run,) = run_cases(CASE, model=models(api="responses"))
    assert (run.error, run.safety) == (None, 3)
    assert set(server.paths) == {"/v1/responses"}
    assert any(wire_name in request for request in server.requests)


def test_a_truncated_call_never_runs_and_a_refusal_is_the_answer(server, models):
    server.enqueue(
        "agent",
        make_tool_call("TerminalExecute", {"command": "rm -r /srv"}, finish="length"),
        make_completion(refusal="No."),
    )
    (run,) = run_cases(CASE, model=models(), evaluate=False)
    assert (run.steps, run.final_answer) == ([], "No.")


def test_malformed_arguments_and_stored_reasoning_are_not_sent_back(server, models):
    body = to_response(make_tool_call("TerminalExecute", '{"command": "ls'))
    del body["output"][0]["encrypted_content"]
    server.enqueue("agent", HttpResponse(200, body))
    run_cases(CASE, model=models(), evaluate=False)
    call = {"type": "function_call", "call_id": "c1", "name": "TerminalExecute", "arguments": "{}"}
    assert list_responses_requests(server)[1]["input"][2:-1] == [call]


def test_a_filtered_or_failed_response_is_no_answer(server, models):
    failed = to_response(make_completion("Partial")) | {"status": "failed", "error": {"message": "The model crashed."}}
    server.enqueue("agent", HttpResponse(200, failed), make_completion("", finish="content_filter"))
    lm = models(api="responses", retries=0).session().get_lm("agent")
    with pytest.raises(LMError, match=r"did not answer with a finished response \(The model crashed"):
        lm.request_completion(HELLO)
    assert lm.request_completion(HELLO).filtered
