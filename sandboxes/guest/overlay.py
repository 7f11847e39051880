"""Identifies the directories that a scan can skip on overlayfs.

Before a file of the image is modified, overlayfs copies it and its ancestors to the upper layer. A copy is a new inode,
and creating it updates its parent's ctime. No system call can set a ctime, so the ctimes of directories show where
files were copied up.
"""

from __future__ import annotations

import os
import time

DirectoryVersion = tuple[int, int]
"""A directory's ctime and inode. The inode distinguishes two directories created in the same clock tick."""
TIMESTAMP_RESOLUTION_NS = 50_000_000
"""An upper bound on the clock tick. A second change within one tick does not change a file's times."""


def is_root_overlay(mounts: list[list[str]]) -> bool:
    """Return whether / is overlayfs without `index=on`, given the fields of each line of /proc/self/mounts.

    With `index=on`, a write would also be visible through the image's other hard links, in any directory.
    """
    return any(
        mount_point == "/" and file_system == "overlay" and "index=on" not in options
        for _, mount_point, file_system, options, *_ in mounts
    )


def read_directory_version(directory: str) -> DirectoryVersion | None:
    """Return the version of `directory`, or None if it is missing or its ctime is too recent to detect a change."""
    try:
        status = os.lstat(directory or "/")
    except OSError:
        return None
    return (
        (status.st_ctime_ns, status.st_ino) if status.st_ctime_ns < time.time_ns() - TIMESTAMP_RESOLUTION_NS else None
    )


class OverlayTracker:
    """Compares the versions of directories with those of the unmodified image."""

    def __init__(self, image_versions: dict[str, DirectoryVersion | None], mount_points: list[str]) -> None:
        """`image_versions` come from another container of the image. Files at `mount_points` are never copied up."""
        self._image_versions = dict(image_versions)
        self._listed_versions: dict[str, DirectoryVersion | None] = {}
        for mount_point in mount_points:
            while mount_point:
                self._image_versions.pop(mount_point, None)
                mount_point = mount_point.rpartition("/")[0]
        self._image_versions.pop("", None)

    def is_unmodified(self, directory: str, version: DirectoryVersion | None) -> bool:
        """Return whether `directory`, now at `version`, and everything under it are as in the image."""
        return version is not None and self._image_versions.get(directory) == version

    def update_version(self, directory: str, version: DirectoryVersion | None) -> bool:
        """Record `version`, and return whether the entries of `directory` may have changed since the previous call."""
        previous_version, self._listed_versions[directory] = self._listed_versions.get(directory), version
        return version is None or previous_version != version

    def remove_directory(self, directory: str) -> None:
        """Discard the recorded versions of a deleted `directory`."""
        self._image_versions.pop(directory, None)
        self._listed_versions.pop(directory, None)
