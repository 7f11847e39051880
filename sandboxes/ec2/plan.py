"""Resolves the settings to an image, subnets and the caller's address, with read-only calls."""

from dataclasses import dataclass
from http.client import HTTPException
from ipaddress import IPv4Address, IPv4Network
from typing import Any
from urllib.request import ProxyHandler, build_opener

from sim2real.errors import InputError, SandboxError
from sim2real.sandboxes.channel import sanitize_message
from sim2real.sandboxes.ec2.account import AwsAccount, build_filters
from sim2real.sandboxes.ec2.settings import Ec2Settings

IP_LOOKUP_URL = "https://checkip.amazonaws.com"
CANONICAL_OWNER_IDS = {"aws": "099720109477", "aws-us-gov": "513442679011", "aws-cn": "837727238323"}
_UBUNTU_ARCHITECTURES = {"x86_64": "amd64", "arm64": "arm64"}


@dataclass(frozen=True)
class LaunchPlan:
    """The resolved parameters for launching an instance."""

    image: str
    image_name: str
    disks: list[dict[str, Any]]
    """The image's volumes, all set to be deleted on termination."""
    vpc: str
    subnets: list[str]
    ssh_from: IPv4Network


def build_launch_plan(account: AwsAccount, settings: Ec2Settings, image: str | None) -> LaunchPlan:
    image_description = _find_image(account, settings.type, image)
    subnets = _list_subnets(account, settings.subnet)
    return LaunchPlan(
        image=image_description["ImageId"],
        image_name=sanitize_message(image_description.get("Name", "")),
        disks=[
            {"DeviceName": disk["DeviceName"], "Ebs": {"VolumeSize": ebs["VolumeSize"], "DeleteOnTermination": True}}
            for disk in image_description.get("BlockDeviceMappings", [])
            if (ebs := disk.get("Ebs"))
        ],
        vpc=subnets[0]["VpcId"],
        subnets=[subnet["SubnetId"] for subnet in subnets],
        ssh_from=find_caller_network(settings),
    )


def find_caller_network(settings: Ec2Settings) -> IPv4Network:
    """Return the network that may connect by SSH: `settings.ssh_from`, or else the caller's public address."""
    if settings.ssh_from:
        return settings.ssh_from
    if settings.private:
        raise InputError("SIM2REAL_EC2_PRIVATE needs your private address", fix="set SIM2REAL_EC2_SSH_FROM")
    try:
        # SSH takes no proxy, so a proxy's address would be the wrong one.
        with build_opener(ProxyHandler({})).open(IP_LOOKUP_URL, timeout=10) as reply:
            return IPv4Network(IPv4Address(reply.read(64).decode().strip()))
    except (OSError, ValueError, HTTPException) as error:
        raise SandboxError(
            f"Cannot learn your address ({sanitize_message(error)})", fix="set SIM2REAL_EC2_SSH_FROM"
        ) from error


def _find_image(account: AwsAccount, instance_type: str, image: str | None) -> Any:
    """Return the description of the AMI `image`, or of Canonical's latest Ubuntu 22.04 for `instance_type`."""
    instance_types = account.call_api("ec2:DescribeInstanceTypes", InstanceTypes=[instance_type])["InstanceTypes"]
    architectures = [
        name for description in instance_types for name in description["ProcessorInfo"]["SupportedArchitectures"]
    ]
    if not (architecture := next((name for name in _UBUNTU_ARCHITECTURES if name in architectures), None)):
        raise InputError(f"{account.region} has no type {instance_type} that runs Ubuntu", fix="set SIM2REAL_EC2_TYPE")
    if image:
        if not image.startswith("ami-"):
            raise InputError(
                f"With --sandbox ec2, --image takes an id such as ami-0abc1234, not {sanitize_message(image)}."
            )
        if not (images := account.call_api("ec2:DescribeImages", ImageIds=[image])["Images"]):
            raise InputError(
                f"{account.region} has no image {image}", fix="give --image the id of an AMI in this region"
            )
        if images[0]["Architecture"] != architecture:
            raise InputError(
                f"{image} is for {images[0]['Architecture']}", fix="set SIM2REAL_EC2_TYPE to a type that is"
            )
        return images[0]
    name = f"ubuntu/images/hvm-ssd*/ubuntu-jammy-22.04-{_UBUNTU_ARCHITECTURES[architecture]}-server-*"
    # Anyone may publish an image of that name, so the owner is what counts.
    owner = CANONICAL_OWNER_IDS.get(account.clients["ec2"].meta.partition, CANONICAL_OWNER_IDS["aws"])
    image_filters = build_filters({"name": name, "state": "available"})
    if not (images := account.call_api("ec2:DescribeImages", Owners=[owner], Filters=image_filters)["Images"]):
        raise SandboxError(f"Canonical has no Ubuntu 22.04 image in {account.region}", fix="give --image an AMI's id")
    return max(images, key=lambda description: description["CreationDate"])


def _list_subnets(account: AwsAccount, subnet: str | None) -> list[Any]:
    """Return the description of `subnet`, or of each default subnet, sorted by availability zone."""
    parameters = {"SubnetIds": [subnet]} if subnet else {"Filters": build_filters({"default-for-az": "true"})}
    if not (subnets := account.call_api("ec2:DescribeSubnets", **parameters)["Subnets"]):
        raise SandboxError(
            f"{account.region} has no default VPC", fix="set SIM2REAL_EC2_SUBNET, or run `aws ec2 create-default-vpc`"
        )
    return sorted(subnets, key=lambda description: description["AvailabilityZone"])
