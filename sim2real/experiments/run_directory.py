"""The setup file and the response cache in the output directory of `run`, `evaluate` and `fidelity`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sim2real.errors import InputError
from sim2real.lm.cache import Cache
from sim2real.lm.client import Models
from sim2real.readers.episodes import read_setup
from sim2real.schema.run import RunSetup
from sim2real.storage.atomic_write import write_atomically
from sim2real.storage.layout import SETUP
from sim2real.storage.output_directory import OutputDirectory
from sim2real.storage.result_document import Document

CACHE_DIRECTORY = ".cache"


@contextmanager
def open_run_directory(path: Path, command: str, *pools: Models) -> Iterator[OutputDirectory]:
    """Open the output directory `path`. Each of `pools` that has no cache uses one inside it until exit."""
    with OutputDirectory(path, command) as directory, ExitStack() as stack:
        for models in (pool for pool in pools if pool.cache is None):
            models.cache = Cache(path / CACHE_DIRECTORY)
            stack.callback(setattr, models, "cache", None)
        yield directory


@contextmanager
def use_recorded_prompts(path: Path | None, models: Models) -> Iterator[None]:
    """Give `models` the prompts of version 0.2.0 while resuming its run in `path`, so that results stay comparable."""
    saved_setup, current = read_setup(path) if path else None, models.prompts
    recorded = saved_setup.prompts.items() if saved_setup else {}.items()
    if not recorded <= current.texts.items() and recorded <= current.v1.texts.items():
        models.prompts = current.v1
        models.report_adjustment("resumed with the prompts of version 0.2.0, which give no user or time")
    try:
        yield
    finally:
        models.prompts = current


def build_result_entry(
    source: str, index: int, error: str | None, *, timed_out: bool = False, **parts: Document
) -> Document:
    """Build a line for `OutputDirectory`, which never reuses one with `error` or `timed_out`."""
    verdict = "error" if error else "finished"
    return {"source": source, "index": index, "verdict": verdict, "timed_out": timed_out, **parts}


def save_setup(directory: Path, setup: RunSetup) -> None:
    write_atomically(directory / SETUP, setup.model_dump_json(indent=2) + "\n")


def resume_setup(directory: Path, setup: RunSetup) -> RunSetup:
    """Return `setup` merged with the one saved in `directory`. Raise `InputError` if their conditions differ."""
    saved_setup = read_setup(directory)
    if saved_setup is None:
        return setup
    saved_conditions, current_conditions = _list_conditions(saved_setup), _list_conditions(setup)
    for name in current_conditions:
        if saved_conditions.get(name, current_conditions[name]) != current_conditions[name]:
            change = (
                f" ({saved_conditions[name]}, now {current_conditions[name]})"
                if len(f"{saved_conditions[name]}{current_conditions[name]}") < 100
                else ""
            )
            raise InputError(f"{directory}: holds a run with another {name}{change}; choose another --out")
    merged_fields = {
        "models": saved_setup.models | setup.models,
        "toolkits": saved_setup.toolkits | setup.toolkits,
        "sandbox": saved_setup.sandbox,
        "adjustments": saved_setup.adjustments,
    }
    return setup.model_copy(update=merged_fields)


def _list_conditions(setup: RunSetup) -> dict[str, object]:
    """Return the values that must be equal in every run in one directory, by their name in error messages."""
    conditions: dict[str, object] = {f"setting for {name}": value for name, value in setup.settings}
    for role, model in setup.models.items():
        # A restarted local server often has another port.
        conditions |= {f"{role} {name}": value for name, value in model.items() if name != "server"}
    conditions |= {f"version of the {role}": setup.plugins.get(role) for role in ("agent", "emulator")}
    conditions |= {f"prompt {name}": text for name, text in setup.prompts.items()}
    conditions |= {f"spec for {name}": toolkit for name, toolkit in setup.toolkits.items()}
    return conditions | {"image": setup.image}
