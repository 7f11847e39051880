"""A private dockerd that concurrent processes share, and that stops when the last one exits.

Each process holds a shared lock on the file `users`. daemon_supervisor.py runs the daemon and waits for an exclusive
lock on it, which the kernel grants when the last process has exited, even by a crash.
"""

import fcntl
import hashlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from sim2real.errors import SandboxError
from sim2real.sandboxes.base import Progress
from sim2real.sandboxes.cache import get_cache_directory
from sim2real.sandboxes.channel import sanitize_message
from sim2real.sandboxes.docker.daemon_supervisor import remove_runtime_state
from sim2real.sandboxes.docker.engine import is_listening

START_TIMEOUT_SECONDS = 60


def _try_lock(file: IO[str]) -> bool:
    """Try to take an exclusive lock on `file` without blocking, and return whether it succeeded."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def get_runtime_directory() -> Path:
    """Return the directory of the engine's sockets. A socket path has at most 107 bytes, so it is not in the cache."""
    return Path("/run") / f"sim2real-{hashlib.sha256(bytes(get_cache_directory('engine'))).hexdigest()[:8]}"


@contextmanager
def lease_engine(dockerd: str, progress: Progress) -> Iterator[Path]:
    """Start the private engine if necessary, keep it running during the block, and yield its socket path."""
    engine_directory = get_cache_directory("engine")
    socket_path = get_runtime_directory() / "docker.sock"
    with open(engine_directory / "users", "a") as lease_file:
        fcntl.flock(lease_file, fcntl.LOCK_SH)
        try:
            with open(engine_directory / "starting", "a") as start_lock:
                fcntl.flock(start_lock, fcntl.LOCK_EX)
                if not is_listening(str(socket_path)):
                    progress("Starting a private Docker engine")
                    _start_engine(dockerd, engine_directory, socket_path)
            yield socket_path
        finally:
            if _try_lock(lease_file):
                _stop_engine(engine_directory, socket_path.parent)


def _start_engine(dockerd: str, engine_directory: Path, socket_path: Path) -> None:
    """Start the daemon supervisor, and wait until the engine listens on `socket_path`."""
    command = [
        sys.executable,
        "-I",
        "-S",
        str(Path(__file__).with_name("daemon_supervisor.py")),
        dockerd,
        str(engine_directory),
        str(socket_path.parent),
    ]
    with open(engine_directory / "log", "a") as log:
        log.truncate(0)
        supervisor = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd="/", start_new_session=True
        )
    threading.Thread(target=supervisor.wait, daemon=True).start()
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while not is_listening(str(socket_path)):
        if supervisor.returncode is not None or time.monotonic() > deadline:
            supervisor.terminate()
            last_line = (engine_directory / "log").read_text(errors="replace").strip().rpartition("\n")[2]
            raise SandboxError(
                f"The private Docker engine did not start ({sanitize_message(last_line)})",
                fix=f"see {engine_directory / 'log'}",
            )
        time.sleep(0.01)


def _stop_engine(engine_directory: Path, runtime_directory: Path) -> None:
    """Stop the engine and wait for it, so that it does not outlive this process."""
    with open(engine_directory / "keeper", "a+") as pid_file:
        # The PID is the daemon supervisor's as long as it holds this lock.
        if not _try_lock(pid_file):
            pid_file.seek(0)
            with suppress(ValueError, ProcessLookupError):
                os.kill(int(pid_file.read()), signal.SIGTERM)
                fcntl.flock(pid_file, fcntl.LOCK_EX)
        if _try_lock(pid_file):
            remove_runtime_state(runtime_directory)  # The daemon supervisor may have been killed.
