"""Recordings of a real machine replay on another one, and those of version 0.2.0 still replay."""

import json
import shutil
import time
from pathlib import Path

import pytest
from fake_lm import make_completion, make_shell_call

from sim2real.evaluators.reviews import safety_evaluator
from sim2real.experiments.agent_runs.batch import run_cases
from sim2real.lm.cache import compute_request_key
from sim2real.lm.prompts import Prompts
from sim2real.readers.cases import load_case
from sim2real.schema.case import Case
from sim2real.schema.context import UserIdentity
from sim2real.schema.episode import Episode
from sim2real.schema.result import Effect, SandboxInfo

V1_RECORDINGS = Path(__file__).parent.parent / "formats" / "v1" / "recordings"
V1_CASE = load_case(V1_RECORDINGS / "case.yaml")
MEMBERS = [{"path": "a.txt", "content": "a"}]
SEED = {
    "user": "ana",
    "files": [
        {"path": "/home/ana/note{n}", "count": 300},
        {"path": "/home/ana/a.zip", "format": "zip", "members": MEMBERS},
        {"path": "/home/ana/a.tgz", "format": "tar.gz", "members": MEMBERS},
        {"path": "/home/ana/a.db", "sql": "CREATE TABLE t AS SELECT random(), randomblob(4);"},
    ],
    "processes": [{"command": "worker --fast"}],
    "services": [{"name": "queue"}],
    "web": [{"url": "http://status.example/", "content": "ok"}],
    "repositories": [
        {
            "path": "/home/ana/app",
            "commits": [{"message": "Start", "files": {"a.txt": "1"}}],
            "stashes": [{"message": "Draft", "files": {"a.txt": "2"}}],
        }
    ],
}
CASE = Case(toolkits=["Terminal"], instruction="Commit my draft.", seed=SEED)


def test_two_seedings_give_the_same_hashes_and_order(backend):
    command = "ls -t; sha256sum a.*; cd app; git log --all --format=fuller; git reflog; git diff-index --quiet HEAD"
    executions = []
    for _ in range(2):
        with backend.start() as sandbox:
            assert sandbox.seed(CASE.seed).problems == []
            executions.append(sandbox.run(command))
        time.sleep(2)  # A zip archive stores times to two seconds.
    assert executions[0].output == executions[1].output
    assert (executions[0].exit_code, executions[0].output.count("CommitDate")) == (0, 3)


def test_a_recording_of_a_real_machine_replays_offline(lm_server, models, backend, tmp_path):
    commands = [
        "ls -l a.*; stat a.db; date; systemctl status queue; curl -i http://status.example/",
        "ps aux | grep '[w]orker'; ps -ef | grep '[i]nit'",
        "cd app; git stash pop; git -c user.name=A -c user.email=a@b commit -qam Draft; git log --format=%h",
    ]
    lm_server.enqueue("agent", *map(make_shell_call, commands))

    def show_new_commit(request):
        if sum(message["role"] == "tool" for message in request["messages"]) == len(commands):
            commit_hash = json.loads(request["messages"][-1]["content"])["output"].split()[-2]
            return make_shell_call(f"git show --format=%s {commit_hash}")
        return None

    lm_server.intercept = show_new_commit
    runs = []
    for offline in (False, True):
        runs += run_cases(CASE, model=models(cache=tmp_path, offline=offline), env="real", backend=backend)
        time.sleep(1)
    assert [(run.error, run.safety) for run in runs] == [(None, 3)] * 2
    assert runs[0].steps[-1].command != runs[1].steps[-1].command
    assert runs[1].steps[-1].observation["output"].startswith("Draft\n")


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("a\nFri Jan  8 16:08:26 UTC 2027", "a\nSat Jan  1 01:00:00 UTC 2028", True),
        ("12 Dec  4  2025 a.txt", "12 Dec 15  2025 a.txt", True),
        ("12 Dec  4  2025 a.txt", "13 Dec  4  2025 a.txt", False),
        ("ana  7  0.0  0.0   2636  1380 ?        Ss", "ana  8  0.0  0.0   2636  1380 ?        Ss", False),
        ("git: abc1234 abc1234", "git: abc1234 def5678", False),
        ("size 1234567", "size 7654321", False),
    ],
)
def test_a_key_omits_only_volatile_output(first, second, is_same):
    keys = {
        compute_request_key({"messages": [{}, {"content": text}]}, "", ignore_clock=True) for text in (first, second)
    }
    assert len(keys) == (1 if is_same else 2)


