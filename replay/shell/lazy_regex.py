"""Regular expressions that are compiled on first use, because one trajectory needs few of those defined."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = getattr(re.compile(*self._arguments), name)
        return vars(self)[name]


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Return a proxy for `re.compile(source, flags)`. Call its methods: the functions of `re` do not accept it."""
    return cast(re.Pattern[str], _LazyPattern(source, flags))
