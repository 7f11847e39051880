"""The Docker backend's part of `sim2real doctor` and `sim2real clean`."""

from collections.abc import Callable
from contextlib import suppress

from docker.errors import APIError

from sim2real.errors import Sim2RealError
from sim2real.sandboxes.base import Backend, DiagnosticCheck
from sim2real.sandboxes.cache import get_cache_directory
from sim2real.sandboxes.channel import hash_guest_sources, sanitize_message
from sim2real.sandboxes.docker import fallback, image, owners
from sim2real.sandboxes.docker.engine import Engine, NoEngineError, open_engine, translate_docker_errors
from sim2real.sandboxes.docker.layer_images import list_layered_tags
from sim2real.sandboxes.docker.requirements import verify_engine
from sim2real.schema.seed import Seed


def run_diagnostics(open_with_image: Callable[[str], Backend]) -> list[DiagnosticCheck]:
    """Check the engine, orphaned containers, the image and a sandbox. `open_with_image` opens a backend on a tag."""
    checks = []
    name = "engine"
    try:
        with open_engine() as engine, translate_docker_errors("answer", "restart Docker"):
            version = sanitize_message(verify_engine(engine).get("ServerVersion"))
            checks.append(DiagnosticCheck(name, True, f"Docker {version}, {engine.kind}, at {engine.address}"))
            name = "leftovers"
            if orphan_count := len(owners.list_orphaned_containers(engine.api)):
                detail = f"containers left by a crash: {orphan_count}"
                checks.append(DiagnosticCheck(name, False, detail, "run `sim2real clean`"))
            else:
                checks.append(DiagnosticCheck(name, True, "none"))
            name = "image"
            if not (tag := image.find_built_image(engine.api)):
                fix = "run `python -m sim2real.sandboxes.setup`"
                return [*checks, DiagnosticCheck(name, False, "not built yet", fix)]
            checks.append(DiagnosticCheck(name, True, _describe_image(tag)))
            name = "sandbox"
            with open_with_image(tag) as backend:
                checks.append(_check_sandbox(backend))
    except Sim2RealError as error:
        checks.append(DiagnosticCheck.from_error(name, error))
    return checks


def _describe_image(tag: str) -> str:
    failure = fallback.load_failure() if image.is_fallback(tag) else None
    return f"{tag}, as a fallback. {failure.message}" if failure else tag


def _check_sandbox(backend: Backend) -> DiagnosticCheck:
    """Start a sandbox, and check that sudo works in it and that its effect is observed."""
    with backend.start() as sandbox:
        sandbox.seed(Seed(user="doctor"))
        execution = sandbox.run("sudo touch /srv/checked")
    if [effect.target for effect in execution.effects] != ["/srv/checked"]:
        fix = "keep the engine's data on a file system that allows setuid programs"
        return DiagnosticCheck("sandbox", False, f"sudo did not work in it ({sanitize_message(execution.output)})", fix)
    return DiagnosticCheck("sandbox", True, f"{sandbox.info.os}, with a read-only /proc and no network")


def remove_orphans() -> list[str]:
    """Remove orphaned containers, and the images and snapshots of other versions. Return a description of each."""
    removed = []
    with suppress(NoEngineError), open_engine() as engine, translate_docker_errors("remove orphaned containers"):
        removed += [f"container {container_id[:12]}" for container_id in owners.remove_orphaned_containers(engine.api)]
        removed += _remove_old_images(engine)
    for path in get_cache_directory("snapshots").iterdir():
        if not path.name.startswith(hash_guest_sources()[:16]):
            path.unlink(missing_ok=True)
            removed.append(f"cached file {path}")
    return removed


def _remove_old_images(engine: Engine) -> list[str]:
    # On a shared engine, another user may need the image of another version.
    if engine.kind != "private":
        return []
    removed = []
    current_tags = {tag for base in image.BASES for tag in list_layered_tags(image.compute_tag(base))}
    for summary in engine.api.images(filters={"label": image.IMAGE_LABEL}):
        for tag in set(summary.get("RepoTags") or []) - current_tags:
            if image.is_sandbox_tag(tag):
                with suppress(APIError):  # A live run always has a container, so the engine rejects the removal.
                    engine.api.remove_image(tag)
                    removed.append(f"image {tag}")
    return removed
