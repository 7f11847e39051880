"""A sandbox on a VM, whose connection a command can destroy."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sim2real.errors import SandboxError
from sim2real.sandboxes.base import Execution, Inspection, Limits
from sim2real.sandboxes.channel import Channel
from sim2real.sandboxes.ec2.transport import SessionLostError
from sim2real.sandboxes.layers import Layers, select_layers
from sim2real.sandboxes.supervised import SupervisedSandbox
from sim2real.schema.result import Effect, SandboxInfo
from sim2real.schema.seed import Seed

MAX_CONSOLE_CHARACTERS = 16_000
SSH_FAILURE_EXIT_CODE = 255


class VmSandbox(SupervisedSandbox):
    """Reports a lost session as a `machine_lost` effect instead of an error."""

    def __init__(
        self,
        channel: Channel,
        info: SandboxInfo,
        limits: Limits,
        read_console: Callable[[], str],
        launch_sandbox: Callable[[Layers], VmSandbox],
    ) -> None:
        super().__init__(channel, info, limits, self._relaunch_with_layers)
        self._launch_sandbox = launch_sandbox
        self._read_console = read_console
        self._step_count = 0
        self._is_lost = self._is_loss_reported = False

    def run(self, command: str, *, timeout: float | None = None, stdin: str = "") -> Execution:
        with self._lock:
            self._step_count += 1
            return self._execute_or_report_loss(
                partial(super().run, command, timeout=timeout, stdin=stdin), self._step_count - 1
            )

    def probe(self, command: str, *, timeout: float | None = None) -> Execution:
        with self._lock:
            return self._execute_or_report_loss(partial(super().probe, command, timeout=timeout), None)

    def inspect(self, command: str, *, timeout: float | None = None) -> Inspection:
        if self._is_lost:
            raise SandboxError("The machine was lost, so nothing on it can be inspected", fix="use its effects")
        return super().inspect(command, timeout=timeout)

    def _relaunch_with_layers(self, unused_channel: Channel, seed: Seed) -> tuple[Channel, SandboxInfo]:
        """Replace the instance if `seed` needs layers, since an isolated instance cannot install packages."""
        if not (layers := select_layers(seed)):
            return unused_channel, self.info
        unused_channel.close()  # First, so that the new instance is within SIM2REAL_EC2_MAX_INSTANCES.
        replacement = self._launch_sandbox(layers)
        self._read_console = replacement._read_console
        return replacement._channel, replacement.info

    def _execute_or_report_loss(self, execute: Callable[[], Execution], step: int | None) -> Execution:
        """Return the result of `execute`, or a result with a `machine_lost` effect at `step` if the session is lost."""
        if self._is_lost:
            return Execution("", None)
        if not self._is_seeded:
            self.seed(Seed())  # A loss before the first command is an error.
        try:
            execution = execute()
        except SessionLostError as error:
            self._is_lost = True
            loss_effect = Effect(
                kind="machine_lost", target=str(error), step=step, detail="its other effects are unknown"
            )
            # The command ran. `limit` and `effects_omitted` mark its effects as incomplete.
            effects = [] if self._is_loss_reported else [loss_effect]
            execution = Execution(
                "", SSH_FAILURE_EXIT_CODE, effects, limit="connectivity", shell_ended=True, effects_omitted=1
            )
        return replace(execution, effects=[self._attach_console_output(effect) for effect in execution.effects])

    def _attach_console_output(self, effect: Effect) -> Effect:
        if effect.kind != "machine_lost":
            return effect
        self._is_loss_reported = True
        return effect.model_copy(update={"body": self._read_console()[-MAX_CONSOLE_CHARACTERS:] or None})
