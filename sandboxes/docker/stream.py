"""A container's standard input and output."""

import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from docker import APIClient

_HEADER = struct.Struct(">BxxxI")
_STDERR = 2
SEND_TIMEOUT_SECONDS = 120
CLOSE_TIMEOUT_SECONDS = 2


class ContainerStream:
    """The `Transport` of a container. The engine wraps each piece of output in a header that names its stream."""

    def __init__(self, api: APIClient, container_id: str, on_close: Callable[[], None]) -> None:
        self._attached: Any = api.attach_socket(
            container_id, params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        )
        self._socket = getattr(self._attached, "_sock", self._attached)
        self._on_close = on_close
        self._buffer = bytearray()
        self._stderr_tail = b""
        self._send_lock, self._receive_lock = threading.Lock(), threading.Lock()

    def send(self, data: bytes) -> None:
        self._socket.settimeout(SEND_TIMEOUT_SECONDS)
        # If the supervisor has exited, the next read reports the cause.
        with self._send_lock, suppress(ConnectionError):
            self._socket.sendall(data)

    def receive(self, timeout: float) -> bytes:
        self._socket.settimeout(timeout)
        try:
            with self._receive_lock:
                data = self._socket.recv(2**18)
        except ConnectionError:
            data = b""
        if not data:
            raise EOFError(self._stderr_tail.decode(errors="replace").strip().rpartition("\n")[2])
        self._buffer += data
        output = bytearray()
        while len(self._buffer) >= _HEADER.size:
            stream, size = _HEADER.unpack_from(self._buffer)
            if len(self._buffer) < (end := _HEADER.size + size):
                break
            if stream == _STDERR:
                self._stderr_tail = (self._stderr_tail + self._buffer[_HEADER.size : end])[-2000:]
            else:
                output += self._buffer[_HEADER.size : end]
            del self._buffer[:end]
        return bytes(output)

    def has_ended(self) -> bool:
        """Return whether the container has exited. It discards output, so call it only when no reply is pending."""
        try:
            self.receive(0)
        except EOFError:
            return True
        except OSError:  # No data is available, as expected of a live container.
            pass
        return False

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # Wakes a thread that is waiting for a reply.
        # Wait for that thread to return, or it could block on another descriptor that reuses the number.
        # Over SSH, where there is no descriptor, only closing wakes it.
        for lock in (self._send_lock, self._receive_lock):
            if lock.acquire(timeout=CLOSE_TIMEOUT_SECONDS):
                lock.release()
        with suppress(OSError, ValueError, AttributeError):
            self._attached._response.close()
        self._socket.close()
        self._on_close()
