"""Seeds processes as stubs, and reports the processes that a step killed."""

from __future__ import annotations

import os
import signal

from .. import TYPE_CHECKING
from ..effects import Effect
from ..pids import get_last_pid, set_next_pid
from ..seeding.context import SeedContext
from ..stub_processes import RELOAD_SIGNALS, StubProcess
from ..system import Runtime, write_file
from .base import Resource

if TYPE_CHECKING:
    from sim2real.schema.seed import Process

FIRST_FREE_PID = 32
"""Above those of runc's threads, whose number varies between containers."""


class ProcessResource(Resource):
    """Running processes, with their PIDs, ports and open files."""

    def seed(self, context: SeedContext) -> None:
        seed = context.seed
        directories = {file.path for file in seed.files if file.kind == "dir"}
        context.stubs = [StubProcess(process.command, process.name) for process in seed.processes]
        first_pid = 1 if Runtime.vm_cgroup else get_last_pid() + 1
        first_free_pid = 0 if Runtime.vm_cgroup else FIRST_FREE_PID
        pairs = zip(seed.processes, context.stubs, strict=True)
        for process, stub in sorted(pairs, key=lambda pair: _get_start_order(pair[0].pid, first_pid)):
            for path in process.open_files:
                with context.catch_errors(f"the open file {path}"):
                    _create_open_file(context, path, process.user, path in directories)
            with context.catch_errors(f"the process {process.command}"):
                _start_stub(
                    context, process, stub, process.pid if process.pid and process.pid >= first_pid else first_free_pid
                )
        set_next_pid(first_free_pid)
        for seeded_pid in context.remapped_pids.keys() & self.machine.processes.seeded_commands.keys():
            real_pid = context.remapped_pids.pop(seeded_pid)
            context.add_problem(f"PID {seeded_pid}", f"another process has it, so this one got {real_pid}")
        if context.stubs:
            context.stand_ins.append("seeded processes are idle programs with the given command lines")

    def collect_effects(self) -> list[Effect]:
        return self.machine.processes.collect_effects()


def _start_stub(context: SeedContext, process: Process, stub: StubProcess, requested_pid: int) -> None:
    """Configure `stub` from `process`, and start it with `requested_pid` if that PID is reachable."""
    stub.identity = context.accounts.get_identity(process.user)
    stub.ports, stub.open_files = list(dict.fromkeys(process.ports)), process.open_files
    if process.ignores_term:
        stub.ignored_signals.add(signal.SIGTERM)
    if any(service.command == process.command for service in context.seed.services):
        stub.ignored_signals |= RELOAD_SIGNALS
    set_next_pid(requested_pid)
    pid = context.machine.stub_launcher.start(stub)
    for metric, usage in (("cpu", process.cpu), ("memory", process.memory)):
        if usage is not None:
            context.process_usage += f"{metric} {pid} {usage}\n"
    if process.pid and pid != process.pid:
        context.remapped_pids[process.pid] = pid


def _get_start_order(pid: int | None, first_pid: int) -> int:
    """Return the sort key of a process. PIDs only increase, so a `pid` below `first_pid` sorts last."""
    return pid if pid and pid >= first_pid else 2**31


def _create_open_file(context: SeedContext, path: str, user: str, is_directory: bool) -> None:
    """Create `path` for a process of `user` to open, unless it exists."""
    context.create_directory(path if is_directory else os.path.dirname(path))
    context.register_path(path)
    if not os.path.lexists(path):
        write_file(path, "")
        is_seeded = any(file.path == path for file in context.seed.files)
        os.chown(path, *context.get_owner_ids(context.get_default_owner(path) if is_seeded else user))
