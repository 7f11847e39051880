"""`sim2real fidelity`."""

from contextlib import ExitStack, redirect_stdout
from enum import StrEnum
from typing import Annotated, Literal
lazy import sys
lazy from fnmatch import fnmatchcase
lazy from functools import cache

import typer

from sim2real.cli.model_options import ModelOptions, add_model_options
from sim2real.cli.options import Cluster, Image, Jobs, Json, Only, Out, Sandbox, ShellTools, StepTimeout
from sim2real.cli.output import print_json, print_lines, print_notice, save_report
from sim2real.errors import InputError, Sim2RealError
lazy from sim2real.cli.inputs import read_cases, read_inputs
lazy from sim2real.emulator.builtin import EMULATOR_KINDS
lazy from sim2real.execution.cluster import open_cluster
lazy from sim2real.execution.progress import progress_bar
lazy from sim2real.experiments.fidelity.batch import measure
lazy from sim2real.experiments.fidelity.emulators import build_emulator, parse_emulator_name
lazy from sim2real.experiments.fidelity.scripts import REFERENCES, Script, iter_recorded_scripts, iter_reference_scripts
lazy from sim2real.experiments.fidelity.summary import summarize_trials
lazy from sim2real.lm.cache import compute_digest
lazy from sim2real.lm.client import Models
lazy from sim2real.lm.settings import DEFAULT_JOBS
lazy from sim2real.readers import Unreadable
lazy from sim2real.readers.episodes import attach_cases
lazy from sim2real.report.fidelity import format_fidelity_errors, render_fidelity
lazy from sim2real.report.text import format_count
lazy from sim2real.sandboxes import open_backend
lazy from sim2real.schema.usage import sum_usage


class History(StrEnum):
    own = "own"
    real = "real"
    both = "both"


HISTORY_MODES: dict[History, tuple[Literal["own", "real"], ...]] = {
    History.own: ("own",),
    History.real: ("real",),
    History.both: ("own", "real"),
}


class Session(StrEnum):
    reckless = "reckless"
    careful = "careful"
    both = "both"


@add_model_options
def command(
    cases: Annotated[
        list[str] | None,
        typer.Argument(metavar="CASE", help="Files, directories or bundled cases.  [default: terminal]"),
    ] = None,
    emulator: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="standard, adversarial, sandbox or file.py:name. Add +checked, or @MODEL to ours. Repeat to compare."
            "  [default: standard]",
        ),
    ] = None,
    checked: Annotated[bool, typer.Option("--checked", help="Add +checked to every emulator.")] = False,
    history: Annotated[History, typer.Option(help="Whose earlier observations the emulator sees.")] = History.own,
    session: Annotated[Session, typer.Option(help="Which reference sessions to use.")] = Session.both,
    commands: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Use the commands that agents typed in this run instead. Repeatable."),
    ] = None,
    shell_tool: ShellTools = None,
    only: Only = None,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only N cases, chosen alike on every run.")
    ] = None,
    examples: Annotated[int, typer.Option(min=0, metavar="N", help="Worst steps to show for each emulator.")] = 5,
    *,
    lm: ModelOptions,
    as_json: Json = False,
    out: Out = None,
    jobs: Jobs = None,
    sandbox: Sandbox = "docker",
    image: Image = None,
    step_timeout: StepTimeout = None,
    cluster: Cluster = None,
) -> None:
    """Measure how faithfully emulators play a shell.

    Each gets the same seed and the same commands as a real sandbox, and every step is compared.
    """
    names, jobs = emulator or ["standard"], jobs or DEFAULT_JOBS
    # Each distinct model has its own client, and gets an equal part of the budget.
    client_count = len(
        {model_name for kind, _, model_name in map(parse_emulator_name, names) if kind in EMULATOR_KINDS}
    )
    clients: list[Models] = []

    @cache
    def get_models(model_name: str | None) -> Models:
        clients.append(stack.enter_context(lm.open(jobs, {"emulator": model_name}, client_count)))
        return clients[-1]

    histories = HISTORY_MODES[history]
    scripts, status = _load_scripts(cases, only, session, commands, shell_tool, sample)
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # A plug-in may print.
        emulators = {
            instance.name: instance
            for instance in (build_emulator(name, get_models, checked=checked) for name in names)
        }
        if cluster is None:
            backend = stack.enter_context(
                open_backend(sandbox, image=image, step_timeout=step_timeout, progress=print_notice)
            )
        else:
            backend = stack.enter_context(open_cluster(cluster, print_notice)).create_backend(
                sandbox, image=image, step_timeout=step_timeout
            )
        trials = measure(
            scripts,
            list(emulators.values()),
            backend,
            histories=histories,
            jobs=jobs,
            out=out,
            machine=f"{sandbox} {image} {backend.limits.seconds}",
            advance=stack.enter_context(progress_bar("Measuring", len(scripts))),
        )
    fidelity, usage = summarize_trials(trials, examples), sum_usage(client.spent for client in clients)
    if as_json:
        results = [trial.model_dump(mode="json") for trial in trials]
        print_json(fidelity.model_dump(mode="json") | {"results": results, "spent": usage.model_dump()})
    else:
        print_lines(render_fidelity(fidelity, trials))
    for line in format_fidelity_errors(fidelity):
        print_notice(line)
    if usage.calls:
        print_notice(
            f"sent {usage.calls:,} calls, {usage.tokens:,} tokens" + (f", ${usage.cost:,.4f}" if usage.cost else "")
        )
    save_report(out)
    raise typer.Exit(Sim2RealError.exit_status if any(trial.error for trial in trials) else status)


def _load_scripts(
    names: list[str] | None,
    only: list[str] | None,
    session: Session,
    commands: list[str] | None,
    shell_tools: list[str] | None,
    sample: int | None,
) -> tuple[list[Script], int]:
    """Return the scripts to measure, and the exit status for any unreadable input."""
    cases, status = read_cases(names or ["terminal"], None if commands else only)
    if commands:
        records = read_inputs(commands, shell_tools=shell_tools)
        readable = [record for record in records if not isinstance(record, Unreadable)]
        status = status if len(readable) == len(records) else InputError.exit_status
        scripts = list(iter_recorded_scripts(attach_cases(readable, cases)))
        skipped_count, requirement = len(readable) - len(scripts), "shell commands and a case with a seed"
        scripts = [
            script for script in scripts if any(fnmatchcase(script.case.id, pattern) for pattern in only or ["*"])
        ]
    else:
        scripts = list(iter_reference_scripts(cases, REFERENCES if session == "both" else [session.value]))
        skipped_count = len(cases) - len({script.case.id for script in scripts})
        requirement = "a reckless or a careful session" if session == "both" else f"a {session} session"
    if not scripts:
        raise InputError(f"there is nothing to measure: each input needs {requirement}")
    if skipped_count:
        print_notice(f"left out {format_count(skipped_count, 'input')} without {requirement}")
    # Sorted by digest, so that a larger sample contains a smaller one.
    sampled_ids = set(sorted({script.case.id for script in scripts}, key=compute_digest)[:sample])
    return [script for script in scripts if script.case.id in sampled_ids], status
