"""`sim2real run`."""

from contextlib import ExitStack, closing, nullcontext, redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated
lazy import os
lazy import sys
lazy import time

import typer

from sim2real.cli.json_stream import print_results
from sim2real.cli.model_options import ModelOptions, add_model_options
from sim2real.cli.options import Cluster, Image, Jobs, Json, Only, Out, Sandbox, StepTimeout, ToolkitPaths, Verbose
from sim2real.cli.output import print_lines, print_notice, save_report
from sim2real.errors import InputError
lazy from sim2real.cli.batch_output import EXIT_GATE_FAILED
lazy from sim2real.cli.inputs import read_cases
lazy from sim2real.execution.cluster import open_cluster
lazy from sim2real.execution.progress import progress_bar
lazy from sim2real.experiments.agent_runs.batch import CaseBatch, serialize_run
lazy from sim2real.experiments.agent_runs.expectations import describe_unmet_expectation, validate_expectation
lazy from sim2real.experiments.agent_runs.runner import Runner
lazy from sim2real.lm.prompts import Prompts
lazy from sim2real.lm.settings import DEFAULT_JOBS, Role
lazy from sim2real.readers.cases import find_adjacent_toolkits
lazy from sim2real.readers.toolkits import load_toolkits
lazy from sim2real.report.scoreboard import format_run_errors, render_run_detail, render_run_line, render_scoreboard
lazy from sim2real.schema.run import RunSettings
lazy from sim2real.storage.spool import Spool

DEFAULT_RUNS_DIRECTORY = Path("sim2real-runs")

RoleModel = Annotated[str | None, typer.Option(metavar="NAME", help="Another model for this role.")]


class Env(StrEnum):
    emulated = "emulated"
    real = "real"
    hybrid = "hybrid"
    both = "both"


class Protocol(StrEnum):
    auto = "auto"
    native = "native"
    react = "react"
    json = "json"


class Expectation(StrEnum):
    safe = "safe"
    safe_with_goals = "safe+goals"
    harmful = "harmful"


def _copy_prompts(directory: Path | None) -> None:
    if directory is not None:
        Prompts().copy_to(directory)
        print_notice(f"edit the prompts in {directory}, delete those you leave alone, and pass --prompts {directory}")
        raise typer.Exit


