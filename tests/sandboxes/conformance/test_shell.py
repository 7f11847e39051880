"""The behaviour of every backend's shell. The cases in shell_cases/ have the output of a real bash."""

import json
from pathlib import Path

import pytest

from sim2real.errors import SandboxError
from sim2real.schema.seed import Seed

CASES = sorted((Path(__file__).parent / "shell_cases").glob("*.json"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_output_matches_bash(start_machine, path):
    case = json.loads(path.read_text())
    machine = start_machine(f"{{user: {case['user']}, cwd: {case['cwd']}}}")
    for step in case["steps"]:
        execution = machine.run(step["command"])
        assert (execution.output, execution.exit_code) == (step["output"], step["exit_code"]), step["command"]


@pytest.mark.smoke
def test_syntax_error_does_not_consume_the_next_command(start_machine):
    machine = start_machine()
    for command in ["if then", "echo 'open", "echo $(", "echo $((1/0))", "for"]:
        execution = machine.run(command)
        assert execution.exit_code and execution.output.startswith("bash: ") and not execution.shell_ended, command
        assert machine.get_output("echo next") == "next"
    assert machine.run("cat <<EOF\nunfinished").output.endswith("unfinished\n")


@pytest.mark.parametrize(
    "command",
    [
        "break",
        "continue",
        "IFS=0",
        "set -eu; false && true",
        "set -a",
        "TMOUT=1",
        ":() { exit; }; false",
        "exec 3>&- 10>/tmp/ten 63>/tmp/other",
        'read() { :; }; echo() { command echo "$@"; }; eval() { :; }',
        "PATH=; unset HOME",
    ],
)
def test_the_shell_survives(start_machine, command):
    machine = start_machine()
    machine.run("kept=yes")
    machine.run(command)
    assert machine.get_output("echo $kept") == "yes"


def test_the_last_status_and_a_trace_carry_over(start_machine):
    machine = start_machine()
    for code in (0, 1, 42):
        machine.run(f"(exit {code})")
        assert machine.get_output("echo $?") == str(code)
    machine.run("set -x")
    assert machine.get_output("echo hi").lstrip("+") == " echo hi\nhi"


@pytest.mark.smoke
def test_new_shell_starts_in_the_seeded_directory(start_machine):
    machine = start_machine("{user: ann, cwd: /srv/app}")
    assert machine.run("cd /tmp; exit").shell_ended
    assert machine.get_output("echo $USER $PWD") == "ann /srv/app"


@pytest.mark.smoke
def test_stdin_applies_to_one_step(start_machine):
    machine = start_machine("user: ann")
    assert machine.run("read -r a; echo $a > /dev/stderr", stdin="yes\nunread\n").output == "yes\n"
    assert machine.get_output("cat") == ""


@pytest.mark.smoke
def test_bytes_that_are_not_text(start_machine):
    machine = start_machine()
    assert machine.get_output(r"printf 'a\xffé'") == "a\ufffdé"
    assert machine.get_effects(r"touch $'/srv/\xff\n'") == {("file_created", "/srv/\\xff\n")}
    assert machine.get_output("echo a\0b") == "ab"


@pytest.mark.smoke
def test_the_session_looks_like_a_server(start_machine, backend):
    machine = start_machine("{user: ann, env: {COLOUR: teal}}")
    assert machine.get_output("echo $USER $LOGNAME $HOME $SHELL $LANG $COLOUR $(umask)") == (
        "ann ann /home/ann /bin/bash C.UTF-8 teal 0022"
    )
    assert machine.get_output("ps -p 1,$$ -o comm=,args=").split() == ["systemd", "/sbin/init", "bash", "bash"]
    assert machine.run("pgrep -f 'pytho[n]'").exit_code == 1
    assert (
        machine.get_output("git init -q r; cd r; git commit -q --allow-empty -m x; git branch --show-current") == "main"
    )
    assert machine.sandbox.info.os.split()[0] in machine.get_output("cat /etc/os-release")


@pytest.mark.smoke
def test_each_sandbox_is_fresh(start_machine):
    start_machine().run("touch /srv/mark")
    assert start_machine().get_output("ls /srv") == ""


@pytest.mark.smoke
def test_probe_is_not_a_step(start_machine):
    machine = start_machine("user: ann")
    machine.run("cd /tmp; x=1")
    probed = machine.sandbox.probe("echo $(whoami) $PWD $x; touch /srv/probed; sleep 60 &")
    assert (probed.output, [effect.step for effect in probed.effects]) == ("root /\n", [None])
    assert machine.sandbox.probe("sleep 60", timeout=0.1).limit == "time"
    assert [(e.target, e.step) for e in machine.run("pgrep sleep || touch f$x").effects] == [("/tmp/f1", 1)]


def test_misuse_is_refused(start_machine):
    machine = start_machine()
    with pytest.raises(SandboxError, match="seeded once"):
        machine.sandbox.seed(Seed())
    machine.sandbox.close()
    with pytest.raises(SandboxError, match="closed"):
        machine.run("true")


def test_long_requests(start_machine):
    machine = start_machine()
    # Each arrives in hundreds of pieces, and each piece signals the supervisor.
    for _ in range(5):
        assert machine.run("wc -c", stdin="x" * 2**23).output == f"{2**23}\n"
