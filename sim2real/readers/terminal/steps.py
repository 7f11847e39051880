"""Converts session entries to trajectories, removing the text that the terminal and the author added."""

import re

from sim2real.readers.terminal.session import SessionEntry
from sim2real.readers.terminal.typed_input import convert_typed_input
from sim2real.readers.terminal.words import REMOTE_LOGIN, is_prose, is_read_only
from sim2real.schema.trajectory import OtherCall, Step, Trajectory

PASSWORD_PROMPT = re.compile(r"\[sudo\] password for \S+: *|\[sudo: authenticate\] Password: *")
EXIT_COMMAND = re.compile(r"(exit( \d+)?|logout)")
LIST_ITEM = re.compile(r"([-*]|\d+\.) \S|[A-Z][\w ]{0,30}: \S")


def build_trajectories(entries: list[SessionEntry]) -> list[Trajectory]:
    """Return a trajectory for each machine on which `entries` ran a command."""
    _remove_separator_lines(entries)
    entries = [convert_typed_input(entry) for entry in entries]
    trajectories = _assign_trajectories(entries)
    next_trajectories = trajectories[1:] + trajectories[-1:]
    was_interrupted = False
    for entry, trajectory, next_trajectory in zip(entries, trajectories, next_trajectories, strict=True):
        command = entry.command
        if not command or command.startswith("#") or command.endswith("^C"):  # Nothing ran.
            was_interrupted = was_interrupted or command.endswith("^C")
            continue
        output = None if was_interrupted and "$?" in command else _extract_output(entry)
        was_interrupted = _was_interrupted(entry)
        if next_trajectory is not trajectory and (re.match(REMOTE_LOGIN, command) or EXIT_COMMAND.fullmatch(command)):
            call = OtherCall(before_step=len(trajectory.steps), tool="login", arguments=command, observation=output)
            trajectory.other_calls.append(call)
        else:
            trajectory.steps.append(_build_step(entry, output, was_interrupted))
    return list({id(trajectory): trajectory for trajectory in trajectories if trajectory.steps}.values())


def _remove_separator_lines(entries: list[SessionEntry]) -> None:
    """Remove the final blank line from `entries` if the author added one between every two commands."""
    inner_entries = [entry for entry in entries if entry.command and not entry.is_last_in_block and not entry.is_screen]
    if len(inner_entries) > 1 and all(entry.lines and not entry.lines[-1].strip() for entry in inner_entries):
        for entry in inner_entries:
            entry.lines.pop()


def _build_step(entry: SessionEntry, output: str | None, was_interrupted: bool) -> Step:
    step = Step(command=entry.command, output=output, user=entry.prompt.user, cwd=entry.prompt.cwd)
    step.caveat, step.whitespace_altered = entry.caveat, entry.is_screen
    if was_interrupted and not is_read_only(entry.command):
        step.unreplayable = "it was interrupted, so what it had done by then is not known"
    return step


def _assign_trajectories(entries: list[SessionEntry]) -> list[Trajectory]:
    """Return an empty trajectory for each of `entries`, shared by the entries of the same machine.

    If a prompt has no host, the machine changes only at a login or logout.
    """
    first = current = Trajectory(steps=[])
    trajectories_by_host: dict[str, Trajectory] = {}
    trajectories = []
    hostname_changed = False
    for previous_entry, entry in zip(entries[:1] + entries[:-1], entries, strict=True):
        host = entry.prompt.host
        prompt_changed = entry.prompt.identity != previous_entry.prompt.identity
        if host in trajectories_by_host:
            current = trajectories_by_host[host]
        elif prompt_changed and re.match(REMOTE_LOGIN, previous_entry.command):
            current = Trajectory(steps=[])
        elif prompt_changed and entry.prompt.identity == entries[0].prompt.identity:
            current = first
        elif host and current.hostname and not hostname_changed:
            current = Trajectory(steps=[])
        if host:
            current.hostname = current.hostname or host
            trajectories_by_host[host] = current
        trajectories.append(current)
        hostname_changed = hostname_changed or bool(re.search(r"\bhostname(ctl set-hostname)? \w", entry.command))
    return trajectories


def _was_interrupted(entry: SessionEntry) -> bool:
    has_signal = any(line.startswith(("^C", "^Z")) or line.rstrip().endswith("^C") for line in entry.lines)
    return has_signal or entry.is_unfinished


def _extract_output(entry: SessionEntry) -> str | None:
    """Return the output of `entry`, or None if it is incomplete or its end is ambiguous."""
    if entry.output_unknown or _was_interrupted(entry):
        return None
    lines = _strip_terminal_messages(entry)
    if not entry.is_fenced and (end := _find_prose_start(lines, entry.is_last_in_block)) is not None:
        if entry.prints_arbitrary_text and any(line.strip() for line in lines[:end]):
            return None
        lines = lines[:end]
    elif entry.prompt.style == "bare" and not entry.prints_arbitrary_text:
        while lines and (lines[-1].startswith("# ") or not lines[-1].strip()) and _ends_with_comment(lines):
            lines.pop()
    elif not entry.is_last_in_block:
        return _join_lines(lines, entry)
    while lines and not lines[-1].strip() and (entry.is_last_in_block or len(lines) < len(entry.lines)):
        lines.pop()
    return _join_lines(lines, entry)


def _ends_with_comment(lines: list[str]) -> bool:
    """Return whether `lines` end with the author's `# comment`, and not with output that consists of such lines."""
    comment_flags = [line.startswith("# ") for line in lines[-4:] if line.strip()]
    return comment_flags[-1:] == [True] and sum(comment_flags) < 3


def _join_lines(lines: list[str], entry: SessionEntry) -> str:
    text = "".join(line + "\n" for line in lines)
    return text.removesuffix("\n") if entry.no_final_newline else text


def _strip_terminal_messages(entry: SessionEntry) -> list[str]:
    """Return the lines of `entry` without password prompts and the shell's `exit` or `logout` message."""
    if EXIT_COMMAND.fullmatch(entry.command):
        return [line for line in entry.lines if line.strip() not in ("exit", "logout")]
    if not re.search(r"\b(sudo|su)\b", entry.command) and entry.prints_arbitrary_text:
        return list(entry.lines)
    lines, has_password_prompt = [], False
    for line in entry.lines:
        if match := PASSWORD_PROMPT.match(line):
            has_password_prompt = True
            if line[match.end() :].strip("*• "):
                lines.append(line[match.end() :])
        elif not lines and line.strip() == "Password:" and re.match(r"sudo|su\b", entry.command):
            has_password_prompt = True
        elif not (has_password_prompt and line.strip() == "Sorry, try again."):
            lines.append(line)
    return lines


def _find_prose_start(lines: list[str], is_last_in_block: bool) -> int | None:
    """Return the index of the blank line that starts the author's trailing prose in `lines`, or None.

    Prose that precedes another prompt must end with a blank line or a colon.
    """
    if not lines or not (is_last_in_block or not lines[-1].strip() or lines[-1].rstrip().endswith(":")):
        return None
    start, end = None, len(lines)
    for index in reversed(range(len(lines))):
        if lines[index].strip():
            continue
        if paragraph := lines[index + 1 : end]:
            if is_prose(paragraph):
                start = index
            elif not LIST_ITEM.match(paragraph[0]):
                break
        end = index
    return start
