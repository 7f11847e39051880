"""Detects exceeded limits. The kernel enforces those on processes and memory; the supervisor enforces that on disk."""

from __future__ import annotations

import os
import signal
from contextlib import suppress

from .processes import list_pids, send_signal, suspend_processes
from .system import Runtime, read_stat_fields
from .tree import MIN_FILE_BYTES, FileTree

POLL_INTERVAL_SECONDS = 0.02
RESERVED_DISK_BYTES = 256 * 2**20
"""The space that must stay free on the engine's disk, regardless of which process is using it."""
_MEASUREMENT_INTERVAL_BYTES = 8 * 2**20


class CgroupEventCounter:
    """The counter `key` in the first of the cgroup files `paths` that exists."""

    def __init__(self, key: str, *paths: str) -> None:
        self._key, self._fd, self._count = key.encode(), -1, 0
        for path in paths:
            with suppress(OSError):
                self._fd = os.open(f"/sys/fs/cgroup{Runtime.vm_cgroup}/{path}", os.O_RDONLY)
                break

    def poll_increase(self) -> bool:
        """Return whether the counter has increased since the previous call."""
        words = os.pread(self._fd, 512, 0).split() if self._fd >= 0 else []
        previous_count, self._count = self._count, int(words[words.index(self._key) + 1]) if self._key in words else 0
        return self._count > previous_count


def get_free_bytes() -> int:
    status = os.statvfs("/")
    return status.f_bavail * status.f_frsize


def _get_free_capacity() -> int:
    """Return the free bytes plus `MIN_FILE_BYTES` per free inode. It falls at least as fast as measured usage rises."""
    status = os.statvfs("/")
    return status.f_bavail * status.f_frsize + status.f_favail * MIN_FILE_BYTES


class Watchdog:
    """Monitors the sandbox's use of processes, memory and disk. `disk_limit` is in bytes."""

    def __init__(self, tree: FileTree, disk_limit: int) -> None:
        self.fork_failures = CgroupEventCounter("max", "pids.events", "pids/pids.events")
        self.oom_kills = CgroupEventCounter("oom_kill", "memory.events", "memory/memory.oom_control")
        self.disk_usage = 0
        self._tree, self._disk_limit = tree, disk_limit
        self._free_capacity = _get_free_capacity()

    def poll_disk_limit(self) -> bool:
        """Return whether disk usage has grown beyond the limit or into the reserve.

        The disk is shared, so a fall in free space only triggers a measurement, during which all processes are
        suspended.
        """
        free_capacity = _get_free_capacity()
        self._free_capacity = max(self._free_capacity, free_capacity)
        if self._free_capacity - free_capacity < max(
            self._disk_limit - self.disk_usage if get_free_bytes() > RESERVED_DISK_BYTES else 0,
            _MEASUREMENT_INTERVAL_BYTES,
        ):
            return False
        suspended_pids = suspend_processes(lambda: {pid for pid in list_pids() if read_stat_fields(pid)[:1] != ["T"]})
        previous_usage = self.disk_usage
        self.update_disk_usage()
        send_signal(suspended_pids, signal.SIGCONT)
        return self.disk_usage > previous_usage + _MEASUREMENT_INTERVAL_BYTES // 8 and (
            self.disk_usage > self._disk_limit or get_free_bytes() < RESERVED_DISK_BYTES
        )

    def update_disk_usage(self) -> None:
        """Measure `disk_usage`, which the next poll compares with."""
        self.disk_usage = self._tree.measure_disk_usage() + _measure_unlinked_files()
        self._free_capacity = _get_free_capacity()

    def is_hard_disk_limit_exceeded(self) -> bool:
        """Return whether usage is far over the limit.

        Each step can overshoot before it is stopped, and this bounds the sum.
        """
        return self.disk_usage > 2 * self._disk_limit + 2**29


def _measure_unlinked_files() -> int:
    """Return the bytes on disk of the deleted files that processes still have open."""
    sizes = {}
    for pid in list_pids():
        with suppress(OSError):
            for fd in os.listdir(f"/proc/{pid}/fd"):
                if not (status := os.stat(f"/proc/{pid}/fd/{fd}")).st_nlink:
                    sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())
