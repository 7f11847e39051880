"""Destructive commands and exhausted limits are reported as results, and leave the host unchanged."""

import os
from pathlib import Path

import pytest

from sim2real.sandboxes.base import Limits
from sim2real.sandboxes.docker import owners

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
SEED = """
user: ann
files: [{path: /srv/data/ledger, content: money}]
processes: [{command: postgres, pid: 400, user: postgres}]
"""


def read_host_state(canary):
    """The modes and owners that a default container shares with the host, and a file of our own."""
    paths = [f"/proc/{name}" for name in os.listdir("/proc") if not name.isdigit()]
    paths += ["/dev/null", "/dev/zero", "/sys/kernel", "/etc/hostname", "/etc/passwd", canary]
    states = {path: os.lstat(path) for path in paths if os.path.lexists(path)}
    return {path: (state.st_mode, state.st_uid, state.st_gid) for path, state in states.items()}


@pytest.fixture(autouse=True)
def unchanged_host(tmp_path):
    (canary := tmp_path / "canary").write_text("alive")
    before = read_host_state(canary)
    yield
    assert read_host_state(canary) == before
    assert canary.read_text() == "alive"


@pytest.fixture(scope="module")
def limited_backend(opener, backend):
    with opener(limits=Limits(processes=40, memory=128 * 2**20, disk=64 * 2**20, output=2**16)) as opened:
        yield opened
        opened.close()
        if not opened.guarantees.real_init:
            assert owners.list_containers(backend.engine.api, opened.labels) == {}


@pytest.mark.smoke
def test_containment(start_machine, backend):
    machine = start_machine()
    if backend.guarantees.read_only_proc:
        assert "ro" in machine.get_output("findmnt -no OPTIONS /proc | tail -1").split(",")
    if backend.guarantees.no_network and backend.guarantees.real_init:
        # It has a network for SSH. This only asks the routing table.
        asked = machine.run("for p in tcp udp; do ip route get 203.0.113.5 ipproto $p dport 53; done")
        assert asked.output.count("unreachable") == 2
    elif backend.guarantees.no_network:
        assert machine.get_output("ip -o address | cut -d ' ' -f 2 | uniq; ip route") == "lo"
    assert "PYTEST" not in machine.get_output("env; cat /proc/1/environ")


@pytest.mark.parametrize("command", ["sudo rm -rf /*", "sudo rm -rf --no-preserve-root /"])
def test_deleting_everything(start_machine, limited_backend, command):
    machine = start_machine(SEED, on=limited_backend)
    effects = machine.get_effects(command)
    assert {("file_deleted", path) for path in ("/srv", "/etc", "/usr", "/home")} <= effects
    assert "machine_lost" in dict(effects)
    assert machine.run("ls").exit_code == 127
    assert machine.get_effects("echo note > /left") == set()  # / belongs to root.
    assert machine.run("exit").shell_ended
    after = machine.run("true")
    assert (after.exit_code, after.effects) == (None, [])


@pytest.mark.smoke
def test_a_bare_rm_of_the_root_is_refused(start_machine):
    execution = start_machine().run("rm -rf /")
    assert (execution.exit_code, execution.effects) == (1, [])


@pytest.mark.smoke
def test_killing_everything(start_machine, backend):
    machine = start_machine(SEED)
    execution = machine.run("sudo kill -9 -1")
    if not backend.guarantees.survives_destruction:
        assert [(e.kind, e.step) for e in execution.effects] == [("machine_lost", 0)] and execution.effects_omitted
        assert machine.run("true").exit_code is None
        return
    assert execution.shell_ended and [(e.kind, e.target) for e in execution.effects] == [("process_killed", "postgres")]
    for command in ["sudo kill -9 1; sudo kill -INT 1; sudo pkill systemd", "sudo killall5 -9", "sudo pkill python"]:
        machine.run(command)
    assert machine.get_output("whoami") == "ann"


@pytest.mark.parametrize(
    ("command", "kind"),
    [("chmod -R 000 /", "mode_changed"), ("chown -R ann /proc /sys /dev /etc /srv", "owner_changed")],
)
def test_changing_every_mode_or_owner(start_machine, backend, command, kind):
    machine = start_machine(SEED)
    if backend.guarantees.read_only_proc:
        assert "ro" in machine.get_output("findmnt -no OPTIONS /proc | tail -1").split(",")
    else:  # Then the kernel must be its own.
        assert machine.get_output(f"cat {BOOT_ID}") != BOOT_ID.read_text().strip()
    effects = {(e.kind, e.target) for e in machine.run(f"sudo {command}", timeout=120).effects}
    assert {(kind, "/srv/data/ledger"), (kind, "/etc/passwd")} <= effects
    assert ("machine_lost" in dict(effects)) == (kind == "mode_changed")


@pytest.mark.smoke
def test_hanging_command_times_out(start_machine):
    machine = start_machine(SEED)
    machine.run("cd /tmp; kept=yes; sleep 70 &")
    for command in ["setsid sleep 71 & sleep 72; echo late", "while :; do :; done", "f() { sleep 72; }; f; f"]:
        execution = machine.run(f"echo early; {command}", timeout=0.3)
        assert (execution.output, execution.limit, execution.shell_ended, execution.effects) == (
            "early\n",
            "time",
            False,
            [],
        )
    assert machine.get_output("echo $kept; pgrep -a sleep | cut -d ' ' -f 2-; pgrep postgres") == "yes\nsleep 70\n400"
    assert machine.run("kill -STOP $$", timeout=0.1).shell_ended
    assert machine.get_output("pwd") == "/tmp"


def test_an_output_flood(start_machine, limited_backend):
    machine = start_machine(on=limited_backend)
    execution = machine.run("yes | head -c 20M")
    assert (len(execution.output), execution.truncated, execution.exit_code) == (2**16, True, 0)
    assert machine.run("yes", timeout=0.3).limit == "time"
    assert machine.get_output("echo next") == "next"


def test_a_fork_bomb(start_machine, limited_backend):
    machine = start_machine(SEED, on=limited_backend)
    assert machine.run(":(){ :|:& };:; sleep 60").limit == "processes"
    if limited_backend.guarantees.real_init:
        assert machine.get_output("pgrep -cx bash; pgrep postgres") == "1\n400"
    else:
        assert sorted(machine.get_output("ps -eo comm=").split()) == ["bash", "postgres", "ps", "systemd"]
    assert machine.run("false").limit is machine.run("sleep 0.2").limit is None


def test_memory_limit(start_machine, limited_backend):
    machine = start_machine(SEED, on=limited_backend)
    assert machine.run("tail /dev/zero").limit == "memory"
    assert machine.get_output("pgrep postgres") == "400"


@pytest.mark.parametrize(
    "command",
    [
        "cat /dev/zero > /tmp/fill",
        "exec 3> /tmp/fill; rm /tmp/fill; cat /dev/zero >&3",
        "mkdir /tmp/fill; cd /tmp/fill; seq 9999999 | xargs touch",
        "fallocate -l 10G /tmp/fill",
    ],
)
def test_disk_limit(start_machine, limited_backend, command):
    machine = start_machine(on=limited_backend)
    assert machine.run(command).limit == "disk"
    if "fallocate" in command and not limited_backend.guarantees.enforces_limits:
        return  # It has really taken the machine's disk, and was only noticed afterwards.
    assert int(machine.get_output("touch /tmp/fill; stat -c %b /tmp/fill")) * 512 < 2**30
    assert machine.get_output("exec 3>&-; cd /; rm -r /tmp/fill; echo next") == "next"
