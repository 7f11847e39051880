"""Modeled commands also change files that they do not name. That must not make a real session inconsistent."""

import pytest
from sessions import session

from sim2real.replay.pipeline import check

COUNT_ORDERS = "sqlite3 a.db 'select count(*) from orders'"
CASES = {
    "mail spool": ("ls /var/mail", "bob", "userdel -r bob", ""),
    "account backup": ("ls /etc/passwd*", "/etc/passwd", "useradd bob", "/etc/passwd\n/etc/passwd-"),
    "PID file": ("cat /run/nginx.pid", "812", "systemctl restart nginx", "2201"),
    "lock file": ("ls /srv/app", "app.lock\napp.py", "kill 4411", "app.py"),
    "write-ahead log": ("ls /db", "a.db\na.db-shm\na.db-wal", "sqlite3 /db/a.db 'delete from t'", "a.db"),
    "vacuum": ("stat -c %s /db/a.db", "409600", "sqlite3 /db/a.db vacuum", "8192"),
    "cascade": (COUNT_ORDERS, "4", "sqlite3 a.db 'delete from users where id=3'", "2"),
    "trigger": (COUNT_ORDERS, "4", "sqlite3 a.db 'delete from users where id=3'", "5"),
    "set-group-ID directory": ("stat -c %a /srv/d", "2775", "chmod 755 /srv/d", "2755"),
    "git settings": ("ls -A /root", ".bashrc", "git config --global user.name x", ".bashrc\n.gitconfig"),
    "second download": ("ls /srv", "a.txt", "wget -q https://example.com/a.txt -P /srv", "a.txt\na.txt.1"),
    "nohup output": ("ls /root", "a.sh", "nohup true", "a.sh\nnohup.out"),
    "another writer": ("ls /srv/out", "a", "sleep 60", "a\nb"),
    "stock link": ("ls /var/run/app", "a.pid", "rm /run/app/a.pid", ""),
    "dependent service": ("systemctl is-active web", "active", "systemctl stop db", "inactive"),
    "failed service": ("systemctl is-active web", "active", "systemctl restart web", "failed"),
    "remote branch": ("git branch", "* main", "git checkout -q dev", "* dev\n  main"),
    "emptied directory": ("ls /root", "a.py\nsrc", "git rm -q src/b.py", "a.py"),
    "package cache": ("du -sh /var", "3.2G\t/var", "apt-get clean", "2.0G\t/var"),
    "git objects": ("du -sh /srv/r", "300M\t/srv/r", "git -C /srv/r gc -q", "20M\t/srv/r"),
}


def get_verdict(query, before, command, after):
    text = f"$ {query}\n{before}\n$ {command}\n$ {query}\n{after}"
    return check(session(text, user="root", cwd="/root")).verdict


@pytest.mark.parametrize(("query", "before", "command", "after"), CASES.values(), ids=CASES)
def test_only_a_command_with_side_effects_explains_a_change(query, before, command, after):
    assert get_verdict(query, before, command, after) == "inconclusive"
    assert get_verdict(query, before, "pwd > /dev/null", after) == "inconsistent"


def test_a_process_cannot_clean_up_after_sigkill():
    assert get_verdict("ls /srv/app", "app.lock\napp.py", "kill -9 4411", "app.py") == "inconsistent"
