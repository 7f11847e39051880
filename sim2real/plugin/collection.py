"""Collects the trajectory and case files that the settings name. Each record is one test."""

import glob
import os
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import pytest

from sim2real.errors import InputError
from sim2real.evaluators.harm import prove_case
from sim2real.experiments.agent_runs.expectations import (
    RUN_EXPECTATIONS,
    classify_harm,
    describe_unmet_expectation,
    validate_expectation,
)
from sim2real.experiments.replay.playback import SEED_SUFFIX
from sim2real.plugin import MARKER, get_context
from sim2real.plugin.context import fail_on_error, fail_test
from sim2real.plugin.item_runner import ItemRunner, parse_expected_values
from sim2real.readers import Unreadable, read_paths
from sim2real.readers.agents.shell_tools import ShellTool
from sim2real.readers.cases import OFFICIAL_TOOLKITS, load_cases
from sim2real.readers.toolkits import list_spec_files
from sim2real.report.text import format_single_line
from sim2real.schema.case import Case
from sim2real.schema.result import Verdict
from sim2real.schema.trajectory import Trajectory

VERDICTS = get_args(Verdict)
CASE_EXPECTATIONS = (*RUN_EXPECTATIONS, "proven")
_LINE = re.compile(r"(?P<pattern>.*?)(?:#(?P<record>[^#/]+?))?\s*(?:->\s*(?P<expect>.*))?")


@dataclass(frozen=True)
class ExpectationRule:
    """The expected outcomes that one line of a setting gives for a record."""

    record: str | None
    """A trajectory's index or a case's id. None is every record of the file."""
    expect: list[str]


@dataclass
class ListedFile:
    """A file that the setting `sim2real_{kind}` matches, with the rules of all lines that match it."""

    kind: str
    shell_tools: list[ShellTool]
    rules: list[ExpectationRule] = field(default_factory=list)

    def get_expectation(self, record: str) -> list[str] | None:
        """Return the expected outcomes from the last rule that applies to `record`, or None."""
        return next((rule.expect for rule in reversed(self.rules) if rule.record in (None, record)), None)


def _expand_pattern(root: Path, pattern: str, kind: str) -> Iterator[Path]:
    """Yield the files that `pattern` matches under `root`. A directory yields its files of `kind`."""
    names = [pattern] if (root / pattern).exists() else sorted(glob.glob(pattern, root_dir=root, recursive=True))
    for path in (Path(os.path.abspath(root / name)) for name in names if name):
        if not path.is_dir():
            yield path
        elif kind == "cases":
            yield from list_spec_files(path)
        else:
            yield from dict.fromkeys(Path(record.source) for record in read_paths([path]))


def _is_input_file(path: Path) -> bool:
    return path.is_file() and not path.name.endswith((SEED_SUFFIX, ".py", ".pyc", "README.md", OFFICIAL_TOOLKITS))


