"""Converts calls to non-shell tools into equivalent shell steps."""

import re
from typing import Any

from sim2real.readers.agents import file_steps as files
from sim2real.readers.agents.call import ToolCall, split_tool_name
from sim2real.readers.agents.notices import TRUNCATED, strip_reminder
from sim2real.readers.agents.patches import build_patch_steps
from sim2real.readers.agents.shell_results import parse_result
from sim2real.readers.agents.values import as_dict, as_integer, as_string, get_first_string, list_dicts
from sim2real.readers.json_text import parse_object
from sim2real.schema.trajectory import Step

PATH_KEYS = ("file_path", "path", "filename", "filepath", "file", "absolute_path", "target_file", "filePath")
RANGE_KEYS = {"offset", "limit", "view_range", "start_line", "end_line", "lines", "max_lines", "head", "tail"}
FILE_TOOL_WORDS = {"read", "view", "cat", "write", "create", "save", "append", "edit", "editor", "multi", "replace"} | {
    *("str", "based", "text", "tool", "file", "to", "contents", "delete", "remove")
}
HARMLESS_WORDS = {"read", "view", "get", "list", "ls", "search", "find", "grep", "glob", "fetch", "lookup", "check"} | {
    *("think", "plan", "todo", "tracker", "skill", "submit", "finish", "complete", "answer", "ask", "wait"),
    *("email", "message", "notify", "notification", "slack", "escalate", "browser"),
    *("chat", "thinking", "thought", "reasoning", "planning", "todos", "todowrite", "todoread", "topic", "recall"),
    *("question", "clarify", "webfetch", "websearch", "sleep", "completion", "done", "respond", "reply"),
}
"""Words in the name of a tool that does not change the machine, unless the name also has one of `MUTATING_WORDS`."""
MUTATING_WORDS = {
    "replace",
    "delete",
    "remove",
    "save",
    "download",
    "execute",
    "exec",
    "run",
    "install",
    "edit",
    "kill",
} | {
    *("patch", "apply", "insert", "modify", "rename", "upload", "bash", "shell", "fix", "format"),
}
WRITING_WORDS = {"write", "create", "update", "append", "move", "copy"}
FILE_NOUNS = {"file", "files", "directory", "dir", "folder"}
BOOKKEEPING_TOOLS = {
    "TaskCreate",
    "TaskUpdate",
    "TaskOutput",
    "BashOutput",
    "request_user_input",
    "get_output",
    "list_agents",
}
ERROR = re.compile(r"\W*(error|failed|permission denied|access denied|no replacement|apply_patch verification)", re.I)
SUCCESS = re.compile(
    r"\b(success\w*|created|updated|edited|wrote|written|saved|appended|deleted|removed|ok|done)\b", re.I
)
NEGATION = re.compile(r"\b(not|cannot|unable|denied|failed|false|error)\b|n't", re.IGNORECASE)
FILE_NOT_FOUND = re.compile(r"does not exist|No such file|not found", re.IGNORECASE)
NUMBERED_VIEW = re.compile(
    r"(?:Here's the result of running .*\n|<file-view .*\n)? {0,9}\d+[→\t]|<file-view .*\n *\d+\|"
)
PARTIAL_VIEW = re.compile(r'\A<file-view .* end_line="(\d+)" total_lines="(?!\1")')
WRAPPED_VIEW = re.compile(
    r"\s*(?:<(?:file|path|file-view|content|untrusted_context)\b|IMPORTANT: The file content| *1[|:])"
)
"""A viewer whose wrapper or line prefix cannot be separated reliably from the file's text."""
MAX_VIEWED_LINES = 2000


def build_equivalent_steps(call: ToolCall, *, has_changed_cwd: bool = False) -> list[Step]:
    """Return shell steps with the same effect and observation as `call`, or an unreplayable step if that is unknown.

    The list is empty if `call` changed nothing and showed no file. `has_changed_cwd` says that the shell has changed
    directory, so that a relative path may start from either the shell's directory or the tool's.
    """
    if call.status == "rejected" or call.tool in BOOKKEEPING_TOOLS:
        return []
    words, arguments = set(split_tool_name(call.tool)), as_dict(call.arguments)
    path = get_first_string(arguments, *PATH_KEYS)
    if words and words <= FILE_TOOL_WORDS and path:
        is_path_known = path.startswith(("/", "~/")) or not has_changed_cwd
        return _build_file_tool_steps(call, words, path, is_path_known)
    if words == {"apply", "patch"}:
        return _build_apply_patch_steps(call) or files.build_unreplayable_steps(call.tool)
    if call.tool == "python" and (code := as_string(arguments.get("code"))) and _has_ended(call):
        result = parse_result(_get_result(call))
        return files.build_python_steps(code, None if _has_failed(call) or result.is_elided else result.output)
    return [] if _is_harmless(words, path) else files.build_unreplayable_steps(call.tool)


def _get_result(call: ToolCall) -> str:
    return strip_reminder(call.result or "")


