"""The directories, accounts and path conventions of every Ubuntu or Debian machine."""

import re

MIB = 2**20
CRONTABS = "/var/spool/cron/crontabs"
DIRECTORIES = frozenset(
    [
        "/",
        "/bin",
        "/boot",
        "/dev",
        "/etc",
        "/home",
        "/lib",
        "/lib64",
        "/media",
        "/mnt",
        "/opt",
        "/proc",
        "/root",
        "/run",
        "/sbin",
        "/srv",
        "/sys",
        "/tmp",
        "/usr",
        "/var",
        "/usr/bin",
        "/usr/sbin",
        "/usr/lib",
        "/usr/share",
        "/usr/include",
        "/usr/src",
        "/usr/local",
        "/usr/local/bin",
        "/usr/local/sbin",
        "/usr/local/lib",
        "/usr/local/share",
        "/usr/local/etc",
        "/var/backups",
        "/var/cache",
        "/var/lib",
        "/var/local",
        "/var/lock",
        "/var/log",
        "/var/mail",
        "/var/opt",
        "/var/run",
        "/var/spool",
        "/var/tmp",
        "/var/spool/cron",
        "/var/spool/cron/crontabs",
        "/var/cache/apt",
        "/var/cache/apt/archives",
        "/var/lib/apt",
        "/var/lib/apt/lists",
        "/var/lib/dpkg",
        "/var/log/apt",
        "/etc/apt",
        "/etc/ssh",
        "/etc/ssl",
        "/etc/apt/sources.list.d",
        "/etc/cron.d",
        "/etc/cron.daily",
        "/etc/cron.hourly",
        "/etc/cron.weekly",
        "/etc/cron.monthly",
        "/etc/default",
        "/etc/init.d",
        "/etc/logrotate.d",
        "/etc/profile.d",
        "/etc/skel",
        "/etc/sudoers.d",
        "/etc/systemd",
        "/etc/systemd/system",
        "/etc/alternatives",
        "/etc/security",
        "/etc/pam.d",
        "/dev/shm",
    ]
)
SKELETON = (".bash_logout", ".bashrc", ".profile")
"""The files in a new home directory."""
WORLD_WRITABLE = frozenset({"/tmp", "/var/tmp", "/dev/shm", "/var/lock"})
PRIVATE = frozenset({"/root", "/var/spool/cron/crontabs", "/etc/shadow", "/etc/gshadow", "/etc/sudoers"})
MIN_USAGE = {"/": 20 * MIB, "/usr": 20 * MIB, "/usr/bin": MIB, "/usr/lib": 5 * MIB, "/etc": 64 * 1024}
"""The minimum disk usage of these directories, in bytes, on a machine that can run `du`."""
GROUPS = frozenset(
    [
        "root",
        "daemon",
        "bin",
        "sys",
        "adm",
        "tty",
        "disk",
        "lp",
        "mail",
        "news",
        "uucp",
        "man",
        "proxy",
        "kmem",
        "dialout",
        "cdrom",
        "floppy",
        "tape",
        "sudo",
        "audio",
        "dip",
        "www-data",
        "backup",
        "operator",
        "list",
        "src",
        "shadow",
        "utmp",
        "video",
        "plugdev",
        "staff",
        "games",
        "users",
        "nogroup",
        "crontab",
    ]
)
USERS = frozenset(
    [
        "root",
        "daemon",
        "bin",
        "sys",
        "sync",
        "games",
        "man",
        "lp",
        "mail",
        "news",
        "uucp",
        "proxy",
        "www-data",
        "backup",
        "list",
        "nobody",
    ]
)

_VIRTUAL = re.compile(r"/(proc|sys|dev)(/(?!shm/)|$)")
_VITAL = re.compile(
    r"/(usr/)?(s?bin|lib(32|64|x32|exec)?)(/|$)|/var/lib/dpkg(/|$)|/var/(run|lock)$"
    r"|/etc/(passwd|group|g?shadow|sudoers|os-release|ld\.so\..*|nsswitch\.conf|pam\.d.*|alternatives.*)-?$"
)
_SYSTEM = re.compile(
    r"/$|/(usr(?!/local/.)|var$|run(?!/.*/)|boot|s?bin|lib\w*|proc|sys|dev)(/|$)|/(etc|var/(lib|cache|spool))(/[^/]+)?$"
)
_LOG = re.compile(r"(?:/logs?/.*|\.log|_log|\.out|\.err|_history)$")
_ROTATED_LOG = re.compile(r"\.(?:\d+|gz|xz|bz2|zip|old|bak)$")
_SPARSE = re.compile(r"/var/log/(?:lastlog|faillog|tallylog)$")


def is_log(path: str) -> bool:
    """Return whether `path` is an active log file, as opposed to a rotated one."""
    return bool(_LOG.search(path)) and not _ROTATED_LOG.search(path)


def is_sparse(path: str) -> bool:
    """Return whether `path` is a sparse file on stock Linux."""
    return bool(_SPARSE.match(path))


def is_virtual(path: str) -> bool:
    """Return whether `path` is in a kernel file system: /proc, /sys, or /dev outside /dev/shm."""
    return bool(_VIRTUAL.match(path))


def is_vital(path: str) -> bool:
    """Return whether `path` is virtual, or is a program, library or configuration file that the system needs."""
    return bool(_VITAL.match(path)) or is_virtual(path)


def is_system(path: str) -> bool:
    """Return whether `path` belongs to the operating system and not to a user or an application."""
    return bool(_SYSTEM.match(path)) or is_vital(path)
