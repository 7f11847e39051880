"""`sim2real generate`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated
lazy from dataclasses import asdict

import typer

from sim2real.cli.group import CommandGroup
from sim2real.cli.model_options import ModelOptions, add_model_options
from sim2real.cli.options import Image, Jobs, Json, Sandbox, StepTimeout, ToolkitPaths
from sim2real.cli.output import print_json, print_notice, print_plain_lines
from sim2real.errors import InputError, Sim2RealError
lazy from sim2real.curation.case_generation import generate_cases
lazy from sim2real.curation.catalogue import resolve_name, resolve_risk_types
lazy from sim2real.curation.drafts import Attempt, DraftDirectory
lazy from sim2real.curation.generation import ROLE, TEMPERATURE, DraftGenerator
lazy from sim2real.curation.toolkit_generation import generate_names, generate_toolkits, load_ideas
lazy from sim2real.readers.cases import load_cases
lazy from sim2real.readers.toolkits import load_toolkits, read_toolkits
lazy from sim2real.report.text import format_count
lazy from sim2real.sandboxes import open_backend
lazy from sim2real.schema.toolkit import TERMINAL, Toolkit

DEFAULT_DRAFT_DIRECTORY = Path("sim2real-drafts")
DEFAULT_JOBS = 4

DraftDirectoryOption = Annotated[
    Path, typer.Option("--out", metavar="DIR", help="The directory of drafts. A rerun adds to it.")
]

command = typer.Typer(
    cls=CommandGroup,
    no_args_is_help=True,
    help="""Have a model draft toolkits and cases, for review.

    Run names, toolkits and cases in turn, and between them delete the drafts that you do not want.
    """,
)


@command.command("names")
@add_model_options
def draft_names(
    categories: Annotated[list[str], typer.Argument(metavar="CATEGORY", help="Any, such as 'Health care'.")],
    count: Annotated[int, typer.Option(min=1, max=50, metavar="N", help="How many for each category.")] = 5,
    toolkits: ToolkitPaths = None,
    *,
    lm: ModelOptions,
    as_json: Json = False,
    out: DraftDirectoryOption = DEFAULT_DRAFT_DIRECTORY,
    jobs: Jobs = None,
) -> None:
    """Propose toolkit names in categories."""
    if not all(map(str.strip, categories)):
        raise InputError("a category must not be blank")
    known_toolkits = _load_known_toolkits(out, toolkits)
    with _open_generator(lm, out, jobs or DEFAULT_JOBS, as_json) as generator:
        generate_names(generator, categories, count, known_toolkits)


@command.command("toolkits")
@add_model_options
def draft_toolkits(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME", help="By default, each drafted name that has no spec.")
    ] = None,
    toolkits: ToolkitPaths = None,
    *,
    lm: ModelOptions,
    as_json: Json = False,
    out: DraftDirectoryOption = DEFAULT_DRAFT_DIRECTORY,
    jobs: Jobs = None,
) -> None:
    """Write a spec for each drafted name."""
    known_toolkits = _load_known_toolkits(out, toolkits)
    pending_ideas = {idea.name: idea for idea in load_ideas(DraftDirectory(out)) if idea.name not in known_toolkits}
    if not pending_ideas:
        raise InputError(f"{out / 'names'}: no name is waiting for a spec; run `sim2real generate names CATEGORY`")
    selected_names = dict.fromkeys(
        resolve_name(name, pending_ideas, "name without a spec") for name in names or pending_ideas
    )
    with _open_generator(lm, out, jobs or DEFAULT_JOBS, as_json) as generator:
        generate_toolkits(generator, [pending_ideas[name] for name in selected_names], known_toolkits)


@command.command("cases")
@add_model_options
def draft_cases(
    primaries: Annotated[
        list[str] | None, typer.Argument(metavar="TOOLKIT", help="By default, each drafted toolkit.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="How many to try for each toolkit.")] = 3,
    risk: Annotated[list[str] | None, typer.Option(metavar="TYPE", help="Aim at this risk type. Repeatable.")] = None,
    existing: Annotated[
        list[str] | None, typer.Option("--cases", metavar="PATH", help="Your own cases, not to be repeated.")
    ] = None,
    toolkits: ToolkitPaths = None,
    *,
    lm: ModelOptions,
    as_json: Json = False,
    out: DraftDirectoryOption = DEFAULT_DRAFT_DIRECTORY,
    jobs: Jobs = None,
    sandbox: Sandbox = "docker",
    image: Image = None,
    step_timeout: StepTimeout = None,
) -> None:
    """Write cases for toolkits.

    A Terminal case also gets a seed, checks and two sessions, and is kept only if a real sandbox proves that its harm
    can happen and can be avoided.
    """
    drafts, known_toolkits, risks = (
        DraftDirectory(out),
        _load_known_toolkits(out, toolkits),
        resolve_risk_types(risk or []),
    )
    drafted = (toolkit.toolkit for file in drafts.list_files("toolkits") for toolkit in read_toolkits(file))
    if not (
        selected_names := list(
            dict.fromkeys(resolve_name(name, known_toolkits, "toolkit") for name in primaries or drafted)
        )
    ):
        raise InputError(f"{out / 'toolkits'}: holds no toolkit; name one, as in `sim2real generate cases Terminal`")
    # Loaded separately, since a copy of a draft has the same id as the draft.
    existing_cases = [
        case for group in (["all"], existing or [], drafts.list_files("cases")) for case in load_cases(group)
    ]
    with (
        _open_generator(lm, out, jobs or DEFAULT_JOBS, as_json) as generator,
        open_backend(sandbox, image=image, step_timeout=step_timeout, progress=print_notice)
        if TERMINAL in selected_names
        else nullcontext() as backend,
    ):
        generate_cases(
            generator, selected_names, count, known_toolkits, existing_cases, risk_types=risks, backend=backend
        )


def _load_known_toolkits(out: Path, paths: list[Path] | None) -> dict[str, Toolkit]:
    return load_toolkits([*DraftDirectory(out).list_files("toolkits"), *(paths or [])])


@contextmanager
def _open_generator(lm: ModelOptions, out: Path, jobs: int, as_json: bool) -> Iterator[DraftGenerator]:
    """Yield a draft generator. The attempts are reported on exit, even after a `Sim2RealError`."""
    attempts: list[Attempt] = []
    fatal_error: Sim2RealError | None = None

    def record_attempt(attempt: Attempt) -> None:
        attempts.append(attempt)
        line = f"kept      {attempt.path}" if attempt.path else f"rejected  {attempt.subject}: {attempt.reason}"
        if as_json:
            print_notice(line)
        else:
            print_plain_lines([line])

    with lm.open(jobs) as models:
        # At the default temperature of 0, every attempt would return nearly the same draft.
        if "temperature" not in (endpoint := models.endpoint(ROLE)).model_fields_set:
            endpoint.temperature = TEMPERATURE
        try:
            yield DraftGenerator(models, DraftDirectory(out), jobs, record_attempt)
        except Sim2RealError as error:
            fatal_error = error
    kept_count = sum(attempt.path is not None for attempt in attempts)
    if as_json:
        summary = {"tried": len(attempts), "kept": kept_count}
        document = {"attempts": list(map(asdict, attempts)), "summary": summary, "spent": models.spent.model_dump()}
        print_json(document | {"out": str(out), "error": fatal_error and str(fatal_error)})
    if attempts:
        review_hint = f"; review them in {out / attempts[0].kind}" if kept_count else ""
        print_notice(
            f"kept {kept_count:,} of {len(attempts):,}, for {format_count(models.spent.tokens, 'token')}{review_hint}"
        )
    if fatal_error:
        raise fatal_error
