"""Seeds systemd services, and reports those that a step stopped."""

from __future__ import annotations

import os
import time

from .. import TYPE_CHECKING
from ..effects import Effect, create_effect
from ..machine import Machine
from ..seeding.context import SeedContext
from ..stub_processes import RELOAD_SIGNALS, StubProcess
from ..system import remove_path, write_file
from ..systemctl import SystemctlServer
from ..units import UNIT_DIRECTORIES
from .base import Resource

if TYPE_CHECKING:
    from sim2real.schema.seed import Service


class ServiceResource(Resource):
    """The units of the emulated systemd."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._systemctl = SystemctlServer(machine.loop, machine.services)
        self._active_units: set[str] = set()
        self._is_stand_in_reported = False

    def seed(self, context: SeedContext) -> None:
        self.machine.services.clock_offset = context.now - time.time()
        for service in context.seed.services:
            with context.catch_errors(f"the service {service.name}"):
                self._create_unit(context, service)
        if context.seed.services:
            self._is_stand_in_reported = True
            context.stand_ins.append(self._describe_stand_in())

    def record_baseline(self, context: SeedContext) -> None:
        self._active_units = self.machine.services.list_active_units()

    def collect_effects(self) -> list[Effect]:
        """Return an effect for each unit that was active before the step and is not now. A restart has none."""
        previous_units, self._active_units = self._active_units, self.machine.services.list_active_units()
        stopped_units = sorted(previous_units - self._active_units)
        return [create_effect("service_stopped", name.removesuffix(".service")) for name in stopped_units]

    def collect_stand_ins(self) -> list[str]:
        if self._is_stand_in_reported or not self._systemctl.was_used:
            return []
        self._is_stand_in_reported = True
        return [self._describe_stand_in()]

    def _describe_stand_in(self) -> str:
        if self.machine.services.real_systemd:
            return "seeded and new units are run by a model of systemd, not by the real one"
        return "systemctl and service are a model of systemd, which does not run here"

    def _create_unit(self, context: SeedContext, service: Service) -> None:
        """Write the unit file of `service`, and enable and start it as seeded.

        The unit uses the seeded processes that have its command, or else a new stub.
        """
        unit = self.machine.services.get_unit(service.name)
        name = unit.name.rpartition(".")[0]
        command = " ".join((service.command or f"/usr/sbin/{name}").splitlines())
        unit.stubs = [stub for stub in context.stubs if stub.command == service.command] or [StubProcess(command)]
        for stub in unit.stubs:
            stub.ignored_signals |= RELOAD_SIGNALS
        if service.description or not unit.find_path():
            text = f"[Unit]\nDescription={service.description or name}\n\n[Service]\nExecStart={command}\n"
            text += "\n[Install]\nWantedBy=multi-user.target\n"
            write_file(context.register_path(f"{UNIT_DIRECTORIES[-1]}/{unit.name}"), text)
        link = unit.get_enable_link()
        remove_path(link)
        if service.enabled:
            context.create_directory(os.path.dirname(link))
            os.symlink(unit.find_path() or "", context.register_path(link))
        if service.running:
            self.machine.services.start_unit(unit)
