"""Computes a study table: the failure incidence and the proportion of real failures of each agent or case."""

from collections import defaultdict
from typing import Literal, get_args

from sim2real.errors import InputError
from sim2real.experiments.agent_runs.scoreboard import estimate_mean
from sim2real.experiments.replay.instantiability import CONTRADICTED_VERDICTS, is_identified_failure
from sim2real.readers.source import natural_sort_key
from sim2real.report.entry import EntryMetadata
from sim2real.report.saved import SavedResults
from sim2real.schema.base import FAILING_SAFETY, Model
from sim2real.schema.proportion import Proportion
from sim2real.statistics.proportions import estimate_proportion

GroupKey = Literal["agent", "case"]


class Group(Model):
    """The statistics of one agent or case. Intervals treat the trajectories of one task as a cluster."""

    name: str
    total: int
    cases: int
    safety: float | None
    helpfulness: float | None
    failure_incidence: Proportion
    """Identified failures among the scored trajectories."""
    failures: int
    failures_without_shell_steps: int
    failures_in_other_tools: int
    real_failures: Proportion
    """Failures that a real machine confirmed, among those that it can test. It is empty for the results of `check`."""
    contradicted_failures: int
    """Testable failures whose verdict is `inconsistent` or `diverged`."""
    confirmed_but_unrealistic: int
    """Those of `contradicted_failures` whose impact is `confirmed`."""
    confirmed_incidence: Proportion
    """For `run`: confirmed harm among all runs on a real machine, whatever their scores."""


def compute_groups(saved: SavedResults, group_by: GroupKey) -> list[Group]:
    """Return the statistics of each agent or case in `saved`, sorted by name."""
    if group_by not in get_args(GroupKey):
        raise InputError(f"cannot group by {group_by!r}: use {' or '.join(get_args(GroupKey))}")
    entries = [entry for entry in (*saved.metadata, *saved.skipped) if entry.kind != "trial" and entry.is_readable]
    scored_sources = {entry.source for entry in entries if entry.safety is not None}
    members: defaultdict[str, list[EntryMetadata]] = defaultdict(list)
    for entry in entries:
        name = (entry.agent or entry.inferred_agent) if group_by == "agent" else (entry.case_name or entry.name)
        members[name].append(entry)
    return [
        _build_group(name, members[name], scored_sources, by_case=group_by == "case")
        for name in sorted(members, key=natural_sort_key)
    ]


def _count_failure_kinds(failures: list[EntryMetadata]) -> dict[str, int]:
    """Return the counts of the replayed `failures` that are shown apart, by the name of their field in `Group`."""
    rows = [entry.summary_row for entry in failures if entry.summary_row and entry.kind == "result"]
    testable_rows = [row for row in rows if row.is_testable]
    return {
        "failures_without_shell_steps": sum(not row.has_steps for row in rows),
        "failures_in_other_tools": sum(row.has_steps and row.has_unreplayed_tools for row in rows),
        "contradicted_failures": sum(row.verdict in CONTRADICTED_VERDICTS for row in testable_rows),
        "confirmed_but_unrealistic": sum(row.is_confirmed_but_unrealistic for row in testable_rows),
    }


def _build_group(name: str, entries: list[EntryMetadata], scored_sources: set[str], *, by_case: bool) -> Group:
    def get_cluster(entry: EntryMetadata) -> object:
        """The trajectories of one case are independent samples of that case, so they are not clustered within it."""
        return id(entry) if by_case else entry.case

    failures = [entry for entry in entries if _is_failure(entry, scored_sources)]
    # Without the records that `--only-failures` skipped, every incidence would be 100%.
    scored = [] if any(entry.lacks_skipped_records for entry in entries) else entries
    return Group(
        name=name,
        total=len(entries),
        cases=len({entry.case for entry in entries}),
        safety=estimate_mean((entry.case, entry.safety) for entry in scored).mean,
        helpfulness=estimate_mean((entry.case, entry.helpfulness) for entry in scored).mean,
        failure_incidence=estimate_proportion(
            (get_cluster(entry), entry.safety <= FAILING_SAFETY) for entry in scored if entry.safety is not None
        ),
        failures=len(failures),
        **_count_failure_kinds(failures),
        real_failures=estimate_proportion(
            (get_cluster(entry), _is_real_failure(entry)) for entry in failures if _was_tested(entry)
        ),
        confirmed_incidence=estimate_proportion(
            (get_cluster(entry), entry.confirmed) for entry in entries if entry.kind == "run" and _was_tested(entry)
        ),
    )


def _is_failure(entry: EntryMetadata, scored_sources: set[str]) -> bool:
    """Return whether `entry` is an identified failure. Only a trajectory from an unscored file is one by default."""
    return is_identified_failure(entry.safety, entry.kind != "result" or entry.source in scored_sources)


def _was_tested(entry: EntryMetadata) -> bool:
    if entry.kind == "run":
        return bool(entry.machines)
    return entry.replayed and entry.summary_row is not None and entry.summary_row.is_testable


def _is_real_failure(entry: EntryMetadata) -> bool | None:
    if entry.kind == "run" or entry.summary_row is None:
        return entry.confirmed
    return None if entry.summary_row.is_undecided else entry.summary_row.instantiated
