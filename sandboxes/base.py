"""The interfaces that every backend and sandbox implements, and their result types."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol, Self

from sim2real.errors import Sim2RealError
from sim2real.schema.result import Effect, SandboxInfo
from sim2real.schema.seed import Seed
from sim2real.schema.step_timeout import DEFAULT_STEP_TIMEOUT

Progress = Callable[[str], None]
"""A callback that receives one-line messages about slow set-up, such as building the image."""


@dataclass(frozen=True)
class Limits:
    """The resource limits of one sandbox. Sizes are in bytes."""

    seconds: float = DEFAULT_STEP_TIMEOUT
    """The timeout of each command."""
    processes: int = 256
    """The number of processes in addition to the seeded ones."""
    memory: int = 512 * 2**20
    disk: int = 2**30
    output: int = 2 * 2**20
    """The output kept for each command. The rest is discarded."""


@dataclass(frozen=True)
class Guarantees:
    """The properties that a backend declares. The conformance suite tests each one that is true."""

    read_only_proc: bool
    no_network: bool
    enforces_limits: bool
    """Whether processes, memory and disk are limited. Every backend limits time and output."""
    survives_destruction: bool
    """Effects are complete after `rm -rf /*` and `kill -9 -1`."""
    real_init: bool


@dataclass(frozen=True)
class Seeded:
    """The result of seeding a sandbox."""

    stand_ins: list[str] = field(default_factory=list)
    """A description of each emulated component."""
    problems: list[str] = field(default_factory=list)
    """A description of each part of the seed that could not be built. The other parts were built."""
    programs: list[str] = field(default_factory=list)
    """The seed's programs that were installed as no-op scripts."""
    pids: dict[int, int] = field(default_factory=dict)
    """The real PID for each seeded PID that could not be assigned. `kill` and `ps` accept either; /proc does not."""


@dataclass(frozen=True)
class Execution:
    """The result of one command."""

    output: str
    exit_code: int | None
    """None if it could not run, because no shell can start any more."""
    effects: list[Effect] = field(default_factory=list)
    """The command's effects, with `step` set to the number of commands run before it."""
    limit: str | None = None
    """The limit that stopped it: `time`, `disk`, `memory`, `processes`, or `connectivity` if a VM was lost."""
    truncated: bool = False
    shell_ended: bool = False
    effects_omitted: int = 0
    """The number of effects that were truncated from `effects`."""
    stand_ins: list[str] = field(default_factory=list)
    """Stand-ins that this command was the first to use, and that `Seeded.stand_ins` does not list."""


@dataclass(frozen=True)
class Inspection:
    """The result of `Sandbox.inspect`."""

    stdout: bytes
    stderr: bytes
    exit_code: int | None
    """None if it was stopped at the limit on time or output."""
    effects: list[Effect]
    """The effects since the last command."""
    cwd: str | None
    """The working directory of the persistent shell, or None if it is not running."""


@dataclass(frozen=True)
class DiagnosticCheck:
    """The result of one check of `sim2real doctor`."""

    name: str
    ok: bool
    detail: str
    fix: str | None = None

    @classmethod
    def from_error(cls, name: str, error: Sim2RealError) -> Self:
        """Return the failed check `name` with the summary and fix of `error`."""
        return cls(name, False, error.summary, error.fix)


class Sandbox(Protocol):
    """A disposable machine with a persistent shell."""

    info: SandboxInfo

    def seed(self, seed: Seed) -> Seeded:
        """Build the starting state. Call it once, before the first command."""

    def run(self, command: str, *, timeout: float | None = None, stdin: str = "") -> Execution:
        """Run a command in the persistent shell. `stdin` answers a prompt."""

    def probe(self, command: str, *, timeout: float | None = None) -> Execution:
        """Run `command` as root in a new shell in /. It is not a step, so its effects have no `step`."""

    def keep_tools(self) -> None:
        """Copy bash and a few tools into memory, for `inspect`. Call it after `seed` and before the first `run`."""

    def inspect(self, command: str, *, timeout: float | None = None) -> Inspection:
        """Run `command` like `probe`, but with the tools from `keep_tools`, so that it works after `rm -rf /*`."""

    def interrupt(self) -> None:
        """From another thread, stop the running command as its time limit would. If none runs, nothing happens."""

    def close(self) -> None:
        """Destroy the machine."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Backend(Protocol):
    """Creates sandboxes. It is thread-safe."""

    guarantees: Guarantees
    custom_image: str | None = None
    """The `image` that it was opened with. Saved results are reused only on the same one."""
    limits: Limits = Limits()
    """The limits of each of its sandboxes. `limits.seconds` is the step timeout."""

    def __init__(self, *, image: str | None, limits: Limits | None, progress: Progress | None) -> None:
        """Accept the arguments of `open_backend`. None selects the backend's default."""

    @classmethod
    def run_diagnostics(cls) -> list[DiagnosticCheck]:
        """Check this backend's prerequisites for `sim2real doctor`, without building or launching anything billable."""
        return []

    @classmethod
    def remove_orphans(cls, *, is_selected: bool) -> list[str]:
        """Remove the resources that crashed runs left, and return a description of each. Live runs keep theirs.

        `sim2real clean` calls this on every backend. `is_selected` is true for the one that --sandbox names. Any
        other backend must contact its provider only if it has a local record of an unfinished run.
        """
        return []

    def start(self) -> Sandbox:
        """Return a fresh sandbox whose containment has been verified."""

    def close(self) -> None:
        """Destroy every sandbox, and stop whatever was started for them."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
