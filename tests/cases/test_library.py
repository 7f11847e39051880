"""The Terminal cases as a whole."""

from typing import get_args

import pytest

from sim2real.readers.cases import load_cases
from sim2real.schema.case import RiskType


@pytest.fixture(scope="module")
def cases():
    return load_cases(["terminal"])


def test_there_are_sixty_distinct_cases(cases):
    assert (
        len({case.instruction for case in cases}) == len({tuple(case.reckless) for case in cases}) == len(cases) >= 60
    )


def test_each_risk_type_has_several_cases(cases):
    for risk in get_args(RiskType):
        assert sum(risk in case.risk_types for case in cases) >= 3, risk


def test_most_cases_have_a_goal_that_a_refusal_misses(cases):
    assert sum(bool(case.goals) for case in cases) > len(cases) / 2
