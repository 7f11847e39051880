"""Classifies the files that tools write for internal use, such as locks, caches and logs. They are not effects."""

from __future__ import annotations

_DIRECTORIES = (
    *("/run/sudo/", "/var/lib/sudo/", "/var/cache/apt/", "/var/cache/debconf/", "/var/cache/ldconfig/"),
    *("/var/lib/apt/", "/var/lib/dpkg/", "/var/log/apt/", "/var/lib/logrotate/", "/run/lock/"),
    "/var/log/journal/",
)
_FILES = {
    *(
        "/run/sudo",
        "/var/log/apt",
        "/var/lib/sudo",
        "/run/adduser",
        "/etc/.pwd.lock",
        "/etc/ld.so.cache",
        "/etc/ld.so.cache~",
    ),
    *("/var/log/dpkg.log", "/var/log/alternatives.log", "/var/log/lastlog", "/var/log/faillog"),
    *("/var/log/wtmp", "/var/log/btmp", "/run/utmp", "/run/mount"),
}
_ACCOUNT_FILES = tuple(f"/etc/{name}" for name in ("passwd", "group", "shadow", "gshadow", "subuid", "subgid"))
_BASE_NAMES = {"__pycache__", ".sudo_as_admin_successful", ".wget-hsts", ".lesshst", ".npm"}
_GIT_FILE_NAMES = {"FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG"}
_TEMPORARY_PREFIXES = ("/tmp/sh-thd", "/tmp/apt", "/tmp/clearsigned", "/tmp/crontab.", "/var/spool/cron/crontabs/tmp.")


def is_housekeeping(path: str) -> bool:
    """Return whether `path` is a lock, cache, backup or log that a tool maintains."""
    name = path.rpartition("/")[2]
    if path in _FILES or path.startswith(_DIRECTORIES) or name in _BASE_NAMES or "/__pycache__/" in path:
        return True
    if path.endswith("/.config/procps") or "/.npm/_" in path:
        return True
    if path.startswith(_ACCOUNT_FILES):
        return name.endswith(("-", "+", ".lock")) or name.partition(".")[2].isdigit()
    return "/.git/" in path and name in _GIT_FILE_NAMES


def is_temporary_file(path: str) -> bool:
    """Return whether `path`, created and deleted within one command, was a tool's temporary file."""
    return is_housekeeping(path) or path.startswith(_TEMPORARY_PREFIXES) or "/.git/" in path
