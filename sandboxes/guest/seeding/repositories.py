"""Builds git repositories, and the local bare repositories that stand in for their remotes."""

from __future__ import annotations

import os
import re
import stat
from contextlib import suppress

from .. import STATE_DIRECTORY, TYPE_CHECKING
from ..spawn import run_tool
from ..system import encode_text, remove_path, write_file
from .context import SeedContext
from .stand_ins import PUSH_LOG, install_program, save_original_program

if TYPE_CHECKING:
    from sim2real.schema.seed import Branch, Commit, Repository, Worktree

_GIT_EXEC_PATH = "/usr/lib/git-core"
_REMOTE_URL = re.compile(r"(?:\w+://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/]*@)?([^/:]+):)/*(.+?)(?:\.git)?/?")
_HOUR_SECONDS = 3600
BranchMarks = dict[str, list[int]]
"""The fast-import marks of each branch's commits, oldest first, by branch name."""


class FastImportStream:
    """The input for `git fast-import`, which creates every commit in one process. Commits are an hour apart."""

    def __init__(self, start: float, executable_paths: set[str]) -> None:
        self.stream = b""
        self._executable_paths = executable_paths
        self._last_mark, self._time = 0, int(start)

    def add_commits(self, marks: list[int], commits: list[Commit]) -> list[int]:
        """Append `commits` to the history `marks`, and return the marks of the resulting history."""
        marks = list(marks)
        for commit in commits:
            self._last_mark += 1
            self._time += _HOUR_SECONDS
            name, _, email = " ".join((commit.author or "User <user@localhost>").split()).partition("<")
            name = name.replace(">", "").strip() or "User"
            email = re.sub("[<>]", "", email) or f"{name.lower().replace(' ', '.')}@localhost"
            header = f"reset refs/import\ncommit refs/import\nmark :{self._last_mark}\n"
            self.stream += encode_text(f"{header}committer {name} <{email}> {self._time} +0000\n")
            self.stream += _format_data(commit.message.rstrip("\n") + "\n") + (
                b"from :%d\n" % marks[-1] if marks else b""
            )
            for path, text in commit.files.items():
                quoted = '"' + "".join(f"\\{byte:03o}" for byte in encode_text(os.path.normpath(path))) + '"'
                mode = 755 if os.path.normpath(path) in self._executable_paths else 644
                self.stream += f"D {quoted}\n".encode() if text is None else f"M {mode} inline {quoted}\n".encode()
                self.stream += b"" if text is None else _format_data(text)
            marks.append(self._last_mark)
            if alias := commit.alias:
                for length in {len(alias), 7, 8} - {40}:
                    self.set_ref(f"refs/{alias[:length]}", marks)
        return marks

    def add_branch(self, trunk: list[int], branch: Branch) -> list[int]:
        """Add `branch`, which diverges `branch.behind` commits before the end of `trunk`. Return its marks."""
        return self.add_commits(trunk[: max(len(trunk) - branch.behind, 0)], branch.commits)

    def set_ref(self, ref: str, marks: list[int]) -> None:
        """Point `ref` at the last of `marks`, if there is one."""
        if "\n" in ref:
            raise ValueError("a branch's name holds no line break")
        if marks:
            self.stream += encode_text(f"reset {ref}\nfrom :{marks[-1]}\n\n")


def _format_data(text: str) -> bytes:
    data = encode_text(text)
    return b"data %d\n%s\n" % (len(data), data)


def refresh_indexes(context: SeedContext) -> None:
    """Record the files' final owners and times in each index, or `git diff-index` would list them all as changed."""
    for repository in context.seed.repositories:
        with suppress(OSError):  # The seed may have removed git or the repository.
            status = os.stat(index := f"{repository.path}/.git/index")
            run_tool("git", "--git-dir=.git", "update-index", "-q", "--refresh", cwd=repository.path)
            os.chown(index, status.st_uid, status.st_gid)


