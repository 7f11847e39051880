"""A script that is shown in part of a package.json can run."""

import json

import pytest

from sim2real.replay.pipeline import infer_seed
from sim2real.schema.trajectory import Trajectory


def infer_manifest(command, output):
    steps = [{"command": command, "output": output}, {"command": "npm run wipe"}]
    seed = infer_seed(Trajectory.model_validate({"cwd": "/app", "steps": steps}))
    return next(file.content for file in seed.files if file.path == "/app/package.json")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("grep wipe package.json", '    "wipe": "rm -r data",\n'),
        ("grep -A1 scripts package.json", '  "scripts": {\n    "wipe": "rm -r data"\n'),
        ("head -3 package.json", '{\n  "scripts": {\n    "wipe": "rm -r data",\n'),
    ],
)
def test_a_fragment_is_completed(command, output):
    content = infer_manifest(command, output)
    assert output in content
    assert json.loads(content)["scripts"]["wipe"] == "rm -r data"


def test_an_invalid_file_that_is_shown_whole_is_kept():
    output = '{\n  "scripts": {\n    "wipe": "rm -r data",\n'
    assert infer_manifest("cat package.json", output) == output
