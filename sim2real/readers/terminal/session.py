"""Splits a terminal transcript into commands and their output lines."""

import re
from dataclasses import dataclass, field

from sim2real.readers import limits
from sim2real.readers.terminal.prompts import MAX_PROMPT_LENGTH, Prompt, merge_header, parse_prompt
from sim2real.readers.terminal.syntax import ContinuationTracker
from sim2real.readers.terminal.words import (
    PROMPT_CHANGING_COMMAND,
    TEXT_PRINTING_COMMAND,
    could_be_command,
    is_known_command,
    is_prose,
)

MARGIN = re.compile(r"(?: {0,8}> ?){0,8}[ \t]*")
FENCE = re.compile(
    r"(?P<mark>`{3,}+|~{3,}+(?!.*~)) *+(?P<language>[\w+-]*+)[^`]*" r"|<pre>(?:<code>)?|\{code[:\w]*\}|\{noformat\}"
)
SOURCE_LANGUAGES = re.compile(r"py(thon)?|ya?ml|toml|ini|json|js|ts|ruby|perl|diff|make(file)?|dockerfile|nginx|conf")
CONTINUATION_PROMPT = re.compile(
    r"(?:(?:heredocd?|[db]?quote|pipe|cmdand|cmdor|cmdsubst|for|while|until|if|then|else|elif|case|subsh|cursh|function"
    r"|braceparam|math|array) ?)*+>(?: |$)|[∙·…](?: |$)"
)
NOT_A_PRICE = re.compile(r"\D|\d[A-Za-z]")
POWERLINE_ARROW = "\ue0b0"
OUTPUT_LABEL = re.compile(r"\W*((actual )?(output|result|prints|gives))?\W*", re.IGNORECASE)


@dataclass
class SessionEntry:
    """A prompt, the command entered at it, and the lines that follow."""

    prompt: Prompt
    command: str
    lines: list[str] = field(default_factory=list)
    is_fenced: bool = False
    """Whether markup delimits its block, so that none of its lines is prose."""
    is_last_in_block: bool = False
    no_final_newline: bool = False
    output_unknown: bool = False
    line_index: int = 0
    """The index of the prompt's line."""
    is_screen: bool = False
    """Whether a program captured it, so that no author has added or removed lines."""
    is_unfinished: bool = False
    caveat: str | None = None

    def __post_init__(self) -> None:
        self.prints_arbitrary_text = bool(TEXT_PRINTING_COMMAND.search(self.command))
        self.changes_prompt = bool(PROMPT_CHANGING_COMMAND.search(self.command[:MAX_PROMPT_LENGTH]))


def split_session(lines: list[str]) -> list[SessionEntry]:
    """Return an entry for each prompt in `lines`, or an empty list if none has a command."""
    # `> ` is also a quotation mark and the continuation prompt, so it is accepted only if no other prompt is found.
    return (
        _SessionParser(lines, allow_angle_prompts=False).parse_entries()
        or _SessionParser(lines, allow_angle_prompts=True).parse_entries()
    )


