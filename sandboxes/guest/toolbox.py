"""Keeps bash and a few tools in sealed memory files, so that a machine can be inspected after its files are deleted."""

from __future__ import annotations

import fcntl
import os
import time
from contextlib import suppress

from . import STATE_DIRECTORY
from .event_loop import EventLoop
from .spawn import DEFAULT_PATH, find_executables, run_tool, spawn_process
from .system import create_memory_file, encode_text, libc

TOOL_NAMES = "bash cat cut dpkg-query find getent grep id ls md5sum ps readlink realpath sha256sum ss stat uname"
_CLOEXEC_AND_SEALABLE = 3
_ADD_SEALS, _EVERY_SEAL = 1033, 15
_SCRIPT_FD = 60


def _create_sealed_file(content: bytes) -> int:
    """Return the descriptor of an immutable memory file with `content`."""
    fd: int = libc.memfd_create(b"", _CLOEXEC_AND_SEALABLE)
    with open(fd, "wb", closefd=False) as file:
        file.write(content)
    fcntl.fcntl(fd, _ADD_SEALS, _EVERY_SEAL)
    return fd


def _read_bytes(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _find_elf_executable(name: str) -> str | None:
    """Return the path of the ELF executable `name`, or None. Stand-ins are skipped, since they need an interpreter."""
    paths = [f"{STATE_DIRECTORY}/bin/{name}", f"{STATE_DIRECTORY}/by-real-pid/{name}", *find_executables(name)]
    return next((path for path in paths if os.path.isfile(path) and _read_bytes(path)[:4] == b"\x7fELF"), None)


class Toolbox:
    """In-memory copies of `TOOL_NAMES` with their loader and libraries."""

    def __init__(self, loop: EventLoop, output_limit: int) -> None:
        """Copy the tools. Raises OSError if the image's bash cannot be copied."""
        self._loop, self._output_limit = loop, output_limit
        self._fd_directory = f"/proc/{os.readlink('/proc/self')}/fd"
        self._fds: dict[str, int] = {}
        self._commands: dict[str, list[str]] = {}
        for name in TOOL_NAMES.split():
            if path := _find_elf_executable(name):
                with suppress(OSError):
                    self._commands[name] = self._copy_tool(name, path)
        if "bash" not in self._commands:
            raise OSError("the image's bash does not use glibc's loader")
        self._prelude = "".join(f'{name}() {{ {" ".join(argv)} "$@"; }}; ' for name, argv in self._commands.items())

    def _copy_tool(self, name: str, path: str) -> list[str]:
        """Copy the executable `path` and its libraries, and return the argv that runs the copy as `name`.

        The loader uses a preloaded library in place of the one with the same name on disk.
        """
        lines = [line.split() for line in run_tool("ldd", path).splitlines()]
        loader = next((words[0] for words in lines if words and "/ld-" in words[0]), None)
        if not loader:
            raise OSError(f"{path} has no loader")
        if loader not in self._fds:
            # Patch the loader so that it ignores /etc/ld.so.preload, which a command can write.
            self._fds[loader] = _create_sealed_file(
                _read_bytes(loader).replace(b"/etc/ld.so.preload", b"/dev/null/.preload")
            )
        libraries = ":".join(
            self._copy_file(words[2]) for words in lines if words[1:2] == ["=>"] and words[0] != loader
        )
        return [self._copy_file(loader), "--argv0", name, "--preload", libraries, self._copy_file(path)]

    def _copy_file(self, path: str) -> str:
        """Copy `path` to a memory file once, and return the copy's path under /proc."""
        if path not in self._fds:
            self._fds[path] = _create_sealed_file(_read_bytes(path))
        return f"{self._fd_directory}/{self._fds[path]}"

    def run_command(self, command: str, timeout: float) -> dict[str, object]:
        """Run `command` in the copied bash for up to `timeout` seconds. Return `stdout`, `stderr` and `exit_code`.

        Output is decoded as Latin-1, one character per byte. The caller kills any remaining process.
        """
        for fd in self._fds.values():
            os.fchmod(fd, 0o755)  # Seals do not cover the mode.
        script, pipes = create_memory_file(), [os.pipe(), os.pipe()]
        outputs = {reader: bytearray() for reader, _ in pipes}
        statuses: dict[int, int] = {}

        def read_output(reader: int) -> None:
            with suppress(BlockingIOError):
                outputs[reader] += os.read(reader, 2**16)

        def is_output_limit_exceeded() -> bool:
            return any(len(output) > self._output_limit for output in outputs.values())

        self._loop.exit_callbacks.append(statuses.__setitem__)
        for reader in outputs:
            os.set_blocking(reader, False)
            self._loop.add_reader(reader, lambda reader=reader: read_output(reader))  # type: ignore[misc]
        try:
            os.pwrite(script, encode_text(f"{self._prelude}{command}\n"), 0)
            argv = [*self._commands["bash"], f"/proc/self/fd/{_SCRIPT_FD}"]
            fds = {1: pipes[0][1], 2: pipes[1][1], _SCRIPT_FD: script}
            pid = spawn_process(argv[0], argv, env={"PATH": DEFAULT_PATH, "HOME": "/root", "LANG": "C.UTF-8"}, fds=fds)
            deadline = time.monotonic() + timeout
            while (
                pid not in statuses
                and not is_output_limit_exceeded()
                and (remaining_seconds := deadline - time.monotonic()) > 0
            ):
                self._loop.run_once(remaining_seconds)
            for reader in outputs:
                read_output(reader)
        finally:
            self._loop.exit_callbacks.pop()
            for reader, writer in pipes:
                self._loop.remove_reader(reader)
                os.close(reader)
                os.close(writer)
            os.close(script)
        stdout, stderr = (output[: self._output_limit].decode("latin-1") for output in outputs.values())
        code = os.waitstatus_to_exitcode(statuses[pid]) if pid in statuses and not is_output_limit_exceeded() else None
        return {"stdout": stdout, "stderr": stderr, "exit_code": code if code is None or code >= 0 else 128 - code}
