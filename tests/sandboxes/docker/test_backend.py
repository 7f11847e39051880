import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest

from sim2real.errors import InputError, SandboxError
from sim2real.sandboxes import maintenance, open_backend
from sim2real.sandboxes.base import DiagnosticCheck
from sim2real.sandboxes.docker import backend as docker_backend
from sim2real.sandboxes.docker import owners
from sim2real.sandboxes.docker.containment import build_seccomp_profile
from sim2real.schema.seed import Seed

CONTROLLER = """
import json, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
from sim2real.sandboxes import open_backend
with open_backend() as backend:
    sandbox = backend.start()
    backend._create_container("never-started", backend._base_image)
    print(json.dumps(backend.labels), flush=True)
    sandbox.run("sleep 60")
"""


def list_containers(backend, labels):
    return list(owners.list_containers(backend.engine.api, labels))


def override_host_config(monkeypatch, **host_config):
    build_real_config = docker_backend.build_container_config

    def build_config(*arguments):
        container_config = build_real_config(*arguments)
        return {**container_config, "HostConfig": {**container_config["HostConfig"], **host_config}}

    monkeypatch.setattr(docker_backend, "build_container_config", build_config)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_controller_leaves_no_container(backend, number):
    command = [sys.executable, "-c", CONTROLLER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as controller:
        labels = json.loads(controller.stdout.readline())
        assert list_containers(backend, labels)
        controller.send_signal(number)
    deadline = time.monotonic() + 60
    while list_containers(backend, labels):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("change", "expected_message"),
    [({"ReadonlyPaths": []}, "/proc is writable"), ({"CapAdd": ["MKNOD"]}, "capability MKNOD")],
)
def test_a_sandbox_that_is_not_contained_is_refused(backend, monkeypatch, change, expected_message):
    override_host_config(monkeypatch, **change)
    with open_backend() as unsafe_backend, pytest.raises(SandboxError, match=expected_message):
        unsafe_backend.start()
    assert list_containers(backend, unsafe_backend.labels) == []


def test_a_sandbox_without_setuid_is_refused(backend, monkeypatch):
    override_host_config(monkeypatch, SecurityOpt=[f"seccomp={build_seccomp_profile()}", "no-new-privileges"])
    with open_backend() as restricted, pytest.raises(SandboxError, match="no-new-privileges, which disables sudo"):
        restricted.start()


def test_a_killed_container_is_a_clear_error(backend):
    with open_backend() as new_backend:
        sandbox = new_backend.start()
        (container,) = list_containers(new_backend, new_backend.labels)  # The first sandbox has no spares.
        owners.remove_container(new_backend.engine.api, container)
        with pytest.raises(SandboxError, match="stopped unexpectedly"):
            sandbox.run("true")
        assert new_backend.start().run("echo fine").output == "fine\n"


def test_threads_share_a_backend_and_leak_nothing(backend):
    before = len(os.listdir("/proc/self/fd"))

    def run_job(number):
        with new_backend.start() as sandbox:
            return sandbox.run(f"echo {number} >> /srv/f; cat /srv/f").output

    with open_backend() as new_backend, ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run_job, range(6))) == [f"{number}\n" for number in range(6)]
    assert list_containers(backend, new_backend.labels) == []
    # The session's backend may have opened connections meanwhile.
    assert len(os.listdir("/proc/self/fd")) <= before + 4
    with pytest.raises(SandboxError, match="closed"):
        new_backend.start()


def test_replaced_spare_container_is_unused(backend):
    with open_backend() as new_backend:
        for hostname in ("web1", None, "db2", None):
            with new_backend.start() as sandbox:
                sandbox.seed(Seed(hostname=hostname))
                assert sandbox.run("hostname; ls /srv; touch /srv/used").output == f"{hostname or 'server'}\n"
    assert list_containers(backend, new_backend.labels) == []


def test_clean_removes_orphans_and_keeps_live_containers(backend):
    api = backend.engine.api
    orphan_labels = {**backend.labels, owners.OWNER_LABEL: "gone"}
    foreign_labels = {**orphan_labels, owners.HOME_LABEL: f"elsewhere-{os.getpid()}"}
    for labels in (orphan_labels, foreign_labels):
        api.create_container(backend.image, "true", labels=labels)
    try:
        with backend.start() as live:
            maintenance.remove_orphans()
            assert live.run("echo alive").output == "alive\n"
        assert list_containers(backend, orphan_labels) == []
        assert len(list_containers(backend, foreign_labels)) == 1
    finally:
        for container in list_containers(backend, foreign_labels):
            owners.remove_container(api, container)


def test_doctor(backend, monkeypatch, tmp_path):
    checks = {check.name: check for check in maintenance.run_diagnostics()}
    assert all(checks[name].ok for name in ("engine", "image", "sandbox"))
    monkeypatch.setenv("SIM2REAL_DOCKER_HOST", f"unix://{tmp_path}/none")
    [check] = maintenance.run_diagnostics()
    assert (check.name, check.ok, check.fix) == ("engine", False, "check SIM2REAL_DOCKER_HOST")


def test_bad_settings(backend, monkeypatch):
    with pytest.raises(InputError, match="use docker"):
        open_backend("chroot")
    with pytest.raises(SandboxError, match="image"):
        open_backend(image="Not A Name")
    monkeypatch.setenv("SIM2REAL_BASE", "arch")
    with pytest.raises(InputError, match="ubuntu or debian"):
        open_backend()


def test_clean_runs_every_backend_even_if_the_selected_one_fails(monkeypatch):
    calls = []

    def remove_orphans(name, *, is_selected):
        calls.append((name, is_selected))
        if is_selected:
            raise SandboxError("The engine stopped", fix="restart it: now")
        return []

    def load_backend_class(name):
        return SimpleNamespace(remove_orphans=partial(remove_orphans, name))

    monkeypatch.setattr(maintenance, "load_backend_class", load_backend_class)
    with pytest.raises(SandboxError, match=r"^The engine stopped: restart it: now\.$") as raised:
        maintenance.remove_orphans("docker")
    assert calls == [("docker", True), ("ec2", False)]
    assert DiagnosticCheck.from_error("engine", raised.value).fix == "restart it: now"
