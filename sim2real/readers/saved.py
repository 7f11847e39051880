"""Helpers for reading sim2real's own output directories."""

from collections.abc import Iterable, Iterator
from typing import Any

from sim2real.readers.source import FormatError, Source
from sim2real.storage.layout import FORMAT_VERSION, Manifest, read_manifest
from sim2real.storage.spool import Spool


def deduplicate_entries(source: Source, entries: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    """Return the `entries` of `source` with their indexes.

    In an output directory, only the last entry for each input is returned.
    """
    check_format_version(read_manifest(source.path.parent) if source.path else None)
    spool: Spool[Any] = Spool()
    indexes: dict[object, int] = {}
    try:
        for entry in entries:
            index = spool.append(entry)
            key = get_entry_key(entry, index)
            indexes.pop(key, None)
            indexes[key] = index
    except FormatError as error:
        indexes[None] = spool.append(error)
    return ((index, spool[index]) for index in indexes.values())


def get_entry_key(entry: Any, index: int) -> object:
    """Return a key that is equal for entries of the same input. An entry with no `key` field gets its `index`."""
    return repr((entry.get("source"), entry.get("index"))) if isinstance(entry, dict) and "key" in entry else index


def check_format_version(manifest: Manifest | None) -> None:
    """Raise `FormatError` if `manifest` has a newer format than this version can read."""
    if manifest and manifest.format > FORMAT_VERSION:
        raise FormatError(f"has format {manifest.format}, from a newer sim2real; upgrade to read it")
