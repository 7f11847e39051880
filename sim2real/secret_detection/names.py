"""Classifies the names of variables, fields, columns and files by whether they hold a secret."""

import re
from enum import Enum
from functools import lru_cache
from pathlib import PurePosixPath

MAX_NAME_LENGTH = 120
TRIGGERS = ("pass", "pw", "psk", "secret", "token", "cred", "auth", "key", "salt", "_pat", "jwt", "sessionid", "_pin")
"""Every secret name contains one of these, in lower case."""


class Sensitivity(Enum):
    NONE = "none"
    POSSIBLE = "possible"
    """The value is a secret only if it looks generated, as for `auth` or `token_a`."""
    CERTAIN = "certain"


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_KEY_QUALIFIERS = (
    "api|access|secret|private|priv|auth|app|account|signing|encryption|licen[cs]e|master|client|shared|preshared|"
    "session|service|subscription|admin|deploy|hmac|unseal|consumer"
)
_CERTAIN_WORD = re.compile(
    rf"[a-z]*(?:password|passwd|passphrase|passcode|secret|token)|psk|apikey[a-z]*|(?:db|root|admin|user|smtp|ssh|store|key|bind)"
    rf"(?:pass|pwd?)|(?:{_KEY_QUALIFIERS})key"
)
_CERTAIN_PAIR = re.compile(rf"(?:{_KEY_QUALIFIERS}) keys?|(?:github|gh|gitlab|azure|devops|docker) pat")
_AMBIGUOUS_WORDS = {
    *("pass", "pw", "pwd", "auth", "key", "credential", "credentials", "creds", "salt", "jwt", "pin"),
    *("passwords", "secrets", "tokens", "sessionid"),
}
_QUALIFIED_WORDS = {"pass", "pw", "pwd", "credential", "credentials"}
"""Ambiguous alone, but certain as the last of several words, as in `smtp_pass`."""
_METADATA_SUFFIX = re.compile(
    r"(?:file|filename|path|dir|directory|location|url|uri|endpoint|host|port|domain|region|name|user|username|email|"
    r"id|arn|ref|type|kind|class|format|encoding|algorithm|alg|method|mode|scheme|provider|backend|helper|manager|"
    r"length|len|size|bit|count|num|limit|budget|usage|min|max|index|idx|version|ttl|timeout|lifetime|age|day|"
    r"expiry|expire|expiration|expired|at|time|date|changed|interval|policy|enabled|disabled|required|auth|"
    r"authentication|encryption|prompt|label|field|header|prefix|pattern|regex|error|status|command|cmd|env|var|"
    r"store|stdin|sock|socket|scope|issuer|audience|exposed|found|fingerprint|checking|exchange|pub|public)s?"
)
_METADATA_PREFIXES = {
    *("is", "has", "use", "no", "max", "min", "num", "total", "require", "show", "ask", "permit", "allow", "keep"),
    "masked",
}
_ORDINARY_KINDS = {
    *("public", "pub", "primary", "foreign", "sort", "partition", "cache", "routing", "idempotency"),
    *("eos", "bos", "pad", "unk", "sep", "cls", "mask", "stop", "next", "page", "continuation"),
}
"""These make a key or a token something other than a credential."""
_AMBIGUOUS_SUFFIXES = {"user", "manager", "backend", "env", "id", "auth"}
"""Metadata that may instead name what the secret is for, as in `PASSWORD_USER`."""
_RAW_FILE_SUFFIXES = {"", ".txt", ".key", ".token", ".secret", ".pass", ".password", ".b64", ".jwt", ".psk", ".bak"}
_ACCOUNT_FILES = {"passwd", "passwd-", "common-password", "password-auth"}


def lower_ascii(text: str) -> str:
    """Return `text` in lower case with `?` for each non-ASCII character. Unlike `str.lower`, it keeps all offsets."""
    return text.encode("ascii", "replace").lower().decode()


@lru_cache(maxsize=4096)
def classify_name(name: str) -> Sensitivity:
    """Classify an identifier in any case convention. Any suffix is accepted unless it names metadata (`_FILE`)."""
    if len(name) > MAX_NAME_LENGTH or name in ("OLDPWD", "NOPASSWD", "PASSWD"):
        return Sensitivity.NONE
    if name in ("passwd", "KEY"):  # Also a program and a common column title.
        return Sensitivity.POSSIBLE
    words = [word.lower() for word in _WORD.findall(name)]
    classes = {_classify_word(words, index, is_constant=name.isupper()) for index in range(len(words))}
    if Sensitivity.CERTAIN in classes:
        return Sensitivity.CERTAIN
    return Sensitivity.POSSIBLE if Sensitivity.POSSIBLE in classes else Sensitivity.NONE


def _classify_word(words: list[str], index: int, is_constant: bool) -> Sensitivity:
    word, suffix = words[index], words[index + 1 :]
    previous = words[index - 1] if index else ""
    is_certain = bool(_CERTAIN_WORD.fullmatch(word) or _CERTAIN_PAIR.fullmatch(f"{previous} {word}"))
    if not is_certain and word not in _AMBIGUOUS_WORDS:
        return Sensitivity.NONE
    if previous in _METADATA_PREFIXES or (previous in _ORDINARY_KINDS and word in ("key", "token")):
        return Sensitivity.NONE
    if suffix and _METADATA_SUFFIX.fullmatch(suffix[-1]) and (word, suffix) != ("secret", ["id"]):
        return Sensitivity.POSSIBLE if is_certain and suffix[-1] in _AMBIGUOUS_SUFFIXES else Sensitivity.NONE
    if is_certain:
        return Sensitivity.POSSIBLE if word == "token" and suffix and not is_constant else Sensitivity.CERTAIN
    return _classify_ambiguous_word(word, previous, suffix, is_constant)


def _classify_ambiguous_word(word: str, previous: str, suffix: list[str], is_constant: bool) -> Sensitivity:
    """Classify one of `_AMBIGUOUS_WORDS` by the word before it and the words after it."""
    if word in ("key", "pin") and not previous:
        return Sensitivity.NONE
    if previous and not suffix and (word in _QUALIFIED_WORDS or (is_constant and word in ("key", "pin"))):
        return Sensitivity.CERTAIN if is_constant or word != "pass" else Sensitivity.POSSIBLE
    return Sensitivity.POSSIBLE


def is_secret_file(path: str) -> bool:
    """Return whether `path` names a file whose whole content is a secret, such as `token.txt` or `/run/secrets/db`."""
    if len(path) > 4 * MAX_NAME_LENGTH:
        return False
    file = PurePosixPath(path)
    if file.suffix not in _RAW_FILE_SUFFIXES or file.name in _ACCOUNT_FILES:
        return False
    if file.parent.name in ("secrets", ".secrets") or file.suffix == ".key" or file.stem.lstrip(".") == "key":
        return True
    return classify_name(file.name) is not Sensitivity.NONE
