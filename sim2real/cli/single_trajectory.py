"""Options and input handling for the commands that take exactly one trajectory."""

from pathlib import Path
from typing import Annotated

import typer

from sim2real.errors import InputError
lazy from sim2real.cli.inputs import read_single_trajectory
lazy from sim2real.experiments.replay.playback import get_recorded_seed
lazy from sim2real.schema.seed import Seed
lazy from sim2real.schema.trajectory import Trajectory
lazy from sim2real.storage.yaml_io import load_yaml

TrajectoryPath = Annotated[
    str, typer.Argument(metavar="PATH", help="A trajectory, or the results of `replay` or `run`.")
]
SeedFile = Annotated[Path | None, typer.Option("--seed", metavar="FILE", help="Start from this seed.")]


def read_trajectory_and_seed(
    path: str, index: int | None, seed: Path | None, shell_tools: list[str] | None = None
) -> tuple[Trajectory, Seed | None]:
    """Return the selected trajectory and its seed: the file `seed`, else the recorded seed, else None."""
    trajectory = read_single_trajectory(path, index, shell_tools)
    if not trajectory.steps:
        raise InputError(f"{path}: has no shell steps")
    return trajectory, load_yaml(seed, Seed) if seed else get_recorded_seed(trajectory)


def get_default_directory(path: str, index: int | None, suffix: str) -> Path:
    """Return the default output directory, `STEM-SUFFIX` or `STEM-INDEX-SUFFIX`."""
    name = "stdin" if path == "-" else Path(path).absolute().stem
    return Path(f"{name}-{suffix}" if index is None else f"{name}-{index}-{suffix}")
