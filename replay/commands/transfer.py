"""`mv`, `cp`, `install` and `ln`."""

import posixpath
from functools import cached_property

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.model import base_image, modes
from sim2real.replay.model.facts import Fact, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node, PendingCopy
from sim2real.replay.model.selection import Selection
from sim2real.replay.model.view import View
from sim2real.replay.model.written_blob import WrittenBlob
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

VERBOSE_LINE = lazy_pattern(r"(?:renamed |copied )?'(.+?)' -> '(.+?)'")


class Transfer(Command):
    """A command that takes sources and a destination."""

    family = "moving"
    comparison_mode = ComparisonMode.PROGRESS
    options_with_values = "t S m o g target-directory suffix mode owner group"
    unsupported_options = "b S backup suffix"
    has_standard_options = True
    may_write = True

    def parse_options(self) -> None:
        directory = self.options.get_value("t target-directory")
        self.destination: Word = directory or (self.operands[-1] if self.operands else Word())
        self.path_operands = self.operands if directory else self.operands[:-1]
        self.is_silent = not self.options.has_any("v verbose")

    def score_line(self, line: str) -> float:
        return scores.RECOGNIZED if VERBOSE_LINE.match(line) else scores.NO_MATCH

    def parse_output(self, view: View) -> list[Fact]:
        paths = [self.resolve_path(match[1]) for match in filter(None, map(VERBOSE_LINE.match, view.lines))]
        return [build_file_row(path, self.find_covering_selection(path)) for path in paths]

    @cached_property
    def has_multiple_sources(self) -> bool:
        return len(self.path_operands) > 1 or not all(selection.literal_path for selection in self.selections)

    def is_target_directory(self, state: MachineState, target: Node) -> bool:
        """Return whether `target` is a directory that receives the sources, and not their new name."""
        if self.options.has_any("T no-target-directory") or state.tree.is_absent(target):
            return False
        if target.get_value("kind"):
            return target.is_dir
        if (
            self.has_multiple_sources
            or self.destination.endswith(("/", "/."))
            or self.options.has_any("t target-directory")
        ):
            return True
        if target.path in base_image.DIRECTORIES or target.path in (self.call.cwd, self.call.home):
            return True
        name = posixpath.basename(self.path_operands[0].rstrip("/"))
        return f"{target.name}/{name}" in state.trajectory_text or (
            "." in name[1:]
            and "." not in target.name
            and name not in target.name
            and f"{target.name}/" in state.trajectory_text
        )

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if (
            not self.path_operands
            or not self.has_resolvable_operands
            or UNKNOWN_MARKER in self.destination
            or self.destination.pattern
        ):
            for selection in self.selections:
                for node, _ in self.get_writer(state).resolve_operands(selection):
                    node.possible_deletion = selection.as_partial() if self.name == "mv" else None
            state.invalidate_state()
            return
        tree = state.tree
        target = tree.get_node(
            self.resolve_path(self.destination), follow=self.name != "ln" or not self.options.has_any("n T")
        )
        if outcome.has_error_for(target.path, self.call.cwd) or (not outcome.has_succeeded and not outcome.errors):
            return
        into_directory = self.is_target_directory(state, target)
        if into_directory or (len(self.path_operands) > 1 and outcome.has_succeeded):
            tree.record_node_exists(target)
            target.observe_attribute("kind", "dir")
        for word in self.path_operands:
            for selection in self.select_paths(word):
                self.transfer_selection(
                    state, outcome, selection, target, into_directory=into_directory and not word.endswith("/.")
                )

    def transfer_selection(
        self, state: MachineState, outcome: Outcome, selection: Selection, target: Node, *, into_directory: bool
    ) -> None:
        """Transfer the files in `selection` to `target`, or into it if `into_directory` is true."""
        tree, context = state.tree, state.context
        if outcome.has_error_for(selection.root, self.call.cwd):
            return
        are_all_known = tree.list_certain_matches(selection) is not None
        for node, is_match in self.get_writer(state).resolve_operands(selection):
            destination = tree.get_child(target, node.name) if into_directory else target
            if (
                destination is node
                or outcome.has_error_for(node.path, self.call.cwd)
                or outcome.has_error_for(destination.path, self.call.cwd)
            ):
                continue
            if self.options.has_any("n no-clobber") and destination.is_present:
                continue
            may_skip = self.options.has_any("n u no-clobber update") and not tree.is_absent(destination)
            if is_match is None or may_skip or (self.options.has_any("i b backup") and destination.is_present):
                # The transfer is uncertain, so later steps may show either result.
                deletion = selection if is_match is None else Selection(node.path)
                node.possible_deletion = deletion if self.name == "mv" else None
                if destination.is_present:
                    destination.blob, target.invalidation_index = (
                        self.build_output_blob(state),
                        context.next_event_index(),
                    )
                target.pending_copies.append(
                    PendingCopy(node.parent or node, node.name.__eq__, context.next_event_index(), is_likely=True)
                )
                target.invalidation_index = context.next_event_index()
            else:
                self.transfer_node(state, node, destination)
        if into_directory and not selection.literal_path:
            self._record_unknown_sources(state, outcome, selection, target, are_all_known=are_all_known)

    def _record_unknown_sources(
        self, state: MachineState, outcome: Outcome, selection: Selection, target: Node, *, are_all_known: bool
    ) -> None:
        """Record that files which match `selection` and are discovered later were also transferred to `target`."""
        context, base, is_move = state.context, state.tree.get_node(selection.base), self.name == "mv"

        def accepts_name(name: str) -> bool:
            return selection.matches_path(posixpath.join(selection.base, name)) is not False

        target.pending_copies.append(
            PendingCopy(base, accepts_name, context.next_event_index(), is_likely=is_move, is_move=is_move)
        )
        if selection.depth_below_base > 1 and not are_all_known:
            target.invalidation_index = context.next_event_index()
        if is_move:
            with context.record_as_assumed(
                bool(outcome.errors) or self.options.has_any("n i u no-clobber") or base in target.iter_ancestors()
            ):
                state.tree.add_constraint(selection, deleted=True)

    def transfer_node(self, state: MachineState, source: Node, target: Node) -> None:
        """Copy or move `source` to `target`."""
        raise NotImplementedError


