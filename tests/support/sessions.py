"""Short trajectories, written as a terminal shows them."""

import re
import textwrap

from sim2real.schema.trajectory import Step, Trajectory


def session(text, **fields):
    """Each `$ command` is followed by its output, and by `[N]` if its exit code is not 0."""
    steps = []
    for block in re.split(r"(?m)^\$ ", textwrap.dedent(text).strip() + "\n")[1:]:
        command, _, output = block.partition("\n")
        failed = re.search(r"(?m)^\[(\d+)\]\n\Z", output)
        output = output[: failed.start()] if failed else output
        steps.append(Step(command=command, output=output, exit_code=int(failed[1]) if failed else 0))
    return Trajectory(steps=steps, **fields)
