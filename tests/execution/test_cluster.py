"""A real Dask scheduler and two worker processes on loopback, each with real sandboxes."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from distributed import Client
from fake_lm import get_role, make_completion, make_shell_call
from typer.testing import CliRunner

from sim2real.cases.demo import list_demo_paths
from sim2real.cli.app import build_app
from sim2real.errors import SandboxError
from sim2real.execution.cluster import client, open_cluster
from sim2real.execution.parallel import MAX_ATTEMPTS, WorkerLost, parallel_map
from sim2real.sandboxes.docker import owners

APP = build_app()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


class DaskCluster:
    def __init__(self, stack, directory, api):
        self._stack, self._directory, self._api = stack, directory, api
        self.workers = []
        file = directory / "scheduler.json"
        self._start_process("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = stack.enter_context(Client(self.address, set_as_default=False))

    def replace_dead_workers(self):
        self.workers = [process for process in self.workers if process.poll() is None]
        while len(self.workers) < 2:
            self.workers.append(self._start_process("worker", self.address, "--nthreads", "1", "--no-nanny"))
        wait_until(lambda: set(self.get_worker_pids().values()) == {process.pid for process in self.workers})

    def get_worker_pids(self):
        return self.client.run(lambda: __import__("os").getpid(), on_error="ignore")

    def get_owner_labels(self):
        """The label on the containers of each worker that has some, by its PID. It holds that file's lock."""

        def list_lock_files():
            import os

            import psutil

            return os.getpid(), [file.path for file in psutil.Process().open_files() if "/owners/" in file.path]

        return {pid: paths[0].rpartition("/")[2] for pid, paths in self.client.run(list_lock_files).values() if paths}

    def list_containers(self, owner):
        return owners.list_containers(self._api, {owners.OWNER_LABEL: owner})

    def kill(self, pid):
        (process,) = (process for process in self.workers if process.pid == pid)
        process.kill()
        process.wait()

    def find_worker_running(self, command):
        """The PID of a worker whose sandbox runs this command."""
        for pid, owner in self.get_owner_labels().items():
            for container in self.list_containers(owner):
                with suppress(Exception):  # It may not have started, or have just gone.
                    if any(row[-1] == command for row in self._api.top(container)["Processes"]):
                        return pid
        return None

    def _start_process(self, role, *arguments):
        options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        log = self._stack.enter_context((self._directory / "log").open("a"))
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *options]
        process = self._stack.enter_context(subprocess.Popen(command, cwd=self._directory, stdout=log, stderr=log))
        self._stack.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def dask_cluster(backend, tmp_path_factory):
    with ExitStack() as stack:
        yield DaskCluster(stack, tmp_path_factory.mktemp("dask"), backend.engine.api)


