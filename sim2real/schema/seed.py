"""The initial state of a machine. A seed holds state, never command output."""

import posixpath
import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from sim2real.schema.base import Entry, Model
from sim2real.schema.database import RedisServer, SqlServer, Table
from sim2real.schema.units import parse_age, parse_size

MAX_FILES = 200_000
MAX_FILE_SIZE = 8 * 2**40
MAX_REPEAT = 5_000_000
MAX_PID = 4_194_304
MAX_PROCESSES = 150
NAME_PATTERN = r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,31}"
PACKAGE_PATTERN = r"[a-z0-9][a-z0-9+.-]{0,99}"


def _normalize_absolute_path(path: str) -> str:
    if not path.startswith("/") or "\0" in path:
        raise ValueError("must be an absolute path")
    return posixpath.normpath("/" + path.lstrip("/"))


def _validate_relative_path(path: str) -> str:
    if not path or path.startswith("/") or "\0" in path or ".." in path.split("/"):
        raise ValueError("must be a relative path without '..'")
    return path


def _normalize_mode(mode: object) -> str:
    digits = str(mode).removeprefix("0o")
    if not re.fullmatch(r"0?[0-7]{1,4}", digits):
        raise ValueError("must be octal digits, such as 644")
    return f"{int(digits, 8):03o}"


AbsolutePath = Annotated[str, AfterValidator(_normalize_absolute_path)]
RelativePath = Annotated[str, AfterValidator(_validate_relative_path)]
Mode = Annotated[str, BeforeValidator(_normalize_mode)]
Size = Annotated[int, BeforeValidator(parse_size), Field(ge=0, le=MAX_FILE_SIZE)]
Age = Annotated[int, BeforeValidator(parse_age)]
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
PackageName = Annotated[str, Field(pattern=f"^{PACKAGE_PATTERN}$")]
Id = Annotated[int, Field(ge=0, le=65_534)]
Port = Annotated[int, Field(ge=1, le=65_535)]


class Repeat(Model):
    """`text` written `times` times, with `{n}` counting from 1."""

    text: str
    times: int = Field(ge=0, le=MAX_REPEAT)


class Hole(Model):
    """This many zero bytes, which take no disk in a file."""

    hole: Size


class Body(Entry):
    """The bytes of a file, an archive member or a web page."""

    content: str | list[str | Repeat | Hole] | None = None
    size: Size | None = None
    """Pads a shorter body with a hole, which takes no disk. It never cuts a longer one."""
    format: Literal["tar", "tar.gz", "tar.bz2", "tar.xz", "zip", "gzip"] | None = None
    """Packs `members` into an archive, or with `gzip` compresses `content`."""
    members: list[Member] = []
    sql: str | None = None
    """Makes it a SQLite database, built by this script."""
    tables: list[Table] = []
    """Makes it a SQLite database with these tables. `sql` runs after they are filled."""


class Node(Body):
    kind: Literal["file", "dir", "link"] = "file"
    target: str | None = None
    """Where a link points."""
    mode: Mode | None = None
    owner: Name | None = None
    """By default the owner of the home directory that holds it, or else root."""
    group: Name | None = None
    age: Age | None = None
    """Seconds since it was modified; `90m`, `12h` and `30d` also work."""


class Member(Node):
    path: RelativePath


class File(Node):
    """A file, directory or link. Missing parents are created, and an unset field keeps what the image has."""

    path: AbsolutePath
    count: int | None = Field(default=None, ge=0, le=MAX_FILES)
    """Makes this many, with `{n}` in the name counting from 1."""
    exact: bool = False
    """For a directory: remove what the image, or a new home directory, has in it and the seed does not name."""


class User(Entry):
    """An account. One that the image has is adjusted; one that is only named elsewhere is created with no home."""

    name: Name
    uid: Id | None = None
    group: Name | None = None
    groups: list[Name] = []
    full_name: str = Field(default="", pattern=r"^[^:\n]*$")
    home: AbsolutePath | None = None
    create_home: bool = True
    shell: AbsolutePath | None = None
    sudo: bool = False
    """May run anything through sudo, with no password. It does not join the group `sudo`."""
    locked: bool = False


class Group(Entry):
    name: Name
    gid: Id | None = None


