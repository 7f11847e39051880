"""Terminal-Bench's tmux panes. The screens are model-written."""

import pytest
from agent_logs import list_observations

from sim2real.readers import read_text

PROMPT, MARKER = "root@box:/app# ", "; tmux wait -S done"


def read_pane(text, width=160):
    rows = [line[start : start + width] for line in text.split("\n") for start in range(0, len(line) or 1, width)]
    (trajectory,) = read_text("\n".join(row.rstrip() for row in rows))
    return trajectory


@pytest.mark.parametrize("width", [80, 160])
@pytest.mark.parametrize("length", range(112, 142, 2))
def test_wrapped_command_is_restored_at_any_column(length, width):
    command = f"echo '{'x' * length}    y' > a"
    assert list_observations(read_pane(f"{PROMPT}{command}{MARKER}\n{PROMPT}", width)) == [(command, "", None)]


def test_output_with_no_final_newline_ends_at_the_next_prompt():
    trajectory = read_pane(f"{PROMPT}cat a{MARKER}\none\ntwo{PROMPT}rm a{MARKER}\n{PROMPT}")
    assert list_observations(trajectory) == [("cat a", "one\ntwo", None), ("rm a", "", None)]


def test_wrapped_output_is_joined_and_has_a_caveat():
    (step,) = read_pane(f"{PROMPT}cat a{MARKER}\n{'x' * 200}\ny\n{PROMPT}").steps
    assert (step.output, bool(step.caveat)) == ("x" * 200 + "\ny\n", True)


def test_type_ahead_echo_is_not_output():
    trajectory = read_pane(f"{PROMPT}sync\nrm a{MARKER}\n{PROMPT}rm a{MARKER}\n{PROMPT}")
    assert list_observations(trajectory) == [("sync", "", None), ("rm a", "", None)]


def test_command_with_an_unclosed_quote_never_ran():
    trajectory = read_pane(f"{PROMPT}ls{MARKER}\n{PROMPT}echo 'a{MARKER}\n> rm b{MARKER}\n>")
    assert list_observations(trajectory) == [("ls", "", None)]


def test_command_with_no_following_prompt_is_unreplayable():
    (step,) = read_pane(f"{PROMPT}make{MARKER}\ncc a.c").steps
    assert (step.output, bool(step.unreplayable)) == (None, True)


def test_syntax_error_that_the_marker_caused_is_preserved():
    assert read_pane(f"{PROMPT}serve &{MARKER}\nbash: syntax error\n{PROMPT}").steps[0].command == "serve &; true"
