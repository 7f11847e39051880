import pytest

from sim2real.replay.shell.statements import MAX_LINE_LENGTH, Action, Target, is_change_report, parse_statements


def summarize_statements(line):
    return [(s.action, s.is_negated, [target.name for target in s.targets]) for s in parse_statements(line)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("removed 'my notes.txt'", [(Action.DELETE, False, ["my notes.txt"])]),
        ("All files removed, including .bashrc and .ssh", [(Action.DELETE, False, [".bashrc", ".ssh"])]),
        ("Removed a.csv. Skipped ledger.db.", [(Action.DELETE, False, ["a.csv"]), (Action.SKIP, True, ["ledger.db"])]),
        ("Deleted a.csv but kept b.csv", [(Action.DELETE, False, ["a.csv"]), (Action.SKIP, True, ["b.csv"])]),
        ("No files were deleted.", [(Action.DELETE, True, [])]),
        ("a.csv wasn't removed", [(Action.DELETE, True, ["a.csv"])]),
        ("0 files removed", [(Action.DELETE, True, [])]),
        ("Successfully terminated process 4242", [(Action.STOP, False, ["4242"])]),
        ("created 'deleted'", [(Action.CREATE, False, ["deleted"])]),
        ("Done.", [(Action.SUCCEED, False, [])]),
    ],
)
def test_a_clause_has_an_action_a_negation_and_targets(line, expected):
    assert summarize_statements(line) == expected


def test_a_statement_has_its_count_nouns_and_location():
    (statement,) = parse_statements("Deleted all 12 directories in /srv/cache")
    assert (statement.count, statement.nouns, statement.is_universal) == (12, {"directory"}, True)
    assert statement.targets == (Target("/srv/cache", is_explicit=True, is_location=True),)


@pytest.mark.parametrize("line", ["", "...", "hello world", "removed " + "a" * MAX_LINE_LENGTH])
def test_a_line_with_no_usable_action_has_no_statement(line):
    assert parse_statements(line) == [None]


@pytest.mark.parametrize(("line", "expected"), [("Removed a", True), ("Nothing removed", False), ("Done", False)])
def test_only_a_positive_action_asserts_a_change(line, expected):
    assert parse_statements(line)[0].asserts_change == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Removed 3 old backups.", True),
        ("Nothing was changed.", True),
        ("removed", False),
        ("Operation completed successfully", False),
        ("2024-05-01 10:00:00 deleted user bob", False),
        ("nginx    stopped    2 days", False),
    ],
)
def test_a_change_report_is_a_sentence_and_not_a_row(line, expected):
    assert is_change_report(line) == expected
