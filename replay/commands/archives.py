"""`tar`, `zip` and `unzip`. An archive's members form a separate file tree, attached to its blob."""

import posixpath
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.model import modes, tables
from sim2real.replay.model.facts import CallbackFact, ComparisonOnlyRow, Fact, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.selection import split_path, to_absolute_path
from sim2real.replay.model.values import parse_size_interval
from sim2real.replay.model.view import View
from sim2real.replay.model.written_blob import WrittenBlob
from sim2real.replay.resources.archives import Archive
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.patterns import glob_matches, is_glob
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

TAR_LONG_ROW = lazy_pattern(rf"({modes.MODE_STRING}) +(\S+)/(\S+) +(\d{{1,15}}) \S+ \S+ (.+)")
ZIP_LISTING_ROW = lazy_pattern(r"\s*(\d{1,15})\s+\d\S*[-/]\S+ \d\S+\s+(.+)")
ZIP_PROGRESS_ROW = lazy_pattern(r"\s*(?:adding|updating|inflating|extracting|creating): (.+?)(?: \(\w+ \d+%\))?\s*")
ZIP_HEADER_OR_FOOTER = lazy_pattern(r"Archive: |\s*Length\s|-{5}|\s*\d+\s+\d+ files?$")
Members = dict[str, dict[str, Any]]


def _normalize_member_name(name: str) -> str:
    """Return `name` without `.` components. `..` is kept, since archivers do not extract such a member."""
    return "/".join(part for part in split_path(name) if part != ".") or "."


