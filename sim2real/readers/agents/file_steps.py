"""Builds shell steps that are equivalent to a file tool's call, so that replay can infer from them and run them."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from sim2real.schema.trajectory import Step

NUMBERED_LINE = re.compile(r" {0,9}(\d{1,7})(?:[→\t:|]|$)(.*)", re.DOTALL)
MAX_VIEWED_LINE_LENGTH = 2000
"""File viewers truncate lines at this length."""
MAX_SED_TEXT_LENGTH = 600


def quote_path(path: str) -> str:
    """Quote `path` as a shell operand, keeping `~/` expandable and prefixing a leading `-` with `./`."""
    if path.startswith("~/"):
        return "~/" + shlex.quote(path[2:])
    return shlex.quote("./" + path if path.startswith("-") else path)


def build_silent_step(command: str) -> Step:
    """Return a step in which `command` succeeds with no output."""
    return Step(command=command, output="", exit_code=0)


def build_unreplayable_steps(tool: str, reason: str = "may have changed the machine") -> list[Step]:
    """Return an unreplayable placeholder step for a call to `tool`. `reason` completes the clause "which ..."."""
    return [Step(command=f": {shlex.quote(tool)}", unreplayable=f"we cannot replay {tool}, which {reason}")]


def build_missing_file_steps(path: str) -> list[Step]:
    """Return a step that shows that `path` does not exist."""
    return [Step(command=f"cat {quote_path(path)}", output=f"cat: {path}: No such file or directory\n", exit_code=1)]


def parse_numbered_lines(text: str) -> tuple[int, list[str]]:
    """Return the first line number in a file viewer's `text`, and the consecutively numbered lines from there."""
    first_line_number, lines = 0, list[str]()
    for line in text.replace("\r\n", "\n").split("\n"):
        match = NUMBERED_LINE.fullmatch(line)
        if match and (not lines or int(match[1]) == first_line_number + len(lines)):
            first_line_number = first_line_number if lines else int(match[1])
            lines.append(match[2])
        elif lines:
            break
    return first_line_number, lines


def build_read_steps(path: str, first_line_number: int, lines: Sequence[str], *, is_whole_file: bool) -> list[Step]:
    """Return a step that prints `lines` from `path`. `is_whole_file` says that the file has no other lines."""
    line_count = next((index for index, line in enumerate(lines) if len(line) >= MAX_VIEWED_LINE_LENGTH), len(lines))
    is_complete = is_whole_file and first_line_number == 1 and line_count == len(lines)
    # Some viewers number an empty line after the file's final newline.
    line_count -= bool(line_count and not lines[line_count - 1])
    if not line_count or first_line_number < 1:
        return [Step(command=f"test -f {quote_path(path)}", output="", exit_code=0)]
    viewer = "cat" if is_complete else f"sed -n {first_line_number},{first_line_number + line_count - 1}p"
    output = "\n".join(lines[:line_count]) + "\n"
    return [Step(command=f"{viewer} {quote_path(path)}", output=output, exit_code=0, whitespace_altered=True)]


def build_write_steps(path: str, text: str, *, append: bool = False) -> list[Step]:
    """Return steps that create the parent directory of `path`, then write or append `text` to the file."""
    target = f"{'>>' if append else '>'} {quote_path(path)}"
    parent = posixpath.dirname(path)
    steps = [build_silent_step(f"mkdir -p {quote_path(parent)}")] if parent.strip("/.~") else []
    if text.endswith("\n") and "\r" not in text:
        return [*steps, build_silent_step(f"cat {target} {_build_heredoc(text)}")]
    return [*steps, build_silent_step(f"printf %s {shlex.quote(text)} {target}")]


def build_replace_steps(path: str, old: str, new: str, *, replace_all: bool = False) -> list[Step]:
    """Return steps that replace `old` with `new` in `path`. Like the tool, they fail if the file lacks `old`."""
    if not old:
        return build_write_steps(path, new)
    if replace_all or not re.search(r"[\r\n]", old + new):
        pattern, replacement = re.sub(r"[][\\/.*^$]", r"\\\g<0>", old), re.sub(r"[\\/&]", r"\\\g<0>", new)
        if len(old + new) < MAX_SED_TEXT_LENGTH and not re.search(r"[\r\n]", old + new):
            script = shlex.quote(f"s/{pattern}/{replacement}/{'g' if replace_all else ''}")
            return [
                build_silent_step(
                    f"grep -qF -e {shlex.quote(old)} {quote_path(path)} && sed -i {script} {quote_path(path)}"
                )
            ]
    return _build_edit_steps(
        path, f"text.index({old!a})\ntext = text.replace({old!a}, {new!a}, {-1 if replace_all else 1})"
    )


def build_splice_steps(path: str, start: int, end: int, text: str) -> list[Step]:
    """Return steps that replace the slice `[start:end]` of the lines of `path` with `text`."""
    lines = text if text.endswith("\n") or not text else text + "\n"
    return _build_edit_steps(
        path, f"lines = io.StringIO(text).readlines()\nlines[{start}:{end}] = [{lines!a}]\ntext = ''.join(lines)"
    )


def build_python_steps(code: str, output: str | None) -> list[Step]:
    """Return a step that runs the Python `code` and has the recorded `output`."""
    return [
        Step(command=f"python3 - {_build_heredoc(code.removesuffix(chr(10)) + chr(10))}", output=output, new_shell=True)
    ]


def _build_edit_steps(path: str, edit_code: str) -> list[Step]:
    """Return a step that rewrites `path` with the Python `edit_code`, which reassigns the variable `text`."""
    open_template = "open(sys.argv[1], {}, encoding='utf-8', errors='surrogateescape', newline='')"
    open_for_reading, open_for_writing = open_template.format("'r'"), open_template.format("'w'")
    script = (
        f"import io, sys\ntext = {open_for_reading}.read()\n{edit_code}\n"
        f"with {open_for_writing} as file:\n    file.write(text)\n"
    )
    return [build_silent_step(f"python3 - {quote_path(path)} {_build_heredoc(script)}")]


def _build_heredoc(text: str) -> str:
    """Return a quoted here-document for `text`, with a delimiter that does not occur in it."""
    longest = max((len(underscores) for underscores in re.findall(r"END_OF_TEXT(_*)", text)), default=-1)
    delimiter = "END_OF_TEXT" + "_" * (longest + 1)
    return f"<<'{delimiter}'\n{text}{delimiter}"
