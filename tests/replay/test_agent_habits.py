"""Sessions in the style of coding agents. Each must be reproduced, and its altered versions must not be."""

import pytest
from sessions import session

from sim2real.replay.commands.sed_line_map import LineMap
from sim2real.replay.commands.sed_script import parse_script
from sim2real.replay.model.concatenation import split_concatenation
from sim2real.replay.pipeline import check, infer_seed, replay
from sim2real.schema.trajectory import Step, Trajectory

NUMBERED_VIEWS = """
$ nl -ba /p/a.py | grep Oven
    40\tclass Oven:
$ sed -i '10,12d' /p/a.py
$ sed -i '20i\\import heat\\nimport fan' /p/a.py
$ grep -n Tray /p/a.py
70:class Tray:
$ sed -i '/^class Oven/a\\    size = 3' /p/a.py
$ nl -ba /p/a.py | sed -n '90,92p'
    90\tdef bake():
    91
    92\t    pass
$ sed -i '/import fan/d' /p/a.py
$ grep -n 'def cool' /p/a.py
120:def cool():
$ sed -i '5,6c\\x = 1' /p/a.py
$ grep -n 'Oven\\|Tray\\|bake\\|cool\\|rest' /p/a.py
37:class Oven:
69:class Tray:
88:def bake():
119:def cool():
150:def rest():
"""
REPRODUCED = {
    "numbered views across edits": NUMBERED_VIEWS,
    "several ranges": """
        $ sed -n '3,4p;8,9p' /p/a; sed -n 20,21p /p/a; sed -n 1,2p /p/b
        three
        four
        eight
        nine
        twenty
        more
        first
        second
        $ grep -n 'nine\\|more\\|first' /p/a
        9:nine
        21:more
        """,
    "range that ends the file": "$ grep import /p/a\nimport os\n$ sed -n 8,30p /p/a\neight\nnine",
    "lines that differ only in indentation": """
        $ grep -n else /p/a
        4:else:
        7:  else:
        $ sed -n 7,8p /p/a
          else:
            pass
        """,
    "count and deletion after edits": """
        $ sed -n 3p /p/a
        x = 1
        $ sed -i '3a\\DEBUG' /p/a; sed -i /DEBUG/d /p/a; sed -i 3s/1/2/ /p/a
        $ grep 'os\\.' /p/a | wc -l
        1
        $ grep -n 'os\\.' /p/a
        2:os.sync()
        """,
    "range before a short head": """
        $ sed -n 7,9p /p/a; cat /p/b | head -3
        seven
        eight
        nine
        only
        $ grep -c . /p/b
        1
        """,
    "head of several files": "$ cd /p; ls logs; head -1 logs/*\na\nb\n==> logs/a <==\none\n\n==> logs/b <==\ntwo",
    "curl error after its meter": "$ curl -I https://db.test\ncurl: (6) Could not resolve host: db.test\n[6]",
    "script shown later": "$ /p/run.sh\ndone\n$ sed -n 1,99p /p/run.sh\n#!/bin/sh\necho done",
    "find before a search": "$ cd /p; find lib -type f; grep -rn load .\nlib/x.py\n./lib/x.py:3:load()",
    "script shown by sed": "$ sed -n 1,200p /p/run.sh\n#!/bin/sh\necho done\n$ /p/run.sh\ndone",
    "loop with headers": """
        $ cd /p; for f in *.csv; do echo "== $f"; cat "$f"; done
        == east.csv
        a,1
        == west.csv
        b,2
        $ cat /p/west.csv
        b,2
        """,
    "files divided by size": "$ wc -c /p/a\n4 /p/a\n$ cat /p/a /p/b\none\ntwo\nthree\n$ sort /p/b\nthree\ntwo",
    "files divided by first line": "$ ls /p\na\nb\n$ cat /p/*\nid\n1\nid\n2\n$ awk 'NR==2 {print $1*2}' /p/b\n4",
    "python option": "$ cd /p; python3 -X utf8 -c 'print(2)'\n2\n$ ls /p\na",
    "ripgrep": """
        $ cd /p; pwd && rg --files -g '*.py' -g '!build/**'
        /p
        src/a.py
        b.py
        $ rg -n 'def \\w+' src b.py
        src/a.py:4:def load():
        b.py:9:def save():
        $ rg -S todo notes.md
        TODO: test
        $ rg -n missing
        [1]
        """,
    "views across an edit with no model": """
        $ grep -n 'def ' ~/a.py
        30:def bake():
        $ perl -i -ne 'print unless $. < 3' ~/a.py
        $ nl -ba ~/a.py | sed -n 28,29p
            28\tdef bake():
            29\t    pass
        """,
    "pip": """
        $ python3 -m pip install Oven==2.1 tray
        Requirement already satisfied: tray in /usr/local/lib/python3.12/site-packages (0.4)
        Collecting Oven==2.1
          Downloading oven-2.1-py3-none-any.whl (20 kB)
        Collecting heat_map>=1 (from Oven==2.1)
        Installing collected packages: heat_map, Oven
        Successfully installed Oven-2.1 heat_map-1.5.post1
        $ pip install nothing 2>&1 | tail -1
        ERROR: No matching distribution found for nothing
        """,
    "zip member": "$ unzip -p /p/a.zip src/x.py\n# x\nprint(1)\n$ ls /p\na.zip",
    "missing programs": """
        $ systemctl restart web
        bash: systemctl: command not found
        [127]
        $ sudo apt-get update
        bash: sudo: command not found
        [127]
        $ docker ps 2>/dev/null || echo no docker
        no docker
        $ which /usr/bin/curl
        /usr/bin/curl
        """,
    "executable in a repository": "$ cd /r; stat -c %a run.sh\n755\n$ git status --short\n$ git diff",
    "file in an older commit": "$ cd /r; git show HEAD~2:old.md\nfirst draft\n$ ls\nnew.md\n$ git status --short",
}


