"""`git`, with one module for each group of subcommands."""

from sim2real.replay.commands.git import branches, commits, history, linked_worktrees, remotes, status, worktree

__all__ = ["branches", "commits", "history", "linked_worktrees", "remotes", "status", "worktree"]
