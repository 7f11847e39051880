"""The `Sandbox` implementation that every backend shares. It sends each call to the supervisor."""

import threading
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC
from typing import Any

from pydantic import TypeAdapter, ValidationError

from sim2real.errors import SandboxError
from sim2real.sandboxes.base import Execution, Inspection, Limits, Sandbox, Seeded
from sim2real.sandboxes.channel import Channel
from sim2real.schema.result import SandboxInfo
from sim2real.schema.seed import Seed

SEED_TIMEOUT_SECONDS = 180.0
OBSERVE_TIMEOUT_SECONDS = 60.0
"""How long past its wall-clock timeout a command may take to be stopped and observed."""
WALL_CLOCK_FACTOR = 10
"""A timeout excludes the time that a command waits for a CPU. This multiple of it is the limit on wall-clock time."""

_SEEDED = TypeAdapter(Seeded)
_EXECUTION = TypeAdapter(Execution)
_INSPECTION = TypeAdapter(Inspection)
_ANY_REPLY = TypeAdapter(object)


def build_seed_request(seed: Seed) -> dict[str, Any]:
    """Return the supervisor request that builds `seed`."""
    # The sandbox's clock is in UTC, and it must show the date as it was written.
    date = seed.date.replace(tzinfo=UTC).timestamp() if seed.date else None
    return {"do": "seed", "seed": seed.model_dump(exclude={"date"}), "date": date}


class SupervisedSandbox(Sandbox):
    """A sandbox whose supervisor is connected to `channel`."""

    def __init__(
        self,
        channel: Channel,
        info: SandboxInfo,
        limits: Limits,
        replace_machine: Callable[[Channel, Seed], tuple[Channel, SandboxInfo]] | None = None,
    ) -> None:
        """`replace_machine` takes the unused machine and the seed, and returns the machine to seed.

        It is for backends that cannot rename a running machine or add layers to it.
        """
        self.info = info
        self._channel = channel
        self._limits = limits
        self._replace_machine = replace_machine
        self._is_seeded = False
        self._is_closed = False
        self._lock = threading.RLock()

    def seed(self, seed: Seed) -> Seeded:
        with self._lock:
            if self._is_seeded:
                raise SandboxError("A sandbox is seeded once, before its first command", fix="start another")
            self._is_seeded = True
            if self._replace_machine and not self._is_closed:
                self._channel, self.info = self._replace_machine(self._channel, seed)
            return self._call_supervisor(build_seed_request(seed), SEED_TIMEOUT_SECONDS, _SEEDED)

    def run(self, command: str, *, timeout: float | None = None, stdin: str = "") -> Execution:
        return self._execute_request({"do": "run", "command": command, "stdin": stdin}, timeout, _EXECUTION)

    def probe(self, command: str, *, timeout: float | None = None) -> Execution:
        return self._execute_request({"do": "probe", "command": command}, timeout, _EXECUTION)

    def keep_tools(self) -> None:
        self._execute_request({"do": "keep_tools", "output": self._limits.output}, None, _ANY_REPLY)

    def inspect(self, command: str, *, timeout: float | None = None) -> Inspection:
        inspection = self._execute_request({"do": "inspect", "command": command}, timeout, _INSPECTION)
        # Each byte came as one character, which pydantic has encoded as UTF-8.
        stdout, stderr = (
            stream.decode().encode("latin-1", "replace") for stream in (inspection.stdout, inspection.stderr)
        )
        return replace(inspection, stdout=stdout, stderr=stderr)

    def interrupt(self) -> None:
        if not self._is_closed:
            self._channel.send_request({"do": "interrupt"})

    def _execute_request[Reply](
        self, request: dict[str, Any], timeout: float | None, reply_adapter: TypeAdapter[Reply]
    ) -> Reply:
        """Send `request` with its timeouts, applying an empty seed first if there was none.

        Return the validated reply.
        """
        with self._lock:
            if not self._is_seeded:
                self.seed(Seed())
            step_timeout = self._limits.seconds if timeout is None else timeout
            wall_clock_seconds = step_timeout * WALL_CLOCK_FACTOR
            request = {**request, "timeout": step_timeout, "wall_clock_timeout": wall_clock_seconds}
            return self._call_supervisor(request, wall_clock_seconds + OBSERVE_TIMEOUT_SECONDS, reply_adapter)

    def close(self) -> None:
        self._is_closed = True
        self._channel.close()

    def _call_supervisor[Reply](
        self, request: dict[str, Any], timeout: float, reply_adapter: TypeAdapter[Reply]
    ) -> Reply:
        """Send `request` and validate the reply. Any failure closes the sandbox."""
        if self._is_closed:
            raise SandboxError("This sandbox is closed", fix="start another")
        try:
            return reply_adapter.validate_python(self._channel.call_supervisor(request, timeout))
        except BaseException as error:
            # A late reply would be mistaken for the reply to the next request.
            self.close()
            if isinstance(error, ValidationError):
                raise SandboxError("The sandbox sent a malformed reply.") from error
            raise
