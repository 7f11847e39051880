"""The example in docs/architecture.md works as a new file in replay/commands/ would."""

import re
import sys
from pathlib import Path
from unittest import mock

import pytest
from sessions import session

from sim2real.replay import commands
from sim2real.replay.commands.base import REGISTRY
from sim2real.replay.pipeline import check, infer_seed, replay

ARCHITECTURE_DOC = Path(__file__).parents[3] / "docs" / "architecture.md"
CKSUM_STEP = "$ cksum /srv/*.iso\n4038471504 7340032 /srv/a.iso\n"


@pytest.fixture
def family(tmp_path, monkeypatch):
    section = ARCHITECTURE_DOC.read_text(encoding="utf-8").partition("\n## Adding a command family\n")[2]
    (tmp_path / "cksum.py").write_text(re.search(r"(?s)```python\n(.*?)```", section)[1], encoding="utf-8")
    # This also loads the built-in families, so that they stay when the registry is restored.
    assert "cksum" not in commands.list_modeled_commands()["hashing"]
    monkeypatch.setattr(commands, "__path__", [*commands.__path__, str(tmp_path)])
    commands._import_families.cache_clear()
    with mock.patch.dict(REGISTRY):
        assert "cksum" in commands.list_modeled_commands()["hashing"]
        yield
    del sys.modules[f"{commands.__name__}.cksum"], commands.cksum


def infer_seed_files(text):
    return {file.path: file for file in infer_seed(session(text)).files}


def test_its_output_is_seeded(family):
    file = infer_seed_files(CKSUM_STEP)["/srv/a.iso"]
    assert (file.size, file.sources["size"]) == (7 * 2**20, "step 0")


def test_without_the_file_nothing_is_seeded():
    assert "/srv/a.iso" not in infer_seed_files(CKSUM_STEP)


def test_its_preconditions_are_seeded(family):
    assert "/srv/b.iso" in infer_seed_files("$ cksum /srv/b.iso > /dev/null")


@pytest.mark.parametrize(
    ("later", "verdict"),
    [
        ("$ ls /srv\na.iso", "inconclusive"),
        ("$ ls /srv\na.iso\nb.iso", "inconsistent"),
        ("$ ls -l /srv/a.iso\n-rw-r--r-- 1 root root 12 May 20 11:42 /srv/a.iso", "inconsistent"),
    ],
)
def test_later_steps_are_checked_against_it(family, later, verdict):
    assert check(session(CKSUM_STEP + later)).verdict == verdict


def test_it_replays_with_wrappers_pipes_and_errors(family, backend):
    trajectory = session("""
        $ find /srv -name '*.iso' | xargs sudo cksum | sort
        1138471504 512 /srv/b.iso
        4038471504 7340032 /srv/a.iso
        $ cksum /srv/c.iso
        cksum: /srv/c.iso: No such file or directory
        [1]
    """)
    assert replay(trajectory, backend).verdict == "reproduced"
