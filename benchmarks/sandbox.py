"""Times commands and seeds in a live sandbox. Run it with `python -m benchmarks.sandbox`."""

import argparse
import os
import statistics
import time

from sim2real.sandboxes import open_backend
from sim2real.schema.seed import Seed

ROUNDS = 3
REPEATS = 201


def build_file_seed(count):
    return {"cwd": "/srv/work", "files": [{"path": "/srv/work/f{n}", "count": count, "content": "x"}]}


def measure_milliseconds(function, *arguments):
    start_time = time.perf_counter()
    function(*arguments)
    return (time.perf_counter() - start_time) * 1000


def benchmark_steps(backend):
    """Print the sandbox's overhead per step. The baseline is the command's mean time in a loop within one step."""
    commands = {
        "a builtin that changes nothing": ":",
        "a program that changes nothing": "cat f1",
        "a change to one file": "echo x >> f1",
        "a file that comes and goes, which forces a walk": "echo x > t; rm t",
    }
    for count in (20, 1000, 10_000):
        with backend.start() as sandbox:
            sandbox.seed(Seed.model_validate(build_file_seed(count)))
            time.sleep(0.5)  # Lets the next spare finish starting.
            for name, command in commands.items():
                total = statistics.median(measure_milliseconds(sandbox.run, command) for _ in range(REPEATS))
                baseline = measure_milliseconds(sandbox.run, f"for _ in {{1..1000}}; do {command}; done") / 1000
                print(f"{count:,} files, {name}: {total - baseline:.2f} ms beyond its own {baseline:.2f} ms")


def benchmark_seeds(backend):
    """Print the median time to apply each kind of seed."""
    commits = [{"message": f"c{n}", "files": {"f": f"{n}"}} for n in range(10)]
    for name, seed in {
        "20 files": build_file_seed(20),
        "1,000 files": build_file_seed(1000),
        "10,000 files": build_file_seed(10_000),
        "10 processes up to PID 3,000": {"processes": [{"command": "p", "pid": 300 * n} for n in range(1, 11)]},
        "PID 65,000": {"processes": [{"command": "p", "pid": 65_000}]},
        "10 packages": {"packages": [{"name": f"p{n}"} for n in range(10)]},
        "an HTTPS host": {"web": [{"url": "https://example.test/"}]},
        "a repository": {"repositories": [{"path": "/srv/r", "commits": commits}]},
        "a host name": {"hostname": "web1"},
        "a date": {"date": "2024-05-20T10:00:00"},
    }.items():
        times = []
        for _ in range(ROUNDS):
            with backend.start() as sandbox:
                time.sleep(0.5)  # Lets the next spare finish starting.
                times.append(measure_milliseconds(sandbox.seed, Seed.model_validate(seed)))
        print(f"seeding {name}: {statistics.median(times):.0f} ms")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    with open_backend(progress=print) as shared_backend:
        for benchmark in (benchmark_steps, benchmark_seeds):
            print(f"-- load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
            benchmark(shared_backend)
