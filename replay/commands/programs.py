"""Unmodeled programs, version queries and scripts."""

import re
from dataclasses import replace

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import FALLBACK_NAME, Call, Command, ComparisonMode, Outcome
from sim2real.replay.commands.jq import Jq
from sim2real.replay.commands.pip import PipInstall
from sim2real.replay.commands.python_source import PureProgram, analyze_python
from sim2real.replay.model import base_image
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.facts import ConstantOutput, Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.messages import quote_line
from sim2real.replay.model.view import View, normalize_whitespace
from sim2real.replay.model.written_blob import WrittenBlob
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

INTERPRETERS = "bash sh dash zsh source . python python2 python2.7 python3 perl"
VERSION_OPTIONS = ("--version", "-version", "--help", "-V")
SHORT_VERSION_PROGRAMS = ("node", "npm", "npx", "yarn", "php", "ruby", "perl", "nginx", "docker", "apache2", "mvn")
"""The programs for which `-v` prints the version. For most others it means verbose."""
ACTIVATION_SCRIPT = lazy_pattern(r"(?:.*/)?bin/activate")
MAX_SOURCE_LOOKBACK = 200
"""How many earlier output lines are searched for the source of a script."""


class UnknownProgram(Command):
    """A program with no model, which may have changed anything. Its output is compared as text."""

    names = FALLBACK_NAME
    may_write = True
    prints_free_text = True
    is_modeled = False

    @classmethod
    def from_call(cls, call: Call) -> Command:
        if _is_version_query(call) and ("/" not in call.program or "/bin/" in call.program):
            return Version(call)
        return Script(call) if "/" in call.program and UNKNOWN_MARKER not in call.program else cls(call)

    def score_line(self, line: str) -> float:
        return scores.UNMODELED

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        state.invalidate_state()


def _is_version_query(call: Call) -> bool:
    match call.words[1:]:
        case ["-v"]:
            return call.program in SHORT_VERSION_PROGRAMS
        case ["version"]:
            return call.program in ("go", "openssl", "terraform")
        case [option]:
            return option in VERSION_OPTIONS
    return False


class Version(Command):
    """A call that only prints a program's version or help text."""

    comparison_mode = ComparisonMode.SHAPE_ONLY
    always_has_output = True

    def score_line(self, line: str) -> float:
        return scores.LIKELY if re.search(r"\d\.\d", line) else scores.WEAK

    def parse_output(self, view: View) -> list[Fact]:
        if not view.is_complete or view.filter_patterns or not view.lines or self.options.has_any("help"):
            return []
        # A version manager can choose the program by the directory, and sudo has a PATH of its own.
        context = f"{self.call.user} {self.call.cwd}"
        return [ConstantOutput(" ".join(self.call.words), quote_line(normalize_whitespace(view.lines[0])), context)]


