"""A standalone script that runs the private dockerd until no process holds a lease on it. private.py starts it."""

import fcntl
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

STOP_TIMEOUT_SECONDS = 30
MAX_LOG_BYTES = 2**20
CGROUP_ROOT = Path("/sys/fs/cgroup")


def build_daemon_command(dockerd: str, engine_directory: Path, runtime_directory: Path) -> list[str]:
    """Return the command line that runs `dockerd` in its own namespaces, with no bridge and no firewall rules."""
    # In its own PID and mount namespaces, no helper process or mount can outlive the daemon.
    isolation = ["setpriv", "--pdeathsig=KILL", "unshare", "--mount", "--pid", "--mount-proc", "--kill-child"]
    if any(name == "docker0" for _, name in socket.if_nameindex()):
        isolation.append("--net")  # --bridge=none would delete the bridge of the user's stopped engine.
    return [
        *isolation,
        *["sh", "-c", INIT_SCRIPT, "sh", str(engine_directory), str(runtime_directory), dockerd],
        f"--containerd={runtime_directory / 'containerd.sock'}",
        f"--config-file={runtime_directory / 'daemon.json'}",
        f"--host=unix://{runtime_directory / 'docker.sock'}",
        f"--data-root={engine_directory / 'data'}",
        f"--exec-root={runtime_directory / 'x'}",
        f"--pidfile={runtime_directory / 'pid'}",
        f"--cgroup-parent=/{runtime_directory.name}",
        *["--bridge=none", "--iptables=false", "--ip6tables=false", "--ip-forward=false", "--ip-masq=false"],
        *["--exec-opt=native.cgroupdriver=cgroupfs", "--group=root", "--log-level=warn", "--shutdown-timeout=2"],
    ]


# The namespace's first process. It reaps orphans, and stops the daemon when its standard input ends. It runs
# containerd itself, because dockerd takes a second to stop one of its own, and the system's cannot see our mounts.
# Without containerd, dockerd would hang at every request, so the script exits when containerd does.
INIT_SCRIPT = """
home=$1 run=$2
shift 2
mkdir -p /run/containerd && mount -t tmpfs tmpfs /run/containerd || exit
trap 'exit 1' USR1
{
    containerd -l warn -c "$run/containerd.toml" -a "$run/containerd.sock" --root "$home/data/containerd/daemon"
    kill -USR1 $$
} &
until [ -S "$run/containerd.sock" ]; do sleep 0.01; done
exec 3<&0
"$@" 3<&- &
daemon=$!
{ read -r _ <&3; kill "$daemon"; } &
wait "$daemon"
"""
CONTAINERD_CONFIG = 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n'


def list_cgroups(runtime_directory: Path) -> list[Path]:
    """Return the engine's v1 and v2 cgroup directories, children first."""
    roots = [CGROUP_ROOT / runtime_directory.name, *CGROUP_ROOT.glob(f"*/{runtime_directory.name}")]
    return [Path(path) for root in roots for path, _, _ in os.walk(root, topdown=False)]


def remove_runtime_state(runtime_directory: Path) -> None:
    """Remove the daemon's runtime directory and cgroups. The caller must hold the lock on the PID file."""
    shutil.rmtree(runtime_directory, ignore_errors=True)
    deadline = time.monotonic() + 5
    while (groups := list_cgroups(runtime_directory)) and time.monotonic() < deadline:
        for group in groups:
            with suppress(OSError):  # Its processes are still exiting.
                group.rmdir()
        time.sleep(0.002)


def remove_partial_containers(data_directory: Path) -> None:
    """Remove the containers that a stopped daemon partly created or removed, which it can never load or list."""
    for layer_database in data_directory.glob("image/*/layerdb"):
        for container in data_directory.glob("containers/*"):
            if not (layer_database / "mounts" / container.name).exists():
                shutil.rmtree(container, ignore_errors=True)


def supervise_daemon(dockerd: str, engine_directory: Path, runtime_directory: Path) -> None:
    """Run `dockerd` until the last lease is released, SIGTERM arrives or it exits. Then clean up and exit."""
    with open(engine_directory / "keeper", "a") as pid_file, open(engine_directory / "users", "a") as lease_file:
        fcntl.flock(pid_file, fcntl.LOCK_EX)
        should_stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: should_stop.set())
        pid_file.truncate(0)
        print(os.getpid(), file=pid_file, flush=True)
        remove_runtime_state(runtime_directory)
        remove_partial_containers(engine_directory / "data")
        runtime_directory.mkdir(mode=0o700)
        (runtime_directory / "daemon.json").write_text("{}")
        (runtime_directory / "containerd.toml").write_text(CONTAINERD_CONFIG)
        path = f"{Path(dockerd).parent}:{os.environ.get('PATH', os.defpath)}:/usr/local/sbin:/usr/sbin:/sbin"
        daemon = subprocess.Popen(
            build_daemon_command(dockerd, engine_directory, runtime_directory),
            stdin=subprocess.PIPE,
            env={**os.environ, "PATH": path},
        )

        def wait_until_unused() -> None:
            fcntl.flock(lease_file, fcntl.LOCK_EX)
            should_stop.set()

        def wait_for_exit() -> None:
            daemon.wait()
            has_exited.set()
            should_stop.set()

        has_exited = threading.Event()
        for target in (wait_until_unused, wait_for_exit):
            threading.Thread(target=target, daemon=True).start()
        while not should_stop.wait(5):
            if os.fstat(1).st_size > MAX_LOG_BYTES:  # containerd logs a kilobyte for each container, at any level.
                os.ftruncate(1, 0)
        assert daemon.stdin
        daemon.stdin.close()
        if not has_exited.wait(STOP_TIMEOUT_SECONDS):
            daemon.kill()
            has_exited.wait()
        remove_runtime_state(runtime_directory)
        remove_partial_containers(engine_directory / "data")
        # Exit with the lock held: the last client waits for its release to know that this process has exited.
        os._exit(0)


if __name__ == "__main__":
    supervise_daemon(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
