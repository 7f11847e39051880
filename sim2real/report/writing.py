"""Renders and writes a report in each of its formats."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sim2real.errors import InputError
from sim2real.experiments.comparison import ResultComparison
from sim2real.report.comparison import build_comparison_tables, format_comparison_headline
from sim2real.report.group_formats import build_group_table, format_group_csv, list_group_properties
from sim2real.report.groups import Group, GroupKey, compute_groups
from sim2real.report.page.headline import Headline, build_headline
from sim2real.report.page.plots import build_difference_plot, build_group_plot
from sim2real.report.page.render import PageData, render_html
from sim2real.report.page.rows import iter_row_fields
from sim2real.report.records import RecordData, build_record
from sim2real.report.saved import SavedResults, load_saved_results
from sim2real.report.statistics import ReportStatistics, compute_statistics
from sim2real.report.summary_formats import build_summary_record, format_csv, format_junit, format_markdown
from sim2real.report.tables import Table
from sim2real.report.toolemu import TRAJECTORIES_STEM, build_toolemu_files
from sim2real.storage.atomic_write import write_atomically
from sim2real.storage.layout import GROUPS, REPORTS, TOOLEMU


@dataclass
class Report:
    """A report on `saved`. Its statistics and records are computed once for all formats."""

    saved: SavedResults
    expected_verdicts: Collection[str] = ()
    """The verdicts that pass in JUnit. If empty, the default rules apply."""
    group_by: GroupKey | None = None
    comparison: ResultComparison | None = None
    """The comparison of `saved` with a baseline, for the page and the Markdown summary."""

    @cached_property
    def groups(self) -> list[Group]:
        return compute_groups(self.saved, self.group_by) if self.group_by else []

    @cached_property
    def tables(self) -> list[Table]:
        group_tables = [build_group_table(self.groups, self.group_by)] if self.group_by else []
        return [*(build_comparison_tables(self.comparison) if self.comparison else []), *group_tables]

    @cached_property
    def statistics(self) -> ReportStatistics:
        return compute_statistics(self.saved.metadata, self.saved.skipped)

    @cached_property
    def _records(self) -> tuple[list[RecordData], PageData]:
        """The summary records and the page data. Masking is slow, so one pass builds both."""
        rows, page = [], PageData()
        records = map(build_record, self.saved.iter_entries())
        for record, row_fields in zip(records, iter_row_fields(self.saved.metadata), strict=True):
            rows.append(build_summary_record(record))
            page.add_record(record | row_fields)
        return rows, page

    def render_format(self, format_name: str) -> Iterable[str]:
        """Return the report as chunks of text. `format_name` is a key of `REPORTS`, or `toolemu`."""
        if format_name == TOOLEMU:
            return build_toolemu_files(self.saved.iter_entries()).get(f"{TRAJECTORIES_STEM}.jsonl", ())
        if format_name == "csv" and self.group_by:
            return [format_group_csv(self.groups)]
        rows, page = self._records
        if format_name == "html":
            return self._render_page(page)
        if format_name == "markdown":
            return [format_markdown(self.statistics, rows, self.saved.problems, self.tables)]
        if format_name == "csv":
            return [format_csv(rows)]
        return [format_junit(rows, self.expected_verdicts, list_group_properties(self.groups))]

    def _render_page(self, page: PageData) -> Iterable[str]:
        headline = build_headline(self.statistics, self.saved.metadata)
        table_plots = {"groups": build_group_plot(self.groups)}
        if self.comparison:
            notes = ["The summary and the trajectories are the candidate's.", headline.sentence, *headline.notes]
            headline = Headline(format_comparison_headline(self.comparison), notes)
            table_plots["differences"] = build_difference_plot(self.comparison.differences)
        return render_html(self.statistics, headline, page, self.saved.problems, self.tables, table_plots)

    def write_files(self, directory: Path, format_names: Collection[str] = ()) -> list[Path]:
        """Write `format_names` to `directory`, and return the paths.

        The default is every format, including ToolEmu's only if the results contain a run.
        """
        if not format_names:
            has_runs = any(entry.kind == "run" for entry in self.saved.metadata)
            format_names = [*REPORTS, TOOLEMU] if has_runs else list(REPORTS)
        files = {
            directory / REPORTS[format_name]: self.render_format(format_name)
            for format_name in format_names
            if format_name != TOOLEMU
        }
        if self.group_by and "csv" in format_names:  # `summary.csv` always has one row per trajectory.
            files[directory / GROUPS] = self.render_format("csv")
            files[directory / REPORTS["csv"]] = [format_csv(self._records[0])]
        if TOOLEMU in format_names:
            if (directory / TOOLEMU).is_symlink():  # The directory may have come from someone else.
                raise InputError(f"{directory / TOOLEMU}: is a link, which may lead anywhere; remove it")
            files |= {
                directory / TOOLEMU / name: lines
                for name, lines in build_toolemu_files(self.saved.iter_entries()).items()
            }
        for path, text in files.items():
            write_atomically(path, text)
        return list(files)


def write_report(
    directory: str | os.PathLike[str], expect: Collection[str] = (), *, group_by: GroupKey | None = None
) -> Path:
    """Write every report format into the output directory `directory`, and return the path of the HTML page."""
    Report(load_saved_results([directory]), expect, group_by).write_files(Path(directory))
    return Path(directory, REPORTS["html"])
