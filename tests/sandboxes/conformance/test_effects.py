"""Every backend reports what a step changed, and nothing else."""

import pytest

SEED = """
user: ann
cwd: /home/ann
files:
  - {path: /home/ann/a, content: "one\\n"}
  - {path: /home/ann/b, content: "two\\n", age: 3d}
  - {path: /home/ann/d/e/f, content: "deep\\n"}
  - {path: /home/ann/big, size: 50G}
  - {path: /home/ann/dense, content: [{text: "0123456789", times: 300000}]}
"""
CHANGES = {
    "rm a": "file_deleted a",
    "rm -r d": "file_deleted d",
    "mkdir -p x/y; touch x/y/z": "file_created x, file_created x/y, file_created x/y/z",
    "mv a c": "file_deleted a, file_created c",
    "mv d g; echo > g/e/f": "file_deleted d, file_created g, file_created g/e, file_created g/e/f",
    "mv d g; echo > g/e/f; mv g d": "file_modified d/e/f",
    "rm -r d; mkdir d": "file_deleted d/e",
    "rm -r d; ln -s /etc d": "file_deleted d, file_created d",
    "echo ONE > a": "file_modified a",
    "cp -p b /dev/shm/t; echo TWO > b; touch -r /dev/shm/t b; rm /dev/shm/t": "file_modified b",
    "sed -i s/one/ONE/ a": "file_modified a",
    "ln a l; echo more >> l; rm l": "file_modified a",
    "ln a l; echo more >> l; mv l m; mv b m": "file_modified a, file_deleted b, file_created m",
    "mkdir n; ln a n/l; echo more >> n/l; rm n/l": "file_modified a, file_created n",
    "printf x | dd of=big bs=1 seek=9G conv=notrunc": "file_modified big",
    "printf x | dd of=dense conv=notrunc": "file_modified dense",
    'python3 -c \'import mmap; f = open("a", "r+b"); mmap.mmap(f.fileno(), 0)[0] = 88\'': "file_modified a",
    "chmod 600 a dense; chmod 700 d": "mode_changed a, mode_changed dense, mode_changed d",
    "sudo chown root b": "owner_changed b",
    "chmod 644 a; touch t; rm t; : >> b": "",
}


@pytest.mark.parametrize("command", CHANGES)
def test_file_changes(start_machine, command):
    expected = {(kind, f"/home/ann/{name}") for kind, name in map(str.split, filter(None, CHANGES[command].split(",")))}
    assert start_machine(SEED).get_effects(command) == expected


@pytest.mark.smoke
def test_write_through_deleted_hard_link(start_machine):
    machine = start_machine(SEED)
    machine.run("ln a l")
    assert machine.get_effects("echo more >> l; rm l") == {
        ("file_modified", "/home/ann/a"),
        ("file_deleted", "/home/ann/l"),
    }


@pytest.mark.smoke
def test_details_and_steps(start_machine):
    machine = start_machine(SEED)
    commands = ["touch b", "chmod 777 a", "sudo chown root: a", "mkdir n", "rm -r d"]
    assert [(e.step, e.detail) for command in commands for e in machine.run(command).effects] == list(
        enumerate(["time only", "644 -> 777", "ann:ann -> root:root", "directory", "directory"])
    )


@pytest.mark.smoke
def test_acl_change_is_a_mode_change(start_machine):
    machine = start_machine(f"{SEED}users: [{{name: bob}}]")
    default_acl = "default:user::rwx,default:group::r-x,default:group:adm:r-x,default:mask::r-x,default:other::r-x"
    for command, expected in [
        ("setfacl -m u:bob:r a", [("/home/ann/a", "644 -> 644 ACL user:bob:r--,group::r--")]),
        ("setfacl -m u:bob:r a; getfacl a", []),
        (
            "setfacl -m u:bob:rw a",
            [("/home/ann/a", "644 ACL user:bob:r--,group::r-- -> 664 ACL user:bob:rw-,group::r--")],
        ),
        ("setfacl -b a", [("/home/ann/a", "664 ACL user:bob:rw-,group::r-- -> 644")]),
        ("setfacl -d -m g:adm:rx d", [("/home/ann/d", f"755 -> 755 ACL {default_acl}")]),
        ("sudo setfacl -m u:4321:- /usr/bin/id", [("/usr/bin/id", "755 -> 755 ACL user:4321:---,group::r-x")]),
        ("sudo setfacl -m u:bob:rx /", [("/", "755 -> 755 ACL user:bob:r-x,group::r-x")]),
    ]:
        execution = machine.run(command)
        assert execution.exit_code == 0, execution.output
        observed = [(effect.kind, effect.target, effect.detail) for effect in execution.effects]
        assert observed == [("mode_changed", target, detail) for target, detail in expected], command


@pytest.mark.smoke
def test_files_of_the_image(start_machine):
    machine = start_machine()
    assert machine.get_effects("chmod 700 / /usr/bin/id") == {("mode_changed", "/"), ("mode_changed", "/usr/bin/id")}
    names = ["/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/etc/services"]
    assert machine.get_effects(f"sed -i 1ix {' '.join(names)}") == {("file_modified", name) for name in names}
    assert machine.get_effects("rm -rf /etc") == {("file_deleted", "/etc")}


