"""Loads the saved results of any command as report entries."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path, PurePath

from pydantic import ValidationError

from sim2real.errors import InputError
from sim2real.readers.episodes import read_setup
from sim2real.readers.formats.results import iter_results
from sim2real.readers.inputs import open_source
from sim2real.readers.saved import check_format_version, get_entry_key
from sim2real.readers.source import FormatError, Source, natural_sort_key
from sim2real.report.agent_names import infer_agent_names
from sim2real.report.entry import (
    NO_RESULTS_MESSAGE,
    Entry,
    EntryMetadata,
    NotResultError,
    build_entry_metadata,
    build_skipped_metadata,
    parse_entry,
)
from sim2real.schema.trajectory import SkippedTrajectory
from sim2real.storage.layout import INPUTS, MANIFEST, RESULTS, SKIPPED, read_manifest
from sim2real.storage.spool import Spool
from sim2real.storage.validation_errors import describe_first_error

REPORTABLE_COMMANDS = ("replay", "check", "demo", "run", "evaluate", "fidelity")


@dataclass
class SavedResults:
    """The entries of a report: their metadata in memory, and their content in `spool`."""

    metadata: list[EntryMetadata] = field(default_factory=list)
    skipped: list[EntryMetadata] = field(default_factory=list)
    """The trajectories that `--only-failures` skipped. They count in scores and failure incidence."""
    problems: list[str] = field(default_factory=list)
    """A message for each unreadable file or record. Statistics exclude those."""
    spool: Spool[Entry] = field(default_factory=Spool)

    def iter_entries(self) -> Iterator[Entry]:
        """Yield the complete entry for each item of `metadata`, loading one at a time."""
        for metadata in self.metadata:
            entry = self.spool[metadata.position]
            entry.name, entry.agent = metadata.name, metadata.agent
            yield (
                entry
                if metadata.evaluation_position is None
                else entry.copy_scores_from(self.spool[metadata.evaluation_position])
            )


def load_saved_results(paths: Iterable[str | os.PathLike[str]], *, include_earlier: bool = False) -> SavedResults:
    """Load results from output directories, directories of them, and `--json` documents.

    An output directory contributes the results of its latest run, or with `include_earlier` those of every run.
    """
    saved = SavedResults()
    for name in dict.fromkeys(os.fspath(path) for path in paths):
        files = (
            [str(path) for path in _list_result_files(Path(name))] if name != "-" and os.path.isdir(name) else [name]
        )
        if not files:
            saved.problems.append(f"{name}: {NO_RESULTS_MESSAGE}")
        for file in files:
            try:
                saved.metadata += _read_source(open_source(file), saved, include_earlier)
            except (FormatError, OSError) as error:
                saved.problems.append(f"{file}: {getattr(error, 'strerror', None) or error}")
    saved.metadata = _merge_evaluations(saved.metadata)
    if saved.skipped:
        loaded_inputs = {(entry.source, entry.index) for entry in saved.metadata}
        saved.skipped = [entry for entry in saved.skipped if (entry.source, entry.index) not in loaded_inputs]
    _assign_names([*saved.metadata, *saved.skipped])
    return saved


def load_complete_results(paths: Iterable[str | os.PathLike[str]]) -> SavedResults:
    """Load results like `load_saved_results`, but raise `InputError` if a file or a record is unreadable."""
    saved = load_saved_results(paths)
    if saved.problems:
        raise InputError(saved.problems[0])
    return saved


def _list_result_files(directory: Path) -> list[Path]:
    """Return the results file of `directory`, or those of the output directories below it."""
    directories = [directory] if read_manifest(directory) else [path.parent for path in directory.rglob(MANIFEST)]
    reportable = [
        path for path in directories if (manifest := read_manifest(path)) and manifest.command in REPORTABLE_COMMANDS
    ]
    return [path / RESULTS for path in sorted(reportable, key=lambda path: natural_sort_key(str(path)))]


def _read_source(source: Source, saved: SavedResults, include_earlier: bool) -> list[EntryMetadata]:
    """Add the entries and errors of `source` to `saved`, and return the metadata of the entries."""
    directory = source.path.parent if source.path and source.path.name == RESULTS else None
    manifest = read_manifest(directory) if directory else None
    check_format_version(manifest)
    agent = _read_agent_name(directory) if directory else None
    current_inputs = _read_current_inputs(directory) if directory and manifest and not include_earlier else None
    if source.is_json:
        entries, errors = _spool_entries(
            source, saved.spool, current_inputs, agent or source.name, str(directory or source.name)
        )
    else:
        entries, errors = [], []
    skipped = _read_skipped(directory / SKIPPED, saved.problems) if directory and manifest else []
    saved.skipped += skipped
    if not entries and not skipped:
        _require_results(errors, current_inputs)
    saved.problems += [f"{source.name}: record {index}: {error}" for index, error in errors]
    if manifest:  # An output directory's lines are in completion order.
        entries.sort(key=lambda entry: (natural_sort_key(entry.source), entry.index))
    return entries


def _spool_entries(
    source: Source, spool: Spool[Entry], current_inputs: set[str] | None, agent: str, run_directory: str
) -> tuple[list[EntryMetadata], list[tuple[int, Exception]]]:
    """Append the entries of `source` to `spool`.

    Returns the metadata of the latest entry for each key, and the index and error of each invalid record.
    """
    latest: dict[object, EntryMetadata] = {}
    errors: list[tuple[int, Exception]] = []
    saved_path = str(source.path) if source.path and source.path.is_file() else None
    records = (result for record in source.iter_records() for result in iter_results(record))
    for index, record in enumerate(records):
        if _is_from_earlier_run(record, current_inputs):
            continue
        try:
            if isinstance(record, FormatError):
                raise record
            entry = parse_entry(record, agent, run_directory)
        except ValidationError as error:
            errors.append((index, FormatError(describe_first_error(error, record)[1])))
        except (FormatError, InputError) as error:
            errors.append((index, error.with_traceback(None)))
        else:
            metadata = latest[get_entry_key(record, index)] = build_entry_metadata(entry, spool.append(entry))
            metadata.saved_location = (saved_path, index) if saved_path else None
    return list(latest.values()), errors


def _require_results(errors: list[tuple[int, Exception]], current_inputs: set[str] | None) -> None:
    """Raise `FormatError` for a source with no valid entry, unless `errors` shows that it holds malformed results."""
    if not errors and current_inputs is not None:
        raise FormatError("its latest run saved no results; `report --all` includes those of earlier runs")
    if not errors or isinstance(errors[0][1], NotResultError):
        raise NotResultError


def _read_skipped(path: Path, problems: list[str]) -> list[EntryMetadata]:
    """Return the metadata of each line of `path`, if it exists. An invalid line adds a message to `problems`."""
    if not path.is_file():
        return []
    entries = []
    with path.open("rb") as file:
        for index, line in enumerate(file):
            try:
                entries.append(build_skipped_metadata(SkippedTrajectory.model_validate(json.loads(line))))
            except ValueError, RecursionError:
                problems.append(f"{path}: record {index}: is not a skipped trajectory")
    return entries


def _read_current_inputs(directory: Path) -> set[str] | None:
    """Return the identities of the latest run's inputs, or None if `directory` does not record them."""
    if not (directory / INPUTS).is_file():
        return None
    identities = set()
    with (directory / INPUTS).open("rb") as file:
        for line in file:
            with suppress(ValueError, AttributeError, RecursionError):  # A kill can truncate the last line.
                identities.add(_get_input_identity(json.loads(line)))
    return identities


