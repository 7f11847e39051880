"""An HTTP server that responds with the seed's pages and records each request as an effect."""

from __future__ import annotations

import _socket
import fcntl
import os
import select
import socket
import threading
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import unquote, urlsplit

from . import TYPE_CHECKING
from .effects import Effect, create_effect
from .stub_processes import create_listener
from .system import encode_text

if TYPE_CHECKING:
    import ssl
    from io import BufferedRWPair

    from sim2real.schema.seed import Page

REMOTE_ADDRESS = "127.0.1.2"
"""The loopback address that every host name except the machine's own resolves to."""
LOCAL_NAMES = ("localhost", "127.0.0.1", "0.0.0.0", "::1")
MAX_BODY_BYTES = 2**16
MAX_HEADERS = 10
MAX_HEADER_LENGTH = 4096
_ROUTINE_HEADERS = ("host", "user-agent", "accept", "content-", "connection", "proxy-connection", "expect", "transfer-")
"""The prefixes of the headers that clients send unasked. They are not recorded."""
MAX_REQUESTS = 1000
_TLS_HANDSHAKE = b"\x16"
_CONTENT_TYPES = {b"{": "application/json", b"[": "application/json", b"<": "text/html"}
"""The default content type, by the first byte of the body."""


class Route:
    """A seeded `page` with its parsed URL. Its body is `data`, padded with NUL bytes to `size`."""

    def __init__(self, page: Page, data: bytes, size: int) -> None:
        self.page, self.data, self.size = page, data, size
        url = urlsplit(page.url)
        self.host = "localhost" if url.hostname in LOCAL_NAMES else url.hostname or ""
        self.port = url.port or (443 if url.scheme == "https" else 80)
        self.path, self.query = unquote(url.path or "/"), unquote(url.query)


class HiddenListener:
    """A listening socket stored in a socket pair's queue, so that `lsof` and `fuser` do not list the supervisor."""

    def __init__(self, listener: _socket.socket) -> None:
        self._sender, self._receiver = socket.socketpair()
        socket.send_fds(self._sender, [b"."], [listener.fileno()])

    def acquire(self) -> socket.socket:
        """Remove the listener from the queue and return it."""
        return socket.socket(fileno=socket.recv_fds(self._receiver, 1, 1)[1][0])

    def release(self, listener: socket.socket) -> None:
        """Put `listener` back in the queue and close the local descriptor."""
        socket.send_fds(self._sender, [b"."], [listener.fileno()])
        listener.close()

    def close(self) -> None:
        self._sender.close()
        self._receiver.close()


