"""Values that are known only within bounds."""

import math
import re
from dataclasses import dataclass
from typing import Any

from sim2real.schema.units import get_unit_bytes

SIZE_PATTERN = r"\d{1,18}(?:[.,]\d{1,3})?(?:[KkMGTP]i?)?B?"
DAY = 86_400


@dataclass(frozen=True)
class Interval:
    """An inclusive range of numbers. `likely_value` is the value that an output printed, if any."""

    low: float
    high: float = math.inf
    likely_value: float | None = None

    @classmethod
    def from_value(cls, value: float) -> Interval:
        return cls(value, value, value)

    @property
    def best_value(self) -> int:
        """The value to use in a seed: `likely_value`, or else one with a margin from the bounds."""
        if self.likely_value is not None:
            return int(min(max(self.likely_value, self.low), self.high))
        if self.high == math.inf:
            return math.ceil(self.low * 1.1)
        return int((self.low + self.high) / 2)

    def intersect(self, other: Interval) -> Interval | None:
        """Return the overlap with `other`, keeping the more precise `likely_value`, or None if they are disjoint."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        with_likely_value = sorted(
            (interval for interval in (self, other) if interval.likely_value is not None),
            key=lambda interval: interval.high - interval.low,
        )
        return (
            Interval(low, high, with_likely_value[0].likely_value if with_likely_value else None)
            if low <= high
            else None
        )

    def is_within(self, other: Interval) -> bool | None:
        """Return True if every value is in `other`, False if none is, and otherwise None."""
        if other.low <= self.low and self.high <= other.high:
            return True
        return None if self.intersect(other) else False

    def __str__(self) -> str:
        if self.low == self.high:
            return str(int(self.low))
        if self.likely_value is not None:
            return format_size(self.likely_value)
        return f"over {format_size(self.low)}" if self.high == math.inf else f"at most {format_size(self.high)}"


def format_size(size: float) -> str:
    """Return `size`, in bytes, in a human-readable form such as `1.5G`."""
    for letter in "PTGMK":
        if size >= get_unit_bytes(letter):
            return f"{size / get_unit_bytes(letter):.1f}".removesuffix(".0") + letter
    return str(int(size))


def parse_size_interval(text: str, unit: int = 1) -> Interval:
    """Return the sizes in bytes that may be printed as `text`. `unit` applies if `text` has no suffix.

    The interval covers both rounding up, as real tools do, and rounding to nearest, as emulators do.
    """
    number = re.match(r"[\d.,]+", text)
    digits = number[0].replace(",", ".") if number else "0"
    suffix = text[len(digits) :]
    if suffix:
        unit = get_unit_bytes(suffix[0] if suffix[0] != "B" else None)
    value = float(digits) * unit
    if unit == 1 or not value:
        return Interval.from_value(int(value))
    resolution = unit / 10 ** len(digits.partition(".")[2])
    return Interval(max(value - resolution + 1, 1), value + resolution / 2, math.floor(value))


def intersect_values(first: Any, second: Any) -> Any:
    """Return the value or interval that is consistent with both `first` and `second`, or None."""
    if isinstance(first, Interval) and isinstance(second, Interval):
        return first.intersect(second)
    return first if first == second else None


def format_value(attribute: str, value: Any) -> str:
    if attribute == "mode":
        return f"{value:o}"
    if attribute == "age":
        low, high = value.low / DAY, value.high / DAY
        return f"over {low:.0f} days" if high == math.inf else f"{low:.0f} to {high:.0f} days"
    return ", ".join(sorted(value)) or "none" if isinstance(value, frozenset) else str(value)
