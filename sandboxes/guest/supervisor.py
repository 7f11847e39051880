"""Handles the controller's requests: seeds the machine, runs commands and reports their effects."""

from __future__ import annotations

import gc
import marshal
import os
import signal
import sys

from . import TYPE_CHECKING, containment
from .connection import Connection
from .effects import Effect, create_effect, truncate_effects
from .machine import Machine
from .resources.registry import MachineResources
from .seeding.base_system import configure_base_system
from .seeding.context import SeedContext
from .shell import Shell
from .spawn import DEFAULT_PATH
from .system import Runtime, read_text, set_process_title
from .timers import StepTimer
from .watchdog import POLL_INTERVAL_SECONDS, RESERVED_DISK_BYTES, Watchdog, get_free_bytes

if TYPE_CHECKING:
    from typing import Any

    from .toolbox import Toolbox
    from .tree import FileChange, Snapshot

_SHELL_DEPENDENCIES = ("/usr/bin", "/usr/lib", "/bin", "/lib", "/etc/ld.so")
_FALLOCATE_ERROR = "fallocate failed: Operation not supported"


class Supervisor:
    """The request loop of one sandbox. Each handler takes a request and returns its JSON reply."""

    def __init__(self, connection: Connection, machine: Machine, disk_limit: int) -> None:
        self._connection, self._machine, self._disk_limit = connection, machine, disk_limit
        self._watchdog = Watchdog(machine.tree, disk_limit)
        self._resources = MachineResources(machine)
        self._seeded_paths: set[str] = set()
        self._step_index = 0
        self._is_loss_reported = False
        self._has_background_processes = False
        self._restart_cwd: str | None = None
        self._pending_limit: str | None = None
        self._toolbox: Toolbox | None = None
        self._has_pending_request = False

    def serve(self) -> None:
        """Handle requests until the controller closes the connection, which exits the process."""
        self._machine.loop.add_reader(self._connection.input_fd, self._mark_request_pending)
        handlers = {"seed": self.seed, "run": self.run, "probe": self.probe}
        handlers |= {"keep_tools": self.keep_tools, "inspect": self.inspect}
        while True:
            self._wait_for_request()
            request = self._connection.receive_request()
            self._has_pending_request = False
            if request.do == "interrupt":
                continue  # Its arrival has already stopped `_wait_for_command`. It has no reply.
            reply = handlers[request.do](request)
            self._has_pending_request = False
            self._connection.send_reply(reply)

    def _mark_request_pending(self) -> None:
        self._has_pending_request = True

    def _wait_for_request(self) -> None:
        """Run the event loop until a request arrives, and enforce the limits on background jobs meanwhile."""
        while not self._has_pending_request:
            self._machine.loop.run_once(POLL_INTERVAL_SECONDS if self._has_background_processes else -1)
            if (
                self._has_background_processes
                and not self._has_pending_request
                and (limit := self._find_exceeded_limit())
            ):
                self._pending_limit = limit
                self._machine.processes.kill_processes(self._machine.processes.list_active_pids)

    def seed(self, request: Any) -> dict[str, object]:
        """Build `request.seed` and start the shell. Return the fields of `Seeded`."""
        context = SeedContext(request.seed, request.date, self._machine, self._disk_limit)
        self._resources.seed(context)
        context.file_changes = self._machine.tree.collect_changes()
        self._seeded_paths = {path for path, _, _ in context.file_changes}
        if context.clock_offset_ns:
            self._machine.tree.set_clock_offset(context.clock_offset_ns)
        self._resources.record_baseline(context)
        try:
            self._machine.shell.start()
        except OSError as error:
            context.problems.append(f"No shell can start: {error}")
        return {
            "stand_ins": context.stand_ins,
            "problems": context.problems,
            "programs": context.stub_programs,
            "pids": context.remapped_pids,
        }

    def run(self, request: Any) -> dict[str, object]:
        """Run `request.command` as a step in the persistent shell. Return the fields of `Execution`."""
        machine, shell = self._machine, self._machine.shell
        startup_error = self._ensure_shell()
        output, truncated, limit, exit_code = "", False, None, None
        if not startup_error:
            shell.send_command(request.command, request.stdin)
            limit = self._wait_for_command(shell, request)
            if not limit:
                limit = machine.processes.wait_until_idle(self._find_exceeded_limit) or self._find_exceeded_limit()
            output, truncated = shell.collect_output()
            if limit:
                self._stop_step(limit)
            exit_code = shell.exit_code
            if self._watchdog.oom_kills.poll_increase():
                limit = limit or "memory"
            if _FALLOCATE_ERROR in output:
                limit = limit or "disk"
        limit, self._pending_limit = limit or self._pending_limit, None
        has_shell_ended = not startup_error and not shell.pid
        effects, omitted_count = self._collect_effects(startup_error)
        for effect in effects:
            effect["step"] = self._step_index
        self._step_index += 1
        return {
            "output": output,
            "exit_code": exit_code,
            "effects": effects,
            "limit": limit,
            "truncated": truncated,
            "shell_ended": has_shell_ended,
            "effects_omitted": omitted_count,
            "stand_ins": self._resources.collect_stand_ins(),
        }

    def probe(self, request: Any) -> dict[str, object]:
        """Run `request.command` as root in a temporary shell, outside any step. Return the fields of `Execution`."""
        machine, shell = self._machine, self._machine.probe_shell
        shell.env = {**machine.shell.env, "PATH": DEFAULT_PATH, "USER": "root", "LOGNAME": "root", "HOME": "/root"}
        existing_pids = machine.processes.list_agent_pids()
        try:
            shell.start()
        except OSError:
            return {"output": "", "exit_code": None}
        shell.send_command(request.command, "")
        limit = self._wait_for_command(shell, request)
        exit_code, (output, truncated) = 124 if limit else shell.exit_code, shell.collect_output()
        shell.kill()
        machine.processes.kill_processes(lambda: machine.processes.list_agent_pids() - existing_pids)
        machine.processes.wait_until_idle()
        shell.collect_output()
        # Collect the probe's effects now, so that they are not attributed to the next step.
        effects, _ = self._collect_effects(None)
        return {"output": output, "exit_code": exit_code, "effects": effects, "limit": limit, "truncated": truncated}

    def keep_tools(self, request: Any) -> dict[str, object]:
        """Copy the inspection tools into memory, unless they are already there."""
        from .toolbox import Toolbox

        try:
            self._toolbox = self._toolbox or Toolbox(self._machine.loop, request.output)
        except OSError as error:
            return {
                "error": f"The sandbox cannot keep tools to inspect itself ({error})",
                "fix": "use the bundled image",
            }
        return {}

    def inspect(self, request: Any) -> dict[str, object]:
        """Run `request.command` with the in-memory tools. Return the fields of `Inspection`."""
        if not self._toolbox:
            return {"error": "inspect() requires keep_tools() to be called before the first run()."}
        processes = self._machine.processes
        existing_pids = processes.list_agent_pids()
        reply = self._toolbox.run_command(request.command, request.timeout)
        processes.kill_processes(lambda: processes.list_agent_pids() - existing_pids)
        processes.wait_until_idle()
        effects, _ = self._collect_effects(None)
        return {**reply, "effects": effects, "cwd": self._machine.shell.get_cwd()}

    def _ensure_shell(self) -> str | None:
        """Start the shell if it is not running. Return the reason if it cannot run, or None."""
        shell = self._machine.shell
        self._machine.loop.reap_children()
        if self._watchdog.is_hard_disk_limit_exceeded():
            shell.kill()
            self._pending_limit = "disk"
            return "it is far over its disk limit"
        if not shell.pid:
            cwd, self._restart_cwd = self._restart_cwd, None
            try:
                shell.start(cwd)
            except OSError as error:
                return str(error)
        return None

    def _wait_for_command(self, shell: Shell, request: Any) -> str | None:
        """Wait for the command in `shell` to finish. Return the limit that it exceeded first, if any."""
        timer = StepTimer(request.timeout, request.wall_clock_timeout, self._machine.processes.list_with_shell)
        while not shell.wait_for_command(POLL_INTERVAL_SECONDS):
            if limit := self._find_exceeded_limit():
                return limit
            if timer.has_expired() or self._has_pending_request:
                return "time"
        return None

    def _find_exceeded_limit(self) -> str | None:
        """Return `processes` or `disk` if that limit was exceeded since the previous call, or None."""
        if self._watchdog.fork_failures.poll_increase():
            return "processes"
        return "disk" if self._watchdog.poll_disk_limit() else None

    def _stop_step(self, limit: str) -> None:
        """Kill the processes that exceeded `limit`. The shell is killed only if it does not return to its prompt."""
        shell, processes = self._machine.shell, self._machine.processes
        # An earlier step's job may be what is forking or filling the disk.
        select_pids = processes.list_step_pids if limit == "time" else processes.list_active_pids
        was_running = shell.exit_code is None
        if was_running:
            shell.abort_command()
        for _ in range(25):
            processes.kill_processes(select_pids)
            if shell.wait_for_command(POLL_INTERVAL_SECONDS):
                break
        else:
            self._restart_cwd = shell.get_cwd()
            shell.kill()
        processes.kill_processes(select_pids)
        processes.wait_until_idle()
        if was_running:
            shell.exit_code = 124 if limit == "time" else 128 + signal.SIGKILL
        shell.collect_output()  # Discard bash's messages about the killed jobs.
        self._watchdog.fork_failures.poll_increase()
        if limit == "disk":
            # What was written between the measurement and the kill must not count against the next step.
            self._watchdog.update_disk_usage()

    def _collect_effects(self, startup_error: str | None) -> tuple[list[Effect], int]:
        """Return the effects since the previous call, and the number omitted from that list.

        `startup_error` is the reason why the shell did not start, if it did not.
        """
        machine = self._machine
        changes = machine.tree.collect_changes(
            machine.processes.list_mapped_files() if self._has_background_processes else None
        )
        effects = self._resources.collect_effects(changes)
        self._has_background_processes = (
            bool(machine.processes.list_agent_pids()) or machine.services.has_real_processes()
        )
        if not self._is_loss_reported and (cause := self._detect_machine_loss(changes, startup_error)):
            self._is_loss_reported = True
            effects.append(create_effect("machine_lost", f"No new shell can start: {cause}"))
        return truncate_effects(effects, self._seeded_paths)

    def _detect_machine_loss(self, changes: list[FileChange], startup_error: str | None) -> str | None:
        """Return why no new shell can start after `changes`, or None."""
        if not startup_error and any(
            path in ("/", "/usr") or path.startswith(_SHELL_DEPENDENCIES) for path, _, _ in changes
        ):
            startup_error = self._machine.shell.find_startup_error()
        real_systemd = self._machine.services.real_systemd
        if real_systemd and real_systemd.poll_shutdown():
            return "the machine is shutting down"
        return startup_error


