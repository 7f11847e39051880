"""A backend whose sandboxes are on a cluster's workers."""

import secrets
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from typing import Any

from distributed import secede

from sim2real.errors import SandboxError
from sim2real.execution.parallel import WorkerLost
from sim2real.sandboxes import open_backend
from sim2real.sandboxes.base import Backend, Execution, Guarantees, Inspection, Limits, Progress, Sandbox, Seeded
from sim2real.schema.seed import Seed
lazy from sim2real.execution.cluster.client import Cluster


class _UnknownSandboxError(Exception):
    """The worker has been replaced by another at the same address."""


class _SandboxServer:
    """Runs on a worker. Owns its backend and open sandboxes, and dispatches method calls to them."""

    def __init__(self, name: str, image: str | None, limits: Limits, progress: Progress, stack: ExitStack) -> None:
        self._backend = stack.enter_context(open_backend(name, image=image, limits=limits, progress=progress))
        self._sandboxes: dict[str, Sandbox] = {}

    def __call__(self, sandbox_id: str, method: str, arguments: dict[str, Any]) -> Any:
        secede()  # Free the worker's thread: a call that waits for a sandbox must not block the call that closes one.
        if method == "guarantees":
            return self._backend.guarantees
        if method == "start":
            self._sandboxes[sandbox_id] = self._backend.start()
            return self._sandboxes[sandbox_id].info
        if not (
            sandbox := self._sandboxes.pop(sandbox_id, None) if method == "close" else self._sandboxes.get(sandbox_id)
        ):
            raise _UnknownSandboxError
        return getattr(sandbox, method)(**arguments)


class ClusterBackend(Backend):
    """Starts each sandbox on the least loaded worker. Use it inside `parallel_map`, which handles `WorkerLost`."""

    def __init__(self, cluster: Cluster, name: str, image: str | None, limits: Limits) -> None:
        self.limits = limits
        self._cluster = cluster
        self._call_server = cluster.register_function(partial(_SandboxServer, name, image, limits, cluster.progress))
        self._sandbox_counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    @cached_property
    def guarantees(self) -> Guarantees:  # type: ignore[override]
        guarantees: Guarantees = self._call_server("", "guarantees", {})
        return guarantees

    def start(self) -> Sandbox:
        workers = self._cluster.wait_for_workers()
        with self._lock:
            address = min(workers, key=lambda worker: self._sandbox_counts[worker] / workers[worker])
            self._sandbox_counts[address] += 1
        release = partial(self._release, address)
        try:
            return _RemoteSandbox(partial(self._call_server, secrets.token_hex(8), address=address), release)
        except BaseException:
            release()
            raise

    def close(self) -> None:
        self._cluster.close()

    def _release(self, address: str) -> None:
        with self._lock:
            self._sandbox_counts[address] -= 1


class _RemoteSandbox(Sandbox):
    """A proxy for a sandbox on a worker."""

    def __init__(self, call_server: Callable[[str, dict[str, Any]], Any], release: Callable[[], None]) -> None:
        self._call_server, self._release = call_server, release
        self._is_closed = False
        self.info = self._call_method("start")

    def seed(self, seed: Seed) -> Seeded:
        seeded: Seeded = self._call_method("seed", seed=seed)
        return seeded

    def run(self, command: str, *, timeout: float | None = None, stdin: str = "") -> Execution:
        execution: Execution = self._call_method("run", command=command, timeout=timeout, stdin=stdin)
        return execution

    def probe(self, command: str, *, timeout: float | None = None) -> Execution:
        execution: Execution = self._call_method("probe", command=command, timeout=timeout)
        return execution

    def keep_tools(self) -> None:
        self._call_method("keep_tools")

    def inspect(self, command: str, *, timeout: float | None = None) -> Inspection:
        inspection: Inspection = self._call_method("inspect", command=command, timeout=timeout)
        return inspection

    def interrupt(self) -> None:
        with suppress(WorkerLost, SandboxError):
            self._call_method("interrupt")

    def close(self) -> None:
        if not self._is_closed:
            with suppress(WorkerLost, SandboxError):  # A sandbox ends with its worker.
                self._call_method("close")
            self._is_closed = True
            self._release()

    def _call_method(self, method: str, **arguments: object) -> Any:
        if self._is_closed:
            raise SandboxError("This sandbox is closed: start another.")
        try:
            return self._call_server(method, arguments)
        except _UnknownSandboxError:
            raise WorkerLost from None
