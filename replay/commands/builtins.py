"""Shell builtins, and the small utilities that scripts use with them."""

import posixpath
import re

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import PROGRAM_DIRECTORY, Command, ComparisonMode, Outcome
from sim2real.replay.model import tables
from sim2real.replay.model.facts import CallbackFact, Fact, Row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import is_within
from sim2real.replay.model.values import Interval
from sim2real.replay.model.view import View
from sim2real.replay.shell.words import MAX_WORDS, UNKNOWN_MARKER
lazy from sim2real.replay.model.shell_state import ShellState

COMPARISONS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-z", "-n", "-a", "-o")
FILE_TESTS = ("-e", "-f", "-d", "-s", "-r", "-w", "-x", "-L")
ACCESS_TESTS = {"-r": "r", "-w": "w", "-x": "x"}
KIND_TESTS = {"-f": "file", "-d": "dir"}


class SilentBuiltin(Command):
    """A builtin that changes no file and normally prints nothing."""

    names = (
        ": true exit logout return sleep set shopt wait trap umask ulimit read shift break continue alias "
        "unalias hash clear sync disown deactivate"
    )
    family = "shell"
    is_silent = True

    def parse_options(self) -> None:
        self.always_fails = self.name == "exit" and any(word != "0" and word.isdigit() for word in self.operands)
        if self.name in ("umask", "ulimit", "alias") and not self.operands:
            self.is_silent, self.comparison_mode = False, ComparisonMode.SHAPE_ONLY

    def predict_output(self, state: MachineState) -> list[str] | None:
        return [] if self.is_silent else None

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if self.name == "wait" and not self.operands:
            state.has_background_writer = state.has_background_output = False
        elif self.name in ("deactivate", "hash"):
            state.constants.invalidate_rows("output")
        elif self.name == "trap" and len(self.operands) > 1:
            # The handler may run, print and write at any later point.
            state.has_background_writer = state.has_background_output = True


class FalseBuiltin(Command):
    names = "false"
    family = "shell"
    is_silent = True
    always_fails = True

    def predict_output(self, state: MachineState) -> list[str] | None:
        return []


class Cd(Command):
    names = "cd pushd popd"
    family = "shell"
    is_silent = True

    def parse_options(self) -> None:
        if self.name != "cd" or self.operands == ["-"]:
            self.is_silent = False

    def update_shell(self, shell: ShellState, recorded_output: str) -> str | None:
        """Change the working directory of `shell`, unless `recorded_output` has an error for the target."""
        word = self.operands[0] if self.operands else shell.home
        if word == "-" or self.name == "popd":
            word = shell.variables.get("OLDPWD", shell.cwd)
        target = self.run.target_directory = self.resolve_path(word)
        if re.search(rf"cd(:\d+)?: (can't cd to |[a-z ]+: )?{re.escape(word)}(:|$)", recorded_output, re.MULTILINE):
            return None
        shell.change_directory(target)
        if UNKNOWN_MARKER in word or "*" in word or self.name == "popd":
            shell.uncertain_names.add("PWD")
        elif word.startswith("/"):
            shell.uncertain_names.discard("PWD")
        return "PWD"

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if not outcome.has_succeeded:
            return
        target = self.run.target_directory
        if not target or UNKNOWN_MARKER in target or "*" in target:
            state.invalidate_state()
            return
        node = state.tree.record_exists(target, follow=True)
        node.observe_attribute("kind", "dir")
        state.tree.record_access(node, self.call.user, "x")


def _record_directory_evidence(state: MachineState, expected_cwd: str, recorded_cwd: str) -> None:
    """Record the initial or home directory that would have put the shell in `recorded_cwd`, not `expected_cwd`."""
    for name, guess in (("cwd", state.session.cwd), ("home", state.session.home)):
        suffix = expected_cwd[len(guess.rstrip("/")) :]
        if is_within(expected_cwd, guess) and recorded_cwd.endswith(suffix):
            directory = recorded_cwd.removesuffix(suffix) or "/"
            if name == "cwd" or re.fullmatch(r"/home/[^/]+|/root", directory):
                state.session_evidence.setdefault(name, directory)


