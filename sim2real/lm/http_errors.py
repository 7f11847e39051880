"""Classify a server's error response."""

import re
from dataclasses import dataclass
from typing import Any, Self

from sim2real.lm.responses_api import PARAMETER_NAMES

OPTIONAL_PARAMETERS = ("max_tokens", "temperature", "stop", "response_format", "include")
"""Parameters that can be omitted or renamed if a server rejects them."""
NO_QUOTA = re.compile(r"insufficient_quota|billing_not_active|billing_hard_limit")
_UNSUPPORTED = re.compile(
    r"support|requires|deprecated|unknown|unrecogni[sz]ed|unexpected|unavailable|not (allowed|permitted)", re.I
)
_ABOUT_TOOLS = re.compile(r"\btools\b|\btool[ _](use|choice|call(ing|s))\b", re.I)
_ABOUT_API = re.compile(
    r"/responses\b|\bresponses\W? (api|endpoint)|not a chat model|chatCompletion operation"
    r"|not (supported|accessible) (in|on|by|via) (the )?\S*chat/completions",
    re.I,
)


@dataclass(frozen=True)
class ErrorResponse:
    """An HTTP error status with the fields of its body. `parameter` is the body's `param`."""

    status: int
    message: str
    code: str = ""
    parameter: str | None = None
    has_no_quota: bool = False

    @classmethod
    def parse(cls, status: int, body: Any) -> Self:
        """Build an `ErrorResponse` from `status` and the decoded `body`, in any provider's layout."""
        has_no_quota = status == 402 or bool(NO_QUOTA.search(str(body)))
        if isinstance(body, list) and body:  # Gemini wraps its error in a list.
            body = body[0]
        if isinstance(body, dict):
            body = body.get("error") or body
        if not isinstance(body, dict):
            return cls(status, str(body or ""), has_no_quota=has_no_quota)
        parameter = str(body["param"]) if body.get("param") else None
        return cls(status, str(body.get("message", body) or ""), str(body.get("code") or ""), parameter, has_no_quota)

    @property
    def is_missing_route(self) -> bool:
        return self.status in (404, 405, 501) and self.code not in ("model_not_found", "DeploymentNotFound")

    @property
    def is_bad_request(self) -> bool:
        return self.status in (400, 404, 422)

    @property
    def suggests_responses_api(self) -> bool:
        return self.is_bad_request and bool(_ABOUT_API.search(self.message))

    def find_rejected_parameter(self, body: dict[str, Any]) -> str | None:
        """Return the optional parameter of the request `body`, or `tools`, that this error rejects."""
        if not self.is_bad_request:
            return None
        is_unsupported = _UNSUPPORTED.search(f"{self.code} {self.message}")
        for name in OPTIONAL_PARAMETERS:
            if name == "response_format":
                # The prompt describes the format too, so any error about the schema is recoverable.
                is_sent = name in body or "format" in body.get("text", {})
                if is_sent and (self._mentions_parameter(name) or "json_schema" in self.message):
                    return name
            elif name in body and self._mentions_parameter(name) and is_unsupported:
                return name
        is_about_tools = self.parameter == "tools" or _ABOUT_TOOLS.search(self.message)
        return "tools" if "tools" in body and is_about_tools and is_unsupported else None

    def describe_problem(self) -> str:
        """Return the problem and its remedy, as a phrase that follows the model's name."""
        if self.has_no_quota:
            return "has no quota left; add credit, then run the same command to resume"
        if self.status in (401, 403):
            return "refused the key; check OPENAI_API_KEY, or the role's api_key_env"
        if self.status == 404:
            return "was not found; check the model's name, and that the address ends in /v1"
        if self.status == 429:
            return "is still rate-limited after retries; lower --jobs"
        return f"failed with status {self.status}"

    def _mentions_parameter(self, name: str) -> bool:
        wire_names = [name, *(wire_name for wire_name, chat_name in PARAMETER_NAMES.items() if chat_name == name)]
        return any(
            re.search(rf"\b{re.escape(wire_name)}\b", self.parameter or self.message) for wire_name in wire_names
        )
