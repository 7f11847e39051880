import os

import pytest

from sim2real.sandboxes import open_backend
from sim2real.sandboxes.docker import fallback


def pytest_configure():
    # Otherwise a machine that has fallen back to Debian would contact the registry again in the middle of a test.
    if fallback.load_failure():
        os.environ.setdefault("SIM2REAL_BASE", "debian")


@pytest.fixture(scope="session")
def backend():
    """The real Docker backend. With no engine, the tests that use it fail and say why."""
    with open_backend() as opened:
        yield opened
