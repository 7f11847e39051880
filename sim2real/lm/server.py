"""One model on one server: find the API and the parameters that it accepts."""

import json
from collections.abc import Callable
from typing import Any

lazy import tenacity

from sim2real.lm import chat_api, responses_api
from sim2real.lm.completion import Completion
from sim2real.lm.connection import Connection
from sim2real.lm.http_errors import ErrorResponse
from sim2real.lm.json_text import copy_as_json
from sim2real.lm.settings import Api, Endpoint
from sim2real.schema.usage import sum_usage

MAX_PARSE_ATTEMPTS = 3
MIN_MASKED_KEY_LENGTH = 16
"""Local servers take any word as a key, and masking that word would corrupt answers."""


class _UnparsableResponseError(Exception):
    """A successful HTTP response is not a completion. The argument is its body."""


class Server:
    """Sends requests to one endpoint, and adapts them to what it accepts. Thread-safe.

    `on_adjustment` receives one line for each change to the requests.
    """

    def __init__(self, endpoint: Endpoint, on_adjustment: Callable[[str], None]) -> None:
        self.endpoint = endpoint
        self._on_adjustment = on_adjustment
        self._connection = Connection(endpoint)
        self._rejected_parameters: set[str] = set()
        self._tools_rejection: Completion | None = None
        self._is_stop_safe = False
        # Keyed by whether the request has tools: a model may need the Responses API for those alone.
        initial_api: Api = "responses" if endpoint.api == "responses" else "chat"
        self._apis = dict.fromkeys((False, True), initial_api)

    def complete(self, request: dict[str, Any]) -> Completion:
        """Return the completion for `request`. Stop sending `stop` if the model writes its reasoning inline."""
        uses_stop = "stop" in request and "stop" not in self._rejected_parameters
        completion = self._send_with_api_fallback(request)
        if not uses_stop:
            return completion
        if completion.hit_stop_sequence and not completion.has_inline_reasoning and not self._is_stop_safe:
            completion = self._verify_stop(request, completion)
        if completion.has_inline_reasoning:
            self._rejected_parameters.add("stop")
            self._on_adjustment(f"{self.endpoint.model} returns its reasoning as text: left out stop")
        return completion

    def close(self) -> None:
        self._connection.close()

    def _verify_stop(self, request: dict[str, Any], stopped: Completion) -> Completion:
        """Repeat `request` without `stop`, which may have matched a draft before the reasoning's closing tag."""
        unstopped = self._send_with_api_fallback({name: value for name, value in request.items() if name != "stop"})
        self._is_stop_safe = not unstopped.has_inline_reasoning
        completion = stopped if self._is_stop_safe else unstopped
        completion.usage = sum_usage([stopped.usage, unstopped.usage])
        return completion

    def _send_with_api_fallback(self, request: dict[str, Any]) -> Completion:
        """Send `request`, through the Responses API if the server requires it.

        Return a completion with `tools_rejected` if the server rejects tools, and raise `LMError` for any other error.
        """
        if "tools" in request and self._tools_rejection:
            return self._tools_rejection.model_copy(deep=True)
        api = self._apis["tools" in request]
        result = self._send_with_parameter_fallback(api, request)
        if isinstance(result, ErrorResponse) and api == "chat" and self.endpoint.api == "auto":
            result = self._try_responses_api(request, result)
        if isinstance(result, Completion):
            return result
        if result.find_rejected_parameter(request) != "tools":
            raise self._connection.build_error(result.describe_problem(), result.message)
        reason = self._connection.sanitize_message(result.message)
        self._tools_rejection = Completion(tools_rejected=True, reason=reason)
        return self._tools_rejection.model_copy(deep=True)

    def _try_responses_api(self, request: dict[str, Any], chat_error: ErrorResponse) -> Completion | ErrorResponse:
        """Resend `request` through the Responses API if `chat_error` suggests it, or return `chat_error`."""
        is_missing_route = chat_error.is_missing_route and not chat_error.find_rejected_parameter(request)
        if not (chat_error.suggests_responses_api or is_missing_route):
            return chat_error
        result = self._send_with_parameter_fallback("responses", request)
        if isinstance(result, ErrorResponse):
            return chat_error if result.is_missing_route else result
        self._apis["tools" in request] = "responses"
        reason = self._connection.sanitize_message(chat_error.message) or f"status {chat_error.status}"
        self._on_adjustment(f"{self.endpoint.model} refused chat completions: used the Responses API ({reason})")
        return result

    def _send_with_parameter_fallback(self, api: Api, request: dict[str, Any]) -> Completion | ErrorResponse:
        """Send `request`, and send it again without each optional parameter that the server rejects."""
        build_body = responses_api.build_body if api == "responses" else chat_api.build_body
        while True:
            body = build_body(request, self._rejected_parameters.copy())
            result = self._post_with_retries(api, body, request)
            if isinstance(result, Completion):
                break
            name = result.find_rejected_parameter(body)
            if name is None or name == "tools":
                return result
            self._rejected_parameters.add(name)
            remedy = "sent max_completion_tokens" if name == "max_tokens" else "left it out"
            self._on_adjustment(f"{self.endpoint.model} refused {name}: {remedy}")
        if api == "responses":
            for name in responses_api.list_unsupported_parameters(request):
                self._on_adjustment(f"the Responses API has no {name}: left it out")
        return result

    def _post_with_retries(self, api: Api, body: dict[str, Any], request: dict[str, Any]) -> Completion | ErrorResponse:
        """Post `body`, and retry if the response cannot be parsed: a gateway's error page can have status 200."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_UnparsableResponseError),
            stop=tenacity.stop_after_attempt(min(1 + self.endpoint.retries, MAX_PARSE_ATTEMPTS)),
            reraise=True,
        )
        try:
            return retrying(self._post_and_parse, api, body, request)
        except _UnparsableResponseError as error:
            expected = "a finished response" if api == "responses" else "a chat completion"
            server_message = _extract_error_message(str(error))
        raise self._connection.build_error(f"did not answer with {expected}", server_message)

    def _post_and_parse(self, api: Api, body: dict[str, Any], request: dict[str, Any]) -> Completion | ErrorResponse:
        """Post `body` once. Raise `_UnparsableResponseError` if a successful response is not a completion."""
        read_completion = responses_api.read_completion if api == "responses" else chat_api.read_completion
        text = self._connection.post(api, body)
        if isinstance(text, ErrorResponse):
            return text
        try:
            data = json.loads(self.endpoint.mask_secrets(text, MIN_MASKED_KEY_LENGTH))
            return read_completion(copy_as_json(data), request)
        except ValueError, RecursionError:
            raise _UnparsableResponseError(text) from None


def _extract_error_message(text: str) -> str:
    """Return the `error.message` of a JSON body, or else all of `text`."""
    try:
        return str(json.loads(text)["error"]["message"])
    except ValueError, LookupError, TypeError, RecursionError:
        return text
