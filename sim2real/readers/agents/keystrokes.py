"""Parses calls that send keystrokes and return a terminal screen, as in Terminus and Inspect's `bash_session`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from sim2real.readers.agents.call import ToolCall
from sim2real.readers.agents.file_steps import build_unreplayable_steps
from sim2real.readers.agents.notices import TRUNCATED
from sim2real.readers.agents.values import as_dict, as_string
from sim2real.readers.limits import ITEM_COST, ExpansionBudget
from sim2real.readers.terminal.jobs import remove_job_notices
from sim2real.readers.terminal.pane import split_inline_prompts, strip_marker
from sim2real.readers.terminal.prompts import parse_prompt
from sim2real.readers.terminal.screen import render_lines
from sim2real.readers.terminal.words import is_read_only
from sim2real.schema.trajectory import Step

HEADINGS = re.compile(r"^(?:Current terminal state|New Terminal Output|Current Terminal Screen):\n+", re.MULTILINE)
CONFIRMATION = "Are you sure you want to mark the task as complete?"
SCREEN_WIDTH = 160
LOOKAHEAD_CALLS = 5
INTERRUPTS = ("C-c", "C-z", "\x03")


def get_keystrokes(call: ToolCall) -> str | None:
    """Return the keystrokes that `call` sent, or None if it is another kind of call."""
    arguments = as_dict(call.arguments)
    if call.tool != "bash_session" or "action" not in arguments:
        return as_string(arguments.get("keystrokes"))
    keys = as_string(arguments.get("input")) or ""
    return {"type": keys, "type_submit": keys + "\n", "interrupt": "C-c", "read": ""}.get(str(arguments["action"]))


def attach_screen_steps(calls: Sequence[ToolCall]) -> Iterator[ToolCall]:
    """Yield `calls`, with `step` or `equivalent` set on each that sent keystrokes.

    A batch of calls shares one screen, which is the result of its last call.
    """
    screens = _ScreenHistory(calls)
    for call_index, call in enumerate(calls):
        if (keys := get_keystrokes(call)) is None:
            yield call
        elif not keys.strip() or keys in INTERRUPTS or call.status == "rejected":
            yield replace(call, equivalent=[])
        elif not keys.endswith("\n"):
            yield replace(call, equivalent=build_unreplayable_steps(call.tool, "sent keys that are not a command"))
        else:
            yield replace(call, step=screens.consume_command(call_index, keys.strip()))


class _ScreenHistory:
    """The concatenated screens of a log's calls, in which each command is located by its echo at a prompt."""

    def __init__(self, calls: Sequence[ToolCall]) -> None:
        keys_by_call = {index: keys for index, call in enumerate(calls) if (keys := get_keystrokes(call)) is not None}
        all_keys = list(keys_by_call.values())
        self._later_keys = {
            call_index: all_keys[start : start + LOOKAHEAD_CALLS] for start, call_index in enumerate(keys_by_call, 1)
        }
        self._lines: list[str] = []
        starts = []
        for call_index in keys_by_call:
            starts.append(len(self._lines))
            self._append_screen(calls[call_index].result or "")
        ends = _compute_screen_ends(starts, len(self._lines))
        self._spans = dict(zip(keys_by_call, zip(starts, ends, strict=True), strict=True))
        """The start and end line indexes of each call's screen, by call index."""
        self._prompts = {
            index: prompt
            for index, line in enumerate(self._lines)
            if (prompt := parse_prompt(line)) and prompt.is_distinctive
        }
        self._output_ends = dict(pairwise([*self._prompts, len(self._lines)]))
        """The index of the next prompt, or the line count, by the line index of each prompt."""
        self._search_start = 0
        self._budget = ExpansionBudget()

    def consume_command(self, call_index: int, command: str) -> Step:
        """Return the step for the `command` of the call at `call_index`. Later searches start after its echo."""
        echo_indexes = self._find_echoes(call_index, command.partition("\n")[0].rstrip())
        if not echo_indexes:
            reason = "no prompt shows it, so it may have been typed into another program"
            return Step(command=command, unreplayable=reason)
        later_keys = self._later_keys[call_index]
        # A full screen repeats earlier commands, so use the last echo unless the command is sent again.
        is_repeated = any(keys.strip() == command for keys in later_keys)
        echo_index = echo_indexes[0 if is_repeated else -1]
        self._search_start = echo_index + 1
        prompt, output_end = self._prompts[echo_index], self._output_ends[echo_index]
        step = Step(command=command, user=prompt.user, cwd=prompt.cwd, whitespace_altered=True)
        if output_end == len(self._lines):  # No prompt follows, so the command may still be running.
            step.caveat = "the last screen does not show that it ended"
        _set_output(step, self._lines[echo_index:output_end], later_keys)
        return step

    def _append_screen(self, result: str) -> None:
        screen = HEADINGS.sub("", result.partition(CONFIRMATION)[0])
        rows = render_lines(screen.rstrip("\n")) if screen.strip() else []
        # The first row may have a prompt after output, which can be recognised only from an earlier prompt.
        last_prompt = [line for line in self._lines[-1:] if parse_prompt(line)]
        self._lines += [row for row, _ in split_inline_prompts([*last_prompt, *rows])][len(last_prompt) :]

    def _find_echoes(self, call_index: int, first_line: str) -> list[int]:
        """Return the indexes of the prompt lines that echo `first_line` on the screen of the call at `call_index`."""
        start, end = self._spans[call_index]
        indexes = range(max(self._search_start, start), end)
        self._budget.consume(ITEM_COST * len(indexes))
        return [
            index
            for index in indexes
            if index in self._prompts and _is_echo(self._prompts[index].command, first_line, self._lines[index])
        ]


def _compute_screen_ends(starts: list[int], line_count: int) -> list[int]:
    """Return, for each line index in `starts`, the end index of the first nonempty screen at or after it."""
    ends, end, next_start = [], line_count, line_count
    for start in reversed(starts):
        end = next_start if start < next_start else end
        ends.append(end)
        next_start = start
    return ends[::-1]


def _is_echo(displayed_command: str, first_line: str, line: str) -> bool:
    """Return whether `displayed_command`, on the screen's `line`, is the possibly wrapped echo of `first_line`."""
    return strip_marker(displayed_command.strip()) == first_line or (
        len(line) >= SCREEN_WIDTH - 1 and first_line.startswith(displayed_command.strip())
    )


def _set_output(step: Step, lines: list[str], later_keys: list[str]) -> None:
    """Set `step.output` from `lines`, which start with its echo, unless they are incomplete or ambiguous."""
    output, text = lines[1:], "\n".join(lines)
    if any(line.rstrip().endswith(("^C", "^Z")) or line.startswith("^C") for line in output):
        step.unreplayable = None if is_read_only(step.command) else "it was interrupted"
        return
    has_type_ahead = any(keys.strip() and keys.strip().partition("\n")[0] in output for keys in later_keys)
    is_wrapped = any(len(line) >= SCREEN_WIDTH - 1 for line in lines)
    if not (has_type_ahead or is_wrapped or "\n" in step.command or TRUNCATED.search(text)):
        step.output = "".join(line + "\n" for line in remove_job_notices(step.command, output))
