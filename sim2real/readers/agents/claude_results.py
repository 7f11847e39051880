"""The details that Claude Code records beside a tool's result, and Harbor's rendering of them."""

import re
from typing import Any

from sim2real.readers.agents.call import ToolCall
from sim2real.readers.agents.values import as_dict, extract_text

HARBOR_ERROR = "[error] tool reported failure"
HARBOR_DETAILS = re.compile(r"(?:\A|\n\n)\[(?:(?:stdout|stderr)\]\n|metadata\] \{|(?:interrupted|is_image)\] True)")


def apply_result_details(call: ToolCall, details: Any) -> None:
    """Set `call.status` from Claude Code's `toolUseResult`."""
    if as_dict(details).get("interrupted") or as_dict(details).get("backgroundTaskId"):
        call.status = "unfinished"
    elif as_dict(details).get("isImage"):
        call.status = "unrecorded"


def apply_harbor_result(call: ToolCall, metadata: dict[str, Any]) -> None:
    """Remove Harbor's sections from `call.result`, and set `call.status`. ATIF itself has no error flag."""
    text = call.result or ""
    if text.endswith(HARBOR_ERROR) or re.match(r"Exit code \d", text):
        text, call.status = text.removesuffix(HARBOR_ERROR).removesuffix("\n\n"), "failed"
    if raw_result := as_dict(metadata.get("raw_tool_result")):
        text = extract_text(raw_result.get("content"))
    elif details := HARBOR_DETAILS.search(text):
        if "[interrupted] True" in text[details.start() :]:
            call.status = "unfinished"
        text = text[: details.start()]
    call.result = text
    apply_result_details(call, metadata.get("tool_use_result"))
