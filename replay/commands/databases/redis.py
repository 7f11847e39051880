"""`redis-cli`, with one command in its arguments."""

import re
from collections.abc import Sequence

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Outcome
from sim2real.replay.commands.databases.base import REFUSED_CONNECTION, UNKNOWN_HOST, DatabaseClient
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.resources.redis_servers import DATABASE_COUNT, DEFAULT_PORT, Keyspace, RedisServers, RedisState
from sim2real.replay.resources.sql import parse_count
from sim2real.replay.resources.sql_servers import Address
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.words import UNKNOWN_MARKER, Word

URL = lazy_pattern(
    r"redis://(?:(?:[^:@/]*:)?(?P<password>[^@/]*)@)?(?P<host>[^:/]*)(?::(?P<port>\d+))?/?(?P<index>\d*)"
)
TERMINAL_REPLY = lazy_pattern(r'\s*(?:\d+\) +)?(?:"(.*)"|\((?:integer|error)\) (.*)|\((?:nil|empty [a-z ]+)\))\s*')
"""Matches a line as it is printed to a terminal. The group that matches is the line as it is printed to a pipe."""
LENGTH_TYPES = {"llen": "list", "scard": "set", "hlen": "hash", "zcard": "zset"}
MEMBER_TYPES = {"lrange": "list", "smembers": "set", "hgetall": "hash"}
READ_COMMANDS = ("ping", "dbsize", "keys", "scan", "get", "hget", "exists", "type", "ttl", "info")
SINGLE_KEY_WRITES = ("set", "setex", "incr", "decr", "lpush", "rpush", "sadd", "hset", "zadd")
SINGLE_LINE_COMMANDS = ("ping", "dbsize", "exists", "type", "ttl", "flushall", "flushdb", "set", *LENGTH_TYPES)
UNMODELED_OPTIONS = "s x X r eval pipe rdb cluster user tls bigkeys memkeys"


