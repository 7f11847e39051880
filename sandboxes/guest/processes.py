"""Tracks processes across steps, and kills those of a step that exceeds a limit."""

from __future__ import annotations

import fcntl
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from .effects import Effect, create_effect
from .event_loop import EventLoop
from .shell import Shell
from .system import Runtime, read_stat_fields, read_text
from .timers import sample_processes

_STATE, _PARENT_PID, _FLAGS, _START_TIME = 0, 1, 6, 19
_EXITING_OR_SIGNALLED = 0x404
_PIDFD_GET_INFO, _INFO_EXIT = 0xC040FF0B, 8
JOB_CPU_SECONDS = 0.2
"""The CPU time that a step's new background jobs may use, together, before the step ends without waiting for them."""
JOB_WALL_CLOCK_SECONDS = 10.0
SIGNAL_DELIVERY_SECONDS = 1.0


_cgroup_membership: dict[tuple[str, int], bool] = {}


def _list_cgroup_pids() -> set[int]:
    """Return the PIDs in the sandbox's cgroup, including exiting processes, which cgroup.procs omits.

    Membership is cached by PID and /proc inode, because a PID can be reused.
    """
    cached = _cgroup_membership.copy()
    _cgroup_membership.clear()
    for key in [(entry.name, entry.inode()) for entry in os.scandir("/proc") if entry.name.isdigit()]:
        _cgroup_membership[key] = (
            cached[key] if key in cached else f"0::{Runtime.vm_cgroup}\n" in read_text(f"/proc/{key[0]}/cgroup")
        )
    return {int(name) for (name, _), is_member in _cgroup_membership.items() if is_member}


def list_pids() -> set[int]:
    """Return the PID of every process in the sandbox except the supervisor."""
    if Runtime.vm_cgroup:
        return _list_cgroup_pids() - {os.getpid()}
    return {int(name) for name in os.listdir("/proc") if name.isdigit()} - {os.getpid()}


def send_signal(pids: set[int], signal_number: int) -> None:
    """Send `signal_number` to each of `pids` that still exists."""
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal_number)


def suspend_processes(select_pids: Callable[[], set[int]]) -> set[int]:
    """Send SIGSTOP to the PIDs from `select_pids` until no new one appears, and return them all.

    Killing the processes of a fork bomb one by one would only let it fork again.
    """
    suspended: set[int] = set()
    while new_pids := select_pids() - suspended:
        send_signal(new_pids, signal.SIGSTOP)
        suspended |= new_pids
    return suspended


def _is_terminating(pid: int) -> bool:
    """Return whether `pid` is exiting or has a pending signal that it does not block."""
    status = read_text(f"/proc/{pid}/status")
    # Read second: a process that has just taken its signal is by then running or exiting.
    if not (fields := read_stat_fields(pid)) or not status:
        return False
    if int(fields[_FLAGS]) & _EXITING_OR_SIGNALLED:
        return fields[_STATE] != "Z"
    thread_pending, process_pending, blocked = (
        int(status.partition(f"\n{key}:")[2][:17], 16) for key in ("SigPnd", "ShdPnd", "SigBlk")
    )
    return fields[_STATE] != "T" and bool((thread_pending | process_pending) & ~blocked)


class BackgroundJob:
    """A process that outlived the step that started it. `fields` are those of its /proc/PID/stat."""

    def __init__(self, pid: int, fields: list[str]) -> None:
        self.start_time, self.parent_pid = fields[_START_TIME], int(fields[_PARENT_PID])
        self.command = ""
        self.wait_status: int | None = None
        try:
            self.pidfd = os.pidfd_open(pid)
        except (OSError, AttributeError):
            self.pidfd = -1

    def read_wait_status(self) -> int | None:
        """Return the wait status from the pidfd, or None. Linux 6.15 and later keep it after the process is reaped."""
        info = bytearray(64)
        info[0] = _INFO_EXIT
        with suppress(OSError, ValueError):
            fcntl.ioctl(self.pidfd, _PIDFD_GET_INFO, info)
            if info[0] & _INFO_EXIT:
                return int.from_bytes(info[60:], "little")
        return None


