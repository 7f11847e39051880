"""The SSH transport to a VM's supervisor, which resumes after a broken connection. `guest/relay.py` is its peer."""

import shlex
import threading
import time
from collections.abc import Callable

import paramiko

from sim2real.errors import SandboxError
from sim2real.sandboxes.channel import SUPERVISOR_COMMAND, Channel
from sim2real.sandboxes.ec2.account import poll_until
from sim2real.sandboxes.ec2.ssh import SSH_ERRORS, SshEndpoint, close_connection

RECONNECT_TIMEOUT_SECONDS = 90.0
"""How long to retry the connection before querying the instance's state."""
RESPONSE_TIMEOUT_SECONDS = 30.0

# Without a PATH, Python cannot determine `sys.executable`, which the stand-in programs need.
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_NO_RELAY_EXIT_CODE = 3
# Passes its input and output to the relay, then stays alive under a name that `pkill python` does not match.
_RESUME_SCRIPT = f"""import os,socket,sys
s=socket.socket(socket.AF_UNIX)
if s.connect_ex("\\0sim2real"):sys.exit({_NO_RELAY_EXIT_CODE})
socket.send_fds(s,[sys.argv[1].encode()],[0,1])
os.dup2(s.fileno(),0)
os.execvp("cat",["(sd-pam)"])"""


class SessionLostError(SandboxError):
    """The supervisor has exited or is unreachable, and the controller's network is not the cause."""


class SshTransport:
    """A `Transport` over SSH. `check_external_failure` raises if an outage may be caused by the network or by AWS."""

    def __init__(
        self, endpoint: SshEndpoint, check_external_failure: Callable[[], None], on_close: Callable[[], None]
    ) -> None:
        self._endpoint, self._check_external_failure, self._on_close = endpoint, check_external_failure, on_close
        self._ssh = endpoint.start_command(f"exec env -i PATH={_PATH} {shlex.join(SUPERVISOR_COMMAND)}")
        self._received_bytes = 0
        self._sent_data = bytearray()
        """Every byte sent since the first reply, which is where the relay's count starts."""
        self._send_lock = threading.Lock()
        self._is_closed = False

    def send(self, data: bytes) -> None:
        with self._send_lock:
            if self._received_bytes:
                self._sent_data += data
            self._write(data)

    def receive(self, timeout: float) -> bytes:
        has_timed_out = False
        for _ in range(20):
            try:
                self._ssh.settimeout(timeout)
                if data := self._ssh.recv(2**18):
                    self._received_bytes += len(data)
                    return data
            except TimeoutError:
                if not self._received_bytes:
                    raise
                if has_timed_out:  # Even on a new connection.
                    raise self._create_session_lost_error("The session stopped answering") from None
                has_timed_out, timeout = True, RESPONSE_TIMEOUT_SECONDS
            if self._is_closed or not self._received_bytes:
                errors = self._ssh.recv_stderr(2**16) if self._ssh.recv_stderr_ready() else b""
                raise EOFError(
                    errors.decode(errors="replace").strip().rpartition("\n")[2] or "the SSH connection closed"
                )
            self._reconnect()
        raise SandboxError("The connection to the instance keeps breaking", fix="check the network")

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            close_connection(self._ssh)
            self._on_close()

    def _write(self, data: bytes) -> None:
        try:
            self._ssh.settimeout(RECONNECT_TIMEOUT_SECONDS)
            self._ssh.sendall(data)
        except SSH_ERRORS:
            close_connection(self._ssh)  # The next read resumes, and sends what is missing.

    def _reconnect(self) -> None:
        if not poll_until(self._try_resume, RECONNECT_TIMEOUT_SECONDS):
            self._check_external_failure()
            # Our own network may have come back just in time for that.
            if not poll_until(self._try_resume, RECONNECT_TIMEOUT_SECONDS / 3):
                raise self._create_session_lost_error("The machine no longer takes SSH connections")

    def _try_resume(self) -> bool:
        """Open a new connection to the relay and resend what it has not received.

        Return whether reading can continue.
        """
        # After `rm -rf /*` no new connection can start, but the old one may yet come back to life.
        if self._is_closed or self._ssh.recv_ready():
            return True
        try:
            ssh = self._endpoint.start_command(
                shlex.join(["exec", "python3", "-ISB", "-c", _RESUME_SCRIPT, str(self._received_bytes)])
            )
        except SSH_ERRORS:
            return False
        try:
            acknowledged_bytes = self._read_acknowledged_bytes(ssh)
        except BaseException:
            close_connection(ssh)
            raise
        if acknowledged_bytes is None:
            close_connection(ssh)
            return False
        close_connection(self._ssh)
        with self._send_lock:
            self._ssh = ssh
            self._write(bytes(self._sent_data[acknowledged_bytes:]))
        return True

    def _read_acknowledged_bytes(self, ssh: paramiko.Channel) -> int | None:
        """Return the number of bytes that the relay has received, or None if this attempt failed."""
        ssh.settimeout(RESPONSE_TIMEOUT_SECONDS)
        header = b""
        try:
            while len(header) < 8 and (chunk := ssh.recv(8 - len(header))):
                header += chunk
        except TimeoutError:
            return None
        if len(header) == 8:
            return int.from_bytes(header, "big")
        ssh.status_event.wait(RESPONSE_TIMEOUT_SECONDS)
        if ssh.exit_status == _NO_RELAY_EXIT_CODE:
            raise self._create_session_lost_error("The session was killed")
        if ssh.exit_status in (126, 127):
            raise SandboxError(
                "The connection broke, and the instance has no python3 left to resume it", fix="run it again"
            )
        return None

    def _create_session_lost_error(self, message: str) -> SessionLostError:
        self._check_external_failure()
        return SessionLostError(message)


class IdleTimeoutChannel(Channel):
    """A channel whose timeout applies to each read, so that the time spent reconnecting is not counted."""

    def _read_exactly(self, size: int, deadline: float) -> bytes:
        idle_timeout = max(deadline - time.monotonic(), RESPONSE_TIMEOUT_SECONDS)
        while len(self._buffer) < size:
            self._buffer += self._transport.receive(idle_timeout)
        return super()._read_exactly(size, deadline)
