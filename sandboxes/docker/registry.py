"""Pulls images. The user's registry credentials are read only after an anonymous pull has failed."""

import json

from docker import APIClient, auth
from docker.credentials import StoreError
from docker.utils import parse_repository_tag

from sim2real.errors import SandboxError
from sim2real.sandboxes.channel import sanitize_message
from sim2real.sandboxes.docker.engine import ENGINE_ERRORS, describe_engine_error

IDLE_TIMEOUT_SECONDS = 120


def pull_image(api: APIClient, name: str, fix: str) -> None:
    """Pull the image `name`, or raise `SandboxError` with the engine's error message followed by `fix`."""
    if not (error := _request_pull(api, name, {})):
        return
    try:
        if headers := _load_credential_headers(name):
            error = _request_pull(api, name, headers)
    except (*ENGINE_ERRORS, StoreError, ValueError) as credential_error:
        error = f"{error}; the registry credentials are unreadable, {sanitize_message(credential_error)}"
    if error:
        raise SandboxError(f"Docker could not get the image {name} ({error})", fix=fix)


def _load_credential_headers(name: str) -> dict[str, bytes]:
    registry, _ = auth.resolve_repository_name(parse_repository_tag(name)[0])
    credentials = auth.load_config().resolve_authconfig(registry)
    return {"X-Registry-Auth": auth.encode_header(credentials)} if credentials else {}


def _request_pull(api: APIClient, name: str, headers: dict[str, bytes]) -> str | None:
    """Return the error message, or None on success. `APIClient.pull` has no timeout, and ignores error events."""
    repository, tag = parse_repository_tag(name)
    url = f"{api.base_url}/v{api.api_version}/images/create"
    parameters = {"fromImage": repository, "tag": tag or "latest"}
    try:
        with api.post(url, params=parameters, headers=headers, stream=True, timeout=IDLE_TIMEOUT_SECONDS) as response:
            if not response.ok:
                is_json = response.headers.get("Content-Type") == "application/json"
                return sanitize_message(response.json().get("message") if is_json else response.text) or response.reason
            events = (json.loads(line) for line in response.iter_lines() if line)
            return next((sanitize_message(event["error"]) for event in events if "error" in event), None)
    except ENGINE_ERRORS as error:
        return describe_engine_error(error)