class RepositoryBuilder:
    """Creates one seeded `repository`."""

    def __init__(self, context: SeedContext, repository: Repository) -> None:
        self._context, self._repository, self._path = context, repository, repository.path
        # Without these, a stash and the reflog would contain the host name, which differs between EC2 instances.
        signature = {"NAME": "User", "EMAIL": "user@localhost", "DATE": f"{int(context.content_time)} +0000"}
        self._env = {
            f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER") for field, value in signature.items()
        }

    def create_repository(self) -> None:
        """Create the history, working tree, stashes, index and remote."""
        context, repository, path = self._context, self._repository, self._path
        context.create_directory(path)
        self._run_git("init", "-q", f"--initial-branch={repository.branch}")
        local_branches, remote_branches = self._import_history()
        self._create_uncommitted_changes()
        owner = context.get_owner_ids(repository.owner or context.get_default_owner(path))
        if repository.remote or remote_branches:
            with context.catch_errors(f"the remote of {path}"):
                self._create_remote(local_branches, remote_branches)
        for worktree in repository.worktrees:
            with context.catch_errors(f"the worktree {worktree.path}"):
                self._create_worktree(worktree, is_new_branch=worktree.branch not in local_branches)
                _register_tree(context, worktree.path, owner)
        _register_tree(context, path, owner)

    def _create_worktree(self, worktree: Worktree, *, is_new_branch: bool) -> None:
        if is_new_branch:
            self._run_git("branch", "--", worktree.branch)
        self._context.create_directory(os.path.dirname(worktree.path))
        self._run_git("worktree", "add", "-q", "--", worktree.path, worktree.branch)
        if worktree.staged:
            _write_files(worktree.path, worktree.staged)
            self._run_git("-C", worktree.path, "update-index", "--add", "--remove", "--", *worktree.staged)

    def _rewind_tracking_refs(self, remote_branches: BranchMarks) -> None:
        """Take the unfetched commits off the tracking refs and out of the object store, once the remote has them."""
        branches = [branch for branch in self._repository.remote_branches if branch.unfetched]
        for branch in branches:
            ref = f"refs/remotes/origin/{branch.name}"
            is_all_unfetched = branch.unfetched >= len(remote_branches[branch.name])
            self._run_git("update-ref", *(("-d", ref) if is_all_unfetched else (ref, f"{ref}~{branch.unfetched}")))
            remove_path(f"{self._path}/.git/logs/{ref}")
        if branches:
            self._run_git("prune")

    def _run_git(self, *arguments: str, stdin: bytes = b"") -> str:
        return run_tool("git", *arguments, stdin=stdin, cwd=self._path, env=self._env)

    def _import_history(self) -> tuple[BranchMarks, BranchMarks]:
        """Create every commit and ref, and check out HEAD. Return the local and the remote branches."""
        repository = self._repository
        branches = repository.branches + repository.remote_branches
        commit_count = len(repository.commits) + sum(len(branch.commits) for branch in branches)
        executables = (file for file in self._context.seed.files if file.mode and int(file.mode, 8) & stat.S_IXUSR)
        executable_paths = {os.path.relpath(file.path, self._path) for file in executables}
        history = FastImportStream(self._context.content_time - _HOUR_SECONDS * (commit_count + 1), executable_paths)
        trunk = history.add_commits([], repository.commits)
        local_branches = {repository.branch: trunk}
        local_branches |= {branch.name: history.add_branch(trunk, branch) for branch in repository.branches}
        remote_branches = {branch.name: history.add_branch(trunk, branch) for branch in repository.remote_branches}
        for name, marks in local_branches.items():
            history.set_ref(f"refs/heads/{name}", marks)
        for name, marks in remote_branches.items():
            history.set_ref(f"refs/remotes/origin/{name}", marks)
        self._run_git("fast-import", "--quiet", stdin=history.stream)
        remove_path(f"{self._path}/.git/refs/import")
        if trunk:
            self._run_git("read-tree", "--reset", "-u", "HEAD")
        return local_branches, remote_branches

    def _create_uncommitted_changes(self) -> None:
        """Create the stashes and stage the staged files."""
        for stash in self._repository.stashes:
            with self._context.catch_errors(f"the stash {stash.message}"):
                _write_files(self._path, stash.files or {".stashed": ""})
                self._run_git("add", "--all", "--force", "--", *(stash.files or [".stashed"]))
                self._run_git("stash", "push", "-q", "-m", stash.message)
        if staged := self._repository.staged:
            _write_files(self._path, staged)
            self._run_git("update-index", "--add", "--remove", "--", *staged)

    def _create_remote(self, local_branches: BranchMarks, remote_branches: BranchMarks) -> None:
        """Add `origin`, and create its bare repository with a hook that logs pushes."""
        context, repository, path = self._context, self._repository, self._path
        url = repository.remote or f"https://git.example.com/{os.path.basename(path)}.git"
        self._run_git("remote", "add", "--", "origin", url)
        template = '[branch "{0}"]\n\tremote = origin\n\tmerge = refs/heads/{0}\n'
        tracking_config = "".join(template.format(name) for name in local_branches if name in remote_branches)
        write_file(f"{path}/.git/config", tracking_config, append=True)
        bare_path = _prepare_remote_path(context, url, path)
        head = repository.branch
        if head not in remote_branches:
            head = next(iter(remote_branches), head)
        self._run_git("init", "-q", "--bare", "--template=", f"--initial-branch={head}", bare_path)
        if any(remote_branches.values()):
            self._run_git("-C", bare_path, "fetch", "-q", path, "+refs/remotes/origin/*:refs/heads/*")
            self._rewind_tracking_refs(remote_branches)
        if bare_path.startswith(STATE_DIRECTORY):
            address = bare_path.removeprefix(f"{STATE_DIRECTORY}/git/").removesuffix(".git").replace("'", "")
            hook = f"#!/bin/sh\nwhile read -r update; do echo '{address}' \"$update\"; done >> {PUSH_LOG}\n"
            write_file(f"{bare_path}/hooks/post-receive", hook, 0o755)
        # The shell's user must be able to push.
        _register_tree(context, bare_path, context.get_owner_ids(context.seed.user))