class Mv(Transfer):
    names = "mv"

    def transfer_node(self, state: MachineState, source: Node, target: Node) -> None:
        self.get_writer(state).move_node(source, target)


class Cp(Transfer):
    names = "cp install"

    @property
    def is_supported(self) -> bool:
        unsupported_options = "d directory" if self.name == "install" else "s l symbolic-link link attributes-only"
        return super().is_supported and not self.options.has_any(unsupported_options)

    def transfer_node(self, state: MachineState, source: Node, target: Node) -> None:
        options, writer = self.options, self.get_writer(state)
        if source.path == "/dev/null":
            writer.redirect_output(target, WrittenBlob(state.context, target.path, []), append=False)
            return
        if options.has_any("r R a recursive archive"):
            if not source.get_value("kind"):
                source.assume_attribute("kind", "file" if "." in source.name[1:] else "dir")
        elif source.get_value("kind") != "link":
            source.observe_attribute("kind", "file")
        if options.has_any("parents D"):
            state.invalidate_state()
            return
        writer.copy_node(source, target, preserve_attributes=options.has_any("p a preserve archive"))
        if self.name == "install":
            state.tree.get_node(target.path).write_attribute(
                "mode", modes.apply_mode_spec(options.get_value("m mode") or "755", 0, is_dir=False)
            )
            state.tree.get_node(target.path).write_attribute("owner", options.get_value("o owner"))
            state.tree.get_node(target.path).write_attribute("group", options.get_value("g group"))


class Ln(Transfer):
    names = "ln"
    unsupported_options = f"{Transfer.unsupported_options} r relative"

    def transfer_selection(
        self, state: MachineState, outcome: Outcome, selection: Selection, target: Node, *, into_directory: bool
    ) -> None:
        tree, writer = state.tree, self.get_writer(state)
        destination = tree.get_child(target, posixpath.basename(selection.root)) if into_directory else target
        if not selection.literal_path or not outcome.has_succeeded:
            target.invalidation_index = state.context.next_event_index()
            return
        if not self.options.has_any("f force"):
            tree.record_absent(destination)
        elif destination.is_present:
            state.context.record_claim("file_modified", destination.path, is_required=False)
            writer.record_directory_change(destination)
            tree.detach_node(destination)
        destination = tree.get_node(destination.path)
        if self.options.has_any("s symbolic"):
            link = writer.create_node(destination, "link")
            link.write_attribute("kind", "link")
            link.write_attribute("target", str(selection.spelling))
        else:
            writer.copy_node(tree.record_exists(selection.root), destination, preserve_attributes=True)
            state.invalidate_state()
