"""Redis servers. Keys expire and have other writers, so their facts build the seed and contradict nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.resources.base import ResourceModel, SeedDraft
from sim2real.replay.resources.sql_servers import Address, build_address_fields, has_stopped_service
from sim2real.schema.database import MAX_KEYS, RedisKey, RedisServer

DEFAULT_PORT = 6379
DATABASE_COUNT = 16
MAX_MEMBERS = 20_000
"""The most members that are generated for a collection of which only the length is shown."""


@dataclass
class Keyspace:
    """One numbered database."""

    context: InferenceContext
    index: int
    initial_keys: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The known `type`, `value`, `length` and `ttl` of each initial key, and the `step` that first shows it."""
    initial_counts: dict[str, int] = field(default_factory=dict)
    """The initial number of keys that match each glob."""
    absent_names: set[str] = field(default_factory=set)
    written_keys: dict[str, bool] = field(default_factory=dict)
    """Whether each key that a step has written or deleted exists now."""
    deleted_globs: list[str] = field(default_factory=list)

    def _is_initial(self, name: str) -> bool:
        """Return whether no step has changed the key, or every key of the glob, `name`."""
        return name not in self.written_keys and not any(fnmatchcase(name, glob) for glob in self.deleted_globs)

    def record_key(self, name: str, **attributes: Any) -> None:
        """Record that the key `name` exists now, with those of `attributes` that are not None."""
        if not self._is_initial(name):
            return
        known = self.initial_keys.setdefault(name, {"step": self.context.step})
        for attribute, value in attributes.items():
            if isinstance(value, dict) and isinstance(known.get(attribute), dict):
                known[attribute] = value | known[attribute]
            elif value is not None:
                known.setdefault(attribute, value)

    def record_count(self, glob: str, count: int) -> None:
        """Record that `count` keys match `glob` now, and derive the initial number from the changes so far."""
        if not self._is_initial(glob):
            return
        deleted_globs = [other for other in self.deleted_globs if fnmatchcase(other, glob)]
        count += sum(self.initial_counts.get(other, 1) for other in deleted_globs)
        for name, exists in self.written_keys.items():
            if fnmatchcase(name, glob):
                count += (name in self.initial_keys) - exists
        self.initial_counts.setdefault(glob, max(count, 0))

    def write_key(self, name: str) -> None:
        self.written_keys[name] = True

    def delete_keys(self, names: Sequence[str], deleted_count: int | None) -> None:
        """Delete `names`, of which `deleted_count` existed. If that is None, all that may exist are assumed to."""
        existing = [name for name in names if self.written_keys.get(name, self._has_initial_key(name))]
        unknown = [name for name in names if self._is_initial(name) and name not in (*existing, *self.absent_names)]
        assumed = unknown if deleted_count is None else unknown[: max(deleted_count - len(existing), 0)]
        for name in assumed:
            self.record_key(name)
        if deleted_count or (deleted_count is None and (existing or assumed)):
            self._claim_deletion()
        self.written_keys |= dict.fromkeys(names, False)

    def _has_initial_key(self, name: str) -> bool:
        return name in self.initial_keys and self._is_initial(name)

    def delete_pattern(self, glob: str, deleted_count: int | None) -> None:
        """Delete the keys that match `glob`. Their number is `deleted_count`, or unknown if that is None."""
        if deleted_count is not None:
            self.record_count(glob, deleted_count)
        elif self._is_initial(glob):
            deleted_count = self.initial_counts.get(glob, 1)
        if deleted_count:
            self._claim_deletion()
        self.written_keys |= {name: False for name in self.written_keys if fnmatchcase(name, glob)}
        self.deleted_globs.append(glob)

    def _claim_deletion(self) -> None:
        self.context.record_claim("keys_deleted", f"db{self.index}")

    def build_seed_keys(self) -> list[RedisKey]:
        """Return the shown keys, then generated ones up to each count, starting with the most specific glob."""
        keys = [self._build_seed_key(name, attributes) for name, attributes in self.initial_keys.items()]
        counts = dict.fromkeys(self.deleted_globs, 1) | self.initial_counts
        for glob in sorted(counts, key=len, reverse=True):
            matching_count = sum(key.count or 1 for key in keys if fnmatchcase(key.name, glob))
            if (count := min(counts[glob] - matching_count, MAX_KEYS)) > 0:
                name = glob.replace("*", "key{n}", 1).replace("*", "").replace("?", "0")
                count = count if "{n}" in name else 1
                keys.append(RedisKey(name=name, database=self.index, count=count, sources={"name": "assumed"}))
        return keys

    def _build_seed_key(self, name: str, attributes: dict[str, Any]) -> RedisKey:
        key_type, value = attributes.get("type"), attributes.get("value")
        members = [f"member{number}" for number in range(min(attributes.get("length") or 1, MAX_MEMBERS))]
        if key_type in ("list", "set"):
            shown = value if isinstance(value, list) else []
            value = [*shown, *members[len(shown) :]]
        elif key_type in ("hash", "zset"):
            fields = value if isinstance(value, dict) else {}
            value = fields | dict.fromkeys(members[len(fields) :], 1)
        else:
            key_type, value = None, value if isinstance(value, str) else "value"
        sources = {"name": f"step {attributes['step']}"}
        ttl = attributes.get("ttl") or None
        return RedisKey(name=name, database=self.index, type=key_type, value=value, ttl=ttl, sources=sources)


@dataclass
class RedisState:
    """The server at one address."""

    context: InferenceContext
    is_running: bool
    password: str | None = None
    keyspaces: dict[int, Keyspace] = field(default_factory=dict)
    is_flushed: bool = False

    def get_keyspace(self, index: int) -> Keyspace:
        if index not in self.keyspaces:
            self.keyspaces[index] = Keyspace(self.context, index)
            if self.is_flushed:
                self.keyspaces[index].delete_pattern("*", 0)
        return self.keyspaces[index]

    def flush_databases(self, index: int | None) -> None:
        """Delete every key of the database `index`, or of all databases if it is None."""
        keyspaces = list(self.keyspaces.values()) if index is None else [self.get_keyspace(index)]
        for keyspace in keyspaces:
            keyspace.delete_pattern("*", None)
        self.is_flushed |= index is None


class RedisServers(ResourceModel):
    def __init__(self, state: MachineState) -> None:
        super().__init__(state)
        self._servers: dict[Address, RedisState] = {}

    def get_server(self, address: Address, *, is_reachable: bool) -> RedisState:
        """Return the server at `address`. The first connection decides whether it runs initially."""
        if address not in self._servers:
            self._servers[address] = RedisState(self.state.context, is_reachable or has_stopped_service(self.state))
        return self._servers[address]

    def contribute_to_seed(self, draft: SeedDraft) -> None:
        servers = self._servers.values()
        if not servers:
            return
        if len(servers) > 1:
            draft.seed_errors.append("the trajectory uses several Redis servers, and the sandbox has one")
        keyspaces = (keyspace for server in servers for keyspace in server.keyspaces.values())
        draft.seed.redis = RedisServer(
            **build_address_fields(self._servers, DEFAULT_PORT, draft),
            running=any(server.is_running for server in servers),
            password=next((server.password for server in servers if server.password), None),
            keys=[key for keyspace in keyspaces for key in keyspace.build_seed_keys()],
        )
