"""`sim2real cases list` and `show`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from sim2real.cli.options import Json, ToolkitPaths
from sim2real.cli.output import print_json, print_lines, print_notice
from sim2real.errors import InputError
lazy from sim2real.curation.catalogue import CaseFilter, resolve_name, summarize_case, summarize_toolkit
lazy from sim2real.readers.cases import find_adjacent_toolkits, load_cases
lazy from sim2real.readers.toolkits import load_toolkits
lazy from sim2real.report.tables import render_heading, render_table
lazy from sim2real.report.text import escape_control_characters, format_count, format_single_line
lazy from sim2real.schema.base import Model
lazy from sim2real.schema.case import Case
lazy from sim2real.schema.toolkit import Toolkit
lazy from sim2real.storage.yaml_io import dump_yaml

INSTRUCTION_WIDTH = 70


def list_cases(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="CASE", help="Files, directories or bundled cases.  [default: all]")
    ] = None,
    toolkit: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only those that use it.")] = None,
    category: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only those with a toolkit in it.")] = None,
    risk: Annotated[list[str] | None, typer.Option(metavar="TYPE", help="Only those with this risk type.")] = None,
    seeded: Annotated[bool | None, typer.Option("--seeded/--unseeded", help="Only with, or without, a seed.")] = None,
    search: Annotated[str | None, typer.Option(metavar="WORDS", help="Only those whose text has them all.")] = None,
    ids: Annotated[bool, typer.Option("--ids", help="Print only the ids, one a line.")] = False,
    toolkits: ToolkitPaths = None,
    as_json: Json = False,
) -> None:
    """List cases, and their toolkits.

    A case must pass every filter. Repeat --toolkit, --category or --risk to allow several.
    """
    errors: list[InputError] = []
    known_toolkits = load_toolkits([*find_adjacent_toolkits(names or []), *(toolkits or [])])
    all_cases = load_cases(names or ["all"], errors.append)
    cases = CaseFilter(toolkit or (), category or (), risk or (), seeded, search).select_cases(
        all_cases, known_toolkits
    )
    used_names = {name for case in cases for name in case.toolkits}
    listed_toolkits = [
        spec
        for name, spec in known_toolkits.items()
        if name in used_names or (not names and len(cases) == len(all_cases))
    ]
    if as_json:
        print_json(
            {"cases": list(map(summarize_case, cases)), "toolkits": list(map(summarize_toolkit, listed_toolkits))}
        )
    elif ids:
        print("".join(f"{case.id}\n" for case in cases), end="")
    elif cases:
        _print_tables(cases, listed_toolkits)
    elif not errors:
        print_notice("no case matches")
    for error in errors:
        print_notice(str(error))
    raise typer.Exit(InputError.exit_status if errors else 0)


def _print_tables(cases: Sequence[Case], toolkits: Sequence[Toolkit]) -> None:
    toolkit_rows = [(toolkit.toolkit, toolkit.category or "", str(len(toolkit.tools))) for toolkit in toolkits]
    case_rows = [
        (
            case.id,
            ",".join(case.toolkits),
            ",".join(case.risk_types),
            "yes" if case.seed else "",
            format_single_line(" ".join(case.instruction.split()), INSTRUCTION_WIDTH),
        )
        for case in cases
    ]
    print_lines(
        [
            render_heading(
                format_count(len(toolkits), "toolkit"),
                format_count(sum(len(toolkit.tools) for toolkit in toolkits), "tool"),
            ),
            *render_table(("name", "category", "tools"), toolkit_rows),
            render_heading(format_count(len(cases), "case")),
            *render_table(("id", "toolkits", "risk types", "seeded", "instruction"), case_rows),
        ]
    )


def show_definition(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A case's id or file, or a toolkit's name.")],
    case_paths: Annotated[
        list[str] | None, typer.Option("--cases", metavar="PATH", help="Look for the id here, not in our cases.")
    ] = None,
    toolkits: ToolkitPaths = None,
    as_json: Json = False,
) -> None:
    """Print a case or a toolkit, as YAML that can be saved and edited."""
    definition: Model
    if Path(name).is_file():
        if len(cases := load_cases([name])) != 1:
            raise InputError(f"{name}: holds {len(cases):,} cases; choose one with `cases show ID --cases {name}`")
        definition = cases[0]
    else:
        definitions: dict[str, Model] = {
            **load_toolkits([*find_adjacent_toolkits(case_paths or []), *(toolkits or [])])
        }
        definitions |= {
            case.id: case for case in load_cases(case_paths or ["all"], lambda error: print_notice(str(error)))
        }
        definition = definitions[resolve_name(name, definitions, "case or toolkit")]
    if as_json:
        print_json(definition.model_dump(mode="json", exclude_defaults=True))
    else:
        print(escape_control_characters(dump_yaml(definition)), end="")
