"""The Docker backend. It starts spare containers and removes used ones in the background."""

import hashlib
import io
import secrets
import tarfile
import threading
from collections import deque
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from docker.errors import APIError
lazy from tenacity import Retrying, retry_if_exception, stop_after_attempt

from sim2real.errors import SandboxError
from sim2real.sandboxes.base import Backend, DiagnosticCheck, Guarantees, Limits, Progress, Sandbox
from sim2real.sandboxes.cache import get_cache_directory
from sim2real.sandboxes.channel import Channel, hash_guest_sources, sanitize_message
from sim2real.sandboxes.docker import owners
from sim2real.sandboxes.docker.containment import build_container_config
from sim2real.sandboxes.docker.engine import ENGINE_ERRORS, open_engine, translate_docker_errors
from sim2real.sandboxes.docker.image import ensure_image, find_image_id
from sim2real.sandboxes.docker.layer_images import ensure_layered_image
from sim2real.sandboxes.docker.requirements import EngineInfo, verify_engine
from sim2real.sandboxes.docker.stream import ContainerStream
from sim2real.sandboxes.layers import Layers, list_required_layers, select_layers
from sim2real.sandboxes.supervised import SupervisedSandbox
from sim2real.schema.result import SandboxInfo
from sim2real.schema.seed import Seed
lazy from sim2real.sandboxes.docker import maintenance

DEFAULT_HOSTNAME = "server"
SPARE_COUNT = 2
MAX_LAUNCH_ATTEMPTS = 4
# Before Docker 23, all daemons on a host share one ID.
_ENGINE_IDENTITY_FIELDS = ("ID", "DockerRootDir", "ServerVersion", "Driver", "DefaultRuntime", "KernelVersion")


