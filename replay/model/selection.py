"""Selections: sets of paths defined by a rule, such as a literal path, a glob, a listing or a `find`."""

import math
import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sim2real.replay.model.criteria import AllOf, Criterion, Glob, HasAttribute, PrintedPath
from sim2real.replay.model.file_entity import FileEntity
from sim2real.replay.shell.patterns import build_example_line, build_glob_example, glob_matches, is_glob

MAX_UNINDEXED_SELECTIONS = 8


def to_absolute_path(path: str, cwd: str) -> str:
    """Return `path` resolved against `cwd` and normalized."""
    return posixpath.normpath("/" + (path if path.startswith("/") else f"{cwd}/{path}").lstrip("/"))


def to_relative_path(path: str, directory: str) -> str:
    """Return `path` relative to `directory`. Both must be absolute and normalized."""
    return path[len(directory) + 1 :] if path.startswith(directory + "/") else posixpath.relpath(path, directory)


def split_path(path: str) -> list[str]:
    return list(filter(None, path.split("/")))


def list_ancestor_paths(path: str) -> list[str]:
    """Return the absolute `path` and each of its ancestors, deepest first."""
    ancestors = [path]
    while path := path.rpartition("/")[0]:
        ancestors.append(path)
    return ancestors if ancestors[-1] == "/" else [*ancestors, "/"]


def is_within(path: str, directory: str) -> bool:
    """Return whether `path` is `directory` or is below it."""
    return path == directory or path.startswith(directory.rstrip("/") + "/")


@dataclass(frozen=True)
class Selection:
    """The paths from `min_depth` to `max_depth` levels below `root` that pass `test`.

    `root` is an absolute path, or with `is_pattern` a glob.
    """

    root: str
    is_pattern: bool = False
    spelling: str = field(default="", compare=False)
    """`root` as the command spells it."""
    min_depth: int = 0
    max_depth: float = 0
    test: AllOf = field(default_factory=AllOf)
    is_partial: bool = False
    """The selection is an unknown subset of the paths that match."""

    @cached_property
    def _parts(self) -> list[str]:
        return split_path(self.root)

    @cached_property
    def base(self) -> str:
        """The deepest literal path that contains every selected path."""
        literal_count = next(
            (index for index, part in enumerate(self._parts) if self.is_pattern and is_glob(part)), None
        )
        return "/" + "/".join(self._parts[:literal_count])

    @cached_property
    def depth_below_base(self) -> float:
        """The maximum number of levels between `base` and a selected path."""
        return len(self._parts) - len(split_path(self.base)) + self.max_depth

    @property
    def literal_path(self) -> str | None:
        """The single path that it names, or None if it is a glob, is recursive or is partial."""
        return None if self.is_pattern or self.max_depth or self.is_partial else self.root

    @property
    def selects_by_size_or_age(self) -> bool:
        """Whether it selects by size or age."""
        return any(isinstance(test, HasAttribute) and test.attribute in ("size", "age") for test in self.test.tests)

    def with_depth(self, min_depth: int = 0, max_depth: float = math.inf) -> Selection:
        """Return the selection of the paths from `min_depth` to `max_depth` levels below this one's, with no tests."""
        if self.max_depth:
            # A selection cannot express the descendants of a search's results, so use a partial superset.
            return replace(self, max_depth=self.max_depth + max_depth, test=AllOf(), is_partial=True)
        return replace(self, min_depth=min_depth, max_depth=max_depth, test=AllOf())

    def with_tests(self, *tests: Criterion) -> Selection:
        return replace(self, test=AllOf(self.test.tests + tests))

    def as_partial(self) -> Selection:
        return replace(self, is_partial=True)

    def reaches_path(self, path: str) -> bool:
        """Return whether `path` matches `root` and the depth limits, ignoring `test`."""
        parts = split_path(path)
        if not self.min_depth <= len(parts) - len(self._parts) <= self.max_depth:
            return False
        if not self.is_pattern:
            return parts[: len(self._parts)] == self._parts
        return all(map(_part_matches, self._parts, parts, strict=False))

    def spell_path(self, path: str) -> str:
        """Return the absolute `path` as the command prints it, based on how the command spells `root`."""
        if self.is_pattern or not self.spelling or path == self.root:
            return self.spelling if path == self.root and self.spelling else path
        return self.spelling.removesuffix("/") + "/" + path[len(self.root) :].lstrip("/")

    def matches_path(self, path: str, node: FileEntity | None = None) -> bool | None:
        """Return whether `path`, with the attributes of `node`, is selected, or None if unknown."""
        if not self.reaches_path(path):
            return False
        is_match = self.test.evaluate(self.spell_path(path), node) if self.test.tests else True
        return None if is_match and self.is_partial else is_match

    def record_match(self, node: FileEntity, is_match: bool) -> None:
        """Record the attributes of `node` that follow from its being selected or, if not `is_match`, excluded."""
        if self.test.tests and (is_match or not self.is_partial):
            self.test.record_result(self.spell_path(node.path), node, is_match)

    def build_example_path(self, stem: str) -> str | None:
        """Return a path that may be selected and has `stem` in its name where possible, or None."""
        parts = [
            build_glob_example(part, stem if index == len(self._parts) else "dir") if self.is_pattern else part
            for index, part in enumerate(self._parts, 1)
        ]
        root = "/" + "/".join(parts)
        names = [stem]
        for test in self.test.iter_required():
            if isinstance(test, Glob):
                names.insert(0, build_glob_example(test.pattern, stem).rpartition("/")[2])
                if test.whole_path:
                    names.insert(
                        0, build_glob_example(test.pattern.rpartition("/")[0], "").strip("./") + "/" + names[0]
                    )
            elif isinstance(test, PrintedPath) and (line := build_example_line([test.pattern], [stem], bool)):
                names.insert(0, line.replace(" ", "").strip("/"))
        intermediate_directories = ["dir"] * min(max(self.min_depth - 1, 0), 20)
        candidates = (
            [to_absolute_path(posixpath.join(*intermediate_directories, name), root) for name in names]
            if self.max_depth
            else [root]
        )
        return next((path for path in candidates if self.matches_path(path.replace("{n}", "1")) is not False), None)

    def __str__(self) -> str:
        return self.root


def _part_matches(pattern: str, part: str) -> bool:
    """Return whether the path component `part` matches the glob `pattern`. A leading dot must be explicit."""
    return glob_matches(pattern, part) and (pattern[0] == "." or part[0] != ".")


class SelectionIndex:
    """Indexes selections by `base`, so that a lookup does not test each of a command's thousands of operands."""

    def __init__(self, selections: Sequence[Selection]) -> None:
        self.selections = selections
        self._by_base: dict[str, list[int]] = defaultdict(list)
        if len(selections) > MAX_UNINDEXED_SELECTIONS:
            for index, selection in enumerate(selections):
                self._by_base[selection.base].append(index)

    def list_near(self, path: str) -> Sequence[Selection]:
        """Return the selections that may reach `path`, in their original order."""
        if not self._by_base:
            return self.selections
        indexes = (index for ancestor in list_ancestor_paths(path) for index in self._by_base.get(ancestor, ()))
        return [self.selections[index] for index in sorted(indexes)]

    def reaches_path(self, path: str) -> bool:
        return any(selection.reaches_path(path) for selection in self.list_near(path))

    def find_covering(self, path: str) -> Selection | None:
        """Return the first selection that may include `path`, or None."""
        for selection in self.list_near(path):
            if selection.matches_path(path) is not False:
                return selection
        return None
