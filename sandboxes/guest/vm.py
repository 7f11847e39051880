"""Configures a VM for the supervisor, which runs there beside the real init and its daemons.

Nothing here may run until `containment.find_vm_identity_error` has returned None.
"""

from __future__ import annotations

import os
import socket

from . import TYPE_CHECKING, containment, relay, tree
from .connection import Connection
from .seeding.stand_ins import save_original_program
from .spawn import find_executables
from .system import Runtime, libc, read_text, remove_path, write_file

if TYPE_CHECKING:
    from typing import Any

DEFAULT_HOSTNAME = "server"
_CGROUP = "/session"
_PR_SET_CHILD_SUBREAPER = 36
_FIRST_PID = 7000
_DAEMON_DIRECTORIES = {"/run/systemd", "/run/udev", "/run/log", "/run/sshd", "/run/sim2real", "/snap", "/dev/hugepages"}


def configure_vm(connection: Connection, request: Any) -> Connection:
    """Start the relay on `connection`, apply the limits in `request`, and return the connection to the relay."""
    os.unlink(containment.SECRET_PATH)  # Deleting the secret prevents a second use of the machine.
    connection = relay.start_relay(connection)
    Runtime.vm_cgroup = _CGROUP
    # The cgroup separates the commands' processes from the system's, and enforces the limits.
    for name, value in (("pids.max", request.tasks), ("memory.max", request.limits.memory), ("cgroup.procs", 0)):
        write_file(f"/sys/fs/cgroup{_CGROUP}/{name}", str(value))
    libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    write_file("/proc/sys/fs/inotify/max_user_watches", "500000")
    tree.EXCLUDED_PATHS.update(_DAEMON_DIRECTORIES)
    for path in (*find_executables("systemctl")[:1], *find_executables("service")[:1]):
        save_original_program(path)
    remove_path("/etc/resolv.conf")  # It may be a link into systemd's files.
    set_hostname(DEFAULT_HOSTNAME)
    write_file("/proc/sys/kernel/ns_last_pid", str(_FIRST_PID - 1))
    return connection


def set_hostname(hostname: str) -> None:
    """Set the host name in the kernel, /etc/hostname and /etc/hosts."""
    hosts = read_text("/etc/hosts").replace(f"127.0.1.1 {os.uname().nodename}\n", f"127.0.1.1 {hostname}\n")
    socket.sethostname(hostname)
    write_file("/etc/hostname", f"{hostname}\n")
    write_file("/etc/hosts", hosts)
