"""Measure a command's time without the time that it waits for a CPU, so that load does not decide a timeout."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from .system import read_stat_fields

SAMPLE_INTERVAL_SECONDS = 0.1
_STATE, _THREAD_COUNT = 0, 17
_CPU_TICKS = slice(11, 15)
"""utime, stime, cutime and cstime, so the CPU time of a child stays in the sum after its parent has reaped it."""
_RUNNABLE_STATES = ("R", "D")
"""A wait for the disk depends on load as a wait for a CPU does."""


def sample_processes(pids: Iterable[int]) -> tuple[bool, float]:
    """Return whether any of `pids` is runnable, and the CPU seconds that they and their reaped children have used."""
    is_runnable, tick_count = False, 0
    for pid in pids:
        if fields := read_stat_fields(pid):
            is_runnable = is_runnable or _has_runnable_thread(pid, fields)
            tick_count += sum(map(int, fields[_CPU_TICKS]))
    return is_runnable, tick_count / os.sysconf("SC_CLK_TCK")


def _has_runnable_thread(pid: int, fields: list[str]) -> bool:
    threads = [fields]
    if int(fields[_THREAD_COUNT]) > 1:
        with suppress(OSError):
            threads = [read_stat_fields(int(thread_id)) for thread_id in os.listdir(f"/proc/{pid}/task")]
    return any(thread and thread[_STATE] in _RUNNABLE_STATES for thread in threads)


class StepTimer:
    """Charges wall-clock time while all processes sleep, and CPU time while any is runnable.

    The charge never exceeds the wall-clock time. A command that ends before the first sample costs no read of /proc.
    """

    def __init__(self, timeout: float, wall_clock_timeout: float, list_pids: Callable[[], set[int]]) -> None:
        self._timeout, self._list_pids = timeout, list_pids
        self._started_at = self._sampled_at = time.monotonic()
        self._deadline = self._started_at + wall_clock_timeout
        self._last_cpu_seconds: float | None = None
        self._runnable_seconds = self._runnable_cpu_seconds = 0.0

    def has_expired(self) -> bool:
        now = time.monotonic()
        if now >= self._deadline:
            return True
        if now - self._sampled_at < min(SAMPLE_INTERVAL_SECONDS, self._timeout):
            return False
        self._take_sample(now)
        starved_seconds = max(self._runnable_seconds - self._runnable_cpu_seconds, 0)
        return now - self._started_at - starved_seconds >= self._timeout

    def _take_sample(self, now: float) -> None:
        is_runnable, cpu_seconds = sample_processes(self._list_pids())
        if is_runnable:
            self._runnable_seconds += now - self._sampled_at
            if self._last_cpu_seconds is not None:
                # The sum falls when an orphan exits.
                self._runnable_cpu_seconds += max(cpu_seconds - self._last_cpu_seconds, 0)
        self._sampled_at, self._last_cpu_seconds = now, cpu_seconds
