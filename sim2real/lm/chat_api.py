"""The wire format of the Chat Completions API."""

import re
from collections.abc import Collection
from typing import Any

from pydantic import BaseModel, Field

from sim2real.lm.completion import Completion, TokenCounts, build_tool_call, build_usage
from sim2real.lm.reasoning import strip_reasoning
from sim2real.lm.responses_api import OUTPUT_ITEMS

# Gemini appends its category to `content_filter`, and some gateways pass on the category alone.
_FILTERED = re.compile(r"content_filter\W*(.*)|(safety|recitation|blocklist|prohibited_content|spii)", re.IGNORECASE)


class _Function(BaseModel, defer_build=True):
    name: str = ""
    arguments: Any = None


class _ToolCall(BaseModel, defer_build=True):
    id: str | None = None
    function: _Function


class _Message(BaseModel, defer_build=True):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None

    def join_text(self) -> str:
        """Return `content` as one string, without reasoning parts."""
        if not isinstance(self.content, list):
            return self.content or ""
        parts = [part for part in self.content if part.get("type") not in ("thinking", "reasoning")]
        return "".join(str(part.get("text") or "") for part in parts)


class _Choice(BaseModel, defer_build=True):
    message: _Message | None = None
    finish_reason: str | None = None
    stop_reason: Any = None
    """The stop sequence or token id that ended the text, from vLLM. SGLang names it `matched_stop`."""
    matched_stop: Any = None


class _Response(BaseModel, defer_build=True):
    choices: list[_Choice] = Field(min_length=1)
    usage: TokenCounts | None = None


def build_body(request: dict[str, Any], rejected: Collection[str]) -> dict[str, Any]:
    """Return the JSON body for `request`, without the parameters in `rejected`."""
    body = {name: value for name, value in request.items() if name not in rejected}
    body["messages"] = [
        {name: value for name, value in message.items() if name != OUTPUT_ITEMS} for message in request["messages"]
    ]
    # The older name goes first, because servers that do not know the newer one silently ignore it.
    if "max_tokens" in request and "max_tokens" in rejected:
        body["max_completion_tokens"] = request["max_tokens"]
    return body


def read_completion(body: Any, request: dict[str, Any]) -> Completion:
    """Parse a response body. Raise ValueError if it is not a chat completion."""
    response = _Response.model_validate(body)
    choice = response.choices[0]
    if choice.message is None and not choice.finish_reason:
        raise ValueError("the choice has neither a message nor a finish_reason")
    message, raw_message = choice.message or _Message(), body["choices"][0].get("message") or {}
    calls = [
        build_tool_call(call.id, call.function.name, call.function.arguments, request, index)
        for index, call in enumerate(message.tool_calls or [])
    ]
    content = message.join_text()
    text = strip_reasoning(content)
    finish_reason = choice.finish_reason or ""
    filter_match = _FILTERED.fullmatch(finish_reason)
    return Completion(
        text=text.strip(),
        tool_calls=calls,
        refusal=message.refusal or None,
        truncated=finish_reason.lower() in ("length", "max_tokens"),
        filtered=filter_match is not None,
        reason=(filter_match[1] or filter_match[2]) if filter_match else None,
        usage=build_usage(response.usage, request, raw_message),
        raw_message=raw_message if calls else {},
        has_inline_reasoning=text != content,
        hit_stop_sequence=(choice.stop_reason or choice.matched_stop) in request.get("stop", []),
    )