def get_snapshot_path(engine_info: EngineInfo, image: str) -> Path:
    """Return the cache file for the snapshot of the image with the id `image`.

    A snapshot holds inodes, ctimes and the files that the engine adds, so it is valid for one engine and store only.
    """
    key = repr([image, *(engine_info.get(field) for field in _ENGINE_IDENTITY_FIELDS)])
    return (
        get_cache_directory("snapshots")
        / f"{hash_guest_sources()[:16]}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    )


def _build_hostname_link_archive() -> bytes:
    """Return a tar archive that makes /etc/hostname a link.

    The engine mounts a file over that path, which then cannot be renamed or removed. The link redirects the mount.
    """
    link = tarfile.TarInfo("hostname")
    link.type, link.linkname = tarfile.SYMTYPE, "/dev/.udev/hostname"
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
        tar.addfile(link)
    return archive.getvalue()


@dataclass
class _Image:
    """An image that the engine has, with its cached snapshot, which is empty until a container has made one."""

    name: str
    id: str
    snapshot_path: Path
    snapshot: bytes = b""


class DockerBackend(Backend):
    """Runs each sandbox in a container with no network and a read-only /proc."""

    guarantees = Guarantees(
        read_only_proc=True, no_network=True, enforces_limits=True, survives_destruction=True, real_init=False
    )

    def __init__(
        self, *, image: str | None = None, limits: Limits | None = None, progress: Progress | None = None
    ) -> None:
        self._progress = progress = progress or (lambda _: None)
        self.custom_image = image
        self.limits = limits or Limits()
        self._lock = threading.RLock()
        self._spares: deque[Future[Channel]] = deque()
        self._streams: dict[str, ContainerStream] = {}
        self._stream_by_channel: WeakKeyDictionary[Channel, ContainerStream] = WeakKeyDictionary()
        self._has_started = False
        self._is_closed = False
        self._can_link_hostname = True
        self._os_name = ""
        self._layered_images: dict[Layers, _Image] = {}
        self._failed_layers: set[Layers] = set()
        with ExitStack() as stack:
            self.engine = stack.enter_context(open_engine(progress))
            self._api = self.engine.api
            self._engine_info = verify_engine(self.engine)
            self.image = ensure_image(self._api, image, progress)
            self._base_image = self._load_image(self.image)
            self.labels = stack.enter_context(owners.acquire_owner_labels(self.engine.address))
            self._removal_pool = stack.enter_context(ThreadPoolExecutor(4, "sim2real-remove"))
            self._launch_pool = ThreadPoolExecutor(8, "sim2real-start")
            self._removal_pool.submit(owners.remove_orphaned_containers, self._api)
            self._spares.append(self._launch_pool.submit(self._launch_container, DEFAULT_HOSTNAME, self._base_image))
            self._resources = stack.pop_all()

    @classmethod
    def run_diagnostics(cls) -> list[DiagnosticCheck]:
        return maintenance.run_diagnostics(lambda tag: cls(image=tag))

    @classmethod
    def remove_orphans(cls, *, is_selected: bool) -> list[str]:
        return maintenance.remove_orphans() if is_selected else []

    def start(self) -> Sandbox:
        with self._lock:
            if self._is_closed:
                raise SandboxError("This backend is closed", fix="open another")
            # Most runs need one sandbox, so spares are launched only from the second call.
            required_count = 1 + SPARE_COUNT if self._has_started else 1
            while len(self._spares) < required_count:
                self._spares.append(
                    self._launch_pool.submit(self._launch_container, DEFAULT_HOSTNAME, self._base_image)
                )
            self._has_started = True
            spare = self._spares.popleft()
        try:
            channel = self._get_live_channel(spare) or self._launch_with_retries()
        except CancelledError:
            raise SandboxError("This backend is closed", fix="open another") from None
        return SupervisedSandbox(channel, self._build_info(self._base_image), self.limits, self._replace_machine)

    def close(self) -> None:
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
        with self._resources:
            for stream in list(self._streams.values()):
                stream.close()
            self._launch_pool.shutdown(cancel_futures=True)
            self._removal_pool.shutdown()
            # Ctrl-C may have interrupted a create call after the engine created the container.
            with suppress(*ENGINE_ERRORS):
                for container_id in owners.list_containers(self._api, self.labels):
                    self._remove_container(container_id)

    def _get_live_channel(self, spare: Future[Channel]) -> Channel | None:
        """Return the channel of `spare`, or None if its container failed to start or has since exited."""
        with suppress(SandboxError):
            if not self._stream_by_channel[channel := spare.result()].has_ended():
                return channel
            channel.close()
        if self._is_closed:
            raise CancelledError
        return None

    def _launch_with_retries(self) -> Channel:
        """Launch a container, retrying after any failure except a timeout."""

        def is_retryable(error: BaseException) -> bool:
            has_timed_out = isinstance(error.__cause__, TimeoutError)
            return isinstance(error, SandboxError) and not self._is_closed and not has_timed_out

        retrying = Retrying(
            retry=retry_if_exception(is_retryable), stop=stop_after_attempt(MAX_LAUNCH_ATTEMPTS), reraise=True
        )
        return retrying(self._launch_container, DEFAULT_HOSTNAME, self._base_image)

    def _build_info(self, image: _Image) -> SandboxInfo:
        return SandboxInfo(backend="docker", image=image.name, os=self._os_name)

    def _load_image(self, name: str) -> _Image:
        image_id = find_image_id(self._api, name) or name
        image = _Image(name, image_id, get_snapshot_path(self._engine_info, image_id))
        with suppress(OSError):
            image.snapshot = image.snapshot_path.read_bytes()
        return image

    def _select_image(self, seed: Seed) -> _Image:
        """Return the image with the layers of `seed`. A custom image gets no layers.

        If a layer that only `seed.programs` selects does not build, those programs get stand-ins.
        """
        if self.custom_image:
            return self._base_image
        layers, required_layers = select_layers(seed), list_required_layers(seed)
        if layers != required_layers and layers not in self._failed_layers:
            try:
                return self._ensure_layers(layers)
            except SandboxError as error:
                self._failed_layers.add(layers)
                self._progress(str(error))
        return self._ensure_layers(required_layers)

    def _ensure_layers(self, layers: Layers) -> _Image:
        if not layers:
            return self._base_image
        if layers not in self._layered_images:
            tag = ensure_layered_image(self._api, self.image, layers, self._progress)
            self._layered_images[layers] = self._load_image(tag)
        return self._layered_images[layers]

    def _replace_machine(self, unused_channel: Channel, seed: Seed) -> tuple[Channel, SandboxInfo]:
        """Return a container with the host name and layers of `seed`. If it is new, `unused_channel` is a spare."""
        image = self._select_image(seed)
        if image is self._base_image and not seed.hostname:
            return unused_channel, self._build_info(image)
        channel = self._launch_container(seed.hostname or DEFAULT_HOSTNAME, image)
        spare: Future[Channel] = Future()
        spare.set_result(unused_channel)
        with self._lock:
            self._spares.appendleft(spare)
        return channel, self._build_info(image)

    def _launch_container(self, hostname: str, image: _Image) -> Channel:
        """Start a container with `hostname` and return its channel, without the /etc/hostname link if runc
        rejects it.
        """
        link_hostname = self._can_link_hostname
        try:
            return self._boot_container(hostname, image, link_hostname)
        except SandboxError as error:
            # Some versions of runc refuse to mount on a link whose target does not exist yet.
            if not (link_hostname and isinstance(error.__cause__, APIError) and "hostname" in str(error.__cause__)):
                raise
        self._can_link_hostname = False
        return self._boot_container(hostname, image, link_hostname=False)

    def _boot_container(self, hostname: str, image: _Image, link_hostname: bool) -> Channel:
        """Create a container, start its supervisor and return its channel. On failure, remove the container."""
        with translate_docker_errors("create a sandbox"):
            container_id = self._create_container(hostname, image)
        stream = None
        try:
            with translate_docker_errors(
                "start a sandbox", "the image needs bash and Python 3.10 or later; see `sim2real doctor`"
            ):
                if link_hostname:
                    self._api.put_archive(container_id, "/etc", _build_hostname_link_archive())
                stream = ContainerStream(self._api, container_id, lambda: self._schedule_removal(container_id))
                with self._lock:
                    if self._is_closed:
                        raise SandboxError("This backend is closed", fix="open another")
                    self._streams[container_id] = stream
                self._api.start(container_id)
            channel = Channel(stream)
            self._stream_by_channel[channel] = stream
            greeting, snapshot = channel.boot({"limits": asdict(self.limits)}, image.snapshot)
        except BaseException:
            if stream:
                stream.close()
            self._remove_container(container_id)
            raise
        self._os_name = sanitize_message(greeting.get("os"))
        if not image.snapshot:
            image.snapshot = snapshot
            self._save_snapshot(image)
        return channel

    def _create_container(self, hostname: str, image: _Image) -> str:
        """Create a container and return its id. Raises SandboxError if the engine discards a limit."""
        config = build_container_config(image.id, hostname, self.labels, self.limits)
        response = self._api.create_container_from_config(config)  # type: ignore[no-untyped-call]
        if discarded_limits := [warning for warning in response.get("Warnings") or [] if "discarded" in warning]:
            self._remove_container(response["Id"])
            raise SandboxError(
                f"Docker cannot limit a sandbox ({sanitize_message(discarded_limits[0])})", fix="enable its cgroups"
            )
        return str(response["Id"])

    def _save_snapshot(self, image: _Image) -> None:
        temporary_path = image.snapshot_path.with_suffix(f".{secrets.token_hex(4)}")
        with suppress(OSError):  # It is only a cache.
            temporary_path.write_bytes(image.snapshot)
            temporary_path.replace(image.snapshot_path)

    def _schedule_removal(self, container_id: str) -> None:
        with self._lock:
            if self._streams.pop(container_id, None):
                try:
                    self._removal_pool.submit(self._remove_container, container_id)
                except RuntimeError:  # The interpreter is exiting, and starts no more work on threads.
                    self._remove_container(container_id)

    def _remove_container(self, container_id: str) -> None:
        with suppress(*ENGINE_ERRORS):  # If the engine has stopped, the next run removes the orphan.
            owners.remove_container(self._api, container_id)


BACKEND = DockerBackend
