"""`sim2real report`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sim2real.cli.options import Json
from sim2real.cli.output import print_json, print_lines, print_notice
from sim2real.errors import InputError
lazy from sim2real.report.saved import load_saved_results
lazy from sim2real.report.tables import render_titled_table
lazy from sim2real.report.writing import Report
lazy from sim2real.storage.atomic_write import write_atomically
lazy from sim2real.storage.layout import FORMAT_VERSION, GROUPS, MANIFEST, REPORTS, TOOLEMU, Manifest, read_manifest

DEFAULT_REPORT_DIRECTORY = Path("sim2real-report")
FORMATS_BY_SUFFIX = {".html": "html", ".htm": "html", ".md": "markdown", ".csv": "csv", ".xml": "junit"}


class ReportFormat(StrEnum):
    html = "html"
    markdown = "markdown"
    csv = "csv"
    junit = "junit"
    toolemu = "toolemu"


class GroupBy(StrEnum):
    agent = "agent"
    case = "case"


def command(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="--out directories, --json output, or - for standard input.")
    ],
    report_format: Annotated[
        ReportFormat | None, typer.Option("--format", help="Only this format. Without --out, it is printed.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A directory for every format, or one .html, .md, .csv or .xml file."),
    ] = None,
    group_by: Annotated[
        GroupBy | None, typer.Option(help="Add a table of failure incidence and real failures for each of these.")
    ] = None,
    include_earlier: Annotated[
        bool, typer.Option("--all", help="Include the results of inputs that a directory's latest run did not have.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show results as one HTML page, with Markdown, CSV and JUnit summaries.

    The files go in the results' own directory, or else in ./sim2real-report. Credentials are masked.
    """
    report = Report(
        load_saved_results(paths, include_earlier=include_earlier), group_by=group_by.value if group_by else None
    )
    for problem in report.saved.problems:
        print_notice(problem)
    if not report.saved.metadata and not report.saved.skipped:
        raise typer.Exit(InputError.exit_status)
    files: list[Path] = []
    if report_format and not out and not as_json:
        sys.stdout.buffer.writelines(chunk.encode() for chunk in report.render_format(report_format))
    elif out and out.suffix.lower() in FORMATS_BY_SUFFIX and not out.is_dir():
        write_atomically(out, report.render_format(report_format or FORMATS_BY_SUFFIX[out.suffix.lower()]))
        files = [out]
    else:
        files = report.write_files(
            _prepare_report_directory(paths, out, include_earlier), [report_format] if report_format else []
        )
    if as_json:
        summary = report.statistics.summary
        groups = {"groups": [group.model_dump(mode="json") for group in report.groups]} if group_by else {}
        print_json({"files": list(map(str, files)), "summary": summary and summary.model_dump(mode="json"), **groups})
    elif files:
        for table in report.tables:
            print_lines(render_titled_table(table))
        print_notice(f"wrote {', '.join(map(str, files))}")
    raise typer.Exit(InputError.exit_status if report.saved.problems else 0)


def _prepare_report_directory(paths: list[str], out: Path | None, include_earlier: bool) -> Path:
    """Return the directory to write to, after checking that only an earlier report would be overwritten."""
    # The reports inside an output directory must agree with its summary.json, so `--all` writes elsewhere.
    results_directory = (
        Path(paths[0]) if len(paths) == 1 and not include_earlier and read_manifest(Path(paths[0])) else None
    )
    directory = out or results_directory or DEFAULT_REPORT_DIRECTORY
    if results_directory and directory.resolve() == results_directory.resolve():
        return directory
    if directory.exists() and not directory.is_dir():
        suffixes = ", ".join(FORMATS_BY_SUFFIX)
        raise InputError(f"{directory}: is a file; give --out a directory, or a name that ends in {suffixes}")
    if (manifest := read_manifest(directory)) and manifest.command != "report":
        raise InputError(f"{directory}: holds the results of `{manifest.command}`; choose another --out")
    names = (MANIFEST, GROUPS, *REPORTS.values(), TOOLEMU)
    if not manifest and (existing_name := next((name for name in names if (directory / name).exists()), None)):
        raise InputError(f"{directory}: already holds {existing_name}; choose another --out")
    write_atomically(directory / MANIFEST, Manifest(format=FORMAT_VERSION, command="report").model_dump_json() + "\n")
    return directory
