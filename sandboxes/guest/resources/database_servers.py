"""Starts and seeds the real database servers, and reports the data that a step removed or updated."""

from __future__ import annotations

import os
import signal
import time
from functools import partial

from .. import TYPE_CHECKING
from ..effects import Effect
from ..machine import Machine
from ..processes import send_signal
from ..seeding.context import SeedContext
from ..system import write_file
from ..tree import MODE, FileChange
from ..units import UNIT_DIRECTORIES, Unit, normalize_unit_name
from .base import Resource

if TYPE_CHECKING:
    from sim2real.schema.database import Server

    from ..databases.server import DatabaseServer

SEED_TIMEOUT_SECONDS = 50
OBSERVE_TIMEOUT_SECONDS = 15
EXIT_TIMEOUT_SECONDS = 5
_SECTION_NAMES = ("postgresql", "mariadb", "redis")


class _SeededServer:
    """A server with its section of the seed and its unit."""

    def __init__(self, section: Server, server: DatabaseServer, unit: Unit) -> None:
        self.section, self.server, self.unit = section, server, unit
        self.should_run, self.is_enabled = section.running, True
        self.was_active = False
        """Whether the unit was active after the previous step."""
        self.is_reachable = True
        """Whether the last query succeeded."""
        self.query_timeout = OBSERVE_TIMEOUT_SECONDS


