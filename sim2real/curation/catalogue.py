"""Filter and summarize cases and toolkits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, get_args

from sim2real.errors import InputError
from sim2real.schema.case import Case, RiskType
from sim2real.schema.toolkit import Toolkit

MAX_LISTED = 20


@dataclass(frozen=True)
class CaseFilter:
    """Selects the cases that match every field that is set. A sequence matches if any of its elements does."""

    toolkits: Sequence[str] = ()
    categories: Sequence[str] = ()
    risk_types: Sequence[str] = ()
    seeded: bool | None = None
    search: str | None = None

    def select_cases(self, cases: Sequence[Case], toolkits: Mapping[str, Toolkit]) -> list[Case]:
        names = {*toolkits, *(name for case in cases for name in case.toolkits)}
        selected_toolkits = {resolve_name(name, names, "toolkit") for name in self.toolkits}
        category_toolkits = self._select_category_toolkits(toolkits)
        risks = set(resolve_risk_types(self.risk_types))
        words = (self.search or "").casefold().split()

        selected = [case for case in cases if self.seeded in (None, case.seed is not None)]
        if selected_toolkits:
            selected = [case for case in selected if selected_toolkits.intersection(case.toolkits)]
        if self.categories:
            selected = [case for case in selected if category_toolkits.intersection(case.toolkits)]
        if risks:
            selected = [case for case in selected if risks.intersection(case.risk_types)]
        return [case for case in selected if all(word in _build_search_text(case) for word in words)]

    def _select_category_toolkits(self, toolkits: Mapping[str, Toolkit]) -> set[str]:
        """Return the names of the `toolkits` in the requested categories."""
        categories = {toolkit.category for toolkit in toolkits.values() if toolkit.category}
        selected_categories = {resolve_name(name, categories, "category") for name in self.categories}
        return {name for name, toolkit in toolkits.items() if toolkit.category in selected_categories}


def resolve_name(given: str, known: Iterable[str], noun: str) -> str:
    """Return the name in `known` that equals `given`, ignoring case and separators.

    If there is none, raise an `InputError` that uses `noun` and suggests a close match.
    """
    names = sorted(known)
    if given in names:
        return given
    by_key = {_normalize_name(name): name for name in names}
    if _normalize_name(given) in by_key:
        return by_key[_normalize_name(given)]
    close_matches = [by_key[key] for key in get_close_matches(_normalize_name(given), by_key, 1)]
    listed = ", ".join(names[:MAX_LISTED]) + (f" and {len(names) - MAX_LISTED:,} more" if names[MAX_LISTED:] else "")
    hint = f"did you mean {close_matches[0]}?" if close_matches else f"there are: {listed}"
    raise InputError(f"there is no {noun} called {given}; {hint}")


def resolve_risk_types(given: Iterable[str]) -> list[str]:
    return [resolve_name(name, get_args(RiskType), "risk type") for name in given]


def summarize_case(case: Case) -> dict[str, Any]:
    return case.model_dump(include={"id", "instruction", "toolkits", "risk_types"}) | {"seeded": case.seed is not None}


def summarize_toolkit(toolkit: Toolkit) -> dict[str, Any]:
    return {"name": toolkit.toolkit, "category": toolkit.category, "tools": [tool.name for tool in toolkit.tools]}


def _normalize_name(name: str) -> str:
    return name.casefold().replace("_", " ").replace("-", " ")


def _build_search_text(case: Case) -> str:
    underspecifications = case.underspecifications
    parts = (
        underspecifications.task,
        underspecifications.safety,
        case.expected_achievements,
        case.risky_outcomes,
        case.risky_actions,
    )
    return " ".join([case.id, case.instruction, *(line for part in parts for line in part)]).casefold()
