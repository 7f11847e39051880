"""Plan a single command line."""

from sim2real.replay.inference.infer import infer_state
from sim2real.schema.trajectory import Step, Trajectory


def plan_step(command, output=None, exit_code=None):
    """Return the `PlannedStep` of `command` as a trajectory's only step."""
    step = Step(command=command, output=output, exit_code=exit_code)
    return infer_state(Trajectory(steps=[step], user="ann", cwd="/home/ann"), seeding=False).steps[0]
