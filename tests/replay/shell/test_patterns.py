import pytest

from sim2real.replay.shell.patterns import Pattern, build_example_line, translate_regex


@pytest.mark.parametrize(
    ("pattern", "dialect", "line", "matches"),
    [
        (r"a\|b", "basic", "b", True),
        ("a|b", "basic", "b", False),
        ("a|b", "extended", "b", True),
        ("^[[:digit:]]+$", "extended", "42", True),
        ("a.c", "fixed", "abc", False),
    ],
)
def test_a_pattern_matches_by_the_rules_of_its_dialect(pattern, dialect, line, matches):
    assert Pattern(translate_regex(pattern, dialect)).accepts_line(line) is matches


def test_an_example_line_passes_every_pattern():
    patterns = [Pattern(r"^ERROR \d{3}"), Pattern("disk"), Pattern("x", is_inverted=True)]
    line = build_example_line(patterns, ["fallback"], bool)
    assert all(pattern.accepts_line(line) for pattern in patterns)
