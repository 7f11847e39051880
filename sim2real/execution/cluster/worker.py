"""Code that runs on a cluster worker. A run's resources stay open while its controller sends heartbeats."""

import asyncio
import hashlib
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from distributed import get_worker

from sim2real.errors import SandboxError

FunctionFactory = Callable[[ExitStack], Callable[..., Any]]


class _RunState:
    """The functions and the resources that one run has created on this worker."""

    def __init__(self, heartbeat_timeout: float) -> None:
        self.worker = get_worker()
        self.heartbeat = threading.Event()
        self._lock = threading.Lock()
        self._stack = ExitStack()
        self._functions: dict[str, Callable[..., Any]] = {}
        self._is_closed = False
        threading.Thread(
            target=self._close_after_timeout, args=[heartbeat_timeout], name="sim2real-run", daemon=True
        ).start()

    def get_function(self, name: str, factory: FunctionFactory) -> Callable[..., Any]:
        """Return the function registered as `name`, which `factory` creates on first use."""
        with self._lock:
            if self._is_closed:
                raise SandboxError("A worker heard nothing from this run and closed its sandboxes: run it again.")
            if name not in self._functions:
                self._functions[name] = factory(self._stack)
            return self._functions[name]

    def close(self) -> None:
        with self._lock, self._stack:
            self._is_closed = True
            self._functions.clear()

    def _close_after_timeout(self, heartbeat_timeout: float) -> None:
        """Close the run when heartbeats stop, since a killed controller cannot request that."""
        while self.heartbeat.wait(heartbeat_timeout):
            self.heartbeat.clear()
        self.close()


_runs: dict[str, _RunState] = {}
_lock = threading.Lock()


def call_function(
    run_id: str, heartbeat_timeout: float, name: str, factory: FunctionFactory, *arguments: object
) -> Any:
    """Call the function that `factory` creates for `name` with `arguments`. If there are none, only create it."""
    with _lock:
        if run_id not in _runs:
            _runs[run_id] = _RunState(heartbeat_timeout)
    function = _runs[run_id].get_function(name, factory)
    return function(*arguments) if arguments else None


def report_progress(run_id: str, line: str) -> None:
    """Send `line` to the controller of `run_id`."""
    _runs[run_id].worker.log_event(run_id, line)


def record_heartbeat(run_id: str) -> None:
    if run_id in _runs:
        _runs[run_id].heartbeat.set()


async def close_run(run_id: str) -> None:
    if run_id in _runs:
        await asyncio.to_thread(_runs[run_id].close)  # Dask runs this on the worker's event loop.


@cache
def compute_code_fingerprint() -> str:
    """Return a digest of the code that determines a replay's result. A version number would miss other commits."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for package in ("replay", "sandboxes", "schema"):
        for path in sorted((root / package).rglob("*.py")):
            digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()
