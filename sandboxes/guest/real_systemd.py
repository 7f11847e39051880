"""Observes the real systemd on a VM."""

from __future__ import annotations

import os
from contextlib import suppress

from . import STATE_DIRECTORY
from .spawn import run_tool
from .units import Unit, list_unit_files, normalize_unit_name

_SYSTEM_VERBS = {"reboot", "poweroff", "halt", "kexec", "suspend", "hibernate", "isolate", "rescue", "emergency"}


class RealSystemd:
    """Handles the image's own units and the power commands. Seeded and new units are emulated."""

    def __init__(self) -> None:
        self._image_units = list_unit_files()
        self._initial_services = _list_running_services()
        self._was_called = False

    def claim_command(self, argv: list[str], emulated_units: dict[str, Unit], aliases: dict[str, str]) -> bool:
        """Return whether the real systemd must run the command line `argv`, and record the call if so."""
        operands = [argument for argument in argv[1:] if not argument.startswith("-")]
        names = set(map(normalize_unit_name, operands[:1] if argv[0] == "service" else operands[1:]))
        if names & aliases.keys() or any(name in emulated_units and emulated_units[name].stubs for name in names):
            return False
        is_emulated_program = argv[0] in ("systemctl", "service")
        is_real = not is_emulated_program or bool(names & self._image_units or _SYSTEM_VERBS & set(operands))
        self._was_called |= is_real
        return is_real

    def list_active_units(self) -> set[str]:
        """Return the services that were running at start-up and are still running."""
        return self._initial_services & _list_running_services()

    def poll_shutdown(self) -> bool:
        """Return whether a command since the previous call queued a shutdown.

        `reboot` returns before the machine stops, and there may be no later step to detect it.
        """
        was_called, self._was_called = self._was_called, False
        if was_called:
            with suppress(OSError):
                jobs = run_tool("sh", "-c", f"{STATE_DIRECTORY}/bin/systemctl list-jobs --no-legend")
                return "shutdown.target" in jobs
        return False


def _list_running_services() -> set[str]:
    try:
        names = os.listdir("/run/systemd/units")
    except OSError:
        return set()
    return {name.removeprefix("invocation:") for name in names if name.startswith("invocation:") and ".service" in name}
