"""Records sessions in sandboxes, and returns their transcripts."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.roundtrip.generate import Session
from sim2real.sandboxes.base import Backend, Sandbox
from sim2real.schema.trajectory import Step, Trajectory


class RecordingError(Exception):
    """A session did not run as planned. This is a fault of the benchmark or the sandbox, not of replay."""


def record_session(session: Session, backend: Backend) -> Trajectory:
    """Run `session` in a new sandbox, and return its transcript."""
    with open_seeded_sandbox(session, backend) as sandbox:
        steps = [run_step(sandbox, command) for command in session.commands]
    for step, succeeds in zip(steps, session.succeeds, strict=True):
        if succeeds is not None and succeeds != (step.exit_code == 0):
            raise RecordingError(f"{step.command!r} exited {step.exit_code}: {step.output!r}")
    if session.shows_start:
        return Trajectory(steps=steps, user=session.seed.user, cwd=session.seed.cwd)
    return Trajectory(steps=steps)


def corrupt_trajectory(session: Session, real: Trajectory, backend: Backend) -> Trajectory:
    """Return `real` with one step's observation taken from a second, mutated sandbox."""
    corruption = session.corruption
    with open_seeded_sandbox(session, backend) as sandbox:
        for command in corruption.preceding_commands:
            run_step(sandbox, command)
        if corruption.root_command and (execution := sandbox.probe(corruption.root_command)).exit_code != 0:
            raise RecordingError(f"{corruption.root_command!r} failed in the second sandbox: {execution.output!r}")
        corrupted_step = run_step(sandbox, session.commands[corruption.step])
    if strip_timestamps(corrupted_step) == strip_timestamps(real.steps[corruption.step]):
        raise RecordingError(f"{corrupted_step.command!r} does not show that the {corruption.kind}")
    steps = [corrupted_step if index == corruption.step else step for index, step in enumerate(real.steps)]
    return real.model_copy(update={"steps": steps})


@contextmanager
def open_seeded_sandbox(session: Session, backend: Backend) -> Iterator[Sandbox]:
    with backend.start() as sandbox:
        if problems := sandbox.seed(session.seed).problems:
            raise RecordingError(f"the seed was not built: {problems[0]}")
        yield sandbox


def run_step(sandbox: Sandbox, command: str) -> Step:
    execution = sandbox.run(command)
    if execution.limit or execution.truncated or execution.exit_code is None:
        raise RecordingError(f"{command!r} was cut short ({execution.limit or 'output or shell lost'})")
    return Step(command=command, output=execution.output, exit_code=execution.exit_code)


def strip_timestamps(step: Step) -> str:
    """Return the output of `step` without clock times, which do not count as a corruption."""
    return re.sub(r"\d\d:\d\d(:\d\d(\.\d+)?)?", "", step.output or "")
