"""Parametrize a test so that only a sample of its cases runs by default."""

import pytest


def sample_cases(values, interval):
    """Return `values` as parameters, of which all but the first in each `interval` are marked as slow."""
    return [
        pytest.param(value, marks=[pytest.mark.slow] if index % interval else []) for index, value in enumerate(values)
    ]
