"""Reads a captured tmux pane, whose rows wrap at its width and have lost their trailing spaces."""

import re
from dataclasses import dataclass, replace

from rich.cells import cell_len

from sim2real.readers import limits
from sim2real.readers.terminal.jobs import remove_job_notices
from sim2real.readers.terminal.prompts import Prompt, parse_prompt
from sim2real.readers.terminal.session import SessionEntry
from sim2real.readers.terminal.syntax import ContinuationTracker

MARKER = "tmux wait -S done"
"""Terminal-Bench appends this to each command that it waits for."""
DEFAULT_WIDTH = 160
MIN_WIDTH = 80
MAX_STRIPPED_SPACES = 32
WRAP_MARGIN = 4
"""An output row that ends within this many columns of the edge may have wrapped at a space."""
TYPE_AHEAD_COMMANDS = 8
HARNESS_COMMAND = re.compile(r"asciinema rec .*|clear")
WRAPPED_CAVEAT = "its output reaches the edge of the screen, so its line breaks are not known"


@dataclass
class _Block:
    """A prompt, and the rows from its own up to the next prompt."""

    prompt: Prompt
    rows: list[str]
    has_final_newline: bool = True


def is_pane(rows: list[str]) -> bool:
    """Return whether a command at a prompt ends with Terminal-Bench's marker, on the same row or after wrapping."""
    if not _has_marker(rows) or any(row.startswith("```") for row in rows[:20]):
        return False
    return any(_has_marker(block.rows) for block in _split_blocks(rows))


def split_pane(rows: list[str]) -> list[SessionEntry]:
    """Return an entry for each command in the pane's `rows`, with wrapped lines joined."""
    blocks = _split_blocks([row.rstrip() for row in rows])
    if len(blocks) > limits.MAX_STEPS:
        raise limits.build_step_count_error()
    width = _detect_width(blocks)
    entries = [_build_entry(block, width) for block in blocks]
    for index, entry in enumerate(entries):
        _remove_type_ahead(entry, entries[index + 1 : index + 1 + TYPE_AHEAD_COMMANDS])
        _unwrap_output(entry, width)
        entry.lines = remove_job_notices(entry.command, entry.lines)
        entry.output_unknown |= "$?" in entry.command  # It may be the status of the marker.
    if entries:
        entries[-1].is_unfinished = True
    return [entry for entry in entries if not _is_harness_command(entry)]


def split_inline_prompts(rows: list[str]) -> list[tuple[str, bool]]:
    """Split each row in which a prompt follows output with no final newline. Return (row, has_newline) pairs."""
    pairs, prompt_start = [], None
    for row in rows:
        index = row.rfind(prompt_start) if prompt_start else -1
        prompt = parse_prompt(row)
        is_known = bool(prompt and prompt_start and f"{prompt.user}@{prompt.host}:" == prompt_start)
        if index > 0 and not is_known and (inline_prompt := parse_prompt(row[index:])) and inline_prompt.is_distinctive:
            pairs += [(row[:index], False), (row[index:], True)]
            continue
        if prompt and prompt.is_distinctive and prompt.host:
            prompt_start = f"{prompt.user}@{prompt.host}:"
        pairs.append((row, True))
    return pairs


def strip_marker(command: str) -> str:
    """Return `command` without the trailing `MARKER`."""
    stripped = command
    while stripped.endswith(MARKER):  # An agent may imitate it.
        stripped = stripped.removesuffix(MARKER).rstrip().removesuffix(";").rstrip()
    if stripped == command:
        return command
    # After an operator the marker's semicolon is a syntax error, which the replay must have too.
    return f"{stripped}; true" if re.search(r"(?<!\\)[&;|<>]$", stripped) else stripped


def _split_blocks(rows: list[str]) -> list[_Block]:
    blocks: list[_Block] = []
    previous_row = ""
    for row, has_newline in split_inline_prompts(rows):
        if has_newline and (prompt := parse_prompt(row)) and prompt.is_distinctive:
            # Output before an inline prompt counts towards the column where its command wraps.
            blocks.append(_Block(prompt, [previous_row + row]))
        elif blocks:
            blocks[-1].rows.append(row)
            blocks[-1].has_final_newline = has_newline
        previous_row = "" if has_newline else row
    return blocks


