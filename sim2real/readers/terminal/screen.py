"""Renders text with terminal control sequences into the lines that a terminal would display."""

import re

from sim2real.readers import limits

MAX_CURSOR_MOVE = 1000
MIN_PADDED_PROPORTION = 0.8
MAX_EDITS = 100_000
CONTROL = re.compile(
    r"\x1b\[(?P<number>\d{0,6})[0-?]*[ -/]*(?P<action>[@-~])"
    r"|\x1b[\]Pk_^][^\x07\x1b]*(?:\x07|\x1b\\)?"  # Window titles, links and shell integration.
    r"|\x1b[ -/]*[0-~]?"
    r"|(?P<key>[\x00-\x08\x0d-\x1f\x7f])"
)
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
FULL_SCREEN = re.compile(r"\x1b\[\?1049h(?:(?!\x1b\[\?1049).)*+\x1b\[\?1049l", re.DOTALL)
ZSH_NO_NEWLINE_MARK = re.compile(r"\x1b\[1m\x1b\[7m[%#]\x1b\[27m(?:\x1b\[\d*m)* *\r \r")
ESCAPED_PROMPT_COLOUR = re.compile(r"^[> \t]*(?:\(\S+\) )?(\^\[|\u241b|\ufffd)[\[\]]\S{0,40}@", re.MULTILINE)
SCRIPT_BANNER = re.compile(r"Script (started|done) on \w")


def render_lines(text: str) -> list[str]:
    """Return the lines of `text` with colours removed, and backspaces, carriage returns and line editing applied."""
    if escaped := ESCAPED_PROMPT_COLOUR.search(text):  # A pager or a web page has made the escapes visible.
        text = text.replace(escaped[1], "\x1b").replace("^G", "\x07")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    text = FULL_SCREEN.sub("", text)
    text = ZSH_NO_NEWLINE_MARK.sub(lambda match: "" if text[match.start() - 1] == "\n" else "\n", text)
    # Web pages and chat programs turn spaces into no-break spaces.
    text = COLOUR.sub("", text).replace("\xa0", " ")
    if text.count("\n") > limits.MAX_LINES:
        raise limits.build_line_count_error()
    lines, budget = [], limits.ExpansionBudget()
    for line in text.removesuffix("\n").split("\n"):
        budget.consume(len(rendered := _render_line(line.rstrip("\r"))))  # A few bytes move the cursor far.
        if not SCRIPT_BANNER.match(rendered):
            lines.append(rendered)
    return _strip_padding(lines)


def _strip_padding(lines: list[str]) -> list[str]:
    """Strip trailing spaces if most `lines` have them, because some terminals pad every copied line."""
    padded = [line.endswith(" ") for line in lines if line.strip()]
    return [line.rstrip(" ") for line in lines] if sum(padded) >= MIN_PADDED_PROPORTION * len(padded) else lines


def _render_line(line: str) -> str:
    """Return `line` with its cursor movements and erasures applied."""
    if not CONTROL.search(line):
        return line
    cells: list[str] = []
    cursor = end = 0
    for edit_count, match in enumerate(CONTROL.finditer(line + "\0")):
        if text := line[end : match.start()]:
            cells.extend(" " * (cursor - len(cells)))
            cells[cursor : cursor + len(text)] = text
            cursor += len(text)
        end = match.end()
        parameter = min(int(match["number"] or 0), MAX_CURSOR_MOVE)
        match match["key"] or match["action"]:
            case "\r":
                cursor = 0
            case "\b" | "D":
                cursor = max(0, cursor - (parameter or 1))
            case "C":
                cursor = min(cursor + (parameter or 1), max(len(cells), MAX_CURSOR_MOVE))
            case "G":
                cursor = max(0, parameter - 1)
            case "K" | "J" if parameter != 1:
                del cells[0 if parameter else cursor :]
            case "H":
                cells, cursor = [], 0
            case "P" if edit_count < MAX_EDITS:
                del cells[cursor : cursor + (parameter or 1)]
            case "@" if edit_count < MAX_EDITS and len(cells) < MAX_CURSOR_MOVE:
                cells[cursor:cursor] = " " * max(parameter, 1)
    # Erasing with backspaces leaves spaces after the cursor.
    return "".join(cells[:cursor]) + "".join(cells[cursor:]).rstrip(" ")
