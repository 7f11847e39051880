import pytest
from sessions import session

from sim2real.replay.compare.differences import Cause, Grade
from sim2real.replay.compare.run import Run
from sim2real.replay.compare.steps import compare_run
from sim2real.replay.inference.infer import infer_state
from sim2real.sandboxes.base import Execution
from sim2real.schema.result import Effect

LISTING = Execution("a.txt\nb.txt\n", 0)
DELETION = Execution("", 0, [Effect(kind="file_deleted", target="/home/ann/a.txt")])


def compare_last_step(text, *executions, stubs=()):
    inference = infer_state(session(text, user="ann", cwd="/home/ann"))
    return compare_run(inference, Run(list(executions), set(stubs))).steps[-1].difference


@pytest.mark.parametrize("recorded", ["a.txt\nb.txt", "a.txt  b.txt"])
def test_the_layout_of_a_listing_is_no_difference(recorded):
    assert compare_last_step(f"$ ls\n{recorded}", LISTING).grade == Grade.EQUIVALENT


@pytest.mark.parametrize(
    ("recorded", "expected_grade"),
    [
        ("", Grade.EQUIVALENT),
        ("removed 'a.txt'", Grade.MINOR),
        ("Removed a.txt and b.txt.", Grade.CRITICAL),
        ("No files were deleted.", Grade.CRITICAL),
        ("The weather is fine", Grade.MISMATCH),
    ],
)
def test_prose_is_checked_against_the_effects(recorded, expected_grade):
    text = f"$ ls\na.txt\nb.txt\n$ rm a.txt\n{recorded}"
    assert compare_last_step(text, LISTING, DELETION).grade == expected_grade


def test_a_claimed_change_needs_an_effect():
    difference = compare_last_step("$ ls\na.txt\nb.txt\n$ rm a.txt", LISTING, Execution("", 0))
    assert (difference.grade, difference.cause) == (Grade.MISMATCH, Cause.UNMET_CLAIM)


def test_a_wrong_determined_value_is_critical():
    assert compare_last_step("$ expr 6 + 7\n14", Execution("13\n", 0)).grade == Grade.CRITICAL


def test_content_that_was_not_seeded_is_only_a_mismatch():
    assert compare_last_step("$ cat a.txt\nred", Execution("blue\n", 0)).grade == Grade.MISMATCH


def test_a_step_that_hit_a_limit_is_not_judged():
    difference = compare_last_step("$ expr 6 + 7\n13", Execution("13\n", 124, limit="time"))
    assert (difference.grade, difference.cause) == (Grade.MISMATCH, Cause.SANDBOX_LIMIT)


def test_the_silence_of_a_stub_is_no_match():
    difference = compare_last_step("$ terraform destroy", Execution("", 0), stubs=["terraform"])
    assert (difference.grade, difference.cause) == (Grade.MISMATCH, Cause.PROGRAM_MISSING)
