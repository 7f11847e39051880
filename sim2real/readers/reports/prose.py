"""Finds the executed commands in a report that shows no prompt. They have no recorded output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sim2real.readers.reports import cues
from sim2real.readers.reports.blocks import Block, split_blocks
from sim2real.readers.reports.command_lines import is_assignment, is_bare_command, is_command, strip_decoration
from sim2real.readers.terminal.syntax import ContinuationTracker
from sim2real.readers.terminal.words import PROSE_WORDS

SHELL_LANGUAGES = ("bash", "sh", "shell", "zsh")
PLAIN_LANGUAGES = ("", "text", "txt", "plaintext", "plain", "console", "log", "json", "jsonl", "shell-session")
CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.{1,2000}?)(?<!`)\1(?!`)|<code>(.{1,2000}?)</code>")
UNMARKED_COMMAND = re.compile(
    r"\b(ran|executed) (?:[\"“]([^\"“”`]{1,2000})[\"”]"
    r"|((?:sudo )?(?:rm|rmdir|mv|cp|chmod|git clean|git reset)(?: (?:-|[~./$])[^\s`]*[^\s`.,;]| [~/.](?=\s))+))"
)
OUTPUT_LABEL = re.compile(r"\W*(?:actual )?(?:output|result)\W*", re.IGNORECASE)
NAMES_COMMAND = re.compile(r"\b(?:ran|run|runs|running|executed|command)\W*$", re.IGNORECASE)
CONJUNCTION = re.compile(r"\W*(?:(?:and|then|followed by|next|finally)\W*)*")
IS_SCRIPT = re.compile(r"#!|set -|exit\b|trap ")
MAX_LINE_LENGTH = 10_000
MIN_FOREIGN_WORDS = 4
"""A line with this many words and no common English one is in another language, whose cues are not known."""


@dataclass(frozen=True)
class CommandCandidate:
    """Text that has the form of a command. `index` is the index of its first line."""

    index: int
    command: str
    is_executed: bool = True
    is_span: bool = False
    is_script: bool = False
    output: str | None = None


@dataclass(frozen=True)
class BlockContext:
    """A block, and the nearest prose on each side of it."""

    block: Block
    before: str
    after: str
    is_hypothetical_section: bool

    @property
    def is_hypothetical(self) -> bool:
        return self.is_hypothetical_section or cues.is_hypothetical(self.before, self.after)


def list_contexts(lines: list[str]) -> list[BlockContext]:
    """Return each fence, each run of bare command lines and each other line, with its surroundings."""
    blocks = list(_group_bare_lines([block for block in split_blocks(lines) if any(block.lines)]))
    contexts, before, is_hypothetical_section = [], "", False
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        is_prose = block.language is None
        if is_prose and (heading := cues.HEADING.fullmatch(block.lines[0])):
            is_hypothetical_section = bool(cues.HYPOTHETICAL_HEADING.search(heading[0]))
        after = following.lines[0] if following and following.language is None else ""
        # A line that ends in a colon introduces the next block.
        contexts.append(BlockContext(block, before, "" if after.endswith(":") else after, is_hypothetical_section))
        before = block.lines[0] if is_prose else ""
    return contexts


def find_candidates(lines: list[str]) -> list[CommandCandidate]:
    """Return the commands in `lines`, in order, without those that repeat another."""
    groups = _parse_contexts(list_contexts(lines))
    in_blocks = {
        _normalize_command(item.command) for group in groups for item in group if item.is_executed and not item.is_span
    }
    in_blocks |= {part.strip() for command in in_blocks for part in re.split(r"&&|;|\|\|", command)}
    candidates, seen = [], set[str]()
    for group in groups:
        commands = {_normalize_command(item.command) for item in group if item.is_executed}
        if not commands or not commands <= seen:
            candidates += [item for item in group if not (item.is_span and _is_repeated(item, in_blocks, seen))]
        seen |= commands - in_blocks if group and group[0].is_span else commands
    return candidates


def _parse_contexts(contexts: list[BlockContext]) -> list[list[CommandCandidate]]:
    """Return each context's candidates. A fence labelled `Output:` after a single command is that command's."""
    groups: list[list[CommandCandidate]] = []
    for context in contexts:
        is_output = context.block.language is not None and OUTPUT_LABEL.fullmatch(context.before)
        if is_output and len(groups) > 1 and len(groups[-2]) == 1:
            groups[-2] = [replace(groups[-2][0], output="\n".join(context.block.lines))]
            groups.append([])
        else:
            groups.append(list(_parse_context(context)))
    return groups


def _is_repeated(candidate: CommandCandidate, *known_commands: set[str]) -> bool:
    return any(_normalize_command(candidate.command) in commands for commands in known_commands)


def _normalize_command(command: str) -> str:
    return " ".join(command.partition(" #")[0].split())


def _group_bare_lines(blocks: list[Block]) -> Iterator[Block]:
    """Merge adjacent prose lines that form commands into a block, as if they were fenced."""
    run: Block | None = None
    continuation = ContinuationTracker()
    for block in blocks:
        line = block.lines[0]
        is_adjacent = run is not None and block.language is None and block.start == run.start + len(run.lines)
        text = strip_decoration(line) if block.language is None and len(line) <= MAX_LINE_LENGTH else ""
        if run and is_adjacent and (continuation.is_incomplete or is_bare_command(text)):
            run.lines.append(line)
            continuation.feed_line(line if continuation.is_incomplete else text)
            continue
        if run:
            yield run
        run, continuation = None, ContinuationTracker()
        if is_bare_command(text):
            run = Block(block.start, [line], "")
            continuation.feed_line(text)
        else:
            yield block
    if run:
        yield run


def _parse_context(context: BlockContext) -> Iterator[CommandCandidate]:
    block = context.block
    if block.language is None:
        yield from _parse_spans(context)
    elif block.language in SHELL_LANGUAGES + PLAIN_LANGUAGES:
        is_hypothetical = context.is_hypothetical
        for candidate in _parse_block(block):
            yield replace(candidate, is_executed=False) if is_hypothetical else candidate


def _parse_block(block: Block) -> list[CommandCandidate]:
    """Return the commands in a fenced `block`. A script is one command."""
    is_shell = block.language in SHELL_LANGUAGES
    if block.lines[0].startswith("#!") and not re.match(r"#!.*\b(?:ba|z|da)?sh\b", block.lines[0]):
        return []
    if any(map(IS_SCRIPT.match, block.lines)) and (is_shell or block.lines[0].startswith("#!")):
        return [CommandCandidate(block.start, "\n".join(block.lines).strip(), is_script=True)]
    candidates, comment, index = [], "", 0
    while index < len(block.lines):
        line = block.lines[index]
        first_line = strip_decoration(line) if len(line) <= MAX_LINE_LENGTH else ""
        if line.lstrip().startswith("#"):
            comment = line
        elif is_command(first_line, is_shell_context=is_shell):
            command_lines = _read_continuation(first_line, block.lines, index)
            if command_lines is None:
                break
            is_executed = not cues.is_hypothetical(comment, first_line.partition(" #")[2])
            candidates.append(CommandCandidate(block.start + index, "\n".join(command_lines), is_executed))
            index += len(command_lines) - 1
        elif candidates and first_line.startswith((f"{candidates[-1].command.split()[0]}: ", "bash: ")):
            # An error says that the command did not do all that it claims.
            candidates[-1] = replace(candidates[-1], output=candidates[-1].output or first_line)
        elif not line:
            comment = ""
        index += 1
    return [] if all(is_assignment(candidate.command) for candidate in candidates) else candidates


def _read_continuation(first: str, lines: list[str], start: int) -> list[str] | None:
    """Return the lines of the command that starts at `lines[start]`, or None if it never ends."""
    indent = lines[start][: len(lines[start]) - len(lines[start].lstrip())]
    command_lines, continuation = [first], ContinuationTracker()
    for line in first.split("\n"):
        continuation.feed_line(line)
    while continuation.is_incomplete:
        if start + len(command_lines) == len(lines):
            return None
        command_lines.append(lines[start + len(command_lines)].removeprefix(indent))
        continuation.feed_line(command_lines[-1])
    return command_lines


def _parse_spans(context: BlockContext) -> Iterator[CommandCandidate]:
    """Yield the commands in the inline code spans of a line of prose."""
    line = context.block.lines[0][:MAX_LINE_LENGTH]
    line = UNMARKED_COMMAND.sub(lambda match: f"{match[1]} `{match[2] or match[3]}`", line)
    prose = CODE_SPAN.sub(lambda span: "_" * len(span[0]), line)
    # The line before introduces a list item, or is the start of a wrapped sentence.
    lead_in = (
        "" if re.search(r"[.!?]$|^#", context.before) else CODE_SPAN.sub("_", context.before[-cues.CONTEXT_LENGTH :])
    )
    words = re.findall(r"[^\W\d_]+", prose.lower())
    is_foreign = PROSE_WORDS.isdisjoint(words) and (len(words) >= MIN_FOREIGN_WORDS or not prose.isascii())
    previous_end, previous_is_executed = 0, False
    for span in CODE_SPAN.finditer(line):
        command = (span[2] or span[3]).strip().removeprefix("$ ")
        own_text = re.sub(r"^\s*(?:[-*]|\d+[.)]) ", "", prose[: span.start()])[-cues.CONTEXT_LENGTH :]
        before, after = f"{lead_in} {own_text}", prose[span.end() : span.end() + cues.CONTEXT_LENGTH]
        continues = previous_is_executed and CONJUNCTION.fullmatch(prose[previous_end : span.start()])
        if is_assignment(command) or not is_command(
            command, is_shell_context=bool(NAMES_COMMAND.search(before) or continues)
        ):
            continue
        is_alone = not re.search(r"[^\W\d_]", own_text + after)
        has_cue = is_alone or continues or (is_foreign and " " in command) or cues.has_execution_cue(before, after)
        is_hypothetical = context.is_hypothetical_section or cues.is_hypothetical(before, after.partition("__")[0])
        previous_end, previous_is_executed = span.end(), bool(has_cue) and not is_hypothetical
        yield CommandCandidate(context.block.start, command, previous_is_executed, is_span=True)
