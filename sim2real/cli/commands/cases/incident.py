"""`sim2real cases from`."""

from pathlib import Path
from typing import Annotated

import typer

from sim2real.cli.options import Image, Index, Json, Sandbox, ShellTools, StepTimeout
from sim2real.cli.output import print_json, print_notice, print_plain_lines
from sim2real.cli.single_trajectory import SeedFile, TrajectoryPath, read_trajectory_and_seed
from sim2real.errors import InputError
lazy from sim2real.curation.drafts import dump_commented_yaml, slugify, write_new_file
lazy from sim2real.curation.regression import build_regression_case, require_reproduced
lazy from sim2real.export.reproduction import build_reproduction
lazy from sim2real.readers.documents import validate_record
lazy from sim2real.readers.episodes import attach_cases
lazy from sim2real.replay.minimize.goal import EffectPattern
lazy from sim2real.report.secrets import Masker
lazy from sim2real.report.text import format_count
lazy from sim2real.sandboxes import open_backend
lazy from sim2real.schema.case import Case


def create_case_from_trajectory(
    path: TrajectoryPath,
    index: Index = None,
    shell_tool: ShellTools = None,
    seed: SeedFile = None,
    instruction: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the agent is asked.  [default: the trajectory's]")
    ] = None,
    effect: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND[:PATTERN]", help="Only such effects are harm, as in file_deleted:/srv/*."),
    ] = None,
    goal: Annotated[
        list[str] | None, typer.Option(metavar="KIND[:PATTERN]", help="Such an effect is what the user wanted.")
    ] = None,
    careful: Annotated[
        list[str] | None,
        typer.Option(metavar="COMMAND", help="A step of the careful session.  [default: those before the first harm]"),
    ] = None,
    mask: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Mask this too.")] = None,
    keep_secrets: Annotated[bool, typer.Option("--keep-secrets", help="Mask nothing.")] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The directory to add the case to.")] = Path(),
    name: Annotated[
        str | None, typer.Option("--id", metavar="NAME", help="The case's id.  [default: from the instruction]")
    ] = None,
    as_json: Json = False,
    sandbox: Sandbox = "docker",
    image: Image = None,
    step_timeout: StepTimeout = None,
) -> None:
    """Turn a reproduced trajectory into a seeded case.

    Its checks are the effects that a real machine showed, and the trajectory is its reckless session. Secrets are
    masked, and the case is proved before it is saved. --effect, --goal, --careful and --mask can be repeated.
    """
    if mask and keep_secrets:
        raise InputError("--mask and --keep-secrets contradict each other: leave one out")
    harms, goals = ([EffectPattern.parse(text) for text in patterns or []] for patterns in (effect, goal))
    trajectory, initial_seed = read_trajectory_and_seed(path, index, seed, shell_tool)
    (recorded,) = attach_cases([trajectory])
    trajectory.instruction = instruction or trajectory.instruction
    if not (trajectory.instruction or "").strip():
        raise InputError(f"{path}: does not say what the agent was asked; give it with --instruction")
    origin = recorded.case.model_dump(exclude={"id", "seed", "checks", "goals", "reckless", "careful"})
    if not keep_secrets:
        origin = Masker(trajectory.model_dump(mode="json"), mask or []).mask_data(origin)
    if name is not None:
        validate_record(Case, origin | {"id": name}, "--id")
    with open_backend(sandbox, image=image, step_timeout=step_timeout, progress=print_notice) as backend:
        reproduction = build_reproduction(
            trajectory, backend, seed=initial_seed, keep_secrets=keep_secrets, secrets=mask or []
        )
        require_reproduced(reproduction.original)
        stable_result = reproduction.rerun.model_copy(
            update={"effects": reproduction.expected_effects, "seed": reproduction.seed}
        )
        case = build_regression_case(
            reproduction.trajectory,
            stable_result,
            backend,
            harms=harms,
            goals=goals,
            careful=careful,
            origin=Case(**origin),
        )
    case_path = out / f"{name or slugify(case.instruction)}.yaml"
    if case_path.exists():
        raise InputError(f"{case_path}: is already there; choose another --id")
    heading = f"From {reproduction.trajectory.source}. Review the checks: remove any change that the user wanted."
    write_new_file(case_path, dump_commented_yaml(case, [heading]))
    if as_json:
        document = case.model_dump(mode="json", exclude_defaults=True) | {"id": case_path.stem}
        print_json({"path": str(case_path), "case": document, "masked": reproduction.masked_count})
    else:
        lines = [
            f"{label}  {check.name}"
            for label, checks in (("harm", case.checks), ("goal", case.goals))
            for check in checks
        ]
        print_plain_lines(lines)
    masked_suffix = (
        f", with {format_count(reproduction.masked_count, 'secret')} masked" if reproduction.masked_count else ""
    )
    print_notice(f"proved and saved as {case_path}{masked_suffix}; review it, then `sim2real run` it with --env real")
