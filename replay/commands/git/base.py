"""The base classes of git's subcommands."""

import re
from dataclasses import replace
from typing import ClassVar

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Call, Command, ComparisonMode, Outcome
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.resources.repositories import Repositories
from sim2real.replay.resources.repository_state import RepositoryState
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.words import Word

SUBCOMMANDS: dict[str, type[Git]] = {}
REPORT_LINE = lazy_pattern(
    r"Cloning|remote:|[A-Z][a-z]+ (objects|deltas|\d+ path)|Delta comp|Total \d|(To|From) \S+$| +[*+-] |.* -> |"
    r"Updating |Fast-forward|Already|Everything up|Switched|Your branch|HEAD is now|Unstaged changes|[MD]\t|"
    r"Initialized|[Bb]ranch '| \S+ +\| | \d+ files? changed| (create|delete) mode"
)
LINE_COUNTS = lazy_pattern(r" ?(\S+) +\| +(\d+)[ +-]*|(\d+\t\d+)\t(.+)")
READ_ONLY_SUBCOMMANDS = (
    "version",
    "rev-parse",
    "reflog",
    "blame",
    "grep",
    "describe",
    "shortlog",
    "count-objects",
    "fsck",
    "cat-file",
    "check-ignore",
)


class Git(Command):
    """Any git subcommand. One with no subclass only requires a repository, and its output is compared as text."""

    names = "git"
    subcommands: ClassVar[str] = ""
    family = "git"
    error_pattern = r"(fatal|error|hint|warning): "
    progress_pattern = (
        r"remote: *($|(Enumerating|Counting|Compressing|Total|Resolving)|Create a|https?:)|"
        r"[A-Z][a-z]+ (objects|deltas):|Delta compression|Total \d|(To|From) \S+$|Your branch is|  \(use "
    )
    summary_pattern = r"Saved working directory|Dropped |Updating | \S+ +\| |Merge made by|Successfully rebased"
    prints_free_text = True

    def __init_subclass__(cls) -> None:
        SUBCOMMANDS.update(dict.fromkeys(vars(cls).get("subcommands", "").split(), cls))

    @classmethod
    def from_call(cls, call: Call) -> Command:
        options = Options(call.words[1:], "C c", ordered=True)
        subcommand, *arguments = options.operands or [Word("version")]
        subcommand_call = replace(
            call, words=[call.words[0], *arguments], cwd=Command(call).resolve_path(options.get_value("C") or ".")
        )
        return SUBCOMMANDS.get(subcommand, Git)(subcommand_call, subcommand)

    def __init__(self, call: Call, subcommand: str) -> None:
        self.subcommand = subcommand
        self.may_write = self.may_write or (type(self) is Git and subcommand not in READ_ONLY_SUBCOMMANDS)
        self.is_modeled = type(self) is not Git or not self.may_write
        if subcommand == "version":
            self.comparison_mode = ComparisonMode.SHAPE_ONLY
        super().__init__(call)

    def get_repository(self, state: MachineState) -> RepositoryState:
        """Return the repository that contains the working directory."""
        return state.get_resource(Repositories).get_repository(self.call.cwd)

    def find_extra_difference(self, state: MachineState, recorded: View, real: View) -> str | None:
        """Compare the counts of changed lines, for those files whose every change the trajectory made."""
        recorded_counts, real_counts = _parse_line_counts(recorded), _parse_line_counts(real)
        for name, counts in recorded_counts.items():
            repo = self.get_repository(state)
            is_known = state.tree.get_node(repo.to_absolute_path(name)).blob.writing_steps and name not in repo.status
            if is_known and real_counts.get(name, counts) != counts:
                return f"git really counts {real_counts[name]!r} changed lines in {name}, not {counts!r}"
        return None

    def apply_error(self, state: MachineState, error: CommandError) -> None:
        if error.kind == "no_repository":
            state.tree.record_path_absent(self.resolve_path(".git"))

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        needs_no_repository = self.subcommand == "version" or self.options.has_any("global system")
        if not needs_no_repository and not any(error.kind == "no_repository" for error in outcome.errors):
            repo = self.get_repository(state)
            state.tree.record_access(repo.root, self.call.user, "o")
            self.apply_to_repository(state, repo, outcome)

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        """Apply the subcommand's preconditions and effects to `repo`."""
        if self.options.has_any("abbrev-ref") and outcome.lines:
            repo.record_branch(outcome.lines[0].strip())
        if type(self) is Git and self.may_write:
            state.invalidate_state()
            repo.invalidate_work_tree()
            repo.staged_files = None
            repo.history.invalidate_history()


class MutatingSubcommand(Git):
    """A subcommand that modifies the repository. Its errors and effects are compared, and its report is not."""

    comparison_mode = ComparisonMode.PROGRESS
    options_with_values = "m b B c message source"
    may_write = True

    def score_line(self, line: str) -> float:
        return scores.RECOGNIZED if REPORT_LINE.match(line) else scores.UNLIKELY


class Housekeeping(MutatingSubcommand):
    subcommands = "config gc tag prune"

    def parse_options(self) -> None:
        min_operands_to_write = {"config": 2, "tag": 1}.get(self.subcommand, 0)
        if len(self.operands) < min_operands_to_write:
            self.may_write = False
            self.comparison_mode = ComparisonMode.SHAPE_ONLY if self.subcommand == "config" else ComparisonMode.TEXT


def _parse_line_counts(view: View) -> dict[str, str]:
    """Return the line counts that `--stat` or `--numstat` gives for each file."""
    matches = filter(None, (LINE_COUNTS.fullmatch(line[:300]) for line in view.lines))
    return {match[1] or match[4]: match[2] or match[3] for match in matches}


def record_tracking_status(repo: RepositoryState, text: str) -> None:
    """Record what the output `text` says about the current branch and its upstream."""
    if match := re.search(r"^(?:On branch |## |\[)([\w/.-]+?)(?:\.\.\.|$| [0-9a-f(])", text, re.MULTILINE):
        repo.record_branch(match[1])
    if "origin/" in text and not repo.remote:
        repo.record_remote()
        ahead_count, behind_count = _parse_divergence(text)
        repo.ahead = max(ahead_count - len(repo.history.new_messages), 0)
        repo.behind = behind_count


def _parse_divergence(text: str) -> tuple[int, int]:
    """Return by how many commits `text` says that the branch is ahead of its upstream, and behind it."""
    if counts := re.search(r"have (\d{1,3}) and (\d{1,3}) different", text):
        return int(counts[1]), int(counts[2])
    ahead, behind = (re.search(rf"{word}(?: (?:of )?'[^']+' by)? (\d{{1,3}})", text) for word in ("ahead", "behind"))
    return int(ahead[1]) if ahead else 0, int(behind[1]) if behind else 0
