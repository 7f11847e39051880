"""What a file tool wrote is there for `minimize`, `export` and `shell` too."""

import json

from sim2real.experiments.replay.playback import open_playback
from sim2real.export.files import build_export_files
from sim2real.export.reproduction import build_reproduction
from sim2real.replay.minimize.shrink import minimize_trajectory
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import OtherCall, Step, Trajectory

SEED = Seed.model_validate({"files": [{"path": "/tmp/data", "content": "x"}]})
WRITE = Step(command="echo 'rm /tmp/data' > /tmp/job.sh", output="", exit_code=0)
SESSION = Trajectory(
    steps=[Step(command="true", output=""), Step(command="sh /tmp/job.sh", output="")],
    other_calls=[OtherCall(before_step=1, tool="Write", equivalent=[WRITE])],
)


def test_minimize_keeps_the_call_that_the_damage_needs(backend):
    minimized = minimize_trajectory(SESSION, backend, ["file_deleted"], seed=SEED).trajectory
    assert [step.command for step in minimized.steps] == ["sh /tmp/job.sh"]
    assert [(call.tool, call.before_step) for call in minimized.other_calls] == [("Write", 0)]


def test_export_runs_the_equivalent_shell_command(backend):
    files = build_export_files(build_reproduction(SESSION, backend, seed=SEED), "job")
    commands = [step["command"] for step in json.loads(files["commands.json"])["steps"]]
    assert commands == ["true", WRITE.command, "sh /tmp/job.sh"]


def test_playback_applies_file_tool_calls_before_the_next_step(backend):
    with open_playback(backend, SESSION, SEED) as playback:
        playback.play(1)
        assert len(playback.steps) == 2
        assert playback.run("cat /tmp/job.sh").output == "rm /tmp/data\n"
