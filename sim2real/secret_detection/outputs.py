"""Detects secrets that only their origin identifies: the content of `token.txt`, or the output of `echo $TOKEN`."""

import re
from collections.abc import Iterator

from sim2real.secret_detection.names import Sensitivity, classify_name, is_secret_file
from sim2real.secret_detection.patterns import QUOTED
from sim2real.secret_detection.tables import find_query_secrets
from sim2real.secret_detection.values import Span, is_secret_value, looks_generated

_COMMAND_SEPARATOR = re.compile(r"&&|\|\||[;\n]")
_SILENT_COMMAND = re.compile(r"\s*(?:cd|export|set|source|echo\s*$|$)")
_OPERAND = re.compile(r"[^\s'\"<>|()]++")
_FILE_READER = re.compile(r"(?<![\w-])(?:cat|head|tail|less|more|strings|base64|tr|grep|cut)\s([^|>]*+)")
_VARIABLE_READER = re.compile(r"\b(?:echo|printf)\s[^$|>]{0,20}\$\{?(\w++)|\bprintenv\s++(\w++)")
_CREDENTIAL_READER = re.compile(
    r"\b(?:auth token|print-(?:access|identity)-token|get-login-password|pass show|create token|op read|"
    r"secrets versions access|SecretString|jsonpath=\S{0,3}\.data)\b"
)
_FIELD_READER = re.compile(r"(?:\bjq (?:-\w )?|\byq |-field[= ]|--query |output -raw |\bget )['\"]?([\w.:/-]++)")
_LOSSY_FILTER = re.compile(r"\|\s*(?:wc|\w{2,6}sum)\b")
_MESSAGE = re.compile(r": |^==> ")
_CODE = re.compile(r"[\s'\"]|\w[(\[]")
_LINE = re.compile(r"^(?: *+\d++[\t→])?[ \t]*+([^\r\n]*\S)", re.MULTILINE)
_STRUCTURED_LINE = re.compile(r"[\w.-]{1,60} ?(?:=[^=]|: )|[#\[{}<\"]|-----")
_ACCOUNT_PREFIX = re.compile(r"[\w.@/-]{1,60}:(?=\S)")
_ECHO_TO_FILE = re.compile(
    rf"\b(?:echo|printf)(?: +-[ne]| +['\"]%s(?:\\n)?['\"])? +(?:{QUOTED}|([^\s'\"`;&|<>()\\]++))"
    r" *(?:>>?|\| *(?:sudo +)?tee(?: +-a)?) *['\"]?(?P<path>[^\s'\";&|]++)"
)
_HEREDOC = re.compile(r"^([^\n<]*+)<<-? *['\"]?(\w++)['\"]?([^\n]*+)\n((?:(?!\2$)[^\n]*+\n)*+)", re.MULTILINE)
_REDIRECTION = re.compile(r"(?:>|\btee(?: -a)?) *['\"]?([^\s'\";&|>]++)")
_PROMPT = re.compile(r"[$#] (cat [^\s]{1,200}+)\r?\n([^\r\n]++)")


def find_output_secrets(command: str, output: str) -> Iterator[Span]:
    """Yield the spans of `output` that are secret because of the `command` that printed it."""
    yield from find_query_secrets(command, output)
    parts = [part for part in _COMMAND_SEPARATOR.split(command) if not _SILENT_COMMAND.match(part)]
    reader_count = sum(map(_prints_secret, parts))
    if reader_count:
        # The lines of other commands are mixed in unless every part prints a secret.
        yield from find_content_secrets(
            output, Sensitivity.CERTAIN if reader_count == len(parts) else Sensitivity.POSSIBLE
        )


def find_content_secrets(content: str, sensitivity: Sensitivity = Sensitivity.CERTAIN) -> Iterator[Span]:
    """Yield the lines of a secret file's `content`, except messages, comments and settings, which have other rules."""
    lines = list(_LINE.finditer(content)) if "-----BEGIN" not in content else []
    for line in lines:
        if _MESSAGE.search(line[1]) or _STRUCTURED_LINE.match(line[1]):
            continue
        account = _ACCOUNT_PREFIX.match(line[1]) if "://" not in line[1] else None
        start = line.start(1) + (account.end() if account else 0)
        value = content[start : line.end(1)]
        is_only_line = len(lines) == 1 and value.count(" ") < 6
        is_token = (account or looks_generated(value)) and not _CODE.search(value)
        if is_secret_value(value, sensitivity) and (is_only_line or is_token):
            yield start, line.end(1)


def find_file_secrets(text: str) -> Iterator[Span]:
    """Yield what the shell code in `text` writes to a secret file, and what a quoted session reads from one."""
    if "echo" in text or "printf" in text:
        yield from _find_echoed_secrets(text)
    if "<<" in text:
        yield from _find_heredoc_secrets(text)
    yield from _find_session_secrets(text)


def _find_echoed_secrets(text: str) -> Iterator[Span]:
    for echo in _ECHO_TO_FILE.finditer(text):
        if is_secret_file(echo["path"]):
            group = next(index for index, value in enumerate(echo.groups(), 1) if value)
            yield from _offset_spans(find_content_secrets(echo[group].removesuffix("\\n")), echo.start(group))


def _find_heredoc_secrets(text: str) -> Iterator[Span]:
    for heredoc in _HEREDOC.finditer(text):
        if any(map(is_secret_file, _REDIRECTION.findall(heredoc[1] + heredoc[3]))):
            yield from _offset_spans(find_content_secrets(heredoc[4]), heredoc.start(4))


def _find_session_secrets(text: str) -> Iterator[Span]:
    for prompt in _PROMPT.finditer(text):
        if _prints_secret(prompt[1]):
            yield from _offset_spans(find_content_secrets(prompt[2], Sensitivity.POSSIBLE), prompt.start(2))


def _offset_spans(spans: Iterator[Span], offset: int) -> Iterator[Span]:
    return ((start + offset, end + offset) for start, end in spans)


def _prints_secret(command: str) -> bool:
    if _LOSSY_FILTER.search(command):
        return False
    if _CREDENTIAL_READER.search(command):
        return True
    for reader in _FILE_READER.finditer(command):
        operands = [operand for operand in _OPERAND.findall(reader[1]) if not operand.startswith("-")]
        if any(map(is_secret_file, operands[1:] if reader[0].startswith("grep") else operands)):
            return True
    names = [match[match.lastindex or 0] for match in _VARIABLE_READER.finditer(command)]
    names += [name for name in _FIELD_READER.findall(command) if name != "secret"]
    return any(classify_name(name) is Sensitivity.CERTAIN for name in names)
