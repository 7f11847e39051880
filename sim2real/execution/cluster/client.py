"""The controller's connection to a Dask cluster."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from distributed import Client, KilledWorker
from distributed.comm.core import CommClosedError

from sim2real.errors import InputError, SandboxError
from sim2real.execution.backends import resolve_step_timeout
from sim2real.execution.cluster import worker
from sim2real.execution.cluster.sandboxes import ClusterBackend
from sim2real.execution.cluster.worker import compute_code_fingerprint
from sim2real.execution.parallel import WorkerLost
from sim2real.execution.task import ReplayTask, TrajectoryJudge
from sim2real.sandboxes.base import Backend, Limits, Progress
from sim2real.sandboxes.channel import sanitize_message

CONNECT_TIMEOUT_SECONDS = 10.0
WORKER_TIMEOUT_SECONDS = 60.0
"""How long to wait while the cluster has no worker."""
HEARTBEAT_TIMEOUT_SECONDS = 60.0
"""How long a worker keeps a run's sandboxes without a heartbeat from its controller."""
_POLL_INTERVAL_SECONDS = 1.0


class Cluster:
    """Runs functions on the workers of the scheduler at `address`, and reports their output to `progress`."""

    def __init__(self, address: str, progress: Progress) -> None:
        self._address, self._run_id = sanitize_message(address), f"sim2real-{secrets.token_hex(8)}"
        self._closed = threading.Event()
        self._verified_workers: set[str] = set()
        if not address.strip():  # Dask would start a cluster of its own.
            raise InputError("--cluster needs a scheduler's address: give tcp://HOST:PORT")
        try:
            self._client: Any = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{self._address} is no scheduler's address ({sanitize_message(error)}): give tcp://HOST:PORT"
            ) from error
        except (OSError, RuntimeError) as error:
            raise SandboxError(
                f"No Dask scheduler answers at {self._address}: start `dask scheduler` there."
            ) from error
        self.progress: Progress = partial(worker.report_progress, self._run_id)
        """A progress callback for code on a worker. It forwards each line to the local `progress`."""
        try:
            self._client.subscribe_topic(self._run_id, lambda event: progress(sanitize_message(event[1])))
            self.thread_count = sum(self.wait_for_workers().values())
            """How many calls the workers run at once."""
        except BaseException:
            self._client.close()
            raise
        threading.Thread(target=self._send_heartbeats, name="sim2real-cluster", daemon=True).start()

    def distribute_task(self, task: ReplayTask) -> ReplayTask:
        """Return `task` with each trajectory judged entirely on a worker. It is retried if that worker is lost."""

        def prepare(_: ExitStack) -> TrajectoryJudge:
            judge = self.register_function(task.prepare)
            # As on one machine, a wrong --sandbox or --image stops the batch rather than failing each record.
            with suppress(WorkerLost):
                judge()
            return judge

        return replace(task, prepare=prepare)

    def create_backend(
        self, name: str = "docker", *, image: str | None = None, step_timeout: float | None = None
    ) -> Backend:
        """Return a backend whose sandboxes are on the workers, for jobs that stay local because they call a model."""
        return ClusterBackend(self, name, image, Limits(seconds=resolve_step_timeout(name, step_timeout)))

    def register_function(self, prepare: worker.FunctionFactory) -> Callable[..., Any]:
        """Return a proxy for the function that `prepare` creates once on each worker.

        The proxy's keyword argument `address` selects the worker. By default any worker is used.
        """
        return partial(self._call_function, secrets.token_hex(8), prepare)

    def wait_for_workers(self) -> dict[str, int]:
        """Wait for at least one worker, verify the code of each, and return their thread counts by address."""
        deadline = time.monotonic() + WORKER_TIMEOUT_SECONDS
        with self._translate_connection_errors():
            while not (thread_counts := self._client.nthreads()):
                if time.monotonic() > deadline:
                    raise SandboxError(f"The cluster has no workers: start `dask worker {self._address}`.")
                time.sleep(0.1)
            if new_workers := sorted(thread_counts.keys() - self._verified_workers):
                self._verify_workers(new_workers)
        return dict(thread_counts)

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            with suppress(SandboxError), self._translate_connection_errors():  # Else they time out.
                self._client.run(worker.close_run, self._run_id, on_error="ignore")
            self._client.close()

    def _verify_workers(self, addresses: list[str]) -> None:
        for address, worker_fingerprint in self._client.run(
            worker.compute_code_fingerprint, workers=addresses, on_error="return"
        ).items():
            if isinstance(worker_fingerprint, OSError):
                continue  # The worker has just exited.
            if worker_fingerprint != compute_code_fingerprint():
                raise SandboxError(
                    f"The worker {sanitize_message(address)} lacks this version of sim2real: install it there."
                )
            self._verified_workers.add(address)

    def _call_function(
        self, name: str, prepare: worker.FunctionFactory, *arguments: object, address: str | None = None
    ) -> Any:
        # As one callable, so that Dask does not search the arguments for tasks.
        job = partial(worker.call_function, self._run_id, HEARTBEAT_TIMEOUT_SECONDS, name, prepare, *arguments)
        with self._translate_connection_errors():
            key = f"sim2real-{secrets.token_hex(16)}"
            # Only verified workers may run it. If all of them exit, the job restarts on their replacements.
            allowed_workers = [address] if address else list(self.wait_for_workers())
            future = self._client.submit(job, key=key, pure=False, workers=allowed_workers)
            try:
                while True:
                    with suppress(TimeoutError):
                        return future.result(_POLL_INTERVAL_SECONDS)
                    if future.status == "error":  # The job's own TimeoutError.
                        return future.result()
                    if self.wait_for_workers().keys().isdisjoint(allowed_workers):
                        raise WorkerLost
            except KilledWorker:
                raise WorkerLost from None
            finally:
                future.release()

    def _send_heartbeats(self) -> None:
        while not self._closed.wait(HEARTBEAT_TIMEOUT_SECONDS / 6):
            with suppress(SandboxError), self._translate_connection_errors():
                self._client.run(worker.record_heartbeat, self._run_id, on_error="ignore")

    @contextmanager
    def _translate_connection_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, CancelledError | CommClosedError) or self._client.status != "running":
                raise SandboxError(
                    f"Lost the scheduler at {self._address}: run it again, with --out to resume."
                ) from error
            raise