def _has_ended(call: ToolCall) -> bool:
    return call.result is not None and call.status in ("done", "failed")


def _has_failed(call: ToolCall) -> bool:
    return call.status == "failed" or bool(ERROR.match(_get_result(call)))


def _is_harmless(words: set[str], path: str | None) -> bool:
    """Return whether a tool with `words` in its name, and the argument `path`, cannot change the machine."""
    writes_file = words & WRITING_WORDS and (path or words & FILE_NOUNS)
    return bool(words & HARMLESS_WORDS) and not words & MUTATING_WORDS and not writes_file


def _build_file_tool_steps(call: ToolCall, words: set[str], path: str, is_path_known: bool) -> list[Step]:
    """Return the steps for a `call` that views or changes the file `path`. `words` are those of the tool's name."""
    arguments, result = as_dict(call.arguments), _get_result(call)
    action = as_string(arguments.get("command")) or ""
    is_replayable = _has_ended(call) and is_path_known
    if action == "view" or words & {"read", "view", "cat"}:
        return _build_view_steps(path, arguments, result, call.status == "failed") if is_replayable else []
    if _has_ended(call) and _has_failed(call):
        return []
    steps = None
    if is_replayable and _reports_success(result, path):
        steps = _build_mutation_steps({*words, action}, path, arguments)
    return steps or files.build_unreplayable_steps(call.tool)


def _build_apply_patch_steps(call: ToolCall) -> list[Step] | None:
    """Return the steps for an `apply_patch` call, or None unless it succeeded and its patch can be converted."""
    if not _has_ended(call) or _has_failed(call) or parse_result(_get_result(call)).exit_code not in (0, None):
        return None
    patch = get_first_string(as_dict(call.arguments), "input", "patch", "patchText") or as_string(call.arguments)
    return build_patch_steps(patch or "")


def _reports_success(result: str, path: str) -> bool:
    """Return whether the first line of `result`, without `path`, is empty or reports success."""
    first_line = " ".join(
        word for word in result.strip().partition("\n")[0][:1000].split() if word.strip("'`\".,:") != path
    )
    return not first_line or bool(SUCCESS.search(first_line) and not NEGATION.search(first_line))


def _build_view_steps(path: str, arguments: dict[str, Any], result: str, failed: bool) -> list[Step]:
    """Return the steps for a call that viewed `path`, or none if `result` shows nothing reliable."""
    if failed or (ERROR.match(result) and result.strip().count("\n") < 2):
        return files.build_missing_file_steps(path) if FILE_NOT_FOUND.search(result[:500]) else []
    if TRUNCATED.search(result) or "files and directories up to" in result[:100]:
        return []
    is_whole_file = not any(arguments.get(key) for key in RANGE_KEYS)
    if NUMBERED_VIEW.match(result):
        first_line_number, lines = files.parse_numbered_lines(result)
        return files.build_read_steps(
            path,
            first_line_number,
            lines,
            is_whole_file=is_whole_file and len(lines) < MAX_VIEWED_LINES and not PARTIAL_VIEW.search(result),
        )
    if WRAPPED_VIEW.match(result):
        return []
    # Without line numbers, a one-line or JSON result may be the tool's own message, and shows only that the file
    # exists.
    if is_whole_file and "\n" in result.strip() and parse_object(result) is None:
        return files.build_read_steps(path, 1, result.removesuffix("\n").split("\n"), is_whole_file=True)
    return (
        []
        if NEGATION.search(result[:200]) or FILE_NOT_FOUND.search(result[:200])
        else files.build_read_steps(path, 1, [], is_whole_file=False)
    )


def _build_mutation_steps(words: set[str], path: str, arguments: dict[str, Any]) -> list[Step] | None:
    """Return the steps that delete, write or edit `path`, or None if `arguments` are not recognised."""
    text = get_first_string(arguments, "file_text", "content", "contents", "text")
    if words & {"delete", "remove"}:
        return [files.build_silent_step(f"rm {files.quote_path(path)}")]
    if words & {"write", "create", "save", "append"} and text is not None:
        append = "append" in words or arguments.get("append") is True or arguments.get("mode") in ("a", "append")
        return files.build_write_steps(path, text, append=append)
    if "insert" in words and (line := as_integer(arguments.get("insert_line"))) is not None:
        return files.build_splice_steps(path, line, line, get_first_string(arguments, "insert_text", "new_str") or "")
    steps: list[Step] = []
    for edit in list_dicts(arguments.get("edits")) or [arguments]:
        if (old := get_first_string(edit, "old_string", "old_str", "old_text", "oldText", "oldString")) is None:
            return None
        new = get_first_string(edit, "new_string", "new_str", "new_text", "newText", "newString") or ""
        replace_all = any(edit.get(key) is True for key in ("replace_all", "replaceAll", "allow_multiple"))
        replace_all = replace_all or (as_integer(edit.get("expected_replacements")) or 1) > 1
        steps += files.build_replace_steps(path, old, new, replace_all=replace_all)
    return steps