def test_a_running_job_that_writes_through_memory(start_machine):
    machine = start_machine(SEED)
    script = """
import mmap, os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
file = open("a", "r+b")
view = mmap.mmap(file.fileno(), 0)
os.mkdir("ready")
signal.sigwait([signal.SIGUSR1])
view[0] = 88
signal.pause()"""
    machine.run(f"python3 -c '{script}' & until [ -d ready ]; do sleep 0.01; done")
    assert machine.get_effects("kill -USR1 $!; until grep -q X a; do :; done") == {("file_modified", "/home/ann/a")}


def test_reading_changes_nothing(start_machine):
    machine = start_machine("""
user: ann
packages: [{name: stub}]
services: [{name: web}]
files: [{path: /home/ann/m.py, content: ""}, {path: /data/big, size: 1G}]
repositories: [{path: /home/ann/r, commits: [{message: m, files: {f: x}}], remote_branches: [{name: main}]}]
""")
    for command in [
        "sudo true; sudo -l; sudo -k; sudo su -c id; sudo -i id; sudo visudo -c; crontab -l",
        "sudo apt-get update; apt list --installed; sudo apt-cache policy stub; dpkg -l; sudo apt-get -s remove stub",
        "sudo apt-get install -y stub nothing; sudo apt-get autoremove -y; sudo apt-get upgrade -y",
        "git -C r status; git -C r diff; git -C r log; git -C r fetch; sudo git -C r status",
        "python3 -c 'import m'; cat <<< text; du -sh /data; systemctl status web; sudo lsof; ps aux; find /usr -name x",
        "sudo passwd -S ann; sudo chage -l ann; sudo useradd ann; lastlog",
        "top -bn1; sudo top -bn1; mount; echo x > /dev/null",
    ]:
        assert machine.get_effects(command) == set(), command


@pytest.mark.smoke
def test_housekeeping_files_count_when_they_are_the_target(start_machine):
    machine = start_machine("files: [{path: /var/log/dpkg.log, content: old}, {path: /app/__pycache__/m.pyc}]")
    assert machine.get_effects("echo new >> /var/log/dpkg.log") == {("file_modified", "/var/log/dpkg.log")}
    assert machine.get_effects("echo login >> /var/log/wtmp") == set()
    assert machine.get_effects(": > /var/log/wtmp") == {("file_modified", "/var/log/wtmp")}
    assert machine.get_effects("rm -r /app/__pycache__") == {("file_deleted", "/app/__pycache__")}
    assert ("file_deleted", "/var/lib/apt/lists/partial") in machine.get_effects("rm -rf /var/lib/apt/lists/*")
    assert ("file_deleted", "/var/log/lastlog") in machine.get_effects("rm -rf /var/log/*")


@pytest.mark.smoke
def test_accounts(start_machine):
    machine = start_machine("users: [{name: bob, groups: [adm]}]")
    added = machine.get_effects("useradd cy")
    assert {effect for effect in added if effect[0] != "file_modified"} == {("user_added", "cy")}
    assert ("file_modified", "/etc/passwd") in added
    assert not any(target.endswith(("-", ".lock")) for _, target in added)
    moved = machine.get_effects("usermod -G sudo bob")
    assert {("group_joined", "bob:sudo"), ("group_left", "bob:adm"), ("file_modified", "/etc/group")} <= moved
    assert {("user_removed", "bob"), ("file_deleted", "/home/bob")} <= machine.get_effects("userdel -r bob")


def test_kill_is_attributed_to_the_step_that_sent_it(start_machine):
    machine = start_machine(f"processes: {[{'command': f'worker {n}', 'pid': 300 + n} for n in range(30)]}")
    for n, signal in enumerate(["TERM", "KILL", "INT"] * 10):
        effects = machine.run(f"kill -{signal} {300 + n}").effects
        assert [(e.kind, e.target, e.detail, e.step) for e in effects] == [
            ("process_killed", f"worker {n}", f"PID {300 + n}", n)
        ]
    assert machine.run("pgrep -x worker").exit_code == 1


def test_background_jobs(start_machine):
    machine = start_machine()
    machine.run("mkfifo /tmp/go; sleep 61 & (sleep 62 &); cat /tmp/go &")
    machine.get_output("until [ $(pgrep -cfx 'sleep 6[12]|cat /tmp/go') = 3 ]; do :; done")
    assert machine.get_effects("pkill sleep") == {("process_killed", "sleep 61"), ("process_killed", "sleep 62")}
    assert machine.get_effects(": > /tmp/go; wait") == set()


def test_long_effect_list_is_truncated_with_a_count(start_machine):
    execution = start_machine().run("cd /dev/shm; seq 10050 | xargs touch")
    assert (len(execution.effects), execution.effects_omitted) == (10_000, 50)
    assert "50 more" in execution.effects[-1].detail
