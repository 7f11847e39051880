"""Implements `sim2real doctor` and `sim2real clean` with the methods of each backend."""

from contextlib import ExitStack

from sim2real.sandboxes import list_backend_names, load_backend_class
from sim2real.sandboxes.base import DiagnosticCheck


def run_diagnostics(backend_name: str = "docker") -> list[DiagnosticCheck]:
    """Return the checks of the backend `backend_name`, up to the first failure that the others depend on."""
    return load_backend_class(backend_name).run_diagnostics()


def remove_orphans(backend_name: str = "docker") -> list[str]:
    """Remove the orphaned resources of `backend_name`, then the recorded ones of every other backend.

    Return a description of each removed resource. If one backend raises an error, the others still run.
    """
    selected_class = load_backend_class(backend_name)
    removed: list[str] = []

    def remove_recorded_orphans(name: str) -> None:
        removed.extend(load_backend_class(name).remove_orphans(is_selected=False))

    with ExitStack() as stack:
        for name in reversed(list_backend_names()):
            if name != backend_name:
                stack.callback(remove_recorded_orphans, name)
        removed.extend(selected_class.remove_orphans(is_selected=True))
    return removed
