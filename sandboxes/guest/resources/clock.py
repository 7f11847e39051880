"""Sets the sandbox's date with libfaketime."""

from __future__ import annotations

import os
import time

from .. import STATE_DIRECTORY
from ..seeding.context import SeedContext
from ..seeding.stand_ins import find_libfaketime
from ..system import write_file
from .base import Resource

# File times are left alone, since libfaketime reaches only some of the calls that read them.
_FAKETIME_ENV = {"NO_FAKE_STAT": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
_PATCHED_LIBRARY = f"{STATE_DIRECTORY}/clock"
# libfaketime 0.9 has no settings for these faults, so the copy has these names changed. Its `utime` family rejects a
# plain `touch` of someone else's file, its `clock_nanosleep` breaks Python's sleep, and the semaphore that it shares
# is removed when the first subshell exits, after which programs fail to start.
_SYMBOL_PATCHES = {
    **{b"\0%s\0" % name: b"\0_%s\0" % name[1:] for name in (b"utime", b"utimes", b"utimensat", b"futimens")},
    b"\0clock_nanosleep\0": b"\0_lock_nanosleep\0",
    b"/faketime_sem_": b"/faketime/sem_",
}


class ClockResource(Resource):
    """The current date."""

    def seed(self, context: SeedContext) -> None:
        if context.has_date:
            with context.catch_errors("the date"):
                _install_faketime(context)


def _install_faketime(context: SeedContext) -> None:
    """Preload a patched libfaketime into every process, with the offset from the real time to the seed's date."""
    if not (path := find_libfaketime()):
        raise OSError("the image has no libfaketime")
    offset = context.now - time.time()
    with open(path, "rb") as original:
        code = original.read()
    for name, replacement in _SYMBOL_PATCHES.items():
        code = code.replace(name, replacement)
    write_file(_PATCHED_LIBRARY, code, 0o755)
    write_file("/etc/faketimerc", f"{offset:+.3f}\n")
    # jemalloc, which Redis uses, reads the clock while it starts, and deadlocks when libfaketime then calls malloc.
    # This library takes its place, and forwards to glibc's allocator.
    library_directory = os.path.dirname(os.path.dirname(path))
    if os.path.exists(f"{library_directory}/libjemalloc.so.2"):
        write_file("/etc/ld.so.preload", f"{library_directory}/libc_malloc_debug.so.0\n", append=True)
    # Unlike LD_PRELOAD, this also holds through sudo.
    write_file("/etc/ld.so.preload", f"{_PATCHED_LIBRARY}\n", append=True)
    context.env |= _FAKETIME_ENV
    # With a small offset, a shifted file time cannot be distinguished from a real one, so none is shifted.
    context.clock_offset_ns = int(offset * 10**9) if abs(offset) > 600 else 0
    context.stand_ins.append(f"the clock is faked, from {time.strftime('%Y-%m-%d %H:%M', time.gmtime(context.now))}")
