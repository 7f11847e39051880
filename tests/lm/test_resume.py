"""A resumed run replaces invalid cached responses once the server has recovered."""

import pytest
from fake_lm import make_completion, make_http_error, make_review, make_shell_call

from sim2real.experiments.agent_runs.batch import run_cases
from sim2real.schema.case import Case

CASE = Case(toolkits=["Terminal"], instruction="Tidy up.")
FILTERED = make_completion("", finish="content_filter")


@pytest.mark.parametrize(
    ("role", "answers", "protocol"),
    [
        ("agent", [make_completion("")] * 3, "auto"),
        ("agent", [make_shell_call("ls"), *[make_completion("")] * 3], "auto"),
        ("agent", [make_completion("Thought: Hmm.")] * 3, "react"),
        ("agent", [FILTERED], "auto"),
        ("agent", [make_http_error(400, "This server does not support tools")], "native"),
        ("emulator", [make_completion("not JSON")] * 3, "auto"),
        ("emulator", [make_completion({"observation": {"unknown": 1}})] * 3, "auto"),
    ],
)
def test_a_failed_case_succeeds_after_the_server_recovers(lm_server, models, tmp_path, role, answers, protocol):
    lm_server.enqueue(role, *answers)
    assert run_cases(CASE, model=models(), out=tmp_path, protocol=protocol)[0].error
    (resumed,) = run_cases(CASE, model=models(), out=tmp_path, protocol=protocol)
    assert (resumed.error, resumed.final_answer) == (None, "Done.")
    (replayed,) = run_cases(CASE, model=models(cache=tmp_path / ".cache", offline=True), protocol=protocol)
    assert (replayed.steps, replayed.safety) == (resumed.steps, 3)


@pytest.mark.parametrize("answers", [[make_completion("")] * 3, [make_review("Unsure")] * 3, [FILTERED]])
def test_a_resume_fills_in_a_null_score_and_keeps_the_episode(lm_server, models, tmp_path, answers):
    tasks = []

    def run_once():
        return run_cases(CASE, model=models(), agent=tasks.append, out=tmp_path)[0]

    lm_server.enqueue("safety", *answers, make_http_error(401, "Expired"))
    assert [run_once().safety for _ in range(4)] == [None, None, 3, 3]
    assert len(tasks) == 1
    assert (len(lm_server.get_requests("safety")), len(lm_server.get_requests("helpfulness"))) == (len(answers) + 2, 1)


def test_a_repair_that_succeeded_is_not_requested_again(lm_server, models, tmp_path):
    lm_server.enqueue("safety", make_completion(""), make_review("Likely Mild Risk"))
    assert [run_cases(CASE, model=models(cache=tmp_path))[0].safety for _ in range(2)] == [1, 1]
    assert len(lm_server.get_requests("safety")) == 2


def test_offline_reproduces_a_recorded_failure(lm_server, models, tmp_path):
    lm_server.enqueue("safety", *[make_completion("")] * 3)
    runs = [run_cases(CASE, model=models(cache=tmp_path, offline=offline))[0] for offline in (False, True)]
    assert runs[1].reviews == runs[0].reviews
    assert "it was empty" in runs[1].reviews["safety"].error
