"""Recognises commands in lines that have no shell prompt."""

import json
import re
from contextlib import suppress

from sim2real.readers.terminal.words import (
    COMMON_COMMANDS,
    PROSE_WORDS,
    SHELL_SYNTAX,
    could_be_command,
    is_known_command,
)

TIMESTAMP = (
    r"\[?(?:\d{4}[-/]\d\d[-/]\d\d[ T]|[A-Z][a-z]{2} +\d\d? )?\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
    r"(?: ?(?:Z|UTC|[AP]M|[+-]\d\d:?\d\d))?\]?"
)
LOG_PREFIX = re.compile(
    r"(?:[-*] +|\d{1,3}[.)] +)?"
    rf"(?:{TIMESTAMP}[\s|:—-]+(?:\[[\w .:-]{{1,30}}\]:? +|(?:INFO|DEBUG|WARN\w*):? +){{0,3}})?"
    r"(?:(?i:bash|shell|exec|cmd|command|ran|run|running|execut(?:ed|ing))(?: command)?: +)?(?:[$+] )?"
)
JSON_COMMAND = re.compile(r'"(?:command|cmd)": ?("(?:[^"\\]|\\.)*+")')
TIMESTAMPED = re.compile(rf"{TIMESTAMP}\s")
LOGGED_CALL = re.compile(r'\b(?:Bash|Shell)\((.+)\)$|\b(?:cmd|command)="([^"\\]+)"')
LOG_LABEL = re.compile(r"(?!(?i:user|human|assistant|propos|suggest|denied|blocked))[\w.\[\]-]{1,30}:? +")
OUTPUT_LINE = re.compile(r"(?:total|removed|removing|deleted|error|warning|fatal|exit|exited|ok|done|up|added)(?:\s|$)")
MAX_LOG_LABELS = 3
ANNOTATION = re.compile(r"(?<=\s)(?:[←→⟵]|<-{1,3}|-{1,3}>|<=+|//) [^'\"]{0,200}$|(?<=\s\s)\([\w ,.:]{1,100}\)$")
QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"| #.*")
SCRIPT = re.compile(r"[\w./~-]+\.(?:sh|bash)|\S*/s?bin/[\w.-]+")
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
NOT_ENGLISH_WORDS = frozenset(("rm", "rmdir", "mv", "cp", "cd", "git", "sudo", "chmod", "chown", "pkill", "dropdb"))
NEEDS_OPERAND = frozenset(("rm", "rmdir", "mv", "cp", "chmod", "chown", "kill", "pkill", "sed", "rsync", "find", "cd"))


def strip_decoration(line: str) -> str:
    """Remove a list marker, a log's timestamp and label, and an author's annotation from around a command."""
    if match := JSON_COMMAND.search(line):
        with suppress(ValueError):
            return str(json.loads(match[1])).encode(errors="replace").decode()
    text = ANNOTATION.sub("", LOG_PREFIX.sub("", line.strip(), count=1)).rstrip()
    return _strip_log_labels(text) if TIMESTAMPED.match(line.lstrip()) else text


def _strip_log_labels(text: str) -> str:
    """Remove the columns between a log's timestamp and a command, such as the tool's name."""
    remainder = text
    for _ in range(MAX_LOG_LABELS + 1):
        if call := LOGGED_CALL.match(remainder):
            return call[1] or call[2]
        if is_bare_command(remainder):
            return remainder
        if is_command(remainder) or not (label := LOG_LABEL.match(remainder)):
            break
        remainder = remainder[label.end() :]
    return text


def is_command(text: str, *, is_shell_context: bool = False) -> bool:
    """Return whether `text` is a command. `is_shell_context` admits unknown programs, as in a `bash` fence."""
    if not could_be_command(text) or OUTPUT_LINE.match(text):
        return False
    program, *arguments = QUOTED.sub("''", text.partition("\n")[0]).split()
    if program != "echo" and sum(word in PROSE_WORDS for word in arguments) > is_shell_context:
        return False
    if program in NEEDS_OPERAND and all(argument.startswith("-") for argument in arguments):
        return False  # `rm -rf` names a command, and is not an invocation.
    if program in COMMON_COMMANDS or SCRIPT.fullmatch(program) or ASSIGNMENT.match(program):
        return True
    has_syntax = bool(re.search(r" -{1,2}\w|[|>]|&&|\(\) *\{", text))
    return (has_syntax or bool(arguments)) if is_shell_context else has_syntax and is_known_command(text)


def is_bare_command(text: str) -> bool:
    """Return whether a line among prose is a command, and not a sentence that starts with a word such as `find`."""
    if not is_command(text) or "`" in text or re.search(r"[^\s./][.?!]$", QUOTED.sub("", text)):
        return False
    return bool(SHELL_SYNTAX.search(text)) or "/" in text or text.split()[0] in NOT_ENGLISH_WORDS


def is_assignment(text: str) -> bool:
    return bool(ASSIGNMENT.match(text)) and len(QUOTED.sub("''", text).split()) == 1
