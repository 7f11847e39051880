"""Distinguishes secret values from the references, code and settings that appear in the same positions."""

import re

from sim2real.secret_detection.names import Sensitivity

type Span = tuple[int, int]
"""Start and end offsets in a text."""

PLACEHOLDER = "MASKED_SECRET_"
"""With a number, it is one plain word to a shell, a URL and a configuration file, so a masked command still runs."""
MAX_INSPECTED_LENGTH = 512
"""A value is classified by this many leading characters, which bounds the cost of each candidate."""

_NOT_SECRET = re.compile(
    rf"""
    \$(?:[A-Z_][A-Z0-9_]*|[A-Za-z_]+\d?|\d|[({{].*)?      # Shell expansion
    | \{{\{{.*|\{{[\w.\[\]'"()!:]*\}}|%(?:\(\w+\))?[sdr]|%\w+%|<.*>|\[[A-Za-z _-]*\]   # Template or redaction
    | [\W_]{{1,3}}|[*.xX•_ -]+
    | (?:~|\.\.?)?/[a-z_.][a-z0-9_.-]*(?:/[\w.-]*)*      # Path
    | {PLACEHOLDER}\d+(?:\W.*)?
    | (?:[A-Z]+_)+(?:KEY|TOKEN|PASSWORD|SECRET|ID)        # The name of a variable
    | step\ \d+|assumed                                  # A seed's `sources`
    | (?i:true|false|yes|no|on|off|none|null|nil|undefined|[01]|x-oauth-basic|os\.(?:environ|getenv).*|process\.env.*)
    """,
    re.VERBOSE | re.DOTALL,
)
_WORDS = re.compile(r"(?:[A-Za-z]++\d{0,3}+[_./: -]++|\d++[_./:-]++)++(?:[A-Za-z]++\d{0,3}+|\d*+)")
_EXPRESSION = re.compile(
    r"""(?:await\ |new\ |not\ |[*&!-])*+(?:
        [A-Za-z_$][\w$]*+(?:(?:\.|::|->)\w++)*+[(\[<](?![^\s()]*+\)\w|\w++(?:$|[!@#]))   # A call or subscript
        | [A-Za-z_$]++(?:(?:\.|::|->)[A-Za-z_]++)++(?![\w!@#$])                          # An attribute
        | [(\[{](?:[\s"']|$|[\w.]*+[\s,:()\]}])                                          # A collection
    )""",
    re.VERBOSE,
)
_TYPE_NAME = re.compile(
    r"(?:str|string|int|integer|number|bool|boolean|bytes|any|text|varchar|object|dict|list|optional|required|"
    r"secretstr|self|this|lambda|function)(?![^\s,;:()\[<|])",
    re.IGNORECASE,
)


def is_secret_value(value: str, sensitivity: Sensitivity = Sensitivity.CERTAIN) -> bool:
    """Return whether `value` is a secret, given the `sensitivity` of the name that it is assigned to."""
    value = value[:MAX_INSPECTED_LENGTH]
    if sensitivity is Sensitivity.NONE or not value.strip() or _NOT_SECRET.fullmatch(value):
        return False
    return sensitivity is Sensitivity.CERTAIN or looks_generated(value)


def looks_generated(value: str) -> bool:
    """Return whether `value` mixes character classes as a password or token does, unlike a word, path or version."""
    if len(value) < 6 or re.search(r"\s|://|^/[A-Za-z]+/", value) or not re.search("[A-Za-z]", value):
        return False
    if len(value) >= 16 and len(re.findall("[a-z][A-Z]", value)) * 6 >= len(value):
        return True
    return bool(re.search(r"\d", value)) and not _WORDS.fullmatch(value)


def is_expression(code: str) -> bool:
    """Return whether `code` starts with a call, a subscript, an attribute or a collection."""
    return bool(_EXPRESSION.match(code))


def is_type_name(code: str) -> bool:
    return bool(_TYPE_NAME.match(code))
