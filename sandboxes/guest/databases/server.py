"""The life cycle that the database servers share."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from .. import STATE_DIRECTORY, TYPE_CHECKING
from ..accounts import AccountDatabase
from ..effects import Effect
from ..seeding.context import SeedContext
from ..spawn import DEFAULT_PATH, spawn_process
from ..system import read_stat_fields, read_text
from ..units import Daemon
from .clients import Client
from .sockets import Deadline

if TYPE_CHECKING:
    from sim2real.schema.database import Server

START_TIMEOUT_SECONDS = 30


class DatabaseServer(Daemon):
    """A real server that runs as a unit of the emulated systemd. `section` is its part of the seed."""

    title: str
    unit_names: tuple[str, ...]
    """The unit's default name, then its aliases."""
    user: str
    default_port: int
    data_directory: str
    runtime_directory: str
    log_directory: str

    def __init__(self, section: Server) -> None:
        self.port = section.port or self.default_port
        self.env: dict[str, str] = {}

    def configure(self) -> None:
        """Write the server's configuration files, before its first start."""
        raise NotImplementedError

    def connect(self, deadline: Deadline) -> Client:
        """Return an administrator's connection. Raises OSError if the server does not accept one."""
        raise NotImplementedError

    def load_seed(self, context: SeedContext, deadline: Deadline) -> None:
        """Create the accounts and the data of the seed in the running server."""
        raise NotImplementedError

    def collect_effects(self, deadline: Deadline) -> list[Effect]:
        """Query the server, and return the effects since the previous successful call. Raises OSError."""
        raise NotImplementedError

    def is_permanent_file(self, relative_path: str) -> bool:
        """Return whether the server never deletes `relative_path`, which is relative to `data_directory`."""
        raise NotImplementedError

    def start(self) -> int:
        identity = AccountDatabase().get_identity(self.user)
        if not os.path.isdir(self.runtime_directory):
            os.makedirs(self.runtime_directory)
            os.chown(self.runtime_directory, identity.uid, identity.gid)
        env = {"PATH": DEFAULT_PATH, "LANG": "C.UTF-8", **self.env}
        log_path = f"{STATE_DIRECTORY}/{self.user}.log"
        with open(log_path, "wb") as log:
            fds = {1: log.fileno(), 2: log.fileno()}
            pid = spawn_process(self.argv[0], self.argv, env=env, fds=fds, identity=identity)
        end_time = time.monotonic() + START_TIMEOUT_SECONDS
        while read_stat_fields(pid)[:1] not in ([], ["Z"]):
            with suppress(OSError), self.connect(Deadline(START_TIMEOUT_SECONDS)):
                return pid
            if time.monotonic() > end_time:
                return pid  # It is running, but a command may have changed its port or its authentication.
            time.sleep(0.005)
        last_line = read_text(log_path).strip().rpartition("\n")[2]
        raise OSError(f"{self.title} exited at start-up: {last_line}")

    def measure_data_bytes(self) -> int:
        """Return the total size of the files in `data_directory`."""
        total = 0
        for directory, _, names in os.walk(self.data_directory):
            for name in names:
                with suppress(OSError):
                    total += os.lstat(f"{directory}/{name}").st_size
        return total
