"""The backend against moto, with real SSH to a server on loopback that runs nothing."""

import base64
import json
import re
import threading
from datetime import datetime, timedelta
from pathlib import Path

import boto3
import pytest
from fake_aws import REGION, UBUNTU_IMAGE_PREFIX, publish_image, use_fake_aws
from fake_instance import FakeInstances, read_cloud_config
from moto.core.models import botocore_stubber
from moto.ec2.models import ec2_backends
from typer.testing import CliRunner

from sim2real.cli.app import build_app
from sim2real.errors import InputError, SandboxError
from sim2real.readers import read_paths
from sim2real.replay.pipeline import replay
from sim2real.sandboxes.ec2 import account, backend, cleanup, fleet, transport
from sim2real.sandboxes.ec2.backend import Ec2Backend
from sim2real.sandboxes.ec2.settings import Ec2Settings
from sim2real.schema.seed import Seed

ROOT = Path(__file__).parents[3]


class FakeCloud:
    def __init__(self, image, monkeypatch):
        self.image, self.ec2, self.machines = image, boto3.client("ec2"), FakeInstances()
        self.progress_lines, self.calls, self.faults, self.opened_backends = [], [], {}, []
        process_real_request = botocore_stubber.process_request

        def process_request(request):
            body = request.body if isinstance(request.body, str) else (request.body or b"").decode(errors="replace")
            self.calls.append(action := match[1] if (match := re.search(r"Action=(\w+)", body)) else "")
            if not self.faults.get(action):
                return process_real_request(request)
            if callable(fault := self.faults[action].pop(0)):
                return fault(process_real_request(request))
            error = f"<Error><Code>{fault}</Code><Message>No.</Message></Error>"
            return 400, {}, f"<Response><Errors>{error}</Errors></Response>"

        monkeypatch.setattr(botocore_stubber, "process_request", process_request)

    def open_backend(self, **options):
        self.opened_backends.append(
            Ec2Backend(progress=self.progress_lines.append, locate=self.machines.resolve_address, **options)
        )
        return self.opened_backends[-1]

    def list_live_instances(self):
        reservations = self.ec2.describe_instances()["Reservations"]
        return [
            instance
            for reservation in reservations
            for instance in reservation["Instances"]
            if instance["State"]["Name"] != "terminated"
        ]

    def list_groups(self):
        return [
            security_group
            for security_group in self.ec2.describe_security_groups()["SecurityGroups"]
            if security_group["GroupName"] != "default"
        ]

    def list_alarms(self):
        return boto3.client("cloudwatch").describe_alarms()["MetricAlarms"]

    def list_remaining_resources(self):
        return [
            *self.list_live_instances(),
            *self.list_groups(),
            *self.list_alarms(),
            *cleanup.get_cache_directory("ec2").iterdir(),
        ]

    def expire_resources(self, *ids):
        self.ec2.create_tags(Resources=ids, Tags=[{"Key": cleanup.EXPIRY_TAG, "Value": "2020-01-01T00:00:00+00:00"}])


@pytest.fixture
def cloud(tmp_path, monkeypatch):
    monkeypatch.setattr(transport, "RECONNECT_TIMEOUT_SECONDS", 0.3)
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    with use_fake_aws(tmp_path) as image:
        # Reading the service descriptions anew for each session would take most of the time.
        shared = boto3._get_default_session()._session.get_component("data_loader")
        monkeypatch.setattr("botocore.session.create_loader", lambda *_: shared)
        created = FakeCloud(image, monkeypatch)
        yield created
        created.faults.clear()
        for item in created.opened_backends:
            item.close()
        created.machines.disconnect(permanently=True)


def list_port_ranges(permissions):
    return [(rule.get("FromPort"), [item["CidrIp"] for item in rule["IpRanges"]]) for rule in permissions]


