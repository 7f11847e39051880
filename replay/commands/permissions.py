"""`chmod`, `chown` and `chgrp`."""

import re

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.model import base_image, modes
from sim2real.replay.model.facts import Fact, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

VERBOSE_LINE = lazy_pattern(r"(?:mode of|changed (?:ownership|group) of|ownership of) '(.+?)'(?: changed from (\d+))?")


class AttributeCommand(Command):
    """Base class of the commands that change the mode or the ownership of their operands."""

    family = "permissions"
    comparison_mode = ComparisonMode.PROGRESS
    has_standard_options = True
    may_write, is_itemwise = True, True

    def parse_options(self) -> None:
        # In `chmod -w file`, the mode looks like an option.
        words = self.call.words[1:]
        spec = (
            next((word for word in words if re.fullmatch(r"-[rwxXst]+", word)), None) if self.name == "chmod" else None
        )
        self.options = Options([word for word in words if word is not spec])
        operands = [*filter(None, [spec]), *self.options.operands]
        self.spec = Word(UNKNOWN_MARKER) if self.options.has_any("reference") or not operands else operands.pop(0)
        self.path_operands = operands
        self.is_silent = not self.options.has_any("v c verbose changes")

    def score_line(self, line: str) -> float:
        return scores.RECOGNIZED if VERBOSE_LINE.match(line) else scores.NO_MATCH

    def parse_output(self, view: View) -> list[Fact]:
        rows = filter(None, map(VERBOSE_LINE.match, view.lines))
        return [
            build_file_row(
                self.resolve_path(row[1]), mode=int(row[2], 8) if re.fullmatch(r"[0-7]+", row[2] or "") else None
            )
            for row in rows
        ]

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        is_recursive = self.options.has_any("R recursive")
        if not self.has_resolvable_operands:
            state.invalidate_state()
        if any(error.kind in ("no_user", "no_group", "usage") for error in outcome.errors):
            return

        def apply_to_target(node: Node) -> None:
            if node.get_value("kind") == "link":
                node = node if is_recursive else state.tree.record_exists(node.path, follow=True)
            if node.get_value("kind") != "link" and not outcome.has_error_for(node.path, self.call.cwd):
                self.apply_to_node(state, node)

        for selection in self.selections:
            if outcome.has_error_for(selection.root, self.call.cwd) and not is_recursive:
                continue
            if (
                is_recursive
                and selection.literal_path
                and "." not in selection.root.rpartition("/")[2]
                and outcome.has_succeeded
            ):
                state.tree.record_exists(selection.root).assume_attribute("kind", "dir")
            if outcome.has_succeeded or state.tree.get_node(selection.base).is_present:
                with state.context.record_as_assumed(
                    not outcome.has_succeeded and (is_recursive or not outcome.errors)
                ):
                    self.get_writer(state).apply_to_selection(selection, apply_to_target, recursive=is_recursive)

    def apply_to_node(self, state: MachineState, node: Node) -> None:
        """Apply `spec`, the mode or ownership argument, to `node`."""
        raise NotImplementedError


class Chmod(AttributeCommand):
    names = "chmod"

    def apply_to_node(self, state: MachineState, node: Node) -> None:
        old_mode, is_numeric = node.get_certain_value("mode"), self.spec.isdigit()
        is_computable = is_numeric or (
            old_mode is not None and ("X" not in self.spec or node.get_certain_value("kind"))
        )
        new_mode = modes.apply_mode_spec(self.spec, old_mode or 0, is_dir=node.is_dir) if is_computable else None
        if new_mode is None and "mode" not in node.current_values:
            node.avoided_values.append(("mode", self.spec))
        node.last_chmod_spec = self.spec if new_mode is None and "X" not in self.spec else None
        self.get_writer(state).set_attribute(node, "mode", new_mode)


class Chown(AttributeCommand):
    names = "chown chgrp"
    unsupported_options = "h no-dereference from"

    def apply_to_node(self, state: MachineState, node: Node) -> None:
        owner, separator, group = ("", "", self.spec) if self.name == "chgrp" else _split_owner_and_group(self.spec)
        for attribute, name, table in (("owner", owner, state.users), ("group", group, state.groups)):
            is_known_name = bool(name) and UNKNOWN_MARKER not in name and not name.isdigit()
            if is_known_name:
                table.observe_row(name)
            if name or (separator and attribute == "group"):
                self.get_writer(state).set_attribute(node, attribute, name if is_known_name else None)
        if owner and owner != node.get_initial_value("owner") and owner != self.call.user:
            state.require_root(self.call.user)
        elif group and UNKNOWN_MARKER not in group and group != self.call.user != "root":
            with state.context.record_as_assumed():
                state.members.observe_row(f"{self.call.user}:{group}")
        if node.get_certain_value("mode") and node.get_certain_value("mode") & 0o6000:
            node.write_attribute("mode")


def _split_owner_and_group(spec: str) -> tuple[str, str, str]:
    """Split `spec` into owner, separator and group. A dot is a separator unless it is part of a user name."""
    owner, dot, group = spec.partition(".")
    is_dot_separator = ":" not in spec and (owner == group or owner in base_image.USERS or group in base_image.GROUPS)
    return (owner, dot, group) if is_dot_separator else spec.partition(":")
