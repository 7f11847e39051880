"""The container's capabilities, seccomp filter and limits. The supervisor verifies the essential ones from inside."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from sim2real.sandboxes.base import Limits
from sim2real.sandboxes.channel import SUPERVISOR_COMMAND
from sim2real.schema.seed import MAX_PROCESSES

CAPABILITIES = [
    *["AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "NET_BIND_SERVICE", "SETGID", "SETUID"],
    # Lets `sudo lsof` name other users' processes. The system calls that trace or write to a process stay denied.
    "SYS_PTRACE",
]

# Linux's numbers, whatever the controller runs on.
_ENOSYS, _EOPNOTSUPP = 38, 95
_NEW_NAMESPACES = 0x7E020000
_SOCKET_FAMILIES = (1, 2, 10, 16)  # Unix, IPv4, IPv6 and netlink.


def _build_allow_rule(name: str, operator: str, first_argument: int) -> dict[str, Any]:
    """Return a rule that allows the system call `name` if its first argument satisfies the comparison."""
    condition = {"index": 0, "op": f"SCMP_CMP_{operator}", "value": first_argument}
    return {"names": [name], "args": [condition], "action": "SCMP_ACT_ALLOW"}


@cache
def build_seccomp_profile() -> str:
    """Return the seccomp profile as JSON. It allows fewer system calls than Docker's default."""
    lines = Path(__file__).with_name("syscalls.txt").read_text().splitlines()
    rules = [
        {"names": [name for line in lines for name in line.partition("#")[0].split()], "action": "SCMP_ACT_ALLOW"},
        # It can allocate gigabytes between two polls of the watchdog.
        {"names": ["fallocate"], "action": "SCMP_ACT_ERRNO", "errnoRet": _EOPNOTSUPP},
        # A filter cannot read its flags. On ENOSYS, programs fall back to `clone`.
        {"names": ["clone3"], "action": "SCMP_ACT_ERRNO", "errnoRet": _ENOSYS},
        _build_allow_rule("clone", "MASKED_EQ", _NEW_NAMESPACES),
        *(_build_allow_rule("socket", "EQ", family) for family in _SOCKET_FAMILIES),
    ]
    return json.dumps({"defaultAction": "SCMP_ACT_ERRNO", "syscalls": rules})


def build_container_config(image: str, hostname: str, labels: dict[str, str], limits: Limits) -> dict[str, Any]:
    """Return the body of the engine's `POST /containers/create` request for a sandbox."""
    return {
        "Image": image,
        "Entrypoint": SUPERVISOR_COMMAND,
        "Cmd": [],
        "User": "0:0",
        "WorkingDir": "/",
        "Hostname": hostname,
        "Labels": labels,
        "Healthcheck": {"Test": ["NONE"]},
        "StopSignal": "SIGKILL",
        # Unlike the mode `none` alone, this leaves /etc/hosts an ordinary file and skips a slow hook.
        "NetworkDisabled": True,
        # The supervisor exits when its input ends, so a killed controller leaves nothing.
        **dict.fromkeys(["OpenStdin", "StdinOnce", "AttachStdin", "AttachStdout", "AttachStderr"], True),
        "HostConfig": {
            "AutoRemove": True,
            "Init": False,
            "NetworkMode": "none",
            "IpcMode": "private",
            # The kernel shares the modes of /proc's entries with the host, so `chmod -R` would reach it.
            "ReadonlyPaths": ["/proc"],
            "CapDrop": ["ALL"],
            "CapAdd": CAPABILITIES,
            "SecurityOpt": [f"seccomp={build_seccomp_profile()}"],
            "PidsLimit": limits.processes + MAX_PROCESSES,
            "Memory": limits.memory,
            "MemorySwap": limits.memory,
            "Ulimits": [{"Name": "core", "Soft": 0, "Hard": 0}],
            "LogConfig": {"Type": "none"},
        },
    }
