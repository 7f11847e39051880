"""Streams a JSON document whose results may not fit in memory."""

import json
import sys
from collections.abc import Iterable, Mapping


class JsonStreamWriter:
    """Writes `{"results": [...], **fields}` to standard output, one result per line, or indented on a terminal."""

    def __init__(self) -> None:
        self._indent = 2 if sys.stdout.isatty() else None
        self._separator = ""
        sys.stdout.write('{"results": [')

    def write_result(self, result: object) -> None:
        sys.stdout.write(f"{self._separator}\n{json.dumps(result, indent=self._indent)}")
        self._separator = ","

    def write_footer(self, fields: Mapping[str, object]) -> None:
        """Close the list of results, and end the document with `fields`."""
        print(f"\n], {json.dumps(fields, indent=self._indent).removeprefix('{')}")


def print_results(results: Iterable[object], fields: Mapping[str, object]) -> None:
    """Print one JSON document with `results` and the top-level `fields`."""
    document = JsonStreamWriter()
    for result in results:
        document.write_result(result)
    document.write_footer(fields)