class Archiver(Command):
    """Base class of the commands that create, list or extract an archive."""

    family = "archives"
    comparison_mode = ComparisonMode.ROWS
    mode: str
    """`create`, `extract` or `list`."""
    archive_path: str | None
    directory: str
    format: str
    exclude_patterns: Sequence[str]
    prints_member: bool
    """It extracts to standard output."""

    def parse_members(self, view: View) -> Members:
        """Return the attributes of each member that `view` lists, by name."""
        raise NotImplementedError

    def _open_archive(self, state: MachineState) -> Archive | None:
        """Return the model of the input archive, if any, and record that its file exists and is readable."""
        if self.archive_path:
            node = state.tree.record_exists(self.archive_path, follow=True)
            node.assume_attribute("kind", "file")
            state.tree.record_access(node, self.call.user, "r")
            blob = node.blob
        elif self.call.stdin:
            blob = self.call.stdin.build_output_blob(state)
        else:
            return None
        return Archive.attach_to(blob, state.tree, self.format) if blob else None

    def _record_member_content(self, view: View, state: MachineState) -> None:
        """Record `view` as the content of the member that the one operand names."""
        if archive := self._open_archive(state):
            archive.record_members({self.path_operands[0]: {"kind": "file"}}, is_complete=False)
            with state.context.record_as_assumed(archive.has_duplicate_members):
                archive.get_member(self.path_operands[0]).blob.observe_view(view)

    def parse_output(self, view: View) -> list[Fact]:
        if self.prints_member:
            names_one_member = len(self.path_operands) == 1 and not is_glob(self.path_operands[0])
            return [CallbackFact(partial(self._record_member_content, view))] if names_one_member else []
        members = self.parse_members(view)
        rows: list[Fact] = [ComparisonOnlyRow(tables.ARCHIVE_MEMBERS, _normalize_member_name(name)) for name in members]
        if self.mode == "create":
            has_absolute_operand = self.name == "zip" and any(word.startswith("/") for word in self.path_operands)
            paths = {
                to_absolute_path(name, "/" if has_absolute_operand else self.directory): row
                for name, row in members.items()
            }
            return rows + [
                build_file_row(path, self.find_covering_selection(path), **row) for path, row in paths.items()
            ]

        return [*rows, CallbackFact(partial(self._record_listing, view, members))]

    def _record_listing(self, view: View, members: Members, state: MachineState) -> None:
        """Record `members`, which `view` lists, in the input archive."""
        if not (archive := self._open_archive(state)):
            return
        archive.has_duplicate_members |= self.name == "tar" and len(members) < len(view.lines)
        if self.name == "unzip" and self.mode == "extract":
            members = {self.resolve_path(name).removeprefix(f"{self.directory}/"): row for name, row in members.items()}
        is_complete = view.is_complete and not view.filter_patterns and not self.path_operands and bool(members)
        archive.record_members(members, is_complete=is_complete)
        archive.assume_member_count(view.count or 0)
        if any(".." in split_path(name) for name in members):
            state.seed_errors.append("it implies an archive member with `..` in its name")

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if self.mode == "create":
            self._create_archive(state, outcome)
        elif outcome.has_succeeded and (archive := self._open_archive(state)) and self.may_write:
            target = state.tree.get_node(self.directory, follow=True)
            target = (
                self.get_writer(state).create_node(target, "dir")
                if self.name == "unzip"
                else state.tree.record_exists(self.directory, follow=True)
            )
            target.observe_attribute("kind", "dir")
            if self.options.has_any("j n k transform keep-old-files skip-old-files wildcards"):
                target.invalidation_index = state.context.next_event_index()
            else:
                archive.extract_members(
                    self.get_writer(state), target, self.path_operands, self.options.get_number("strip-components") or 0
                )

    def _create_archive(self, state: MachineState, outcome: Outcome) -> None:
        """Pack the operands into a new archive and write it to `archive_path`."""
        writer = self.get_writer(state)
        archive = Archive.attach_to(
            WrittenBlob(state.context, self.archive_path or "the archive", None), state.tree, self.format
        )
        for word in self.path_operands:
            operand = word if self.directory == self.call.cwd else Word(to_absolute_path(word, self.directory))
            for selection in self.select_paths(operand):
                if outcome.has_error_for(selection.root, self.directory):
                    continue
                for node, _ in writer.resolve_operands(selection):
                    if not node.get_value("kind") and "." not in node.name[1:]:
                        node.assume_attribute("kind", "dir")
                    name = node.path if word.startswith("/") else posixpath.relpath(node.path, self.directory)
                    archive.add_member(
                        node,
                        name,
                        lambda name: (
                            not any(
                                glob_matches(posixpath.basename(pattern.rstrip("/*")) or pattern, name)
                                for pattern in self.exclude_patterns
                            )
                        ),
                    )
                    if self.options.has_any("remove-files m") and outcome.has_succeeded:
                        writer.delete_node(node)
        if (
            (self.options.has_any("T transform j r u") and self.name == "tar")
            or not self.has_resolvable_operands
            or self.exclude_patterns
        ):
            archive.root.invalidation_index = state.context.next_event_index()
        if self.archive_path and not outcome.has_error_for(self.archive_path, self.call.cwd):
            writer.write_content(state.tree.get_node(self.archive_path, follow=True), archive.blob)


