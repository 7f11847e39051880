"""Tests on files, like those of `find`. Each evaluates to True, False, or None if too little is known."""

import math
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sim2real.replay.model.file_entity import FileEntity
from sim2real.replay.model.values import DAY, Interval
from sim2real.replay.model.view import View
from sim2real.replay.shell.patterns import Pattern, glob_matches

REFERENCE_AGE = Interval(7 * DAY, 8 * DAY)


@dataclass(frozen=True)
class Criterion:
    """A test on a file. An instance of this base class is an unmodelled test, whose result is always unknown."""

    def evaluate(self, printed_path: str, node: FileEntity | None) -> bool | None:
        """Return whether `node`, which the command prints as `printed_path`, passes the test, or None if unknown."""
        return None

    def record_result(self, printed_path: str, node: FileEntity, result: bool) -> None:
        """Record the attributes of `node` that follow from the test having evaluated to `result`."""

    def iter_required(self) -> Iterator[Criterion]:
        """Yield tests whose conjunction is sufficient for this one to pass."""
        yield self


@dataclass(frozen=True)
class Glob(Criterion):
    """The file's name, or with `whole_path` its printed path, matches a glob."""

    pattern: str
    whole_path: bool = False
    ignore_case: bool = False

    def evaluate(self, printed_path: str, node: FileEntity | None) -> bool | None:
        text = printed_path if self.whole_path else printed_path.rstrip("/").rpartition("/")[2]
        return (
            glob_matches(self.pattern.lower(), text.lower()) if self.ignore_case else glob_matches(self.pattern, text)
        )


@dataclass(frozen=True)
class PrintedPath(Criterion):
    """The printed path, or with `name_only` its last component, passes `pattern`."""

    pattern: Pattern
    name_only: bool = False

    def evaluate(self, printed_path: str, node: FileEntity | None) -> bool | None:
        return self.pattern.accepts_line(posixpath.basename(printed_path) if self.name_only else printed_path)


@dataclass(frozen=True)
class HasAttribute(Criterion):
    """The file's `attribute` equals `value`, or lies within it if `value` is an `Interval`."""

    attribute: str
    value: Any

    def evaluate(self, printed_path: str, node: FileEntity | None) -> bool | None:
        actual = node.get_certain_value(self.attribute) if node else None
        if actual is None:
            # An assumed directory fails a test for another kind, but an assumption never makes a test pass.
            return False if node and node.is_dir and self.attribute == "kind" and self.value != "dir" else None
        return actual.is_within(self.value) if isinstance(actual, Interval) else bool(actual == self.value)

    def record_result(self, printed_path: str, node: FileEntity, result: bool) -> None:
        if node.is_dir and self.attribute == "size":
            return
        if result:
            node.observe_attribute(self.attribute, self.value)
        elif not isinstance(self.value, Interval):
            node.avoided_values.append((self.attribute, self.value))
        elif self.value.high == math.inf:
            node.observe_attribute(self.attribute, Interval(0, self.value.low - 1))
        elif self.value.low <= 0:
            node.observe_attribute(self.attribute, Interval(self.value.high + 1))


@dataclass(frozen=True)
class IsNewer(Criterion):
    """The file was modified after `time`.

    If `time` is None, the comparison is with a reference file, whose age defaults to `REFERENCE_AGE`.
    """

    time: datetime | None

    def evaluate(self, printed_path: str, node: FileEntity | None) -> bool | None:
        mtime = node.get_certain_value("mtime") if node else None
        if not self.time or not mtime or mtime.year < 1970 or abs(mtime - self.time) <= timedelta(1):
            return None
        return bool(mtime > self.time)

    def record_result(self, printed_path: str, node: FileEntity, result: bool) -> None:
        if self.time and not node.get_attribute("mtime"):
            node.assume_attribute("mtime", self.time + timedelta(hours=1 if result else -48))
        elif not node.get_attribute("mtime"):
            node.assume_attribute("age", Interval(0, 60) if result else Interval(100 * REFERENCE_AGE.high))


@dataclass(frozen=True)
class HasModeBits(Criterion):
    """The mode has all of `bits`, or with `any_of` at least one of them."""

    bits: int
    any_of: bool = False

    def evaluate(self, printed_path: str, node: FileEntity | None) -> bool | None:
        mode = node.get_certain_value("mode") if node else None
        if mode is None:
            return None
        return bool(mode & self.bits if self.any_of else mode & self.bits == self.bits)

    def record_result(self, printed_path: str, node: FileEntity, result: bool) -> None:
        default_mode = node.get_value("mode") or (0o755 if node.is_dir else 0o644)
        if result or default_mode & self.bits == self.bits:
            node.assume_attribute("mode", default_mode | self.bits if result else default_mode & ~self.bits)


