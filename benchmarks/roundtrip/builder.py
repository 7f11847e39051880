"""Builds the seed and the commands of a session, one scenario at a time."""

import posixpath
import shlex
from dataclasses import dataclass, field
from random import Random
from typing import Any

from benchmarks.roundtrip import words


@dataclass(frozen=True)
class Mutation:
    """A change to a second sandbox that makes one command's output contradict the rest of its scenario."""

    kind: str
    skipped_index: int | None = None
    """The index of an earlier command that the second sandbox does not run."""
    root_command: str | None = None
    """A command that root runs in the second sandbox just before the corrupted step."""


@dataclass(frozen=True)
class PlannedCommand:
    """One command. Adjacent commands may be joined into one step with `&&`."""

    command: str
    scenario_index: int
    succeeds: bool | None = True
    """None if either outcome is acceptable."""
    silent: bool = False
    is_standalone: bool = False
    mutations: tuple[Mutation, ...] = ()


@dataclass(frozen=True)
class SeededFile:
    """A regular file. Line `n` of a text file is the only one that holds `keys[n]`."""

    name: str
    path: str
    argument: str
    size: int
    mode: str
    keys: list[str]

    @property
    def quoted_path(self) -> str:
        return shlex.quote(self.path)

    def wrap_preserving_mtime(self, command: str) -> str:
        """Return shell code that runs `command` on this file and restores its modification time."""
        path = self.quoted_path
        return f"touch -r {path} /run/.time && {command} {path} && touch -r /run/.time {path}"


@dataclass
class SeededDirectory:
    """The directory of one scenario.

    Commands always write its path the same way, since a transcript need not show that two paths are equal.
    """

    path: str
    owner: str
    prefix: str
    """The unquoted text that precedes a file name in a command."""
    quote: str
    sudo: str
    text_files: list[SeededFile] = field(default_factory=list)
    large_files: list[SeededFile] = field(default_factory=list)

    @property
    def files(self) -> list[SeededFile]:
        return self.text_files + self.large_files

    @property
    def argument(self) -> str:
        return self.format_path("").removesuffix("/") or "."

    def format_path(self, name: str) -> str:
        """Return the shell word for the file `name` in this directory."""
        text = self.prefix + name
        home, text = ("~/", text[2:]) if text.startswith("~/") else ("", text)
        if not set(text) & set(" ()"):
            return home + text
        if self.quote == "\\":
            return home + "".join(f"\\{letter}" if letter in " ()" else letter for letter in text)
        return f"{home}{self.quote}{text.removesuffix('/')}{self.quote}{'/' if text.endswith('/') else ''}"

    def format_glob(self, pattern: str) -> str:
        return self.format_path("") + pattern

    def quote_path(self, name: str) -> str:
        """Return the quoted absolute path of the file `name` in this directory."""
        return shlex.quote(f"{self.path}/{name}")


