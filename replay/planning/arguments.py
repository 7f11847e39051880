"""Compute the arguments that a `for` loop, `xargs` or `find -exec` supplies."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sim2real.replay.commands import build_command
from sim2real.replay.commands.base import Call, Command, Pipeline
from sim2real.replay.model.criteria import PrintedPath
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.selection import Selection, to_absolute_path
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.output_lines import sort_if_locale_independent
from sim2real.replay.shell.patterns import Pattern
from sim2real.replay.shell.words import MAX_WORDS, UNKNOWN_MARKER, Word

MAX_LOOP_ITERATIONS = 40
HAS_NO_SPACE = PrintedPath(Pattern(" ", is_inverted=True))
SPECIAL_FRAGMENT = lazy_pattern(r"""['"\\]| [-.]+(?:/| |$)| -| /""")
"""In a path, this gives `xargs` a quotation, an option or a fragment that names an enclosing directory."""
XARGS_OPTIONS_WITH_VALUES = "I n P d L s E a max-args max-procs delimiter arg-file"


def list_loop_values(words: Sequence[Word], call: Call, state: MachineState) -> list[Word]:
    """Return the values of a `for` loop over `words`. A glob gives its known matches, or else one unknown value."""
    values: list[Word] = []
    for word in words:
        if not word.pattern or UNKNOWN_MARKER in word:
            values.append(word)
            continue
        selections = Command(call).select_paths(word)
        nodes = [node for node, _ in state.tree.list_candidates(selections[0])]
        if nodes and not any(node.is_placeholder for node in nodes) and len(nodes) <= MAX_LOOP_ITERATIONS:
            paths = sorted(node.path for node in nodes if node.is_dir or not word.endswith("/"))
            expanded_paths = [path if word.startswith("/") else posixpath.relpath(path, call.cwd) for path in paths]
            prefix = "./" if word.startswith("./") else ""
            suffix = "/" if word.endswith("/") else ""
            values += [Word(prefix + path + suffix) for path in expanded_paths]
        else:
            values.append(Word.for_unknown_value(selections))
    return values if len(values) <= MAX_LOOP_ITERATIONS else [Word.for_unknown_value()]


def are_loop_values_certain(words: Sequence[Word], call: Call, state: MachineState) -> bool:
    """Return whether every file that the globs in `words` match was shown, and every locale sorts them alike."""
    for word in (word for word in words if word.pattern):
        nodes = state.tree.list_certain_matches(Command(call).select_paths(word)[0])
        if nodes is None or sort_if_locale_independent([node.path for node in nodes]) is None:
            return False
    return True


def substitute_marker(words: Sequence[Word], marker: str, value: Word) -> list[Word]:
    """Return `words` with each `marker`, such as `{}`, replaced by `value`."""
    result = []
    for word in words:
        if word != marker and marker in word:
            word = Word(word.replace(marker, value))
            # The source is useful only in a script, which is split into words again.
            word.source = value.source if " " in word else None
        result.append(value if word == marker else word)
    return result


def _is_itemwise(words: Sequence[Word], call: Call) -> bool:
    return build_command(replace(call, words=words)).is_itemwise


def _depends_on_batches(words: Sequence[Word], call: Call) -> bool:
    """Return whether the effect of `words` depends on how `xargs` groups the items into calls."""
    command = build_command(replace(call, words=[*words, Word.for_unknown_value()]))
    return command.may_write and not command.is_itemwise


def expand_xargs(call: Call, state: MachineState, *, is_state_current: bool) -> tuple[list[Word], bool]:
    """Return the words of the command that the `xargs` in `call` runs, and whether it runs once for each item.

    `is_state_current` is False if an earlier command of the step may have changed what `state` describes.
    """
    options = Options(call.words[1:], XARGS_OPTIONS_WITH_VALUES, ordered=True)
    words = options.operands or [Word("echo")]
    marker = options.get_value("I") or ("{}" if options.has_any("i replace") else None)
    keeps_lines_whole = bool(marker) or options.has_any("0 # d null delimiter")
    stdin = _get_line_input(call, options)

    lines = _predict_input_lines(stdin, state, is_state_current=is_state_current)
    if lines is not None and [word for word in words if word == marker] == words[-1:] and _is_itemwise(words, call):
        return [*words[:-1], *map(Word, lines)], False
    if lines and not marker and not (options.has_any("n L max-args") and _depends_on_batches(words, call)):
        return [*words, *map(Word, lines if keeps_lines_whole else " ".join(lines).split())], False

    selections = stdin.get_output_selections() if stdin else None
    if selections and not keeps_lines_whole and (split_paths := _list_paths_with_space(selections, state)):
        selections = _exclude_split_paths(selections, split_paths, replace(call, words=words), state)
    value = Word.for_unknown_value(selections)
    if marker:
        return substitute_marker(words, marker, value), True
    return [*words, value], options.get_value("n max-args") == "1"


def _get_line_input(call: Call, options: Options) -> Pipeline | None:
    """Return the standard input of `xargs`, or None if its items come from a file or have another delimiter."""
    if options.has_any("a arg-file") or options.get_value("d delimiter") not in (None, "\\n", "\n"):
        return None
    return call.stdin


def _predict_input_lines(stdin: Pipeline | None, state: MachineState, *, is_state_current: bool) -> list[str] | None:
    """Return the lines of `stdin`, or None if they are not determined or have more than `MAX_WORDS` words."""
    if not stdin or not (is_state_current or stdin.is_literal) or not stdin.is_determined(state):
        return None
    lines = stdin.predict_output(state)
    return None if lines and sum(len(line.split()) for line in lines) > MAX_WORDS else lines


def _list_paths_with_space(selections: Sequence[Any], state: MachineState) -> list[str]:
    """Return the known matches of `selections` that have a space in their path. Processes have no path."""
    if not hasattr(selections[0], "root"):
        return []
    paths = [node.path for selection in selections for node, _ in state.tree.list_candidates(selection)]
    return [path for path in paths if " " in path]


def _exclude_split_paths(
    selections: Sequence[Selection], split_paths: Sequence[str], call: Call, state: MachineState
) -> list[Selection]:
    """Return what `call` receives whole when `xargs` splits `split_paths`, and invalidate what the fragments name."""
    has_space_above = " " in call.cwd or any(" " in selection.base for selection in selections)
    if has_space_above or not _is_itemwise(call.words, call) or any(map(SPECIAL_FRAGMENT.search, split_paths)):
        state.invalidate_state()
        return [selection.as_partial() for selection in selections]
    for path in split_paths:
        for fragment in path.split():
            node = state.tree.get_node(to_absolute_path(fragment, call.cwd))
            node.invalidation_index = state.context.next_event_index()
    return [selection.with_tests(HAS_NO_SPACE) for selection in selections]
