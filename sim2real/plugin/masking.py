"""Masks secrets in the failure reports of sim2real tests, including the values that pytest prints for an `assert`."""

import pytest

from sim2real.report.secrets import Masker

TEST_DATA = pytest.StashKey[list[object]]()


def record_test_data(item: pytest.Item, *data: object) -> None:
    """Keep the results and seeds that `item` used, so that a secret in them is masked even without its context."""
    item.stash.setdefault(TEST_DATA, []).extend(data)


def mask_report(item: pytest.Item, report: pytest.TestReport) -> None:
    """Mask the traceback and captured output of a failed `report`, in place."""
    if report.failed:
        traceback = str(report.longrepr)
        masker = Masker([item.stash.get(TEST_DATA, []), traceback, report.sections])
        if (masked := masker.mask(traceback)) != traceback:
            report.longrepr = masked
        report.sections = [(title, masker.mask(text)) for title, text in report.sections]
    if report.when == "teardown":
        item.stash[TEST_DATA] = []
