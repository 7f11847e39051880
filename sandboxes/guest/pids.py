"""Sets the next PID. In a container this consumes the PIDs before it, which needs no capability."""

from __future__ import annotations

import ctypes
import os
import resource

from .system import Runtime, libc, read_text, write_file

MAX_REACHABLE_PID = 65_536
"""The highest PID that a container can assign. Consuming one PID takes about 10 microseconds."""

_CLONE_SYSCALL = {"x86_64": 56, "aarch64": 220}.get(os.uname().machine)
_CLONE_FLAGS = 0x1F00  # CLONE_VM, CLONE_FS, CLONE_FILES, CLONE_SIGHAND and CLONE_PIDFD.


def get_last_pid() -> int:
    """Return the most recently allocated PID."""
    return int(read_text("/proc/loadavg").split()[4])


def set_next_pid(pid: int) -> None:
    """Make `pid` the next PID, if it is reachable. A clone that cannot create its pidfd consumes a PID and fails."""
    if Runtime.vm_cgroup:  # On a VM, root can set it directly.
        if 0 < pid < int(read_text("/proc/sys/kernel/pid_max")):
            write_file("/proc/sys/kernel/ns_last_pid", str(pid - 1))
    elif _CLONE_SYSCALL and pid <= MAX_REACHABLE_PID and pid < int(read_text("/proc/sys/kernel/pid_max")):
        syscall, number, flags = libc.syscall, ctypes.c_long(_CLONE_SYSCALL), ctypes.c_long(_CLONE_FLAGS)
        gap, limits = pid - 1 - get_last_pid(), resource.getrlimit(resource.RLIMIT_NOFILE)
        # With no descriptor available, each clone fails early.
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        try:
            for _ in range(gap):
                syscall(number, flags, None, None, None, None)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
