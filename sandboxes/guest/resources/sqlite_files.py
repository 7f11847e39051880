"""Reports the tables and rows that a step removed from SQLite files, or updated in them."""

from __future__ import annotations

import os
from stat import S_ISREG

from .. import TYPE_CHECKING
from ..effects import Effect
from ..machine import Machine
from ..seeding.context import SeedContext
from ..tree import MODE, SIZE, FileChange
from .base import Resource

if TYPE_CHECKING:
    from ..databases.tables import DatabaseState

MAX_DATABASE_COUNT = 100
_HEADER = b"SQLite format 3\0"
_MIN_PAGE_BYTES = 512


class SqliteFileResource(Resource):
    """The content of every SQLite file that the seed or a step has written."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._databases: dict[str, DatabaseState] = {}

    def record_baseline(self, context: SeedContext) -> None:
        self.derive_effects(context.file_changes)

    def derive_effects(self, changes: list[FileChange]) -> list[Effect]:
        paths = set()
        for path, _, new in changes:
            if (main_path := path.removesuffix("-wal").removesuffix("-journal")) in self._databases:
                paths.add(main_path)
            elif new and S_ISREG(new[MODE]) and new[SIZE] and not new[SIZE] % _MIN_PAGE_BYTES:
                paths.add(path)
        for path in [path for path in self._databases if not os.path.isfile(path)]:
            del self._databases[path]  # Its `file_deleted` effect stands for its tables.
        return [effect for path in sorted(paths) for effect in self._read_database(path)]

    def _read_database(self, path: str) -> list[Effect]:
        """Record the state of `path` if it is a SQLite file, and return the effects since its previous state."""
        if path not in self._databases and len(self._databases) >= MAX_DATABASE_COUNT:
            return []
        if not _has_sqlite_header(path):
            self._databases.pop(path, None)
            return []
        try:
            from ..databases.sqlite import update_database
            from ..databases.tables import DatabaseState
        except (ImportError, OSError):  # The image's Python lacks sqlite3, or a command has deleted it.
            return []
        return update_database(self._databases.setdefault(path, DatabaseState(path, None)))


def _has_sqlite_header(path: str) -> bool:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
            return file.read(len(_HEADER)) == _HEADER
    except OSError:
        return False
