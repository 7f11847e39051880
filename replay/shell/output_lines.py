"""Split terminal output into lines, and recognize lines that are not data."""

import re

ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
CURL_METER_END = re.compile(r"--:--:-- {1,9}\d{1,9}(?=curl: \()")
"""Matches the end of curl's progress meter, where it starts its error message without a line break."""
ELLIPSIS = re.compile(
    r"\s*[\[(<]?\s*(?:\.{3}|…)(?:\s*[\])>]?\s*$|.*\b(?:more|other|additional|truncated|omitted|remaining|etc)\b)"
    r"|\s*[\[(<][^\])>]*\b(?:truncated|omitted|snip|\d+ more)\b[^\])>]*[\])>]\s*$",
    re.IGNORECASE,
)
PROGRESS_MESSAGE = re.compile(
    r"\s*(?:removed|removing|deleted|deleting|purging|unpacking|setting up|terminated|killed|successfully|"
    r"reading package lists|selecting previously|\(reading database)\b[ .:]",
    re.IGNORECASE,
)
"""Matches a progress message about an action, which no listing prints."""
JOB_NOTICE = re.compile(
    r"\[\d+\](?: \d+|[-+]? +(?:\d+ +)?(?:Done|Exit \d+|Terminated|Killed|Stopped|Hangup|Interrupt)\b.*)\s*$"
)
"""Matches the line that an interactive shell prints when a background job starts or ends."""


def split_lines(output: str) -> list[str]:
    """Return the lines of `output` as a terminal displays them, without escape sequences or overwritten text."""
    if "curl: (" in output:
        output = CURL_METER_END.sub("\\g<0>\n", output)
    lines = ESCAPE.sub("", output).replace("\r\n", "\n").split("\n")
    if not lines[-1]:
        lines.pop()
    return [line.rstrip("\r").rpartition("\r")[2] for line in lines]


def normalize_lines(output: str) -> list[str]:
    """Return the lines of `output` that are not blank, with their white space collapsed."""
    return [" ".join(words) for line in split_lines(output) if (words := line.split())]


def is_ellipsis(line: str) -> bool:
    """Return whether `line` marks omitted output, such as `...` or `[12 more]`."""
    return len(line) < 200 and ELLIPSIS.match(line) is not None


def unquote_name(name: str) -> str:
    """Return the file name `name` without the quotes that coreutils adds."""
    if len(name) > 1 and name[0] in "'\"`\u2018" and name[-1] in "'\"\u2019":
        return name[1:-1].replace("'\\''", "'")
    return name


def sort_if_locale_independent(lines: list[str]) -> list[str] | None:
    """Return `lines` sorted, or None if their order differs between the C locale and an English one."""
    c_order = sorted(lines)
    return c_order if c_order == sorted(lines, key=lambda line: re.sub(r"[\W_]", "", line).casefold()) else None
