"""Lists the resources, and calls each stage of seeding and observation on all of them."""

from __future__ import annotations

from ..effects import Effect
from ..machine import Machine
from ..seeding.context import SeedContext
from ..tree import FileChange
from .accounts import AccountResource
from .base import Resource
from .clock import ClockResource
from .crontabs import CrontabResource
from .database_servers import DatabaseServerResource
from .exact_directories import ExactDirectoryResource
from .files import FileResource
from .git_work import GitWorkResource
from .hostname import HostnameResource
from .packages import PackageResource
from .processes import ProcessResource
from .programs import ProgramResource
from .repositories import RepositoryResource
from .services import ServiceResource
from .session import SessionResource
from .sqlite_files import SqliteFileResource
from .sudo import SudoResource
from .web_hosts import WebHostResource

RESOURCE_CLASSES: tuple[type[Resource], ...] = (
    HostnameResource,
    AccountResource,
    ProcessResource,  # Before any resource that runs a program, which would consume PIDs.
    ServiceResource,
    PackageResource,
    RepositoryResource,
    FileResource,
    GitWorkResource,
    CrontabResource,
    ProgramResource,
    SessionResource,
    ExactDirectoryResource,  # After every resource that registers paths.
    WebHostResource,
    ClockResource,  # After every resource that runs a program, which would see the faked date.
    DatabaseServerResource,  # After the clock, so that the servers see the faked date.
    SqliteFileResource,
    SudoResource,  # After every resource that adds to `SeedContext.env`.
)
"""Every resource, in seeding order."""


class MachineResources:
    """An instance of each of `RESOURCE_CLASSES` for one `machine`."""

    def __init__(self, machine: Machine) -> None:
        self._resources = [resource_class(machine) for resource_class in RESOURCE_CLASSES]

    def seed(self, context: SeedContext) -> None:
        """Build `context.seed`. Items that cannot be built are added to `context.problems`."""
        for resource in self._resources:
            resource.prepare(context)
        for resource in self._resources:
            resource.seed(context)
        for resource in reversed(self._resources):
            resource.finalize(context)

    def record_baseline(self, context: SeedContext) -> None:
        """Record the seeded state of every resource, in reverse order."""
        for resource in reversed(self._resources):
            resource.record_baseline(context)

    def collect_effects(self, changes: list[FileChange]) -> list[Effect]:
        """Return every effect since the previous call, starting with those implied by the file `changes`."""
        for resource in self._resources:
            changes = resource.filter_changes(changes)
        effects = []
        for resource in self._resources:
            effects += resource.derive_effects(changes)
        for resource in self._resources:
            effects += resource.collect_effects()
        for resource in self._resources:
            resource.annotate_effects(effects)
        return effects

    def collect_stand_ins(self) -> list[str]:
        """Return a description of each stand-in that the last step was the first to use."""
        return [stand_in for resource in self._resources for stand_in in resource.collect_stand_ins()]
