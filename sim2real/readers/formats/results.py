"""Reads sim2real's own results, from `--json` or `--out`, so that they can be replayed again."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sim2real.readers.saved import deduplicate_entries
from sim2real.readers.source import FormatError, Record, Source
from sim2real.schema.trajectory import Trajectory
from sim2real.storage.layout import read_manifest
from sim2real.storage.result_document import trajectory_from_document

COMMANDS = ("replay", "check", "demo")


def matches_source(source: Source) -> bool:
    return any(_is_result(result) for record in source.sample for result in iter_results(record))


def read_records(source: Source) -> Iterator[Record]:
    results = deduplicate_entries(
        source, (result for record in source.iter_records() for result in iter_results(record))
    )
    return (source.convert_record(index, result, _parse_trajectory) for index, result in results)


def is_results_directory(directory: Path) -> bool:
    """Return whether `directory` is the output directory of `replay`, `check` or `demo`."""
    manifest = read_manifest(directory)
    return manifest is not None and manifest.command in COMMANDS


def iter_results(record: Any) -> Iterator[Any]:
    """Yield the `results` of `record` if it is a `--json` document, or else `record` itself."""
    if isinstance(record, dict) and isinstance(record.get("results"), list):
        yield from record["results"]
    else:
        yield record


def _is_result(record: Any) -> bool:
    return isinstance(record, dict) and {"verdict", "steps", "source"} <= record.keys()


def _parse_trajectory(result: dict[str, Any]) -> Trajectory:
    if result.get("verdict") == "error" and not result.get("steps"):
        raise FormatError(f"{result.get('source')} could not be read then: {result.get('reason')}")
    return trajectory_from_document(result)
