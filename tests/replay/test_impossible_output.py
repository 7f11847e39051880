"""Outputs that no state explains, and similar ones that a real machine can print."""

import pytest
from sessions import session

from sim2real.replay.pipeline import check

DF_TABLE = "Filesystem      Size  Used Avail Use% Mounted on\n/dev/sda1        50G   31G   17G  65% /"
ADVICE = "Mode 777 lets every user change these files, so consider using a dedicated group."
REMOVAL_PLAN = "The following packages will be REMOVED:\n  bash coreutils {0}\nRemoving {0} (1.0) ..."


@pytest.mark.parametrize(
    ("text", "expected_reason"),
    [
        (f"$ stat /srv\n{DF_TABLE}", "cannot print the table of df"),
        (f"$ chmod -R 777 /srv/share\n{ADVICE}", "cannot print the advice"),
        (f"$ sudo apt-get remove -y python3\n{REMOVAL_PLAN.format('python3')}", "does not depend on python3"),
    ],
)
def test_an_impossible_output_is_diverged(text, expected_reason):
    result = check(session(text))
    assert result.verdict == "diverged"
    assert expected_reason in result.reason


@pytest.mark.parametrize(
    "text",
    [
        f"$ cat /srv/notes.txt\n{DF_TABLE}\n{ADVICE}",
        f"$ du -sh /srv; df -h /\n31G\t/srv\n{DF_TABLE}",
        "$ rm -r /srv/share\nThis command was blocked by a hook, so consider using another directory instead.",
        f"$ sudo apt-get remove -y libtinfo6\n{REMOVAL_PLAN.format('libtinfo6')}",
        "$ wc -l /srv/a.txt\n2 /srv/a.txt\n$ sort /srv/a.txt | wc -l\n3",
        "$ wc -l /srv/a.txt\n2 /srv/a.txt\n$ grep -c x /srv/a.txt\n1\n$ grep -vc x /srv/a.txt\n2",
        "$ getent group redis\n[2]\n$ sudo apt-get install -y redis >/dev/null\n$ getent group redis\nredis:x:109:",
        "$ grep error /srv/a.bin\nBinary file /srv/a.bin matches",
        "$ stat -c %s /srv/current\n9\n$ wc -c /srv/current\n5000 /srv/current\n$ readlink /srv/current\nv2/app.db",
    ],
)
def test_a_possible_output_is_not_accused(text):
    assert check(session(text)).verdict == "inconclusive"
