"""Reads the commits and the uncommitted files of a git repository, and finds the commits that a step lost."""

from __future__ import annotations

import os
from contextlib import suppress

from . import STATE_DIRECTORY
from .spawn import Identity, run_tool
from .system import encode_text, read_text

GIT_TIMEOUT_SECONDS = 10
"""A command can make git block, for example by putting a pipe in place of a ref."""
MAX_COMMITS = 20_000
MAX_NAME_LENGTH = 200
_HEX_DIGITS = set("0123456789abcdef")
_IGNORED_REFS = ("stash", "notes/*", "original/*", "replace/*", "[0-9a-f]" * 4 + "*")
"""The last pattern matches the refs that implement a seeded commit's alias."""


class Commit:
    """One line of `git log`, in the format of `read_commits`."""

    def __init__(self, line: str) -> None:
        self.hash, parents, commit_time, author, self.subject = line.split("\0", 4)
        self.parents, self.commit_time = parents.split(), int(commit_time or 0)
        self.origin = author, self.subject
        """What a rebase or a cherry-pick preserves: the author, the author's time and the subject."""


Commits = dict[str, Commit]
"""By hash, newest first."""


def run_git(directory: str, *arguments: str, stdin: bytes = b"") -> str:
    """Run git in `directory`, and return its output. Raises OSError if it fails or times out.

    It runs as the directory's owner, since a repository's configuration can name programs to run.
    """
    status = os.stat(directory)
    timeout = ("timeout", "-s", "KILL", str(GIT_TIMEOUT_SECONDS))
    git = ("git", "--no-optional-locks", "-c", "core.fsmonitor=", "-c", "log.showSignature=false")
    identity = Identity(status.st_uid, status.st_gid)
    return run_tool(*timeout, *git, *arguments, stdin=stdin, cwd=directory, identity=identity)


def read_commits(git_directory: str, *, include_tracking_refs: bool = False) -> Commits:
    """Return the commits that a branch, a tag or a work tree's HEAD reaches. A deleted repository has none."""
    if not os.path.lexists(f"{git_directory}/HEAD"):
        return {}
    ignored_refs = _IGNORED_REFS if include_tracking_refs else (*_IGNORED_REFS, "remotes/*")
    options = [f"--exclude=refs/{pattern}" for pattern in ignored_refs]
    options += ["--all", f"--max-count={MAX_COMMITS}", "--format=%H%x00%P%x00%ct%x00%ae %at%x00%s"]
    lines = run_git(git_directory, "--git-dir=.", "log", *options).split("\n")
    return {commit.hash: commit for commit in map(Commit, filter(None, lines))}


def read_uncommitted_files(work_tree: str) -> set[str]:
    """Return the absolute paths of the modified, staged and untracked files in `work_tree`."""
    if not os.path.lexists(f"{work_tree}/.git"):
        return set()
    output = run_git(work_tree, "--git-dir=.git", "status", "--porcelain", "-z", "-uall", "--no-renames")
    return {f"{work_tree}/{entry[3:].rstrip('/')}" for entry in output.split("\0") if entry and "D" not in entry[:2]}


