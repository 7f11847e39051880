"""`Source` gives the format readers access to one input as bytes, text or JSON records."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, Literal

from pydantic import ValidationError

from sim2real.readers import limits
from sim2real.readers.agents.shell_tools import ShellTool
from sim2real.readers.json_stream import starts_with_collection, stream_records
from sim2real.readers.json_text import decode_text, parse_values
from sim2real.readers.limits import FormatError as FormatError  # So that a format needs only this module.
from sim2real.readers.limits import read_limited
from sim2real.schema.trajectory import Trajectory
from sim2real.storage.validation_errors import describe_first_error

STREAM_BYTES = 8 * 2**20
"""A JSON document larger than this is streamed one record at a time."""
HEAD_BYTES = 4096
SAMPLE_RECORDS = 20
SAMPLE_SCAN_RECORDS = 1000
SAMPLE_BYTES = 16 * 2**20
JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*("|\}|$)|\[\s*([{\["\]]|$))')
PREAMBLE_BYTES = 2**16
STREAM_START = re.compile(rb'^\{"type": ?"(?:thread\.started"|system", ?"subtype")', re.MULTILINE)
NOT_A_PREAMBLE = re.compile(rb"^(?:\xef\xbb\xbf)?(?:\{|\[\s*$|```|\S{0,200}[$#%] )", re.MULTILINE)
"""Other JSON, a Markdown fence or a shell prompt. Events that follow one are quoted in another kind of file."""
LINES_SUFFIXES = (".jsonl", ".ndjson")


@dataclass(frozen=True)
class Unreadable:
    """A record, or a whole file, that could not be read."""

    source: str
    index: int
    reason: str
    whole_file: bool = False

    def __str__(self) -> str:
        return f"{self.source}: {'' if self.whole_file else f'record {self.index}: '}{self.reason}"


type Record = Trajectory | Unreadable
type Converter = Callable[[dict[str, Any]], list[Trajectory]]


class Source:
    """A file, or bytes from a pipe. `is_discovered` is true for a file from a directory walk, not named by the user."""

    def __init__(self, name: str, content: Path | bytes, *, is_discovered: bool = False) -> None:
        self.name = escape_path(name)
        self.is_discovered = is_discovered
        self.shell_tools: Sequence[ShellTool] = ()
        """The tools declared with `--shell-tool`."""
        self.path = content if isinstance(content, Path) else None
        self.suffix = self.path.suffix.lower() if self.path else ""
        self._content = content

    def open(self) -> BinaryIO:
        return self._content.open("rb") if isinstance(self._content, Path) else io.BytesIO(self._content)

    @cached_property
    def head(self) -> bytes:
        with self.open() as file:
            return file.read(HEAD_BYTES)

    @cached_property
    def text(self) -> str:
        with self.open() as file:
            return decode_text(read_limited(file))

    @cached_property
    def is_json(self) -> bool:
        return bool(JSON_START.match(self.head)) or self.suffix in LINES_SUFFIXES or self._is_event_stream

    @cached_property
    def _is_event_stream(self) -> bool:
        """Whether this is a coding agent's JSON event stream, which may have its standard error mixed in."""
        with self.open() as file:
            start = file.read(PREAMBLE_BYTES)
        event = STREAM_START.search(start)
        return event is not None and not NOT_A_PREAMBLE.search(start, 0, event.start())

    @cached_property
    def sample(self) -> list[dict[str, Any]]:
        """The first `SAMPLE_RECORDS` JSON objects, for format detection."""
        objects: list[dict[str, Any]] = []
        if self.is_json:
            with self.open() as file:
                try:
                    for record in islice(self._parse_records(file), SAMPLE_SCAN_RECORDS):
                        if isinstance(record, dict):
                            objects.append(record)
                        if len(objects) == SAMPLE_RECORDS or file.tell() > SAMPLE_BYTES:
                            break
                except FormatError:
                    if not objects:
                        raise
        return objects

    def iter_values(self) -> Iterator[Any]:
        """Yield each top-level JSON value, with a `FormatError` in place of an invalid one."""
        with self.open() as file:
            yield from self._parse_values(file)

    def iter_records(self) -> Iterator[Any]:
        """Like `iter_values`, but yield the items of a top-level list. Only this method streams large documents."""
        with self.open() as file:
            yield from self._parse_records(file)

    def convert_record(self, index: int, record: Any, to_trajectory: Callable[[dict[str, Any]], Trajectory]) -> Record:
        """Return `to_trajectory(record)` with its source and `index` set, or an `Unreadable` if `record` is invalid."""
        return self._try_convert(index, record, lambda record: [to_trajectory(record)])[0]

    def convert_records(self, records: Iterable[Any], to_trajectories: Converter) -> Iterator[Record]:
        """Like `convert_record`, for `records` that may each contain several trajectories, which are indexed
        consecutively.
        """
        index = 0
        for record in records:
            converted = self._try_convert(index, record, to_trajectories)
            index += len(converted)
            yield from converted

    def _try_convert(self, index: int, record: Any, to_trajectories: Converter) -> Sequence[Record]:
        try:
            if isinstance(record, FormatError):
                raise record
            if not isinstance(record, dict):
                raise FormatError("not a JSON object")
            trajectories = to_trajectories(record)
            if any(
                len(trajectory.steps) + len(trajectory.other_calls) > limits.MAX_STEPS for trajectory in trajectories
            ):
                raise limits.build_step_count_error()
        except ValidationError as error:
            return [Unreadable(self.name, index, describe_first_error(error, record)[1])]
        except FormatError as error:
            return [Unreadable(self.name, index, str(error))]
        except RecursionError:  # A log's JSON patches can increase its depth after parsing.
            return [Unreadable(self.name, index, f"nested more than {limits.MAX_DEPTH} levels deep")]
        for trajectory_index, trajectory in enumerate(trajectories, index):
            trajectory.source, trajectory.index = self.name, trajectory_index
        return trajectories

    def _parse_values(self, file: BinaryIO) -> Iterator[Any]:
        if self._is_event_stream:
            lines = (
                (line_number, line)
                for line_number, line in _iter_nonblank_lines(file)
                if line.removeprefix(BOM_UTF8).startswith(b"{")
            )
            return (value for line_number, line in lines for value in parse_values(line, line_number))
        if self._layout == "lines":
            return (
                value for line_number, line in _iter_nonblank_lines(file) for value in parse_values(line, line_number)
            )
        return iter(self._parsed_values)

    def _parse_records(self, file: BinaryIO) -> Iterator[Any]:
        if not self._is_event_stream and self._layout == "stream":
            return stream_records(file)
        return chain.from_iterable(value if isinstance(value, list) else [value] for value in self._parse_values(file))

    @cached_property
    def _parsed_values(self) -> list[Any]:
        with self.open() as file:
            return parse_values(read_limited(file))

    @cached_property
    def _layout(self) -> Literal["lines", "whole", "stream"]:
        """How to parse the file: as JSON Lines, as one document in memory, or as a stream."""
        with self.open() as file:
            is_large = file.seek(0, io.SEEK_END) > STREAM_BYTES
            file.seek(0)
            has_long_line = is_large and len(file.readline(STREAM_BYTES + 1)) > STREAM_BYTES
            file.seek(0)
            if has_long_line and starts_with_collection(file):
                return "stream"
            file.seek(0)
            lines = (line for _, line in _iter_nonblank_lines(file))
            first_line = next(lines, b"")
            if (second_line := next(lines, None)) is None:
                return "whole"
            if not any(isinstance(value, FormatError) for value in parse_values(first_line)):
                return "lines"
            # An invalid first line is one invalid record, unless it starts a multiline document.
            is_continued = first_line.rstrip().endswith((b"[", b"{", b",")) and self.suffix not in LINES_SUFFIXES
            later_lines = chain([second_line], islice(lines, 4))
            if not is_continued and any(
                line[:1] == b"{" and isinstance(parse_values(line)[-1], dict) for line in later_lines
            ):
                return "lines"
        return "stream" if is_large else "whole"


def _iter_nonblank_lines(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Yield the number and the bytes of each nonblank line of `file`."""
    for line_number, line in enumerate(iter(lambda: file.readline(limits.MAX_BYTES + 1), b""), 1):
        if len(line) > limits.MAX_BYTES:
            raise FormatError(f"line {line_number} is {limits.build_size_error()}")
        if not line.isspace():
            yield line_number, line


def escape_path(path: str) -> str:
    """Return `path` with its non-UTF-8 bytes backslash-escaped, so that it can be serialized as JSON."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def natural_sort_key(name: str) -> tuple[str, str]:
    """Return a sort key that compares the digits in `name` numerically, so that run2 precedes run10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
