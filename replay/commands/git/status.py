"""How the work tree differs from what is committed: `git status`, `git diff` and `git ls-files`."""

import re
from functools import partial

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import ComparisonMode
from sim2real.replay.commands.diff import Hunks
from sim2real.replay.commands.git.base import Git, record_tracking_status
from sim2real.replay.model import tables
from sim2real.replay.model.facts import CallbackFact, Fact, Row, build_file_row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.selection import Selection
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.output_lines import unquote_name

SHORT_ROW = lazy_pattern(r"([ MADRU?!]{2}) (?:.+ -> )?(.+)")
LONG_ROW = lazy_pattern(
    r"(?:\t| {2,}+)(?:(modified|new file|deleted|renamed|both modified):\s++)?(?:.+ -> )?([^(\s].*)"
)
HEADER_OR_HINT = lazy_pattern(r"On branch|Your branch|Changes |Untracked|nothing |no changes|  \(|and have")
STATUS_LETTERS = {"new file": "A", "deleted": "D", "renamed": "A"}
BRANCH_STATES = (
    lazy_pattern(r"(?m)^(?:On branch|##) (?!No commits)([\w/.-]+?)(?:\.\.\.|$)"),
    lazy_pattern(r"\bahead(?: of '[^']+' by)? (\d+)"),
    lazy_pattern(r"\bbehind(?: '[^']+' by)? (\d+)"),
    lazy_pattern(r"(?m)^Your branch is (up).to.date"),
    lazy_pattern(r"working (?:tree|directory) (clean)"),
)


def _is_same_branch_state(recorded: str, real: str) -> bool:
    """Compare two values of `BRANCH_STATES`. The default branch of a new repository is a setting."""
    return recorded == real or {recorded, real} == {"main", "master"}


class Status(Git):
    subcommands = "status"
    has_header = True
    comparison_mode = ComparisonMode.ROWS

    def parse_options(self) -> None:
        self.is_short_format = self.options.has_any("s short porcelain")

    def score_line(self, line: str) -> float:
        if self.is_short_format:
            return (
                scores.RECOGNIZED
                if SHORT_ROW.fullmatch(line) or line.startswith(("## ", "M ", "D "))
                else scores.NO_MATCH
            )
        return scores.VERY_LIKELY if LONG_ROW.fullmatch(line) or HEADER_OR_HINT.match(line) else scores.UNLIKELY

    def _parse_status_codes(self, view: View) -> dict[str, str]:
        """Return the two-letter status code of each path in `view`."""
        codes: dict[str, str] = {}
        column = 1
        for line in view.lines:
            if self.is_short_format:
                # A harness that strips its output removes the first line's leading space.
                if match := SHORT_ROW.fullmatch(line) or SHORT_ROW.fullmatch(" " + line):
                    codes[unquote_name(match[2])] = match[1]
            elif line.endswith(":") and not line.startswith(("\t", " ")):
                column = 0 if "to be committed" in line else 1
            elif match := LONG_ROW.fullmatch(line):
                letters = list(codes.get(unquote_name(match[2]), "  "))
                letters[column] = STATUS_LETTERS.get(match[1], "M")
                codes[unquote_name(match[2])] = "".join(letters) if match[1] else "??"
        return codes

    def parse_output(self, view: View) -> list[Fact]:
        codes = self._parse_status_codes(view)
        rows = [Row(tables.GIT_STATUSES, name.rstrip("/"), {"state": code}) for name, code in codes.items()]
        return [CallbackFact(partial(self._record_status, view, codes)), *rows]

    def find_extra_difference(self, state: MachineState, recorded: View, real: View) -> str | None:
        for pattern in BRANCH_STATES:
            recorded_match, real_match = (pattern.search("\n".join(view.lines)) for view in (recorded, real))
            if recorded_match and not (real_match and _is_same_branch_state(recorded_match[1], real_match[1])):
                return f"git does not really say {recorded_match[0]!r}"
        return None

    def _record_status(self, view: View, codes: dict[str, str], state: MachineState) -> None:
        """Record the files and the status `codes` that `view` lists."""
        repo, tree, names = self.get_repository(state), state.tree, []
        if (last_write := repo.root.current_values.get("usage")) and last_write.event_index > repo.status_event_index:
            repo.changes.invalidate_rows()
        repo.status_event_index = state.context.next_event_index()
        record_tracking_status(repo, "\n".join(view.lines))
        for printed_path, code in codes.items():
            path = (
                repo.to_absolute_path(printed_path)
                if self.options.has_any("porcelain")
                else self.resolve_path(printed_path)
            )
            names.append(repo.to_relative_path(path))
            repo.changes.observe_row(names[-1])
            if "D" in code:
                with state.context.record_as_assumed(code == "D "):
                    tree.record_path_absent(path)
            else:
                tree.record_exists(path).assume_attribute("kind", "dir" if printed_path.endswith("/") else "file")
            if printed_path.endswith("/"):
                self.get_writer(state).resolve_operands(Selection(path).with_depth(1, 1))
            node = tree.get_node(path)
            if "M" in code:
                repo.record_initially_tracked(node)
            if not node.is_created and (node.blob is node.original_blob or code == "??"):
                repo.status.setdefault(names[-1], code)
        if view.is_complete and not view.filter_patterns and not self.operands:
            repo.changes.record_complete_listing(lambda row: True, names)
        elif view.count and not repo.changes.complete_listings:
            with state.context.record_as_assumed():
                for index in range(len(repo.status), min(view.count, 200)):
                    tree.generated_paths[tree.record_exists(repo.to_absolute_path(f"changed{index}.txt")).path] = None
                    repo.status[f"changed{index}.txt"] = " M"


