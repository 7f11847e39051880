"""`sim2real shell`."""

from typing import Annotated

import typer

from sim2real.cli.options import Image, Index, Sandbox, ShellTools, StepTimeout
from sim2real.cli.output import print_notice
from sim2real.cli.single_trajectory import SeedFile, read_trajectory_and_seed
from sim2real.errors import InputError
lazy from sim2real.cli.repl import Repl
lazy from sim2real.evaluators.harm import get_initial_seed
lazy from sim2real.experiments.replay.playback import open_playback
lazy from sim2real.readers.cases import load_cases
lazy from sim2real.report.secrets import Masker
lazy from sim2real.sandboxes import open_backend
lazy from sim2real.schema.seed import Seed
lazy from sim2real.storage.yaml_io import load_yaml


def command(
    path: Annotated[
        str | None, typer.Argument(metavar="PATH", help="A trajectory, or the results of `replay` or `run`.")
    ] = None,
    step: Annotated[
        int, typer.Option("--step", "--before", min=0, metavar="N", help="Run the steps before this one first.")
    ] = 0,
    index: Index = None,
    shell_tool: ShellTools = None,
    seed: SeedFile = None,
    case: Annotated[
        str | None, typer.Option("--case", metavar="CASE", help="Use the machine of a case file or bundled case.")
    ] = None,
    timeout: Annotated[float, typer.Option(min=0.1, max=86400, metavar="SECONDS", help="For a typed command.")] = 600,
    keep_secrets: Annotated[bool, typer.Option("--keep-secrets", help="Do not mask the output of commands.")] = False,
    sandbox: Sandbox = "docker",
    image: Image = None,
    step_timeout: StepTimeout = None,
) -> None:
    """Open a shell on a trajectory's machine, before any of its steps.

    It is the shell that the steps run in, and it shows what each command changed. The machine goes when you leave.
    """
    if path == "-":
        raise InputError("shell reads your commands from standard input: give the trajectory as a file")
    if not (path or seed or case) or (seed and case):
        raise InputError("name a trajectory, or a machine with either --seed or --case")
    trajectory, initial_seed = (
        read_trajectory_and_seed(path, index, seed, shell_tool)
        if path
        else (None, load_yaml(seed, Seed) if seed else None)
    )
    if case:
        if len(cases := load_cases([case])) != 1:
            raise InputError(f"{case}: holds {len(cases)} cases; name one")
        initial_seed = get_initial_seed(cases[0])
    if step > (step_count := len(trajectory.steps) if trajectory else 0):
        raise InputError(f"there is no step {step}: choose 0 to {step_count}, where {step_count} is after the last")
    with (
        open_backend(sandbox, image=image, step_timeout=step_timeout, progress=print_notice) as backend,
        open_playback(backend, trajectory, initial_seed) as playback,
    ):
        for problem in playback.seeded.problems:
            print_notice(f"not seeded: {problem}")
        playback.play(step)
        Repl(playback, timeout, Masker([trajectory, playback.seed]), keep_secrets).run_loop()
