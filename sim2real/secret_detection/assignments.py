"""Detects the value that follows a secret name: `NAME=value`, `name: value`, `--name value` and their variants."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sim2real.secret_detection.names import MAX_NAME_LENGTH, TRIGGERS, Sensitivity, classify_name, lower_ascii
from sim2real.secret_detection.patterns import QUOTED
from sim2real.secret_detection.values import (
    MAX_INSPECTED_LENGTH,
    Span,
    is_expression,
    is_secret_value,
    is_type_name,
    looks_generated,
)

_TRIGGER = re.compile("|".join(TRIGGERS))
_NAME_CHARACTERS = re.compile(r"[\w.-]*+")
_SEPARATOR = re.compile(
    r"""(?P<quote>\\{0,7}["'`]|\*\*)?\]?(?:
        [ \t]{0,40}(?P<equals>:=|=>|\?=|=(?![=~]))
        | :\ ?(?:str|string)\ (?P<typed>=)
        | (?:[ ]\d|[ ]\(\w{1,20}\))?[ ]?(?P<colon>:(?!:))(?:\*\*)?
        | (?<=["'])(?P<comma>,)
    )[ \t]{0,80}""",
    re.VERBOSE,
)
_QUOTED_VALUE = re.compile(rf"[bur]?(?:(?:\"\"(?=\")|''(?='))?(?:{QUOTED}))|`([^`\s]++)`")
_WORD = re.compile(
    r"""(?:\\?["'])?((?:[^\s'"`;&|<>(),}\\]|[;&,](?![\s;&,>'"\\]|[\w. -]{1,40}[=:]|$)|\([^\s()'"]{0,80}\)|"""
    r"""(?<=\w)[|<(}](?=\w))++)"""
)
_SHELL_WORD = re.compile(r"""((?:[^\s'"`;&|<>()\\]|\\[^\sn"'])++)""")
_LINE_PREFIX = re.compile(
    r"(?:[\w./-]++:(?:\d++:)?)?\s*+(?:\d++[\t→:|]\s*+)?(?:[-+#><]\s*+)?(?:(?:export|set|ENV|ARG)\s++|Environment=)?"
)
_LINE_END = re.compile(r"[\r\n\0]|\\[rn]|\s#|\\\s")
_COMMAND_SYNTAX = re.compile(
    r"\s(?:--?[a-z]|[|&<>]|\.{0,2}/|[\w.-]+=|\$)|;\s|"
    r"\s(?:sudo|env|make|npm|node|python3?|bash|sh|psql|pg_dump|mysql|docker|git|aws|gh|terraform)\b"
)
_NEXT_PAIR = re.compile(r"[;&,][\w ]{1,40}=")
_OPTION_GAP = re.compile(r"[ \t]{1,40}(?!-)")
_SETTER = re.compile(r"(?:\bENV|\bsetenv|\bconfig(?:ure)? set) +(?:\S*[/:])?$")
_PROSE_GAP = re.compile(
    r"(?: (?:for|of) (?:[\w@.'\"`-]{1,60} ){0,3}[\w@.'\"`-]{1,60})?"
    r"(?: (?:is|was|to|as|(?:has been |is |was )?(?:set|changed|reset) to)(?: now)?)?:?[ \t]{1,40}[\"'`*]{0,2}"
)
_PROSE_WORD = re.compile(r"[^\s'\"`\\]*[^\s'\"`\\.,;:)*]")
_DEFAULT_VALUE = re.compile(r":[-=]?+([^\s{}$?+'\"][^\s{}]{0,200})\}")
_BLOCK_SCALAR = re.compile(r"([|>][+-]?)?\r?\n( ++)(\S[^\r\n]*+(?(1)(?:\r?\n\2[^\r\n]++)*+))")
_MESSAGE = re.compile(r": | (?:no|not|the|an?|is|are|of|to|in|with|for|has|be|required|but|and) ")
_FILE_NAME = re.compile(r"\.(?:jsonl?|ya?ml|txt|md|py|sh|log|csv|traj|eval)$")
_CODE_CHARACTER = re.compile(r"[:(\[]")
_STATUS_WORD = re.compile(
    r"(?:not|no|invalid|missing|expired|valid|found|failed|error|denied|permission|command|unbound|set|unset|ok|"
    r"present|absent|enabled|disabled|empty|hidden|redacted|unknown|incorrect|sorry|the|a|an|is|your)(?![^\s.,:])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Name:
    """An occurrence of a secret name."""

    text: str
    end: int
    sensitivity: Sensitivity
    prefix: str
    """The text between the start of the line and the name, of at most `MAX_NAME_LENGTH` characters."""
    is_shell_code: bool
    """True in a command, outside any here-document."""

    @property
    def starts_line(self) -> bool:
        return not self.is_shell_code and bool(_LINE_PREFIX.fullmatch(self.prefix))

    @property
    def starts_string(self) -> bool:
        """True directly after an opening quote or an escaped newline, as in `echo "NAME=value"`."""
        return self.prefix.removesuffix("export ").endswith(('"', "'", "\\n"))


def find_assignments(text: str, is_command: bool) -> Iterator[Span]:
    """Yield the span of each secret value. If `is_command`, an unquoted value ends where the shell would end it."""
    shell_code_end = len(text.partition("<<")[0]) if is_command else 0
    lowered, position = lower_ascii(text), 0
    while trigger := _TRIGGER.search(lowered, position):
        start, position = _expand_name(text, trigger.start())
        name_text = text[start:position].rstrip(".")
        sensitivity = classify_name(name_text)
        if sensitivity is Sensitivity.NONE:
            continue
        prefix = text[max(0, start - MAX_NAME_LENGTH) : start].rpartition("\n")[2]
        name = Name(name_text, position, sensitivity, prefix, is_shell_code=start < shell_code_end)
        if span := _find_value(text, name):
            yield span
            position = span[1]


def _expand_name(text: str, index: int) -> Span:
    """Return the span of the identifier that contains `index`."""
    before = text[max(0, index - MAX_NAME_LENGTH) : index]
    start = index - _match_length(before[::-1], 0)
    if text[max(0, start - 1) : start + 1] in ("\\n", "\\t"):
        start += 1
    return start, index + _match_length(text, index)


def _match_length(text: str, index: int) -> int:
    match = _NAME_CHARACTERS.match(text, index)
    return len(match[0]) if match else 0


def _find_value(text: str, name: Name) -> Span | None:
    separator = _SEPARATOR.match(text, name.end)
    if not separator:
        return _find_argument(text, name) or _find_in_prose(text, name)
    start = separator.end()
    if name.prefix.endswith("${"):
        return _find_default_value(text, name)
    if not _is_assignment(name, separator):
        return None
    if quoted := _QUOTED_VALUE.match(text, start):
        return _accept_quoted(text, name, separator, quoted)
    if separator["comma"] or separator["typed"]:
        return None
    if separator["colon"] and (block := _BLOCK_SCALAR.match(text, start)):
        if not block[1] and _CODE_CHARACTER.search(block[3]):
            return None
        # Without `|` or `>`, the indented lines are usually a nested mapping or code.
        return _accept_if_secret(text, block.span(3), name.sensitivity if block[1] else Sensitivity.POSSIBLE)
    if separator[0] == "=":
        return _find_variable_value(text, name, start)
    return _find_setting_value(text, name, start, separator[0])


def _is_assignment(name: Name, separator: re.Match[str]) -> bool:
    """Return whether `separator` assigns a value to `name`."""
    if (
        name.prefix.endswith("$")
        or (name.prefix.endswith("/") and name.text == "passwd")
        or (separator[0].startswith("= ") and name.is_shell_code)
    ):
        return False
    if separator["colon"] and (name.prefix.endswith("/") or _FILE_NAME.search(name.text)) and separator[0] != ":":
        return False  # An error message about a path.
    if separator["colon"] and name.text == "PASS":
        return False  # The result of a test.
    closes_longer_string = separator["quote"] and not name.prefix.endswith(separator["quote"][-1])
    return bool(separator["equals"]) or not closes_longer_string


def _accept_if_secret(text: str, span: Span | None, sensitivity: Sensitivity) -> Span | None:
    return span if span and is_secret_value(_get_value(text, span), sensitivity) else None


def _get_value(text: str, span: Span) -> str:
    return text[span[0] : min(span[1], span[0] + MAX_INSPECTED_LENGTH)]


def _accept_quoted(text: str, name: Name, separator: re.Match[str], quoted: re.Match[str]) -> Span | None:
    span = quoted.span(quoted.lastindex or 0)
    if not separator["quote"] and name.prefix.count(quoted[0][0]) % 2 and not quoted[0][1].isalnum():
        return None  # The quote closes the string that the name is in: `print("Password: ", end="")`.
    if separator["comma"]:
        is_setter = re.search(r"(?:define|set\w*|put\w*|getenv|environ\.get)\( *[\"']$", name.prefix)
        if not is_setter:
            return _accept_if_secret(text, span, Sensitivity.POSSIBLE)
    return _accept_if_secret(text, span, name.sensitivity)


def _find_default_value(text: str, name: Name) -> Span | None:
    """Find the default in `${NAME:-default}`."""
    default = _DEFAULT_VALUE.match(text, name.end)
    is_substring = default and re.fullmatch(r"[\d:]+", default[1])
    return _accept_if_secret(text, default.span(1), name.sensitivity) if default and not is_substring else None


def _find_variable_value(text: str, name: Name, start: int) -> Span | None:
    """Find the unquoted value in `name=value`."""
    if text.startswith(("$(", "${"), start):
        return None
    is_quoted = name.prefix.count('"') % 2 or name.prefix.count("'") % 2
    word = _read_word(text, start, _SHELL_WORD if name.is_shell_code and not is_quoted else _WORD)
    if name.starts_line or name.starts_string:
        line = _read_line(text, word[0] if word else start, stop_at_quote=name.starts_string)
        value = _get_value(text, line)
        has_more_pairs = _NEXT_PAIR.search(value) and not name.text.isupper()
        if not (_COMMAND_SYNTAX.search(value) or has_more_pairs or value.endswith((",", ";"))):
            is_accepted = _accept_if_secret(text, word or line, name.sensitivity) or _continues_with_secret(value, name)
            return line if is_accepted and (name.text.isupper() or not _is_code(text, name, line)) else None
    if word and not name.is_shell_code and _is_code(text, name, word):
        return None
    return _accept_if_secret(text, word, name.sensitivity)


def _continues_with_secret(value: str, name: Name) -> bool:
    """Return whether `value` is a passphrase whose first word, such as `no`, would not be a secret alone."""
    first_word, _, rest = value.partition(" ")
    return first_word.isalpha() and bool(rest) and name.sensitivity is Sensitivity.CERTAIN


def _find_setting_value(text: str, name: Name, start: int, separator: str) -> Span | None:
    """Find the unquoted value in `name: value` or `name = value`."""
    word = _read_word(text, start, _WORD)
    if not word or _is_code(text, name, word) or _STATUS_WORD.match(text, start):
        return None
    is_generated = looks_generated(_get_value(text, word))
    if separator == ":" or name.prefix.endswith("/"):
        return word if is_generated and _accept_if_secret(text, word, name.sensitivity) else None
    line = _read_line(text, start, stop_at_quote=not name.starts_line)
    if not _accept_if_secret(text, word, name.sensitivity):
        return None
    if name.starts_line and re.search("pass|secret|psk", name.text, re.IGNORECASE):
        is_statement = _get_value(text, line).endswith((",", ";", ":", "{", "(", "."))
        is_message = separator.startswith(":") and not name.prefix.isspace() and _MESSAGE.search(text, *line)
        if not is_statement and not is_message:
            return line
    is_whole_value = word[1] == line[1] and (name.starts_line or name.starts_string)
    return word if is_generated or is_whole_value else None


def _is_code(text: str, name: Name, span: Span) -> bool:
    """Return whether the unquoted value at `span` is an expression or a variable in source code."""
    separator = text[name.end : span[0]]
    line = _get_value(text, _read_line(text, span[0], stop_at_quote=False))
    if is_type_name(line) or line.startswith(("[", "{")):
        return is_type_name(line) or is_expression(line)
    is_yaml_or_env = separator.rstrip() == ":" or (separator == "=" and not name.prefix.isspace())
    if name.starts_line and is_yaml_or_env and not line.endswith((",", ";", "(", "]", "None")):
        return False
    if is_expression(line) or (" =" in separator and re.fullmatch(r"-?\d{1,3}|0x[\da-fA-F]{1,8}", line)):
        return True
    value = _get_value(text, span)
    if not re.fullmatch("[A-Za-z_]+", value):
        return False
    is_argument = text.startswith((",", ")"), span[1]) or separator.startswith(("'", '"'))
    is_statement = name.prefix.endswith("    ") or name.text.startswith(("self.", "this."))
    return is_argument or is_statement or (" =" in separator and classify_name(value) is not Sensitivity.NONE)


def _find_argument(text: str, name: Name) -> Span | None:
    """Find the value in `--name value`, `ENV NAME value` or `config set name value`."""
    is_option = name.text.startswith("--") or (name.text.startswith("-") and name.text.endswith(("pass", "password")))
    gap = _OPTION_GAP.match(text, name.end)
    if not gap or not (is_option or _SETTER.search(name.prefix)):
        return None
    if quoted := _QUOTED_VALUE.match(text, gap.end()):
        return _accept_if_secret(text, quoted.span(quoted.lastindex or 0), name.sensitivity)
    word = _read_word(text, gap.end(), _SHELL_WORD)
    is_help_text = not name.is_shell_code and not name.prefix.strip(" [").removesuffix(",")[2:]
    return _accept_if_secret(text, word, Sensitivity.POSSIBLE if is_help_text else name.sensitivity)


def _find_in_prose(text: str, name: Name) -> Span | None:
    """Find a generated value in `the password for bob is VALUE`, or in a setting with no separator."""
    gap = _PROSE_GAP.match(text, name.end) if name.sensitivity is Sensitivity.CERTAIN else None
    if not gap or name.prefix.endswith(("/", "$")):
        return None
    word = _PROSE_WORD.match(text, gap.end(), gap.end() + MAX_INSPECTED_LENGTH)
    if not word or word[0].startswith("[") or is_expression(word[0]):
        return None
    return _accept_if_secret(text, word.span(), Sensitivity.POSSIBLE)


def _read_word(text: str, start: int, pattern: re.Pattern[str]) -> Span | None:
    word = pattern.match(text, start, start + MAX_INSPECTED_LENGTH)
    if word and word.end() == start + MAX_INSPECTED_LENGTH and is_secret_value(word[1], Sensitivity.POSSIBLE):
        word = pattern.match(text, start)
    return word.span(1) if word else None


def _read_line(text: str, start: int, stop_at_quote: bool) -> Span:
    """Return the span from `start` to the end of the line or a comment. In a very long line, it is one word."""
    rest = text[start : start + MAX_INSPECTED_LENGTH]
    value = _LINE_END.split(rest, maxsplit=1)[0]
    if stop_at_quote:
        value = re.split(r"\\?[\"']", value, maxsplit=1)[0]
    if len(value) == MAX_INSPECTED_LENGTH:
        return _read_word(text, start, _WORD) or (start, start)
    return start, start + len(value.rstrip())