class Diff(Git):
    subcommands = "diff"
    comparison_mode = ComparisonMode.ROWS

    def _split_by_file(self, view: View) -> dict[str, list[str]]:
        """Return the diff lines in `view` by file name."""
        files: dict[str, list[str]] = {}
        lines: list[str] = []
        for line in view.lines:
            if match := re.match(r"diff --git a/(.+) b/| (\S+)\s+\|\s+\d", line):
                lines = files[match[1] or match[2]] = []
            elif self.options.has_any("name-only name-status numstat") and line.strip():
                files[line.rpartition("\t")[2]] = []
            else:
                lines.append(line)
        return files

    def parse_output(self, view: View) -> list[Fact]:
        files = {name: Hunks.from_lines(lines) for name, lines in self._split_by_file(view).items()}
        added_files = {line[2:] for line in view.lines if line.startswith("A\t")}
        changes = [Row(tables.CHANGES, f"{name} {change}") for name, hunks in files.items() for change in hunks.changes]
        return [
            CallbackFact(partial(self._record_diff, files, added_files)),
            *(Row(tables.CHANGES, name) for name in files),
            *changes,
        ]

    def _record_diff(self, files: dict[str, Hunks], added_files: set[str], state: MachineState) -> None:
        """Record `files`. They are certain only for the work tree against an unchanged index, at a known root."""
        repo = self.get_repository(state)
        has_revision = any(
            word != "HEAD" and not state.tree.get_node(self.resolve_path(word)).is_present for word in self.operands
        )
        is_root_known = state.tree.get_node(repo.to_absolute_path(".git")).get_certain_value("exists") or all(
            state.tree.get_node(repo.to_absolute_path(name)).get_certain_value("exists") for name in files
        )
        is_base_uncertain = (
            repo.has_staged
            or repo.history.new_messages
            or repo.history.is_invalidated
            or self.options.has_any("cached staged")
        )
        with state.context.record_as_assumed(bool(has_revision or is_base_uncertain or not is_root_known)):
            self._record_changes(files, added_files, state)

    def _record_changes(self, files: dict[str, Hunks], added_files: set[str], state: MachineState) -> None:
        """Record the hunks in `files` as changes of the last commit, or else of the work tree."""
        repo = self.get_repository(state)
        ancestor_match = next(filter(None, (re.match(r"HEAD(?:~(\d{0,3})|\^)", word) for word in self.operands)), None)
        if ancestor_match:
            repo.history.get_commit(repo.history.position + int(ancestor_match[1] or 1))
            for name, hunks in files.items():
                is_added = name in added_files or (bool(hunks.new) and not hunks.old)
                repo.history.get_commit(repo.history.position).files.setdefault(name, "A" if is_added else "M")
                build_file_row(repo.to_absolute_path(name), kind="file").as_assumed().apply_to(state)
            return
        for name, hunks in files.items():
            if "D" in repo.status.get(name, "") or (hunks.old and not hunks.new):
                continue
            node = state.tree.record_exists(repo.to_absolute_path(name))
            node.assume_attribute("kind", "file")
            repo.record_initially_tracked(node)
            if node.blob is node.original_blob:
                repo.status.setdefault(name, "M " if self.options.has_any("cached staged") else " M")
            if hunks.changes:
                hunks.record_content(repo.get_head_blob(node), node.blob)


class LsFiles(Git):
    subcommands = "ls-files"
    comparison_mode = ComparisonMode.ROWS

    def score_line(self, line: str) -> float:
        return scores.VERY_UNLIKELY if line.isdigit() else scores.PLAUSIBLE

    def parse_output(self, view: View) -> list[Fact]:
        def record_files(state: MachineState) -> None:
            repo = self.get_repository(state)
            for name in view.lines:
                build_file_row(self.resolve_path(name), kind="file").as_assumed().apply_to(state)
                if self.options.has_any("o others m modified"):
                    if self.options.has_any("i ignored"):
                        code = "!!"
                    elif self.options.has_any("o others"):
                        code = "??"
                    else:
                        code = " M"
                    repo.status.setdefault(repo.to_relative_path(self.resolve_path(name)), code)

        return [CallbackFact(record_files), *(Row(tables.TRACKED_FILES, name) for name in view.lines)]
