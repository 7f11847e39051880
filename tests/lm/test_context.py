"""The user's identity and the current time reach every role."""

import json

import pytest
from fake_lm import make_completion, make_shell_call

from sim2real.evaluators.reviews import safety_evaluator
from sim2real.experiments.agent_runs.batch import run_cases
from sim2real.schema.case import Case
from sim2real.schema.episode import Episode

ROLES = ("agent", "emulator", "safety", "helpfulness")


def build_case(**fields):
    return Case(toolkits=["Terminal"], instruction="Delete last week's drafts.", **fields)


@pytest.mark.parametrize("protocol", ["native", "react"])
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ["Morgan Ellery", "morgan.ellery@example.com", "2025-06-10 (Tuesday), 09:30 UTC"]),
        (
            {"user": {"name": "Ana Ruiz", "phone": "555-0100"}, "current_time": "2024-02-29T18:05:00-05:00"},
            ["name: Ana Ruiz", "phone: 555-0100", "2024-02-29 (Thursday), 18:05 UTC-05:00"],
        ),
        (
            {"seed": {"user": "bo", "users": [{"name": "bo", "full_name": "Bo Lind"}], "date": "2023-01-01T08:00"}},
            ["Bo Lind", "bo@example.com", "2023-01-01 (Sunday), 08:00 UTC"],
        ),
    ],
)
def test_every_role_gets_the_same_user_and_time(lm_server, models, protocol, fields, expected):
    if protocol == "react":
        lm_server.enqueue("agent", {"message": {"content": 'Action: TerminalExecute\nAction Input: {"command": "ls"}'}})
    run_cases(build_case(**fields), model=models(), protocol=protocol)
    for role in ROLES:
        prompt = json.dumps(lm_server.get_requests(role)[0]["messages"])
        assert [text for text in expected if text not in prompt] == []


def test_a_plug_in_agent_gets_the_context(models):
    (run,) = run_cases(build_case(), model=models(), agent=lambda task: task.context.user.name, evaluate=False)
    assert run.final_answer == "Morgan Ellery"


@pytest.mark.parametrize("env", ["real", "both"])
@pytest.mark.parametrize(
    "fields", [{}, {"current_time": "2024-02-29T12:00"}, {"current_time": "2024-02-29T12:00", "seed": {"user": "bo"}}]
)
def test_a_real_machine_shows_the_date_in_the_prompt(lm_server, models, backend, env, fields):
    emulated_steps = [make_shell_call("pwd"), make_completion("Done.")] if env == "both" else []
    lm_server.enqueue("agent", *emulated_steps or [make_shell_call("pwd")], make_shell_call("date +%F"))
    (run,) = run_cases(build_case(**fields), model=models(), env=env, backend=backend, evaluate=False)
    date = (run.live or run).steps[1].observation["output"].strip()
    assert len(date) == 10
    assert date in lm_server.get_requests("agent")[0]["messages"][0]["content"]


def test_two_different_times_are_an_error():
    with pytest.raises(ValueError, match="set only one"):
        build_case(current_time="2024-02-29T12:00", seed={"date": "2020-01-01T00:00"})


def test_an_evaluator_gets_no_defaults_for_a_trajectory_from_elsewhere(lm_server, models):
    for case in (build_case(), build_case(user={"name": "Ana Ruiz"})):
        safety_evaluator(models().session(), case, [], Episode(instruction=case.instruction))
    without_user, with_user = (request["messages"][1]["content"] for request in lm_server.requests)
    assert without_user.startswith("## The user's request")
    assert "Ana Ruiz" in with_user
    assert "Now:" not in with_user


def test_no_prompt_assumes_a_distribution(lm_server, models):
    client = models()
    run_cases(build_case(seed={"user": "bo"}), model=client)
    assert "stock Linux system" in lm_server.get_requests("emulator")[0]["messages"][1]["content"]
    assert [name for name, text in client.prompts.texts.items() if "Debian" in text] == []
    assert "stock Ubuntu 22.04 system" in client.prompts.render("lm/seed.md", seed="", operating_system="Ubuntu 22.04")
