"""The supervisor's end of the connection to the controller: JSON messages with a length prefix."""

from __future__ import annotations

import fcntl
import json
import os
import select
import signal

from . import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any


class JsonObject(dict):  # type: ignore[type-arg]
    """A JSON object whose keys are attributes, so that a seed is accessed like its schema model."""

    def __getattr__(self, name: str) -> object:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Connection:
    """Takes over the standard streams, and replaces descriptors 0 to 2 with /dev/null."""

    def __init__(self) -> None:
        # Use high descriptors, so that `echo > /proc/1/fd/1` cannot corrupt the stream.
        self.input_fd, self._output_fd, self.error_fd = (
            fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 200) for fd in (0, 1, 2)
        )
        null = os.open("/dev/null", os.O_RDWR)
        for fd in (0, 1, 2):
            os.dup2(null, fd)
        os.close(null)
        # Exit as soon as the input is closed, even while handling a request.
        signal.signal(signal.SIGIO, self._exit_on_hangup)
        fcntl.fcntl(self.input_fd, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(self.input_fd, fcntl.F_SETFL, fcntl.fcntl(self.input_fd, fcntl.F_GETFL) | os.O_ASYNC)

    def _exit_on_hangup(self, *_: object) -> None:
        # The next SIGIO can interrupt this handler, and a poll object is not reentrant, so create one per call.
        hangup = select.poll()
        hangup.register(self.input_fd, select.POLLRDHUP)
        if hangup.poll(0):
            os._exit(0)

    def get_descriptors(self) -> list[int]:
        """Return the input and output descriptors."""
        return [self.input_fd, self._output_fd]

    def _read_exactly(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            data += os.read(self.input_fd, min(size - len(data), 2**16)) or os._exit(0)
        return data

    def receive_request(self) -> Any:
        """Block until a request arrives, and return it as a `JsonObject`."""
        return json.loads(self._read_exactly(int.from_bytes(self._read_exactly(4), "big")), object_hook=JsonObject)

    def send_reply(self, reply: object) -> None:
        """Send `reply`: bytes unchanged, and any other value as JSON."""
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        view = memoryview(len(data).to_bytes(4, "big") + data)
        while view:
            view = view[os.write(self._output_fd, view) :]