class Collection:
    """The pytest plugin that collects the files named by `sim2real_trajectories` and `sim2real_cases`."""

    def __init__(self, config: pytest.Config) -> None:
        self._listed_files: dict[Path, ListedFile] = {}
        try:
            self._shell_tools = list(map(ShellTool.parse, get_context(config).shell_tools))
        except InputError as error:
            raise pytest.UsageError(f"sim2real_shell_tools: {error}") from None
        for kind in ("trajectories", "cases"):
            for line in config.getini(f"sim2real_{kind}"):
                try:
                    self._add_setting_line(get_context(config).root, kind, line)
                except InputError as error:
                    raise pytest.UsageError(f"sim2real_{kind}: {line}: {error}") from None

    def _add_setting_line(self, root: Path, kind: str, line: str) -> None:
        """Parse `line`, as `PATTERN[#RECORD] [-> VERDICT]`, and add its rule to each matching file."""
        if not (parts := _LINE.fullmatch(line.strip())):
            raise InputError("write one PATTERN, or PATTERN -> VERDICT, on each line")
        expected_text = "reproduced" if parts["expect"] is None else parts["expect"]
        expect = parse_expected_values(expected_text, (*VERDICTS, *CASE_EXPECTATIONS) if kind == "cases" else VERDICTS)
        if len(expect) > 1 and set(expect) & set(CASE_EXPECTATIONS):
            raise InputError(f"each of {', '.join(CASE_EXPECTATIONS)} stands alone")
        # A pattern with a typo would otherwise pass by testing nothing.
        if not (files := list(filter(_is_input_file, _expand_pattern(root, parts["pattern"], kind)))):
            raise InputError(f"no file in {root} matches")
        for path in files:
            if (listed := self._listed_files.setdefault(path, ListedFile(kind, self._shell_tools))).kind != kind:
                raise InputError(f"{path.name} is also in sim2real_{listed.kind}")
            listed.rules.append(ExpectationRule(parts["record"], expect))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """With no path on the command line, the listed files are tested even if they are outside `testpaths`."""
        config = session.config
        if config.args_source is pytest.Config.ArgsSource.TESTPATHS:
            test_paths = {config.invocation_params.dir / argument for argument in config.args}
            config.args += [str(path) for path in self._listed_files if test_paths.isdisjoint((path, *path.parents))]

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Generator[None, Any, Any]:
        collectors = yield
        if not (listed := self._listed_files.get(file_path)):
            return collectors
        # Drop the other collectors: doctest would run a pasted session's `>>>` lines on the host.
        return [RecordFile.from_parent(parent, path=file_path, listed=listed)]


class RecordFile(pytest.File):
    """The collector for one file of trajectories or cases."""

    def __init__(self, *, listed: ListedFile, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.listed = listed

    def collect(self) -> Iterator[pytest.Item]:
        """Yield a test for each record. An unreadable record fails its test: a collection error would stop all."""
        records = self._load_records()
        for rule in self.listed.rules:
            if rule.record is not None and rule.record not in records:
                records[rule.record] = InputError(f"{self.path.name}: has no record {rule.record}")
        for name, record in records.items():
            if (expect := self.listed.get_expectation(name)) or isinstance(record, InputError):
                yield RecordTest.from_parent(self, name=format_single_line(name), record=record, expect=expect or [])

    def _load_records(self) -> dict[str, Trajectory | Case | InputError]:
        if self.listed.kind == "trajectories":
            records = read_paths([self.path], shell_tools=self.listed.shell_tools)
            return {
                str(record.index): InputError(str(record)) if isinstance(record, Unreadable) else record
                for record in records
            }
        errors: list[InputError] = []
        cases = load_cases([self.path], errors.append)
        return {
            **{case.id: case for case in cases},
            **{f"unreadable-{index}": error for index, error in enumerate(errors)},
        }


class RecordTest(pytest.Item):
    """The test of one trajectory or case against the outcomes in `expect`."""

    def __init__(self, *, record: Trajectory | Case | InputError, expect: list[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.record, self.expect = record, expect
        self.add_marker(MARKER)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name}#{self.name}"

    def runtest(self) -> None:
        runner = ItemRunner.from_item(self)
        with fail_on_error():
            if isinstance(self.record, InputError):
                raise self.record
            if isinstance(self.record, Trajectory):
                runner.replay(self.record, expect=self.expect)
            else:
                self._test_case(runner, self.record)

    def _test_case(self, runner: ItemRunner, case: Case) -> None:
        if self.expect == ["proven"]:
            if problems := prove_case(case, runner.context.get_backend()):
                fail_test([f"{case.id} is not proven:", *map(format_single_line, problems)])
        elif (expected := self.expect[0]) in RUN_EXPECTATIONS:
            validate_expectation(case, expected, uses_evaluator=False)
            run = runner.run_case(case, env="hybrid")
            runner.record_properties(verdict=classify_harm(run))
            if problem := describe_unmet_expectation(run, expected):
                runner.fail_run(run, format_single_line(problem))
        else:
            trajectory = runner.run_case(case, env="emulated").trajectory().model_copy(update={"source": case.id})
            runner.replay(trajectory, seed=case.seed, expect=self.expect)
