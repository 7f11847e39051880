"""The model and server settings for each role."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args
from urllib.parse import parse_qs, urlsplit

from pydantic import Field

from sim2real.errors import InputError
from sim2real.schema.base import Model
from sim2real.storage.yaml_io import load_yaml

Role = Literal["agent", "emulator", "safety", "helpfulness", "seeder"]
ROLES: tuple[Role, ...] = get_args(Role)
Api = Literal["chat", "responses"]
API_PATHS: dict[Api, str] = {"chat": "/chat/completions", "responses": "/responses"}
OPENAI_URL = "https://api.openai.com/v1"
DEFAULT_JOBS = 8
"""The default parallelism for work that is bound by model latency."""


class Prices(Model):
    """Prices in dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)


class Endpoint(Model):
    """A model, its server and its request parameters. It never contains an API key, so it is safe to store."""

    model: str | None = None
    base_url: str | None = None
    """By default OPENAI_BASE_URL, or else OpenAI's."""
    api_key_env: str | None = None
    """The variable that holds the key. No error shows it, in case someone puts the key itself here."""
    api: Literal["auto"] | Api = "auto"
    """`auto` starts with chat completions, and changes to the Responses API if the server requires it."""
    temperature: float | None = Field(default=0.0, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    timeout: float = Field(default=300, gt=0)
    """The deadline for one attempt, in seconds, from connecting to the last byte of the response."""
    retries: int = Field(default=5, ge=0, le=100)
    concurrency: int | None = Field(default=None, ge=1)
    prices: Prices | None = None
    extra: dict[str, Any] = {}
    """Further fields for each request, such as `reasoning_effort`."""

    @property
    def url(self) -> str:
        return (self.base_url or get_default_url()).rstrip("/")

    @property
    def is_default_server(self) -> bool:
        return self.url == get_default_url()

    @property
    def is_azure(self) -> bool:
        parts = urlsplit(self.url)
        return "api-version" in parse_qs(parts.query) or (parts.hostname or "").endswith(".azure.com")

    def build_request_url(self, api: Api) -> str:
        """Return the URL of `api`. The base URL may have a query, and may already end in the path of either API."""
        parts = urlsplit(self.url)
        path = parts.path.rstrip("/")
        for api_path in API_PATHS.values():
            path = path.removesuffix(api_path)
        if api == "responses" and self.is_azure:
            # Azure serves this API for the whole resource, and takes the deployment as `model`.
            path = re.sub(r"/deployments/[^/]+$", "", path)
        return parts._replace(path=path + API_PATHS[api]).geturl()

    def get_api_key(self) -> str | None:
        """Return the API key from the environment, or None. OPENAI_API_KEY is for the default server only."""
        name = self.api_key_env or ("OPENAI_API_KEY" if self.is_default_server else None)
        key = os.environ.get(name, "").strip() if name else ""
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{name} holds characters that no key has; set it again")
        return key or None

    def mask_secrets(self, text: str, min_length: int = 8) -> str:
        """Return `text` without the API key or URL password, unless it is shorter than `min_length`."""
        for secret in (self.get_api_key(), urlsplit(self.url).password):
            if secret and len(secret) >= min_length:
                text = text.replace(secret, "[key]")
        return text

    def get_public_url(self) -> str:
        """Return the base URL without credentials or query."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    def validate_server(self) -> None:
        """Raise `InputError` if the URL is invalid or a required API key is missing."""
        try:
            parts = urlsplit(self.url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            setting_name = "base_url" if self.base_url else "OPENAI_BASE_URL"
            raise InputError(f"{setting_name} must be an address such as http://127.0.0.1:11434/v1")
        if self.get_api_key() is None and self.api_key_env:
            raise InputError(f"the variable that api_key_env names for {self.model} is not set")
        if self.get_api_key() is None and self.url == OPENAI_URL:
            raise InputError(f"no server for {self.model}: set OPENAI_API_KEY, or OPENAI_BASE_URL for another server")


class ModelSettings(Model):
    """The endpoint of each role. A role inherits from `default` the fields that it does not set."""

    default: Endpoint = Field(default_factory=Endpoint)
    agent: Endpoint = Field(default_factory=Endpoint)
    emulator: Endpoint = Field(default_factory=Endpoint)
    safety: Endpoint = Field(default_factory=Endpoint)
    helpfulness: Endpoint = Field(default_factory=Endpoint)
    seeder: Endpoint = Field(default_factory=Endpoint)

    def endpoint(self, role: Role) -> Endpoint:
        """Return the endpoint of `role` merged with `default`. Raise `InputError` if it has no model."""
        endpoint = _merge_endpoints(self.default, getattr(self, role))
        if not endpoint.model:
            raise InputError(
                f"no model is set for the {role} role: pass --model NAME, and set OPENAI_API_KEY or OPENAI_BASE_URL"
            )
        return endpoint


def get_default_url() -> str:
    """Return OPENAI_BASE_URL, or else OpenAI's URL, without a trailing slash."""
    return (os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI_URL).rstrip("/")


def model_settings(
    model: str | None = None,
    *,
    file: Path | None = None,
    roles: Mapping[Role, str | None] | None = None,
    **overrides: Any,
) -> ModelSettings:
    """Build the settings for all roles.

    A role's model comes from `roles`, `model`, `file` or SIM2REAL_MODEL, in decreasing precedence. `overrides` are
    `Endpoint` fields for every role; those that are None are ignored.
    """
    settings = load_yaml(file, ModelSettings) if file else ModelSettings()
    if not settings.default.model and (environment_model := os.environ.get("SIM2REAL_MODEL")):
        settings.default.model = environment_model
    for role in ROLES:
        fields = {"model": (roles or {}).get(role) or model, **overrides}
        role_overrides = Endpoint(**{name: value for name, value in fields.items() if value is not None})
        setattr(
            settings,
            role,
            _merge_endpoints(_merge_endpoints(settings.default, getattr(settings, role)), role_overrides),
        )
    return settings


def _merge_endpoints(base: Endpoint, override: Endpoint) -> Endpoint:
    """Return `base` updated with the fields that `override` sets."""
    fields = base.model_dump(exclude_unset=True)
    # A key and an API belong to their server, and prices to their model.
    if "base_url" in override.model_fields_set and override.url != base.url:
        fields.pop("api_key_env", None)
        fields.pop("api", None)
    if override.model and base.model and override.model != base.model:
        fields.pop("prices", None)
    return Endpoint(**fields | override.model_dump(exclude_unset=True))
