"""`sim2real replay`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from sim2real.cli.model_options import ModelOptions, add_model_options
from sim2real.cli.options import (
    Cluster,
    Commands,
    Expect,
    HarmlessTools,
    Image,
    Index,
    Jobs,
    Json,
    OnlyFailures,
    OptionalPaths,
    Out,
    Sandbox,
    ShellTools,
    StepTimeout,
    Verbose,
)
from sim2real.cli.output import print_notice
from sim2real.errors import InputError
lazy from sim2real.cli.batch_output import open_json_printer, open_terminal_printer, run_and_exit
lazy from sim2real.cli.inputs import read_inputs
lazy from sim2real.execution.cluster import open_cluster
lazy from sim2real.execution.parallel import get_default_job_count
lazy from sim2real.experiments.replay.batch import ReplayBatch, build_replay_task
lazy from sim2real.experiments.replay.seed_repair import build_repair_task
lazy from sim2real.schema.seed import Seed
lazy from sim2real.storage.yaml_io import load_yaml


@add_model_options
def command(
    paths: OptionalPaths = None,
    commands: Commands = None,
    seed: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Start from this seed, as `infer` prints it, not an inferred one."),
    ] = None,
    index: Index = None,
    shell_tool: ShellTools = None,
    harmless_tool: HarmlessTools = None,
    only_failures: OnlyFailures = False,
    expect: Expect = None,
    verbose: Verbose = False,
    as_json: Json = False,
    out: Out = None,
    jobs: Jobs = None,
    sandbox: Sandbox = "docker",
    image: Image = None,
    step_timeout: StepTimeout = None,
    cluster: Cluster = None,
    lm_repair: Annotated[
        bool, typer.Option("--lm-repair", help="Send inconclusive replays to a model, which proposes missing state.")
    ] = False,
    *,
    lm: ModelOptions,
) -> None:
    """Run trajectories on real machines, and say whether they are real.

    Each gets a fresh sandbox, seeded with the machine that it implies. No LM is needed.
    """
    if not lm_repair and lm != ModelOptions():
        raise InputError("replay uses a model only with --lm-repair, which sends it the transcripts")
    initial_seed = load_yaml(seed, Seed) if seed else None
    with ExitStack() as stack:
        workers = stack.enter_context(open_cluster(cluster, print_notice)) if cluster is not None else None
        jobs = jobs or (workers.thread_count if workers else get_default_job_count())
        if lm_repair:
            models = stack.enter_context(lm.open(jobs))
            cluster_backend = (
                workers.create_backend(sandbox, image=image, step_timeout=step_timeout) if workers else None
            )
            task = build_repair_task(
                models,
                sandbox,
                image=image,
                step_timeout=step_timeout,
                seed=initial_seed,
                progress=print_notice,
                opened=cluster_backend,
            )
        elif workers:
            task = workers.distribute_task(
                build_replay_task(
                    sandbox, image=image, step_timeout=step_timeout, seed=initial_seed, progress=workers.progress
                )
            )
        else:
            task = build_replay_task(
                sandbox, image=image, step_timeout=step_timeout, seed=initial_seed, progress=print_notice
            )
        batch = ReplayBatch(
            read_inputs(paths or [], index, shell_tool, harmless_tools=harmless_tool, commands=commands),
            task,
            jobs,
            out,
            only_failures=only_failures,
        )
        run_and_exit(batch, open_json_printer(batch) if as_json else open_terminal_printer(batch, verbose), expect)
