"""Rejects an engine that cannot run a sandbox, before an image is built on it."""

import json
import re
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from sim2real.errors import SandboxError
from sim2real.sandboxes.channel import sanitize_message
from sim2real.sandboxes.docker.engine import Engine, translate_docker_errors

EngineInfo = dict[str, Any]
"""The response to the engine's `GET /info`."""

MINIMUM_VERSION = (20, 10)
FIRST_VERSION_REPORTING_NO_NEW_PRIVILEGES = (24, 0)
DEFAULT_DAEMON_CONFIG = "/etc/docker/daemon.json"

_OTHER_ENGINE = "set SIM2REAL_DOCKER_HOST to a rootful Docker engine"
_USER_NAMESPACE = "whose user namespace leaves device and cgroup mounts writable in a container"
_UNSUPPORTED_SECURITY_OPTIONS = {
    "rootless": (f"is rootless Docker, {_USER_NAMESPACE}", _OTHER_ENGINE),
    "userns": (f"runs with userns-remap, {_USER_NAMESPACE}", f"{_OTHER_ENGINE} without userns-remap"),
    "no-new-privileges": (
        "runs with no-new-privileges, which disables sudo in a sandbox",
        f"{_OTHER_ENGINE} without it",
    ),
}
_PEER_CREDENTIALS = struct.Struct("iII")


def verify_engine(engine: Engine) -> EngineInfo:
    """Return the engine's info, or raise `SandboxError` with the reason why it is unsupported."""
    with translate_docker_errors("describe itself", "restart Docker"):
        info: EngineInfo = engine.api.info()
    if unsupported := _find_unsupported_feature(info, engine.address):
        reason, fix = unsupported
        raise SandboxError(f"The engine at {engine.address} {reason}", fix=fix)
    return info


def _find_unsupported_feature(info: EngineInfo, address: str) -> tuple[str, str] | None:
    """Return why the engine is unsupported and how to fix that, or None."""
    if "BuildahVersion" in info:
        return "is Podman, on which the sandbox's containment has not been verified", _OTHER_ENGINE
    if info.get("OSType") != "linux":
        return f"runs {sanitize_message(info.get('OSType'))} containers", "switch it to Linux containers"
    if _is_older_than(info, MINIMUM_VERSION):
        return f"is Docker {sanitize_message(info['ServerVersion'])}", "upgrade it to 20.10 or later"
    options = _list_security_options(info, address)
    for option, reason_and_fix in _UNSUPPORTED_SECURITY_OPTIONS.items():
        if option in options:
            return reason_and_fix
    if "seccomp" not in options:
        return "has no seccomp support to filter a sandbox's system calls", f"{_OTHER_ENGINE} that has it"
    return None


def _is_older_than(info: EngineInfo, version: tuple[int, int]) -> bool:
    """A development build, whose version is not a number, counts as recent."""
    match = re.match(r"(\d+)\.(\d+)", info.get("ServerVersion", ""))
    return match is not None and (int(match[1]), int(match[2])) < version


def _list_security_options(info: EngineInfo, address: str) -> set[str]:
    options = {option.removeprefix("name=").partition(",")[0] for option in info.get("SecurityOptions") or []}
    is_local = sys.platform == "linux" and address.startswith("unix://") and info.get("Name") == socket.gethostname()
    if is_local and _is_older_than(info, FIRST_VERSION_REPORTING_NO_NEW_PRIVILEGES):
        # If the configuration is unreadable, the supervisor detects the setting when a sandbox starts.
        with suppress(OSError, ValueError):
            if _is_no_new_privileges_configured(_read_listener_arguments(address.removeprefix("unix://"))):
                options.add("no-new-privileges")
    return options


def _read_listener_arguments(socket_path: str) -> list[str]:
    """Return the command line of the process that listens on `socket_path`: dockerd, or systemd on its behalf."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(socket_path)
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _PEER_CREDENTIALS.size)
    pid, _, _ = _PEER_CREDENTIALS.unpack(credentials)
    return Path(f"/proc/{pid}/cmdline").read_text().split("\0")


def _is_no_new_privileges_configured(arguments: list[str]) -> bool:
    if {"--no-new-privileges", "--no-new-privileges=true"} & set(arguments):
        return True
    config_paths = re.findall(r"\0--config-file[=\0]([^\0]+)", "\0".join(arguments)) or [DEFAULT_DAEMON_CONFIG]
    return json.loads(Path(config_paths[-1]).read_bytes()).get("no-new-privileges") is True
