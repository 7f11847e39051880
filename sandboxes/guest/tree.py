"""Records the state of every file, and reports what has changed since the previous call.

inotify selects the paths to check and `lstat` gives their state, so a spurious event only costs time. When events may
have been lost, the whole tree is scanned, except for the directories that `overlay.py` shows to be unmodified.
"""

from __future__ import annotations

import marshal
import os
import time
from stat import S_ISDIR, S_ISLNK, S_ISREG

from . import STATE_DIRECTORY, TYPE_CHECKING, inotify
from .acl import Acl, read_acl
from .digest import MAX_CHECKSUM_BYTES, compute_checksum
from .housekeeping import is_temporary_file
from .overlay import TIMESTAMP_RESOLUTION_NS, DirectoryVersion, OverlayTracker, is_root_overlay, read_directory_version
from .system import read_text

if TYPE_CHECKING:
    from typing import Final

FileState = tuple[int, int, int, Acl, int, int, int, "int | str"]
"""The state of one file, indexed by the constants below. CONTENT is a checksum or a link's target."""
MODE: Final = 0
UID: Final = 1
GID: Final = 2
ACL: Final = 3
SIZE: Final = 4
MTIME: Final = 5
CTIME: Final = 6
CONTENT: Final = 7
FileChange = tuple[str, "FileState | None", "FileState | None"]
"""A path with its old and new state. None means that it does not exist."""
Snapshot = tuple[dict[str, bytes], dict[str, "DirectoryVersion | None"]]
"""The marshalled entries and the version of each directory."""

EXCLUDED_PATHS = {"/proc", "/sys", "/dev/pts", "/dev/mqueue", STATE_DIRECTORY}
MIN_FILE_BYTES = 4096
"""The minimum disk usage of a file, so that many empty files also reach the disk limit."""
_APPEARED = inotify.CREATE | inotify.MOVED_TO
_NEW_DIRECTORY = inotify.CREATE | inotify.IS_DIRECTORY
_WRITTEN = inotify.MODIFY | _APPEARED


