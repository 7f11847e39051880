"""Stub processes: copies of `cat` that block on an empty pipe, under a given name and command line."""

from __future__ import annotations

import _socket
import os
import signal
from collections.abc import Callable
from contextlib import ExitStack

from . import STATE_DIRECTORY
from .event_loop import EventLoop
from .processes import ProcessTracker
from .spawn import DEFAULT_PATH, ROOT, Identity, spawn_process
from .system import write_file

RELOAD_SIGNALS: set[int] = {signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}
"""A daemon reloads on these signals, so the stub of a service ignores them."""
_STUB_EXECUTABLE = f"{STATE_DIRECTORY}/idle"


def create_listener(address: str, port: int) -> _socket.socket:
    """Return a TCP socket that listens on `address` and `port`."""
    listener = _socket.socket()
    try:
        for option in (_socket.SO_REUSEADDR, _socket.SO_REUSEPORT):
            listener.setsockopt(_socket.SOL_SOCKET, option, 1)
        listener.bind((address, port))
        listener.listen(128)
    except OSError:
        listener.close()
        raise
    return listener


class StubProcess:
    """The settings of one stub process. `pid` is None while it is not running."""

    def __init__(self, command: str, name: str | None = None) -> None:
        self.command = command
        program = (command.split() or ["?"])[0]
        if command.startswith("[") and command.endswith("]"):
            program = command[1:-1].replace("/", "_")
        self.name = (name or os.path.basename(program).strip("-:") or "idle").replace("/", "_")[:15]
        self.identity: Identity = ROOT
        self.ports: list[int] = []
        self.open_files: list[str] = []
        self.ignored_signals: set[int] = set()
        self.pid: int | None = None


class StubProcessLauncher:
    """Starts stub processes and tracks which of them are running."""

    def __init__(self, loop: EventLoop, processes: ProcessTracker) -> None:
        self.on_listen: Callable[[int, int, _socket.socket], None] | None = None
        """Called with each PID, port and listening socket, so that web pages can be served on the socket."""
        self._processes = processes
        self._running: dict[int, StubProcess] = {}
        self._stdin_reader, self._stdin_writer = os.pipe()
        loop.exit_callbacks.append(self._handle_exit)

    def start(self, stub: StubProcess) -> int:
        """Start `stub` with its ports and files open, and return its PID."""
        if not os.path.exists(_STUB_EXECUTABLE):
            # Use a copy, because a command may delete /usr/bin.
            with open("/bin/cat", "rb") as cat:
                write_file(_STUB_EXECUTABLE, cat.read(), 0o755)
        # The kernel names a process after the path that it executed, so execute a temporary link.
        os.makedirs(f"{STATE_DIRECTORY}/run", exist_ok=True)
        link = f"{STATE_DIRECTORY}/run/{stub.name}"
        with ExitStack() as stack:
            os.symlink(_STUB_EXECUTABLE, link)
            stack.callback(os.unlink, link)
            listeners, inherited_fds = {}, []
            for port in stub.ports:
                listeners[port] = create_listener("0.0.0.0", port)
                stack.callback(listeners[port].close)
                inherited_fds.append(listeners[port].fileno())
            for path in filter(os.path.exists, stub.open_files):
                inherited_fds.append(os.open(path, os.O_RDONLY if os.path.isdir(path) else os.O_RDWR | os.O_APPEND))
                stack.callback(os.close, inherited_fds[-1])
            pid = stub.pid = spawn_process(
                link,
                [stub.command],
                env={"PATH": DEFAULT_PATH},
                fds={0: self._stdin_reader, **dict(enumerate(inherited_fds, 3))},
                identity=stub.identity,
                ignored_signals=stub.ignored_signals,
            )
            for port, listener in listeners.items():
                if self.on_listen:
                    self.on_listen(pid, port, listener)
        self._running[pid] = stub
        self._processes.seeded_commands[pid] = stub.command
        return pid

    def _handle_exit(self, pid: int, _: int) -> None:
        if stub := self._running.pop(pid, None):
            stub.pid = None
