"""A process pool that checks trajectories, since threads share one core.

multiprocessing and loky are unsuitable: their workers outlive a killed parent, and one dead worker fails every running
call.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from queue import LifoQueue

from sim2real.errors import Sim2RealError
from sim2real.schema.result import Result
from sim2real.schema.trajectory import Trajectory


class CheckWorkers:
    """A thread-safe callable that checks a trajectory. Workers start on demand, and exit when their stdin closes."""

    def __init__(self, count: int) -> None:
        self._idle_workers: LifoQueue[subprocess.Popen[bytes] | None] = LifoQueue()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._is_closed = False
        for _ in range(count):
            self._idle_workers.put(None)

    def __call__(self, trajectory: Trajectory) -> Result:
        worker = self._idle_workers.get()
        try:
            worker = worker or self._start_worker()
            assert worker.stdin and worker.stdout
            pickle.dump(trajectory, worker.stdin)
            worker.stdin.flush()
            result: Result = pickle.load(worker.stdout)
        except OSError, EOFError, ValueError, pickle.UnpicklingError:
            if worker:
                _kill_worker(worker)
            worker = None
            raise Sim2RealError("The process that was checking it was lost; try --jobs 1.") from None
        finally:
            self._idle_workers.put(worker)
        return result

    def close(self) -> None:
        self._is_closed = True
        for worker in self._processes:
            _kill_worker(worker)

    def _start_worker(self) -> subprocess.Popen[bytes]:
        if self._is_closed:
            raise EOFError
        # -P keeps the untrusted working directory off `sys.path`. A new session shields the worker from Ctrl-C.
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        )
        self._processes.append(worker)
        return worker


def _kill_worker(worker: subprocess.Popen[bytes]) -> None:
    worker.kill()
    with suppress(OSError), worker:
        pass


def _serve_requests() -> None:
    from sim2real.experiments.replay.batch import run_with_error_capture
    from sim2real.replay.pipeline import check

    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), open(1, "wb") as output:
        while True:
            pickle.dump(run_with_error_capture(check, pickle.load(sys.stdin.buffer)), output)
            output.flush()


if __name__ == "__main__":
    _serve_requests()
