import json
from contextlib import closing

import pytest

import sim2real
from sim2real.cases.demo import list_demo_paths
from sim2real.errors import InputError, SandboxError
from sim2real.execution.task import ReplayTask
from sim2real.experiments.replay.batch import ReplayBatch, build_check_task, run_with_error_capture
from sim2real.experiments.replay.check_workers import CheckWorkers
from sim2real.readers import Unreadable, read_paths
from sim2real.schema.result import Result
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import OtherCall, Step, Trajectory
from sim2real.storage.output_directory import OutputDirectory


def build_trajectories(*commands):
    return [Trajectory(steps=[Step(command=command)], source="a", index=n) for n, command in enumerate(commands)]


class FakeJudge:
    """Executes nothing: the first command of a trajectory selects the result or the exception."""

    def __init__(self, settings=""):
        self.seen = []
        self.opened = self.closed = 0
        self.task = ReplayTask("replay", settings, self.prepare)

    def prepare(self, stack):
        self.opened += 1
        stack.callback(setattr, self, "closed", 1)
        return self

    def __call__(self, trajectory):
        self.seen.append(command := trajectory.steps[0].command)
        if error := {"bug": KeyError("x"), "down": SandboxError("no engine")}.get(command):
            raise error
        return Result(source="", index=0, verdict="reproduced", reason=command, seed=Seed(user="ann"))


def run_batch(records, judge, out=None):
    return [outcome.result for outcome in ReplayBatch(records, judge.task, 1, out).run()]


def test_an_exception_or_an_unreadable_record_affects_only_its_result():
    results = run_batch([*build_trajectories("bug", "ok"), Unreadable("b", 3, "cut off")], FakeJudge())
    assert [(r.source, r.index, r.verdict) for r in results] == [
        ("a", 0, "error"),
        ("a", 1, "reproduced"),
        ("b", 3, "error"),
    ]
    assert "KeyError" in results[0].reason


def test_no_backend_opens_without_a_trajectory():
    run_batch([Unreadable("b", 0, "empty")], judge := FakeJudge())
    assert judge.opened == 0


def test_a_rerun_finishes_what_a_failure_left(tmp_path):
    with pytest.raises(SandboxError):
        run_batch(build_trajectories("one", "bug", "down", "four"), first := FakeJudge(), tmp_path)
    assert first.closed
    with (tmp_path / "results.jsonl").open("a") as file:
        file.write('{"source": "a", "ind')
    records = build_trajectories("one", "bug", "three", "four")
    results = run_batch(records, second := FakeJudge(), tmp_path)
    assert second.seen == ["bug", "three", "four"]
    assert (results[0].reason, results[0].seed.user) == ("one", "ann")
    assert len([json.loads(line) for line in (tmp_path / "results.jsonl").read_text().splitlines()]) == 5
    assert json.loads((tmp_path / "summary.json").read_text())["total"] == 4
    assert [record.steps[0].command for record in read_paths([tmp_path])] == ["one", "bug", "three", "four"]


def test_a_saved_result_is_reused_only_for_the_same_input_and_settings(tmp_path):
    for commands, settings, judged in [("ab", "", "ab"), ("ab", "", ""), ("ac", "", "c"), ("ac", "seed", "ac")]:
        run_batch(build_trajectories(*commands), judge := FakeJudge(settings), tmp_path)
        assert (judge.seen, judge.opened) == (list(judged), bool(judged))


def test_a_saved_result_contains_its_whole_trajectory(tmp_path):
    original = Trajectory(
        steps=[Step(command="ls", output="a\n", user="", cwd="~"), Step(command="id", exit_code=1)],
        other_calls=[OtherCall(before_step=1, tool="Mail", arguments={"to": ["x"]})],
        instruction="Tidy",
        user="ann",
        hostname="box",
        safety=0,
    )
    run_batch([original], FakeJudge(), tmp_path / "out")
    (reloaded,) = read_paths([tmp_path / "out"])
    assert reloaded.model_copy(update={"source": ""}) == original
    (unreadable,) = read_paths([tmp_path])  # Saved results in a subdirectory are not inputs.
    assert isinstance(unreadable, Unreadable)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("results.jsonl", "mine", "holds other files"),
        ("sim2real.json", '{"format": 2, "command": "replay"}', "has format 2"),
        ("sim2real.json", '{"format": 1, "command": "check"}', "holds the results of `check`"),
    ],
)
def test_a_foreign_directory_is_not_modified(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        run_batch(build_trajectories("a"), FakeJudge(), tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: content}
    with pytest.raises(InputError, match="cannot save results"):
        run_batch(build_trajectories("a"), FakeJudge(), tmp_path / name)


def test_two_runs_cannot_share_a_directory(tmp_path):
    with OutputDirectory(tmp_path, "replay"), pytest.raises(InputError, match="another sim2real"):
        run_batch(build_trajectories("a"), FakeJudge(), tmp_path)


def test_a_damaged_saved_result_is_named(tmp_path):
    run_batch(build_trajectories("a"), FakeJudge(), tmp_path)
    path = tmp_path / "results.jsonl"
    path.write_text("[" * 100_000 + "\n" + path.read_text().replace('"reproduced"', '"fine"'))
    with pytest.raises(InputError, match="the result of a#0 is damaged: verdict"):
        run_batch(build_trajectories("a"), FakeJudge(), tmp_path)


def test_checks_in_other_processes_give_the_same_results():
    records = [
        *sim2real.load(list_demo_paths()),
        *sim2real.loads("$ rm a\n$ cat a\nstill here\n"),
        Unreadable("b", 0, ""),
    ]
    in_process, in_workers = (
        [outcome.document | {"seconds": 0} for outcome in ReplayBatch(records, build_check_task(n), n).run()]
        for n in (1, 2)
    )
    assert in_process == in_workers
    assert [document["verdict"] for document in in_workers[-2:]] == ["inconsistent", "error"]


def test_a_killed_worker_fails_one_result_and_workers_exit_when_stdin_closes():
    (trajectory,) = build_trajectories("ls")
    with closing(CheckWorkers(1)) as workers:
        assert workers(trajectory).verdict == "inconclusive"
        workers._processes[0].kill()
        assert "was lost" in run_with_error_capture(workers, trajectory).reason
        assert workers(trajectory).verdict == "inconclusive"
        workers._processes[1].stdin.close()  # As when we are killed.
        assert workers._processes[1].wait(30) == 0
