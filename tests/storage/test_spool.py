import tempfile

import pytest

from sim2real.errors import InputError
from sim2real.storage import spool
from sim2real.storage.spool import Spool


def test_returns_copies_from_an_anonymous_file(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "MAX_MEMORY_BYTES", 100)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    items = [[n] * n for n in range(30)]
    spooled = Spool(items)
    spooled[3].clear()
    assert spooled.append("last") == 30
    assert (list(spooled), spooled[-1], len(spooled)) == ([*items, "last"], "last", 31)
    assert not list(tmp_path.iterdir())


def test_an_unusable_temporary_directory_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "MAX_MEMORY_BYTES", 100)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(InputError, match=r"gone: cannot hold a temporary file.*TMPDIR"):
        Spool(["x" * 200])
