"""The container's entry point. It verifies its isolation before it accepts commands from run.py."""

import os
import shutil
import sys
from importlib import import_module
from pathlib import Path

INSTALL_DIRECTORY = Path("/reproduction")


def exit_with_error(reason: str) -> None:
    sys.exit(f"Refusing to run, because {reason}. Start it with `python3 run.py`.")


def main() -> None:
    if os.getpid() != 1 or Path(__file__).resolve().parent != INSTALL_DIRECTORY:
        exit_with_error("this is not the first process of its own container")
    # The supervisor runs from memory, since the commands may delete every file.
    sys.path.insert(0, str(INSTALL_DIRECTORY))
    boot, files = import_module("guest.boot"), (INSTALL_DIRECTORY / "guest").rglob("*.*")
    code = boot.compile_sources(
        {str(path.relative_to(INSTALL_DIRECTORY / "guest")): path.read_text() for path in files}
    )
    del sys.path[0], sys.modules["guest"], sys.modules["guest.boot"]
    sys.meta_path.insert(0, boot.MemoryImporter(code[0]))
    if violation := import_module("guest.containment").find_isolation_violation():
        exit_with_error(violation)
    shutil.rmtree(INSTALL_DIRECTORY)  # The machine that is being reproduced had no such directory.
    import_module("guest").PROGRAM_SOURCES.update(code[1])
    import_module("guest.supervisor").main(code, None)


if __name__ == "__main__":
    main()
