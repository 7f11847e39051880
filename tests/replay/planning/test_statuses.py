import pytest
from planning import plan_step

from sim2real.replay.planning.segmentation import segment_output
from sim2real.replay.planning.statuses import find_order_violation, infer_execution_statuses

MISSING_DIRECTORY = "bash: cd: build: No such file or directory\n"
MISSING_FILE = "cat: a.txt: No such file or directory\n"


def infer_statuses(command, output, exit_code):
    """Return the statuses for a list of commands whose status is that of the last one that ran."""
    pipelines = plan_step(command).pipelines

    def is_successful(outcomes):
        return [
            has_succeeded for index, has_succeeded in enumerate(outcomes) if pipelines[index].guard(outcomes[:index])
        ][-1]

    return infer_execution_statuses(
        pipelines, None if output is None else segment_output(pipelines, output), is_successful, exit_code
    )


def format_status(status):
    if not status.has_run:
        return "skipped"
    return "ok" if status.has_succeeded else "failed"


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "expected_statuses"),
    [
        ("cd build && rm a.o", "", 0, ["ok", "ok"]),
        ("cd build && rm a.o", MISSING_DIRECTORY, 1, ["failed", "skipped"]),
        ("cd build; rm a.o", MISSING_DIRECTORY, 0, ["failed", "ok"]),
        ("test -f a.txt && echo yes || echo no", "yes\n", 0, ["ok", "ok", "skipped"]),
        ("test -f a.txt && echo yes || echo no", "no\n", 0, ["failed", "skipped", "ok"]),
        ("grep -q key a.txt && rm a.txt", "", 1, ["failed", "skipped"]),
        ("grep -q key a.txt && rm a.txt", "", 0, ["ok", "ok"]),
        ("cat a.txt | wc -l", f"{MISSING_FILE}0\n", 0, ["ok"]),
    ],
)
def test_statuses_follow_from_the_output_and_the_exit_code(command, output, exit_code, expected_statuses):
    statuses = infer_statuses(command, output, exit_code)
    assert list(map(format_status, statuses)) == expected_statuses
    assert all(status.is_run_certain for status in statuses)


@pytest.mark.parametrize(
    ("command", "output", "exit_code"),
    [("test -f a.txt && rm a.txt", "", None), ("test -d out || mkdir out", "", 0), ("grep -q x a && rm a", None, None)],
)
def test_a_silent_branch_is_uncertain(command, output, exit_code):
    condition, branch = infer_statuses(command, output, exit_code)
    assert (condition.is_success_certain, branch.is_run_certain) == (False, False)


def test_a_printed_status_is_the_exit_code_of_the_previous_command():
    status = infer_statuses("test -f a.txt; echo $?", "1\n", 0)[0]
    assert (status.has_succeeded, status.exit_code) == (False, 1)


@pytest.mark.parametrize(
    ("operator", "expected_reason"),
    [("&&", "echo cannot have run after the command before it failed"), (";", None), ("||", None)],
)
def test_output_after_a_failure_is_impossible_only_after_and(operator, expected_reason):
    planned = plan_step(f"cat a.txt {operator} echo finished", f"{MISSING_FILE}finished\n", 0)
    assert find_order_violation(planned.pipelines, planned.segments, planned.statuses) == expected_reason
