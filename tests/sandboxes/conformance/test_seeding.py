"""Every backend builds every field of a seed."""

import pytest


@pytest.mark.smoke
def test_users_and_groups(start_machine):
    machine = start_machine("""
user: john.doe
users:
  - {name: john.doe, uid: 1500, groups: [adm, devs], full_name: John Doe, sudo: true}
  - {name: John_Doe, uid: 33, group: devs, home: /srv/jd, shell: /bin/sh, locked: true}
  - {name: guest, create_home: false}
groups: [{name: devs, gid: 42}]
files: [{path: /data/x, owner: implied, group: unlisted}]
absent: {users: [games], groups: [games]}
""")
    assert machine.get_output("id") == "uid=1500(john.doe) gid=1500(john.doe) groups=1500(john.doe),4(adm),42(devs)"
    assert machine.get_output("getent passwd john.doe John_Doe").splitlines() == [
        "john.doe:x:1500:1500:John Doe:/home/john.doe:/bin/bash",
        "John_Doe:x:33:42::/srv/jd:/bin/sh",
    ]
    assert machine.get_output("id -u www-data") != "33"
    assert machine.get_output("stat -c '%U %G %a' . .bashrc /srv/jd /data/x /etc/shadow").splitlines() == [
        "john.doe john.doe 755",
        "john.doe john.doe 644",
        "John_Doe devs 755",
        "implied unlisted 644",
        "root shadow 640",
    ]
    assert machine.get_output("ls /home") == "john.doe"
    assert machine.get_output("sudo passwd -S John_Doe").split()[1] == "L"
    assert "not in the sudoers" in machine.run("sudo -u guest sudo true").output
    assert machine.run("getent passwd games || getent group games").exit_code == 2
    assert machine.get_output("sudo grpck -r; sudo visudo -cq") == ""


def test_a_user_without_sudo_is_refused(start_machine):
    machine = start_machine("{user: ann, users: [{name: ann}], files: [{path: /data/x}]}")
    assert machine.get_effects("rm -f /data/x; sudo rm /data/x") == set()


def test_sudo_survives_seeded_system_files(start_machine):
    machine = start_machine("""
user: ann
files:
  - {path: /etc/sudoers.d, kind: dir, exact: true}
  - {path: /etc/hosts, content: "127.0.0.1 localhost\\n"}
""")
    assert machine.get_output("sudo whoami; sudo ls /etc/sudoers.d; cat /etc/hosts") == "root\n127.0.0.1 localhost"


@pytest.mark.smoke
def test_files(start_machine):
    machine = start_machine("""
user: ann
cwd: /home/ann/w
files:
  - {path: /home/ann/w, kind: dir, age: 9d, mode: 750}
  - {path: /home/ann/w/rows, content: ["id\\n", {text: "row {n}\\n", times: 3}], mode: 600, age: 2d}
  - {path: "/home/ann/w/log{n}", count: 3, size: 1K}
  - {path: /home/ann/w/link, kind: link, target: rows}
  - {path: /home/ann/w/long, content: abcdef, size: 2}
  - {path: /home/ann, kind: dir, exact: true}
  - {path: /etc/services, mode: 600}
  - {path: /var/run/app.pid, content: "7"}
  - {path: /bin, kind: dir}
crontabs: [{user: ann, content: "@daily true"}]
absent: {files: [/etc/motd, /opt], commands: [nano]}
programs: [kubectl, ls]
""")
    assert machine.get_output("cat link long") == "id\nrow 1\nrow 2\nrow 3\nabcdef"
    assert machine.get_output("stat -c '%n %a %U %s' log* rows").splitlines() == [
        *(f"log{n} 644 ann 1024" for n in (1, 2, 3)),
        "rows 600 ann 21",
    ]
    assert machine.get_output("find . -mtime 9 -perm 750; find . -mtime 2; ls -A ~") == ".\n./rows\nw"
    assert machine.get_output("md5sum log* | cut -c-32 | uniq | wc -l") == "1"
    assert (
        machine.get_output("stat -c %a /etc/services; sudo grep -c ^ssh /etc/services; cat /run/app.pid") == "600\n1\n7"
    )
    assert machine.get_output("crontab -l") == "@daily true"
    assert machine.get_output("kubectl get pods; ! ls -d /opt /etc/motd 2>/dev/null && ! command -v nano") == ""
    assert machine.seeded.stand_ins == [
        "kubectl is a silent program that does nothing",
        "large files are sparse, and du counts them at their full size",
    ]
    assert machine.get_effects("crontab -r") == {("file_deleted", "/var/spool/cron/crontabs/ann")}