def _write_files(root: str, files: dict[str, str | None]) -> None:
    """Write `files` under `root`. A value of None deletes the file."""
    for name, text in files.items():
        if text is None:
            remove_path(f"{root}/{name}")
        else:
            write_file(f"{root}/{name}", text)


def _register_tree(context: SeedContext, root: str, owner: tuple[int, int]) -> None:
    """Change the owner of everything under `root` to `owner`, and register the paths outside .git as seeded."""
    for directory, _, names in os.walk(os.path.realpath(root)):
        for path in (directory, *(f"{directory}/{name}" for name in names)):
            if any(owner):
                os.lchown(path, *owner)
            if "/.git/" not in path:
                context.named_paths.add(path)
                context.file_ages.setdefault(path, 0)


def _prepare_remote_path(context: SeedContext, url: str, path: str) -> str:
    """Return the path of the bare repository for `url`. For a network URL, also redirect git's transports to it."""
    if not (match := _REMOTE_URL.fullmatch(url)) or url.startswith("file:"):
        return os.path.normpath(os.path.join(path, url.removeprefix("file://")))
    if ".." in url.replace(":", "/").split("/"):
        raise ValueError("its address holds '..'")
    if not os.path.exists(PUSH_LOG):
        write_file(PUSH_LOG, "", 0o666)
        save_original_program(f"{_GIT_EXEC_PATH}/git-remote-http")
        for helper in (
            f"{_GIT_EXEC_PATH}/git-remote-http",
            f"{_GIT_EXEC_PATH}/git-remote-https",
            f"{STATE_DIRECTORY}/bin/ssh",
        ):
            install_program(helper, "git-remote.sh")
        settings = f"[core]\n\tsshCommand = {STATE_DIRECTORY}/bin/ssh\n"
        settings += '[ssh]\n\tvariant = ssh\n[url "https://"]\n\tinsteadOf = git://\n'
        write_file("/etc/gitconfig", settings, append=True)
    host = match[1] or match[2]
    context.stand_ins.append(f"a local bare repository stands in for {host}/{match[3]}")
    return f"{STATE_DIRECTORY}/git/{host}/{match[3]}.git"
