"""Cohen's kappa, with its standard error."""

from collections import Counter
from collections.abc import Sequence
from math import fsum, sqrt
from typing import NamedTuple


class Kappa(NamedTuple):
    value: float | None
    standard_error: float | None


def compute_cohen_kappa(first: Sequence[int], second: Sequence[int]) -> Kappa:
    """Return the quadratically weighted kappa of two raters' scores. For two classes it equals the unweighted kappa.

    It is undefined if all scores are equal. The standard error is the large-sample one of Fleiss, Cohen and Everitt,
    which neither scikit-learn nor SciPy provides.
    """
    if len({*first, *second}) < 2:
        return Kappa(None, None)
    item_count, cells = len(first), Counter(zip(first, second, strict=True))
    # For each score that one rater gave, its squared distances from all of the other's.
    row_disagreements = {a: sum(n * (a - b) ** 2 for (_, b), n in cells.items()) for a in set(first)}
    column_disagreements = {b: sum(n * (a - b) ** 2 for (a, _), n in cells.items()) for b in set(second)}
    expected_disagreement = sum(n * row_disagreements[a] for (a, _), n in cells.items()) / item_count**2
    ratio = sum(n * (a - b) ** 2 for (a, b), n in cells.items()) / item_count / expected_disagreement
    influence = {
        (a, b): (a - b) ** 2
        - ratio * ((row_disagreements[a] + column_disagreements[b]) / item_count - expected_disagreement)
        for a, b in cells
    }
    variance = fsum(n * influence[cell] ** 2 for cell, n in cells.items()) / (item_count * expected_disagreement) ** 2
    return Kappa(1 - ratio, sqrt(variance) if item_count > 1 else None)
