"""Loads toolkit specs: the bundled ones, YAML files, and ToolEmu's all_toolkits.json."""

import os
from collections.abc import Iterable
from pathlib import Path

from sim2real.errors import InputError
from sim2real.readers.documents import load_json, validate_record
from sim2real.schema.toolkit import Toolkit
from sim2real.storage.yaml_io import load_yaml

BUNDLED = Path(__file__).parent.parent / "emulator" / "toolkits"
SUFFIXES = (".yaml", ".yml", ".json")


def load_toolkits(paths: Iterable[str | os.PathLike[str]] = ()) -> dict[str, Toolkit]:
    """Return the bundled toolkits and those under `paths`, by name. A later toolkit overrides an earlier one."""
    return {
        toolkit.toolkit: toolkit
        for path in (BUNDLED, *map(Path, paths))
        for file in list_spec_files(path)
        for toolkit in read_toolkits(file)
    }


def read_toolkits(path: Path) -> list[Toolkit]:
    """Return the toolkits in the YAML or JSON file at `path`."""
    if path.suffix.lower() != ".json":
        return [load_yaml(path, Toolkit)]
    document = load_json(path)
    records = document if isinstance(document, list) else [document]
    return [
        validate_record(Toolkit, record, f"{path}: toolkit {number}", ignore_extra=True)
        for number, record in enumerate(records, 1)
    ]


def list_spec_files(path: Path) -> list[Path]:
    """Return the non-hidden YAML and JSON files under `path`, or `[path]` if it is not a directory."""
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in SUFFIXES
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    if not files:
        raise InputError(f"{path}: the directory contains no YAML or JSON file")
    return files