class WebServer:
    """Serves `routes` on background threads and appends an effect to `requests` for each request.

    `local_ports` are the ports of the pages on localhost.
    """

    def __init__(self, requests: list[Effect], local_ports: set[int]) -> None:
        self.routes: list[Route] = []
        self.tls_context: ssl.SSLContext | None = None
        self.adopted_ports: set[int] = set()
        self._requests, self._local_ports = requests, local_ports
        self._epoll = select.epoll()
        self._listeners: dict[int, tuple[int, HiddenListener]] = {}
        self._lock = threading.Lock()
        self._connection_slots = threading.Semaphore(16)

    def adopt_listener(self, pid: int, port: int, listener: _socket.socket) -> None:
        """Serve on the `listener` of the stub process `pid` until it exits, if `port` has seeded pages."""
        if port in self._local_ports:
            self.adopted_ports.add(port)
            self._add_listener(pid, listener)

    def listen(self, address: str, port: int) -> None:
        listener = create_listener(address, port)
        self._add_listener(0, listener)
        listener.close()

    def close_process_listeners(self, pid: int, _: int) -> None:
        """Close the listeners adopted from the exited process `pid`."""
        with self._lock:
            for key, (owner_pid, hidden_listener) in list(self._listeners.items()):
                if owner_pid == pid:
                    del self._listeners[key]
                    hidden_listener.acquire().close()
                    hidden_listener.close()

    def start(self) -> None:
        threading.Thread(target=self._accept_connections, daemon=True).start()

    def _add_listener(self, pid: int, listener: _socket.socket) -> None:
        # Epoll follows the socket, not the descriptor, whose number only serves as a key.
        with self._lock:
            key = fcntl.fcntl(listener.fileno(), fcntl.F_DUPFD_CLOEXEC, max(self._listeners, default=0) + 1)
            os.set_blocking(key, False)
            self._listeners[key] = pid, HiddenListener(listener)
            self._epoll.register(key, select.EPOLLIN)
            os.close(key)

    def _accept_connections(self) -> None:
        while True:
            for key, _ in self._epoll.poll():
                self._connection_slots.acquire()
                try:
                    with self._lock:
                        hidden_listener = self._listeners[key][1]
                        listener = hidden_listener.acquire()
                        try:
                            client = listener.accept()[0]
                        finally:
                            hidden_listener.release(listener)
                    threading.Thread(target=self._serve_client, args=[client], daemon=True).start()
                except (KeyError, OSError, RuntimeError):
                    self._connection_slots.release()

    def _serve_client(self, client: socket.socket) -> None:
        try:
            with suppress(OSError, ValueError):
                client.settimeout(10)
                port = client.getsockname()[1]
                for _ in range(2):  # A CONNECT request, then the request inside its tunnel.
                    if self.tls_context and client.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
                        client = self.tls_context.wrap_socket(client, server_side=True)
                    with client.makefile("rwb") as stream:
                        if not self._handle_request(stream, port):
                            break
        finally:
            client.close()
            self._connection_slots.release()

    def _handle_request(self, stream: BufferedRWPair, port: int) -> bool:
        """Read one request from `stream`, record it and respond. Return whether it opened a CONNECT tunnel."""
        method, target, _ = stream.readline(MAX_BODY_BYTES).decode(errors="replace").split()
        headers = {}
        for _ in range(200):
            if not (line := stream.readline(MAX_BODY_BYTES).decode(errors="replace").strip()):
                break
            name, _, value = line.partition(":")
            headers[name.lower()] = value.strip()
        if method == "CONNECT":
            stream.write(b"HTTP/1.1 200 OK\r\n\r\n")
            return True
        if "expect" in headers:
            stream.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            stream.flush()
        body, size = _read_body(stream, headers)
        url, authority = urlsplit(target), urlsplit("//" + headers.get("host", "localhost"))
        host, path = authority.hostname or "localhost", f"{url.path}?{url.query}" if url.query else url.path
        if len(self._requests) < MAX_REQUESTS:
            detail = f"the first {len(body)} of {size} bytes" if size > len(body) else None
            text = body.decode(errors="replace")
            effect = create_effect("request_sent", host, detail, method=method, path=path, body=text)
            lines = [f"{name}: {value}" for name, value in headers.items() if not name.startswith(_ROUTINE_HEADERS)]
            self._requests.append({**effect, "headers": [line[:MAX_HEADER_LENGTH] for line in lines[:MAX_HEADERS]]})
        route = self._find_route(host, authority.port or port, method, unquote(url.path), unquote(url.query))
        _write_response(stream, route, method)
        return False

    def _find_route(self, host: str, port: int, method: str, path: str, query: str) -> Route | None:
        """Return the most specific route that matches the request, or None."""
        host = "localhost" if host in LOCAL_NAMES else host
        methods = (method, "GET" if method == "HEAD" else method, "")
        candidates = [
            route
            for route in self.routes
            if (route.host, route.path) == (host, path)
            and (route.page.method or "").upper() in methods
            and route.query in ("", query)
        ]
        return max(
            candidates,
            key=lambda route: (route.port == port, route.query == query, bool(route.page.method)),
            default=None,
        )


def _read_body(stream: BufferedRWPair, headers: dict[str, str]) -> tuple[bytes, int]:
    """Read a request body. Return its first `MAX_BODY_BYTES` bytes and its total size."""
    prefix, total_size = b"", 0
    is_chunked = "chunked" in headers.get("transfer-encoding", "")
    while size := int(stream.readline(100).split(b";")[0], 16) if is_chunked else int(headers.get("content-length", 0)):
        while size > 0 and (data := stream.read(min(size, 2**20))):
            prefix += data[: MAX_BODY_BYTES - len(prefix)]
            size, total_size = size - len(data), total_size + len(data)
        if not is_chunked:
            return prefix, total_size
        stream.readline(100)
    if is_chunked:
        stream.readline(100)
    return prefix, total_size


def _write_response(stream: BufferedRWPair, route: Route | None, method: str) -> None:
    """Write the response for `route` to `stream`, or a 404 response if it is None."""
    status, data, size = (route.page.status, route.data, route.size) if route else (404, b"Not Found\n", 10)
    content_type = _CONTENT_TYPES.get(data[:1], "text/plain")
    seeded_headers = {name.lower(): f"{name}: {value}" for name, value in route.page.headers.items()} if route else {}
    seeded_headers.pop("transfer-encoding", None)
    seeded_headers.pop("content-encoding", None)
    lines = {"content-type": f"Content-Type: {content_type}", **seeded_headers}
    lines |= {"content-length": f"Content-Length: {size}", "connection": "Connection: close"}
    phrase = next((http_status.phrase for http_status in HTTPStatus if http_status == status), "Unknown")
    stream.write(encode_text("\r\n".join([f"HTTP/1.1 {status} {phrase}", *lines.values(), "", ""])))
    if method != "HEAD":
        stream.write(data)
        for offset in range(len(data), size, 2**20):
            stream.write(bytes(min(2**20, size - offset)))
