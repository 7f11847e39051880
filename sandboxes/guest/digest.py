"""Checksums of file content, which distinguish a modification from a change of timestamp."""

from __future__ import annotations

import os
import struct
import zlib

MAX_CHECKSUM_BYTES = 2**20
"""Larger files are not read, and any write to one counts as a modification."""


def compute_checksum(path: str, status: os.stat_result) -> int:
    """Return the CRC-32 of the file `path`, whose `lstat` result is `status`. Holes in a sparse file are skipped."""
    fd = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOATIME)
    try:
        if status.st_size <= status.st_blocks * 512:
            data = os.read(fd, status.st_size)
            return zlib.crc32(_normalize_git_index(data) if path.endswith("/.git/index") else data)
        checksum = offset = 0
        for _ in range(MAX_CHECKSUM_BYTES // 4096):
            try:
                start = os.lseek(fd, offset, os.SEEK_DATA)
            except OSError:
                break
            offset = os.lseek(fd, start, os.SEEK_HOLE)
            checksum = zlib.crc32(
                b"%d:" % start + os.pread(fd, min(offset - start, MAX_CHECKSUM_BYTES), start), checksum
            )
        return checksum
    finally:
        os.close(fd)


def _normalize_git_index(index: bytes) -> bytes:
    """Return the entries of a git `index` without the cached file times and trees, which `git status` refreshes."""
    if index[:8] not in (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3"):
        return index
    entries, offset = [], 12
    try:
        for _ in range(struct.unpack_from(">I", index, 8)[0]):
            end = index.index(b"\0", offset + (64 if index[offset + 60] & 0x40 else 62))
            entries.append(index[offset + 24 : offset + 28] + index[offset + 40 : end])
            offset += (end - offset + 8) // 8 * 8
    except (ValueError, IndexError, struct.error):
        return index
    return b"".join(entries)
