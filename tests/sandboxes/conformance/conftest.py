from contextlib import nullcontext
from functools import partial

import pytest

from sim2real.sandboxes import list_backend_names, open_backend

# EC2 is tested through moto, on QEMU guests.
BACKENDS = [pytest.param("qemu", marks=pytest.mark.vm) if name == "ec2" else name for name in list_backend_names()]


@pytest.fixture(scope="session", params=BACKENDS)
def opener(request):
    """Return a function that opens the parametrised backend, with optional `limits`."""
    if request.param != "qemu":
        return partial(open_backend, request.param)
    from vm_guest import SnapshotBackend

    guests, clones = map(request.getfixturevalue, ["guests", "clones"])
    return lambda limits=None: SnapshotBackend(guests, limits) if limits else nullcontext(clones)


@pytest.fixture(scope="session")
def backend(opener):
    with opener() as opened_backend:
        yield opened_backend
