"""Reads the plain format, `{"steps": [{"command": ...}]}`: one object, a list, or one object per line."""

from collections.abc import Iterator
from typing import Any

from sim2real.readers import limits
from sim2real.readers.source import FormatError, Record, Source
from sim2real.schema.trajectory import Trajectory

ORDER = 90


def matches_source(source: Source) -> bool:
    # Other programs' settings have a numeric `steps`. Match those only if the user named the file, to report the error.
    return any(
        "steps" in record and (isinstance(record["steps"], list) or not source.is_discovered)
        for record in source.sample
    )


def read_records(source: Source) -> Iterator[Record]:
    for index, record in enumerate(source.iter_records()):
        yield source.convert_record(index, record, _parse_trajectory)


def _parse_trajectory(record: dict[str, Any]) -> Trajectory:
    if any(isinstance(value, list) and len(value) > limits.MAX_STEPS for value in record.values()):
        raise limits.build_step_count_error()
    trajectory = Trajectory.model_validate(record)
    for index, step in enumerate(record["steps"]):
        if isinstance(step.get("exit_code"), bool):  # Pydantic would read true, meant as success, as 1.
            raise FormatError(f"steps[{index}].exit_code: should be a number, not true or false")
    return trajectory
