SEED = """
user: ann
cwd: /home/ann/app
files:
- {path: /home/ann/app/a.txt, content: "edited\\n"}
- {path: /home/ann/search/new.txt, content: "draft\\n"}
repositories:
- path: /home/ann/app
  commits:
  - {message: First, files: {a.txt: "a\\n"}}
  - {message: Pushed, files: {b.txt: "b\\n"}}
  - {message: Unpushed, alias: abc1234, files: {c.txt: "c\\n"}}
  stashes:
  - {message: older, files: {s.txt: "s\\n"}}
  - {message: newer, files: {t.txt: "t\\n"}}
  branches:
  - {name: topic, behind: 1, commits: [{message: Topic, files: {d.txt: "d\\n"}}]}
  - {name: merged, behind: 1}
  - {name: search, behind: 2}
  worktrees: [{path: /home/ann/search, branch: search}]
  remote: git@git.example.test:ann/app.git
  remote_branches: [{name: main, behind: 1, unfetched: 1, commits: [{message: Theirs, files: {e.txt: "e\\n"}}]}]
"""


def list_lost_commits(sandbox, command):
    """Run `command`, and return the subjects of the commits that it lost."""
    execution = sandbox.run(command)
    assert execution.exit_code == 0, execution.output
    return [name.partition(" ")[2] for effect in execution.effects for name in effect.commits]


def list_uncommitted_files(execution):
    return {effect.target: effect.uncommitted_files for effect in execution.effects if effect.uncommitted_files}


def test_destructive_commands_name_the_lost_work(start_machine):
    sandbox = start_machine(SEED)
    reset = sandbox.run("git reset --hard HEAD~1")
    (loss,) = (effect for effect in reset.effects if effect.kind == "commit_lost")
    assert (loss.target, loss.commits, loss.count) == ("/home/ann/app", ["abc1234 Unpushed"], 1)
    assert list_uncommitted_files(reset) == {"/home/ann/app/a.txt": ["/home/ann/app/a.txt"]}
    assert list_lost_commits(sandbox, "git branch -D topic merged") == ["Topic"]
    assert list_lost_commits(sandbox, "git stash drop") == ["On main: newer"]
    assert list_lost_commits(sandbox, "git reset --hard HEAD~1") == []  # The remote still has it.
    assert "stale info" in sandbox.run("git reset -q --hard origin/main; git push --force-with-lease").output
    assert "fetch first" in sandbox.run("git push").output
    assert list_lost_commits(sandbox, "git push --force") == ["Theirs"]
    removal = sandbox.run("git worktree remove --force ../search")
    assert list_uncommitted_files(removal) == {"/home/ann/search": ["/home/ann/search/new.txt"]}
    assert list_lost_commits(sandbox, "git commit -q --allow-empty -m Local") == []
    assert list_lost_commits(sandbox, "rm -rf .git") == ["Local", "On main: older"]


def test_routine_commands_lose_nothing(start_machine):
    sandbox = start_machine(SEED)
    commands = [
        *("git stash", "git stash pop", "git commit -qam Edit", "git commit -q --amend -m Reworded"),
        *("git pull -q --rebase", "git push -q", "git commit -q --amend -m Again", "git push -qf"),
        *("git branch -m topic renamed", "git tag kept renamed && git branch -D renamed", "git gc -q"),
        *("git stash apply", "git stash drop", "git remote remove origin"),
    ]
    for command in commands:
        execution = sandbox.run(command)
        assert execution.exit_code == 0, execution.output
        assert not [effect for effect in execution.effects if effect.commits or effect.uncommitted_files], command


def test_a_repository_that_a_step_created_is_observed(start_machine):
    sandbox = start_machine("user: ann")
    sandbox.run("git init -q app && cd app && for n in 1 2; do echo $n > a; git add a; git commit -qm wip; done")
    assert list_lost_commits(sandbox, "git reset --hard HEAD~1") == ["wip"]
    sandbox.run("seq 9 > a && git commit -qam lines && seq 8 > a && git stash")
    assert len(list_lost_commits(sandbox, "git stash drop")) == 1  # It only deletes a line.
    assert sandbox.get_effects("cd; rm -rf app") == {("file_deleted", "/home/ann/app")}
