"""Execution on the workers of a Dask cluster. `parallel_map` schedules the jobs, which make remote calls."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec

from sim2real.errors import InputError
lazy from sim2real.execution.cluster.client import Cluster
lazy from sim2real.sandboxes.base import Progress


@contextmanager
def open_cluster(address: str, progress: Progress | None = None) -> Iterator[Cluster]:
    """Connect to the scheduler at `address`. On exit, the workers close the resources of this run."""
    if not find_spec("distributed"):
        raise InputError('--cluster needs Dask: run `pip install ".[cluster]"` in the sim2real directory')
    with closing(Cluster(address, progress or (lambda _: None))) as cluster:
        yield cluster
