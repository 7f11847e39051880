"""Builds an instance's cloud-init configuration: SSH keys, the identity secret, packages and a shutdown timer."""

import json
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from sim2real.sandboxes.layers import Layers, read_layer_files

GUEST_DIRECTORY = "/run/sim2real"
_PACKAGE_DIRECTORY = Path(__file__).parent
_SSHD_CONFIG = f"""AuthorizedKeysFile {GUEST_DIRECTORY}/authorized_keys
PermitRootLogin prohibit-password
PasswordAuthentication no
DisableForwarding yes
ClientAliveInterval 30
ClientAliveCountMax 20
"""
# Daemons and our own login then leave free the PIDs that trajectories name.
_SKIP_LOW_PIDS_COMMAND = "echo 3000000 > /proc/sys/kernel/ns_last_pid"
# A login would start logind and a user manager, and `su` would move its processes out of the supervisor's cgroup.
_DISABLE_SESSIONS_COMMAND = "sed -i -e /pam_systemd/d -e /pam_motd/d /etc/pam.d/common-session /etc/pam.d/sshd"


@dataclass(frozen=True)
class KeyPair:
    """An Ed25519 key pair in OpenSSH's formats. It is never written to the controller's disk."""

    private: str = field(repr=False)
    public: str

    @classmethod
    def generate(cls) -> KeyPair:
        key = Ed25519PrivateKey.generate()
        private = key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
        return cls(private.decode(), key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode())


@dataclass(frozen=True)
class InstanceIdentity:
    """The host key and secret that are unique to one instance."""

    host_key: KeyPair = field(default_factory=KeyPair.generate)
    secret: str = field(default_factory=lambda: secrets.token_hex(32), repr=False)


def build_user_data(identity: InstanceIdentity, login: KeyPair, minutes: int, layers: Layers = ()) -> str:
    """Return the cloud-config for an instance with `identity` that accepts `login` and powers off after `minutes`.

    The instance installs the base packages and `layers`.
    """
    packages = (_PACKAGE_DIRECTORY.parent / "dockerfiles/packages.txt").read_text().split()
    files = {
        "/etc/ssh/sshd_config.d/00-sim2real.conf": _SSHD_CONFIG,
        f"{GUEST_DIRECTORY}/authorized_keys": f"{login.public}\n",
        f"{GUEST_DIRECTORY}/proof": identity.secret,
        f"{GUEST_DIRECTORY}/prepare.sh": (_PACKAGE_DIRECTORY / "prepare.sh").read_text(),
    }
    if layers:
        files |= {f"{GUEST_DIRECTORY}/layers/{name}": text for name, text in read_layer_files(layers).items()}
        files[f"{GUEST_DIRECTORY}/layers/selected"] = " ".join(layers)
    # The timer covers the time before the CloudWatch alarm exists. A command can stop it, but none runs until then.
    # systemd-run would wait here for D-Bus, which starts later.
    timer_commands = [
        f"printf '[Timer]\\nOnBootSec={minutes}min\\nUnit=poweroff.target\\n' > /run/systemd/system/sim2real.timer",
        "systemctl start --no-block sim2real.timer",
    ]
    config = {
        "users": [],
        "ssh_keys": {"ed25519_private": identity.host_key.private, "ed25519_public": identity.host_key.public},
        "bootcmd": [*timer_commands, _SKIP_LOW_PIDS_COMMAND, _DISABLE_SESSIONS_COMMAND],
        "write_files": [{"path": path, "content": text, "permissions": "0600"} for path, text in files.items()],
        "runcmd": [["sh", f"{GUEST_DIRECTORY}/prepare.sh", *packages]],
    }
    return f"#cloud-config\n{json.dumps(config, indent=1)}\n"
