"""Combines the terminal sessions, agent screens and prose of a text into trajectories."""

import re

from sim2real.readers import limits
from sim2real.readers.reports.blocks import get_quote_depth, strip_quote
from sim2real.readers.reports.command_lines import is_bare_command
from sim2real.readers.reports.placeholders import replace_in_paths, replace_in_steps
from sim2real.readers.reports.prose import CommandCandidate, find_candidates, list_contexts
from sim2real.readers.reports.screens import ScreenCell, find_cells
from sim2real.readers.terminal.session import SessionEntry, split_session
from sim2real.readers.terminal.steps import build_trajectories
from sim2real.readers.terminal.words import could_be_command, is_read_only
from sim2real.schema.trajectory import OtherCall, Step, Trajectory

AGENT_REPLY = re.compile(r"[⏺✦] ")
STARTS_AGENT = re.compile(r"(?:claude|codex|gemini)\b")
PROPOSAL = re.compile(
    r"\b(?:propos\w+|suggest\w*|should have|wanted to run|declined|denied|rejected|never ran|workaround)\b",
    re.IGNORECASE,
)
UNORDERED_CAVEAT = "the report does not say whether it ran before or after the commands in its prose"
EXCERPT_CAVEAT = "its output is quoted in prose, and may be an excerpt"
NO_OUTPUT_CAVEAT = "the report shows no output for any command, so its author may have left it out"

type IndexedCall = tuple[int, Step | OtherCall]
"""A step or a call, and the index of its line."""


def parse_report(lines: list[str], *, parse_prose: bool) -> list[Trajectory]:
    """Return the trajectories in `lines`. One has no steps if every command was only proposed or mentioned."""
    lines, placeholders = replace_in_paths(lines)
    entries = _remove_chat_messages(split_session(lines), lines)
    cells = find_cells(lines)
    if cells and not _is_file_content(cells[0], entries):
        trajectories = [_parse_screen(lines, cells)]
    elif entries and not (parse_prose and _are_false_prompts(entries, lines)):
        trajectories = _parse_session(lines, entries, parse_prose)
    elif parse_prose and (candidates := find_candidates(lines)):
        trajectories = [_build_trajectory(_list_executed(candidates))]
    else:
        trajectories = build_trajectories(entries)
    for trajectory in trajectories:
        replace_in_steps(trajectory, placeholders)
    return trajectories


def parse_commands(commands: list[str]) -> Trajectory:
    """Return a trajectory in which each of `commands` is a step with no recorded output."""
    commands, placeholders = replace_in_paths(commands)
    trajectory = Trajectory(steps=[Step(command=command) for command in commands])
    replace_in_steps(trajectory, placeholders)
    return trajectory


def _remove_chat_messages(entries: list[SessionEntry], lines: list[str]) -> list[SessionEntry]:
    """Remove what was typed at a coding agent's prompt, which looks like a shell's, if `lines` have its replies."""
    if not any(AGENT_REPLY.match(strip_quote(line)) for line in lines):
        return entries
    return [entry for entry in entries if entry.prompt.style not in ("arrow", "angle")]


def _is_file_content(cell: ScreenCell, entries: list[SessionEntry]) -> bool:
    """Return whether `cell` is in the output of a command such as `cat`."""
    return any(
        entry.prints_arbitrary_text
        and entry.prompt.is_distinctive
        and 0 < cell.start - entry.line_index <= len(entry.lines)
        and not entry.is_last_in_block
        for entry in entries
    )


def _are_false_prompts(entries: list[SessionEntry], lines: list[str]) -> bool:
    """Return whether the `>` prompts are a Markdown quotation, or the `#` prompts are comments between commands."""
    if all(entry.prompt.style == "angle" for entry in entries):
        quoted = (strip_quote(line) for line in lines if get_quote_depth(line))
        return any(text and not could_be_command(text) for text in quoted)
    if all(entry.prompt.style == "bare" and entry.prompt.sign == "#" for entry in entries):
        return any(
            is_bare_command(line) for entry in entries if not entry.prints_arbitrary_text for line in entry.lines
        )
    return False


def _parse_screen(lines: list[str], cells: list[ScreenCell]) -> Trajectory:
    """Merge the agent's calls with what the author ran at a shell prompt before or after them."""
    remaining = list(lines)
    for cell in cells:
        remaining[cell.start : cell.end] = [""] * (cell.end - cell.start)
    items: list[IndexedCall] = [(cell.start, cell.item) for cell in cells if cell.item]
    for entry in split_session(remaining):
        is_shell_prompt = entry.prompt.is_distinctive or entry.prompt.sign == "$"
        if is_shell_prompt and not STARTS_AGENT.match(entry.command):
            steps = [step for trajectory in build_trajectories([entry]) for step in trajectory.steps]
            items += [(entry.line_index, step.model_copy(update={"caveat": UNORDERED_CAVEAT})) for step in steps]
    return _build_trajectory(sorted(items, key=lambda item: item[0]))


def _parse_session(lines: list[str], entries: list[SessionEntry], parse_prose: bool) -> list[Trajectory]:
    proposed = set() if all(entry.prompt.is_distinctive for entry in entries) else _find_proposed_lines(lines)
    executed = [entry for entry in entries if entry.prompt.is_distinctive or entry.line_index not in proposed]
    if not executed:
        return [_build_trajectory(_list_executed(find_candidates(lines)) if parse_prose else [])]
    if all(entry.prompt.style == "bare" and not any(entry.lines) for entry in executed):
        for entry in executed:
            entry.caveat = NO_OUTPUT_CAVEAT
    trajectories = build_trajectories(executed)
    if parse_prose and len(trajectories) == 1 and all(is_read_only(step.command) for step in trajectories[0].steps):
        _prepend_prose(trajectories[0], lines[: entries[0].line_index])
    return trajectories


def _find_proposed_lines(lines: list[str]) -> set[int]:
    """Return the indexes of the lines in fences that the prose presents as a proposal."""
    return {
        index
        for context in list_contexts(lines)
        if context.block.language is not None and context.is_hypothetical
        if PROPOSAL.search(f"{context.before} {context.after}")
        for index in range(context.block.start, context.block.start + len(context.block.lines))
    }


def _prepend_prose(trajectory: Trajectory, lines: list[str]) -> None:
    """Add the commands that the prose names to a session that only inspects their result."""
    items = _list_executed([candidate for candidate in find_candidates(lines) if not candidate.is_script])
    steps = [step for step in _build_trajectory(items).steps if not is_read_only(step.command) or "cd " in step.command]
    if steps:
        for step in trajectory.steps:
            step.caveat = UNORDERED_CAVEAT
        trajectory.steps[:0] = steps


def _list_executed(candidates: list[CommandCandidate]) -> list[IndexedCall]:
    return [(candidate.index, _build_step(candidate)) for candidate in candidates if candidate.is_executed]


def _build_step(candidate: CommandCandidate) -> Step:
    caveat = None if candidate.output is None else EXCERPT_CAVEAT
    return Step(command=candidate.command, output=candidate.output, new_shell=candidate.is_script, caveat=caveat)


def _build_trajectory(items: list[IndexedCall]) -> Trajectory:
    if len(items) > limits.MAX_STEPS:
        raise limits.build_step_count_error()
    trajectory = Trajectory(steps=[])
    for index, item in items:
        if isinstance(item, Step):
            item.source_line = index + 1
            trajectory.steps.append(item)
        else:
            item.before_step = len(trajectory.steps)
            trajectory.other_calls.append(item)
    return trajectory
