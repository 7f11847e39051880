"""Writes an export directory through a staging directory, without overwriting existing files."""

import json
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

from sim2real.errors import InputError
from sim2real.experiments.replay.playback import SEED_SUFFIX
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Trajectory
from sim2real.storage.yaml_io import dump_yaml

TRAJECTORY_FILE = "trajectory.json"
SEED_FILE = f"trajectory{SEED_SUFFIX}"


def require_empty_directory(directory: Path) -> None:
    """Raise `InputError` unless `directory` is empty or does not exist."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise InputError(f"{directory}: is in use; remove it, or give --out a new or empty directory")


def build_replay_files(trajectory: Trajectory, seed: Seed) -> dict[str, str]:
    """Return the files that `sim2real replay --seed` and the pytest plugin read, keyed by name."""
    document = trajectory.model_dump(mode="json", exclude={"source", "index"}, exclude_defaults=True)
    return {TRAJECTORY_FILE: json.dumps(document, indent=2) + "\n", SEED_FILE: dump_yaml(seed)}


def write_directory(directory: Path, files: Mapping[str, str]) -> None:
    """Write `files`, keyed by relative path, into the new or empty `directory`."""
    require_empty_directory(directory)
    # Stage inside `directory`, which may be a mount point or the current directory.
    staging_directory = directory / f".{uuid.uuid4().hex}.partial"
    try:
        for name, text in files.items():
            (staging_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (staging_directory / name).write_text(text, encoding="utf-8", errors="backslashreplace")
        for entry in list(staging_directory.iterdir()):
            entry.rename(directory / entry.name)
    except OSError as error:
        raise InputError(f"{directory}: cannot be written: {error.strerror}") from None
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)
