"""The supervisor, which runs as a sandbox's first process. Standard library only, Python 3.10.

The controller sends this package at each start and never imports it. A command may delete the Python
installation, so every module needed after seeding is imported before the first command. Start-up time counts, which
rules out `typing`, `dataclasses`, `pathlib` and `subprocess`.
"""

TYPE_CHECKING = False

STATE_DIRECTORY = "/dev/.udev"
"""The directory for the files of stand-ins. It is outside the root file system, and hidden from `ls` and `du`."""

PROGRAM_SOURCES: "dict[str, str]" = {}
"""The source of each file in programs/, by file name. `boot.py` populates it."""
