"""`rm`, `rmdir`, `unlink` and `shred`."""

import json
import re
import shlex
from collections.abc import Sequence
from functools import partial
from importlib.resources import files

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.facts import CallbackFact, Fact, ImpossibleOutput, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import Selection, SelectionIndex, list_ancestor_paths
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.output_lines import is_ellipsis

REMOVED_LINE = lazy_pattern(
    r"(?:removed|deleted|removing)(?: directory| file)?:? (?:['\"`\u2018]([^'\"\u2019]+)['\"\u2019]|(/[^\s*',]+))",
    re.IGNORECASE,
)
PROMPT = lazy_pattern(
    r"rm: (remove|descend) [^'\u2018?]*(?:['\u2018](.+?)['\u2019])?\? ?(?:(yes|no|y|n)\b)?", re.IGNORECASE
)


def parse_removals(command: Command, selections: Sequence[Selection], lines: Sequence[str]) -> list[Fact]:
    """Return the facts for each "removed ..." in `lines`: the file existed, and `selections` must cover it."""
    facts: list[Fact] = []
    index = SelectionIndex(selections)
    for match in (match for line in lines for match in REMOVED_LINE.finditer(line)):
        name = match[1] or match[2]
        path = command.resolve_path(name.removeprefix("removed directory ").removeprefix("removed "))
        covering_selection = index.find_covering(path)
        if covering_selection is None and command.has_resolvable_operands and "*" not in name:
            facts.append(
                ImpossibleOutput(f"{command.name} cannot remove {path}, which its operands do not cover", Rule.CHANGE)
            )
            facts.append(CallbackFact(lambda state, path=path: state.context.record_claim("file_deleted", path)))  # type: ignore[misc]
        elif covering_selection:
            facts.append(build_file_row(path, covering_selection, kind="dir" if " directory" in match[0] else None))
    return facts


