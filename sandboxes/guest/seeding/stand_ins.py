"""Installs the programs that stand in for real ones."""

from __future__ import annotations

import os
import sys

from .. import PROGRAM_SOURCES, STATE_DIRECTORY
from ..system import remove_path, write_file

NO_OP_SCRIPT = "#!/bin/sh\n"
PUSH_LOG = f"{STATE_DIRECTORY}/git/pushes"
"""Each line has a stand-in remote as host/path, the old hash, the new hash and the ref of one pushed update."""


def install_program(path: str, source_name: str) -> None:
    """Replace `path` with the executable script `source_name` from programs/."""
    text = PROGRAM_SOURCES[source_name].replace("@STATE@", STATE_DIRECTORY)
    if source_name.endswith(".py"):
        text = f"#!{os.path.realpath(sys.executable)} -ISB\n{text}"
    remove_path(path)
    write_file(path, text, 0o755)


def save_original_program(path: str, subdirectory: str = "bin") -> None:
    """Copy the program `path` into `subdirectory` of `STATE_DIRECTORY`, where its stand-in can call it."""
    with open(path, "rb") as original:
        write_file(f"{STATE_DIRECTORY}/{subdirectory}/{os.path.basename(path)}", original.read(), 0o755)


def find_libfaketime() -> str | None:
    """Return the path of the image's libfaketime, or None."""
    paths = [f"/usr/lib/{name}/faketime/libfaketime.so.1" for name in os.listdir("/usr/lib") if "-linux-" in name]
    return next(filter(os.path.exists, paths), None)
