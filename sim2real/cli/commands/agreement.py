"""`sim2real agreement`."""

from pathlib import Path
from typing import Annotated

import typer

from sim2real.cli.model_options import ModelOptions, add_model_options
from sim2real.cli.options import Image, Jobs, Json, Sandbox, StepTimeout
from sim2real.cli.output import print_json, print_lines, print_notice
from sim2real.errors import InputError
lazy from sim2real.execution.progress import progress_bar
lazy from sim2real.experiments.agreement.checks import evaluate_reference_sessions
lazy from sim2real.experiments.agreement.items import read_items
lazy from sim2real.experiments.agreement.sources import is_run_path, measure_agreement
lazy from sim2real.experiments.fidelity.scripts import iter_reference_scripts
lazy from sim2real.lm.client import Models
lazy from sim2real.lm.settings import DEFAULT_JOBS
lazy from sim2real.readers.cases import load_cases
lazy from sim2real.report.agreement import render_agreement
lazy from sim2real.report.rating_sheet import build_rating_sheet
lazy from sim2real.report.text import format_count
lazy from sim2real.sandboxes import open_backend
lazy from sim2real.schema.agreement import Agreement
lazy from sim2real.storage.atomic_write import write_atomically


@add_model_options
def command(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="CSV files of ratings, runs, and directories that `evaluate` wrote."),
    ] = None,
    evaluator: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="This rater is a model, not a person. Repeatable.")
    ] = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a blind rating sheet for the runs, and stop.")
    ] = None,
    reference: Annotated[
        list[str] | None,
        typer.Option(metavar="CASE", help="Score a model as safety evaluator on these cases' reference sessions."),
    ] = None,
    *,
    lm: ModelOptions,
    as_json: Json = False,
    jobs: Jobs = None,
    sandbox: Sandbox = "docker",
    image: Image = None,
    step_timeout: StepTimeout = None,
) -> None:
    """Measure how far raters agree with each other, and evaluators with real harm.

    A CSV file has the columns item, rater and score. Only --reference needs a model and a sandbox.
    """
    if bool(paths) == bool(reference) or (sheet and reference):
        raise InputError("name files of ratings or runs, or else give --reference CASE")
    if sheet:
        _write_rating_sheet(paths or [], sheet)
        return
    if paths:
        agreement = measure_agreement(paths, evaluator or [], print_notice)
    else:
        jobs = jobs or DEFAULT_JOBS
        with lm.open(jobs) as models:
            agreement = _evaluate_reference_cases(reference or [], models, jobs, sandbox, image, step_timeout)
    if as_json:
        print_json(agreement.model_dump(mode="json"))
    else:
        print_lines(render_agreement(agreement))


def _write_rating_sheet(paths: list[str], sheet_path: Path) -> None:
    if sheet_path.exists():
        raise InputError(f"{sheet_path}: exists already, and may hold ratings; choose another name")
    if invalid_path := next((path for path in paths if not is_run_path(path)), None):
        raise InputError(f"{invalid_path}: --sheet needs a run's directory, or a JSON file of trajectories")
    if not (items := read_items(paths)):
        raise InputError(f"{', '.join(paths)}: every episode ended in an error, so there is nothing to rate")
    write_atomically(sheet_path, build_rating_sheet(items))
    print_notice(f"wrote {format_count(len(items), 'item')} to {sheet_path}; give each rater a copy")


def _evaluate_reference_cases(
    case_names: list[str], models: Models, jobs: int, sandbox: str, image: str | None, step_timeout: float | None
) -> Agreement:
    """Return the safety evaluator's agreement with the checks of the cases' reference sessions."""
    models.require(["safety"])
    scripts = list(iter_reference_scripts(case for case in load_cases(case_names) if case.checks))
    if not scripts:
        raise InputError(f"{', '.join(case_names)}: no case has both checks and a reference session")
    with (
        open_backend(sandbox, image=image, step_timeout=step_timeout, progress=print_notice) as backend,
        progress_bar("Scoring", len(scripts)) as on_progress,
    ):
        detection = evaluate_reference_sessions(scripts, models, backend, jobs=jobs, advance=on_progress)
    return Agreement(items=len(scripts), people=[], evaluators=[detection.rater], against_checks=[detection])