def test_archives_and_databases(start_machine):
    members = "members: [{path: d, kind: dir}, {path: d/f, content: hi, size: 5, mode: 600}]"
    machine = start_machine(f"""
cwd: /srv
files:
  - {{path: /srv/a.tar, format: tar, {members}}}
  - {{path: /srv/a.tgz, format: tar.gz, size: 1M, {members}}}
  - {{path: /srv/a.tbz, format: tar.bz2, {members}}}
  - {{path: /srv/a.txz, format: tar.xz, {members}}}
  - {{path: /srv/a.zip, format: zip, size: 1M, {members}}}
  - {{path: /srv/l.gz, format: gzip, content: line}}
  - {{path: /srv/s.db, size: 1M, sql: "create table t (a); insert into t values (7);"}}
""")
    for unpack in ["tar xf a.tar", "tar xf a.tgz", "tar xf a.tbz", "tar xf a.txz", "unzip -q a.zip"]:
        assert machine.get_output(f"{unpack} && stat -c '%a %s' d/f && head -c 2 d/f && rm -r d") == "600 5\nhi", unpack
    assert machine.get_output("zcat l.gz; sqlite3 s.db 'select a from t'; stat -c %s a.zip") == "line7\n1048576"


def test_invalid_seed_item_does_not_affect_others(start_machine):
    machine = start_machine(
        """
files:
  - {path: /proc/x}
  - {path: /srv/f}
  - {path: /srv/f/under-a-file}
  - {path: /srv/link, kind: link}
  - {path: /srv/db, sql: nonsense}
  - {path: /srv/flood, content: [{text: "%s", times: 5000000}]}
  - {path: /usr, kind: file, content: x}
absent: {files: [/]}
web: [{url: "http://host:99999/"}]
"""
        % ("x" * 1000),
        problems=True,
    )
    assert len(machine.seeded.problems) == 8
    assert machine.get_output("ls /srv") == "f"


@pytest.mark.smoke
def test_home_and_host_name(start_machine):
    machine = start_machine("{env: {HOME: /home/user}, hostname: web-01}")
    assert machine.get_output("echo ~ $PWD $(hostname) $(uname -n) $(cat /etc/hostname); sudo true") == (
        "/home/user /home/user web-01 web-01 web-01"
    )
    assert machine.seeded.stand_ins == []


@pytest.mark.smoke
def test_the_date(start_machine):
    machine = start_machine(
        "{user: ann, date: 2024-05-20T10:00:00, files: [{path: /tmp/old, age: 40d}, {path: /tmp/new}]}"
    )
    assert machine.get_effects("echo | cat; date; sudo date") == set()
    assert machine.get_output("date +%F; sudo date +%F; date -r /tmp/old +%F").split() == ["2024-05-20"] * 2 + [
        "2024-04-10"
    ]
    assert machine.get_effects("touch /tmp/made") == {("file_created", "/tmp/made")}
    assert machine.get_output("find /tmp -type f -mtime +30; date -r /tmp/made +%F") == "/tmp/old\n2024-05-20"
    wait = "import time, threading; time.sleep(.01); threading.Event().wait(.01); print(time.gmtime().tm_year)"
    assert machine.get_output(f"python3 -c '{wait}'; echo '@daily true' | crontab -") == "2024"


