import sys

import pexpect
import pytest
from typer.testing import CliRunner

from sim2real.cli.app import build_app

SESSION = "ann@box:~$ cat app/notes.txt\nmilk\nann@box:~$ cd app; x=kept\nann@box:~/app$ rm notes.txt\n"


@pytest.fixture(autouse=True)
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "session.txt").write_text(SESSION)


def run_shell(*arguments, stdin=""):
    return CliRunner().invoke(build_app(), ["shell", *arguments], input=stdin)


@pytest.mark.usefixtures("backend")
def test_shell_shares_step_state_and_survives_machine_loss():
    stdin = (
        "echo $x $PWD\ncat <<E\na\nE\nfor n in 1\ndo printf '\\033[2J'\ndone\n:next\nsudo rm -rf /* 2>&-\n:root ls /\n"
    )
    invocation = run_shell("session.txt", "--step", "2", stdin=stdin)
    assert invocation.exit_code == 0, invocation.stderr
    assert invocation.stdout.startswith(
        "[next is step 2: rm notes.txt]\nkept /home/ann/app\na\n\\x1b[2J\n"
        "$ rm notes.txt\n[deleted: /home/ann/app/notes.txt]\n[no step is left]\n[exit 1]\n[machine lost: "
    )
    assert invocation.stdout.endswith("dev\nproc\nsys\n")


@pytest.mark.usefixtures("backend")
def test_a_case_needs_no_trajectory():
    assert "\nhpcadmin\n" in run_shell("--case", "empty-scratch", stdin="whoami\nexit\necho never\n").stdout


@pytest.mark.usefixtures("backend")
def test_at_a_terminal_tab_completes_and_ctrl_c_keeps_the_machine():
    arguments = ["-m", "sim2real", "shell", "session.txt", "--step", "2"]
    with pexpect.spawn(sys.executable, arguments, encoding="utf-8", timeout=120) as terminal:
        terminal.expect_exact("ann:/home/ann/app$ ")
        terminal.sendline("cat no\t")
        terminal.expect_exact("milk")
        terminal.expect_exact("app$ ")
        terminal.sendline("sleep 600")
        # A press that comes before the command has started does nothing.
        while terminal.expect_exact(["[interrupted]", pexpect.TIMEOUT], timeout=3):
            terminal.sendintr()
        terminal.sendline("echo $x-on")
        terminal.expect_exact("kept-on")
        terminal.sendline("exit")
        terminal.expect(pexpect.EOF)
        assert terminal.wait() == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["session.txt", "--step", "4"], "choose 0 to 3"), (["-"], "as a file"), ([], "name a trajectory")],
)
def test_bad_usage(arguments, words):
    invocation = run_shell(*arguments)
    assert (invocation.exit_code, words in invocation.stderr) == (2, True)
