"""Messages that harnesses add to a tool's result, or return instead of it."""

import re

EMPTY_OUTPUT = re.compile(
    r"\((?:no (?:output|content)|\w+ completed with no output)\)|Tool ran without output or errors"
    r"|<system>Tool ran without output or errors</system>"
    r"|Your command ran successfully and did not produce any output\.",
    re.IGNORECASE,
)
TRUNCATED = re.compile(
    r"The output of your call to \S{1,80} was too long|<persisted-output>|<response clipped>|<output_head>"
    r"|[\[(]\d{1,9} (?:lines|characters|chars|bytes) truncated[\])]|…\d{1,9} (?:tokens|chars) truncated…"
    r"|\[\.\.\. omitted \d{1,9} of|\[\.\.\. (?:Observation truncated|output limited to)|^Total output lines: "
    r"|<NOTE>Observations should not exceed|<truncation_notice>|^Warning: truncated output"
    r"|\.\.\. (?:command output truncated for persistence|\d{1,12} bytes omitted) \.\.\."
    r"|^Output too large\. Showing |^Tool output was too large|\.\.\. \[CONTENT TRUNCATED\] \.\.\."
    r"|^\.\.\.output truncated\.\.\.|\[Previous command outputs are truncated|^The tool exceeded its output limit"
    r"|^Error decoding bytes to |^\[Binary output detected|\A\[output (?:omitted|redacted)\b",
    re.MULTILINE,
)
ELISION = re.compile(
    r"(?:\.\.\. )?\[\d{1,9} (?:lines|characters|chars|bytes) truncated\](?: \.\.\.)?"
    r"|…\d{1,9} (?:tokens|chars) truncated…|\[\.\.\. omitted \d{1,9} of \d{1,9} lines \.\.\.\]"
    r"|\.\.\. (?:command output truncated for persistence|\d{1,12} bytes omitted) \.\.\."
    r"|\[\.\.\. Observation truncated due to length \.\.\.\]"
)
"""The markers that replace the middle of an output, between its start and its end."""
ELISION_PREAMBLE = re.compile(r"\A(?:(?:Total output lines: \d+|Warning: truncated output.*)\n+)+")
UNFINISHED = re.compile(
    r"^(?:Command timed out|command timed out after|Command running in background|Process running with session ID"
    r"|\[The command (?:has no new output|timed out)|\[Request interrupted by user|<error>Command was aborted"
    r"|timed out: bash has not returned|EXECUTION TIMED OUT|The command '.{0,2000}' was cancelled because"
    r"|The last command <command>|aborted(?: by user.*)?$|Command (?:was )?(?:automatically |manually )?"
    r"(?:cancelled (?:because|by user)|backgrounded|moved to (?:the )?background)|Command (?:is )?still running"
    r"|Command did not complete within|(?:bash|shell) tool terminated command|The tool exceeded its \w+ limit"
    r"|Tool call cancelled because)",
    re.MULTILINE,
)
REJECTED = re.compile(
    r"\s*(?:The user doesn't want to|<tool_use_error>|Permission (?:to use|for this action) "
    r"|This command requires approval"
    r"|Claude requested permissions|PreToolUse:|(?:exec command|patch) rejected|failed to parse function arguments"
    r"|Your bash command contained syntax errors|Operation '.{0,200}' is not supported by this environment"
    r"|Please always provide EXACTLY ONE action|(?:ERROR: )?Cannot execute multiple commands at once"
    r"|Tool call not approved\.|No (?:approval granted|approvers registered) for tool |Automatic decision\.\s*$"
    r"|Human operator (?:rejected|asked)|Not executed: an earlier |Tool \S{1,80} not found\s*$"
    r"|Error parsing (?:the following )?tool call arguments|Found \d+ validation errors? parsing tool input"
    r"|Command rejected because|Tool execution denied by policy|The user rejected permission)"
)
CWD_RESET = re.compile(r"^Shell cwd was reset to (/.*)$", re.MULTILINE)
REMINDER = "<system-reminder>"


def strip_reminder(text: str) -> str:
    """Remove the notes that Claude Code appends to a tool's result."""
    if REMINDER in text and text.rstrip().endswith("-reminder>"):
        return text[: text.index(REMINDER)].rstrip("\n")
    return text


def find_reset_cwd(result: str) -> str | None:
    """Return the directory that Claude Code moved its shell back to after the command, if `result` names one."""
    match = CWD_RESET.fullmatch(strip_reminder(result).rstrip().rpartition("\n")[2])
    return match[1] if match else None
