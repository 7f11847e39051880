"""A list that need not fit in memory."""

import pickle
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO

from sim2real.errors import InputError

MAX_MEMORY_BYTES = 16 * 2**20


class Spool[Item]:
    """An append-only sequence of pickled items. Above `MAX_MEMORY_BYTES` they move to an anonymous temporary file."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file = SpooledTemporaryFile(MAX_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, _close_file, self._file)
        self._offsets = [0]
        self._lock = threading.Lock()
        for item in items:
            self.append(item)

    def append(self, item: Item) -> int:
        """Store a copy of `item`, and return its index."""
        data = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
        with self._lock:
            try:
                self._file.seek(self._offsets[-1])
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise InputError(
                    f"{gettempdir()}: cannot hold a temporary file: {error.strerror}; set TMPDIR to another directory"
                ) from None
            self._offsets.append(self._offsets[-1] + len(data))
            return len(self) - 1

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> Item:
        index = range(len(self))[index]
        with self._lock:
            self._file.seek(self._offsets[index])
            data = self._file.read(self._offsets[index + 1] - self._offsets[index])
        item: Item = pickle.loads(data)
        return item

    def __iter__(self) -> Iterator[Item]:
        return (self[index] for index in range(len(self)))

    def __contains__(self, item: object) -> bool:
        return any(stored == item for stored in self)


def _close_file(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, closing tries to write again.
        file.close()
