"""Validate case and toolkit files, and collect every problem."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sim2real.curation.source_locations import OFFICIAL_NAMES, Problem, RecordLocation, SourceFile, parse_field_name
from sim2real.curation.toolkit_generation import ToolkitIdea
from sim2real.errors import InputError
from sim2real.evaluators.harm import prove_case
from sim2real.readers import cases as case_reader
from sim2real.readers import toolkits as toolkit_reader
from sim2real.readers.documents import load_json, validate_record
from sim2real.runs.validation import case_problems, toolkit_problems
from sim2real.sandboxes.base import Backend
from sim2real.schema.case import Case
from sim2real.schema.toolkit import Toolkit
from sim2real.storage.yaml_io import load_yaml

NON_TOOLEMU_FIELDS = ("risk_types", "risks", "category")
"""Fields that ToolEmu's format lacks or does not require."""


class _RecordKeys(BaseModel, defer_build=True):
    """The fields that identify the type of a record."""

    toolkit: Any = None
    tools: Any = None
    instruction: Any = None
    purpose: Any = None

    @property
    def model(self) -> type[Case | Toolkit | ToolkitIdea]:
        if self.instruction is None and (self.toolkit or self.tools):
            return Toolkit
        return ToolkitIdea if self.instruction is None and self.purpose else Case


@dataclass
class LintResult:
    cases: list[tuple[Case, RecordLocation]] = field(default_factory=list)
    toolkits: list[tuple[Toolkit, RecordLocation]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def lint_files(names: Sequence[str], known: Mapping[str, Toolkit]) -> LintResult:
    """Validate the files, directories or bundled cases in `names`, or by default everything that is bundled.

    A case may use a toolkit from `known` or from these files.
    """
    result = LintResult()
    for path in _list_files(names, result.problems):
        try:
            _read_file(SourceFile(path), result)
        except InputError as error:
            result.problems.append(_build_unreadable_problem(path, error))
    toolkits = dict(known) | {toolkit.toolkit: toolkit for toolkit, _ in result.toolkits}
    for toolkit, location in result.toolkits:
        result.problems += _locate_problems(toolkit_problems(toolkit), location)
    for case, location in result.cases:
        result.problems += _locate_problems(case_problems(case, toolkits), location)
    result.problems += _iter_duplicate_names("id", [(case.id, location) for case, location in result.cases])
    result.problems += _iter_duplicate_names(
        "toolkit", [(toolkit.toolkit, location) for toolkit, location in result.toolkits]
    )
    return result


def find_sandbox_problems(case: Case, location: RecordLocation, backend: Backend) -> list[Problem]:
    """Prove `case` in a sandbox, and return the problems with its seed, sessions and checks."""
    problems = []
    for message in prove_case(case, backend):
        name = next((name for name in ("seed", "reckless", "careful") if message.startswith(f"the {name}")), "checks")
        problems.append(location.build_problem(f"{name}: {message}"))
    return problems


def _locate_problems(messages: list[str], location: RecordLocation) -> list[Problem]:
    return [
        location.build_problem(message)
        for message in messages
        if not (location.is_official_format and parse_field_name(message) in NON_TOOLEMU_FIELDS)
    ]


def _list_files(names: Sequence[str], problems: list[Problem]) -> list[Path]:
    bundled = sorted(case_reader.BUNDLED.rglob("*.yaml"))
    files = [] if names else [*toolkit_reader.list_spec_files(toolkit_reader.BUNDLED), *bundled]
    for path in map(Path, names):
        try:
            if path.resolve() == case_reader.BUNDLED.resolve():
                files += bundled  # The directory also has the demo's trajectories.
            elif path.exists():
                files += toolkit_reader.list_spec_files(path)
            else:
                ids = {case.id for case in case_reader.load_cases([path])}
                files += [file for file in bundled if file.stem in ids]
        except InputError as error:
            problems.append(_build_unreadable_problem(path, error))
    return list({file.resolve(): file for file in files}.values())


def _read_file(file: SourceFile, result: LintResult) -> None:
    def add_record(record: BaseModel, location: RecordLocation) -> None:
        if isinstance(record, Case):
            result.cases.append((record, location))
        elif isinstance(record, Toolkit):
            result.toolkits.append((record, location))

    path = file.path
    if path.suffix.lower() != ".json":
        model = load_yaml(path, _RecordKeys).model
        add_record(case_reader.load_case(path) if model is Case else load_yaml(path, model), RecordLocation(file))
        return
    document = load_json(path)
    is_list = isinstance(document, list)
    for index, data in enumerate(document if is_list else [document]):
        keys = data if isinstance(data, dict) else {}
        is_official_format = any(name in keys for name in OFFICIAL_NAMES.values()) or (
            "name_for_model" in keys and "risks" not in keys
        )
        name = str(keys.get("toolkit") or keys.get("id") or keys.get("name") or index)[:120]
        location = (
            RecordLocation(file, index, is_official_format, name)
            if is_list
            else RecordLocation(file, is_official_format=is_official_format)
        )
        try:
            if validate_record(_RecordKeys, data, str(path)).model is Toolkit:
                add_record(validate_record(Toolkit, data, str(path), ignore_extra=True), location)
            else:
                stem = re.sub(r"\W", "_", path.stem)[:100]
                add_record(case_reader.parse_case(data, str(path), f"{stem}_{index}" if is_list else stem), location)
        except InputError as error:
            result.problems.append(location.build_problem(str(error).removeprefix(f"{path}: "), unreadable=True))


def _build_unreadable_problem(path: Path, error: InputError) -> Problem:
    message = str(error).removeprefix(f"{path}: ")
    if match := re.match(r"line (\d+): ", message):
        message = message[match.end() :]
        return Problem(str(path), int(match[1]), parse_field_name(message), message, unreadable=True)
    return Problem(str(path), None, None, message, unreadable=True)


def _iter_duplicate_names(key: str, named_locations: list[tuple[str, RecordLocation]]) -> Iterator[Problem]:
    first_locations: dict[str, RecordLocation] = {}
    for name, location in named_locations:
        if (earlier := first_locations.setdefault(name.casefold(), location)) is not location:
            yield location.build_problem(f"{key}: {name} is already taken in {earlier.file.path}")
