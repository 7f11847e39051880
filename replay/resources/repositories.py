"""Git repositories: finding the one that contains a directory, and building their section of the seed."""

import re
from dataclasses import replace
from typing import Any

from sim2real.replay.model import base_image
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.facts import CallbackFact, Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import is_within, to_relative_path
from sim2real.replay.resources.base import FailedCommand, ResourceModel, SeedDraft
from sim2real.replay.resources.repository_state import (
    ASSUMED_COMMIT_MESSAGE,
    MAX_COMMITS,
    UNTRACKED,
    PastCommit,
    RepositoryState,
    is_trackable,
)
from sim2real.replay.resources.worktrees import attach_worktree
from sim2real.schema.seed import Branch, Commit, File, Hole, Repeat, Repository

MAX_TRACKED_FILE_SIZE = 2**20
MAX_REMOTE_COMMITS = 20
SEEDED_GIT_FILE = re.compile(r"/hooks/|\.lock$")
"""The paths inside `.git` that are seeded as ordinary files. Git creates the others."""


class Repositories(ResourceModel):
    seed_order = 20

    def __init__(self, state: MachineState) -> None:
        super().__init__(state)
        self.repos: list[RepositoryState] = []

    def get_repository(self, directory: str) -> RepositoryState:
        """Return the repository that contains `directory`. If none is known, assume one with its root there."""
        if repo := next((repo for repo in reversed(self.repos) if is_within(directory, repo.root.path)), None):
            return repo
        tree = self.state.tree
        node = tree.record_exists(directory, follow=True)
        roots = (
            ancestor
            for ancestor in node.iter_ancestors()
            if ".git" in ancestor.children and ancestor.children[".git"].is_present
        )
        return self._add_repository(next(roots, node))

    def link_worktree(self, repo: RepositoryState, path: str) -> RepositoryState | None:
        """Record that `path` was a linked worktree of `repo` at the start. Return None if a step may have made it."""
        linked = next((known for known in self.repos if known.root.path == path), None)
        if linked and linked.main_repo:
            return linked
        if any(known.has_added_worktree for known in self.repos) or self.state.tree.get_node(path).is_created:
            return None
        if linked is None:
            with self.state.context.record_as_assumed():
                root = self.state.tree.record_exists(path)
                root.observe_attribute("kind", "dir")
            linked = self._add_repository(root)
        main_repo = repo.main_repo or repo
        if linked is main_repo or any(known.main_repo is linked for known in self.repos):
            return None
        linked.main_repo = main_repo
        return linked

    def _add_repository(self, root: Node) -> RepositoryState:
        tree = self.state.tree
        with self.state.context.record_as_assumed():
            tree.record_exists(f"{root.path}/.git").observe_attribute("kind", "dir")
        self.repos.append(RepositoryState(root))
        return self.repos[-1]

    def owns_path(self, path: str) -> bool:
        return "/.git/" in path and not SEEDED_GIT_FILE.search(path)

    @classmethod
    def build_repair(cls, failure: FailedCommand) -> Fact | None:
        if failure.error.kind == "no_repository":
            return CallbackFact(lambda state: state.get_resource(cls).get_repository(failure.cwd))
        return None

    def contribute_to_seed(self, draft: SeedDraft) -> None:
        built: dict[RepositoryState | None, Repository] = {}
        for root_path, repo in {repo.root.initial_path: repo for repo in reversed(self.repos)}.items():
            git_directory = self.state.tree.initial_nodes.get(f"{root_path}/.git")
            if root_path and git_directory and git_directory.get_initial_value("exists"):
                built[repo] = _RepositoryBuilder(self.state, repo, root_path, draft).build_repository()
                draft.seed.repositories.append(built[repo])
        for repo in self.repos:
            if repo in built and repo.main_repo in built:
                attach_worktree(draft.seed, built[repo.main_repo], built[repo], repo.branch)


