"""Load and render the Jinja prompt templates. Files of the same names in a user's directory override them."""

import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from sim2real.errors import InputError
from sim2real.lm.json_text import dumps
from sim2real.storage.atomic_write import write_atomically

_ROOT = Path(__file__).parent.parent
PACKAGES = ("agent", "emulator", "evaluators", "lm", "runs")
_V1_DIRECTORY = _ROOT / "lm" / "prompts" / "v1"
"""The text that version 0.2.0 had for each prompt that has changed since."""


class Prompts:
    """The prompt templates by name. `emulator/standard.md` names the file `emulator/prompts/standard.md`."""

    def __init__(self, overrides: Path | None = None, *, is_v1: bool = False) -> None:
        self._overrides = overrides
        self.texts = {
            f"{package}/{file.name}": file.read_text(encoding="utf-8")
            for package in PACKAGES
            for file in sorted((_ROOT / package / "prompts").glob("*.md"))
        }
        if is_v1:
            for file in _V1_DIRECTORY.rglob("*.md"):
                self.texts[file.relative_to(_V1_DIRECTORY).as_posix()] = file.read_text(encoding="utf-8")
        # Overrides are shared along with results, so templates must not be able to execute Python.
        self._jinja = SandboxedEnvironment(
            loader=jinja2.DictLoader(self.texts), undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        self._jinja.filters["json"] = dumps
        self._lock = threading.Lock()
        if overrides is not None:
            self._load_overrides(overrides)

    @cached_property
    def v1(self) -> Prompts:
        """The prompts of version 0.2.0 with the same overrides, for replaying and resuming what it stored."""
        return Prompts(self._overrides, is_v1=True)

    def render(self, name: str, /, **values: Any) -> str:
        """Render the template `name` with `values`. Raise `InputError` if that fails."""
        try:
            with self._lock:  # Otherwise each job would compile the same templates.
                return self._jinja.get_template(name).render(values).strip()
        except jinja2.TemplateError as error:
            raise InputError(f"the prompt {name} cannot be rendered: {error.message}") from None

    def copy_to(self, directory: Path) -> None:
        """Write each template to `directory`, without overwriting existing files."""
        for name, text in self.texts.items():
            if not (directory / name).exists():
                write_atomically(directory / name, text)

    def _load_overrides(self, directory: Path) -> None:
        """Replace templates with the files in `directory`. Raise `InputError` for an invalid file."""
        files = [file for file in sorted(directory.rglob("*.md")) if not file.name.startswith(".")]
        if not files:
            raise InputError(f"{directory}: not a directory of prompts; the prompt names are {', '.join(self.texts)}")
        for file in files:
            name = file.relative_to(directory).as_posix()
            if name not in self.texts:
                raise InputError(f"{file}: no prompt has this name; the names are {', '.join(self.texts)}")
            try:
                self.texts[name] = file.read_text(encoding="utf-8-sig")
                self._jinja.parse(self.texts[name])
            except OSError, UnicodeDecodeError:
                raise InputError(f"{file}: cannot be read as UTF-8 text") from None
            except jinja2.TemplateSyntaxError as error:
                raise InputError(f"{file}: line {error.lineno}: {error.message}") from None
