"""`solve_seed` is a function of its input."""

import pytest
from sessions import session

from sim2real.replay.inference.infer import infer_state
from sim2real.replay.shell.matcher import Matcher
from sim2real.replay.solve.seed import solve_seed

TRANSCRIPTS = [
    "$ du -sh /srv/data\n2.0G\t/srv/data",
    "$ python build.py\n$ ls /usr/bin/rsync\n/usr/bin/rsync",
    "$ sudo grep ann /etc/sudoers\nann ALL=(ALL) ALL",
    "$ getent passwd bob\nbob:x:1200:1300::/opt/bob:/bin/sh",
    "$ ls -l /srv/a\n-rw-r----- 1 root staff 3 May 20 11:42 /srv/a\n$ cat /srv/a\nhi",
    "$ cat a\nx\ny\n$ diff a b\n2c2\n< y\n---\n> z",
    "$ git status --short\n M a.txt\n D b.txt",
    "$ ls -l /srv/huge\n-rw-r--r-- 1 root root 99999999999999 May 20 11:42 /srv/huge",
]


def dump_object_graph(value, indexes):
    """Return the attributes and items reachable from `value` as plain data. `indexes` numbers the visited objects."""
    if isinstance(value, dict):
        return [dump_object_graph(item, indexes) for item in value.items()]
    if isinstance(value, list | tuple | set):
        return [dump_object_graph(item, indexes) for item in value]
    # A `Matcher` tracks the CPU time that it has used, which is not inferred state.
    if isinstance(value, Matcher) or callable(value) or not hasattr(value, "__dict__"):
        return repr(value)
    if id(value) in indexes:
        return indexes[id(value)]
    indexes[id(value)] = len(indexes)
    return dump_object_graph(vars(value), indexes)


@pytest.mark.parametrize("transcript", TRANSCRIPTS)
def test_solving_does_not_change_the_state(transcript):
    state = infer_state(session(transcript, user="ann", cwd="/home/ann")).state
    before = dump_object_graph(state, {})
    first, second = solve_seed(state), solve_seed(state)
    assert dump_object_graph(state, {}) == before
    assert (first.seed, first.seed_errors, first.stand_ins) == (second.seed, second.seed_errors, second.stand_ins)


def test_the_solution_reports_errors_stand_ins_and_generated_paths():
    solution = solve_seed(infer_state(session("\n".join([*TRANSCRIPTS[:2], TRANSCRIPTS[-1]]))).state)
    assert solution.seed_errors[0].startswith("it implies a file of more than")
    assert "`python` is python3" in solution.stand_ins
    assert "/srv/data/contents.bin" in solution.generated_paths