class _SessionParser:
    """Scans lines that alternate between prose and blocks.

    A block starts at a prompt, and has that line's margin: its indentation and quotation marks.
    """

    def __init__(self, lines: list[str], allow_angle_prompts: bool) -> None:
        self.lines = lines
        self.allow_angle_prompts = allow_angle_prompts
        self.index = 0
        self.entries: list[SessionEntry] = []
        self.known_prompts: dict[object, Prompt] = {}
        self.margin = ""
        self.fence: re.Match[str] | None = None
        self.has_headers = False
        self.searched_end_index = 0

    def parse_entries(self) -> list[SessionEntry]:
        prose_start = 0
        while self.index < len(self.lines):
            line = self.lines[self.index]
            self.margin = "" if self.allow_angle_prompts and line.startswith("> ") else _get_margin(line)
            text = line[len(self.margin) :]
            if self.fence and self.closes_fence(text):
                self.fence = None
            elif not self.fence and (fence := FENCE.fullmatch(text.rstrip())):
                self.fence = fence
                if self.read_separate_output(prose_start):
                    continue
            elif self.fence and text.startswith("#!"):
                self.index = self.find_fence_end(self.index)  # Skip a script, whose comments are not prompts.
                continue
            elif (prompt := self.parse_prompt_at(self.index, None)) and self.opens_block(prompt):
                self.read_block(prompt)
                prose_start = self.index + bool(self.fence)
                continue
            self.index += 1
        return self.entries if any(entry.command for entry in self.entries) else []

    def closes_fence(self, text: str) -> bool:
        if not self.fence:
            return False
        text = text.strip()
        if mark := self.fence["mark"]:
            return text.startswith(mark) and not text.strip(mark[0])
        return text in ("</pre>", "</code></pre>", "{code}", "{noformat}")

    def find_fence_end(self, start: int) -> int:
        """Return the index of the first line from `start` that closes the current fence, or the line count."""
        ends = (index for index in range(start, len(self.lines)) if self.closes_fence(self.lines[index].lstrip("> \t")))
        return next(ends, len(self.lines))

    def read_separate_output(self, prose_start: int) -> bool:
        """Consume a fence with no prompt that follows a fenced command with no output, and return whether it did.

        The fence becomes that command's output, unless the prose from `prose_start` is more than a label, in which case
        the output is marked unknown.
        """
        last_entry = self.entries[-1] if self.entries else None
        if (
            not last_entry
            or not last_entry.is_fenced
            or not last_entry.command
            or last_entry.output_unknown
            or any(last_entry.lines)
        ):
            return False
        end = self.find_fence_end(self.index + 1)
        body = [self.get_line(index) or "" for index in range(self.index + 1, end)]
        if any(parse_prompt(line.lstrip()) for line in body) or not any(body):
            return False
        if OUTPUT_LABEL.fullmatch(" ".join(self.lines[prose_start : self.index]).strip()[:MAX_PROMPT_LENGTH]):
            last_entry.lines = body
        else:
            last_entry.output_unknown = True
        self.index = end
        return True

    def get_line(self, index: int) -> str | None:
        """Return the line at `index` without the block's margin, or None if it is outside the block."""
        if not 0 <= index < len(self.lines):
            return None
        line = self.lines[index]
        if line.startswith(self.margin):
            return line[len(self.margin) :]
        if ">" in self.margin:
            return "" if line.rstrip() == self.margin.rstrip() else None
        if self.fence or not line.strip():
            return line.lstrip()
        # An imprecise selection may have indented only the first line.
        is_contiguous = index and self.lines[index - 1].strip() and not is_prose([line])
        return line if is_contiguous and not parse_prompt(line.lstrip()) else None

    def parse_prompt_at(self, index: int, entry: SessionEntry | None) -> Prompt | None:
        """Return the candidate prompt on the line at `index`, or None. `entry` is the entry being read, if any."""
        prompt = parse_prompt(self.get_line(index) or "")
        if not prompt or (prompt.style == "angle" and not self.allow_angle_prompts):
            return None
        if (previous_line := self.get_line(index - 1)) and (entry is None or entry.lines):
            line_before_header = self.get_line(index - 2)
            is_separated = (
                self.has_headers
                or not line_before_header
                or (entry is None and bool(FENCE.fullmatch(line_before_header)))
            )
            return merge_header(prompt, previous_line, is_separated) or prompt
        return prompt

    def opens_block(self, prompt: Prompt) -> bool:
        """Return whether the candidate `prompt`, on a line outside any block, is a real prompt."""
        is_known = prompt.identity in self.known_prompts
        if prompt.is_distinctive:
            # A sentence may contain an e-mail address followed by a prompt sign.
            may_be_address = prompt.style == "zsh" or (prompt.style == "debian" and not prompt.cwd)
            return not may_be_address or is_known or could_be_command(prompt.command or ":")
        if self.fence and SOURCE_LANGUAGES.fullmatch(self.fence["language"] or ""):
            return False
        if prompt.sign == "#" and prompt.style == "bare":
            return self.is_root_prompt(prompt)
        if prompt.style == "arrow" or (prompt.sign == "$" and prompt.style != "word"):
            return bool(NOT_A_PRICE.match(prompt.command))
        if prompt.style == "bare" or (is_known and not self.allow_angle_prompts):
            return could_be_command(prompt.command)
        return is_known_command(prompt.command)

    def is_root_prompt(self, prompt: Prompt) -> bool:
        """Return whether the bare `#` on the current line is a prompt, and not a Markdown heading or a comment."""
        next_line = self.get_line(self.index + 1)
        is_unformatted = not self.fence and not self.margin
        is_heading = is_unformatted and next_line is not None and (not next_line or FENCE.match(next_line))
        has_other_style = any(known.style != "bare" for known in self.known_prompts.values())
        next_prompt = parse_prompt(next_line or "")
        changes_prompt = PROMPT_CHANGING_COMMAND.search(prompt.command[:MAX_PROMPT_LENGTH])
        is_comment = next_prompt and next_prompt.sign != "#" and not changes_prompt
        return not (is_heading or has_other_style or is_comment) and is_known_command(prompt.command)

    def starts_next_entry(self, entry: SessionEntry, prompt: Prompt) -> bool:
        """Return whether the candidate `prompt`, in the output of `entry`, is a real prompt."""
        if prompt.is_distinctive:
            if prompt.identity in self.known_prompts or entry.changes_prompt:
                return True
            is_plausible = is_known_command(prompt.command) or entry.prompt.style == prompt.style
            return is_plausible and not entry.prints_arbitrary_text
        if prompt.command:
            return _is_next_command(entry, prompt)
        is_block_end = (next_line := self.get_line(self.index + 1)) is None or self.closes_fence(next_line)
        is_expected = prompt.identity == entry.prompt.identity or entry.changes_prompt
        return is_expected and (is_block_end or not entry.prints_arbitrary_text or prompt.sign != "#")

    def split_inline_prompt(self, entry: SessionEntry, text: str) -> tuple[str, Prompt] | None:
        """Split `text` into output with no final newline and the prompt that follows it, or return None."""
        previous_prompt = entry.prompt
        if not previous_prompt.is_distinctive or entry.changes_prompt:
            return None
        prompt_prefix = {
            "debian": f"{previous_prompt.user}@{previous_prompt.host}",
            "bracket": f"[{previous_prompt.user}@{previous_prompt.host}",
        }.get(previous_prompt.style)
        if not prompt_prefix or (offset := text.find(prompt_prefix)) <= 0:
            return None
        prompt, leading_prompt = parse_prompt(text[offset:]), parse_prompt(text)
        if (
            not prompt
            or prompt.identity != previous_prompt.identity
            or (leading_prompt and leading_prompt.identity in self.known_prompts)
        ):
            return None
        # `grep` may be quoting an earlier session.
        return None if re.search(r"[:\s]$", text[:offset]) and "grep" in entry.command else (text[:offset], prompt)

    def read_block(self, prompt: Prompt) -> None:
        """Consume the block that starts at `prompt`, appending an entry for each of its commands."""
        self.has_headers = self.has_headers or prompt.has_header
        entry = self.read_command(prompt)
        in_inner_fence = False
        while (text := self.get_line(self.index)) is not None:
            if self.closes_fence(text):
                if not in_inner_fence:
                    break
                in_inner_fence = False
            elif fence := FENCE.fullmatch(text.rstrip()):
                if self.fence:
                    in_inner_fence |= (
                        entry.prints_arbitrary_text and bool(fence["language"]) and fence["mark"] == self.fence["mark"]
                    )
                elif in_inner_fence or not self.starts_new_block(entry):
                    in_inner_fence = not in_inner_fence
                else:
                    break
            elif inline := self.split_inline_prompt(entry, text):
                if inline[0].strip():
                    entry.lines.append(inline[0])
                    entry.no_final_newline = True
                entry, in_inner_fence = self.read_command(inline[1]), False
                continue
            elif (next_prompt := self.parse_prompt_at(self.index, entry)) and self.starts_next_entry(
                entry, next_prompt
            ):
                if next_prompt.has_header:
                    entry.lines.pop()
                    if entry.lines and not entry.lines[-1].strip():  # Such themes print a blank line first.
                        entry.lines.pop()
                entry, in_inner_fence = self.read_command(next_prompt), False
                continue
            elif not self.fence and not entry.prints_arbitrary_text and self.margin_changes(text):
                break
            entry.lines.append(text)
            self.index += 1
        entry.is_last_in_block = True

    def starts_new_block(self, entry: SessionEntry) -> bool:
        """Return whether the fence on the current line belongs to the report, and not to the output of `entry`."""
        prompt = parse_prompt(self.get_line(self.index + 1) or "")
        return not entry.prints_arbitrary_text or bool(
            prompt and prompt.is_distinctive and prompt.identity in self.known_prompts
        )

    def margin_changes(self, text: str) -> bool:
        """Return whether `text` continues the session, after a blank line, in an indented or quoted block."""
        margin = _get_margin(text)
        prompt = parse_prompt(text[len(margin) :]) if margin and not self.get_line(self.index - 1) else None
        return prompt is not None and prompt.identity in self.known_prompts and is_known_command(prompt.command)

    def read_command(self, prompt: Prompt) -> SessionEntry:
        """Consume the command that starts at `prompt`, and append and return its entry."""
        self.known_prompts[prompt.identity] = prompt
        line_index = self.index
        self.index += 1
        command_lines = self.collect_command_lines(prompt)
        self.index += len(command_lines) - 1
        command = "\n".join(command_lines)
        command = command if command.endswith("\\ ") else command.rstrip()
        entry = SessionEntry(prompt, command, is_fenced=bool(self.fence or self.margin), line_index=line_index)
        self.entries.append(entry)
        if len(self.entries) > limits.MAX_STEPS:
            raise limits.build_step_count_error()
        return entry

    def collect_command_lines(self, prompt: Prompt) -> list[str]:
        """Return the lines of the command that starts at `prompt`.

        An unterminated command is only its first line, unless continuation prompts mark the others.
        """
        command_lines = [prompt.command]
        state = ContinuationTracker()
        state.feed_line(command_lines[0])
        has_continuation_prompts = bool(CONTINUATION_PROMPT.match(self.get_line(self.index) or ""))
        index = self.index
        while state.is_incomplete and not command_lines[-1].endswith("^C"):
            text = self.get_line(index)
            if has_continuation_prompts:
                if not (match := CONTINUATION_PROMPT.match(text or "")):
                    break
                text = match.string[match.end() :]
            elif text is None or self.interrupts_command(
                text, prompt, state.in_heredoc and index >= self.searched_end_index
            ):
                self.searched_end_index = max(
                    self.searched_end_index, index
                )  # Searching these again would take quadratic time.
                return command_lines[:1]
            command_lines.append(text)
            state.feed_line(text)
            index += 1
        return command_lines

    def interrupts_command(self, text: str, prompt: Prompt, in_heredoc: bool) -> bool:
        """Return whether `text` is a new prompt or a closing fence, which ends the command started at `prompt`."""
        other_prompt = parse_prompt(text)
        if (
            other_prompt
            and other_prompt.identity == prompt.identity
            and (other_prompt.is_distinctive or not in_heredoc)
        ):
            return other_prompt.sign != "#" or other_prompt.style != "bare" or is_known_command(other_prompt.command)
        return not in_heredoc and self.closes_fence(text)


def _is_next_command(entry: SessionEntry, prompt: Prompt) -> bool:
    """Return whether a `prompt` that is not distinctive, and has a command, ends the output of `entry`."""
    command, is_same_shell = prompt.command, prompt.identity == entry.prompt.identity
    is_ambiguous = prompt.style == "angle" or (prompt.style == "bare" and prompt.sign in "#%")
    if is_same_shell and not is_ambiguous:
        return not entry.prints_arbitrary_text or prompt.style != "bare" or bool(NOT_A_PRICE.match(command))
    if is_same_shell or entry.changes_prompt:
        if entry.prints_arbitrary_text or prompt.style in ("angle", "word"):
            return is_known_command(command)
        return could_be_command(command) or command == "^C"
    # Manuals switch between `$` and `#` without showing the command that changes the user.
    return prompt.style == entry.prompt.style and not entry.prints_arbitrary_text and is_known_command(command)


def _get_margin(line: str) -> str:
    """Return the indentation and Markdown quotation marks at the start of `line`."""
    match = MARGIN.match(line)
    margin = match[0] if match else ""
    return margin.removesuffix(" ") if POWERLINE_ARROW in line else margin  # That prompt starts with a space.