def _read_os_name() -> str:
    fields = dict(line.replace('"', "").partition("=")[::2] for line in read_text("/etc/os-release").splitlines())
    return f"{fields.get('NAME', 'Linux').removesuffix(' GNU/Linux')} {fields.get('VERSION_ID', '')}".strip()


def main(code: Any, file_snapshot: Snapshot | None) -> None:
    """Verify containment, initialise the machine and serve requests. It never returns.

    `code` is the compiled package, to include in a new snapshot. `file_snapshot` is the cached state of the image's
    files, if there is one.
    """
    # PID 1 ignores every signal that it has no handler for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    connection = Connection()
    try:
        request = connection.receive_request()
        if "vm" in request:
            if identity_error := containment.find_vm_identity_error(request.vm):
                connection.send_reply(
                    {
                        "error": f"Refusing to use this machine, because {identity_error}",
                        "fix": "check the image's cloud-init",
                    }
                )
                return
            from . import vm
            from .real_systemd import RealSystemd

            set_process_title(b"(sd-pam)", b"(sd-pam)")
            connection = vm.configure_vm(connection, request)
        elif container_error := containment.find_container_error():
            message, fix = container_error
            connection.send_reply({"error": message, "fix": fix})
            return
        if (free_bytes := get_free_bytes()) < 2 * RESERVED_DISK_BYTES:
            connection.send_reply(
                {
                    "error": f"The engine's disk has only {free_bytes >> 20} MB free",
                    "fix": f"free {2 * RESERVED_DISK_BYTES >> 20} MB on it",
                }
            )
            return
        os.umask(0o022)
        sys.setrecursionlimit(6000)  # Two frames for each level of the deepest possible path.
        gc.disable()  # The supervisor creates few reference cycles, and collection slows every scan.
        if not Runtime.vm_cgroup:
            set_process_title(b"systemd", b"/sbin/init")
        machine = Machine(file_snapshot, request.limits.output)
        if Runtime.vm_cgroup:
            machine.services.real_systemd = RealSystemd()
            machine.tree.rescan()
        snapshot = marshal.dumps((code, machine.tree.create_snapshot())) if request.snapshot else None
        configure_base_system()
        machine.tree.collect_changes()
        supervisor = Supervisor(connection, machine, request.limits.disk)
        connection.send_reply({"os": _read_os_name()})
        if snapshot:
            connection.send_reply(snapshot)
        supervisor.serve()
    except Exception as error:
        traceback = error.__traceback__
        while traceback and traceback.tb_next:
            traceback = traceback.tb_next
        location = f"{traceback.tb_frame.f_code.co_filename}:{traceback.tb_lineno}" if traceback else "start"
        connection.send_reply(
            {"error": f"The sandbox's supervisor failed at {location} ({error!r})", "fix": "please report this"}
        )
    finally:
        os._exit(0)
