"""File and process utilities, and Linux calls that the `os` module lacks."""

from __future__ import annotations

import ctypes
import os
import stat
from contextlib import suppress

libc = ctypes.PyDLL(None, use_errno=True)

_PR_SET_NAME = 15
_MFD_CLOEXEC = 1


class Runtime:
    """Properties of the environment that the supervisor runs in."""

    vm_cgroup = ""
    """On a VM, the cgroup of the supervisor and its descendants. It is empty in a container."""


def create_memory_file() -> int:
    """Return the descriptor of a new anonymous file. Some builds of Python, such as conda's, lack `os.memfd_create`."""
    fd: int = libc.memfd_create(b"", _MFD_CLOEXEC)
    if fd < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return fd


def read_text(path: str) -> str:
    """Return the text of `path`, or an empty string if it is unreadable, not a regular file, or larger than 32 MB."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode) or status.st_size > 2**25:
                return ""
            return file.readall().decode(errors="surrogateescape")
    except OSError:
        return ""


def encode_text(text: str) -> bytes:
    """Return `text` as UTF-8, restoring escaped bytes and replacing other surrogates."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def write_file(path: str, content: str | bytes, mode: int | None = None, *, append: bool = False) -> None:
    """Write or append `content` to `path`, creating its parent directories, and set `mode` if it is given."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "ab" if append else "wb") as file:
        file.write(encode_text(content) if isinstance(content, str) else content)
    if mode is not None:
        os.chmod(path, mode)


def remove_path(path: str) -> None:
    """Remove the file, link or directory tree at `path`, if it exists."""
    with suppress(FileNotFoundError, NotADirectoryError):
        try:
            os.unlink(path)
        except IsADirectoryError:
            for name in os.listdir(path):
                remove_path(f"{path}/{name}")
            os.rmdir(path)


def resolve_parent(path: str) -> str:
    """Return `path` with the links in its parent resolved, as effects name it: /bin/x becomes /usr/bin/x."""
    parent, name = os.path.split(path)
    return os.path.join(os.path.realpath(parent), name)


def read_stat_fields(pid: int) -> list[str]:
    """Return the fields of /proc/PID/stat from the third (the state) onwards, or [] if `pid` does not exist."""
    return read_text(f"/proc/{pid}/stat").rpartition(") ")[2].split()


def set_process_title(name: bytes, command: bytes) -> None:
    """Set this process's `name` and `command` line, so that `ps` and `pkill python` behave as on a real machine."""
    libc.prctl(_PR_SET_NAME, name, 0, 0, 0)
    start, end = map(int, read_stat_fields(os.getpid())[45:47])
    # With no NUL in its last byte, the kernel shows the argument area up to its first NUL.
    ctypes.memmove(start, (command + b"\0").ljust(end - start, b" "), end - start)
