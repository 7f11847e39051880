"""Locates the backends' cache directories."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from sim2real.errors import SandboxError


def get_cache_directory(name: str) -> Path:
    """Return the subdirectory `name` of the cache, creating it with mode 700 if it is missing."""
    path = Path(os.environ.get("SIM2REAL_CACHE") or user_cache_path("sim2real")).absolute() / name
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SandboxError(
            f"Cannot create {path} ({error.strerror})", fix="set SIM2REAL_CACHE to another directory"
        ) from error
    return path
