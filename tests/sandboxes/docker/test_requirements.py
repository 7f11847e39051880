"""An unsupported engine is refused with the cause, before any image is built."""

import tempfile
from pathlib import Path

import pytest
from isolated_engine import create_network_namespace, needs_root, start_engine

from sim2real.errors import SandboxError
from sim2real.sandboxes import maintenance, open_backend, setup
from sim2real.sandboxes.docker.backend import get_snapshot_path
from sim2real.sandboxes.docker.engine import EngineClient, connect_engine

# The daemon has its own mount namespace, so these leave the host's files as they are.
SUBORDINATE_IDS = """
cd "$(dirname "$0")"
chmod 711 . engine
echo daemon:500000:65536 > subordinate-ids
mount --bind subordinate-ids /etc/subuid
mount --bind subordinate-ids /etc/subgid
"""
NO_NEW_PRIVILEGES_CONFIG = """
for argument; do
    case $argument in --config-file=*) echo '{"no-new-privileges": true}' > "${argument#*=}" ;; esac
done
"""


@pytest.fixture
def cache_directory():
    """Unlike `tmp_path`, its parents can be traversed by a remapped root."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def assert_refused(cause):
    messages = []
    with pytest.raises(SandboxError, match=cause):
        open_backend(progress=messages.append)
    assert messages == []
    with pytest.raises(SandboxError, match=cause):
        setup.ensure_engine_and_image()
    (check,) = maintenance.run_diagnostics()
    assert (check.name, check.ok) == ("engine", False)
    assert cause in check.detail and check.fix


@needs_root
@pytest.mark.parametrize(
    ("options", "setup_script", "cause"),
    [
        pytest.param(["--userns-remap=daemon"], SUBORDINATE_IDS, "runs with userns-remap", id="userns-remap"),
        pytest.param(["--no-new-privileges"], "", "runs with no-new-privileges", id="no-new-privileges-option"),
        pytest.param([], NO_NEW_PRIVILEGES_CONFIG, "runs with no-new-privileges", id="no-new-privileges-config"),
    ],
)
def test_an_unsupported_daemon_setting_is_refused(cache_directory, options, setup_script, cause):
    with (
        create_network_namespace() as namespace,
        start_engine(namespace, cache_directory, options, setup_script) as address,
        connect_engine(address) as api,
    ):
        assert_refused(cause)
        assert api.images() == []


@needs_root
@pytest.mark.slow
def test_the_supervisor_names_a_user_namespace_that_the_engine_does_not_report(backend, cache_directory, monkeypatch):
    monkeypatch.setattr("sim2real.sandboxes.docker.backend.verify_engine", lambda engine: engine.api.info())
    with (
        create_network_namespace() as namespace,
        start_engine(namespace, cache_directory, ["--userns-remap=daemon"], SUBORDINATE_IDS) as address,
        connect_engine(address) as api,
    ):
        list(api.load_image(backend.engine.api.get_image(backend.image)))
        with open_backend(image=backend.image) as remapped, pytest.raises(SandboxError, match="in a user namespace"):
            remapped.start()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"BuildahVersion": "1.28.2", "ServerVersion": "4.3.1"}, "is Podman"),
        ({"SecurityOptions": ["name=seccomp,profile=builtin", "name=rootless", "name=cgroupns"]}, "is rootless Docker"),
        ({"SecurityOptions": None}, "has no seccomp support"),
        ({"OSType": "windows"}, "runs windows containers"),
        ({"ServerVersion": "19.03.15"}, "is Docker 19.03.15"),
    ],
)
def test_an_unsupported_kind_of_engine_is_refused(backend, monkeypatch, fields, cause):
    info = backend.engine.api.info() | fields
    monkeypatch.setattr(EngineClient, "info", lambda _: info)
    monkeypatch.setenv("SIM2REAL_DOCKER_HOST", backend.engine.address)
    assert_refused(cause)


@needs_root
def test_two_engines_do_not_share_a_snapshot(backend, cache_directory):
    with (
        create_network_namespace() as namespace,
        start_engine(namespace, cache_directory) as address,
        connect_engine(address) as other_api,
    ):
        apis = [backend.engine.api, backend.engine.api, other_api]
        first, repeated, other = (get_snapshot_path(api.info(), "sha256:same") for api in apis)
    assert first == repeated != other