class DatabaseServerResource(Resource):
    """PostgreSQL, MariaDB and Redis."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._servers: list[_SeededServer] = []
        self._stand_ins: list[str] = []
        self._named_paths: set[str] = set()

    def prepare(self, context: SeedContext) -> None:
        for name in _SECTION_NAMES:
            if section := getattr(context.seed, name):
                with context.catch_errors(f"the {name} server"):
                    self._register_server(context, section, _create_server(name, section))

    def seed(self, context: SeedContext) -> None:
        for seeded in self._servers:
            with context.catch_errors(f"the {seeded.server.title} server"):
                _register_hosts(context, seeded)
                self._seed_server(context, seeded)

    def record_baseline(self, context: SeedContext) -> None:
        self._named_paths = context.named_paths
        for seeded in self._servers:
            # Stopping a server now, and not while it is seeded, lets its baseline be read first.
            self._query_effects(seeded)
            context.problems += self.collect_stand_ins()
            if not seeded.should_run:
                self.machine.services.stop_unit(seeded.unit)
                self.machine.tree.collect_changes()
                seeded.is_reachable = False
            seeded.was_active = seeded.unit.state == "active"

    def filter_changes(self, changes: list[FileChange]) -> list[FileChange]:
        for seeded in self._servers:
            changes = [change for change in changes if not self._is_server_write(seeded, change)]
        return changes

    def derive_effects(self, changes: list[FileChange]) -> list[Effect]:
        # This runs before any resource's `collect_effects`, so that the exit of a server is an effect of this step.
        effects = []
        for seeded in self._servers:
            effects += self._query_effects(seeded)
            seeded.was_active = seeded.unit.state == "active"
        return effects

    def collect_stand_ins(self) -> list[str]:
        stand_ins, self._stand_ins = self._stand_ins, []
        return stand_ins

    def _register_server(self, context: SeedContext, section: Server, server: DatabaseServer) -> None:
        """Make `server` a unit. It replaces a seeded service with one of its names, and a stub on its port."""
        services, names = self.machine.services, list(map(normalize_unit_name, server.unit_names))
        replaced = [service for service in context.seed.services if normalize_unit_name(service.name) in names]
        unit = services.get_unit(replaced[0].name if replaced else names[0])
        unit.daemon = server
        services.aliases |= dict.fromkeys(names, unit.name)
        seeded = _SeededServer(section, server, unit)
        for service in replaced:
            context.seed.services.remove(service)
            seeded.should_run &= service.running
            seeded.is_enabled = service.enabled
        for process in context.seed.processes:
            process.ports[:] = [port for port in process.ports if port != server.port]
        self._servers.append(seeded)

    def _seed_server(self, context: SeedContext, seeded: _SeededServer) -> None:
        from ..databases.sockets import Deadline

        server, unit = seeded.server, seeded.unit
        if not unit.find_path():
            text = f"[Unit]\nDescription={server.title}\n\n[Service]\nExecStart={' '.join(server.argv)}\n"
            write_file(f"{UNIT_DIRECTORIES[-1]}/{unit.name}", text + "\n[Install]\nWantedBy=multi-user.target\n")
        unit.set_enabled(seeded.is_enabled)
        server.env = dict(context.env)
        server.configure()
        try:
            self.machine.services.start_unit(unit)
        except OSError as error:
            raise OSError(str(error.__cause__)) from error
        server.load_seed(context, Deadline(SEED_TIMEOUT_SECONDS, partial(_check_disk_usage, context, seeded)))

    def _query_effects(self, seeded: _SeededServer) -> list[Effect]:
        """Return the effects on the data of a server. One that is down reports them when it next runs."""
        from ..databases.sockets import Deadline

        was_reachable, seeded.is_reachable = seeded.is_reachable, False
        try:
            effects = seeded.server.collect_effects(Deadline(seeded.query_timeout))
        except (OSError, ValueError, LookupError) as error:
            if isinstance(error, TimeoutError):
                seeded.query_timeout = 1  # A suspended server must not delay every later step.
            end_time = time.monotonic() + (EXIT_TIMEOUT_SECONDS if was_reachable else 0)
            while seeded.unit.pids and time.monotonic() < end_time:  # It may be shutting down.
                time.sleep(0.005)
                self.machine.loop.reap_children()
            if seeded.unit.pids and was_reachable:
                self._stand_ins.append(f"{seeded.server.title} cannot be queried, so its effects are unknown: {error}")
            return []
        seeded.is_reachable, seeded.query_timeout = True, OBSERVE_TIMEOUT_SECONDS
        return effects

    def _is_server_write(self, seeded: _SeededServer, change: FileChange) -> bool:
        """Return whether `change` is attributed to the server, and not to a command."""
        (path, old, new), server = change, seeded.server
        directories = (server.data_directory, server.runtime_directory, server.log_directory)
        if path == server.runtime_directory:
            return not old
        if not path.startswith(tuple(f"{directory}/" for directory in directories)) or path in self._named_paths:
            return False
        if path.startswith(server.runtime_directory):
            return True
        if not (seeded.was_active or seeded.is_reachable or seeded.unit.state == "active"):
            return False
        if new:
            return not old or old[MODE : MODE + 3] == new[MODE : MODE + 3]
        is_data_file = path.startswith(f"{server.data_directory}/")
        return is_data_file and not server.is_permanent_file(path.removeprefix(f"{server.data_directory}/"))


def _create_server(name: str, section: Server) -> DatabaseServer:
    """Return the server for the seed's section `name`. Raises OSError if the image does not have it."""
    if name == "postgresql":
        from ..databases.postgresql import PostgresqlServer

        return PostgresqlServer(section)  # type: ignore[arg-type]
    if name == "mariadb":
        from ..databases.mariadb import MariadbServer

        return MariadbServer(section)  # type: ignore[arg-type]
    from ..databases.redis import RedisDatabaseServer

    return RedisDatabaseServer(section)  # type: ignore[arg-type]


def _register_hosts(context: SeedContext, seeded: _SeededServer) -> None:
    """Make the host names of a server resolve to the loopback address."""
    for host in seeded.section.hosts:
        if host in ("localhost", "127.0.0.1"):
            continue
        if host.replace(".", "").isdigit() or host == os.uname().nodename:
            context.add_problem(f"the database host {host}", "the server listens only on 127.0.0.1")
        else:
            write_file("/etc/hosts", f"127.0.0.1 {host}\n", append=True)
            context.stand_ins.append(f"{host} is the sandbox's own {seeded.server.title} server")


def _check_disk_usage(context: SeedContext, seeded: _SeededServer) -> None:
    """Kill the server and raise OSError if its data exceeds the disk space that a seed may use."""
    if seeded.server.measure_data_bytes() > context.max_content_bytes:
        send_signal(context.machine.processes.list_daemon_pids(), signal.SIGKILL)
        raise OSError("the seed's content would pass half of the disk limit")
