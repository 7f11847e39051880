"""Runs a command against Docker 28 or later, with the containerd image store.

`python tests/support/recent_docker.py COMMAND...`, as root on Debian, unpacks the engine from Debian forky into the
cache, starts it, and runs COMMAND with SIM2REAL_DOCKER_HOST set. The system's own Docker packages stay as they are.
Without COMMAND, it only unpacks.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock
from isolated_engine import create_network_namespace, start_engine
from system_packages import install_missing_packages

from sim2real.sandboxes.cache import get_cache_directory
from sim2real.sandboxes.docker.engine import connect_engine

SUITE = "forky"
MINIMUM_MAJOR_VERSION = 28
PACKAGES = ["docker.io", "containerd", "runc", "tini-static", "libc6", "libseccomp2"]
TOOLS = {"patchelf": "patchelf", "mmdebstrap": "mmdebstrap"}
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def get_debian_mirror():
    """Return the URI from which this machine's apt gets Debian's main archive."""
    subprocess.run(["apt-get", "-qq", "update"], check=False)  # A failing third-party source does not matter.
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    if not (uris := subprocess.check_output(query, text=True).split()):
        raise RuntimeError("apt has no source with the label Debian: run this on Debian.")
    return uris[0]


def download_packages(directory):
    """Download PACKAGES into `directory`, with an apt state that is separate from the system's."""
    (directory / "lists/partial").mkdir(parents=True)
    (directory / "sources.list").write_text(f"deb [signed-by={KEYRING}] {get_debian_mirror()} {SUITE} main\n")
    settings = {
        "Dir::Etc::SourceList": directory / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": directory / "lists",
        "Dir::State::Status": os.devnull,
        "Dir::Cache": directory,
        "APT::Sandbox::User": "root",
        "Acquire::Retries": 3,
    }
    apt = ["apt-get", "-qq", *(f"--option={name}={value}" for name, value in settings.items())]
    subprocess.run([*apt, "update", "--error-on=any"], check=True)
    subprocess.run([*apt, "download", *PACKAGES], cwd=directory, check=True)


def unpack_engine():
    """Return the cached directory that holds the unpacked PACKAGES."""
    root = get_cache_directory("recent-docker") / SUITE
    with FileLock(root.with_suffix(".lock")):
        if not root.exists():
            with tempfile.TemporaryDirectory(dir=root.parent) as name:
                download_packages(Path(name))
                draft = Path(name, "root")
                for package in Path(name).glob("*.deb"):
                    subprocess.run(["dpkg-deb", "-x", package, draft], check=True)
                relink_runc(draft, root)
                draft.rename(root)
    return root


def relink_runc(draft, root):
    """Make the runc in `draft` load the unpacked libc, once `draft` is renamed to `root`. The system's is too old."""
    (loader,) = draft.glob("usr/lib/*-linux-gnu/ld-linux*.so.*")
    loader = root / loader.relative_to(draft)
    options = ["--set-interpreter", loader, "--force-rpath", "--set-rpath", loader.parent]
    subprocess.run(["patchelf", *options, draft / "usr/bin/runc"], check=True)


def verify_engine(address):
    with connect_engine(address) as api:
        info = api.info()
    assert int(info["ServerVersion"].partition(".")[0]) >= MINIMUM_MAJOR_VERSION, info["ServerVersion"]
    assert ["driver-type", "io.containerd.snapshotter.v1"] in info["DriverStatus"], info["DriverStatus"]
    print(f"Docker {info['ServerVersion']} with the containerd image store", flush=True)


def main(command):
    install_missing_packages(TOOLS)
    root = unpack_engine()
    if not command:
        return 0
    os.environ["PATH"] = f"{root}/usr/sbin:{root}/usr/bin:{os.environ['PATH']}"
    (cache_directory := root.with_name("cache")).mkdir(exist_ok=True)
    options = ["--feature=containerd-snapshotter=true"]
    with create_network_namespace() as namespace, start_engine(namespace, cache_directory, options) as address:
        verify_engine(address)
        return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
