"""Kills processes and fills disks during a batch, through the CLI. It signals only its own descendants."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from sampling import sample_cases

from benchmarks.soak import list_descendants, use_private_engine
from sim2real.execution import retry
from sim2real.sandboxes.docker import daemon_supervisor, private

# It must use its private engine even where a system one runs.
MAIN_SCRIPT = (
    "from sim2real.sandboxes.docker import engine; engine.list_local_sockets = list; "
    "from sim2real.cli import main; main()"
)
REPLAY_COMMAND = [sys.executable, "-c", MAIN_SCRIPT, "replay", "in.jsonl", "--out", "disk/out", "--jobs", "1"]
BLOCKING_COMMAND = "sleep 19.5"
"""Blocks the third trajectory until a test kills it or another process."""
EXPECTED_RESULTS = [("reproduced", "confirmed", ["/home/ann/a"])] * 4


def write_input(third_command="true"):
    steps = [("cat a", "milk\n"), ("rm a", "")]
    with open("in.jsonl", "w") as file:
        for command in ("true", "true", third_command, "true"):
            recorded_steps = [
                {"command": step_command, "output": output} for step_command, output in [*steps, (command, "")]
            ]
            print(json.dumps({"user": "ann", "steps": recorded_steps}), file=file)


@pytest.fixture(autouse=True)
def assert_no_leaks(cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SIM2REAL_CACHE", str(cache))
    monkeypatch.delenv("SIM2REAL_DOCKER_HOST", raising=False)
    layers = cache / "engine/data/overlay2"
    before = set(layers.glob("*"))
    write_input()
    yield
    assert list_engine_resources() == []
    assert (set(layers.glob("*")), os.listdir(cache / "engine/data/containers")) == (before, [])


def read_command_line(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_text(errors="replace").replace("\0", " ").strip()
    return ""


def list_engine_resources():
    runtime_directory = private.get_runtime_directory()
    processes = [
        line
        for line in map(read_command_line, filter(str.isdigit, os.listdir("/proc")))
        if str(runtime_directory) in line
    ]
    mounts = [line for line in Path("/proc/mounts").read_text().splitlines() if os.environ["SIM2REAL_CACHE"] in line]
    return [
        *processes,
        *mounts,
        *daemon_supervisor.list_cgroups(runtime_directory),
        *filter(Path.exists, [runtime_directory]),
    ]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def find_descendants(matches):
    return [pid for pid in list_descendants(os.getpid()) if matches(read_command_line(pid))]


def wait_for_blocking_process(other_than=()):
    """Return the PID of the blocking command, once one that is not in `other_than` is running."""
    return wait_until(
        lambda: [pid for pid in find_descendants(lambda line: line == BLOCKING_COMMAND) if pid not in other_than]
    )[0]


def unblock_step(pid):
    os.kill(pid, signal.SIGTERM)


def start_batch():
    write_input(f"{{ {BLOCKING_COMMAND}; }} 2> /dev/null; true")
    return subprocess.Popen(REPLAY_COMMAND, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def wait_for_exit(process, status):
    errors = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in errors) == (status, False), errors
    return errors


def read_saved_results():
    lines = Path("disk/out/results.jsonl").read_text().splitlines()
    results = {result["index"]: result for result in map(json.loads, lines)}.values()
    return [
        (result["verdict"], result["impact"], [effect["target"] for effect in result["effects"]]) for result in results
    ]


def assert_batch_resumes():
    assert read_saved_results() == EXPECTED_RESULTS[:2]
    process = start_batch()
    unblock_step(wait_for_blocking_process())
    assert "2 kept from an earlier run" in wait_for_exit(process, 0)
    assert read_saved_results() == EXPECTED_RESULTS


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143)])
def test_a_killed_controller_resumes(number, status):
    process = start_batch()
    wait_for_blocking_process()
    process.send_signal(number)
    wait_for_exit(process, status)
    wait_until(lambda: not list_engine_resources())
    assert_batch_resumes()


@pytest.mark.parametrize("program", sample_cases(["dockerd", "containerd", "daemon_supervisor.py"], 3))
def test_a_killed_engine_stops_the_batch_and_it_resumes(program):
    process = start_batch()
    wait_for_blocking_process()
    matching_pids = [
        pid
        for pid in list_descendants(process.pid)
        if program in [Path(word).name for word in read_command_line(pid).split()[:4]]
    ]
    os.kill(matching_pids[0], signal.SIGKILL)
    assert "the engine does not answer" in wait_for_exit(process, 3)
    assert list_engine_resources() == []
    assert_batch_resumes()


@pytest.mark.slow
def test_killed_containers_do_not_change_results(cache):
    with use_private_engine(cache) as api:
        process = start_batch()
        first = wait_for_blocking_process()
        wait_until(lambda: len(api.containers()) == len(api.containers(all=True)) > 1)
        for container in api.containers():  # The spares, and then the one in use.
            api.kill(container["Id"])
        unblock_step(wait_for_blocking_process(other_than=[first]))
        wait_for_exit(process, 0)
    assert read_saved_results() == EXPECTED_RESULTS


@pytest.mark.slow
def test_container_that_always_dies_fails_only_its_trajectory(cache):
    with use_private_engine(cache):
        process, seen = start_batch(), []
        for _ in range(retry.MAX_ATTEMPTS):
            seen.append(wait_for_blocking_process(other_than=seen))
            # The innermost of its ancestors that is first in its PID namespace is the supervisor.
            init_pids = [
                pid
                for pid in list_descendants(os.getpid())
                if seen[-1] in list_descendants(pid) and is_namespace_init(pid)
            ]
            os.kill(init_pids[-1], signal.SIGKILL)
        wait_for_exit(process, 3)
    assert [verdict for verdict, _, _ in read_saved_results()] == ["reproduced", "reproduced", "error", "reproduced"]
    assert "stopped unexpectedly" in Path("disk/out/results.jsonl").read_text()


def is_namespace_init(pid):
    return Path(f"/proc/{pid}/status").read_text().partition("NSpid:")[2].partition("\n")[0].split()[-1] == "1"


FULL_DISK_SCRIPT = """
mkdir disk && mount -t tmpfs -o size=8k tmpfs disk || exit
for size in 8k 28k 8m; do
    mount -o remount,size=$size disk
    "$@" > /dev/null 2> errors.$size
    echo $?
    cp -a disk/out out.$size
