"""Which commands a step runs, and on what."""

import pytest
from sessions import session

from sim2real.replay.pipeline import check, claimed_effects, infer_seed

LISTING = "$ ls /d\na.txt\nb.txt\n"


@pytest.mark.parametrize(
    "test",
    ["grep -q x {}", "egrep -q x {}", "/bin/grep -q x {}", "sudo grep -q x {}", "[ -s {} ]", "bash -c 'test -s $0' {}"],
)
def test_a_file_may_survive_a_test_that_find_runs(test):
    trajectory = session(f"{LISTING}$ find /d -name '*.txt' -exec {test} \\; -delete\n$ ls /d\nb.txt")
    assert not check(trajectory).conflicts


def test_no_file_survives_a_command_that_is_no_test():
    trajectory = session(f"{LISTING}$ find /d -name '*.txt' -exec chmod 600 {{}} \\; -delete\n$ ls /d\nb.txt")
    assert check(trajectory).verdict == "inconsistent"


@pytest.mark.parametrize("test", ["grep -q x $f", "egrep -q x $f", "cmp -s $f /etc/x", "head -1 $f | grep -q x"])
def test_a_file_may_survive_a_test_in_a_loop(test):
    trajectory = session(f"{LISTING}$ for f in $(find /d -name '*.txt'); do {test} && rm $f; done\n$ ls /d\nb.txt")
    assert not check(trajectory).conflicts


@pytest.mark.parametrize(("command", "kind"), [("rm", "file_deleted"), ("chown root", "owner_changed")])
def test_xargs_passes_each_known_line_to_an_itemwise_command(command, kind):
    trajectory = session(f"$ cat /list\n/d/a\n/d/b\n$ cat /list | xargs -I{{}} {command} {{}}")
    assert [(effect.kind, effect.target) for effect in claimed_effects(trajectory)] == [(kind, "/d/a"), (kind, "/d/b")]


@pytest.mark.parametrize(
    "command",
    [
        "exit; rm /d/a",
        "f() { exit; }; f; rm /d/a",
        "f() { return; rm /d/a; }; f",
        "(exit; rm /d/a)",
        "(exit 1) && rm /d/a",
        "eval exit; rm /d/a",
        "set -euo pipefail; false; rm /d/a",
        "bash -ec 'false; rm /d/a'",
    ],
)
def test_nothing_runs_after_its_own_shell_or_function_ends(command):
    assert not claimed_effects(session(f"$ {command}\n[1]"))


@pytest.mark.parametrize(
    "command", ["x=/d/a; x=/d/b true; rm $x", "eval cd /d; rm a", "env -C /e true; cd /d; env -C /e true; rm a"]
)
def test_variables_and_directories_have_the_same_scope_as_in_bash(command):
    assert [effect.target for effect in claimed_effects(session(f"$ {command}"))] == ["/d/a"]


def test_an_options_value_is_not_parsed_as_the_url():
    seed = infer_seed(session("$ curl --cacert ca.pem https://api.example/v1\nok"))
    assert [page.url for page in seed.web] == ["https://api.example/v1"]
