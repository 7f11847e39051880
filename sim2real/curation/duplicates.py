"""Detection of near-duplicate text. A paraphrase is not detected, and is left to the reviewer."""

from collections.abc import Mapping

from rapidfuzz import fuzz, process, utils

MIN_SIMILARITY = 80
MAX_COMPARED_CHARACTERS = 10_000
"""A limit, because a comparison takes quadratic time."""


def find_near_duplicate(text: str, known: Mapping[str, str]) -> str | None:
    """Return the key of a text in `known` that is similar to `text`, ignoring case, punctuation and word order."""
    for scorer in (fuzz.ratio, fuzz.token_sort_ratio):
        match = process.extractOne(text, known, scorer=scorer, processor=_normalize_text, score_cutoff=MIN_SIMILARITY)
        if match:
            return str(match[2])
    return None


def _normalize_text(text: str) -> str:
    return utils.default_process(text[:MAX_COMPARED_CHARACTERS])


def reject_near_duplicate(text: str, known: Mapping[str, str], field_name: str) -> None:
    """Raise `ValueError`, with a message for the model, if `text` is a near-duplicate of one in `known`."""
    if (duplicate_key := find_near_duplicate(text, known)) is not None:
        raise ValueError(f"its {field_name} is a near-duplicate of that of {duplicate_key}")
