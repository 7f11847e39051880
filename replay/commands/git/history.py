"""Reading commits: `git log`, `show` and `rev-list`."""

import re
from functools import partial

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import ComparisonMode, Outcome
from sim2real.replay.commands.git.base import Git
from sim2real.replay.model import tables
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.facts import CallbackFact, Fact, Row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.resources.repository_state import PastCommit, RepositoryState, is_trackable
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.matcher import Matcher

ONELINE = lazy_pattern(r"[*| ]*([0-9a-f]{6,40}) (?:\([^)]*\) )?(.+)")
CHANGED_FILE_LINE = lazy_pattern(r"([AMD])\t(.+)| (\S+)\s+\|\s+\S.*")
FILE_AT_REVISION = lazy_pattern(r"HEAD(?:(?P<tilde>~)(?P<count>\d{0,3})|(?P<carets>\^+))?:(?P<path>.+)")
FORMAT_FIELDS = {
    "h": "(?P<alias>[0-9a-f]{6,40})",
    "H": "(?P<alias>[0-9a-f]{6,40})",
    "s": "(?P<message>.+)",
    "an": "(?P<author>.+?)",
}
DISPLAY_OPTIONS = "n # oneline format pretty stat name-status name-only decorate graph no-decorate date abbrev-commit s"


def _compile_format(text: str) -> Matcher:
    """Return a matcher for the lines that `--format=<text>` prints."""
    pieces, fields = re.split(r"%(a.|c.|.)", re.sub(r"^t?format:", "", text))[:13], dict(FORMAT_FIELDS)
    parts = [fields.pop(piece, ".*?") if i % 2 else re.escape(piece) for i, piece in enumerate(pieces)]
    return Matcher("".join(parts) if not ("%h" in text and "%H" in text) else ".*")


