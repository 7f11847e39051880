"""Commands that create or resize files: `mkdir`, `touch`, `truncate`, `tee`, `dd` and `fallocate`."""

import contextlib
import re
from datetime import datetime

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.commands.filter import Filter
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.values import Interval
from sim2real.replay.model.written_blob import WrittenBlob
from sim2real.replay.shell.timestamps import parse_absolute_time
from sim2real.replay.shell.words import Word

BYTE_COUNT = re.compile(r"(\d{1,15})(?:([KkMGT])(iB|B)?)?")


def _parse_byte_count(text: str | None) -> int | None:
    """Parse a size as coreutils does (`1K` is 1024 and `1KB` is 1000). Return None if `text` is not one."""
    if not (match := BYTE_COUNT.fullmatch(text or "")):
        return None
    power = " KMGT".index((match[2] or " ").upper())
    return int(int(match[1]) * (1000 if match[3] == "B" else 1024) ** power)


def _parse_touch_timestamp(stamp: str) -> datetime | None:
    """Return the time that `touch -t` means by `stamp`, if it has a four-digit year."""
    if re.fullmatch(r"\d{12}(\.\d\d)?", stamp):
        with contextlib.suppress(ValueError):
            return datetime.strptime(stamp[:12], "%Y%m%d%H%M")
    return None


def _build_sized_blob(state: MachineState, node: Node, size: Interval | None) -> WrittenBlob:
    """Return new content for `node` of which only `size` is known."""
    blob = WrittenBlob(state.context, node.path, [] if size == Interval.from_value(0) else None)
    if size:
        blob.write_attribute("size", size)
    return blob


class CreatingCommand(Command):
    """Base class of the commands that create or modify each of their operands."""

    family = "writing"
    comparison_mode = ComparisonMode.PROGRESS
    has_standard_options = True
    may_write, is_silent = True, True

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if not self.has_resolvable_operands:
            state.invalidate_state()
        for selection in self.selections:
            if outcome.has_error_for(selection.root, self.call.cwd) or not (outcome.has_succeeded or outcome.errors):
                continue
            if selection.literal_path:
                self.apply_to_node(state, state.tree.get_node(selection.root, follow=True))
            else:
                self.get_writer(state).apply_to_selection(selection, lambda node: self.apply_to_node(state, node))

    def apply_to_node(self, state: MachineState, node: Node) -> None:
        """Apply the command's effect to the operand `node`."""
        raise NotImplementedError


class Mkdir(CreatingCommand):
    names = "mkdir"
    options_with_values = "m mode"

    def apply_to_node(self, state: MachineState, node: Node) -> None:
        writer = self.get_writer(state)
        if self.options.has_any("p parents"):
            node = writer.make_parents(node)
        else:
            state.tree.record_absent(node)
        writer.create_node(node, "dir").observe_attribute("kind", "dir")


class Touch(CreatingCommand):
    names = "touch"
    options_with_values = "d t r date reference"
    unsupported_options = "c no-create"

    def apply_to_node(self, state: MachineState, node: Node) -> None:
        if node.is_present:
            state.tree.record_access(node, self.call.user, "w")
        node = self.get_writer(state).create_node(node, "file")
        time = parse_absolute_time(self.options.get_value("d date") or "") or _parse_touch_timestamp(
            self.options.get_value("t") or ""
        )
        if self.options.has_only("m d t date") and (time or not self.options.has_any("d t date")):
            self.get_writer(state).set_modification_time(node, time)
        else:
            node.write_attribute("mtime")
            node.write_attribute("age")


class Truncate(CreatingCommand):
    names = "truncate fallocate"
    options_with_values = "s l size length"

    def apply_to_node(self, state: MachineState, node: Node) -> None:
        truncates_to_zero = self.options.get_value("s size") == "0"
        if truncates_to_zero and not node.get_attribute("exists") and not state.tree.is_absent(node):
            # Truncating to zero suggests that the file exists.
            with state.context.record_as_assumed():
                state.tree.record_node_exists(node)
        byte_count = (
            _parse_byte_count(self.options.get_value("s l size length"))
            if self.options.has_only("s l size length")
            else None
        )
        # fallocate never shrinks a file.
        is_exact = self.name == "truncate" or state.tree.is_absent(node)
        if byte_count is None:
            size = None
        elif is_exact:
            size = Interval.from_value(byte_count)
        else:
            size = Interval(byte_count, likely_value=byte_count)
        self.get_writer(state).redirect_output(node, _build_sized_blob(state, node, size), append=False)


class Dd(CreatingCommand):
    names = "dd"
    progress_pattern = r"\d+ bytes .*copied"

    def parse_options(self) -> None:
        self.path_operands = [Word(word[3:]) for word in self.operands if word.startswith("of=")]
        self.is_silent = False

    def score_line(self, line: str) -> float:
        return scores.RECOGNIZED if re.search(r"records (in|out)|copied", line) else scores.NO_MATCH

    def apply_to_node(self, state: MachineState, node: Node) -> None:
        for source in (word[3:] for word in self.operands if word.startswith("if=") and "/dev/" not in word):
            state.tree.record_exists(self.resolve_path(source)).blob.is_read_whole = True
        self.get_writer(state).write_content(node, _build_sized_blob(state, node, self._compute_output_size()))

    def _compute_output_size(self) -> Interval | None:
        """Return the number of bytes written, or None unless the input is `/dev/zero`."""
        arguments = dict(word.partition("=")[::2] for word in self.operands)
        block_size, count = _parse_byte_count(arguments.get("bs", "512")), _parse_byte_count(arguments.get("count"))
        is_zero_fill = arguments.keys() <= {"if", "of", "bs", "count", "status"} and arguments.get("if") == "/dev/zero"
        return Interval.from_value(block_size * count) if is_zero_fill and block_size and count is not None else None


class Tee(Filter):
    names = "tee"
    family = "writing"
    is_transparent = True
    may_write = True

    def parse_options(self) -> None:
        self.targets, self.path_operands = self.operands, []

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        for word in self.targets:
            if not self.select_paths(word):
                state.invalidate_state()
            for selection in self.select_paths(word):
                if not outcome.has_error_for(selection.root, self.call.cwd):
                    blob = (
                        self.call.stdin.build_output_blob(state)
                        if self.call.stdin
                        else WrittenBlob(state.context, word, [])
                    )
                    node = state.tree.get_node(selection.root, follow=True)
                    self.get_writer(state).redirect_output(node, blob, append=self.options.has_any("a append"))
