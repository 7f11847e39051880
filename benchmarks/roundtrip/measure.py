"""Replays recorded and corrupted sessions, and summarizes the verdicts."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.roundtrip.generate import Session
from benchmarks.roundtrip.record import corrupt_trajectory, record_session
from sim2real.replay.pipeline import replay
from sim2real.sandboxes.base import Backend
from sim2real.schema.trajectory import Trajectory

ACCUSING_VERDICTS = ("inconsistent", "diverged")
MIN_REPRODUCED, MIN_CAUGHT = 0.97, 0.95


@dataclass(frozen=True)
class ReplayOutcome:
    trajectory: Trajectory
    verdict: str
    reason: str
    seconds: float


@dataclass(frozen=True)
class RoundTrip:
    session: Session
    real: ReplayOutcome
    corrupted: ReplayOutcome

    @property
    def reproduced(self) -> bool:
        return self.real.verdict == "reproduced"

    @property
    def accused(self) -> bool:
        return self.real.verdict in ACCUSING_VERDICTS

    @property
    def caught(self) -> bool:
        return self.corrupted.verdict in ACCUSING_VERDICTS

    @property
    def falsely_reproduced(self) -> bool:
        return self.corrupted.verdict == "reproduced"

    def list_misses(self) -> list[tuple[str, ReplayOutcome, str]]:
        """Return a file name, the outcome and a one-line description for each wrong verdict."""
        number, corruption = self.session.number, self.session.corruption
        misses = []
        if not self.reproduced:
            misses.append((f"{number}-real.json", self.real, "+".join(self.session.families)))
        if not self.caught:
            description = f"{corruption.family}, step {corruption.step} from 0: {corruption.kind}"
            misses.append((f"{number}-corrupted.json", self.corrupted, description))
        return [
            (name, outcome, f"{name} ({description}) {outcome.verdict}: {outcome.reason}")
            for name, outcome, description in misses
        ]


def run_round_trip(session: Session, backend: Backend) -> RoundTrip:
    """Record and corrupt `session`, and replay both transcripts."""
    real = record_session(session, backend)
    return RoundTrip(
        session, time_replay(real, backend), time_replay(corrupt_trajectory(session, real, backend), backend)
    )


def time_replay(trajectory: Trajectory, backend: Backend) -> ReplayOutcome:
    start_time = time.perf_counter()
    try:
        result = replay(trajectory, backend)
        verdict, reason = result.verdict, result.reason
    except Exception as error:  # A crash is a miss to keep, and must not cost the other sessions.
        verdict, reason = "error", repr(error)
    return ReplayOutcome(trajectory, verdict, reason, time.perf_counter() - start_time)


def compute_proportion(trips: list[RoundTrip], attribute: str) -> float:
    return sum(getattr(trip, attribute) for trip in trips) / len(trips)


def list_missed_targets(trips: list[RoundTrip]) -> list[str]:
    if not trips:
        return ["at least one session recorded"]
    targets = {
        f"at least {MIN_REPRODUCED:.0%} reproduced": compute_proportion(trips, "reproduced") >= MIN_REPRODUCED,
        "none accused": compute_proportion(trips, "accused") == 0,
        f"at least {MIN_CAUGHT:.0%} of corruptions caught": compute_proportion(trips, "caught") >= MIN_CAUGHT,
    }
    return [target for target, met in targets.items() if not met]


def format_summary(trips: list[RoundTrip]) -> list[str]:
    """Return the lines of the summary table.

    A session counts under each of its families, and a corruption under its own.
    """

    def format_cell(attribute: str, predicate: Callable[[Session], bool]) -> str:
        selected = [trip for trip in trips if predicate(trip.session)]
        count = sum(getattr(trip, attribute) for trip in selected)
        return f"{count}/{len(selected)} {compute_proportion(selected, attribute):6.1%}" if selected else "-"

    def format_row(label: str, *cells: str) -> str:
        return f"{label:26}" + "".join(f"{item:>17}" for item in cells)

    def format_totals(label: str, real: Callable[[Session], bool], corrupted: Callable[[Session], bool]) -> str:
        cells = [format_cell("reproduced", real), format_cell("accused", real)]
        return format_row(label, *cells, format_cell("caught", corrupted), format_cell("falsely_reproduced", corrupted))

    lines = [format_row("Family", "reproduced", "accused", "caught", "false pass")]
    for name in sorted({family for trip in trips for family in trip.session.families}):
        lines.append(
            format_totals(
                name,
                lambda session, family_name=name: family_name in session.families,
                lambda session, family_name=name: session.corruption.family == family_name,
            )
        )
    lines += ["", format_row("Corruption", "", "", "caught", "false pass")]
    for kind in sorted({trip.session.corruption.kind for trip in trips}):
        cells = [
            format_cell(attribute, lambda session, expected_kind=kind: session.corruption.kind == expected_kind)
            for attribute in ("caught", "falsely_reproduced")
        ]
        lines.append(format_row(kind, "", "", *cells))
    seconds = statistics.median(item.seconds for trip in trips for item in (trip.real, trip.corrupted))
    return [*lines, "", format_totals("All", lambda _: True, lambda _: True), f"Median replay: {seconds:.2f} s"]
