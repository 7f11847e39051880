"""Retry a job whose sandbox died. That concerns one job, whereas a backend that starts no sandbox ends the batch."""

from collections.abc import Callable
from typing import Any, Self, cast

from sim2real.errors import SandboxError
from sim2real.sandboxes.base import Backend, Guarantees, Sandbox

MAX_ATTEMPTS = 4
"""More than two, because whatever killed a sandbox may also have killed the spare sandboxes that replace it."""


class SandboxLostError(SandboxError):
    """A job's sandbox failed, although the backend still starts sandboxes."""


def retry_on_sandbox_loss[Result](
    job: Callable[[Backend], Result], backend: Backend, *, has_failed: Callable[[Result], bool] = lambda result: False
) -> Result:
    """Return `job(backend)`. If one of its sandboxes dies, call it again, up to `MAX_ATTEMPTS` times in all.

    For a job that catches exceptions and records them in its result, `has_failed` tells whether a result has an error.
    A `SandboxError` from `job` is raised as `SandboxLostError`, unless it came from starting a sandbox.
    """
    attempt_count = 0
    while True:
        attempt_count += 1
        can_retry = attempt_count < MAX_ATTEMPTS
        monitor = _MonitoredBackend(backend)
        try:
            result = job(monitor)
        except SandboxError as error:
            if monitor.is_starting:
                raise
            if not (can_retry and _is_sandbox_loss(error)):
                raise SandboxLostError(str(error)) from error
        else:
            if not (can_retry and monitor.has_lost_sandbox and has_failed(result)):
                return result


def _is_sandbox_loss(error: SandboxError) -> bool:
    """Return whether the connection broke. A timeout or a protocol error would only recur."""
    return isinstance(error.__cause__, EOFError | OSError) and not isinstance(error.__cause__, TimeoutError)


class _MonitoredBackend(Backend):
    """Wraps a backend for one attempt, and records whether a sandbox failed to start or died."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.limits = backend.limits
        self.is_starting = False
        self.has_lost_sandbox = False

    @property
    def guarantees(self) -> Guarantees:  # type: ignore[override]
        return self._backend.guarantees

    def close(self) -> None:
        self._backend.close()

    def start(self) -> Sandbox:
        self.is_starting = True
        sandbox = self._backend.start()
        self.is_starting = False
        return cast(Sandbox, _MonitoredSandbox(sandbox, self))


class _MonitoredSandbox:
    """A proxy for a sandbox that reports its loss to `monitor`, even if the caller catches the exception."""

    def __init__(self, sandbox: Sandbox, monitor: _MonitoredBackend) -> None:
        self._sandbox = sandbox
        self._monitor = monitor

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._sandbox.close()

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._sandbox, name)
        if not callable(attribute):
            return attribute

        def call_method(*args: Any, **kwargs: Any) -> Any:
            try:
                return attribute(*args, **kwargs)
            except SandboxError as error:
                self._monitor.has_lost_sandbox |= _is_sandbox_loss(error)
                raise

        return call_method