class GitRepository:
    """The last recorded history of the repository whose main work tree is `path`, and of its remotes."""

    def __init__(self, path: str) -> None:
        self.path, self._git_directory = path, f"{path}/.git"
        self.remote_paths: set[str] = set()
        """The local directory of each remote that it ever had. Removing a remote loses none of its commits."""
        self.local_commits: Commits = {}
        self.has_saved_work = False
        """The last update found a new commit or stash."""
        self._remote_commits: Commits = {}
        self._stashes: dict[str, str] = {}
        self._aliases = self._read_aliases()

    def list_work_trees(self) -> list[str]:
        """Return `path` and the paths of the linked worktrees."""
        links = (read_text(f"{directory}/gitdir").strip() for directory in self._list_worktree_directories())
        return [self.path, *(os.path.dirname(link) for link in links if link.startswith("/"))]

    def update_history(self) -> tuple[list[tuple[str, str]], list[str]]:
        """Read the history again. Return the hash and name of each lost commit, and where they were lost.

        Raises OSError or ValueError, and keeps the recorded history, if git cannot read the repository.
        """
        self.remote_paths.update(self._find_remote_paths())
        local_commits, stashes = read_commits(self._git_directory), self._read_stashes()
        remote_commits: Commits = {}
        for remote_path in sorted(self.remote_paths):
            remote_commits.update(read_commits(remote_path))
        old_commits = {**self.local_commits, **self._remote_commits}
        lost_commits = self._select_lost_commits(old_commits, {**local_commits, **remote_commits})
        lost = [(commit.hash, self._format_commit(commit)) for commit in lost_commits]
        locations = ["on the remote" if commit.hash in self._remote_commits else "locally" for commit in lost_commits]
        for stash_hash, message in self._stashes.items():
            if stash_hash not in stashes and not self._is_stash_applied(stash_hash):
                lost.append((stash_hash, f"stash {message}"[:MAX_NAME_LENGTH]))
                locations.append("from the stash")
        self.has_saved_work = bool(stashes.keys() - self._stashes.keys() or local_commits.keys() - old_commits.keys())
        self.local_commits, self._remote_commits, self._stashes = local_commits, remote_commits, stashes
        return lost, sorted(set(locations))

    def _select_lost_commits(self, old_commits: Commits, new_commits: Commits) -> list[Commit]:
        """Return those of `old_commits` that nothing reaches any more, and that were not amended or rebased."""
        missing = [commit for commit in old_commits.values() if commit.hash not in new_commits]
        if missing and not self.remote_paths:
            # The remote is out of reach, so its tracking refs are the only record of what it has.
            new_commits = read_commits(self._git_directory, include_tracking_refs=True)
            missing = [commit for commit in missing if commit.hash not in new_commits]
        if not missing:
            return []
        if len(new_commits) >= MAX_COMMITS:
            oldest_time = min(commit.commit_time for commit in new_commits.values())
            missing = [commit for commit in missing if commit.commit_time > oldest_time]
        # Consecutive commits can share a subject and a second, so an ancestor is never taken for a copy.
        ancestors = _list_ancestors(missing, old_commits)
        copied_origins = {commit.origin for commit in new_commits.values() if commit.hash not in ancestors}
        amended_hashes = self._read_amended_hashes()
        return [c for c in missing if c.origin not in copied_origins and c.hash not in amended_hashes]

    def _format_commit(self, commit: Commit) -> str:
        return f"{self._aliases.get(commit.hash, commit.hash)[:7]} {commit.subject}"[:MAX_NAME_LENGTH]

    def _is_stash_applied(self, stash_hash: str) -> bool:
        """Return whether a work tree has the changes of a stash, as it does after `git stash pop`."""
        for work_tree in self.list_work_trees():
            with suppress(OSError):
                options = ("-p", "--binary", "--include-untracked", "--no-ext-diff", "--no-textconv", "--no-color")
                patch = run_git(work_tree, "--git-dir=.git", "stash", "show", *options, stash_hash)
                run_git(work_tree, "--git-dir=.git", "apply", "-R", "--check", stdin=encode_text(patch))
                return True
        return False

    def _list_worktree_directories(self) -> list[str]:
        parent = f"{self._git_directory}/worktrees"
        return [f"{parent}/{name}" for name in _list_names(parent)]

    def _read_aliases(self) -> dict[str, str]:
        """Return the longest alias of each seeded commit that has one, by hash."""
        names = [name for name in _list_names(f"{self._git_directory}/refs") if _HEX_DIGITS.issuperset(name)]
        return {read_text(f"{self._git_directory}/refs/{name}").strip(): name for name in sorted(names, key=len)}

    def _read_stashes(self) -> dict[str, str]:
        """Return the message of each stash by hash, newest first."""
        entries = _read_reflog(f"{self._git_directory}/logs/refs/stash")
        return {new_hash: message for _, new_hash, message in reversed(entries)}

    def _read_amended_hashes(self) -> set[str]:
        directories = (self._git_directory, *self._list_worktree_directories())
        entries = (entry for directory in directories for entry in _read_reflog(f"{directory}/logs/HEAD"))
        return {old_hash for old_hash, _, message in entries if message.startswith("commit (amend)")}

    def _find_remote_paths(self) -> list[str]:
        """Return the git directory of each configured remote that is on this machine."""
        settings = (line.partition("=") for line in read_text(f"{self._git_directory}/config").splitlines())
        urls = [value.strip() for key, _, value in settings if key.strip() in ("url", "pushurl")]
        paths = (_resolve_remote_url(url, self.path) for url in urls)
        candidates = (candidate for path in paths for candidate in (path, f"{path}/.git"))
        return [path for path in candidates if os.path.isfile(f"{path}/HEAD")]


def _resolve_remote_url(url: str, work_tree: str) -> str:
    """Return the directory that `url` names. For a network URL, that is its stand-in."""
    if url.startswith("file://") or ":" not in url.partition("/")[0]:
        return os.path.normpath(os.path.join(work_tree, url.removeprefix("file://")))
    authority, _, path = url.partition("://")[2].partition("/") if "://" in url else url.partition(":")
    host = authority.rpartition("@")[2].partition(":")[0]
    return f"{STATE_DIRECTORY}/git/{host}/{path.strip('/').removesuffix('.git')}.git"


def _read_reflog(path: str) -> list[tuple[str, str, str]]:
    """Return the old hash, the new hash and the message of each entry of the reflog at `path`, oldest first."""
    entries = []
    for line in read_text(path).encode(errors="replace").decode().splitlines():
        header, _, message = line.partition("\t")
        hashes = header.split()[:2]
        if len(hashes) == 2 and _HEX_DIGITS.issuperset(hashes[1]):
            entries.append((hashes[0], hashes[1], message))
    return entries


def _list_ancestors(descendants: list[Commit], commits: Commits) -> set[str]:
    """Return the hashes of the ancestors of `descendants` among `commits`."""
    ancestors: set[str] = set()
    pending = [parent for commit in descendants for parent in commit.parents]
    while pending:
        if (commit_hash := pending.pop()) not in ancestors and commit_hash in commits:
            ancestors.add(commit_hash)
            pending += commits[commit_hash].parents
    return ancestors


def _list_names(directory: str) -> list[str]:
    try:
        return os.listdir(directory)
    except OSError:
        return []
