"""`rg`, modeled as the `grep` call that searches the same files for the same pattern."""

import posixpath
import re
from collections.abc import Sequence
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Call, Command
from sim2real.replay.commands.grep import Grep
from sim2real.replay.commands.reports import FileReader
from sim2real.replay.model.selection import Selection
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.words import Word

OPTIONS_WITH_VALUES = (
    "e f m A B C g t T M j r E d regexp file max-count context after-context before-context glob iglob type type-not "
    "max-columns threads replace encoding max-depth max-filesize sort sortr color colors"
)
GREP_OPTIONS = frozenset(
    "e f m A B C F i w x v c l n o q H regexp file max-count context after-context before-context fixed-strings "  # noqa: SIM905
    "ignore-case word-regexp line-regexp invert-match count files-with-matches files-without-match line-number "
    "only-matching quiet with-filename no-filename".split()
)
"""The options that mean the same to `grep`."""
OTHER_FORMAT_OPTIONS = "r p U h V replace pretty multiline json heading vimgrep stats help version type-list"
"""The options whose output is not in a format of `grep`."""


def _translate_globs(globs: Sequence[str]) -> list[str]:
    """Return the `grep` options for the values of `--glob`. A glob that `grep` cannot express narrows nothing."""
    names = [re.sub(r"^(!?)\*\*/|/\*?\*?$", r"\1", glob) for glob in globs]
    included = [name for name in names if not name.startswith("!")]
    excluded = [name[1:] for name in names if name.startswith("!")]
    options = [f"--{option}={name}" for name in excluded for option in ("exclude", "exclude-dir")]
    if not any(re.search(r"[/{]|\*\*$", glob.removeprefix("**/")) for glob in globs if not glob.startswith("!")):
        options += [f"--include={name}" for name in included]
    return options


class Ripgrep(Grep):
    names = "rg"
    family = "text"
    options_with_values = OPTIONS_WITH_VALUES
    has_standard_options = False
    is_deterministic = False

    @classmethod
    def from_call(cls, call: Call) -> Command:
        options = Options(call.words[1:], OPTIONS_WITH_VALUES)
        if options.has_any(OTHER_FORMAT_OPTIONS):
            return FileReader(call)
        return RipgrepFiles(call) if options.has_any("files") else cls(call)

    @property
    def is_supported(self) -> bool:
        """False, so that its facts are only assumed: ignore files, a configuration or a terminal change its output."""
        return False

    def parse_options(self) -> None:
        own_options = self.options
        has_pattern_operand = not own_options.has_any("e f regexp file files")
        paths = self.operands[has_pattern_operand:]
        names_only_files = all("." in posixpath.basename(path)[1:] for path in paths)
        is_recursive = not names_only_files or not (paths or self.call.stdin)
        texts = [*own_options.get_values("e regexp"), *self.operands[:has_pattern_operand]]
        flags = {
            "-P": True,
            "-r": is_recursive,
            "-h": own_options.has_any("I"),
            "-i": own_options.has_any("S smart-case") and all(text == text.lower() for text in texts),
            "-c": own_options.has_any("count-matches"),
            "-l": own_options.has_any("files"),
        }
        self.options = Options(
            [flag for flag, is_set in flags.items() if is_set] + _translate_globs(own_options.get_values("g glob"))
        )
        self.options.parsed += [(name, value) for name, value in own_options.parsed if name in GREP_OPTIONS]
        self.options.names |= own_options.names & GREP_OPTIONS
        if own_options.has_any("files"):
            self.operands.insert(0, Word())
        super().parse_options()
        # Unlike `grep -c`, it prints nothing for a file with no match.
        self.always_has_output = False

    def get_output_selections(self, filters: Sequence[Command]) -> Any:
        selections = super().get_output_selections(filters)
        return selections and [selection.as_partial() for selection in selections]


class RipgrepFiles(Ripgrep):
    """`rg --files`, which lists the files that it would search."""

    @property
    def matching_selections(self) -> list[Selection]:
        return self.searched_selections

    def score_line(self, line: str) -> float:
        score = super().score_line(line)
        return min(score, scores.POSSIBLE) if re.search(r"[\s:]", line) else score
