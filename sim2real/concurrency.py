"""Daemon threads, and event loops on which synchronous code waits for a plug-in's coroutines."""

import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from typing import Any
lazy import asyncio


class DaemonThreadExecutor(Executor):
    """Runs each call in a daemon thread. Python joins a ThreadPoolExecutor at exit, so a hung call would block it."""

    def submit[Value](self, fn: Callable[..., Value], /, *args: Any, **kwargs: Any) -> Future[Value]:
        future: Future[Value] = Future()
        future.set_running_or_notify_cancel()

        def run_call() -> None:
            try:
                future.set_result(fn(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run_call, name="sim2real-job", daemon=True).start()
        return future


class BackgroundEventLoop:
    """An asyncio loop in a daemon thread, started on first use.

    It is never closed, because an async client that episodes share is bound to the first loop that uses it.
    """

    def __init__(self, thread_name: str) -> None:
        self._thread_name = thread_name
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def resolve_value(self, value: object) -> object:
        """Return `value`, or its result if it is awaitable. The calling thread may have a running loop of its own."""
        while inspect.isawaitable(value):
            value = asyncio.run_coroutine_threadsafe(_await_value(value), self._get_loop()).result()
        return value

    def _get_loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_run_loop, args=[self._loop], name=self._thread_name, daemon=True).start()
            return self._loop


async def _await_value(awaitable: Awaitable[object]) -> object:
    return await awaitable


def _run_loop(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # asyncio stops the loop if a task raises one of these. The task's caller receives it after the restart.
        with suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()
