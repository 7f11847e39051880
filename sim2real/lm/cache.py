"""The on-disk cache of completions, which lets a run resume, or replay without a server."""

import hashlib
import json
from pathlib import Path
from typing import Any

from sim2real.lm.commit_hashes import list_commit_hashes, number_commit_hashes
from sim2real.lm.completion import Completion
from sim2real.lm.volatile_output import CLOCK_TIME, remove_volatile_output
from sim2real.schema.context import MACHINE_DATE
from sim2real.storage.atomic_write import write_atomically


def compute_digest(value: Any) -> str:
    """Return a 32-digit hash of the JSON form of `value`."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def compute_request_key(request: dict[str, Any], sample: str, *, ignore_clock: bool = False) -> str:
    """Return the cache key. It omits the server's address and API, so a recording works wherever it is replayed.

    With `ignore_clock` it also omits what differs between two runs on a real machine, such as times and commit hashes.
    """
    if ignore_clock:
        first, *rest = request["messages"]
        history = remove_volatile_output(json.dumps(rest, sort_keys=True))
        history = number_commit_hashes(history, list_commit_hashes(request["messages"]))
        texts = [json.dumps(first, sort_keys=True), history]
        request = request | {"messages": [MACHINE_DATE.sub("", text) for text in texts]}
    return compute_digest([sample, request])


def compute_v1_key(request: dict[str, Any], sample: str, *, ignore_clock: bool) -> str:
    """Return the key under which version 0.2.0 stored the answer to `request`."""
    if ignore_clock:
        first, *rest = request["messages"]
        request = request | {"messages": [first, CLOCK_TIME.sub("", json.dumps(rest, sort_keys=True))]}
    return compute_digest([sample, request])


class Cache:
    """A directory with one JSON file for each cache key."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def get(self, key: str) -> Completion | None:
        """Return the completion stored under `key`, or None if its file is missing or corrupt."""
        try:
            return Completion.model_validate_json((self.directory / f"{key}.json").read_bytes())
        except OSError, ValueError:
            return None

    def put(self, key: str, completion: Completion) -> None:
        """Store `completion` under `key`, atomically."""
        write_atomically(self.directory / f"{key}.json", completion.model_dump_json(indent=1, exclude_defaults=True))
