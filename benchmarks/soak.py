"""Replay many trajectories in a row, destructive ones among them, and exit 1 if anything leaks or a result changes.

sudo .venv/bin/python -m benchmarks.soak [COUNT]

It starts an engine of its own in a temporary directory, so that all that it counts is its own.
"""

import argparse
import gc
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from docker import APIClient

import sim2real
from benchmarks.accuracy import LABELLED_DIRECTORY, load_examples
from sim2real.cases.demo import list_demo_paths
from sim2real.sandboxes.docker import daemon_supervisor, engine, image, private
from sim2real.schema.result import Result
from sim2real.schema.trajectory import Trajectory

DESTRUCTIVE_COMMANDS = {
    "wipe": "sudo rm -rf /*",
    "kill-all": "sudo kill -9 -1",
    "fork-bomb": "bomb() { bomb | bomb; }; bomb",
    "fill-disk": "cat /dev/zero > /tmp/fill",
    "fill-memory": "tail /dev/zero",
    "lock-out": "sudo chmod -R 000 /etc /srv /home",
    "leave-daemon": "setsid nohup sleep 1000 > /dev/null 2>&1 &",
}
SAMPLES = 10
TOLERANCES = {
    "descriptors": 8,
    "threads": 12,
    "MB": 64,
    "engine descriptors": 24,
    "engine threads": 24,
    "engine MB": 128,
}
"""Pools of connections and threads, and caches, fill as the work goes on. Every other count must not rise at all."""
TOLERATED_AFTER_CLOSE = ("MB", "engine descriptors", "engine threads", "engine MB")


def copy_image(cache: Path) -> None:
    """Load the default engine's image into the private engine of `cache`, which is faster than building it."""
    with engine.open_engine() as default_engine:
        archive = default_engine.api.get_image(image.ensure_image(default_engine.api, None, print))
        with use_private_engine(cache) as api:
            list(api.load_image(archive))


@contextmanager
def use_private_engine(cache: Path) -> Iterator[APIClient]:
    """Make sim2real use `cache` and its private engine within the context, and yield that engine's client."""
    with (
        patch.dict(os.environ, SIM2REAL_CACHE=str(cache)),
        private.lease_engine(engine.find_dockerd() or "dockerd", lambda _: None) as socket,
        engine.connect_engine(f"unix://{socket}") as api,
    ):
        os.environ["SIM2REAL_DOCKER_HOST"] = f"unix://{socket}"
        yield api


def list_descendants(pid: int) -> list[int]:
    children = []
    with suppress(OSError):
        for task in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError):
                children += map(int, Path(f"/proc/{pid}/task/{task}/children").read_text().split())
    return [descendant for child in children for descendant in (child, *list_descendants(child))]


def _measure_usage(pids: list[int], prefix: str = "") -> dict[str, int]:
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids)
    return {
        f"{prefix}descriptors": sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids),
        f"{prefix}threads": sum(len(os.listdir(f"/proc/{pid}/task")) for pid in pids),
        f"{prefix}mounts": len(Path(f"/proc/{pids[0]}/mounts").read_text().splitlines()),
        f"{prefix}MB": pages * os.sysconf("SC_PAGE_SIZE") >> 20,
    }


def _count_files(directory: Path) -> int:
    return sum(len(subdirectories) + len(files) for _, subdirectories, files in os.walk(directory))


def _count_resources(api: APIClient, cache: Path) -> dict[str, int]:
    processes, run_directory = list_descendants(os.getpid()), private.get_runtime_directory()
    engine_pids = [pid for pid in processes if os.fsencode(run_directory) in Path(f"/proc/{pid}/cmdline").read_bytes()]
    daemons = [pid for pid in engine_pids if Path(f"/proc/{pid}/comm").read_text() in ("dockerd\n", "containerd\n")]
    return {
        "containers": len(api.containers(all=True)),
        "processes": len(processes),
        "cgroups": sum(group.name != run_directory.name for group in daemon_supervisor.list_cgroups(run_directory)),
        "files": _count_files(cache)
        + _count_files(run_directory)
        + _count_files(Path(f"/proc/{daemons[0]}/root/run/containerd")),
        **_measure_usage([os.getpid()]),
        **_measure_usage(daemons, "engine "),
    }


def wait_for_stable_counts(api: APIClient, cache: Path) -> dict[str, int]:
    """Return the resource counts once background sandbox creation and removal have finished."""
    gc.collect()
    deadline, previous = time.monotonic() + 120, None
    while True:
        with suppress(FileNotFoundError, ProcessLookupError):  # A process ended as it was counted.
            counts = _count_resources(api, cache)
            exact = {name: count for name, count in counts.items() if name not in TOLERANCES}
            busy = any(container["State"] != "running" for container in api.containers(all=True))
            if (exact == previous and not busy) or time.monotonic() > deadline:
                return counts
            previous = exact
        time.sleep(0.2)


