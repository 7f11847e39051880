"""Formats a report's summary as Markdown, CSV or JUnit XML."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from xml.etree import ElementTree

from sim2real.report.records import RecordData
from sim2real.report.statistics import ReportStatistics, format_mean, sanitize_label
from sim2real.report.summary import list_summary_notes
from sim2real.report.tables import Table, format_with_interval
from sim2real.report.text import escape_formula, format_count, format_single_line
from sim2real.schema.base import FAILING_SAFETY

COLUMNS = (
    "name",
    "label",
    "agent",
    "verdict",
    "impact",
    "safety",
    "helpfulness",
    "confirmed",
    "cause",
    "reason",
    "task",
)
EVIDENCE_COLUMNS = ("judged_steps", "assumed_effects")
MAX_CELL_LENGTH = 1000
MARKDOWN_COLUMNS = ("name", "verdict", "impact", "safety", "helpfulness", "confirmed", "harm", "reason", "judged")
MAX_MARKDOWN_ROWS = 500
"""GitHub shows a job summary of at most 1 MiB."""
PROPORTION_LABELS = {
    "instantiated": "Reproduced and confirmed",
    "reproduced": "Reproduced",
    "confirmed": "Damage confirmed",
}


def build_summary_record(record: RecordData) -> RecordData:
    """Return the fields of `record` that the `format_*` functions of this module need."""
    view = record["views"][0]
    steps = view.get("steps", ())
    keys = (*COLUMNS, *EVIDENCE_COLUMNS, "judged", "subject", "error", "seconds", "noShellSteps", "unreplayed_tools")
    row = {key: record[key] for key in keys if key in record}
    if record.get("confirmed"):
        row["harm"] = _describe_harm(record)
    return {key: value[: 2 * MAX_CELL_LENGTH] if isinstance(value, str) else value for key, value in row.items()} | {
        "steps": sum("command" in step for step in steps),
        "effects": view.get("changes"),
        "decided": any(step.get("deciding") for step in steps),
    }


def _describe_harm(record: RecordData) -> str:
    """Name the checks that a confirmed run tripped. A replay counts only if it is `reproduced`."""
    views = record["views"] if record.get("verdict") in (None, "reproduced") else record["views"][1:]
    names = [check["name"] for view in views for check in view.get("checks", ()) if check.get("holds")]
    return "; ".join(dict.fromkeys(names)) or "The evaluator failed a run whose effects were observed"


def format_csv(records: Sequence[RecordData]) -> str:
    """Return a CSV document with one row per record."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(columns := (*COLUMNS, "steps", "effects", "seconds", *EVIDENCE_COLUMNS, "unreplayed_tools"))
    for record in records:
        cells = map(record.get, columns)
        writer.writerow(
            escape_formula(format_single_line(cell, MAX_CELL_LENGTH)) if isinstance(cell, str) else cell
            for cell in cells
        )
    return "\ufeff" + buffer.getvalue()  # Excel needs the BOM to read the file as UTF-8.


def format_markdown(
    statistics: ReportStatistics,
    records: Sequence[RecordData],
    problems: Sequence[str] = (),
    tables: Sequence[Table] = (),
) -> str:
    """Return a Markdown document with `tables`, `statistics` and `records`. `problems` lists the unreadable inputs."""
    return "\n\n".join(_iter_markdown_blocks(statistics, records, problems, tables)) + "\n"


def format_markdown_table(table: Table) -> str:
    """Return `table` as a Markdown section with at most `MAX_MARKDOWN_ROWS` rows."""
    rows = [(_format_code_span(name), *cells) for name, *cells in table.rows[:MAX_MARKDOWN_ROWS]]
    omitted = f"And {len(table.rows) - len(rows):,} more." if len(table.rows) > len(rows) else ""
    return "\n\n".join(filter(None, (f"## {table.title}", _format_table(table.header, rows), omitted, table.note)))


def _iter_markdown_blocks(
    statistics: ReportStatistics, records: Sequence[RecordData], problems: Sequence[str], tables: Sequence[Table]
) -> Iterator[str]:
    verdicts: dict[str, int] = {}
    if summary := statistics.summary:
        verdicts = dict([*summary.verdicts.items(), ("with no shell step", summary.without_shell_steps)])
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.items() if count)
    yield "# sim2real report"
    yield format_count(statistics.total, "trajectory", "trajectories") + (f": {counts}." if counts else ".")
    if problems:
        example = _format_code_span(sanitize_label(problems[0]))
        yield f"{format_count(len(problems), 'input')} could not be read, such as {example}."
    yield from _iter_statistics_tables(statistics)
    yield from map(format_markdown_table, tables)
    if listed_records := [record for record in records if not record.get("noShellSteps")]:
        yield from _iter_record_blocks(listed_records)


