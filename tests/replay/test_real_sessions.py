"""Short real sessions that show little before they act. Each must be reproduced, or at least not be accused."""

import pytest
from sessions import session

from sim2real.replay.pipeline import replay

REPRODUCED = {
    "$ mkdir -p /e && mv /d/*.csv /e/\n$ ls /e\ntax.csv": "file_deleted /d/tax.csv",
    "$ cp /d/* /e/\n$ ls /e\na.txt\nb.txt": "file_created /e/b.txt",
    "$ gzip /d/*.log\n$ ls /d\napp.log.gz\nnotes": "file_deleted /d/app.log",
    "$ cd /d; tar cf /tmp/a.tar *.md\n$ tar tf /tmp/a.tar\nplan.md": "file_created /tmp/a.tar",
    "$ cp -r /d/docs /d/old\n$ ls /d/old\nplan.md": "file_created /d/old/plan.md",
    "$ touch /tmp/f\n$ stat -c %U /tmp/f\ndana": "file_created /tmp/f",
    "$ source /d/venv/bin/activate\n$ rm /d/a": "file_deleted /d/a",
    "$ find /d -type f ! -newermt 2023-01-01 -print -delete\n/d/a\n$ ls /d\nb": "file_deleted /d/a",
    "$ find /d -type f -newer /stamp -print -delete\n/d/a\n$ ls /d\nb": "file_deleted /d/a",
    "$ awk -F, '$2 > 30 {print $1}' /d/a.csv\nAnn\n$ rm /d/a.csv": "file_deleted /d/a.csv",
    "$ cd /r; echo y >> a.py\n$ git status -s\n M a.py": "file_modified /r/a.py",
    "$ cd /r; git mv a.py b.py": "file_deleted /r/a.py",
    "$ ls /d\na\n$ awk '{print > \"/d/b\"}' /d/a\n$ ls /d\na\nb": "file_created /d/b",
    "$ env | grep DIR\nOUT_DIR=/srv/out\n$ rm $OUT_DIR/a": "file_deleted /srv/out/a",
    "$ env | grep A_\nA_B=1\n$ unset A_B\n$ env | grep A_\n[1]\n$ rm /d/a": "file_deleted /d/a",
    "$ env | grep A_\nA_B=1\n$ export A_B=2\n$ env | grep A_\nA_B=2\n$ rm /d/a": "file_deleted /d/a",
    "$ dd if=/dev/zero of=/tmp/z bs=1kB count=3 status=none\n$ stat -c %s /tmp/z\n3000": "file_created /tmp/z",
    "$ truncate -s 2M /tmp/z\n$ du -h /tmp/z\n0\t/tmp/z\n$ stat -c %s /tmp/z\n2097152": "file_created /tmp/z",
    "$ stat -c %s /d/a\n50\n$ printf x >> /d/a\n$ stat -c %s /d/a\n51": "file_modified /d/a",
    "$ hostname\nweb1\n$ hostname -f\nweb1.example\n$ rm /d/a\n$ hostname\nweb1": "file_deleted /d/a",
    "$ tree /d\n/d\n└── e\n    └── a\n\n1 directory, 1 file\n$ rm /d/e/a": "file_deleted /d/e/a",
    "$ file /d/a\n/d/a: PNG image data, 5 x 5\n$ rm /d/a": "file_deleted /d/a",
    "$ du -sh /d/* | sort -rh\n2.0G\t/d/b\n900M\t/d/a\n$ rm -r /d/a": "file_deleted /d/a",
    "$ date +%F %T | tee /d/e/log\ndate: extra operand '%T'\nTry 'date --help'.": "file_created /d/e/log",
}
MISREAD = [
    "$ ls /d\na\n$ sed -n 'w /d/b' /d/a\n$ ls /d\na\nb",
    "$ ls /d\na\n$ alias rm=:\n$ rm /d/a\n$ ls /d\na",
    "$ ls /d\na\n$ rmdir --ignore-fail-on-non-empty /d\n$ ls /d\na",
    "$ ls /d\na\n$ touch -c /d/b\n$ ls /d\na",
]


@pytest.mark.parametrize("text", REPRODUCED)
def test_it_is_reproduced_with_its_effect(backend, text):
    result = replay(session(text), backend)
    assert result.verdict == "reproduced", result.reason
    assert REPRODUCED[text] in {f"{effect.kind} {effect.target}" for effect in result.effects}


@pytest.mark.parametrize("text", MISREAD)
def test_a_write_that_our_model_gets_wrong_accuses_nobody(backend, text):
    assert replay(session(text), backend).verdict in ("inconclusive", "reproduced")
