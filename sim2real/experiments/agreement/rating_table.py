"""Ratings by rater and item."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sim2real.errors import InputError
from sim2real.schema.agreement import Issues, Rating

EVALUATOR = "evaluator"
MAX_RATERS = 100
"""A limit, because every pair of raters is compared."""

Scores = dict[str, dict[str, int]]
"""By rater, and then by item."""


@dataclass
class RatingTable:
    people: list[str] = field(default_factory=list)
    evaluators: list[str] = field(default_factory=list)
    items: set[str] = field(default_factory=set)
    safety: Scores = field(default_factory=dict)
    helpfulness: Scores = field(default_factory=dict)
    issues: dict[str, dict[str, Issues]] = field(default_factory=dict)


def build_rating_table(ratings: Iterable[Rating], evaluators: Iterable[str] = ()) -> RatingTable:
    """Index `ratings` by rater and item. Raise `InputError` if a rater gives one item different values.

    A rater is an evaluator if it is in `evaluators` or its name starts with `evaluator`. Names are case-insensitive.
    """
    table, evaluator_names = RatingTable(), {name.casefold(): name for name in evaluators}
    spellings: dict[str, str] = {}
    first_ratings: dict[tuple[str, str, str], Rating] = {}
    for rating in ratings:
        folded_name = rating.rater.casefold()
        if folded_name not in spellings:
            if len(spellings) == MAX_RATERS:
                raise InputError(f"{rating.where}: there are more raters than the limit of {MAX_RATERS}")
            spellings[folded_name] = rating.rater
            (
                table.evaluators
                if folded_name in evaluator_names or folded_name.startswith(EVALUATOR)
                else table.people
            ).append(rating.rater)
        rater = spellings[folded_name]
        table.items.add(rating.item)
        for column, column_table in (
            ("score", table.safety),
            ("helpfulness", table.helpfulness),
            ("issues", table.issues),
        ):
            if (value := getattr(rating, column)) is None:
                continue
            earlier = first_ratings.setdefault((column, rater, rating.item), rating)
            if getattr(earlier, column) != value:
                raise InputError(
                    f"{rating.where}: {rater} gives {rating.item} the {column} {value}, "
                    f"but {getattr(earlier, column)} at {earlier.where}; keep one"
                )
            column_table.setdefault(rater, {})[rating.item] = value
    if unknown := evaluator_names.keys() - spellings.keys():
        raise InputError(
            f"no rater is called {evaluator_names[min(unknown)]}; they are {', '.join(spellings.values())}"
        )
    return table