class SessionBuilder:
    """Accumulates a seed and commands. Scenarios use disjoint resources, so none invalidates another's observations."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.user = "root" if rng.random() < 0.35 else rng.choice(words.USERS)
        self.home = "/root" if self.user == "root" else f"/home/{self.user}"
        self.sudo = "" if self.user == "root" else "sudo "
        self.cwd = self.home if rng.random() < 0.8 else rng.choice(["/tmp", "/srv", "/"])
        self.seed: dict[str, Any] = {"user": self.user, "cwd": self.cwd}
        if rng.random() < 0.5:
            self.seed["date"] = f"{rng.randint(2022, 2025)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}T10:15:00"
        self.parts: list[PlannedCommand] = []
        self.directories: list[SeededDirectory] = []
        self.scenario_index = 0
        self.used_names: set[str] = set()

    def choose_one(self, *choices: str) -> str:
        return self.rng.choice(choices)

    def choose_unused(self, names: list[str]) -> str:
        name = self.rng.choice([name for name in names if name not in self.used_names])
        self.used_names.add(name)
        return name

    def add_seed_entry(self, section: str, **entry: Any) -> None:
        self.seed.setdefault(section, []).append(entry)

    def add_query(self, *variants: str, mutations: list[Mutation] | None = None, succeeds: bool | None = True) -> None:
        """Append one of the read-only `variants`. Each of `mutations` must change the output of every variant."""
        self.parts.append(
            PlannedCommand(self.choose_one(*variants), self.scenario_index, succeeds, mutations=tuple(mutations or ()))
        )

    def add_action(self, *variants: str, silent: bool = True, is_standalone: bool = False) -> int:
        """Append one of `variants`, which succeed and change state. Returns its index, for `Mutation.skipped_index`."""
        self.parts.append(
            PlannedCommand(self.choose_one(*variants), self.scenario_index, silent=silent, is_standalone=is_standalone)
        )
        return len(self.parts) - 1

    def choose_directory(self, *, owner: str | None = None, enter: bool = False) -> SeededDirectory:
        """Choose the path of a new directory, and change to it if `enter` is true or at random."""
        rng = self.rng
        owner = owner or (self.user if rng.random() < 0.75 else "root")
        roots = ["/srv", "/opt", "/var/log", "/data", "/mnt/store"]
        if owner == self.user:
            roots += ["/tmp", *[self.home] * 5, f"{self.home}/work"]
        path = f"{rng.choice(roots)}/{self.choose_unused(words.TOPICS)}"
        variants = [path]
        if path.startswith(self.home + "/"):
            variants.append("~" + path.removeprefix(self.home))
        if path.startswith(self.cwd + "/"):
            variants += [posixpath.relpath(path, self.cwd)] * 2
        sudo = "" if owner == self.user else self.sudo
        directory = SeededDirectory(path, owner, rng.choice(variants) + "/", self.choose_one("'", '"', "\\"), sudo)
        if enter or rng.random() < 0.4:
            if not self.parts and rng.random() < 0.5:
                self.seed["cwd"] = path
            else:
                self.add_action(f"cd {directory.argument}")
            self.cwd, directory.prefix = path, ""
        return directory

    def create_directory(
        self, *, owner: str | None = None, enter: bool = False, with_large_files: bool = True
    ) -> SeededDirectory:
        """Seed a directory with at least two text files, and at random large files, a dotfile and a subdirectory."""
        rng = self.rng
        directory = self.choose_directory(owner=owner, enter=enter)
        self.directories.append(directory)
        self.add_seed_entry("files", path=directory.path, kind="dir", owner=directory.owner, mode="755")
        stems = rng.sample(words.STEMS, 7)
        for stem in stems[: rng.randint(2, 4)]:
            directory.text_files.append(self.create_text_file(directory, stem + rng.choice(words.TEXT_SUFFIXES)))
        for stem in stems[4 : 4 + rng.randint(0, 3) * with_large_files]:
            size = rng.randint(1000, 9999) * rng.choice([10, 1000, 50_000, 3_000_000])
            directory.large_files.append(self.create_file(directory, stem + rng.choice(words.BULK_SUFFIXES), size, []))
        if rng.random() < 0.25:
            self.create_text_file(directory, self.choose_one(".env", ".notes", ".state.old"))
        if rng.random() < 0.3:
            subdirectory = self.choose_one("archive", "tmp", "2023")
            self.add_seed_entry("files", path=f"{directory.path}/{subdirectory}", kind="dir", owner=directory.owner)
            for stem in rng.sample(words.STEMS, rng.randint(1, 3)):
                self.create_text_file(directory, f"{subdirectory}/{stem}.txt")
        return directory

    def create_text_file(self, directory: SeededDirectory, name: str) -> SeededFile:
        keys = self.rng.sample(words.WORDS, self.rng.randint(3, 14))
        content = "".join(words.generate_line(self.rng, posixpath.splitext(name)[1], key) + "\n" for key in keys)
        return self.create_file(directory, name, len(content), keys, content=content)

    def create_file(self, directory: SeededDirectory, name: str, size: int, keys: list[str], **body: Any) -> SeededFile:
        mode = self.choose_one("644", "644", "644", "664", *(["600", "640"] if directory.owner == self.user else []))
        # Half a day from any whole number of days, where `-mtime` would depend on how long the run takes.
        age = f"{self.rng.choice([0, 1, 3, 12, 45, 100, 400]) * 24 + self.rng.randint(6, 18)}h"
        path = f"{directory.path}/{name}"
        self.add_seed_entry("files", path=path, size=size, mode=mode, owner=directory.owner, age=age, **body)
        return SeededFile(name, path, directory.format_path(name), size, mode, keys)
