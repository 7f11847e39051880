"""Helpers for parameters that take either an open backend or the name of one."""

from sim2real.errors import InputError
from sim2real.sandboxes.base import Backend
from sim2real.schema.step_timeout import DEFAULT_STEP_TIMEOUT, validate_step_timeout


def resolve_step_timeout(backend: Backend | str, step_timeout: float | None) -> float:
    """Return the step timeout that applies. Raise `InputError` if it is invalid or contradicts an open `backend`."""
    if isinstance(backend, str):
        return DEFAULT_STEP_TIMEOUT if step_timeout is None else validate_step_timeout(step_timeout)
    if step_timeout is not None and validate_step_timeout(step_timeout) != backend.limits.seconds:
        raise InputError(
            f"step_timeout is {step_timeout:g}, but backend was opened with {backend.limits.seconds:g}: "
            "pass step_timeout to open_backend"
        )
    return float(backend.limits.seconds)
