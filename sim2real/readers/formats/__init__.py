"""One module for each input format. Each implements `Format` and is discovered automatically.

The first format that matches a source reads it. A module with a permissive check sets `ORDER` above `DEFAULT_ORDER`, so
that it is tried later.
"""

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache
from typing import Protocol

from sim2real.readers.source import Record, Source

DEFAULT_ORDER = 50


class Format(Protocol):
    def matches_source(self, source: Source) -> bool:
        """Return whether `source` is in this format, even if it has invalid records."""

    def read_records(self, source: Source) -> Iterable[Record]:
        """Return the records of `source`.

        Raise `FormatError` only if the whole file is invalid: `Source.convert_record` handles the errors of one record.
        """


@cache
def _load_formats() -> list[Format]:
    modules = [
        importlib.import_module(f"{__name__}.{module_info.name}") for module_info in pkgutil.iter_modules(__path__)
    ]
    return sorted(modules, key=lambda module: getattr(module, "ORDER", DEFAULT_ORDER))


def find_format(source: Source) -> Format | None:
    """Return the first format that matches `source`, or None."""
    return next((reader for reader in _load_formats() if reader.matches_source(source)), None)