class _RepositoryBuilder:
    """Builds one seed `Repository`, and adjusts the seed's files in its work tree to match."""

    def __init__(self, state: MachineState, repo: RepositoryState, root_path: str, draft: SeedDraft) -> None:
        self._initial_nodes = state.tree.initial_nodes
        self._repo = repo
        self._root_path = root_path
        self._seed = draft.seed
        self._render_body = draft.render_body
        self._nested_roots = [
            f"{other.root.initial_path}/"
            for other in state.get_resource(Repositories).repos
            if other.main_repo is repo and is_within(other.root.path, root_path)
        ]
        self._owner = next((file.owner for file in draft.seed.files if file.path == root_path), None)
        self._committed_texts: dict[str, str] = {}
        self._staged_texts: dict[str, str | None] = {}
        self._ignored_names = [name for name, code in repo.status.items() if code == "!!"]
        self._ignored_names += [to_relative_path(path[:-1], root_path) for path in self._nested_roots]
        if root_path == state.session.home:
            self._ignored_names += base_image.SKELETON

    def build_repository(self) -> Repository:
        repo, names = self._repo, self._list_branch_names()
        current_branch = repo.branch or next((name for name in ("main", "master") if name in names), "main")
        self._add_work_tree_files()
        self._add_deleted_files()
        self._add_exclude_file()
        other_names = [name for name in names if name not in (current_branch, f"origin/{current_branch}")]
        remote_branches = self._build_remote_branches(current_branch, other_names)
        return Repository(
            path=self._root_path,
            owner=self._owner,
            branch=current_branch,
            commits=self._build_commits(),
            staged=self._staged_texts,
            stashes=[Commit(message=text, files={"stashed.txt": f"{text}\n"}) for text in reversed(repo.stashes)],
            branches=[self._build_branch(name) for name in other_names if not name.startswith("origin/")],
            remote=repo.remote,
            remote_branches=remote_branches if repo.remote else [],
            sources={"path": f"step {repo.step}"},
        )

    def _render_text(self, blob: Blob | None) -> str | None:
        return _expand_to_text(self._render_body(blob)) if blob else None

    def _list_branch_names(self) -> list[str]:
        """Return the initial branches that git commands show, then those listed in `.git/refs/heads`."""
        names = [name for name, row in self._repo.branches.rows.items() if row.get_initial_value("exists")]
        if heads := self._initial_nodes.get(f"{self._root_path}/.git/refs/heads"):
            names += [name for name, node in heads.children.items() if node.get_initial_value("exists")]
        return list(dict.fromkeys(names))

    def _add_work_tree_files(self) -> None:
        for file in self._seed.files:
            # Other files of the image in the root directory would be reported as untracked.
            file.exact |= file.path == self._root_path and not base_image.is_system(self._root_path)
            is_own = is_within(file.path, self._root_path) and not file.path.startswith(tuple(self._nested_roots))
            if is_own and file.kind == "file" and "/.git/" not in file.path:
                self._add_work_tree_file(file)

    def _add_work_tree_file(self, file: File) -> None:
        """Commit, stage or ignore `file`, so that `git status` reports its initial status code."""
        repo, node = self._repo, self._initial_nodes.get(file.path)
        name, text = to_relative_path(file.path, self._root_path), _expand_to_text(dict(file))
        code = repo.get_status_code(name) or "  "
        if code in UNTRACKED:
            return
        if name in repo.perhaps_modified and repo.head_blobs[name].observations and node:
            if not node.original_blob.observations:
                text = self._render_text(repo.head_blobs[name])
            elif repo.head_blobs[name].get_lines() != node.original_blob.get_lines():
                code = " M"
        if text is None or file.count:
            # A seed commit stores only small text files. Ignoring the others keeps them out of `git status`.
            self._ignored_names.append(name.replace("{n}", "*"))
            return
        file.content, file.size = text, None
        if code[0] in "AM":
            self._staged_texts[name] = text
        if code[0] == "A":
            return
        if node and "M" in code:
            text = self._render_text(repo.peek_head_blob(node)) or ""
        self._committed_texts[name] = text

    def _add_deleted_files(self) -> None:
        for name, code in self._repo.status.items():
            if "D" in code and is_trackable(name):
                self._committed_texts[name] = self._render_text(self._repo.head_blobs.get(name)) or f"{name}\n"
                self._seed.absent.files.append(f"{self._root_path}/{name}")
                if code[0] == "D":
                    self._staged_texts[name] = None

    def _add_exclude_file(self) -> None:
        if self._ignored_names:
            path = f"{self._root_path}/.git/info/exclude"
            content = "".join(f"/{name}\n" for name in self._ignored_names)
            self._seed.files.append(File(path=path, content=content, owner=self._owner, sources={"path": "assumed"}))

    def _build_remote_branches(self, current_branch: str, other_names: list[str]) -> list[Branch]:
        names = [name for name in other_names if name.startswith("origin/")]
        others = [self._build_branch(name).model_copy(update={"name": name.removeprefix("origin/")}) for name in names]
        local_messages = {commit.message for commit in self._repo.history.log}
        for branch in others:
            branch.commits = [commit for commit in branch.commits if commit.message not in local_messages]
        return [self._build_upstream_branch(current_branch), *others]

    def _build_upstream_branch(self, name: str) -> Branch:
        """Return the remote's side of the current branch, `name`."""
        repo = self._repo
        commits, behind = self._build_branch(f"origin/{name}").commits, repo.ahead
        if shown_log := repo.branch_logs.get(f"origin/{name}"):
            local_messages = [commit.message for commit in repo.history.log]
            shared_indexes = [local_messages.index(c.message) for c in shown_log if c.message in local_messages]
            commits = [commit for commit in commits if commit.message not in local_messages]
            if shared_indexes:
                behind = min(shared_indexes)
            elif self._has_unrelated_upstream():
                behind = len(local_messages)
        numbers = range(1, min(repo.behind, MAX_REMOTE_COMMITS) + 1)
        if repo.behind and not shown_log:
            commits = [Commit(message=f"Remote change {number}") for number in numbers]
        unfetched = len(commits) if repo.is_remote_unfetched else 0
        return Branch(name=name, behind=behind, commits=commits, unfetched=unfetched)

    def _has_unrelated_upstream(self) -> bool:
        """Return whether steps show the whole logs of the current branch and its upstream, with no common commit."""
        repo = self._repo
        local_messages = {commit.message for commit in repo.history.log}
        remote_messages = {c.message for name, log in repo.branch_logs.items() if "origin/" in name for c in log}
        is_complete = repo.is_remote_log_complete and repo.history.record.get_initial_value("commits")
        return bool(is_complete and remote_messages) and local_messages.isdisjoint(remote_messages)

    def _build_branch(self, name: str) -> Branch:
        """Return the branch `name`, with the commits that the current branch lacks."""
        repo = self._repo
        files = {path: self._render_text(blob) for path, blob in repo.branch_files.get(name, {}).items()}
        log = repo.branch_logs.get(name, [])
        if not log and (name in repo.unmerged or files):
            log = [PastCommit()]
        elif name in repo.overwritten_branches and name not in repo.branch_logs and not repo.is_merge_status_shown:
            log = [PastCommit(message=ASSUMED_COMMIT_MESSAGE)]
        commits = [_to_seed_commit(commit, "Work in progress") for commit in reversed(log)]
        if commits:
            commits[-1].files = files or {"work-in-progress.txt": "unmerged\n"}
        return Branch(name=name, commits=commits)

    def _complete_log(self) -> list[PastCommit]:
        """Return a copy of the current branch's log, oldest first, with the commits and changes that steps imply."""
        repo = self._repo
        log = [replace(commit, files=dict(commit.files)) for commit in repo.history.log]
        ahead_count = 0 if self._has_unrelated_upstream() else repo.ahead
        commit_count = min(max(ahead_count, repo.history.position), MAX_COMMITS) + 1
        log += [PastCommit() for _ in range(commit_count - len(log))]
        for name, older_blob in repo.older_blobs.items():
            node = self._initial_nodes.get(f"{self._root_path}/{name}")
            is_removed = (
                node is not None and node.parent is not None and node.parent.children.get(node.name) is not node
            )
            if (is_removed or older_blob.observations) and not any(name in commit.files for commit in log):
                log[0].files[name] = "A" if is_removed else "M"
        for index, commit in enumerate(log):
            for name in commit.blobs:
                commit.files.setdefault(name, "M" if name in self._committed_texts else "A")
                if not any(name in newer.files or name in newer.blobs for newer in log[:index]):
                    log[index - 1].files[name] = "M" if name in self._committed_texts else "D"
        return log[::-1]

    def _build_commits(self) -> list[Commit]:
        """Return the current branch's commits, oldest first. Each changes the files that the log shows for it."""
        log = self._complete_log()
        commits = [_to_seed_commit(commit, f"Change {number}") for number, commit in enumerate(log, 1)]
        indexes_by_name: dict[str, list[int]] = {name: [] for name in self._committed_texts}
        for index, commit in enumerate(log):
            for name in filter(is_trackable, commit.files):
                indexes_by_name.setdefault(name, []).append(index)
        for name, indexes in indexes_by_name.items():
            if not indexes or (indexes[0] and log[indexes[0]].files[name] != "A"):
                indexes.insert(0, 0)
            older_text = self._render_text(self._repo.older_blobs.get(name))
            for index in indexes:
                if log[index].files.get(name) == "D":
                    text = None
                elif name in log[index].blobs:
                    text = self._render_text(log[index].blobs[name]) or ""
                elif index == indexes[-1]:
                    text = self._committed_texts.get(name, f"{name}\n")
                elif older_text and index < len(log) - self._repo.history.position:
                    text = older_text
                else:
                    text = f"version {index + 1}\n"
                commits[index].files[name] = text
        return commits


def _to_seed_commit(commit: PastCommit, default_message: str) -> Commit:
    return Commit(message=commit.message or default_message, alias=commit.alias, author=commit.author)


def _expand_to_text(body: dict[str, Any]) -> str | None:
    """Return the content of `body` as a string, or None if it is binary or exceeds `MAX_TRACKED_FILE_SIZE`."""
    size, content = body.get("size") or 0, body.get("content") or ""
    parts = [content] if isinstance(content, str) else content
    repeats = [Repeat(text=part, times=1) if isinstance(part, str) else part for part in parts]
    if body.get("format") or body.get("sql") or any(isinstance(repeat, Hole) for repeat in repeats):
        return None
    if max(size, sum(len(repeat.text) * repeat.times for repeat in repeats)) > MAX_TRACKED_FILE_SIZE:
        return None
    text = "".join(repeat.text * repeat.times for repeat in repeats)
    padding_size = size - len(text.encode(errors="replace"))
    return text + "#" * (padding_size - 1) + "\n" if padding_size > 0 else text
