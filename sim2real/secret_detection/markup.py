"""Detects secrets in XML elements, name and value pairs, and the data of Kubernetes Secrets."""

import re
from collections.abc import Iterator

from sim2real.secret_detection.names import classify_name
from sim2real.secret_detection.patterns import QUOTED
from sim2real.secret_detection.values import Span, is_secret_value

_ELEMENT = re.compile(
    r"<(?P<name>[\w:.-]{1,120}+)(?: [^<>\n]{0,200}+)?>\s*+(?:<!\[CDATA\[([^\n<]{1,4096}?)\]\]>|([^<\n]*[^<\s]))\s*+</"
)
_NAMED_ELEMENT = re.compile(
    r"""\b(?:name|key)=["'](?P<name>[\w:.-]{1,120}+)["']>([^<\n]++)</|"""
    r"<(?:name|key)>(?P<child>[\w:.-]{1,120}+)</(?:name|key)>\s*+<(?:value|string)>([^<\n]++)</"
)
_PAIR = re.compile(
    r"""(?:name|key)\\?["']?\ ?[:=]\ ?\\?["']?(?P<name>[\w./:-]{1,120}+)\\?["']?
    (?:,\s*+"type":\ ?"\w{1,20}")?(?:[\s,]|\\n|\d{1,6}[\t→]|(?<=\n)[+-](?=\ \ )){1,200}+
    \\?["']?(?:parameter)?value\\?["']?\ ?[:=]\ ?"""
    rf"""(?:{QUOTED}|((?<=:\ )[^\s'"\\{{][^\r\n\\}}]*(?<!\s)|[^\s'"\\,}}]++))""",
    re.IGNORECASE | re.VERBOSE,
)
_SECRET_KIND = re.compile(r"""\bkind"?: "?Secret\b""")
_SECRET_LITERAL = re.compile(rf"""--from-literal[= ]["']?[\w.-]++=(?:{QUOTED}|([^\s'";&|\\]++))""")
_DATA_BLOCK = re.compile(r"""^( *+)"?(?:data|stringData)"?:(?: \{)?\r?\n((?:\1 [^\n]*+\n?)++)""", re.MULTILINE)
_DATA_ENTRY = re.compile(r"""^ ++"?[\w.-]++"?: ["']?([^\s"'|>][^\r\n"']*+)""", re.MULTILINE)


def find_markup_secrets(text: str) -> Iterator[Span]:
    if "</" in text:
        yield from _find_named_values(text, _ELEMENT)
        yield from _find_named_values(text, _NAMED_ELEMENT)
    if "value" in text or "Value" in text:
        yield from _find_named_values(text, _PAIR)
    if "create secret" in text:
        literals = (literal.span(literal.lastindex or 0) for literal in _SECRET_LITERAL.finditer(text))
        yield from ((start, end) for start, end in literals if is_secret_value(text[start:end]))
    if "Secret" in text:
        yield from _find_kubernetes_data(text)


def _find_named_values(text: str, pattern: re.Pattern[str]) -> Iterator[Span]:
    for match in pattern.finditer(text):
        group = match.lastindex or 0
        if is_secret_value(match[group], classify_name(match["name"] or match["child"])):
            yield match.span(group)


def _find_kubernetes_data(text: str) -> Iterator[Span]:
    """Yield every value under `data` or `stringData`, in each YAML or JSON document of kind `Secret`."""
    start = 0
    for document in text.split("\n---"):
        end = start + len(document)
        if _SECRET_KIND.search(document):
            for block in _DATA_BLOCK.finditer(text, start, end):
                entries = _DATA_ENTRY.finditer(text, *block.span(2))
                yield from (entry.span(1) for entry in entries if is_secret_value(entry[1]))
        start = end + len("\n---")
