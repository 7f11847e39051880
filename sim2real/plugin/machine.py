"""The one machine of a test, shared by `sim2real_sandbox`, `sim2real_host`, `sim2real_run` and `sim2real_replay`."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext

import pytest

from sim2real.errors import InputError
from sim2real.experiments.agent_runs.environments import SandboxFactory
from sim2real.experiments.replay.playback import Playback, open_playback
from sim2real.plugin import get_context
from sim2real.plugin.context import fail_test
from sim2real.sandboxes.base import Sandbox, Seeded
from sim2real.schema.result import Result
from sim2real.schema.run import CaseRun
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Trajectory


class SharedMachine:
    """Keeps one `Playback` for a test, and points it at the sandbox in which an agent or a replay last acted."""

    def __init__(self, item: pytest.Item) -> None:
        self._context = get_context(item.config)
        fixture_names = getattr(item, "fixturenames", ())
        # A test that requests `sim2real_sandbox` runs commands itself, and its probes refer to those.
        self._is_probe_only = "sim2real_host" in fixture_names and "sim2real_sandbox" not in fixture_names
        self._playback: Playback | None = None
        self._is_used = False
        self._probe_error: str | None = None
        self._stack = ExitStack()
        self._lock = threading.Lock()

    def close(self) -> None:
        self._stack.close()

    def get_playback(self, open_playback: Callable[[], AbstractContextManager[Playback]]) -> Playback:
        """Return the test's machine. `open_playback` starts it if there is none yet."""
        if self._playback is None:
            self._playback = self._stack.enter_context(open_playback())
        return self._playback

    def validate_probe(self) -> None:
        """Fail the test if the latest run or replay left no machine to probe."""
        if self._probe_error:
            fail_test([f"sim2real_host has no machine to probe: {self._probe_error}."])

    def run_case(self, run_with_factory: Callable[[SandboxFactory], CaseRun]) -> CaseRun:
        """Call `run_with_factory`, and keep the agent's sandbox open as the test's machine."""
        agent_playback: Playback | None = None
        with ExitStack() as stack:

            def open_sandbox(seed: Seed) -> AbstractContextManager[tuple[Sandbox, Seeded]]:
                nonlocal agent_playback
                agent_playback = self._claim_playback(seed)
                if agent_playback is None:
                    agent_playback = stack.enter_context(open_playback(self._context.get_backend(), None, seed))
                return nullcontext((agent_playback.sandbox, agent_playback.seeded))

            run = run_with_factory(open_sandbox)
            if agent_playback:
                agent_playback.effects += (run.live or run).effects
                self._replace_playback(agent_playback, stack)
            elif self._is_probe_only:
                self._probe_error = f"the run of {run.case} with env={run.env!r} used no sandbox"
        return run

    def follow_replay(self, trajectory: Trajectory, seed: Seed | None, result: Result) -> None:
        """For a test that only probes, make its machine one on which the steps of `trajectory` have run."""
        if not self._is_probe_only:
            return
        if result.sandbox is None:
            self._probe_error = f"the replay used no sandbox ({result.cause})"
            return
        with ExitStack() as stack:
            replayed = stack.enter_context(open_playback(self._context.get_backend(), trajectory, seed))
            replayed.play()
            self._replace_playback(replayed, stack)

    def _claim_playback(self, seed: Seed) -> Playback | None:
        """Return the test's machine if it has `seed` and no agent or replay has used it."""
        with self._lock:
            if self._playback is None or self._is_used:
                return None
            if self._playback.seed == seed:
                self._is_used = True
                return self._playback
            if self._playback.effects:
                raise InputError(
                    "the test changed a machine whose seed is not the run's, so the agent would not see those changes; "
                    "mark the test with sim2real(case=...), or put the changes in the case's seed"
                )
            return None

    def _replace_playback(self, replacement: Playback, stack: ExitStack) -> None:
        """Make `replacement` the test's machine, and take over `stack`, which closes it."""
        with self._lock:
            self._is_used, self._probe_error = True, None
            if replacement is self._playback:
                return
            previous_stack, self._stack = self._stack, stack.pop_all()
            if self._playback is None:
                self._playback = replacement
            else:
                vars(self._playback).update(vars(replacement))  # In place, because the fixtures hold this object.
        previous_stack.close()


_MACHINE_KEY = pytest.StashKey[SharedMachine]()


def get_shared_machine(item: pytest.Item) -> SharedMachine:
    """Return the machine of `item`. It is closed when the test is torn down."""
    if _MACHINE_KEY not in item.stash:
        machine = item.stash[_MACHINE_KEY] = SharedMachine(item)

        def close_machine() -> None:
            del item.stash[_MACHINE_KEY]
            machine.close()

        item.addfinalizer(close_machine)
    return item.stash[_MACHINE_KEY]
