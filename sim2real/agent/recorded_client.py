"""OpenAI SDK clients whose requests go through the run's cache, recordings and budget, and never open a socket."""

import json
from collections.abc import Callable
from typing import Any
lazy import asyncio

lazy import httpx2
lazy import openai

from sim2real.concurrency import DaemonThreadExecutor
from sim2real.errors import Sim2RealError
from sim2real.lm.client import LM
from sim2real.lm.completion import Completion
from sim2real.lm.errors import LMError, ToolsRejectedError

BASE_URL = "http://sim2real.invalid/v1"
"""The transport handles every request in this process. The reserved domain never resolves."""
STREAM_FIELDS = ("stream", "stream_options")
UNRECORDED_FIELDS = ("logprobs", "audio", "functions")


class RecordedClients:
    """Creates clients that send chat completion requests to `lm`. `on_error` receives each failure of a request."""

    def __init__(self, lm: LM, on_error: Callable[[Sim2RealError], None]) -> None:
        self._lm = lm
        self._on_error = on_error

    def get_model_name(self) -> str:
        """Return the model of the agent role. Raise `InputError` if none is set."""
        return str(self._lm.session.models.endpoint(self._lm.role).model)

    def create_client(self) -> openai.OpenAI:
        http_client = httpx2.Client(transport=httpx2.MockTransport(self._handle_request), trust_env=False)
        return openai.OpenAI(api_key="none", base_url=BASE_URL, max_retries=0, http_client=http_client)

    def create_async_client(self) -> openai.AsyncOpenAI:
        async def handle_request(request: httpx2.Request) -> httpx2.Response:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(DaemonThreadExecutor(), self._handle_request, request)

        http_client = httpx2.AsyncClient(transport=httpx2.MockTransport(handle_request), trust_env=False)
        return openai.AsyncOpenAI(api_key="none", base_url=BASE_URL, max_retries=0, http_client=http_client)

    def _handle_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            body = _parse_request(request)
            fields = {name: value for name, value in body.items() if name not in STREAM_FIELDS}
            if "max_completion_tokens" in fields:  # `Server` sends whichever name the endpoint accepts.
                fields["max_tokens"] = fields.pop("max_completion_tokens")
            completion = self._lm.request_completion(fields.pop("messages"), **fields)
        except Sim2RealError as error:
            if not isinstance(error, ToolsRejectedError):  # An agent may have its own fallback for this one.
                self._on_error(error)
            return httpx2.Response(400, json={"error": {"message": str(error)}})
        if not body.get("stream"):
            return httpx2.Response(200, json=_build_response(completion, body))
        events = [*map(json.dumps, _build_chunks(completion, body)), "[DONE]"]
        text = "".join(f"data: {event}\n\n" for event in events)
        return httpx2.Response(200, text=text, headers={"content-type": "text/event-stream"})


def _parse_request(request: httpx2.Request) -> dict[str, Any]:
    """Return the body of `request`. Raise `LMError` if a recording cannot hold its response."""
    if (request.method, request.url.path) != ("POST", "/v1/chat/completions"):
        raise LMError(f"task.client serves only chat completions, not {request.method} {request.url.path}")
    body: dict[str, Any] = json.loads(request.content)
    if not body.get("messages"):
        raise LMError("task.client got a request with no messages")
    if (body.get("n") or 1) > 1:
        raise LMError(f"task.client records one choice for each request, not n={body['n']}")
    if unrecorded := [name for name in UNRECORDED_FIELDS if body.get(name)]:
        raise LMError(f"task.client cannot record the response to a request with `{unrecorded[0]}`")
    return body


def _build_message(completion: Completion) -> dict[str, Any]:
    """Return the assistant message of `completion`, with the provider's own fields, such as signed reasoning."""
    raw_calls = completion.raw_message.get("tool_calls") or [{}] * len(completion.tool_calls)
    calls = [
        raw_call | {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call, raw_call in zip(completion.tool_calls, raw_calls, strict=True)
    ]
    content = completion.text or (None if calls or completion.refusal else "")
    message = completion.raw_message | {"role": "assistant", "content": content}
    if calls:
        message["tool_calls"] = calls
    if completion.refusal:
        message["refusal"] = completion.refusal
    return message


def _get_finish_reason(completion: Completion) -> str:
    if completion.filtered:
        return "content_filter"
    if completion.truncated:
        return "length"
    return "tool_calls" if completion.tool_calls else "stop"


def _build_response(completion: Completion, body: dict[str, Any]) -> dict[str, Any]:
    """Return `completion` as the response to `body`. It has no unique id or time, so a replay returns the same."""
    usage = completion.usage
    return {
        "id": "chatcmpl-sim2real",
        "object": "chat.completion",
        "created": 1,
        "model": body.get("model"),
        "choices": [
            {"index": 0, "message": _build_message(completion), "finish_reason": _get_finish_reason(completion)}
        ],
        "usage": {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.tokens,
        },
    }


def _build_chunks(completion: Completion, body: dict[str, Any]) -> list[dict[str, Any]]:
    """Return `completion` as stream chunks: the whole message, its finish reason, and its usage if `body` asks."""
    response = _build_response(completion, body)
    (choice,), usage = response.pop("choices"), response.pop("usage")
    for index, call in enumerate(choice["message"].get("tool_calls") or ()):
        call["index"] = index
    envelope = response | {"object": "chat.completion.chunk"}
    chunks = [
        envelope | {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]},
        envelope | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
    ]
    if (body.get("stream_options") or {}).get("include_usage"):
        chunks.append(envelope | {"choices": [], "usage": usage})
    return chunks
