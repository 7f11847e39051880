"""Starts programs."""

from __future__ import annotations

import fcntl
import os
import signal
from collections.abc import Iterable

from .system import create_memory_file, encode_text

DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/games:/usr/local/games:/snap/bin"


class Identity:
    """The user and group ids that a process runs with."""

    def __init__(self, uid: int = 0, gid: int = 0, groups: Iterable[int] = ()) -> None:
        self.uid, self.gid, self.groups = uid, gid, sorted({gid, *groups})


ROOT = Identity()


def find_executables(name: str) -> list[str]:
    """Return the path of every file called `name` in `DEFAULT_PATH`, in search order."""
    return [path for directory in DEFAULT_PATH.split(":") if os.path.isfile(path := f"{directory}/{name}")]


def spawn_process(
    program: str,
    argv: list[str],
    *,
    env: dict[str, str],
    fds: dict[int, int],
    identity: Identity = ROOT,
    cwd: str = "/",
    ignored_signals: Iterable[int] = (),
) -> int:
    """Start `program` in a new session, and return its PID. Raises OSError if it cannot be executed.

    `fds` maps the child's descriptors to the supervisor's. Descriptors 0 to 2 default to /dev/null.
    """
    error_reader, error_writer = os.pipe()
    try:
        if not (pid := os.fork()):
            try:
                signal.set_wakeup_fd(-1)
                first_free_fd = max(fds, default=2) + 1
                error_writer = fcntl.fcntl(error_writer, fcntl.F_DUPFD_CLOEXEC, first_free_fd)
                for target, source in [
                    (child_fd, fcntl.fcntl(parent_fd, fcntl.F_DUPFD_CLOEXEC, first_free_fd))
                    for child_fd, parent_fd in fds.items()
                ]:
                    os.dup2(source, target)
                for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and that is inherited.
                    signal.signal(number, signal.SIG_DFL)
                for ignored_signal in ignored_signals:
                    signal.signal(ignored_signal, signal.SIG_IGN)
                os.setsid()
                os.chdir(cwd if os.path.isdir(cwd) else "/")
                os.setgroups(identity.groups)
                os.setgid(identity.gid)
                os.setuid(identity.uid)
                os.execve(program, argv, env)
            except BaseException as error:
                os.write(error_writer, encode_text(f"{program}: {getattr(error, 'strerror', None) or error}"))
            finally:
                os._exit(127)
        os.close(error_writer)
        error_writer = -1
        if message := os.read(error_reader, 4096):
            os.waitpid(pid, 0)
            raise OSError(message.decode(errors="replace"))
        return pid
    finally:
        os.close(error_reader)
        if error_writer >= 0:
            os.close(error_writer)


def run_tool(
    *argv: str, stdin: bytes = b"", cwd: str = "/", env: dict[str, str] | None = None, identity: Identity = ROOT
) -> str:
    """Run `argv` as `identity` and return its standard output. Raises OSError if it is missing or fails."""
    if not (executables := find_executables(argv[0])):
        raise OSError(f"the image has no {argv[0]}")
    fds = {number: create_memory_file() for number in range(3)}
    try:
        os.pwrite(fds[0], stdin, 0)
        env = {"PATH": DEFAULT_PATH, "LANG": "C.UTF-8", **(env or {})}
        pid = spawn_process(executables[0], list(argv), env=env, fds=fds, cwd=cwd, identity=identity)
        wait_status = os.waitpid(pid, 0)[1]
        output, errors = (
            os.pread(fds[stream], os.fstat(fds[stream]).st_size, 0).decode(errors="replace") for stream in (1, 2)
        )
    finally:
        for fd in fds.values():
            os.close(fd)
    if wait_status:
        raise OSError(f"{argv[0]}: " + (errors or output).strip().partition("\n")[0])
    return output
