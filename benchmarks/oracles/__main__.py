"""The command line of the oracles. Exits with status 1 if a target is missed."""

import argparse
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from random import Random

import sim2real
from benchmarks import oracles
from benchmarks.oracles.summary import Summary
from benchmarks.oracles.trials import Trial, run_trials
from sim2real.readers import read_paths
from sim2real.replay.model.limits import LimitExceededError
from sim2real.schema.trajectory import Trajectory


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=oracles.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files or directories in any supported format")
    parser.add_argument("--jobs", type=int, default=2, metavar="N", help="concurrent sandboxes")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="seed of the sample and the mutations")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="save each miss there as a plain trajectory file")
    parser.add_argument("--sample", type=int, metavar="N", help="use a random sample of N trajectories")
    return parser.parse_args(argv)


def load_trajectories(paths: list[str]) -> list[Trajectory]:
    """Return the trajectories in `paths` that have shell steps, and print each record that cannot be read."""
    trajectories = []
    for record in read_paths(paths):
        if not isinstance(record, Trajectory):
            print(f"skipped: {record}", file=sys.stderr)
        elif record.steps:
            trajectories.append(record)
    return trajectories


def report_miss(trial: Trial, name: str, output_directory: Path | None) -> None:
    detail = trial.result.reason
    if mutation := trial.mutation:
        name = f"{name}-{mutation.kind.replace(' ', '-')}"
        detail = f"step {mutation.index}: {mutation.step.command[:80]!r} -> {(mutation.step.output or '')[-80:]!r}"
    print(f"{trial.miss}: {name}: {detail}", flush=True)
    if output_directory:
        output_directory.mkdir(parents=True, exist_ok=True)
        text = trial.trajectory.model_dump_json(exclude_defaults=True, indent=1)
        (output_directory / f"{trial.miss}-{name}.json").write_text(text + "\n", encoding="utf-8")


def run_oracles(trajectories: dict[str, Trajectory], arguments: argparse.Namespace) -> Summary:
    summary = Summary()
    with sim2real.open_backend() as backend:
        executor = ThreadPoolExecutor(arguments.jobs)
        names = {executor.submit(run_trials, t, backend, arguments.seed): name for name, t in trajectories.items()}
        try:
            for future in as_completed(names):
                name, error = names.pop(future), future.exception()
                if isinstance(error, LimitExceededError):
                    print(f"skipped: {name}: {error.what}", file=sys.stderr)
                    continue
                if error:
                    summary.error_count += 1
                    print(f"error: {name}: {''.join(traceback.format_exception(error, limit=-3))}", flush=True)
                    continue
                for trial in future.result():
                    summary.add_trial(trial)
                    if trial.miss:
                        report_miss(trial, name, arguments.keep)
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
    return summary


def main(argv: list[str] | None = None) -> int:
    arguments = parse_arguments(argv)
    # The number keeps the names unique, since files in different directories may share a stem.
    named = [(f"{n}-{Path(t.source).stem}-{t.index}", t) for n, t in enumerate(load_trajectories(arguments.paths))]
    if arguments.sample is not None:
        named = Random(arguments.seed).sample(named, min(arguments.sample, len(named)))
    summary = run_oracles(dict(named), arguments)
    print(*summary.format_lines(), sep="\n")
    return 0 if summary.meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