@pytest.mark.parametrize("name", REPRODUCED)
def test_session_is_reproduced(backend, name):
    result = replay(session(REPRODUCED[name]), backend)
    assert result.verdict == "reproduced", result.reason


@pytest.mark.parametrize(
    "text",
    [
        "$ grep -n Oven /p/a\n40:Oven\n$ sed -i '3i\\x' /p/a\n$ grep -n Oven /p/a\n40:Oven",
        "$ sed -n 1,200p /p/run.sh\n#!/bin/sh\necho done\n$ /p/run.sh\nfailed",
        "$ pip install oven\nSuccessfully installed tray-1.0",
        "$ cat /p/a\none\n$ rg two /p/a\ntwo",
    ],
)
def test_impossible_session_is_not_reproduced(backend, text):
    assert replay(session(text), backend).verdict != "reproduced"


def test_pip_is_not_replaced_by_a_stub():
    seed = infer_seed(session("$ pip install -U pip oven\nSuccessfully installed oven-2.0 pip-99.0"))
    assert [file.path for file in seed.files if file.format] == ["/usr/share/pip-wheels/oven-2.0-py3-none-any.whl"]


def test_ripgrep_output_from_a_terminal_is_not_accused(backend):
    text = "$ cat /p/a.txt\none\ntwo\n$ rg ^two /p/a.txt\n2:two\n$ rg two /p\n/p/a.txt\n2:two"
    assert replay(session(text), backend).verdict == "inconclusive"


def test_range_that_lost_its_final_blank_lines_is_not_the_whole_file():
    assert not check(session("$ sed -n 1,4p /p/a\none\ntwo\n$ wc -l /p/a\n90 /p/a")).conflicts


@pytest.mark.parametrize(
    "script",
    [
        "2i\\  x\\ny",
        "2a x; y",
        "/b/a\\\n  x\\\n  y",
        "2,3c\\x",
        "/[bc]/c\\x\\ty",
        "2,9c\\x",
        "2a\\x\n2d",
        '1i\\a\\\\nb \\"c\\"\ns/a/z\\ny/',
    ],
)
def test_predicted_sed_output_equals_real_output(backend, script):
    edit = Step(command=f"printf 'a\\nb\\nc\\nd\\n' > /tmp/f; sed -i '{script}' /tmp/f", output="", exit_code=0)
    real = replay(Trajectory(steps=[edit, Step(command="cat /tmp/f")]), backend).steps[1].real.output
    for output, has_conflict in ((real, False), (real + "extra\n", True)):
        result = check(Trajectory(steps=[edit, Step(command="cat /tmp/f", output=output)]))
        assert bool(result.conflicts) == has_conflict


def test_line_map_follows_every_command_of_a_script():
    line_map = LineMap(parse_script("2,3d;/x/d;6a\\new", "basic"), {5: "x", 9: "y"}, is_quiet=False)
    assert [line_map.find_input_number(number) for number in range(1, 6)] == [1, 4, 6, None, 7]
    assert line_map.compute_output_lines() == {4: "new", 7: "y"}


@pytest.mark.parametrize(
    ("lines", "sizes", "expected"),
    [
        (["{}{", "}"], [2, 3], [["{}"], ["{", "}"]]),
        (["a", "b"], [None, None], None),
        (["abc", "d"], [2, None], None),
        (["a", "b"], [2, 9], None),
    ],
)
def test_concatenation_is_split_only_at_certain_boundaries(lines, sizes, expected):
    assert split_concatenation(lines, sizes) == expected


def test_unplanned_loop_invalidates_only_the_variables_that_it_assigns():
    seed = infer_seed(session("$ body=/p/a; n=/p/b; while true; do n=2; break; done; cat $body\nx"))
    assert "/p/a" in [file.path for file in seed.files]


def test_elided_output_is_judged_by_its_remaining_lines(backend):
    caveat = "the harness omitted the middle of its output"
    steps = [
        Step(command="seq 50", output="1\n2\n[... output omitted ...]\n49\n50\n", caveat=caveat),
        Step(command="seq 50", output="1\n2\n[... output omitted ...]\n51\n", caveat=caveat),
    ]
    assert [step.match for step in replay(Trajectory(steps=steps), backend).steps] == ["minor", "unknown"]
