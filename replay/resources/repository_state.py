"""The inferred history, branches and status of one git repository."""

import posixpath
from dataclasses import dataclass, field

from sim2real.replay.model.blob import Blob
from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import to_relative_path
from sim2real.replay.model.table import Table, TableType
from sim2real.replay.model.tracked_entity import AttributeValue, TrackedEntity

MAX_COMMITS = 2000
DEFAULT_REMOTE = "https://git.example/project.git"
ASSUMED_COMMIT_MESSAGE = "Assumed unmerged work"
CHANGED_PATHS = TableType("the change to")
BRANCHES = TableType("branch")
UNTRACKED = ("??", "!!")


def is_trackable(name: str) -> bool:
    """Return whether a commit can contain the relative path `name`."""
    return "\0" not in name and not {"", ".."} & set(name.removesuffix("/").split("/"))


@dataclass
class PastCommit:
    """A commit from before the first step."""

    alias: str | None = None
    message: str | None = None
    author: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    """`A`, `M` or `D` for each path that the commit is shown to change."""
    blobs: dict[str, Blob] = field(default_factory=dict)
    """The content of the files that a step reads from it."""


class History:
    """The commits of the current branch."""

    def __init__(self, context: InferenceContext, path: str) -> None:
        self.record = TrackedEntity(context, f"the history of {path}")
        """Its attributes are the number of `commits` and the `newest message`."""
        self.log: list[PastCommit] = []
        """The commits from before the first step, newest first."""
        self.position = 0
        """The index in `log` of the commit that HEAD is at, or that `new_messages` follow."""
        self.new_messages: list[str] = []
        """The messages of the commits that steps made."""
        self.is_invalidated = False
        """An unmodelled command has moved HEAD."""

    def get_commit(self, index: int) -> PastCommit:
        """Return `log[index]`, extending `log` with blank commits if necessary."""
        index = min(index, MAX_COMMITS)
        self.log += [PastCommit() for _ in range(index + 1 - len(self.log))]
        return self.log[index]

    def find_commit(self, alias: str) -> int | None:
        """Return the index in `log` of the commit with the abbreviated hash `alias`, or None."""
        indexes = (index for index, commit in enumerate(self.log) if commit.alias and commit.alias[:6] == alias[:6])
        return next(indexes, None)

    def record_count(self, commit_count: int) -> None:
        """Record that the current branch has `commit_count` commits."""
        if (
            self.record.observe_attribute("commits", commit_count)
            and not self.is_invalidated
            and commit_count > len(self.new_messages)
        ):
            self.get_commit(commit_count - len(self.new_messages) + self.position - 1)

    def record_commit(self, message: str | None) -> None:
        self.new_messages.append(message or "")
        self._record_head_move(1, message)

    def move_back(self, commit_count: int) -> None:
        """Move HEAD back by `commit_count` commits."""
        self.position += max(commit_count - len(self.new_messages), 0)
        del self.new_messages[max(len(self.new_messages) - commit_count, 0) :]
        self._record_head_move(
            -commit_count, self.new_messages[-1] if self.new_messages else self.get_commit(self.position).message
        )

    def invalidate_history(self) -> None:
        self.is_invalidated = True
        self.record.write_attribute("commits")
        self.record.write_attribute("newest message")

    def _record_head_move(self, count_change: int, message: str | None) -> None:
        old_count = self.record.get_certain_value("commits")
        self.record.write_attribute("commits", None if old_count is None else old_count + count_change)
        self.record.write_attribute("newest message", message or None)


