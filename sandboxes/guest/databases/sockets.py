"""A blocking connection to a database server, with a deadline."""

from __future__ import annotations

import _socket
import time
from collections.abc import Callable

POLL_INTERVAL_SECONDS = 0.1


class QueryError(OSError):
    """The server replied with an error."""


class Deadline:
    """A time limit of `seconds`. `check_limits` is called while waiting, and raises OSError to abort."""

    def __init__(self, seconds: float, check_limits: Callable[[], None] = lambda: None) -> None:
        self._seconds, self._check_limits = seconds, check_limits
        self._end_time = time.monotonic() + seconds

    def check(self) -> None:
        """Raise OSError if the time limit or another limit is exceeded."""
        if time.monotonic() > self._end_time:
            raise TimeoutError(f"the server did not reply within {self._seconds:.0f} s")
        self._check_limits()


class ServerSocket:
    """A stream to `address`, which is the path of a Unix socket or a loopback port."""

    def __init__(self, address: str | int, deadline: Deadline) -> None:
        self._deadline, self._buffer = deadline, bytearray()
        self._socket = _socket.socket(_socket.AF_UNIX if isinstance(address, str) else _socket.AF_INET)
        self._socket.settimeout(POLL_INTERVAL_SECONDS)
        try:
            self._socket.connect(address if isinstance(address, str) else ("127.0.0.1", address))
        except OSError:
            self.close()
            raise

    def close(self) -> None:
        self._socket.close()

    def write(self, data: bytes) -> None:
        view = memoryview(data)
        while view:
            try:
                view = view[self._socket.send(view) :]
            except TimeoutError:
                self._deadline.check()

    def read(self, size: int) -> bytes:
        """Return exactly `size` bytes. Raises OSError if the stream ends first."""
        while len(self._buffer) < size:
            self._fill_buffer()
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data

    def read_line(self) -> bytes:
        """Return the next line, without its CRLF."""
        while (index := self._buffer.find(b"\r\n")) < 0:
            self._fill_buffer()
        return self.read(index + 2)[:-2]

    def _fill_buffer(self) -> None:
        try:
            data = self._socket.recv(2**16)
        except TimeoutError:
            self._deadline.check()
            return
        if not data:
            raise ConnectionResetError("the server closed the connection")
        self._buffer += data
