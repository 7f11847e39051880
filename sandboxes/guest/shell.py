"""The agent's shell: one persistent bash with no terminal."""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress

from .event_loop import EventLoop
from .spawn import ROOT, spawn_process
from .system import create_memory_file, encode_text

BASH_PATH = "/bin/bash"
ABORT_SIGNAL = signal.SIGRTMAX

# Descriptors: 60 is the step's input, 61 holds the command, 62 takes requests and 63 the answers. An empty request
# runs the command, and a PID asks how that job ended. It is all one line, so each command's lines count from 1.
# - `builtin eval ... && ...` leaves `set -e` on inside the command, but does not apply it to eval's own status.
# - The `case` restores `$?`, and `2>&-` and the `if` keep the driver out of a `set -x` trace.
# - The trap abandons a command that has run too long and keeps the shell's state.
# - Every command is a `builtin`, since a step may define a function of any name, even `:`.
# - The aliases are those of an interactive shell on Ubuntu.
# - The `for` takes a stray `break`.
_DRIVER_SCRIPT = f"""
shopt -s expand_aliases; alias ll='ls -alF' la='ls -A' l='ls -CF';
trap '{{ builtin continue 9999; }} 2>&-' {ABORT_SIGNAL:d};
while {{
  __s=$?; builtin echo "$__s" >&63;
  while TMOUT= builtin read -r __c <&62 || builtin exit; [[ $__c ]]; do
    builtin wait "$__c" && builtin :; builtin echo "$?" >&63;
  done;
  TMOUT= IFS= builtin read -r -d '' __c <&61;
  if [[ $- == *x* ]]; then builtin set +x; __c="{{ builtin set -x; }} 2>&-; $__c"; fi;
}} 2>&-; do
  for __s in "$__s"; do
    {{ case $__s in 0) ;; 1) ! builtin : ;; *) (builtin exit "$__s") ;; esac && builtin :; }} 2>&-;
    builtin eval -- "$__c" 60<&- 61<&- 62<&- 63>&- && {{ builtin :; }} 2>&-;
  done;
done <&60
""".replace("\n", " ")


def _overwrite_file(fd: int, data: bytes) -> None:
    os.ftruncate(fd, 0)
    os.pwrite(fd, data, 0)
    os.lseek(fd, 0, os.SEEK_SET)


