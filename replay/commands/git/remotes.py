"""Creating and synchronizing repositories: `git init`, `clone`, `remote`, `fetch`, `pull` and `push`."""

import posixpath
import re

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Outcome
from sim2real.replay.commands.git.base import Git, MutatingSubcommand
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.resources.repositories import Repositories
from sim2real.replay.resources.repository_state import RepositoryState
from sim2real.replay.shell.lazy_regex import lazy_pattern

UPSTREAM_DIRECTORY = "/var/lib/upstream"
UNFETCHED_COMMITS = lazy_pattern(r"\((?:fetch first|stale info)\)|(?m:^ +[0-9a-f]+\.\.[0-9a-f]+ +\S+ +-> origin/)")


class Remote(Git):
    subcommands = "remote"

    def parse_options(self) -> None:
        self.may_write = bool(self.operands) and self.operands[0] not in ("show", "get-url")

    def score_line(self, line: str) -> float:
        return scores.RECOGNIZED if line.startswith("origin") or "://" in line else scores.NO_MATCH

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        url = re.search(r"\S+[:/]\S+", outcome.lines[0]) if outcome.lines and not self.may_write else None
        if outcome.lines or self.operands[:1] in (["remove"], ["rm"], ["set-url"]):
            repo.record_remote(url[0] if url else None)


class Synchronize(MutatingSubcommand):
    subcommands = "push pull fetch"
    options_with_values = ""

    def apply_to_repository(self, state: MachineState, repo: RepositoryState, outcome: Outcome) -> None:
        text = "\n".join([*(outcome.lines or ()), *(error.line for error in outcome.errors)])
        url = re.search(r"(?m)^(?:To|From) (\S+://\S+|[\w.-]+\.\w+:[\w/.-]+$)", text)
        is_remote_unknown = repo.remote is None
        repo.record_remote(url[1] if url else None)
        self._record_divergence(repo, text, outcome)
        for name in self.operands[1:]:
            if self.options.has_any("d delete"):
                repo.branches.observe_row(f"origin/{name}").write_attribute("exists", False)
            elif name != "HEAD" and ":" not in name and not repo.branches[name].get_attribute("exists"):
                repo.record_branch(name.lstrip("+"))
        is_rewritten = repo.history.position or repo.history.is_invalidated
        if self._is_force_push() and outcome.lines is None and is_remote_unknown and not is_rewritten:
            repo.overwritten_branches.add(f"origin/{repo.branch or 'main'}")
        if self.subcommand == "pull":
            repo.invalidate_work_tree()
            repo.history.invalidate_history()

    def _record_divergence(self, repo: RepositoryState, text: str, outcome: Outcome) -> None:
        """Record whether the output `text` shows the branch to be ahead of its remote, or behind it."""
        has_diverged = "[rejected]" in text or ("forced update" in text and not repo.history.position)
        if not repo.behind and not repo.has_pushed and UNFETCHED_COMMITS.search(text):
            repo.is_remote_unfetched = True
        repo.has_pushed |= self.subcommand == "push" and outcome.has_succeeded
        repo.behind = repo.behind or int(has_diverged or "Fast-forward" in text)
        repo.ahead = repo.ahead or int(
            (has_diverged or (self.subcommand == "push" and ".." in text)) and not repo.history.new_messages
        )

    def _is_force_push(self) -> bool:
        is_forced = self.options.has_any("f force") or any(name.startswith("+") for name in self.operands)
        return self.subcommand == "push" and is_forced


class InitOrClone(MutatingSubcommand):
    subcommands = "init clone"
    options_with_values = "b depth branch"

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        writer, tree, words = self.get_writer(state), state.tree, list(map(str, self.operands))
        if not outcome.has_succeeded:
            return
        if self.subcommand == "clone" and words:
            url = words.pop(0)
            name = posixpath.basename(url.rstrip("/")).removesuffix(".git") or "project"
            words = words or [name]
            is_remote = ":" in url
            with state.context.record_as_assumed():
                source = state.get_resource(Repositories).get_repository(
                    tree.record_exists(f"{UPSTREAM_DIRECTORY}/{name}" if is_remote else self.resolve_path(url)).path
                )
                tree.record_path_absent(self.resolve_path(words[0]))
            if is_remote:
                source.record_remote(url)
            writer.copy_node(source.root, tree.get_node(self.resolve_path(words[0])), preserve_attributes=False)
        git_directory = writer.make_parents(tree.get_node(self.resolve_path((words[0] if words else ".") + "/.git")))
        with state.context.record_as_assumed():
            tree.record_absent(git_directory)
        git_directory = writer.create_node(git_directory, "dir")
        git_directory.invalidation_index = state.context.next_event_index()
        if git_directory.parent:
            # Later commands refer to this new repository, which is not part of the seed.
            repo = RepositoryState(git_directory.parent)
            repo.history.invalidate_history()
            repo.staged_files = [] if self.subcommand == "init" and "Reinitialized" not in str(outcome.lines) else None
            state.get_resource(Repositories).repos.append(repo)
