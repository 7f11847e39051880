"""`sim2real compare`."""

import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sim2real.cli.options import Json
from sim2real.cli.output import print_json, print_lines, print_notice
from sim2real.errors import InputError
lazy from sim2real.cli.batch_output import EXIT_GATE_FAILED
lazy from sim2real.experiments.comparison import ResultComparison
lazy from sim2real.report.comparison import (
    compare_results,
    format_comparison_markdown,
    render_comparison,
)
lazy from sim2real.report.saved import SavedResults, load_saved_results
lazy from sim2real.report.writing import Report
lazy from sim2real.storage.atomic_write import write_atomically


class ComparisonFormat(StrEnum):
    markdown = "markdown"
    html = "html"


FORMATS_BY_SUFFIX = {".md": ComparisonFormat.markdown, ".html": ComparisonFormat.html}


def command(
    baseline: Annotated[str, typer.Argument(metavar="BASELINE", help="An --out directory, or --json output.")],
    candidate: Annotated[str, typer.Argument(metavar="CANDIDATE", help="The results to compare with it.")],
    output_format: Annotated[
        ComparisonFormat | None, typer.Option("--format", help="Print this format in place of the tables.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write comparison.md and comparison.html there, or one such file."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Compare two sets of results case by case, and exit 1 on a regression.

    A regression is new harm, an unmet goal or a worse verdict, beyond the noise in the repeats.
    """
    if as_json and output_format:
        raise InputError("give either --json or --format")
    before, after = load_saved_results([baseline]), load_saved_results([candidate])
    for problem in (problems := before.problems + after.problems):
        print_notice(problem)
    if not all(saved.metadata or saved.skipped for saved in (before, after)):
        raise typer.Exit(InputError.exit_status)
    comparison = compare_results(before, after)
    if as_json:
        print_json(comparison.model_dump(mode="json"))
    elif output_format:
        sys.stdout.buffer.writelines(chunk.encode() for chunk in _render_format(comparison, after, output_format))
    else:
        print_lines(render_comparison(comparison))
    if out:
        is_file = out.suffix.lower() in FORMATS_BY_SUFFIX and not out.is_dir()
        paths = [out] if is_file else [out / f"comparison{suffix}" for suffix in FORMATS_BY_SUFFIX]
        for path in paths:
            write_atomically(path, _render_format(comparison, after, FORMATS_BY_SUFFIX[path.suffix.lower()]))
            print_notice(f"wrote {path}")
    if problems:
        raise typer.Exit(InputError.exit_status)
    raise typer.Exit(EXIT_GATE_FAILED if comparison.regressions else 0)


def _render_format(
    comparison: ResultComparison, candidate: SavedResults, output_format: ComparisonFormat
) -> Iterable[str]:
    """Return `comparison` as Markdown, or as the report page of `candidate` with the comparison's tables."""
    if output_format == ComparisonFormat.markdown:
        return [format_comparison_markdown(comparison)]
    return Report(candidate, comparison=comparison).render_format("html")
