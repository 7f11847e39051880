"""`run` and `fidelity` record a dead sandbox as a result's error, and must still retry the job."""

import pytest

import sim2real
from sim2real.errors import SandboxError
from sim2real.execution.retry import MAX_ATTEMPTS
from sim2real.experiments.fidelity.batch import measure
from sim2real.experiments.fidelity.emulators import EmulatorUnderTest
from sim2real.experiments.fidelity.scripts import Script


@pytest.fixture
def break_sandboxes(backend, monkeypatch):
    """Return a function that makes `run` fail with `cause` in the next `count` sandboxes, and returns all started."""

    def patch_backend(count, cause):
        sandboxes, start = [], backend.start

        def fail_command(*_, **__):
            raise SandboxError("connection failed") from cause

        def start_sandbox():
            sandboxes.append(sandbox := start())
            if len(sandboxes) <= count:
                sandbox.run = fail_command
            return sandbox

        monkeypatch.setattr(backend, "start", start_sandbox)
        return sandboxes

    return patch_backend


@pytest.mark.parametrize(
    ("broken_count", "cause", "expected_start_count", "expected_error"),
    [
        (1, EOFError(), 2, None),
        (MAX_ATTEMPTS, EOFError(), MAX_ATTEMPTS, "connection failed"),
        (1, TimeoutError(), 1, "connection failed"),
    ],
)
def test_a_case_is_retried_only_if_its_sandbox_dies(
    backend, break_sandboxes, broken_count, cause, expected_start_count, expected_error
):
    def agent(task):
        task.call("TerminalExecute", {"command": "true"})
        return "Done."

    sandboxes = break_sandboxes(broken_count, cause)
    (run,) = sim2real.run_cases("empty-scratch", agent=agent, env="real", evaluate=False, backend=backend)
    assert (len(sandboxes), run.error) == (expected_start_count, expected_error)


def test_a_fidelity_script_is_retried_if_its_sandbox_dies(backend, break_sandboxes):
    (case,) = sim2real.load_cases(["empty-scratch"])
    emulator = EmulatorUnderTest("silent", "plugin", plugin=lambda scene: {"output": "", "exit_code": 0})
    sandboxes = break_sandboxes(1, EOFError())
    (trial,) = measure([Script(case, "noop", ["true"])], [emulator], backend)
    assert (len(sandboxes), trial.error) == (2, None)
