"""The ordered parallel map that implements `--jobs`."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from contextlib import suppress
from queue import SimpleQueue

from sim2real.concurrency import DaemonThreadExecutor
from sim2real.errors import SandboxError

MAX_BUFFERED_RESULTS = 256
"""No new call starts while this many finished results are queued behind a slow call."""
MAX_BUFFERED_BYTES = 32 * 2**20
"""The same limit on the total `size` of those results."""
MAX_ATTEMPTS = 4


class WorkerLost(BaseException):
    """The cluster worker that a job was using has died, so the job must restart.

    It is not an `Exception`, so that no handler records it as the job's result.
    """


def get_default_job_count() -> int:
    """Return the number of usable cores, up to 8 to limit the memory that sandboxes use."""
    core_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(core_count, 8)


def _retry_on_worker_loss[Item, Value](function: Callable[[Item], Value], item: Item) -> Value:
    for _ in range(MAX_ATTEMPTS):
        with suppress(WorkerLost):
            return function(item)
    raise SandboxError(f"One job lost its worker {MAX_ATTEMPTS} times: see the workers' logs, and check their memory.")


def parallel_map[Item, Value](
    function: Callable[[Item], Value],
    items: Iterable[Item],
    jobs: int,
    *,
    on_done: Callable[[Item, Value], object] | None = None,
    executor: Executor | None = None,
    size: Callable[[Value], int] = lambda value: 0,
) -> Generator[Value]:
    """Yield `function(item)` for each item, in order, with at most `jobs` calls running.

    `items` is read only as needed. `on_done` is called in the caller's thread as soon as a call returns, in any order:
    save results and count progress there. If a call raises, no more start; those running finish and are yielded, and
    then the first error is raised. Ctrl-C returns at once and abandons the running calls, so close what they use.
    `size` returns the approximate size of a value in bytes.
    """
    if jobs < 1:
        raise ValueError("jobs must be at least 1")
    executor = executor or DaemonThreadExecutor()
    item_iterator = iter(items)
    unyielded: deque[Future[Value]] = deque()
    running: dict[Future[Value], Item] = {}
    finished: SimpleQueue[Future[Value]] = SimpleQueue()
    first_error: BaseException | None = None
    buffered_bytes = 0
    try:
        while True:
            while (
                not first_error
                and len(running) < jobs
                and len(unyielded) < jobs + MAX_BUFFERED_RESULTS
                and buffered_bytes < MAX_BUFFERED_BYTES
            ):
                try:
                    item = next(item_iterator)
                except StopIteration:
                    break
                future = executor.submit(_retry_on_worker_loss, function, item)
                running[future] = item
                unyielded.append(future)
                future.add_done_callback(finished.put)
            if not unyielded:
                break
            if unyielded[0] in running or not finished.empty():
                future = finished.get()
                item = running.pop(future)
                if error := future.exception():
                    first_error = first_error or error
                    continue
                buffered_bytes += size(future.result())
                if on_done:
                    on_done(item, future.result())
            elif not (future := unyielded.popleft()).exception():
                buffered_bytes -= size(future.result())
                yield future.result()
    finally:
        for future in running:
            future.cancel()
    if first_error:
        raise first_error
