"""Record what a sandbox prints for a trajectory's commands."""

from dataclasses import dataclass

from sim2real.replay.attempts import Attempt, Replayer
from sim2real.replay.compare.evidence import build_transcript
from sim2real.replay.compare.run import Run
from sim2real.replay.file_tools import InterleavedTrajectory
from sim2real.sandboxes.base import Backend
from sim2real.schema.trajectory import Trajectory

STAND_IN_SCRIPT_PREFIX = "a silent script stands in for"


@dataclass(frozen=True)
class Recording:
    transcript: Trajectory
    run: Run
    all_programs_ran: bool
    """There was no stub program, stand-in script, unreplayable step, limit or truncated output."""


def record_transcript(trajectory: Trajectory, backend: Backend) -> Recording:
    """Replay `trajectory`, with its file tools' equivalents as steps, and return the sandbox's observations."""
    interleaved = InterleavedTrajectory(trajectory).trajectory
    attempt = Replayer(interleaved, backend).find_best_attempt()
    run = attempt.executed.run
    steps = []
    for step, execution in zip(build_transcript(interleaved, run).steps, run.executions, strict=True):
        exact_step = step.model_copy(update={"caveat": None, "whitespace_altered": False, "source_line": None})
        # A step that did not run still has its recorded observation, which the sandbox did not produce.
        steps.append(exact_step if execution else exact_step.model_copy(update={"output": None, "exit_code": None}))
    transcript = Trajectory(steps=steps, user=trajectory.user, cwd=trajectory.cwd, hostname=trajectory.hostname)
    return Recording(transcript, run, _did_all_programs_run(transcript, attempt))


def _did_all_programs_run(transcript: Trajectory, attempt: Attempt) -> bool:
    has_stand_in_script = any(line.startswith(STAND_IN_SCRIPT_PREFIX) for line in attempt.solution.stand_ins)
    has_unobserved_step = any(step.unreplayable or step.output is None for step in transcript.steps)
    return not (attempt.executed.run.stubs or has_stand_in_script or has_unobserved_step)