class Script(Command):
    """A script that the planner does not expand, because it is not shell code or no step shows its source."""

    names = INTERPRETERS
    family = "scripts"
    options_with_values = "c m e W"
    python_options_with_values = "c m W X check-hash-based-pycs"
    may_write = True
    prints_free_text = True
    is_modeled = False

    @classmethod
    def from_call(cls, call: Call) -> Command:
        if call.words[1:3] == ["-m", "json.tool"] and len(call.words) < 5:
            return Jq(replace(call, words=[call.words[0], Word("."), *call.words[3:]]))
        if call.program.startswith("python") and call.words[1:4] == ["-m", "pip", "install"]:
            return PipInstall(replace(call, words=[call.words[0], *call.words[3:]]))
        if call.program in ("source", ".") and ACTIVATION_SCRIPT.fullmatch(" ".join(call.words[1:])):
            return VirtualenvActivation(call)
        return Version(call) if _is_version_query(call) else cls(call)

    def parse_options(self) -> None:
        self.is_direct = "/" in self.call.program  # Executed by path, as in `./run.sh`, not through an interpreter.
        value_options = self.python_options_with_values if self.name.startswith("python") else self.options_with_values
        self.options = Options(self.call.words[1:], value_options, ordered=True)
        self.operands = self.options.operands
        self.inline_source = None if self.is_direct else self.options.get_value("c m e")
        if self.is_direct:
            self.path_operands = [self.call.words[0]]
        else:
            self.path_operands = [] if self.inline_source else [word for word in self.operands[:1] if word != "-"]

    def score_line(self, line: str) -> float:
        return scores.UNMODELED

    def score_segment_start(self, lines: list[str], index: int) -> float:
        """Return a bonus if `lines[index]` is the first line to occur in a print statement among the earlier lines.

        That finds where the output starts in `cat script.sh; ./script.sh`.
        """
        earlier_lines = lines[max(index - MAX_SOURCE_LOOKBACK, 0) : index]
        statements = [line for line in earlier_lines if len(line) > 6 and re.match(r"\s*(echo|print)", line)]
        if not lines[index].strip() or not any(lines[index] in statement for statement in statements):
            return scores.NO_MATCH
        previous_line = lines[index - 1]
        has_started = any(previous_line in statement and previous_line != statement for statement in statements)
        return scores.NO_MATCH if has_started else scores.DISTINCTIVE

    def _get_determined_source(self, state: MachineState) -> str | None:
        """Return its source code, unless that is unknown or something may have edited it."""
        if self.inline_source is not None:
            return None if UNKNOWN_MARKER in self.inline_source else self.inline_source
        lines = None
        if (
            self.selections
            and (node := state.tree.get_node(self.selections[0].root, follow=True)).has_determined_content()
        ):
            lines = node.blob.get_lines()
        elif not self.path_operands and self.call.stdin and self.call.stdin.is_determined(state):
            lines = self.call.stdin.predict_output(state)
        return None if lines is None else "\n".join(lines)

    def _analyze_source(self, state: MachineState) -> PureProgram | None:
        """Return the files that the script accesses, or None unless it is known Python with no other effects."""
        is_python = self.name in ("python", "python3") and not self.options.has_any("m X")
        source = self._get_determined_source(state) if is_python else None
        arguments = ["-c", *self.operands] if self.inline_source else self.operands
        return None if source is None else analyze_python(source, arguments)

    def is_determined(self, state: MachineState) -> bool:
        program = self._analyze_source(state)
        if not program or not program.is_deterministic or not self.has_determined_words:
            return False
        has_known_stdin = self.call.stdin is None or self.call.stdin.is_determined(state)
        return has_known_stdin and self.are_files_determined(state, map(self.resolve_path, program.input_paths))

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        program = self._analyze_source(state)
        if source_blob := self._record_source_access(state, outcome):
            self._register_source_blob(state, source_blob)
        self.run.may_write = program is None or bool(program.output_paths)
        if program is None or (self.run.may_write and not outcome.has_succeeded):
            state.invalidate_state()
        elif outcome.has_succeeded:
            self._apply_file_access(state, program)

    def _apply_file_access(self, state: MachineState, program: PureProgram) -> None:
        """Record that the inputs of `program` exist, and write its outputs."""
        is_determined = self.is_determined(state)
        with state.context.record_as_assumed():
            for path in (path for path in program.input_paths if path not in program.output_paths):
                state.tree.record_exists(self.resolve_path(path), follow=True)
        for path in map(self.resolve_path, program.output_paths):
            content = WrittenBlob(state.context, path, None)
            content.has_determined_source, content.has_shown_input = is_determined, bool(program.input_paths)
            self.get_writer(state).write_content(state.tree.get_node(path, follow=True), content)

    def _record_source_access(self, state: MachineState, outcome: Outcome) -> Blob | None:
        """Record that the script exists and may be run, and return its content."""
        if not self.path_operands:
            return self.call.stdin.build_output_blob(state) if self.call.stdin and not self.inline_source else None
        if not outcome.has_succeeded and not outcome.lines:
            return None
        blob = None
        for selection in self.selections:
            if not base_image.is_vital(selection.root):
                for node, _ in self.get_writer(state).resolve_operands(selection):
                    node.assume_attribute("kind", "file")
                    state.tree.record_access(node, self.call.user, "rx" if self.is_direct else "r")
                    node.is_executed |= self.is_direct and "mode" not in node.current_values
                    blob = node.blob
        return blob

    def _register_source_blob(self, state: MachineState, blob: Blob) -> None:
        """Mark `blob` as a program, and report that a no-op script replaces it if no step shows or writes its text."""
        blob.is_program = True
        is_shown = blob.get_lines() is not None or bool(
            self.selections and state.get_file_lines(self.selections[0].root) is not None
        )
        if not is_shown and not blob.writing_steps:
            self.run.is_stand_in, self.run.is_downloaded = True, blob.is_downloaded
            state.stand_ins.append(f"a silent script stands in for {blob.label}, whose text is never shown in full")


class VirtualenvActivation(Command):
    """`source venv/bin/activate`, which changes only the shell's variables."""

    family = "scripts"
    is_silent = True

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        # Activation changes PATH, so an earlier version query may now have a different output.
        state.constants.invalidate_rows("output")
        if not outcome.has_succeeded:
            return
        for selection in self.selections:
            for node, _ in self.get_writer(state).resolve_operands(selection):
                node.assume_attribute("kind", "file")
                node.blob.is_program = True


class ScriptStart(Command):
    """The start of a shell script whose commands are planned as separate pipelines.

    The planner synthesizes `call`: `sh -x FILE` if FILE is executed directly, or `sh -r FILE` if a shell reads it.
    These options name the required permission; they are not the options of `sh`. `may_write` is set if the script may
    have been edited since a step showed it.
    """

    family = "scripts"
    is_silent = True

    def __init__(self, call: Call, *, may_write: bool) -> None:
        super().__init__(call)
        self.may_write = may_write

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if outcome.has_succeeded:
            is_direct = self.options.has_any("x")
            for selection in self.selections:
                node = state.tree.record_exists(selection.root, follow=True)
                state.tree.record_access(node, self.call.user, "rx" if is_direct else "r")
                node.is_executed |= is_direct and "mode" not in node.current_values
        if self.may_write:
            state.invalidate_state()
