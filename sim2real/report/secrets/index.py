"""Finds further occurrences of known secrets."""

import re
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator

MIN_LENGTH = 6
"""A shorter secret is masked only where it was detected."""
MIN_FRAGMENT_LENGTH = 20
"""A prefix of a secret is masked if it has this length, or is followed by `...`."""
MIN_EMBEDDED_LENGTH = 10
"""A shorter secret must end at a word boundary."""

_WORD_START = re.compile(r"(?<![A-Za-z0-9])\S|(?<=\\[nt])\S|(?<= -[A-Za-z])\S|(?<=%[0-9A-F]{2})\S")


class SecretIndex:
    """A position that does not match costs a bounded comparison, and a match is skipped, so a search is linear."""

    def __init__(self) -> None:
        self._placeholders: dict[str, str] = {}
        self._sorted_by_prefix: defaultdict[str, list[str]] = defaultdict(list)

    def add_secret(self, secret: str, placeholder: str) -> None:
        # A password such as `postgres` is also a name, which must stay readable.
        if len(secret) >= MIN_LENGTH and not re.fullmatch("[a-z]{,11}", secret) and secret not in self._placeholders:
            self._placeholders[secret] = placeholder
            insort(self._sorted_by_prefix[secret[:MIN_LENGTH]], secret)

    def find_occurrences(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield the start, end and placeholder of each occurrence."""
        if not self._placeholders:
            return
        end = 0
        for word in _WORD_START.finditer(text):
            start = word.start()
            secrets = self._sorted_by_prefix.get(text[start : start + MIN_LENGTH]) if start >= end else None
            if secrets and (match := self._match_secret(text, start, secrets)):
                end = start + match[0]
                yield start, end, match[1]

    def _match_secret(self, text: str, start: int, secrets: list[str]) -> tuple[int, str] | None:
        length, secret = _find_longest_prefix(text, start, secrets)
        if length >= MIN_FRAGMENT_LENGTH or text.startswith(("...", "…"), start + length):
            return length, self._placeholders[secret]
        for end in range(start + length, start + MIN_LENGTH - 1, -1):
            is_delimited = end - start >= MIN_EMBEDDED_LENGTH or not text[end : end + 1].isalnum()
            if is_delimited and (placeholder := self._placeholders.get(text[start:end])):
                return end - start, placeholder
        return None


def _find_longest_prefix(text: str, start: int, secrets: list[str]) -> tuple[int, str]:
    """Return the longest prefix length that `text[start:]` shares with any of the sorted `secrets`, and that secret."""
    window_size = 2 * MIN_FRAGMENT_LENGTH
    while True:
        window = text[start : start + window_size]
        index = bisect_right(secrets, window)
        neighbours = secrets[max(0, index - 1) : index + 1]
        lengths = [_measure_common_prefix(window, secret) for secret in neighbours]
        if (length := max(lengths)) < window_size:
            return length, neighbours[lengths.index(length)]
        window_size *= 2


def _measure_common_prefix(first: str, second: str) -> int:
    mismatches = (index for index, (left, right) in enumerate(zip(first, second, strict=False)) if left != right)
    return next(mismatches, min(len(first), len(second)))
