"""Records the last failure to build the Ubuntu image, which determines when to retry."""

import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from sim2real.sandboxes.cache import get_cache_directory

RETRY_INTERVAL_SECONDS = 3600


@dataclass(frozen=True)
class UbuntuFailure:
    message: str
    timestamp: float
    base_image_id: str | None
    """The id of the engine's `ubuntu:22.04` at the time, if it had one."""


def _get_record_path() -> Path:
    return get_cache_directory("images") / "ubuntu-failure.json"


def save_failure(message: str, base_image_id: str | None) -> None:
    _get_record_path().write_text(json.dumps(asdict(UbuntuFailure(message, time.time(), base_image_id))))


def clear_failure() -> None:
    _get_record_path().unlink(missing_ok=True)


def load_failure() -> UbuntuFailure | None:
    try:
        return UbuntuFailure(**json.loads(_get_record_path().read_bytes()))
    except OSError, ValueError, TypeError:
        return None


def is_retry_due(base_image_id: str | None) -> bool:
    """Return whether the last failure is old, or the engine has obtained the base `base_image_id` since."""
    if not (failure := load_failure()):
        return True
    has_new_base = base_image_id not in (None, failure.base_image_id)
    return has_new_base or abs(time.time() - failure.timestamp) >= RETRY_INTERVAL_SECONDS
