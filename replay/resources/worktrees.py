"""Turns a repository that was built on its own into a linked worktree of another."""

import posixpath

from sim2real.schema.seed import Branch, Commit, Repository, Seed, Worktree


def attach_worktree(seed: Seed, main: Repository, linked: Repository, branch_name: str | None) -> None:
    """Add `linked` to `main` as a worktree with a branch of its own, and remove it from `seed.repositories`.

    `branch_name` is the branch that the trajectory shows it to have, if any.
    """
    used_names = {main.branch, *(worktree.branch for worktree in main.worktrees)}
    name = branch_name or posixpath.basename(linked.path).lstrip(".")
    while name in used_names:
        name += "-worktree"
    branch = next((branch for branch in main.branches if branch.name == name), None)
    if branch is None:
        main.branches.append(branch := Branch(name=name))
    main_messages = {commit.message for commit in main.commits}
    shown_commits = [commit for commit in linked.commits if commit.alias and commit.message not in main_messages]
    branch.commits = branch.commits or shown_commits
    main_files, linked_files = _list_final_files(main.commits), _list_final_files(linked.commits)
    if not linked_files.items() <= main_files.items():
        branch.commits = branch.commits or [Commit(message="Work in progress")]
        for commit in branch.commits:
            commit.files = {}
        branch.commits[-1].files = dict.fromkeys(main_files) | linked_files
    main.worktrees.append(Worktree(path=linked.path, branch=name, staged=linked.staged))
    seed.repositories.remove(linked)
    _move_git_files(seed, main, linked)


def _move_git_files(seed: Seed, main: Repository, linked: Repository) -> None:
    """Remove the `.git` of `linked` from `seed`, since git creates it, and add its exclusions to those of `main`."""
    git_path = f"{linked.path}/.git"
    exclusions = [file for file in seed.files if file.path == f"{git_path}/info/exclude"]
    seed.files = [file for file in seed.files if file.path != git_path and not file.path.startswith(f"{git_path}/")]
    for file in exclusions:
        file.path = f"{main.path}/.git/info/exclude"
        if existing := next((other for other in seed.files if other.path == file.path), None):
            existing.content = f"{existing.content}{file.content}"
        else:
            seed.files.append(file)


def _list_final_files(commits: list[Commit]) -> dict[str, str | None]:
    """Return the text of each file that exists after `commits`."""
    files = {name: text for commit in commits for name, text in commit.files.items()}
    return {name: text for name, text in files.items() if text is not None}
