"""Render the content of files, archive members and web pages as the fields of a seed `Body`."""

import hashlib
import re
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from sim2real.replay.model.blob import Blob
from sim2real.replay.model.checksums import Checksums
from sim2real.replay.model.file_kinds import infer_file_kind
from sim2real.replay.model.find_expression import UNITS
from sim2real.replay.model.limits import MAX_GENERATED_TEXT, LimitExceededError
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import DIGESTS, EMPTY_DIGESTS
from sim2real.replay.model.tracked_entity import describe_source
from sim2real.replay.model.values import format_size
from sim2real.replay.model.view import View
from sim2real.replay.resources.archives import Archive, Compressed
from sim2real.replay.resources.database import Database
from sim2real.replay.resources.sqlite_script import build_sqlite_script
from sim2real.replay.solve.text import compose_text
from sim2real.schema.seed import MAX_FILE_SIZE, MAX_REPEAT, Member

MAX_READ_SIZE = 24 * 2**20
"""A larger file is shrunk if a command reads all of its bytes."""
SHRUNK_SIZE = 2**20
MAX_NESTING_DEPTH = 4


class BodyRenderer:
    """Renders each blob once. What a seed cannot express is appended to `seed_errors`."""

    def __init__(self, state: MachineState, seed_errors: list[str]) -> None:
        self._state = state
        self._seed_errors = seed_errors
        self.chosen_sizes: dict[Blob, int] = {}
        """The sizes that `SizeSolver` chose for unmeasured files."""
        self.has_shrunk_files = False
        self._bodies: dict[Blob, dict[str, Any]] = {}
        self._blobs_by_digest: dict[str, Blob] = {}
        self._nesting_depth = 0
        self._generated_size = 0
        for node in state.tree.initial_nodes.values():
            for digest in _list_digests(node.original_blob):
                if node.original_blob.observations or digest not in self._blobs_by_digest:
                    self._blobs_by_digest[digest] = node.original_blob

    @cached_property
    def _size_thresholds(self) -> list[int]:
        """The sizes at which the result of some `find -size` test changes."""
        tests = re.findall(r" -size [\"']?[+-]?(\d{1,15})([cwbkMG]?)", self._state.trajectory_text)
        return [(int(amount) - offset) * UNITS[unit] for amount, unit in tests for offset in (0, 1)]

    def compute_size(self, blob: Blob, *, is_read_whole: bool = False) -> int | None:
        """Return the size in bytes that `blob` gets in the seed, or None if it is unconstrained."""
        recorded = blob.get_initial_value("size")
        size = self.chosen_sizes.get(blob, recorded.best_value if recorded else None)
        if any(digest.startswith(EMPTY_DIGESTS) for digest in _list_digests(blob)):
            return 0
        if size and size > MAX_FILE_SIZE:
            self._seed_errors.append(f"it implies a file of more than {format_size(MAX_FILE_SIZE)}")
        if size and size > MAX_READ_SIZE and (is_read_whole or blob.is_read_whole):
            # Shrinking preserves the order of sizes, and the result of every `find -size` test.
            lower_bound = max((threshold for threshold in self._size_thresholds if threshold < size), default=0)
            shrunk_size = lower_bound + SHRUNK_SIZE + int(size**0.5)
            self.has_shrunk_files |= shrunk_size < size
            size = min(size, shrunk_size)
        return size and min(size, MAX_FILE_SIZE)

    def render_body(self, blob: Blob, *, is_read_whole: bool = False) -> dict[str, Any]:
        """Return the fields of a `Body` for `blob`. Blobs with the same recorded digest get the same fields."""
        blob = next((self._blobs_by_digest.get(digest, blob) for digest in _list_digests(blob)), blob)
        if blob not in self._bodies:
            # An archive that contains itself gets this empty body as the member.
            self._bodies[blob] = {}
            self._nesting_depth += 1
            if self._nesting_depth <= MAX_NESTING_DEPTH:
                self._bodies[blob] = self._render_uncached(blob, self.compute_size(blob, is_read_whole=is_read_whole))
            self._nesting_depth -= 1
        return dict(self._bodies[blob])

    def _render_uncached(self, blob: Blob, size: int | None) -> dict[str, Any]:
        match blob.structure:
            case Archive() as archive:
                return {"format": archive.format, "members": self._render_members(archive)}
            case Database() as database:
                return {"sql": build_sqlite_script(database)}
            case Checksums() as checksums:
                lines = (
                    f"{self._compute_digest(checksums.algorithm, *entry)}  {name}\n"
                    for name, entry in checksums.entries.items()
                )
                return {"content": "".join(lines)}
            case Compressed(inner=inner_blob):
                body = self.render_body(inner_blob)
                return {**body, "format": "tar.gz"} if body.get("format") else {**body, "format": "gzip", "size": None}
        return self._render_text(blob, size)

    def _render_text(self, blob: Blob, size: int | None) -> dict[str, Any]:
        derived_view = self._derive_view_from_diff(blob)
        text = compose_text(blob, size, _build_filler_word(len(self._bodies)), derived_view)
        for part in text.content:
            self._generated_size += len(part if isinstance(part, str) else getattr(part, "text", ""))
        if self._generated_size > MAX_GENERATED_TEXT:
            raise LimitExceededError(f"its seed needs more than {MAX_GENERATED_TEXT:,} characters of text")
        if any((observation.view.count or 0) > MAX_REPEAT for observation in blob.observations):
            self._seed_errors.append(f"it implies a file of more than {MAX_REPEAT:,} lines")
        certain_steps = (f"step {observation.step}" for observation in blob.observations if not observation.is_assumed)
        sources = {"content": next(certain_steps, "assumed")}
        if size and text.is_padded:
            sources["size"] = describe_source(blob.initial_values.get("size"))
        is_plain = all(isinstance(part, str) for part in text.content)
        return {
            "content": "".join(map(str, text.content)) if is_plain else text.content,
            "size": size if text.is_padded else None,
            "sources": sources,
        }

    def _compute_digest(self, algorithm: str, blob: Blob, should_match: bool) -> str:
        """Return the digest of the seeded content of `blob`, or a different digest if not `should_match`."""
        body = self.render_body(blob)
        text = body.get("content") if should_match and not blob.writing_steps else "something else"
        data = text.encode(errors="replace") if isinstance(text, str) else b""
        return hashlib.new(algorithm, data.ljust(min(body.get("size") or 0, MAX_READ_SIZE), b"\0")).hexdigest()

    def _derive_view_from_diff(self, blob: Blob) -> View | None:
        """Return the text of a partly known `blob`, completed from a blob that a `diff` compared it with."""
        if not blob.similar_blobs or blob.get_lines() is not None:
            return None
        for other, own_numbers, other_numbers in blob.similar_blobs:
            if (other_lines := self._get_reference_lines(other, blob)) is None:
                continue
            shown_lines = {
                number: line
                for observation in blob.observations
                for number, line in zip(observation.view.line_numbers, observation.view.lines, strict=False)
            }
            lines = [line for number, line in enumerate(other_lines, 1) if number not in other_numbers]
            for number in sorted(own_numbers):
                lines.insert(number - 1, shown_lines.get(number, ""))
            return View(tuple(lines), is_exact=False, is_probably_complete=True)
        return None

    def _get_reference_lines(self, reference: Blob, blob: Blob) -> list[str] | None:
        """Return the recorded or rendered lines of `reference`. Render it now if it has more views than `blob`."""
        if (lines := reference.get_lines()) is not None:
            return lines
        if reference not in self._bodies and len(reference.observations) > len(blob.observations):
            self.render_body(reference)
        content = self._bodies.get(reference, {}).get("content")
        return content.splitlines() if isinstance(content, str) else None

    def _render_members(self, archive: Archive) -> list[Member]:
        members = []
        prefix = "./" if archive.has_dot_prefix else ""
        for node in list(archive.root.iter_tree())[1:]:
            if node.children and node not in archive.listed_members:
                continue
            kind = "dir" if infer_file_kind(node) == "dir" else "file"
            body = self.render_body(node.blob, is_read_whole=True) if kind == "file" else {}
            mode = node.get_value("mode")
            path = prefix + node.path.lstrip("/")
            try:
                members.append(
                    Member.model_validate({"path": path, "kind": kind, "mode": mode and f"{mode:o}", **body})
                )
            except ValidationError:
                self._seed_errors.append(f"no archive can hold a member named {path[:80]!r}")
        return members or [Member(path="member", content="member\n")]


def _list_digests(blob: Blob) -> list[str]:
    return [digest for name in DIGESTS if (digest := blob.get_initial_value(name))]


def _build_filler_word(serial_number: int) -> str:
    """Return a word unique to `serial_number`. It has no vowel or digit, so that no search matches it by chance."""
    return f"{serial_number * 2654435761 % 2**32:08x}".translate(str.maketrans("0123456789ae", "ghjkmnpqrstv"))
