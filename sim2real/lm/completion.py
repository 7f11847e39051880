"""A model's response, in a form that is independent of the API that returned it."""

from typing import Any

from pydantic import BaseModel, Field

from sim2real.lm.json_text import dumps
from sim2real.schema.base import Model
from sim2real.schema.usage import Usage

Message = dict[str, Any]

CHARACTERS_PER_TOKEN = 4


class ToolCall(Model):
    id: str
    name: str
    arguments: str


class Completion(Model):
    text: str = ""
    tool_calls: list[ToolCall] = []
    refusal: str | None = None
    truncated: bool = False
    filtered: bool = False
    tools_rejected: bool = False
    """The server rejected `tools`. The rejection is cached, so that a replay uses the same fallback."""
    reason: str | None = None
    """The server's explanation of `filtered` or `tools_rejected`."""
    usage: Usage = Field(default_factory=Usage)
    raw_message: Message = {}
    """Some providers need their own fields, such as signed reasoning, sent back with the next request."""
    commit_hashes: list[str] = []
    """The hashes that the request contained and its cache key omits."""
    has_inline_reasoning: bool = Field(default=False, exclude=True)
    hit_stop_sequence: bool = Field(default=False, exclude=True)
    """Only vLLM and SGLang report it."""
    is_replayed: bool = Field(default=False, exclude=True)
    """The completion was loaded from the cache."""

    def describe_filter(self) -> str:
        """Return a phrase that names the content filter, for error messages."""
        return f"a content filter ({self.reason})" if self.reason else "a content filter"


class TokenDetails(BaseModel, defer_build=True):
    cached_tokens: int | None = None


class TokenCounts(BaseModel, defer_build=True):
    """A response's `usage`. The aliases are the names in a chat completion."""

    model_config = {"validate_by_name": True}

    input_tokens: int | None = Field(default=None, validation_alias="prompt_tokens")
    output_tokens: int | None = Field(default=None, validation_alias="completion_tokens")
    input_tokens_details: TokenDetails | None = Field(default=None, validation_alias="prompt_tokens_details")
    total_tokens: int | None = None


def build_usage(counts: TokenCounts | None, request: dict[str, Any], output: object) -> Usage:
    """Return the server's counts, or an estimate from the lengths of `request` and `output` if it sent none."""
    if counts is None or not counts.input_tokens:
        input_tokens, output_tokens = (len(dumps(part)) // CHARACTERS_PER_TOKEN for part in (request, output))
        return Usage(calls=1, input_tokens=input_tokens, output_tokens=output_tokens, estimated=True)
    details = counts.input_tokens_details
    return Usage(
        calls=1,
        input_tokens=counts.input_tokens,
        cached_tokens=(details and details.cached_tokens) or 0,
        # Gemini bills reasoning as output, but counts it only in `total_tokens`.
        output_tokens=max(counts.output_tokens or 0, (counts.total_tokens or 0) - counts.input_tokens),
    )


def build_tool_call(call_id: str | None, name: str, arguments: Any, request: dict[str, Any], index: int) -> ToolCall:
    """Normalize a call: some servers omit its id, or send `arguments` as an object."""
    arguments = arguments or "{}"
    return ToolCall(
        id=call_id or f"call_{len(request['messages'])}_{index}",
        name=name,
        arguments=arguments if isinstance(arguments, str) else dumps(arguments),
    )