class Tar(Archiver):
    names = "tar"
    options_with_values = "f C T X file directory exclude strip-components transform"

    def parse_options(self) -> None:
        words = list(self.call.words[1:])
        if words and not words[0].startswith("-"):
            words[0] = Word("-" + words[0].replace("f", "") + ("f" if "f" in words[0] else ""))
        options = self.options = Options(words, self.options_with_values)
        if options.has_any("x extract"):
            self.mode = "extract"
        elif options.has_any("t list"):
            self.mode = "list"
        else:
            self.mode = "create"
        name = options.get_value("f file")
        self.archive_path = self.resolve_path(name) if name and name != "-" and UNKNOWN_MARKER not in name else None
        self.directory = self.resolve_path(options.get_value("C directory") or ".")
        self.path_operands, self.exclude_patterns = options.operands, options.get_values("exclude")
        suffix = re.search(r"\.t(?:ar\.)?(gz|bz2|xz)$", name or "")
        if options.has_any("z gzip"):
            compression = "gz"
        elif options.has_any("j"):
            compression = "bz2"
        elif options.has_any("J"):
            compression = "xz"
        elif suffix:
            compression = suffix[1]
        else:
            compression = ""
        self.format = f"tar.{compression}" if compression else "tar"
        self.prints_member = options.has_any("O to-stdout")
        self.may_write = self.mode != "list" and not self.prints_member
        self.is_silent = self.may_write and not options.has_any("v verbose")
        if self.prints_member:
            self.comparison_mode = ComparisonMode.TEXT
        elif self.is_silent:
            self.comparison_mode = ComparisonMode.PROGRESS
        else:
            self.comparison_mode = ComparisonMode.ROWS
        self.prints_free_text = self.prints_member

    @property
    def is_supported(self) -> bool:
        return len(self.options.get_values("C directory")) < 2 and not self.options.has_any("A concatenate delete")

    def score_line(self, line: str) -> float:
        if self.prints_member:
            return scores.FILE_TEXT
        if TAR_LONG_ROW.fullmatch(line):
            return scores.RECOGNIZED
        if self.is_silent or ": " in line:
            return scores.NO_MATCH
        return scores.PROBABLE if "/" in line else scores.POSSIBLE

    def parse_members(self, view: View) -> Members:
        members: Members = {}
        for line in filter(self.score_line, view.lines):
            match = TAR_LONG_ROW.fullmatch(line)
            name = match[5].partition(" -> ")[0] if match else line.strip()
            row = members[name] = {"kind": "dir" if name.endswith("/") else "file"}
            if match:
                row.update(
                    mode=modes.parse_mode_string(match[1]),
                    owner=match[2],
                    group=match[3],
                    size=parse_size_interval(match[4]) if row["kind"] == "file" else None,
                )
        return {name: row for name, row in members.items() if name}


class Zip(Archiver):
    names = "zip unzip"
    options_with_values = "d P"
    error_pattern = r"\s*zip (warning|error|I/O error): "

    def parse_options(self) -> None:
        words: list[str] = list(self.call.words[1:])
        exclude_index = words.index("-x") if "-x" in words else len(words)
        self.options = Options(words[:exclude_index], self.options_with_values)
        self.exclude_patterns = words[exclude_index + 1 :]
        name, *self.path_operands = self.options.operands or [Word()]
        self.archive_path = (
            self.resolve_path(name if "." in name else f"{name}.zip") if name and UNKNOWN_MARKER not in name else None
        )
        if self.name == "zip":
            self.mode = "create"
        elif self.options.has_any("l t v Z"):
            self.mode = "list"
        else:
            self.mode = "extract"
        self.directory, self.format = self.resolve_path(self.options.get_value("d") or "."), "zip"
        self.prints_free_text = self.prints_member = self.mode == "extract" and self.options.has_any("p")
        self.may_write = self.mode != "list" and not self.prints_member
        self.is_silent = self.options.has_any("q") and not self.prints_member
        if self.prints_member:
            self.comparison_mode = ComparisonMode.TEXT

    @property
    def is_supported(self) -> bool:
        return not (self.name == "zip" and self.options.has_any("d j delete junk-paths"))

    def score_line(self, line: str) -> float:
        if self.prints_member:
            return scores.FILE_TEXT
        if self.options.has_any("Z"):
            return scores.SUGGESTIVE
        return (
            scores.RECOGNIZED
            if ZIP_LISTING_ROW.fullmatch(line) or ZIP_PROGRESS_ROW.fullmatch(line) or ZIP_HEADER_OR_FOOTER.match(line)
            else scores.NO_MATCH
        )

    def parse_members(self, view: View) -> Members:
        members: Members = {}
        for line in view.lines:
            listing_match, progress_match = ZIP_LISTING_ROW.fullmatch(line), ZIP_PROGRESS_ROW.fullmatch(line)
            if listing_match:
                name = listing_match[2]
            elif progress_match:
                name = progress_match[1]
            elif self.options.has_any("1 #"):
                name = line
            else:
                name = ""
            if name:
                members[name] = (
                    {"kind": "dir"}
                    if name.endswith("/")
                    else {"kind": "file", "size": listing_match and parse_size_interval(listing_match[1])}
                )
        return members
