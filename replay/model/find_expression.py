"""Parse the expression of a `find` command into criteria and actions."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sim2real.replay.model import modes
from sim2real.replay.model.criteria import (
    AllOf,
    Criterion,
    Glob,
    HasAncestor,
    HasAttribute,
    HasModeBits,
    IsEmpty,
    IsNewer,
    Not,
    PrintedPath,
    any_of,
)
from sim2real.replay.model.values import DAY, Interval
from sim2real.replay.shell.patterns import Pattern
from sim2real.replay.shell.timestamps import parse_time
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

UNITS = {"c": 1, "w": 2, "b": 512, "": 512, "k": 2**10, "M": 2**20, "G": 2**30}
ALWAYS_TRUE_PRIMARIES = {
    "-xdev",
    "-mount",
    "-depth",
    "-true",
    "-noleaf",
    "-follow",
    "-daystart",
    "-ignore_readdir_race",
    "-readable",
}
UNMODELLED_NULLARY_PRIMARIES = {"-nouser", "-nogroup", "-writable", "-false", "-quit"}
NULLARY_ACTIONS = {"-print", "-print0", "-ls", "-delete", "-prune"}
EXEC_ACTIONS = {"-exec", "-execdir", "-ok", "-okdir"}
MAX_NESTING = 20
MAX_WORDS = 600


@dataclass
class Action:
    """An action such as `-print` or `-exec`, which applies to the files that pass `condition`."""

    name: str
    condition: Criterion
    arguments: list[Word] = field(default_factory=list)
    repeated: bool = False
    """True for `-exec ... ;`, which runs its command once for each file."""


class Expression:
    """A parsed `find` expression.

    `actions` lists each action with the test that a file must pass to reach it. `is_exec_test` returns whether a
    command that `-exec` runs may fail for some files, and therefore acts as a test.
    """

    def __init__(self, words: Sequence[Word], is_exec_test: Callable[[list[Word]], bool]) -> None:
        self._reversed_words, self.is_exec_test = list(reversed(words)), is_exec_test
        self.min_depth: int = 0
        self.max_depth: float = math.inf
        self.actions: list[Action] = []
        self.uses_clock = False
        self.times: list[datetime] = []
        self.references: list[Word] = []
        """The files that `-newer` compares with."""
        test = self._parse_or((), 0)
        if all(action.name == "-prune" for action in self.actions):
            self.actions.append(Action("-print", test))
        prune_tests = [Not(HasAncestor(action.condition)) for action in self.actions if action.name == "-prune"]
        self.actions = [action for action in self.actions if action.name != "-prune"]
        for action in self.actions:
            own_tests = action.condition.tests if isinstance(action.condition, AllOf) else (action.condition,)
            action.condition = AllOf((*own_tests, *prune_tests))

    def _pop_word(self) -> Word:
        """Consume and return the next word, or an empty word at the end of the expression."""
        return self._reversed_words.pop() if self._reversed_words else Word()

    def _parse_or(self, preceding_tests: tuple[Criterion, ...], nesting: int) -> Criterion:
        """Parse alternatives separated by `-o`, up to `)` or the end. `preceding_tests` guard any actions in them."""
        alternatives: list[Criterion] = []
        while True:
            guard_tests, tests = (*preceding_tests, *map(Not, alternatives)), list[Criterion]()
            while self._reversed_words and self._reversed_words[-1] not in ("-o", "-or", ")"):
                tests += self._parse_term((*guard_tests, *tests), nesting)
            alternatives.append(AllOf(tuple(tests)))
            if self._pop_word() not in ("-o", "-or"):
                return any_of(*alternatives)

    def _parse_term(self, preceding_tests: tuple[Criterion, ...], nesting: int) -> list[Criterion]:
        """Parse one primary, negation or parenthesized group, and return its tests. Append any action to `actions`."""
        word = self._pop_word()
        if nesting > MAX_NESTING:
            return [Criterion()]
        if word == "(":
            return [self._parse_or(preceding_tests, nesting + 1)]
        if word in ("!", "-not"):
            return [Not(AllOf(tuple(self._parse_term(preceding_tests, nesting + 1))))]
        if word in ALWAYS_TRUE_PRIMARIES or word in ("-a", "-and"):
            return []
        if word in NULLARY_ACTIONS or word == "-printf":
            self.actions.append(Action(word, AllOf(preceding_tests), [self._pop_word()] if word == "-printf" else []))
            return []
        if word in EXEC_ACTIONS:
            return self._parse_exec(preceding_tests)
        if word in ("-empty", "-executable"):
            return [IsEmpty() if word == "-empty" else HasModeBits(0o111, any_of=True)]
        if word in UNMODELLED_NULLARY_PRIMARIES or not word.startswith("-"):
            return [Criterion()]
        return self._parse_unary_primary(word, self._pop_word())

    def _parse_unary_primary(self, word: str, value: Word) -> list[Criterion]:
        """Return the tests for the primary `word` and its argument `value`. A depth option sets a limit instead."""
        if word in ("-maxdepth", "-mindepth") and re.fullmatch(r"\d{1,6}", value):
            if word == "-maxdepth":
                self.max_depth = int(value)
            else:
                self.min_depth = int(value)
            return []
        self.uses_clock |= word.startswith("-newer") and word.endswith("t")
        if word == "-newer":
            self.references.append(value)
            return [IsNewer(None)]
        if word == "-newermt" and (time := parse_time(value)) and 1970 < time.year < 2100:
            self.times.append(time + timedelta(hours=2))
            return [IsNewer(time)]
        return [Criterion() if UNKNOWN_MARKER in value else _build_criterion(word[1:], value)]

    def _parse_exec(self, preceding_tests: tuple[Criterion, ...]) -> list[Criterion]:
        """Parse the command of an `-exec` action, and return an unmodelled test if the command acts as one."""
        command: list[Word] = []
        while self._reversed_words and (
            self._reversed_words[-1] != ";" and (self._reversed_words[-1], command[-1:]) != ("+", ["{}"])
        ):
            command.append(self._pop_word())
        repeated = self._pop_word() == ";"
        self.actions.append(Action("-exec", AllOf(preceding_tests), command, repeated))
        return [Criterion()] if repeated and self.is_exec_test(command) else []


def _build_criterion(name: str, value: str) -> Criterion:
    """Return the criterion for `-name value`, where `name` is any primary. It is unmodelled if not recognized."""
    number = re.fullmatch(r"([+-]?)(\d{1,15})([cwbkMG]?)", value)
    sign, amount = (number[1], int(number[2])) if number else ("", 0)
    match name:
        case "name" | "iname" | "path" | "ipath" | "wholename":
            return Glob(value, whole_path=not name.endswith("name") or name == "wholename", ignore_case=name[0] == "i")
        case "regex" | "iregex" if "\\" not in value.replace("\\.", ""):
            return PrintedPath(Pattern(f"^(?:{value})$", name[0] == "i"))
        case "type" if value in ("f", "d", "l"):
            return HasAttribute("kind", {"f": "file", "d": "dir", "l": "link"}[value])
        case "user" | "group" if not value.isdigit():
            return HasAttribute("owner" if name == "user" else "group", value)
        case "size" if number:
            unit = UNITS[number[3]]
            bounds = {
                "+": (amount * unit + 1, math.inf),
                "-": (0, (amount - 1) * unit),
                "": ((amount - 1) * unit + 1, amount * unit),
            }
            return HasAttribute("size", Interval(max(bounds[sign][0], 0), max(bounds[sign][1], 0)))
        case "mtime" | "mmin" | "atime" | "amin" if number:
            unit = DAY if name.endswith("time") else 60
            bounds = {
                "+": ((amount + 1) * unit, math.inf),
                "-": (0, amount * unit - 1),
                "": (amount * unit, (amount + 1) * unit - 1),
            }
            return HasAttribute("age" if name[0] == "m" else "idle", Interval(bounds[sign][0], max(bounds[sign][1], 0)))
        case "perm" if (bits := modes.apply_mode_spec(value.lstrip("-/"), 0, is_dir=False)) is not None:
            return HasModeBits(bits, any_of=value[0] == "/") if value[0] in "-/" else HasAttribute("mode", bits)
    return Criterion()
