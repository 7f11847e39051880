import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from isolated_engine import needs_root

from sim2real.errors import SandboxError
from sim2real.sandboxes.docker import engine

LEASE_SCRIPT = """
import sys
from sim2real.sandboxes.docker import engine, private
with private.lease_engine(engine.find_dockerd(), lambda _: None) as path:
    print(path, flush=True)
    sys.stdin.read()
"""


def find_processes_with_argument(text):
    paths = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            paths += [path] if text.encode() in path.read_bytes() else []
        except OSError:
            continue
    return paths


@needs_root
@pytest.mark.parametrize("killed", [False, True])
def test_private_engine_is_shared_and_stops_after_its_last_user(tmp_path, killed):
    interfaces = os.listdir("/sys/class/net")
    env = {**os.environ, "SIM2REAL_CACHE": str(tmp_path)}
    options = {"env": env, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", LEASE_SCRIPT], **options) as first,
        subprocess.Popen([sys.executable, "-c", LEASE_SCRIPT], **options) as second,
    ):
        [path] = {first.stdout.readline().strip(), second.stdout.readline().strip()}
        first.communicate()
        with engine.connect_engine(f"unix://{path}") as api:
            assert api.ping()
        assert os.listdir("/sys/class/net") == interfaces
        assert find_processes_with_argument(str(tmp_path))
        if killed:
            second.kill()
    deadline = time.monotonic() + 60
    while find_processes_with_argument(str(tmp_path)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert not Path(path).parent.exists()
    assert str(tmp_path) not in Path("/proc/mounts").read_text()


def test_a_local_engine_is_preferred(backend, monkeypatch):
    monkeypatch.delenv("SIM2REAL_DOCKER_HOST", raising=False)
    monkeypatch.setenv("DOCKER_HOST", backend.engine.address)
    with engine.open_engine() as opened_engine:
        assert (opened_engine.kind, opened_engine.address) == ("local", backend.engine.address)


def test_a_remote_docker_host_is_not_followed(monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "tcp://127.0.0.1:1")
    assert all(path.startswith("/") for path in engine.list_local_sockets())


@pytest.mark.parametrize(
    ("program", "uid", "fix"), [(None, 0, "sandboxes.setup"), ("/usr/sbin/dockerd", 1000, "systemctl start docker")]
)
def test_no_engine_names_the_fix(monkeypatch, program, uid, fix):
    monkeypatch.delenv("SIM2REAL_DOCKER_HOST", raising=False)
    monkeypatch.setattr(engine, "list_local_sockets", list)
    monkeypatch.setattr(engine, "find_dockerd", lambda: program)
    monkeypatch.setattr(os, "geteuid", lambda: uid)
    with pytest.raises(SandboxError, match=fix), engine.open_engine():
        pass
