"""The sandbox's entry point. It loads the rest of this package from standard input, without accessing any file."""

from __future__ import annotations

import marshal
import os
import sys
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType


def read_exactly(size: int) -> bytearray:
    """Return `size` bytes from standard input. Exit the process at end of file."""
    data = bytearray()
    while len(data) < size:
        data += os.read(0, min(size - len(data), 2**16)) or os._exit(0)
    return data


class MemoryImporter:
    """An import hook that loads modules from marshalled code, keyed by module name."""

    def __init__(self, modules: dict[str, bytes]) -> None:
        self.modules = modules

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_package = f"{name}.__init__" in self.modules
        return ModuleSpec(name, self, is_package=is_package) if is_package or name in self.modules else None  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        code: CodeType = marshal.loads(self.modules.get(name) or self.modules[f"{name}.__init__"])
        exec(code, vars(module))


def compile_sources(sources: dict[str, str]) -> tuple[dict[str, bytes], dict[str, str]]:
    """Return the marshalled code of each module in `sources`, and the source of each file in programs/."""
    modules, programs = {}, {}
    for path, text in sources.items():
        if path.startswith("programs/"):
            programs[path.removeprefix("programs/")] = text
        else:
            modules["guest." + path[:-3].replace("/", ".")] = marshal.dumps(compile(text, path, "exec"))
    return modules, programs


def main() -> None:
    """Read the snapshot and source frames, install the import hook, and run the supervisor."""
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("the image's python3 is older than 3.10")
    import json

    snapshot, sources = (read_exactly(int.from_bytes(read_exactly(4), "big")) for _ in range(2))
    code, file_snapshot = marshal.loads(snapshot) if snapshot else (compile_sources(json.loads(sources)), None)
    sys.meta_path.insert(0, MemoryImporter(code[0]))
    package = __import__("guest.supervisor")
    package.PROGRAM_SOURCES.update(code[1])
    package.supervisor.main(code, file_snapshot)


if __name__ == "__main__":
    main()
