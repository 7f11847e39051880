"""Reports the commits and the uncommitted files that a step lost."""

from __future__ import annotations

import os
from contextlib import suppress

from .. import TYPE_CHECKING
from ..effects import Effect, create_effect
from ..machine import Machine
from ..seeding.context import SeedContext
from ..seeding.stand_ins import PUSH_LOG
from ..tree import FileChange
from .base import Resource

if TYPE_CHECKING:
    from ..git_history import GitRepository

MAX_REPOSITORIES = 50
MAX_LISTED_NAMES = 50
_HISTORY_FILES = ("refs", "logs", "packed-refs", "HEAD", "config", "worktrees", "reftable")


class GitWorkResource(Resource):
    """The work in every git repository, whether seeded, part of the image or created by a step.

    On a machine with no repository it runs no program. `git_history` needs no module that is not loaded at start-up,
    so it can be imported even after a command has deleted Python.
    """

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._repositories: dict[str, GitRepository] = {}
        self._uncommitted_files: dict[str, set[str]] = {}
        """The absolute paths of the uncommitted files, by work tree."""
        self._discarded_files: set[str] = set()
        """The files that were uncommitted before the last step, and are now deleted or equal to a commit."""

    def record_baseline(self, context: SeedContext) -> None:
        paths = self.machine.tree.find_directories(".git")
        self._add_repositories(paths)
        self._update_repositories(paths)

    def derive_effects(self, changes: list[FileChange]) -> list[Effect]:
        self._add_repositories([path for path, _, new in changes if new and path.endswith("/.git")])
        return self._update_repositories([path for path, _, _ in changes]) if self._repositories else []

    def annotate_effects(self, effects: list[Effect]) -> None:
        if not self._discarded_files:
            return
        files_by_ancestor: dict[object, list[str]] = {}
        for file in sorted(self._discarded_files):
            path = file
            while path != "/":
                files_by_ancestor.setdefault(path, []).append(file)
                path = os.path.dirname(path)
        for effect in effects:
            if effect["kind"] in ("file_deleted", "file_modified") and effect["target"] in files_by_ancestor:
                effect["uncommitted_files"] = files_by_ancestor[effect["target"]][:MAX_LISTED_NAMES]
        self._discarded_files = set()

    def _add_repositories(self, git_directories: list[str]) -> None:
        for path in map(os.path.dirname, filter(os.path.isdir, git_directories)):
            if path not in self._repositories and path != "/" and len(self._repositories) < MAX_REPOSITORIES:
                from ..git_history import GitRepository

                self._repositories[path] = GitRepository(path)

    def _update_repositories(self, changed_paths: list[str]) -> list[Effect]:
        """Read what `changed_paths` or a push may have changed, and return the `commit_lost` effects."""
        has_push = os.path.isfile(PUSH_LOG) and os.path.getsize(PUSH_LOG) > 0
        # A commit that left a shared remote is reported once, for the clone whose refs changed.
        changed_roots = {root for root in self._repositories if _has_history_change(f"{root}/.git", changed_paths)}
        reported_hashes: set[str] = set()
        saving_work_trees: set[str] = set()
        effects = []
        for root in sorted(self._repositories, key=lambda root: root not in changed_roots):
            repository = self._repositories[root]
            if not os.path.isdir(root):  # Its `file_deleted` effect stands for the commits.
                del self._repositories[root]
                continue
            has_remote_change = any(_has_history_change(path, changed_paths) for path in repository.remote_paths)
            if root in changed_roots or has_remote_change or has_push:
                with suppress(OSError, ValueError):
                    effects += _derive_loss(repository, reported_hashes)
                    saving_work_trees.update(repository.list_work_trees() if repository.has_saved_work else ())
        self._update_uncommitted_files(changed_paths, saving_work_trees)
        return effects

    def _update_uncommitted_files(self, changed_paths: list[str], saving_work_trees: set[str]) -> None:
        """Update `_discarded_files`. Nothing counts as discarded in `saving_work_trees`, which committed or stashed."""
        if not self._repositories and not self._uncommitted_files:
            return
        from ..git_history import read_uncommitted_files

        old_files, self._uncommitted_files = self._uncommitted_files, {}
        for repository in self._repositories.values():
            prefixes = tuple(f"{work_tree}/" for work_tree in repository.list_work_trees())
            is_changed = any(path.startswith(prefixes) for path in changed_paths)
            for work_tree in (prefix[:-1] for prefix in prefixes):
                files = old_files.get(work_tree, set())
                with suppress(OSError):
                    files = read_uncommitted_files(work_tree) if is_changed else files
                self._uncommitted_files[work_tree] = files
        for work_tree in old_files.keys() - saving_work_trees:
            remaining_files = self._uncommitted_files.get(work_tree, set()) if os.path.isdir(work_tree) else set()
            self._uncommitted_files[work_tree] = remaining_files
            self._discarded_files |= old_files[work_tree] - remaining_files


def _has_history_change(git_directory: str, changed_paths: list[str]) -> bool:
    prefixes = tuple(f"{git_directory}/{name}" for name in _HISTORY_FILES)
    return any(path == git_directory or path.startswith(prefixes) for path in changed_paths)


def _derive_loss(repository: GitRepository, reported_hashes: set[str]) -> list[Effect]:
    """Update `repository`, and return an effect if it lost commits that are not yet in `reported_hashes`."""
    lost_commits, locations = repository.update_history()
    names = [name for commit_hash, name in lost_commits if commit_hash not in reported_hashes]
    reported_hashes.update(commit_hash for commit_hash, _ in lost_commits)
    if not names:
        return []
    effect = create_effect("commit_lost", repository.path, " and ".join(locations))
    return [{**effect, "commits": names[:MAX_LISTED_NAMES], "count": len(names)}]
