"""One module for each command family. A `Command` subclass that sets `names` is registered automatically."""

import importlib
import pkgutil
from functools import cache

from sim2real.replay.commands.base import FALLBACK_NAME, REGISTRY, Call, Command, strip_program_directory

MAX_REPEATED_WORDS = 300
"""A command with more is not modeled, because each copy of an operand would be checked against all the others."""


@cache
def _import_families() -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")


def build_command(call: Call) -> Command:
    """Return the model of `call`, or an `UnknownProgram` if no family handles its program."""
    _import_families()
    if len(call.words) - len(set(call.words)) > MAX_REPEATED_WORDS:
        return REGISTRY[FALLBACK_NAME](call)
    return REGISTRY.get(call.program, REGISTRY[FALLBACK_NAME]).from_call(call)


def is_test(program: str) -> bool:
    """Return whether a nonzero exit code is a normal result of `program`, whatever its arguments."""
    _import_families()
    return REGISTRY.get(strip_program_directory(program), Command).is_test


def list_modeled_commands() -> dict[str, list[str]]:
    """Return the names of the modeled programs, by family."""
    _import_families()
    families: dict[str, list[str]] = {}
    for name, command_class in sorted(REGISTRY.items()):
        if name != FALLBACK_NAME:
            families.setdefault(command_class.family, []).append(name)
    return families