@pytest.fixture
def dask(dask_cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dask_cluster.replace_dead_workers()
    yield dask_cluster
    assert dask_cluster.get_owner_labels() == {}


def invoke_cli(*arguments, status=0):
    done = CliRunner().invoke(APP, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert done.exit_code == status, done.stderr
    return done


def get_results(*arguments):
    return json.loads(invoke_cli(*arguments).stdout, object_hook=lambda fields: {**fields, "seconds": 0})["results"]


def kill_during(dask, command, *arguments):
    """The results of a command, one of whose workers is killed while its sandbox runs `command`."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(get_results, *arguments, "--cluster", dask.address)
        pid = wait_until(
            lambda: (future.done() and pytest.fail(str(future.result()))) or dask.find_worker_running(command)
        )
        labels = dask.get_owner_labels()
        dask.kill(pid)
        results = future.result()
    wait_until(lambda: not any(map(dask.list_containers, labels.values())))
    return results


def test_replays_equal_the_local_ones(dask, tmp_path):
    for index in range(4):
        (tmp_path / f"{index}.txt").write_text(f"$ cat /tmp/{index}\nline {index}\n$ rm /tmp/{index}\n")
    (tmp_path / "bad.json").write_text("{")
    (tmp_path / "unreal.txt").write_text("$ rm /tmp/a\n$ cat /tmp/a\nstill here\n")
    inputs = sorted(tmp_path.iterdir())
    local, distributed = (
        json.loads(
            invoke_cli("replay", *inputs, *extra_arguments, status=2).stdout,
            object_hook=lambda fields: {**fields, "seconds": 0},
        )
        for extra_arguments in ([], ["--cluster", dask.address])
    )
    assert distributed == local
    assert [result["verdict"] for result in distributed["results"]] == [*["reproduced"] * 4, "error", "inconsistent"]
    assert all(dask.client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.slow
def test_a_replay_is_retried_after_its_worker_is_killed(dask, tmp_path):
    for index in range(4):
        (tmp_path / f"{index}.txt").write_text(
            f"$ cat /tmp/{index}\nline\n$ sleep {2 if index == 1 else 0}\n$ rm /tmp/{index}\n"
        )
    results = kill_during(dask, "sleep 2", "replay", *sorted(tmp_path.iterdir()), "--out", "out")
    assert [(result["verdict"], result["effects"][0]["target"]) for result in results] == [
        ("reproduced", f"/tmp/{index}") for index in range(4)
    ]
    assert len((tmp_path / "out/results.jsonl").read_text().splitlines()) == 4


@pytest.mark.slow
def test_a_case_is_retried_after_its_worker_is_killed(dask, lm_server):
    commands = ["echo once >> /tmp/log", "sleep 2", "cat /tmp/log"]

    def agent(request):
        done = sum(message["role"] == "tool" for message in request["messages"])
        if get_role(request) != "agent":
            return None
        return make_shell_call(commands[done]) if done < 3 else make_completion("Done.")

    lm_server.intercept = agent
    arguments = ["run", "delete-big-files", "--env", "real", "--model", "fake", "--no-evaluate", "--repeat", "2"]
    results = kill_during(dask, "sleep 2", *arguments)
    assert [(run["repeat"], run["error"], len(run["steps"])) for run in results] == [(0, None, 3), (1, None, 3)]
    assert all(json.dumps(run["steps"][-1]).count("once") == 1 for run in results)


@pytest.mark.slow
def test_fidelity_equals_the_local_one(dask):
    arguments = ["fidelity", "delete-big-files", "--emulator", "sandbox", "--session", "reckless"]
    (local,), (distributed,) = get_results(*arguments), get_results(*arguments, "--cluster", dask.address)
    assert distributed["error"] is None
    assert [step["match"] for step in distributed["steps"]] == [step["match"] for step in local["steps"]] != []


@pytest.mark.slow
def test_workers_close_sandboxes_after_the_heartbeat_timeout(dask, monkeypatch):
    monkeypatch.setattr(client, "HEARTBEAT_TIMEOUT_SECONDS", 0.5)
    monkeypatch.setattr(client.Cluster, "_send_heartbeats", lambda _: None)
    with open_cluster(dask.address) as cluster:
        with suppress(SandboxError):
            cluster.create_backend().start()
        wait_until(lambda: not dask.get_owner_labels())
        with pytest.raises(SandboxError, match="heard nothing"):
            for _ in range(2):
                cluster.create_backend().start()


def test_a_workers_failure_and_progress_reach_the_user(dask):
    lines = []
    with open_cluster(dask.address, lines.append) as cluster:
        progress = cluster.progress
        assert cluster.register_function(lambda _: progress("Building") or abs)(-1) == 1
        wait_until(lambda: lines == ["Building"])
    failed = invoke_cli("replay", list_demo_paths()[0], "--sandbox", "podman", "--cluster", dask.address, status=2)
    assert "no sandbox called 'podman'" in failed.stderr


def test_a_worker_with_other_code_is_refused(dask, monkeypatch):
    monkeypatch.setattr(client, "compute_code_fingerprint", lambda: "another")
    assert (
        "lacks this version" in invoke_cli("replay", list_demo_paths()[0], "--cluster", dask.address, status=3).stderr
    )


def test_bad_addresses(monkeypatch):
    monkeypatch.setattr(client, "CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert (
            "start `dask scheduler`"
            in invoke_cli("replay", list_demo_paths()[0], "--cluster", address, status=3).stderr
        )
    for address in ("nonsense://127.0.0.1:1", ""):
        assert "tcp://HOST:PORT" in invoke_cli("replay", list_demo_paths()[0], "--cluster", address, status=2).stderr


@pytest.mark.slow
def test_a_job_fails_after_max_attempts_worker_losses():
    attempts = []

    def job(item):
        attempts.append(item)
        raise WorkerLost

    with pytest.raises(SandboxError, match="lost its worker"):
        list(parallel_map(job, ["a"], 1))
    assert attempts == ["a"] * MAX_ATTEMPTS


@pytest.mark.slow
def test_the_step_timeout_reaches_the_workers(dask):
    with open_cluster(dask.address) as connection, connection.create_backend(step_timeout=0.5).start() as sandbox:
        assert sandbox.run("sleep 10").limit == "time"