class FileTree:
    """The last recorded state of the files under `root_path`. Internally, the path of / is the empty string."""

    def __init__(self, snapshot: Snapshot | None, root_path: str = "") -> None:
        self._root_path = root_path
        self.inotify = inotify.Inotify()
        self._clock_offset = 0
        self._directories: dict[str, dict[str, FileState] | bytes] = dict(snapshot[0] if snapshot else {})
        self._start_time_ns = time.time_ns()
        self._event_masks: dict[str, int] = {}
        self._changes: list[FileChange] = []
        self._written_paths: set[str] = set()
        self._has_modified_hard_link = False
        self._root_state = self._read_state(self._root_path or "/", None)
        mounts = [line.split() for line in read_text("/proc/self/mounts").splitlines()]
        mount_points = [fields[1] for fields in mounts]
        self._is_overlay = not root_path and is_root_overlay(mounts)
        self._overlay = OverlayTracker(snapshot[1], mount_points) if snapshot and self._is_overlay else None
        # A write to a file that is a mount point gives its directory no event.
        self._mounted_files = [
            mount_point
            for mount_point in mount_points
            if os.path.isfile(mount_point) and not mount_point.startswith(("/proc/", "/sys/"))
        ]
        for directory in self._directories:
            self.inotify.add_watch(directory)
        if snapshot:
            # The engine creates these for each container.
            for path in ("/.dockerenv", "/dev", "/etc", "/etc/hosts", "/etc/resolv.conf", "/etc/mtab"):
                self._update_path(path, recursive=path == "/dev")
        else:
            self._scan_directory(self._root_path)
            self._written_paths.clear()

    def create_snapshot(self) -> Snapshot:
        """Return the recorded state. Directories are marshalled separately, so that they can be loaded on demand."""
        packed = {path: marshal.dumps(self._get_entries(path)) for path in self._directories}
        return packed, {path: read_directory_version(path) for path in packed if self._is_overlay}

    def rescan(self) -> None:
        """Scan the whole tree again, for a machine that has booted since its snapshot was created."""
        self._scan_directory(self._root_path)
        self._written_paths.clear()

    def set_clock_offset(self, nanoseconds: int) -> None:
        """Add `nanoseconds` to the mtime of every file written since start-up or later, to match the faked date."""
        self._clock_offset = nanoseconds
        self.collect_changes(list(self._written_paths))

    def collect_changes(self, extra_paths: list[str] | None = None) -> list[FileChange]:
        """Return the changes since the previous call. `extra_paths` are checked even if they have no event."""
        events, deleted_after_change, are_events_complete = self.inotify.collect_events()
        self._event_masks = {**dict.fromkeys([*self._mounted_files, *(extra_paths or ())], 0), **events}
        self._changes, self._has_modified_hard_link = [], False
        root = self._read_state(self._root_path or "/", None)
        if root and self._root_state and root[:SIZE] != self._root_state[:SIZE]:
            self._changes.append((self._root_path or "/", self._root_state, root))
        self._root_state = root
        # A write through one hard link has no event for the others, and that link may since have been deleted.
        are_events_complete = are_events_complete and all(map(is_temporary_file, deleted_after_change))
        # The link may also have been created and deleted in a new directory before its watch. Only on overlayfs is a
        # full scan cheap enough to rule that out for every file.
        has_new_directory = any(event_mask & _NEW_DIRECTORY == _NEW_DIRECTORY for event_mask in events.values())
        are_events_complete = are_events_complete and not (has_new_directory and self._is_overlay)
        if are_events_complete:
            # Sorting puts a parent first. If it was deleted, its children are skipped.
            for path in sorted(self._event_masks.keys() | (self._written_paths if has_new_directory else ())):
                if path.rpartition("/")[0] in self._directories:
                    self._update_path(path, recursive=bool(self._event_masks.get(path, 0) & _APPEARED))
        if not are_events_complete or self._has_modified_hard_link:
            self._scan_directory(self._root_path)
        if self._clock_offset:
            for parent in {path.rpartition("/")[0] for path in self._event_masks}:
                self._read_state(parent or "/", None)
        return self._changes

    def find_directories(self, name: str) -> list[str]:
        """Return the path of each recorded directory called `name`."""
        suffix = f"/{name}"
        return [path for path in self._directories if path.endswith(suffix)]

    def measure_disk_usage(self) -> int:
        """Return the bytes on disk of the files changed since start-up."""
        total, pending = 0, [self._root_path]
        while pending:
            directory = pending.pop()
            for path in (f"{directory}/{name}" for name in _list_names(directory)):
                try:
                    status = os.lstat(path)
                except OSError:
                    continue
                if status.st_ctime_ns >= self._start_time_ns:
                    link_count = max(status.st_nlink, 1) if S_ISREG(status.st_mode) else 1
                    total += max(status.st_blocks * 512 // link_count, MIN_FILE_BYTES)
                if S_ISDIR(status.st_mode) and path not in ("/proc", "/sys"):
                    pending.append(path)
        return total

    def _get_entries(self, directory: str) -> dict[str, FileState]:
        """Return the recorded entries of `directory`, unmarshalling them on first use."""
        entries = self._directories.setdefault(directory, {})
        if isinstance(entries, bytes):
            unpacked: dict[str, FileState] = marshal.loads(entries)
            entries = self._directories[directory] = unpacked
        return entries

    def _scan_directory(self, directory: str) -> None:
        """Watch `directory`, and update every path under it that may have changed."""
        version = read_directory_version(directory) if self._overlay else None
        if self._overlay and self._overlay.is_unmodified(directory, version):
            return
        self.inotify.add_watch(directory)
        entries = self._get_entries(directory)
        if not self._overlay or self._overlay.update_version(directory, version):
            names = {*entries, *_list_names(directory)}
        else:
            names = {
                name
                for name, entry in entries.items()
                if not S_ISREG(entry[MODE]) or f"{directory}/{name}" in self._written_paths
            }
        for name in sorted(names):
            self._update_path(f"{directory}/{name}", recursive=True)

    def _update_path(self, path: str, recursive: bool) -> None:
        """Record the current state of `path` and any change to it. If `recursive`, also scan an existing directory."""
        if path in EXCLUDED_PATHS:
            return
        parent, _, name = path.rpartition("/")
        entries = self._get_entries(parent)
        old = entries.get(name)
        new = self._read_state(path, old)
        if old and (not new or S_ISDIR(old[MODE]) != S_ISDIR(new[MODE])):
            self._changes.append((path, old, None))
            self._remove_directory(path)
            del entries[name]
            self._written_paths.discard(path)
            old = None
        if new:
            entries[name] = new
            if old != new:
                self._written_paths.add(path)
                if not old or old[:CTIME] != new[:CTIME] or old[CONTENT] != new[CONTENT]:
                    self._changes.append((path, old, new))
            if S_ISDIR(new[MODE]) and (recursive or not old):
                self._scan_directory(path)

    def _remove_directory(self, directory: str) -> None:
        """Discard the recorded state of everything under `directory`."""
        if directory in self._directories:
            for name, entry in self._get_entries(directory).items():
                if S_ISDIR(entry[MODE]):
                    self._remove_directory(f"{directory}/{name}")
            del self._directories[directory]
            if self._overlay:
                self._overlay.remove_directory(directory)

    def _read_state(self, path: str, old: FileState | None) -> FileState | None:
        """Return the state of `path`, or None if it is missing.

        The checksum in `old` is reused if it is still valid.
        """
        try:
            status = os.lstat(path)
            if (
                self._clock_offset
                and self._start_time_ns - TIMESTAMP_RESOLUTION_NS <= status.st_mtime_ns <= time.time_ns()
            ):
                shifted_mtime = status.st_mtime_ns + self._clock_offset
                os.utime(path, ns=(shifted_mtime, shifted_mtime), follow_symlinks=False)
                status = os.lstat(path)
            mode, size, mtime, ctime = status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            if S_ISLNK(mode):
                return mode, status.st_uid, status.st_gid, (), 0, 0, 0, os.readlink(path)
            if not S_ISREG(mode):
                return mode, status.st_uid, status.st_gid, read_acl(path), 0, 0, 0, 0
            acl = old[ACL] if old and old[CTIME] == ctime else read_acl(path)
            event_mask = self._event_masks.get(path)
            if old and event_mask is None and old[SIZE:CONTENT] == (size, mtime, ctime):
                content = old[CONTENT]
            elif min(size, status.st_blocks * 512) <= MAX_CHECKSUM_BYTES:
                content = compute_checksum(path, status) if size else 0
            elif old and old[SIZE:CTIME] == (size, mtime) and not (event_mask or 0) & _WRITTEN:
                content = old[CONTENT]
            else:
                content = time.time_ns()
        except OSError:
            return None
        self._has_modified_hard_link |= status.st_nlink > 1 and (
            not old or event_mask is not None or old[CONTENT] != content
        )
        if ctime > time.time_ns() - TIMESTAMP_RESOLUTION_NS:
            ctime = 0
        return mode, status.st_uid, status.st_gid, acl, size, mtime, ctime, content


def _list_names(directory: str) -> list[str]:
    try:
        return os.listdir(directory or "/")
    except OSError:
        return []