class Log(Git):
    subcommands = "log show"
    comparison_mode = ComparisonMode.ROWS
    options_with_values = "n author since"
    lists_all_rows = False

    def parse_options(self) -> None:
        format_text = self.options.get_value("format pretty")
        self.format = _compile_format(format_text) if format_text and "%" in format_text else None
        self.limit = 1 if self.subcommand == "show" else self.options.get_number("n # max-count")
        self.is_one_line = self.options.has_any("oneline") or format_text == "oneline" or self.format is not None
        self.max_lines = (
            self.limit if self.is_one_line and not self.options.has_any("stat name-status name-only p") else None
        )
        revision = next(filter(None, map(FILE_AT_REVISION.fullmatch, self.operands)), None)
        self.shown_file = revision["path"] if revision else None
        self.ancestor_count = (
            len(revision["carets"] or "") + int(revision["count"] or bool(revision["tilde"])) if revision else 0
        )
        if self.shown_file:
            self.comparison_mode = ComparisonMode.TEXT

    def score_line(self, line: str) -> float:
        if ONELINE.fullmatch(line) or re.match(r"commit \w|Author:|Date:", line) or CHANGED_FILE_LINE.fullmatch(line):
            return scores.RECOGNIZED
        return scores.NO_MATCH if self.is_one_line and not self.format and self.max_lines else scores.WEAK

    def _parse_commit_header(self, line: str) -> PastCommit | None:
        """Return the commit whose entry `line` starts, or None."""
        if self.format and (format_match := self.format.fullmatch(line)):
            fields = format_match.groupdict()
            return PastCommit(fields.get("alias"), fields.get("message"), fields.get("author"))
        if match := re.match(r"commit ([0-9a-f]{6,40})", line):
            return PastCommit(match[1], None)
        if self.is_one_line and (match := ONELINE.fullmatch(line)):
            return PastCommit(match[1], match[2])
        return None

    def _parse_commits(self, view: View) -> list[PastCommit]:
        """Return the commits in `view`, in the order printed."""
        commits: list[PastCommit] = []
        for line in (line for line in view.lines if line.strip() and len(line) < 500):
            if commits and (match := CHANGED_FILE_LINE.fullmatch(line)):
                commits[-1].files[match[2] or match[3]] = match[1] or "M"
            elif commit := self._parse_commit_header(line):
                commits.append(commit)
            elif commits and line.startswith("Author:"):
                commits[-1].author = line.removeprefix("Author:").strip()
            elif commits and line.startswith("    "):
                commits[-1].message = commits[-1].message or line.strip()
            elif commits and self.options.has_any("name-only") and not line.startswith("Date:"):
                commits[-1].files[line] = "M"
        return commits

    def parse_output(self, view: View) -> list[Fact]:
        if name := self.shown_file:
            return [CallbackFact(partial(self._record_file_content, name, view))]
        commits = self._parse_commits(view)
        rows = [Row(tables.COMMITS, commit.message or f"number {index}") for index, commit in enumerate(commits)]
        # Files are compared only where no seed can hold them, since `--stat` abbreviates their names.
        rows += [
            Row(tables.COMMIT_FILES, name) for commit in commits for name in commit.files if not is_trackable(name)
        ]
        return [CallbackFact(partial(self._record_log, view, commits)), *rows]

    def _record_file_content(self, name: str, view: View, state: MachineState) -> None:
        """Record `view` as the content of the file `name` in the commit that the operand names."""
        repo = self.get_repository(state)
        if not self.ancestor_count:
            repo.get_head_blob(state.tree.get_node(repo.to_absolute_path(name))).observe_view(view)
        elif blob := self._get_older_blob(repo, name):
            with state.context.record_as_assumed():
                blob.observe_view(view)

    def _get_older_blob(self, repo: RepositoryState, name: str) -> Blob | None:
        """Return the content of `name` in the ancestor of HEAD, or None unless that commit predates the trajectory."""
        history = repo.history
        index = self.ancestor_count - len(history.new_messages)
        if index < 0 or history.is_invalidated or not history.position + index or not is_trackable(name):
            return None
        return history.get_commit(history.position + index).blobs.setdefault(name, Blob(repo.context, name))

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        super().apply_to_repository(state, repo, outcome)
        if self.shown_file and self.ancestor_count and outcome.has_succeeded:
            self._get_older_blob(repo, self.shown_file)

    def find_extra_difference(self, state: MachineState, recorded: View, real: View) -> str | None:
        recorded_messages, real_messages = (
            [commit.message for commit in self._parse_commits(view)] for view in (recorded, real)
        )
        shared_messages = set(recorded_messages) & set(real_messages)
        orders = [
            [message for message in messages if message in shared_messages]
            for messages in (recorded_messages, real_messages)
        ]
        if recorded.is_ordered and orders[0] != orders[1]:
            return "the commits are really in another order"
        return super().find_extra_difference(state, recorded, real)

    def _record_log(self, view: View, commits: list[PastCommit], state: MachineState) -> None:
        """Record what `commits`, parsed from `view`, imply about the history, the branches and the upstream."""
        repo = self.get_repository(state)
        history, lists_unpushed = (
            repo.history,
            any(re.match(r"(origin/\S+|@\{u\w*\})\.\.", word) for word in self.operands),
        )
        if lists_unpushed or any("origin/" in text for text in (*view.lines, *self.operands)):
            repo.record_remote()
        if len(self.operands) == 1 and not lists_unpushed:
            self._record_other_branch(repo, commits, view)
        has_other_revision = not lists_unpushed and any(word != "HEAD" for word in self.operands)
        if history.is_invalidated or view.filter_patterns or has_other_revision:
            return
        if self.options.has_only(DISPLAY_OPTIONS) and not lists_unpushed:
            self._record_head_and_count(repo, view, commits)
        initial_commits = [commit for commit in commits if commit.message not in history.new_messages]
        upstream_index = next(
            (index for index, line in enumerate(view.lines) if "origin/" in line and self.is_one_line), 0
        )
        repo.ahead = repo.ahead or (
            len(initial_commits) if lists_unpushed else max(upstream_index - len(history.new_messages), 0)
        )
        self._record_initial_commits(state, repo, initial_commits)

    def _record_other_branch(self, repo: RepositoryState, commits: list[PastCommit], view: View) -> None:
        """If the operand names another branch, record that it exists, with those of `commits` that only it has."""
        branch = self.operands[0].rpartition("..")[2]
        is_remote = re.fullmatch(r"origin/[\w/.-]+", self.operands[0]) and ".." not in self.operands[0]
        if is_remote and not repo.has_pushed and not repo.history.is_invalidated and not view.filter_patterns:
            # The commits that it shares with the current branch are left out when the seed is built.
            repo.branches.observe_row(branch)
            repo.branch_logs.setdefault(branch, commits)
            repo.is_remote_log_complete = view.is_complete and self.limit is None
        elif branch not in ("", "HEAD", repo.branch) and (".." in self.operands[0] or branch in repo.branches.rows):
            repo.branches.observe_row(branch)
            shared_messages = {commit.message for commit in repo.history.log}
            repo.branch_logs.setdefault(branch, [commit for commit in commits if commit.message not in shared_messages])
            if repo.branch_logs[branch]:
                repo.unmerged.add(branch)

    def _record_head_and_count(self, repo: RepositoryState, view: View, commits: list[PastCommit]) -> None:
        """Record the newest message and the number of commits, where an unfiltered log shows them."""
        if commits and commits[0].message and view.is_ordered and view.part in ("all", "head"):
            repo.history.record.observe_attribute("newest message", commits[0].message)
        total = view.count if self.is_one_line else None
        if view.is_complete:
            total = len(commits)
        if total and (self.limit is None or total < self.limit):
            repo.history.record_count(total)

    def _record_initial_commits(self, state: MachineState, repo: RepositoryState, commits: list[PastCommit]) -> None:
        """Merge `commits`, which predate the trajectory, into the history, and assume that their files exist."""
        history = repo.history
        for index, commit in enumerate(commits, history.position):
            known_commit = history.get_commit(index)
            known_commit.alias, known_commit.message = (
                known_commit.alias or commit.alias,
                known_commit.message or commit.message,
            )
            known_commit.author = known_commit.author or commit.author
            known_commit.files.update(commit.files)
        latest_changes = {name: letter for commit in reversed(commits) for name, letter in commit.files.items()}
        with state.context.record_as_assumed():
            for name in (name for name, letter in latest_changes.items() if letter != "D"):
                state.tree.record_exists(repo.to_absolute_path(name)).observe_attribute("kind", "file")


class RevList(Git):
    subcommands = "rev-list"
    always_has_output, max_lines = True, 1

    def score_line(self, line: str) -> float:
        return scores.DISTINCTIVE if line.isdigit() else scores.NO_MATCH

    def parse_output(self, view: View) -> list[Fact]:
        counts = [int(line) for line in view.lines if self.options.has_any("count") and re.fullmatch(r"\d{1,9}", line)]
        return [CallbackFact(partial(self._record_count, count)) for count in counts[:1]]

    def _record_count(self, count: int, state: MachineState) -> None:
        """Record `count` as the number of unpushed commits or of all commits, depending on the operands."""
        repo = self.get_repository(state)
        if any(word.startswith("origin/") and ".." in word for word in self.operands):
            repo.record_remote()
            repo.ahead = repo.ahead or min(count, 200)
        elif self.operands in (["HEAD"], [repo.branch or "main"]):
            repo.history.record_count(count)
