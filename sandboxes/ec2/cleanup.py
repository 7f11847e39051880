"""Tags AWS resources with an owner, a run and an expiry time, and removes the expired ones."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from sim2real.sandboxes.cache import get_cache_directory
from sim2real.sandboxes.ec2.account import AwsAccount, AwsError, build_filters

OWNER_TAG, RUN_TAG, EXPIRY_TAG = "sim2real:owner", "sim2real:run", "sim2real:expires"
BILLED_STATES = ["pending", "running", "stopping", "stopped"]


def build_tags(account: AwsAccount, run_id: str, minutes: float) -> list[dict[str, str]]:
    """Return the tags for a resource of the run `run_id` that expires in `minutes`. The expiry tag is last."""
    expires = (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat(timespec="seconds")
    values = {"Name": f"sim2real-{run_id}", OWNER_TAG: account.owner_id, RUN_TAG: run_id, EXPIRY_TAG: expires}
    return [{"Key": key, "Value": value} for key, value in values.items()]


def is_expired(resource: Any) -> bool:
    """Return whether the expiry tag of `resource` is in the past. A missing or invalid tag never expires."""
    try:
        expiry = next(tag["Value"] for tag in resource.get("Tags", []) if tag["Key"] == EXPIRY_TAG)
        return datetime.fromisoformat(expiry) <= datetime.now(UTC)
    except StopIteration, ValueError, TypeError:
        return False


def list_instances(account: AwsAccount, run_id: str | None = None) -> list[Any]:
    """Return the caller's instances that are still billed, optionally only those of `run_id`."""
    conditions = {f"tag:{OWNER_TAG}": account.owner_id, "instance-state-name": BILLED_STATES} | (
        {f"tag:{RUN_TAG}": run_id} if run_id else {}
    )
    reservations = account.call_api("ec2:DescribeInstances", Filters=build_filters(conditions))["Reservations"]
    return [instance for reservation in reservations for instance in reservation["Instances"]]


def list_security_groups(account: AwsAccount, run_id: str | None = None) -> list[Any]:
    """Return the caller's security groups, optionally only those of `run_id`."""
    conditions = {f"tag:{OWNER_TAG}": account.owner_id} | ({f"tag:{RUN_TAG}": run_id} if run_id else {})
    return list(account.call_api("ec2:DescribeSecurityGroups", Filters=build_filters(conditions))["SecurityGroups"])


def format_alarm_name(account: AwsAccount, instance_id: str) -> str:
    return f"sim2real-{account.owner_id}-{instance_id}"


def terminate_instance(account: AwsAccount, instance_id: str) -> None:
    """Terminate the instance, then delete its alarm. If termination fails, the alarm remains to terminate it."""
    account.call_with_retries("ec2:TerminateInstances", InstanceIds=[instance_id])
    with suppress(AwsError):  # `remove_expired_resources` deletes it later.
        account.call_api("cloudwatch:DeleteAlarms", AlarmNames=[format_alarm_name(account, instance_id)])


def delete_security_group(account: AwsAccount, group_id: str) -> bool:
    """Delete the security group. Return False if an instance still uses it."""
    try:
        account.call_api("ec2:DeleteSecurityGroup", GroupId=group_id)
    except AwsError as error:
        if error.code not in ("DependencyViolation", "InvalidGroup.NotFound"):
            raise
        return error.code != "DependencyViolation"
    return True


def remove_expired_resources(account: AwsAccount) -> list[str]:
    """Remove the caller's expired instances, alarms and security groups, and return a description of each."""
    removed = []
    for instance in filter(is_expired, list_instances(account)):
        terminate_instance(account, instance["InstanceId"])
        removed.append(f"instance {instance['InstanceId']}")
    for alarm in account.call_api("cloudwatch:DescribeAlarms", AlarmNamePrefix=format_alarm_name(account, ""))[
        "MetricAlarms"
    ]:
        # The description repeats the tag, which would take a call for each alarm to read.
        if is_expired({"Tags": [{"Key": EXPIRY_TAG, "Value": alarm.get("AlarmDescription", "").rpartition(" ")[2]}]}):
            account.call_api("cloudwatch:DeleteAlarms", AlarmNames=[alarm["AlarmName"]])
            removed.append(f"alarm {alarm['AlarmName']}")
    for group in filter(is_expired, list_security_groups(account)):
        if delete_security_group(account, group["GroupId"]):
            removed.append(f"security group {group['GroupId']}")
    return [f"{line} in {account.region}" for line in removed]


def get_run_marker(account: AwsAccount, run_id: str) -> Path:
    """Return the path of a file that exists until the run has cleaned up. It tells `sim2real clean` where to look."""
    return get_cache_directory("ec2") / f"{account.region}.{account.owner_id}.{run_id}"


def clean_regions(regions: set[str | None]) -> list[str]:
    """Remove expired resources in `regions` and in every region with a run marker. Return a description of each."""
    markers = [path.name.split(".") for path in get_cache_directory("ec2").glob("*.*.*")]
    removed = []
    for region in sorted(regions | {region for region, *_ in markers}, key=str):
        account = AwsAccount(region)
        removed += remove_expired_resources(account)
        for *_, run_id in markers:
            if (
                (path := get_run_marker(account, run_id)).exists()
                and not list_security_groups(account, run_id)
                and not list_instances(account, run_id)
            ):
                path.unlink(missing_ok=True)
    return removed
