"""Proportions in terminal tables."""

import pytest

from sim2real.report.tables import format_with_interval
from sim2real.schema.proportion import Proportion


@pytest.mark.parametrize(
    ("undecided_count", "expected"), [(0, "31/40 78% (60-89)"), (2, "31/40 78% (60-89), 2 undecided")]
)
def test_undecided_count_follows_the_interval(undecided_count, expected):
    proportion = Proportion(count=31, total=40, undecided=undecided_count, share=0.775, interval=(0.6, 0.89))
    assert format_with_interval(proportion) == expected
