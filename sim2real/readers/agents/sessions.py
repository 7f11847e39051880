"""Reads logs that store one event of a session per line."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sim2real.readers.agents.log import AgentLog
from sim2real.readers.source import FormatError, Record, Source
from sim2real.schema.trajectory import Trajectory


def read_session(
    source: Source, build_logs: Callable[[Iterator[dict[str, Any]]], Iterable[AgentLog]]
) -> Iterator[Record]:
    """Return the records of `source`, using `build_logs` to group its events into logs.

    An invalid line makes the whole session unreadable, because it may have contained a step. An invalid last line, as
    in a log that is still being written, is reported as a separate record.
    """
    errors: list[FormatError] = []

    def iter_events() -> Iterator[dict[str, Any]]:
        for record in source.iter_records():
            if errors:
                raise errors.pop()
            if isinstance(record, FormatError):
                errors.append(record)
            elif isinstance(record, dict):
                yield record

    def iter_session_then_errors() -> Iterator[Any]:
        yield {}  # A placeholder for the session: `build_trajectories` ignores its argument.
        yield from errors

    def build_trajectories(_: object) -> list[Trajectory]:
        logs = list(build_logs(iter_events()))
        return [log.build_trajectory(source.shell_tools) for log in [log for log in logs if log.calls] or logs[:1]]

    return source.convert_records(iter_session_then_errors(), build_trajectories)
