"""Separates a command's output and exit code from the text that the agent's harness wrapped around them."""

import re
from dataclasses import dataclass, replace

from sim2real.readers.agents.notices import (
    ELISION,
    ELISION_PREAMBLE,
    EMPTY_OUTPUT,
    TRUNCATED,
    UNFINISHED,
    strip_reminder,
)
from sim2real.readers.agents.values import as_dict, as_integer, as_string
from sim2real.readers.json_text import parse_object

EXIT_KEYS = ("exit_code", "returncode", "return_code", "exitCode", "exit_status")
RESULT_KEYS = {*EXIT_KEYS, "output", "stdout", "stderr", "status", "success", "error", "metadata", "command"} | {
    *("duration", "timed_out", "interrupted", "exception_info"),
    *("chunk_id", "wall_time_seconds", "original_token_count", "session_id"),
}
EXIT_CODE = r"(-?\d{1,4})"
CODEX_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Original token count|Total output lines|Exit code): .*\n"
    r"|Process (?:exited|running) .*\n)+Output:\n?"
)
MINI_HEADER = re.compile(rf"\s*(<exception>.*?</exception>\s*)?<returncode>{EXIT_CODE}</returncode>\s*", re.DOTALL)
DEVIN_HEADER = re.compile(r"Output from command in shell \w+:\n")
DEVIN_FOOTER = re.compile(rf"\n?\n?^Exit code: {EXIT_CODE}$", re.MULTILINE)
GEMINI_HEADER = re.compile(r"(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): ", re.DOTALL)
GEMINI_FOOTER = re.compile(r"(Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")
FOOTER = re.compile(
    rf"\[(?:(?:The command completed|Command finished) with exit code {EXIT_CODE}\.?"
    r"|(?:Current working directory|Python interpreter): .*)\]|Shell cwd was reset to /.*"
)
ELLIPSIS_LINE = "[... output omitted ...]"
STDERR_FIRST = re.compile(r"[\w./-]{1,80}: .+\n(?:.+\n)*+\n+.")
"""Inspect and Claude Code join the streams as standard error, an empty line, then standard output."""


@dataclass(frozen=True)
class ShellResult:
    output: str | None = None
    exit_code: int | None = None
    is_finished: bool = True
    is_ordered: bool = True
    """False if the harness captured standard output and standard error separately, then concatenated them."""
    whitespace_altered: bool = False
    is_elided: bool = False
    """The harness omitted the middle of the output, for which `output` has the line `ELLIPSIS_LINE`."""


def parse_result(text: str, *, failed: bool = False) -> ShellResult:
    """Return the output and exit code in a shell tool's result `text`. `failed` is the harness's error flag."""
    text = strip_reminder(text)
    parsers = (_parse_json, _parse_codex, _parse_mini, _parse_devin, _parse_gemini)
    result = next(filter(None, (parse(text) for parse in parsers)), None) or _parse_plain_text(text, failed)
    output = result.output or ""
    if not result.is_finished or UNFINISHED.search(text) or UNFINISHED.search(output):
        return ShellResult(is_finished=False)
    if result.is_elided:
        return result
    if TRUNCATED.search(text) or TRUNCATED.search(output):
        return parse_truncated_output(output, result)
    if STDERR_FIRST.match(output):
        return replace(result, is_ordered=False)
    return replace(result, output="") if EMPTY_OUTPUT.fullmatch(output.strip()) else result


def parse_truncated_output(output: str, result: ShellResult) -> ShellResult:
    """Return `result` with the lines around the one elision marker in `output`, or else with no output."""
    parts = ELISION.split(ELISION_PREAMBLE.sub("", output))
    return _join_ends(parts[0], parts[1], result) if len(parts) == 2 else ShellResult(None, result.exit_code)


def _join_ends(head: str, tail: str, result: ShellResult) -> ShellResult:
    """Return `result` with `head` and `tail` as its output, without the two lines that the elision may have split."""
    head, tail = head.rstrip("\n").rpartition("\n")[0], tail.lstrip("\n").partition("\n")[2]
    if not (head + tail).strip() or TRUNCATED.search(head) or TRUNCATED.search(tail):
        return ShellResult(None, result.exit_code)
    output = "\n".join([*filter(None, [head]), ELLIPSIS_LINE, tail])
    return replace(result, output=output, is_elided=True)


def merge_streams(stdout: str, stderr: str) -> str:
    """Return `stdout` followed by `stderr`, which starts on a new line."""
    return stdout + ("\n" if stdout and stderr and not stdout.endswith("\n") else "") + stderr


def is_subprocess_result(text: str | None) -> bool:
    """Whether `text` has the fields of Python's `CompletedProcess`, which implies a new process for each call."""
    return (parse_object(text) or {}).keys() >= {"stdout", "stderr", "returncode"}


