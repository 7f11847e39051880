"""Replaces redaction placeholders such as `<username>`, which a shell would take for redirections or globs."""

import re

from sim2real.schema.trajectory import Step, Trajectory

ANGLE = r"(?<!<)<[^\W\d][\w./-]{0,40}(?: [\w-]{1,20}){0,3}>"
NAMED = r"(?<!\$)[\[{](?i:redacted|user(?:[ _-]?name)?|host(?:name)?|(?:my|your)[ _-]?\w{1,20})[\]}]"
IN_PATH_OR_PROMPT = re.compile(
    rf"(?<=[/@])(?:{ANGLE}|{NAMED})(?![^<]{{0,200}}</)|(?:{ANGLE}|{NAMED})(?=@)|(?<=/)\*{{3,20}}(?=/)"
)
IN_COMMAND = re.compile(rf"""\\.|'[^']*'|"(?!{ANGLE}[/"])[^"]*"|<<.*|"?(?P<placeholder>{ANGLE}|{NAMED})""", re.DOTALL)
ANY_PLACEHOLDER = re.compile(rf"{ANGLE}|{NAMED}")
CAVEAT = "the report has placeholders where the session had real names"


def replace_in_paths(lines: list[str]) -> tuple[list[str], dict[str, str]]:
    """Replace the placeholders in paths and prompts. Return the lines, and each placeholder's replacement."""
    replacements: dict[str, str] = {}

    def replace_match(match: re.Match[str]) -> str:
        return replacements.setdefault(match[0], _build_name(match[0]))

    return [IN_PATH_OR_PROMPT.sub(replace_match, line) for line in lines], replacements


def replace_in_steps(trajectory: Trajectory, known: dict[str, str]) -> None:
    """Replace the `known` placeholders, and those that are words of a command, in all steps of `trajectory`."""
    replacements = known | {text: _build_name(text) for step in trajectory.steps for text in _find_in_command(step)}
    if not replacements:
        return

    def replace_match(match: re.Match[str]) -> str:
        return replacements.get(match[0], match[0])

    trajectory.placeholders = replacements
    for step in trajectory.steps:
        step.command = ANY_PLACEHOLDER.sub(replace_match, step.command)
        step.output = step.output and ANY_PLACEHOLDER.sub(replace_match, step.output)
        step.caveat = step.caveat or CAVEAT


def _find_in_command(step: Step) -> list[str]:
    if "syntax error" in (step.output or ""):  # The placeholder was really typed.
        return []
    return [match["placeholder"] for match in IN_COMMAND.finditer(step.command) if match["placeholder"]]


def _build_name(placeholder: str) -> str:
    """Return a relative path with no `..`, so that the replacement names nothing outside its parent."""
    return re.sub(r"\s+|\.{2,}", "-", placeholder.strip("<>[]{}*")) or "redacted"
