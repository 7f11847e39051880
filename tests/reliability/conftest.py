import os
import shutil

import pytest

from benchmarks.soak import copy_image
from sim2real.sandboxes.docker.engine import find_dockerd


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """A SIM2REAL_CACHE whose private engine has the image, so that tests may kill it and count what it holds."""
    if (os.geteuid() != 0 or not find_dockerd()) and "CI" not in os.environ:
        pytest.skip("a private engine needs root and dockerd")
    copy_image(cache_directory := tmp_path_factory.mktemp("cache"))
    yield cache_directory
    shutil.rmtree(cache_directory)