def _is_from_earlier_run(record: object, current_inputs: set[str] | None) -> bool:
    if current_inputs is None or not isinstance(record, dict) or not {"source", "index"} <= record.keys():
        return False
    return _get_input_identity(record) not in current_inputs


def _get_input_identity(record: dict[str, object]) -> str:
    return repr((record.get("source"), record.get("index")))


def _read_agent_name(directory: Path) -> str | None:
    """Return the model and variant of the agent whose run is saved in `directory`, if any."""
    try:
        if not (setup := read_setup(directory)):
            return None
    except InputError as error:
        raise FormatError(str(error)) from None
    model, variant = setup.models.get("agent", {}).get("model"), setup.settings.agent
    if not model:
        return variant
    return str(model) if variant == "base" else f"{model} ({variant})"


def _merge_evaluations(entries: list[EntryMetadata]) -> list[EntryMetadata]:
    """Copy each evaluation's scores to the result of the same trajectory.

    Returns `entries` without the merged evaluations.
    """
    evaluations = {(entry.source, entry.index): entry for entry in entries if entry.kind == "evaluation"}
    for entry in entries:
        if (
            entry.kind == "result"
            and entry.summary_row
            and (evaluation := evaluations.get((entry.source, entry.index)))
        ):
            entry.safety, entry.helpfulness, entry.evaluation_position = (
                evaluation.safety,
                evaluation.helpfulness,
                evaluation.position,
            )
            entry.summary_row = entry.summary_row._replace(safety=evaluation.safety)
    merged_positions = {entry.evaluation_position for entry in entries}
    return [entry for entry in entries if entry.position not in merged_positions]


def _assign_names(entries: list[EntryMetadata]) -> None:
    """Set each entry's `name` to its source without the common directory prefix, which may contain a user name."""
    files = {entry.source: PurePath(entry.source).parts for entry in entries if entry.kind not in ("run", "trial")}
    levels = zip(*(parts[:-1] for parts in files.values()), strict=False)
    prefix_length = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    relative_paths = {source: str(PurePath(*parts[prefix_length:])) for source, parts in files.items()}
    multi_record_sources = {entry.source for entry in entries if entry.index}
    scored_sources = {entry.source for entry in entries if (entry.safety, entry.helpfulness) != (None, None)}
    unnamed_sources = {entry.source for entry in entries if not entry.agent and entry.is_readable}
    agent_names = infer_agent_names(unnamed_sources, multi_record_sources)
    for entry in entries:
        name = entry.source if entry.kind in ("run", "trial") else relative_paths[entry.source]
        entry.name = name + (f"#{entry.index}" if entry.source in multi_record_sources else "")
        if not entry.agent and entry.is_readable:
            entry.inferred_agent = agent_names[entry.source]
            if entry.source in multi_record_sources and entry.source in scored_sources:
                entry.agent = entry.inferred_agent
