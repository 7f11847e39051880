"""Reads the tool calls on the screens of Claude Code, Codex and Gemini CLI."""

import re
import shlex
import textwrap
from dataclasses import dataclass
from itertools import takewhile

from sim2real.readers.agents.call import ToolCall
from sim2real.readers.agents.file_steps import build_unreplayable_steps
from sim2real.readers.agents.log import build_step
from sim2real.readers.agents.notices import REJECTED
from sim2real.readers.agents.other_tools import build_equivalent_steps
from sim2real.readers.agents.shell_results import ShellResult, parse_result
from sim2real.readers.reports.blocks import get_quote_depth, strip_quote
from sim2real.readers.reports.command_lines import is_command
from sim2real.readers.terminal.syntax import ContinuationTracker
from sim2real.schema.trajectory import OtherCall, Step

CLAUDE_CALL = re.compile(r"(?:[●⏺•∙] ?(?P<tool>[A-Z]\w{1,30})|Bash)\((?P<argument>.*)")
CLAUDE_USER_COMMAND = re.compile(r"! +(?P<argument>\S.*)")
CODEX_CALL = re.compile(r"[•●] (?P<verb>Ran|You ran|Running|Edited|Added|Deleted) (?P<argument>.+)")
GEMINI_CALL = re.compile(r"│ +(?P<status>[✔✓✗✘x?o⊷-])\ufe0f? +(?P<tool>Shell|WriteFile|Edit) +(?P<argument>.*)")
GEMINI_DIRECTORY = re.compile(r" \[(?:in|current working directory) ([^\]]+)\]$")
APPROVAL_DIALOG = re.compile(r"Do you want to proceed\?$|Would you like to run the following command|Allow execution")
DECLINED = re.compile(
    r"(?:Error: )?(?:No \(tell Claude|User (?:rejected|denied|declined)|Tool use rejected|Denied by|Permission to use"
    r"|Request cancelled|(?:exec command )?rejected by user|Waiting…|.{0,80}\bhook (?:error|blocked|denied))"
)
UNFINISHED = re.compile(r"^(?:Interrupted\b|Running(?:…| in the background))", re.MULTILINE)
COLLAPSED = re.compile(r"(?:…|\.\.\.) (?:\+\d+ (?:more )?lines?|(?:first|last) \d+ lines? hidden)|…$", re.MULTILINE)
STATUS_LINE = re.compile(r"\(timeout:? \d.*\)|Allowed by .*|Shell cwd was reset to .*")
MIN_WRAP_COLUMN = 70
DIALOG_WITHIN_LINES = 16


@dataclass(frozen=True)
class ScreenCell:
    """A call that occupies `lines[start:end]`. `item` is None if it was declined or awaits approval."""

    start: int
    end: int
    item: Step | OtherCall | None


def find_cells(lines: list[str]) -> list[ScreenCell]:
    """Return the tool calls that a coding agent's screen displays in `lines`."""
    cells, index = [], 0
    while index < len(lines):
        header = strip_quote(lines[index]).strip()
        if cell := _parse_cell(header, lines, index) if header else None:
            cells.append(cell)
        index = cell.end if cell else index + 1
    return cells


def _parse_cell(header: str, lines: list[str], start: int) -> ScreenCell | None:
    if match := CLAUDE_CALL.fullmatch(header):
        return _parse_claude(match["tool"] or "Bash", match["argument"], lines, start)
    if (match := CLAUDE_USER_COMMAND.fullmatch(header)) and "⎿" in "".join(lines[start + 1 : start + 2]):
        return _parse_claude("Bash", match["argument"] + ")", lines, start)
    if match := CODEX_CALL.fullmatch(header):
        return _parse_codex(match["verb"], match["argument"], _read_body(lines, start), start)
    if match := GEMINI_CALL.fullmatch(header):
        return _parse_gemini(match, lines, start)
    if header.startswith("Would you like to run the following command"):
        # Codex shows the proposed command after a `$`, and then numbered choices.
        following = [strip_quote(line).strip() for line in lines[start : start + DIALOG_WITHIN_LINES]]
        offset = next((offset for offset, line in enumerate(following) if line.startswith("$ ")), 0)
        return ScreenCell(start, start + offset + 1, None)
    return None


