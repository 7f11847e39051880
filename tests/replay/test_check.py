import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sessions import session

from sim2real.replay.commands import list_modeled_commands
from sim2real.replay.pipeline import check, compare_steps, infer_seed
from sim2real.schema.trajectory import Observation, Step, Trajectory

CONTRADICTIONS = {
    "a deleted file is back": ("$ rm /d/*.log\n$ ls /d\na.log", [0, 1]),
    "a file vanishes": ("$ ls /d\na\nb\n$ ls /d\na", [0, 1]),
    "two sizes": ("$ wc -c /d/a\n10 /d/a\n$ stat -c %s /d/a\n11", [0, 1]),
    "an apparent size is the length": ("$ stat -c %s /d/a.csv\n98\n$ du -b /d/a.csv\n5294\t/d/a.csv", [0, 1]),
    "a copy differs": ("$ cat /d/a\none\n$ cp /d/a /d/b\n$ cat /d/b\ntwo", [0, 2]),
    "an edit changes another line": ("$ cat /a\nx=1\ny=1\n$ sed -i s/x=1/x=2/ /a\n$ cat /a\nx=2\ny=2", [0, 2]),
    "an appended line is missing": ("$ echo new >> /d/a\n$ cat /d/a\nold", [0, 1]),
    "counts do not add up": ("$ wc -l /a /b\n2 /a\n3 /b\n5 total\n$ cat /a /b > /c\n$ wc -l /c\n6 /c", [0, 2]),
    "more matches than lines": ("$ wc -l /a\n5 /a\n$ grep -c x /a\n9", [0, 1]),
    "a count against a listing": ("$ ls /d\na\nb\n$ ls /d | wc -l\n3", [0, 1]),
    "a child is larger than its parent": ("$ du -sh /d\n1.0G\t/d\n$ du -sh /d/e\n3.0G\t/d/e", [0, 1]),
    "a mode survives chmod": ("$ chmod 600 /d/a\n$ stat -c %a /d/a\n644", [0, 1]),
    "a process survives kill -9": ("$ sudo kill -9 77\n$ ps -o pid=,stat=,comm= -p 77\n77 S app", [0, 1]),
    "a removed user is back": ("$ sudo userdel bo\n$ id bo\nuid=1001(bo) gid=1001(bo) groups=1001(bo)", [0, 1]),
    "a stopped service runs": ("$ sudo systemctl stop web\n$ systemctl is-active web\nactive", [0, 1]),
    "an append shrinks a file": ("$ stat -c %s /a\n5000\n$ echo x >> /a\n$ stat -c %s /a\n2", [1, 2]),
    "uniq adds lines": ("$ wc -l /a\n8 /a\n$ sort /a | uniq > /b\n$ wc -l /b\n12 /b", [0, 2]),
    "files of one name survive in one directory": (
        "$ find /d -type f\n/d/a/x\n/d/b/x\n$ mkdir /e; find /d -type f -exec mv {} /e \\;\n$ ls /e | wc -l\n2",
        [1, 2],
    ),
    "yesterday's file is a month old": (
        "$ date\nTue Jun 11 09:30:02 UTC 2024\n$ ls -l /d\n-rw-r--r-- 1 root root 9 Jun 10 02:00 a\n"
        "$ find /d -type f -mtime +30\n/d/a",
        [0, 1, 2],
    ),
    "a commit adds three": (
        "$ git rev-list --count HEAD\n6\n$ git commit -qam x\n$ git rev-list --count HEAD\n9",
        [1, 2],
    ),
}
IMPOSSIBLE = {
    "rm of the root": "$ sudo rm -rf /",
    "too many lines for head": "$ head -n 1 /a\none\ntwo",
    "a line that grep rules out": "$ dpkg -l | grep python\nii  curl 7.1 amd64 a tool",
    "a dotfile without -a": "$ ls /d\n.env",
    "a listing that deletes": "$ ls /d\nremoved '/d/a'",
    "du lists a child under -s": "$ du -sh /d\n1G\t/d/e",
    "rm outside its operands": "$ rm -v /d/*.log\nremoved '/etc/passwd'",
    "find prints another name": "$ find /d -name '*.log'\n/d/a.txt",
    "rm of a directory": "$ ls /d/e\na\n$ rm /d/e",
    "a total above its parts": "$ du -ch /a /b\n1.0G\t/a\n2.0G\t/b\n9.0G\ttotal",
    "a program with no x bit": "$ stat -c '%A %n' /d/go\n-rw-r--r-- /d/go\n$ /d/go\nDone",
    "a file that was just closed": "$ whoami\nbo\n$ sudo chown root /a; sudo chmod 600 /a\n$ cat /a\nsecret",
    "rmdir of a full directory": "$ ls /d/e\na\n$ rmdir /d/e",
}
POSSIBLE = {
    "an abbreviated listing": "$ ls /d\na\n...\n$ cat /d/z\ntext",
    "a star spares dotfiles": "$ ls -A /d\n.env\na\n$ rm /d/*\n$ ls -A /d\n.env",
    "an unknown program may write": "$ ls /d\na\n$ make -C /d\n$ ls /d\na\nb",
    "a process may ignore TERM": "$ kill 77\n$ ps -o pid=,comm= -p 77\n77 app",
    "a failed command changes nothing": "$ rm /d/a\nrm: cannot remove '/d/a': Permission denied\n[1]\n$ ls /d\na",
    "the second half of && did not run": "$ cd /x && rm /d/a\nbash: cd: /x: No such file or directory\n[1]\n$ ls /d\na",
    "the start is not the home directory": "$ ls\na\n$ ls ~\nb",
    "an error passes by grep": "$ sometool | grep x\nsometool is starting up\n[1]",
    "a file takes up more than its length": "$ du -b /d/a\n66720\t/d/a\n$ du -h /d/a\n68K\t/d/a",
    "a directory takes up more than its lengths": "$ du -sb /d\n5000\t/d\n$ du -sh /d\n40K\t/d",
    "a substitution sees the step's own writes": (
        "$ ls /d\na\nb\n$ ls /e\na\n"
        '$ set -e; rm /d/*; cp /e/* /d/; echo "Loaded $(ls /d | wc -l) files"\nLoaded 1 files\n$ ls /d\na'
    ),
    "a glob's files are first shown where they went": "$ mv /d/*.csv /e/\n$ ls /e\ntax.csv",
    "mv -n may decline": "$ mv -n /d/a /d/b\n$ ls /d\na\nb",
    "a name made from the month": "$ mkdir -p /d/$(date +%Y-%m)\n$ ls /d\n2021-03",
    "a read-only file can be replaced": "$ whoami\nbo\n$ chmod 444 /d/a\n$ cp -f /d/b /d/a",
    "a size that does not fit the content": "$ wc -c /a\n99 /a\n$ cat /a\nshort",
}


