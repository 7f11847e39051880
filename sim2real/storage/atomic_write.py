"""Atomic file replacement."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sim2real.errors import InputError


def write_atomically(path: Path, text: str | Iterable[str]) -> None:
    """Replace `path` with `text`, a string or an iterable of chunks. Raise `InputError` on failure."""
    temporary_path = path.with_name(f".{os.urandom(16).hex()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary_path.open("x", encoding="utf-8") as file:
            file.writelines([text] if isinstance(text, str) else text)
        temporary_path.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be saved: {error.strerror}") from None
    finally:
        with suppress(OSError):
            temporary_path.unlink()
