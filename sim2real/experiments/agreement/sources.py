"""Measure agreement among rating files, runs, and output directories of `evaluate`."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sim2real.errors import InputError
from sim2real.evaluators.reviews import helpfulness_evaluator, safety_evaluator
from sim2real.experiments.agreement.checks import compare_with_checks
from sim2real.experiments.agreement.items import get_stored_ratings, read_evaluation_ratings, read_items
from sim2real.experiments.agreement.metrics import compute_agreement
from sim2real.experiments.agreement.rating_table import build_rating_table
from sim2real.readers.ratings import read_ratings
from sim2real.schema.agreement import Agreement
from sim2real.storage.layout import read_manifest

RUN_SUFFIXES = (".json", ".jsonl", ".ndjson")


def is_run_path(path: str) -> bool:
    """Return whether `path` is a directory or a JSON file, and so not a rating sheet."""
    return path != "-" and (Path(path).is_dir() or Path(path).suffix.lower() in RUN_SUFFIXES)


def measure_agreement(paths: Sequence[str], evaluators: Sequence[str], warn: Callable[[str], object]) -> Agreement:
    """Return the agreement among the raters in `paths`. `evaluators` names the raters that are not people."""
    files, runs, evaluations = [], [], []
    for path in dict.fromkeys(paths):
        if not is_run_path(path):
            files.append(path)
        elif (manifest := read_manifest(Path(path))) and manifest.command == "evaluate":
            evaluations.append(Path(path))
        elif manifest is None and (sheets := sorted(Path(path).glob("*.[cCtT][sS][vV]"))):
            files += map(str, sheets)
        else:
            runs.append(path)
    labels = {"score": safety_evaluator.scores, "helpfulness": helpfulness_evaluator.scores}
    file_ratings = [rating for file in files for rating in read_ratings(file, labels)]
    items = read_items(runs)
    evaluation_ratings = [rating for directory in evaluations for rating in read_evaluation_ratings(directory, items)]
    if runs and (unmatched_items := {rating.item for rating in file_ratings} - {item.id for item in items}):
        warn(f"the runs lack {len(unmatched_items):,} of the rated items, such as {min(unmatched_items)}")
    table = build_rating_table([*file_ratings, *get_stored_ratings(items), *evaluation_ratings], evaluators)
    agreement = compute_agreement(table)
    agreement.against_checks = list(compare_with_checks(table, items))
    if not agreement.people and not agreement.pairs and not agreement.against_checks:
        raise InputError("there is nothing to compare: add ratings, or a scored run of seeded cases on a real machine")
    if len(table.people) == 1 and not table.evaluators:
        warn(f"{table.people[0]} is the only rater, so there is no agreement to measure")
    return agreement
