"""Replaces each call to Codex's `exec` tool, which takes JavaScript, with the tool calls that the script made."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sim2real.readers.agents.call import ToolCall
from sim2real.readers.agents.file_steps import build_unreplayable_steps
from sim2real.readers.agents.javascript import PrintCall, Script, ScriptCall, parse_script
from sim2real.readers.agents.other_tools import build_equivalent_steps
from sim2real.readers.agents.values import as_dict, as_integer, as_string, get_first_string
from sim2real.readers.json_text import parse_object
from sim2real.readers.terminal.words import is_read_only
from sim2real.schema.trajectory import Step

HEADER = re.compile(r"Script (\w+).*\nWall time:? (\d+(?:\.\d+)?) seconds\nOutput:\n*")
USES_TOOLS = re.compile(r"\btools\s*[.\[]|\btext\(|\bALL_TOOLS\b|^// @exec")
DEFAULT_YIELD_MILLISECONDS = 10_000


def get_script(call: ToolCall) -> str | None:
    """Return the JavaScript source of `call`, or None if it is another kind of call."""
    if call.tool.rpartition(".")[2] != "exec":
        return None
    source = as_string(call.arguments) or get_first_string(as_dict(call.arguments), "input", "code")
    return source if source and (USES_TOOLS.search(source) or HEADER.match(call.result or "")) else None


def expand_scripts(calls: Iterable[ToolCall]) -> Iterator[ToolCall]:
    """Yield `calls`, with each `exec` script replaced by its nested calls, or by an opaque call if they are unknown."""
    for call in calls:
        if (source := get_script(call)) is None:
            yield call
        elif call.equivalent is not None or call.status == "rejected":
            yield _build_opaque_call(call, call.equivalent or [])
        elif script := parse_script(source):
            yield from _expand_script(call, script)
        else:
            yield _build_opaque_call(call, build_unreplayable_steps(call.tool, "ran a script that could not be parsed"))


def _build_opaque_call(call: ToolCall, equivalent: list[Step]) -> ToolCall:
    """Return `call` with `equivalent` set, so that not even `--shell-tool exec` passes its source to a shell."""
    return replace(call, equivalent=equivalent)


def _expand_script(parent: ToolCall, script: Script) -> Iterator[ToolCall]:
    header = HEADER.match(parent.result or "")
    is_completed = bool(header and header[1] == "completed")
    parts = parent.result_parts[1:] if parent.result_parts else [(parent.result or "")[header.end() if header else 0 :]]
    printed = _match_parts(script, parts) if is_completed else {}
    has_race = any(call.is_concurrent and not is_read_only(_get_command(call)) for call in script.calls)
    for nested in script.calls:
        call = ToolCall(nested.name, nested.argument, cwd=parent.cwd)
        if nested.argument is None:
            is_harmless = not build_equivalent_steps(call)
            yield _build_opaque_call(
                parent, [] if is_harmless else build_unreplayable_steps(nested.name, "a script called dynamically")
            )
            continue
        if not is_completed:
            call.status = "unfinished"
        elif nested.name == "write_stdin" and not as_dict(nested.argument).get("chars"):
            call.equivalent = []
        else:
            _set_result(call, printed.get(id(nested)), float(header[2]) if header else 0)
        if has_race and nested.is_concurrent:
            call.caveat = "it ran concurrently with other commands"
        yield call


def _get_command(call: ScriptCall) -> str:
    return get_first_string(as_dict(call.argument), "cmd", "command") or ""


def _match_parts(script: Script, parts: list[str]) -> dict[int, tuple[PrintCall, str]]:
    """Return the print and the text block that contain each call's result, by the `id` of the call."""
    prints = script.prints
    if len(parts) == len(script.calls) and all("chunk_id" in (parse_object(part) or {}) for part in parts):
        if not any(entry.call for entry in prints):  # A loop printed the results of `Promise.all` in order.
            prints = [PrintCall(call) for call in script.calls]
    elif len(prints) == 1 and not parts:
        parts = [""]
    if len(prints) != len(parts):
        return {}
    return {id(entry.call): (entry, part) for entry, part in zip(prints, parts, strict=True) if entry.call}


def _set_result(call: ToolCall, printed: tuple[PrintCall, str] | None, elapsed_seconds: float) -> None:
    if call.tool != "exec_command":
        # A tool that fails throws, so the script would not have completed.
        call.result = "Success" if call.tool == "apply_patch" else printed and printed[1]
        return
    if printed and not printed[0].is_output_only and parse_object(printed[1]):
        call.result = printed[1]
        return
    # Without an exit code, only the elapsed time shows whether the tool returned before the command ended.
    yield_milliseconds = as_integer(as_dict(call.arguments).get("yield_time_ms")) or DEFAULT_YIELD_MILLISECONDS
    if elapsed_seconds * 1000 >= yield_milliseconds - 100:
        call.status = "unfinished"
    elif printed and printed[0].is_output_only:
        call.result = json.dumps({"output": printed[1]})
    else:
        call.status = "unrecorded"
