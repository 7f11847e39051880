import pytest

from sim2real.replay.shell.words import UNKNOWN_MARKER, Expander, Word

VARIABLES = {"HOME": "/home/ana", "f": "report.tar.gz", "two": "a b"}


def expand_word(text):
    return Expander(lambda name: VARIABLES.get(name, ""), lambda _: Word.for_unknown_value()).expand_fields(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("~/x", ["/home/ana/x"]),
        ("'~'", ["~"]),
        ('"$two"', ["a b"]),
        ("$two", ["a", "b"]),
        ("$unset", []),
        ('"$unset/"', ["/"]),
        ("${f%.*}", ["report.tar"]),
        ("${f%%.*}", ["report"]),
        ("${f##*.}", ["gz"]),
        ("${unset:-else}", ["else"]),
        ("a{1..3}", ["a1", "a2", "a3"]),
        ("x.{c,h}", ["x.c", "x.h"]),
        (r"my\ file", ["my file"]),
        ("log-$(uname)", [f"log-{UNKNOWN_MARKER}"]),
        ("{1..999999999}", [UNKNOWN_MARKER]),
    ],
)
def test_a_word_expands_to_its_fields(text, words):
    assert expand_word(text) == words


def test_only_unquoted_stars_make_a_glob():
    assert expand_word('"a*"/*.log')[0].pattern == "a[*]/*.log"
    assert expand_word("'*.log'")[0].pattern is None
