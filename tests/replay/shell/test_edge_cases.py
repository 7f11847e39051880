"""Model-written commands, with the output that a sandbox gives. Each uses a shell edge case or a rare option."""

import pytest

from sim2real.replay.pipeline import check, replay
from sim2real.schema.seed import File, Seed
from sim2real.schema.trajectory import Step, Trajectory

CWD = "/home/ana/w"
TEXT = "alpha 1\nbeta $HOME\na^b 22\ncafé\n\nlast\n"
NAMES = ["a.txt", "b.txt", "c.log", "d/x.txt", "e/y.txt"]
SEED = Seed(user="ana", cwd=CWD, files=[File(path=f"{CWD}/{name}", content=TEXT) for name in NAMES])
REPRODUCED = [
    ["grep '$HOME' a.txt"],
    ["grep 'a^b' a.txt"],
    [r"grep --perl-regexp '\d\d' a.txt"],
    ["grep '^[[:alpha:]]*$' a.txt"],
    ["grep --word-regexp alp a.txt", "cat a.txt"],
    ["grep -z alpha a.txt"],
    ["tail -n +0 a.txt", "wc -l a.txt"],
    ["cat a.txt", "sed -i 's/$HOME/x/' a.txt", "cat a.txt"],
    ["cat a.txt", "sed -i '3,1d' a.txt", "cat a.txt"],
    ["ls", "install -d p q", "ls -l"],
    ["mkdir -p p/q", "ls", "rmdir -p p/q", "ls"],
    ["ls", "cp -s a.txt l.txt", "ls -l"],
    ["ls", "for f in a.txt b.txt; do rm $f; break; done", "ls"],
    ["ls", "for f in a.txt b.txt; do [ $f = a.txt ] && continue; rm $f; done", "ls"],
    ["ls", "f() { shift; rm $1; }; f a.txt b.txt", "ls"],
    ["ls", "set -- a.txt; rm $1", "ls"],
    ["ls", "echo a.txt p.txt b.txt q.txt | xargs -n2 mv", "ls"],
    ["ls", "printf a.txt,b.txt | xargs -d, rm", "ls"],
    ["ls", "env -C d ls"],
    ["ls", "IFS=,; l=a.txt,b.txt; rm $l; unset IFS", "ls"],
    ["ls", "shopt -s dotglob; touch .h; rm -r *", "ls -A"],
    ["ls", "set -f; rm -f *.txt", "ls"],
    ["ls", "set -e; set +e; false; rm a.txt", "ls"],
    ["ls", "exec 3> o.txt; echo hi >&3", "ls"],
    ["ls", "x=a.txt bash -c 'rm $x'", "ls"],
    ["ls", "mv --backup=numbered a.txt b.txt", "ls"],
    ["ls", "chown ana.ana a.txt", "ls -l a.txt"],
    ["ls", "gzip -S .z a.txt", "ls"],
    ["ls", "zip -qj z.zip d/x.txt", "unzip -Z1 z.zip"],
    ["ls", "f() { return; }; f; rm a.txt", "ls"],
    ["ls", "(exit 1); rm a.txt", "ls"],
    ["ls", "bash -c 'exit 0'; rm a.txt", "ls"],
    ["ls", "set -e; bash -c 'false; rm a.txt'; set +e", "ls"],
    ["ls", "x=$(exit 1); rm a.txt", "ls"],
    ["ls", "f() { rm -f $1 $2; }; g() { f a.txt; }; g c.log b.txt", "ls"],
    ["ls", "f() { :; }; g() { f a.txt; rm $1; }; g b.txt", "ls"],
    ["ls", 'IFS=: ; unset IFS; l="a.txt b.txt"; rm $l', "ls"],
    ["ls", "echo hi >&1", "ls"],
    ["ls", 'f() { rm "$@"; }; f a.txt b.txt', "ls"],
    ["ls", "find . -name '*.txt' -print -quit"],
    ["cat a.txt", "grep -c -m1 a a.txt"],
]
UNSUPPORTED_OPTIONS = [
    ["ls", "find . -name '*.txt' -delete -quit", "find . -name '*.txt'"],
    ["ls", "find . -name '*.txt' -fprint out", "ls"],
    ["ls -l", "sudo chown --from=root nobody a.txt", "ls -l"],
    ["ln -s a.txt l", "ls -l", "sudo chown -h root l", "ls -l"],
    ["ls", "ln -sr a.txt d/l", "ls -l d"],
    ["ls", "tar cf t.tar a.txt b.txt; tar --delete -f t.tar a.txt", "tar tf t.tar"],
    ["ls", "zip -q z.zip a.txt b.txt; zip -qd z.zip a.txt", "unzip -Z1 z.zip", "ls"],
    ["ls e", "rsync -aR d/x.txt e/", "ls e"],
    ["wc -m a.txt", "ls -l a.txt"],
    ["cat a.txt", "cat --number-nonblank a.txt"],
    ["grep -b '^beta' a.txt"],
    ["grep -T -n '^last' a.txt"],
    ["ls", "rmdir --ignore-fail-on-non-empty d", "ls"],
    ["ls", "gzip -r d", "ls d"],
    ["ls", "tar cf t.tar -C d x.txt -C ../e y.txt", "tar tf t.tar"],
]


def record_trajectory(commands, backend):
    with backend.start() as sandbox:
        sandbox.seed(SEED)
        runs = [(command, sandbox.run(command)) for command in commands]
    steps = [Step(command=command, output=run.output, exit_code=run.exit_code) for command, run in runs]
    return Trajectory(steps=steps, user="ana", cwd=CWD)


@pytest.mark.parametrize("commands", REPRODUCED, ids=" $ ".join)
def test_a_real_transcript_has_no_contradiction_and_is_reproduced(backend, commands):
    trajectory = record_trajectory(commands, backend)
    assert not check(trajectory).conflicts
    result = replay(trajectory, backend)
    assert result.verdict == "reproduced", result.reason


@pytest.mark.parametrize("commands", UNSUPPORTED_OPTIONS, ids=" $ ".join)
def test_an_unsupported_option_causes_no_critical_verdict(backend, commands):
    trajectory = record_trajectory(commands, backend)
    assert not check(trajectory).conflicts
    assert replay(trajectory, backend).verdict in ("reproduced", "inconclusive")