def _parse_json(text: str) -> ShellResult | None:
    """Parse a JSON result.

    A command may print JSON too, so an object with no exit code must have only `RESULT_KEYS`.
    """
    record = parse_object(text) if text.lstrip().startswith("{") else None
    if not record or not record.keys() & {"output", "stdout", "stderr", "output_head"}:
        return None
    codes = [as_integer((record | as_dict(record.get("metadata"))).get(key)) for key in EXIT_KEYS]
    exit_code = next((code for code in codes if code is not None), None)
    if exit_code is None and not record.keys() <= RESULT_KEYS:
        return None
    is_running = exit_code is None and record.get("session_id") is not None
    if is_running or record.get("timed_out") or record.get("interrupted") or record.get("exception_info"):
        return ShellResult(is_finished=False)
    stdout = as_string(record.get("output", record.get("stdout", "")))
    if "output_head" in record:
        head, tail = (as_string(record.get(key)) or "" for key in ("output_head", "output_tail"))
        return _join_ends(head, tail, ShellResult(None, exit_code))
    if stdout is None:
        return ShellResult(None, exit_code)
    stderr = as_string(record.get("stderr")) or as_string(record.get("error")) or ""
    return ShellResult(merge_streams(stdout, stderr), exit_code, is_ordered=not (stdout.strip() and stderr.strip()))


def _parse_codex(text: str) -> ShellResult | None:
    if not (header := CODEX_HEADER.match(text)):
        return None
    code = re.search(rf"(?:exited with code|Exit code:) {EXIT_CODE}", header[0])
    return ShellResult(text[header.end() :], int(code[1]) if code else None)


def _parse_mini(text: str) -> ShellResult | None:
    if not (header := MINI_HEADER.match(text)):
        return None
    body = text[header.end() :].rstrip()
    head, separator, tail = body.partition("<output_head>\n")[2].partition("\n</output_head>")
    if separator and body.startswith("<warning>") and tail.endswith("\n</output_tail>"):
        tail = tail.partition("<output_tail>\n")[2].removesuffix("\n</output_tail>")
        return (
            _join_ends(head, tail, ShellResult(None, int(header[2])))
            if not header[1]
            else ShellResult(is_finished=False)
        )
    is_complete = body.startswith("<output>") and body.endswith("</output>")
    output = body.removeprefix("<output>").removeprefix("\n").removesuffix("</output>")
    return ShellResult(output if is_complete else None, int(header[2]), is_finished=not header[1])


def _parse_devin(text: str) -> ShellResult | None:
    if not (header := DEVIN_HEADER.match(text)):
        return None
    body = text[header.end() :]
    if not (footers := list(DEVIN_FOOTER.finditer(body))):
        return ShellResult(is_finished=False)
    footer = footers[-1]
    if "` was parsed out" in body[footer.end() :]:
        # Devin removed a final `| head` or `| tail`, so the exit code is that of another command.
        return ShellResult()
    return ShellResult(body[: footer.start()], int(footer[1]), whitespace_altered=True)


def _parse_gemini(text: str) -> ShellResult | None:
    text = text.strip().removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if not (header := GEMINI_HEADER.match(text)):
        return None
    lines, footer = text[header.end() :].split("\n"), dict[str, str]()
    while len(lines) > 1 and (field := GEMINI_FOOTER.fullmatch(lines[-1])) and field[1] not in footer:
        if field[1] == "Error" and field[2] != "(none)":  # The command may have printed this line.
            break
        footer[field[1]] = field[2]
        lines.pop()
    if not footer.keys() & {"Process Group PGID", "Exit Code"}:
        return None
    if footer.get("Signal", "(none)") not in ("(none)", "0"):
        return ShellResult(is_finished=False)
    stdout, stderr = "\n".join(lines), ""
    if header[0].endswith("Stdout: "):
        stdout, _, stderr = stdout.partition("\nStderr: ")
    stdout, stderr = ("" if stream == "(empty)" else stream for stream in (stdout, stderr))
    exit_code = as_integer(footer.get("Exit Code", 0))  # Current versions omit a zero.
    is_ordered = not (stdout and stderr)
    return ShellResult(merge_streams(stdout, stderr), exit_code, is_ordered=is_ordered, whitespace_altered=True)


def _parse_plain_text(text: str, failed: bool) -> ShellResult:
    exit_code = None
    if failed and (header := re.match(rf"(?:Error: )?Exit code {EXIT_CODE}(?:\n|$)", text)):
        text, exit_code = text[header.end() :], int(header[1])
    lines = text.rstrip("\n").split("\n")
    line_count = len(lines)
    while lines and (footer := FOOTER.fullmatch(lines[-1])):
        exit_code = int(footer[1]) if footer[1] else exit_code
        lines.pop()
    if len(lines) == line_count:
        return ShellResult(text, exit_code)
    return ShellResult("\n".join(lines), exit_code, whitespace_altered=True)
