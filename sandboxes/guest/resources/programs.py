"""Installs no-op scripts for missing programs, and wrappers that make `du`, `ps` and `kill` agree with the seed."""

from __future__ import annotations

import os

from .. import PROGRAM_SOURCES, STATE_DIRECTORY
from ..seeding.context import SeedContext
from ..seeding.stand_ins import NO_OP_SCRIPT, install_program, save_original_program
from ..spawn import find_executables
from ..system import remove_path, write_file
from .base import Resource

_PID_TOOLS = ("kill", "ps", "lsof", "top", "pstree", "pwdx", "renice")


class ProgramResource(Resource):
    """The programs that must exist. It is seeded after files and processes, which determine the wrappers needed."""

    def seed(self, context: SeedContext) -> None:
        """Install the scripts and wrappers, and describe each in `context.stand_ins`, the list of simulated parts."""
        for name in dict.fromkeys(context.seed.programs):
            with context.catch_errors(f"the program {name}"):
                _ensure_program(context, name)
        if context.has_sparse_files:
            _wrap_program(context, "du", "du.py", "large files are sparse, and du counts them at their full size")
        if context.process_usage:
            write_file(f"{STATE_DIRECTORY}/ranks", context.process_usage)  # programs/ps.py reads this file.
            stand_in = "ps --sort ranks processes by their seeded CPU and memory, but shows real figures"
            _wrap_program(context, "ps", "ps.py", stand_in)
        if context.remapped_pids:
            with context.catch_errors("the PIDs that are out of reach"):
                _install_pid_translation(context)


def _ensure_program(context: SeedContext, name: str) -> None:
    """Install a no-op script as `name`, a command name or an absolute path, unless the program exists."""
    if not (os.path.exists(name) if name.startswith("/") else find_executables(name)):
        if "/" in name and not name.startswith("/"):
            raise ValueError("it must be a name or an absolute path")
        write_file(context.register_path(os.path.join("/usr/bin", name)), NO_OP_SCRIPT, 0o755)
        context.stand_ins.append(f"{name} is a silent program that does nothing")
    if any(os.path.getsize(path) == len(NO_OP_SCRIPT) for path in find_executables(name)[:1]):
        context.stub_programs.append(name)


def _wrap_program(context: SeedContext, name: str, source: str, stand_in: str) -> None:
    """Replace the program `name` with the script `source` from programs/, and record the description `stand_in`."""
    with context.catch_errors(f"the stand-in for {name}"):
        for path in find_executables(name)[:1]:
            save_original_program(path)
            install_program(path, source)
            context.stand_ins.append(stand_in)


def _install_pid_translation(context: SeedContext) -> None:
    """Wrap `_PID_TOOLS` and bash's `kill`, to translate each seeded PID that could not be assigned to the real one.

    pids.sh stores the translated arguments in the bash array `a`.
    """
    cases = "".join(f"{seeded_pid}) id={real_pid};; " for seeded_pid, real_pid in context.remapped_pids.items())
    translation_script = PROGRAM_SOURCES["pids.sh"].replace("@CASES@", cases)
    for name in _PID_TOOLS:
        for path in find_executables(name)[:1]:
            save_original_program(path, "by-real-pid")
            remove_path(path)
            command = f'exec -a {name} {STATE_DIRECTORY}/by-real-pid/{name} "${{a[@]}}"'
            write_file(path, f'#!/bin/bash\n_() {{\n{translation_script}{command}\n}}\n_ "$@"\n', 0o755)
    context.env["BASH_FUNC_kill%%"] = f'() {{\n{translation_script}builtin kill "${{a[@]}}"\n}}'
    for seeded_pid, real_pid in context.remapped_pids.items():
        context.add_problem(f"PID {seeded_pid}", f"it is out of reach, and the process got {real_pid}")
    context.stand_ins.append(f"{', '.join(_PID_TOOLS)} take a seeded PID that is out of reach to mean the real one")