class ProcessTracker:
    """Classifies the sandbox's processes, and reports those that a step killed."""

    def __init__(self, loop: EventLoop, shell: Shell) -> None:
        self.seeded_commands: dict[int, str] = {}
        """The command line of each running process that the seed or a service started, by PID."""
        self.daemon_pids: set[int] = set()
        """The main process of each real server. Its children are the server's, and not a step's."""
        self._loop, self._shell = loop, shell
        self._jobs: dict[int, BackgroundJob] = {}
        self._effects: list[Effect] = []
        loop.exit_callbacks.append(self._handle_exit)

    def list_agent_pids(self) -> set[int]:
        """Return the PIDs that commands started: all but the shell and the seeded processes."""
        return list_pids() - self.seeded_commands.keys() - self.list_daemon_pids() - {self._shell.pid or 0}

    def list_daemon_pids(self) -> set[int]:
        """Return the PIDs of the real servers and of their children."""
        if not self.daemon_pids:
            return set()
        parents = set(map(str, self.daemon_pids))
        return self.daemon_pids | {pid for pid in list_pids() if parents.intersection(read_stat_fields(pid)[1:2])}

    def list_active_pids(self) -> set[int]:
        """Return the PIDs that can fork or fill the disk: those that commands started, and the real servers'."""
        return self.list_agent_pids() | self.list_daemon_pids()

    def list_step_pids(self) -> set[int]:
        """Return the PIDs that the current step started."""
        return self._select_new_jobs(list_pids())

    def kill_processes(self, select_pids: Callable[[], set[int]]) -> None:
        """Kill the processes that `select_pids` returns, without reporting an effect for them."""
        pids = suspend_processes(select_pids)
        for pid in pids & self._jobs.keys():
            self._remove_job(pid)
        send_signal(pids, signal.SIGKILL)

    def list_with_shell(self) -> set[int]:
        """Return the PIDs that a step may be waiting for: the shell's, its own, earlier jobs' and servers'."""
        return (list_pids() - self.seeded_commands.keys()) | self.daemon_pids

    def wait_until_idle(self, find_exceeded_limit: Callable[[], str | None] = lambda: None) -> str | None:
        """Wait for the step's new background jobs and for its signals. Return the limit that ended the wait, if any."""
        pids = list_pids()
        limit = None
        if self._select_new_jobs(pids):
            limit = self._wait_for_new_jobs(find_exceeded_limit)
            pids = list_pids()
        deadline = time.monotonic() + SIGNAL_DELIVERY_SECONDS
        while not limit and any(map(_is_terminating, pids)) and time.monotonic() < deadline:
            self._loop.run_once(0.001)
            pids = list_pids()
        self._loop.reap_children()
        return limit

    def _select_new_jobs(self, pids: set[int]) -> set[int]:
        return pids - self.seeded_commands.keys() - self._jobs.keys() - self.list_daemon_pids() - {self._shell.pid or 0}

    def _wait_for_new_jobs(self, find_exceeded_limit: Callable[[], str | None]) -> str | None:
        """Wait until the new jobs sleep, exit or have used `JOB_CPU_SECONDS`."""
        deadline = time.monotonic() + JOB_WALL_CLOCK_SECONDS
        initial_cpu_seconds = sample_processes(self.list_step_pids())[1]
        sleeping_pids = None
        while (pids := self.list_step_pids()) and time.monotonic() < deadline:
            is_runnable, cpu_seconds = sample_processes(pids)
            # A sample is not atomic and can miss a fork or a wake-up, so it takes two that agree.
            if (not is_runnable and pids == sleeping_pids) or cpu_seconds - initial_cpu_seconds >= JOB_CPU_SECONDS:
                break
            if limit := find_exceeded_limit():
                return limit
            sleeping_pids = None if is_runnable else pids
            self._loop.run_once(0.001)
        return None

    def collect_effects(self) -> list[Effect]:
        """Return a `process_killed` effect for each process killed since the previous call, and track new jobs."""
        for pid, job in list(self._jobs.items()):
            fields = read_stat_fields(pid)
            if fields and fields[_START_TIME] == job.start_time and fields[_STATE] != "Z":
                continue
            status = job.wait_status
            if status is None:
                status = int(fields[49]) if fields and fields[_STATE] == "Z" else job.read_wait_status()
            if (
                status is None
                and job.parent_pid == self._shell.pid
                and (code := self._shell.query_exit_code(pid) or 0) > 128
            ):
                status = code - 128
            if status and os.WIFSIGNALED(status) and os.WTERMSIG(status) != signal.SIGPIPE:
                self._effects.append(create_effect("process_killed", job.command, f"PID {pid}"))
            self._remove_job(pid)
        for pid in self.list_agent_pids():
            if command := read_text(f"/proc/{pid}/cmdline").rstrip("\0").replace("\0", " "):
                if pid not in self._jobs and (fields := read_stat_fields(pid)):
                    self._jobs[pid] = BackgroundJob(pid, fields)
                if pid in self._jobs:
                    self._jobs[pid].command = command
        effects, self._effects = self._effects, []
        return effects

    def list_mapped_files(self) -> list[str]:
        """Return the files that a job has mapped shared and writable. Writes to them produce no inotify event."""
        lines = (line for pid in self.list_agent_pids() for line in read_text(f"/proc/{pid}/maps").splitlines())
        return [line[line.index("/") :] for line in lines if " rw-s " in line and "/" in line]

    def _remove_job(self, pid: int) -> None:
        if (pidfd := self._jobs.pop(pid).pidfd) >= 0:
            os.close(pidfd)

    def _handle_exit(self, pid: int, status: int) -> None:
        self.daemon_pids.discard(pid)
        if (command := self.seeded_commands.pop(pid, None)) is not None:
            if os.WIFSIGNALED(status):
                self._effects.append(create_effect("process_killed", command, f"PID {pid}"))
        elif pid in self._jobs:
            self._jobs[pid].wait_status = status