class Rm(Command):
    names = "rm rmdir unlink shred"
    family = "deleting"
    comparison_mode = ComparisonMode.PROGRESS
    options_with_values = "n s iterations"
    unsupported_options = "p parents ignore-fail-on-non-empty"
    has_standard_options = True
    may_write = True

    def parse_options(self) -> None:
        self.is_itemwise = self.name != "unlink"
        self.is_recursive = self.name == "rm" and self.options.has_any("r R recursive")
        self.is_silent = not self.options.has_any("v verbose")
        prompt_flags = [name for name, _ in self.options.parsed if name in "if"]
        self.is_interactive = self.options.has_any("i I interactive") and prompt_flags[-1:] != ["f"]

    def score_line(self, line: str) -> float:
        match = REMOVED_LINE.search(line)
        if not match:
            return scores.NO_MATCH
        return (
            scores.NAMES_OPERAND
            if self.find_covering_selection(self.resolve_path(match[1] or match[2]))
            else scores.RECOGNIZED
        )

    def extract_answers(self, recorded: str) -> str:
        prompts = PROMPT.findall(recorded) if self.name == "rm" else []
        if not prompts:
            return ""
        self.run.has_prompted = True
        self.run.declined_paths = frozenset(
            self.resolve_path(name) for _, name, answer in prompts if name and answer.lower()[:1] == "n"
        )
        options = ""
        if not self.is_interactive:
            # Without a terminal, rm asks about a write-protected file only with ---presume-input-tty.
            is_unaliased = all("write-protected" in line for line in recorded.splitlines() if PROMPT.search(line))
            options = " ---presume-input-tty" if is_unaliased else " -i"
        if len(prompts) == 1:
            self.run.implied_alias = f"rm{options}" if options else None
            return f"{prompts[0][2]}\n" if prompts[0][2] else ""
        # The order of the prompts depends on the file system, so a responder matches each answer to its prompt.
        answers = {f"{verb} {name}" if name else "": answer for verb, name, answer in prompts}
        responder = files(__package__).joinpath("answer_prompts.txt").read_text(encoding="utf-8")
        self.run.implied_alias = f"{shlex.join(['python3', '-c', responder, json.dumps(answers)])} rm{options}"
        return ""

    def parse_output(self, view: View) -> list[Fact]:
        selections = [
            *self.selections,
            *(selection.with_depth(1) for selection in self.selections if self.is_recursive),
        ]
        return parse_removals(self, selections, view.lines)

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        writer = self.get_writer(state)
        if not self.has_resolvable_operands:
            state.invalidate_state()
        if self.name == "shred" and not self.options.has_any("u remove"):
            for selection in self.selections:
                writer.apply_to_selection(
                    selection, lambda node: writer.write_content(node, self.build_output_blob(state))
                )
            return
        if not self.is_silent and outcome.has_succeeded and outcome.is_silent and self.options.has_any("f force"):
            self._record_nothing_removed(state)
            return
        for prompted_name in re.findall(r"'([^']+)'\?", " ".join(error.line for error in outcome.errors)):
            state.tree.record_exists(self.resolve_path(prompted_name))

        failed_paths = {
            self.resolve_path(error.subject) for error in outcome.errors if error.subject and error.kind != "notice"
        }
        self._delete_operands(state, outcome, failed_paths)

    def _delete_operands(self, state: MachineState, outcome: Outcome, failed_paths: set[str]) -> None:
        """Delete what the operands select, except for the `failed_paths` that error messages name."""
        surviving_paths = {ancestor for path in failed_paths for ancestor in list_ancestor_paths(path)}
        is_preserved = partial(self._decide_preservation, state, outcome, surviving_paths)
        has_omitted_errors = bool(failed_paths) and any(map(is_ellipsis, outcome.lines or ()))
        must_exist = not self.options.has_any("f force") and outcome.has_succeeded
        for selection in self.selections:
            if selection.literal_path == "/" and self.is_recursive and not self.options.has_any("no-preserve-root"):
                self._record_root_deletion(state, outcome)
            elif selection.literal_path not in failed_paths or state.tree.get_node(selection.root).is_present:
                target = selection.with_depth(1, 1) if selection.literal_path == "/" else selection
                if target.literal_path and must_exist and outcome.lines is not None:
                    state.tree.record_exists(target.root)
                with state.context.record_as_assumed(has_omitted_errors):
                    self.get_writer(state).delete_selection(
                        target, is_exempt=is_preserved, required=must_exist, complete=not failed_paths
                    )
                if self.is_recursive and not (failed_paths or target.literal_path or target.max_depth):
                    state.tree.add_constraint(target.with_depth(1), deleted=True)

    def _record_root_deletion(self, state: MachineState, outcome: Outcome) -> None:
        """Record a contradiction if `rm -r /` without `--no-preserve-root` is recorded as successful."""
        if outcome.has_succeeded:
            state.context.record_impossible(
                Rule.PRECONDITION, "rm refuses to work recursively on '/' without --no-preserve-root"
            )
            state.context.record_claim("file_deleted", "/")

    def _decide_preservation(
        self, state: MachineState, outcome: Outcome, surviving_paths: set[str], node: Node
    ) -> bool | None:
        """Return whether `node` survives the command, or None if that is unknown.

        `surviving_paths` are the paths that could not be removed, and their ancestors. A recursive run still deletes
        the other children of such a directory, which this records.
        """
        if node.path in surviving_paths:
            if self.is_recursive and not self._is_inaccessible(node):
                for child in list(node.children.values()):
                    if child.is_present and self._decide_preservation(state, outcome, surviving_paths, child) is False:
                        with state.context.record_as_assumed():
                            self.get_writer(state).delete_node(child)
            return True
        if node.path in self.run.declined_paths:
            if self.is_recursive:
                # Its entries are asked about first, and may be gone.
                node.invalidation_index = state.context.next_event_index()
            return True
        if self.is_interactive or self.run.has_prompted or (not outcome.has_succeeded and not surviving_paths):
            return None
        if not self.is_recursive and node.get_value("kind") != "link":
            return not self._check_kind(state, node, outcome)
        return False

    def _record_nothing_removed(self, state: MachineState) -> None:
        """Record that the operands did not exist, since `rm -fv` names each file that it removes."""
        for selection in self.selections:
            if not selection.literal_path:
                state.tree.record_complete_listing([selection], [])
            else:
                state.tree.record_path_absent(selection.root)

    def _is_inaccessible(self, node: Node) -> bool:
        """Return whether the directory `node` belongs to another user, so that this one may be unable to empty it."""
        return node.get_certain_value("owner") not in (None, self.call.user) and self.call.user != "root"

    def _check_kind(self, state: MachineState, node: Node, outcome: Outcome) -> bool:
        """Record the kind that `node` must have to be removed without `-r`, and return whether it has it.

        `rm` requires a file, and `rmdir` an empty directory.
        """
        expected_kind = "dir" if self.name == "rmdir" or (self.options.has_any("d dir") and node.is_dir) else "file"
        with state.context.record_as_assumed(not outcome.has_succeeded):
            has_expected_kind = node.get_certain_value("kind") in (None, expected_kind)
            if not has_expected_kind:
                kind_attribute = node.get_attribute("kind")
                reason = f"{self.name} refuses {node.path}, which is a {'directory' if node.is_dir else 'file'}"
                state.context.record_conflict(
                    Rule.PRECONDITION, kind_attribute.steps if kind_attribute else (), reason, subject=node.path
                )
                if outcome.has_succeeded:
                    state.context.record_claim("file_deleted", node.path)
                return False
            node.assume_attribute("kind", expected_kind)
            if expected_kind == "dir":
                state.tree.record_complete_listing([Selection(node.path).with_depth(1, 1)], [])
        return True