class Process(Entry):
    """An idle process with this command line."""

    command: str = Field(min_length=1)
    name: str | None = None
    """What `pgrep` and `killall` match. By default the base name of the command's first word."""
    user: Name = "root"
    pid: int | None = Field(default=None, ge=2, le=MAX_PID)
    ports: list[Port] = []
    open_files: list[AbsolutePath] = []
    cpu: float | None = None
    memory: float | None = None
    """`cpu` and `memory` only rank the processes for `ps --sort`; the figures themselves are not reproduced."""
    ignores_term: bool = False


class Package(Entry):
    """A stub package that real apt and dpkg can list, install and remove."""

    name: PackageName
    version: str = Field(default="1.0", pattern=r"^[0-9][A-Za-z0-9.+~:-]*$")
    installed: bool = True
    """False leaves it available to install."""
    automatic: bool = False
    depends: list[PackageName] = []
    description: str = Field(default="", pattern=r"^[^\n]*$")
    upgrade: str | None = Field(default=None, pattern=r"^[0-9][A-Za-z0-9.+~:-]*$")
    """A newer version that is available."""
    files: list[AbsolutePath] = []
    """Silent programs that it ships."""


class Service(Entry):
    """A unit that `systemctl` and `service` control. It owns the seed's process with the same `command`, if any."""

    name: str = Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.@:-]*$")
    running: bool = True
    enabled: bool = True
    command: str | None = None
    description: str = Field(default="", pattern=r"^[^\n]*$")


class Crontab(Entry):
    user: Name
    content: str


class Page(Body):
    """What an HTTP or HTTPS address answers. Other paths on its host answer 404."""

    url: str = Field(pattern=r"^https?://[^\s/]+\S*$")
    method: str | None = None
    """By default it answers every method."""
    status: int = Field(default=200, ge=200, le=599)
    headers: dict[str, str] = {}


class Commit(Model):
    message: str
    files: dict[RelativePath, str | None] = {}
    """What it changes; None deletes."""
    author: str | None = None
    alias: str | None = Field(default=None, pattern=r"^[0-9a-f]{4,40}$")
    """A hash that commands may use to name this commit. Its real hash differs."""


class Branch(Model):
    """`commits`, oldest first, on top of the current branch less its last `behind` commits."""

    name: str
    commits: list[Commit] = []
    behind: int = Field(default=0, ge=0)
    unfetched: int = Field(default=0, ge=0)
    """For a remote branch: how many of its newest commits someone else pushed since the last fetch."""


class Worktree(Model):
    """A linked worktree. The seed's `files` and `absent` then change it."""

    path: AbsolutePath
    branch: str
    """One of the repository's `branches`, or a new branch at its last commit."""
    staged: dict[RelativePath, str | None] = {}


class Repository(Entry):
    """A git repository, checked out at its last commit. The seed's `files` and `absent` then change the work tree."""

    path: AbsolutePath
    owner: Name | None = None
    branch: str = "main"
    commits: list[Commit] = []
    """Oldest first."""
    staged: dict[RelativePath, str | None] = {}
    stashes: list[Commit] = []
    """Oldest first."""
    branches: list[Branch] = []
    remote: str | None = None
    """The URL of `origin`. A local bare repository stands in for it."""
    remote_branches: list[Branch] = []
    """What `origin` holds. A local branch of the same name tracks it."""
    worktrees: list[Worktree] = []


class Absent(Model):
    """What the image may have and this machine must not."""

    files: list[AbsolutePath] = []
    commands: list[str] = []
    users: list[Name] = []
    groups: list[Name] = []


class Seed(Entry):
    version: Literal[1] = 1
    user: Name = "root"
    """Who types the commands. Unless listed in `users`, it gets a home directory and sudo."""
    cwd: AbsolutePath | None = None
    hostname: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]{0,62}$")
    env: dict[str, str] = {}
    date: datetime | None = None
    """What the clock shows at the start. Ages count back from it."""
    users: list[User] = []
    groups: list[Group] = []
    files: list[File] = []
    programs: list[str] = []
    """Commands that the image may lack. A silent program stands in for each one that it does lack."""
    processes: list[Process] = Field(default=[], max_length=MAX_PROCESSES)
    packages: list[Package] = []
    services: list[Service] = []
    crontabs: list[Crontab] = []
    web: list[Page] = []
    repositories: list[Repository] = []
    postgresql: SqlServer | None = None
    mariadb: SqlServer | None = None
    redis: RedisServer | None = None
    absent: Absent = Field(default_factory=Absent)
