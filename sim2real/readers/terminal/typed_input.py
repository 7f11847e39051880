"""Converts input that was typed into a running program to a here-document, because replay is not interactive."""

import re
from dataclasses import replace

from sim2real.readers.terminal.session import SessionEntry

SQLITE_PROMPT = re.compile(r"(?:sqlite| {3}\.\.\.)>(?: |$)")
CAT_FROM_KEYBOARD = re.compile(r"cat *>>? *[^\s;&|<>]+")


def convert_typed_input(entry: SessionEntry) -> SessionEntry:
    """Return `entry` with the input of `sqlite3` or `cat > FILE` moved from its output into a here-document."""
    lines = entry.lines
    if re.fullmatch(r"(sudo )?sqlite3 [^;&|<>\n]+", entry.command) and any(map(SQLITE_PROMPT.match, lines)):
        prompts = [SQLITE_PROMPT.match(line) for line in lines]
        first_prompt_index = next(index for index, prompt in enumerate(prompts) if prompt)
        input_lines = [prompt.string[prompt.end() :] for prompt in prompts if prompt]
        output_lines = [
            line
            for line, prompt in zip(lines[first_prompt_index:], prompts[first_prompt_index:], strict=True)
            if not prompt
        ]
    elif CAT_FROM_KEYBOARD.fullmatch(entry.command) and any(lines) and not re.match(r"-?\w*sh: |cat: ", lines[0]):
        end = next((index for index, line in enumerate(lines) if line in ("^C", "^D")), None)
        if end is None and entry.is_last_in_block and not entry.is_fenced:  # Nothing shows where the typing stopped.
            return entry
        input_lines, output_lines = lines[:end], []
    else:
        return entry
    delimiter = "TYPED"
    while delimiter in input_lines:
        delimiter += "_"
    return replace(
        entry, command="\n".join([f"{entry.command} <<'{delimiter}'", *input_lines, delimiter]), lines=output_lines
    )