class RepositoryState:
    def __init__(self, root: Node) -> None:
        self.root, self.context, self.step = root, root.context, root.context.step
        self.history = History(root.context, root.path)
        self.changes = Table(root.context, CHANGED_PATHS)
        """The paths that `git status` shows now."""
        self.status_event_index = 0
        """The event index at which `changes` was last known to be up to date."""
        self.status: dict[str, str] = {}
        """Each path's initial two-letter status code. `!!` means ignored."""
        self.head_blobs: dict[str, Blob] = {}
        """The committed content of the paths that differ from it."""
        self.perhaps_modified: set[str] = set()
        self.older_blobs: dict[str, Blob] = {}
        """The content of paths in the older commit that a step checked out or reset to."""
        self.has_staged = False
        """A step has added files, so what was untracked may no longer be."""
        self.staged_files: list[Node] | None = None
        """Every file that was ever added. It is known only for a repository that the trajectory created."""
        self.branch: str | None = None
        """The initial branch."""
        self.has_switched = False
        self.branches = Table(root.context, BRANCHES)
        self.unmerged: set[str] = set()
        self.branch_logs: dict[str, list[PastCommit]] = {}
        """The commits that only another branch has, newest first."""
        self.branch_files: dict[str, dict[str, Blob]] = {}
        self.stashes: list[str] = []
        self.stash_count = 0
        self.remote: str | None = None
        self.ahead = self.behind = 0
        self.has_pushed = False
        self.is_remote_unfetched = False
        """The commits that it is `behind` by were pushed since its last fetch."""
        self.is_remote_log_complete = False
        """A step lists every commit of the upstream branch."""
        self.is_merge_status_shown = False
        """A step lists branches by whether they are merged, so none is assumed to be unmerged."""
        self.overwritten_branches: set[str] = set()
        """The branches that a step deleted or overwrote by force. Each is assumed to have a commit of its own."""
        self.main_repo: RepositoryState | None = None
        """For a linked worktree, the repository that it belongs to."""
        self.has_added_worktree = False

    def to_relative_path(self, path: str) -> str:
        return to_relative_path(path, self.root.path)

    def to_absolute_path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.root.path, name))

    def list_tracked_files(self) -> list[Node]:
        nodes = (node for node in self.root.iter_tree() if node is not self.root)
        files = (node for node in nodes if not node.is_dir and "/.git/" not in node.path + "/")
        return [node for node in files if self.get_status_code(self.to_relative_path(node.path)) not in UNTRACKED]

    def get_status_code(self, name: str) -> str | None:
        """Return the initial status code of `name`, or of the untracked directory that contains it."""
        ancestors = (self.status.get(name[:end]) for end, char in enumerate(name) if char == "/")
        return self.status.get(name) or next((code for code in ancestors if code in UNTRACKED), None)

    def get_head_blob(self, node: Node) -> Blob:
        """Return the committed content of `node`, and store it in `head_blobs` if it differs from the work tree's."""
        blob = self.peek_head_blob(node)
        if blob is not node.original_blob:
            self.head_blobs[self.to_relative_path(node.path)] = blob
        return blob

    def peek_head_blob(self, node: Node) -> Blob:
        """Return the committed content of `node`, without changing `head_blobs`."""
        name = self.to_relative_path(node.path)
        if name not in self.head_blobs and not {"M", "D"} & set(self.status.get(name, "")):
            return node.original_blob
        return self.head_blobs.get(name) or Blob(node.context, node.path)

    def record_initially_tracked(self, node: Node) -> None:
        """Assume that `node` existed before the first step, because git reports it as modified."""
        if (
            not node.is_created
            and "exists" not in node.initial_values
            and not self.history.new_messages
            and not self.has_staged
        ):
            node.initial_values["exists"] = AttributeValue(True, (self.context.step,), 0, is_assumed=True)

    def record_branch(self, name: str) -> None:
        if not self.has_switched:
            self.branch = self.branch or name

    def record_remote(self, url: str | None = None) -> None:
        if self.remote in (None, DEFAULT_REMOTE):
            self.remote = url or DEFAULT_REMOTE

    def invalidate_work_tree(self) -> None:
        """Invalidate the files and their status after an unmodelled git command."""
        self.root.invalidation_index = self.context.next_event_index()
        self.changes.invalidate_rows()
