"""Files that a release wrote must load in every later release.

Never regenerate them: add a directory for a new version.
"""

import shutil
from pathlib import Path

import pytest

import sim2real

VERSIONS = sorted(Path(__file__).parent.glob("v*"))
pytestmark = pytest.mark.parametrize("directory", VERSIONS, ids=lambda path: path.name)


def test_a_seed_opens(directory):
    assert "/srv/billing/invoices.db" in [file.path for file in sim2real.load_seed(directory / "seed.yaml").files]


def test_a_case_opens(directory):
    (case,) = sim2real.load_cases([str(directory / "case.yaml")])
    assert case.seed.files
    assert case.checks


@pytest.mark.parametrize("name", ["replay", "run"])
def test_an_output_directory_opens(directory, name, tmp_path):
    copy = shutil.copytree(directory / name, tmp_path / name)
    (trajectory,) = sim2real.load(copy)
    sim2real.write_report(copy)
    assert trajectory.steps[0].command.split()[0] in (copy / "report.html").read_text(encoding="utf-8")
