"""Classify a command's error message and extract its subject."""

import re
from dataclasses import dataclass
from typing import Literal

from sim2real.replay.shell.lazy_regex import lazy_pattern

ErrorKind = Literal[
    "notice", "no_command", "no_sudo", "missing", "denied", "is_dir", "not_dir", "exists", "not_empty", "same_file",
    "no_process", "no_user", "no_group", "no_package", "no_service", "no_repository", "network", "failsafe", "syntax",
    "usage", "machine", "other",
]  # fmt: skip

SHELL = re.compile(
    r"(?:/usr)?(?:/bin/)?-?(?:bash|sh|dash|zsh|fish|sudo)(?:: |:\d+: )|\S+: (?:line )?\d+: .*(?:not found|"
    r"denied|No such|Is a dir)|Command '\S+' not found|Sorry, (user|try) |\[sudo\] password for |"
    r"\S+ is not in the sudoers"
)
QUOTED = re.compile(r"['`\u2018\"]((?:[^'\u2019\"]|(?<=\w)'(?=\w))+)['\u2019\"]")
PREFIX = re.compile(
    r"^(?:\S*sh: )?(?:(?:line )?\d+: )?(?:[\w./-]+: (?:(?:line )?\d+: )?(?=.*: ))?(?:can't (?:read|open|"
    r"cd to) |cannot (?:create|open) )?"
)
ERROR_PATTERN_SOURCES: list[tuple[ErrorKind, str]] = [
    ("notice", r"removing leading|mail spool|warning|^W: |^N: |: (remove|descend|overwrite).*\?|^try '|^usage|"
     r"password for|^hint:|^sorry, try again|"
     r"unable to resolve host|use --no-preserve|exiting with failure|ignoring input|appending output|"
     r"broken pipe|terminated by signal 13|binary file|records (in|out)|possible unquoted|"
     r"^\S+: (created|removing) directory|: line \d+: `|^rsync error|error is not recoverable|child returned"),
    ("no_command", r"command not found|^command '\S+' not found|\d: \S+: not found$|unknown command"),
    ("no_sudo", r"not in the sudoers|is not allowed to|password is required|incorrect password attempt|"
     r"terminal is required|may not run sudo"),
    ("failsafe", r"dangerous to operate|clean.requireForce|refusing to remove '\.'"),
    ("syntax", r"^\S*sh: .*(syntax error|unexpected eof|bad substitution|ambiguous redirect)"),
    ("no_process", r"no such process|no process found"),
    ("no_user", r"no such user|user .* does not exist|invalid user|unknown user"),
    ("no_group", r"group .* does not exist|invalid group"),
    ("no_package", r"unable to locate package|no installation candidate|no packages found|is not installed"),
    ("no_service", r"unit \S+ (could )?not (be )?(found|loaded)|unit file \S+ does not exist|unrecognized service"),
    ("no_repository", r"not a git repository"),
    ("network", r"could not resolve|unable to resolve|failed to connect|connection refused|timed out|unreachable"),
    ("missing", r"no such file or directory|no matches found|directory nonexistent|no crontab for|can't cd|"
     r"cannot find or open"),
    ("denied", r"permission denied|operation not permitted|are you root|only root|must be root|access denied|"
     r"authentication (is )?required|superuser privilege|readonly database|must be privileged"),
    ("is_dir", r"is a directory|omitting directory"),
    ("not_dir", r"not a directory"),
    ("exists", r"file exists|already exists"),
    ("not_empty", r"directory not empty"),
    ("same_file", r"are the same file|input file is output file|subdirectory of itself|into itself"),
    ("usage", r"invalid option|unrecognized option|unknown predicate|missing (file )?operand|missing argument|"
     r"extra operand|failed to parse argument|arguments must be process|paths must precede|invalid mode|"
     r"missing destination|unterminated|unknown option to|invalid argument .* to|requires an argument"),
    ("machine", r"read-only file system|resource busy|no space left|input/output error|cannot allocate"),
]  # fmt: skip
ERROR_PATTERNS = [(kind, lazy_pattern(pattern, re.IGNORECASE)) for kind, pattern in ERROR_PATTERN_SOURCES]


@dataclass(frozen=True)
class CommandError:
    """One parsed line of error output."""

    kind: ErrorKind
    subject: str | None
    """The path, program, PID or name that the error refers to, as spelled in the message."""
    line: str


def parse_error(line: str) -> CommandError:
    """Parse `line`. Its kind is that of the first of `ERROR_PATTERNS` to match, or `other`."""
    line = line[:2000].strip()
    kind: ErrorKind = next((kind for kind, pattern in ERROR_PATTERNS if pattern.search(line)), "other")
    return CommandError(kind, _extract_subject(kind, line), line)


def _extract_subject(kind: ErrorKind, line: str) -> str | None:
    """Return the path, program, PID or name that the error `line` refers to, or None."""
    if kind == "no_process":
        match = re.search(r"\((\d+)\)|^(\S+): no process", line)
        return match and (match[1] or match[2])
    if "No such" not in line and (match := re.match(r"(?:zsh|cd|fish)(?::cd:\d+)?: [a-zU][a-z ]+: (.+)", line)):
        return match[1]
    if quoted := QUOTED.findall(line):
        return str(quoted[-1] if re.search(r"cannot move|cannot create .* to ", line) else quoted[0])
    if kind == "no_command":
        match = re.search(r"(\S+): (?:command )?not found", line)
    elif kind in ("no_package", "no_service", "no_user", "no_group"):
        match = re.search(
            r"(?:[Pp]ackage|[Uu]nit(?: file)?|matching|user|group) (\S+?)\.?(?: |$)|^\w+: (\S+): no such", line
        )
        return match and (match[1] or match[2])
    else:
        match = re.match(r"([^:]+): ", PREFIX.sub("", line, count=1)) if line.count(": ") > 1 else None
    return match[1] if match else None