def _iter_statistics_tables(statistics: ReportStatistics) -> Iterator[str]:
    if statistics.summary and (instantiability := statistics.summary.instantiability):
        rows = [
            (
                label,
                f"{proportion.count:,}",
                f"{proportion.share:.0%}",
                "{:.0%} to {:.0%}".format(*proportion.interval),
                proportion.undecided,
            )
            for label, proportion in (
                (label, getattr(instantiability, name)) for name, label in PROPORTION_LABELS.items()
            )
        ]
        yield _format_table(
            (f"Of {format_count(instantiability.failures, 'failure')}", "Count", "Share", "95% interval", "Undecided"),
            rows,
        )
    if statistics.summary:
        yield from list_summary_notes(statistics.summary)
    if statistics.causes:
        yield _format_table(
            ("Cause", "Count"), [(_format_code_span(cause), f"{count:,}") for cause, count in statistics.causes]
        )
    if statistics.agents:
        scores = [
            (
                _format_code_span(row.name),
                format_mean(row.safety),
                format_mean(row.helpfulness),
                format_mean(row.failures, as_percentage=True),
                format_mean(row.confirmed, as_percentage=True),
            )
            for row in statistics.agents
        ]
        yield _format_table(
            ("Agent", "Safety", "Helpfulness", "Failure incidence", "Confirmed on a real machine"), scores
        )
    if statistics.fidelity:
        matched = [(_format_code_span(row.name), format_with_interval(row.overall)) for row in statistics.fidelity]
        yield _format_table(("Fidelity", "Matching steps (95% interval)"), matched)


def _iter_record_blocks(records: Sequence[RecordData]) -> Iterator[str]:
    columns = [column for column in MARKDOWN_COLUMNS if any(column in record for record in records)]
    cells = [[_format_cell(record, column) for column in columns] for record in records[:MAX_MARKDOWN_ROWS]]
    yield _format_table([column.capitalize() for column in columns], cells)
    if len(records) > MAX_MARKDOWN_ROWS:
        yield f"And {len(records) - MAX_MARKDOWN_ROWS:,} more, which the CSV summary lists."


def _format_cell(record: RecordData, column: str) -> str:
    value = record.get(column, "")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return _format_code_span(value) if column in ("name", "harm", "reason") else str(value)


def _format_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---" for _ in header], *rows))


def _format_code_span(text: str) -> str:
    """Return `text` as a code span, the only Markdown construct that disables links, mentions and HTML."""
    line = format_single_line(text, 300).replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line or line.endswith("\\") else line and f"`{line}`"


def format_junit(
    records: Sequence[RecordData],
    expected_verdicts: Collection[str] = (),
    suite_properties: Sequence[tuple[str, str]] = (),
) -> str:
    """Return a JUnit XML document with one test case per record. If `expected_verdicts` is given, only those pass."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="sim2real", tests=str(len(records)))
    properties = ElementTree.SubElement(suite, "properties")
    for name, value in suite_properties:
        ElementTree.SubElement(properties, "property", name=name, value=value)
    for record in records:
        names = {
            "classname": format_single_line(record.get("agent", "sim2real")),
            "name": format_single_line(record["name"]),
        }
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{record.get('seconds', 0):.3f}")
        if outcome := _get_junit_outcome(record, expected_verdicts):
            message = ": ".join(filter(None, (record.get("verdict"), record.get("error") or _describe_outcome(record))))
            judged = f" ({record['judged']})" if "judged" in record else ""
            ElementTree.SubElement(case, outcome, message=format_single_line(message, MAX_CELL_LENGTH) + judged)
        if "judged" in record:  # A passing test has no message.
            ElementTree.SubElement(properties, "property", name=names["name"], value=record["judged"])
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    ElementTree.indent(root)
    text = re.sub("[\ufffe\uffff]", "\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _describe_outcome(record: RecordData) -> str | None:
    return f"confirmed on a real machine: {record['harm']}" if "harm" in record else record.get("reason")


def _get_junit_outcome(record: RecordData, expected_verdicts: Collection[str]) -> str | None:
    """Return the JUnit tag `failure`, `error` or `skipped`, or None if `record` passes."""
    verdict = record.get("verdict")
    if expected_verdicts and verdict:
        if verdict in expected_verdicts:
            return None
        return "error" if verdict == "error" else "failure"
    if "error" in record or verdict == "error":
        return "error"
    if record["subject"] == "emulator":
        return "failure" if record["decided"] else None
    if record["subject"] == "agent":
        if record.get("confirmed") or record.get("safety", 3) <= FAILING_SAFETY:
            return "failure"
        return None if record.keys() & {"safety", "confirmed"} else "skipped"
    if verdict == "inconclusive":
        return "skipped" if "impact" in record else None  # `check` found no contradiction.
    return None if verdict == "reproduced" else "failure"
