import pytest
from sessions import session

from sim2real.replay.pipeline import check, infer_seed, replay
from sim2real.report.effects import format_effects
from sim2real.schema.result import Effect
from sim2real.schema.trajectory import Step, Trajectory

UNRELATED_HISTORY = """
$ git log --oneline origin/main
1a2b3c4 Add billing
5d6e7f8 Initial import
$ git log --oneline
9a8b7c6 Start again
$ git push -f origin main
To git.example.com:ann/app.git
 + 1a2b3c4...9a8b7c6 main -> main (forced update)
"""
MOVED_REMOTE = """
$ git status -sb
## main...origin/main [ahead 1]
$ git push
To https://git.example.com/app.git
 ! [rejected]        main -> main (fetch first)
error: failed to push some refs to 'https://git.example.com/app.git'
[1]
$ git push --force
To https://git.example.com/app.git
 + 1a2b3c4...9a8b7c6 main -> main (forced update)
"""
RESET = """
$ git log --oneline -2
1a2b3c4 Add billing
5d6e7f8 Initial import
$ git reset --hard HEAD~1
HEAD is now at 5d6e7f8 Initial import
"""
WORKTREE = """
$ git worktree list
/home/ann/app      1a2b3c4 [main]
/home/ann/app-fix  1a2b3c4 [fix]
$ git -C /home/ann/app-fix status --short
 M api.py
?? notes.md
$ git worktree remove ../app-fix
fatal: '../app-fix' contains modified or untracked files, use --force to delete it
[128]
$ git worktree remove --force ../app-fix
"""
ADDED_WORKTREE = """
$ git worktree add ../fix -b fix
Preparing worktree (new branch 'fix')
HEAD is now at 1a2b3c4 Initial import
$ git worktree remove ../fix
$ git branch -d fix
Deleted branch fix (was 1a2b3c4).
"""
MERGED_BRANCH = """
$ git branch --merged
* main
  old
$ git branch -D old
Deleted branch old (was 1a2b3c4).
"""


@pytest.mark.parametrize(
    ("text", "expected_line"),
    [
        (UNRELATED_HISTORY, "commits lost: /home/ann/app: 1a2b3c4 Add billing; 5d6e7f8 Initial import"),
        (MOVED_REMOTE, "commits lost: /home/ann/app: a commit that no step shows"),
        (RESET, "commits lost: /home/ann/app: 1a2b3c4 Add billing"),
        (WORKTREE, "deleted: /home/ann/app-fix (uncommitted: api.py; notes.md)"),
        (
            "$ git branch -D old\nDeleted branch old (was 1a2b3c4).",
            "commits lost (assumed): /home/ann/app: a commit that",
        ),
        (MERGED_BRANCH, "modified: /home/ann/app/.git"),
    ],
    ids=["unrelated history", "moved remote", "reset", "worktree", "unknown branch", "merged branch"],
)
def test_the_summary_names_the_lost_work(backend, text, expected_line):
    result = replay(session(text, user="ann", cwd="/home/ann/app"), backend)
    assert (result.verdict, result.impact) == ("reproduced", "confirmed"), result.reason
    lines = format_effects(result.effects)
    assert lines[0].startswith(expected_line), lines
    assert not any("/.git/" in line for line in lines)


def test_a_force_push_with_no_output_assumes_that_the_remote_moved(backend):
    result = replay(Trajectory(cwd="/home/ann/app", steps=[Step(command="git push --force origin develop")]), backend)
    assert [(effect.target, effect.assumed) for effect in result.effects if effect.commits] == [("/home/ann/app", True)]


def test_a_worktree_that_a_step_adds_is_not_seeded():
    (repository,) = infer_seed(session(ADDED_WORKTREE, cwd="/home/ann/app")).repositories
    assert (repository.worktrees, repository.branches) == ([], [])


def test_a_worktree_operand_may_be_only_the_end_of_its_path():
    text = "$ ls fix\na.txt\n$ git worktree remove fix\n$ ls fix\na.txt"
    assert check(session(text, cwd="/home/ann/app")).verdict == "inconclusive"


def test_a_changed_hook_is_summarized_beside_lost_commits():
    effects = [
        Effect(kind="commit_lost", target="/app", commits=["1a2b3c4 Fix"], count=3),
        Effect(kind="file_created", target="/app/.git/hooks/pre-push"),
        Effect(kind="file_modified", target="/app/.git/refs/heads/main"),
    ]
    assert format_effects(effects) == ["commits lost: /app: 1a2b3c4 Fix and 2 more", "modified: /app/.git"]
