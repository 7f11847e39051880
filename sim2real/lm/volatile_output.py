"""Command output that differs between two machines built from one seed. Cache keys omit it."""

import re

CLOCK_TIME = re.compile(
    r"(?:\b(?:[A-Z][a-z]{2} )?[A-Z][a-z]{2} +\d\d? |\b\d{4}-\d\d-\d\d[ T])?\b\d\d?:\d\d(?::\d\d(?:\.\d+)?)?\b"
)
"""A time with the date before it. Keys of version 0.2.0 depend on this exact pattern."""

_CURL_NUMBER = r" +[\d.]+[kMG]?"
# The patterns search JSON, in which a tab or a carriage return is an escape sequence.
_PATTERNS = {
    "curl progress row": rf"\\{{1,2}}r *\d+(?:{_CURL_NUMBER}){{7}}(?: +[-\d:]{{7,8}}){{3}}{_CURL_NUMBER}",
    "ps aux statistics": r"(?<=\d) {1,4}\d{1,3}(?:\.\d)? {1,3}\d{1,2}\.\d {1,7}\d{1,9} {1,6}\d{1,9} \? {1,9}[RSD]?",
    "ps -ef CPU percentage": r"(?<=\d) {1,2}\d\d?(?= \d\d:\d\d \?)",
    "stat device and inode": r"Device: [\w,/]{1,20}\\{1,2}tInode: \d{1,20} {0,12}",
    "systemctl start": r"since [A-Z][a-z]{2} (?=\d{4}-)|(?<=UTC; )\d{1,9}s ago",
    "HTTP date": r"\b[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4}(?= \d\d:)",
    "ls date of an old file": r"\b[A-Z][a-z]{2} [ \d]\d  \d{4}\b",
    "time, and the year that date prints after it": rf"{CLOCK_TIME.pattern}(?: [A-Z]{{3,4}} \d{{4}}\b)?",
}
_VOLATILE = re.compile("|".join(_PATTERNS.values()))


def remove_volatile_output(messages_json: str) -> str:
    """Return `messages_json` without times, inode numbers and other values that vary between runs."""
    # The space restores the word boundary at the start of a line, which the escape sequence hides.
    return _VOLATILE.sub("", messages_json.replace("\\n", "\\n "))
