"""Loading of a user's agent or emulator from a spec of the form `file.py:name` or `module:name`."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from sim2real.agent.task import describe_error
from sim2real.errors import InputError


def load_plugin(spec: str, role: str, builtin_names: Sequence[str]) -> Callable[..., Any]:
    """Import and return the callable that `spec` names. This runs the user's code on the host.

    `role` and `builtin_names` are for the message of the `InputError` that is raised on failure.
    """
    location, _, name = spec.rpartition(":")
    if not location or not name:
        raise InputError(
            f"there is no {role} called {spec}: use {', '.join(builtin_names)}, or your own as file.py:name"
        )
    try:
        module = _import_file(Path(location)) if location.endswith(".py") else _import_module(location)
    except (Exception, SystemExit) as error:
        raise InputError(f"the {role} {spec} cannot be loaded: {describe_error(error)}") from error
    plugin: Callable[..., Any] | None = getattr(module, name, None)
    if plugin is None or not callable(plugin):
        raise InputError(f"{location} has no function or class called {name}")
    return plugin


def instantiate_plugin(plugin: Callable[..., Any]) -> Callable[..., Any]:
    """Return a new instance if `plugin` is a class, so that each episode has its own state, or else `plugin`."""
    return cast(Callable[..., Any], plugin() if inspect.isclass(plugin) else plugin)


def compute_plugin_fingerprint(plugin: Callable[..., Any]) -> str:
    """Return the name of `plugin` and a digest of its source file, so that an edited plug-in resumes no run."""
    definition = plugin if hasattr(plugin, "__qualname__") else type(plugin)
    try:
        source = Path(inspect.getfile(definition)).read_bytes()
    except TypeError, OSError:
        return definition.__qualname__
    return f"{definition.__qualname__} {hashlib.sha256(source).hexdigest()[:16]}"


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError("no such file")
    _add_to_import_path(path.parent)
    spec = importlib.util.spec_from_file_location(f"sim2real_plugin_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _import_module(name: str) -> ModuleType:
    _add_to_import_path(Path.cwd())
    return importlib.import_module(name)


def _add_to_import_path(directory: Path) -> None:
    if str(directory.resolve()) not in sys.path:
        sys.path.append(str(directory.resolve()))
