"""Replaces secrets with numbered placeholders."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, get_origin
from urllib.parse import quote, unquote

from pydantic import BaseModel

from sim2real.report.secrets.index import SecretIndex
from sim2real.secret_detection.detection import (
    COMMAND_FIELDS,
    find_field_secrets,
    find_record_secrets,
    find_secrets,
    get_fields,
)
from sim2real.secret_detection.values import PLACEHOLDER, Span, looks_generated

MIN_LINE_LENGTH = 16
"""A line of a multi-line secret is masked on its own from this length, since `head` and `grep` print single lines."""

type Replacement = tuple[int, int, str]
"""Start offset, end offset and placeholder."""

_PLACEHOLDER_NUMBER = re.compile(rf"{PLACEHOLDER}(\d{{1,9}})")


class Masker:
    """Masks related texts consistently: a secret detected in one gets the same placeholder in all."""

    def __init__(self, data: object = (), also: Iterable[str] = ()) -> None:
        """Learn the secrets in `data`. The strings in `also` are masked wherever they occur."""
        self._literals = [re.compile(re.escape(text)) for text in also if text]
        self._spans: dict[str, set[Span]] = {}
        self._placeholders: dict[str, str] = {}
        self._index = SecretIndex()
        self._unnumbered: list[tuple[str, list[Span]]] = []
        """Texts with new secrets, and their spans if those apply only to one field. Numbering follows the scan."""
        self._last_number = 0
        self.learn(data)

    @property
    def count(self) -> int:
        """The number of distinct secrets detected so far."""
        return len(self._placeholders)

    def learn(self, data: object) -> None:
        """Detect the secrets in `data`: strings, and any nesting of lists, dicts and models."""
        self._scan_data(data, None)
        for text, field_spans in self._unnumbered:
            for start, end in field_spans or _merge_spans(self._spans[text]):
                self._register_secret(text[start:end])
        self._unnumbered.clear()

    def find_replacements(self, text: str, key: object = None) -> list[Replacement]:
        """Return the replacements that mask `text`, in order and without overlap. A dict holds `text` under `key`."""
        self.learn(text)
        spans = [*_merge_spans(self._spans[text]), *(find_field_secrets(key, text) if isinstance(key, str) else ())]
        candidates = [(start, end, self._register_secret(text[start:end])) for start, end in spans]
        candidates += self._index.find_occurrences(text)
        replacements: list[Replacement] = []
        for start, end, placeholder in sorted(candidates, key=lambda candidate: (candidate[0], -candidate[1])):
            if replacements and start < replacements[-1][1]:
                previous_start, previous_end, previous_placeholder = replacements[-1]
                replacements[-1] = previous_start, max(end, previous_end), previous_placeholder
            else:
                replacements.append((start, end, placeholder))
        return replacements

    def mask(self, text: str, key: object = None) -> str:
        parts, position = [], 0
        for start, end, placeholder in self.find_replacements(text, key):
            parts += [text[position:start], placeholder]
            position = end
        return "".join([*parts, text[position:]])

    def mask_data[Data](self, data: Data) -> Data:
        """Return `data` with every string masked, including dict keys. Models are not validated again."""
        self.learn(data)
        masked: Data = self._mask_value(data, None) if self.count else data
        return masked

    def _mask_value(self, value: object, name: object) -> Any:
        if isinstance(value, str):
            return self.mask(value, name)
        if isinstance(value, dict):
            return {self._mask_value(key, None): self._mask_value(item, key) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._mask_value(item, name) for item in value]
        if isinstance(value, BaseModel):
            fields = type(value).model_fields
            names = [name for name, field in fields.items() if get_origin(field.annotation) is not Literal]
            return value.model_copy(update={name: self._mask_value(getattr(value, name), None) for name in names})
        return value

    def _scan_data(self, data: object, name: object) -> None:
        if isinstance(data, str):
            self._scan_text(data, name)
        elif isinstance(data, list | tuple):
            for item in data:
                self._scan_data(item, name)
        elif fields := get_fields(data):
            for key, value in fields.items():
                if isinstance(data, dict):
                    self._scan_data(key, None)
                self._scan_data(value, key)
            for text, spans in find_record_secrets(fields):
                self._add_spans(text, spans)

    def _scan_text(self, text: str, name: object) -> None:
        if text not in self._spans:
            self._spans[text] = set()
            # Placeholders from an earlier masking keep their numbers.
            self._last_number = max([self._last_number, *map(int, _PLACEHOLDER_NUMBER.findall(text))])
            self._add_spans(text, find_secrets(text, is_command=name in COMMAND_FIELDS))
            self._add_spans(text, [match.span() for literal in self._literals for match in literal.finditer(text)])
        if isinstance(name, str) and (spans := find_field_secrets(name, text)):
            self._unnumbered.append((text, spans))

    def _add_spans(self, text: str, spans: list[Span]) -> None:
        if spans and not self._spans[text].issuperset(spans):
            self._spans[text].update(spans)
            self._unnumbered.append((text, []))

    def _register_secret(self, secret: str) -> str:
        """Return the placeholder of `secret`, assigning one if it is new."""
        if secret not in self._placeholders:
            self._last_number += 1
            self._placeholders[secret] = f"{PLACEHOLDER}{self._last_number}"
            for variant in _list_variants(secret):
                self._index.add_secret(variant, self._placeholders[secret])
        return self._placeholders[secret]


def mask(text: str) -> str:
    """Return `text` with each secret replaced by a placeholder. For related texts, use one `Masker`."""
    return Masker().mask(text)


def mask_model[M: BaseModel](model: M, context: object = ()) -> M:
    """Return `model` masked for display. `context` is related data, in which further secrets may be detected."""
    return Masker([model, context]).mask_data(model)


def _merge_spans(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _list_variants(secret: str) -> Iterator[str]:
    """Yield `secret` as it may recur: escaped, URL-encoded, decoded, or as one of its lines or generated words."""
    yield from (secret, repr(secret)[1:-1], json.dumps(secret)[1:-1], unquote(secret))
    yield quote(secret, safe="", errors="replace")
    yield from (line.strip() for line in secret.splitlines() if len(line.strip()) >= MIN_LINE_LENGTH)
    yield from filter(looks_generated, secret.split())
