"""Read the values of a `for` loop over a glob from the header lines that its body prints."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sim2real.replay.commands import build_command
from sim2real.replay.commands.base import Call, Command
from sim2real.replay.commands.echo import Echo
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.planning.arguments import MAX_LOOP_ITERATIONS, are_loop_values_certain
from sim2real.replay.shell import syntax
from sim2real.replay.shell.output_lines import split_lines
from sim2real.replay.shell.patterns import is_glob
from sim2real.replay.shell.words import IFS, UNKNOWN_MARKER, Expander, Word

MAX_HEADER_LENGTH = 500


def find_printed_loop_values(
    loop: syntax.For, words: Sequence[Word], call: Call, state: MachineState, output: str
) -> list[Word]:
    """Return the values that `loop` printed in `output`, if its `words` have a glob whose matches were not shown.

    The body must start by printing the variable, as in `for f in *.csv; do echo "== $f"; cat "$f"; done`.
    """
    if any(UNKNOWN_MARKER in word for word in words) or not (header := _find_header(loop, call)):
        return []
    if are_loop_values_certain(words, call, state):
        return []
    prefix, _, suffix = header.partition(UNKNOWN_MARKER)
    names = _list_header_values(output, prefix, suffix)
    command = Command(call)
    values: list[Word] = []
    for word in words:
        if not word.pattern:
            values.append(word)
            continue
        # Every line would fit a header with no text and a glob such as `*`.
        is_distinctive = prefix or suffix or word.strip("*?./")
        selection = command.select_paths(word)[0]
        start = re.split(r"[*?[]", word)[0]
        matches = [
            Word(name)
            for name in names
            if name.startswith(start) and not is_glob(name) and selection.matches_path(command.resolve_path(name))
        ]
        if not is_distinctive or not matches:
            return []
        values += matches
    return values if len(values) <= MAX_LOOP_ITERATIONS else []


def _list_header_values(output: str, prefix: str, suffix: str) -> list[str]:
    """Return the distinct texts between `prefix` and `suffix` in the lines of `output`, in order."""
    lines = (line.strip() for line in split_lines(output) if len(line) < MAX_HEADER_LENGTH)
    headers = (line for line in lines if line.startswith(prefix) and line.endswith(suffix))
    return list(dict.fromkeys(line.removeprefix(prefix).removesuffix(suffix) for line in headers))


def _find_header(loop: syntax.For, call: Call) -> str | None:
    """Return the line that the body of `loop` prints first, with `UNKNOWN_MARKER` for the loop's variable."""
    match loop.body:
        case [syntax.Pipeline(stages=[syntax.Simple(words=["echo" | "printf", *_] as texts, redirects=[])]), *_]:
            # Any other value gives a second marker, which rules the line out.
            expander = Expander(
                lambda name: UNKNOWN_MARKER * (1 if name == loop.variable else 2),
                lambda _: Word(UNKNOWN_MARKER * 2),
                IFS,
            )
            command = build_command(replace(call, words=[expander.expand_value(text) for text in texts]))
            lines = command.lines if isinstance(command, Echo) else []
            return next((line.strip() for line in lines if line.count(UNKNOWN_MARKER) == 1), None)
    return None
