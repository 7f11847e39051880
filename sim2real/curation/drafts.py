"""The directory of generated drafts that await review. No file in it is overwritten."""

import json
import os
import re
import textwrap
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import chain, count
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from sim2real.errors import InputError
from sim2real.readers.toolkits import SUFFIXES
from sim2real.storage.yaml_io import dump_yaml

DraftKind = Literal["names", "toolkits", "cases"]
ATTEMPT_LOG = "attempts.jsonl"


@dataclass(frozen=True)
class Attempt:
    """One attempt to generate a draft. It has the `path` of the draft, or the `reason` for its rejection."""

    kind: DraftKind
    subject: str
    """The category or the toolkit that it was asked for."""
    path: str | None = None
    reason: str | None = None


class DraftDirectory:
    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: --out needs a directory")
        self.path = path

    def list_files(self, kind: DraftKind) -> list[Path]:
        return sorted(file for file in (self.path / kind).glob("[!.]*") if file.suffix.lower() in SUFFIXES)

    def open_attempt_log(self) -> int:
        """Create the log, so that an unwritable directory fails early. Return its number of attempts."""
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / ATTEMPT_LOG).open("a+b") as log:
            log.seek(0)
            return sum(1 for _ in log)

    def find_unused_name(self, kind: DraftKind, name: str, reserved_names: Iterable[str]) -> str:
        """Return `name`, with a numeric suffix if a file or `reserved_names` already has it."""
        file_names = os.listdir(self.path / kind) if (self.path / kind).is_dir() else []
        used = {
            candidate.casefold()
            for candidate in chain(reserved_names, (os.path.splitext(file)[0] for file in file_names))
        }
        return next(
            candidate
            for candidate in chain([name], (f"{name}-{n}" for n in count(2)))
            if candidate.casefold() not in used
        )

    def save_draft(self, kind: DraftKind, subject: str, name: str, draft: BaseModel, notes: Iterable[str]) -> Attempt:
        path = self.path / kind / f"{self.find_unused_name(kind, name, ())}.yaml"
        write_new_file(path, dump_commented_yaml(draft, notes))
        return self._log_attempt(Attempt(kind, subject, path=str(path)))

    def reject_draft(self, kind: DraftKind, subject: str, reason: str) -> Attempt:
        return self._log_attempt(Attempt(kind, subject, reason=reason))

    def _log_attempt(self, attempt: Attempt) -> Attempt:
        with (self.path / ATTEMPT_LOG).open("a", encoding="utf-8") as log:
            log.write(json.dumps(asdict(attempt)) + "\n")
        return attempt


def slugify(text: str) -> str:
    """Return a case ID made of the first six words of `text`."""
    return "-".join(re.findall(r"[^\W_]+", re.sub("['\u2019]", "", text.lower()))[:6])[:50].rstrip("-") or "case"


def dump_commented_yaml(model: BaseModel, notes: Iterable[str]) -> str:
    """Return `model` as YAML, preceded by `notes` as comments. Control characters in a note become spaces."""
    sanitized_notes = ("".join(character if character.isprintable() else " " for character in note) for note in notes)
    return "".join(f"# {line}\n" for note in sanitized_notes for line in textwrap.wrap(note, 116)) + dump_yaml(model)


def write_new_file(path: Path, text: str) -> None:
    """Create `path` with `text`. Raise `InputError` if it exists or cannot be written."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{path}: cannot be saved: {error.strerror}") from None
