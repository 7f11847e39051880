"""Collects inotify events, which identify the paths that may have changed."""

from __future__ import annotations

import ctypes
import os
import struct

from .system import libc

MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE = 0x2, 0x4, 0x8, 0x40, 0x80, 0x100, 0x200
IS_DIRECTORY = 0x40000000
_OVERFLOW, _IGNORED = 0x4000, 0x8000
_ONLY_DIRECTORY, _DONT_FOLLOW = 0x1000000, 0x2000000
# A write through mmap gives only CLOSE_WRITE.
_MASK = MODIFY | ATTRIB | CLOSE_WRITE | MOVED_FROM | MOVED_TO | CREATE | DELETE | _ONLY_DIRECTORY | _DONT_FOLLOW
_MISSING_PATH_ERRNOS = (2, 20, 36)  # ENOENT, ENOTDIR, ENAMETOOLONG
_EVENT = struct.Struct("iIII")
MAX_PATHS = 300_000


class Inotify:
    """An inotify instance that accumulates the event mask of each path."""

    def __init__(self) -> None:
        self.fd: int = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._is_unavailable = self.fd < 0
        self._has_overflowed = False
        self._directories: dict[int, str] = {}
        self._events: dict[str, int] = {}
        self._modified: set[str | int] = set()
        self._deleted_after_change: set[str] = set()

    def add_watch(self, directory: str) -> None:
        """Watch `directory`. If it was watched under another name, later events use the new name."""
        if self._is_unavailable:
            return
        watch_descriptor = libc.inotify_add_watch(self.fd, os.fsencode(directory or "/"), _MASK)
        if watch_descriptor >= 0:
            self._directories[watch_descriptor] = directory
        elif ctypes.get_errno() not in _MISSING_PATH_ERRNOS:
            self._is_unavailable = True  # The host has run out of watches.

    def read_events(self) -> None:
        """Read the queued events into the accumulated masks."""
        # Bounded, since a busy writer can keep the queue from ever emptying.
        for _ in range(64):
            try:
                data = os.read(self.fd, 2**16)
            except OSError:
                return
            offset = 0
            while offset < len(data):
                watch_descriptor, mask, cookie, size = _EVENT.unpack_from(data, offset)
                offset += _EVENT.size + size
                if mask & _OVERFLOW or len(self._events) > MAX_PATHS:
                    self._has_overflowed = True
                elif mask & _IGNORED:
                    self._directories.pop(watch_descriptor, None)
                elif size and watch_descriptor in self._directories:
                    path = (
                        self._directories[watch_descriptor]
                        + "/"
                        + os.fsdecode(data[offset - size : offset].rstrip(b"\0"))
                    )
                    self._events[path] = self._events.get(path, 0) | mask
                    self._track_modified_file(path, mask, cookie)
        self._has_overflowed = True

    def _track_modified_file(self, path: str, mask: int, cookie: int) -> None:
        """Track modified files through renames, to detect those whose last known path is removed."""
        if mask & (DELETE | MOVED_FROM | MOVED_TO) and path in self._modified:
            self._modified.remove(path)
            if mask & MOVED_FROM:
                self._modified.add(cookie)
            else:
                self._deleted_after_change.add(path)
        # A new directory counts as modified, because changes in it have no events until it is watched.
        change_mask = CREATE if mask & IS_DIRECTORY else MODIFY | ATTRIB | CLOSE_WRITE
        if mask & change_mask or (mask & MOVED_TO and cookie in self._modified):
            self._modified.add(path)

    def collect_events(self) -> tuple[dict[str, int], set[str], bool]:
        """Return and reset the accumulated events.

        The result is the event mask of each path, the paths that were modified and then removed, and whether no event
        was lost.
        """
        self.read_events()
        result = self._events, self._deleted_after_change, not (self._is_unavailable or self._has_overflowed)
        self._events, self._deleted_after_change, self._modified, self._has_overflowed = {}, set(), set(), False
        return result
