"""Finds the Docker engine to use."""

import os
import shutil
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from docker import APIClient
from docker.context import ContextAPI
from docker.errors import APIError, DockerException, InvalidConfigFile
from docker.utils import kwargs_from_env
from docker.utils.config import find_config_file

from sim2real.errors import SandboxError
from sim2real.sandboxes.base import Progress
from sim2real.sandboxes.channel import sanitize_message
lazy from sim2real.sandboxes.docker.private import lease_engine

ENGINE_ERRORS = (DockerException, OSError)
"""The exceptions that the SDK raises. Those of `requests` are OSErrors."""


class NoEngineError(SandboxError):
    """No engine is installed."""


@dataclass(frozen=True)
class Engine:
    api: APIClient
    address: str
    kind: str
    """`local`, `remote` or `private`."""


class EngineClient(APIClient):
    def _set_auth_headers(self, headers: dict[str, str]) -> None:
        """Send no credentials with a build. The SDK would run every credential helper, and fail if one is stale."""


def describe_engine_error(error: Exception) -> str:
    message = sanitize_message(error.explanation if isinstance(error, APIError) else error)
    return "the engine does not answer" if "Connection aborted" in message else message


@contextmanager
def translate_docker_errors(action: str, fix: str = "see `sim2real doctor`") -> Iterator[None]:
    """Convert an SDK exception in the block to a SandboxError that names `action` and `fix`."""
    try:
        yield
    except ENGINE_ERRORS as error:
        raise SandboxError(f"Docker could not {action} ({describe_engine_error(error)})", fix=fix) from error


def find_dockerd() -> str | None:
    return shutil.which("dockerd") or shutil.which("dockerd", path="/usr/local/sbin:/usr/sbin:/sbin")


def is_listening(path: str) -> bool:
    """Return whether a server listens on the Unix socket `path`. Raises PermissionError if access is denied."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(2)
        try:
            probe.connect(path)
        except PermissionError:
            raise
        except OSError:
            return False
    return True


def list_local_sockets() -> list[str]:
    """Return the socket paths of possible local engines. DOCKER_HOST and the CLI's context count only if local."""
    addresses = [os.environ.get("DOCKER_HOST", "")]
    with suppress(Exception):  # The SDK raises bare exceptions for a damaged context.
        context = ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))
        addresses.append(context.Host or "" if context else "")
    paths = [address.removeprefix("unix://") for address in addresses if address.startswith("unix://")]
    paths += ["/var/run/docker.sock", str(Path.home() / ".docker/run/docker.sock")]
    if runtime_directory := os.environ.get("XDG_RUNTIME_DIR"):
        paths.append(f"{runtime_directory}/docker.sock")
    return paths


def _find_local_engine() -> str | None:
    """Return the address of a running local engine, or None. Raises SandboxError if access to one is denied."""
    denied_path = None
    for path in list_local_sockets():
        try:
            if is_listening(path):
                return f"unix://{path}"
        except PermissionError:
            denied_path = path
    if denied_path:
        raise SandboxError(f"You may not use {denied_path}", fix="run `sudo usermod -aG docker $USER` and log in again")
    return None


def connect_engine(address: str) -> APIClient:
    """Return an API client for the engine at `address`."""
    tls = address.startswith(("tcp:", "https:")) and kwargs_from_env().get("tls", False)
    try:
        api = EngineClient(base_url=address, version="auto", tls=tls, timeout=120, max_pool_size=64)
    except (InvalidConfigFile, ValueError) as error:  # The SDK decodes every stored login when it is constructed.
        raise SandboxError(
            f"Docker's client configuration is invalid ({sanitize_message(error)})",
            fix=f"repair {find_config_file()!s}",
        ) from error
    # Looking up proxies and .netrc costs more than most requests, and neither applies.
    api.trust_env = False
    return api


@contextmanager
def open_engine(progress: Progress = lambda _: None) -> Iterator[Engine]:
    """Yield the engine at SIM2REAL_DOCKER_HOST, or else a running local engine, or else a private one."""
    with ExitStack() as stack:
        if address := os.environ.get("SIM2REAL_DOCKER_HOST"):
            kind, fix = "remote", "check SIM2REAL_DOCKER_HOST"
        elif address := _find_local_engine():
            kind, fix = "local", "restart Docker"
        else:
            kind, fix = "private", "run it again"
            address = stack.enter_context(_start_private_engine(progress))
        with translate_docker_errors(f"be reached at {address}", fix):
            api = connect_engine(address)
        stack.callback(api.close)
        yield Engine(api, address, kind)


@contextmanager
def _start_private_engine(progress: Progress) -> Iterator[str]:
    if sys.platform != "linux":
        raise SandboxError("No Docker engine is running", fix="start Docker Desktop, or set SIM2REAL_DOCKER_HOST")
    if not (program := find_dockerd()):
        raise NoEngineError("No Docker engine is installed", fix="run `python -m sim2real.sandboxes.setup`")
    if os.geteuid() != 0:
        raise SandboxError(
            "No Docker engine is running, and a private one needs root",
            fix="use sudo, or run `sudo systemctl start docker`",
        )
    with lease_engine(program, progress) as path:
        yield f"unix://{path}"
