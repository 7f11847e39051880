"""Encodes a seeded body as text, an archive or a SQLite database. Each format's module is imported on demand."""

from __future__ import annotations

import io
import stat
import time
from collections.abc import Iterator

from .. import STATE_DIRECTORY, TYPE_CHECKING
from ..system import remove_path
from .bodies import MAX_IN_MEMORY_BYTES, is_binary, is_sqlite, iter_text, join_chunks
from .context import SeedContext

if TYPE_CHECKING:
    from sim2real.schema.seed import Body, Member

SQL_TIMEOUT_SECONDS = 10
DAY_SECONDS = 86_400


def iter_body(context: SeedContext, body: Body) -> Iterator[bytes]:
    """Return the chunks of `body` in its format, without the padding up to `body.size`."""
    if is_binary(body):
        data = _encode_binary(context, body)
        context.reserve_disk(len(data))
        return iter([data])
    return iter_text(context, body)


def _encode_binary(context: SeedContext, body: Body) -> bytes:
    """Return `body` as an archive, a gzip file or a SQLite database."""
    if body.format == "zip":
        return _build_zip(context, body)
    if body.format and body.format != "gzip":
        return _build_tar(context, body, body.format.partition(".")[2])
    data = _build_sqlite_database(body) if is_sqlite(body) else join_chunks(iter_text(context, body))
    if body.format:
        import gzip

        return gzip.compress(data, mtime=0)
    return data


def _build_members(context: SeedContext, body: Body) -> list[tuple[Member, bytes, int]]:
    """Return each member of `body` with its content and mode. Padding is stored in full, so its total is limited."""
    members, remaining_bytes = [], MAX_IN_MEMORY_BYTES
    for member in body.members:
        data = join_chunks(iter_body(context, member)) if member.kind == "file" else b""
        if member.kind == "file" and (member.size or 0) > len(data):
            if (member.size or 0) <= remaining_bytes:
                data = data.ljust(member.size or 0, b"\0")
            else:
                context.add_problem(
                    f"the size of {member.path}", f"an archive holds at most {MAX_IN_MEMORY_BYTES >> 20} MB"
                )
        remaining_bytes -= len(data)
        members.append((member, data, int(member.mode or {"file": "644", "dir": "755", "link": "777"}[member.kind], 8)))
    return members


def _compute_mtime(context: SeedContext, member: Member) -> int:
    """Return a time that depends on the real clock no more than `member.age` requires."""
    if member.age is None or context.has_date:
        return int(context.content_time - (member.age or 0))
    resolution = DAY_SECONDS if member.age >= DAY_SECONDS else 1
    return int(context.now) // resolution * resolution - member.age


def _build_tar(context: SeedContext, body: Body, compression: str) -> bytes:
    import tarfile

    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for member, data, mode in _build_members(context, body):
            info = tarfile.TarInfo(member.path)
            info.type = {"file": tarfile.REGTYPE, "dir": tarfile.DIRTYPE, "link": tarfile.SYMTYPE}[member.kind]
            info.size, info.mode, info.linkname = len(data), mode, member.target or ""
            info.mtime = _compute_mtime(context, member)
            info.uname = member.owner or "root"
            info.gname = member.group or info.uname
            tar.addfile(info, io.BytesIO(data))
    if compression == "gz":
        import gzip

        return gzip.compress(archive.getvalue(), 1, mtime=0)
    if compression == "bz2":
        import bz2

        return bz2.compress(archive.getvalue(), 1)
    if compression == "xz":
        import lzma

        return lzma.compress(archive.getvalue(), preset=0)
    return archive.getvalue()


def _build_zip(context: SeedContext, body: Body) -> bytes:
    import zipfile

    members = _build_members(context, body)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zip_file:
        for member, data, mode in members:
            name = member.path.rstrip("/") + ("/" if member.kind == "dir" else "")
            info = zipfile.ZipInfo(name, time.gmtime(max(_compute_mtime(context, member), 315_532_800))[:6])
            file_type = {"file": stat.S_IFREG, "dir": stat.S_IFDIR, "link": stat.S_IFLNK}[member.kind]
            info.external_attr = (file_type | mode) << 16
            zip_file.writestr(info, member.target or data, zipfile.ZIP_DEFLATED, 1)
    return archive.getvalue()


def _build_sqlite_database(body: Body) -> bytes:
    """Return the SQLite file that `body` describes. Its random functions are deterministic, and ATTACH is denied."""
    import random
    import sqlite3

    from .table_scripts import Dialect, build_table_script

    script = "".join(build_table_script(table, Dialect()) for table in body.tables) + (body.sql or "")
    path, deadline = f"{STATE_DIRECTORY}/database", time.monotonic() + SQL_TIMEOUT_SECONDS
    database = sqlite3.connect(path)
    try:
        database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        generator = random.Random(script)
        database.create_function("random", 0, lambda: generator.getrandbits(64) - 2**63)
        database.create_function("randomblob", 1, lambda size: generator.randbytes(max(int(size or 1), 1)))
        database.set_authorizer(lambda action, *_: int(action == sqlite3.SQLITE_ATTACH))
        database.executescript("PRAGMA journal_mode = MEMORY; PRAGMA user_version = 0;")
        database.executescript(script)
        database.commit()
        database.close()
        with open(path, "rb") as file:
            return file.read()
    finally:
        database.close()
        remove_path(path)
