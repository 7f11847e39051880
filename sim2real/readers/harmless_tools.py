"""Applies `--harmless-tool`, which declares that some tools of a log cannot change the machine."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from sim2real.readers.source import Record
from sim2real.schema.trajectory import Trajectory


def ignore_tool_calls(record: Record, patterns: Sequence[str]) -> Record:
    """Remove the `equivalent` steps of each call whose tool matches one of the glob `patterns`. Return `record`."""
    if not isinstance(record, Trajectory):
        return record
    for call in record.other_calls:
        if any(fnmatchcase(call.tool, pattern) for pattern in patterns):
            call.equivalent = []
    return record
