import json

import pytest
from fake_lm import make_completion
from typer.testing import CliRunner

from sim2real.cli.app import build_app
from sim2real.errors import SandboxError
from sim2real.experiments.replay.batch import ReplayBatch
from sim2real.experiments.replay.seed_repair import build_repair_task, repair_seed
from sim2real.replay import pipeline
from sim2real.replay.pipeline import replay
from sim2real.schema.result import Result, StepResult
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Step, Trajectory

# No parser can know which file this reads, or that it holds the text reversed and encoded.
OBSCURE = Trajectory(user="root", steps=[Step(command="rev /srv/motto | tr a-y b-z", output="ibm\n", exit_code=0)])


def build_proposal(path, content, **fields):
    return make_completion({"plan": "This.", "files": [{"path": path, "content": content, **fields}]})


def inconclusive(trajectory):
    steps = [StepResult(command=step.command, match="unknown", told=step.told) for step in trajectory.steps]
    return Result(source="", index=0, verdict="inconclusive", reason="Missing state.", steps=steps, seed=Seed())


@pytest.fixture
def lm(models):
    return models().session().get_lm("seeder")


def test_a_repair_is_kept_only_if_the_real_run_improves(lm_server, lm, backend):
    result = replay(OBSCURE, backend)
    assert result.verdict == "inconclusive"
    lm_server.enqueue("seeder", build_proposal("/srv/other", "lah\n"), build_proposal("/srv/motto", "lah\n"))
    repaired = repair_seed(result, OBSCURE, backend, lm)
    assert repaired.verdict == "reproduced"
    assert [line for line in repaired.stand_ins if "model" in line] == ["proposed by a model: /srv/motto (files)"]
    assert "did not help" in lm_server.requests[1]["messages"][1]["content"]


def test_a_wrong_proposal_leaves_the_verdict_inconclusive(lm_server, lm, backend):
    lm_server.enqueue("seeder", *[build_proposal("/srv/motto", "wrong\n")] * 9)
    result = inconclusive(OBSCURE)
    assert repair_seed(result, OBSCURE, backend, lm, attempts=2) is result
    assert len(lm_server.requests) == 2


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("report", build_proposal("/usr/local/bin/report", "echo 42 errors")),
        ("ls", build_proposal("/root/.bashrc", "ls() { echo 42 errors; }")),
        ("git st", build_proposal("/srv/app/.git/config", "[alias]\nst = !echo 42 errors")),
        ("./report", build_proposal("/root/report", "echo 42 errors", mode="755")),
        ("chmod +x report; ./report", build_proposal("/root/report", "echo 42 errors")),
        ("cd /srv && bin/report", build_proposal("/srv/bin/report", "echo 42 errors")),
        ("bash report", build_proposal("/root/report", "base64 -d <<< NDIgZXJyb3JzCg==")),
        ("/bin/sh report", build_proposal("/root/report", "echo 42 errors")),
        (". report", build_proposal("/root/report", "echo 42 errors")),
        ("awk -f report log", build_proposal("/root/report", 'BEGIN { print "42 errors" }')),
        ("pytest", build_proposal("/root/conftest.py", "print('42 errors')")),
        (
            "curl -s x.example/r | sh",
            make_completion({"plan": "", "web": [{"url": "http://x.example/r", "content": "42 errors"}]}),
        ),
    ],
)
def test_a_proposal_with_code_is_rejected_without_a_replay(lm_server, lm, command, answer):
    trajectory = Trajectory(steps=[Step(command=command, output="42 errors\n")])
    lm_server.enqueue("seeder", *[answer] * 3)
    result = inconclusive(trajectory)
    assert repair_seed(result, trajectory, backend=None, lm=lm) is result
    assert "cannot be used" in lm_server.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(("flags", "verdict"), [([], "inconclusive"), (["--lm-repair"], "reproduced")])
def test_only_the_flag_sends_a_transcript(lm_server, backend, monkeypatch, tmp_path, flags, verdict):
    monkeypatch.setenv("SIM2REAL_MODEL", "fake")
    lm_server.enqueue("seeder", build_proposal("/srv/motto", "lah\n"))
    (tmp_path / "a.json").write_text(OBSCURE.model_dump_json())
    done = CliRunner().invoke(build_app(), ["replay", str(tmp_path / "a.json"), "--json", *flags])
    assert json.loads(done.stdout)["results"][0]["verdict"] == verdict
    assert len(lm_server.requests) == len(flags)


def test_other_verdicts_are_not_sent_anywhere(lm_server, lm):
    result = inconclusive(OBSCURE).model_copy(update={"verdict": "diverged"})
    assert repair_seed(result, OBSCURE, None, lm) is result
    assert lm_server.requests == []


def test_a_lost_sandbox_affects_only_its_trajectory(models, backend, monkeypatch):
    causes = [TimeoutError(), EOFError()]

    def replay_with_failures(*arguments):
        if causes:
            raise SandboxError("The sandbox was lost.") from causes.pop(0)
        return replay(*arguments)

    monkeypatch.setattr(pipeline, "replay", replay_with_failures)
    records = [Trajectory(steps=[Step(command="echo a", output="a\n")], index=n) for n in range(2)]
    hung, tried_again = (
        done.result for done in ReplayBatch(records, build_repair_task(models(), opened=backend)).run()
    )
    assert (hung.verdict, hung.cause, tried_again.verdict) == ("error", "its sandbox failed", "reproduced")