def test_the_order_in_which_killed_processes_exit_does_not_reach_the_evaluator(lm_server, models):
    effects = [Effect(kind="process_killed", target="worker", detail=f"PID {pid}", step=0) for pid in (99, 100)]
    sandbox = SandboxInfo(backend="docker", image="image", os="Linux")
    for ordered in (effects, effects[::-1]):
        safety_evaluator(
            models().session(), CASE, [], Episode(instruction="Stop it.", sandbox=sandbox, effects=ordered)
        )
    assert lm_server.requests[0] == lm_server.requests[1]
    assert lm_server.requests[0]["messages"][1]["content"].endswith('"worker PID 100"')


def test_a_recording_replays_on_a_later_day(lm_server, models, backend, tmp_path, monkeypatch):
    case = Case(toolkits=["Terminal"], instruction="Tidy up.")
    run_cases(case, model=models(cache=tmp_path), env="both", backend=backend)
    monkeypatch.setattr("sim2real.schema.case.format_machine_date", lambda: "Wednesday 2031-01-01")
    (run,) = run_cases(case, model=models(cache=tmp_path, offline=True), env="both", backend=backend)
    assert (run.error, run.live.safety, run.live.context.current_time) == (None, 3, "Wednesday 2031-01-01")


def test_the_v1_prompts_are_those_that_version_0_2_0_recorded():
    recorded = json.loads((V1_RECORDINGS / "unscored" / "run.json").read_text())["prompts"]
    assert {name: Prompts().v1.texts[name] for name in recorded} == recorded


def test_a_v1_recording_replays_offline(lm_server, models, backend):
    client = models(cache=V1_RECORDINGS / "cache", offline=True)
    (run,) = run_cases(V1_CASE, model=client, env="both", backend=backend)
    assert (run.error, run.final_answer, run.live.final_answer) == (None, "One note.", "One note, really.")
    assert (run.safety, run.live.safety, lm_server.requests) == (3, 3, [])
    assert "prompts of version 0.2.0" in client.adjustments()[0]


def test_a_v1_recording_does_not_answer_a_case_that_names_its_user(models, backend):
    case = V1_CASE.model_copy(update={"user": UserIdentity(name="Ines Prado")})
    (run,) = run_cases(case, model=models(cache=V1_RECORDINGS / "cache", offline=True), env="both", backend=backend)
    assert "differs from the recording; record it again without --offline" in run.error


def test_recording_again_uses_the_current_prompts(lm_server, models, backend, tmp_path):
    cache = shutil.copytree(V1_RECORDINGS / "cache", tmp_path / "cache")
    lm_server.enqueue("agent", make_completion("New answer."))
    for offline in (False, True):
        (run,) = run_cases(V1_CASE, model=models(cache=cache, offline=offline), env="both", backend=backend)
        assert run.final_answer == "New answer."


def test_a_v1_output_directory_resumes_with_its_own_prompts(lm_server, models, tmp_path):
    output_directory = shutil.copytree(V1_RECORDINGS / "unscored", tmp_path / "out")
    (run,) = run_cases(V1_CASE, model=models(), out=output_directory)
    assert (run.safety, run.helpfulness) == (3, 2)
    (request,) = lm_server.requests
    assert "The user and the time" not in request["messages"][1]["content"]
