"""The choice of base image, on a real engine whose only reachable registry is a loopback mirror."""

import base64
import json

import pytest
from fake_registry import create_layer, serve_registry
from isolated_engine import create_network_namespace, needs_root, start_engine

from sim2real.errors import SandboxError
from sim2real.sandboxes import maintenance
from sim2real.sandboxes.docker import fallback, image
from sim2real.sandboxes.docker.engine import connect_engine

pytestmark = needs_root

STALE_HELPERS = [{"credsStore": "uninstalled"}, {"credHelpers": {"https://index.docker.io/v1/": "uninstalled"}}]
UNREACHABLE_REGISTRY = r"could not get the image ubuntu:22\.04 \(.*registry-1\.docker\.io"


def import_minimal_image(api, name):
    api.import_image_from_data(create_layer(), *name.split(":"))
    return name


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    with create_network_namespace() as namespace, serve_registry(namespace) as registry:
        options = [f"--registry-mirror=http://{registry.host}"]
        with start_engine(namespace, tmp_path_factory.mktemp("engine"), options) as address:
            yield address, registry


@pytest.fixture
def registry(engine):
    _, registry = engine
    registry.reset()
    return registry


@pytest.fixture(autouse=True)
def minimal_recipe(engine, tmp_path, monkeypatch):
    """Replaces the installation of packages, which needs a package archive, on both bases."""
    (recipe := tmp_path / "recipe").mkdir()
    for name in ("packages.txt", "prepare.sh"):
        (recipe / name).touch()
    (recipe / "Dockerfile").write_text(f"FROM {image.UBUNTU_IMAGE}\nCOPY packages.txt /\n")
    monkeypatch.setattr(image, "DOCKERFILE_DIRECTORY", recipe)
    monkeypatch.setattr(image, "_bootstrap_debian", lambda api: import_minimal_image(api, image.compute_tag("debian")))
    monkeypatch.delenv("SIM2REAL_BASE", raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    (tmp_path / "config.json").write_text("{}")
    fallback.clear_failure()
    with connect_engine(engine[0]) as api:
        for name in {name for entry in api.images() for name in entry["RepoTags"] or []} - {"<none>:<none>"}:
            api.remove_image(name, force=True)


@pytest.fixture
def ensure_image(engine):
    """Calls `image.ensure_image` with a new client, as each command does. Returns the name and the progress text."""

    def call(name=None):
        messages = []
        with connect_engine(engine[0]) as api:
            return image.ensure_image(api, name, messages.append), "\n".join(messages)

    return call


@pytest.mark.parametrize("config", STALE_HELPERS)
def test_a_stale_credential_helper_does_not_affect_public_images(registry, ensure_image, tmp_path, config):
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert ensure_image()[0] == image.compute_tag("ubuntu")
    assert ensure_image("public/image")[0] == "public/image"


def test_a_slow_registry_gives_ubuntu(registry, ensure_image):
    registry.next_manifest_delay_seconds = 6
    assert ensure_image()[0] == image.compute_tag("ubuntu")


def test_credentials_are_sent_only_when_required(registry, ensure_image, tmp_path):
    login = base64.b64encode(b"ann:password").decode()
    (tmp_path / "config.json").write_text(json.dumps({"auths": {registry.host: {"auth": login}}}))
    ensure_image(f"{registry.host}/public:1")
    assert {headers["Authorization"] for headers in registry.request_headers} == {None}
    registry.required_authorization = f"Basic {login}"
    assert ensure_image(name := f"{registry.host}/private:1")[0] == name


@pytest.mark.filterwarnings("ignore:docker-credential-uninstalled")
def test_a_private_image_reports_the_stale_credential_helper(registry, ensure_image, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(STALE_HELPERS[0]))
    registry.required_authorization = "Basic unknown"
    with pytest.raises(SandboxError, match="docker-credential-uninstalled"):
        ensure_image(f"{registry.host}/private:1")


def test_an_undecodable_login_names_the_file(ensure_image, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"auths": {"registry.invalid": {"auth": "x"}}}))
    with pytest.raises(SandboxError, match=f"repair {tmp_path}/config.json"):
        ensure_image()


def test_the_fallback_shows_the_error_and_is_replaced_later(registry, ensure_image, monkeypatch):
    registry.is_available = False
    name, progress = ensure_image()
    assert name == image.compute_tag("debian")
    assert "registry-1.docker.io" in progress
    (check,) = (check for check in maintenance.run_diagnostics() if check.name == "image")
    assert "registry-1.docker.io" in check.detail

    registry.reset()
    assert ensure_image() == (image.compute_tag("debian"), "")
    assert registry.request_headers == []

    monkeypatch.setattr(fallback, "RETRY_INTERVAL_SECONDS", 0)
    assert ensure_image()[0] == image.compute_tag("ubuntu")
    assert ensure_image() == (image.compute_tag("ubuntu"), "")


def test_a_locally_loaded_base_replaces_the_fallback_immediately(engine, registry, ensure_image):
    registry.is_available = False
    assert ensure_image()[0] == image.compute_tag("debian")
    with connect_engine(engine[0]) as api:
        import_minimal_image(api, image.UBUNTU_IMAGE)
    assert ensure_image()[0] == image.compute_tag("ubuntu")


def test_a_fallback_without_a_failure_record_is_replaced(registry, ensure_image, monkeypatch):
    monkeypatch.setenv("SIM2REAL_BASE", "debian")
    assert ensure_image()[0] == image.compute_tag("debian")
    assert (ensure_image(), registry.request_headers) == ((image.compute_tag("debian"), ""), [])
    monkeypatch.delenv("SIM2REAL_BASE")
    assert ensure_image()[0] == image.compute_tag("ubuntu")


def test_a_failed_build_is_not_repeated_by_the_next_command(registry, ensure_image):
    (image.DOCKERFILE_DIRECTORY / "Dockerfile").write_text(f"FROM {image.UBUNTU_IMAGE}\nCOPY absent-file /\n")
    name, progress = ensure_image()
    assert name == image.compute_tag("debian")
    assert "absent-file" in progress
    assert ensure_image() == (name, "")


def test_an_explicit_ubuntu_base_never_falls_back(registry, ensure_image, monkeypatch):
    registry.is_available = False
    monkeypatch.setenv("SIM2REAL_BASE", "ubuntu")
    with pytest.raises(SandboxError, match=UNREACHABLE_REGISTRY):
        ensure_image()


def test_the_failure_of_both_bases_reports_both(registry, ensure_image, monkeypatch):
    def fail_bootstrap(_):
        raise image.NoBootstrapError("It needs mmdebstrap.")

    registry.is_available = False
    monkeypatch.setattr(image, "_bootstrap_debian", fail_bootstrap)
    with pytest.raises(image.NoBootstrapError, match=f"{UNREACHABLE_REGISTRY}.*needs mmdebstrap"):
        ensure_image()


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Ign:1 x\n\x1b[91mW: Failed to fetch x  No route\n\x1b[0mE: Unable to locate", "Failed to fetch x No route"),
        ("W: deprecated option\n\x1b[91mE: No space left\n", "No space left"),
        ("Setting up acl\n", None),
    ],
)
def test_the_first_apt_error_is_extracted_from_the_build_log(tmp_path, output, expected):
    (log := tmp_path / "log").write_text(output)
    assert image._find_apt_error(log) == expected