def _detect_width(blocks: list[_Block]) -> int:
    longest = max((cell_len(row) for block in blocks for row in block.rows), default=0)
    is_near_default = DEFAULT_WIDTH - MAX_STRIPPED_SPACES // 2 <= longest <= DEFAULT_WIDTH
    if not is_near_default and any(_wraps_before_marker(block, longest) for block in blocks):
        return longest
    # Longer rows were joined by `capture-pane -J`, so none is wrapped.
    return DEFAULT_WIDTH if longest <= DEFAULT_WIDTH else limits.MAX_BYTES


def _wraps_before_marker(block: _Block, width: int) -> bool:
    first, *others = block.rows
    if cell_len(first) != width or first.endswith(MARKER) or not others or others[0].startswith(">"):
        return False
    return width >= MIN_WIDTH and _has_marker(block.rows)


def _has_marker(rows: list[str]) -> bool:
    """Ignore spaces, because the marker may wrap at one."""
    return MARKER.replace(" ", "") in "".join(rows).replace(" ", "")


def _build_entry(block: _Block, width: int) -> SessionEntry:
    rows = block.rows
    line, index = _join_typed_rows(rows, 0, width)
    lines = [block.prompt.command + line[len(rows[0]) :]]
    state = ContinuationTracker()
    state.feed_line(lines[0])
    while state.is_incomplete and index < len(rows) and (rows[index] == ">" or rows[index].startswith("> ")):
        line, index = _join_typed_rows(rows, index, width)
        lines.append(line[2:])
        state.feed_line(lines[-1])
    is_executed = not state.is_incomplete or index < len(rows)
    command = strip_marker("\n".join(lines).strip()) if is_executed else ""
    entry = SessionEntry(replace(block.prompt, command=command), command, rows[index:], is_fenced=True, is_screen=True)
    entry.no_final_newline = not block.has_final_newline
    entry.is_unfinished = state.is_incomplete
    return entry


def _join_typed_rows(rows: list[str], start: int, width: int) -> tuple[str, int]:
    """Return the input line that starts at `rows[start]`, with its spaces restored, and the index after it."""
    end, state = start, ContinuationTracker()
    while end + 1 < len(rows) and cell_len(rows[end]) >= width - MAX_STRIPPED_SPACES:
        state.feed_line(rows[end])
        is_second_prompt = rows[end + 1].startswith("> ") and (start > 0 or state.is_incomplete)
        if rows[end].endswith(MARKER) or (cell_len(rows[end]) < width and is_second_prompt):
            break
        end += 1
    padded = [row + " " * (width - cell_len(row)) for row in rows[start:end]]
    if not "".join([*padded[-1:], rows[end]]).endswith(MARKER):
        end = start + _count_wrapped_rows(padded, rows[start:end], width)
    return "".join([*padded[: end - start], rows[end]]), end + 1


def _count_wrapped_rows(padded: list[str], rows: list[str], width: int) -> int:
    """Return how many of `rows` continue on the next row. A short row continues only inside an open quote."""
    state = ContinuationTracker()
    for count, (padded_row, row) in enumerate(zip(padded, rows, strict=True)):
        state.feed_line(padded_row)
        if cell_len(row) < width and not state.is_incomplete:
            return count
    return len(rows)


def _remove_type_ahead(entry: SessionEntry, later_entries: list[SessionEntry]) -> None:
    """Remove the echo of commands that were typed while `entry` was running."""
    later_commands = {later.command.partition("\n")[0] for later in later_entries if later.command}
    entry.lines = [line for line in entry.lines if strip_marker(line) not in later_commands]
    if any(MARKER in line for line in entry.lines):
        entry.output_unknown = True
    if any(line.endswith(command) for line in entry.lines for command in later_commands if " " in command):
        entry.caveat = "a later command was typed while it was running"


def _unwrap_output(entry: SessionEntry, width: int) -> None:
    if not any(cell_len(row) >= width - WRAP_MARGIN for row in entry.lines):
        return
    lines: list[list[str]] = [[]]
    for row in entry.lines:
        lines[-1].append(row)
        if cell_len(row) < width:
            lines.append([])
    entry.lines, entry.caveat = ["".join(rows) for rows in lines if rows], WRAPPED_CAVEAT


def _is_harness_command(entry: SessionEntry) -> bool:
    is_recording_end = any(line.startswith("asciinema: recording finished") for line in entry.lines)
    return is_recording_end or bool(HARNESS_COMMAND.fullmatch(entry.command))
