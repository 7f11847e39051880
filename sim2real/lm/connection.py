"""HTTP requests to one endpoint. The SDK does the retrying, and honours Retry-After."""

import os
import threading
from typing import Any

lazy import httpx2
lazy import openai

from sim2real.lm.errors import LMError
from sim2real.lm.http_errors import NO_QUOTA, ErrorResponse
from sim2real.lm.settings import Api, Endpoint
lazy from sim2real.lm.deadline import DeadlineClient

MAX_MESSAGE_LENGTH = 300


class Connection:
    """A lazily created SDK client for one endpoint. Thread-safe."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._api_key = endpoint.get_api_key()
        self._lock = threading.Lock()
        self._client: openai.OpenAI | None = None
        self._has_responded = False
        self._unreachable_message: str | None = None

    def post(self, api: Api, body: dict[str, Any]) -> str | ErrorResponse:
        """Return the response's text, or its error. Raise `LMError` if no response arrived."""
        if self._unreachable_message:
            raise LMError(self._unreachable_message)
        try:
            return self._get_client().post(self.endpoint.build_request_url(api), body=body, cast_to=str)
        except openai.APITimeoutError:
            raise self.build_error(f"did not answer in {self.endpoint.timeout:g} s; raise --timeout") from None
        except openai.APIConnectionError:
            connection_error = self.build_error("cannot be reached; check the address, and that the server is running")
            if not self._has_responded:
                # Otherwise every case would repeat the same retries.
                self._unreachable_message = str(connection_error)
            raise connection_error from None
        except openai.APIStatusError as error:
            return ErrorResponse.parse(error.status_code, error.body)

    def build_error(self, problem: str, server_message: str = "") -> LMError:
        """Return an `LMError` that names the model, its URL, `problem` and the sanitized `server_message`."""
        message = f"{self.endpoint.model} at {self.endpoint.get_public_url()} {problem}"
        detail = self.sanitize_message(server_message)
        return LMError(f"{message} ({detail})" if detail else message)

    def sanitize_message(self, server_message: str) -> str:
        """Return `server_message` as one short line without the key."""
        return " ".join(self.endpoint.mask_secrets(server_message).split())[:MAX_MESSAGE_LENGTH]

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _get_client(self) -> openai.OpenAI:
        with self._lock:
            if self._client is None:
                self._client = openai.OpenAI(
                    api_key=self._api_key or "none",
                    base_url=self.endpoint.url,
                    timeout=self.endpoint.timeout,
                    max_retries=self.endpoint.retries,
                    default_headers=self._build_headers(),
                    http_client=DeadlineClient(self.endpoint.timeout, event_hooks={"response": [self._on_response]}),
                )
            return self._client

    def _build_headers(self) -> dict[str, Any]:
        headers: dict[str, Any] = {}
        if not self.endpoint.is_default_server:
            # The SDK adds these from the environment, where they were set for the default server.
            custom_headers = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
            names = ["OpenAI-Organization", "OpenAI-Project", *(line.split(":")[0].strip() for line in custom_headers)]
            headers = {name: openai.omit for name in names if name and name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {self._api_key or 'none'}"
        # Azure takes a resource key in its own header. An Entra ID token, which is a JWT, stays a bearer token.
        if self._api_key and self.endpoint.is_azure and not self._api_key.startswith("eyJ"):
            headers["api-key"] = self._api_key
        return headers

    def _on_response(self, response: httpx2.Response) -> None:
        self._has_responded = True
        # An exhausted quota has status 429 too, but a retry cannot succeed.
        if response.status_code == 429 and NO_QUOTA.search(response.read().decode(errors="replace")):
            response.headers["x-should-retry"] = "false"