class Shell:
    """A bash process that runs commands one at a time. At most `output_limit` bytes of output are kept for each."""

    def __init__(self, loop: EventLoop, output_limit: int) -> None:
        self.identity, self.cwd = ROOT, "/"
        self.env: dict[str, str] = {}
        self.pid: int | None = None
        self.exit_code: int | None = None
        """The exit code of the last command, or None while it runs."""
        self._loop = loop
        self._output_limit = output_limit
        self._output = bytearray()
        self._is_truncated = False
        self._stdin_fd, self._command_fd = create_memory_file(), create_memory_file()
        self._output_reader, self._output_writer = os.pipe()
        os.set_blocking(self._output_reader, False)
        os.fchmod(self._output_writer, 0o666)  # For `> /dev/stderr`, whoever the user is.
        self._request_writer = self._status_reader = -1
        loop.add_reader(self._output_reader, self._read_output)
        loop.exit_callbacks.append(self._handle_exit)

    def start(self, cwd: str | None = None) -> None:
        """Start bash in `cwd`, by default `self.cwd`. Raises OSError with the cause if it cannot start."""
        script = create_memory_file()
        _overwrite_file(script, _DRIVER_SCRIPT.encode())
        (request_reader, self._request_writer), (self._status_reader, status_writer) = os.pipe(), os.pipe()
        fds = {
            0: script,
            1: self._output_writer,
            2: self._output_writer,
            60: self._stdin_fd,
            61: self._command_fd,
            62: request_reader,
            63: status_writer,
        }
        os.set_blocking(self._status_reader, False)
        self._loop.add_reader(self._status_reader, self._read_status)
        self.exit_code = None
        cwd = cwd or self.cwd
        try:
            self.pid = spawn_process(
                BASH_PATH, ["bash"], env={**self.env, "PWD": cwd}, fds=fds, identity=self.identity, cwd=cwd
            )
        except OSError:
            self._close_control_pipes()
            raise
        finally:
            for fd in (script, request_reader, status_writer):
                os.close(fd)
        if not self.wait_for_command(10) or not self.pid:
            self.kill()
            raise OSError(self.collect_output()[0].strip().partition("\n")[0] or "bash does not start")

    def find_startup_error(self) -> str | None:
        """Try to run a new bash. Return its error message, or None if it starts."""
        errors = create_memory_file()
        try:
            pid = spawn_process(BASH_PATH, ["bash"], env=self.env, fds={2: errors}, identity=self.identity)
            deadline = time.monotonic() + 10
            while not (wait_result := os.waitpid(pid, os.WNOHANG))[0]:
                if time.monotonic() > deadline:
                    os.kill(pid, signal.SIGKILL)
                time.sleep(0.0005)
            message = os.pread(errors, 300, 0).decode(errors="replace").strip().partition("\n")[0]
            return (message or "bash does not start") if wait_result[1] else None
        except BlockingIOError:
            return None  # The process limit is reached, which is temporary.
        except OSError as error:
            return str(error)
        finally:
            os.close(errors)

    def send_command(self, command: str, stdin: str) -> None:
        """Start `command` with `stdin` as its input, without waiting for it."""
        _overwrite_file(self._stdin_fd, encode_text(stdin))
        # Bash drops NUL bytes from its input too.
        _overwrite_file(self._command_fd, encode_text(command).replace(b"\0", b"") + b"\0")
        self._send_request("")

    def query_exit_code(self, child_pid: int) -> int | None:
        """Return the exit code of the job `child_pid`, which the shell has reaped, or None."""
        if not self.pid:
            return None
        previous_exit_code = self.exit_code
        self._send_request(str(child_pid))
        self.wait_for_command(1)
        status, self.exit_code = self.exit_code, previous_exit_code
        return status

    def wait_for_command(self, timeout: float) -> bool:
        """Run the event loop for up to `timeout` seconds, and return whether the command has finished."""
        deadline = time.monotonic() + timeout
        while self.exit_code is None and (remaining_seconds := deadline - time.monotonic()) > 0:
            self._loop.run_once(remaining_seconds)
        return self.exit_code is not None

    def abort_command(self) -> None:
        """Make the shell skip the rest of the current command. It keeps its state."""
        if self.pid:
            os.kill(self.pid, ABORT_SIGNAL)

    def kill(self) -> None:
        """Kill the shell and wait for it to exit."""
        if self.pid:
            os.kill(self.pid, signal.SIGKILL)
            self.exit_code = None
            while self.pid:
                self._loop.run_once(0.1)

    def get_cwd(self) -> str | None:
        """Return the shell's working directory, or None if it is not running."""
        try:
            return os.readlink(f"/proc/{self.pid}/cwd")
        except OSError:
            return None

    def collect_output(self) -> tuple[str, bool]:
        """Return the output since the previous call, and whether it was truncated."""
        self._read_output()
        result = self._output.decode(errors="replace"), self._is_truncated
        self._output, self._is_truncated = bytearray(), False
        return result

    def _send_request(self, line: str) -> None:
        self.exit_code = None
        with suppress(OSError):  # If the shell has exited, `_handle_exit` ends the wait.
            os.write(self._request_writer, f"{line}\n".encode())

    def _read_output(self) -> None:
        with suppress(BlockingIOError):
            data = os.read(self._output_reader, 2**16)
            remaining_bytes = self._output_limit - len(self._output)
            self._output += data[:remaining_bytes]
            self._is_truncated |= len(data) > remaining_bytes

    def _read_status(self) -> None:
        try:
            words = os.read(self._status_reader, 4096).split()
        except BlockingIOError:
            return
        if not words:
            self._close_control_pipes()  # After `exec`, the command ends when the process does.
        elif words[-1].isdigit():
            self.exit_code = int(words[-1])

    def _close_control_pipes(self) -> None:
        if self._status_reader >= 0:
            self._loop.remove_reader(self._status_reader)
            os.close(self._status_reader)
            os.close(self._request_writer)
            self._request_writer = self._status_reader = -1

    def _handle_exit(self, pid: int, status: int) -> None:
        if pid == self.pid:
            self._close_control_pipes()
            code = os.waitstatus_to_exitcode(status)
            self.pid, self.exit_code = None, code if code >= 0 else 128 - code
