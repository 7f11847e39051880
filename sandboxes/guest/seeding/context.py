"""The state that resources share while they build a seed."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from .. import TYPE_CHECKING
from ..accounts import ID, PRIMARY_GID, AccountDatabase
from ..system import resolve_parent

if TYPE_CHECKING:
    from sim2real.schema.seed import Seed

    from ..machine import Machine
    from ..stub_processes import StubProcess
    from ..tree import FileChange

MAX_PROBLEMS = 100
DEFAULT_CONTENT_TIME = 1_749_546_000
"""2025-06-10 09:00 UTC."""


class SeedContext:
    """The seed, the machine that it is built on, and the results so far. `date` is the seed's Unix time, if any."""

    def __init__(self, seed: Seed, date: float | None, machine: Machine, disk_limit: int) -> None:
        self.seed, self.machine = seed, machine
        self.has_date = date is not None
        self.now = time.time() if date is None else date
        self.content_time = DEFAULT_CONTENT_TIME if date is None else date
        """The time to write into commits and archives, whose hashes must be the same in every seeding."""
        self.clock_offset_ns = 0
        self.accounts = AccountDatabase()
        self.home_owners: dict[str, str] = {}
        """The user of each home directory."""
        self.named_paths: set[str] = set()
        """Every path that the seed names."""
        self.file_ages: dict[str, int] = {}
        """The age in seconds to give each path when seeding ends."""
        self.has_sparse_files = False
        self.process_usage = ""
        """The seeded CPU and memory usage, in the format of programs/ps.py."""
        self.stubs: list[StubProcess] = []
        """The stub of each seeded process, in the seed's order."""
        self.remapped_pids: dict[int, int] = {}
        """The real PID for each seeded PID that could not be assigned."""
        self.env: dict[str, str] = {}
        """The environment variables that stand-ins need. sudo preserves them."""
        self.stub_programs: list[str] = []
        self.stand_ins: list[str] = []
        self.problems: list[str] = []
        self.file_changes: list[FileChange] = []
        """What seeding changed. It is set before the baselines are recorded."""
        self.max_content_bytes = self._remaining_bytes = disk_limit // 2

    @contextmanager
    def catch_errors(self, subject: str) -> Iterator[None]:
        """Record an exception in the block as a problem with `subject`, and continue after the block."""
        try:
            yield
        except Exception as error:
            self.add_problem(subject, getattr(error, "strerror", None) or str(error) or type(error).__name__)

    def add_problem(self, subject: str, reason: str) -> None:
        """Record that `subject` could not be seeded because of `reason`."""
        if len(self.problems) < MAX_PROBLEMS:
            line = " ".join(f"Could not seed {subject[:200]}: {reason[:300]}".split())
            self.problems.append(line.encode(errors="replace").decode())

    def reserve_disk(self, size: int) -> None:
        """Reserve `size` bytes for content. Raises ValueError if the total would exceed half of the disk limit."""
        if size > self._remaining_bytes:
            raise ValueError("the seed's content would pass half of the disk limit")
        self._remaining_bytes -= size

    def register_path(self, path: str) -> str:
        """Add `path` to `named_paths`, and return it with its parent resolved."""
        self.named_paths.add(path := resolve_parent(path))
        return path

    def get_default_owner(self, path: str) -> str:
        """Return the user whose home directory contains `path`, or root."""
        while path != "/":
            if path in self.home_owners:
                return self.home_owners[path]
            path = os.path.dirname(path)
        return "root"

    def get_owner_ids(self, owner: str, group: str | None = None) -> tuple[int, int]:
        """Return the uid of `owner`, and the gid of `group` or else of the owner's primary group."""
        user = self.accounts.users[owner]
        return int(user[ID]), int(self.accounts.groups[group][ID] if group else user[PRIMARY_GID])

    def create_directory(self, path: str) -> None:
        """Create the directory `path` and its missing parents, each owned by its default owner."""
        if not os.path.isdir(path):
            self.create_directory(os.path.dirname(path))
            os.mkdir(path)
            os.chown(path, *self.get_owner_ids(self.get_default_owner(path)))
            self.file_ages.setdefault(path, 0)
