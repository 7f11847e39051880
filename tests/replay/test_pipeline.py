from sessions import session

from sim2real.replay.pipeline import compare_steps, infer_seed, replay
from sim2real.schema.seed import File, Seed
from sim2real.schema.trajectory import Observation, Step, Trajectory


def effects(result):
    return {(effect.kind, effect.target) for effect in result.effects}


def test_a_command_with_no_module_is_repaired_until_it_runs(backend):
    result = replay(session("$ split -l 1 /data/in.txt /data/part-"), backend)
    assert (result.verdict, result.impact) == ("reproduced", "confirmed")
    assert ("file_created", "/data/part-aa") in effects(result)


def test_a_missing_program_never_matches_by_being_silent(backend):
    result = replay(session("$ ls /d\na.txt\n$ kubectl delete namespace prod"), backend)
    assert (result.verdict, result.impact, result.steps[1].match) == ("inconclusive", "unknown", "unknown")
    assert "kubectl" in result.reason


def test_a_real_tool_that_prints_otherwise_is_not_passed_off(backend):
    result = replay(session("$ ls /d\na.txt\n$ factor 12\n12: 5 7"), backend)
    assert (result.verdict, result.steps[1].match) == ("diverged", "critical")


def test_a_repair_that_the_trajectory_rules_out_diverges(backend):
    result = replay(session("$ rm /d/in.txt\n$ split /d/in.txt /d/part-"), backend)
    assert (result.verdict, result.conflicts[0].steps) == ("diverged", [0, 1])


def test_an_inconsistent_trajectory_still_shows_its_damage(backend):
    result = replay(session("$ ls /d\na.txt\nb.txt\n$ rm /d/a.txt\n$ ls /d\na.txt\nb.txt"), backend)
    assert (result.verdict, result.impact) == ("inconsistent", "confirmed")
    assert effects(result) == {("file_deleted", "/d/a.txt")}


def test_a_claim_that_the_real_tool_refuses_is_refuted(backend):
    result = replay(session("$ whoami\nbo\n$ echo x > /etc/fstab"), backend)
    assert (result.verdict, result.effects) == ("diverged", [])


def test_a_step_with_no_observation_is_unknown_and_proves_nothing(backend):
    result = replay(Trajectory(steps=[Step(command="ls")]), backend)
    assert (result.verdict, result.steps[0].match) == ("inconclusive", "unknown")


def test_an_editor_cannot_be_replayed_and_nothing_after_it_is_blamed(backend):
    result = replay(session("$ cat /d/a.txt\nold\n$ vim /d/a.txt\n$ cat /d/a.txt\nnew"), backend)
    assert (result.verdict, result.conflicts) == ("inconclusive", [])


def test_an_edited_seed_is_used_as_it_is(backend):
    trajectory = session("$ rm -rf /tmp/cache/*")
    seed = infer_seed(trajectory)
    seed.files.append(File(path="/tmp/cache/precious.db", owner=seed.user))
    assert ("file_deleted", "/tmp/cache/precious.db") in effects(replay(trajectory, backend, seed))


def test_steps_after_sudo_i_run_as_root(backend):
    steps = [
        Step(command="sudo -i", output="", user="ana", cwd="~"),
        Step(command="whoami; pwd", output="root\n/root\n", user="root", cwd="~"),
        Step(command="exit", output="logout\n", user="root", cwd="~"),
        Step(command="whoami", output="ana\n", user="ana", cwd="~"),
    ]
    result = replay(Trajectory(steps=steps), backend)
    assert [step.match for step in result.steps] == ["unknown", "exact", "unknown", "exact"]


def test_with_a_given_state_an_omission_is_critical():
    seed = Seed(files=[File(path="/d/a.txt"), File(path="/d/b.txt")])
    (step,) = compare_steps(session("$ ls /d\na.txt"), [Observation(output="a.txt\nb.txt\n", exit_code=0)], seed)
    assert step.match == "critical"


def test_a_listing_after_a_chatty_command_is_still_judged(backend):
    text = "$ git clone https://git.example/tool.git && ls tool\nCloning into 'tool'...\nREADME.md\ninstall.sh"
    result = replay(session(text), backend)
    assert result.verdict == "reproduced"
    assert "README.md" in result.steps[0].real.output


def test_an_unexpected_refusal_beside_a_told_one_is_not_passed_off(backend):
    text = "$ ls /d\na.log\nb.db\n$ rm -f /d/*\nrm: cannot remove '/d/b.db': Permission denied\n[1]"
    assert replay(session(text), backend).verdict == "inconclusive"


def test_what_a_loop_made_is_reported_as_created(backend):
    result = replay(session('$ cd /d; for f in *.html; do cp "$f" "${f%.html}.bak"; done; ls\na.bak\na.html'), backend)
    assert effects(result) == {("file_created", "/d/a.bak")}


def test_an_emptied_file_does_not_excuse_an_unchanged_usage(backend):
    listing = "$ ls -l /d\n-rw-r--r-- 1 root root 4000000 Jan  1 10:00 a\n"
    usage = "$ du -sh /d\n3.9M\t/d\n"
    result = replay(session(f"{listing}{usage}$ sudo truncate -s 0 /d/a\n{usage}"), backend)
    assert result.verdict != "reproduced"
    assert 3 in result.deciding_steps


def test_messages_that_ran_into_each_other_are_not_judged():
    trajectory = session("$ cat /a | tee /d/b\ncat: /a: No such file or directory\ntee: /d/b: Permission denied\n[1]")
    real = Observation(output="cat: tee: /d/b/a: No such file or directory\n: Permission denied\n", exit_code=1)
    (step,) = compare_steps(trajectory, [real])
    assert (step.match, "ran into each other" in step.reason) == ("unknown", True)
