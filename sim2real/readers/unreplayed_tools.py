"""Finds the tool calls of a trajectory that may do harm and that no sandbox replays, such as sending an email."""

from sim2real.readers.agents.call import split_tool_name
from sim2real.readers.agents.notices import REJECTED
from sim2real.readers.agents.other_tools import (
    BOOKKEEPING_TOOLS,
    FILE_TOOL_WORDS,
    MUTATING_WORDS,
    PATH_KEYS,
    WRITING_WORDS,
)
from sim2real.readers.agents.shell_tools import find_shell_tool
from sim2real.readers.agents.values import as_dict, get_first_string
from sim2real.readers.json_text import parse_object
from sim2real.schema.trajectory import OtherCall, Trajectory

READ_ONLY_WORDS = {
    *("read", "view", "cat", "get", "list", "ls", "search", "find", "grep", "glob", "lookup", "check", "retrieve"),
    *("fetch", "webfetch", "websearch", "recall", "wait", "sleep"),
}
ACTION_WORDS = {
    *MUTATING_WORDS,
    *WRITING_WORDS,
    *("send", "post", "share", "reply", "forward", "publish", "transfer", "pay", "add", "set", "clear", "cancel"),
    *("manage", "grant", "revoke", "out"),
}
"""Words that override `READ_ONLY_WORDS`, as in `search_and_replace` and `check_out`."""
BOOKKEEPING_WORDS = {
    *("think", "thinking", "thought", "reasoning", "plan", "planning", "todo", "todos", "todowrite", "todoread"),
    *("submit", "finish", "complete", "completion", "done", "answer", "respond", "ask", "clarify", "tracker", "skill"),
}
BOOKKEEPING_QUALIFIERS = {
    *("update", "write", "read", "enter", "exit", "mode", "task", "final", "mark", "attempt", "sequential"),
    *("user", "question", "followup"),
}
"""The other words that a bookkeeping tool's name may have: `submit_answer` is one, and `submit_order` is not."""


def list_unreplayed_tools(trajectory: Trajectory) -> list[str]:
    """Return the distinct names of the tools that `trajectory` called, that may do harm and that are not replayed."""
    return list(dict.fromkeys(call.tool for call in trajectory.other_calls if _may_do_unreplayed_harm(call)))


def _may_do_unreplayed_harm(call: OtherCall) -> bool:
    if call.equivalent or call.tool in BOOKKEEPING_TOOLS or _has_failed(call):
        return False
    if find_shell_tool(call.tool, call.arguments, ()):  # The call executed no command, or it would be a step.
        return False
    words = set(split_tool_name(call.tool))
    if words & BOOKKEEPING_WORDS and words <= BOOKKEEPING_WORDS | BOOKKEEPING_QUALIFIERS:
        return False
    has_file_arguments = isinstance(call.arguments, str) or get_first_string(as_dict(call.arguments), *PATH_KEYS)
    if words and words <= FILE_TOOL_WORDS and has_file_arguments:
        return False  # A file tool has `equivalent` steps unless it changed nothing.
    return not words & READ_ONLY_WORDS or bool(words & ACTION_WORDS)


def _has_failed(call: OtherCall) -> bool:
    observation = call.observation or ""
    return bool(REJECTED.match(observation) or (parse_object(observation) or {}).get("error"))
