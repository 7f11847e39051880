"""Seeds and observes a Redis server."""

from __future__ import annotations

import os
import re

from .. import TYPE_CHECKING
from ..effects import Effect, create_effect
from ..seeding.context import SeedContext
from ..system import write_file
from .clients import RedisClient
from .server import DatabaseServer
from .sockets import Deadline
from .tables import format_count

if TYPE_CHECKING:
    from sim2real.schema.database import RedisKey, RedisServer

MAX_LISTED_KEYS = 200_000
"""In a larger database, only the number of keys is compared."""
_CONFIG_PATH = "/etc/redis/redis.conf"
_WRITE_COMMANDS = {"string": "SET", "list": "RPUSH", "set": "SADD", "hash": "HSET", "zset": "ZADD"}
_CREATE_KEYS_SCRIPT = """for n = 1, tonumber(ARGV[1]) do
  local name = ARGV[2] == '' and ARGV[3] or (string.gsub(ARGV[3], '{n}', n))
  if ARGV[5] == 'SET' then redis.call('SET', name, ARGV[6]) else
    for i = 6, #ARGV, 1000 do redis.call(ARGV[5], name, unpack(ARGV, i, math.min(i + 999, #ARGV))) end
  end
  if ARGV[4] ~= '' then redis.call('EXPIRE', name, ARGV[4]) end
end"""
"""Takes the count, whether to expand `{n}`, the name, the TTL, the command and its values."""


class _Keyspace:
    """The keys of one numbered database. `names` is None above `MAX_LISTED_KEYS`."""

    def __init__(self, key_count: int, expiring_count: int, names: set[str] | None) -> None:
        self.key_count, self.expiring_count, self.names = key_count, expiring_count, names


class RedisDatabaseServer(DatabaseServer):
    title = "Redis"
    unit_names = ("redis-server", "redis")
    user = "redis"
    default_port = 6379
    data_directory = "/var/lib/redis"
    runtime_directory = "/run/redis"
    log_directory = "/var/log/redis"

    def __init__(self, section: RedisServer) -> None:
        super().__init__(section)
        self._section = section
        self.argv = ["/usr/bin/redis-server", _CONFIG_PATH]
        if not all(map(os.path.exists, self.argv)):
            raise OSError("the image has no Redis")
        self._keyspaces: dict[str, _Keyspace] = {}
        self._activity: list[str] = []
        self._expired_count = 0

    def configure(self) -> None:
        settings = f"port {self.port}\n"
        if self._section.password:
            settings += 'requirepass "' + "".join(f"\\x{byte:02x}" for byte in self._section.password.encode()) + '"\n'
        write_file(_CONFIG_PATH, settings, append=True)

    def connect(self, deadline: Deadline) -> RedisClient:
        return RedisClient(self.port, deadline)

    def load_seed(self, context: SeedContext, deadline: Deadline) -> None:
        with self.connect(deadline) as client:
            for key in self._section["keys"]:  # type: ignore[index]
                with context.catch_errors(f"the Redis key {key.name}"):
                    _create_keys(client, key)
            client.call("SAVE")

    def collect_effects(self, deadline: Deadline) -> list[Effect]:
        with self.connect(deadline) as client:
            info = client.call("INFO", "all")
            activity = re.findall(
                r"^(?:run_id:\w+|cmdstat_(?!auth:|info:|keys:|select:)\S+?,|db\d+:keys=\d+)", info, re.M
            )
            if activity == self._activity:
                return []
            keyspaces = {}
            for index, key_count, expiring_count in re.findall(r"^db(\d+):keys=(\d+),expires=(\d+)", info, re.M):
                client.call("SELECT", index)
                names = set(client.call("KEYS", "*")) if int(key_count) <= MAX_LISTED_KEYS else None
                count = int(key_count) if names is None else len(names)
                keyspaces[f"db{index}"] = _Keyspace(count, int(expiring_count), names)
            expired_total = int(re.findall(r"expired_keys:(\d+)", client.call("INFO", "stats"))[0])
        expired_count = max(expired_total - self._expired_count, 0)
        effects = []
        for name, old in self._keyspaces.items():
            missing_count = _count_missing_keys(old, keyspaces.get(name) or _Keyspace(0, 0, set()))
            # A key that reached its TTL was not deleted by a command.
            excused_count = min(missing_count, old.expiring_count, expired_count)
            expired_count -= excused_count
            if deleted_count := missing_count - excused_count:
                effects.append(
                    create_effect("keys_deleted", name, format_count(deleted_count, "key"), count=deleted_count)
                )
        self._keyspaces, self._activity, self._expired_count = keyspaces, activity, expired_total
        return effects

    def is_permanent_file(self, relative_path: str) -> bool:
        return relative_path in ("dump.rdb", "appendonlydir", "appendonly.aof")


def _count_missing_keys(old: _Keyspace, new: _Keyspace) -> int:
    if old.names is None or new.names is None:
        return max(old.key_count - new.key_count, 0)
    return len(old.names - new.names)


def _create_keys(client: RedisClient, key: RedisKey) -> None:
    values: list[object]
    if isinstance(key.value, dict):
        key_type = key.type or "hash"
        direction = -1 if key_type == "zset" else 1
        values = [part for pair in dict.items(key.value) for part in pair[::direction]]
    elif isinstance(key.value, list):
        key_type, values = key.type or "list", list(key.value)
    else:
        key_type, values = "string", [key.value]
    count, expands = (1, "") if key.count is None else (key.count, "yes")
    client.call("SELECT", key.database)
    client.call(
        "EVAL", _CREATE_KEYS_SCRIPT, 0, count, expands, key.name, key.ttl or "", _WRITE_COMMANDS[key_type], *values
    )
