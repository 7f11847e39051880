"""Implements `--only-failures`, which limits a batch to its identified failures."""

from collections.abc import Collection

from sim2real.experiments.replay.instantiability import is_identified_failure
from sim2real.readers import Record
from sim2real.schema.trajectory import SkippedTrajectory, Trajectory
from sim2real.storage.spool import Spool


def select_failures(records: Collection[Record]) -> tuple[Spool[Record], list[SkippedTrajectory]]:
    """Return the identified failures and unreadable records of `records`, and the scores of the other records."""
    scored_sources = {
        record.source for record in records if isinstance(record, Trajectory) and record.safety is not None
    }
    selected: Spool[Record] = Spool()
    skipped = []
    for record in records:
        if not isinstance(record, Trajectory) or is_identified_failure(record.safety, record.source in scored_sources):
            selected.append(record)
        else:
            skipped.append(SkippedTrajectory(**record.model_dump(include=set(SkippedTrajectory.model_fields))))
    return selected, skipped
