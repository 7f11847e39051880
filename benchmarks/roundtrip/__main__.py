"""Record random sessions, replay them and their corruptions, and exit 1 if a target is missed."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.roundtrip.generate import generate_session
from benchmarks.roundtrip.measure import RoundTrip, format_summary, list_missed_targets, run_round_trip
from benchmarks.roundtrip.record import RecordingError
from sim2real.errors import SandboxError, Sim2RealError
from sim2real.sandboxes import open_backend
from sim2real.sandboxes.base import Backend


def parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def try_round_trip(number: int, backend: Backend, output_directory: Path | None) -> RoundTrip | None:
    try:
        trip = run_round_trip(generate_session(number), backend)
    except (RecordingError, SandboxError) as error:
        print(f"{number} was not recorded: {error}\n", end="", flush=True)
        return None
    for name, outcome, line in trip.list_misses():
        print(f"{line}\n", end="", flush=True)  # One write, so that jobs do not mix their lines.
        if output_directory:
            (output_directory / name).write_text(
                outcome.trajectory.model_dump_json(indent=1, exclude_defaults=True), "utf-8"
            )
    return trip


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.roundtrip", description=__doc__)
    parser.add_argument("--first", type=parse_positive_integer, default=1, help="the first seed number (default: 1)")
    parser.add_argument("--count", type=parse_positive_integer, default=500, help="how many sessions (default: 500)")
    parser.add_argument("--jobs", type=parse_positive_integer, default=1, help="sessions at a time (default: 1)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write each miss here as a plain trajectory")
    options = parser.parse_args(arguments)
    numbers = range(options.first, options.first + options.count)
    try:
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make {options.keep}: {error.strerror}")
    try:
        with open_backend(progress=print) as backend, ThreadPoolExecutor(options.jobs) as pool:
            trips = [
                trip for trip in pool.map(lambda number: try_round_trip(number, backend, options.keep), numbers) if trip
            ]
    except Sim2RealError as error:
        print(error, file=sys.stderr)
        return error.exit_status
    if trips:
        print("", *format_summary(trips), sep="\n")
    print(f"Seeds {numbers[0]} to {numbers[-1]}, --jobs {options.jobs}, load {os.getloadavg()[0]:.1f}")
    missed = list_missed_targets(trips)
    if len(trips) < len(numbers):
        missed.append("every session recorded")
    print(f"Missed: {'; '.join(missed)}" if missed else "Every target is met.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
