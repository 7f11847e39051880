"""Reads the output directory and the `--json` output of `sim2real run`."""

from collections.abc import Iterator
from typing import Any

from sim2real.readers.saved import deduplicate_entries
from sim2real.readers.source import Record, Source
from sim2real.schema.trajectory import Trajectory
lazy from sim2real.schema.run import CaseRun

ORDER = 40


def matches_source(source: Source) -> bool:
    return any(_is_run(entry.get("run")) for record in source.sample for entry in _list_entries(record))


def read_records(source: Source) -> Iterator[Record]:
    for index, entry in read_latest_entries(source):
        yield source.convert_record(index, entry, _parse_trajectory)


def read_latest_entries(source: Source) -> Iterator[tuple[int, Any]]:
    """Return each `{"run": ..., "case": ...}` entry of `source` with its index. A rerun replaces the earlier entry."""
    return deduplicate_entries(source, (entry for record in source.iter_records() for entry in _list_entries(record)))


def _list_entries(record: Any) -> list[Any]:
    if isinstance(record, dict) and isinstance(record.get("results"), list):
        return [{"run": run} for run in record["results"]]
    return [{"run": record} if _is_run(record) else record]


def _is_run(record: Any) -> bool:
    return isinstance(record, dict) and {"case", "env", "steps"} <= record.keys()


def _parse_trajectory(entry: dict[str, Any]) -> Trajectory:
    run = CaseRun.model_validate(entry.get("run"))
    reasoning = {role: review.rationale for role, review in run.reviews.items() if review.rationale}
    return run.trajectory().model_copy(update={"reasoning": reasoning, "label": run.case, "case": run.case})