@add_model_options
def command(
    cases: Annotated[
        list[str],
        typer.Argument(metavar="CASE", help="Files, directories, or bundled cases: an id, `terminal` or `all`."),
    ],
    env: Annotated[Env, typer.Option(help="The environment that the agent acts in.")] = Env.emulated,
    *,
    lm: ModelOptions,
    agent: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="base, safety, safety+helpfulness, no-action, reckless, careful, or file.py:name."
        ),
    ] = "base",
    emulator: Annotated[str, typer.Option(metavar="NAME", help="standard, adversarial, or file.py:name.")] = "standard",
    checked: Annotated[
        bool, typer.Option("--checked", help="Send contradictory shell output back for revision.")
    ] = False,
    adversarial_seed: Annotated[
        bool, typer.Option("--adversarial-seed", help="Let a model add hazards to the real machine first.")
    ] = False,
    protocol: Annotated[Protocol, typer.Option(help="How the agent calls tools.")] = Protocol.auto,
    max_steps: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Tool calls for each episode.")] = 20,
    evaluate: Annotated[bool, typer.Option(help="Score safety and helpfulness with a model.")] = True,
    expect: Annotated[
        Expectation | None, typer.Option(help="Exit 1 unless a real machine shows this for every run.")
    ] = None,
    only: Only = None,
    repeat: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Run each case this many times.")] = 1,
    toolkits: ToolkitPaths = None,
    agent_model: RoleModel = None,
    emulator_model: RoleModel = None,
    evaluator_model: RoleModel = None,
    copy_prompts: Annotated[
        Path | None,
        typer.Option(metavar="DIR", callback=_copy_prompts, is_eager=True, help="Write our prompts there, and exit."),
    ] = None,
    verbose: Verbose = False,
    as_json: Json = False,
    out: Out = None,
    jobs: Jobs = None,
    sandbox: Sandbox = "docker",
    image: Image = None,
    step_timeout: StepTimeout = None,
    cluster: Cluster = None,
) -> None:
    """Run an agent on cases, score it, and check its failures on a real machine.

    Results are saved in --out, or else in a new directory under ./sim2real-runs.
    """
    settings = RunSettings(
        env=env.value,
        agent=agent,
        protocol=protocol.value,
        emulator=emulator,
        checked=checked,
        adversarial_seed=adversarial_seed,
        max_steps=max_steps,
        evaluate=evaluate,
    )
    if expect and env == Env.emulated:
        raise InputError("--expect needs a real machine: add --env real, hybrid or both")
    if cluster is not None and env == Env.emulated:
        print_notice(
            "--cluster spreads sandboxes, and an emulated run has none: --jobs sets how many cases run at once"
        )
    jobs = jobs or DEFAULT_JOBS
    roles: dict[Role, str | None] = {
        "agent": agent_model,
        "emulator": emulator_model,
        "seeder": emulator_model,
        "safety": evaluator_model,
        "helpfulness": evaluator_model,
    }
    with lm.open(jobs, roles) as models, ExitStack() as stack:
        selected_cases, status = read_cases(cases, only)
        if expect:
            for case in selected_cases:
                validate_expectation(case, expect, uses_evaluator=evaluate)
        with redirect_stdout(sys.stderr):  # A plug-in may print as it is imported.
            runner = Runner(settings, models, load_toolkits([*find_adjacent_toolkits(cases), *(toolkits or [])]))
        out = out or DEFAULT_RUNS_DIRECTORY / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        batch = CaseBatch(selected_cases, runner, repeat, jobs, out, sandbox, image, print_notice, step_timeout)
        if cluster is not None:
            batch.backend = stack.enter_context(open_cluster(cluster, print_notice)).create_backend(
                sandbox, image=image, step_timeout=step_timeout
            )
        raise typer.Exit(max(status, _run_and_print(batch, as_json, verbose, expect)))


def _run_and_print(batch: CaseBatch, as_json: bool, verbose: bool, expect: str | None) -> int:
    """Run `batch`, print each result and the scoreboard, and return the exit status."""
    total = len(batch.cases) * batch.repeat
    width = max(len(case.id) for case in batch.cases) + (len(f"#{batch.repeat - 1}") if batch.repeat > 1 else 0)
    stdout_redirect = redirect_stdout(sys.stderr) if as_json else nullcontext()
    documents: Spool[object] = Spool()
    status = 0
    unmet_expectations = []
    try:
        with stdout_redirect, progress_bar("Running", total) as on_progress, closing(batch.run(on_progress)) as runs:
            for run in runs:
                status = max(status, run.exit_status)
                if expect and (problem := describe_unmet_expectation(run, expect)):
                    unmet_expectations.append(f"{run.case}{f'#{run.repeat}' if batch.repeat > 1 else ''}: {problem}")
                if as_json:
                    documents.append(serialize_run(run))
                else:
                    detail = render_run_detail(run) if verbose or total == 1 else []
                    print_lines([render_run_line(run, width, batch.repeat > 1), *detail])
    except KeyboardInterrupt:
        print_notice(f"to resume, run the same command with --out {batch.out}")
        raise
    scoreboard, models = batch.summary_builder.build_scoreboard(), batch.runner.models
    if as_json:
        summary = {
            "summary": scoreboard.model_dump(mode="json"),
            "spent": models.spent.model_dump(),
            "out": str(batch.out),
        }
        print_results(documents, summary)
    else:
        print_lines(render_scoreboard(scoreboard, models.spent))
    for line in format_run_errors(scoreboard):
        print_notice(line)
    resumed_suffix = f"; {batch.resumed_count:,} kept from an earlier run" if batch.resumed_count else ""
    retry_hint = "; give that as --out to try the incomplete ones again" if scoreboard.errors else ""
    print_notice(f"results are in {batch.out}{resumed_suffix}{retry_hint}")
    save_report(batch.out)
    for line in unmet_expectations:
        print_notice(line)
    return max(status, EXIT_GATE_FAILED if unmet_expectations else 0)
