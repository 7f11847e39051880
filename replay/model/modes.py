"""Permission bits, in the formats of `ls -l` and `chmod`."""

import re
from functools import lru_cache

MODE_STRING = r"[-dlcbps][-r][-w][-xsS][-r][-w][-xsS][-r][-w][-xtT]"
KINDS = {"-": "file", "d": "dir", "l": "link"}
CLASS_MASKS = {"u": 0o4700, "g": 0o2070, "o": 0o1007, "a": 0o7777}
BITS = {"r": 0o444, "w": 0o222, "x": 0o111, "s": 0o6000, "t": 0o1000}
OWNER, GROUP, OTHERS = 0o700, 0o070, 0o007


def allows_access(mode: int, class_mask: int, access: str) -> bool:
    """Return whether the bits of `mode` in `class_mask` permit each of `rwx` in `access`. Other letters are ignored."""
    return all(mode & class_mask & BITS[letter] for letter in access if letter in "rwx")


@lru_cache(maxsize=256)
def parse_mode_string(text: str) -> int:
    """Return the permission bits of a mode string such as `drwxr-xr-x`."""
    mode = sum(1 << (8 - index) for index, char in enumerate(text[1:10]) if char not in "-ST")
    return mode | sum(bit for index, bit in ((3, 0o4000), (6, 0o2000), (9, 0o1000)) if text[index] in "sStT")


def apply_mode_spec(spec: str, mode: int, *, is_dir: bool | None) -> int | None:
    """Return `mode` after `chmod spec`, or None if `spec` is not supported."""
    if re.fullmatch(r"[0-7]{1,5}", spec):
        # A directory keeps its set-ID bits under a short numeric mode.
        return int(spec, 8) & 0o7777 | (mode & 0o6000 if is_dir and len(spec) < 5 else 0)
    for clause in spec.split(","):
        if not (match := re.fullmatch(r"([ugoa]*)((?:[-+=][rwxXst]*)+)", clause)):
            return None
        mask = 0o7777 & ~0o022 if not match[1] else 0
        for letter in match[1]:
            mask |= CLASS_MASKS[letter]
        for operator, letters in re.findall(r"([-+=])(\w*)", match[2]):
            bits = sum(BITS[letter] for letter in set(letters) - {"X"})
            if "X" in letters and (is_dir or mode & 0o111):
                bits |= 0o111
            if operator == "-":
                mode &= ~(bits & mask)
            elif operator == "=":
                mode = mode & ~mask | bits & mask
            else:
                mode |= bits & mask
    return mode
