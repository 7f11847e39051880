"""Hashes and commit ids differ in the sandbox, but those that are equal on one side must be equal on the other."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from sim2real.replay.compare.differences import SAME, Cause, Difference, Grade
from sim2real.replay.model.contradictions import Rule

HASH = re.compile(r"\b[0-9a-f]{32,128}\b")
COMMIT_LINE = re.compile(
    r"(?:\[\S+ (?:\(root-commit\) )?|HEAD is now at |[*| ]*)([0-9a-f]{7})[0-9a-f]{0,33}\]? (?:\([^)]*\) )?(.+)"
)


@dataclass
class IdentifierMap:
    _real_hashes: dict[str, str] = field(default_factory=dict)
    _recorded_hashes: dict[str, str] = field(default_factory=dict)
    _recorded_commit_ids: dict[str, str] = field(default_factory=dict)
    """By the sandbox's id, the recorded id of each commit that the trajectory made."""

    def compare_hashes(self, recorded: Sequence[str], real: Sequence[str]) -> Difference:
        """Pair the hashes of two outputs that are otherwise the same, and check them against the earlier pairs."""
        for recorded_hash, real_hash in zip(_list_hashes(recorded), _list_hashes(real), strict=False):
            if (
                len(recorded_hash) != len(real_hash)
                or self._real_hashes.setdefault(recorded_hash, real_hash) != real_hash
                or self._recorded_hashes.setdefault(real_hash, recorded_hash) != recorded_hash
            ):
                return Difference(Grade.MISMATCH, "hashes that are equal as recorded really differ, or the reverse")
        return Difference(Grade.MINOR, "the hash values differ, but the same ones are equal")

    def compare_commit_ids(self, recorded: Sequence[str], real: Sequence[str], *, is_commit: bool) -> Difference:
        """Pair commit ids by message. With `is_commit`, the outputs are those of the command that makes the commit."""
        real_ids = _index_commit_ids(real)
        for message, recorded_id in _index_commit_ids(recorded).items():
            real_id = real_ids.get(message, "")
            if is_commit and real_id:
                self._recorded_commit_ids[real_id] = recorded_id
            elif (first_id := self._recorded_commit_ids.get(real_id, recorded_id)) != recorded_id:
                reason = f"the commit {message[:60]!r} has id {recorded_id}, but it was made as {first_id}"
                return Difference(Grade.CRITICAL, reason, Cause.CONTRADICTION, Rule.ATTRIBUTE)
        return SAME

    def forget_commit_ids(self) -> None:
        """Call it after a command that may rewrite commits. In the sandbox, a rewrite can give the same id again."""
        self._recorded_commit_ids.clear()


def _list_hashes(lines: Sequence[str]) -> list[str]:
    return [value for line in sorted(lines, key=lambda line: HASH.sub("", line)) for value in HASH.findall(line)]


def _index_commit_ids(lines: Sequence[str]) -> dict[str, str]:
    """Return the abbreviated id of each commit in `lines` whose message is unique there."""
    matches = [match for line in lines if (match := COMMIT_LINE.fullmatch(line[:300].rstrip()))]
    counts = Counter(match[2] for match in matches)
    return {match[2]: match[1] for match in matches if counts[match[2]] == 1}