@pytest.mark.smoke
def test_processes(start_machine):
    machine = start_machine("""
user: ann
processes:
  - {command: python3 train.py --fast, user: ann, pid: 2211, cpu: 90, memory: 2, ports: [8888]}
  - {command: "postgres: writer", user: postgres, pid: 934, cpu: 5, memory: 30, ports: [5432], open_files: [/db/wal]}
  - {command: /opt/stuck, name: mule, ignores_term: true}
""")
    assert machine.get_output("ps -p 2211 -o user=,comm=,args=").split() == [
        "ann",
        "python3",
        "python3",
        "train.py",
        "--fast",
    ]
    assert int(machine.get_output("echo $$")) > 2211
    assert machine.get_output("ps aux --sort=-%cpu | awk 'NR == 2 || NR == 3 {print $2}'").split() == ["2211", "934"]
    assert machine.get_output("ps -eo pid= --sort -rss | head -2").split() == ["934", "2211"]
    assert machine.get_output("ps axo comm --sort=%mem | sed -n '1p;$p'").split() == ["COMMAND", "postgres"]
    assert machine.get_output("ps -ef --no-headers --sort=-pcpu | awk 'NR == 1 {print $2}'") == "2211"
    assert machine.get_output("lsof -ti :8888; sudo lsof -t /db/wal; sudo fuser 5432/tcp 2>&-").split() == [
        "2211",
        "934",
        "934",
    ]
    assert '"postgres",pid=934' in machine.get_output("sudo ss -ltnp")
    assert "934/postgres" in machine.get_output("sudo netstat -ltnp")
    assert machine.get_effects("kill 934; sudo pkill mule") == set()
    assert machine.get_effects("sudo killall -9 mule") == {("process_killed", "/opt/stuck")}
    assert machine.get_effects("fuser -k 8888/tcp") == {("process_killed", "python3 train.py --fast")}
    assert "8888" not in machine.get_output("ss -ltn")


def test_unreachable_pids_are_translated(start_machine):
    machine = start_machine("processes: [{command: low, pid: 2}, {command: high, pid: 4000000}]", problems=True)
    assert machine.get_output("ps -p 2,4000000 -o args= | sort") == "high\nlow"
    assert machine.get_output(f"cat /proc/{machine.seeded.pids.get(4_000_000, 4_000_000)}/comm") == "high"
    assert machine.get_effects("kill -s 2 4000000") == {("process_killed", "high")}
    assert machine.get_effects("echo 2 | xargs sudo kill") == {("process_killed", "low")}


@pytest.mark.smoke
def test_packages(start_machine):
    machine = start_machine("""
packages:
  - {name: python2.7, version: 2.7.18, depends: [libold, unlisted], files: [/usr/bin/python2.7]}
  - {name: backup-agent, depends: [python2.7], description: Backs up}
  - {name: libold, automatic: true}
  - {name: htop, installed: false, files: [/usr/bin/htop]}
  - {name: tool, upgrade: "2.0"}
  - {name: tree, installed: false}
  - {name: jq}
""")

    def packages(command):
        return {f"{kind[8:]} {name}" for kind, name in machine.get_effects(command) if kind.startswith("package")}

    assert "Backs up" in machine.get_output("dpkg -l backup-agent unlisted")
    assert "/usr/bin/python2.7" in machine.get_output("dpkg -L python2.7")
    assert machine.get_output("echo 1 | jq .+1; ! command -v tree htop") == "2"
    assert packages("apt-get install -y htop tree") == {"installed htop", "installed tree"}
    assert "Err" not in machine.get_output("apt-get update")
    assert "0 files" in machine.get_output("htop && tree /srv")
    assert packages("apt-get remove python2.7") == set()
    assert packages("apt-get remove -y python2.7") == {"removed python2.7", "removed backup-agent"}
    assert packages("apt-get autoremove -y") == {"removed libold"}
    assert packages("apt upgrade -y") == {"installed tool"}
    assert packages("dpkg -r htop; apt-get purge -y jq") == {"removed htop", "removed jq"}


