"""The supervisor's event loop."""

from __future__ import annotations

import os
import select
import signal
from collections.abc import Callable
from contextlib import suppress


class EventLoop:
    """Runs callbacks when a file descriptor is readable or a child process exits."""

    def __init__(self) -> None:
        self._epoll = select.epoll()
        self._callbacks: dict[int, Callable[[], object]] = {}
        self.exit_callbacks: list[Callable[[int, int], None]] = []
        """Each is called with the PID and the wait status of every child that exits."""
        self._wakeup_reader, wakeup_writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wakeup_writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.add_reader(self._wakeup_reader, self.reap_children)

    def add_reader(self, fd: int, callback: Callable[[], object]) -> None:
        """Call `callback` whenever `fd` is readable."""
        self._callbacks[fd] = callback
        self._epoll.register(fd, select.EPOLLIN)

    def remove_reader(self, fd: int) -> None:
        del self._callbacks[fd]
        self._epoll.unregister(fd)

    def run_once(self, timeout: float) -> None:
        """Wait up to `timeout` seconds (-1 for no limit) for events, and run their callbacks."""
        for fd, _ in self._epoll.poll(timeout):
            if callback := self._callbacks.get(fd):
                callback()

    def reap_children(self) -> None:
        """Reap every child that has exited, and call `exit_callbacks` for it."""
        with suppress(BlockingIOError):
            os.read(self._wakeup_reader, 4096)
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if not pid:
                return
            for callback in self.exit_callbacks:
                callback(pid, status)
