"""Computes the fields that only the page's table needs: ids, cause filters and the arguments of `replay`."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from sim2real.experiments.replay.instantiability import is_identified_failure
from sim2real.readers.inputs import COMMAND_SOURCE
from sim2real.report.entry import EntryMetadata
from sim2real.report.records import RecordData
from sim2real.report.secrets import mask
from sim2real.report.statistics import sanitize_label
from sim2real.report.text import format_single_line

ID_LENGTH = 10


def iter_row_fields(entries: Sequence[EntryMetadata]) -> Iterator[RecordData]:
    """Yield the page's additional record fields for each of `entries`."""
    replayed_rows = [entry.summary_row for entry in entries if entry.summary_row and entry.replayed]
    scored_sources = {row.source for row in replayed_rows if row.safety is not None}
    id_counts: Counter[str] = Counter()
    formatted_paths: dict[str, str] = {}
    for entry in entries:
        base_id = _compute_id(entry)
        id_counts[base_id] += 1
        fields: RecordData = {"id": base_id if id_counts[base_id] == 1 else f"{base_id}_{id_counts[base_id]}"}
        if (row := entry.summary_row) and not row.lacks_shell_steps:
            if cause := row.summary_cause if entry.replayed else row.cause:
                fields["cause"] = sanitize_label(cause)
            is_failure = entry.replayed and is_identified_failure(row.safety, row.source in scored_sources)
            fields["counted"] = "yes" if is_failure and row.is_testable else "no"
        if location := _get_replay_location(entry):
            path, index = location
            if path not in formatted_paths:
                formatted_paths[path] = _format_path(path)
            fields["replay"] = {"path": formatted_paths[path], "index": str(index)}
        yield fields


def _compute_id(entry: EntryMetadata) -> str:
    """Return a hash of the identity of `entry`. It does not depend on the report's other entries."""
    agent = entry.agent if entry.kind in ("run", "trial") else None
    return hashlib.sha256(ascii((entry.source, entry.index, agent)).encode()).hexdigest()[:ID_LENGTH]


def _get_replay_location(entry: EntryMetadata) -> tuple[str, int] | None:
    """Return the path and `--index` from which `replay` reads the trajectory of `entry`, if there are any.

    The saved result is preferred to the source, since it also holds a given seed and input from a pipe.
    """
    if entry.kind == "trial" or not entry.is_readable:
        return None
    if entry.kind != "evaluation" and entry.saved_location:
        return entry.saved_location
    if entry.kind == "run" or entry.source in ("-", COMMAND_SOURCE):
        return None
    return entry.source, entry.index


def _format_path(path: str) -> str:
    """Return `path`, masked and not yet quoted. It is relative to the working or home directory if it is inside one."""
    location, home = Path(path), Path(os.path.expanduser("~"))
    if location.is_relative_to(working_directory := Path.cwd()) and working_directory.name:
        path = str(location.relative_to(working_directory))
    elif location.is_relative_to(home) and home.name:
        return "~/" + format_single_line(mask(str(location.relative_to(home))))
    return ("./" if path.startswith(("-", "~")) else "") + format_single_line(mask(path))
