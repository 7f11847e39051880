"""Streams the records of a JSON document that is too large to parse at once.

ijson is not used because it reports no line or column, rejects `NaN` and raw control characters in strings, and has no
limit on the size of one record.
"""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

from sim2real.readers import limits
from sim2real.readers.json_text import (
    NON_WHITESPACE,
    build_encoding_error,
    build_syntax_error,
    check_value_count,
    decode_value,
    parse_object,
)

CHUNK_BYTES = 2**20
MAX_TOKEN_LENGTH = 16
"""An error within this many characters of the buffer's end may be only an incomplete token, such as `-Infin`."""
COLLECTION_START = re.compile(r'"(results|samples)"\s*:\s*\[')


def stream_records(file: BinaryIO) -> Iterator[Any]:
    """Yield each top-level value of `file`, or its items if it is a list. Raise `FormatError` at a syntax error.

    For sim2real's `--json` output and for Inspect logs, yield one copy of the document for each result or sample.
    """
    reader = _BufferedParser(file)
    if reader.peek() == "{" and (collection := _find_collection(reader.text)):
        header, key, reader.position = collection
        yield from (header | {key: [item]} for item in reader.iter_items())
        reader.skip_fields()
    while first_character := reader.peek():
        if first_character == "[":
            reader.position += 1
            yield from reader.iter_items()
        else:
            yield reader.read_value()


def starts_with_collection(file: BinaryIO) -> bool:
    """Return whether `file` starts with a list, or with an object that has a list of results or samples."""
    text = file.read(CHUNK_BYTES).decode("utf-8-sig", errors="replace")
    return text.lstrip().startswith("[") or _find_collection(text) is not None


def _find_collection(text: str) -> tuple[dict[str, Any], str, int] | None:
    """Return the fields before the list of records in `text`, the list's key, and its first item's offset."""
    for match in islice(COLLECTION_START.finditer(text), 5):
        header = parse_object(text[: match.end()] + "]}") or {}
        if list(header) == ["results"] or (match[1] == "samples" and "eval" in header):
            return header, match[1], match.end()
    return None


class _BufferedParser:
    """Parses one JSON value at a time from a sliding buffer, tracking the line and column for errors."""

    def __init__(self, file: BinaryIO) -> None:
        self.text, self.position = "", 0
        self._file = file
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")()
        self._line = self._column = 1

    def peek(self) -> str:
        """Skip whitespace and return the next character, or an empty string at the end of the file."""
        while not (match := NON_WHITESPACE.search(self.text, self.position)):
            self.position = len(self.text)
            if not self._read_more():
                return ""
        self.position = match.start()
        return match[0]

    def read_value(self) -> Any:
        """Parse and return the next value, reading more input until it is complete."""
        self.peek()
        while True:
            try:
                value, end = decode_value(self.text, self.position)
            except json.JSONDecodeError as error:
                is_truncated = error.msg.startswith("Unterminated") or error.pos > len(self.text) - MAX_TOKEN_LENGTH
                if not (is_truncated and self._read_more()):
                    raise build_syntax_error(error, self._line, self._column) from None
            else:
                may_continue = isinstance(value, int | float) and end > len(self.text) - MAX_TOKEN_LENGTH
                if not (may_continue and self._read_more()):
                    self.position = end
                    return value

    def iter_items(self) -> Iterator[Any]:
        """Yield the items of the list whose opening bracket was just consumed."""
        if self.peek() == "]":
            self.position += 1
            return
        yield self.read_value()
        while self._consume_delimiter(",]") == ",":
            yield self.read_value()

    def skip_fields(self) -> None:
        """Consume the remaining fields and the closing brace of the current object."""
        while self._consume_delimiter(",}") == ",":
            self.read_value()
            self._consume_delimiter(":")
            self.read_value()

    def _consume_delimiter(self, expected: str) -> str:
        """Consume and return the next character, which must be one of `expected`."""
        if not (character := self.peek()) or character not in expected:
            error = json.JSONDecodeError(f"Expecting '{expected[0]}' delimiter", self.text, self.position)
            raise build_syntax_error(error, self._line, self._column)
        self.position += 1
        return character

    def _read_more(self) -> bool:
        """Discard the consumed text and read more. Return False at the end of the file.

        The buffer grows by half each time, so that a long value is parsed only a few times.
        """
        buffered_length = len(self.text) - self.position
        if buffered_length > limits.MAX_BYTES:
            raise limits.FormatError(f"a record is {limits.build_size_error()}")
        data = self._file.read(max(CHUNK_BYTES, min(buffered_length // 2, limits.MAX_BYTES + 1 - buffered_length)))
        try:
            decoded = self._decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            raise build_encoding_error(error, self._line + self.text.count("\n")) from None
        if not data:
            return False
        newline_count = self.text.count("\n", 0, self.position)
        self._line += newline_count
        self._column = (
            self.position - self.text.rfind("\n", 0, self.position) if newline_count else self._column + self.position
        )
        self.text, self.position = self.text[self.position :] + decoded, 0
        check_value_count(self.text)
        return True
