"""Verifies, from inside the sandbox, that commands cannot reach the host."""

from __future__ import annotations

import os

from . import TYPE_CHECKING
from .system import read_text

if TYPE_CHECKING:
    from typing import Any

SECRET_PATH = "/run/sim2real/proof"
INSTANCE_ID_PATH = "/var/lib/cloud/data/instance-id"
BOOT_ID_PATH = "/proc/sys/kernel/random/boot_id"

_IDENTITY_UID_MAP = ["0", "0", "4294967295"]
_KERNEL_FILE_SYSTEMS = ("proc", "sysfs", "cgroup", "cgroup2", "debugfs", "tracefs", "securityfs", "devtmpfs")
_FORBIDDEN_CAPABILITIES = {
    2: "DAC_READ_SEARCH",
    12: "NET_ADMIN",
    13: "NET_RAW",
    16: "SYS_MODULE",
    17: "SYS_RAWIO",
    21: "SYS_ADMIN",
}
_FORBIDDEN_CAPABILITIES |= {22: "SYS_BOOT", 25: "SYS_TIME", 27: "MKNOD"}


def _read_status_field(name: str) -> str:
    """Return the value of the field `name` in /proc/self/status."""
    return read_text("/proc/self/status").partition(f"\n{name}:")[2].partition("\n")[0].strip()


def find_vm_identity_error(expected: Any) -> str | None:
    """Return why this machine may not be the VM that the controller launched, or None. It writes nothing.

    `expected` has the instance's `secret`, its `instance` id and the boot id of the `controller`.
    """
    if read_text(BOOT_ID_PATH).strip() in ("", expected.controller):
        return "it may be the controller's own machine"
    if len(expected.secret) < 32 or read_text(SECRET_PATH).strip() != expected.secret:
        return "it does not hold the secret from the instance's user data"
    if not expected.instance or read_text(INSTANCE_ID_PATH).strip() != expected.instance:
        return f"cloud-init does not know it as {expected.instance}"
    return None


def find_isolation_violation() -> str | None:
    """Return a description of the first failed isolation check, or None if the container is isolated."""
    violation = _find_failed_check()
    if violation and read_text("/proc/self/uid_map").split() not in ([], _IDENTITY_UID_MAP):
        return f"it is in a user namespace (as under rootless Docker or userns-remap) and {violation}"
    return violation


def find_container_error() -> tuple[str, str] | None:
    """Return the error and its fix for a container that is not isolated or cannot run setuid programs, or None."""
    if violation := find_isolation_violation():
        return f"Refusing to use this sandbox, because {violation}", "use a rootful Docker engine with runc"
    if _read_status_field("NoNewPrivs") == "1":
        return "The engine sets no-new-privileges, which disables sudo in a sandbox", "use a Docker engine without it"
    return None


def _find_failed_check() -> str | None:
    if not os.statvfs("/proc").f_flag & os.ST_RDONLY:
        return "its /proc is writable, so `chmod -R` would change the host's"
    # A later mount hides an earlier one at the same mount point.
    mounts = {fields[1]: fields for fields in map(str.split, read_text("/proc/self/mounts").splitlines())}
    for mount_point, (_, _, file_system, *_) in mounts.items():
        if (
            file_system in _KERNEL_FILE_SYSTEMS
            and os.path.exists(mount_point)
            and not os.statvfs(mount_point).f_flag & os.ST_RDONLY
        ):
            return f"its {mount_point} is writable"
    if os.getpid() != 1:
        return "the supervisor is not its first process"
    routes = read_text("/proc/net/route").splitlines()[1:] + read_text("/proc/net/if_inet6").splitlines()
    if any("lo" not in route.split() for route in routes):
        return "it has a network"
    bounding_set = int(_read_status_field("CapBnd"), 16)
    for bit, name in _FORBIDDEN_CAPABILITIES.items():
        if bounding_set >> bit & 1:
            return f"it has the capability {name}"
    if _read_status_field("Seccomp") != "2":
        return "its system calls are not filtered"
    return None
