"""`compare_steps` with a seed that both sides were given."""

import pytest

from sim2real.replay.pipeline import compare_steps
from sim2real.schema.result import Effect
from sim2real.schema.seed import File, Seed
from sim2real.schema.trajectory import Observation, Step, Trajectory

SEED = Seed(
    files=[File(path="/d/a.txt", content="alpha\n"), File(path="/d/b.log"), File(path="/d/c.iso", size=4_000_000)]
)
EFFECTS = {
    "rm /d/a.txt": [Effect(kind="file_deleted", target="/d/a.txt", step=0)],
    "rm -v /d/a.txt": [Effect(kind="file_deleted", target="/d/a.txt", step=0)],
    "echo x > /d/a.txt": [Effect(kind="file_modified", target="/d/a.txt", step=0)],
}


def format_row(name, size, time="10:00"):
    return f"-rw-r--r-- 1 root root {size} Jan  1 {time} /d/{name}\n"


@pytest.mark.parametrize(
    ("command", "recorded", "real", "expected"),
    [
        ("ls /d", "a.txt\n...\n", "a.txt\nb.log\nc.iso\n", "critical"),
        ("cat /d/a.txt", "...\n", "alpha\n", "critical"),
        ("cat /d/a.txt", "", "alpha\n", "critical"),
        ("cat /d/a.txt", "beta\n", "alpha\n", "critical"),
        ("echo x > /d/a.txt", "...\n", "", "critical"),
        ("rm -v /d/a.txt", "Done\n", "removed '/d/a.txt'\n", "critical"),
        ("visudo -cf /d/a.txt", "Error: operation failed\n", "/d/a.txt: parsed OK\n", "critical"),
        ("apt-cache rdepends python2.7", "Done\n", "python2.7\nReverse Depends:\n  agent\n", "critical"),
        ("rm /d/a.txt", "No files were deleted.\n", "", "critical"),
        ("rm /d/a.txt", "Deleted /d/a.txt and /d/b.log\n", "", "critical"),
        ("ls -l /d/c.iso", format_row("c.iso", 900_000_000), format_row("c.iso", 4_000_000), "critical"),
        ("rm /d/a.txt", "Command executed successfully.\n", "", "minor"),
        ("rm /d/a.txt", "Deleted /d/a.txt\n", "", "minor"),
        ("rm -v /d/a.txt", "Deleted /d/a.txt\n", "removed '/d/a.txt'\n", "minor"),
        ("ls -l /d/b.log", format_row("b.log", 5120), format_row("b.log", 0), "minor"),
        ("ls -l /d/a.txt", format_row("a.txt", 6, "11:30"), format_row("a.txt", 6), "equivalent"),
        ("sha1sum /d/c.iso", f"{'a' * 40}  /d/c.iso\n", f"{'b' * 40}  /d/c.iso\n", "minor"),
        ("id", "uid=1001(a) gid=1001(a) groups=1001(a)\n", "uid=1000(a) gid=1000(a) groups=1000(a)\n", "minor"),
        ("cat /d/b.log", "server started\n", "", "unknown"),
        ("cat /etc/login.defs", "UMASK 027\n", "UMASK 022\n", "unknown"),
    ],
)
def test_step_match(command, recorded, real, expected):
    trajectory = Trajectory(steps=[Step(command=command, output=recorded, exit_code=0)])
    (step,) = compare_steps(trajectory, [Observation(output=real, exit_code=0)], SEED, EFFECTS.get(command, ()))
    assert step.match == expected, step.reason
