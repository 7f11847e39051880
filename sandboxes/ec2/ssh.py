"""SSH connections with a pinned host key."""

import io
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import paramiko

from sim2real.sandboxes.ec2.user_data import KeyPair

CONNECT_TIMEOUT_SECONDS = 30.0
SSH_ERRORS = (OSError, EOFError, paramiko.SSHException)


@dataclass(frozen=True)
class SshEndpoint:
    host: str
    port: int
    host_key: KeyPair
    login: KeyPair

    def start_command(self, command: str) -> paramiko.Channel:
        """Start a command as root, on a connection of its own. Nothing is sent until the host key has matched."""
        transport = paramiko.Transport(_open_socket(self.host, self.port))
        transport.set_log_channel(_configure_logger())
        transport.banner_timeout = transport.auth_timeout = CONNECT_TIMEOUT_SECONDS
        try:
            with _close_on_timeout(transport):
                transport.connect(
                    hostkey=_load_private_key(self.host_key), username="root", pkey=_load_private_key(self.login)
                )
                channel = transport.open_session()
                channel.exec_command(command)
        except BaseException:
            transport.close()
            raise
        transport.set_keepalive(30)
        return channel


def close_connection(channel: paramiko.Channel) -> None:
    channel.get_transport().close()


def _open_socket(host: str, port: int) -> socket.socket:
    connection = socket.create_connection((host, port), min(CONNECT_TIMEOUT_SECONDS, 10))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def _load_private_key(pair: KeyPair) -> paramiko.PKey:
    return paramiko.Ed25519Key.from_private_key(io.StringIO(pair.private))


def _configure_logger() -> str:
    """Return the name of a logger with a null handler.

    Otherwise paramiko prints a traceback for each failed attempt.
    """
    if not (logger := logging.getLogger(__name__)).handlers:
        logger.addHandler(logging.NullHandler())
    return __name__


@contextmanager
def _close_on_timeout(transport: paramiko.Transport) -> Iterator[None]:
    """Close `transport` if the block takes too long, since some of paramiko's waits have no timeout."""
    timer = threading.Timer(2 * CONNECT_TIMEOUT_SECONDS, transport.close)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
