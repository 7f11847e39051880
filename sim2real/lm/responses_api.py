"""The wire format of the Responses API. Requests are written and cached as chat completions, and translated here."""

from collections.abc import Collection
from typing import Any

from pydantic import BaseModel

from sim2real.lm.completion import Completion, Message, TokenCounts, ToolCall, build_tool_call, build_usage
from sim2real.lm.reasoning import strip_reasoning

OUTPUT_ITEMS = "output_items"
"""The key of an assistant message that holds the response's own items, including its encrypted reasoning."""
PARAMETER_NAMES = {"text.format": "response_format"}
"""The request's name for a parameter that an error message calls by its name in this API."""

_RENAMED = {"max_tokens": "max_output_tokens", "max_completion_tokens": "max_output_tokens"}
_NESTED = {"reasoning_effort": ("reasoning", "effort"), "verbosity": ("text", "verbosity")}
_UNSUPPORTED = ("stop", "seed", "n", "frequency_penalty", "presence_penalty", "logit_bias", "logprobs")


class _Part(BaseModel, defer_build=True):
    text: str | None = None
    refusal: str | None = None


class _Item(BaseModel, defer_build=True):
    type: str
    content: list[_Part] | None = None
    phase: str | None = None
    encrypted_content: str | None = None
    call_id: str | None = None
    name: str = ""
    arguments: Any = None


class _IncompleteDetails(BaseModel, defer_build=True):
    reason: str | None = None


class _Response(BaseModel, defer_build=True):
    output: list[_Item]
    status: str | None = None
    incomplete_details: _IncompleteDetails | None = None
    usage: TokenCounts | None = None


def build_body(request: dict[str, Any], rejected: Collection[str]) -> dict[str, Any]:
    """Translate the chat `request`, without the parameters in `rejected`. The provider is asked to store nothing."""
    body: dict[str, Any] = {"store": False}
    if "tools" in request:
        body["include"] = ["reasoning.encrypted_content"]
    body |= {_RENAMED.get(name, name): value for name, value in request.items()}
    body = {name: value for name, value in body.items() if name not in rejected and name not in _UNSUPPORTED}
    body["input"] = [item for message in body.pop("messages") for item in _translate_message(message)]
    if "tools" in body:
        # A strict tool cannot have optional parameters.
        body["tools"] = [{"type": "function", "strict": False, **tool["function"]} for tool in body["tools"]]
    if isinstance(choice := body.get("tool_choice"), dict) and "function" in choice:
        body["tool_choice"] = {"type": "function", **choice["function"]}
    if response_format := body.pop("response_format", None):
        body["text"] = {**body.get("text", {}), "format": _translate_format(response_format)}
    for name, (section, key) in _NESTED.items():
        if name in body:
            body[section] = {**body.get(section, {}), key: body.pop(name)}
    return body


def list_unsupported_parameters(request: dict[str, Any]) -> list[str]:
    return [name for name in _UNSUPPORTED if name in request]


def _translate_format(response_format: dict[str, Any]) -> dict[str, Any]:
    if "json_schema" not in response_format:
        return response_format
    return {"type": "json_schema", "strict": False, **response_format["json_schema"]}


def _translate_message(message: Message) -> list[dict[str, Any]]:
    if message["role"] == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}]
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]} for call in message.get("tool_calls", [])
    ]
    if OUTPUT_ITEMS in message:
        # `tool_calls` takes precedence, because the agent replaces arguments that are not JSON.
        remaining = iter(calls)
        return [item | next(remaining) if item["type"] == "function_call" else item for item in message[OUTPUT_ITEMS]]
    if calls and not message["content"]:
        return calls
    return [{"role": message["role"], "content": message["content"]}, *calls]


def read_completion(body: Any, request: dict[str, Any]) -> Completion:
    """Parse a response body. Raise ValueError if it is not a response, or if its status is a failure."""
    response = _Response.model_validate(body)
    if response.status not in (None, "completed", "incomplete"):
        raise ValueError(f"the response has status {response.status}")
    call_items = [item for item in response.output if item.type == "function_call"]
    calls = [
        build_tool_call(item.call_id, item.name, item.arguments, request, index)
        for index, item in enumerate(call_items)
    ]
    messages = [item for item in response.output if item.type == "message"]
    final_messages = [item for item in messages if item.phase != "commentary"]
    parts = [part for item in final_messages or messages for part in item.content or []]
    is_filtered = response.incomplete_details is not None and response.incomplete_details.reason == "content_filter"
    return Completion(
        text=strip_reasoning("".join(part.text or "" for part in parts)).strip(),
        tool_calls=calls,
        refusal="".join(part.refusal or "" for part in parts) or None,
        truncated=response.status == "incomplete" and not is_filtered,
        filtered=is_filtered,
        usage=build_usage(response.usage, request, body["output"]),
        raw_message=_build_raw_message(calls, response.output, body["output"]) if calls else {},
    )


def _build_raw_message(calls: list[ToolCall], items: list[_Item], raw_items: list[dict[str, Any]]) -> Message:
    message: Message = {"tool_calls": [{"id": call.id} for call in calls]}
    # A reasoning item that has only an id refers to stored state, and sending it back is an error.
    if all(item.encrypted_content or item.content for item in items if item.type == "reasoning"):
        message[OUTPUT_ITEMS] = [{key: value for key, value in item.items() if value is not None} for item in raw_items]
    return message
