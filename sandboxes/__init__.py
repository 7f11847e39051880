"""Disposable machines. A backend creates and destroys them, and a sandbox runs commands on one."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from sim2real.errors import InputError
from sim2real.schema.step_timeout import validate_step_timeout
lazy from sim2real.sandboxes.base import Backend, Limits, Progress


def list_backend_names() -> list[str]:
    """Return the name of each subpackage that has a backend.py."""
    return sorted({path.parent.name for directory in __path__ for path in Path(directory).glob("*/backend.py")})


def load_backend_class(name: str) -> type[Backend]:
    """Import the backend `name` and return its class. Raises InputError if there is none."""
    if name not in list_backend_names():
        raise InputError(f"There is no sandbox called {name!r}", fix=f"use {' or '.join(list_backend_names())}")
    backend_type: type[Backend] = import_module(f"{__name__}.{name}.backend").BACKEND
    return backend_type


def open_backend(
    name: str = "docker",
    *,
    image: str | None = None,
    step_timeout: float | None = None,
    limits: Limits | None = None,
    progress: Progress | None = None,
) -> Backend:
    """Return the backend `name`, starting an engine and building the image if necessary. The caller closes it.

    `step_timeout`, in seconds, overrides `limits.seconds`.
    """
    if step_timeout is not None:
        limits = replace(limits or Limits(), seconds=validate_step_timeout(step_timeout))
    return load_backend_class(name)(image=image, limits=limits, progress=progress)
