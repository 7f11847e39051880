"""Labels containers with their owning process, to distinguish live containers from those orphaned by a crash."""

import hashlib
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from docker import APIClient
from docker.errors import APIError, NotFound
from filelock import FileLock, Timeout

from sim2real.sandboxes.cache import get_cache_directory
from sim2real.sandboxes.docker.engine import connect_engine

HOME_LABEL = "org.sim2real.home"
OWNER_LABEL = "org.sim2real.owner"


def _get_cache_id() -> str:
    """Return an id of this host and cache directory.

    An engine may be shared, and only this cache's locks are visible.
    """
    return hashlib.sha256(f"{socket.gethostname()}:{get_cache_directory('owners')}".encode()).hexdigest()[:16]


@contextmanager
def acquire_owner_labels(address: str) -> Iterator[dict[str, str]]:
    """Yield labels for containers on the engine at `address`. They are live until the block or the process exits."""
    token = secrets.token_hex(8)
    path = get_cache_directory("owners") / token
    # The engine removes a running container when its input ends, but not one that was created and never started. So
    # a cleanup process waits for a line on a pipe, and removes the orphans if the pipe closes without one.
    cleanup_process = subprocess.Popen(
        ["sh", "-c", 'read -r _ || exec "$@"', "sh", sys.executable, "-P", "-m", __name__, address],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        with FileLock(path, thread_local=False):
            yield {HOME_LABEL: _get_cache_id(), OWNER_LABEL: token}
    finally:
        path.unlink(missing_ok=True)
        cleanup_process.communicate(b"done\n")


def _probe_owner_lock(token: str) -> bool:
    """Return whether the owner `token` still holds its lock. If not, delete the lock file."""
    if not token.isalnum():
        return True
    path = get_cache_directory("owners") / token
    try:
        with FileLock(path, timeout=0):
            path.unlink(missing_ok=True)
    except Timeout:
        return True
    return False


def list_containers(api: APIClient, labels: dict[str, str]) -> dict[str, str]:
    """Return the owner token of each container that has `labels`, by container id."""
    containers = api.containers(all=True, filters={"label": [f"{key}={value}" for key, value in labels.items()]})
    return {container["Id"]: container["Labels"].get(OWNER_LABEL, "") for container in containers}


def list_orphaned_containers(api: APIClient) -> list[str]:
    """Return the ids of this cache's containers whose owning process has exited."""
    return [
        container_id
        for container_id, owner in list_containers(api, {HOME_LABEL: _get_cache_id()}).items()
        if not _probe_owner_lock(owner)
    ]


def remove_container(api: APIClient, container_id: str) -> None:
    """Remove the container `container_id`, and wait until it is removed."""
    with suppress(NotFound):
        try:
            api.remove_container(container_id, force=True, v=True)
        except APIError as error:
            if error.status_code != 409:
                raise
            api.wait(container_id, timeout=60, condition="removed")  # The engine is already removing it.


def remove_orphaned_containers(api: APIClient) -> list[str]:
    """Remove the orphaned containers and stale lock files, and return the containers' ids."""
    container_ids = list_orphaned_containers(api)
    for container_id in container_ids:
        remove_container(api, container_id)
    for path in get_cache_directory("owners").iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - 60:  # A newer one may be about to be locked.
                _probe_owner_lock(path.name)
    return container_ids


if __name__ == "__main__":
    remove_orphaned_containers(connect_engine(sys.argv[1]))
