"""Split arguments into options and operands, following GNU conventions."""

from collections.abc import Sequence

from sim2real.replay.shell.words import Word, as_word


class Options:
    """The options and operands of one command.

    `options_with_values` names the options that take a value, such as `"n c lines bytes"`. Unknown options are kept as
    flags, because rejecting them is left to the real tool. With `ordered`, the first operand ends the options, as for
    `sudo`.
    """

    def __init__(self, args: Sequence[str], options_with_values: str = "", *, ordered: bool = False) -> None:
        self.parsed: list[tuple[str, Word]] = []
        self.operands: list[Word] = []
        value_options = options_with_values.split()
        remaining = iter(map(as_word, args))
        for arg in remaining:
            if arg == "--":
                self.operands += remaining
            elif arg == "-" or not arg.startswith("-"):
                self.operands.append(arg)
                if ordered:
                    self.operands += remaining
            elif arg.startswith("--"):
                name, equals, value = arg[2:].partition("=")
                self.parsed.append(
                    (name, next(remaining, Word()) if name in value_options and not equals else Word(value))
                )
            elif arg[1:].isdigit():
                self.parsed.append(("#", Word(arg[1:])))
            else:
                for value_offset, letter in enumerate(arg[1:], 2):
                    if letter in value_options:
                        self.parsed.append((letter, Word(arg[value_offset:]) or next(remaining, Word())))
                        break
                    self.parsed.append((letter, Word()))
        self.names = {name for name, _ in self.parsed}

    def has_any(self, names: str) -> bool:
        """Return whether any of the space-separated `names` was given. `#` is a bare number, as in `head -5`."""
        return not self.names.isdisjoint(names.split())

    def has_only(self, names: str) -> bool:
        """Return whether every given option is among the space-separated `names`."""
        return self.names <= set(names.split())

    def get_values(self, names: str) -> list[Word]:
        """Return the values of the options in the space-separated `names`, in command-line order."""
        requested_names = names.split()
        return [value for name, value in self.parsed if name in requested_names]

    def get_value(self, names: str) -> Word | None:
        """Return the last value given for any of `names`, or None."""
        values = self.get_values(names)
        return values[-1] if values else None

    def get_number(self, names: str) -> int | None:
        """Return the last value given for any of `names` if it is a non-negative integer, or None."""
        value = self.get_value(names)
        return int(value) if value and value.isdecimal() and len(value) < 19 else None
