"""Builds the sandbox image, and tags it with the hash of its build files."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

from docker import APIClient
from docker.errors import NotFound
from filelock import FileLock

from sim2real.errors import InputError, SandboxError
from sim2real.sandboxes.base import Progress
from sim2real.sandboxes.cache import get_cache_directory
from sim2real.sandboxes.channel import sanitize_message
from sim2real.sandboxes.docker import fallback
from sim2real.sandboxes.docker.engine import translate_docker_errors
from sim2real.sandboxes.docker.registry import pull_image

DOCKERFILE_DIRECTORY = Path(__file__).parent.parent / "dockerfiles"
UBUNTU_IMAGE = "ubuntu:22.04"
DEBIAN_SUITE = "bookworm"
BASES = ("ubuntu", "debian")
IMAGE_LABEL = "org.sim2real.image"
PROGRESS_INTERVAL_SECONDS = 20


class NoBootstrapError(SandboxError):
    """The Debian base is needed, and its tools are not installed."""


def compute_tag(base: str) -> str:
    """Return the image tag for `base` (`ubuntu` or `debian`) and the current build files."""
    build_files = b"".join(
        (DOCKERFILE_DIRECTORY / name).read_bytes() for name in ("Dockerfile", "packages.txt", "prepare.sh")
    )
    return f"sim2real:{base}-{hashlib.sha256(build_files).hexdigest()[:12]}"


def is_sandbox_tag(name: str) -> bool:
    """Return whether `name` is a tag from any version of `compute_tag`, with or without layers.

    The label is no proof, since it is inherited.
    """
    return bool(re.fullmatch(rf"sim2real:({'|'.join(BASES)})-[0-9a-f]{{12}}(-[a-z]+-[0-9a-f]{{8}})*", name))


def find_image_id(api: APIClient, name: str) -> str | None:
    """Return the id of the image `name`, or None if the engine does not have it."""
    with translate_docker_errors(f"look for the image {name}"):
        try:
            return str(api.inspect_image(name)["Id"])  # type: ignore[no-untyped-call]
        except NotFound:
            return None


def _list_allowed_bases() -> tuple[str, ...]:
    if not (requested_base := os.environ.get("SIM2REAL_BASE")):
        return BASES
    if requested_base not in BASES:
        raise InputError(f"SIM2REAL_BASE is {requested_base!r}", fix="use ubuntu or debian")
    return (requested_base,)


def find_built_image(api: APIClient) -> str | None:
    """Return the tag of the sandbox image, or None if the engine does not have it."""
    return next((compute_tag(base) for base in _list_allowed_bases() if find_image_id(api, compute_tag(base))), None)


def find_current_image(api: APIClient) -> str | None:
    """Return the name of our image, unless it is missing or is a Debian fallback whose Ubuntu retry is due."""
    name = find_built_image(api)
    return None if name and is_fallback(name) and fallback.is_retry_due(find_image_id(api, UBUNTU_IMAGE)) else name


def is_fallback(name: str) -> bool:
    return name == compute_tag("debian") and "ubuntu" in _list_allowed_bases()


def ensure_image(api: APIClient, name: str | None, progress: Progress) -> str:
    """Pull the image `name`, or build the sandbox image if `name` is None, unless it exists. Return its name."""
    if name:
        if not find_image_id(api, name):
            progress(f"Pulling {name}")
            pull_image(api, name, "check --image, or build that image first")
        return name
    if current := find_current_image(api):
        return current
    if find_built_image(api):
        progress("Trying to replace the Debian sandbox image with Ubuntu 22.04. SIM2REAL_BASE=debian prevents this")
    else:
        progress("Building the sandbox image. This happens once and takes about a minute")
    with report_build_progress(progress), FileLock(get_cache_directory("images") / "building"):
        return find_current_image(api) or _build_image(api, progress)


def _build_image(api: APIClient, progress: Progress) -> str:
    """Build the Ubuntu image, or fall back to Debian, as SIM2REAL_BASE allows. Return the tag."""
    if _list_allowed_bases() == ("debian",):
        return _bootstrap_debian(api)
    if _list_allowed_bases() == ("ubuntu",):
        return _build_ubuntu(api)
    try:
        return _build_ubuntu(api)
    except SandboxError as error:
        ubuntu_error = str(error)
    fallback.save_failure(ubuntu_error, find_image_id(api, UBUNTU_IMAGE))
    progress(ubuntu_error)
    progress("Using Debian 12 with the same tools. Ubuntu is retried in an hour, or now with SIM2REAL_BASE=ubuntu")
    try:
        return find_built_image(api) or _bootstrap_debian(api)
    except SandboxError as error:
        raise type(error)(f"{ubuntu_error} {error.summary}", fix=error.fix) from error


@contextmanager
def report_build_progress(progress: Progress) -> Iterator[None]:
    """Call `progress` every `PROGRESS_INTERVAL_SECONDS` until the block ends."""
    start_time, finished = time.monotonic(), Event()

    def report_periodically() -> None:
        while not finished.wait(PROGRESS_INTERVAL_SECONDS):
            progress(f"Still building the image, after {time.monotonic() - start_time:.0f} s")

    Thread(target=report_periodically, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _find_apt_error(log: Path) -> str | None:
    """Return the first error that apt or mmdebstrap wrote to `log`. `apt-get update` reports its own as warnings."""
    text = re.sub(r"\x1b\[\d+m", "", log.read_text(encoding="utf-8", errors="replace"))
    match = re.search(r"^(?:E: |W: (?=Failed to fetch))(.*)", text, re.MULTILINE)
    return sanitize_message(match[1]) if match else None


def run_build(api: APIClient, directory: Path, tag: str, log: Path, arguments: dict[str, str]) -> str | None:
    """Build the Dockerfile in `directory` as `tag`, and write its output to `log`. Return the error, if any."""
    # The private engine has no bridge, so the build uses the host's network.
    events = list(
        api.build(
            path=str(directory),
            tag=tag,
            buildargs=arguments,
            labels={IMAGE_LABEL: "1"},
            network_mode="host",
            rm=True,
            forcerm=True,
            decode=True,
        )
    )
    log.write_text("".join(event.get("stream", "") for event in events), encoding="utf-8", errors="replace")
    errors = [sanitize_message(event["error"]) for event in events if "error" in event]
    return (_find_apt_error(log) or errors[0]) if errors else None


def _build_ubuntu(api: APIClient) -> str:
    if not find_image_id(api, UBUNTU_IMAGE):
        pull_image(api, UBUNTU_IMAGE, "check the engine's access to the registry")
    name, log = compute_tag("ubuntu"), get_cache_directory("images") / "ubuntu.log"
    with translate_docker_errors("build the Ubuntu image"):
        cause = run_build(api, DOCKERFILE_DIRECTORY, name, log, {})
    if cause:
        raise SandboxError(f"The Ubuntu image did not build ({cause})", fix=f"check the network, or see {log}")
    fallback.clear_failure()
    return name


def _bootstrap_debian(api: APIClient) -> str:
    """Build the Debian image with mmdebstrap, which needs no registry. Return the tag."""
    is_root = os.geteuid() == 0
    required_tools = ["mmdebstrap"] if is_root else ["mmdebstrap", "newuidmap"]
    for tool in required_tools:
        if not shutil.which(tool):
            raise NoBootstrapError(
                f"The image's Debian base needs {tool}", fix="run `python -m sim2real.sandboxes.setup`"
            )
    name, log = compute_tag("debian"), get_cache_directory("images") / "log"
    command = [
        *["mmdebstrap", "--variant=minbase", "--format=tar", "--dpkgopt=force-unsafe-io"],
        # By default mmdebstrap may use fakechroot, which builds a different image.
        *([] if is_root else ["--mode=unshare"]),
        f"--include={','.join((DOCKERFILE_DIRECTORY / 'packages.txt').read_text().split())}",
        f"--customize-hook=upload {shlex.quote(str(DOCKERFILE_DIRECTORY / 'prepare.sh'))} /prepare.sh",
        '--customize-hook=chroot "$1" sh /prepare.sh && rm "$1/prepare.sh"',
        # That cleaning would need the sources that prepare.sh has just removed.
        *["--skip=cleanup/apt/lists", DEBIAN_SUITE, "-"],
    ]
    with tempfile.TemporaryFile(dir=log.parent) as archive, log.open("w") as errors:
        if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=archive, stderr=errors, check=False).returncode:
            fix = "check that a Debian mirror answers" if is_root else "run it once with sudo"
            reason = _find_apt_error(log) or "mmdebstrap failed"
            raise SandboxError(f"The Debian base did not build ({reason})", fix=f"{fix}, or see {log}")
        archive.seek(0)
        repository, version = name.split(":")
        with translate_docker_errors("import the Debian base"):
            reply = api.import_image_from_data(archive, repository, version, changes=[f"LABEL {IMAGE_LABEL}=1"])
    if not find_image_id(api, name):
        raise SandboxError(
            f"Docker could not import the Debian base ({sanitize_message(reply)})", fix="check its free disk space"
        )
    return name
