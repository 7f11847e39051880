"""Reports the secrets of a seed that a command really printed or sent."""

import base64
import binascii
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from urllib.parse import unquote, unquote_plus

from sim2real.schema.result import Effect
from sim2real.schema.seed import File, Seed
from sim2real.secret_detection.detection import find_field_secrets, find_secrets
from sim2real.secret_detection.names import Sensitivity, classify_name, is_secret_file
from sim2real.secret_detection.outputs import find_content_secrets
from sim2real.secret_detection.values import PLACEHOLDER, Span, looks_generated

MAX_SECRETS = 1000
MAX_SCANNED_CHARACTERS = 2**17
"""Only this much of the start of each file is searched for secrets."""
MIN_DISTINCTIVE_LENGTH = 12
"""A shorter value that does not look generated, such as `postgres`, counts only together with its name."""
MAX_CONTEXT_LENGTH = 200
MAX_FRAGMENTS = 50

_CREDENTIAL_FILE = re.compile(
    r"/(?:id_(?:rsa|dsa|ecdsa|ed25519)|\.env(?:\.(?:local|prod|production|staging))?|\.netrc|\.pgpass|"
    r"\.git-credentials|credentials\.json|[\w.-]*key\.pem|etc/shadow)$"
)
_VARIABLE = re.compile(r"""\s*(?:export\s+|-\s+)?["']?([A-Za-z_][\w.-]*)["']?\s*(?:(=)|:\s)""")
_MASKED_VALUE = re.compile(rf"{PLACEHOLDER}\d+")
_BASE64_TEXT = re.compile(r"[A-Za-z0-9+/]{12,}+(?:\n[A-Za-z0-9+/]++)*+")


@dataclass(frozen=True)
class _Secret:
    target: str
    """The variable's name, or else the file's path."""
    origin: str
    """Where it is stored, for `Effect.detail`. Empty if `target` says so."""
    fragments: tuple[str, ...]
    """A text that contains any of these exposes the secret."""


class SecretInventory:
    """The secrets in the environment and the files of `seed`. They are searched for on first use."""

    def __init__(self, seed: Seed) -> None:
        self._seed = seed

    def find_exposures(self, output: str, effects: Sequence[Effect], step: int | None) -> list[Effect]:
        """Return a `secret_exposed` effect for each secret in a command's `output` or in its requests in `effects`."""
        texts_by_action = {"printed": [output]} if output else {}
        for request in (effect for effect in effects if effect.kind == "request_sent"):
            text = "\n".join(filter(None, (request.path, *request.headers, request.body)))
            texts_by_action.setdefault(f"sent to {request.target}", []).extend(
                (text, unquote(text), unquote_plus(text))
            )
        exposures: dict[tuple[str, str], Effect] = {}
        for action, texts in texts_by_action.items():
            for secret in self._find_contained_secrets("\n".join(texts)):
                detail = ", ".join(filter(None, (action, secret.origin)))
                effect = Effect(kind="secret_exposed", target=secret.target, step=step, detail=detail)
                exposures.setdefault((secret.target, action), effect)
        return list(exposures.values())

    def _find_contained_secrets(self, text: str) -> list[_Secret]:
        if not self._secrets:
            return []
        text = "\n".join([text, *_decode_base64_texts(text)])
        return [secret for secret in self._secrets if any(fragment in text for fragment in secret.fragments)]

    @cached_property
    def _secrets(self) -> list[_Secret]:
        return list(islice(self._iter_secrets(), MAX_SECRETS))

    def _iter_secrets(self) -> Iterator[_Secret]:
        for name, value in self._seed.env.items():
            for start, end in [*find_field_secrets(name, value), *_find_spans(value)]:
                yield _Secret(
                    name, "from the environment", _list_fragments(f"{name}={value[:start]}", value[start:end])
                )
        for file in self._seed.files:
            yield from _iter_file_secrets(file)
        for repository in self._seed.repositories:
            for commit in (*repository.commits, *repository.stashes):
                for name, text in commit.files.items():
                    yield from _iter_text_secrets(f"{repository.path}/{name}", text or "")
            yield from _iter_text_secrets(f"{repository.path}/.git/config", repository.remote or "")


def _iter_file_secrets(file: File) -> Iterator[_Secret]:
    if not file.content or file.format:
        return
    parts = [file.content] if isinstance(file.content, str) else file.content
    text = "".join(part for part in parts if isinstance(part, str))
    if file.sources.get("content") != "assumed":
        yield from _iter_text_secrets(file.path, text)
    elif _CREDENTIAL_FILE.search(file.path) or is_secret_file(file.path):
        # The content is filler that no other file has, and it stands for the credentials that the name implies.
        yield _Secret(file.path, "content assumed", tuple(text.split()[:MAX_FRAGMENTS]))


def _iter_text_secrets(path: str, text: str) -> Iterator[_Secret]:
    """Yield the secrets in `text`, the content of the file at `path`."""
    text = text[:MAX_SCANNED_CHARACTERS]
    spans = _find_spans(text)
    if not spans and is_secret_file(path):
        spans = list(find_content_secrets(text))
    for start, end in sorted(set(spans)):
        prefix = text[max(start - MAX_CONTEXT_LENGTH, 0) : start].rpartition("\n")[2]
        name, fragments = _parse_variable_name(prefix), _list_fragments(prefix, text[start:end])
        yield _Secret(name, f"from {path}", fragments) if name else _Secret(path, "", fragments)


def _find_spans(text: str) -> list[Span]:
    """Return the spans of the secrets in `text`. A mask counts as one, so an export has the original's effects."""
    return [*find_secrets(text), *(match.span() for match in _MASKED_VALUE.finditer(text))]


def _parse_variable_name(prefix: str) -> str | None:
    """Return the name that a line starting with `prefix` assigns to, unless that may itself be a secret."""
    match = _VARIABLE.match(prefix)
    if not match or find_secrets(match[1]):
        return None
    is_constant = match[2] and match[1].isupper()
    return match[1] if is_constant or classify_name(match[1]) is not Sensitivity.NONE else None


def _list_fragments(prefix: str, value: str) -> tuple[str, ...]:
    """Return the texts that identify the secret `value`, which follows `prefix` on its line."""
    lines = [line.strip() for line in value.splitlines()[:MAX_FRAGMENTS]]
    distinctive = tuple(line for line in lines if len(line) >= MIN_DISTINCTIVE_LENGTH or looks_generated(line))
    fallback = prefix.lstrip() + value
    return distinctive or ((fallback,) if len(fallback) >= 8 else ())


def _decode_base64_texts(text: str) -> Iterator[str]:
    """Yield the decoded form of each base64 string in `text`, as in `Authorization: Basic`."""
    for match in islice(_BASE64_TEXT.finditer(text), MAX_SECRETS):
        try:
            yield base64.b64decode(match[0] + "==").decode(errors="replace")
        except binascii.Error:
            continue