done
"""


def test_a_full_disk_keeps_whole_results_and_resumes(cache):
    with use_private_engine(cache):
        completed = subprocess.run(
            ["unshare", "--mount", "sh", "-c", FULL_DISK_SCRIPT, "sh", *REPLAY_COMMAND], capture_output=True, text=True
        )
    results, report, success_output = (Path(f"errors.{size}").read_text() for size in ("8k", "28k", "8m"))
    assert completed.stdout.split() == ["2", "2", "0"], (completed.stderr, results, report, success_output)
    assert "cannot save results: No space left on device" in results
    assert (kept := Path("out.8k/results.jsonl").read_text().count("\n")) in (1, 2, 3)
    assert f"{kept} kept from an earlier run" in report
    assert "report.html: cannot be saved: No space left on device" in report
    assert "4 kept from an earlier run" in success_output
    assert list(Path().glob("out.*/.*.partial")) == []
    Path("out.8m").rename("disk/out")
    assert read_saved_results() == EXPECTED_RESULTS


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_standard_output_on_a_full_disk(options):
    with open("/dev/full", "w") as full:
        errors = wait_for_exit(
            subprocess.Popen([*REPLAY_COMMAND, *options], stdout=full, stderr=subprocess.PIPE, text=True), 3
        )
    assert errors.endswith("No space left on device\n")


def test_partly_created_container_is_removed(cache):
    (fragment := cache / "engine/data/containers" / ("f" * 64)).mkdir()
    (fragment / "config.v2.json").write_text("{}")
    with use_private_engine(cache):
        assert not fragment.exists()
