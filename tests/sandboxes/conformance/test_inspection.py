from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from sim2real.errors import SandboxError

SEED = "{date: 2024-05-01, processes: [{command: trainer --epochs 9, cpu: 90}], files: [{path: /srv/a, content: x}]}"


@pytest.mark.smoke
def test_inspection_separates_streams_and_is_not_a_step(start_machine):
    machine = start_machine()
    machine.sandbox.keep_tools()
    machine.run("cd /srv")
    inspection = machine.sandbox.inspect(r"printf '\xff\0é'; echo no >&2; touch /srv/b; exit 3")
    assert (inspection.stdout, inspection.stderr, inspection.exit_code, inspection.cwd) == (
        b"\xff\0\xc3\xa9",
        b"no\n",
        3,
        "/srv",
    )
    assert [(effect.target, effect.step) for effect in inspection.effects] == [("/srv/b", None)]
    assert machine.sandbox.inspect("sleep 60", timeout=0.1).exit_code is None
    assert machine.sandbox.inspect("cat /dev/zero").exit_code is None
    assert machine.get_effects("true") == set()


@pytest.mark.parametrize("damage", ["rm -rf /*", "rm -rf /usr/lib", "chmod -R 000 /usr/bin"])
def test_inspection_works_after_programs_are_deleted(start_machine, damage):
    machine = start_machine(SEED)
    machine.sandbox.keep_tools()
    assert "machine_lost" in {kind for kind, _ in machine.get_effects(damage)}
    inspection = machine.sandbox.inspect("ps -Ao args | grep ^trainer | cut -d' ' -f1; stat -c %F /")
    assert (inspection.stdout, inspection.stderr) == (b"trainer\ndirectory\n", b"")


def test_inspection_needs_the_tools_to_have_been_kept(start_machine):
    with pytest.raises(SandboxError, match="keep_tools"):
        start_machine().sandbox.inspect("true")


@pytest.mark.smoke
def test_an_interrupt_stops_only_the_running_command(start_machine):
    machine = start_machine()
    machine.run("x=kept")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(machine.run, "sleep 600", timeout=600)
        while not wait([running], 0.05).done:
            machine.sandbox.interrupt()
    assert running.result().limit == "time"
    machine.sandbox.interrupt()
    assert machine.get_output("sleep 0.1; echo $x") == "kept"
