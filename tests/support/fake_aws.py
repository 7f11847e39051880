"""Replaces AWS with moto, and removes the user's AWS credentials and settings from the environment."""

import os
from contextlib import contextmanager
from datetime import datetime

import boto3
import pytest
from moto import mock_aws
from moto.ec2.models import ec2_backends

from sim2real.sandboxes.ec2 import account, plan

REGION = "eu-west-1"
UBUNTU_IMAGE_PREFIX = "ubuntu/images/hvm-ssd/ubuntu-jammy-22.04-amd64-server-"


def publish_image(name, owner=plan.CANONICAL_OWNER_IDS["aws"], date=datetime(2026, 6, 1), architecture="x86_64"):
    """Add a public image, and return its id."""
    image = boto3.client("ec2").register_image(Name=name, RootDeviceName="/dev/sda1")["ImageId"]
    stored_image = ec2_backends["123456789012"][REGION].amis[image]
    stored_image.owner_id, stored_image.creation_date, stored_image.architecture = owner, date, architecture
    stored_image.launch_permissions = [{"Group": "all"}]
    return image


@contextmanager
def use_fake_aws(cache_directory):
    """Mock AWS during the block, with run markers in `cache_directory`. Yield the id of a fake Ubuntu image."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "SIM2REAL_EC2_"))]:
            patch.delenv(name)
        for name, value in {
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_DEFAULT_REGION": REGION,
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "MOTO_EC2_LOAD_DEFAULT_AMIS": "false",
            "SIM2REAL_EC2_SSH_FROM": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        # A run marker in the real cache would make a later `sim2real clean` call the real AWS.
        (cache_directory / "ec2").mkdir(exist_ok=True)
        patch.setattr("sim2real.sandboxes.ec2.cleanup.get_cache_directory", lambda name: cache_directory / name)
        patch.setattr(plan, "IP_LOOKUP_URL", "unused:")
        patch.setattr(account, "POLL_INTERVAL_SECONDS", 0.01)
        with mock_aws():
            yield publish_image(f"{UBUNTU_IMAGE_PREFIX}20260601")
