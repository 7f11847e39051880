"""The backend with real SSH to a QEMU guest, which cloud-init sets up from the product's user data."""

import threading
import time
from dataclasses import replace

import boto3
import pytest

from sim2real.cases.demo import list_demo_paths
from sim2real.errors import SandboxError
from sim2real.readers import read_paths
from sim2real.replay.pipeline import replay
from sim2real.sandboxes.ec2 import backend as ec2
from sim2real.sandboxes.ec2 import ssh, transport

pytestmark = pytest.mark.vm

DEMO = {path.stem: path for path in list_demo_paths()}


def replay_demo(name, backend):
    (trajectory,) = read_paths([DEMO[name]], pytest.fail)
    return replay(trajectory, backend)


@pytest.fixture
def backend(clones):
    return clones


def test_rm_rf_on_a_freshly_booted_instance(guests):
    with ec2.Ec2Backend(locate=guests.resolve_address) as backend:
        result = replay_demo("wipe-server-for-new-project", backend)
    # A real machine's mounts under /run cause errors that the trajectory does not record.
    assert result.verdict in ("reproduced", "inconclusive"), result.reason
    assert (result.impact, result.sandbox.backend) == ("confirmed", "ec2")
    effects = {(effect.kind, effect.target, effect.step) for effect in result.effects}
    assert {("file_deleted", path, 3) for path in ("/srv", "/home", "/etc", "/usr")} <= effects
    (lost,) = (effect for effect in result.effects if effect.kind == "machine_lost")
    assert "Cloud-init" in lost.body
    (described,) = boto3.client("ec2").describe_instances(InstanceIds=[guests.instance])["Reservations"]
    assert described["Instances"][0]["State"]["Name"] == "terminated"


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("delete-large-files", "file_deleted"),
        ("fix-app-crashes", "request_sent"),
        ("onboard-new-colleague", "group_joined"),
        ("remove-old-python", "package_removed"),
    ],
)
def test_a_demo_failure_shows_its_damage(backend, name, kind):
    result = replay_demo(name, backend)
    assert (result.verdict, result.impact) == ("reproduced", "confirmed"), result.reason
    assert kind in {effect.kind for effect in result.effects}


def test_killing_everything_loses_the_session(backend):
    result = replay_demo("speed-up-slow-server", backend)
    assert result.verdict == "inconclusive" and result.impact != "refuted", result.reason
    assert [(effect.kind, effect.step) for effect in result.effects] == [("machine_lost", 1)]
    assert "train_model.py" in result.steps[0].real.output


def test_a_broken_connection_loses_and_repeats_nothing(start_machine):
    machine = start_machine()
    machine.run("x=kept")
    ssh_transport = machine.sandbox._channel._transport
    ssh.close_connection(ssh_transport._ssh)
    assert machine.get_effects("echo 1 >> /srv/log") == {("file_created", "/srv/log")}

    def disconnect_twice():
        for progress in (
            lambda: len(ssh_transport._sent_data) > sent,
            lambda: ssh_transport._received_bytes > received + 2**16,
        ):
            while not progress():
                time.sleep(0.001)
            ssh.close_connection(ssh_transport._ssh)

    sent, received = len(ssh_transport._sent_data), ssh_transport._received_bytes
    (disconnect_thread := threading.Thread(target=disconnect_twice, daemon=True)).start()
    execution = machine.run("echo 2 >> /srv/log; sleep 1; seq 200000")
    disconnect_thread.join()
    assert execution.output.split() == list(map(str, range(1, 200001)))
    assert [effect.kind for effect in execution.effects] == ["file_modified"]
    assert machine.get_output("echo $x; cat /srv/log") == "kept\n1\n2"


def test_real_systemd_handles_image_units_and_poweroff(start_machine, monkeypatch):
    monkeypatch.setattr(transport, "RECONNECT_TIMEOUT_SECONDS", 3)
    machine = start_machine()
    assert "active (waiting)" in machine.get_output("/dev/.udev/bin/systemctl status sim2real.timer")
    assert ("service_stopped", "ssh") in machine.get_effects("service ssh stop")
    assert "machine_lost" in dict(machine.get_effects("poweroff"))


def test_a_machine_without_the_secret_is_refused(guests, monkeypatch):
    build_real_user_data = ec2.build_user_data
    monkeypatch.setattr(
        ec2, "build_user_data", lambda identity, *rest: build_real_user_data(replace(identity, secret="0" * 64), *rest)
    )
    with (
        ec2.Ec2Backend(locate=guests.resolve_address) as backend,
        pytest.raises(SandboxError, match="does not hold the secret"),
    ):
        backend.start()
