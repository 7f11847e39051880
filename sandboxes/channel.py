"""The controller's end of the connection to a supervisor, over any byte stream."""

import hashlib
import json
import threading
import time
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from sim2real.errors import SandboxError

MAX_FRAME_BYTES = 128 * 2**20
START_TIMEOUT_SECONDS = 120.0

# Reads one frame and executes it, so that nothing has to be installed on the machine.
_LOADER = """import os
def r(n):
 b=bytearray()
 while len(b)<n:b+=os.read(0,min(n-len(b),65536))or os._exit(1)
 return bytes(b)
exec(r(int.from_bytes(r(4),"big")))"""
SUPERVISOR_COMMAND = ["python3", "-I", "-S", "-B", "-X", "utf8", "-c", _LOADER]


class Transport(Protocol):
    """The standard input and output of `SUPERVISOR_COMMAND`, running as root on a disposable machine."""

    def send(self, data: bytes) -> None:
        """Write all of `data`. Raises OSError if the stream is broken."""

    def receive(self, timeout: float) -> bytes:
        """Return the available output.

        Raises EOFError with any error text at the end of the stream, and TimeoutError after `timeout` seconds.
        """

    def close(self) -> None:
        """End the stream and destroy the machine."""


@cache
def read_guest_sources() -> dict[str, str]:
    """Return the text of each source file of the guest package, by relative path."""
    root = Path(__file__).parent / "guest"
    paths = sorted([*root.rglob("*.py"), *root.rglob("*.sh")])
    return {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in paths}


@cache
def hash_guest_sources() -> str:
    """Return the SHA-256 of the guest's sources, which identifies the snapshots that they can load."""
    return hashlib.sha256(json.dumps(read_guest_sources()).encode()).hexdigest()


def _encode_frame(data: bytes) -> bytes:
    return len(data).to_bytes(4, "big") + data


class Channel:
    """Exchanges JSON messages with a supervisor. Every reply is untrusted data."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._buffer = bytearray()
        self._send_lock = threading.Lock()

    def boot(
        self, settings: dict[str, Any], snapshot: bytes, timeout: float = START_TIMEOUT_SECONDS
    ) -> tuple[dict[str, Any], bytes]:
        """Start the supervisor with `settings`. Return its first reply, sent after it verifies containment, and a
        snapshot.

        A snapshot has the compiled supervisor and the state of every file in the image. Passing the `snapshot` from an
        earlier start of the same image saves a second. Only a machine that has run no command creates one, and only
        sandboxes parse it.
        """
        sources = read_guest_sources()
        frames = [sources["boot.py"].encode(), snapshot, b"" if snapshot else json.dumps(sources).encode()]
        self._send_bytes(b"".join(map(_encode_frame, frames)))
        greeting = self.call_supervisor({"do": "start", "snapshot": not snapshot, **settings}, timeout)
        return greeting, snapshot or self._receive_frame(timeout)

    def send_request(self, request: dict[str, Any]) -> None:
        """Send `request` without waiting for a reply. Another thread may be waiting for one."""
        with self._send_lock:
            self._send_bytes(_encode_frame(json.dumps(request).encode()))

    def call_supervisor(self, request: dict[str, Any], timeout: float) -> dict[str, Any]:
        """Send `request` and return the reply.

        Raises SandboxError if it is an error, malformed, or later than `timeout`.
        """
        self.send_request(request)
        try:
            reply = json.loads(self._receive_frame(timeout))
        except ValueError, RecursionError:
            reply = None
        if not isinstance(reply, dict):
            raise SandboxError("The sandbox sent a malformed reply.")
        if "error" in reply:
            fix = sanitize_message(reply["fix"]) if "fix" in reply else None
            raise SandboxError(sanitize_message(reply["error"]), fix=fix)
        return reply

    def close(self) -> None:
        self._transport.close()

    def _send_bytes(self, data: bytes) -> None:
        try:
            self._transport.send(data)
        except OSError as error:
            raise _create_stopped_error(error) from error

    def _receive_frame(self, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        try:
            size = int.from_bytes(self._read_exactly(4, deadline), "big")
            if size > MAX_FRAME_BYTES:
                raise SandboxError("The sandbox sent a malformed reply.")
            return self._read_exactly(size, deadline)
        except TimeoutError as error:
            raise SandboxError(f"The sandbox did not answer within {timeout:.0f} s.") from error
        except (EOFError, OSError) as error:
            raise _create_stopped_error(error) from error

    def _read_exactly(self, size: int, deadline: float) -> bytes:
        while len(self._buffer) < size:
            if (remaining_seconds := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self._buffer += self._transport.receive(remaining_seconds)
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data


def _create_stopped_error(error: Exception) -> SandboxError:
    reason = sanitize_message(error) or "it or its engine was killed"
    return SandboxError(f"The sandbox stopped unexpectedly ({reason})", fix="run it again, or see `sim2real doctor`")


def sanitize_message(text: object) -> str:
    """Return untrusted `text` as one line of at most 400 printable characters."""
    return " ".join("".join(character if character.isprintable() else " " for character in str(text)[:2000]).split())[
        :400
    ]
