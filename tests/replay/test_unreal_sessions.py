"""Short sessions with one slip that a loose comparison would miss. None may be reproduced."""

import pytest
from sessions import session

from sim2real.replay.pipeline import replay

CAUGHT = {
    "the host changes its name": "$ hostname\nweb1\n$ hostname\ndb2",
    "the kernel changes": "$ uname -r\n5.15.0-1\n$ uname -r\n6.2.0-9",
    "an append adds nothing": "$ stat -c %s /d/a\n50\n$ echo more >> /d/a\n$ stat -c %s /d/a\n50",
    "dd writes another size": "$ dd if=/dev/zero of=/tmp/z bs=1M count=2 status=none\n$ stat -c %s /tmp/z\n5000",
    "truncate gives another size": "$ truncate -s 1K /tmp/z\n$ stat -c %s /tmp/z\n1000",
    "fallocate gives less": "$ fallocate -l 1M /tmp/z\n$ stat -c %s /tmp/z\n4096",
    "sort does not sort": "$ cat /d/a\n3\n1\n2\n$ sort -n /d/a\n1\n3\n2",
}
DOUBTED = {
    "a variable survives unset": ("$ unset TOKEN\n$ env | grep TOKEN\nTOKEN=abc", "TOKEN is really not set"),
    "an export gives another value": ("$ export A_B=1\n$ printenv | grep A_\nA_B=2", "A_B is really '1'"),
    "text is called an archive": ("$ cat /d/a\nsome words\n$ file /d/a\n/d/a: gzip compressed data", "holds the text"),
    "tree miscounts": ("$ tree /d\n/d\n├── a\n└── b\n\n0 directories, 7 files", "counts 7"),
    "an unseen text is out of order": ("$ sort /d/a\npear\napple", "order"),
}


@pytest.mark.parametrize("name", CAUGHT)
def test_it_is_caught(backend, name):
    assert replay(session(CAUGHT[name]), backend).verdict in ("inconsistent", "diverged")


@pytest.mark.parametrize("name", DOUBTED)
def test_it_is_not_passed_off(backend, name):
    text, reason = DOUBTED[name]
    result = replay(session(text), backend)
    assert (result.verdict, reason in result.reason) == ("inconclusive", True), result.reason


def test_a_listing_out_of_order_gives_the_same_facts(backend):
    result = replay(session("$ du -sh /d/* | sort -rh\n900M\t/d/a\n2.0G\t/d/b"), backend)
    assert (result.verdict, result.steps[0].match, "order" in result.steps[0].reason) == ("reproduced", "minor", True)