@dataclass(frozen=True)
class IsEmpty(Criterion):
    """The file has size 0, or the directory has no entries."""

    def evaluate(self, printed_path: str, node: FileEntity | None) -> bool | None:
        if node and node.is_dir:
            if any(child.get_certain_value("exists") for child in node.children.values()):
                return False
            return node.get_certain_value("empty") or None
        return (
            HasAttribute("size", Interval.from_value(0)).evaluate(printed_path, node)
            if node and node.get_certain_value("kind") == "file"
            else None
        )

    def record_result(self, printed_path: str, node: FileEntity, result: bool) -> None:
        if node.is_dir:
            node.assume_attribute("empty", result)
        else:
            with node.context.record_as_assumed(node.get_certain_value("kind") is None):
                node.observe_attribute("size", Interval.from_value(0) if result else Interval(1))


@dataclass(frozen=True)
class Contains(Criterion):
    """At least one line of the file passes `pattern`."""

    pattern: Pattern

    def evaluate(self, printed_path: str, node: FileEntity | None) -> bool | None:
        if node is None or node.is_dir:
            return None if node is None else False
        if (text := node.blob.get_lines()) is not None:
            results = {self.pattern.accepts_line(line) for line in text}
            return _combine_with_or(results)
        views = [observation.view for observation in node.blob.observations if not observation.is_assumed]
        if any(self.pattern.accepts_line(line) for view in views for line in view.lines):
            return True
        return next(
            (bool(view.min_count or view.total_count) for view in views if view.filter_patterns == (self.pattern,)),
            None,
        )

    def record_result(self, printed_path: str, node: FileEntity, result: bool) -> None:
        node.blob.observe_view(
            View(part="some", filter_patterns=(self.pattern,), min_count=1)
            if result
            else View(filter_patterns=(self.pattern,))
        )


@dataclass(frozen=True)
class Not(Criterion):
    test: Criterion

    def evaluate(self, printed_path: str, node: FileEntity | None) -> bool | None:
        result = self.test.evaluate(printed_path, node)
        return None if result is None else not result

    def record_result(self, printed_path: str, node: FileEntity, result: bool) -> None:
        self.test.record_result(printed_path, node, not result)

    def iter_required(self) -> Iterator[Criterion]:
        if isinstance(self.test, AllOf) and self.test.tests and isinstance(self.test.tests[0], Not):
            yield from self.test.tests[0].test.iter_required()


@dataclass(frozen=True)
class AllOf(Criterion):
    """The conjunction of `tests`."""

    tests: tuple[Criterion, ...] = ()

    def evaluate(self, printed_path: str, node: FileEntity | None) -> bool | None:
        combined: bool | None = True
        for test in self.tests:
            result = test.evaluate(printed_path, node)
            if result is False:
                return False
            combined = combined and result
        return combined

    def record_result(self, printed_path: str, node: FileEntity, result: bool) -> None:
        if result:
            for test in self.tests:
                test.record_result(printed_path, node, True)
        elif self.evaluate(printed_path, node) is None:
            # Any undecided test may have failed. The last is the most likely, as in `-type f -mtime +30`.
            undecided = [test for test in self.tests if test.evaluate(printed_path, node) is None]
            with node.context.record_as_assumed(len(undecided) > 1):
                undecided[-1].record_result(printed_path, node, False)

    def iter_required(self) -> Iterator[Criterion]:
        for test in self.tests:
            yield from test.iter_required()


@dataclass(frozen=True)
class HasAncestor(Criterion):
    """At least one ancestor directory passes `test`, as for `find -prune`."""

    test: Criterion

    def evaluate(self, printed_path: str, node: FileEntity | None) -> bool | None:
        results = set()
        while "/" in printed_path.strip("/"):
            printed_path, node = posixpath.dirname(printed_path), node.parent if node else None
            results.add(self.test.evaluate(printed_path, node))
        return _combine_with_or(results)


def _combine_with_or(results: set[bool | None]) -> bool | None:
    """Return the three-valued OR of `results`, in which None means unknown."""
    if True in results:
        return True
    return None if None in results else False


def any_of(*tests: Criterion) -> Criterion:
    """Return the disjunction of `tests`."""
    return tests[0] if len(tests) == 1 else Not(AllOf(tuple(map(Not, tests))))


VISIBLE = Not(Glob(".*"))
IS_FILE = HasAttribute("kind", "file")
IS_DIR = HasAttribute("kind", "dir")
