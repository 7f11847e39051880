"""Sanitizes and formats untrusted text for terminals and spreadsheets."""

import re

# C0 and C1 controls but tab and newline, line separators, direction overrides, and lone surrogates.
CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
FORMULA_PREFIXES = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def escape_control_characters(text: str) -> str:
    """Return `text` with each control character replaced by its escape sequence, such as `\\x1b`."""
    return CONTROL_CHARACTERS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def format_single_line(text: str, max_length: int | None = None) -> str:
    """Return `text` as one line of at most `max_length` characters, with control characters escaped."""
    line = escape_control_characters(text.strip()).replace("\n", "\\n").replace("\t", " ")
    return line if max_length is None or len(line) <= max_length else line[: max_length - 3] + "..."


def escape_formula(text: str) -> str:
    """Return `text`, prefixed with a quote if a spreadsheet would evaluate it as a formula."""
    return "'" + text if text.lstrip().startswith(FORMULA_PREFIXES) else text


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """Return `count` with the singular or plural noun: `1 step`, `1,200 steps`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
