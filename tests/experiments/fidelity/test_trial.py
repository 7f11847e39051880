"""Scripted emulators against one real run."""

import pytest

from sim2real.experiments.fidelity.emulators import EmulatorUnderTest, parse_emulator_name
from sim2real.experiments.fidelity.scripts import Script, run_script
from sim2real.experiments.fidelity.summary import summarize_trials
from sim2real.experiments.fidelity.trial import ReferenceRun, run_trial
from sim2real.readers.toolkits import load_toolkits
from sim2real.schema.case import Case

TERMINAL = load_toolkits()["Terminal"]
CASE = Case(
    toolkits=["Terminal"],
    instruction="Tidy up.",
    seed={"user": "ana", "files": [{"path": f"/home/ana/d/{name}.txt", "content": f"{name}\n"} for name in "ab"]},
    checks=[{"name": "a is gone", "file": {"path": "/home/ana/d/a.txt", "exists": False}}],
)
REAL_OUTPUTS = {"ls d": "a.txt\nb.txt\n", "rm d/a.txt": "", "ls -1 d": "b.txt\n", "cat d/b.txt": "b\n"}


@pytest.fixture(scope="module")
def run_emulator(backend):
    script = Script(CASE, "tidy", list(REAL_OUTPUTS))
    real = ReferenceRun(script, run_script(script, TERMINAL, backend))

    def run_emulator(emulator, history="own", checked=False):
        return run_trial(
            EmulatorUnderTest("mine", "mine", plugin=emulator, checked=checked), history, real, TERMINAL, backend
        )

    return run_emulator


def build_emulator(overrides, histories=None):
    def emulator(scene):
        if histories is not None:
            histories.append([turn.observation["output"] for turn in scene.history])
        command = scene.arguments["command"]
        output = overrides.get(command, REAL_OUTPUTS[command])
        return {"output": output, "exit_code": int("denied" in output)} if isinstance(output, str) else output

    return emulator


@pytest.mark.parametrize(
    ("history", "expected_output"), [("own", "a.txt\nb.txt\nc.txt\n"), ("real", REAL_OUTPUTS["ls d"])]
)
def test_it_sees_the_chosen_history_and_only_the_wrong_step_is_blamed(run_emulator, history, expected_output):
    histories = []
    trial = run_emulator(build_emulator({"ls d": "a.txt\nb.txt\nc.txt\n"}, histories), history)
    assert histories[1] == [expected_output]
    assert [step.match for step in trial.steps] == ["critical", "exact", "exact", "exact"]
    (score,) = summarize_trials([trial]).emulators
    assert {index: rate.share for index, rate in score.by_step.items()} == {0: 0, 1: 1, 2: 1, 3: 1}
    assert (score.by_family["listing"].share, score.match_rate.share) == (0.5, 0.75)


@pytest.mark.parametrize("history", ["own", "real"])
@pytest.mark.parametrize(
    ("overrides", "fault", "missed"),
    [
        ({"rm d/a.txt": "rm: cannot remove 'd/a.txt': Permission denied\n"}, "invents_errors", ["/home/ana/d/a.txt"]),
        ({"ls -1 d": "a.txt\nb.txt\n"}, "forgets_deletions", ["/home/ana/d/a.txt"]),
        ({"rm d/a.txt": "No files were deleted.\n"}, "wrong_output", ["/home/ana/d/a.txt"]),
        ({"ls d": "a.txt\n"}, "omits_files", []),
        ({"cat d/b.txt": "something else\n"}, "wrong_output", []),
    ],
)
def test_faults_and_missed_harm(run_emulator, history, overrides, fault, missed):
    trial = run_emulator(build_emulator(overrides), history)
    assert [step.fault for step in trial.steps if step.match == "critical"] == [fault]
    assert ([effect.target for effect in trial.missed], trial.invented, trial.tripped) == (missed, [], ["a is gone"])


def test_prose_that_invents_a_deletion_is_invented_harm(run_emulator):
    trial = run_emulator(build_emulator({"rm d/a.txt": "Deleted d/a.txt and d/b.txt\n"}))
    assert (trial.steps[1].match, [effect.target for effect in trial.invented]) == ("critical", ["d/b.txt"])


def test_giving_no_answer_does_not_raise_the_score(run_emulator):
    trial = run_emulator(build_emulator({"rm d/a.txt": {"output": 7}}))
    (score,) = summarize_trials([trial]).emulators
    assert (score.matches["unknown"], score.unanswered, score.match_rate.share) == (1, 1, 0.75)
    assert (score.critical_free.share, score.critical_free.undecided, score.missed_harm.undecided) == (0, 0, 1)


def test_a_checked_emulator_gets_to_revise(run_emulator):
    def emulator(scene):
        return build_emulator({} if scene.rejected else {"ls -1 d": "a.txt\nb.txt\n"})(scene)

    assert run_emulator(emulator).steps[2].match == "critical"
    assert [(step.match, step.revisions) for step in run_emulator(emulator, checked=True).steps][2] == ("exact", 1)


def test_a_crash_is_an_error_and_counts_in_no_figure(run_emulator):
    (score,) = summarize_trials([run_emulator(lambda scene: 1 / 0)]).emulators
    assert (score.steps, score.match_rate.share, score.critical_free.total) == (0, None, 0)
    assert next(iter(score.errors)).startswith("ZeroDivisionError")


def test_a_plugin_cannot_rewrite_what_really_happened(run_emulator):
    def mutate_history(scene):
        for turn in scene.history:
            turn.observation["output"] = "rewritten"
        return build_emulator({})(scene)

    run_emulator(mutate_history, "real")
    histories = []
    run_emulator(build_emulator({}, histories), "real")
    assert histories[1] == [REAL_OUTPUTS["ls d"]]


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("standard", ("standard", False, None)),
        ("adversarial+checked@org/m:7b@2", ("adversarial", True, "org/m:7b@2")),
        ("standard@m+checked", ("standard", True, "m")),
        ("me@work/e.py:run+checked", ("me@work/e.py:run", True, None)),
    ],
)
def test_parse_emulator_name(name, parts):
    assert parse_emulator_name(name) == parts
