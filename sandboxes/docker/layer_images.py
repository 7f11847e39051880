"""Builds images that add layers to the sandbox image."""

import hashlib
from itertools import combinations

from docker import APIClient
from filelock import FileLock

from sim2real.errors import SandboxError
from sim2real.sandboxes.base import Progress
from sim2real.sandboxes.cache import get_cache_directory
from sim2real.sandboxes.docker.engine import translate_docker_errors
from sim2real.sandboxes.docker.image import find_image_id, report_build_progress, run_build
from sim2real.sandboxes.layers import LAYER_DIRECTORY, LAYER_PROGRAMS, Layers, read_layer_files


def compute_layered_tag(base_tag: str, layers: Layers) -> str:
    """Return `base_tag` with the name and the hash of the build files of each of `layers` appended."""
    dockerfile = (LAYER_DIRECTORY / "Dockerfile").read_text(encoding="utf-8")
    tag = base_tag
    for layer in layers:
        build_files = "".join([dockerfile, *read_layer_files([layer]).values()])
        tag += f"-{layer}-{hashlib.sha256(build_files.encode()).hexdigest()[:8]}"
    return tag


def list_layered_tags(base_tag: str) -> list[str]:
    """Return the current tag of every combination of layers on `base_tag`, including the empty one."""
    sizes = range(len(LAYER_PROGRAMS) + 1)
    return [compute_layered_tag(base_tag, layers) for size in sizes for layers in combinations(LAYER_PROGRAMS, size)]


def ensure_layered_image(api: APIClient, base_tag: str, layers: Layers, progress: Progress) -> str:
    """Return the tag of `base_tag` with `layers`. Each missing layer is built on the image of those before it."""
    tag = compute_layered_tag(base_tag, layers)
    if not layers or find_image_id(api, tag):
        return tag
    parent_tag, layer = ensure_layered_image(api, base_tag, layers[:-1], progress), layers[-1]
    progress(f"Adding {layer} to the sandbox image. This happens once and takes under a minute")
    directory = get_cache_directory("images")
    with report_build_progress(progress), FileLock(directory / f"building-{layer}"):
        if not find_image_id(api, tag):
            log = directory / f"{layer}.log"
            with translate_docker_errors(f"build the {layer} layer"):
                cause = run_build(api, LAYER_DIRECTORY, tag, log, {"BASE": parent_tag, "LAYER": layer})
            if cause:
                raise SandboxError(f"The {layer} layer did not build ({cause})", fix=f"check the network, or see {log}")
    return tag
