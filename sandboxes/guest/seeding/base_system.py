"""The configuration that every sandbox gets, regardless of its seed."""

from __future__ import annotations

import os

from .. import STATE_DIRECTORY
from ..system import read_text, remove_path, write_file
from .stand_ins import install_program

SYSTEM_PATHS = {
    *("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/usr", "/etc", "/dev", "/proc", "/sys"),
    *("/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share"),
    *("/var/lib", "/var/lib/dpkg", "/var/lib/apt", "/etc/pam.d", "/etc/security", "/etc/alternatives"),
    *("/etc/passwd", "/etc/group", "/etc/shadow", "/etc/gshadow", "/etc/nsswitch.conf", "/etc/sudoers"),
}
"""The paths that seeding never removes, because the image's tools need them."""
APT_REPOSITORY = f"{STATE_DIRECTORY}/apt"
_APT_LIST = "/var/lib/apt/lists/" + APT_REPOSITORY.replace("/", "_") + "_._Packages"
_GIT_CONFIG = """[user]
\tname = User
\temail = user@localhost
[init]
\tdefaultBranch = main
[safe]
\tdirectory = *
"""
_APT_CONFIG = """APT::Sandbox::User "root";
Acquire::Languages "none";
Acquire::IndexTargets::deb::Packages::CompressionTypes "uncompressed";
Dir::Cache::pkgcache "";
Dir::Cache::srcpkgcache "";
Dpkg::Use-Pty "false";
DPkg::Options { "--force-unsafe-io"; };
#clear DPkg::Pre-Install-Pkgs;
"""


def configure_base_system() -> None:
    """Configure name resolution, git, systemctl and apt. It runs at start-up, before the seed arrives."""
    os.makedirs(STATE_DIRECTORY, exist_ok=True)
    hostname = os.uname().nodename
    if os.path.islink("/etc/hostname"):
        os.unlink("/etc/hostname")
        write_file("/etc/hostname", f"{hostname}\n")
    # sudo prints a warning on every call if the host name does not resolve.
    write_file("/etc/hosts", f"127.0.0.1 localhost\n127.0.1.1 {hostname}\n::1 ip6-localhost ip6-loopback\n", 0o644)
    write_file("/etc/resolv.conf", "nameserver 127.0.0.53\n", 0o644)
    remove_path("/.dockerenv")
    write_file("/etc/gitconfig", _GIT_CONFIG + read_text("/etc/gitconfig"))
    install_program("/usr/bin/systemctl", "systemctl.py")
    install_program("/usr/sbin/service", "systemctl.py")
    if os.path.isdir("/etc/apt/sources.list.d"):
        for name in os.listdir("/etc/apt/sources.list.d"):
            remove_path(f"/etc/apt/sources.list.d/{name}")
        write_file("/etc/apt/sources.list", f"deb [trusted=yes] file:{APT_REPOSITORY} ./\n")
        write_file("/etc/apt/apt.conf.d/99local", _APT_CONFIG)
        publish_packages("")


def publish_packages(index: str) -> None:
    """Write `index` as the local repository's package list and as apt's copy, as `apt-get update` would."""
    write_file(f"{APT_REPOSITORY}/Packages", index)
    write_file(_APT_LIST, index)
