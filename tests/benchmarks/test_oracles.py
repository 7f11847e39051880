import json
from random import Random

import pytest
from sessions import session

import sim2real
from benchmarks.accuracy import LABELLED_DIRECTORY, load_examples
from benchmarks.oracles.__main__ import main, report_miss
from benchmarks.oracles.mutation import Mutation
from benchmarks.oracles.sentences import list_sentence_mutations
from benchmarks.oracles.summary import Summary
from benchmarks.oracles.transcripts import Recording, record_transcript
from benchmarks.oracles.trials import Miss, Trial
from benchmarks.oracles.values import list_value_mutations
from sim2real.replay.compare.run import Run
from sim2real.replay.pipeline import replay
from sim2real.sandboxes.base import Execution
from sim2real.schema.result import Result
from sim2real.schema.trajectory import Step, Trajectory

COMMANDS = ["mkdir work", "echo 'port 8080' > work/app.conf", "cat work/app.conf", "echo ready 7", "rm work/app.conf"]


def build_recording(text):
    transcript = session(text)
    return Recording(transcript, Run([Execution(step.output, step.exit_code) for step in transcript.steps]), True)


def build_trial(verdict, *, all_programs_ran=True, is_mutant=False):
    transcript = session("$ echo a\na")
    mutation = Mutation("literal echo", 0, transcript.steps[0]) if is_mutant else None
    return Trial(transcript, Result(source="", index=0, verdict=verdict, reason=""), all_programs_ran, mutation)


def test_a_seeded_sample_meets_the_targets(backend, tmp_path, capsys):
    path = tmp_path / "inputs.jsonl"
    lines = [
        example.trajectory.model_dump_json() for example in load_examples(LABELLED_DIRECTORY / "paper-style.jsonl")
    ]
    path.write_text("\n".join(lines))
    exit_code = main([str(path), "--sample", "6", "--seed", "1", "--jobs", "1"])
    output = capsys.readouterr().out
    assert exit_code == 0, output
    assert "transcripts accused: 0/6" in output
    assert "mutants reproduced: 0/0" not in output


def test_no_kind_of_mutant_is_reproduced(backend):
    recording = record_transcript(Trajectory(steps=[Step(command=command) for command in COMMANDS]), backend)
    assert recording.all_programs_ran
    assert replay(recording.transcript, backend).verdict == "reproduced"
    random = Random(0)
    mutations = [*list_value_mutations(recording, random), *list_sentence_mutations(recording, random)]
    mutants = {mutation.kind: mutation.apply_to(recording.transcript) for mutation in mutations}
    assert len(mutants) == 10
    assert [kind for kind, mutant in mutants.items() if replay(mutant, backend).verdict == "reproduced"] == []


def test_a_transcript_has_only_the_observations_of_the_sandbox(backend):
    steps = [
        Step(command="echo a", output="b\n", caveat="wrapped lines", whitespace_altered=True),
        Step(command="vim notes", output="saved\n", exit_code=0, unreplayable="it is interactive"),
    ]
    recording = record_transcript(Trajectory(steps=steps), backend)
    assert recording.transcript.steps == [
        Step(command="echo a", output="a\n", exit_code=0),
        Step(command="vim notes", unreplayable="it is interactive"),
    ]
    assert not recording.all_programs_ran


@pytest.mark.parametrize(
    "text",
    ["$ echo $HOME\n/root", "$ cat /var/log/syslog\nstarted", "$ ./writer &\n$ cat data.txt\n1", "$ date\nMon 1"],
)
def test_an_undetermined_value_is_not_mutated(text):
    assert list_value_mutations(build_recording(text), Random(0)) == []


@pytest.mark.parametrize("text", ["$ cat notes.txt\nhello", "$ curl -s example.com/a.sh | sh", "$ ls; ./run.sh\na"])
def test_no_sentence_is_added_to_unknown_content(text):
    assert list_sentence_mutations(build_recording(text), Random(0)) == []


@pytest.mark.parametrize(
    ("trial", "expected_miss"),
    [
        (build_trial("reproduced"), None),
        (build_trial("diverged", all_programs_ran=False), Miss.ACCUSED),
        (build_trial("inconclusive"), Miss.NOT_REPRODUCED),
        (build_trial("inconclusive", all_programs_ran=False), None),
        (build_trial("reproduced", is_mutant=True), Miss.MUTANT_REPRODUCED),
        (build_trial("inconclusive", is_mutant=True), None),
    ],
)
def test_a_miss_fails_the_targets(trial, expected_miss):
    summary = Summary()
    summary.add_trial(build_trial("reproduced"))
    summary.add_trial(trial)
    assert (trial.miss, summary.meets_targets) == (expected_miss, expected_miss is None)


def test_a_miss_is_saved_as_a_plain_trajectory(tmp_path):
    trial = build_trial("diverged")
    report_miss(trial, "example", tmp_path)
    path = tmp_path / "accused-example.json"
    assert json.loads(path.read_text()) == {"steps": [{"command": "echo a", "output": "a\n", "exit_code": 0}]}
    assert sim2real.load(path)[0].steps == trial.trajectory.steps