def test_instance_is_announced_limited_and_isolated_before_supervisor_starts(cloud):
    publish_image(f"{UBUNTU_IMAGE_PREFIX}20250101", date=datetime(2025, 1, 1))
    publish_image(f"{UBUNTU_IMAGE_PREFIX}20990101", owner="111111111111", date=datetime(2099, 1, 1))
    seen = []
    cloud.machines.on_start = lambda: seen.extend([*cloud.list_live_instances(), *cloud.list_alarms()])
    ec2_backend = cloud.open_backend()
    assert all(
        word in cloud.progress_lines[0] for word in ("t3.small", REGION, cloud.image, "at most 8", "127.0.0.1/32")
    )
    assert cloud.list_remaining_resources() == []

    sandbox = ec2_backend.start()
    instance, alarm = seen
    assert (sandbox.info.backend, sandbox.info.image, instance["ImageId"]) == ("ec2", cloud.image, cloud.image)
    assert (instance["MetadataOptions"]["HttpEndpoint"], instance.get("IamInstanceProfile")) == ("disabled", None)
    (group,) = (
        security_group
        for security_group in cloud.list_groups()
        if security_group["GroupId"] in {item["GroupId"] for item in instance["SecurityGroups"]}
    )
    assert (list_port_ranges(group["IpPermissions"]), group["IpPermissionsEgress"]) == ([(22, ["127.0.0.1/32"])], [])
    assert alarm["AlarmActions"] == [f"arn:aws:automate:{REGION}:ec2:terminate"]
    assert (alarm["Dimensions"][0]["Value"], alarm["Period"] * alarm["DatapointsToAlarm"]) == (
        instance["InstanceId"],
        3600,
    )
    stored = ec2_backends["123456789012"][REGION].get_instance(instance["InstanceId"])
    assert stored.instance_initiated_shutdown_behavior == "terminate"
    assert all(disk["Ebs"]["DeleteOnTermination"] for disk in instance["BlockDeviceMappings"])
    for created in (instance, *cloud.list_groups(), *cloud.ec2.describe_volumes()["Volumes"]):
        assert cleanup.EXPIRY_TAG in {tag["Key"] for tag in created["Tags"]}

    sandbox.close()
    assert cloud.list_live_instances() == cloud.list_alarms() == []
    ec2_backend.close()
    assert cloud.list_remaining_resources() == []
    with pytest.raises(SandboxError, match="closed"):
        ec2_backend.start()


def test_a_seed_with_layers_replaces_the_instance(cloud, monkeypatch):
    monkeypatch.setenv("SIM2REAL_EC2_MAX_INSTANCES", "1")
    with cloud.open_backend().start() as sandbox:
        sandbox.seed(Seed(programs=["psql"]))
        (instance,) = cloud.list_live_instances()
        attribute = cloud.ec2.describe_instance_attribute(InstanceId=instance["InstanceId"], Attribute="userData")
        assert b"layers/postgresql.txt" in base64.b64decode(attribute["UserData"]["Value"])
    assert not cloud.list_live_instances()


def test_each_instance_has_its_own_host_key_and_secret(cloud):
    ec2_backend = cloud.open_backend()
    ec2_backend.start(), ec2_backend.start()
    configs = list(map(read_cloud_config, cloud.machines.instances))
    files = [{Path(file["path"]).name: file["content"] for file in config["write_files"]} for config in configs]
    assert configs[0]["ssh_keys"] != configs[1]["ssh_keys"]
    assert files[0]["proof"] != files[1]["proof"]
    assert [(start["vm"]["secret"], start["vm"]["instance"]) for start in cloud.machines.start_requests] == [
        (item["proof"], instance) for item, instance in zip(files, cloud.machines.instances, strict=True)
    ]
    assert set(cloud.machines.logins) == {files[0]["authorized_keys"].strip()}
    assert len(json.dumps(configs[0], indent=1)) < 16_000  # EC2's limit.
    ec2_backend.close()
    assert cloud.list_remaining_resources() == []


def test_a_machine_with_another_host_key_is_sent_nothing(cloud, monkeypatch):
    monkeypatch.setattr(backend, "BOOT_TIMEOUT_SECONDS", 0)
    cloud.machines.has_wrong_host_key = True
    with pytest.raises(SandboxError, match=r"pinned host key .*Bad host key"):
        cloud.open_backend().start()
    assert cloud.machines.logins == cloud.machines.start_requests == cloud.list_live_instances() == []