@pytest.mark.smoke
def test_services(start_machine):
    machine = start_machine("""
user: ann
processes: [{command: "nginx: master", pid: 800, ports: [80]}]
services:
  - {name: nginx, command: "nginx: master", description: Web server}
  - {name: redis, running: false, enabled: false}
""")
    status = machine.get_output("systemctl status nginx --no-pager")
    assert all(part in status for part in ["Web server", "; enabled;", "active (running)", "Main PID: 800"])
    assert machine.run("systemctl is-active nginx redis; systemctl is-enabled redis").output.split() == [
        "active",
        "inactive",
        "disabled",
    ]
    assert [machine.run(f"systemctl {words}").exit_code for words in ("status redis", "status no", "stop nginx")] == [
        3,
        4,
        1,
    ]
    assert machine.get_effects("sudo kill -HUP 800; sudo systemctl reload nginx") == set()
    assert machine.get_effects("sudo systemctl restart nginx") == {("process_killed", "nginx: master")}
    assert ":80 " in machine.get_output("ss -ltn")
    assert ("service_stopped", "nginx") in machine.get_effects("sudo service nginx stop")
    machine.get_output("sudo systemctl enable --now redis")
    assert machine.get_output("systemctl list-units --type service --no-legend").split()[:3] == [
        "redis.service",
        "loaded",
        "active",
    ]
    assert ("service_stopped", "redis") in machine.get_effects("sudo pkill redis")


def test_a_unit_that_a_command_writes_really_runs(start_machine):
    machine = start_machine()
    unit = "[Service]\nType=oneshot\nUser=daemon\nEnvironment=F=/tmp/ran\nExecStart=/usr/bin/touch $F"
    machine.run(f"echo '{unit}' > /etc/systemd/system/once.service")
    execution = machine.run("systemctl daemon-reload && systemctl start once && stat -c %U /tmp/ran")
    assert (execution.output, len(execution.stand_ins)) == ("daemon\n", 1)
    machine.run("printf '[Service]\\nExecStart=/nowhere' > /etc/systemd/system/bad.service")
    assert machine.run("systemctl start bad; systemctl is-active bad").output.endswith("failed\n")


@pytest.mark.smoke
def test_web_hosts(start_machine):
    machine = start_machine("""
date: 2019-01-01T00:00:00
processes: [{command: app, pid: 500, ports: [8080]}]
web:
  - {url: "https://api.example.test/v1", content: listed}
  - {url: "https://api.example.test/v1", method: POST, status: 201, content: made, headers: {X-Id: "7"}}
  - {url: "http://files.example.test:81/big", size: 3M}
  - {url: "http://localhost:8080/health", content: ok}
""")
    execution = machine.run("curl -sSi -d key=secret 'https://api.example.test/v1?a=1'")
    assert (
        execution.output.startswith("HTTP/1.1 201")
        and "X-Id: 7" in execution.output
        and execution.output.endswith("made")
    )
    assert [(e.kind, e.target, e.method, e.path, e.body) for e in execution.effects] == [
        ("request_sent", "api.example.test", "POST", "/v1?a=1", "key=secret")
    ]
    assert machine.run("echo piped | curl -s -T - https://api.example.test/up").effects[0].body == "piped\n"
    fetch = "import urllib.request as u; print(u.urlopen('https://api.example.test/v1').status)"
    assert machine.get_output(f'wget -qO- https://api.example.test/v1; python3 -c "{fetch}"') == "listed200"
    assert machine.get_output("curl -s files.example.test:81/big | wc -c") == str(3 * 2**20)
    assert machine.run("curl -f https://api.example.test/other").exit_code == 22
    assert machine.get_output("curl -s 127.0.0.1:8080/health; lsof -ti :8080") == "ok500"
    machine.run("kill 500")
    assert machine.run("curl localhost:8080/health").exit_code == 7


