import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from benchmarks import batch
from benchmarks.batch.jobs import generate_job, record_trajectory
from sim2real.sandboxes import open_backend

JOB_COUNT = 20
BASELINES = ["exec_run", *(["testcontainers"] if find_spec("testcontainers") else [])]


def read_cpu_seconds():
    """Return the CPU time used by the whole machine, since the engine does most of the work."""
    user, nice, system, _, _, irq, softirq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + softirq) / os.sysconf("SC_CLK_TCK")


def measure_command(command, env):
    """Run `command`, and return its wall-clock and CPU time in seconds."""
    time.sleep(1)  # Let the kernel finish cleaning up after the previous runner.
    wall, cpu = time.perf_counter(), read_cpu_seconds()
    output = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE).stdout
    seconds = time.perf_counter() - wall, read_cpu_seconds() - cpu
    if output:
        assert [result["verdict"] for result in json.loads(output)["results"]] == ["reproduced"] * JOB_COUNT
    return seconds


def main(rounds):
    with open_backend(progress=print) as backend, tempfile.TemporaryDirectory() as directory:
        jobs = [generate_job(number) for number in range(JOB_COUNT)]
        jobs_path, trajectories_path = Path(directory, "jobs.json"), Path(directory, "trajectories.jsonl")
        jobs_path.write_text(json.dumps(jobs))
        trajectories_path.write_text("".join(json.dumps(record_trajectory(spec, backend)) + "\n" for spec in jobs))
        env = os.environ | dict.fromkeys(["DOCKER_HOST", "SIM2REAL_DOCKER_HOST"], backend.engine.address)
        script = Path(__file__).with_name("baselines.py")
        print(f"{JOB_COUNT} jobs, median of {rounds} interleaved rounds, load {os.getloadavg()[0]:.1f}")
        for workers in "12":
            commands = {"sim2real": ["-m", "sim2real", "replay", trajectories_path, "--json", "--jobs", workers]}
            commands |= {name: [script, name, jobs_path, backend.image, workers] for name in BASELINES}
            timings = [
                {name: measure_command([sys.executable, *arguments], env) for name, arguments in commands.items()}
                for _ in range(rounds)
            ]
            for name in commands:
                wall, cpu = (median(timing[name][index] for timing in timings) for index in (0, 1))
                ratios = sorted(timing["sim2real"][0] / timing[name][0] for timing in timings)
                comparison = f"; sim2real takes {median(ratios):.2f} of it ({ratios[0]:.2f} to {ratios[-1]:.2f})"
                suffix = "" if name == "sim2real" else comparison
                print(f"{workers} at a time, {name}: {wall:.2f} s, {cpu:.2f} s of CPU{suffix}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.batch", description=batch.__doc__)
    parser.add_argument("rounds", type=int, nargs="?", default=5)
    main(parser.parse_args().rounds)
