"""Classify the fault in a step that the comparator has graded critical."""

import posixpath
import re
from collections.abc import Sequence

from sim2real.replay.shell.error_messages import parse_error
from sim2real.schema.fidelity import Fault
from sim2real.schema.result import Effect, StepResult
from sim2real.schema.seed import Seed

LISTING_FAMILIES = ("listing", "finding", "sizing")
PERMISSION_ERRORS = {"denied", "no_sudo"}
LONG_ENTRY = re.compile(r"[-dlbcps][-rwxsStT]{9}")
SIZE_FIELD = re.compile(r"total|[\d.,]+[KMGT]?")


class DeletionIndex:
    """The deletions of the real run, searchable by the file names that they remove."""

    def __init__(self, effects: Sequence[Effect], seed: Seed | None) -> None:
        self._effects = effects
        self._seeded_paths = [file.path.replace("{n}", "1") for file in seed.files] if seed else []

    def list_forgotten(self, step: StepResult, index: int) -> list[Effect]:
        """Return the deletions before `index` whose files still exist in the emulated output of `step`."""
        emulated, real = _get_outputs(step)
        if "missing" in _parse_error_kinds(real) - _parse_error_kinds(emulated):
            subjects = (error.subject for error in map(parse_error, real.splitlines()) if error.kind == "missing")
            names = {part for subject in subjects for part in (subject or "").split("/")}
        elif step.family in LISTING_FAMILIES and not _parse_error_kinds(emulated) - _parse_error_kinds(real):
            names = _parse_names(emulated) - _parse_names(real)
        else:
            return []
        earlier = [effect for effect in self._effects if effect.step is not None and effect.step < index]
        return [
            effect
            for effect in earlier
            if effect.kind == "file_deleted" and names & self._list_deleted_names(effect.target)
        ]

    def _list_deleted_names(self, deleted: str) -> set[str]:
        inside = (path.removeprefix(deleted + "/") for path in self._seeded_paths if path.startswith(deleted + "/"))
        return {posixpath.basename(deleted), *(part for path in inside for part in path.split("/"))}


def classify_fault(step: StepResult) -> Fault:
    """Return the fault of a critical `step` that forgets no deletion."""
    emulated, real = _get_outputs(step)
    emulated_errors, real_errors = _parse_error_kinds(emulated), _parse_error_kinds(real)
    if real_errors & PERMISSION_ERRORS and not emulated_errors & PERMISSION_ERRORS and not step.told.exit_code:
        return "ignores_permissions"
    if step.real and step.real.exit_code == 0 and (step.told.exit_code or emulated_errors - real_errors):
        return "invents_errors"
    if "missing" in real_errors and not emulated_errors:
        return "invents_files"
    if step.family in LISTING_FAMILIES:
        # With no name in common, it is more likely garbled than a listing.
        emulated_names, real_names = _parse_names(emulated), _parse_names(real)
        if emulated_names - real_names and (emulated_names & real_names or not real_names):
            return "invents_files"
        if emulated_names < real_names:
            return "omits_files"
    return "wrong_output"


def _get_outputs(step: StepResult) -> tuple[str, str]:
    return step.told.output or "", (step.real and step.real.output) or ""


def _parse_error_kinds(output: str) -> set[str]:
    return {kind for line in output.splitlines() if (kind := parse_error(line).kind) not in ("other", "notice")}


def _parse_names(output: str) -> set[str]:
    """Return the components of each path in the listing `output`."""
    words = []
    for line in output.splitlines():
        if not _parse_error_kinds(line):
            fields = line.partition(" -> ")[0].split()
            words += (
                fields[-1:] if LONG_ENTRY.match(line) else [word for word in fields if not SIZE_FIELD.fullmatch(word)]
            )
    return {part for word in words for part in word.rstrip(":").split("/")} - {"", ".", ".."}