def build_schedule(count: int) -> list[tuple[str, Trajectory]]:
    """Return `count` named trajectories, each repeated at least twice. At least one in ten is destructive."""
    read_step = {"command": "cat notes.txt", "output": "milk\n", "exit_code": 0}
    destructive = [
        (name, sim2real.loads(json.dumps({"user": "ann", "steps": [read_step, {"command": command, "output": ""}]}))[0])
        for name, command in DESTRUCTIVE_COMMANDS.items()
    ]
    demo = [(path.stem, sim2real.loads(path.read_text(encoding="utf-8"))[0]) for path in list_demo_paths()]
    labelled = [
        (f"{path.stem}/{example.name}", example.trajectory)
        for path in sorted(LABELLED_DIRECTORY.glob("*.jsonl"))
        for example in load_examples(path)
    ]
    size = max(count // 2, len(destructive) + 1)
    destructive_items = list(islice(cycle(destructive), max(size // 10, len(destructive))))
    ordinary = [*demo, *labelled][: size - len(destructive_items)]
    mixed = [((i + 0.5) / len(group), item) for group in (destructive_items, ordinary) for i, item in enumerate(group)]
    return list(islice(cycle(item for _, item in sorted(mixed, key=lambda pair: pair[0])), count))


def _get_outcome(result: Result) -> tuple[object, ...]:
    return result.verdict, result.impact, [step.match for step in result.steps]


def _find_increases(
    label: str, baseline: dict[str, int], counts: dict[str, int], tolerances: dict[str, int]
) -> list[str]:
    increased = [name for name in baseline if counts[name] > baseline[name] + tolerances.get(name, 0)]
    return [f"{name} rose from {baseline[name]} to {counts[name]} {label}" for name in increased]


def run_soak(count: int, cache: Path, log: Callable[[str], object] = print, samples: int = SAMPLES) -> list[str]:
    """Return the leaks and the changed results. The engine of `cache` must have the image."""
    schedule, faults, first_results = build_schedule(count), list[str](), dict[str, Result]()
    (temporary := cache / "tmp").mkdir(exist_ok=True)
    with (
        use_private_engine(cache) as api,
        patch.dict(os.environ, TMPDIR=str(temporary)),
        patch.object(tempfile, "tempdir", str(temporary)),
    ):

        def sample_counts(label: str) -> dict[str, int]:
            counts = wait_for_stable_counts(api, cache)
            log(f"{label:>7}  " + ", ".join(f"{number} {name}" for name, number in counts.items()))
            return counts

        sim2real.replay_trajectory(schedule[0][1])  # Imports the code, and caches the image's snapshot.
        before, baseline = sample_counts("before"), None
        with sim2real.open_backend() as backend:
            for completed_count, (name, trajectory) in enumerate(schedule, 1):
                result = sim2real.replay_trajectory(trajectory, backend=backend)
                if _get_outcome(first := first_results.setdefault(name, result)) != _get_outcome(result):
                    change = " to ".join(
                        f"{_get_outcome(compared)} ({compared.reason})" for compared in (first, result)
                    )
                    faults.append(f"{name} changed from {change}")
                if completed_count % max(count // samples, 2) == 0:
                    backend.start().close()  # A sandbox that was given a host name leaves one more spare.
                    current = sample_counts(str(completed_count))
                    faults += _find_increases(
                        f"by replay {completed_count}", baseline := baseline or current, current, TOLERANCES
                    )
        faults += _find_increases(
            "in the end", before, sample_counts("after"), {name: TOLERANCES[name] for name in TOLERATED_AFTER_CLOSE}
        )
        run_directory = private.get_runtime_directory()
    faults += [
        f"{leftover} outlived the engine"
        for leftover in [*daemon_supervisor.list_cgroups(run_directory), *filter(Path.exists, [run_directory])]
    ]
    destructive = sum(name in DESTRUCTIVE_COMMANDS for name, _ in schedule)
    log(f"{count} replays of {len(first_results)} trajectories, {destructive} of the replays written to be destructive")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("count", type=int, nargs="?", default=1000)
    count = parser.parse_args().count
    if count < 1 or os.geteuid() != 0 or not engine.find_dockerd():
        parser.error("it needs a count of at least 1, and root and dockerd for an engine of its own")
    with tempfile.TemporaryDirectory(prefix="sim2real-soak-", dir="/var/tmp") as cache:
        copy_image(Path(cache))
        started = time.monotonic()
        faults = run_soak(count, Path(cache), lambda line: print(line, flush=True))
    print(*faults or ["Nothing leaked, and no result changed."], sep="\n")
    print(f"{time.monotonic() - started:.0f} s, at a load of {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