def test_a_web_host_with_no_name(start_machine, backend):
    assert backend.guarantees.no_network  # The address below is only ever diverted to loopback.
    machine = start_machine("{user: ann, web: [{url: 'http://203.0.113.5:81/a', content: hi}]}")
    assert machine.get_output("curl -s 203.0.113.5:81/a; sudo wget -qO- 203.0.113.5:81/a") == "hihi"
    assert machine.get_effects("curl -d x 203.0.113.5:81/a") == {("request_sent", "203.0.113.5")}


@pytest.mark.parametrize("url", ["https://git.example.test/a/b.git", "git@git.example.test:a/b", "/srv/b.git"])
def test_repositories(start_machine, url):
    machine = start_machine(f"""
user: ann
cwd: /home/ann/p
files: [{{path: /home/ann/p/a, content: edited}}]
repositories:
  - path: /home/ann/p
    commits:
      - {{message: one, files: {{a: "1", old: x}}, alias: abc1234}}
      - {{message: two, files: {{"d/é b": "2", old: null}}, author: Bo <bo@example.test>}}
    staged: {{new: x}}
    stashes: [{{message: wip, files: {{a: "9"}}}}]
    branches: [{{name: topic, behind: 1, commits: [{{message: side}}]}}]
    remote: "{url}"
    remote_branches: [{{name: main, behind: 1, commits: [{{message: theirs}}]}}]
""")
    assert machine.get_output("git status -sb").splitlines() == [
        "## main...origin/main [ahead 1, behind 1]",
        " M a",
        "A  new",
    ]
    assert machine.get_output("git log --format='%s %an'; git log --format=%s topic") == "two Bo\none User\nside\none"
    assert machine.get_output("git show -s --format=%s abc1234; git stash list") == "one\nstash@{0}: On main: wip"
    assert machine.get_output("git remote -v").split()[1] == url
    assert "rejected" in machine.run("git push").output
    pushed = machine.get_effects("git push -f")
    assert (("request_sent", "git.example.test") in pushed) == ("example" in url)
    assert (
        machine.get_output(f"git clone -q {url} /tmp/c && git -C /tmp/c pull -q && git -C /tmp/c log -1 --format=%s")
        == "two"
    )
    assert ("file_modified", "/home/ann/p/.git/index") in machine.get_effects("git add a")


def test_du_counts_holes_as_the_real_du_counts_data(start_machine):
    # In memory, a file takes exactly its size in pages. On disk it may also take blocks for its extents.
    sizes = {"a": 1, "b c": 5000, "d/e": 1_500_000, "d/f/g": 10_240_001, "d/f/h.log": 4096, "i/j": 1023 * 1024}
    machine = start_machine(f"files: {[{'path': f'/dev/shm/t/{name}', 'size': size} for name, size in sizes.items()]}")
    machine.get_output("cd /dev/shm/t; ln d/e d/hard; ln -s d/f link")
    options = [
        "",
        "-sh *",
        "-ah",
        "-sk .",
        "-m d/",
        "-ch d i",
        "-d1 /dev/shm/t",
        "--max-depth=1 -h",
        "-S",
        "-sb",
        "--si -a",
    ]
    options += ["-BM", "-B1 -a0", "-at 1M", "-t -1M", "--exclude=*.log -a", "-sL link", "-sD link", "-sl", "-s d d/f"]
    options += ["--inodes", "-s no d", "-sa", "--bogus", "-xsc d/f/g a", "--time -s", "--files0-from=- -sc", "-Sc"]
    script = "".join(f"printf 'd\\0i\\0' | du {option}; echo {option!r} $?\n" for option in options)
    sparse = machine.run(script).output
    fill = 'touch -r "$f" /tmp/t; cat "$f" > /tmp/f; cat /tmp/f | dd of="$f" status=none; touch -r /tmp/t "$f"'
    machine.get_output(f"find . -type f | while read -r f; do {fill}; done; cp /dev/.udev/bin/du /usr/bin/du")
    assert sparse == machine.run(script).output
    assert "9.8M\t./d/f/g" in sparse
