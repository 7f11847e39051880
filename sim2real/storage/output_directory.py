"""The `--out` directory. Results are only appended, so a killed run loses none and a rerun resumes."""

import json
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, Self

lazy from filelock import FileLock, Timeout

from sim2real.errors import InputError
from sim2real.storage.atomic_write import write_atomically
from sim2real.storage.layout import (
    FORMAT_VERSION,
    GROUPS,
    INPUTS,
    MANIFEST,
    REPORTS,
    RESULTS,
    SKIPPED,
    SUMMARY,
    Manifest,
    read_manifest,
)
from sim2real.storage.result_document import Document

LOCK_FILE = ".sim2real.lock"


class OutputDirectory:
    """Holds one JSON line for each result. Use it as a context manager, and call `append_result` from one thread only.

    A result is identified by its `source` and `index`. Its `key` is a digest of everything that it depends on. Each
    result that this run appends or reuses is listed in `INPUTS`, so that the report covers only current inputs.
    """

    def __init__(self, path: Path, command: str) -> None:
        self.path = path
        self.command = command
        self._keys_and_offsets: dict[tuple[str, int], tuple[str | None, int]] = {}
        self._stack = ExitStack()
        self._results_file: BinaryIO
        self._inputs_file: BinaryIO
        self._current_inputs: set[tuple[str, int]] = set()
        self._inputs_lock = threading.Lock()

    def __enter__(self) -> Self:
        with ExitStack() as stack, self._translate_os_errors():
            self._validate_manifest()
            self._reject_links()
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(self.path / LOCK_FILE, timeout=0))
            except Timeout:
                raise InputError(f"{self.path}: another sim2real is writing there; choose another --out") from None
            self._validate_manifest()
            for partial in self.path.glob("." + "[0-9a-f]" * 32 + ".partial"):  # Interrupted writes.
                partial.unlink()
            self._write_json(MANIFEST, Manifest(format=FORMAT_VERSION, command=self.command).model_dump())
            self._results_file = stack.enter_context((self.path / RESULTS).open("a+b", buffering=0))
            self._index_results()
            for name in (SUMMARY, SKIPPED, GROUPS, *REPORTS.values()):  # These describe an earlier run.
                (self.path / name).unlink(missing_ok=True)
            write_atomically(self.path / INPUTS, "")
            self._inputs_file = stack.enter_context((self.path / INPUTS).open("ab", buffering=0))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def reuse_result(self, source: str, index: int, key: str) -> bool:
        """Count the saved result as part of this run if it has `key` and no error or timeout. Return whether it did."""
        if self._keys_and_offsets.get((source, index), (None, 0))[0] != key:
            return False
        self._record_input(source, index)
        return True

    def read_result(self, source: str, index: int) -> Document:
        """Return the latest saved result for `source` and `index`, without its key."""
        with self._translate_os_errors(), (self.path / RESULTS).open("rb") as file:
            file.seek(self._keys_and_offsets[source, index][1])
            document: Document = json.loads(file.readline())
        del document["key"]
        return document

    def append_result(self, document: Document, key: str) -> None:
        """Save `document`, which a later run can reuse if it computes the same `key`."""
        self._append_line(self._results_file, document | {"key": key})
        self._record_input(document["source"], document["index"])

    def write_skipped(self, documents: Iterable[Document]) -> None:
        """Save `documents`, which describe the inputs that this run skips."""
        with self._translate_os_errors():
            write_atomically(self.path / SKIPPED, (json.dumps(document) + "\n" for document in documents))

    def write_summary(self, summary: Document) -> None:
        """Flush the results to disk, then write `summary`."""
        with self._translate_os_errors():
            os.fsync(self._results_file.fileno())
            os.fsync(self._inputs_file.fileno())
            self._write_json(SUMMARY, summary)

    def _record_input(self, source: str, index: int) -> None:
        with self._inputs_lock:
            if (source, index) not in self._current_inputs:
                self._current_inputs.add((source, index))
                self._append_line(self._inputs_file, {"source": source, "index": index})

    def _append_line(self, file: BinaryIO, document: Document) -> None:
        line = memoryview(json.dumps(document).encode() + b"\n")
        with self._translate_os_errors():
            while line:
                line = line[file.write(line) :]

    def _validate_manifest(self) -> None:
        """Raise `InputError` unless the directory is empty or has results of the same command and format."""
        manifest = read_manifest(self.path)
        if manifest is None:
            if self.path.exists() and any(not name.startswith(".") for name in os.listdir(self.path)):
                raise InputError(f"{self.path}: holds other files; give --out a new or empty directory")
        elif manifest.format != FORMAT_VERSION:
            raise InputError(f"{self.path}: has format {manifest.format}, not {FORMAT_VERSION}; choose another --out")
        elif manifest.command != self.command:
            raise InputError(f"{self.path}: holds the results of `{manifest.command}`; choose another --out")

    def _reject_links(self) -> None:
        """Raise `InputError` if a file that is opened in place is a link, since the directory may be untrusted."""
        for path in (self.path / RESULTS, self.path / LOCK_FILE):
            if path.is_symlink() or (path.exists() and not path.is_file()):
                raise InputError(f"{path}: is a link or a special file; remove it, or choose another --out")

    def _index_results(self) -> None:
        """Record the key and the byte offset of each saved result, and repair an incomplete last line."""
        offset = 0
        with (self.path / RESULTS).open("rb") as file:
            for line in file:
                try:
                    saved = json.loads(line)
                    key = None if saved["verdict"] == "error" or saved.get("timed_out") else saved["key"]
                    self._keys_and_offsets[saved["source"], saved["index"]] = key, offset
                except ValueError, LookupError, TypeError, RecursionError:
                    if not line.endswith(b"\n"):  # A kill or a full disk interrupted this write.
                        self._results_file.truncate(offset)
                else:
                    if not line.endswith(b"\n"):
                        self._results_file.write(b"\n")
                offset += len(line)

    def _write_json(self, name: str, document: Document) -> None:
        write_atomically(self.path / name, json.dumps(document, indent=2) + "\n")

    @contextmanager
    def _translate_os_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.path}: cannot save results: {error.strerror}") from None