def _read_body(lines: list[str], start: int) -> list[str]:
    """Return the lines after `lines[start]` that are indented further, or that start with an output mark."""
    depth, header = get_quote_depth(lines[start]), strip_quote(lines[start])
    indent = len(header) - len(header.lstrip())
    body: list[str] = []
    for index in range(start + 1, len(lines)):
        line = strip_quote(lines[index], depth)
        text = line.lstrip()
        is_outdented = len(line) - len(text) <= indent + 1
        if text and is_outdented and not text.startswith(("⎿", "└")):
            break
        body.append(line)
    while body and not body[-1]:
        body.pop()
    return body


def _split_output(body: list[str], mark: str) -> tuple[list[str], list[str] | None]:
    """Return the lines before the first that starts with `mark`, and the output that `mark` introduces."""
    before = list(takewhile(lambda line: not line.lstrip().startswith(mark), body))
    if len(before) == len(body):
        return before, None
    aligned = "\n".join(
        line.replace(mark, " ", 1) if line.lstrip().startswith(mark) else line for line in body[len(before) :]
    )
    return before, [line for line in textwrap.dedent(aligned).split("\n") if not STATUS_LINE.fullmatch(line.strip())]


def _parse_claude(tool: str, argument: str, lines: list[str], start: int) -> ScreenCell | None:
    body = _read_body(lines, start)
    continuation, output = _split_output(body, "⎿")
    if output is None and argument.endswith(")"):
        body, continuation = [], []
    end = start + 1 + len(body)
    text = _join_command(argument, continuation)
    if not text.endswith(")") or not text[:-1].strip():
        return None
    if _is_declined(output) or (_is_pending(output) and _precedes_dialog(lines, end)):
        return ScreenCell(start, end, None)
    if tool != "Bash":
        equivalent = build_unreplayable_steps(tool) if build_equivalent_steps(ToolCall(tool)) else []
        return ScreenCell(start, end, OtherCall(before_step=0, tool=tool, arguments=text[:-1], equivalent=equivalent))
    if output == ["Done"]:  # Shown for some commands with no output, and printed by others.
        output = None
    return ScreenCell(start, end, _build_step(text[:-1], output))


def _parse_codex(verb: str, argument: str, body: list[str], start: int) -> ScreenCell | None:
    continuation, output = _split_output(body, "└")
    end = start + 1 + len(body)
    if verb in ("Edited", "Added", "Deleted"):
        call = OtherCall(
            before_step=0,
            tool="apply_patch",
            arguments=argument,
            equivalent=build_unreplayable_steps("a change to files"),
        )
        return ScreenCell(start, end, call) if re.search(r"\(\+\d+ -\d+\)$", argument) else None
    if output is None and not is_command(argument):  # A message such as "Ran the tests."
        return None
    if _is_declined(output):
        return ScreenCell(start, end, None)
    rows = [line.lstrip().removeprefix("│").removeprefix(" ") for line in continuation if line.lstrip().startswith("│")]
    step = _build_step(_join_command(argument, rows), ["Running…"] if verb == "Running" else output)
    step.new_shell, step.caveat = True, "Codex's screen does not show a command's working directory"
    return ScreenCell(start, end, step)


