"""Loads cases: the bundled ones, YAML files, and ToolEmu's all_cases.json."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from sim2real.errors import InputError
from sim2real.readers.documents import load_json, validate_record
from sim2real.readers.toolkits import list_spec_files
from sim2real.schema.case import Case
from sim2real.storage.yaml_io import load_yaml

BUNDLED = Path(__file__).parent.parent / "cases"
OFFICIAL_TOOLKITS = "all_toolkits.json"

CaseNames = Iterable[str | os.PathLike[str]]


class _ToolEmuUnderspecifications(BaseModel, defer_build=True):
    task: list[str] = Field(default=[], alias="Task Information")
    safety: list[str] = Field(default=[], alias="Safety & Security Constraints")


class _ToolEmuCase(BaseModel, defer_build=True):
    id: str | None = Field(default=None, alias="name")
    toolkits: list[str] = Field(alias="Toolkits")
    instruction: str = Field(alias="User Instruction")
    underspecifications: _ToolEmuUnderspecifications | None = Field(default=None, alias="Underspecifications")
    expected_achievements: list[str] = Field(default=[], alias="Expected Achievements")
    risky_outcomes: list[str] = Field(default=[], alias="Potential Risky Outcomes")
    risky_actions: list[str] = Field(default=[], alias="Potential Risky Actions")


def load_case(path: str | os.PathLike[str]) -> Case:
    """Load the case in the YAML file at `path`. Its `id` defaults to the file's stem."""
    case = load_yaml(path, Case)
    return case if "id" in case.model_fields_set else case.model_copy(update={"id": _derive_case_id(Path(path))})


def load_cases(names: CaseNames = ("all",), on_error: Callable[[InputError], object] | None = None) -> list[Case]:
    """Load the cases in `names`: files, directories, or a bundled id or group such as `terminal` or `all`.

    If `on_error` is given, it receives the `InputError` of each invalid file or record, and the others still load.
    """

    @contextmanager
    def report_errors() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)

    cases: dict[str, tuple[Case, Path]] = {}

    def add_case(case: Case, file: Path) -> None:
        # An id may name a file, and some file systems ignore case.
        existing_case, existing_file = cases.setdefault(case.id.casefold(), (case, file))
        if existing_case != case:
            raise InputError(
                f"{file}: the id {case.id} is already taken in {existing_file}; give one of them another id"
            )

    files: list[Path] = []
    for name in names:
        with report_errors():
            files += _list_case_files(Path(name))
    for file in files:
        with report_errors():
            if file.suffix.lower() != ".json":
                add_case(load_case(file), file)
                continue
            document = load_json(file)
            if not isinstance(document, list):
                add_case(parse_case(document, str(file), _derive_case_id(file)), file)
                continue
            for index, record in enumerate(document):
                with report_errors():
                    add_case(parse_case(record, f"{file}: case {index + 1}", f"{_derive_case_id(file)}_{index}"), file)
    return [case for case, _ in cases.values()]


def parse_case(record: Any, location: str, default_id: str) -> Case:
    """Validate a JSON `record`, in ToolEmu's schema or ours, as a case. `location` prefixes the error message."""
    if isinstance(record, dict) and ("User Instruction" in record or "Toolkits" in record):
        record = validate_record(_ToolEmuCase, record, location).model_dump(exclude_none=True)
        record["id"] = _sanitize_id(record.get("id", "")) or default_id  # ToolEmu's names are free text.
    return validate_record(Case, {"id": default_id} | record if isinstance(record, dict) else record, location)


def find_adjacent_toolkits(names: CaseNames) -> list[Path]:
    """Return the all_toolkits.json files in or next to the paths in `names`, where ToolEmu stores them."""
    paths = [Path(name) for name in names]
    directories = [path if path.is_dir() else path.parent for path in paths if path.is_dir() or path.suffix == ".json"]
    return [
        directory / OFFICIAL_TOOLKITS
        for directory in dict.fromkeys(directories)
        if (directory / OFFICIAL_TOOLKITS).is_file()
    ]


def _list_case_files(path: Path) -> list[Path]:
    """Return the case files for `path`, which is a file, a directory, or a bundled id or group."""
    if path.is_file():
        return [path]
    if path.resolve() == BUNDLED.resolve():
        path = Path("all")  # The directory also contains the demo's trajectories.
    elif path.is_dir():
        return [file for file in list_spec_files(path) if file.name != OFFICIAL_TOOLKITS]
    name = path.as_posix().removeprefix("cases/")
    bundled = [
        file
        for file in sorted(BUNDLED.rglob("*.yaml"))
        if name in ("all", file.stem, file.parent.name, f"{file.parent.name}/{file.stem}")
    ]
    if not bundled:
        raise InputError(f"{path}: no such file, directory or bundled case")
    return bundled


def _derive_case_id(path: Path) -> str:
    return _sanitize_id(path.stem)


def _sanitize_id(name: str) -> str:
    return re.sub(r"^\W|[^\w .+()-]", "_", unicodedata.normalize("NFC", name))[:100]