class RedisCli(DatabaseClient):
    names = "redis-cli"
    options_with_values = "h p n a u s r i d X pass user pattern count eval rdb"
    error_pattern = r"Could not connect to Redis|Warning: Using a password|AUTH failed"
    environment_names = ("REDISCLI_AUTH",)

    def parse_options(self) -> None:
        self.options = Options(self.call.words[1:], self.options_with_values, ordered=True)
        words = self.options.operands
        if self.options.has_any("scan"):
            words = [Word("keys"), self.options.get_value("pattern") or Word("*")]
        self.subcommand, self.arguments = (words[0].lower() if words else ""), words[1:]
        self.path_operands = []
        is_read = self.subcommand in (*READ_COMMANDS, *LENGTH_TYPES, *MEMBER_TYPES)
        self.may_write = not is_read or self.options.has_any(UNMODELED_OPTIONS)
        if self.subcommand in SINGLE_LINE_COMMANDS:
            self.always_has_output, self.max_lines = True, 1

    def score_line(self, line: str) -> float:
        is_reply = TERMINAL_REPLY.fullmatch(line) or re.fullmatch(r"OK|PONG|-?\d+", line)
        return scores.SPECIFIC if is_reply else scores.POSSIBLE

    def get_error_signature(self, line: str) -> str | None:
        return None if line.startswith("Warning") else line.rpartition(": ")[2]

    def normalize_output(self, lines: Sequence[str]) -> list[str]:
        """Convert replies from the terminal layout to the raw one. Keys and set members have no order."""
        replies = [
            (match[1] or match[2] or "").replace('\\"', '"') if (match := TERMINAL_REPLY.fullmatch(line)) else line
            for line in lines
        ]
        replies = [reply for reply in replies if reply.strip()]
        return sorted(replies) if self.subcommand in ("keys", "smembers") else replies

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        options, url_text = self.options, self.options.get_value("u")
        url = match.groupdict() if (match := URL.fullmatch(url_text or "")) else {}
        host, port = url.get("host") or options.get_value("h"), url.get("port") or options.get_value("p")
        index = parse_count(url.get("index") or options.get_value("n") or "0")
        is_unknown = (url_text is not None and not url) or UNKNOWN_MARKER in (host or "")
        if is_unknown or index is None or index >= DATABASE_COUNT or options.has_any(UNMODELED_OPTIONS):
            self.reject_invocation(state, "the connection or the mode of redis-cli cannot be inferred")
            return
        errors = "\n".join(error.line for error in outcome.errors)
        if UNKNOWN_HOST.search(errors):
            return
        is_reachable = not REFUSED_CONNECTION.search(errors)
        address = Address.from_options(host, port, DEFAULT_PORT)
        server = state.get_resource(RedisServers).get_server(address, is_reachable=is_reachable)
        password = url.get("password") or self._find_password()
        if password and "AUTH failed" not in errors:
            server.password = server.password or password
        if is_reachable:
            self._apply_unless_refused(state, server, index)

    def _find_password(self) -> str | None:
        return self.options.get_value("a pass") or self.run.environment.get("REDISCLI_AUTH")

    def _apply_unless_refused(self, state: MachineState, server: RedisState, index: int) -> None:
        """Apply the command to the database `index` of `server`, unless the first reply is an error."""
        view = self.run.output_view
        replies = self.normalize_output(view.lines) if view and (view.lines or view.is_complete) else None
        if not replies or not re.match(r"(ERR|NOAUTH|NOPERM|WRONGTYPE|READONLY) ", replies[0]):
            self._apply_command(state, server, index, replies)

    def _apply_command(self, state: MachineState, server: RedisState, index: int, replies: list[str] | None) -> None:
        keyspace = server.get_keyspace(index)
        if self.subcommand in ("flushall", "flushdb"):
            server.flush_databases(index if self.subcommand == "flushdb" else None)
        elif self.subcommand in ("del", "unlink"):
            self._delete_keys(state, keyspace, replies)
        elif self.subcommand in SINGLE_KEY_WRITES and self.arguments:
            keyspace.write_key(self.arguments[0])
        elif self.may_write:
            self.reject_invocation(state, "the keys that this Redis command acts on cannot be inferred")
        elif self.subcommand == "keys" and self.arguments:
            self._record_listing(keyspace, replies)
        elif self.subcommand == "info":
            for number, count in re.findall(r"^db(\d|1[0-5]):keys=(\d{1,12})", "\n".join(replies or ()), re.MULTILINE):
                server.get_keyspace(int(number)).record_count("*", int(count))
        elif self.subcommand == "dbsize" and replies and (count := parse_count(replies[0])) is not None:
            keyspace.record_count("*", count)
        elif self.arguments and replies is not None and self.subcommand not in ("ping", "scan"):
            self._record_key(keyspace, self.arguments[0], replies)

    def _record_listing(self, keyspace: Keyspace, names: list[str] | None) -> None:
        view = self.run.output_view
        for name in names or ():
            keyspace.record_key(name)
        if view and not view.filter_patterns:
            count = len(names or ()) if view.is_complete else view.count
            if count is not None:
                keyspace.record_count(self.arguments[0], count)

    def _record_key(self, keyspace: Keyspace, name: str, replies: list[str]) -> None:
        """Record what the `replies` to a read of the key `name` show."""
        reply = replies[0] if replies else ""
        count = parse_count(reply)
        absent_reply = {"type": "none", "ttl": "-2", "get": "", "hget": None}.get(self.subcommand, "0")
        if reply == ("" if self.subcommand in MEMBER_TYPES else absent_reply):
            keyspace.absent_names.add(name)
        elif self.subcommand in LENGTH_TYPES:
            keyspace.record_key(name, type=LENGTH_TYPES[self.subcommand], length=count)
        elif self.subcommand == "hgetall":
            keyspace.record_key(name, type="hash", value=dict(zip(replies[::2], replies[1::2], strict=False)))
        elif self.subcommand == "hget" and reply:
            keyspace.record_key(name, type="hash", value=dict.fromkeys(self.arguments[1:2], reply))
        elif self.subcommand in MEMBER_TYPES:
            keyspace.record_key(name, type=MEMBER_TYPES[self.subcommand], value=replies)
        elif self.subcommand == "get":
            keyspace.record_key(name, type="string", value="\n".join(replies))
        elif self.subcommand == "type":
            keyspace.record_key(name, type=reply)
        elif self.subcommand in ("ttl", "exists"):
            keyspace.record_key(name, ttl=count if self.subcommand == "ttl" else None)

    def _delete_keys(self, state: MachineState, keyspace: Keyspace, replies: list[str] | None) -> None:
        # `xargs` may run the command several times.
        counts = [count for reply in replies or () if (count := parse_count(reply)) is not None]
        deleted_count = sum(counts) if counts else None
        if not any(UNKNOWN_MARKER in name for name in self.arguments):
            keyspace.delete_keys(self.arguments, deleted_count)
        elif glob := self._find_listed_glob():
            keyspace.delete_pattern(glob, deleted_count)
        else:
            self.reject_invocation(state, "the trajectory does not show which keys redis-cli deletes")

    def _find_listed_glob(self) -> str | None:
        """Return the glob of the key listing that supplies the only argument, through `xargs` or `$(...)`."""
        if self.arguments != [UNKNOWN_MARKER]:
            return None
        pipeline = next(filter(None, self.arguments[0].substitutions), self.call.stdin)
        listing = getattr(pipeline, "source_command", None)
        if not pipeline or not isinstance(listing, RedisCli) or listing.subcommand != "keys" or pipeline.filters:
            return None
        return next((glob for glob in listing.arguments if UNKNOWN_MARKER not in glob), None)
