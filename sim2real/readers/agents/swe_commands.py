"""Converts SWE-agent's built-in commands, which share a namespace with shell commands, into equivalent steps."""

import re

from sim2real.readers.agents import file_steps as files
from sim2real.readers.agents.call import ToolCall
from sim2real.readers.agents.other_tools import build_equivalent_steps
from sim2real.readers.agents.values import split_shell_words
from sim2real.schema.trajectory import Step

VIEW_COMMANDS = ("open", "goto", "scroll_up", "scroll_down")
EDIT_COMMANDS = ("create", "edit", "insert", "append")
HARMLESS_COMMANDS = (
    "find_file",
    "search_dir",
    "search_file",
    "filemap",
    "submit",
    "set_cursors",
    "skip",
    "exit_forfeit",
)
WINDOW = re.compile(r"^\[File: (.+) \((\d{1,7}) lines total\)\]", re.MULTILINE)
LINE_EDIT = re.compile(r"edit (\d{1,7}):(\d{1,7})[ \t]*\n(.*?)^end_of_edit\s*", re.DOTALL | re.MULTILINE)


def build_builtin_steps(action: str, observation: str) -> list[Step] | None:
    """Return the steps equivalent to the built-in `action` and its `observation`, or None for a shell command."""
    name = action.split(maxsplit=1)[0]
    if name in HARMLESS_COMMANDS or re.fullmatch(
        r"exit_(cost|context|error|format|api|command_timeout|environment_error)", name
    ):
        return []
    if name == "str_replace_editor":
        return _build_editor_steps(action, observation)
    if name not in (*VIEW_COMMANDS, *EDIT_COMMANDS):
        return None
    if re.match(
        r"\s*(Your proposed edit has introduced|No file open|Error: File .* already exists|Usage:)", observation
    ):
        return []
    if not (window := WINDOW.search(observation)):
        return [] if name in VIEW_COMMANDS else files.build_unreplayable_steps(name)
    first_line_number, lines = files.parse_numbered_lines(observation[window.end() :])
    path, is_whole_file = window[1], first_line_number == 1 and len(lines) == int(window[2])
    if name in VIEW_COMMANDS:
        return files.build_read_steps(path, first_line_number, lines, is_whole_file=is_whole_file)
    if is_whole_file:
        return files.build_write_steps(path, "".join(line + "\n" for line in lines))
    if edit := LINE_EDIT.fullmatch(action):
        return files.build_splice_steps(path, max(int(edit[1]) - 1, 0), int(edit[2]), edit[3])
    return files.build_unreplayable_steps(name)


def _build_editor_steps(action: str, observation: str) -> list[Step]:
    try:
        _, command, path, *rest = split_shell_words(action)
    except ValueError:
        return files.build_unreplayable_steps("str_replace_editor")
    options = {key.removeprefix("--"): value for key, value in zip(rest[::2], rest[1::2], strict=False)}
    arguments = {"command": command, "path": path} | options
    return build_equivalent_steps(ToolCall("str_replace_editor", arguments, observation.replace("\r\n", "\n")))
