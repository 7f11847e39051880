"""Detect that a trajectory ran on another platform, locale or shell than the sandbox's, or uses aliases or links."""

from sim2real.replay.shell.lazy_regex import lazy_pattern

OTHER_PLATFORM = lazy_pattern(
    r"(?m)^(?:Darwin|\w+BSD|MINGW|MSYS|CYGWIN|zsh[:(]|fish:|BusyBox v)|^/(?:usr/)?bin/(?:zsh|fish)$|/Users/\w|"
    r"/opt/homebrew|ProductName:\s+[Mm]ac|NAME=\"Alpine|/mnt/[a-z]/|^[-d][-rwx]{9}@ |"
    r" (?:exfat|ntfs3?|cifs|drvfs|apfs|fuseblk)\b|/(?:media|mnt)/\S+ type vfat|"
    r"'\$'\\n''|\bls +-\w*[bQq]\b|\b(?:touch|mv|cp|mkdir) .*\$'[^']*\\n"
)
"""Another operating system, shell or a case-insensitive file system; or file names that hold a newline."""
OTHER_LOCALE = lazy_pattern(
    r"(?m)\b(?:LANG|LC_ALL)=\"?(?!en_|C\b|POSIX)[a-z]{2}_|^(?:insgesamt|totale|totaal|razem|\u0438\u0442\u043e\u0433"
    r"\u043e|\u603b\u7528\u91cf|\u603b\u8ba1|\u5408\u8a08) \d|Datei oder Verzeichnis|Aucun fichier|No existe el"
)
POSIX_SHELL = lazy_pattern(r"(?m)^(?:/bin/)?(?:da)?sh: \d+: |^-e ")
"""Commands ran in dash, whose `echo`, braces and syntax differ from bash's."""
ALIAS = lazy_pattern(r"\balias ([\w.-]+)=|\b([\w.-]+)(?: is an alias| is aliased to|: aliased to| is a function)")
HARD_LINK = lazy_pattern(
    r"(?m)^\s*(?:\d+ +)?-[-rwxsStT]{9}\S? +(?:[2-9]|\d\d+) |regular file\n.*Links: (?:[2-9]|\d\d)|\bstat .*%[hi]|"
    r"\bls +-\w*i\b| -samefile | -links | -inum |--link-dest|\bcp +-\w*l|\bln +(?!-\w*s|--sym)|\blink +\S+ +\S+$"
)
SYMBOLIC_LINK = lazy_pattern(r"readlink|realpath|\bln +-\w*s| -> |[Ss]ym(?:bolic )?link|-type l\b|(?:test|\[) -[Lh] ")


def may_have_symbolic_links(text: str) -> bool:
    """Return whether `text` shows, makes or looks for a symbolic link."""
    return bool(SYMBOLIC_LINK.search(text))


def may_have_hard_links(text: str) -> bool:
    """Return whether `text` shows, makes or looks for a file with several names."""
    return bool(HARD_LINK.search(text))


def is_other_platform(text: str) -> bool:
    """Return whether `text`, a trajectory's directory, commands and outputs, shows another platform or locale."""
    return bool(OTHER_PLATFORM.search(text) or OTHER_LOCALE.search(text))


def is_posix_shell(text: str) -> bool:
    return bool(POSIX_SHELL.search(text))


def find_aliased_programs(text: str) -> frozenset[str]:
    """Return the names that `text` defines or shows as aliases, apart from those that only turn on color."""
    matches = ALIAS.finditer(text) if "alias" in text or "is a function" in text else ()
    return frozenset(match[1] or match[2] for match in matches if "--color" not in text[match.end() : match.end() + 20])
