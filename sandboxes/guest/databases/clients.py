"""Minimal clients for the wire protocols of PostgreSQL, MariaDB and Redis.

They start no process, so they are fast, and they work after a command has deleted the client programs.
"""

from __future__ import annotations

import struct

from .. import TYPE_CHECKING
from ..system import encode_text
from .sockets import Deadline, QueryError, ServerSocket

if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Self

_POSTGRESQL_PROTOCOL_VERSION = 196_608
_MARIADB_CAPABILITIES = 0x1 | 0x200 | 0x8000 | 0x10000 | 0x20000
"""LONG_PASSWORD, PROTOCOL_41, SECURE_CONNECTION, MULTI_STATEMENTS and MULTI_RESULTS."""
_MARIADB_UTF8MB4 = 45
_MARIADB_MORE_RESULTS = 0x8
_MARIADB_MAX_PAYLOAD = 2**24 - 1


def _decode_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


class Client:
    """An authenticated connection, which is closed at the end of a `with` block."""

    def __init__(self, address: str | int, deadline: Deadline) -> None:
        self._socket = ServerSocket(address, deadline)
        try:
            self._authenticate()
        except OSError:
            self._socket.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def _authenticate(self) -> None:
        raise NotImplementedError


class PostgresqlClient(Client):
    """A connection to `database` as the role `postgres`."""

    def __init__(self, address: str, deadline: Deadline, database: str) -> None:
        self._database = database
        super().__init__(address, deadline)

    def query(self, sql: str) -> list[list[str]]:
        """Run the statements in `sql`, and return their rows. NULL is an empty string. Raises QueryError."""
        payload = encode_text(sql) + b"\0"
        self._socket.write(b"Q" + struct.pack(">i", len(payload) + 4) + payload)
        return self._read_rows()

    def _authenticate(self) -> None:
        # These settings override any that a command has set for the role or the database.
        parameters = {"user": "postgres", "database": self._database, "client_encoding": "UTF8", "TimeZone": "UTC"}
        parameters |= {"DateStyle": "ISO", "lock_timeout": "500", "statement_timeout": "0"}
        payload = encode_text("".join(f"{name}\0{value}\0" for name, value in parameters.items()) + "\0")
        self._socket.write(struct.pack(">ii", len(payload) + 8, _POSTGRESQL_PROTOCOL_VERSION) + payload)
        self._read_rows()

    def _read_rows(self) -> list[list[str]]:
        """Read messages up to ReadyForQuery."""
        rows, error = [], ""
        while True:
            kind, size = struct.unpack(">ci", self._socket.read(5))
            payload = self._socket.read(size - 4)
            if kind == b"D":
                rows.append(self._parse_row(payload))
            elif kind == b"E":
                fields = {field[:1]: _decode_text(field[1:]) for field in payload.split(b"\0")}
                error = fields.get(b"M", "unknown error")
                if fields.get(b"V") != "ERROR":
                    raise QueryError(error)
            elif kind == b"R" and any(payload):
                raise QueryError("the server requires a password for the role postgres")
            elif kind == b"G":
                raise QueryError("COPY FROM STDIN is not supported")
            elif kind == b"Z" and error:
                raise QueryError(error)
            elif kind == b"Z":
                return rows

    @staticmethod
    def _parse_row(payload: bytes) -> list[str]:
        row, offset = [], 2
        while offset < len(payload):
            size = max(struct.unpack_from(">i", payload, offset)[0], 0)
            row.append(_decode_text(payload[offset + 4 : offset + 4 + size]))
            offset += 4 + size
        return row


class MariadbClient(Client):
    """A connection as the account `debian-sys-maint`."""

    def query(self, sql: str) -> list[list[str]]:
        """Run the statements in `sql`, and return their rows. NULL is an empty string. Raises QueryError."""
        self._write_packet(0, b"\x03" + encode_text(sql))
        rows, status = [], _MARIADB_MORE_RESULTS
        while status & _MARIADB_MORE_RESULTS:
            packet = self._read_packet()
            if packet[0] == 0:  # An OK packet: the affected rows, the last insert id and the status.
                status = packet[self._parse_length(packet, self._parse_length(packet, 1)[1])[1]]
                continue
            while not self._is_eof(self._read_packet()):
                pass  # A column definition.
            while not self._is_eof(packet := self._read_packet()):
                rows.append(self._parse_row(packet))
            status = packet[3]
        return rows

    def _authenticate(self) -> None:
        self._read_packet()
        header = struct.pack("<IIB23x", _MARIADB_CAPABILITIES, _MARIADB_MAX_PAYLOAD, _MARIADB_UTF8MB4)
        self._write_packet(1, header + b"debian-sys-maint\0\0")
        if self._read_packet()[0] != 0:
            raise QueryError("the server requires a password for the account debian-sys-maint")

    def _write_packet(self, sequence_number: int, payload: bytes) -> None:
        if len(payload) >= _MARIADB_MAX_PAYLOAD:
            raise QueryError("a MariaDB script must be smaller than 16 MB")
        self._socket.write(struct.pack("<I", len(payload) | sequence_number << 24) + payload)

    def _read_packet(self) -> bytes:
        payload = self._socket.read(int.from_bytes(self._socket.read(4)[:3], "little"))
        if payload[:1] in (b"", b"\xff"):
            raise QueryError(_decode_text(payload[9:] if payload[3:4] == b"#" else payload[3:]))
        return payload

    def _parse_row(self, packet: bytes) -> list[str]:
        row, offset = [], 0
        while offset < len(packet):
            size, offset = self._parse_length(packet, offset)
            row.append(_decode_text(packet[offset : offset + size]))
            offset += size
        return row

    @staticmethod
    def _is_eof(packet: bytes) -> bool:
        return packet[0] == 0xFE and len(packet) < 9

    @staticmethod
    def _parse_length(packet: bytes, offset: int) -> tuple[int, int]:
        """Return the length-encoded integer at `offset`, or 0 for NULL, and the offset after it."""
        if packet[offset] < 0xFB:
            return packet[offset], offset + 1
        end = offset + 1 + {0xFC: 2, 0xFD: 3, 0xFE: 8}.get(packet[offset], 0)
        return int.from_bytes(packet[offset + 1 : end], "little"), end


class RedisClient(Client):
    """A connection as the ACL user `monitor`."""

    def call(self, *arguments: object) -> Any:
        """Run one command, and return its reply: a string, an integer, None or a list. Raises QueryError."""
        words = [encode_text(str(argument)) for argument in arguments]
        self._socket.write(b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in words))
        return self._read_reply()

    def _authenticate(self) -> None:
        self.call("AUTH", "monitor", "unused")

    def _read_reply(self) -> Any:
        line = self._socket.read_line()
        kind, text = line[:1], _decode_text(line[1:])
        if kind == b"+":
            return text
        if kind not in (b":", b"$", b"*"):
            raise QueryError(text)
        if kind == b":":
            return int(text)
        if kind == b"*":
            return [self._read_reply() for _ in range(int(text))]
        return None if int(text) < 0 else _decode_text(self._socket.read(int(text) + 2)[:-2])
