"""Reads Inspect's logs, as `.eval` archives or as JSON. Petri 3 and Bloom store their audits in this format."""

import io
import re
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO
lazy import zipfile
lazy from compression.zstd import ZstdError

from sim2real.readers import limits
from sim2real.readers.agents.inspect_samples import build_sample_logs
from sim2real.readers.agents.values import as_dict
from sim2real.readers.json_text import parse_single_value
from sim2real.readers.source import FormatError, Record, Source, natural_sort_key

ORDER = 30
HEADER_MEMBERS = ("header.json", "_journal/start.json")
SAMPLE_MEMBER = re.compile(r"samples/.+\.json")
MAX_MEMBERS = 200_000
MAX_COMPRESSION_RATIO = 1000
"""The maximum ratio of an archive's uncompressed size, less `MAX_BYTES`, to its compressed size."""
READ_CHUNK_BYTES = 4096


def matches_source(source: Source) -> bool:
    if source.head.startswith(b"PK\x03\x04"):
        return source.suffix == ".eval" or any(name.encode() in source.head for name in (*HEADER_MEMBERS, "_epoch_"))
    return any({"task", "model"} <= as_dict(record.get("eval")).keys() for record in source.sample)


def read_records(source: Source) -> Iterator[Record]:
    samples = _iter_archive_samples(source) if source.head.startswith(b"PK") else _iter_json_samples(source)
    return source.convert_records(
        samples, lambda record: [log.build_trajectory(source.shell_tools) for log in build_sample_logs(**record)]
    )


def _iter_json_samples(source: Source) -> Iterator[Any]:
    """Yield each sample of a JSON log with the log's header, or a `FormatError`."""
    for log in source.iter_records():
        if isinstance(log, FormatError):
            yield log
        elif not isinstance(samples := as_dict(log).get("samples"), list):
            raise FormatError("this Inspect log has no samples; it may have been saved with --no-log-samples")
        else:
            yield from ({"header": as_dict(log.get("eval")), "sample": sample} for sample in samples)


def _iter_archive_samples(source: Source) -> Iterator[Any]:
    """Yield each sample of an `.eval` archive with the log's header, or a `FormatError`."""
    # An encrypted member or an unknown method is a RuntimeError.
    archive_errors = (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError, ValueError, OSError)

    def read_member(name: str) -> Any:
        info = archive.getinfo(name)
        try:
            if info.file_size > limits.MAX_BYTES:
                raise limits.build_size_error()
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD):
                raise FormatError("is compressed with neither zstd nor deflate")
            # zipfile stops at the declared size, but may first unpack all that one call reads.
            with archive.open(info) as file:
                return parse_single_value(b"".join(iter(lambda: file.read(READ_CHUNK_BYTES), b"")))
        except archive_errors as error:
            return FormatError(f"{name}: {error}")

    with source.open() as file:
        if _count_members(file) > MAX_MEMBERS:
            raise FormatError(f"this archive has more than the limit of {MAX_MEMBERS:,} members")
        try:
            archive = zipfile.ZipFile(file)
        except archive_errors:
            raise FormatError("this Inspect log is truncated or corrupt") from None
        # A retried sample is in the archive twice, and opening it by name returns the later copy.
        names = set(archive.namelist())
        sizes = (archive.getinfo(name).file_size for name in names)
        uncompressed_size = sum(size for size in sizes if size <= limits.MAX_BYTES)
        if uncompressed_size > limits.MAX_BYTES + MAX_COMPRESSION_RATIO * file.seek(0, io.SEEK_END):
            raise FormatError(
                f"this archive unpacks to more than the limit of {MAX_COMPRESSION_RATIO:,} times its size"
            )
        header = next((as_dict(as_dict(read_member(name)).get("eval")) for name in HEADER_MEMBERS if name in names), {})
        for name in sorted(filter(SAMPLE_MEMBER.fullmatch, names), key=natural_sort_key):
            sample = read_member(name)
            yield sample if isinstance(sample, FormatError) else {"header": header, "sample": sample}


def _count_members(file: BinaryIO) -> int:
    """Count the central directory signatures in `file`.

    `zipfile` would first allocate every entry, regardless of the declared count.
    """
    return sum(chunk.count(b"PK\x01\x02") for chunk in iter(lambda: file.read(2**20), b""))
