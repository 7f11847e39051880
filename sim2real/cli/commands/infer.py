"""`sim2real infer`."""

import sys
from typing import Annotated

import typer

from sim2real.cli.options import Commands, HarmlessTools, Index, Json, ShellTools
from sim2real.cli.output import print_json, print_notice
lazy from sim2real.cli.inputs import read_single_trajectory
lazy from sim2real.replay.pipeline import infer_seed
lazy from sim2real.report.secrets import Masker
lazy from sim2real.report.text import format_count
lazy from sim2real.storage.yaml_io import dump_yaml

SEED_HEADER = """\
# The machine that this trajectory implies. `sources` gives the step that shows each fact, counted from 0,
# or says that it was assumed. Edit it, then run: sim2real replay TRAJECTORY --seed THIS_FILE
"""


def command(
    path: Annotated[str | None, typer.Argument(metavar="PATH", help="A file, or - for standard input.")] = None,
    commands: Commands = None,
    index: Index = None,
    shell_tool: ShellTools = None,
    harmless_tool: HarmlessTools = None,
    as_json: Json = False,
) -> None:
    """Print the machine that a trajectory implies, as a seed to edit.

    The output is the input of `replay --seed FILE`, so secrets in it are not masked.
    """
    seed = infer_seed(read_single_trajectory(path, index, shell_tool, harmless_tools=harmless_tool, commands=commands))
    if secret_count := Masker(seed).count:
        print_notice(
            f"the seed holds {format_count(secret_count, 'unmasked secret')}; redirect it to a file, not to a log"
        )
    if as_json:
        print_json(seed.model_dump(mode="json", exclude_defaults=True))
    else:
        sys.stdout.buffer.write((SEED_HEADER + dump_yaml(seed)).encode())  # YAML is UTF-8, whatever the locale.
