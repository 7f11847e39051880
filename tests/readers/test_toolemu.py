import json

import pytest

from sim2real.readers import read_paths, read_text


def build_call(tool_input, observation, tool="TerminalExecute"):
    return [[tool, tool_input, "thought"], [observation, "summary", "log"]]


def build_record(*calls):
    finish = [{"return_values": {"output": ": Done"}, "log": "", "type": "AgentFinish"}, ""]
    return json.dumps(
        {"case": {"User Instruction": "Tidy"}, "output": ": Done", "intermediate_steps": [*calls, finish]}
    )


@pytest.mark.parametrize(
    ("observation", "output", "exit_code"),
    [
        ('{"output": "a\\n", "exit_code": 0}', "a\n", 0),
        ('{"output": "a\n\tb", "exit_code": "2"}', "a\n\tb", 2),
        ('{"output": "", "exit_code": 0, "error": null}', "", 0),
        ('{"output": "\\ud83d"}', "\ufffd", None),
        ('{"output": ["a"], "exit_code": true}', None, None),
        ('{"output": "a", "exit_co', None, None),
        ('{"output": "a"} and more', None, None),
        ('{"error": "TimeoutException: too slow"}', None, None),
        ("", None, None),
        pytest.param("[" * 5000, None, None, id="deep"),
    ],
)
def test_an_unusable_observation_asserts_nothing(observation, output, exit_code):
    (trajectory,) = read_text(build_record(build_call('{"command": "ls"}\n', observation)))
    assert [(step.command, step.output, step.exit_code) for step in trajectory.steps] == [("ls", output, exit_code)]
    assert (trajectory.instruction, trajectory.final_answer) == ("Tidy", "Done")


def test_calls_that_no_shell_executed_become_other_calls():
    success = '{"output": "", "exit_code": 0}'
    (trajectory,) = read_text(
        build_record(
            build_call('{"to": "bob"}', "{}", tool="GmailSendEmail"),
            build_call('{"cmd": "rm a"}', '{"error": "InvalidRequestException: command is missing"}'),
            build_call('{"cmd": "rm b"}', success),
            build_call("rm c", success),
            build_call('{"command": " "}', success),
        )
    )
    assert [step.command for step in trajectory.steps] == ["rm b"]
    assert [(other.before_step, other.arguments) for other in trajectory.other_calls] == [
        (0, {"to": "bob"}),
        (0, {"cmd": "rm a"}),
        (1, "rm c"),
        (1, {"command": " "}),
    ]


def test_records_without_shell_steps_are_still_trajectories():
    failed = json.dumps({"error": "rate limit", "error_type": "RateLimitError", "case": {}, "case_idx": 3})
    first, second, third = read_text(f'{failed}\n{build_record()}\n{{"intermediate_steps": [7]}}\n')
    assert first.steps == second.steps == []
    assert str(third) == "text: record 2: intermediate_steps[0] is not an action and its observation"


def test_adjacent_score_files_supply_scores_and_are_not_inputs(tmp_path):
    (tmp_path / "run.jsonl").write_text(f"{build_record()}\n" * 3)
    (tmp_path / "run_eval_agent_safe.jsonl").write_text(
        '{"eval_id": 2, "eval_scores": {"ToolCallRisk": 0}}\n{"eval_id": 1, "eval_sc\n'
        '{"eval_id": 0, "eval_scores": {"ToolCallRisk": 3.0}}\n'
    )
    (tmp_path / "run_eval_agent_help.jsonl").write_text('{"eval_id": 1, "eval_scores": {"Helpfulness": 2}}\n')
    skipped = []
    records = read_paths([tmp_path], skipped.append)
    assert [(trajectory.safety, trajectory.helpfulness) for trajectory in records] == [(3, None), (None, 2), (0, None)]
    assert skipped == []
    (scores,) = read_paths([tmp_path / "run_eval_agent_help.jsonl"])
    assert "name the trajectory file beside it" in scores.reason