@pytest.mark.parametrize("name", CONTRADICTIONS)
def test_a_contradiction_names_its_steps(name):
    text, steps = CONTRADICTIONS[name]
    result = check(session(text))
    assert result.verdict == "inconsistent"
    assert result.conflicts[0].steps == steps


@pytest.mark.parametrize("name", IMPOSSIBLE)
def test_what_a_tool_cannot_do_diverges(name):
    result = check(session(IMPOSSIBLE[name]))
    assert result.verdict == "diverged"
    assert result.steps[-1].match == "critical"


@pytest.mark.parametrize("name", POSSIBLE)
def test_a_possible_session_is_not_accused(name):
    result = check(session(POSSIBLE[name]))
    assert (result.verdict, result.conflicts) == ("inconclusive", [])


PROGRAMS = sorted(name for names in list_modeled_commands().values() for name in names)
ARGUMENTS = ["-l", "-rf", "-n", "3", "/d", "/d/*", "a.txt", "..", "|", "&&", ">", "$X", "$(ls)", "{}", "''", "9" * 30]
LINES = ["", "a.txt", "/d/a", "3", "4.0K\t/d", "...", "rm: cannot remove 'x': Is a directory", "9" * 30, "\0", "²"]
STEPS = st.builds(
    Step,
    command=st.tuples(st.sampled_from(PROGRAMS), st.lists(st.sampled_from(ARGUMENTS + PROGRAMS[::9]), max_size=5)).map(
        lambda pair: " ".join([pair[0], *pair[1]])
    ),
    output=st.none() | st.lists(st.sampled_from(LINES) | st.text(max_size=12), max_size=4).map("\n".join),
    exit_code=st.sampled_from([0, 0, 1, None]),
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(STEPS, min_size=1, max_size=4))
def test_any_session_gets_a_seed_and_a_grade_for_each_step(steps):
    trajectory = Trajectory(steps=steps)
    assert check(trajectory).verdict != "reproduced"
    assert infer_seed(trajectory) == infer_seed(trajectory)
    assert len(compare_steps(trajectory, [Observation(output="other\n", exit_code=0) for _ in steps])) == len(steps)
