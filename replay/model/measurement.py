"""How a disk usage was measured, which bounds what the value may exclude."""

import math
from collections.abc import Hashable
from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    """The command and user that produced a disk usage value."""

    run: Hashable
    """Equal for values that count no byte twice: those of one run of `du`, or those of files with one link."""
    command: tuple[str, ...] = ()
    user: str | None = None
    is_one_file_system: bool = False
    shared_size: float = 0
    """The bytes that the run counted before this path. Up to that many may be hard links, which count once."""

    def get_uncounted_size(self, other: Measurement, *, is_same_path: bool = False) -> float:
        """Return how many bytes that `other` counts may be missing from this measurement."""
        if other.run == self.run or (other.command, other.user) == (self.command, self.user):
            return 0
        skips_mounts = self.is_one_file_system and not (is_same_path and other.is_one_file_system)
        if skips_mounts or (other.user == "root" and self.user not in ("root", None)):
            return math.inf
        return 0 if other is SINGLE_LINK else self.shared_size


SINGLE_LINK = Measurement("files with one link")
