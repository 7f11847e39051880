import json

import boto3
import pytest
from fake_aws import use_fake_aws
from typer.testing import CliRunner

from sim2real.cli.app import build_app
from sim2real.sandboxes.ec2 import cleanup
from sim2real.sandboxes.ec2.account import AwsAccount


@pytest.fixture(autouse=True)
def mock_cloud(tmp_path):
    with use_fake_aws(tmp_path):
        yield


def run_doctor():
    result = CliRunner().invoke(build_app(), ["doctor", "--sandbox", "ec2", "--json"])
    checks = json.loads(result.stdout)["checks"]
    return (
        result.exit_code,
        [check["name"] for check in checks],
        {check["name"]: check["fix"] for check in checks if not check["ok"]},
    )


def test_doctor_launches_nothing_and_reports_expired_resources():
    ec2 = boto3.client("ec2")
    assert run_doctor() == (0, ["settings", "account", "leftovers", "plan"], {})
    assert ec2.describe_instances()["Reservations"] == []
    tags = [{"ResourceType": "security-group", "Tags": cleanup.build_tags(AwsAccount(None), "run", -1)}]
    ec2.create_security_group(GroupName="left", Description="left", TagSpecifications=tags)
    assert run_doctor()[::2] == (3, {"leftovers": "run `sim2real clean --sandbox ec2`"})


@pytest.mark.parametrize(
    ("name", "value", "check", "fix"),
    [
        ("SIM2REAL_EC2_MINUTS", "5", "settings", "SIM2REAL_EC2_MINUTES"),
        ("AWS_DEFAULT_REGION", "", "account", "set SIM2REAL_EC2_REGION"),
        ("SIM2REAL_EC2_SUBNET", "subnet-00000000", "plan", "set SIM2REAL_EC2_SUBNET"),
    ],
)
def test_failed_check_reports_its_fix(name, value, check, fix):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(name, value)
        status, _, fixes = run_doctor()
    assert (status, list(fixes)) == (3, [check])
    assert fix in fixes[check]
