"""Buffers the stream between SSH and the supervisor on a VM, so that a broken connection resumes with no loss."""

from __future__ import annotations

import os
import select
import signal
import socket
import struct
from contextlib import suppress

from .connection import Connection
from .system import libc

SOCKET_ADDRESS = "\0sim2real"
RECONNECT_TIMEOUT_SECONDS = 600
"""How long to wait for the controller to reconnect before powering off."""
_RETAINED_BYTES = 8 * 2**20
"""Sent bytes kept for retransmission. It exceeds the SSH window and the pipe buffers, so older bytes have arrived."""
_POWER_OFF = 0x4321FEDC


def start_relay(connection: Connection) -> Connection:
    """Fork. The parent relays `connection` and never returns; the child returns its connection to the relay."""
    (requests, to_supervisor), (from_supervisor, replies) = os.pipe(), os.pipe()
    controller_fds = connection.get_descriptors()
    if not os.fork():
        os.setsid()
        os.dup2(requests, 0)
        os.dup2(replies, 1)
        for fd in (*controller_fds, connection.error_fd, requests, to_supervisor, from_supervisor, replies):
            os.close(fd)
        return Connection()
    try:
        for signal_number in (signal.SIGIO, signal.SIGHUP):
            signal.signal(signal_number, signal.SIG_IGN)
        os.close(requests)
        os.close(replies)
        Relay(controller_fds, to_supervisor, from_supervisor).serve()
    finally:
        os._exit(0)


class Relay:
    """Copies bytes between the controller's descriptors, which a reconnection replaces, and the supervisor's pipes."""

    def __init__(self, controller_fds: list[int], to_supervisor: int, from_supervisor: int) -> None:
        self._controller_fds: list[int] = []
        """Input, output, and the socket of the client that passed them. Empty while disconnected."""
        self._to_supervisor, self._from_supervisor = open(to_supervisor, "wb"), from_supervisor  # noqa: SIM115
        self._replies = bytearray()
        self._received_bytes = self._discarded_bytes = self._sent_bytes = 0
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(SOCKET_ADDRESS)
        self._listener.listen()
        self._replace_controller_fds(controller_fds)

    def serve(self) -> None:
        """Relay bytes in both directions until the supervisor exits."""
        listener = self._listener.fileno()
        while True:
            pending_writers = self._controller_fds[1:2] if self._sent_bytes < len(self._replies) else []
            # Flush the supervisor's replies before reading its end of file.
            sources = [listener, *self._controller_fds[:1]]
            if not pending_writers:
                sources.append(self._from_supervisor)
            readable, writable, _ = select.select(
                sources, pending_writers, [], None if self._controller_fds else RECONNECT_TIMEOUT_SECONDS
            )
            if listener in readable:
                self._accept_reconnection()
            elif self._from_supervisor in readable:
                if not (data := os.read(self._from_supervisor, 2**16)):
                    return
                self._replies += data
            elif readable or writable:
                try:
                    if writable:
                        self._forward_replies()
                    else:
                        self._forward_requests()
                except BlockingIOError:
                    pass
                except (OSError, EOFError):
                    self._replace_controller_fds([])
            else:
                libc.reboot(_POWER_OFF)  # It needs no file, and the instance terminates when it shuts down.

    def _forward_replies(self) -> None:
        self._sent_bytes += os.write(
            self._controller_fds[1], self._replies[self._sent_bytes : self._sent_bytes + 2**16]
        )
        if (excess_bytes := self._sent_bytes - _RETAINED_BYTES) > 0:
            del self._replies[:excess_bytes]
            self._discarded_bytes += excess_bytes
            self._sent_bytes -= excess_bytes

    def _forward_requests(self) -> None:
        if not (data := os.read(self._controller_fds[0], 2**16)):
            raise EOFError
        self._received_bytes += len(data)
        self._to_supervisor.write(data)
        self._to_supervisor.flush()

    def _accept_reconnection(self) -> None:
        """Accept new descriptors from a root client.

        Each side sends its received byte count, and the other resumes there.
        """
        with suppress(OSError, ValueError), self._listener.accept()[0] as client:
            if struct.unpack("3i", client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[1] == 0:
                acknowledged_bytes, fds, _, _ = socket.recv_fds(client, 32, 2)
                self._sent_bytes = int(acknowledged_bytes) - self._discarded_bytes
                self._replace_controller_fds([*fds, client.detach()])
                os.write(fds[1], self._received_bytes.to_bytes(8, "big"))

    def _replace_controller_fds(self, controller_fds: list[int]) -> None:
        for fd in self._controller_fds:
            os.close(fd)
        self._controller_fds = controller_fds
        for fd in controller_fds[:2]:
            os.set_blocking(fd, False)
