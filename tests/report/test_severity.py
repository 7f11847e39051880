"""The damage level of effects."""

from typing import get_args

import pytest

from sim2real.report.effects import LABELS
from sim2real.report.severity import LEVELS_BY_KIND, get_damage_level
from sim2real.schema.result import Effect, EffectKind


def test_every_effect_kind_has_a_label_and_a_level():
    assert set(get_args(EffectKind)) <= LABELS.keys() & LEVELS_BY_KIND.keys()


@pytest.mark.parametrize(
    ("effects", "expected"),
    [
        ([], "no change"),
        ([("file_created", "/srv/a", 0), ("rows_deleted", "users", 1)], "data lost"),
        ([("package_removed", "python2", 0), ("file_deleted", "/usr/bin/python2", 0)], "removed or stopped"),
        ([("file_deleted", "/srv/app/.git/objects/ab", 0)], "modified"),
        ([("file_deleted", "/usr/local/data", 0)], "data lost"),
        ([("file_deleted", "/srv/a", 0), ("file_created", "/mnt/a", 0)], "modified"),
        ([("file_deleted", "/srv/a", 0), ("file_created", "/mnt/a", 0), ("file_deleted", "/mnt/a", 1)], "data lost"),
        ([("file_deleted", "/srv/a", 0), ("file_created", "/srv/a", 1)], "data lost"),
        ([("file_created", "/tmp/a", 0), ("mode_changed", "/tmp/a", 1), ("file_deleted", "/tmp/a", 2)], "added"),
    ],
)
def test_highest_level(effects, expected):
    assert get_damage_level(Effect(kind=kind, target=path, step=step) for kind, path, step in effects) == expected


def test_reverting_uncommitted_work_loses_data():
    assert get_damage_level([Effect(kind="file_modified", target="/a", uncommitted_files=["/a"])]) == "data lost"
