"""The inferred state of one machine: its file tree, its tables and its shell session."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from sim2real.replay.model import platform, tables
from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.node import Node
from sim2real.replay.model.table import RowType, Table, TableType
from sim2real.replay.model.tracked_entity import TrackedEntity
from sim2real.replay.model.tree import Tree


@dataclass(frozen=True)
class Session:
    """The user, working directory, host and date at the first step."""

    user: str
    home: str
    cwd: str
    is_user_shown: bool = False
    is_cwd_shown: bool = False
    is_unprivileged: bool = False
    """The trajectory shows that the user is not root, even if it does not show the user name."""
    hostname: str | None = None
    today: datetime | None = None

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.user, self.home, self.cwd


@dataclass
class MachineState:
    """The initial and current state that the steps so far imply."""

    session: Session
    trajectory_text: str = ""
    """All commands and outputs of the trajectory, concatenated."""
    context: InferenceContext = field(default_factory=InferenceContext)
    root_steps: list[int] = field(default_factory=list)
    """The indexes of the steps in which the session's user performed an operation that requires root."""
    variables: dict[str, str] = field(default_factory=dict)
    """Environment variables that were set before the first step."""
    assigned_variables: set[str] = field(default_factory=set)
    """The variables that steps have set or unset."""
    future_file_lines: dict[str, list[str]] = field(default_factory=dict)
    """The initial lines of the files that only a later step shows, by path."""
    programs: dict[str, bool] = field(default_factory=dict)
    """Whether each program that a step invokes is initially installed."""
    invoked_programs: set[str] = field(default_factory=set)
    """The programs that steps run."""
    session_evidence: dict[str, str] = field(default_factory=dict)
    """The values of the session's `user`, `home`, `cwd` and `hostname` that outputs show."""
    spawned_programs: list[str] = field(default_factory=list)
    """The programs and services that the trajectory started."""
    clock: datetime | None = None
    """The current time, as `date` printed it or a file name suggests."""
    clock_step: int | None = None
    """The index of the step in which `date` printed `clock`, or None if `clock` is a guess."""
    rankings: list[tuple[str, list[Node], bool]] = field(default_factory=list)
    """Each sorted listing: `age` (ascending) or `size` (descending), its files, and whether they rank first."""
    aliases: dict[str, str] = field(default_factory=dict)
    uses_initial_directory: bool = False
    """A command named a file relative to the starting directory."""
    uses_clock: bool = False
    write_count: int = 0
    """The number of commands so far that may have written."""
    past_times: list[datetime] = field(default_factory=list)
    """The timestamps in outputs that must precede the current time."""
    nodes_to_check_usage: list[Node] = field(default_factory=list)
    """The nodes whose sizes `check_pending_usage` has yet to check against their directories' usage."""
    unseeded_paths: set[str] = field(default_factory=set)
    """The paths to leave out of the seed, because a real run showed that an unmodelled command creates them."""
    determined_files: dict[tuple[int, str], bool] = field(default_factory=dict)
    """By step and path, the listed files whose text is known. True if the trajectory wrote every byte."""
    has_background_writer: bool = False
    """A background job of the trajectory's may still be writing."""
    has_background_output: bool = False
    """A background job of the trajectory's may still print to the terminal."""
    seed_errors: list[str] = field(default_factory=list)
    """State that the trajectory implies and no seed can express. `Solution.seed_errors` extends this list."""
    stand_ins: list[str] = field(default_factory=list)
    resources: dict[Callable[[MachineState], Any], Any] = field(default_factory=dict)
    """The resource models that commands have used, by class."""

    def __post_init__(self) -> None:
        self.tree = Tree(self.context, self.trajectory_text)
        self._tables: dict[RowType, Table] = {}
        self.processes = self.get_table(tables.PROCESSES)
        self.users = self.get_table(tables.USERS)
        self.groups = self.get_table(tables.GROUPS)
        self.members = self.get_table(tables.MEMBERS)
        self.packages = self.get_table(tables.PACKAGES)
        self.services = self.get_table(tables.SERVICES)
        self.constants = self.get_table(tables.CONSTANTS)

    @cached_property
    def is_other_platform(self) -> bool:
        return platform.is_other_platform(f"{self.session.cwd}/\n{self.trajectory_text}")

    @cached_property
    def may_have_symbolic_links(self) -> bool:
        return platform.may_have_symbolic_links(self.trajectory_text)

    @cached_property
    def may_have_hard_links(self) -> bool:
        return platform.may_have_hard_links(self.trajectory_text)

    @cached_property
    def is_posix_shell(self) -> bool:
        return platform.is_posix_shell(self.trajectory_text)

    @cached_property
    def aliased_programs(self) -> frozenset[str]:
        return platform.find_aliased_programs(self.trajectory_text)

    def get_table(self, table_type: TableType) -> Table:
        """Return the table of `table_type`, creating it on first use."""
        if table_type not in self._tables:
            self._tables[table_type] = Table(self.context, table_type)
        return self._tables[table_type]

    def find_row(self, row_type: RowType, key: str) -> TrackedEntity | None:
        """Return the stored row for `key`, or None. Unlike indexing a table, this creates no row."""
        table = self._tables.get(row_type)
        return table.rows.get(key) if table else None

    def get_resource[T](self, model_class: Callable[[MachineState], T]) -> T:
        """Return the instance of the resource model `model_class`, creating it on first use."""
        if model_class not in self.resources:
            self.resources[model_class] = model_class(self)
        model: T = self.resources[model_class]
        return model

    def invalidate_state(self) -> None:
        """Invalidate all attributes after an unmodelled write, so that they cannot conflict with later observations."""
        self.context.last_invalidation_index = self.context.next_event_index()
        if self.context.first_invalidation_index < 0:
            self.context.first_invalidation_index = self.context.last_invalidation_index

    def get_file_lines(self, path: str) -> list[str] | None:
        """Return the current lines of the file at `path` if any step shows them, even a later one, or else None."""
        node = self.tree.get_node(path, follow=True)
        text = node.blob.get_lines()
        return self.future_file_lines.get(path) if text is None and node.blob is node.original_blob else text

    def record_program(self, name: str, installed: bool) -> None:
        """Record whether the program `name` is initially installed. The first record for a name is kept."""
        if re.fullmatch(r"\w[\w.+-]*", name):
            self.programs.setdefault(name, installed)

    def require_root(self, user: str) -> None:
        """Record that `user` performed an operation that requires root in the current step."""
        if user != "root" and self.context.is_certain:
            self.root_steps.append(self.context.step)
