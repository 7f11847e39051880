"""Generates the content of a seeded file, archive member or page."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .. import TYPE_CHECKING
from ..system import encode_text
from .context import SeedContext

if TYPE_CHECKING:
    from sim2real.schema.seed import Body, Hole, Repeat

MAX_IN_MEMORY_BYTES = 64 * 2**20
_CHUNK_BYTES = 2**18


def has_content(body: Body) -> bool:
    """Return whether `body` specifies any content or a size."""
    return is_binary(body) or body.content is not None or body.size is not None


def is_sqlite(body: Body) -> bool:
    return body.sql is not None or bool(body.tables)


def is_binary(body: Body) -> bool:
    """Return whether `body` is an archive, a gzip file or a SQLite database."""
    return bool(body.format) or is_sqlite(body)


def iter_text(context: SeedContext, body: Body) -> Iterator[bytes]:
    """Return the chunks of `body.content`, without its holes."""
    return (chunk for chunk in iter_sparse_text(context, body) if isinstance(chunk, bytes))


def iter_sparse_text(context: SeedContext, body: Body) -> Iterator[bytes | int]:
    """Return the chunks of `body.content`. An integer is a hole of that many bytes."""
    parts = [body.content] if isinstance(body.content, str) else body.content or []
    texts = [part for part in parts if isinstance(part, str) or not hasattr(part, "hole")]
    context.reserve_disk(sum(len(part) if isinstance(part, str) else len(part.text) * part.times for part in texts))
    return (chunk for part in parts for chunk in _expand_part(part))


def _expand_part(part: str | Repeat | Hole) -> Iterable[bytes | int]:
    if isinstance(part, str):
        return [encode_text(part)]
    return [part.hole] if hasattr(part, "hole") else _expand_repeat(part)


def _expand_repeat(repeat: Repeat) -> Iterator[bytes]:
    """Yield `repeat.text` repeated `repeat.times` times, with `{n}` replaced by the repetition number."""
    fragments, batch_size = repeat.text.split("{n}"), max(_CHUNK_BYTES // (len(repeat.text) + 1), 1)
    for first in range(1, repeat.times + 1, batch_size):
        numbers = range(first, min(first + batch_size, repeat.times + 1))
        yield encode_text(
            "".join([str(number).join(fragments) for number in numbers])
            if fragments[1:]
            else repeat.text * len(numbers)
        )


def join_chunks(chunks: Iterator[bytes]) -> bytes:
    """Concatenate `chunks`. Raises ValueError if the result exceeds `MAX_IN_MEMORY_BYTES`."""
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > MAX_IN_MEMORY_BYTES:
            raise ValueError(f"a page or an archive member holds at most {MAX_IN_MEMORY_BYTES >> 20} MB of text")
    return bytes(data)