def _parse_gemini(header: re.Match[str], lines: list[str], start: int) -> ScreenCell:
    rows = []
    for index in range(start + 1, len(lines)):
        row = strip_quote(lines[index]).strip()
        if not row.startswith("│") or re.match(r"│ {1,2}[✔✓✗✘x?o⊷-]\ufe0f? +[A-Z]", row):
            break
        rows.append(row[1:].removesuffix("│").rstrip())
    end = start + 1 + len(rows)
    if header["status"] in "?-":
        return ScreenCell(start, end, None)
    if header["tool"] != "Shell":
        return ScreenCell(
            start,
            end,
            OtherCall(before_step=0, tool=header["tool"], equivalent=build_unreplayable_steps(header["tool"])),
        )
    continuation = (
        list(takewhile(bool, rows)) if "" in rows or not header["argument"].rstrip(" │").endswith(")") else []
    )
    command = _strip_description(_join_command(header["argument"].removesuffix("│").rstrip(), continuation))
    output = textwrap.dedent("\n".join(rows[len(continuation) :])).strip("\n").splitlines() or None
    if _is_declined(output):
        return ScreenCell(start, end, None)
    directory = GEMINI_DIRECTORY.search(command)
    step = _build_step(GEMINI_DIRECTORY.sub("", command), ["Running…"] if header["status"] in "o⊷" else output)
    step.new_shell = True
    if directory and directory[1].startswith(("/", "~")):
        step.cwd = directory[1]
    elif directory:
        step.command = f"cd {shlex.quote(directory[1])} && {step.command}"
    return ScreenCell(start, end, step)


def _strip_description(text: str) -> str:
    """Remove the description that Gemini CLI appends in parentheses, which the box may have cut off."""
    depth = int(text.endswith(("…", "...")))
    if not depth and not text.endswith(")"):
        return text
    for index in reversed(range(len(text))):
        depth += {")": 1, "(": -1}.get(text[index], 0)
        if text[index] == "(" and depth == 0:
            is_description = text[:index].endswith((" ", "\n")) and not text[:index].rstrip().endswith(
                ("&", "|", ";", "\\")
            )
            return text[:index].rstrip() if is_description else text
    return text


def _join_command(first: str, rows: list[str]) -> str:
    """Join a command's rows. The screen does not say which ended in a newline and which were wrapped."""
    parts, state = [first], ContinuationTracker()
    state.feed_line(first)
    for row in textwrap.dedent("\n".join(rows)).splitlines():
        is_new_line = state.is_incomplete or row.startswith("#") or is_command(row) or parts[-1].startswith("\n#")
        parts.append(f"\n{row}" if is_new_line else f" {row.strip()}")
        state.feed_line(row)
    return "".join(parts).rstrip()


def _is_declined(output: list[str] | None) -> bool:
    return bool(output and (DECLINED.match(output[0]) or REJECTED.match(output[0].removeprefix("Error: "))))


def _is_pending(output: list[str] | None) -> bool:
    return not output or output[0].startswith("Running…")


def _precedes_dialog(lines: list[str], start: int) -> bool:
    following = (strip_quote(line).strip(" │") for line in lines[start : start + DIALOG_WITHIN_LINES])
    return any(map(APPROVAL_DIALOG.match, takewhile(lambda line: not CLAUDE_CALL.match(line), following)))


def _build_step(command: str, output: list[str] | None) -> Step:
    step = build_step(command, _parse_output(output))
    step.whitespace_altered = True
    if COLLAPSED.search(command):
        step.unreplayable = "the screen shows only the start of the command"
    if "\n" in command or any(len(line) >= MIN_WRAP_COLUMN for line in [command, *(output or [])]):
        step.caveat = "the screen may have wrapped its lines"
    return step


def _parse_output(output: list[str] | None) -> ShellResult:
    if output is None:
        return ShellResult()
    text = "\n".join(output)
    if UNFINISHED.search(text):
        return ShellResult(is_finished=False)
    is_error = text.startswith("Error: ")
    result = parse_result(text.removeprefix("Error: "), failed=is_error)
    # Claude Code shows standard error before standard output.
    if result.is_elided or COLLAPSED.search(text) or (is_error and len(output) > 2):
        return ShellResult(None, result.exit_code)
    return result
