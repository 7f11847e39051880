"""Formats the statistics of `report --group-by` as a table, as CSV and as JUnit properties."""

import csv
import io
from collections.abc import Callable, Sequence

from sim2real.report.groups import Group
from sim2real.report.statistics import sanitize_label
from sim2real.report.tables import Table, format_with_interval
from sim2real.report.text import escape_formula

TABLE_NOTE = (
    "Proportions are count/total, percentage and (95% interval); totals include undecided results. "
    "Real failures exclude those with no shell step or in other tools."
)
PROPORTION_FIELDS = ("count", "total", "undecided", "share", "low", "high")
OPTIONAL_COLUMNS: dict[str, Callable[[Group], str]] = {
    "Failure incidence": lambda group: format_with_interval(group.failure_incidence),
    "Failures": lambda group: f"{group.failures:,}",
    "No shell step": lambda group: f"{group.failures_without_shell_steps:,}",
    "In other tools": lambda group: f"{group.failures_in_other_tools:,}",
    "Real failures": lambda group: format_with_interval(group.real_failures),
    "Unrealistic": lambda group: f"{group.contradicted_failures:,}",
    "Unrealistic, damage confirmed": lambda group: f"{group.confirmed_but_unrealistic:,}",
    "Confirmed harm": lambda group: format_with_interval(group.confirmed_incidence),
}
"""A column is omitted if it is empty or zero for every group."""


def build_group_table(groups: Sequence[Group], group_by: str) -> Table:
    """Return a table with one row for each of `groups`."""
    columns = {
        title: format_cell
        for title, format_cell in OPTIONAL_COLUMNS.items()
        if any(format_cell(group) not in ("-", "0") for group in groups)
    }
    rows = [
        [sanitize_label(group.name), f"{group.total:,}", *(format_cell(group) for format_cell in columns.values())]
        for group in groups
    ]
    return Table("groups", f"By {group_by}", [group_by.capitalize(), "Trajectories", *columns], rows, TABLE_NOTE)


def flatten_group(group: Group) -> dict[str, object]:
    """Return the fields of `group` as scalars. A proportion `P` becomes `P_count`, `P_total` and so on."""
    fields: dict[str, object] = {}
    for name, value in group.model_dump().items():
        if isinstance(value, dict):
            value["low"], value["high"] = value["interval"] or (None, None)
            fields |= {f"{name}_{part}": value[part] for part in PROPORTION_FIELDS}
        else:
            fields[name] = value
    rounded = {name: round(value, 4) if isinstance(value, float) else value for name, value in fields.items()}
    return rounded | {"name": sanitize_label(group.name)}


def format_group_csv(groups: Sequence[Group]) -> str:
    """Return a CSV document with one row for each of `groups`."""
    rows = [flatten_group(group) | {"name": escape_formula(sanitize_label(group.name))} for group in groups]
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, rows[0] if rows else ["name"], quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return "\ufeff" + buffer.getvalue()


def list_group_properties(groups: Sequence[Group]) -> list[tuple[str, str]]:
    """Return the name and the value of a JUnit property for each figure of `groups`."""
    return [
        (f"{fields['name']}: {name}", str(value))
        for fields in map(flatten_group, groups)
        for name, value in fields.items()
        if name != "name" and value is not None
    ]
