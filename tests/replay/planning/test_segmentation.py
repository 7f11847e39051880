import pytest
from planning import plan_step

from sim2real.replay.planning.segmentation import segment_output

MISSING_B = "cat: b.txt: No such file or directory"


def split_output(command, output):
    return segment_output(plan_step(command).pipelines, output)


@pytest.mark.parametrize(
    ("command", "output", "expected_lines"),
    [
        ("ls", "a\nb\n", [["a", "b"]]),
        ("cat a.txt; echo ---; cat b.txt", "1\n2\n---\n3\n", [["1", "2"], ["---"], ["3"]]),
        ("cat a.txt; echo ---; cat b.txt", "---\n3\n", [[], ["---"], ["3"]]),
        ("pwd; ls", "/home/ann\na.txt\nb.txt\n", [["/home/ann"], ["a.txt", "b.txt"]]),
        ("mkdir out && ls", "a.txt\nout\n", [[], ["a.txt", "out"]]),
        ("wc -l a.txt; cat a.txt", "2 a.txt\nred\nblue\n", [["2 a.txt"], ["red", "blue"]]),
        ("cat a.txt > b.txt; echo copied", "copied\n", [[], ["copied"]]),
    ],
)
def test_each_line_goes_to_the_command_that_printed_it(command, output, expected_lines):
    segments = split_output(command, output)
    assert [segment.lines for segment in segments] == expected_lines
    assert all(segment.is_certain for segment in segments)


def test_an_error_goes_to_the_command_with_that_operand():
    first, second = split_output("cat a.txt; cat b.txt", f"{MISSING_B}\n")
    assert (first.has_failed, second.has_failed) == (False, True)
    assert [(error.kind, error.subject) for error in second.errors] == [("missing", "b.txt")]


def test_the_boundary_between_two_unknown_files_is_uncertain():
    assert [segment.is_certain for segment in split_output("cat a.txt; cat b.txt", "red\ngreen\nblue\n")] == [
        False,
        False,
    ]


def test_the_neighbor_of_an_unknown_program_is_uncertain():
    assert not split_output("frobnicate; ls", "warning\na.txt\n")[1].is_certain


def test_a_job_notice_belongs_to_no_command():
    assert [segment.lines for segment in split_output("sleep 9 & echo started", "[1] 4242\nstarted\n")] == [
        [],
        ["started"],
    ]
