"""An HTTP client whose timeout bounds a whole exchange. httpx2's own timeout restarts with every byte received."""

import threading
import time
from functools import partial
from typing import Any, Protocol, override

import httpx2
import openai

_STREAM_EVENTS = (".connect_tcp.complete", ".start_tls.complete")


class _Read(Protocol):
    def __call__(self, max_bytes: int, timeout: float | None = None) -> bytes: ...


class DeadlineClient(openai.DefaultHttpxClient):
    """Raise `httpx2.ReadTimeout` unless the complete response arrives within `seconds` of the start of `send`."""

    def __init__(self, seconds: float, **options: Any) -> None:
        super().__init__(**options)
        self._seconds = seconds
        # A pooled connection serves many requests, but it is always read by the thread that sent the current one.
        self._thread_state = threading.local()

    @override
    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        self._thread_state.deadline = time.monotonic() + self._seconds
        request.extensions["trace"] = self._wrap_new_stream
        return super().send(request, **options)

    def _wrap_new_stream(self, event: str, info: dict[str, Any]) -> None:
        """Bound reads at the socket, so that the status line and headers are covered as well as the body."""
        if event.endswith(_STREAM_EVENTS):
            stream = info["return_value"]
            stream.read = partial(self._read_before_deadline, stream.read)

    def _read_before_deadline(self, read: _Read, max_bytes: int, timeout: float | None = None) -> bytes:
        remaining_seconds = self._thread_state.deadline - time.monotonic()
        if remaining_seconds <= 0:
            raise httpx2.ReadTimeout(f"no complete response within {self._seconds:g} s")
        return read(max_bytes, remaining_seconds)