class Pwd(Command):
    names = "pwd"
    family = "shell"
    always_has_output = True
    max_lines = 1

    def score_line(self, line: str) -> float:
        if line.strip() == self.call.cwd:
            return scores.EXPECTED
        return scores.RECOGNIZED if re.fullmatch(r"\s*/[^:\t]*", line) else scores.NO_MATCH

    def parse_output(self, view: View) -> list[Fact]:
        paths = [line.strip() for line in view.lines if self.score_line(line) > scores.NO_MATCH]
        return [CallbackFact(lambda state: _record_directory_evidence(state, self.call.cwd, paths[0]))] if paths else []

    def predict_output(self, state: MachineState) -> list[str] | None:
        return [self.call.cwd]

    def is_determined(self, state: MachineState) -> bool:
        return True


class Test(Command):
    names = "test ["
    family = "shell"
    is_silent = True
    is_test = True

    def is_determined(self, state: MachineState) -> bool:
        """Return whether this compares determined strings or numbers. `apply_effects` handles file tests."""
        is_comparison = all(word in COMPARISONS for word in self.call.words[1:] if re.match(r"-[a-zA-Z]", word))
        return is_comparison and self.has_determined_words

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        words = [word for word in self.call.words[1:] if word != "]"]
        is_true = outcome.has_succeeded
        if words[:1] == ["!"]:
            is_true, words = not is_true, words[1:]
        if len(words) != 2 or words[0] not in FILE_TESTS:
            return
        operator, operand = words
        for selection in self.select_paths(operand):
            if not selection.literal_path:
                continue
            node = state.tree.get_node(selection.literal_path, follow=operator != "-L")
            if is_true:
                self._record_passed_test(state, node, operator)
            else:
                self._record_failed_test(state, node, operator)

    def _record_passed_test(self, state: MachineState, node: Node, operator: str) -> None:
        state.tree.record_node_exists(node)
        if operator in KIND_TESTS:
            node.observe_attribute("kind", KIND_TESTS[operator])
        elif operator == "-s":
            node.assume_attribute("size", Interval(1))
        elif operator in ACCESS_TESTS:
            state.tree.record_access(node, self.call.user, ACCESS_TESTS[operator])

    def _record_failed_test(self, state: MachineState, node: Node, operator: str) -> None:
        if node.is_present and operator in ACCESS_TESTS:
            state.tree.record_access(node, self.call.user, ACCESS_TESTS[operator], allowed=False)
            if operator == "-x":
                node.avoided_values += [("mode", 0o755)]
            return
        proves_absence = operator == "-e" or node.get_certain_value("kind") == KIND_TESTS.get(operator, "")
        with state.context.record_as_assumed(not proves_absence):
            state.tree.record_absent(node)


class Which(Command):
    names = "which command type whereis"
    family = "shell"
    comparison_mode = ComparisonMode.ROWS
    is_test = True

    def score_line(self, line: str) -> float:
        return scores.RECOGNIZED if self._find_program_name(line) else scores.NO_MATCH

    def _find_program_name(self, line: str) -> str | None:
        """Return the operand whose path `line` shows, if any."""
        match = re.search(r"(?:^|\s)(/\S+?)\)?(?:\s|$)", line)
        names = (match[1], posixpath.basename(match[1])) if match else ()
        return next((name for name in names if name in self.operands), None)

    def parse_output(self, view: View) -> list[Fact]:
        installed_names = set(filter(None, map(self._find_program_name, view.lines)))

        def record_programs(state: MachineState) -> None:
            for name in self.operands:
                if name in installed_names and PROGRAM_DIRECTORY.match(name):
                    state.record_program(posixpath.basename(name), True)
                elif name in installed_names or view.is_complete:
                    state.record_program(name, name in installed_names)

        return [CallbackFact(record_programs), *(Row(tables.PROGRAM_PATHS, name) for name in installed_names)]

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if outcome.lines is None and state.context.is_certain:
            names = self.operands if outcome.has_succeeded else self.operands[:1]
            for name in names:
                state.record_program(name, outcome.has_succeeded)


class Seq(Command):
    names = "seq"
    family = "shell"

    def predict_output(self, state: MachineState) -> list[str] | None:
        if (
            self.options.parsed
            or not 0 < len(self.operands) < 3
            or not all(word.isdecimal() and len(word) < 6 for word in self.operands)
        ):
            return None
        first, last = [1, *map(int, self.operands)][-2:]
        return [str(number) for number in range(first, last + 1)] if last - first < MAX_WORDS else None

    def is_determined(self, state: MachineState) -> bool:
        return self.has_determined_words


class Yes(Command):
    names = "yes"
    family = "shell"
