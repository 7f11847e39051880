"""Reads text: a terminal session, a captured pane, a coding agent's screen, or a bug report that quotes one."""

from sim2real.readers.reports.report import parse_report
from sim2real.readers.reports.screens import find_cells
from sim2real.readers.source import Record, Source
from sim2real.readers.terminal.pane import is_pane, split_pane
from sim2real.readers.terminal.screen import render_lines
from sim2real.readers.terminal.session import split_session
from sim2real.readers.terminal.steps import build_trajectories

ORDER = 100
TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".markdown", ".log", ".out", ".session", ".console", ".typescript")
DETECTION_BYTES = 2**18


def matches_source(source: Source) -> bool:
    if source.is_json or source.head.startswith(b"#!"):
        return False
    with source.open() as file:
        lines = render_lines(file.read(DETECTION_BYTES).decode("utf-8-sig", errors="replace"))
    entries = split_session(lines)
    if source.is_discovered and not _is_text(source):
        # A source file or a binary matches only if it starts with a distinctive prompt.
        return (
            bool(entries)
            and entries[0].prompt.is_distinctive
            and entries[0].prompt.command.encode() in source.head[:400]
        )
    if source.is_discovered:
        return bool(entries or find_cells(lines))
    return bool(entries or parse_report(lines, parse_prose=_should_parse_prose(source)))


def read_records(source: Source) -> list[Record]:
    lines = render_lines(source.text)
    if is_pane(lines):
        trajectories = build_trajectories(split_pane(lines))
    else:
        trajectories = parse_report(lines, parse_prose=_should_parse_prose(source))
    return [
        trajectory.model_copy(update={"source": source.name, "index": index})
        for index, trajectory in enumerate(trajectories)
    ]


def _is_text(source: Source) -> bool:
    return source.suffix in TEXT_SUFFIXES and b"\0\0" not in source.head


def _should_parse_prose(source: Source) -> bool:
    """Return whether to extract commands from prose. A discovered file may be documentation, so it is excluded."""
    return not source.is_discovered and _is_text(source)