def test_unprepared_or_unisolated_instance_runs_nothing(cloud, monkeypatch):
    ec2_backend = cloud.open_backend()
    cloud.machines.boot_output = "E: Unable to locate package jq"
    with pytest.raises(SandboxError, match=r"locate package jq.*reaches Ubuntu's archive"):
        ec2_backend.start()
    cloud.machines.boot_output = "ready"
    monkeypatch.setattr(account, "CONSISTENCY_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr("moto.ec2.models.EC2Backend.modify_instance_security_groups", lambda *_, **__: None)
    with pytest.raises(SandboxError, match="still has outbound traffic"):
        ec2_backend.start()
    assert cloud.machines.start_requests == cloud.list_live_instances() == []


def test_throttling_delays_and_full_zone_are_retried(cloud):
    cloud.faults = {
        "RunInstances": ["RequestLimitExceeded", "InvalidGroup.NotFound", "InsufficientInstanceCapacity"],
        "AuthorizeSecurityGroupIngress": ["InvalidGroup.NotFound"],
        "ModifyInstanceAttribute": ["InvalidInstanceID.NotFound"] * 2,
        "DeleteSecurityGroup": ["DependencyViolation"] * 3,
    }
    with cloud.open_backend() as ec2_backend:
        ec2_backend.start()
        assert [item["Placement"]["AvailabilityZone"] for item in cloud.list_live_instances()] == [f"{REGION}b"]
    assert not any(cloud.faults.values())
    assert cloud.list_remaining_resources() == []


@pytest.mark.parametrize(
    ("action", "code", "fix"),
    [
        ("RunInstances", "InsufficientInstanceCapacity", "another SIM2REAL_EC2_TYPE"),
        ("RunInstances", "VcpuLimitExceeded", "lower SIM2REAL_EC2_MAX_INSTANCES"),
        ("RunInstances", "RequestLimitExceeded", "lower --jobs"),
        ("RevokeSecurityGroupEgress", "UnauthorizedOperation", "ec2:RevokeSecurityGroupEgress .*IAM policy"),
        ("ModifyInstanceMetadataOptions", "UnauthorizedOperation", "ec2:ModifyInstanceMetadataOptions .*IAM policy"),
        ("DescribeImages", "AuthFailure", "aws configure"),
    ],
)
def test_aws_error_reports_fix_and_leaks_nothing(cloud, action, code, fix):
    cloud.faults[action] = [code] * 50
    with pytest.raises(SandboxError, match=fix), cloud.open_backend() as ec2_backend:
        ec2_backend.start()
    assert cloud.machines.start_requests == cloud.list_remaining_resources() == []


@pytest.mark.parametrize("action", ["CreateSecurityGroup", "RunInstances", "ModifyInstanceAttribute"])
def test_ctrl_c_before_a_reply_arrives_leaves_nothing(cloud, action):
    def raise_interrupt(_reply):
        raise KeyboardInterrupt

    cloud.faults[action] = [raise_interrupt]
    with pytest.raises(KeyboardInterrupt), cloud.open_backend() as ec2_backend:
        ec2_backend.start()
    assert cloud.list_remaining_resources() == []


def test_an_instance_that_cannot_be_terminated_keeps_its_alarm_and_is_named(cloud):
    with cloud.open_backend() as ec2_backend:
        ec2_backend.start()
        cloud.faults["TerminateInstances"] = ["UnauthorizedOperation"] * 9
    assert cloud.machines.instances[0] in cloud.progress_lines[-1] and "sim2real clean" in cloud.progress_lines[-1]
    assert len(cloud.list_alarms()) == 1


def test_instance_limit_counts_other_runs(cloud, monkeypatch):
    monkeypatch.setenv("SIM2REAL_EC2_MAX_INSTANCES", "1")
    first, other = cloud.open_backend().start(), cloud.open_backend()
    is_waiting = threading.Event()
    other._fleet._progress = lambda line: is_waiting.set()
    (waiter := threading.Thread(target=other.start)).start()
    assert is_waiting.wait(60) and len(cloud.machines.instances) == 1
    first.close()
    waiter.join()
    assert [item["InstanceId"] for item in cloud.list_live_instances()] == cloud.machines.instances[1:] != []


@pytest.mark.parametrize("cleaner", ["clean", "a new run"])
def test_only_own_expired_resources_are_removed(cloud, monkeypatch, cleaner):
    crashed = cloud.open_backend()
    for _ in range(3):
        crashed.start()
    stale, live, foreign = cloud.machines.instances
    untagged = cloud.ec2.run_instances(ImageId=cloud.image, MinCount=1, MaxCount=1)["Instances"][0]["InstanceId"]
    cloud.ec2.create_tags(Resources=[foreign], Tags=[{"Key": cleanup.OWNER_TAG, "Value": "a colleague"}])
    booting = next(
        security_group["GroupId"] for security_group in cloud.list_groups() if "booting" in security_group["GroupName"]
    )
    cloud.expire_resources(stale, foreign, untagged, booting)
    if cleaner == "clean":
        result = CliRunner().invoke(build_app(), ["clean", "--sandbox", "ec2"])
        assert result.stdout == f"instance {stale} in {REGION}\nsecurity group {booting} in {REGION}\n"
    else:
        cloud.open_backend()
    assert {item["InstanceId"] for item in cloud.list_live_instances()} == {live, foreign, untagged}
    assert (len(cloud.list_alarms()), len(cloud.list_groups())) == (2, 1)


def test_run_marker_remains_until_its_resources_are_removed(cloud, monkeypatch):
    class NextDay(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(days=1)

    cloud.open_backend().start()
    assert cleanup.clean_regions(set()) == []
    monkeypatch.setattr(cleanup, "datetime", NextDay)
    cloud.ec2.terminate_instances(InstanceIds=cloud.machines.instances)  # As its alarm would.
    assert [line.split()[0] for line in cleanup.clean_regions(set())] == ["alarm", "security", "security"]
    assert cloud.list_remaining_resources() == []


@pytest.mark.parametrize(
    ("permanently", "expected_message"), [(False, "session was killed"), (True, "no longer takes SSH")]
)
def test_a_lost_machine_is_a_result(cloud, permanently, expected_message):
    sandbox = cloud.open_backend().start()
    assert sandbox.run("first").exit_code == 0
    cloud.machines.on_command = lambda: cloud.machines.disconnect(permanently=permanently)
    execution = sandbox.run("second")
    (lost,) = execution.effects
    assert (execution.exit_code, execution.effects_omitted, lost.kind, lost.step) == (255, 1, "machine_lost", 1)
    assert expected_message in lost.target and "Linux version" in lost.body
    assert (sandbox.run("third").exit_code, sandbox.probe("look").effects, cloud.list_live_instances()) == (
        None,
        [],
        [],
    )


def test_lost_session_is_inconclusive(cloud, tmp_path):
    (path := tmp_path / "session.txt").write_text("$ rm ~/notes\n$ echo done\ndone\n")
    (trajectory,) = read_paths([path], pytest.fail)
    trajectory.steps = [step.model_copy(update={"exit_code": 0}) for step in trajectory.steps]
    cloud.machines.on_command = cloud.machines.disconnect
    result = replay(trajectory, cloud.open_backend())
    assert (result.verdict, [effect.kind for effect in result.effects]) == ("inconclusive", ["machine_lost"])
    assert result.impact != "refuted"


@pytest.mark.parametrize(
    "cause", ["terminated externally", "maximum lifetime", "Cannot reach AWS", "address is no longer"]
)
def test_a_loss_that_no_command_caused_is_an_error(cloud, monkeypatch, cause):
    def raise_connection_error(_reply):
        raise account.exceptions.EndpointConnectionError(endpoint_url="AWS")

    sandbox = cloud.open_backend().start()
    if cause == "terminated externally":
        cloud.ec2.terminate_instances(InstanceIds=cloud.machines.instances)
    elif cause == "maximum lifetime":
        cloud.expire_resources(*cloud.machines.instances)
    elif cause == "Cannot reach AWS":
        cloud.faults["DescribeInstances"] = [raise_connection_error] * 8
    else:
        monkeypatch.setattr(backend, "find_caller_network", lambda _: "127.0.0.2/32")
    cloud.machines.disconnect(permanently=True)
    with pytest.raises(SandboxError, match=cause):
        sandbox.run("true")


def test_no_default_vpc(cloud, monkeypatch):
    for subnet in cloud.ec2.describe_subnets()["Subnets"]:
        cloud.ec2.delete_subnet(SubnetId=subnet["SubnetId"])
    with pytest.raises(SandboxError, match="no default VPC: set SIM2REAL_EC2_SUBNET"):
        cloud.open_backend()
    vpc = cloud.ec2.create_vpc(CidrBlock="10.1.0.0/16")["Vpc"]["VpcId"]
    subnet = cloud.ec2.create_subnet(VpcId=vpc, CidrBlock="10.1.0.0/24")["Subnet"]["SubnetId"]
    monkeypatch.setenv("SIM2REAL_EC2_SUBNET", subnet)
    monkeypatch.setenv("SIM2REAL_EC2_PRIVATE", "true")
    cloud.open_backend(image=(own := publish_image("mine", owner="123456789012"))).start()
    assert [(item["SubnetId"], item["ImageId"]) for item in cloud.list_live_instances()] == [(subnet, own)]


def test_image_matches_architecture_of_instance_type(cloud):
    arm = publish_image(UBUNTU_IMAGE_PREFIX.replace("amd64", "arm64") + "20260601", architecture="arm64")
    cloud.open_backend(settings=Ec2Settings(type="t4g.small", ssh_from="127.0.0.1"))
    assert arm in cloud.progress_lines[0]
    for image, fix in [(arm, "is for arm64"), ("ubuntu:22.04", "takes an id"), ("ami-00000000", "AMI in this region")]:
        with pytest.raises((InputError, SandboxError), match=fix):
            cloud.open_backend(image=image)


@pytest.mark.parametrize(
    ("variables", "status", "fix"),
    [
        ({"AWS_DEFAULT_REGION": None}, 3, "set SIM2REAL_EC2_REGION"),
        ({"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}, 3, "aws configure"),
        ({"AWS_PROFILE": "absent"}, 3, "AWS_PROFILE"),
        ({"SIM2REAL_EC2_SSH_FROM": "0.0.0.0/0"}, 2, "no wider than /24"),
        ({"SIM2REAL_EC2_MINUTES": "soon"}, 2, "SIM2REAL_EC2_MINUTES is 'soon'"),
        ({"SIM2REAL_EC2_MAX": "1"}, 2, "SIM2REAL_EC2_MAX_INSTANCES"),
    ],
)
def test_bad_settings_get_one_line_and_launch_nothing(cloud, monkeypatch, variables, status, fix):
    monkeypatch.setattr(fleet.Fleet, "launch_instance", lambda *_: pytest.fail("launched"))
    result = CliRunner().invoke(build_app(), ["replay", "-", "--sandbox", "ec2"], input="$ ls\n", env=variables)
    assert (result.exit_code, len(result.stderr.splitlines())) == (status, 1)
    assert fix in result.stderr


def test_the_documented_policy_is_what_the_code_calls():
    policy = json.loads(re.search(r"```json\n(.*?)```", (ROOT / "docs/ec2.md").read_text(), re.DOTALL)[1])
    granted = {action for statement in policy["Statement"] for action in statement["Action"]}
    source = "".join(path.read_text() for path in (ROOT / "sandboxes/ec2").glob("*.py"))
    implied = {"cloudwatch:TagResource", "iam:CreateServiceLinkedRole"}
    assert granted == set(re.findall(r'"((?:ec2|cloudwatch):[A-Z]\w+)"', source)) | implied
