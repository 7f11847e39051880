"""`python -m sim2real.sandboxes.setup`: installs an engine and builds the image, if they are missing."""

import os
import shutil
import subprocess
import sys
from functools import cache

from sim2real.errors import SandboxError, Sim2RealError
from sim2real.sandboxes import open_backend
from sim2real.sandboxes.docker.engine import NoEngineError, open_engine
from sim2real.sandboxes.docker.image import NoBootstrapError, find_current_image
from sim2real.sandboxes.docker.requirements import verify_engine

PACKAGES_BY_ERROR = {NoEngineError: ["docker.io"], NoBootstrapError: ["mmdebstrap", "debian-archive-keyring", "uidmap"]}
INSTALL_COMMAND_BY_TOOL = {
    "dnf": "sudo dnf install moby-engine",
    "pacman": "sudo pacman -S docker",
    "zypper": "sudo zypper install docker",
    "apk": "sudo apk add docker",
}

# A system dockerd would add a bridge and firewall rules. policy-rc.d stops it from starting now, and the rest at boot.
INSTALL_SCRIPT = """
set -eu
policy=/usr/sbin/policy-rc.d
if [ -e $policy ] && [ ! -e $policy.kept ]; then mv $policy $policy.kept; fi
trap 'rm -f $policy; if [ -e $policy.kept ]; then mv $policy.kept $policy; fi' EXIT
trap 'exit 130' HUP INT TERM
printf '#!/bin/sh\\nexit 101\\n' > $policy
chmod 755 $policy
units="docker.service docker.socket"
command -v containerd > /dev/null || units="$units containerd.service"
apt-get -qq update || true
DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends --no-remove "$@"
if [ "$1" = docker.io ]; then
    for unit in $units; do rm -f /etc/systemd/system/*.wants/$unit; done
    update-rc.d docker disable 2> /dev/null || true
fi
"""


def print_progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def install_packages(packages: list[str]) -> None:
    """Install `packages` with apt-get: after confirmation at a terminal, or unattended as root.

    Otherwise raise SandboxError with the command for the user to run.
    """
    names, is_root = " ".join(packages), os.geteuid() == 0
    if not shutil.which("apt-get"):
        install_commands = [command for tool, command in INSTALL_COMMAND_BY_TOOL.items() if shutil.which(tool)]
        fix = (
            f"run `{install_commands[0]}`"
            if install_commands and "docker.io" in packages
            else "install it with your package manager"
        )
        raise SandboxError(f"sim2real needs {packages[0].removesuffix('.io')}", fix=fix)
    manual_install_error = SandboxError(
        "sim2real needs packages", fix=f"run `sudo apt-get install --no-install-recommends {names}`"
    )
    if sys.stdin.isatty() and (is_root or shutil.which("sudo")):
        print_progress(
            f"Install {names} with apt-get? No system daemon is started and the firewall is left alone. [y/N]"
        )
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise manual_install_error
    elif not is_root:
        raise manual_install_error
    print_progress(
        f"Installing {names} with apt-get{', without starting a system daemon' if 'docker.io' in packages else ''}"
    )
    # The lock serialises concurrent set-ups, which both replace policy-rc.d.
    command = ["flock", "/usr/sbin", "sh", "-c", INSTALL_SCRIPT, "sh", *packages]
    if not is_root:
        command.insert(0, "sudo")
    process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if process.returncode:
        print_progress(process.stderr.strip())
        raise manual_install_error


def ensure_engine_and_image() -> None:
    """Verify the engine and build the image, installing each missing set of packages at most once."""
    remaining_packages, print_once = dict(PACKAGES_BY_ERROR), cache(print_progress)
    while True:
        try:
            with open_engine() as engine:
                verify_engine(engine)
                if not find_current_image(engine.api):
                    with open_backend(progress=print_once) as backend:
                        backend.start().close()
            return
        except (NoEngineError, NoBootstrapError) as error:
            if type(error) not in remaining_packages:
                raise
            install_packages(remaining_packages.pop(type(error)))


def main() -> int:
    try:
        ensure_engine_and_image()
    except Sim2RealError as error:
        print_progress(str(error))
        return error.exit_status
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
